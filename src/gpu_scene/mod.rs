//! A [`Scene`] packed into the flat buffers that the ray tracing kernel reads. `shaders/raytrace/scene.wgsl`
//! declares the same structs and documents each field.
//!
//! The large data (BLASes, texels, environment maps) is in `Arc`s that the next scene reuses if it is
//! unchanged. An animation frame repacks only instances, materials, lights and the BLASes that deform.

mod attributes;
mod blas;
mod blas_pool;
mod blas_refit;
pub(crate) mod constants;
mod cwbvh;
mod cwbvh_unbounded;
mod emitters;
mod environment_maps;
mod fog;
mod grid;
mod lights;
mod materials;
pub(crate) mod opacity;
mod packed_bvh;
mod refit;
mod sectors;
mod shadow_catcher;
mod solid_program;
mod solid_texture;
pub(crate) mod solids;
mod swept_spheres;
#[cfg(test)]
mod tests;
mod texture_pool;
mod tlas;
mod tlas_leaves;
mod tlas_refit;
mod triangle_pairs;

use std::sync::Arc;

use glam::{Vec3, Vec4};

use crate::geometry::VolumeParts;
use crate::gpu_layout::shared_struct;
use crate::scene::Scene;
pub(crate) use attributes::Part;
pub(crate) use blas::Primitive;
pub(crate) use blas_pool::{BlasLayout, BlasPool};
pub(crate) use cwbvh::{Child, CwbvhNode};
pub(crate) use emitters::{EmitterFeatures, EmitterRecord, EmitterTable};
pub(crate) use environment_maps::EnvironmentMapPool;
use fog::Fog;
use grid::GridShape;
pub(crate) use materials::MaterialTable;
pub(crate) use packed_bvh::{PackedBvh, TreeBox};
use sectors::{SectorTable, SectorUniforms};
use shadow_catcher::ShadowCatcher;
pub(crate) use texture_pool::TexturePool;
pub(crate) use tlas::{Instance, Tlas};

pub(crate) struct GpuScene {
    pub scene: Arc<Scene>,
    pub is_trimmed: bool,
    pub blas_pool: Arc<BlasPool>,
    pub texture_pool: Arc<TexturePool>,
    pub environment_maps: Arc<EnvironmentMapPool>,
    pub tlas: Arc<Tlas>,
    pub materials: MaterialTable,
    pub sectors: Option<SectorTable>,
    pub volume_parts: VolumeParts,
    pub lights: Vec<lights::Light>,
}

shared_struct! {
    pub(crate) struct SceneUniforms {
        grid: GridShape,
        shadow_catcher: ShadowCatcher,
        sectors: SectorUniforms,
        fog: Fog,
        environment_from_world: [Vec4; 3],
        background: Vec3,
        occlusion_distance: f32,
        ambient: Vec3,
        environment_scale: f32,
        root_node: u32,
        light_count: u32,
        first_light_counter_slot: u32,
        environment_power: f32,
    }
}

impl GpuScene {
    /// The texture pool and the environment maps are each downscaled to fit in `max_bytes`.
    pub(crate) fn new(scene: &Arc<Scene>, is_trimmed: bool, max_bytes: u64, previous: Option<&Self>) -> Self {
        let max_words = (max_bytes / 4).min(1 << 30) as usize;
        let texture_pool =
            TexturePool::new(scene, max_words, previous.map(|previous| &previous.texture_pool));
        let blas_pool =
            BlasPool::new(scene, &texture_pool, is_trimmed, previous.map(|previous| &previous.blas_pool));
        let is_tlas_current = |previous: &&Self| {
            Arc::ptr_eq(&previous.blas_pool, &blas_pool)
                && previous.scene.instances == scene.instances
                && scene.grid.is_none()
                && previous.scene.grid.is_none()
        };
        let tlas = (previous.filter(is_tlas_current).map(|previous| previous.tlas.clone()))
            .or_else(|| Tlas::refit_nodes(previous?, scene, &blas_pool))
            .unwrap_or_else(|| Tlas::new(scene, &blas_pool));
        Self {
            scene: scene.clone(),
            is_trimmed,
            environment_maps: EnvironmentMapPool::new(
                scene,
                max_words,
                previous.map(|previous| &previous.environment_maps),
            ),
            materials: MaterialTable::new(scene, &texture_pool),
            sectors: SectorTable::new(scene, tlas.local_origin),
            volume_parts: VolumeParts::new(scene),
            lights: lights::pack_lights(scene, tlas.local_origin),
            blas_pool,
            texture_pool,
            tlas,
        }
    }

    pub(crate) fn build_uniforms(&self) -> SceneUniforms {
        let rotation = self.scene.compute_environment_from_world();
        SceneUniforms {
            grid: self.scene.grid.as_deref().map(GridShape::new).unwrap_or_default(),
            shadow_catcher: self
                .scene
                .shadow_catcher
                .map(|catcher| ShadowCatcher::new(catcher, self.tlas.local_origin))
                .unwrap_or_default(),
            sectors: self.sectors.as_ref().map(|table| table.uniforms).unwrap_or_default(),
            fog: (self.scene.fog.map(|fog| Fog::new(fog, self.scene.up, self.tlas.local_origin)))
                .unwrap_or_default(),
            environment_from_world: [0, 1, 2].map(|column| rotation.col(column).extend(0.0)),
            background: self.scene.background,
            occlusion_distance: self.scene.occlusion_distance,
            ambient: self.scene.ambient,
            environment_scale: self.environment_maps.scale * self.scene.environment_intensity,
            root_node: self.tlas.root,
            light_count: self.scene.lamps.len() as u32,
            first_light_counter_slot: self.tlas.counter_slot_count,
            environment_power: self.environment_maps.integral * self.scene.environment_intensity,
        }
    }
}

#[cfg(test)]
pub(crate) fn collect_layouts() -> Vec<crate::gpu_layout::StructLayout> {
    vec![
        SceneUniforms::layout(),
        GridShape::layout(),
        ShadowCatcher::layout(),
        SectorUniforms::layout(),
        Fog::layout(),
        solid_texture::SolidTexture::layout(),
        CwbvhNode::layout(),
        Primitive::layout(),
        Part::layout(),
        Instance::layout(),
        materials::Material::layout(),
        materials::TextureBinding::layout(),
        texture_pool::Texture::layout(),
        lights::Light::layout(),
    ]
}
