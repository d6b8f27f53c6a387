//! Texture sampling. The CPU counterpart of `shaders/common/texture.wgsl`.

use glam::{DVec2, Vec3, Vec4};
use image::RgbaImage;

use crate::geometry::constants::TRANSPARENT_TEXEL_WEIGHT;
use crate::scene::{FilterMode, Material, TextureBinding};

/// The coordinates and weights of the four texels around `texel_position`.
pub(super) fn compute_bilinear_taps(texel_position: DVec2) -> [(i64, i64, f32); 4] {
    let corner = (texel_position - 0.5).floor();
    let [right_weight, bottom_weight] = (texel_position - 0.5 - corner).as_vec2().into();
    let [x, y] = corner.clamp_length_max(1e15).as_i64vec2().into();
    let (left_weight, top_weight) = (1.0 - right_weight, 1.0 - bottom_weight);
    [
        (x, y, left_weight * top_weight),
        (x + 1, y, right_weight * top_weight),
        (x, y + 1, left_weight * bottom_weight),
        (x + 1, y + 1, right_weight * bottom_weight),
    ]
}

fn load_texel(binding: &TextureBinding, mip_image: &RgbaImage, x: i64, y: i64) -> Vec4 {
    let rgba = mip_image.get_pixel(
        binding.wrap[0].wrap_index(x, mip_image.width()),
        binding.wrap[1].wrap_index(y, mip_image.height()),
    );
    Vec4::from(rgba.0.map(f32::from)) / 255.0
}

/// The texels and bilinear weights of `mip_image` at `uv`.
fn load_bilinear_taps<'a>(
    binding: &'a TextureBinding,
    mip_image: &'a RgbaImage,
    uv: DVec2,
    is_nearest: bool,
) -> impl Iterator<Item = (Vec4, f32)> + 'a {
    let size = DVec2::new(mip_image.width().into(), mip_image.height().into());
    let texel_position = binding.texture_from_uv.as_daffine2().transform_point2(uv) * size;
    let texel_position = if is_nearest { texel_position.floor() + 0.5 } else { texel_position };
    let taps = compute_bilinear_taps(texel_position).into_iter().filter(|&(_, _, weight)| weight > 0.0);
    taps.map(move |(x, y, weight)| (load_texel(binding, mip_image, x, y), weight))
}

/// Always samples level 0, so that alpha-tested foliage does not lose coverage with distance.
pub(crate) fn sample_alpha(binding: &TextureBinding, uv: DVec2) -> f32 {
    // Summing `1 - alpha` gives exactly 1 for opaque texels, and the threshold gives exactly 0 for
    // transparent ones.
    let alpha = 1.0
        - load_bilinear_taps(binding, binding.texture.image(), uv, binding.filter == FilterMode::Nearest)
            .map(|(texel, weight)| (1.0 - texel.w) * weight)
            .sum::<f32>();
    if alpha < 1e-5 { 0.0 } else { alpha }
}

/// Filters over about `footprint_texels` texels. The result is in the texture's own encoding.
pub(crate) fn sample_color(
    material: &Material,
    binding: &TextureBinding,
    uv: DVec2,
    footprint_texels: f32,
) -> Vec3 {
    let texture = material.resolve_texture(binding);
    let min_filter = binding.resolve_min_filter();
    let max_level = if min_filter.uses_mipmaps() { texture.mip_count() - 1 } else { 0 };
    let level = footprint_texels.max(1.0).log2().min(max_level as f32);
    let level = if min_filter.uses_nearest_level() { level.round() } else { level };
    let is_nearest = if footprint_texels > 1.0 {
        min_filter.uses_nearest_texel()
    } else {
        binding.filter == FilterMode::Nearest
    };
    let is_color = texture.is_color();
    let mut sum = Vec4::ZERO;
    for (level, level_weight) in [(level as u32, 1.0 - level.fract()), (level as u32 + 1, level.fract())] {
        if level_weight > 0.0 {
            for (texel, weight) in load_bilinear_taps(binding, texture.mip_level(level), uv, is_nearest) {
                let value = if is_color { texel * texel } else { texel };
                sum += value.with_w(1.0) * (texel.w + TRANSPARENT_TEXEL_WEIGHT) * weight * level_weight;
            }
        }
    }
    let mean = sum.truncate() / sum.w;
    if is_color { mean.map(f32::sqrt) } else { mean }
}
