//! Converts an MTL entry to a metallic-roughness material. Exporters deviate from the specification and from
//! each other, so each heuristic documents the exporter behavior that it handles.

use std::sync::Arc;

use glam::{Affine2, Vec2, Vec3, Vec4};
use image::RgbaImage;

use super::map_statement::{Channel, MapStatement};
use super::mtl::MtlEntry;
use crate::formats::Loader;
use crate::formats::model::images::combine_images;
use crate::scene::{Material, MetallicRoughness, Texture, TextureBinding, WrapMode};

pub(crate) struct MaterialTextures<'a> {
    pub loader: &'a mut Loader,
    /// Indexed by [`MapStatement::texture_index`]; `None` for an image that failed to load.
    pub decoded: &'a [Option<Arc<Texture>>],
}

/// A texture statement whose image was decoded.
type DecodedMap<'a> = (&'a MapStatement, &'a Arc<Texture>);

/// How a texture is derived from up to two images, with the channels that are read.
#[derive(Clone, Copy, Hash)]
enum TextureConversion {
    ColorAndAlpha(Channel),
    RoughnessAndMetallic([Channel; 2]),
    HeightsToNormals(Channel),
}

pub(crate) fn convert_material(name: &str, entry: &MtlEntry, textures: &mut MaterialTextures) -> Material {
    let color_map = textures.create_color_map(entry);
    let color =
        compute_diffuse(entry, textures.find_map(entry, &["map_kd"]).map(|(_, texture)| texture.image()));
    let has_alpha_texture = color_map.as_ref().is_some_and(|map| map.texture.has_transparency());
    let (surface, color, alpha) = match entry.scalars.get("illum").map_or(2, |&illum| illum as u32) {
        6 | 7 if !has_alpha_texture => (convert_glass(entry), compute_glass_tint(entry), 1.0),
        illum => {
            let (surface, color) = convert_opaque(entry, illum, color);
            (surface, color, compute_alpha(entry, has_alpha_texture))
        }
    };
    let surface = apply_maps(surface, entry, textures);
    Material { alpha, color_map, ..Material::new(name, color, surface) }
}

/// With a texture, `Kd` is usually a leftover viewport color or black, so it tints only a grayscale `image`.
fn compute_diffuse(entry: &MtlEntry, image: Option<&RgbaImage>) -> Vec3 {
    let kd = entry.get_color("kd");
    let Some(image) = image else { return kd.unwrap_or(Vec3::splat(0.8)) };
    let tint = kd.filter(|color| color.max_element() > color.min_element() && is_grayscale(image));
    tint.unwrap_or(Vec3::ONE)
}

/// `d` overrides its complement `Tr`. Some exporters write `Tr 1` for opaque, and old Blender versions write
/// `d 0` when the texture provides alpha.
fn compute_alpha(entry: &MtlEntry, has_alpha_texture: bool) -> f32 {
    match (entry.get_fraction("d"), entry.get_fraction("tr")) {
        (Some(0.0), _) if has_alpha_texture || entry.maps.contains_key("map_d") => 1.0,
        (Some(dissolve), _) => dissolve,
        (None, Some(transparency)) if transparency < 1.0 => 1.0 - transparency,
        (None, _) => 1.0,
    }
}

fn convert_glass(entry: &MtlEntry) -> MetallicRoughness {
    let ior = entry.scalars.get("ni").map_or(1.5, |ior| ior.clamp(1.0, 10.0));
    let roughness = entry.get_fraction("pr").unwrap_or(0.0);
    MetallicRoughness {
        transmission: 1.0,
        ior,
        roughness,
        absorption: Some(Vec3::ZERO),
        ..MetallicRoughness::default()
    }
}

/// Exporters write `Tf` as either transmittance or absorption, so only its hue is used.
fn compute_glass_tint(entry: &MtlEntry) -> Vec3 {
    let filter = entry.get_color("tf").filter(|filter| filter.max_element() > 1e-6);
    filter.map_or(Vec3::ONE, |filter| filter / filter.max_element())
}

