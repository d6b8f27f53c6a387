//! Rasterizes the legend below an image, on the CPU.

use egui::epaint::text::{Fonts, TextOptions};
use egui::epaint::{ColorImage, TextShape};
use egui::{Color32, FontDefinitions, Pos2, Rect, Shape, Vec2, vec2};
use image::RgbaImage;

use super::Heatmap;
use super::legend::compute_legend_height;

const BACKGROUND_COLOR: [u8; 4] = [24, 26, 31, 255];
/// In points.
const MARGIN: Vec2 = vec2(10.0, 6.0);
/// The image size at which the scale is one pixel per point.
const REFERENCE_SIZE: Vec2 = vec2(1000.0, 640.0);
/// In pixels per point. Smaller text is illegible.
const MIN_SCALE: f32 = 0.75;
/// In pixels. A narrower image would cut off the text.
const MIN_IMAGE_WIDTH: u32 = 200;

/// The placement of the legend below an image of a given size.
struct LegendLayout {
    /// In pixels per point.
    scale: f32,
    /// In points, without the margins.
    width: f32,
    /// The pixel rows that are added to the image.
    row_count: u32,
}

struct LegendRasterizer<'a> {
    image: &'a mut RgbaImage,
    /// The legend's top left corner, in pixels.
    origin: Vec2,
    scale: f32,
}

impl LegendLayout {
    /// Returns `None` if the image is too narrow.
    fn new([width, height]: [u32; 2]) -> Option<Self> {
        let image_size = vec2(width as f32, height as f32);
        let min_scale = if image_size.x < 480.0 { MIN_SCALE } else { 1.0 };
        let scale = (((image_size / REFERENCE_SIZE).min_elem() * 4.0).round() / 4.0).max(min_scale);
        let legend_width = image_size.x / scale - 2.0 * MARGIN.x;
        let row_count = ((compute_legend_height(legend_width) + 2.0 * MARGIN.y) * scale) as u32;
        // Video encoders need an even height.
        (width >= MIN_IMAGE_WIDTH).then_some(Self {
            scale,
            width: legend_width,
            row_count: row_count.next_multiple_of(2),
        })
    }
}

impl Heatmap {
    /// Returns the size of an image of `size` after [`draw_legend`](Self::draw_legend). Requires the `cli` feature.
    pub fn compute_size_with_legend(size: [u32; 2]) -> [u32; 2] {
        [size[0], size[1] + LegendLayout::new(size).map_or(0, |layout| layout.row_count)]
    }

    /// Appends rows with the legend to the bottom of `image`, whose own pixels keep their values and coordinates.
    /// Returns false, and changes nothing, if `image` is too narrow. Requires the `cli` feature.
    pub fn draw_legend(&self, image: &mut RgbaImage) -> bool {
        let (width, height) = image.dimensions();
        let Some(layout) = LegendLayout::new([width, height]) else { return false };
        let mut bytes = std::mem::take(image).into_raw();
        bytes.extend(BACKGROUND_COLOR.repeat((width * layout.row_count) as usize));
        *image = RgbaImage::from_raw(width, height + layout.row_count, bytes).expect("bytes has every row");

        let (mut fonts, scale) =
            (Fonts::new(TextOptions::default(), FontDefinitions::default()), layout.scale);
        let shapes = self.build_legend(&mut fonts.with_pixels_per_point(scale), layout.width, None);
        let origin = vec2(0.0, height as f32) + (MARGIN * scale).round();
        let (mut rasterizer, atlas) = (LegendRasterizer { image, origin, scale }, fonts.image());
        for shape in &shapes {
            match shape {
                Shape::Rect(rect_shape) => rasterizer.fill_rect(rect_shape.rect, rect_shape.fill),
                Shape::Text(text) => rasterizer.draw_text(text, &atlas),
                _ => {}
            }
        }
        true
    }
}

impl LegendRasterizer<'_> {
    fn to_pixel(&self, point: Pos2) -> [u32; 2] {
        let position = (self.origin + point.to_vec2() * self.scale).round();
        [position.x as u32, position.y as u32]
    }

    fn blend_pixel(&mut self, x: u32, y: u32, color: Color32) {
        if let Some(pixel) = self.image.get_pixel_mut_checked(x, y) {
            pixel.0 = Color32::from_rgb(pixel[0], pixel[1], pixel[2]).blend(color).to_opaque().to_array();
        }
    }

    fn fill_rect(&mut self, rect: Rect, color: Color32) {
        let ([left, top], [right, bottom]) = (self.to_pixel(rect.min), self.to_pixel(rect.max));
        for y in top..bottom.max(top + 1) {
            (left..right.max(left + 1)).for_each(|x| self.blend_pixel(x, y, color));
        }
    }

    /// Copies glyphs without resampling, because `atlas` was rasterized at `self.scale`.
    fn draw_text(&mut self, text: &TextShape, atlas: &ColorImage) {
        let start = (text.pos * self.scale).round() / self.scale;
        for glyph in text.galley.rows.iter().flat_map(|row| &row.glyphs) {
            let [left, top] = self.to_pixel(start + glyph.pos.to_vec2() + glyph.uv_rect.offset);
            let (uv_min, uv_max) = (glyph.uv_rect.min.map(usize::from), glyph.uv_rect.max.map(usize::from));
            for (y, v) in (top..).zip(uv_min[1]..uv_max[1]) {
                for (x, u) in (left..).zip(uv_min[0]..uv_max[0]) {
                    self.blend_pixel(x, y, text.fallback_color.gamma_multiply_u8(atlas[(u, v)].a()));
                }
            }
        }
    }
}
