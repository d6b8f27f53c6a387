//! Selects one light for a path vertex. The CPU counterpart of `shaders/raytrace/light_selection.wgsl`.

use std::f32::consts::PI;

use glam::{DVec3, Vec3, Vec4Swizzles};

use super::WhittedIntegrator;
use super::emitters::{estimate_child_weights, sample_emitter, select_emitter};
use super::lights::sample_light;
use crate::geometry::constants::{
    CLUSTER_SPREAD, ENVIRONMENT_LIGHT_OFFSET, ENVIRONMENT_WEIGHT_SCALE, MIN_LAMP_COSINE, STREAM_FIRST_LIGHT,
    STREAM_LIGHT_SELECTION,
};
use crate::reference::raytrace::sampler::Sampler;
use crate::scene::{Emitter, Falloff, Lamp};

/// The surface point for which a light is selected.
pub(super) struct Receiver {
    pub position: DVec3,
    pub normal: DVec3,
    pub is_two_sided: bool,
}

/// A sequence of random choices that share one random number.
pub(super) struct Selection {
    probability: f64,
    u: f64,
}

pub(super) struct IncidentLight {
    pub direction: DVec3,
    pub distance: f64,
    /// The unoccluded radiance divided by the sample's density.
    pub weight: Vec3,
    /// The density for multiple importance sampling; infinite for a lamp.
    pub pdf: f64,
    /// A lamp's index, or the lamp count plus a `*_LIGHT_OFFSET`.
    pub index: usize,
}

impl Selection {
    /// Selects an index in proportion to `weights`, unless they are all 0.
    pub(super) fn select_index(&mut self, weights: &[f64]) -> Option<usize> {
        let sum: f64 = weights.iter().sum();
        let mut remainder = self.u.min(1.0 - 1e-12) * sum;
        let index = weights.iter().position(|weight| {
            remainder -= weight;
            remainder < 0.0
        })?;
        (self.u, self.probability) =
            (1.0 + remainder / weights[index], self.probability * weights[index] / sum);
        Some(index)
    }
}

impl Receiver {
    /// A typical distance to the points of a sphere at `offset`.
    pub(super) fn compute_cluster_distance(offset: DVec3, radius: f64) -> f64 {
        (offset.length_squared() + f64::from(CLUSTER_SPREAD) * radius * radius).max(1e-30).sqrt()
    }

    pub(super) fn bound_cosine(&self, offset: DVec3, radius: f64) -> f64 {
        let height = self.normal.dot(offset);
        let height = if self.is_two_sided { height.abs() } else { height };
        ((height + radius) / Self::compute_cluster_distance(offset, radius)).clamp(0.0, 1.0)
    }

    fn estimate_lamp_weight(&self, lamp: &Lamp, sphere_sample: DVec3) -> f64 {
        let (direction, _, attenuation) = sample_light(lamp, self.position, sphere_sample);
        let cosine = self.normal.dot(direction);
        let weight = lamp.color.abs().max_element() * attenuation * (cosine.abs() as f32 + MIN_LAMP_COSINE);
        if self.is_two_sided || cosine > 0.0 { weight.into() } else { 0.0 }
    }

    fn estimate_lamp_cluster_weight(&self, bound: &Lamp) -> f64 {
        let Emitter::Point { position, falloff, range, .. } = bound.emitter else { return 0.0 };
        let (offset, radius) = (position.as_dvec3() - self.position, f64::from(bound.radius));
        let distance = Self::compute_cluster_distance(offset, radius);
        let attenuation = match falloff {
            _ if range.is_some_and(|range| offset.length() - radius >= range.into()) => 0.0,
            Falloff::None => 1.0,
            Falloff::Exponential(half_distance) => (-distance / f64::from(half_distance)).max(-40.0).exp2(),
            Falloff::InverseSquare => distance.powi(-2),
        };
        let cosine = self.bound_cosine(offset, radius) + f64::from(MIN_LAMP_COSINE);
        f64::from(bound.color.max_element()) * attenuation * cosine
    }
}

