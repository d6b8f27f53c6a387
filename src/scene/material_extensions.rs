//! The parts of [`MetallicRoughness`](super::MetallicRoughness) that follow glTF's material extensions. Each
//! default has no effect, and each map multiplies its factor. Color maps are decoded from sRGB.

use glam::Vec3;

use super::TextureBinding;

/// The specular reflection of a dielectric, as in `KHR_materials_specular`.
#[derive(Clone, Debug, PartialEq)]
pub struct Specular {
    /// Scales the reflection at all angles, from 0 to 1. At 0 an opaque dielectric is Lambertian.
    pub factor: f32,
    /// In the red channel.
    pub map: Option<TextureBinding>,
    /// Scales the reflectance at normal incidence, and may exceed 1.
    pub color: Vec3,
    /// Multiplies `color`.
    pub color_map: Option<TextureBinding>,
}

/// A clear layer on top of all others, as in `KHR_materials_clearcoat`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clearcoat {
    /// The layer's strength, from 0 to 1.
    pub factor: f32,
    /// In the red channel.
    pub map: Option<TextureBinding>,
    /// From 0 to 1.
    pub roughness: f32,
    /// In the green channel.
    pub roughness_map: Option<TextureBinding>,
    /// The base material's normal maps do not apply to the layer.
    pub normal_map: Option<TextureBinding>,
    /// Scales the tangential components of `normal_map`.
    pub normal_scale: f32,
}

/// The reflection of the fibers of cloth, as in `KHR_materials_sheen`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheen {
    /// In linear RGB, from 0 to 1.
    pub color: Vec3,
    /// Multiplies `color`.
    pub color_map: Option<TextureBinding>,
    /// From 0, which reflects only at grazing angles, to 1.
    pub roughness: f32,
    /// In the red channel.
    pub roughness_map: Option<TextureBinding>,
}

/// Additional roughness in one direction, as on brushed metal and in `KHR_materials_anisotropy`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Anisotropy {
    /// From 0 to 1.
    pub strength: f32,
    /// The direction's angle from the tangent toward the bitangent, in radians.
    pub rotation: f32,
    /// Red and green hold the direction before `rotation`, as in a normal map. Blue multiplies `strength`.
    pub map: Option<TextureBinding>,
}

/// Thin-film interference, as in `KHR_materials_iridescence`.
#[derive(Clone, Debug, PartialEq)]
pub struct Iridescence {
    /// The film's strength, from 0 to 1.
    pub factor: f32,
    /// In the red channel.
    pub map: Option<TextureBinding>,
    /// The film's index of refraction; at least 1.
    pub ior: f32,
    /// The film's thickness where `thickness_map` is 0, in nanometers.
    pub min_thickness: f32,
    /// The film's thickness where `thickness_map` is 1 or absent, in nanometers.
    pub max_thickness: f32,
    /// In the green channel.
    pub thickness_map: Option<TextureBinding>,
}

/// Light that scatters through a thin surface, such as a leaf, as in `KHR_materials_diffuse_transmission`.
#[derive(Clone, Debug, PartialEq)]
pub struct DiffuseTransmission {
    /// The fraction of the diffuse light that is transmitted, from 0 to 1.
    pub factor: f32,
    /// In the red channel.
    pub map: Option<TextureBinding>,
    /// Replaces the base color for the transmitted light.
    pub color: Vec3,
    /// Multiplies `color`.
    pub color_map: Option<TextureBinding>,
}

impl Default for Specular {
    fn default() -> Self {
        Self { factor: 1.0, map: None, color: Vec3::ONE, color_map: None }
    }
}

impl Default for Clearcoat {
    fn default() -> Self {
        Self {
            factor: 0.0,
            map: None,
            roughness: 0.0,
            roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
        }
    }
}

impl Default for Iridescence {
    fn default() -> Self {
        Self {
            factor: 0.0,
            map: None,
            ior: 1.3,
            min_thickness: 100.0,
            max_thickness: 400.0,
            thickness_map: None,
        }
    }
}

impl Default for DiffuseTransmission {
    fn default() -> Self {
        Self { factor: 0.0, map: None, color: Vec3::ONE, color_map: None }
    }
}
