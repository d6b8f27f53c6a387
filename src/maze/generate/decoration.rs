//! Converts a layout to a maze: assigns a style to each region and room, and adds lights and props.

use std::collections::HashMap;

use fastrand::Rng;
use glam::IVec2;

use super::Array2d;
use super::layout::Layout;
use crate::maze::{Block, CellRect, Maze, MazeTexture, SIDE_OFFSETS, TilePreset};

/// In cells.
const REGION_SIZE: i32 = 10;
/// In nodes, along a straight corridor.
const LIGHT_SPACING: i32 = 3;
/// The probability that a dead end has a prop, and that a room has props in its corners.
const PROP_PROBABILITY: f32 = 0.55;

struct Style {
    wall: &'static str,
    floor: &'static str,
    ceiling: Option<&'static str>,
    prop: &'static str,
    /// Replaces grates with glass, and adds mirrors to rooms.
    is_reflective: bool,
}

#[rustfmt::skip]
const STYLES: [Style; 6] = [
    Style { wall: "brick", floor: "flagstones", ceiling: Some("beams"), prop: "barrel", is_reflective: false },
    Style { wall: "stone", floor: "tiles", ceiling: Some("plaster"), prop: "pillar", is_reflective: true },
    Style { wall: "mossy-stone", floor: "flagstones", ceiling: Some("beams"), prop: "plant", is_reflective: false },
    Style { wall: "wood", floor: "planks", ceiling: Some("plaster"), prop: "plant", is_reflective: true },
    Style { wall: "hedge", floor: "grass", ceiling: None, prop: "pillar", is_reflective: false },
    Style { wall: "metal", floor: "tiles", ceiling: Some("plaster"), prop: "barrel", is_reflective: true },
];
/// Regions use this many leading entries of [`STYLES`]. Rooms use all of them.
const REGION_STYLE_COUNT: u8 = 5;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct CellAppearance {
    preset: TilePreset,
    style_index: u8,
    has_prop: bool,
}

pub(super) fn decorate_layout(layout: &Layout, rng: &mut Rng) -> Maze {
    let mut appearances = assign_region_styles(layout, rng);
    for &room in &layout.rooms {
        decorate_room(&mut appearances, room, layout.start.position.as_ivec2(), rng);
    }
    let mut maze = Maze { start: layout.start, ..Maze::filled(1, 1, TilePreset::Wall) };
    // Adjacent cells are mostly identical, so caching each style's last wall and non-wall avoids most
    // hashing.
    let mut cache = [[None; 2]; STYLES.len()];
    let mut indices = HashMap::new();
    let mut get_palette_index = |appearance: CellAppearance| {
        let cache_entry = &mut cache[usize::from(appearance.style_index)]
            [usize::from(appearance.preset == TilePreset::Wall)];
        if cache_entry.is_none_or(|(cached, _)| cached != appearance) {
            *cache_entry = Some((
                appearance,
                *indices.entry(appearance).or_insert_with(|| appearance.intern_tile(&mut maze)),
            ));
        }
        cache_entry.map_or(0, |(_, index)| index)
    };
    let rows = appearances.values.chunks(appearances.size.x as usize);
    let rows =
        rows.map(|row| row.iter().map(|&appearance| get_palette_index(appearance)).collect()).collect();
    maze.grid.rows = rows;
    maze
}

