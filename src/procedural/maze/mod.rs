//! The built-in maze textures.

mod floors_ceilings;
mod height_field;
mod materials;
mod panels;
mod sprites;
mod walls;

use glam::Vec3;
use image::RgbaImage;

use height_field::{HeightField, decode_rgb};

/// The width of the textured frame around a mirror wall in the traced view, as a fraction of the wall.
pub(crate) const MIRROR_FRAME_WIDTH: f32 = 0.06;

const RED: Vec3 = decode_rgb(0xd8382e);
const GREEN: Vec3 = decode_rgb(0x3cb04a);
const BLUE: Vec3 = decode_rgb(0x3c7ae8);
const GOLD: Vec3 = decode_rgb(0xf0c030);

type HeightFieldGenerator = fn() -> HeightField;

const TEXTURE_GENERATORS: [(&str, HeightFieldGenerator); 30] = [
    ("brick", walls::generate_brick),
    ("stone", walls::generate_stone),
    ("mossy-stone", walls::generate_mossy_stone),
    ("wood", walls::generate_wood),
    ("metal", walls::generate_metal),
    ("hedge", walls::generate_hedge),
    ("mirror", walls::generate_mirror),
    ("flagstones", floors_ceilings::generate_flagstones),
    ("tiles", floors_ceilings::generate_tiles),
    ("planks", floors_ceilings::generate_planks),
    ("grass", floors_ceilings::generate_grass),
    ("exit-floor", floors_ceilings::generate_exit_floor),
    ("beams", floors_ceilings::generate_beams),
    ("plaster", floors_ceilings::generate_plaster),
    ("door", panels::generate_door),
    ("door-red", || panels::generate_locked_door(RED)),
    ("door-green", || panels::generate_locked_door(GREEN)),
    ("door-blue", || panels::generate_locked_door(BLUE)),
    ("door-gold", || panels::generate_locked_door(GOLD)),
    ("grate", panels::generate_grate),
    ("glass", panels::generate_glass),
    ("lamp", sprites::generate_lamp),
    ("exit", sprites::generate_exit),
    ("key-red", || sprites::generate_key(RED)),
    ("key-green", || sprites::generate_key(GREEN)),
    ("key-blue", || sprites::generate_key(BLUE)),
    ("key-gold", || sprites::generate_key(GOLD)),
    ("barrel", sprites::generate_barrel),
    ("pillar", sprites::generate_pillar),
    ("plant", sprites::generate_plant),
];

pub(crate) const TEXTURE_NAMES: [&str; TEXTURE_GENERATORS.len()] = {
    let (mut names, mut index) = ([""; TEXTURE_GENERATORS.len()], 0);
    while index < names.len() {
        names[index] = TEXTURE_GENERATORS[index].0;
        index += 1;
    }
    names
};

/// Generates the texture at `index` in [`TEXTURE_NAMES`].
pub(crate) fn generate_texture(index: usize) -> RgbaImage {
    TEXTURE_GENERATORS[index].1().bake_lighting()
}
