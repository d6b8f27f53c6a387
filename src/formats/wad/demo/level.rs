//! The built-in level: a courtyard with a pool, between a porch in the south and a keep in the north. A door and a
//! lift in the west wing lead to the keep's key, and a teleport leads back.

use glam::DVec2;

use crate::doom::{Linedef, Map, Name, Sector, Side, Thing};
use crate::formats::wad::MapBuilder;

// Line types
const DOOR: u16 = 1;
const EXIT_SWITCH: u16 = 11;
const BLUE_DOOR: u16 = 26;
const LIFT_SWITCH: u16 = 62;
const LIFT_TRIGGER: u16 = 88;
const TELEPORT: u16 = 97;
// Sector types
const GLOWING_LIGHT: u16 = 8;
// Thing types
const BLUE_KEY: u16 = 5;
const PLANT: u16 = 43;
const LAMP: u16 = 2028;
const BARREL: u16 = 2035;

const LIFT_TAG: u16 = 1;
const TELEPORT_TAG: u16 = 2;
const SKY: &str = "F_SKY1";
const DAYLIGHT: u8 = 208;
/// The height of the courtyard's walls.
const WALL_HEIGHT: i32 = 208;
const DOOR_HEIGHT: i32 = 112;

pub(super) fn build_level() -> Map {
    let mut builder = MapBuilder::new("MAP01");
    add_courtyard(&mut builder);
    add_porch(&mut builder);
    add_west_wing(&mut builder);
    add_east_alcove(&mut builder);
    add_keep(&mut builder);
    align_textures(&mut builder.map);
    builder.map
}

fn add_courtyard(builder: &mut MapBuilder) {
    let create_outdoors =
        |floor_height, flat| create_sector([floor_height, WALL_HEIGHT], [flat, SKY], DAYLIGHT);
    let outline = [[-256, 0], [-448, 192], [-448, 768], [448, 768], [448, 192], [256, 0]];
    builder.add_sector(create_outdoors(0, "GRASS"), "BRICK", &outline);
    builder.add_sector(create_outdoors(0, "PAVING"), "STONE", &create_octagon([0, 384], 256));
    builder.add_sector(create_outdoors(8, "TILES"), "STONE", &create_octagon([0, 384], 192));
    builder.add_sector(create_outdoors(-12, "FWATER1"), "MOSSY", &create_octagon([0, 384], 168));
    builder.add_sector(create_outdoors(12, "PAVING"), "MOSSY", &create_octagon([0, 384], 40));
    builder.add_thing(PLANT, [0, 384], 0);
    for path in [create_rectangle([-64, 64], [64, 128]), create_rectangle([-64, 640], [64, 736])] {
        builder.add_sector(create_outdoors(0, "PAVING"), "STONE", &path);
    }
    builder.add_sector(create_outdoors(32, "PAVING"), "STONE", &create_rectangle([-128, 0], [128, 32]));
    builder.add_sector(create_outdoors(16, "PAVING"), "STONE", &create_rectangle([-128, 32], [128, 64]));
    builder.add_sector(create_outdoors(16, "PAVING"), "STONE", &create_rectangle([-128, 736], [128, 768]));
    for side in [-1, 1] {
        let hedge = [[256, 0], [448, 192], [448, 256], [192, 0]].map(|[x, y]| [side * x, y]);
        builder.add_sector(create_outdoors(48, "LEAVES"), "HEDGE", &hedge);
        let hedge = create_rectangle([side * 192, 728], [side * 448, 768]);
        builder.add_sector(create_outdoors(56, "LEAVES"), "HEDGE", &hedge);
        for y in [228, 540] {
            builder.add_thing(LAMP, [side * 156, y], 0);
        }
        builder.add_thing(PLANT, [side * 160, 720], 0);
    }
}

fn add_porch(builder: &mut MapBuilder) {
    let outline = [[-192, 0], [192, 0], [192, -128], [96, -224], [-96, -224], [-192, -128]];
    builder.add_sector(create_sector([48, 184], ["TILES", "BEAMS"], 160), "BRICK", &outline);
    for side in [-1, 1] {
        builder.add_pillar("STONE", &create_octagon([side * 112, -24], 16));
        builder.add_thing(LAMP, [side * 144, -120], 0);
    }
    builder.add_thing(Thing::PLAYER_START, [0, -100], 90);
}

