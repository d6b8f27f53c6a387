//! Reads equirectangular environment maps, preferably from Radiance HDR or OpenEXR files.

use std::path::Path;

use glam::Vec3;

use super::decode::is_linear;
use crate::formats::{Diagnostic, Loader};
use crate::scene::{EnvironmentMap, linear_from_srgb};

/// Wider maps are downsampled, so that they fit the limits of every adapter.
const MAX_WIDTH: u32 = 2048;
/// Above the radiance of the sun in real maps, and low enough that sums of texels stay finite.
const MAX_RADIANCE: f32 = 1e10;

pub(crate) fn read_environment_map(loader: &mut Loader, path: &Path) -> Result<EnvironmentMap, Diagnostic> {
    let image = loader.read_image(path)?;
    let is_hdr = is_linear(&image);
    let image = image.into_rgb32f();
    let texels = image.pixels().map(|texel| {
        let value = Vec3::from(texel.0)
            .map(|value| if value.is_finite() { value.clamp(0.0, MAX_RADIANCE) } else { 0.0 });
        if is_hdr { value } else { linear_from_srgb(value) }
    });
    let environment_map =
        EnvironmentMap { width: image.width(), height: image.height(), texels: texels.collect() };
    Ok(if environment_map.width > MAX_WIDTH {
        environment_map.downsample_to_width(MAX_WIDTH)
    } else {
        environment_map
    })
}
