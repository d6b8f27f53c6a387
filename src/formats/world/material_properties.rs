//! The named parameters of the `Material` command.

use glam::{Affine3A, DVec3, Quat, Vec3};

use super::arguments::ArgumentParser;
use super::commands::find_command;
use super::material::parse_linear_color;
use super::surfaces::BaseColor;
use super::{CommandResult, WorldParser};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, find_closest_match};
use crate::scene::{Bumps, Material, MetallicRoughness, SolidTexture, TextureBinding};

/// An absorption color's channels are at least this, which keeps the coefficient finite.
const MIN_TRANSMITTANCE: f32 = 1e-6;

/// Words from POV-Ray and other renderers, with the properties that replace them.
const SYNONYMS: &[(&[&str], &str)] = &[
    (&["metal", "metalness", "reflection", "mirror"], "metallic"),
    (&["phong", "phong_size", "shininess", "gloss"], "roughness"),
    (&["filter", "refraction"], "glass"),
    (&["transmit", "opacity"], "alpha"),
    (&["fade_color", "fade_distance"], "absorption"),
    (&["translate"], "offset"),
    (&["rotate"], "axis"),
];

/// A material whose properties can still be set in any order.
#[derive(Clone)]
pub(super) struct MaterialDefinition {
    pub color: Vec3,
    pub color_map: Option<TextureBinding>,
    pub solid_texture: SolidTexture,
    pub alpha: f32,
    /// Overrides `pbr.roughness`, which holds the default.
    pub roughness: Option<f32>,
    pub emission_strength: f32,
    pub is_thin: bool,
    pub pbr: MetallicRoughness,
}

impl MaterialDefinition {
    pub(super) fn new(color: Vec3, color_map: Option<TextureBinding>) -> Self {
        let pbr = MetallicRoughness { absorption: Some(Vec3::ZERO), ..MetallicRoughness::default() };
        Self {
            color,
            color_map,
            solid_texture: SolidTexture::default(),
            alpha: 1.0,
            roughness: None,
            emission_strength: 0.0,
            is_thin: false,
            pbr,
        }
    }

    pub(super) fn into_material(self, name: String) -> Material {
        let Self { color, color_map, solid_texture, alpha, roughness, emission_strength, is_thin, mut pbr } =
            self;
        pbr.roughness = roughness.unwrap_or(pbr.roughness);
        pbr.absorption = pbr.absorption.filter(|_| pbr.transmission > 0.0 && !is_thin);
        pbr.emission = color * emission_strength;
        pbr.emission_map = color_map.clone().filter(|_| emission_strength > 0.0);
        // Light that passes through takes the surface's color.
        if pbr.diffuse_transmission.factor > 0.0 {
            (pbr.diffuse_transmission.color, pbr.diffuse_transmission.color_map) = (color, color_map.clone());
        }
        Material { color_map, solid_texture, alpha, ..Material::new(name, color, pbr) }
    }
}

type PropertyParser = fn(&mut MaterialDefinition, &mut WorldParser, &mut ArgumentParser) -> CommandResult;

