//! Converts glTF materials to [`Material`].

use std::path::Path;

use glam::{Vec3, Vec4, Vec4Swizzles};

use super::animations::Animations;
use super::buffers::BufferData;
use super::pointers::ObjectKey;
use super::schema::{self, ExtensionParameters, Root, TextureInfo};
use super::textures::{TextureCache, TextureEncoding};
use super::{material_animation, material_extensions, specular_glossiness};
use crate::formats::model::Result;
use crate::formats::{Diagnostic, Loader};
use crate::scene::{AlphaMode, Material, MetallicRoughness, Specular, TextureBinding};

/// The maximum finite `f16`. Brighter emission is indistinguishable from it.
const MAX_EMISSION: f32 = 65_504.0;

/// Identifies a glTF material and the variant of it that a primitive needs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct MaterialKey {
    /// Index into `Root::materials`, whose length denotes the default material.
    pub index: usize,
    /// The `TEXCOORD_n` indices of the mesh's two UV sets.
    pub uv_sets: [usize; 2],
    /// Index into `Root::mapping_lists`: the materials that replace this one in variants.
    pub mapping_list: Option<usize>,
}

impl MaterialKey {
    pub(crate) fn from_primitive(root: &Root, primitive: &schema::Primitive) -> Self {
        let uv_sets = select_uv_sets(&super::variants::collect_materials(root, primitive));
        Self {
            index: primitive.material.unwrap_or(root.materials.len()),
            uv_sets,
            mapping_list: primitive.mapping_list,
        }
    }
}

pub(crate) fn convert_materials(
    loader: &mut Loader,
    path: &Path,
    data: &BufferData,
    keys: &[MaterialKey],
    animations: &Animations,
) -> Result<Vec<Material>> {
    let default = schema::Material { name: Some("Default".into()), ..Default::default() };
    let get_material = |key: MaterialKey| data.root.materials.get(key.index).unwrap_or(&default);
    let textures = TextureCache::load(
        loader,
        path,
        data,
        keys.iter().flat_map(|&key| iter_textures(get_material(key))),
    )?;
    for &key in keys {
        if iter_textures(get_material(key)).any(|(info, _)| !key.uv_sets.contains(&info.uv_set())) {
            let message = format!("material {} uses more than 2 UV sets", key.index);
            loader.warn(
                Diagnostic::warning(message)
                    .with_file(path)
                    .with_hint("textures on the additional sets are ignored"),
            );
        }
    }
    let create_material = |&key: &MaterialKey| {
        let source = get_material(key);
        let get_binding = |info: &Option<TextureInfo>, encoding| {
            textures.create_binding(info.as_ref()?, encoding, key.uv_sets)
        };
        let specular_glossiness = source.extensions.specular_glossiness.as_ref().map(|extension| {
            let infos = [&extension.diffuse_texture, &extension.specular_glossiness_texture];
            specular_glossiness::convert_material(
                loader,
                extension,
                infos.map(|info| get_binding(info, TextureEncoding::Srgb)),
            )
        });
        let animation = animations.objects.get(&ObjectKey::Material(key.index)).map(|object| {
            material_animation::create_animation(object, key, source, &textures, specular_glossiness.clone())
        });
        Material { animation, ..convert_material(key, source, get_binding, specular_glossiness) }
    };
    Ok(keys.iter().map(create_material).collect())
}

/// Returns the first two `TEXCOORD_n` indices that `materials` use. The second is `usize::MAX` if unused.
pub(crate) fn select_uv_sets(materials: &[&schema::Material]) -> [usize; 2] {
    let iter_uv_sets = || materials.iter().copied().flat_map(iter_textures).map(|(info, _)| info.uv_set());
    let first = iter_uv_sets().next().unwrap_or(0);
    [first, iter_uv_sets().find(|&set| set != first).unwrap_or(usize::MAX)]
}

pub(crate) fn iter_textures(
    material: &schema::Material,
) -> impl Iterator<Item = (&TextureInfo, TextureEncoding)> {
    let (pbr, extensions) = (&material.pbr_metallic_roughness, &material.extensions);
    let (color, metallic_roughness) = match &extensions.specular_glossiness {
        Some(specular_glossiness) => (
            &specular_glossiness.diffuse_texture,
            (&specular_glossiness.specular_glossiness_texture, TextureEncoding::Srgb),
        ),
        None => (&pbr.base_color_texture, (&pbr.metallic_roughness_texture, TextureEncoding::Linear)),
    };
    let slots = [
        (color, TextureEncoding::Srgb),
        (&material.emissive_texture, TextureEncoding::Srgb),
        (&material.normal_texture, TextureEncoding::Linear),
        metallic_roughness,
        (&extensions.transmission.transmission_texture, TextureEncoding::Linear),
        (&material.occlusion_texture, TextureEncoding::Linear),
    ];
    slots
        .into_iter()
        .chain(material_extensions::list_textures(extensions))
        .filter_map(|(info, encoding)| Some((info.as_ref()?, encoding)))
}

/// The parameters that both the metallic-roughness and the specular-glossiness workflow provide.
#[derive(Clone)]
pub(crate) struct BaseParameters {
    pub color: Vec4,
    pub color_map: Option<TextureBinding>,
    pub metallic: f32,
    pub roughness: f32,
    pub metallic_roughness_map: Option<TextureBinding>,
    pub ior: f32,
    pub specular: Specular,
}

