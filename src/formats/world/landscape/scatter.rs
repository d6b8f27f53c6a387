//! Seeded random placement of instances on the terrain.

use std::collections::HashSet;
use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{Affine3A, Vec2, Vec3};

use super::{Landscape, Region};
use crate::formats::world::placement::build_instance_transform;
use crate::procedural::gradient_noise::sample_range;

/// After this many consecutive rejected positions, the region is considered full.
const MAX_ATTEMPTS: usize = 4000;
/// During this many attempts, a position is also rejected if its grid cell already has an instance of the
/// same `Scatter`.
const MAX_SPACING_ATTEMPTS: usize = 40;

pub(crate) struct Scatter {
    pub count: usize,
    pub region: Region,
    pub seed: u32,
    pub scale_range: [f32; 2],
}

impl Scatter {
    /// Returns fewer than `count` transforms if rejection sampling finds no valid position.
    pub(crate) fn generate_transforms(&self, landscape: &Landscape) -> Vec<Affine3A> {
        let mut rng = Rng::with_seed(self.seed.into());
        let cell_size = (self.region.size().element_product() / self.count as f32).sqrt() / 2.0;
        let mut occupied_cells = HashSet::new();
        let mut sample_transform = || {
            let point = (0..MAX_ATTEMPTS).find_map(|attempt| {
                let offset = Vec2::new(rng.f32(), rng.f32()) * self.region.size();
                let point = self
                    .project_onto_terrain(landscape, self.region.min + offset)
                    .filter(|&point| landscape.is_unobstructed(point))?;
                (occupied_cells.insert((offset / cell_size).as_ivec2()) || attempt >= MAX_SPACING_ATTEMPTS)
                    .then_some(point)
            })?;
            Some(build_instance_transform(
                point,
                sample_range(&mut rng, self.scale_range[0], self.scale_range[1]),
                rng.f32() * TAU,
            ))
        };
        (0..self.count).map_while(|_| sample_transform()).collect()
    }

    /// Returns the terrain point at `xy`, if its height is in `height_range`. In a scene without terrain,
    /// uses the minimum height.
    fn project_onto_terrain(&self, landscape: &Landscape, xy: Vec2) -> Option<Vec3> {
        let [min_height, max_height] = self.region.height_range.unwrap_or_default();
        let height = if landscape.terrains.is_empty() { min_height } else { landscape.sample_height(xy)? };
        (min_height == max_height || (min_height..=max_height).contains(&height)).then(|| xy.extend(height))
    }
}
