//! Measures the visible part of a pose, and keeps it in view of a camera.

use super::{Bounds, Camera, Instance, Scene};

/// Selects the instances of a pose that are wide enough to be seen.
#[derive(Clone, Debug)]
pub(crate) struct VisibilityFilter {
    /// Parallel to `Scene::geometries`.
    pub geometry_bounds: Vec<Bounds>,
    /// Parallel to `Scene::instances`. Instances that are appended later are never selected.
    pub min_widths: Vec<f32>,
}

/// The automatic camera of a model that moves too far for a fixed view.
#[derive(Clone, Debug)]
pub(crate) struct CameraTracking {
    pub filter: VisibilityFilter,
    /// The camera at time 0. Any other `Scene::camera` is the user's choice, and is not moved.
    pub camera: Camera,
    /// The lower limit of the framed radius, so that a model that shrinks is not magnified.
    pub min_radius: f32,
    pub distance_per_radius: f32,
}

impl VisibilityFilter {
    /// The median edge length of the instance's oriented bounding box: near 0 for a point or a line, but not
    /// for a flat instance.
    pub(crate) fn compute_width(&self, instance: &Instance) -> f32 {
        let bounds = self.geometry_bounds[instance.geometry];
        if bounds.is_empty() {
            return 0.0;
        }
        let mut lengths = [0, 1, 2]
            .map(|axis| (instance.world_from_object.matrix3.col(axis) * bounds.size()[axis]).length());
        lengths.sort_by(f32::total_cmp);
        lengths[1]
    }

    pub(crate) fn compute_instance_bounds(&self, instance: &Instance) -> Bounds {
        self.geometry_bounds[instance.geometry].transformed(instance.world_from_object)
    }

    /// Yields each visible instance with its index.
    pub(crate) fn iter_visible<'a>(&'a self, pose: &'a Scene) -> impl Iterator<Item = (usize, &'a Instance)> {
        let instances = pose.instances.iter().enumerate().take(self.min_widths.len());
        instances.filter(|&(index, instance)| self.compute_width(instance) > self.min_widths[index])
    }

    pub(crate) fn compute_bounds(&self, pose: &Scene) -> Bounds {
        let mut filter = self.clone();
        for index in pose.animation.iter_deformed_geometries() {
            filter.geometry_bounds[index] = pose.geometries[index].bounds();
        }
        filter.iter_visible(pose).map(|(_, instance)| filter.compute_instance_bounds(instance)).collect()
    }
}

impl CameraTracking {
    /// Translates `camera` so that it frames the bounding sphere of the visible instances.
    pub(crate) fn frame_pose(&self, pose: &Scene) -> Camera {
        let bounds = self.filter.compute_bounds(pose);
        if bounds.is_empty() {
            return self.camera;
        }
        let distance = (bounds.size().length() / 2.0).max(self.min_radius) * self.distance_per_radius;
        let forward = self.camera.compute_basis()[2].as_vec3();
        Camera { eye: bounds.center() - forward * distance, look_at: bounds.center(), ..self.camera }
    }
}
