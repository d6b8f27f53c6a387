//! What traced lighting derives from a texture: its emission, its relief and whether it is a liquid.

use std::sync::{Arc, LazyLock};

use glam::{Affine2, Vec2, Vec3, vec2};
use image::{Rgba, RgbaImage};

use super::materials::{MaterialKey, Usage};
use crate::procedural::generate_ripples;
use crate::scene::{MetallicRoughness, Specular, Texture, TextureBinding, linear_from_srgb};

// Doom and its replacements share these names, and most add-ons follow them.
const LIQUID_PREFIXES: [&str; 5] = ["FWATER", "SWATER", "NUKAGE", "BLOOD", "SLIME0"];
/// The first of the metal floors that continue the numbering of the slime.
const DRY_SLIME: &str = "SLIME09";
const MOLTEN_PREFIXES: [&str; 7] = ["NUKAGE", "LAVA", "SFALL", "FIRELAV", "FIREMAG", "FIREWAL", "DBRAIN"];
const FIXTURE_INFIXES: [&str; 2] = ["LITE", "LIGHT"];
const FIXTURE_NAMES: [&str; 10] = [
    "CEIL1_2", "CEIL1_3", "CEIL3_4", "CEIL3_6", "CEIL4_3", "FLAT2", "FLAT17", "FLAT22", "FLOOR1_7",
    "EXITSIGN",
];

/// In any other texture, bright and saturated texels are indicator lights, unless more than this fraction of its
/// texels is saturated.
const MAX_SATURATED_FRACTION: f32 = 0.15;
/// The slope of the relief between a black and a white texel that are two texels apart.
const RELIEF_SLOPE: f32 = 2.4;
/// Enough for faint highlights. A stronger reflection turns dark textures gray, and a smoother one costs a ray.
const SOLID_SPECULAR_FACTOR: f32 = 0.1;
const SOLID_ROUGHNESS: f32 = 0.5;
/// In map units, and in tiles per tic.
const RIPPLE_TILE_SIZE: f32 = 192.0;
const RIPPLE_VELOCITY: Vec2 = vec2(1.0 / 512.0, 1.0 / 1024.0);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum GlowKind {
    /// The whole surface glows faintly.
    Molten,
    /// The brightest texels are a lamp.
    Fixture,
    /// A few texels glow, and light nothing else.
    Indicator,
}

pub(super) struct Glow {
    pub kind: GlowKind,
    /// The linear color of the glowing texels, with a largest component of 1.
    pub tint: Vec3,
    map: Arc<Texture>,
}

pub(super) struct SurfaceDetail {
    pub glow: Option<Glow>,
    /// `None` for a liquid.
    relief: Option<Arc<Texture>>,
}

pub(super) fn get_color(texel: &Rgba<u8>) -> Vec3 {
    Vec3::new(texel[0].into(), texel[1].into(), texel[2].into()) / 255.0
}

/// Scales `color` to a largest component of 1. Black becomes white.
pub(super) fn normalize_tint(color: Vec3) -> Vec3 {
    if color.max_element() > 0.0 { color / color.max_element() } else { Vec3::ONE }
}

fn is_saturated(color: Vec3, min_brightness: f32) -> bool {
    color.max_element() >= min_brightness && color.min_element() <= 0.4 * color.max_element()
}

