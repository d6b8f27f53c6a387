//! Cameras and primary ray generation.

use glam::{Affine3A, DVec2, DVec3, Quat, Vec3};

/// A viewpoint and its projection, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The camera's position.
    pub eye: Vec3,
    /// A point on the view axis.
    pub look_at: Vec3,
    /// The approximate up direction of the image; it need not be normalized.
    pub up: Vec3,
    /// How pixels map to rays.
    pub projection: Projection,
    /// Shifts the image plane upward by this tangent, which pitches the view and keeps vertical lines
    /// vertical.
    pub shear: f32,
    /// Primary rays see only the surfaces between these planes.
    pub clip_planes: ClipPlanes,
}

/// The near and far clipping planes, as distances along the view axis. They do not affect shadows or reflections.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ClipPlanes {
    /// At least 0.
    pub near: f32,
    /// Greater than `near`.
    pub far: f32,
}

impl ClipPlanes {
    /// Everything in front of the camera is visible.
    pub const NONE: Self = Self { near: 0.0, far: f32::MAX };
}

/// How a [`Camera`] maps pixels to rays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    /// Rays diverge from the eye.
    Perspective {
        /// The full vertical field of view, in degrees.
        fov: f32,
    },
    /// Rays are parallel to the view axis.
    Orthographic {
        /// The height of the view volume, in scene units.
        height: f32,
    },
}

/// A thin lens, which blurs what is nearer or farther than its plane of focus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lens {
    /// The lens's diameter divided by the focus distance, so that a value suits a scene of any scale.
    pub aperture: f32,
    /// The distance of the plane of focus along the view axis. `None` focuses on the visible surface that is
    /// nearest to the center of the image.
    pub focus_distance: Option<f32>,
}

/// A camera's rays as linear functions of pixel coordinates, measured from the top left corner.
#[derive(Clone, Copy, Debug)]
pub struct RayGenerator {
    pub(crate) origin: DVec3,
    pub(crate) origin_steps: [DVec3; 2],
    /// Not normalized.
    pub(crate) direction: DVec3,
    pub(crate) direction_steps: [DVec3; 2],
    /// The unit view axis.
    pub(crate) forward: DVec3,
    pub(crate) clip_planes: ClipPlanes,
    pub(crate) lens: ThinLens,
}

/// The default is a pinhole.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ThinLens {
    /// Two perpendicular radii of the lens, divided by `focus_distance`.
    pub axes: [DVec3; 2],
    pub focus_distance: f64,
}

impl Default for Camera {
    fn default() -> Self {
        let projection = Projection::Perspective { fov: 57.0 };
        Self {
            eye: Vec3::ZERO,
            look_at: Vec3::X,
            up: Vec3::Z,
            projection,
            shear: 0.0,
            clip_planes: ClipPlanes::NONE,
        }
    }
}

impl Camera {
    /// Returns the unit right, up and forward vectors. If `up` is zero or parallel to the view axis, a world
    /// axis replaces it.
    pub fn compute_basis(&self) -> [DVec3; 3] {
        let forward = (self.look_at.as_dvec3() - self.eye.as_dvec3()).normalize_or(DVec3::X);
        let compute_right = |up: DVec3| Some(forward.cross(up)).filter(|right| right.length() > 1e-6);
        let up_candidates = [self.up.as_dvec3().normalize_or_zero(), DVec3::Y, DVec3::NEG_Z];
        let right = up_candidates.into_iter().find_map(compute_right).unwrap_or(DVec3::X).normalize();
        [right, right.cross(forward), forward]
    }

    /// Applies `transform`, preserving the distance from `eye` to `look_at`.
    pub(crate) fn transformed(self, transform: Affine3A) -> Self {
        let transform_direction = |direction| transform.transform_vector3(direction).normalize_or(direction);
        let (eye, to_target) = (transform.transform_point3(self.eye), self.look_at - self.eye);
        Self {
            eye,
            look_at: eye + transform_direction(to_target) * to_target.length(),
            up: transform_direction(self.up),
            ..self
        }
    }

    pub(crate) fn is_beyond_far_plane(&self, point: Vec3) -> bool {
        (point - self.eye).dot(self.compute_basis()[2].as_vec3()) > self.clip_planes.far
    }

    /// Removes the clipping planes unless this camera has the viewpoint of `authored`, for which they were chosen.
    pub(crate) fn unclipped_if_moved(self, authored: &Self) -> Self {
        let is_moved = self.eye != authored.eye || self.look_at != authored.look_at;
        Self { clip_planes: if is_moved { ClipPlanes::NONE } else { self.clip_planes }, ..self }
    }

