//! Alpha card textures for plants. They are nearly white, so that the material's color tints them, and the
//! stem starts at the bottom edge.

use std::f32::consts::PI;

use fastrand::Rng;
use glam::{Vec2, Vec3, vec2};
use image::{Rgba, RgbaImage};

use super::encode_texel;
use super::gradient_noise::sample_range;

const TEXTURE_SIZE: u32 = 256;
const TWIG_COLOR: Vec3 = Vec3::new(0.55, 0.4, 0.32);

/// Coordinates range from 0 to 1, with x to the right and y up.
struct FoliageCanvas {
    image: RgbaImage,
    rng: Rng,
}

impl FoliageCanvas {
    fn new() -> Self {
        Self {
            image: RgbaImage::from_pixel(TEXTURE_SIZE, TEXTURE_SIZE, Rgba([200, 205, 190, 0])),
            rng: Rng::with_seed(7),
        }
    }

    fn sample_range(&mut self, min: f32, max: f32) -> f32 {
        sample_range(&mut self.rng, min, max)
    }

    /// Draws from `start` to `end`. `get_half_width` maps a fraction of the length to the half width there.
    fn draw_stroke(&mut self, start: Vec2, end: Vec2, get_half_width: impl Fn(f32) -> f32, color: Vec3) {
        let margin = get_half_width(0.0).max(get_half_width(0.4)) * 1.2;
        let [min_texel, max_texel] = [start.min(end) - margin, start.max(end) + margin]
            .map(|corner| (corner * TEXTURE_SIZE as f32).ceil().as_uvec2().min([TEXTURE_SIZE; 2].into()));
        let (direction, length) = (end - start).normalize_and_length();
        for (x, y) in (min_texel.y..max_texel.y).flat_map(|y| (min_texel.x..max_texel.x).map(move |x| (x, y)))
        {
            let offset = vec2(x as f32, y as f32) / TEXTURE_SIZE as f32 - start;
            let (fraction, lateral_offset) = (offset.dot(direction) / length, direction.perp_dot(offset));
            if (0.0..1.0).contains(&fraction) && lateral_offset.abs() < get_half_width(fraction) {
                let brightness = (0.8 + 0.2 * fraction) * if lateral_offset > 0.0 { 1.0 } else { 0.9 };
                self.image[(x, TEXTURE_SIZE - 1 - y)] = encode_texel((color * brightness).extend(1.0));
            }
        }
    }

    fn draw_twig(&mut self, start: Vec2, end: Vec2) {
        self.draw_stroke(start, end, |fraction| 0.006 - 0.003 * fraction, TWIG_COLOR);
    }

    fn sample_leaf_color(&mut self) -> Vec3 {
        Vec3::new(self.sample_range(0.88, 1.0), 1.0, self.sample_range(0.75, 1.0))
            * self.sample_range(0.8, 1.0)
    }

    fn draw_leaf(&mut self, start: Vec2, extent: Vec2, aspect_ratio: f32) {
        let (half_width, color) = (extent.length() / aspect_ratio, self.sample_leaf_color());
        self.draw_stroke(
            start,
            start + extent,
            |fraction| half_width * (fraction.powf(0.8) * PI).sin(),
            color,
        );
    }

    /// Draws `leaf_count` leaves on alternating sides of the twig.
    fn draw_twig_with_leaves(&mut self, start: Vec2, end: Vec2, leaf_count: u32, leaf: LeafShape) {
        self.draw_twig(start, end);
        for index in 1..=leaf_count {
            let side_sign = if index == leaf_count { 0.0 } else { 1.0 - 2.0 * (index % 2) as f32 };
            let rotation = Vec2::from_angle(side_sign * self.sample_range(0.6, 1.1));
            let extent =
                rotation.rotate((end - start).normalize()) * leaf.length * self.sample_range(0.75, 1.1);
            self.draw_leaf(start.lerp(end, index as f32 / leaf_count as f32), extent, leaf.aspect_ratio);
        }
    }

    /// Draws a stem with twigs on both sides. `get_twig_length` maps a fraction of the stem's length to the
    /// twig length there.
    fn draw_branch(
        mut self,
        pair_count: u32,
        leaves_per_unit: f32,
        leaf: LeafShape,
        get_twig_length: fn(f32) -> f32,
    ) -> RgbaImage {
        let (start, end) = (vec2(0.5, 0.0), vec2(0.5, 0.97 - leaf.length));
        self.draw_twig(start, end);
        for index in 0..2 * pair_count {
            let fraction = 0.12 + 0.7 * index as f32 / (2 * pair_count) as f32;
            let side_sign = 1.0 - 2.0 * (index % 2) as f32;
            let direction = Vec2::from_angle(side_sign * self.sample_range(0.75, 1.0)).rotate(Vec2::Y);
            let (branch_point, length) =
                (start.lerp(end, fraction), get_twig_length(fraction) * self.sample_range(0.8, 1.0));
            self.draw_twig_with_leaves(
                branch_point,
                branch_point + direction * length,
                (length * leaves_per_unit) as u32,
                leaf,
            );
        }
        self.draw_twig_with_leaves(start.lerp(end, 0.7), end, (0.25 * leaves_per_unit) as u32, leaf);
        self.image
    }
}

#[derive(Clone, Copy)]
struct LeafShape {
    length: f32,
    /// `length` divided by the half width.
    aspect_ratio: f32,
}

pub(crate) fn generate_broad_leaves() -> RgbaImage {
    FoliageCanvas::new().draw_branch(3, 21.0, LeafShape { length: 0.135, aspect_ratio: 3.3 }, |fraction| {
        0.46 - 0.24 * fraction
    })
}

pub(crate) fn generate_small_leaves() -> RgbaImage {
    FoliageCanvas::new().draw_branch(4, 30.0, LeafShape { length: 0.085, aspect_ratio: 2.9 }, |fraction| {
        0.48 - 0.28 * fraction
    })
}

pub(crate) fn generate_needles() -> RgbaImage {
    FoliageCanvas::new().draw_branch(7, 110.0, LeafShape { length: 0.055, aspect_ratio: 7.0 }, |fraction| {
        0.56 - 0.54 * fraction
    })
}

pub(crate) fn generate_grass() -> RgbaImage {
    let mut canvas = FoliageCanvas::new();
    for _ in 0..34 {
        let (lateral_offset, height, color) =
            (canvas.sample_range(-0.25, 0.25), canvas.sample_range(0.4, 0.97), canvas.sample_leaf_color());
        let bend = (lateral_offset * 0.5 + canvas.sample_range(-0.1, 0.1)) * height;
        let evaluate_curve =
            |fraction: f32| vec2(0.5 + lateral_offset + bend * fraction * fraction, height * fraction);
        for segment_start in [0.0, 0.25, 0.5, 0.75] {
            let get_half_width = |fraction: f32| 0.011 * (1.05 - (segment_start + fraction / 4.0).powi(2));
            canvas.draw_stroke(
                evaluate_curve(segment_start),
                evaluate_curve(segment_start + 0.26),
                get_half_width,
                color * (0.85 + 0.2 * segment_start),
            );
        }
    }
    canvas.image
}
