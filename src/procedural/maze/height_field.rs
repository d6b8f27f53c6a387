//! Maze textures are modeled as colored height fields and then lit, so that all share one light direction and
//! depth scale.
//!
//! UV coordinates range from (0, 0) at the top left to (1, 1), and heights use the same unit.

use glam::{IVec2, Vec2, Vec3};
use image::RgbaImage;
use rayon::prelude::*;

use crate::procedural::generate_image;
use crate::procedural::value_noise::{hash_to_unit, smoothstep};

/// A power of two, so that texel coordinates wrap with a bit mask.
const TEXTURE_SIZE: i32 = 256;
const TEXEL_SIZE: f32 = 1.0 / TEXTURE_SIZE as f32;
/// The unit direction toward the light, at the upper left.
const LIGHT_DIRECTION: Vec3 = Vec3::new(-0.36, -0.48, 0.8);

/// The material and height at one point.
#[derive(Clone, Copy)]
pub(crate) struct SurfaceSample {
    pub color: Vec3,
    pub height: f32,
    pub alpha: f32,
    pub specular: f32,
    /// From 0 (fully lit) to 1 (`color` is used unlit).
    pub emission: f32,
}

pub(crate) struct HeightField {
    samples: Vec<SurfaceSample>,
}

pub(crate) const fn decode_rgb(hex: u32) -> Vec3 {
    Vec3::new((hex >> 16) as f32 / 255.0, (hex >> 8 & 255) as f32 / 255.0, (hex & 255) as f32 / 255.0)
}

/// The height, from 0 to 1, at `edge_distance` inside an edge that is rounded over `width`.
#[inline]
pub(crate) fn compute_bevel(edge_distance: f32, width: f32) -> f32 {
    let complement = 1.0 - (edge_distance / width).clamp(0.0, 1.0);
    1.0 - complement * complement
}

impl SurfaceSample {
    pub(crate) const TRANSPARENT: Self = Self::from_emissive(Vec3::ZERO, 0.0);

    pub(crate) const fn from_diffuse(color: Vec3, height: f32) -> Self {
        Self { color, height, alpha: 1.0, specular: 0.0, emission: 0.0 }
    }

    pub(crate) const fn from_glossy(color: Vec3, height: f32) -> Self {
        Self { specular: 0.55, ..Self::from_diffuse(color, height) }
    }

    pub(crate) const fn from_emissive(color: Vec3, alpha: f32) -> Self {
        Self { color, height: 0.0, alpha, specular: 0.0, emission: 1.0 }
    }

    #[inline]
    pub(crate) fn mix_color(self, color: Vec3, fraction: f32) -> Self {
        Self { color: self.color.lerp(color, fraction), ..self }
    }

    #[inline]
    pub(crate) fn scale_color(self, brightness: f32) -> Self {
        Self { color: self.color * brightness, ..self }
    }

    /// Replaces the sample with `sample_overlay()` where the signed `distance` is negative, antialiased over
    /// one texel.
    #[inline]
    pub(crate) fn blend_shape(self, distance: f32, sample_overlay: impl FnOnce() -> Self) -> Self {
        let coverage = 0.5 - distance / TEXEL_SIZE;
        if coverage <= 0.0 {
            return self;
        }
        let (overlay, coverage) = (sample_overlay(), coverage.min(1.0));
        let lerp_channel =
            |base_value: f32, overlay_value: f32| base_value + (overlay_value - base_value) * coverage;
        let alpha = lerp_channel(self.alpha, overlay.alpha);
        Self {
            color: self.color.lerp(overlay.color, coverage * overlay.alpha / alpha.max(1e-6)),
            height: lerp_channel(self.height, overlay.height),
            alpha,
            specular: lerp_channel(self.specular, overlay.specular),
            emission: lerp_channel(self.emission, overlay.emission),
        }
    }

    /// Like [`Self::blend_shape`], but adds `overlay.height` to the current height, with beveled edges.
    #[inline]
    pub(crate) fn emboss_shape(self, distance: f32, overlay: Self) -> Self {
        let compute_height =
            || self.height + overlay.height * compute_bevel(-distance, overlay.height.abs() * 1.2);
        self.blend_shape(distance, || Self { height: compute_height(), ..overlay })
    }
}