fn convert_opaque(entry: &MtlEntry, illum: u32, diffuse: Vec3) -> (MetallicRoughness, Vec3) {
    let specular = entry.get_color("ks").filter(|_| illum >= 2).unwrap_or_default();
    let (max_diffuse, max_specular) = (diffuse.max_element(), specular.max_element());
    // Maya writes illum 4 for every material, and Blender writes illum 3 for any nonzero reflectance.
    let is_mirror =
        max_specular > 0.0 && (illum == 5 || matches!(illum, 3 | 8) && max_specular > max_diffuse);
    let (metallic, roughness, color) = if is_mirror {
        (max_specular / (max_specular + max_diffuse), 0.0, (diffuse + specular).min(Vec3::ONE))
    } else {
        // The GGX alpha that matches a Blinn-Phong highlight is sqrt(2 / (exponent + 2)), and roughness is
        // sqrt(alpha).
        let exponent = entry.scalars.get("ns").map_or(10.0, |exponent| exponent.max(0.0));
        (0.0, if max_specular > 0.0 { (2.0 / (exponent + 2.0)).powf(0.25) } else { 1.0 }, diffuse)
    };
    let (metallic, roughness) =
        (entry.get_fraction("pm").unwrap_or(metallic), entry.get_fraction("pr").unwrap_or(roughness));
    (MetallicRoughness { metallic, roughness, ..MetallicRoughness::default() }, color)
}

fn apply_maps(
    mut surface: MetallicRoughness,
    entry: &MtlEntry,
    textures: &mut MaterialTextures,
) -> MetallicRoughness {
    surface.emission = entry.colors.get("ke").map_or(Vec3::ZERO, |emission| emission.max(Vec3::ZERO));
    if let Some((statement, texture)) = textures.find_map(entry, &["map_ke"]) {
        surface.emission_map = Some(statement.create_binding(texture.clone()));
        surface.emission = if surface.emission == Vec3::ZERO { Vec3::ONE } else { surface.emission };
    }
    let [roughness, metallic] = [["map_pr"], ["map_pm"]].map(|keyword| textures.find_map(entry, &keyword));
    let channels = [(roughness, Channel::Green), (metallic, Channel::Blue)]
        .map(|(map, default)| map.and_then(|(statement, _)| statement.channel).unwrap_or(default));
    surface.metallic_roughness_map =
        textures.create_derived_map(TextureConversion::RoughnessAndMetallic(channels), [roughness, metallic]);
    surface.roughness = roughness.map_or(surface.roughness, |_| 1.0);
    surface.metallic = metallic.map_or(surface.metallic, |_| 1.0);
    let bump = textures.find_map(entry, &["norm", "map_bump", "bump"]);
    surface.normal_map = bump.and_then(|bump| textures.create_normal_map(bump));
    surface.normal_scale = bump.map_or(1.0, |(statement, _)| statement.bump_scale);
    surface
}

impl MtlEntry {
    /// Some exporters write colors from 0 to 255.
    fn get_color(&self, keyword: &str) -> Option<Vec3> {
        let normalize = |&color: &Vec3| if color.max_element() > 4.0 { color / 255.0 } else { color };
        self.colors.get(keyword).map(normalize).map(|color| color.clamp(Vec3::ZERO, Vec3::ONE))
    }

    fn get_fraction(&self, keyword: &str) -> Option<f32> {
        self.scalars.get(keyword).map(|value| value.clamp(0.0, 1.0))
    }
}

impl MapStatement {
    /// Flips v: the origin is at the bottom in MTL, and at the top in `Mesh`.
    fn create_binding(&self, texture: Arc<Texture>) -> TextureBinding {
        let translation = Vec2::new(self.offset.x, 1.0 - self.scale.y - self.offset.y);
        let texture_from_uv = Affine2::from_scale_angle_translation(self.scale, 0.0, translation);
        let wrap = [if self.is_clamped { WrapMode::Clamp } else { WrapMode::Repeat }; 2];
        TextureBinding { texture_from_uv, wrap, ..TextureBinding::new(texture) }
    }
}

