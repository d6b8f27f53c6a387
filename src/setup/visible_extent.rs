//! Finds the space that a scene's visible instances occupy during its animation.

use std::sync::Arc;

use super::framing::MAX_EXACT_TRIANGLE_COUNT;
use crate::scene::{Bounds, Geometry, Instance, Lamp, Part, Scene, VisibilityFilter};

/// An instance below this fraction of the widest instance's width is at most about one pixel wide. Files hide
/// nodes with scales such as 0.001 as well as 0.
const MIN_RELATIVE_WIDTH: f32 = 1.5e-3;
/// Debris is not framed, because everything would be tiny. It is narrower than this fraction of the widest
/// instance.
const MAX_DEBRIS_WIDTH: f32 = 0.25;
/// Debris moves more than this multiple of the widest instance's width, relative to that instance.
const MIN_DEBRIS_TRAVEL: f32 = 20.0;
/// Limits the number of poses of a scene with many instances.
const MAX_POSED_INSTANCE_COUNT: usize = 1 << 20;
/// Limits the number of poses of large skinned or morphed meshes, since each pose is a copy.
const MAX_POSED_TRIANGLE_COUNT: u64 = 1 << 21;

pub(crate) struct VisibleExtent {
    pub filter: VisibilityFilter,
    /// The visible instances at time 0, or at the time of their largest area if much is hidden at time 0. Each
    /// light has its brightest color.
    pub key_pose: Scene,
    /// A static scene with a copy of each instance for every sampled transform and shape at which it is visible.
    pub sweep: Scene,
    /// Whether `sweep` adds nothing to `key_pose`.
    pub is_static: bool,
}

impl VisibleExtent {
    pub(crate) fn new(scene: &Scene) -> Self {
        Self::with_pose_edit(scene, |_| {})
    }

    /// Applies `edit_pose` to each pose first. It must remove the same instances from all of them.
    pub(crate) fn with_pose_edit(scene: &Scene, edit_pose: impl Fn(&mut Scene)) -> Self {
        let mut scene = scene.clone();
        // Evaluating the sky is slow, and moves no instance.
        Arc::make_mut(&mut scene.animation).sky = None;
        let deformed_indices: Vec<usize> = scene.animation.iter_deformed_geometries().collect();
        let deformed_triangle_count: u64 = deformed_indices
            .iter()
            .flat_map(|&index| &scene.geometries[index].parts)
            .map(|part| part.shape.primitive_count() as u64)
            .sum();
        // Fewer poses of a large model, down to 32, let framing use its vertices instead of its bounding boxes.
        let max_pose_count = (MAX_POSED_INSTANCE_COUNT / scene.instances.len().max(1))
            .min((MAX_EXACT_TRIANGLE_COUNT / (scene.element_count() + 1)).max(32) as usize)
            .min((MAX_POSED_TRIANGLE_COUNT / (deformed_triangle_count + 1)).max(8) as usize)
            .clamp(4, 128);
        let create_pose = |seconds: f32| {
            let mut pose = scene.at(seconds);
            edit_pose(&mut pose);
            pose
        };
        let mut poses: Vec<Scene> =
            scene.animation.choose_sample_times(max_pose_count).into_iter().map(create_pose).collect();
        share_geometries(&mut poses, &deformed_indices);
        let filter = build_filter(&poses);

        let compute_area = |pose: &Scene| -> f64 {
            filter
                .iter_visible(pose)
                .map(|(_, instance)| f64::from(filter.compute_width(instance)).powi(2))
                .sum()
        };
        let areas: Vec<f64> = poses.iter().map(compute_area).collect();
        let largest_index = (0..poses.len()).max_by(|&a, &b| areas[a].total_cmp(&areas[b])).unwrap_or(0);
        let key_pose = &poses[if areas[0] < 0.5 * areas[largest_index] { largest_index } else { 0 }];
        let key_instances = select_key_instances(&filter, key_pose);

        let mut last_instances = vec![None; key_pose.instances.len()];
        let swept_instances: Vec<Instance> = (poses.iter().flat_map(|pose| filter.iter_visible(pose)))
            .filter(|&(index, instance)| last_instances[index].replace(instance) != Some(instance))
            .map(|(_, instance)| instance.clone())
            .collect();
        let lamps = collect_brightest_lights(&poses);
        let create_static_scene = |instances| {
            clear_unused_geometries(Scene { instances, lamps: lamps.clone(), ..key_pose.clone() })
        };
        Self {
            is_static: swept_instances.len() == filter.iter_visible(key_pose).count(),
            key_pose: create_static_scene(key_instances),
            sweep: create_static_scene(swept_instances),
            filter,
        }
    }
}

