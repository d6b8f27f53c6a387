//! The built-in level's graphics: the maze's textures, a sky and water, reduced to one palette. Those that
//! animate or have a thing type take Doom's names.

use std::f32::consts::TAU;

use color_quant::NeuQuant;
use glam::{IVec2, Vec2, Vec3};
use image::RgbaImage;
use image::imageops::{self, FilterType};
use rayon::prelude::*;

use crate::doom::Palette;
use crate::formats::wad::WadWriter;
use crate::formats::wad::palette::{ColorMatcher, scale_color};
use crate::maze::MazeTexture;
use crate::procedural::generate_image;
use crate::procedural::value_noise::{hash_to_unit, sample_fbm, sample_noise, smoothstep};

const WALL_SIZE: [u32; 2] = [128, 128];
const FLAT_SIZE: [u32; 2] = [64, 64];

enum Usage {
    Texture,
    Flat,
    Sprite,
}

type ImageGenerator = fn() -> RgbaImage;

const IMAGES: [(Usage, &str, ImageGenerator); 28] = [
    (Usage::Texture, "BRICK", || resize_built_in("brick", WALL_SIZE)),
    (Usage::Texture, "STONE", || resize_built_in("stone", WALL_SIZE)),
    (Usage::Texture, "MOSSY", || resize_built_in("mossy-stone", WALL_SIZE)),
    (Usage::Texture, "WOOD", || resize_built_in("wood", WALL_SIZE)),
    (Usage::Texture, "METAL", || resize_built_in("metal", [64, 64])),
    (Usage::Texture, "HEDGE", || resize_built_in("hedge", WALL_SIZE)),
    (Usage::Texture, "DOOR", || resize_built_in("door", [128, 112])),
    (Usage::Texture, "BLUEDOOR", || resize_built_in("door-blue", [128, 112])),
    (Usage::Texture, "GRATE", || resize_built_in("grate", [128, 96])),
    (Usage::Texture, "EXIT", generate_exit),
    (Usage::Texture, "SKY1", generate_sky),
    (Usage::Flat, "PAVING", || resize_built_in("flagstones", FLAT_SIZE)),
    (Usage::Flat, "TILES", || resize_built_in("tiles", FLAT_SIZE)),
    (Usage::Flat, "PLANKS", || resize_built_in("planks", FLAT_SIZE)),
    (Usage::Flat, "GRASS", || resize_built_in("grass", FLAT_SIZE)),
    (Usage::Flat, "LEAVES", || resize_built_in("hedge", FLAT_SIZE)),
    (Usage::Flat, "BEAMS", || resize_built_in("beams", FLAT_SIZE)),
    (Usage::Flat, "PLASTER", || resize_built_in("plaster", FLAT_SIZE)),
    (Usage::Flat, "PLATE", || resize_built_in("metal", FLAT_SIZE)),
    (Usage::Flat, "GATE1", || resize_built_in("exit-floor", FLAT_SIZE)),
    (Usage::Flat, "FWATER1", || generate_water(0.0)),
    (Usage::Flat, "FWATER2", || generate_water(0.25)),
    (Usage::Flat, "FWATER3", || generate_water(0.5)),
    (Usage::Flat, "FWATER4", || generate_water(0.75)),
    (Usage::Sprite, "COLUA0", generate_lamp_post),
    (Usage::Sprite, "TRE1A0", || resize_built_in("plant", [128, 112])),
    (Usage::Sprite, "BAR1A0B0", || resize_built_in("barrel", [96, 80])),
    (Usage::Sprite, "BKEYA0B0", || resize_built_in("key-blue", [80, 72])),
];

pub(super) fn add_images(wad: &mut WadWriter) {
    let images: Vec<RgbaImage> = IMAGES.par_iter().map(|(_, _, generate)| generate()).collect();
    let palette = build_palette(&images);
    wad.add_palette(&palette);
    let mut matcher = ColorMatcher::new(&palette.colors);
    for ((usage, name, _), image) in IMAGES.iter().zip(&images) {
        let [width, height] = [image.width(), image.height()].map(|side| side as u16);
        let mut get_index = |x, y| matcher.match_texel(image[(x, y)]);
        match usage {
            Usage::Texture => wad.add_texture(name, [width, height], get_index),
            Usage::Flat => wad.add_flat(name, |x, y| get_index(x, y).unwrap_or(0)),
            Usage::Sprite => {
                wad.add_sprite(name, [width, height], [width / 2, height].map(u16::cast_signed), get_index)
            }
        }
    }
}