    /// Rotates `eye` around the axis through `look_at` along `up`.
    pub(crate) fn orbited(self, degrees: f32) -> Self {
        let axis = self.up.normalize_or(self.compute_basis()[1].as_vec3());
        let rotation = Quat::from_axis_angle(axis, degrees.to_radians());
        Self { eye: self.look_at + rotation * (self.eye - self.look_at), ..self }
    }

    /// `aperture` is the diameter of the lens divided by `focus_distance`.
    pub(crate) fn build_thin_lens(&self, aperture: f32, focus_distance: f32) -> ThinLens {
        let [right, up, _] = self.compute_basis();
        ThinLens {
            axes: [right, up].map(|axis| axis * f64::from(aperture) / 2.0),
            focus_distance: focus_distance.into(),
        }
    }

    /// Builds the ray generator for an image of `size` pixels, as width and height.
    pub fn build_ray_generator(&self, size: [u32; 2]) -> RayGenerator {
        let [right, up, forward] = self.compute_basis();
        let [width, height] = size.map(f64::from);
        let compute_image_plane = |plane_height: f32| {
            let pixel_size = f64::from(plane_height) / height;
            ((up * height - right * width) * pixel_size / 2.0, [right * pixel_size, -up * pixel_size])
        };
        let (origin, direction) = (self.eye.as_dvec3(), forward + up * f64::from(self.shear));
        let (zero_steps, clip_planes, lens) = ([DVec3::ZERO; 2], self.clip_planes, ThinLens::default());
        match self.projection {
            Projection::Perspective { fov } => {
                let (corner, direction_steps) = compute_image_plane(2.0 * (fov.to_radians() / 2.0).tan());
                RayGenerator {
                    origin,
                    origin_steps: zero_steps,
                    direction: direction + corner,
                    direction_steps,
                    forward,
                    clip_planes,
                    lens,
                }
            }
            Projection::Orthographic { height } => {
                let (corner, origin_steps) = compute_image_plane(height);
                RayGenerator {
                    origin: origin + corner,
                    origin_steps,
                    direction,
                    direction_steps: zero_steps,
                    forward,
                    clip_planes,
                    lens,
                }
            }
        }
    }
}

impl RayGenerator {
    /// Returns the ray cone's width at the origin and its growth per unit of distance. Supersampling filters
    /// textures too, so a higher `sample_count` selects a finer mip level.
    pub(crate) fn compute_ray_cone(&self, sample_count: u32) -> [f64; 2] {
        let scale = f64::from(sample_count.min(8)).sqrt().recip();
        let spread = self.direction_steps[0].length();
        [(self.origin_steps[0].length() + spread * f64::from(self.clip_planes.near)) * scale, spread * scale]
    }

    /// Returns the origin and unit direction of the ray through pixel coordinates (`x`, `y`). It starts on the
    /// near plane.
    pub fn generate_ray(&self, x: f64, y: f64) -> (DVec3, DVec3) {
        self.generate_lens_ray(x, y, DVec2::ZERO)
    }

    /// Like [`Self::generate_ray`], from `lens_point` in the unit disk. All such rays meet in the plane of focus.
    pub(crate) fn generate_lens_ray(&self, x: f64, y: f64, lens_point: DVec2) -> (DVec3, DVec3) {
        let evaluate_at_pixel = |corner: DVec3, steps: [DVec3; 2]| corner + steps[0] * x + steps[1] * y;
        let offset = self.lens.axes[0] * lens_point.x + self.lens.axes[1] * lens_point.y;
        let origin = evaluate_at_pixel(self.origin, self.origin_steps) + offset * self.lens.focus_distance;
        let direction = (evaluate_at_pixel(self.direction, self.direction_steps) - offset).normalize();
        (self.move_to_near_plane(origin, direction), direction)
    }

    /// Advances the `origin` of a primary ray from the camera's plane to the near plane.
    pub(crate) fn move_to_near_plane(&self, origin: DVec3, direction: DVec3) -> DVec3 {
        origin + direction * (f64::from(self.clip_planes.near) / direction.dot(self.forward))
    }

    /// The distance from the near plane to the far plane along a primary ray's unit `direction`.
    pub(crate) fn compute_t_max(&self, direction: DVec3) -> f64 {
        f64::from(self.clip_planes.far - self.clip_planes.near) / direction.dot(self.forward)
    }
}
