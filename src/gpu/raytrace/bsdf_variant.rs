//! The BSDF's part of a kernel variant: its constants, and the lobes that a scene needs.

use glam::{Mat4, Vec3, Vec4};

use crate::frame::Settings;
use crate::geometry::bsdf_constants::{BSDF_MATRICES, BSDF_SCALARS, BSDF_VECTORS};
use crate::geometry::constants::STOCHASTIC_ROUGHNESS_FADE_END;
use crate::gpu::shader::{Shader, WgslLiteral};
use crate::scene::{Material, MetallicRoughness, PatternKind, Scene, Surface};

impl WgslLiteral for Vec4 {
    fn to_wgsl(self) -> String {
        format!("vec4f({})", self.to_array().map(f32::to_wgsl).join(", "))
    }
}

impl WgslLiteral for Mat4 {
    fn to_wgsl(self) -> String {
        format!("mat4x4f({})", self.to_cols_array().map(f32::to_wgsl).join(", "))
    }
}

impl Shader {
    pub(super) fn with_bsdf_constants(self, scene: &Scene, settings: &Settings) -> Self {
        let has = |predicate: fn(&MetallicRoughness) -> bool| iter_lit_surfaces(scene).any(predicate);
        let has_animated_roughness =
            scene.materials.iter().any(|material| material.animated_properties().roughness);
        self.with_constants(BSDF_SCALARS)
            .with_constants(BSDF_VECTORS)
            .with_constants(BSDF_MATRICES)
            .with_constant("COMPENSATES_ENERGY", settings.should_compensate_energy)
            .with_constant("HAS_SPECULAR", has(has_specular_lobe))
            .with_constant("HAS_ROUGH_LOBES", has(has_rough_lobe) || has_animated_roughness)
            .with_constant("HAS_CLEARCOAT", has(has_clearcoat))
            .with_constant("HAS_SHEEN", has(|pbr| pbr.sheen.color != Vec3::ZERO))
            .with_constant("HAS_ANISOTROPY", has(|pbr| pbr.anisotropy.strength > 0.0))
            .with_constant("HAS_IRIDESCENCE", has(|pbr| pbr.iridescence.factor > 0.0))
            .with_constant("HAS_DIFFUSE_TRANSMISSION", has(|pbr| pbr.diffuse_transmission.factor > 0.0))
            .with_constant("HAS_DISPERSION", has_dispersion(scene))
    }

    pub(super) fn with_solid_texture_constants(self, scene: &Scene) -> Self {
        let textures = || scene.materials.iter().map(|material| &material.solid_texture);
        let has_pattern =
            |kind| textures().flat_map(|texture| texture.pattern).any(|pattern| pattern.kind == kind);
        let tints_shadows =
            |material: &Material| material.is_transmissive() && material.solid_texture.pattern.is_some();
        self.with_constant("HAS_PATTERNS", textures().any(|texture| texture.pattern.is_some()))
            .with_constant("HAS_CHECKER", has_pattern(PatternKind::Checker))
            .with_constant("HAS_MARBLE", has_pattern(PatternKind::Marble))
            .with_constant("HAS_WOOD", has_pattern(PatternKind::Wood))
            .with_constant("HAS_TRANSMISSIVE_PATTERNS", scene.materials.iter().any(tints_shadows))
            .with_constant("HAS_BUMPS", textures().any(|texture| texture.bumps.is_some()))
    }
}

/// The most rays that a hit spawns in addition to one reflected and one refracted ray.
pub(super) fn count_extra_rays(scene: &Scene) -> u32 {
    u32::from(iter_lit_surfaces(scene).any(has_clearcoat)) + 2 * u32::from(has_dispersion(scene))
}

/// Whether the Whitted integrator can trace a reflection off `material`, if it is not transmissive.
pub(super) fn can_reflect(material: &Material) -> bool {
    match &material.surface {
        Surface::BlinnPhong(blinn_phong) => blinn_phong.mirror > 0.0,
        Surface::MetallicRoughness(pbr) => {
            let is_glossy = pbr.roughness < STOCHASTIC_ROUGHNESS_FADE_END
                || pbr.metallic_roughness_map.is_some()
                || material.animated_properties().roughness;
            is_glossy && has_specular_lobe(pbr) || has_clearcoat(pbr)
        }
    }
}

fn iter_lit_surfaces(scene: &Scene) -> impl Iterator<Item = &MetallicRoughness> {
    scene.materials.iter().filter_map(|material| match &material.surface {
        Surface::MetallicRoughness(pbr) if !pbr.is_unlit => Some(&**pbr),
        _ => None,
    })
}

fn has_specular_lobe(pbr: &MetallicRoughness) -> bool {
    [pbr.metallic, pbr.specular.factor, pbr.transmission, pbr.iridescence.factor]
        .iter()
        .any(|&factor| factor > 0.0)
}

fn has_rough_lobe(pbr: &MetallicRoughness) -> bool {
    has_specular_lobe(pbr) && (pbr.roughness > 0.0 || pbr.anisotropy.strength > 0.0)
        || has_clearcoat(pbr) && pbr.clearcoat.roughness > 0.0
}

fn has_clearcoat(pbr: &MetallicRoughness) -> bool {
    pbr.clearcoat.factor > 0.0
}

fn has_dispersion(scene: &Scene) -> bool {
    scene.materials.iter().any(|material| {
        let can_have_volume = material.volume().is_some() || material.animated_properties().volume;
        can_have_volume
            && matches!(&material.surface, Surface::MetallicRoughness(pbr) if pbr.dispersion > 0.0)
    })
}
