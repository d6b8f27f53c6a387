//! The command table.

use super::arguments::ArgumentParser;
use super::landscape::{self, effects, plants, sky, terrain};
use super::lexer::{Token, TokenKind};
use super::{
    CommandResult, WorldParser, aimed_lights, atmosphere, blocks, control_flow, groups, light, material,
    placement, shapes, solid_shapes, source, suggestions, surfaces, transform, view,
};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, SourceText};
use crate::scene::Solid;

type Handler = fn(&mut WorldParser, &mut ArgumentParser) -> CommandResult;

pub(super) struct Command {
    pub name: &'static str,
    /// The argument syntax, shown in error hints.
    pub usage: &'static str,
    pub handler: Handler,
    /// Whether the command has a matching `End`.
    pub is_block: bool,
}

const fn define_command(name: &'static str, usage: &'static str, handler: Handler) -> Command {
    Command { name, usage, handler, is_block: false }
}

const fn define_block(name: &'static str, usage: &'static str, handler: Handler) -> Command {
    Command { name, usage, handler, is_block: true }
}

pub(super) const COMMANDS: &[Command] = &[
    define_command("Sphere", "<center> radius", shapes::parse_sphere),
    define_command("Polygon", "<vertex> <vertex> <vertex> ...", shapes::parse_polygon),
    define_command(
        "Cylinder",
        "<bottom> <top> radius, or <bottom> <top> <bottom> <top> ...",
        shapes::parse_cylinder,
    ),
    define_command("Cone", "<base> base-radius <apex> apex-radius", shapes::parse_cone),
    define_command("Torus", "<center> <axis> major-radius minor-radius", shapes::parse_torus),
    define_command("Box", "<min> <max> [edge-radius]", solid_shapes::parse_box),
    define_command("Lathe", "<base> [smooth] radius height radius height ...", solid_shapes::parse_lathe),
    define_command("Plane", "<point> <normal>", solid_shapes::parse_plane),
    define_command("Disc", "<center> <normal> radius [hole-radius]", solid_shapes::parse_disc),
    define_command("CappedCone", "<base> base-radius <apex> apex-radius", solid_shapes::parse_capped_cone),
    define_block("Union", "", |world, arguments| world.open_solid(Solid::Union, arguments)),
    define_block("Intersection", "", |world, arguments| world.open_solid(Solid::Intersection, arguments)),
    define_block("Difference", "", |world, arguments| world.open_solid(Solid::Difference, arguments)),
    define_command("Surface", surfaces::USAGE, surfaces::parse_surface),
    define_command("Material", material::USAGE, material::parse_material),
    define_command("Filter", "nearest or smooth", surfaces::parse_filter),
    define_command("Name", "\"text\"", parse_name),
    define_command("Include", "\"file\"", source::parse_include),
    define_command("Define", "", |_, _| Ok(())),
    define_command("Title", "\"text\"", |world, arguments| {
        arguments.parse_string().map(|title| world.scene.title = Some(title))
    }),
    define_command("View", "width height", view::parse_view),
    define_command("Observer", "<x y z>", view::parse_observer),
    define_command("LookAt", "<x y z>", view::parse_look_at),
    define_command("ViewUp", "<x y z>", |world, arguments| {
        arguments.parse_direction().map(|up| world.scene.camera.up = up)
    }),
    define_command("Eye", "fov-degrees", view::parse_eye),
    define_command("Aperture", "ratio [focus-distance or <focus-point>]", view::parse_aperture),
    define_command("Depth", "max-depth", view::parse_depth),
    define_command("Integrator", "whitted or path", view::parse_integrator),
    define_command("CalcMode", "normal, fast block-size or task", view::parse_calc_mode),
    define_command("Background", "(r g b)", |world, arguments| {
        arguments.parse_color().map(|color| world.scene.background = color)
    }),
    define_command("Ambient", "(r g b)", |world, arguments| {
        arguments.parse_color().map(|color| world.scene.ambient = color)
    }),
    define_command("Lamp", "<position> (r g b) half-distance [radius]", light::parse_lamp),
    define_command("Sun", "<direction> (r g b) [diameter-degrees]", light::parse_sun),
    define_command(
        "Spot",
        "<position> <target> (r g b) half-distance cone-degrees [inner-degrees [radius]]",
        aimed_lights::parse_spot,
    ),
    define_command(
        "AreaLight",
        "<center> <target> width height (r g b) [brightness]",
        aimed_lights::parse_area_light,
    ),
    define_command("Environment", "\"file\" [brightness [degrees]]", atmosphere::parse_environment),
    define_command("Fog", "(r g b) half-distance [half-height [base-height]]", atmosphere::parse_fog),
    define_command("Exposure", "stops", light::parse_exposure),
    define_command("Occlusion", "distance", light::parse_occlusion),
    define_command("Push", "", transform::parse_push),
    define_command("Pop", "", transform::parse_pop),
    define_command("Translate", "<offset>", transform::parse_translate),
    define_command("Rotate", "<axis> degrees", transform::parse_rotate),
    define_command("Scale", "<factors>, or one factor", transform::parse_scale),
    define_command("Let", "name value", control_flow::parse_let),
    define_command("Seed", "integer", control_flow::parse_seed),
    define_block("For", "name first last [step]", control_flow::parse_for),
    define_block("While", "condition", control_flow::parse_while),
    define_block("If", "condition", control_flow::parse_if),
    define_command("Else", "", control_flow::parse_else),
    define_command("End", "", blocks::parse_end),
    define_block("Group", "\"name\" [parameter [default] ...]", groups::parse_group),
    define_command(
        "Model",
        "\"file\" <position> [scale [degrees]] [material \"name\"]",
        placement::parse_model,
    ),
    define_command(
        "Place",
        "\"prototype\" <position> [scale [degrees]] [parameter value ...]",
        placement::parse_place,
    ),
    define_command(
        "Scatter",
        "\"prototype\" count <corner> <corner> seed [min-scale max-scale] [parameter value ...]",
        placement::parse_scatter,
    ),
    define_command("Clearing", "<x y> radius", landscape::parse_clearing),
    define_command("Tree", "\"name\" species height (r g b) [seed]", plants::parse_tree),
    define_command("Rock", "\"name\" width (r g b) [seed]", plants::parse_rock),
    define_command("Ground", "<corner> <corner> hill-width [seed [ridge-weight]]", terrain::parse_ground),
    define_command("Hill", "<peak> radius", terrain::parse_hill),
    define_command("Soil", "height (r g b)", terrain::parse_soil),
    define_command("Water", "<corner> <corner> ripple-width (r g b) [wind]", effects::parse_water),
    define_command(
        "ForceField",
        "<center> radius (r g b), or <corner> <corner> (r g b)",
        effects::parse_force_field,
    ),
    define_command("Sky", "<noon-direction> hour [cloud-cover]", sky::parse_sky),
    define_command("Day", "seconds", sky::parse_day),
    define_command("Haze", "fraction", sky::parse_haze),
];