fn add_west_wing(builder: &mut MapBuilder) {
    let hall = [[-496, 288], [-496, 512], [-832, 512], [-832, 320], [-736, 224], [-560, 224]];
    builder.add_sector(create_sector([0, 208], ["PAVING", "BEAMS"], 144), "MOSSY", &hall);
    add_door(builder, [[-448, 320], [-448, 448]], 0, "DOOR", DOOR);
    for position in [[-800, 480], [-768, 484], [-796, 444], [-568, 272]] {
        builder.add_thing(BARREL, position, 0);
    }
    builder.add_thing(LAMP, [-752, 288], 0);

    let gallery = [[-464, 576], [-464, 768], [-560, 864], [-736, 864], [-832, 768], [-832, 576]];
    builder.add_sector(create_sector([72, 208], ["PLANKS", "BEAMS"], 160), "WOOD", &gallery);
    let lift = Sector { tag: LIFT_TAG, ..create_sector([72, 208], ["PLATE", "PLASTER"], 192) };
    builder.add_sector(lift, "METAL", &create_rectangle([-704, 512], [-576, 576]));
    set_action(builder.edit_linedef([-704, 512], [-576, 512]), LIFT_SWITCH, LIFT_TAG);
    set_action(builder.edit_linedef([-576, 576], [-704, 576]), LIFT_TRIGGER, LIFT_TAG);

    let window = create_sector([88, 184], ["PAVING", "PLASTER"], 176);
    builder.add_sector(window, "BRICK", &create_rectangle([-464, 576], [-448, 704]));
    for [start, end] in [[[-448, 704], [-448, 576]], [[-448, 576], [-448, 704]]] {
        builder.edit_sidedef(start, end).middle = Some(Name::new("GRATE"));
        builder.edit_linedef(start, end).flags |= Linedef::BLOCKING;
    }
    builder.add_thing(BLUE_KEY, [-504, 640], 0);
    builder.add_thing(LAMP, [-520, 760], 0);

    let pad = create_rectangle([-768, 704], [-704, 768]);
    builder.add_sector(create_teleport_pad([80, 200]), "METAL", &pad);
    for (&start, &end) in pad.iter().cycle().skip(1).zip(&pad) {
        set_action(builder.edit_linedef(start, end), TELEPORT, TELEPORT_TAG);
    }
}

fn add_east_alcove(builder: &mut MapBuilder) {
    let outline = [[448, 320], [448, 640], [576, 640], [672, 544], [672, 416], [576, 320]];
    builder.add_sector(create_sector([40, 176], ["TILES", "PLASTER"], 160), "BRICK", &outline);
    let pad = Sector { tag: TELEPORT_TAG, ..create_teleport_pad([48, 168]) };
    builder.add_sector(pad, "METAL", &create_rectangle([576, 448], [640, 512]));
    builder.add_thing(Thing::TELEPORT_DESTINATION, [608, 480], 180);
    for y in [416, 544] {
        builder.add_pillar("STONE", &create_octagon([472, y], 16));
    }
    for y in [368, 592] {
        builder.add_thing(PLANT, [560, y], 0);
    }
}

fn add_keep(builder: &mut MapBuilder) {
    // A higher sky raises the walls around it.
    let east_half = [[272, 768], [272, 776], [176, 776], [128, 824], [128, 896]];
    let terrace =
        Vec::from_iter(east_half.into_iter().chain(east_half.into_iter().rev().map(|[x, y]| [-x, y])));
    builder.add_sector(create_sector([32, 336], ["PAVING", SKY], DAYLIGHT), "STONE", &terrace);
    for side in [-1, 1] {
        for [start, end] in east_half.map(|[x, y]| [side * x, y]).array_windows() {
            builder.edit_sidedef(*start, *end).middle = Some(Name::new("BRICK"));
        }
        builder.add_thing(LAMP, [side * 96, 864], 0);
    }

    let center = [0, 1136];
    builder.add_sector(
        create_sector([32, 192], ["TILES", "BEAMS"], 144),
        "STONE",
        &create_octagon(center, 192),
    );
    builder.add_sector(
        create_sector([32, 256], ["TILES", SKY], DAYLIGHT),
        "BRICK",
        &create_octagon(center, 80),
    );
    add_door(builder, [[-64, 896], [64, 896]], 32, "BLUEDOOR", BLUE_DOOR);
    let niche = Sector { special: GLOWING_LIGHT, ..create_sector([48, 176], ["GATE1", "PLASTER"], 240) };
    builder.add_sector(niche, "STONE", &create_rectangle([-64, 1328], [64, 1392]));
    builder.edit_sidedef([-64, 1392], [64, 1392]).middle = Some(Name::new("EXIT"));
    builder.edit_linedef([-64, 1392], [64, 1392]).special = EXIT_SWITCH;
    for side in [-1, 1] {
        builder.add_thing(LAMP, [side * 104, 1264], 0);
        builder.add_thing(PLANT, [side * 160, 1136], 0);
    }
}

