//! Thumbnails of a maze's textures, for the map and the editor's buttons.

use std::collections::HashMap;
use std::sync::Arc;

use egui::{Color32, ColorImage, Context, TextureHandle, TextureId, TextureOptions, Vec2, vec2};
use glam::Vec4;

use crate::maze::MazeTexture;
use crate::scene::Texture;

const THUMBNAIL_SIZE: u32 = 32;
/// Per thumbnail pixel. The count is fixed, so that the cost is independent of the texture size.
const SAMPLES_PER_AXIS: u32 = 4;

#[derive(Default)]
pub(crate) struct ThumbnailCache {
    /// Keyed by the texture's address. The stored `Arc` prevents that address from being reused.
    entries: HashMap<*const Texture, (Arc<Texture>, TextureHandle, Color32)>,
}

#[derive(Clone, Copy)]
pub(crate) struct Thumbnail {
    pub texture: TextureId,
    /// Weighted by alpha.
    pub mean_color: Color32,
    /// The width and height of the original texture, divided by the larger of them.
    pub relative_size: Vec2,
}

impl ThumbnailCache {
    /// Removes the entries whose textures have no other owner.
    pub(crate) fn evict_unused(&mut self) {
        self.entries.retain(|_, (texture, ..)| Arc::strong_count(texture) > 1);
    }

    pub(crate) fn get_or_create(&mut self, context: &Context, maze_texture: &MazeTexture) -> Thumbnail {
        let (_, handle, mean_color) =
            self.entries.entry(Arc::as_ptr(&maze_texture.texture)).or_insert_with(|| {
                let pixels = downsample_texture(&maze_texture.texture);
                let sum: Vec4 = pixels.iter().sum();
                let image = ColorImage::new(
                    [THUMBNAIL_SIZE as usize; 2],
                    pixels.into_iter().map(to_color32).collect(),
                );
                let handle = context.load_texture("thumbnail", image, TextureOptions::LINEAR);
                (maze_texture.texture.clone(), handle, to_color32(sum * 255.0 / sum.w.max(1.0)))
            });
        let image = maze_texture.texture.image();
        let size = vec2(image.width() as f32, image.height() as f32);
        Thumbnail { texture: handle.id(), mean_color: *mean_color, relative_size: size / size.max_elem() }
    }
}

/// Returns pixels with premultiplied alpha.
fn downsample_texture(texture: &Texture) -> Vec<Vec4> {
    let image = texture.image();
    let sample_texel = |x: u32, y: u32| {
        let to_texel_coordinate = |sample_index: u32, size: u32| {
            (2 * sample_index + 1) * size / (2 * THUMBNAIL_SIZE * SAMPLES_PER_AXIS)
        };
        let texel = Vec4::from(
            image[(to_texel_coordinate(x, image.width()), to_texel_coordinate(y, image.height()))]
                .0
                .map(f32::from),
        );
        (texel.truncate() * texel.w / 255.0).extend(texel.w)
    };
    let iter_grid = |size: u32| (0..size * size).map(move |index| (index % size, index / size));
    let sum_pixel_samples = |(x, y)| {
        iter_grid(SAMPLES_PER_AXIS)
            .map(|(dx, dy)| sample_texel(x * SAMPLES_PER_AXIS + dx, y * SAMPLES_PER_AXIS + dy))
            .sum::<Vec4>()
    };
    iter_grid(THUMBNAIL_SIZE)
        .map(|position| sum_pixel_samples(position) / (SAMPLES_PER_AXIS * SAMPLES_PER_AXIS) as f32)
        .collect()
}

fn to_color32(value: Vec4) -> Color32 {
    let [red, green, blue, alpha] = value.to_array().map(|channel| channel.round() as u8);
    Color32::from_rgba_premultiplied(red, green, blue, alpha)
}
