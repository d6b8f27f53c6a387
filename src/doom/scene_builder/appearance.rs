//! The materials and lights of a map at one tic. Changing them rebuilds no geometry.

use std::collections::HashMap;
use std::sync::Arc;

use super::blinking::BlinkingLights;
use super::materials::{MaterialKey, MaterialSet};
use super::sprites::SpriteSet;
use super::traced_lighting::{TracedLighting, compute_mean_color};
use crate::doom::{Map, MapState};
use crate::scene::{LightRole, Scene, SectorLighting, SectorLights, linear_from_srgb};

/// The sky above its texture has the mean color of this many of its top rows.
const ZENITH_ROW_COUNT: usize = 8;

pub(super) struct Appearance {
    pub map: Arc<Map>,
    pub materials: MaterialSet,
    pub sprites: SpriteSet,
    blinking_lights: BlinkingLights,
}

impl Appearance {
    pub(super) fn new(map: Arc<Map>, has_sprites: bool) -> Self {
        Self {
            materials: MaterialSet::new(&map),
            sprites: if has_sprites { SpriteSet::new(&map) } else { SpriteSet::default() },
            blinking_lights: BlinkingLights::new(&map),
            map,
        }
    }

    /// Replaces the map's materials and lamps in `scene`, and keeps what scene setup has added. `traced` is
    /// `None` for classic lighting.
    pub(super) fn apply_to_scene(
        &self,
        scene: &mut Scene,
        state: &MapState,
        traced: Option<&TracedLighting>,
    ) {
        let (map, no_details) = (&*self.map, HashMap::new());
        let details = traced.map_or(&no_details, |traced| &traced.details);
        let materials = self.materials.build_materials(&map.graphics, state.tic, details);
        let mut materials: Vec<_> = materials.chain(self.sprites.build_materials(state.tic)).collect();
        materials.extend(scene.materials.drain(..).skip(materials.len()));
        scene.materials = materials;

        let levels = self.blinking_lights.compute_levels(state);
        let zenith = compute_mean_color(MaterialKey::SKY.get_texture(&map.graphics), ZENITH_ROW_COUNT);
        scene.background = if traced.is_some() { linear_from_srgb(zenith) } else { zenith };
        let model = match traced {
            None => SectorLights::Diminished(levels.iter().map(|level| level / 16).collect()),
            Some(traced) => {
                scene.lamps.retain(|lamp| lamp.role != LightRole::Scene);
                scene.lamps.extend(traced.build_lamps(map, state, &levels));
                SectorLights::Ambient(traced.build_ambient(map, &levels))
            }
        };
        scene.sector_lighting =
            Some(Arc::new(SectorLighting { model, sky_material: MaterialSet::SKY_INDEX }));
    }
}