/// Adds a closed door between two frames, in a wall that is 48 thick and on the left of `edge`.
fn add_door(builder: &mut MapBuilder, edge: [[i32; 2]; 2], floor_height: i32, texture: &str, special: u16) {
    let [start, end] = edge.map(glam::IVec2::from);
    let step = 16 * (end - start).perp().signum();
    let edges = [0, 1, 2, 3].map(|index| [start, end].map(|point| (point + index * step).to_array()));
    for (index, height, texture) in [(0, DOOR_HEIGHT, "STONE"), (2, DOOR_HEIGHT, "STONE"), (1, 0, texture)] {
        let sector = create_sector([floor_height, floor_height + height], ["PLATE"; 2], 176);
        let ([a, b], [d, c]) = (edges[index], edges[index + 1]);
        builder.add_sector(sector, texture, &[a, b, c, d]);
    }
    for index in [0, 1] {
        builder.edit_sidedef(edges[1][index], edges[2][index]).middle = Some(Name::new("METAL"));
        builder.edit_linedef(edges[1][index], edges[2][index]).flags |= Linedef::LOWER_UNPEGGED;
    }
    builder.edit_linedef(edges[1][0], edges[1][1]).special = special;
    builder.edit_linedef(edges[2][1], edges[2][0]).special = special;
}

/// Continues each texture across neighboring linedefs, and above and below openings. Doors, the lift, the grate
/// and the exit keep their own alignment.
fn align_textures(map: &mut Map) {
    for index in 0..map.linedefs.len() {
        let linedef = map.linedefs[index].clone();
        let is_masked = linedef.back.is_some_and(|back| map.sidedefs[back].middle.is_some());
        if linedef.special != 0 {
            continue;
        }
        if linedef.back.is_some() {
            map.linedefs[index].flags |= Linedef::UPPER_UNPEGGED | Linedef::LOWER_UNPEGGED;
        }
        let [start, end] = map.get_endpoints(&linedef);
        for (side, start, end) in [(Side::Front, start, end), (Side::Back, end, start)] {
            if let Some(sidedef) = linedef.get_sidedef(side).filter(|_| !is_masked) {
                map.sidedefs[sidedef].offset.x = start.dot((end - start).normalize()).round();
            }
        }
    }
}

fn set_action(linedef: &mut Linedef, special: u16, tag: u16) {
    (linedef.special, linedef.tag) = (special, tag);
}

/// The arrays hold the floor and then the ceiling.
fn create_sector(heights: [i32; 2], flats: [&str; 2], light_level: u8) -> Sector {
    let ([floor_height, ceiling_height], [floor_flat, ceiling_flat]) =
        (heights.map(f64::from), flats.map(Name::new));
    Sector { floor_height, ceiling_height, floor_flat, ceiling_flat, light_level, ..Sector::default() }
}

fn create_teleport_pad(heights: [i32; 2]) -> Sector {
    Sector { special: GLOWING_LIGHT, ..create_sector(heights, ["GATE1"; 2], 255) }
}

/// Clockwise if the first corner is the southwest one.
fn create_rectangle([x0, y0]: [i32; 2], [x1, y1]: [i32; 2]) -> [[i32; 2]; 4] {
    [[x0, y0], [x0, y1], [x1, y1], [x1, y0]]
}

/// A regular octagon with axis-aligned sides at `apothem` from its center.
fn create_octagon([x, y]: [i32; 2], apothem: i32) -> [[i32; 2]; 8] {
    let half_step = std::f64::consts::PI / 8.0;
    std::array::from_fn(|index| {
        let offset =
            DVec2::from_angle((2 * index + 1) as f64 * half_step) * f64::from(apothem) / half_step.cos();
        [x + offset.x.round() as i32, y + offset.y.round() as i32]
    })
}