/// Each property's syntax, which starts with its name, and its parser.
const PROPERTIES: &[(&str, PropertyParser)] = &[
    ("roughness fraction", |material, _, arguments| {
        parse_fraction(arguments, "roughness").map(|value| material.roughness = Some(value))
    }),
    ("metallic fraction", |material, _, arguments| {
        parse_fraction(arguments, "metallic").map(|value| material.pbr.metallic = value)
    }),
    ("specular fraction", |material, _, arguments| {
        parse_fraction(arguments, "specular").map(|value| material.pbr.specular.factor = value)
    }),
    ("emission strength", |material, _, arguments| {
        arguments.parse_non_negative("emission").map(|value| material.emission_strength = value)
    }),
    ("alpha fraction", |material, _, arguments| {
        parse_fraction(arguments, "alpha").map(|value| material.alpha = value)
    }),
    ("glass [ior]", |MaterialDefinition { pbr, .. }, _, arguments| {
        (pbr.transmission, pbr.roughness, pbr.ior) =
            (1.0, 0.0, arguments.parse_optional(pbr.ior, parse_ior)?);
        Ok(())
    }),
    ("transmission fraction", |material, _, arguments| {
        parse_fraction(arguments, "transmission").map(|value| material.pbr.transmission = value)
    }),
    ("ior index", |material, _, arguments| parse_ior(arguments).map(|value| material.pbr.ior = value)),
    ("absorption (r g b) distance", |material, world, arguments| {
        let transmittance =
            parse_linear_color(world, arguments)?.clamp(Vec3::splat(MIN_TRANSMITTANCE), Vec3::ONE);
        material.pbr.absorption =
            Some(transmittance.recip().map(f32::ln) / arguments.parse_positive("distance")?);
        Ok(())
    }),
    ("dispersion abbe-number", |material, _, arguments| {
        let abbe_number =
            arguments.parse_checked_number("abbe-number", "a value of at least 1", |value| value >= 1.0)?;
        material.pbr.dispersion = 20.0 / abbe_number;
        Ok(())
    }),
    ("thin", |material, _, _| {
        material.is_thin = true;
        Ok(())
    }),
    ("translucency fraction", |material, _, arguments| {
        parse_fraction(arguments, "translucency")
            .map(|value| material.pbr.diffuse_transmission.factor = value)
    }),
    ("clearcoat fraction [roughness]", |MaterialDefinition { pbr, .. }, _, arguments| {
        pbr.clearcoat.factor = parse_fraction(arguments, "clearcoat")?;
        pbr.clearcoat.roughness =
            arguments.parse_optional(0.0, |arguments| parse_fraction(arguments, "roughness"))?;
        Ok(())
    }),
    ("sheen (r g b) [roughness]", |MaterialDefinition { pbr, .. }, world, arguments| {
        pbr.sheen.color = parse_linear_color(world, arguments)?.min(Vec3::ONE);
        pbr.sheen.roughness =
            arguments.parse_optional(0.5, |arguments| parse_fraction(arguments, "roughness"))?;
        Ok(())
    }),
    ("anisotropy fraction [degrees]", |MaterialDefinition { pbr, .. }, _, arguments| {
        pbr.anisotropy.strength = parse_fraction(arguments, "anisotropy")?;
        pbr.anisotropy.rotation = arguments.parse_optional(0.0, ArgumentParser::parse_number)?.to_radians();
        Ok(())
    }),
    ("iridescence nanometers [ior]", |material, _, arguments| {
        let film = &mut material.pbr.iridescence;
        (film.factor, film.max_thickness) =
            (1.0, arguments.parse_number_in_range("nanometers", 0.0..=10_000.0)?);
        film.ior = arguments.parse_optional(film.ior, parse_ior)?;
        Ok(())
    }),
    ("bumps slope size", |material, _, arguments| {
        let slope = arguments.parse_number_in_range("slope", 0.0..=10.0)?;
        material.solid_texture.bumps =
            Some(Bumps { slope, size: arguments.parse_positive("size")? }).filter(|_| slope > 0.0);
        Ok(())
    }),
    ("axis <direction>", |material, _, arguments| {
        let rotation = Affine3A::from_quat(Quat::from_rotation_arc(arguments.parse_direction()?, Vec3::X));
        let transform = &mut material.solid_texture.texture_from_object;
        *transform = rotation
            * Affine3A::from_translation(transform.matrix3.transpose() * Vec3::from(transform.translation));
        Ok(())
    }),
    ("offset <x y z>", |material, _, arguments| {
        let offset = arguments.parse_vector(DVec3::ZERO)?;
        material.solid_texture.texture_from_object *= Affine3A::from_translation(-offset);
        Ok(())
    }),
    ("normal-map \"texture\" scale [strength]", |MaterialDefinition { pbr, .. }, world, arguments| {
        pbr.normal_map = parse_texture(world, arguments)?;
        pbr.normal_scale =
            arguments.parse_optional(1.0, |arguments| arguments.parse_non_negative("strength"))?;
        Ok(())
    }),
    ("metallic-roughness-map \"texture\" scale", |material, world, arguments| {
        parse_texture(world, arguments).map(|binding| material.pbr.metallic_roughness_map = binding)
    }),
];

pub(super) fn parse_properties(
    definition: &mut MaterialDefinition,
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> CommandResult {
    while arguments.is_at_identifier() {
        let keyword = arguments.consume_token().lexeme;
        let (usage, parse_values) = find_property(keyword)
            .ok_or_else(|| arguments.attach_span(build_unknown_property_error(keyword)))?;
        arguments.usage = ["", usage];
        parse_values(definition, world, arguments)?;
    }
    let pbr = &definition.pbr;
    let has_volume = pbr.transmission > 0.0 && !definition.is_thin;
    if !has_volume && (pbr.dispersion > 0.0 || pbr.absorption != Some(Vec3::ZERO)) {
        let warning =
            Diagnostic::warning("absorption and dispersion have no effect on an opaque or thin material");
        world.loader.warn(arguments.attach_span(warning.with_hint("use the property glass, without thin")));
    }
    Ok(())
}

fn get_property_name(usage: &str) -> &str {
    usage.split_once(' ').map_or(usage, |(name, _)| name)
}

pub(super) fn find_property(name: &str) -> Option<(&'static str, PropertyParser)> {
    PROPERTIES.iter().copied().find(|(usage, _)| get_property_name(usage).eq_ignore_ascii_case(name))
}

fn build_unknown_property_error(keyword: &str) -> Diagnostic {
    let names = Vec::from_iter(PROPERTIES.iter().map(|(usage, _)| get_property_name(usage)));
    let synonym = SYNONYMS.iter().find(|(words, _)| words.contains(&keyword.to_lowercase().as_str()));
    let name = synonym.map(|&(_, name)| name).or_else(|| find_closest_match(keyword, names.iter().copied()));
    let command = find_command(&format!("World.{keyword}")).filter(|_| synonym.is_none());
    let hint = match (command, name.and_then(find_property)) {
        (Some(command), _) => format!("did you mean World.{}?", command.name),
        (_, Some((usage, _))) => format!("did you mean {usage}?"),
        _ => format!("the properties are {}", names.join(", ")),
    };
    Diagnostic::error(format!("unknown material property \"{}\"", format_excerpt(keyword))).with_hint(hint)
}

fn parse_fraction(arguments: &mut ArgumentParser, parameter_name: &str) -> Result<f32, Diagnostic> {
    arguments.parse_number_in_range(parameter_name, 0.0..=1.0)
}

fn parse_ior(arguments: &mut ArgumentParser) -> Result<f32, Diagnostic> {
    arguments.parse_number_in_range("ior", 1.0..=10.0)
}

/// Returns `None` if the texture file of an embedded scene is missing.
fn parse_texture(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<Option<TextureBinding>, Diagnostic> {
    let name = arguments.parse_string()?;
    Ok(BaseColor::from_texture(name, arguments)?.load(world, arguments)?.1)
}