impl HeightField {
    pub(crate) fn new(sample_surface: impl Fn(Vec2) -> SurfaceSample + Sync) -> Self {
        Self {
            samples: (0..TEXTURE_SIZE * TEXTURE_SIZE)
                .into_par_iter()
                .map(|index| {
                    sample_surface(compute_texel_center(IVec2::new(
                        index % TEXTURE_SIZE,
                        index / TEXTURE_SIZE,
                    )))
                })
                .collect(),
        }
    }

    /// Scatters `count` shapes at random positions and rotations, wrapping at the edges. The highest sample
    /// wins. `sample_shape` receives a shape-local position within `radius` and a per-shape random value in
    /// 0..1.
    pub(crate) fn scatter_shapes(
        mut self,
        count: i32,
        radius: f32,
        sample_shape: impl Fn(Vec2, f32) -> Option<SurfaceSample>,
    ) -> Self {
        let texel_radius = (radius / TEXEL_SIZE) as i32 + 1;
        for index in 0..count {
            let [x, y, angle, variant] =
                [1, 2, 3, 4].map(|seed| hash_to_unit(IVec2::new(index, count), seed));
            let (position, rotation) = (Vec2::new(x, y), Vec2::from_angle(angle * std::f32::consts::TAU));
            for dy in -texel_radius..=texel_radius {
                for dx in -texel_radius..=texel_radius {
                    let texel = (position / TEXEL_SIZE).as_ivec2() + IVec2::new(dx, dy);
                    if let Some(sample) =
                        sample_shape(rotation.rotate(compute_texel_center(texel) - position), variant)
                        && sample.height > self.samples[compute_wrapped_index(texel)].height
                    {
                        self.samples[compute_wrapped_index(texel)] = sample;
                    }
                }
            }
        }
        self
    }

    pub(crate) fn map_samples(
        self,
        map_sample: impl Fn(SurfaceSample, Vec2) -> SurfaceSample + Sync,
    ) -> Self {
        Self::new(|uv| map_sample(self.samples[compute_wrapped_index((uv / TEXEL_SIZE).as_ivec2())], uv))
    }

    pub(crate) fn bake_lighting(&self) -> RgbaImage {
        generate_image([TEXTURE_SIZE as u32; 2], |x, y| {
            let texel = IVec2::new(x as i32, y as i32);
            let sample = self.samples[compute_wrapped_index(texel)];
            let color = if sample.emission < 1.0 {
                self.shade_texel(texel, sample).lerp(sample.color, sample.emission)
            } else {
                sample.color
            };
            color.extend(sample.alpha)
        })
    }

    fn shade_texel(&self, texel: IVec2, sample: SurfaceSample) -> Vec3 {
        let get_height_delta =
            |x, y| self.samples[compute_wrapped_index(texel + IVec2::new(x, y))].height - sample.height;
        let normal = Vec3::new(
            get_height_delta(-1, 0) - get_height_delta(1, 0),
            get_height_delta(0, -1) - get_height_delta(0, 1),
            2.0 * TEXEL_SIZE,
        )
        .normalize();
        let concavity = (get_height_delta(3, 2)
            + get_height_delta(-3, -2)
            + get_height_delta(2, -3)
            + get_height_delta(-2, 3))
            / (4.0 * 3.6 * TEXEL_SIZE);
        let horizon_slope = (get_height_delta(-2, -2) / 2.8).max(get_height_delta(-3, -5) / 5.8) / TEXEL_SIZE;
        let shadow = 1.0 - 0.65 * smoothstep(0.25, 0.9, horizon_slope);
        let irradiance = (0.42 + 0.725 * normal.dot(LIGHT_DIRECTION).max(0.0) * shadow)
            * (1.0 - 0.45 * concavity.clamp(-0.25, 1.0));
        let highlight = normal.dot((LIGHT_DIRECTION + Vec3::Z).normalize()).max(0.0).powi(48);
        sample.color * irradiance + (sample.color + 0.35) * (highlight * sample.specular * shadow)
    }
}

#[inline]
fn compute_texel_center(texel: IVec2) -> Vec2 {
    (texel.as_vec2() + 0.5) * TEXEL_SIZE
}

#[inline]
fn compute_wrapped_index(texel: IVec2) -> usize {
    ((texel.y & (TEXTURE_SIZE - 1)) * TEXTURE_SIZE + (texel.x & (TEXTURE_SIZE - 1))) as usize
}