/// Looks up a qualified name such as `World.Sphere`, ignoring case.
pub(super) fn find_command(lexeme: &str) -> Option<&'static Command> {
    let (module, name) = lexeme.split_once('.')?;
    let matching_command = COMMANDS.iter().find(|command| command.name.eq_ignore_ascii_case(name));
    matching_command.filter(|_| module.eq_ignore_ascii_case("World"))
}

/// Whether `line` starts with a shape command; used for the early check of the shape count.
pub(super) fn starts_with_shape(line: &str) -> bool {
    ["World.Sphere", "World.Polygon", "World.Cylinder", "World.Cone"]
        .iter()
        .any(|prefix| line.starts_with(prefix))
}

/// Returns the command that `token` of `text` names.
pub(super) fn resolve_command(text: &SourceText, token: &Token) -> Result<&'static Command, Diagnostic> {
    let message = match (&token.kind, find_command(token.lexeme)) {
        (TokenKind::Invalid(error), _) => return Err(error.clone()),
        (TokenKind::Command, Some(command)) => return Ok(command),
        (TokenKind::Command, None) => format!("unknown command {}", format_excerpt(token.lexeme)),
        _ => format!("expected a command, found \"{}\"", format_excerpt(token.lexeme)),
    };
    let hint = suggestions::format_hint(token.lexeme);
    Err(Diagnostic::error(message).with_hint(hint).with_span(text, token.span.clone()))
}

fn parse_name(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.current_name = Some(arguments.parse_string()?.trim().to_owned()).filter(|name| !name.is_empty());
    Ok(())
}
