//! Collision of the player, an axis-aligned box, with linedefs and solid things.

use glam::{DVec2, DVec3};

use crate::doom::{Linedef, Map, MapState, Side};

/// Half the side of the player's box.
pub(super) const PLAYER_RADIUS: f64 = 16.0;
pub(super) const PLAYER_HEIGHT: f64 = 56.0;
const MAX_STEP_HEIGHT: f64 = 24.0;
/// The depth to which boxes may overlap without touching, so that rounding never stops a slide along a wall.
const CONTACT_TOLERANCE: f64 = 1.0 / 128.0;
/// One slide along each wall of a corner, and a move to contact.
const MAX_SWEEP_COUNT: usize = 3;

/// The vertical extent of free space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Opening {
    pub floor: f64,
    pub ceiling: f64,
}

impl Opening {
    fn from_sector(state: &MapState, sector: usize) -> Self {
        Self { floor: state.sectors[sector].floor_height, ceiling: state.sectors[sector].ceiling_height }
    }

    /// Returns `None` for a one-sided line.
    pub(super) fn from_linedef(map: &Map, state: &MapState, linedef: &Linedef) -> Option<Self> {
        let find_opening = |side| Some(Self::from_sector(state, map.get_sector(linedef, side)?));
        Some(find_opening(Side::Front)?.compute_overlap(find_opening(Side::Back)?))
    }

    fn compute_overlap(self, other: Self) -> Self {
        Self { floor: self.floor.max(other.floor), ceiling: self.ceiling.min(other.ceiling) }
    }

    pub(super) fn height(self) -> f64 {
        self.ceiling - self.floor
    }

    /// The height nearest to `z` at which the player's feet can be.
    pub(super) fn clamp_feet(self, z: f64) -> f64 {
        z.min(self.ceiling - PLAYER_HEIGHT).max(self.floor)
    }

    /// Whether the player fits, or at least has as much space as in `previous`.
    pub(super) fn has_clearance(self, previous: Self) -> bool {
        self.height() >= previous.height().min(PLAYER_HEIGHT)
    }
}

/// The positions of the player's center at which the player overlaps a line or a box: their Minkowski sum.
#[derive(Clone, Copy, Debug)]
pub(super) struct Collider {
    center: DVec2,
    /// The unit normal and half-width of each slab. The collider is their intersection.
    slabs: [(DVec2, f64); 3],
}

impl Collider {
    pub(super) fn from_box(center: DVec2, half_size: DVec2) -> Self {
        let extent = half_size + PLAYER_RADIUS;
        Self { center, slabs: [(DVec2::X, extent.x), (DVec2::Y, extent.y), (DVec2::Y, extent.y)] }
    }

    fn from_line([start, end]: [DVec2; 2]) -> Self {
        let mut collider = Self::from_box(start.midpoint(end), (end - start).abs() / 2.0);
        let normal = (end - start).perp().normalize_or(DVec2::X);
        collider.slabs[2] = (normal, PLAYER_RADIUS * normal.abs().element_sum());
        collider
    }

    /// Returns the distance of `point` outside the farthest slab, negative inside the collider, and the outward
    /// normal there.
    fn compute_separation(&self, point: DVec2) -> (f64, DVec2) {
        let separations = self.slabs.map(|(normal, half_width)| {
            let distance = normal.dot(point - self.center);
            (distance.abs() - half_width, normal * distance.signum())
        });
        separations.into_iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
    }

    pub(super) fn contains(&self, point: DVec2) -> bool {
        self.compute_separation(point).0 < -CONTACT_TOLERANCE
    }

    /// Returns the fraction of `motion` at which `origin` makes contact, and the outward normal. From inside, only
    /// motion that goes deeper is blocked.
    fn intersect_motion(&self, origin: DVec2, motion: DVec2) -> Option<(f64, DVec2)> {
        let (separation, normal) = self.compute_separation(origin);
        if separation < -CONTACT_TOLERANCE {
            return (normal.dot(motion) < -1e-9).then_some((0.0, normal));
        }
        let (mut t_min, mut t_max, mut contact) = (f64::NEG_INFINITY, 1.0_f64, None);
        for (normal, half_width) in self.slabs {
            let normal = normal * -normal.dot(motion).signum();
            let (distance, speed) = (normal.dot(origin - self.center), normal.dot(motion).abs());
            let t_entry = (distance - half_width + CONTACT_TOLERANCE) / speed;
            if t_entry > t_min {
                (t_min, contact) = (t_entry, Some((((distance - half_width) / speed).max(0.0), normal)));
            }
            t_max = t_max.min((distance + half_width - CONTACT_TOLERANCE) / speed);
        }
        contact.filter(|_| (0.0..t_max).contains(&t_min))
    }
}

/// The linedefs and solid things near a point.
pub(super) struct Neighborhood<'a> {
    map: &'a Map,
    /// Each with its index in [`Map::linedefs`].
    lines: Vec<(usize, Collider)>,
    things: Vec<Collider>,
}