/// `specular_glossiness` replaces the metallic-roughness parameters of `source`.
pub(crate) fn convert_material(
    key: MaterialKey,
    source: &schema::Material,
    get_binding: impl Fn(&Option<TextureInfo>, TextureEncoding) -> Option<TextureBinding>,
    specular_glossiness: Option<BaseParameters>,
) -> Material {
    let (pbr, extensions) = (&source.pbr_metallic_roughness, &source.extensions);
    let extended = material_extensions::convert_extensions(extensions, &get_binding);
    let base = match specular_glossiness {
        Some(base) => base,
        None => {
            let metallic_roughness_map =
                get_binding(&pbr.metallic_roughness_texture, TextureEncoding::Linear);
            // If the metallic texture failed to load, fully dielectric is a better fallback than fully
            // metallic.
            let is_metallic_map_missing =
                metallic_roughness_map.is_none() && pbr.metallic_roughness_texture.is_some();
            BaseParameters {
                color: clamp_factors(pbr.base_color_factor),
                color_map: get_binding(&pbr.base_color_texture, TextureEncoding::Srgb),
                metallic: if is_metallic_map_missing { 0.0 } else { clamp_factor(pbr.metallic_factor) },
                roughness: clamp_factor(pbr.roughness_factor),
                metallic_roughness_map,
                ior: convert_ior(extensions.ior.ior),
                specular: extended.specular.clone(),
            }
        }
    };
    let emission_map = get_binding(&source.emissive_texture, TextureEncoding::Srgb);
    let is_emission_map_missing = emission_map.is_none() && source.emissive_texture.is_some();
    let emissive_strength = if is_emission_map_missing {
        0.0
    } else {
        extensions.emissive_strength.emissive_strength.unwrap_or(1.0)
    };
    let surface = MetallicRoughness {
        metallic: base.metallic,
        roughness: base.roughness,
        metallic_roughness_map: base.metallic_roughness_map,
        normal_map: get_binding(&source.normal_texture, TextureEncoding::Linear),
        normal_scale: clamp_normal_scale(&source.normal_texture),
        occlusion_map: get_binding(&source.occlusion_texture, TextureEncoding::Linear),
        occlusion_strength: clamp_factor(source.occlusion_texture.as_ref().and_then(|info| info.strength)),
        emission: source.emissive_factor.map(|factor| factor.clamp(0.0, MAX_EMISSION))
            * emissive_strength.clamp(0.0, MAX_EMISSION),
        emission_map,
        is_unlit: extensions.unlit.is_some(),
        transmission: clamp_factor(Some(extensions.transmission.transmission_factor)),
        transmission_map: get_binding(&extensions.transmission.transmission_texture, TextureEncoding::Linear),
        ior: base.ior,
        specular: base.specular,
        absorption: compute_absorption(&extensions.volume),
        ..extended
    };
    let name = format_material_name(source.name.as_deref(), key.index);
    Material {
        alpha: base.color.w,
        alpha_mode: match source.alpha_mode.as_str() {
            "MASK" => AlphaMode::Mask(source.alpha_cutoff.unwrap_or(0.5).clamp(0.0, 2.0)),
            "BLEND" => AlphaMode::Blend,
            _ => AlphaMode::Opaque,
        },
        color_map: base.color_map,
        double_sided: source.double_sided,
        ..Material::new(name, base.color.xyz(), surface)
    }
}

pub(crate) fn format_material_name(name: Option<&str>, index: usize) -> String {
    name.filter(|name| !name.is_empty()).map_or_else(|| format!("Material {index}"), String::from)
}

/// Clamps `factor` to the range 0 to 1. The default is 1.
pub(crate) fn clamp_factor(factor: Option<f32>) -> f32 {
    factor.unwrap_or(1.0).clamp(0.0, 1.0)
}

pub(crate) fn clamp_factors(factors: Option<Vec4>) -> Vec4 {
    factors.unwrap_or(Vec4::ONE).clamp(Vec4::ZERO, Vec4::ONE)
}

pub(crate) fn clamp_normal_scale(normal_texture: &Option<TextureInfo>) -> f32 {
    normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0).clamp(-1e3, 1e3)
}

/// `KHR_materials_ior` defines an `ior` of 0 as infinite, so that `KHR_materials_specular` alone sets the reflectance.
pub(crate) fn convert_ior(ior: Option<f32>) -> f32 {
    // The reflectance at normal incidence rounds to 1, and the square is finite.
    const MAX_IOR: f32 = 1e8;
    match ior {
        Some(0.0) => MAX_IOR,
        Some(ior @ 1.0..) => ior.min(MAX_IOR),
        _ => 1.5,
    }
}

/// `thickness_factor` only enables the volume, because ray tracing measures the actual path length.
fn compute_absorption(volume: &ExtensionParameters) -> Option<Vec3> {
    let transmittance = volume.attenuation_color.unwrap_or(Vec3::ONE).clamp(Vec3::splat(1e-6), Vec3::ONE);
    let distance = volume.attenuation_distance.filter(|distance| *distance > 1e-20).unwrap_or(f32::INFINITY);
    (volume.thickness_factor > 0.0).then(|| transmittance.recip().ln() / distance)
}
