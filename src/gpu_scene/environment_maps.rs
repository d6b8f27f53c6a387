//! An environment's levels and sampling tables, packed for `shaders/raytrace/environment.wgsl`.

use std::sync::Arc;

use glam::Vec3;
use rayon::prelude::*;

use super::constants::ENVIRONMENT_INTERVALS_PER_GUIDE;
use crate::geometry::EnvironmentDistribution;
use crate::scene::{Environment, EnvironmentMap, Scene};

#[derive(Default)]
pub(crate) struct EnvironmentMapPool {
    source: Option<Arc<Environment>>,
    /// The width, height and word offset of each level and of the backdrop; the offset of the sampling tables; the texels of all levels;
    /// the table of the cell rows; and the table of each row's cells.
    pub words: Vec<u32>,
    /// The radiance of a decoded value of 1.
    pub scale: f32,
    /// See [`EnvironmentDistribution::integral`].
    pub integral: f32,
    pub is_downscaled: bool,
}

impl EnvironmentMapPool {
    pub(crate) fn new(scene: &Scene, max_words: usize, previous: Option<&Arc<Self>>) -> Arc<Self> {
        let get_address = |source: &Option<Arc<Environment>>| source.as_ref().map(Arc::as_ptr);
        let current =
            previous.filter(|previous| get_address(&previous.source) == get_address(&scene.environment));
        current.cloned().unwrap_or_else(|| {
            Arc::new(
                scene.environment.as_ref().map(|source| Self::pack(source, max_words)).unwrap_or_default(),
            )
        })
    }

    fn pack(source: &Arc<Environment>, max_words: usize) -> Self {
        // The tables are a little larger than the map.
        let max_texel_count = max_words / 4;
        let downscaled = (source.map.texels.len() > max_texel_count)
            .then(|| source.map.downsample_to_width((2 * max_texel_count).isqrt() as u32));
        let base_map = downscaled.as_ref().unwrap_or(&source.map);
        let maps: Vec<&EnvironmentMap> =
            [base_map].into_iter().chain(&source.prefiltered_levels).chain(&source.backdrop).collect();
        // No other map is brighter than `base_map`.
        let max_radiance = base_map.texels.iter().fold(Vec3::splat(1e-12), |max, &texel| max.max(texel));
        let scale = max_radiance.max_element() / (511.0 * 2_f32.powi(30));

        let mut offsets = vec![3 * (Environment::LEVEL_COUNT as u32 + 1) + 1];
        maps.iter().for_each(|map| offsets.push(offsets[offsets.len() - 1] + map.texels.len() as u32));
        let level_indices = (0..Environment::LEVEL_COUNT)
            .map(|level| source.find_prefiltered_level(level).map_or(0, |index| index + 1));
        let backdrop_index = if source.backdrop.is_some() { maps.len() - 1 } else { 0 };
        let pack_header = |index: usize| [maps[index].width, maps[index].height, offsets[index]];
        let mut words = Vec::with_capacity(offsets[maps.len()] as usize + 3 * base_map.texels.len() / 2);
        words
            .extend(level_indices.chain([backdrop_index]).flat_map(pack_header).chain([offsets[maps.len()]]));
        let (distribution, ()) = rayon::join(
            || EnvironmentDistribution::new(base_map),
            || {
                for map in &maps {
                    words.par_extend(
                        map.texels.par_iter().map(|&texel| encode_shared_exponent(texel / scale)),
                    );
                }
            },
        );
        append_table(&mut words, &distribution.row_cdf);
        distribution
            .column_cdfs
            .chunks(base_map.width as usize + 1)
            .for_each(|cdf| append_table(&mut words, cdf));
        let (integral, is_downscaled) = (distribution.integral, downscaled.is_some());
        Self { source: Some(source.clone()), words, scale, integral, is_downscaled }
    }
}

/// Three 9-bit integer mantissas, and their shared base-2 exponent in the top 5 bits.
fn encode_shared_exponent(radiance: Vec3) -> u32 {
    let exponent = (radiance.max_element().to_bits() >> 23 & 255).saturating_sub(127 + 8).min(31);
    let mantissas =
        (radiance * f32::from_bits((127 - exponent) << 23) + 0.5).min(Vec3::splat(511.0)).as_uvec3();
    mantissas.x | mantissas.y << 9 | mantissas.z << 18 | exponent << 27
}

/// Appends `cdf` and its guide table (Chen and Asau, 1974): the interval that contains each multiple of
/// `1 / guide_count`, from 0 to 1. `guide_count` is a power of two, so that the kernel's `u * guide_count` is exact.
fn append_table(words: &mut Vec<u32>, cdf: &[f32]) {
    let interval_count = cdf.len() - 1;
    let guide_count = 1_u32 << (interval_count as u32 / ENVIRONMENT_INTERVALS_PER_GUIDE).max(1).ilog2();
    words.extend_from_slice(bytemuck::cast_slice(cdf));
    let first_guide = words.len();
    words.resize(first_guide + guide_count as usize + 1, 0);
    let guides = &mut words[first_guide..];
    for (interval, start) in (0..).zip(&cdf[..interval_count]) {
        // The ceiling, without a library call.
        let position = start * guide_count as f32;
        let guide = position as u32 + u32::from((position as u32 as f32) < position);
        guides[guide.min(guide_count) as usize] = interval;
    }
    (1..guides.len()).for_each(|guide| guides[guide] = guides[guide].max(guides[guide - 1]));
}
