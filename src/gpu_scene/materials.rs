//! Packed materials and their texture bindings.

use glam::{Vec2, Vec3};

use super::constants::{
    COLOR_TEXTURE, MODEL_BLINN_PHONG, MODEL_METALLIC_ROUGHNESS, MODEL_UNLIT, MODEL_UNLIT_RADIANCE, NONE,
    TEXTURE_SLOT_COUNT,
};
use super::solid_texture::SolidTexture;
use super::texture_pool::{Texture, TexturePool};
use crate::gpu_layout::shared_struct;
use crate::scene::{self, AlphaMode, Scene, Surface};

shared_struct! {
    pub(crate) struct Material {
        color: Vec3,
        alpha: f32,
        alpha_cutoff: f32,
        alpha_texture: u32,
        model: u32,
        transmission: f32,
        emission: Vec3,
        ior: f32,
        absorption: Vec3,
        has_volume: u32,
        specular_color: Vec3,
        specular_factor: f32,
        sheen_color: Vec3,
        sheen_roughness: f32,
        diffuse_transmission_color: Vec3,
        diffuse_transmission: f32,
        solid_texture: SolidTexture,
        anisotropy_direction: Vec2,
        anisotropy: f32,
        clearcoat: f32,
        clearcoat_roughness: f32,
        clearcoat_normal_scale: f32,
        iridescence: f32,
        film_ior: f32,
        min_film_thickness: f32,
        max_film_thickness: f32,
        dispersion: f32,
        local_weight: f32,
        reflectance: f32,
        diffuse: f32,
        specular: f32,
        specular_exponent: f32,
        metallic: f32,
        roughness: f32,
        normal_scale: f32,
        occlusion_strength: f32,
        textures: [u32; TEXTURE_SLOT_COUNT as usize],
        _padding: u32,
    }
}

shared_struct! {
    pub(crate) struct TextureBinding {
        texture: Texture,
        texture_from_u: Vec2,
        texture_from_v: Vec2,
        offset: Vec2,
        uv_set: u32,
        _padding: u32,
    }
}

pub(crate) struct MaterialTable {
    pub materials: Vec<Material>,
    pub texture_bindings: Vec<TextureBinding>,
}

impl MaterialTable {
    pub(crate) fn new(scene: &Scene, texture_pool: &TexturePool) -> Self {
        let mut texture_bindings = Vec::new();
        let mut add_binding = |material: &scene::Material, binding: &scene::TextureBinding| {
            texture_bindings.push(TextureBinding {
                texture: texture_pool.build_descriptor(material, binding),
                texture_from_u: binding.texture_from_uv.matrix2.x_axis,
                texture_from_v: binding.texture_from_uv.matrix2.y_axis,
                offset: binding.texture_from_uv.translation,
                uv_set: binding.uv_set as u32,
                _padding: 0,
            });
            texture_bindings.len() as u32 - 1
        };
        let gpu_materials = scene.materials.iter().map(|material| {
            Material::new(
                material,
                material
                    .texture_bindings()
                    .map(|binding| binding.map_or(NONE, |binding| add_binding(material, binding))),
            )
        });
        Self { materials: gpu_materials.collect(), texture_bindings }
    }
}

impl Material {
    fn new(material: &scene::Material, binding_indices: [u32; TEXTURE_SLOT_COUNT as usize]) -> Self {
        let base = Self {
            color: material.color,
            alpha: material.alpha,
            alpha_cutoff: if let AlphaMode::Mask(cutoff) = material.alpha_mode { cutoff } else { -1.0 },
            alpha_texture: material.alpha_map().map_or(NONE, |_| binding_indices[COLOR_TEXTURE as usize]),
            transmission: material.transmission(),
            textures: binding_indices,
            solid_texture: SolidTexture::new(&material.solid_texture),
            ..Self::default()
        };
        match &material.surface {
            Surface::BlinnPhong(blinn_phong) => Self {
                model: MODEL_BLINN_PHONG,
                ior: blinn_phong.velocity,
                local_weight: blinn_phong.material,
                reflectance: blinn_phong.mirror,
                diffuse: blinn_phong.diffuse,
                specular: blinn_phong.specular,
                specular_exponent: blinn_phong.concentration,
                ..base
            },
            Surface::MetallicRoughness(pbr) => Self {
                model: match (pbr.is_unlit, pbr.is_unlit_color_radiance) {
                    (false, _) => MODEL_METALLIC_ROUGHNESS,
                    (true, false) => MODEL_UNLIT,
                    (true, true) => MODEL_UNLIT_RADIANCE,
                },
                ior: pbr.ior,
                emission: pbr.emission,
                absorption: material.absorption(),
                has_volume: material.volume().is_some().into(),
                metallic: pbr.metallic,
                roughness: pbr.roughness,
                normal_scale: pbr.normal_scale,
                occlusion_strength: pbr.occlusion_strength,
                specular_color: pbr.specular.color,
                specular_factor: pbr.specular.factor,
                sheen_color: pbr.sheen.color,
                sheen_roughness: pbr.sheen.roughness,
                diffuse_transmission_color: pbr.diffuse_transmission.color,
                diffuse_transmission: pbr.diffuse_transmission.factor,
                anisotropy_direction: Vec2::from_angle(pbr.anisotropy.rotation),
                anisotropy: pbr.anisotropy.strength,
                clearcoat: pbr.clearcoat.factor,
                clearcoat_roughness: pbr.clearcoat.roughness,
                clearcoat_normal_scale: pbr.clearcoat.normal_scale,
                iridescence: pbr.iridescence.factor,
                film_ior: pbr.iridescence.ior,
                min_film_thickness: pbr.iridescence.min_thickness,
                max_film_thickness: pbr.iridescence.max_thickness,
                dispersion: pbr.dispersion,
                ..base
            },
        }
    }
}
