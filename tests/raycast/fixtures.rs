//! Solid-color mazes whose images have a closed form, and random mazes that use every feature.

use std::sync::Arc;

use fastrand::Rng;
use glam::{IVec2, Vec2, Vec3};
use image::RgbaImage;
use rayscope::frame::Settings;
use rayscope::maze::{
    Axis, Block, DEFAULT_FOV, Fog, Maze, MazeTexture, Pose, Role, TextureSource, Tile, TilePreset,
};
use rayscope::render::Subject;
use rayscope::scene::Texture;

use crate::common::render_on_gpu_and_cpu;

pub const IMAGE_SIZE: [u32; 2] = [160, 120];
pub const FLOOR_COLOR: [u8; 3] = [0, 200, 0];
pub const CEILING_COLOR: [u8; 3] = [0, 0, 200];
pub const WALL_COLOR: [u8; 3] = [200, 0, 0];
/// [`WALL_COLOR`] after the shading of east and west faces.
pub const SIDE_WALL_COLOR: [u8; 3] = [156, 0, 0];

/// The built-in textures, whose names are part of the `.maze` format.
#[rustfmt::skip]
pub const TEXTURE_NAMES: [&str; 30] = [
    "brick", "stone", "mossy-stone", "wood", "metal", "hedge", "mirror", "flagstones", "tiles", "planks",
    "grass", "exit-floor", "beams", "plaster", "door", "door-red", "door-green", "door-blue", "door-gold",
    "grate", "glass", "lamp", "exit", "key-red", "key-green", "key-blue", "key-gold", "barrel", "pillar",
    "plant",
];

pub const EMPTY_TILE: Tile = Tile {
    block: Block::Empty,
    floor: 0,
    ceiling: Some(1),
    sprite: None,
    light_color: None,
    role: Role::None,
};
pub const WALL_TILE: Tile = Tile { block: Block::Wall { faces: [2; 4], is_mirror: false }, ..EMPTY_TILE };

/// Builds a maze without fog, in which `#` is a wall.
pub fn build_maze(rows: &[&str]) -> Maze {
    let mut maze = Maze::filled(rows[0].len() as u32, rows.len() as u32, TilePreset::Floor);
    maze.grid.palette = vec![EMPTY_TILE, WALL_TILE];
    for (y, row) in (0..).zip(rows) {
        for (x, character) in (0..).zip(row.chars()) {
            maze.grid.set_palette_index(IVec2::new(x, y), u16::from(character == '#'));
        }
    }
    Maze {
        textures: [FLOOR_COLOR, CEILING_COLOR, WALL_COLOR].map(MazeTexture::from_color).into(),
        fog: None,
        ..maze
    }
}

/// One row of `length` empty cells followed by a wall.
pub fn build_corridor(length: usize) -> Maze {
    build_maze(&[&format!("{}#", ".".repeat(length))])
}

/// A lit corridor in the far corner of a solid maze of `size` by `size` cells, and a pose that looks along
/// it.
pub fn build_corner_corridor(size: u32) -> (Maze, Pose) {
    let mut maze = Maze::filled(size, size, TilePreset::Wall);
    let last_index = size as i32 - 2;
    for step in 0..6 {
        let tile = maze.build_tile(if step == 2 { TilePreset::Light } else { TilePreset::Floor });
        set_tile(&mut maze, [last_index - step, last_index], tile);
    }
    (maze, create_pose(last_index as f32 - 4.75, last_index as f32 + 0.375, 11.0))
}

pub fn set_tile(maze: &mut Maze, cell: [i32; 2], tile: Tile) {
    let index = maze.grid.intern_tile(tile).unwrap();
    maze.grid.set_palette_index(cell.into(), index);
}

pub fn add_texture(maze: &mut Maze, size: [u32; 2], compute_texel: impl Fn(u32, u32) -> [u8; 4]) -> u16 {
    let texture =
        Arc::new(Texture::new(RgbaImage::from_fn(size[0], size[1], |x, y| compute_texel(x, y).into())));
    let source = TextureSource::File(format!("{}.png", maze.textures.len()).into());
    maze.add_texture(MazeTexture { source, texture })
}

pub fn add_solid_texture(maze: &mut Maze, texel: [u8; 4]) -> u16 {
    add_texture(maze, [1, 1], |_, _| texel)
}

/// A pane perpendicular to the corridor of [`build_corridor`].
pub fn create_pane(texture_index: u16) -> Tile {
    Tile { block: Block::Pane { texture_index, axis: Axis::Y, is_glass: false }, ..EMPTY_TILE }
}

