//! Merges a small scene's instances before it is path traced. A path's rays are incoherent, and each enters
//! several overlapping instances, so one BVH is about 1.5 times as fast as two levels.

use std::sync::Arc;

use super::Subject;
use crate::frame::{Integrator, Settings};
use crate::scene::{Geometry, Instance, Part, Scene};

/// With these limits the merged BVH takes a small fraction of the frame's time to build.
const MAX_PRIMITIVE_COUNT: usize = 50_000;
const MIN_SAMPLE_COUNT: u32 = 16;

impl Subject {
    /// Returns `None` unless merging is possible and pays. Cost measurements need the original instances.
    pub(super) fn merge_instances(&self, settings: &Settings) -> Option<Self> {
        let Self::Traced { scene, camera } = self else { return None };
        let is_measured = Settings { should_count_rays_and_work: false, ..*settings }.needs_counters();
        if settings.integrator != Integrator::Path || settings.samples < MIN_SAMPLE_COUNT || is_measured {
            return None;
        }
        Some(Self::Traced { scene: Arc::new(merge_instances(scene)?), camera: *camera })
    }
}

/// Requires a static scene whose instances share one transform.
fn merge_instances(scene: &Scene) -> Option<Scene> {
    let [first, _, ..] = &scene.instances[..] else { return None };
    let shares_transform = |instance: &Instance| instance.world_from_object == first.world_from_object;
    if !scene.animation.rigs.is_empty() || !scene.instances.iter().all(shares_transform) {
        return None;
    }
    let (mut parts, mut primitive_count) = (Vec::new(), 0);
    for instance in &scene.instances {
        for part in &scene.geometries[instance.geometry].parts {
            primitive_count += part.shape.primitive_count();
            if primitive_count > MAX_PRIMITIVE_COUNT {
                return None;
            }
            parts.push(Part { object: instance.object.unwrap_or(part.object), ..part.clone() });
        }
    }
    Some(Scene {
        geometries: vec![Arc::new(Geometry { parts })],
        instances: vec![Instance { geometry: 0, world_from_object: first.world_from_object, object: None }],
        ..scene.clone()
    })
}
