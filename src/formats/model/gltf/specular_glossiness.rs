//! Converts `KHR_materials_pbrSpecularGlossiness` to a dielectric with an infinite index of refraction, whose
//! specular color is therefore its reflectance.

use glam::{Vec3, Vec4};

use super::material::{BaseParameters, clamp_factor, clamp_factors, convert_ior};
use super::schema::SpecularGlossiness;
use crate::formats::Loader;
use crate::formats::model::images::combine_images;
use crate::scene::{Specular, Texture, TextureBinding};

pub(crate) fn convert_material(
    loader: &mut Loader,
    source: &SpecularGlossiness,
    [diffuse_map, specular_map]: [Option<TextureBinding>; 2],
) -> BaseParameters {
    let specular_color = source.specular_factor.unwrap_or(Vec3::ONE).clamp(Vec3::ZERO, Vec3::ONE);
    let is_map_missing = specular_map.is_none() && source.specular_glossiness_texture.is_some();
    let glossiness = if is_map_missing { 0.0 } else { clamp_factor(source.glossiness_factor) };
    // A diffuse texture with the default white specular factor is intended as an ordinary dielectric, not a mirror.
    let is_ordinary =
        is_map_missing || diffuse_map.is_some() && specular_map.is_none() && specular_color == Vec3::ONE;
    let roughness_map = specular_map.as_ref().and_then(|binding| {
        let layers = [Some(&binding.texture), None];
        let texture =
            loader.derive_texture(("glossiness to roughness", glossiness.to_bits()), layers, |size| {
                Texture::from_data(combine_images(layers, size, |texel, _| {
                    Vec4::splat(1.0 - glossiness * texel.w)
                }))
            })?;
        Some(TextureBinding { texture, ..binding.clone() })
    });
    BaseParameters {
        color: clamp_factors(source.diffuse_factor),
        color_map: diffuse_map,
        metallic: 0.0,
        roughness: if roughness_map.is_some() { 1.0 } else { 1.0 - glossiness },
        metallic_roughness_map: roughness_map,
        ior: convert_ior((!is_ordinary).then_some(0.0)),
        specular: Specular {
            color: if is_ordinary { Vec3::ONE } else { specular_color },
            color_map: specular_map,
            ..Specular::default()
        },
    }
}
