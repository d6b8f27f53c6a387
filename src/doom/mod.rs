//! Doom maps as plain data. [`formats::open`](crate::formats::open) reads them from a WAD file.
//!
//! Lengths are in map units: x is east, y is north and z is up. Time is in tics.

mod bsp;
mod game;
mod graphics;
mod map;
mod name;
mod scene_builder;
mod state;
mod things;
mod viewpoint;
mod wad;

pub use crate::first_person::PlayerInput;
pub use bsp::{BspChild, Node, Seg, Subsector};
pub use game::{Event, Exit, Game, Player, Target};
pub use graphics::{Animation, Graphics, Palette, Picture};
pub use map::{Linedef, Map, Sector, Side, Sidedef, Thing};
pub use name::Name;
pub use scene_builder::{Lighting, SceneBuilder};
pub use state::{MapState, SectorState};
pub use things::{SpriteFrame, ThingType};
pub use viewpoint::{HEIGHT_SCALE, Viewpoint};
pub use wad::Wad;
pub(crate) use wad::{Lump, WadFile};

/// The rate at which the game and its animations advance.
pub const TICS_PER_SECOND: u32 = 35;
