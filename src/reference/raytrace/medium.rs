//! The volumes that a ray is inside of. The CPU counterpart of `shaders/raytrace/medium.wgsl`.

use glam::{DVec3, Vec3};

use super::bvh::Hit;
use crate::geometry::MAX_NESTED_MEDIA;
use crate::geometry::bsdf_constants::IOR_SPREAD_PER_DISPERSION;
use crate::scene::Scene;
use crate::scene::shape::Intersection;

/// The material indices of the volumes that contain a point, innermost first.
#[derive(Clone, Copy, Default)]
pub(crate) struct MediumStack(pub [Option<usize>; MAX_NESTED_MEDIA]);

/// The media on the two sides of a surface.
#[derive(Clone, Copy, Default)]
pub(crate) struct MediumInterface {
    pub incident: MediumStack,
    pub transmitted: MediumStack,
}

impl MediumStack {
    /// The index of refraction of the innermost medium for each color channel, as in `KHR_materials_dispersion`.
    pub(crate) fn get_iors(self, scene: &Scene) -> Vec3 {
        self.0[0].and_then(|medium| scene.materials[medium].volume()).map_or(Vec3::ONE, |volume| {
            let spread = (volume.ior - 1.0) * volume.dispersion * IOR_SPREAD_PER_DISPERSION;
            (volume.ior + Vec3::new(-spread, 0.0, spread)).max(Vec3::splat(volume.ior.min(1.0)))
        })
    }

    /// Beer-Lambert transmittance of the innermost medium.
    pub(crate) fn compute_transmittance(self, scene: &Scene, distance: f64) -> Vec3 {
        self.0[0].map_or(Vec3::ONE, |medium| (scene.materials[medium].absorption() * -distance as f32).exp())
    }

    /// Drops the outermost medium of a full stack.
    pub(crate) fn push(mut self, medium: usize) -> Self {
        self.0.rotate_right(1);
        self.0[0] = Some(medium);
        self
    }

    /// Removes the innermost occurrence of `medium`, if any. Volumes may overlap, so it need not be first.
    pub(crate) fn remove(mut self, medium: usize) -> Self {
        if let Some(index) = self.0.iter().position(|&entry| entry == Some(medium)) {
            self.0[index] = None;
            self.0[index..].rotate_left(1);
        }
        self
    }

    /// `adjacent` is the material of a volume whose face coincides with `hit` and has the opposite orientation.
    pub(crate) fn find_interface(self, hit: &Hit, adjacent: Option<usize>) -> MediumInterface {
        if hit.material.volume().is_none() {
            return MediumInterface { incident: self, transmitted: self };
        }
        let (mut incident, medium) = (self, Some(hit.part.material));
        let is_entry = hit.intersection.is_front_face;
        // A ray can exit a volume that it did not enter: the mesh may be open, or have several materials.
        if !is_entry && !self.0.contains(&medium) {
            incident.0[0] = medium;
        }
        let (exited, entered) = if is_entry { (adjacent, medium) } else { (medium, adjacent) };
        let remaining = exited.into_iter().fold(incident, Self::remove);
        MediumInterface { incident, transmitted: entered.into_iter().fold(remaining, Self::push) }
    }
}

/// Sums a shadow ray's optical depth over the faces that it crosses, in any order. Each volume adds
/// `absorption * (t_exit - t_entry)`.
pub(crate) struct OpticalDepth {
    sum: DVec3,
    /// The total coefficient of the volumes that the ray has not exited.
    absorption: DVec3,
}

impl OpticalDepth {
    pub(crate) fn new(scene: &Scene, origin_media: MediumStack) -> Self {
        let media = origin_media.0.into_iter().flatten();
        let absorption = media.map(|medium| scene.materials[medium].absorption().as_dvec3()).sum();
        Self { sum: DVec3::ZERO, absorption }
    }

    pub(crate) fn add_face(&mut self, absorption: Vec3, intersection: Intersection) {
        let change = if intersection.is_front_face { absorption } else { -absorption }.as_dvec3();
        self.absorption += change;
        self.sum -= change * intersection.t;
    }

    pub(crate) fn compute_transmittance(&self, light_distance: f64) -> Vec3 {
        // No volume contains a directional light. Only an open mesh makes either sum negative.
        let light_term =
            self.absorption.max(DVec3::ZERO) * if light_distance.is_finite() { light_distance } else { 0.0 };
        (-(self.sum + light_term).max(DVec3::ZERO)).as_vec3().exp()
    }
}