impl<'a> Neighborhood<'a> {
    /// Gathers all that the player can touch within `max_distance` of `center`.
    pub(super) fn new(
        map: &'a Map,
        solid_things: impl Iterator<Item = Collider>,
        center: DVec2,
        max_distance: f64,
    ) -> Self {
        let extent = max_distance + PLAYER_RADIUS;
        let lines = map.linedefs.iter().map(|linedef| map.get_endpoints(linedef)).enumerate();
        let lines = lines.filter(|(_, endpoints)| compute_bounds_distance(*endpoints, center) <= extent);
        Self {
            map,
            lines: lines.map(|(index, endpoints)| (index, Collider::from_line(endpoints))).collect(),
            things: solid_things.filter(|thing| thing.compute_separation(center).0 <= max_distance).collect(),
        }
    }

    /// The indices of the linedefs that the player overlaps at `position`.
    pub(super) fn find_touched_lines(&self, position: DVec2) -> impl Iterator<Item = usize> {
        self.lines.iter().filter(move |(_, collider)| collider.contains(position)).map(|(index, _)| *index)
    }

    /// The highest floor and the lowest ceiling of the sectors that the player overlaps at `position`.
    pub(super) fn find_opening(&self, state: &MapState, position: DVec2) -> Opening {
        self.find_touched_lines(position)
            .filter_map(|index| Opening::from_linedef(self.map, state, &self.map.linedefs[index]))
            .fold(Opening::from_sector(state, self.map.find_sector(position)), Opening::compute_overlap)
    }

    /// Whether `position` is inside the map, and the player can stand there.
    pub(super) fn is_free(&self, state: &MapState, position: DVec2) -> bool {
        let (map, opening) = (self.map, self.find_opening(state, position));
        let mut segs = map.segs[map.subsectors[map.find_subsector(position)].segs.clone()].iter();
        segs.all(|seg| find_side(map.get_seg_line(seg), position) == Side::Front)
            && opening.height() >= PLAYER_HEIGHT
            && !self.find_obstacles(state, opening.floor, opening).any(|collider| collider.contains(position))
    }

    /// What blocks a player whose feet are at `z` in `current`. As in Doom, things are infinitely tall.
    fn find_obstacles(&self, state: &MapState, z: f64, current: Opening) -> impl Iterator<Item = &Collider> {
        let is_passable = move |linedef: &Linedef| {
            let opening =
                Opening::from_linedef(self.map, state, linedef).map(|line| line.compute_overlap(current));
            opening.is_some_and(|opening| {
                opening.floor <= z + MAX_STEP_HEIGHT
                    && Opening { floor: opening.floor.max(z), ..opening }
                        .has_clearance(Opening { floor: z, ..current })
            }) && !linedef.has_flag(Linedef::BLOCKING)
        };
        let lines = self.lines.iter().filter(move |(index, _)| !is_passable(&self.map.linedefs[*index]));
        lines.map(|(_, collider)| collider).chain(&self.things)
    }

    /// Moves `feet` horizontally by `motion`, sliding along obstacles. Returns the new position, and removes the
    /// blocked components from `velocity`.
    pub(super) fn move_and_slide(
        &self,
        state: &MapState,
        feet: DVec3,
        mut motion: DVec2,
        velocity: &mut DVec2,
    ) -> DVec2 {
        let (mut position, current) = (feet.truncate(), self.find_opening(state, feet.truncate()));
        let obstacles: Vec<_> = self.find_obstacles(state, feet.z, current).collect();
        for _ in 0..MAX_SWEEP_COUNT {
            let contacts =
                obstacles.iter().filter_map(|collider| collider.intersect_motion(position, motion));
            let Some((fraction, normal)) = contacts.min_by(|a, b| a.0.total_cmp(&b.0)) else {
                position += motion;
                break;
            };
            position += motion * fraction;
            motion = (motion * (1.0 - fraction)).reject_from_normalized(normal);
            *velocity -= normal * normal.dot(*velocity).min(0.0);
        }
        // One line's floor and another's ceiling can leave too little space, although each line is passable.
        if self.find_opening(state, position).has_clearance(current) { position } else { feet.truncate() }
    }
}

/// The Chebyshev distance from `point` to the bounding box of `start` and `end`.
pub(super) fn compute_bounds_distance([start, end]: [DVec2; 2], point: DVec2) -> f64 {
    (point.clamp(start.min(end), start.max(end)) - point).abs().max_element()
}

/// The side of the line through `start` and `end` that contains `point`. The line belongs to its front.
pub(super) fn find_side([start, end]: [DVec2; 2], point: DVec2) -> Side {
    if (end - start).perp_dot(point - start) > 0.0 { Side::Back } else { Side::Front }
}

/// Returns the distance along the unit vector `direction` from `origin` to the segment from `start` to `end`.
pub(super) fn intersect_segment([start, end]: [DVec2; 2], origin: DVec2, direction: DVec2) -> Option<f64> {
    let determinant = direction.perp_dot(end - start);
    let distance = (start - origin).perp_dot(end - start) / determinant;
    let fraction = (start - origin).perp_dot(direction) / determinant;
    (distance >= 0.0 && (0.0..=1.0).contains(&fraction)).then_some(distance)
}