pub fn create_pose(x: f32, y: f32, heading: f32) -> Pose {
    Pose::at_eye_height(Vec2::new(x, y), heading)
}

pub fn create_raycast_subject(maze: &Maze, pose: Pose) -> Subject {
    Subject::Raycast { maze: Arc::new(maze.clone()), pose, fov: DEFAULT_FOV }
}

/// Returns the GPU image and the reference renderer's image.
pub fn render_images(subject: &Subject) -> [RgbaImage; 2] {
    render_on_gpu_and_cpu(subject, &Settings::new(IMAGE_SIZE)).map(|frame| frame.picture)
}

/// The projected size in pixels of a length of 1 at `depth`.
pub fn compute_pixels_per_cell(depth: f32) -> f32 {
    IMAGE_SIZE[1] as f32 / (2.0 * depth * (DEFAULT_FOV.to_radians() / 2.0).tan())
}

pub fn get_pixel_color(image: &RgbaImage, x: u32, y: u32) -> [u8; 3] {
    let [red, green, blue, _] = image[(x, y)].0;
    [red, green, blue]
}

pub fn get_center_color(image: &RgbaImage) -> [u8; 3] {
    get_pixel_color(image, image.width() / 2, image.height() / 2)
}

#[track_caller]
pub fn assert_color_near(actual: [u8; 3], expected: impl Into<Vec3>) {
    let expected = expected.into();
    let max_difference = (Vec3::from(actual.map(f32::from)) - expected).abs().max_element();
    assert!(max_difference <= 1.5, "color is {actual:?}, expected {expected}");
}

/// A maze with every kind of tile and texture, and a random pose in or near the grid.
pub fn generate_random_maze(seed: u64) -> (Maze, Pose) {
    let mut rng = Rng::with_seed(seed);
    let size = [rng.u32(4..20), rng.u32(4..20)];
    let mut maze = Maze::filled(size[0], size[1], TilePreset::Floor);
    for name in TEXTURE_NAMES {
        maze.add_texture(MazeTexture::built_in(name));
    }
    for dimensions in [[3, 70], [33, 17], [1100, 5]] {
        let compute_alpha = |x: u32| if dimensions[0] == 33 { (7 * x) as u8 } else { 255 };
        add_texture(&mut maze, dimensions, |x, y| {
            [(x * 255 / dimensions[0]) as u8, (y * 255 / dimensions[1]) as u8, 90, compute_alpha(x)]
        });
    }
    for y in 0..size[1] as i32 {
        for x in 0..size[0] as i32 {
            let tile = generate_random_tile(&mut rng, maze.textures.len() as u16);
            set_tile(&mut maze, [x, y], tile);
        }
    }
    let color = Vec3::new(rng.f32(), rng.f32(), rng.f32());
    maze.fog = rng.bool().then(|| Fog { color, half_distance: 0.5 + 10.0 * rng.f32() });
    let position = Vec2::from(size.map(|dimension| rng.f32() * (dimension + 2) as f32 - 1.0));
    let heading_to_center =
        (Vec2::from(size.map(|dimension| dimension as f32 / 2.0)) - position).to_angle().to_degrees();
    let [heading, pitch] = [heading_to_center + 90.0 * rng.f32() - 45.0, 50.0 * rng.f32() - 25.0];
    (maze, Pose { position, heading, pitch, height: 0.05 + 0.9 * rng.f32() })
}

fn generate_random_tile(rng: &mut Rng, texture_count: u16) -> Tile {
    let [texture_index, floor, ceiling, sprite] = [(); 4].map(|()| rng.u16(..texture_count));
    let axis = if rng.bool() { Axis::X } else { Axis::Y };
    let block = match rng.u8(..16) {
        0..=2 => {
            Block::Wall { faces: [(); 4].map(|()| rng.u16(..texture_count)), is_mirror: rng.u8(..4) == 0 }
        }
        3 => Block::Door { texture_index, axis, lock: None, open_fraction: rng.f32() },
        4 => Block::Pane { texture_index, axis, is_glass: rng.bool() },
        _ => Block::Empty,
    };
    Tile {
        block,
        floor,
        ceiling: rng.bool().then_some(ceiling),
        sprite: (rng.u8(..8) == 0).then_some(sprite),
        light_color: (rng.u8(..12) == 0).then(|| Vec3::new(1.0, rng.f32(), rng.f32())),
        role: Role::None,
    }
}