/// Includes darker shades for the colormaps.
fn build_palette(images: &[RgbaImage]) -> Palette {
    /// Keeps the colors of small sprites.
    const MIN_SAMPLES_PER_IMAGE: usize = 512;
    let (mut rng, mut samples) = (fastrand::Rng::with_seed(1), Vec::new());
    for image in images {
        let texels = Vec::from_iter(image.pixels().filter(|texel| texel[3] >= 128));
        for _ in 0..(texels.len() / 8).max(MIN_SAMPLES_PER_IMAGE) {
            let [red, green, blue, _] = texels[rng.usize(..texels.len())].0;
            let brightness = (2.0 * rng.f32()).min(1.0);
            samples.extend(scale_color([red, green, blue], brightness).into_iter().chain([u8::MAX]));
        }
    }
    let colors = NeuQuant::new(1, 256, &samples).color_map_rgb();
    Palette::from_colors(std::array::from_fn(|index| colors.as_chunks().0[index]))
}

fn resize_built_in(name: &'static str, [width, height]: [u32; 2]) -> RgbaImage {
    imageops::resize(MazeTexture::built_in(name).texture.image(), width, height, FilterType::CatmullRom)
}

fn generate_exit() -> RgbaImage {
    let mut wall = resize_built_in("stone", WALL_SIZE);
    imageops::overlay(&mut wall, &resize_built_in("exit", WALL_SIZE), 0, 0);
    wall
}

/// The maze's hanging lamp, without its chain, on a short pillar.
fn generate_lamp_post() -> RgbaImage {
    let (mut post, lamp) = (RgbaImage::new(48, 66), resize_built_in("lamp", [160, 128]));
    imageops::overlay(&mut post, &resize_built_in("pillar", [48, 44]), 0, 22);
    imageops::overlay(&mut post, &imageops::crop_imm(&lamp, 56, 13, 48, 24).to_image(), 0, 0);
    post
}

/// An evening sky over mountains. The horizon is at row 100.
fn generate_sky() -> RgbaImage {
    generate_image([256, 128], |x, y| {
        let uv = Vec2::new(x as f32 / 256.0, y as f32 / 128.0);
        let clear_sky =
            Vec3::new(0.22, 0.38, 0.7).lerp(Vec3::new(1.0, 0.76, 0.52), smoothstep(0.0, 0.66, uv.y));
        let cloud_cover = smoothstep(0.05, 0.6, sample_fbm(uv, [4, 8], 1)) * smoothstep(0.0, 0.15, uv.y);
        let sky = clear_sky.lerp(Vec3::new(1.0, 0.88, 0.8), 0.75 * cloud_cover);
        let ridge = 0.58 + 0.12 * sample_fbm(uv.with_y(0.0), [8, 1], 2);
        let color =
            if uv.y < ridge { sky } else { Vec3::new(0.36, 0.36, 0.52).lerp(clear_sky, uv.y - ridge) };
        // Dithering hides the palette's steps.
        (color + 0.03 * (hash_to_unit(IVec2::new(x as i32, y as i32), 3) - 0.5)).extend(1.0)
    })
}

/// `phase` is the fraction of the ripples' cycle.
fn generate_water(phase: f32) -> RgbaImage {
    generate_image(FLAT_SIZE, |x, y| {
        let uv = Vec2::new(x as f32, y as f32) / 64.0;
        let noise = Vec2::new(sample_noise(uv, [4, 4], 4), sample_noise(uv, [8, 4], 5));
        let crest = smoothstep(0.35, 0.0, noise.dot(Vec2::from_angle(0.5 * TAU * phase)).abs());
        Vec3::new(0.08, 0.3, 0.46).lerp(Vec3::new(0.24, 0.54, 0.68), crest).extend(1.0)
    })
}
