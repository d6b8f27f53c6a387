//! Hints for a word that is not a command.

use super::commands::COMMANDS;
use crate::formats::find_closest_match;

/// Words from POV-Ray's scene language and from programming languages, with the commands that replace them.
const SYNONYMS: &[(&[&str], &str)] = &[
    (&["camera"], "Observer, LookAt and Eye"),
    (&["location"], "Observer"),
    (&["angle", "fov"], "Eye"),
    (&["up"], "ViewUp"),
    (&["light_source", "light", "point_light"], "Lamp"),
    (&["parallel"], "Sun"),
    (&["spotlight"], "Spot"),
    (&["ambient_light"], "Ambient"),
    (&["radiosity", "photons"], "Integrator path"),
    (&["max_trace_level"], "Depth"),
    (&["global_settings"], "Depth, Ambient or Integrator"),
    (&["focal_point", "blur_samples"], "Aperture"),
    (&["media"], "Fog"),
    (&["sky_sphere"], "Sky or Environment"),
    (&["texture", "pigment", "finish", "interior", "normal", "color", "colour", "rgb"], "Material"),
    (&["checker", "marble", "wood", "bumps", "image_map", "reflection", "ior"], "Material"),
    (&["cube", "superellipsoid"], "Box"),
    (&["disk"], "Disc"),
    (&["triangle", "smooth_triangle"], "Polygon"),
    (&["prism"], "Cylinder"),
    (&["sor"], "Lathe"),
    (&["mesh", "mesh2"], "Model"),
    (&["height_field"], "Ground"),
    (&["merge"], "Union"),
    (&["clipped_by"], "Intersection"),
    (&["subtract", "inverse"], "Difference"),
    (&["object", "instance"], "Place"),
    (&["macro", "function"], "Group"),
    (&["declare", "local", "var", "set"], "Let"),
    (&["loop", "repeat"], "For"),
    (&["switch", "ifdef"], "If"),
    (&["elseif"], "Else, followed by a nested If"),
    (&["rand", "random"], "Seed, and [random()] in an argument"),
    (&["move"], "Translate"),
    (&["mirror"], "Scale <-1 1 1>"),
    (&["transform", "matrix"], "Translate, Rotate and Scale"),
];

pub(super) fn format_hint(lexeme: &str) -> String {
    if lexeme.starts_with(['{', '}']) {
        return "a block has no braces, and ends with World.End".into();
    }
    let (module, name) = lexeme.rsplit_once('.').unwrap_or(("", lexeme));
    // POV-Ray writes `#declare` and `sphere{`.
    let name = name.trim_start_matches('#').split('{').next().unwrap_or_default();
    let normalize_word = |word: &str| word.to_lowercase().replace(['_', '-'], "");
    let normalized_name = normalize_word(name);
    let synonym =
        SYNONYMS.iter().find(|(words, _)| words.iter().any(|word| normalize_word(word) == normalized_name));
    let mut names = Vec::from_iter(COMMANDS.iter().map(|command| command.name));
    names.sort_unstable();
    let closest_name = || find_closest_match(&normalized_name, names.iter().copied());
    match synonym.map(|&(_, commands)| commands).or_else(closest_name) {
        Some(suggestion) => format!("did you mean World.{suggestion}?"),
        None if module.eq_ignore_ascii_case("World") => format!("the commands are {}", names.join(", ")),
        None => "commands start with \"World.\", and comments are enclosed in (* and *)".into(),
    }
}