/// Assigns each cell the style of its region, with lights along corridors and props in dead ends.
fn assign_region_styles(layout: &Layout, rng: &mut Rng) -> Array2d<CellAppearance> {
    let cells = &layout.cells;
    let mut styles = Array2d::new(cells.size / REGION_SIZE + 1, 0);
    for region in CellRect::from_size(styles.size).cells() {
        let neighbors =
            [(1, 0), (1, 1), (0, 1), (-1, 1)].map(|offset| styles.get(region - IVec2::from(offset)));
        let mut random_styles = std::iter::repeat_with(|| rng.u8(..REGION_STYLE_COUNT));
        styles[region] =
            random_styles.find(|&style_index| !neighbors.contains(&Some(style_index))).unwrap_or_default();
    }
    let start = layout.start.position.as_ivec2();
    let choose_appearance = |cell: IVec2| {
        // Border walls use the style of the region that they enclose.
        let style_index = styles[cell.min(cells.size - 2) / REGION_SIZE];
        let mut appearance = CellAppearance { preset: cells[cell], style_index, has_prop: false };
        if appearance.preset == TilePreset::Floor && cell & 1 == IVec2::ONE {
            let wall_count =
                SIDE_OFFSETS.iter().filter(|&&side| cells[cell + side] == TilePreset::Wall).count();
            appearance.has_prop = wall_count == 3 && cell != start && rng.f32() < PROP_PROBABILITY;
            if cell == start || !appearance.has_prop && (cell / 2).element_sum() % LIGHT_SPACING == 1 {
                appearance.preset = TilePreset::Light;
            }
        }
        appearance
    };
    let mut values = Vec::with_capacity(cells.values.len());
    CellRect::from_size(cells.size)
        .cells()
        .map(choose_appearance)
        .for_each(|appearance| values.push(appearance));
    Array2d { size: cells.size, values }
}

/// Gives `room` and its walls a different style, a light in the center, and props in the corners.
fn decorate_room(appearances: &mut Array2d<CellAppearance>, room: CellRect, start: IVec2, rng: &mut Rng) {
    let center = (room.min + room.max) / 2;
    let style_index = (appearances[center].style_index + rng.u8(1..STYLES.len() as u8)) % STYLES.len() as u8;
    let (has_mirrors, has_props) =
        (STYLES[usize::from(style_index)].is_reflective, rng.f32() < PROP_PROBABILITY);
    for cell in room.inflate(1).cells() {
        let is_wall = |side: &IVec2| {
            appearances.get(cell + side).is_some_and(|appearance| appearance.preset == TilePreset::Wall)
        };
        let is_corner =
            room.corners().contains(&cell) && SIDE_OFFSETS.into_iter().filter(is_wall).count() == 2;
        let preset = match appearances[cell].preset {
            TilePreset::Floor | TilePreset::Light if cell == center => TilePreset::Light,
            TilePreset::Light => TilePreset::Floor,
            TilePreset::Wall if has_mirrors && cell.x == center.x => TilePreset::Mirror,
            preset => preset,
        };
        let has_prop = has_props && is_corner && preset == TilePreset::Floor && cell != start;
        appearances[cell] = CellAppearance { preset, style_index, has_prop };
    }
}

impl CellAppearance {
    /// Adds the tile to the palette of `maze`, and returns its index.
    fn intern_tile(self, maze: &mut Maze) -> u16 {
        let style = &STYLES[usize::from(self.style_index)];
        let preset = match self.preset {
            TilePreset::Grate(axis) if style.is_reflective => TilePreset::Glass(axis),
            TilePreset::Light if style.ceiling.is_none() => TilePreset::Floor,
            preset => preset,
        };
        let mut tile = maze.build_tile(preset);
        let mut add_texture = |name| maze.add_texture(MazeTexture::built_in(name));
        match preset {
            TilePreset::Wall => {
                tile.block = Block::Wall { faces: [add_texture(style.wall); 4], is_mirror: false }
            }
            TilePreset::Mirror => {}
            TilePreset::Exit => tile.ceiling = style.ceiling.map(add_texture),
            _ => {
                (tile.floor, tile.ceiling) = (add_texture(style.floor), style.ceiling.map(&mut add_texture));
                tile.sprite = tile.sprite.or_else(|| self.has_prop.then(|| add_texture(style.prop)));
            }
        }
        maze.grid.intern_tile(tile).expect("all style combinations fit in a palette")
    }
}
