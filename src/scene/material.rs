//! Materials: the properties that both shading models share, and the parameters of each.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3};

use super::{
    Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, MaterialAnimation, MinFilter, Sheen,
    SolidTexture, Specular, Texture,
};

/// The appearance of a surface.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// The name shown in cost reports and in the viewer.
    pub name: String,
    /// The base color, multiplied by `color_map` and the vertex colors. It is linear RGB under
    /// [`ToneMapping::Linear`](super::ToneMapping::Linear).
    pub color: Vec3,
    /// Coverage from 0 to 1, multiplied by the alpha of `color_map` and of the vertex colors.
    pub alpha: f32,
    /// How the resulting alpha is interpreted.
    pub alpha_mode: AlphaMode,
    /// The base color texture. Its texels are decoded from sRGB under linear tone mapping, and are otherwise
    /// used unchanged.
    pub color_map: Option<TextureBinding>,
    /// A procedural color pattern and bumps.
    pub solid_texture: SolidTexture,
    /// If false, back faces are culled unless the surface is transmissive.
    pub double_sided: bool,
    /// If false, shadow rays ignore the surface.
    pub casts_shadow: bool,
    /// The shading model and its parameters.
    pub surface: Surface,
    /// If set, [`Scene::at`](super::Scene::at) computes the other fields from the material's file.
    pub animation: Option<MaterialAnimation>,
}

/// How alpha becomes coverage, as in glTF's `alphaMode`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    /// Alpha is ignored.
    Opaque,
    /// Opaque where alpha is at least this cutoff, and transparent elsewhere.
    Mask(f32),
    /// Alpha is the fraction of the ray that the surface covers.
    Blend,
}

/// A material's shading model.
#[derive(Clone, Debug, PartialEq)]
pub enum Surface {
    /// Blinn-Phong with ideal reflection and refraction.
    BlinnPhong(Classic),
    /// The physically based model of glTF.
    MetallicRoughness(Box<MetallicRoughness>),
}

/// The Blinn-Phong parameters, named after the seven values of a World `Surface`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Classic {
    /// The weight of local illumination: the ambient, diffuse and specular terms.
    pub material: f32,
    /// The reflectance: the weight of the reflection ray.
    pub mirror: f32,
    /// The transmission: the weight of the refraction ray.
    pub trans: f32,
    /// The coefficient of the diffuse term.
    pub diffuse: f32,
    /// The coefficient of the specular term.
    pub specular: f32,
    /// The specular exponent.
    pub concentration: f32,
    /// The index of refraction; greater than 0.
    pub velocity: f32,
}

/// glTF's metallic-roughness model, for scenes with [`ToneMapping::Linear`](super::ToneMapping::Linear).
#[derive(Clone, Debug, PartialEq)]
pub struct MetallicRoughness {
    /// From 0 (dielectric) to 1 (metal).
    pub metallic: f32,
    /// Perceptual roughness, from 0 (smooth) to 1.
    pub roughness: f32,
    /// Multiplies `roughness` by its green channel and `metallic` by its blue channel.
    pub metallic_roughness_map: Option<TextureBinding>,
    /// A tangent-space normal map. Red points along increasing u, and green along decreasing v, which is up
    /// in the image.
    pub normal_map: Option<TextureBinding>,
    /// Added to `normal_map`. Two maps with different `uv_velocity` animate water ripples.
    pub second_normal_map: Option<TextureBinding>,
    /// Scales the tangential components of the normal maps.
    pub normal_scale: f32,
    /// Ambient occlusion, in the red channel.
    pub occlusion_map: Option<TextureBinding>,
    /// The weight of `occlusion_map`, from 0 to 1.
    pub occlusion_strength: f32,
    /// Emitted radiance, in linear RGB.
    pub emission: Vec3,
    /// Multiplies `emission`.
    pub emission_map: Option<TextureBinding>,
    /// If true, the surface renders its base color without lighting.
    pub is_unlit: bool,
    /// If true, the base color of an unlit surface is radiance. Otherwise, where it is seen directly, it bypasses
    /// exposure and tone mapping.
    pub is_unlit_color_radiance: bool,
    /// The fraction of non-reflected light that is transmitted, from 0 to 1.
    pub transmission: f32,
    /// Multiplies `transmission` by its red channel.
    pub transmission_map: Option<TextureBinding>,
    /// The index of refraction; at least 1.
    pub ior: f32,
    /// The absorption coefficient of a refractive volume, per world unit: the transmittance over distance d
    /// is `exp(-absorption * d)`. `None` is a thin-walled surface, which does not refract.
    pub absorption: Option<Vec3>,
    /// How much `ior` varies with color in a refractive volume: 20 divided by the Abbe number, or 0.
    pub dispersion: f32,
    /// The strength and color of a dielectric's specular reflection.
    pub specular: Specular,
    /// A clear layer on top.
    pub clearcoat: Clearcoat,
    /// A layer of fibers.
    pub sheen: Sheen,
    /// Stretches the specular reflection.
    pub anisotropy: Anisotropy,
    /// A thin film that colors the specular reflection.
    pub iridescence: Iridescence,
    /// Translucency.
    pub diffuse_transmission: DiffuseTransmission,
}