impl<'a> MaterialTextures<'a> {
    /// Returns the first map among `keywords` whose image was decoded.
    fn find_map<'b>(&self, entry: &'b MtlEntry, keywords: &[&str]) -> Option<DecodedMap<'b>>
    where
        'a: 'b,
    {
        let mut statements = keywords.iter().filter_map(|keyword| entry.maps.get(*keyword));
        statements.find_map(|statement| Some((statement, self.decoded[statement.texture_index].as_ref()?)))
    }

    /// A `map_d` that shares the `map_Kd` texture selects its alpha channel, never its brightness.
    fn create_color_map(&mut self, entry: &MtlEntry) -> Option<TextureBinding> {
        let [color, alpha] = [["map_kd"], ["map_d"]].map(|keyword| self.find_map(entry, &keyword));
        match alpha.filter(|(_, mask)| color.is_none_or(|(_, texture)| texture != *mask)) {
            Some((statement, mask)) => {
                let default = if mask.has_transparency() { Channel::Alpha } else { Channel::Luminance };
                self.create_derived_map(
                    TextureConversion::ColorAndAlpha(statement.channel.unwrap_or(default)),
                    [color, alpha],
                )
            }
            None => color.map(|(statement, texture)| statement.create_binding(texture.clone())),
        }
    }

    /// Blender writes normal maps under the height-map keywords.
    fn create_normal_map(&mut self, bump @ (statement, texture): DecodedMap) -> Option<TextureBinding> {
        match statement.channel.or_else(|| is_grayscale(texture.image()).then_some(Channel::Green)) {
            Some(channel) => {
                self.create_derived_map(TextureConversion::HeightsToNormals(channel), [Some(bump), None])
            }
            None => Some(statement.create_binding(texture.clone())),
        }
    }

    fn create_derived_map(
        &mut self,
        conversion: TextureConversion,
        maps: [Option<DecodedMap>; 2],
    ) -> Option<TextureBinding> {
        let (primary_statement, _) = maps[0].or(maps[1])?;
        let sources = maps.map(|map| Some(map?.1));
        let texture = self
            .loader
            .derive_texture(conversion, sources, |size| conversion.create_texture(sources, size))?;
        Some(primary_statement.create_binding(texture))
    }
}

impl TextureConversion {
    fn create_texture(self, sources: [Option<&Arc<Texture>>; 2], size: [u32; 2]) -> Texture {
        match self {
            Self::ColorAndAlpha(channel) => Texture::new(combine_images(sources, size, |color, mask| {
                color.with_w(channel.select_value(mask))
            })),
            Self::RoughnessAndMetallic(channels) => {
                Texture::from_data(combine_images(sources, size, |roughness, metallic| {
                    Vec4::new(
                        1.0,
                        channels[0].select_value(roughness),
                        channels[1].select_value(metallic),
                        1.0,
                    )
                }))
            }
            Self::HeightsToNormals(channel) => {
                let heights =
                    combine_images(sources, size, |texel, _| Vec4::splat(channel.select_value(texel)));
                Texture::from_data(convert_heights_to_normals(&heights))
            }
        }
    }
}

fn is_grayscale(image: &RgbaImage) -> bool {
    image.pixels().all(|texel| texel[0].abs_diff(texel[1]).max(texel[1].abs_diff(texel[2])) <= 6)
}

/// MTL does not define the height scale. White is taken to be two texel widths above black.
fn convert_heights_to_normals(heights: &RgbaImage) -> RgbaImage {
    let (width, height) = heights.dimensions();
    let get_height = |x: u32, y: u32| f32::from(heights[(x % width, y % height)][1]) / 255.0;
    RgbaImage::from_fn(width, height, |x, y| {
        let slope = Vec2::new(
            get_height(x + 1, y) - get_height(x + width - 1, y),
            get_height(x, y + height - 1) - get_height(x, y + 1),
        );
        ((-slope).extend(1.0).normalize() * 127.0 + 128.0)
            .extend(255.0)
            .to_array()
            .map(|value| value as u8)
            .into()
    })
}