impl WhittedIntegrator<'_> {
    pub(super) fn compute_environment_weight(&self) -> f64 {
        let power = self.tracer.environment.as_ref().map_or(0.0, |environment| environment.compute_power());
        (power * ENVIRONMENT_WEIGHT_SCALE).into()
    }

    /// Also returns the sum of all weights.
    pub(super) fn sample_incident_light(
        &self,
        receiver: &Receiver,
        sampler: Sampler,
    ) -> (Option<IncidentLight>, f64) {
        let u = sampler.derive_seed(STREAM_LIGHT_SELECTION).sample_sobol();
        let sphere_sample =
            sampler.derive_seed(STREAM_FIRST_LIGHT).sample_uniform_sphere() * f64::from(self.is_stochastic);
        let (scene, tree) = (self.scene, self.tracer.get_emitter_tree());
        let lamp_weights = self.estimate_lamp_weights(receiver, sphere_sample);
        let weights = [
            lamp_weights.iter().sum(),
            tree.nodes.first().map_or(0.0, |root| estimate_child_weights(root, receiver).iter().sum()),
            self.compute_environment_weight(),
        ];
        let (weight_sum, mut selection) = (weights.iter().sum(), Selection { probability: 1.0, u: u.z });
        let light = match selection.select_index(&weights) {
            None => None,
            Some(0) => self.select_lamp(receiver, &lamp_weights, &mut selection).map(|index| {
                let (direction, distance, attenuation) =
                    sample_light(&scene.lamps[index], receiver.position, sphere_sample);
                let weight = scene.lamps[index].color * PI * attenuation;
                IncidentLight { direction, distance, weight, pdf: f64::INFINITY, index }
            }),
            Some(1) => select_emitter(tree, receiver, &mut selection).and_then(|emitter| {
                sample_emitter(scene, emitter, receiver.position, u.xy(), weight_sum, self.is_linear)
            }),
            Some(_) => {
                (self.tracer.environment.as_ref().map(|environment| environment.sample_direction(u.xy())))
                    .filter(|sample| sample.pdf > 0.0)
                    .map(|sample| IncidentLight {
                        direction: sample.direction,
                        distance: f64::INFINITY,
                        weight: sample.radiance / sample.pdf as f32,
                        pdf: sample.pdf * selection.probability,
                        index: scene.lamps.len() + ENVIRONMENT_LIGHT_OFFSET as usize,
                    })
            }
        };
        let divide = |light: IncidentLight| IncidentLight {
            weight: light.weight / selection.probability as f32,
            ..light
        };
        (light.map(divide), weight_sum)
    }

    /// One weight per lamp, or that of the light tree's root.
    fn estimate_lamp_weights(&self, receiver: &Receiver, sphere_sample: DVec3) -> Vec<f64> {
        if let Some(root) = self.tracer.light_tree.first() {
            return vec![receiver.estimate_lamp_cluster_weight(&root.bound)];
        }
        let estimate_weight = |(index, lamp)| match self.is_light_potentially_visible(index) {
            true => receiver.estimate_lamp_weight(lamp, sphere_sample),
            false => 0.0,
        };
        self.scene.lamps.iter().enumerate().map(estimate_weight).collect()
    }

    fn select_lamp(
        &self,
        receiver: &Receiver,
        lamp_weights: &[f64],
        selection: &mut Selection,
    ) -> Option<usize> {
        let (nodes, mut index) = (&self.tracer.light_tree, 0);
        if nodes.is_empty() {
            return selection.select_index(lamp_weights);
        }
        while nodes[index].subtree_end != index + 1 {
            let children = [index + 1, nodes[index + 1].subtree_end];
            let weights = children.map(|child| receiver.estimate_lamp_cluster_weight(&nodes[child].bound));
            index = children[selection.select_index(&weights)?];
        }
        Some(nodes[index].representative)
    }
}
