//! Converts radiance to a display color. The CPU counterpart of `shaders/film/tonemap.wgsl`.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};

use super::background::composite_pixel;
use crate::geometry::constants::TONEMAP_MIN_COVERAGE;
use crate::scene::{ToneMapping, srgb_from_linear};

/// Converts `radiance` to an opaque 8-bit RGBA pixel.
#[inline]
pub fn tonemap_pixel(radiance: Vec3, tone_mapping: ToneMapping) -> [u8; 4] {
    compute_display_pixel(radiance, Vec4::ZERO, Vec4::ONE, Vec4::W, tone_mapping)
}

/// Tone maps the part of a pixel that is lit, adds the `unlit` color, and composites both over `backdrop`. The
/// first three arguments are the means of the film's planes. The result has straight alpha.
#[inline]
pub(super) fn compute_display_pixel(
    radiance: Vec3,
    unlit: Vec4,
    coverage: Vec4,
    backdrop: Vec4,
    tone_mapping: ToneMapping,
) -> [u8; 4] {
    /// Near black, where sRGB is steepest, one step is a fifth of an 8-bit level.
    const LUT_STEP_COUNT: usize = 1 << 14;
    static SRGB_LUT: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let encode = |step| srgb_from_linear(Vec3::splat(step as f32 / LUT_STEP_COUNT as f32)).x;
        (0..=LUT_STEP_COUNT).map(|step| (encode(step) * 255.0 + 0.5) as u8).collect()
    });
    let foreground = match tone_mapping {
        ToneMapping::Clamp => radiance,
        ToneMapping::Linear { exposure } | ToneMapping::LinearWithoutToe { exposure } => {
            let lit_coverage = (coverage.w - unlit.w).max(TONEMAP_MIN_COVERAGE);
            let lit = tonemap_pbr_neutral(radiance * exposure / lit_coverage, tone_mapping.has_toe())
                * lit_coverage;
            lit + unlit.truncate().min(Vec3::splat(unlit.w))
        }
    }
    .min(Vec3::ONE);
    // A display color cannot exceed its alpha, so a bright reflection makes glass more opaque.
    let transmittance = (1.0 - coverage.truncate()).min(1.0 - foreground * (1.0 - backdrop.w));
    let pixel = composite_pixel(foreground, transmittance, backdrop);
    let (color, alpha) = (pixel.truncate() / pixel.w, (pixel.w * 255.0 + 0.5) as u8);
    let [red, green, blue] = match tone_mapping {
        _ if alpha == 0 => [0; 3],
        ToneMapping::Clamp => (color * 255.0 + 0.5).to_array().map(|value| value as u8),
        _ => {
            let lut_indices = color * LUT_STEP_COUNT as f32 + 0.5;
            lut_indices.to_array().map(|step| SRGB_LUT[(step as usize).min(LUT_STEP_COUNT)])
        }
    };
    [red, green, blue, alpha]
}

/// Khronos PBR Neutral tone mapping, from the equations of its specification.
fn tonemap_pbr_neutral(radiance: Vec3, has_toe: bool) -> Vec3 {
    use crate::geometry::constants::{
        TONEMAP_COMPRESSION_START as COMPRESSION_START, TONEMAP_DESATURATION as DESATURATION,
        TONEMAP_F0 as F0,
    };
    let min_channel = radiance.min_element();
    let toe = if min_channel <= 2.0 * F0 { min_channel - min_channel * min_channel / (4.0 * F0) } else { F0 };
    let color = if has_toe { radiance - toe } else { radiance };
    let peak = color.max_element();
    if peak <= COMPRESSION_START {
        return color;
    }
    let new_peak =
        1.0 - (1.0 - COMPRESSION_START) * (1.0 - COMPRESSION_START) / (peak + 1.0 - 2.0 * COMPRESSION_START);
    let color_weight = 1.0 / (DESATURATION * (peak - new_peak) + 1.0);
    Vec3::splat(new_peak).lerp(color * (new_peak / peak), color_weight)
}