/// A texture with its UV mapping and sampler state.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureBinding {
    /// The image, which several bindings may share.
    pub texture: Arc<Texture>,
    /// The index into [`Mesh::uvs`](super::Mesh::uvs): 0 or 1.
    pub uv_set: usize,
    /// Transforms UV coordinates to the texture's unit square, where (0, 0) is the top left corner.
    pub texture_from_uv: Affine2,
    /// The scrolling that [`Scene::at`](super::Scene::at) applies, in texture sizes per second.
    pub uv_velocity: Vec2,
    /// The wrap modes for u and v.
    pub wrap: [WrapMode; 2],
    /// How texels are interpolated.
    pub filter: FilterMode,
    /// Replaces `filter` where the texture is minified, except for its alpha.
    pub min_filter: Option<MinFilter>,
}

/// How texture coordinates outside 0..1 are resolved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WrapMode {
    /// Tiles the texture.
    Repeat,
    /// Extends the edge texels.
    Clamp,
    /// Tiles the texture, flipping alternate tiles.
    Mirror,
}

/// A texture filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FilterMode {
    /// The nearest texel.
    Nearest,
    /// Trilinear, with the mip level selected by the ray's footprint. Alpha is read at full resolution.
    Trilinear,
}

impl Default for Classic {
    fn default() -> Self {
        let (diffuse, specular) = (0.7, 0.7);
        Self { material: 1.0, mirror: 0.0, trans: 0.0, diffuse, specular, concentration: 1.0, velocity: 1.0 }
    }
}

impl Surface {
    pub(crate) fn is_unlit(&self) -> bool {
        matches!(self, Self::MetallicRoughness(pbr) if pbr.is_unlit)
    }

    /// Whether the surface's color bypasses exposure and tone mapping where it is seen directly.
    pub(crate) fn has_display_color(&self) -> bool {
        matches!(self, Self::MetallicRoughness(pbr) if pbr.is_unlit && !pbr.is_unlit_color_radiance)
    }
}

impl Default for MetallicRoughness {
    /// A fully rough dielectric.
    fn default() -> Self {
        Self {
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_map: None,
            normal_map: None,
            second_normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            emission: Vec3::ZERO,
            emission_map: None,
            is_unlit: false,
            is_unlit_color_radiance: false,
            transmission: 0.0,
            transmission_map: None,
            ior: 1.5,
            absorption: None,
            dispersion: 0.0,
            specular: Specular::default(),
            clearcoat: Clearcoat::default(),
            sheen: Sheen::default(),
            anisotropy: Anisotropy::default(),
            iridescence: Iridescence::default(),
            diffuse_transmission: DiffuseTransmission::default(),
        }
    }
}

impl From<Classic> for Surface {
    fn from(blinn_phong: Classic) -> Self {
        Self::BlinnPhong(blinn_phong)
    }
}

impl From<MetallicRoughness> for Surface {
    fn from(pbr: MetallicRoughness) -> Self {
        Self::MetallicRoughness(Box::new(pbr))
    }
}

impl Material {
    /// Creates an untextured, double-sided, shadow-casting material with an alpha of 1 and
    /// [`AlphaMode::Blend`], so that the alpha of a `color_map` added later takes effect.
    pub fn new(name: impl Into<String>, color: Vec3, surface: impl Into<Surface>) -> Self {
        Self {
            name: name.into(),
            color,
            alpha: 1.0,
            alpha_mode: AlphaMode::Blend,
            color_map: None,
            solid_texture: SolidTexture::default(),
            double_sided: true,
            casts_shadow: true,
            surface: surface.into(),
            animation: None,
        }
    }

    /// The transmitted fraction of light, before `transmission_map` and `color` are applied.
    pub(crate) fn transmission(&self) -> f32 {
        match &self.surface {
            Surface::BlinnPhong(blinn_phong) => blinn_phong.trans,
            Surface::MetallicRoughness(pbr) if pbr.is_unlit => 0.0,
            Surface::MetallicRoughness(pbr) => pbr.transmission,
        }
    }

    pub(crate) fn is_transmissive(&self) -> bool {
        self.transmission() > 0.0
    }

    /// The parameters of the medium that the surface encloses, if it is transmissive and not thin-walled.
    pub(crate) fn volume(&self) -> Option<&MetallicRoughness> {
        match &self.surface {
            Surface::MetallicRoughness(pbr) if pbr.absorption.is_some() && self.is_transmissive() => {
                Some(pbr)
            }
            _ => None,
        }
    }

