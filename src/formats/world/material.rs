//! The `Material` command, which defines and selects materials of glTF's metallic-roughness model.

use glam::{Affine3A, DVec3, Vec3};

use super::arguments::ArgumentParser;
use super::material_properties::{MaterialDefinition, find_property, parse_properties};
use super::surfaces::{self, BaseColor, normalize_name};
use super::{CommandResult, WorldParser};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, find_closest_match};
use crate::scene::{Pattern, PatternKind, SolidTexture, linear_from_srgb};

pub(super) const USAGE: &str = "[\"name\"] base [property ...], where base is (r g b), \"texture\" scale, or \
    checker, marble or wood (r g b) (r g b) size";

const PATTERNS: [(&str, PatternKind); 3] =
    [("checker", PatternKind::Checker), ("marble", PatternKind::Marble), ("wood", PatternKind::Wood)];

pub(super) fn parse_material(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, mut definition, is_new) = parse_name_and_base(world, arguments)?;
    let has_overrides = !is_new && arguments.is_at_identifier();
    let result = parse_properties(&mut definition, world, arguments);
    // Defined even after an error, so that each use of the name is not another one.
    if let Some(name) = name.as_ref().filter(|_| is_new) {
        world.surfaces.named_materials.insert(normalize_name(name), (name.clone(), definition.clone()));
    }
    let name = match name {
        Some(name) if has_overrides => format!("{name} ({})", world.format_label()),
        Some(name) => name,
        None => world.format_label(),
    };
    world.surfaces.set_current(definition.into_material(name));
    world.is_linear = true;
    result
}

/// Also returns whether the definition is new. Only a texture's string is followed by a number.
fn parse_name_and_base(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<(Option<String>, MaterialDefinition, bool), Diagnostic> {
    if !arguments.is_at_string() {
        return Ok((None, parse_base(world, arguments)?, true));
    }
    let text = arguments.parse_string()?;
    if arguments.is_at_number() {
        let base_color = BaseColor::from_texture(text, arguments)?;
        return Ok((None, load_base_color(base_color, world, arguments)?, true));
    }
    // After an unknown name, a word that is no property is more likely a misspelled pattern.
    let is_defined = world.surfaces.named_materials.contains_key(&normalize_name(&text));
    let is_at_property = arguments.is_at_identifier()
        && !is_at_pattern(arguments)
        && (is_defined || find_property(arguments.next.lexeme).is_some());
    if !is_at_property && !arguments.is_at_end() {
        return Ok((Some(text.trim().to_owned()), parse_base(world, arguments)?, true));
    }
    let (name, definition) = find_named_material(world, &text, arguments)?;
    Ok((Some(name), definition, false))
}

/// Returns the original name and the definition. `name` must be the previous argument.
fn find_named_material(
    world: &WorldParser,
    name: &str,
    arguments: &ArgumentParser,
) -> Result<(String, MaterialDefinition), Diagnostic> {
    let named_materials = &world.surfaces.named_materials;
    named_materials.get(&normalize_name(name)).cloned().ok_or_else(|| {
        let excerpt = format_excerpt(name);
        let hint = match find_closest_match(name, named_materials.values().map(|(name, _)| name.as_str())) {
            Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
            None => {
                format!("define it with World.Material \"{excerpt}\" (r g b), or give a texture its scale")
            }
        };
        arguments.attach_span(Diagnostic::error(format!("unknown material \"{excerpt}\"")).with_hint(hint))
    })
}

/// Parses an optional `material "name"`, and returns its index in the scene. The current material stays.
pub(super) fn parse_material_override(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<Option<usize>, Diagnostic> {
    if !arguments.is_at_identifier() || !arguments.next.lexeme.eq_ignore_ascii_case("material") {
        return Ok(None);
    }
    arguments.consume_token();
    let (name, definition) = find_named_material(world, &arguments.parse_string()?, arguments)?;
    let selection = world.surfaces.get_selection();
    world.surfaces.set_current(definition.into_material(name));
    let material = world.get_or_add_material();
    world.surfaces.set_selection(selection);
    Ok(Some(material))
}

fn is_at_pattern(arguments: &ArgumentParser) -> bool {
    PATTERNS.iter().any(|(keyword, _)| keyword.eq_ignore_ascii_case(arguments.next.lexeme))
}

fn parse_base(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<MaterialDefinition, Diagnostic> {
    if !is_at_pattern(arguments) {
        return load_base_color(surfaces::parse_color_or_texture(arguments)?, world, arguments);
    }
    let kind = arguments.parse_keyword(&PATTERNS)?;
    let colors = [parse_linear_color(world, arguments)?, parse_linear_color(world, arguments)?];
    let size = arguments.parse_positive("size")?;
    // In a recentered scene, this keeps a checker's cells at the file's coordinates.
    let phase = arguments.origin.rem_euclid(DVec3::splat(2.0 * f64::from(size)));
    let solid_texture = SolidTexture {
        pattern: Some(Pattern { kind, colors, size }),
        bumps: None,
        texture_from_object: Affine3A::from_translation(phase.as_vec3()),
    };
    Ok(MaterialDefinition { solid_texture, ..MaterialDefinition::new(Vec3::ONE, None) })
}

fn load_base_color(
    base_color: BaseColor,
    world: &mut WorldParser,
    arguments: &ArgumentParser,
) -> Result<MaterialDefinition, Diagnostic> {
    let (color, color_map) = base_color.load(world, arguments)?;
    Ok(MaterialDefinition::new(linear_from_srgb(color), color_map))
}

pub(super) fn parse_linear_color(
    world: &mut WorldParser,
    arguments: &mut ArgumentParser,
) -> Result<Vec3, Diagnostic> {
    let color = arguments.parse_color()?;
    surfaces::check_color_range(color, world, arguments);
    Ok(linear_from_srgb(color))
}
