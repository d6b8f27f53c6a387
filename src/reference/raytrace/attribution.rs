//! Cost attribution and probe records. The CPU counterpart of `shaders/raytrace/counters.wgsl`.

use glam::Vec3;

use crate::frame::{
    AttributionKey, CostAttribution, Metric, ProbedRay, RayKind, Rays, Settings, Weights, Work,
};
use crate::geometry::constants::LIGHT_OFFSET_COUNT;
use crate::scene::Scene;
use crate::scene::shape::Ray;

/// Records one sample. It stays empty unless the settings enable attribution or a probe.
#[derive(Clone, Debug, Default)]
pub(crate) struct CostRecorder {
    pub attribution: CostAttribution,
    pub probed_rays: Vec<ProbedRay>,
    pub(super) is_enabled: bool,
    pub(super) provenance: RayProvenance,
    /// The distance and key of the current shadow ray's most recent hit.
    pub(super) occluder: Option<(f64, AttributionKey)>,
    is_probing: bool,
    is_indirect: bool,
    weights: Weights,
    attributed_work: Work,
    /// The cost of the attributed work that no ray has been recorded for yet.
    pending_cost: u32,
}

/// The hit that is being shaded.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RayProvenance {
    pub key: AttributionKey,
    /// The index in `probed_rays` of the ray that produced the hit.
    probe_index: Option<usize>,
}

/// A primary, reflected or refracted ray, including its continuations.
pub(crate) struct TracedRay {
    pub kind: RayKind,
    pub ray: Ray,
    pub depth: u32,
    pub parent_key: AttributionKey,
}

impl CostRecorder {
    pub(crate) fn new(scene: &Scene, settings: &Settings) -> Self {
        if !settings.should_attribute_cost && settings.probe_pixel.is_none() {
            return Self::default();
        }
        Self {
            attribution: CostAttribution {
                counters_by_light: vec![Default::default(); scene.lamps.len() + LIGHT_OFFSET_COUNT as usize],
                ..CostAttribution::default()
            },
            is_enabled: true,
            is_probing: settings.probe_pixel.is_some(),
            weights: settings.metric.unwrap_or_default().weights(),
            ..Self::default()
        }
    }

    /// Marks the rays from here on as indirect light.
    pub(super) fn begin_indirect_light(&mut self, metric: Option<Metric>) {
        self.discard_unmeasured_cost(metric);
        self.is_indirect = true;
    }

    /// Discards the cost recorded so far if it is that of direct light, and `metric` excludes that.
    pub(super) fn discard_unmeasured_cost(&mut self, metric: Option<Metric>) {
        if metric == Some(Metric::Indirect) && !self.is_indirect {
            self.attribution.counters_by_key.clear();
            self.attribution.counters_by_light.fill(Default::default());
            self.probed_rays.iter_mut().for_each(|ray| ray.cost = 0);
        }
    }

    /// Attributes to `get_key()` the part of `total_work` that is not yet attributed.
    #[inline]
    pub(crate) fn attribute_cost(&mut self, total_work: &Work, get_key: impl FnOnce() -> AttributionKey) {
        if self.is_enabled && *total_work != self.attributed_work {
            let [current, previous] =
                [*total_work, std::mem::replace(&mut self.attributed_work, *total_work)]
                    .map(bytemuck::cast::<_, [u64; 5]>);
            let work: Work =
                bytemuck::cast::<[u64; 5], _>(std::array::from_fn(|index| current[index] - previous[index]));
            self.attribution.counters_by_key.entry(get_key()).or_default().work += work;
            self.pending_cost += self.weights.compute_cost(&Rays::default(), &work) as u32;
        }
    }

    /// Records a hit or a miss. Later segments of `traced_ray` have the kind `Continued`.
    pub(crate) fn record_ray(
        &mut self,
        traced_ray: &mut TracedRay,
        throughput: Vec3,
        hit: Option<(f64, AttributionKey)>,
    ) {
        if !self.is_enabled {
            return;
        }
        let kind = std::mem::replace(&mut traced_ray.kind, RayKind::Continued);
        let (key, is_new_ray) = (hit.map(|(_, key)| key).unwrap_or_default(), kind != RayKind::Continued);
        self.attribution.counters_by_key.entry(key).or_default().ray_hit_count += u64::from(is_new_ray);
        self.pending_cost += self.weights.ray * u32::from(is_new_ray);
        self.flush_ray_cost(
            &TracedRay { kind, ..*traced_ray },
            throughput,
            hit.map_or(f64::INFINITY, |(t, _)| t),
            hit.map(|_| key),
        );
        self.provenance = RayProvenance { key, probe_index: self.probed_rays.len().checked_sub(1) };
    }

    pub(crate) fn record_shadow_ray(
        &mut self,
        ray: Ray,
        distance: f64,
        light_index: Option<usize>,
        transmittance: Vec3,
    ) {
        if !self.is_enabled {
            return;
        }
        self.pending_cost += self.weights.shadow_ray;
        let light_slot =
            light_index.unwrap_or(self.attribution.counters_by_light.len() - LIGHT_OFFSET_COUNT as usize);
        self.attribution.counters_by_light[light_slot].shadow_ray_count += 1;
        self.attribution.counters_by_light[light_slot].secondary_ray_cost += u64::from(self.pending_cost);
        self.attribution.counters_by_key.entry(self.provenance.key).or_default().shadow_ray_count += 1;
        let (throughput, depth) = self
            .provenance
            .probe_index
            .map(|probe_index| {
                (self.probed_rays[probe_index].throughput, self.probed_rays[probe_index].depth)
            })
            .unwrap_or_default();
        let (length, hit) = self.occluder.take().filter(|_| transmittance == Vec3::ZERO).unzip();
        let traced_ray = TracedRay {
            kind: RayKind::Shadow { light_index, transmittance },
            ray,
            depth,
            parent_key: self.provenance.key,
        };
        self.flush_ray_cost(&traced_ray, throughput, length.unwrap_or(distance), hit);
    }

    fn flush_ray_cost(
        &mut self,
        &TracedRay { kind, ray, depth, parent_key }: &TracedRay,
        throughput: Vec3,
        length: f64,
        hit: Option<AttributionKey>,
    ) {
        let (cost, parent) = (std::mem::take(&mut self.pending_cost), self.provenance.probe_index);
        self.attribution.counters_by_key.entry(parent_key).or_default().secondary_ray_cost += u64::from(cost);
        self.attribution.indirect_cost += u64::from(cost) * u64::from(self.is_indirect);
        if self.is_probing {
            let (origin, direction, length) = (ray.origin.as_vec3(), ray.direction.as_vec3(), length as f32);
            self.probed_rays.push(ProbedRay {
                kind,
                parent,
                origin,
                direction,
                length,
                depth,
                throughput,
                hit,
                cost,
            });
        }
    }
}
