//! Automatic camera placement: a view direction and a distance that fit the whole model.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::{SetupOptions, SurfaceSamples, VisibleExtent, compute_model_basis};
use crate::scene::{Bounds, Camera, CameraTracking, Instance, Mesh, Projection, Scene, SweptSpheres};

const FOV: f32 = 35.0;
/// The maximum fraction of the image's height or width that the model covers.
const FILL_FRACTION: f32 = 0.9;
/// The same limit for later poses, which may use the margin before they change the camera.
const MOTION_FILL_FRACTION: f32 = 0.98;
/// With a shadow catcher, both fractions are scaled by this, to leave room for the shadow.
const SHADOW_FILL_SCALE: f32 = 0.82;
/// The camera follows a model whose motion spans more than this multiple of its diagonal.
const MAX_FIXED_VIEW_SPAN: f32 = 2.5;
/// Above this number of instanced triangles, framing uses bounding boxes instead of vertices.
pub(super) const MAX_EXACT_TRIANGLE_COUNT: u64 = 10_000_000;

/// Sets the camera of `scene` so that the visible model is in view at every time and turntable angle.
pub(super) fn frame_model(
    scene: &mut Scene,
    extent: &VisibleExtent,
    surface_samples: &SurfaceSamples,
    is_interior: bool,
    options: &SetupOptions,
) {
    let backward = choose_view_direction(scene.up, surface_samples, is_interior);
    let frustum = Frustum {
        up: scene.up,
        backward,
        aspect_ratio: options.aspect_ratio,
        is_turntable: options.is_turntable,
        fill_scale: if options.shadow_catcher_reflectance.is_some() { SHADOW_FILL_SCALE } else { 1.0 },
    };
    let (key_center, diagonal) = (surface_samples.bounds.center(), surface_samples.diagonal);
    let fit_distance = |pose, center| frustum.fit_distance(pose, center, FILL_FRACTION).max(0.6 * diagonal);
    let key_distance = fit_distance(&extent.key_pose, key_center);
    scene.camera = frustum.create_camera(key_center, key_distance);
    if extent.is_static
        || frustum.fit_distance(&extent.sweep, key_center, MOTION_FILL_FRACTION) <= key_distance
    {
        return;
    }
    let bounds = extent.sweep.compute_tight_bounds();
    if bounds.size().length() <= MAX_FIXED_VIEW_SPAN * diagonal {
        scene.camera = frustum.create_camera(bounds.center(), fit_distance(&extent.sweep, bounds.center()));
        return;
    }
    let mut tracking = CameraTracking {
        filter: extent.filter.clone(),
        camera: scene.camera,
        min_radius: diagonal / 2.0,
        distance_per_radius: frustum.compute_half_extent(FILL_FRACTION).min_element().atan().sin().recip(),
    };
    tracking.camera = tracking.frame_pose(&scene.at(0.0));
    scene.camera = tracking.camera;
    Arc::make_mut(&mut scene.animation).camera_tracking = Some(tracking);
}

/// The automatic camera's orientation and field of view.
struct Frustum {
    up: Vec3,
    backward: Vec3,
    aspect_ratio: f32,
    is_turntable: bool,
    fill_scale: f32,
}

impl Frustum {
    fn create_camera(&self, look_at: Vec3, distance: f32) -> Camera {
        let projection = Projection::Perspective { fov: FOV };
        Camera {
            eye: look_at + self.backward * distance,
            look_at,
            up: self.up,
            projection,
            ..Camera::default()
        }
    }

    /// Half the width and height of `fill_fraction` of the image, at a distance of 1.
    fn compute_half_extent(&self, fill_fraction: f32) -> Vec2 {
        Vec2::new(self.aspect_ratio, 1.0) * (FOV / 2.0).to_radians().tan() * fill_fraction * self.fill_scale
    }

    /// Returns the minimum distance from `center` at which `pose` is within `fill_fraction` of the image.
    fn fit_distance(&self, pose: &Scene, center: Vec3, fill_fraction: f32) -> f32 {
        let right = self.up.cross(self.backward).normalize();
        let half_extent = self.compute_half_extent(fill_fraction);
        let (x_slope, y_slope) = (right / half_extent.x, self.backward.cross(right) / half_extent.y);
        // A point at `offset` is inside a side plane if the distance is at least `offset.dot(normal)`.
        let normals = [x_slope, -x_slope, y_slope, -y_slope].map(|slope| self.backward + slope);
        // Over a full rotation, that product is largest when the horizontal components are parallel.
        let to_cylindrical = |vector: Vec3| {
            Vec3::new(vector.reject_from_normalized(self.up).length(), vector.dot(self.up), 0.0)
        };
        let convert = |vector: Vec3| if self.is_turntable { to_cylindrical(vector) } else { vector };
        let normals = normals.map(convert);
        find_max_over_vertices(pose, &|point| {
            let offset = convert(point - center);
            normals.iter().map(|normal| normal.dot(offset)).fold(0.0, f32::max)
        })
    }
}

/// Returns the direction toward the camera: a three-quarter view, biased toward the model's largest sides. An
/// interior is viewed through its open side.
fn choose_view_direction(up: Vec3, surface_samples: &SurfaceSamples, is_interior: bool) -> Vec3 {
    let axes = compute_model_basis(up);
    let mean_normal = axes.transpose() * surface_samples.compute_mean_normal();
    if is_interior && mean_normal.x.abs().max(mean_normal.z.abs()) > 0.05 {
        let open_side = if mean_normal.x.abs() > mean_normal.z.abs() {
            Vec3::X * mean_normal.x
        } else {
            Vec3::Z * mean_normal.z
        };
        return axes * open_side.normalize();
    }
    let size = (axes.transpose() * surface_samples.bounds.size()).abs() / surface_samples.diagonal + 1e-4;
    let side_areas = Vec3::new(size.y * size.z, size.x * size.z, size.x * size.y);
    let view_direction = Vec3::new(0.55, 0.38, 1.0) * (side_areas / side_areas.max_element()).powf(0.8);
    // Limits the elevation, because a top-down view does not show the up direction.
    let view_direction = view_direction.with_z(view_direction.z.max(0.6 * view_direction.y));
    axes * Vec3::select(mean_normal.cmplt(Vec3::splat(-0.6)), -view_direction, view_direction).normalize()
}

/// Returns the maximum of `evaluate` over all world-space vertices.
fn find_max_over_vertices(scene: &Scene, evaluate: &(impl Fn(Vec3) -> f32 + Sync)) -> f32 {
    let geometry_bounds: Vec<Bounds> = match scene.element_count() {
        ..=MAX_EXACT_TRIANGLE_COUNT => Vec::new(),
        _ => scene.geometries.iter().map(|geometry| geometry.bounds()).collect(),
    };
    let find_instance_max = |instance: &Instance| {
        let evaluate_in_world = |point: Vec3| evaluate(instance.world_from_object.transform_point3(point));
        if let Some(bounds) = geometry_bounds.get(instance.geometry) {
            return bounds.compute_corners().into_iter().map(evaluate_in_world).fold(0.0, f32::max);
        }
        let meshes = scene.geometries[instance.geometry].parts.iter().filter_map(|part| part.shape.as_mesh());
        let swept_positions =
            scene.geometries[instance.geometry].iter_swept_spheres().flat_map(SweptSpheres::iter_positions);
        meshes
            .flat_map(Mesh::referenced_positions)
            .chain(swept_positions)
            .map(evaluate_in_world)
            .fold(0.0, f32::max)
    };
    scene.instances.par_iter().map(find_instance_max).reduce(|| 0.0, f32::max)
}
