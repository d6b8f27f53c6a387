//! Object picking. For a single ray, testing every primitive's bounds is faster than building a BVH.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::SceneMode;
use crate::frame::AttributionKey;
use crate::reference::raytrace::Tracer;
use crate::scene::shape::Ray;
use crate::scene::{Bounds, Geometry, Instance, Mesh, Part, Scene, Shape};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::task::Task;

/// The hit position and surface, or `None` for a miss.
pub(crate) type PickResult = Option<(Vec3, AttributionKey)>;

impl SceneMode {
    /// Picks the surface under the pointer, which must have clicked `canvas`.
    pub(super) fn start_pick(&mut self, canvas: &Canvas) -> Task<PickResult> {
        let Some(point) = canvas.response.interact_pointer_pos() else { return Task::default() };
        let ([x, y], scene, camera) =
            (canvas.screen_to_image(point).map(f64::from), self.get_or_build_scene(), self.camera);
        let ray = camera.build_ray_generator(canvas.size).generate_ray(x, y);
        Task::start(&canvas.response.ctx, move || {
            pick_object(&scene, ray).filter(|&(point, _)| !camera.is_beyond_far_plane(point))
        })
    }
}

/// Culls the scene to the primitives whose bounds the ray intersects, then traces those with the reference
/// renderer, which handles transparency.
fn pick_object(scene: &Scene, (origin, direction): (DVec3, DVec3)) -> PickResult {
    let bounds: Vec<Bounds> = scene
        .geometries
        .par_iter()
        .map(|geometry| geometry.bounds().union(geometry.compute_plane_bounds()))
        .collect();
    let cull_instance = |(index, instance): (usize, &Instance)| {
        let object_from_world = instance.world_from_object.as_daffine3().inverse();
        let origin = object_from_world.transform_point3(origin);
        let inverse_direction = object_from_world.transform_vector3(direction).recip();
        let intersects_ray = |bounds: Bounds| intersects_bounds(origin, inverse_direction, bounds);
        let iter_candidate_parts = || {
            scene.geometries[instance.geometry]
                .parts
                .iter()
                .filter_map(|part| cull_part(part, intersects_ray))
        };
        intersects_ray(bounds[instance.geometry]).then(|| {
            (index, (instance.clone(), Arc::new(Geometry { parts: iter_candidate_parts().collect() })))
        })
    };
    let visible_instances =
        scene.instances.par_iter().enumerate().filter(|(_, instance)| instance.is_drawn());
    let (source_indices, (mut instances, geometries)): (Vec<_>, (Vec<_>, Vec<_>)) =
        visible_instances.filter_map(cull_instance).unzip();
    instances.iter_mut().enumerate().for_each(|(index, instance)| instance.geometry = index);
    let culled_scene = Scene {
        instances,
        geometries,
        materials: scene.materials.clone(),
        tone_mapping: scene.tone_mapping,
        ..Scene::default()
    };
    let ray = Ray { origin, direction };
    let (distance, key) = Tracer::new(Arc::new(culled_scene), None).find_closest_surface(&ray)?;
    Some((
        ray.at(distance).as_vec3(),
        AttributionKey { instance: key.instance.map(|index| source_indices[index]), ..key },
    ))
}

/// The slab test.
fn intersects_bounds(origin: DVec3, inverse_direction: DVec3, bounds: Bounds) -> bool {
    let Bounds { min, max } = bounds.padded();
    let inverse_direction = inverse_direction.clamp(DVec3::splat(-1e100), DVec3::splat(1e100));
    let [t0, t1] = [min, max].map(|corner| (corner.as_dvec3() - origin) * inverse_direction);
    t0.min(t1).max_element().max(0.0) <= t0.max(t1).min_element()
}

/// Returns `part` with only the primitives whose bounds pass `intersects_ray`.
fn cull_part(part: &Part, intersects_ray: impl Fn(Bounds) -> bool + Sync) -> Option<Part> {
    if let Some(shape) = part.shape.as_swept_spheres() {
        return Some(Part { shape: Shape::SweptSpheres(shape.filter_primitives(intersects_ray)), ..*part });
    }
    let Some(mesh) = part.shape.as_mesh() else {
        return intersects_ray(part.shape.bounds()).then(|| part.clone());
    };
    let triangles = (0..mesh.triangles.len()).into_par_iter().with_min_len(4096);
    let triangles =
        triangles.filter(|&triangle| intersects_ray(mesh.triangle_positions(triangle).into_iter().collect()));
    let vertices: Vec<u32> = triangles.flat_map_iter(|triangle| mesh.triangles[triangle]).collect();
    let culled_mesh = Mesh {
        triangles: (0..vertices.len() as u32).step_by(3).map(|first| [first, first + 1, first + 2]).collect(),
        ..mesh.gather_vertices(&vertices)
    };
    (!vertices.is_empty()).then(|| Part { shape: culled_mesh.into(), ..*part })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::render::Subject;
    use crate::test_support::open_subject;

    #[test]
    fn picking_matches_reference_tracer_for_foliage_instances_and_glass() {
        let mut rng = fastrand::Rng::with_seed(7);
        for demo in ["demo:forest", "demo:patio", "demo:glass"] {
            let Subject::Traced { scene, camera } = open_subject(demo) else { panic!("{demo} is a maze") };
            let (tracer, mut hit_count) = (Tracer::new(scene.clone(), None), 0);
            for _ in 0..30 {
                let (origin, direction) =
                    camera.build_ray_generator([1, 1]).generate_ray(rng.f64(), rng.f64());
                let ray = Ray { origin, direction };
                let expected = tracer
                    .find_closest_surface(&ray)
                    .map(|(t, attribution_key)| (ray.at(t).as_vec3(), attribution_key));
                assert_eq!(pick_object(&scene, (origin, direction)), expected, "{demo} along {direction}");
                hit_count += u32::from(expected.is_some());
            }
            assert!(hit_count >= 10, "{demo}");
        }
    }
}
