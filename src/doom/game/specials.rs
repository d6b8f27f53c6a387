//! Doom's line types. Speeds are in map units per tic. These facts are in the engine, not in a WAD.

use crate::maze::Key;
use Action::{BuildStairs, Donut, Exit, Move, SetLight, StartStrobe, Stop, Teleport};
use Height::{AboveHighestNeighborFloor, Highest, HighestNeighborFloor, Lowest, Own};
use Plane::{Ceiling, Floor};

/// How a line is activated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activation {
    /// By crossing it.
    Walk,
    /// By using its front.
    Switch,
    /// Like `Switch`, but it acts on the sector behind it instead of the tagged sectors.
    Door,
    /// By shooting it.
    Gun,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Special {
    pub activation: Activation,
    pub is_repeatable: bool,
    pub lock: Option<Key>,
    pub action: Action,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Action {
    Move(Motion),
    /// Raises a chain of sectors, each higher than the previous one by the motion's `offset`.
    BuildStairs(Motion),
    /// Lowers a pillar and raises the ring around it to the floor outside the ring.
    Donut,
    /// Suspends a perpetual motion.
    Stop(Plane),
    SetLight(Light),
    StartStrobe,
    Teleport,
    Exit {
        is_secret: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Light {
    Level(u8),
    BrightestNeighbor,
    DarkestNeighbor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Plane {
    Floor,
    Ceiling,
}

/// A height relative to a sector and its neighbors.
#[derive(Clone, Copy, Debug)]
pub(super) enum Height {
    Own(Plane),
    /// The lowest of the sector and its neighbors.
    Lowest(Plane),
    /// The highest of the sector and its neighbors.
    Highest(Plane),
    LowestNeighborCeiling,
    HighestNeighborFloor,
    /// 8 above `HighestNeighborFloor`, unless the floor is level with that.
    AboveHighestNeighborFloor,
    NextHigherFloor,
    /// The floor plus the height of the shortest lower texture around it.
    ShortestTexture,
}

/// Where a floor takes its new flat from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FlatSource {
    /// The sector in front of the line, immediately.
    Trigger,
    /// A neighbor at the target height, on arrival.
    Neighbor,
}

/// The movement of one plane to `target` + `offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub plane: Plane,
    pub target: Height,
    pub offset: f64,
    /// Negative downward. A target in the opposite direction is reached at once.
    pub velocity: f64,
    /// Where the plane goes after `wait_tic_count` tics at the target.
    pub return_target: Option<Height>,
    pub wait_tic_count: u32,
    pub is_perpetual: bool,
    pub flat_source: Option<FlatSource>,
}

impl Motion {
    pub(super) const fn new(plane: Plane, target: Height, offset: f64, velocity: f64) -> Self {
        Self {
            plane,
            target,
            offset,
            velocity,
            return_target: None,
            wait_tic_count: 0,
            is_perpetual: false,
            flat_source: None,
        }
    }

    const fn with_velocity(self, velocity: f64) -> Self {
        Self { velocity, ..self }
    }

    const fn with_return(self, target: Height, wait_tic_count: u32) -> Self {
        Self { return_target: Some(target), wait_tic_count, ..self }
    }

    const fn with_repetition(self) -> Self {
        Self { is_perpetual: true, ..self }
    }

    const fn with_flat(self, source: FlatSource) -> Self {
        Self { flat_source: Some(source), ..self }
    }
}

pub(super) const OPEN_DOOR: Motion = Motion::new(Ceiling, Height::LowestNeighborCeiling, -4.0, 2.0);
pub(super) const CLOSE_DOOR: Motion = Motion::new(Ceiling, Own(Floor), 0.0, -2.0);
pub(super) const CYCLE_DOOR: Motion = OPEN_DOOR.with_return(Own(Floor), 150);
pub(super) const LOWER_FLOOR: Motion = Motion::new(Floor, Lowest(Floor), 0.0, -1.0);
pub(super) const RAISE_BY_TEXTURE: Motion = Motion::new(Floor, Height::ShortestTexture, 0.0, 1.0);
const RAISE_TO_NEXT: Motion = Motion::new(Floor, Height::NextHigherFloor, 0.0, 1.0);
const LIFT: Motion = LOWER_FLOOR.with_velocity(-4.0).with_return(Own(Floor), 105);
const LOWER_CEILING: Motion = Motion::new(Ceiling, Own(Floor), 8.0, -1.0);
const CRUSHER: Motion = LOWER_CEILING.with_return(Own(Ceiling), 0).with_repetition();

const fn raise_floor(distance: f64, speed: f64) -> Motion {
    Motion::new(Floor, Own(Floor), distance, speed)
}

/// The standard abbreviations: walk, switch, door or gun, and once or repeatable.
type Trigger = (Activation, bool);
const W1: Trigger = (Activation::Walk, false);
const WR: Trigger = (Activation::Walk, true);
const S1: Trigger = (Activation::Switch, false);
const SR: Trigger = (Activation::Switch, true);
const D1: Trigger = (Activation::Door, false);
const DR: Trigger = (Activation::Door, true);
const G1: Trigger = (Activation::Gun, false);
const GR: Trigger = (Activation::Gun, true);

/// Each action, and the line types that perform it.
#[rustfmt::skip]
const LINE_TYPES: &[(Action, &[(u16, Trigger)])] = &[
    // Doors
    (Move(CYCLE_DOOR), &[(1, DR), (26, DR), (27, DR), (28, DR), (4, W1), (90, WR), (29, S1), (63, SR)]),
    (Move(CYCLE_DOOR.with_velocity(8.0)), &[(117, DR), (108, W1), (105, WR), (111, S1), (114, SR)]),
    (Move(OPEN_DOOR), &[(31, D1), (32, D1), (33, D1), (34, D1), (2, W1), (86, WR), (103, S1), (61, SR), (46, GR)]),
    (Move(OPEN_DOOR.with_velocity(8.0)), &[(118, D1), (109, W1), (106, WR), (112, S1), (115, SR)]),
    (Move(OPEN_DOOR.with_velocity(8.0)), &[(133, S1), (135, S1), (137, S1), (99, SR), (134, SR), (136, SR)]),
    (Move(CLOSE_DOOR), &[(3, W1), (75, WR), (50, S1), (42, SR)]),
    (Move(CLOSE_DOOR.with_velocity(-8.0)), &[(110, W1), (107, WR), (113, S1), (116, SR)]),
    (Move(CLOSE_DOOR.with_return(Own(Ceiling), 1050)), &[(16, W1), (76, WR)]),
    // Lifts
    (Move(LIFT), &[(10, W1), (88, WR), (21, S1), (62, SR)]),
    (Move(LIFT.with_velocity(-8.0)), &[(121, W1), (120, WR), (122, S1), (123, SR)]),
    (Move(LOWER_FLOOR.with_return(Highest(Floor), 105).with_repetition()), &[(53, W1), (87, WR)]),
    (Stop(Floor), &[(54, W1), (89, WR)]),
    // Floors that move down
    (Move(LOWER_FLOOR), &[(38, W1), (82, WR), (23, S1), (60, SR)]),
    (Move(LOWER_FLOOR.with_flat(FlatSource::Neighbor)), &[(37, W1), (84, WR)]),
    (Move(Motion::new(Floor, HighestNeighborFloor, 0.0, -1.0)), &[(19, W1), (83, WR), (102, S1), (45, SR)]),
    (Move(Motion::new(Floor, AboveHighestNeighborFloor, 0.0, -4.0)), &[(36, W1), (98, WR), (71, S1), (70, SR)]),
    // Floors that move up
    (Move(Motion::new(Floor, Lowest(Ceiling), 0.0, 1.0)), &[(5, W1), (91, WR), (101, S1), (64, SR), (24, G1)]),
    (Move(Motion::new(Floor, Lowest(Ceiling), -8.0, 1.0)), &[(56, W1), (94, WR), (55, S1), (65, SR)]),
    (Move(RAISE_TO_NEXT), &[(119, W1), (128, WR), (18, S1), (69, SR)]),
    (Move(RAISE_TO_NEXT.with_velocity(4.0)), &[(130, W1), (129, WR), (131, S1), (132, SR)]),
    (Move(RAISE_TO_NEXT.with_velocity(0.5).with_flat(FlatSource::Trigger)), &[(22, W1), (95, WR), (20, S1), (68, SR), (47, G1)]),
    (Move(RAISE_BY_TEXTURE), &[(30, W1), (96, WR)]),
    (Move(raise_floor(24.0, 1.0)), &[(58, W1), (92, WR)]),
    (Move(raise_floor(24.0, 1.0).with_flat(FlatSource::Trigger)), &[(59, W1), (93, WR)]),
    (Move(raise_floor(24.0, 0.5).with_flat(FlatSource::Trigger)), &[(15, S1), (66, SR)]),
    (Move(raise_floor(32.0, 0.5).with_flat(FlatSource::Trigger)), &[(14, S1), (67, SR)]),
    (Move(raise_floor(512.0, 1.0)), &[(140, S1)]),
    (BuildStairs(raise_floor(8.0, 0.25)), &[(8, W1), (7, S1)]),
    (BuildStairs(raise_floor(16.0, 4.0)), &[(100, W1), (127, S1)]),
    (Donut, &[(9, S1)]),
    // Ceilings
    (Move(CLOSE_DOOR.with_velocity(-1.0)), &[(41, S1), (43, SR)]),
    (Move(LOWER_CEILING), &[(44, W1), (72, WR)]),
    (Move(Motion::new(Ceiling, Highest(Ceiling), 0.0, 1.0)), &[(40, W1)]),
    (Move(CRUSHER), &[(25, W1), (141, W1), (73, WR), (49, S1)]),
    (Move(CRUSHER.with_velocity(-2.0)), &[(6, W1), (77, WR)]),
    (Stop(Ceiling), &[(57, W1), (74, WR)]),
    // Lights
    (SetLight(Light::Level(35)), &[(35, W1), (79, WR), (139, SR)]),
    (SetLight(Light::Level(255)), &[(13, W1), (81, WR), (138, SR)]),
    (SetLight(Light::BrightestNeighbor), &[(12, W1), (80, WR)]),
    (SetLight(Light::DarkestNeighbor), &[(104, W1)]),
    (StartStrobe, &[(17, W1)]),
    // Teleports and exits
    (Teleport, &[(39, W1), (97, WR)]),
    (Exit { is_secret: false }, &[(52, W1), (11, S1)]),
    (Exit { is_secret: true }, &[(124, W1), (51, S1)]),
];

impl Special {
    /// Returns `None` for a type that is unknown, or that the player cannot activate.
    pub(super) fn from_line_type(line_type: u16) -> Option<Self> {
        let lock = match line_type {
            26 | 32 | 99 | 133 => Some(Key::Blue),
            27 | 34 | 136 | 137 => Some(Key::Gold),
            28 | 33 | 134 | 135 => Some(Key::Red),
            _ => None,
        };
        LINE_TYPES.iter().find_map(|&(action, triggers)| {
            let &(_, (activation, is_repeatable)) =
                triggers.iter().find(|(number, _)| *number == line_type)?;
            Some(Self { activation, is_repeatable, lock, action })
        })
    }
}
