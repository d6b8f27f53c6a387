//! Primary ray generation for the raycaster.

use glam::{DVec2, Vec2};

use super::Pose;
use crate::frame::{Settings, compute_subpixel_offset};
use crate::scene::Texture;

/// Beyond this distance a maze covers less than a pixel, and `f32` cannot resolve positions within a cell.
const MAX_COORDINATE: f32 = 1e6;
/// Seen from a cell's center, a corridor's edges pass exactly through pixel centers. Adding this to the eye
/// height makes those pixels independent of the device's rounding.
const TIE_BREAK_OFFSET: f32 = 5e-5;
const MAX_PITCH: f32 = 89.0;
/// The minimum distance of the raycaster's eye from the floor and from the top of the walls.
const EYE_HEIGHT_MARGIN: f32 = 1e-3;
/// The maximum side length of a mip level that the raycaster reads. A wall is rarely taller on screen.
const MAX_MIP_SIZE: u32 = 1024;

/// Generates the raycaster's rays for one sample index, through an image plane at depth 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ColumnCamera {
    pub eye: Vec2,
    pub eye_height: f32,
    /// A unit vector. The right vector is `forward.perp()`.
    pub forward: Vec2,
    /// The side length of a pixel on the image plane.
    pub pixel_size: f32,
    /// The side length of one sample's filter footprint: less than `pixel_size` with several samples per
    /// pixel.
    pub footprint: f32,
    /// The image plane point of pixel (0, 0).
    first_sample: DVec2,
}

impl Pose {
    /// Clamps every field to the renderable range, and replaces NaN with 0.
    pub(super) fn clamp_for_rendering(self) -> Self {
        let clamp_magnitude = |value: f32, max_magnitude: f32| {
            if value.is_nan() { 0.0 } else { value.clamp(-max_magnitude, max_magnitude) }
        };
        Self {
            position: self.position.map(|value| clamp_magnitude(value, MAX_COORDINATE)),
            heading: clamp_magnitude(self.heading % 360.0, 360.0),
            pitch: clamp_magnitude(self.pitch, MAX_PITCH),
            height: clamp_magnitude(self.height, MAX_COORDINATE) + TIE_BREAK_OFFSET,
        }
    }
}

impl ColumnCamera {
    /// `fov` is the vertical field of view in degrees.
    pub(crate) fn new(pose: Pose, fov: f32, settings: &Settings, sample_index: u32) -> Self {
        let pose = pose.clamp_for_rendering();
        let to_radians = |degrees: f32| f64::from(degrees).to_radians();
        let size = DVec2::from(settings.size.map(f64::from));
        let pixel_size = 2.0 * (to_radians(fov) / 2.0).tan() / size.y;
        let center_offset =
            (DVec2::from(compute_subpixel_offset(sample_index).map(f64::from)) - size / 2.0) * pixel_size;
        Self {
            eye: pose.position,
            eye_height: pose.height.clamp(EYE_HEIGHT_MARGIN, 1.0 - EYE_HEIGHT_MARGIN),
            forward: DVec2::from_angle(to_radians(pose.heading)).as_vec2(),
            pixel_size: pixel_size as f32,
            footprint: pixel_size as f32 / (settings.samples.min(16) as f32).sqrt(),
            first_sample: DVec2::new(center_offset.x, to_radians(pose.pitch).tan() - center_offset.y),
        }
    }

    /// Returns the sample position of pixel (`x`, `y`), as offsets right of `forward` and above the horizon.
    pub(crate) fn compute_image_plane_point(&self, x: u32, y: u32) -> Vec2 {
        (self.first_sample + DVec2::new(x.into(), -f64::from(y)) * f64::from(self.pixel_size)).as_vec2()
    }

    /// Returns the first mip level of `texture` that does not exceed `MAX_MIP_SIZE`.
    pub(crate) fn compute_base_mip_level(texture: &Texture) -> u32 {
        let max_dimension = texture.image().width().max(texture.image().height());
        (0..).take_while(|level| max_dimension >> level > MAX_MIP_SIZE).count() as u32
    }
}
