//! The packed lighting of a Doom map, for `shaders/raytrace/sectors.wgsl`.

use glam::{UVec2, Vec2, Vec3, Vec4};

use crate::geometry::LightGrid;
use crate::gpu_layout::shared_struct;
use crate::scene::{Scene, SectorLights};

shared_struct! {
    pub(crate) struct SectorUniforms {
        grid_origin: Vec2,
        grid_size: UVec2,
        inverse_cell_size: f32,
        first_sector_word: u32,
        last_sector: u32,
        sky_material: u32,
    }
}

pub(crate) struct SectorTable {
    pub uniforms: SectorUniforms,
    /// The words of the [`LightGrid`], followed by four for each sector.
    pub words: Vec<u32>,
}

impl SectorTable {
    pub(crate) fn new(scene: &Scene, local_origin: Vec3) -> Option<Self> {
        let lighting = scene.sector_lighting.as_ref()?;
        let records: Vec<Vec4> = match &lighting.model {
            SectorLights::Diminished(levels) => {
                levels.iter().map(|&level| Vec4::splat(level.into())).collect()
            }
            SectorLights::Ambient(sectors) => {
                sectors.iter().map(|sector| sector.radiance.extend(sector.emission_scale)).collect()
            }
        };
        let grid = LightGrid::new(&scene.lamps);
        let uniforms = SectorUniforms {
            grid_origin: grid.origin - local_origin.truncate(),
            grid_size: grid.size,
            inverse_cell_size: grid.cell_size.recip(),
            first_sector_word: grid.words.len() as u32,
            last_sector: records.len() as u32 - 1,
            sky_material: lighting.sky_material as u32,
        };
        let mut words = grid.words;
        words.extend_from_slice(bytemuck::cast_slice(&records));
        Some(Self { uniforms, words })
    }
}