impl Glow {
    fn new(name: &str, image: &RgbaImage) -> Option<Self> {
        let kind = match name {
            _ if MOLTEN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => GlowKind::Molten,
            _ if FIXTURE_INFIXES.iter().any(|infix| name.contains(infix)) => GlowKind::Fixture,
            _ if FIXTURE_NAMES.contains(&name) => GlowKind::Fixture,
            _ => GlowKind::Indicator,
        };
        let peak = image.pixels().map(|texel| get_color(texel).max_element()).fold(0.5, f32::max);
        let is_glowing = |color: Vec3| match kind {
            GlowKind::Molten => true,
            GlowKind::Fixture => color.max_element() >= 0.7 * peak,
            GlowKind::Indicator => is_saturated(color, 0.75),
        };
        let colors: Vec<Vec3> = image.pixels().map(get_color).filter(|&color| is_glowing(color)).collect();
        let saturated_count = image.pixels().filter(|texel| is_saturated(get_color(texel), 0.35)).count();
        let fraction = saturated_count as f32 / image.pixels().len() as f32;
        if colors.is_empty() || (kind == GlowKind::Indicator && fraction > MAX_SATURATED_FRACTION) {
            return None;
        }
        let mut map = image.clone();
        for texel in map.pixels_mut() {
            *texel = if is_glowing(get_color(texel)) {
                Rgba([texel[0], texel[1], texel[2], 255])
            } else {
                Rgba([0, 0, 0, 255])
            };
        }
        let tint = normalize_tint(linear_from_srgb(colors.iter().sum::<Vec3>() / colors.len() as f32));
        Some(Self { kind, tint, map: Arc::new(Texture::new(map)) })
    }
}

/// A normal map that takes brightness for height.
fn build_relief(image: &RgbaImage) -> Texture {
    let (width, height) = image.dimensions();
    let heights: Vec<f32> = image.pixels().map(|texel| get_color(texel).element_sum() / 3.0).collect();
    let get_height = |x: u32, y: u32| heights[(y % height * width + x % width) as usize];
    Texture::from_data(RgbaImage::from_fn(width, height, |x, y| {
        let slope = vec2(
            get_height(x + width - 1, y) - get_height(x + 1, y),
            get_height(x, y + 1) - get_height(x, y + height - 1),
        );
        let [red, green, blue] = ((slope * RELIEF_SLOPE).extend(1.0).normalize() * 127.5 + 128.0).to_array();
        Rgba([red as u8, green as u8, blue as u8, 255])
    }))
}

impl SurfaceDetail {
    pub(super) fn new(key: MaterialKey, texture: &Texture) -> Self {
        let name = key.name.as_str();
        let is_liquid = key.usage == Usage::Flat
            && name != DRY_SLIME
            && LIQUID_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
        Self {
            glow: Glow::new(name, texture.image()),
            relief: (!is_liquid).then(|| Arc::new(build_relief(texture.image()))),
        }
    }

    /// `binding` is the surface's color map.
    pub(super) fn apply_to_surface(
        &self,
        surface: &mut MetallicRoughness,
        binding: &TextureBinding,
        tic: u32,
    ) {
        static RIPPLES: LazyLock<Arc<Texture>> =
            LazyLock::new(|| Arc::new(Texture::from_data(generate_ripples())));
        let rebind = |texture: &Arc<Texture>| TextureBinding { texture: texture.clone(), ..binding.clone() };
        if let Some(glow) = &self.glow {
            surface.emission = Vec3::splat(if glow.kind == GlowKind::Fixture { 1.5 } else { 0.8 });
            surface.emission_map = Some(rebind(&glow.map));
        }
        surface.normal_map = self.relief.as_ref().map(rebind);
        (surface.specular.factor, surface.roughness) = (SOLID_SPECULAR_FACTOR, SOLID_ROUGHNESS);
        if self.relief.is_none() {
            let offset = (RIPPLE_VELOCITY * tic as f32).fract();
            let texture_from_uv =
                Affine2::from_scale_angle_translation(Vec2::splat(RIPPLE_TILE_SIZE.recip()), 0.0, offset);
            surface.normal_map =
                Some(TextureBinding { texture_from_uv, ..TextureBinding::new(RIPPLES.clone()) });
            (surface.normal_scale, surface.roughness) = (0.1, 0.0);
            // More than water reflects, because the rooms that it reflects are dim.
            surface.specular = Specular { color: Vec3::splat(4.0), ..Specular::default() };
        }
    }
}
