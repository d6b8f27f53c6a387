//! Converts the material extensions that add lobes to the BSDF.

use glam::Vec3;

use super::material::{clamp_factor, clamp_normal_scale};
use super::schema::{MaterialExtensions, TextureInfo};
use super::textures::TextureEncoding::{self, Alpha, Linear, Srgb};
use crate::scene::{
    Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, MetallicRoughness, Sheen, Specular,
    TextureBinding,
};

/// Bounds the parameters that the specifications leave unbounded, so that their products stay finite.
const MAX_PARAMETER: f32 = 1e6;

pub(crate) fn list_textures(
    extensions: &MaterialExtensions,
) -> [(&Option<TextureInfo>, TextureEncoding); 12] {
    let MaterialExtensions { specular, clearcoat, sheen, anisotropy, iridescence, .. } = extensions;
    [
        (&specular.specular_texture, Alpha),
        (&specular.specular_color_texture, Srgb),
        (&clearcoat.clearcoat_texture, Linear),
        (&clearcoat.clearcoat_roughness_texture, Linear),
        (&clearcoat.clearcoat_normal_texture, Linear),
        (&sheen.sheen_color_texture, Srgb),
        (&sheen.sheen_roughness_texture, Alpha),
        (&anisotropy.anisotropy_texture, Linear),
        (&iridescence.iridescence_texture, Linear),
        (&iridescence.iridescence_thickness_texture, Linear),
        (&extensions.diffuse_transmission.diffuse_transmission_texture, Alpha),
        (&extensions.diffuse_transmission.diffuse_transmission_color_texture, Srgb),
    ]
}

/// Returns the default surface with the parameters of `extensions`.
pub(crate) fn convert_extensions(
    extensions: &MaterialExtensions,
    get_binding: impl Fn(&Option<TextureInfo>, TextureEncoding) -> Option<TextureBinding>,
) -> MetallicRoughness {
    let MaterialExtensions { specular, clearcoat, sheen, anisotropy, iridescence, .. } = extensions;
    let diffuse_transmission = &extensions.diffuse_transmission;
    // In the order of `list_textures`, which is that of the fields below.
    let mut maps = list_textures(extensions).into_iter().map(|(info, encoding)| get_binding(info, encoding));
    let mut take_map = || maps.next().flatten();
    let clamp_fraction = |factor: f32| factor.clamp(0.0, 1.0);
    let clamp_parameter = |value: f32| value.clamp(0.0, MAX_PARAMETER);
    let default_film = Iridescence::default();
    MetallicRoughness {
        specular: Specular {
            factor: clamp_factor(specular.specular_factor),
            map: take_map(),
            color: specular.specular_color_factor.unwrap_or(Vec3::ONE).map(clamp_parameter),
            color_map: take_map(),
        },
        clearcoat: Clearcoat {
            factor: clamp_fraction(clearcoat.clearcoat_factor),
            map: take_map(),
            roughness: clamp_fraction(clearcoat.clearcoat_roughness_factor),
            roughness_map: take_map(),
            normal_map: take_map(),
            normal_scale: clamp_normal_scale(&clearcoat.clearcoat_normal_texture),
        },
        sheen: Sheen {
            color: sheen.sheen_color_factor.map(clamp_fraction),
            color_map: take_map(),
            roughness: clamp_fraction(sheen.sheen_roughness_factor),
            roughness_map: take_map(),
        },
        anisotropy: Anisotropy {
            strength: clamp_fraction(anisotropy.anisotropy_strength),
            rotation: anisotropy.anisotropy_rotation.clamp(-MAX_PARAMETER, MAX_PARAMETER),
            map: take_map(),
        },
        iridescence: Iridescence {
            factor: clamp_fraction(iridescence.iridescence_factor),
            map: take_map(),
            ior: iridescence.iridescence_ior.map_or(default_film.ior, clamp_parameter).max(1.0),
            min_thickness: (iridescence.iridescence_thickness_minimum)
                .map_or(default_film.min_thickness, clamp_parameter),
            max_thickness: (iridescence.iridescence_thickness_maximum)
                .map_or(default_film.max_thickness, clamp_parameter),
            thickness_map: take_map(),
        },
        diffuse_transmission: DiffuseTransmission {
            factor: clamp_fraction(diffuse_transmission.diffuse_transmission_factor),
            map: take_map(),
            color: (diffuse_transmission.diffuse_transmission_color_factor)
                .map_or(Vec3::ONE, |color| color.map(clamp_fraction)),
            color_map: take_map(),
        },
        dispersion: clamp_parameter(extensions.dispersion.dispersion),
        ..MetallicRoughness::default()
    }
}
