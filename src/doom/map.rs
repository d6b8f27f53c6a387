//! A map's geometry and things.

use glam::DVec2;

use super::{Graphics, Name, Node, Seg, Subsector, ThingType};

/// One level of a WAD. In a map from [`Wad::read_map`](super::Wad::read_map) every index is in range, the
/// BSP is a tree, and there is at least one subsector and one player start.
#[derive(Clone, Debug, Default)]
pub struct Map {
    /// The name of the marker lump, such as `E1M1` or `MAP01`.
    pub name: Name,
    /// The endpoints of the linedefs.
    pub vertices: Vec<DVec2>,
    /// The walls, and the boundaries between sectors.
    pub linedefs: Vec<Linedef>,
    /// The textures on the sides of linedefs. Several linedefs may share one.
    pub sidedefs: Vec<Sidedef>,
    /// The areas with one floor and ceiling.
    pub sectors: Vec<Sector>,
    /// All things, including monsters and those of other skill levels; see [`Map::visible_things`].
    pub things: Vec<Thing>,
    /// The parts of linedefs that bound the subsectors.
    pub segs: Vec<Seg>,
    /// The leaves of the BSP.
    pub subsectors: Vec<Subsector>,
    /// The interior nodes of the BSP. The last is the root.
    pub nodes: Vec<Node>,
    /// The images that this map uses.
    pub graphics: Graphics,
}

/// A side of a directed line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// The right side, seen from above and looking from the first vertex to the second.
    Front,
    /// The left side.
    Back,
}

impl Side {
    /// The other side.
    pub fn opposite(self) -> Self {
        if self == Self::Front { Self::Back } else { Self::Front }
    }
}

/// A wall, or a boundary between two sectors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Linedef {
    /// Indices into [`Map::vertices`]. The two positions may be equal.
    pub vertices: [usize; 2],
    /// A combination of [`Linedef::BLOCKING`] and the other flags.
    pub flags: u16,
    /// Doom's line type, which selects an action; 0 for none.
    pub special: u16,
    /// The tag of the sectors that the action affects.
    pub tag: u16,
    /// An index into [`Map::sidedefs`].
    pub front: usize,
    /// An index into [`Map::sidedefs`]; `None` for a one-sided line.
    pub back: Option<usize>,
}

impl Linedef {
    /// The line blocks the player.
    pub const BLOCKING: u16 = 1;
    /// The line has a back side. Some maps set this flag incorrectly, so [`Linedef::back`] takes precedence.
    pub const TWO_SIDED: u16 = 4;
    /// The upper texture is anchored at the ceiling.
    pub const UPPER_UNPEGGED: u16 = 8;
    /// The lower texture is anchored at the ceiling, and the middle texture at the floor.
    pub const LOWER_UNPEGGED: u16 = 16;
    /// The automap draws the line as one-sided.
    pub const SECRET: u16 = 32;
    /// The automap does not draw the line.
    pub const HIDDEN: u16 = 128;

    /// Whether `flag` is set.
    pub fn has_flag(&self, flag: u16) -> bool {
        self.flags & flag != 0
    }

    /// The index of the sidedef on `side`.
    pub fn get_sidedef(&self, side: Side) -> Option<usize> {
        if side == Side::Front { Some(self.front) } else { self.back }
    }
}

/// One side of a linedef. The textures are names for [`Graphics::get_texture`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sidedef {
    /// Added to the texture's column and row.
    pub offset: DVec2,
    /// The texture between this sector's ceiling and a lower one behind the line.
    pub upper: Option<Name>,
    /// The texture between this sector's floor and a higher one behind the line.
    pub lower: Option<Name>,
    /// The texture of a one-sided wall, or the masked texture in the opening of a two-sided line.
    pub middle: Option<Name>,
    /// An index into [`Map::sectors`].
    pub sector: usize,
}

/// An area with one floor, ceiling and light level. The flats are names for [`Graphics::get_flat`], or
/// [`Name::SKY_FLAT`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sector {
    /// The z of the floor.
    pub floor_height: f64,
    /// The z of the ceiling, which may be at or below the floor.
    pub ceiling_height: f64,
    /// The floor's image.
    pub floor_flat: Name,
    /// The ceiling's image.
    pub ceiling_flat: Name,
    /// From 0 (dark) to 255.
    pub light_level: u8,
    /// Doom's sector type, which selects an effect such as a blinking light; 0 for none.
    pub special: u16,
    /// Identifies the sector to linedefs.
    pub tag: u16,
}

/// A player start, a decoration, a pickup or a monster.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Thing {
    /// The center.
    pub position: DVec2,
    /// In degrees, counterclockwise from east.
    pub angle: f64,
    /// Doom's type number, such as [`Thing::PLAYER_START`].
    pub type_number: u16,
    /// A combination of [`Thing::MEDIUM_SKILL`] and the other flags.
    pub flags: u16,
}

impl Thing {
    /// The type number of the first player's start.
    pub const PLAYER_START: u16 = 1;
    /// The type number of a teleport's destination.
    pub const TELEPORT_DESTINATION: u16 = 14;
    /// The flag of things that appear at the default skill level.
    pub const MEDIUM_SKILL: u16 = 2;
    /// The flag of things that are absent from a single-player game.
    pub const MULTIPLAYER_ONLY: u16 = 16;
}

impl Map {
    /// The positions of the vertices of `linedef`.
    pub fn get_endpoints(&self, linedef: &Linedef) -> [DVec2; 2] {
        linedef.vertices.map(|index| self.vertices[index])
    }

    /// The index of the sector on `side` of `linedef`.
    pub fn get_sector(&self, linedef: &Linedef, side: Side) -> Option<usize> {
        linedef.get_sidedef(side).map(|index| self.sidedefs[index].sector)
    }

    /// The position of the player's start, and its angle in degrees. As in Doom, the last start counts, and
    /// its angle is truncated to a multiple of 45.
    pub fn player_start(&self) -> (DVec2, f64) {
        let start = self.things.iter().rfind(|thing| thing.type_number == Thing::PLAYER_START);
        start.map_or_else(Default::default, |start| (start.position, (start.angle / 45.0).trunc() * 45.0))
    }

    /// The decorations and pickups of a single-player game at the default skill level, each with its index
    /// in [`Map::things`].
    pub fn visible_things(&self) -> impl Iterator<Item = (usize, &Thing, &'static ThingType)> {
        let mask = Thing::MEDIUM_SKILL | Thing::MULTIPLAYER_ONLY;
        let things = self.things.iter().enumerate();
        things
            .filter(move |(_, thing)| thing.flags & mask == Thing::MEDIUM_SKILL)
            .filter_map(|(index, thing)| Some((index, thing, ThingType::from_number(thing.type_number)?)))
    }
}
