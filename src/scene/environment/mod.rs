//! Image-based lighting: an environment map, prefiltered for rough and diffuse surfaces.

mod prefilter;
mod weighted_map;

use std::f32::consts::{PI, TAU};
use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;

use super::Scene;
use prefilter::Quality;
use weighted_map::{MapLayout, WeightedMap};

/// An equirectangular map of linear radiance, with the zenith (+z) along the top row and +x at the center.
#[derive(Clone)]
pub struct EnvironmentMap {
    /// Texels per row; at least 1.
    pub width: u32,
    /// The number of rows; at least 1.
    pub height: u32,
    /// `width * height` radiance values in row-major order.
    pub texels: Vec<Vec3>,
}

/// An [`EnvironmentMap`] prefiltered for image-based lighting.
#[derive(Debug)]
pub struct Environment {
    pub(crate) map: EnvironmentMap,
    /// `map` convolved with GGX lobes whose alpha doubles from level to level. The last has alpha 1, and is the
    /// irradiance divided by pi. The first and last row of a level are centered on the poles.
    pub(crate) prefiltered_levels: Vec<EnvironmentMap>,
    /// What camera rays see instead of `map`. It has the layout of a prefiltered level.
    pub(crate) backdrop: Option<EnvironmentMap>,
    /// The indices and original values of the texels whose energy a proxy light carries.
    pub(crate) sun_texels: Vec<(usize, Vec3)>,
    with_sun: OnceLock<Arc<Environment>>,
}

impl Environment {
    /// Level 0 is `map`, and level `n` has a GGX alpha of `2^(n + 1 - LEVEL_COUNT)`.
    pub(crate) const LEVEL_COUNT: usize = 9;

    /// Prefilters `source_map`, which must have `width * height` texels and at least one.
    pub fn new(source_map: EnvironmentMap) -> Self {
        Self::with_quality(source_map, Quality::HIGH)
    }

    /// Prefilters several times as fast, for a `source_map` that has no small, strong light source.
    pub(crate) fn from_smooth_map(source_map: EnvironmentMap) -> Self {
        Self::with_quality(source_map, Quality::FAST)
    }

    fn with_quality(map: EnvironmentMap, quality: Quality) -> Self {
        // `Scene::validate` reports an invalid map.
        let prefiltered_levels =
            if map.has_valid_size() { prefilter::prefilter_levels(&map, quality) } else { Vec::new() };
        Self { map, prefiltered_levels, backdrop: None, sun_texels: Vec::new(), with_sun: OnceLock::new() }
    }

    pub(crate) fn with_backdrop(self, backdrop: &EnvironmentMap) -> Self {
        let layout = MapLayout { width: backdrop.width, height: backdrop.height + 1, has_pole_rows: true };
        Self { backdrop: Some(WeightedMap::from_map(backdrop, layout, |_| 1.0).divide_by_weights()), ..self }
    }

    /// The index of `level` in `prefiltered_levels`, or `None` if its lobe is so narrow that `map` serves for it.
    pub(crate) fn find_prefiltered_level(&self, level: usize) -> Option<usize> {
        (level + self.prefiltered_levels.len()).checked_sub(Self::LEVEL_COUNT)
    }

    /// The environment with its `sun_texels` restored.
    pub(crate) fn restore_sun(self: &Arc<Self>) -> Arc<Self> {
        Self::get_or_build(&self.with_sun, || {
            let mut map = self.map.clone();
            self.sun_texels.iter().for_each(|&(index, radiance)| map.texels[index] = radiance);
            Self::new(map)
        })
    }

    /// Builds outside the lock: a rayon worker that blocked inside it could steal a job that requests the same
    /// environment, and deadlock.
    pub(crate) fn get_or_build(cache: &OnceLock<Arc<Self>>, build: impl FnOnce() -> Self) -> Arc<Self> {
        let environment = cache.get().cloned().unwrap_or_else(|| build().into());
        cache.get_or_init(|| environment).clone()
    }
}

impl Scene {
    /// The rotation from world space to environment map space, which takes `up` to +z.
    pub(crate) fn compute_environment_from_world(&self) -> Mat3 {
        Mat3::from_rotation_z(-self.environment_rotation.to_radians())
            * Mat3::from_quat(Quat::from_rotation_arc(self.up.normalize_or(Vec3::Z), Vec3::Z))
    }
}

impl EnvironmentMap {
    /// Builds a map of `width` by `width / 2` texels from the radiance in each unit direction.
    pub fn from_fn(width: u32, compute_radiance: impl Fn(Vec3) -> Vec3 + Sync) -> Self {
        let mut environment_map = Self { width, height: (width / 2).max(1), texels: Vec::new() };
        let texels = (0..width * environment_map.height).into_par_iter();
        environment_map.texels =
            texels.map(|index| compute_radiance(environment_map.texel_to_direction(index))).collect();
        environment_map
    }

    pub(crate) fn has_valid_size(&self) -> bool {
        !self.texels.is_empty() && self.texels.len() as u64 == u64::from(self.width) * u64::from(self.height)
    }

    /// The direction through the center of the texel at `index`.
    pub(crate) fn texel_to_direction(&self, index: u32) -> Vec3 {
        let longitude = (0.5 - ((index % self.width) as f32 + 0.5) / self.width as f32) * TAU;
        let (sin_theta, z) = self.compute_polar_angle(index / self.width).sin_cos();
        Vec3::new(sin_theta * longitude.cos(), sin_theta * longitude.sin(), z)
    }

    /// The solid angle of each texel of `row`.
    pub(crate) fn compute_solid_angle(&self, row: u32) -> f32 {
        let half_row_angle = 0.5 * PI / self.height as f32;
        2.0 * self.compute_polar_angle(row).sin() * half_row_angle.sin() * TAU / self.width as f32
    }

    fn compute_polar_angle(&self, row: u32) -> f32 {
        (row as f32 + 0.5) / self.height as f32 * PI
    }

    /// Filters the map down to at most `width` by `width / 2` texels.
    pub(crate) fn downsample_to_width(&self, width: u32) -> Self {
        let (width, height) = (width.min(self.width), (width / 2).clamp(1, self.height));
        let layout = MapLayout { width, height, has_pole_rows: false };
        WeightedMap::from_map(self, layout, |row| self.compute_solid_angle(row)).divide_by_weights()
    }
}

impl fmt::Debug for EnvironmentMap {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "EnvironmentMap({}x{})", self.width, self.height)
    }
}
