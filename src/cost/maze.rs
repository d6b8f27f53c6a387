//! Cost attribution and probes for the raycaster. Its kernel has no attribution counters, so these use the
//! CPU reference, which traverses the same cells.
//!
//! As in the heatmap, each pixel is attributed the full cost of its column's ray.

use glam::{IVec2, Vec3};
use rayon::prelude::*;

use super::Blame;
use crate::frame::{
    AttributionKey, CostAttribution, CostCounters, ProbedRay, RayKind, Settings, Weights, Work,
};
use crate::geometry::grid_traversal::{GridRay, traverse_grid};
use crate::maze::{ColumnCamera, Maze, Pose};
use crate::reference::raycast::{PixelHit, SurfaceKind, trace_column_hits};
use crate::scene::{Classic, GridShape, Material, Scene};

/// Indexed by [`SurfaceKind`], followed by the row for grid traversal.
const OBJECT_NAMES: [&str; 5] = ["Sprites and panes", "Walls and doors", "Floor", "Ceiling", "Cells crossed"];
const GRID_TRAVERSAL_KEY: AttributionKey = AttributionKey { instance: None, object: Some(4), material: None };

/// Builds a scene without geometry that supplies row names: `OBJECT_NAMES` as objects, textures as materials.
pub(super) fn build_naming_scene(maze: &Maze) -> Scene {
    let mut scene = Scene::default();
    OBJECT_NAMES.into_iter().for_each(|name| _ = scene.add_object(name, None));
    for texture in &maze.textures {
        scene.add_material(Material::new(texture.source.name(), Vec3::ONE, Classic::default()));
    }
    scene
}

/// The counts for hit `index` of a pixel, excluding grid steps and the continuation to the next hit.
fn count_hit(index: usize, kind: SurfaceKind) -> CostCounters {
    CostCounters {
        ray_hit_count: u64::from(index == 0),
        work: Work { alpha_lookups: u64::from(kind == SurfaceKind::Layer), ..Work::default() },
        ..CostCounters::default()
    }
}

fn to_attribution_key(hit: &PixelHit) -> Option<AttributionKey> {
    hit.texture_index.map(|texture_index| AttributionKey {
        instance: None,
        object: Some(hit.kind as usize),
        material: Some(texture_index),
    })
}

pub(super) fn compute_blame(
    maze: &Maze,
    pose: Pose,
    fov: f32,
    settings: &Settings,
    weights: &Weights,
) -> Blame {
    let [width, height] = settings.size;
    let attribute_column = |mut attribution: CostAttribution, index: u64| {
        let (sample, x) = ((index / u64::from(width)) as u32, (index % u64::from(width)) as u32);
        let column_ray =
            trace_column_hits(maze, &ColumnCamera::new(pose, fov, settings, sample), x, 0..height, |hits| {
                for (index, hit) in hits.iter().enumerate() {
                    let counters: &mut CostCounters = attribution
                        .counters_by_key
                        .entry(to_attribution_key(hit).unwrap_or_default())
                        .or_default();
                    *counters += count_hit(index, hit.kind);
                    counters.work.continued += u64::from(index + 1 < hits.len());
                }
            });
        attribution.counters_by_key.entry(GRID_TRAVERSAL_KEY).or_default().work.grid_steps +=
            u64::from(column_ray.step_count) * u64::from(height);
        attribution
    };
    let columns = (0..u64::from(width) * u64::from(settings.samples)).into_par_iter();
    let attribution = columns.fold(CostAttribution::default, attribute_column).reduce(
        CostAttribution::default,
        |mut sum, partial| {
            sum.merge(&partial);
            sum
        },
    );
    Blame::new(&build_naming_scene(maze), &attribution, weights)
}

/// Appends the rays of one sample of pixel `[x, y]` to `rays`, and the cells of its column's ray to `cells`.
pub(super) fn probe_sample(
    maze: &Maze,
    camera: &ColumnCamera,
    [x, y]: [u32; 2],
    weights: &Weights,
    rays: &mut Vec<ProbedRay>,
    cells: &mut Vec<IVec2>,
) {
    let mut pixel_hits = Vec::new();
    let column_ray = trace_column_hits(maze, camera, x, y..y + 1, |hits| {
        pixel_hits
            .extend(hits.iter().map(|hit| (to_attribution_key(hit), hit.kind, hit.depth, hit.transmittance)));
    });
    let (direction, direction_length) =
        GridShape::grid_to_world(column_ray.direction, camera.compute_image_plane_point(x, y).y)
            .normalize_and_length();
    for (index, (hit, surface_kind, depth, transmittance)) in pixel_hits.into_iter().enumerate() {
        let mut counters = count_hit(index, surface_kind);
        if index == 0 {
            counters.work.grid_steps = column_ray.step_count.into();
        } else {
            counters.work.continued = 1;
        }
        rays.push(ProbedRay {
            kind: if index == 0 { RayKind::Camera } else { RayKind::Continued },
            parent: (index > 0).then(|| rays.len() - 1),
            origin: GridShape::grid_to_world(camera.eye, camera.eye_height),
            direction,
            length: if hit.is_some() { depth * direction_length } else { f32::INFINITY },
            depth: 1,
            throughput: Vec3::splat(transmittance),
            hit,
            cost: counters.compute_cost(weights) as u32,
        });
    }
    let ray = GridRay { origin: camera.eye.as_dvec2(), direction: column_ray.direction.as_dvec2() };
    cells.extend(
        traverse_grid(&maze.grid, ray, 0.0).take(column_ray.step_count as usize).map(|visit| visit.cell),
    );
}

/// Returns the cells that `ray` traverses beyond `t_min` while it is between the floor and the wall tops.
pub(super) fn find_traversed_cells(
    grid: &GridShape,
    ray: &ProbedRay,
    t_min: f32,
) -> impl Iterator<Item = IVec2> {
    let to_grid_plane = |position: Vec3| glam::DVec2::new(position.x.into(), (-position.y).into());
    let [t_floor, t_top] = [0.0, 1.0].map(|height| (height - ray.origin.z) / ray.direction.z);
    let (t_min, t_max) = (t_min.max(t_floor.min(t_top)), ray.length.min(t_floor.max(t_top)));
    let grid_ray = GridRay { origin: to_grid_plane(ray.origin), direction: to_grid_plane(ray.direction) };
    let visits = traverse_grid(&grid.grid, grid_ray, t_min.into());
    visits.take_while(move |visit| visit.t_enter <= f64::from(t_max) * 1.0001).map(|visit| visit.cell)
}
