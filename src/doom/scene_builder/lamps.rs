//! Places lamps where a map suggests them: in luminous things, at light fixtures, above molten floors, and in
//! the open space of rooms.

use std::collections::HashMap;

use glam::{DVec2, DVec3, Vec3};
use rayon::prelude::*;

use super::line_grid::{LineGrid, SpatialHash};
use super::materials::{MaterialKey, Usage};
use super::polygons::{Polygon, compute_area, compute_center, compute_extent};
use super::sprites::{PlacedThing, Sprite, SpriteSet};
use super::surface_detail::{Glow, GlowKind, SurfaceDetail, get_color, normalize_tint};
use super::surfaces::has_sky;
use super::traced_lighting::compute_illuminance;
use crate::doom::{Map, MapState, Side};
use crate::scene::linear_from_srgb;

const MAX_LAMP_COUNT: usize = 4096;
/// The least distance between the candidate positions in a large polygon.
const LATTICE_STEP: f64 = 96.0;
/// A larger map gets a coarser lattice.
const MAX_LATTICE_SIDE: f64 = 192.0;
/// A lamp needs this much space to the nearest wall, and gains nothing from more than the maximum.
const MIN_CLEARANCE: f64 = 12.0;
const MAX_CLEARANCE: f64 = 96.0;
const MIN_ROOM_HEIGHT: f64 = 48.0;
/// Relative to the illuminance around the lamp.
const ROOM_INTENSITY: f32 = 4.2;
const ROOM_RANGE: f32 = 312.0;
const FLAME_INTENSITY: f32 = 3.2;
const MOLTEN_INTENSITY: f32 = 1.2;
const MOLTEN_RANGE: f32 = 232.0;
/// Luminous things that are closer than this divide their light.
const CLUSTER_RADIUS: f64 = 192.0;
const ROOM_TINT: Vec3 = Vec3::new(1.0, 0.9, 0.76);

/// Lamps are spaced only from those of the same kind.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum LampKind {
    /// Belongs to this element of [`Map::things`].
    Thing(usize),
    Molten,
    /// Follows its sector's light level.
    Room,
}

#[derive(Clone, Copy)]
pub(super) struct PlacedLamp {
    pub kind: LampKind,
    pub sector: usize,
    /// In map units, with the sector at its initial height.
    pub position: DVec3,
    pub color: Vec3,
    pub range: f32,
}

struct Candidate {
    lamp: PlacedLamp,
    priority: f64,
    /// The candidate is dropped if it can see a lamp within this distance.
    spacing: f64,
}

pub(super) struct LampPlacer<'a> {
    pub map: &'a Map,
    pub details: &'a HashMap<MaterialKey, SurfaceDetail>,
    pub lines: LineGrid,
}

