//! Converts a map to a [`Scene`]. Its objects are the sectors, and its materials the textures, flats and sprites.

mod appearance;
mod blinking;
mod groups;
mod lamps;
mod line_grid;
mod materials;
mod polygons;
mod sprites;
mod surface_detail;
mod surfaces;
mod traced_lighting;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Affine3A;

use super::game::predict_movable_sectors;
use super::{Map, MapState, Sector, TICS_PER_SECOND, Viewpoint};
use crate::scene::{Animation, Camera, Geometry, Instance, Scene, SceneScript, ToneMapping};
use appearance::Appearance;
use groups::Grouping;
use polygons::{Polygon, build_polygons};
use surfaces::SurfaceBuilder;
use traced_lighting::TracedLighting;

/// Adjacent surfaces overlap by this fraction of the map's largest coordinate, which is four `f32` ULPs.
const RELATIVE_OVERLAP: f64 = 1.0 / (1 << 21) as f64;
/// The range of ambient occlusion.
const OCCLUSION_DISTANCE: f32 = 56.0;
/// A common multiple of the periods of the standard animations of three and four frames.
const ANIMATION_PERIOD_TICS: u32 = 96;

/// How a map is lit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Lighting {
    /// As in Doom: by each sector's light level, which diminishes with distance.
    #[default]
    Classic,
    /// By a sun, a sky and lamps that are derived from the map, with shadows and reflections.
    Traced,
}

/// Builds the scenes of one map. Successive scenes share all geometry that has not changed.
pub struct SceneBuilder {
    appearance: Arc<Appearance>,
    /// Derived when it is first needed.
    traced_lighting: Option<Arc<TracedLighting>>,
    /// By sector.
    polygons: Vec<Vec<Polygon>>,
    overlap: f64,
    sky_height: f64,
    is_movable: Vec<bool>,
    grouping: Grouping,
    /// Parallel to the groups; `None` if it is out of date.
    geometries: Vec<Option<Arc<Geometry>>>,
    sprite_geometries: Vec<Arc<Geometry>>,
    /// The state that `geometries` shows.
    shown_sectors: Vec<Sector>,
    shown_switches: BTreeSet<usize>,
}

impl SceneBuilder {
    /// Prepares the geometry of `map`. Without `has_sprites` its things are omitted.
    pub fn new(map: Arc<Map>, has_sprites: bool) -> Self {
        let heights = || map.sectors.iter().flat_map(|sector| [sector.floor_height, sector.ceiling_height]);
        let coordinates = map.vertices.iter().flat_map(|vertex| vertex.to_array()).chain(heights());
        let overlap = RELATIVE_OVERLAP * coordinates.map(f64::abs).fold(1.0, f64::max);
        let sky_height = heights().fold(f64::MIN, f64::max);
        let is_movable = predict_movable_sectors(&map);
        let grouping = Grouping::new(&map, &is_movable);
        let appearance = Arc::new(Appearance::new(map.clone(), has_sprites));
        let sprite_geometries = appearance.sprites.build_geometries(appearance.materials.keys().len());
        Self {
            traced_lighting: None,
            polygons: build_polygons(&map, overlap),
            overlap,
            sky_height,
            geometries: vec![None; grouping.groups.len()],
            sprite_geometries,
            shown_sectors: resolve_sectors(&map, &MapState::new(&map), &grouping),
            shown_switches: BTreeSet::new(),
            is_movable,
            grouping,
            appearance,
        }
    }

    /// Builds the scene of `state`, whose sprites face `camera`.
    ///
    /// # Panics
    ///
    /// If `state` belongs to another map.
    pub fn build_scene(&mut self, state: &MapState, camera: Camera, lighting: Lighting) -> Scene {
        self.invalidate_geometries(state);
        let appearance = self.appearance.clone();
        let mut scene = Scene { title: Some(appearance.map.name.to_string()), camera, ..Scene::default() };
        for index in 0..self.geometries.len() {
            let geometry = self.geometries[index].take().unwrap_or_else(|| self.build_geometry(index));
            scene.geometries.push(self.geometries[index].insert(geometry).clone());
            scene.instances.push(Instance {
                geometry: index,
                world_from_object: Affine3A::IDENTITY,
                object: None,
            });
        }
        Arc::<Animation>::make_mut(&mut scene.animation).movable_geometries = 1..self.geometries.len();
        scene.instances.extend(appearance.sprites.build_instances(state, self.geometries.len()));
        scene.geometries.extend_from_slice(&self.sprite_geometries);
        (0..state.sectors.len()).for_each(|index| _ = scene.add_object(format!("Sector {index}"), None));
        let traced = self.derive_lighting(lighting);
        if let Some(traced) = &traced {
            scene.tone_mapping = ToneMapping::LinearWithoutToe { exposure: 1.0 };
            scene.occlusion_distance = OCCLUSION_DISTANCE;
            scene.lamps.extend(traced.sun.clone());
        }
        appearance.apply_to_scene(&mut scene, state, traced.as_deref());
        scene.orient_sprites(&camera);
        scene
    }

