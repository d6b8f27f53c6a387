//! Lighting that is derived from a map. A sector's light level is divided between ambient light, which keeps it
//! from being black, and lamps or the sun, which cast shadows.

use std::collections::HashMap;

use glam::Vec3;
use rayon::prelude::*;

use super::lamps::{LampKind, LampPlacer, PlacedLamp};
use super::line_grid::LineGrid;
use super::materials::{MaterialKey, MaterialSet, Usage};
use super::polygons::{Polygon, compute_area};
use super::sprites::SpriteSet;
use super::surface_detail::{SurfaceDetail, get_color, normalize_tint};
use super::surfaces::has_sky;
use crate::doom::viewpoint::to_scene_position;
use crate::doom::{Map, MapState};
use crate::scene::{Emitter, Falloff, Lamp, LightRole, SectorAmbient, Texture, linear_from_srgb};

/// The ambient light indoors and outdoors, relative to a sector's illuminance.
const INDOOR_AMBIENT: Vec3 = Vec3::new(0.4, 0.42, 0.48);
const OUTDOOR_AMBIENT: f32 = 0.55;
/// Relative to the mean illuminance of the outdoor sectors.
const SUN_COLOR: Vec3 = Vec3::new(2.0, 1.85, 1.6);
/// Parallel to neither the axes nor the diagonals, which most walls follow.
const SUN_DIRECTION: Vec3 = Vec3::new(0.52, -0.34, 0.78);
/// In radians.
const SUN_RADIUS: f32 = 0.025;
/// The weight of the sky's color in the light outdoors.
const SKY_TINT_WEIGHT: f32 = 0.3;
const LAMP_RADIUS: f32 = 6.0;
/// The number of times that a lamp's intensity halves within its range.
const HALVINGS_PER_RANGE: f32 = 3.7;

pub(super) struct TracedLighting {
    pub details: HashMap<MaterialKey, SurfaceDetail>,
    /// `None` if the map has no sky.
    pub sun: Option<Lamp>,
    outdoor_ambient: Vec3,
    lamps: Vec<(PlacedLamp, String)>,
}

/// The linear factor that makes a texture about as bright as Doom does at a distance of 200 units. Low levels,
/// which Doom shows as black, are raised.
pub(super) fn compute_illuminance(level: u8) -> f32 {
    (0.22 + 0.9 * (f32::from(level) / 255.0).powf(1.4)).powf(2.2)
}

/// The mean sRGB color of the first `row_count` rows.
pub(super) fn compute_mean_color(texture: &Texture, row_count: usize) -> Vec3 {
    let texels = texture.image().pixels().take(row_count * texture.image().width() as usize);
    let count = texels.len();
    texels.map(get_color).sum::<Vec3>() / count as f32
}

impl TracedLighting {
    pub(super) fn new(
        map: &Map,
        materials: &MaterialSet,
        polygons: &[Vec<Polygon>],
        sprites: &SpriteSet,
    ) -> Self {
        let keys: Vec<_> = materials.keys().filter(|key| key.usage != Usage::Sky).collect();
        let derive_detail = |key: MaterialKey| (key, SurfaceDetail::new(key, key.get_texture(&map.graphics)));
        let details = keys.into_par_iter().map(derive_detail).collect();
        let lamps =
            LampPlacer { map, details: &details, lines: LineGrid::new(map) }.place_lamps(polygons, sprites);
        let format_name = |lamp: &PlacedLamp| match lamp.kind {
            LampKind::Thing(index) => format!("Lamp of thing {index}"),
            _ => format!("Lamp at {:.0}, {:.0} in sector {}", lamp.position.x, lamp.position.y, lamp.sector),
        };
        let sky_color = linear_from_srgb(compute_mean_color(MaterialKey::SKY.get_texture(&map.graphics), 64));
        let sky_tint = Vec3::ONE.lerp(normalize_tint(sky_color), SKY_TINT_WEIGHT);
        let sun = measure_outdoor_illuminance(map, polygons).map(|illuminance| Lamp {
            radius: SUN_RADIUS,
            role: LightRole::Environment,
            ..Lamp::sun("Sun", SUN_DIRECTION, SUN_COLOR * sky_tint.lerp(Vec3::ONE, 0.5) * illuminance)
        });
        let lamps = lamps.into_iter().map(|lamp| (lamp, format_name(&lamp))).collect();
        Self { details, sun, outdoor_ambient: OUTDOOR_AMBIENT * sky_tint, lamps }
    }

    /// `levels` has the current light level of each sector.
    pub(super) fn build_ambient(&self, map: &Map, levels: &[u8]) -> Vec<SectorAmbient> {
        let sectors = map.sectors.iter().zip(levels).map(|(sector, &level)| {
            let illuminance = compute_illuminance(level);
            SectorAmbient {
                radiance: illuminance * if has_sky(sector) { self.outdoor_ambient } else { INDOOR_AMBIENT },
                emission_scale: (0.25 + 1.5 * illuminance).min(1.0),
            }
        });
        sectors.collect()
    }

    /// The point lights. They move with their sector's floor.
    pub(super) fn build_lamps(
        &self,
        map: &Map,
        state: &MapState,
        levels: &[u8],
    ) -> impl Iterator<Item = Lamp> {
        self.lamps.iter().map(move |(lamp, name)| {
            let (initial, current) = (&map.sectors[lamp.sector], &state.sectors[lamp.sector]);
            let intensity = match lamp.kind {
                LampKind::Thing(index) => f32::from(!state.removed_things.contains(&index)),
                LampKind::Molten => f32::from(current.floor_flat == initial.floor_flat),
                LampKind::Room => {
                    compute_illuminance(levels[lamp.sector]) / compute_illuminance(initial.light_level)
                }
            };
            let z = lamp.position.z + current.floor_height - initial.floor_height;
            let emitter = Emitter::Point {
                position: to_scene_position(
                    lamp.position.with_z(z.min(current.ceiling_height - f64::from(LAMP_RADIUS))),
                ),
                falloff: Falloff::Exponential(lamp.range / HALVINGS_PER_RANGE),
                range: Some(lamp.range),
                spot_cone: None,
            };
            Lamp {
                name: name.clone(),
                color: lamp.color * intensity,
                emitter,
                radius: LAMP_RADIUS,
                role: LightRole::Scene,
            }
        })
    }
}

/// The mean over the area under the sky, if there is any.
fn measure_outdoor_illuminance(map: &Map, polygons: &[Vec<Polygon>]) -> Option<f32> {
    let (mut sum, mut total_area) = (0.0, 0.0);
    for (sector, polygons) in map.sectors.iter().zip(polygons).filter(|(sector, _)| has_sky(sector)) {
        let area = polygons.iter().map(|polygon| compute_area(polygon)).sum::<f64>() as f32;
        (sum, total_area) = (sum + area * compute_illuminance(sector.light_level), total_area + area);
    }
    (total_area > 0.0).then(|| sum / total_area)
}