/// Returns the visible instances, and the small details among them: a bulb may light a room from one pixel.
fn select_key_instances(filter: &VisibilityFilter, pose: &Scene) -> Vec<Instance> {
    /// The minimum width of a detail, as a fraction of that of a visible instance.
    const MIN_DETAIL_WIDTH: f32 = 0.01;
    let bounds = filter.compute_bounds(pose);
    let is_selected = |&(instance, min_width): &(&Instance, &f32)| {
        filter.compute_width(instance) > MIN_DETAIL_WIDTH * min_width
            && bounds.union(filter.compute_instance_bounds(instance)) == bounds
    };
    pose.instances
        .iter()
        .zip(&filter.min_widths)
        .filter(is_selected)
        .map(|(instance, _)| instance.clone())
        .collect()
}

/// Gives all poses one list of geometries, in which each later pose has its own copy of the deformed ones.
fn share_geometries(poses: &mut [Scene], deformed_indices: &[usize]) {
    let mut geometries = poses[0].geometries.clone();
    for pose in &mut poses[1..] {
        let mut new_indices = Vec::from_iter(0..pose.geometries.len());
        for &index in deformed_indices {
            new_indices[index] = geometries.len();
            geometries.push(pose.geometries[index].clone());
        }
        pose.instances.iter_mut().for_each(|instance| instance.geometry = new_indices[instance.geometry]);
    }
    remove_transparent_parts(&mut geometries, poses);
    for pose in poses {
        (pose.geometries, pose.animation) = (geometries.clone(), Arc::default());
    }
}

/// Removes the parts whose material has a coverage of 0 in every pose, such as collision meshes.
fn remove_transparent_parts(geometries: &mut [Arc<Geometry>], poses: &[Scene]) {
    let is_visible = |part: &Part| {
        let mut materials = poses.iter().map(|pose| &pose.materials[part.material]);
        materials.any(|material| material.alpha_mode.compute_coverage(material.alpha) > 0.0)
    };
    for geometry in geometries.iter_mut().filter(|geometry| !geometry.parts.iter().all(is_visible)) {
        Arc::make_mut(geometry).parts.retain(is_visible);
    }
}

/// Empties the geometries that have no instance, so that they cost nothing to measure.
fn clear_unused_geometries(scene: Scene) -> Scene {
    let mut geometries = vec![Arc::default(); scene.geometries.len()];
    for instance in &scene.instances {
        geometries[instance.geometry] = Arc::clone(&scene.geometries[instance.geometry]);
    }
    Scene { geometries, ..scene }
}

fn collect_brightest_lights(poses: &[Scene]) -> Vec<Lamp> {
    let mut lights = poses[0].lamps.clone();
    for pose in poses {
        lights
            .iter_mut()
            .zip(&pose.lamps)
            .for_each(|(light, posed)| light.color = light.color.max(posed.color));
    }
    lights
}

fn build_filter(poses: &[Scene]) -> VisibilityFilter {
    let geometry_bounds = poses[0].geometries.iter().map(|geometry| geometry.bounds()).collect();
    let filter = VisibilityFilter { geometry_bounds, min_widths: Vec::new() };
    let indices = 0..poses[0].instances.len();
    let compute_max_width = |index: usize| {
        poses.iter().map(|pose| filter.compute_width(&pose.instances[index])).fold(0.0, f32::max)
    };
    let widths: Vec<f32> = indices.clone().map(compute_max_width).collect();
    let widest_index = indices.clone().max_by(|&a, &b| widths[a].total_cmp(&widths[b])).unwrap_or(0);
    let compute_travel = |index: usize| {
        let compute_offset = |pose: &Scene| {
            let [center, widest_center] = [index, widest_index]
                .map(|index| filter.compute_instance_bounds(&pose.instances[index]).center());
            center - widest_center
        };
        poses.iter().map(compute_offset).collect::<Bounds>().size().length()
    };
    let choose_min_width = |index: usize| {
        let is_debris = widths[index] < MAX_DEBRIS_WIDTH * widths[widest_index]
            && compute_travel(index) > MIN_DEBRIS_TRAVEL * widths[widest_index];
        if is_debris { f32::INFINITY } else { MIN_RELATIVE_WIDTH * widths[widest_index] }
    };
    let min_widths = indices.map(choose_min_width).collect();
    VisibilityFilter { min_widths, ..filter }
}