    /// The absorption coefficient of [`Material::volume`], or zero.
    pub(crate) fn absorption(&self) -> Vec3 {
        self.volume().and_then(|volume| volume.absorption).unwrap_or_default()
    }

    pub(crate) fn is_anisotropic(&self) -> bool {
        matches!(&self.surface, Surface::MetallicRoughness(pbr) if pbr.anisotropy.strength > 0.0)
    }

    pub(crate) fn has_backface_culling(&self) -> bool {
        !self.double_sided && !self.is_transmissive()
    }

    /// The color map, if `alpha_mode` uses its alpha and it has a non-opaque texel.
    pub(crate) fn alpha_map(&self) -> Option<&TextureBinding> {
        self.color_map
            .as_ref()
            .filter(|binding| self.alpha_mode != AlphaMode::Opaque && binding.texture.has_transparency())
    }

    /// The texture to filter for `binding`, which is one of this material's. Filtering weights texels by alpha,
    /// so only [`Material::alpha_map`] keeps its alpha.
    pub(crate) fn resolve_texture<'a>(&self, binding: &'a TextureBinding) -> &'a Arc<Texture> {
        let is_alpha_map = self.alpha_map().is_some_and(|alpha_map| std::ptr::eq(alpha_map, binding));
        if is_alpha_map { &binding.texture } else { binding.texture.without_alpha() }
    }
}

/// Defines the texture slots of a [`Material`]: `color_map`, then these fields of [`MetallicRoughness`].
macro_rules! define_texture_slots {
    ($($($field:ident).+),* $(,)?) => {
        impl Material {
            /// The path of each slot's field.
            pub(crate) const TEXTURE_SLOT_NAMES: &[&str] = &["color_map", $(concat!("surface", $(".", stringify!($field)),+)),*];

            /// The color, metallic-roughness, normal, second normal, occlusion, emission and transmission maps, then
            /// those of the extensions in the order of their fields. This is the order of the kernel's slots.
            pub fn texture_bindings(&self) -> [Option<&TextureBinding>; Self::TEXTURE_SLOT_NAMES.len()] {
                let pbr = match &self.surface {
                    Surface::BlinnPhong(_) => None,
                    Surface::MetallicRoughness(pbr) => Some(pbr),
                };
                [self.color_map.as_ref(), $(pbr.and_then(|pbr| pbr.$($field).+.as_ref())),*]
            }

            pub(crate) fn texture_bindings_mut(&mut self) -> impl Iterator<Item = &mut TextureBinding> {
                let pbr_maps = match &mut self.surface {
                    Surface::BlinnPhong(_) => None,
                    Surface::MetallicRoughness(pbr) => Some([$(&mut pbr.$($field).+),*]),
                };
                self.color_map.iter_mut().chain(pbr_maps.into_iter().flatten().flatten())
            }
        }
    };
}

define_texture_slots![
    metallic_roughness_map,
    normal_map,
    second_normal_map,
    occlusion_map,
    emission_map,
    transmission_map,
    specular.map,
    specular.color_map,
    clearcoat.map,
    clearcoat.roughness_map,
    clearcoat.normal_map,
    sheen.color_map,
    sheen.roughness_map,
    anisotropy.map,
    iridescence.map,
    iridescence.thickness_map,
    diffuse_transmission.map,
    diffuse_transmission.color_map,
];

impl AlphaMode {
    pub(crate) fn compute_coverage(self, alpha: f32) -> f32 {
        match self {
            Self::Opaque => 1.0,
            Self::Mask(cutoff) => f32::from(alpha >= cutoff),
            Self::Blend => alpha,
        }
    }
}

impl TextureBinding {
    /// Binds `texture` to UV set 0 with no transform, repeat wrapping and trilinear filtering.
    pub fn new(texture: Arc<Texture>) -> Self {
        Self {
            texture,
            uv_set: 0,
            texture_from_uv: Affine2::IDENTITY,
            uv_velocity: Vec2::ZERO,
            wrap: [WrapMode::Repeat; 2],
            filter: FilterMode::Trilinear,
            min_filter: None,
        }
    }
}

impl WrapMode {
    /// Maps an unbounded texel `index` into `0..texel_count`.
    pub(crate) fn wrap_index(self, index: i64, texel_count: u32) -> u32 {
        let texel_count = i64::from(texel_count);
        let wrapped = match self {
            Self::Repeat => index.rem_euclid(texel_count),
            Self::Clamp => index.clamp(0, texel_count - 1),
            Self::Mirror => {
                let period_offset = index.rem_euclid(2 * texel_count);
                period_offset.min(2 * texel_count - 1 - period_offset)
            }
        };
        wrapped as u32
    }
}