impl LampPlacer<'_> {
    pub(super) fn place_lamps(&self, polygons: &[Vec<Polygon>], sprites: &SpriteSet) -> Vec<PlacedLamp> {
        let [min, max] = compute_extent(polygons.iter().flatten().flatten().copied());
        let step = LATTICE_STEP.max((max - min).max_element() / MAX_LATTICE_SIDE);
        let in_sectors = polygons.par_iter().enumerate().flat_map_iter(|(sector, polygons)| {
            let points = polygons.iter().flat_map(move |polygon| sample_polygon(polygon, step));
            points.flat_map(move |point| {
                [self.propose_ceiling_lamp(sector, point), self.propose_molten_lamp(sector, point)]
            })
        });
        let mut candidates: Vec<Candidate> = in_sectors.flatten().collect();
        candidates.extend(self.propose_wall_lamps());
        candidates.extend(self.propose_thing_lamps(sprites));
        candidates.sort_by(|a, b| b.priority.total_cmp(&a.priority));
        let mut lamps = self.select_candidates(candidates);
        let is_flame = |lamp: &&PlacedLamp| matches!(lamp.kind, LampKind::Thing(_));
        let flames = Vec::from_iter(lamps.iter().filter(is_flame).map(|lamp| lamp.position));
        for lamp in &mut lamps {
            let neighbors = flames.iter().filter(|flame| flame.distance(lamp.position) < CLUSTER_RADIUS);
            lamp.color *= match lamp.kind {
                LampKind::Thing(_) => (neighbors.count() as f32).powf(-0.7),
                LampKind::Molten => 1.0,
                LampKind::Room => self.estimate_illuminance(lamp),
            };
        }
        lamps
    }

    fn select_candidates(&self, candidates: Vec<Candidate>) -> Vec<PlacedLamp> {
        let mut placed = SpatialHash::<PlacedLamp>::new();
        let selected = candidates.into_iter().filter_map(|Candidate { lamp, spacing, .. }| {
            let center = lamp.position.truncate();
            let is_redundant = placed.find_items(center - spacing, center + spacing).any(|other| {
                std::mem::discriminant(&other.kind) == std::mem::discriminant(&lamp.kind)
                    && other.position.distance(lamp.position) < spacing
                    && self.lines.is_visible(other.position, lamp.position)
            });
            (!is_redundant).then_some(lamp).inspect(|&lamp| placed.insert_item(center, lamp))
        });
        selected.take(MAX_LAMP_COUNT).collect()
    }

    /// Combines the level of the lamp's sector with those around it, so that a small bright sector does not
    /// flood a dark room.
    fn estimate_illuminance(&self, lamp: &PlacedLamp) -> f32 {
        let get_illuminance = |sector: usize| compute_illuminance(self.map.sectors[sector].light_level);
        let ring =
            (0..8).map(|index| DVec2::from_angle(0.3 + f64::from(index) * std::f64::consts::FRAC_PI_4));
        let points = ring.map(|direction| lamp.position + direction.extend(0.0) * MAX_CLEARANCE);
        let sectors = points
            .filter(|&point| self.lines.is_visible(lamp.position, point))
            .map(|point| self.map.find_sector(point.truncate()));
        let values: Vec<f32> = sectors.chain([lamp.sector]).map(get_illuminance).collect();
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        mean.powf(0.7) * get_illuminance(lamp.sector).powf(0.3)
    }

    fn find_glow(&self, key: MaterialKey, kind: GlowKind) -> Option<&Glow> {
        self.details.get(&key)?.glow.as_ref().filter(|glow| glow.kind == kind)
    }

    fn propose_room_lamp(&self, sector: usize, position: DVec3, fixture: Option<&Glow>) -> Option<Candidate> {
        let clearance = self.lines.measure_clearance(position, MAX_CLEARANCE);
        let color = ROOM_INTENSITY * fixture.map_or(ROOM_TINT, |glow| glow.tint.lerp(ROOM_TINT, 0.45));
        let (bonus, spacing) = if fixture.is_some() { (128.0, 200.0) } else { (0.0, 280.0) };
        (clearance >= MIN_CLEARANCE).then(|| Candidate {
            lamp: PlacedLamp { kind: LampKind::Room, sector, position, color, range: ROOM_RANGE },
            priority: f64::from(self.map.sectors[sector].light_level) + clearance + bonus,
            spacing,
        })
    }

    fn propose_ceiling_lamp(&self, index: usize, point: DVec2) -> Option<Candidate> {
        let sector = &self.map.sectors[index];
        let height = sector.ceiling_height - sector.floor_height;
        if has_sky(sector) || height < MIN_ROOM_HEIGHT {
            return None;
        }
        let fixture = self.find_glow(MaterialKey::from_flat(sector.ceiling_flat), GlowKind::Fixture);
        let elevation =
            if fixture.is_some() { (height - 28.0).min(176.0) } else { (0.62 * height).min(128.0) };
        self.propose_room_lamp(index, point.extend(sector.floor_height + elevation), fixture)
    }

    fn propose_wall_lamps(&self) -> impl Iterator<Item = Candidate> {
        self.map.linedefs.iter().filter(|linedef| linedef.back.is_none()).filter_map(|linedef| {
            let name = self.map.sidedefs[linedef.front].middle?;
            let fixture = self.find_glow(
                MaterialKey { usage: Usage::Wall, name, is_scrolling: false },
                GlowKind::Fixture,
            )?;
            let (index, [start, end]) =
                (self.map.get_sector(linedef, Side::Front)?, self.map.get_endpoints(linedef));
            let sector = &self.map.sectors[index];
            let center = start.midpoint(end).extend(sector.floor_height.midpoint(sector.ceiling_height));
            let normal = -(end - start).try_normalize()?.perp().extend(0.0);
            let position = center + normal * 2.0 * MIN_CLEARANCE;
            let is_inside =
                sector.floor_height < center.z && self.lines.is_visible(center + normal, position);
            self.propose_room_lamp(index, position, Some(fixture)).filter(|_| is_inside)
        })
    }

    fn propose_molten_lamp(&self, index: usize, point: DVec2) -> Option<Candidate> {
        let sector = &self.map.sectors[index];
        let glow = self.find_glow(MaterialKey::from_flat(sector.floor_flat), GlowKind::Molten)?;
        let position = point.extend(sector.floor_height + 40.0);
        let clearance = self.lines.measure_clearance(position, MAX_CLEARANCE);
        let lamp = PlacedLamp {
            kind: LampKind::Molten,
            sector: index,
            position,
            color: MOLTEN_INTENSITY * glow.tint,
            range: MOLTEN_RANGE,
        };
        (clearance >= MIN_CLEARANCE && position.z < sector.ceiling_height).then_some(Candidate {
            lamp,
            priority: clearance,
            spacing: 224.0,
        })
    }

    fn propose_thing_lamps(&self, sprites: &SpriteSet) -> Vec<Candidate> {
        let (flames, state): (Vec<_>, _) =
            (sprites.sprites.iter().map(measure_flame).collect(), MapState::new(self.map));
        let propose_lamp = |thing: &PlacedThing| {
            let (tint, elevation, size) = flames[thing.sprite]?;
            let z = sprites.sprites[thing.sprite].compute_height(&state.sectors[thing.sector]) + elevation;
            let (kind, position) = (LampKind::Thing(thing.index), thing.position.extend(z));
            let lamp = PlacedLamp {
                kind,
                sector: thing.sector,
                position,
                color: FLAME_INTENSITY * size * tint,
                range: 88.0 + 176.0 * size,
            };
            Some(Candidate { lamp, priority: 1000.0 + f64::from(size), spacing: 80.0 })
        };
        sprites.things.iter().filter_map(propose_lamp).collect()
    }
}

