//! Converts a material again for each pose, if `KHR_animation_pointer` animates it.

use std::collections::{BTreeSet, HashMap};

use super::material::{BaseParameters, MaterialKey, convert_material, iter_textures};
use super::pointers::AnimatedObject;
use super::schema::{self, TextureInfo};
use super::textures::TextureCache;
use crate::scene::{AnimatedProperties, Driver, MaterialAnimation, Scene, TextureBinding};

/// A value of 0 in one of these removes a feature from the kernel, which would be recompiled in mid-clip.
const FEATURE_FACTORS: [&str; 11] = [
    "anisotropyStrength",
    "clearcoatFactor",
    "diffuseTransmissionFactor",
    "dispersion",
    "emissiveFactor",
    "emissiveStrength",
    "iridescenceFactor",
    "metallicFactor",
    "sheenColorFactor",
    "specularFactor",
    "transmissionFactor",
];

/// Replaces 0 in an animated one of `FEATURE_FACTORS`, and is far too small to see.
const MIN_FEATURE_FACTOR: f32 = 1e-9;

/// `specular_glossiness` is the conversion of that extension, which cannot be animated.
pub(crate) fn create_animation(
    object: &AnimatedObject,
    key: MaterialKey,
    source: &schema::Material,
    textures: &TextureCache,
    specular_glossiness: Option<BaseParameters>,
) -> MaterialAnimation {
    let animates = |pattern: &str| object.iter_paths().any(|path| path.contains(pattern));
    let properties = AnimatedProperties {
        coverage: matches!(&*source.alpha_mode, "MASK" | "BLEND")
            && (animates("baseColor") || animates("alphaCutoff")),
        roughness: animates("roughnessFactor") || animates("RoughnessFactor"),
        volume: animates("KHR_materials_volume"),
    };
    let bindings: HashMap<_, _> = iter_textures(source)
        .filter_map(|(info, encoding)| {
            Some((
                (info.index, info.uv_set(), encoding),
                textures.create_binding(info, encoding, key.uv_sets)?,
            ))
        })
        .collect();
    let object = object.clone();
    let driver = Driver::new(move |parameters| {
        let get_binding = |info: &Option<TextureInfo>, encoding| {
            let info = info.as_ref()?;
            let binding: &TextureBinding = bindings.get(&(info.index, info.uv_set(), encoding))?;
            Some(TextureBinding { texture_from_uv: info.texture_from_uv(), ..binding.clone() })
        };
        let values =
            object.iter_values(parameters).map(|(path, values)| (path, keep_feature_enabled(path, values)));
        Some(convert_material(key, &object.apply_values(values)?, get_binding, specular_glossiness.clone()))
    });
    MaterialAnimation { driver, properties }
}

fn keep_feature_enabled(path: &str, components: &[f32]) -> Vec<f32> {
    let is_feature_factor = FEATURE_FACTORS.iter().any(|name| path.ends_with(name));
    let min_value = if is_feature_factor { MIN_FEATURE_FACTOR } else { f32::MIN };
    components.iter().map(|component| component.max(min_value)).collect()
}

/// Returns the sorted indices of the materials that are animated, by default or in any variant.
pub(crate) fn find_animated_materials(scene: &Scene) -> Vec<usize> {
    let replacements = scene.variants.iter().flat_map(|variant| &variant.replacements);
    let materials =
        scene.materials.iter().enumerate().chain(replacements.map(|(index, material)| (*index, material)));
    let indices = materials.filter(|(_, material)| material.animation.is_some()).map(|(index, _)| index);
    Vec::from_iter(BTreeSet::from_iter(indices))
}