    /// Builds the view from the player's start at tic 0. [`Scene::at`] animates its textures and lights.
    pub fn build_start_scene(&mut self, lighting: Lighting) -> Scene {
        let (appearance, traced) = (self.appearance.clone(), self.derive_lighting(lighting));
        let camera = Viewpoint::from_start(&appearance.map).to_camera(Viewpoint::DEFAULT_FOV);
        let state = MapState::new(&appearance.map);
        let mut scene = self.build_scene(&state, camera, lighting);
        let animation = Arc::make_mut(&mut scene.animation);
        animation.set_min_duration(ANIMATION_PERIOD_TICS as f32 / TICS_PER_SECOND as f32);
        animation.script = Some(SceneScript(Arc::new(move |scene: &mut Scene, seconds: f32| {
            let tic = (seconds * TICS_PER_SECOND as f32).round() as u32;
            appearance.apply_to_scene(scene, &MapState { tic, ..state.clone() }, traced.as_deref());
        })));
        scene
    }

    fn derive_lighting(&mut self, lighting: Lighting) -> Option<Arc<TracedLighting>> {
        let Appearance { map, materials, sprites, .. } = &*self.appearance;
        let derive = || Arc::new(TracedLighting::new(map, materials, &self.polygons, sprites));
        (lighting == Lighting::Traced).then(|| self.traced_lighting.get_or_insert_with(derive).clone())
    }

    /// Discards the geometries that differ in `state`. A static sector that has changed becomes movable.
    fn invalidate_geometries(&mut self, state: &MapState) {
        let map = &self.appearance.map;
        let mut sectors = resolve_sectors(map, state, &self.grouping);
        let mut needs_regrouping = false;
        for index in (0..sectors.len()).filter(|&index| sectors[index] != self.shown_sectors[index]) {
            self.grouping.groups_by_sector[index].iter().for_each(|&group| self.geometries[group] = None);
            needs_regrouping |= !std::mem::replace(&mut self.is_movable[index], true);
        }
        for &linedef in state.switched_linedefs.symmetric_difference(&self.shown_switches) {
            self.geometries[self.grouping.group_by_linedef[linedef]] = None;
        }
        if needs_regrouping {
            self.grouping = Grouping::new(map, &self.is_movable);
            self.geometries = vec![None; self.grouping.groups.len()];
            sectors = resolve_sectors(map, state, &self.grouping);
        }
        (self.shown_sectors, self.shown_switches) = (sectors, state.switched_linedefs.clone());
    }

    fn build_geometry(&self, group_index: usize) -> Arc<Geometry> {
        let (map, group) = (&self.appearance.map, &self.grouping.groups[group_index]);
        let mut surfaces = SurfaceBuilder {
            map,
            materials: &self.appearance.materials,
            sectors: &self.shown_sectors,
            overlap: self.overlap,
            sky_height: self.sky_height,
            is_movable: group_index > 0,
            meshes: BTreeMap::new(),
        };
        for &sector in &group.sectors {
            surfaces.add_flats(sector, &self.polygons[sector]);
        }
        for linedef in &group.linedefs {
            surfaces.add_walls(&map.linedefs[*linedef], self.shown_switches.contains(linedef));
        }
        Arc::new(surfaces.into_geometry())
    }
}

/// The sectors with the heights and flats that they show in `state`.
fn resolve_sectors(map: &Map, state: &MapState, grouping: &Grouping) -> Vec<Sector> {
    let sectors = grouping.plane_sources.iter().map(|&[floor, ceiling]| Sector {
        floor_height: state.sectors[floor].floor_height,
        floor_flat: state.sectors[floor].floor_flat,
        ceiling_height: state.sectors[ceiling].ceiling_height,
        ceiling_flat: map.sectors[ceiling].ceiling_flat,
        ..Sector::default()
    });
    sectors.collect()
}