/// The tint, the height and the relative size of the bright part of a luminous sprite.
fn measure_flame(sprite: &Sprite) -> Option<(Vec3, f64, f32)> {
    /// The number of fully bright texels of a large flame.
    const FULL_WEIGHT: f32 = 100.0;
    let (mut color, mut row_sum, mut weight_sum) = (Vec3::ZERO, 0.0, 0.0);
    for (_, row, texel) in sprite.frames[0].image().enumerate_pixels() {
        let weight = get_color(texel).max_element().powi(6);
        color += linear_from_srgb(get_color(texel)) * weight;
        (row_sum, weight_sum) = (row_sum + row as f32 * weight, weight_sum + weight);
    }
    (sprite.is_luminous() && weight_sum > 0.0).then(|| {
        let elevation = (sprite.corner.y - f64::from(row_sum / weight_sum)).max(MIN_CLEARANCE);
        (
            normalize_tint(color).lerp(Vec3::ONE, 0.08),
            elevation,
            (weight_sum / FULL_WEIGHT).sqrt().clamp(0.3, 1.0),
        )
    })
}

/// The center of `polygon` unless it is a sliver, and the points of a square lattice that are inside it.
fn sample_polygon(polygon: &Polygon, step: f64) -> impl Iterator<Item = DVec2> {
    let [first, last] =
        compute_extent(polygon.iter().copied()).map(|corner| (corner / step).floor().as_ivec2());
    let lattice = (first.y + 1..=last.y)
        .flat_map(move |y| (first.x + 1..=last.x).map(move |x| DVec2::new(x.into(), y.into()) * step));
    let is_inside = |point: &DVec2| {
        polygon
            .iter()
            .zip(polygon.iter().cycle().skip(1))
            .all(|(&start, &end)| (end - start).perp_dot(*point - start) >= 0.0)
    };
    let center = (compute_area(polygon) >= MIN_CLEARANCE * MIN_CLEARANCE).then(|| compute_center(polygon));
    center.into_iter().chain(lattice.filter(is_inside))
}
