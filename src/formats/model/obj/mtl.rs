//! Finds and parses MTL material libraries.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use glam::Vec3;

use super::map_statement::{Channel, MapStatement, parse_map_statement};
use super::material::{self, MaterialTextures};
use super::statement::{Statement, parse_statements};
use crate::formats::model::Result;
use crate::formats::model::images::{self, FetchedResource, TextureUsage};
use crate::formats::model::vertices::parse_number;
use crate::formats::paths::{canonicalize_path, get_file_stem};
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, Loader, SourceText, find_closest_match};
use crate::scene::Material;

/// The values of one `newmtl` block, keyed by lowercase keyword.
#[derive(Clone, Default)]
pub(crate) struct MtlEntry {
    pub colors: HashMap<&'static str, Vec3>,
    pub scalars: HashMap<&'static str, f32>,
    pub maps: HashMap<&'static str, MapStatement>,
}

const DEFAULT_MATERIAL_HINT: &str = "the default material is used";
const COLOR_KEYWORDS: [&str; 4] = ["kd", "ks", "ke", "tf"];
const SCALAR_KEYWORDS: [&str; 7] = ["d", "tr", "ns", "ni", "illum", "pr", "pm"];
const MAP_KEYWORDS: [&str; 8] = ["map_kd", "map_d", "map_ke", "map_pr", "map_pm", "norm", "map_bump", "bump"];
/// The texture statements that do not start with `map_`.
const UNPREFIXED_MAP_KEYWORDS: [&str; 5] = ["bump", "norm", "disp", "decal", "refl"];
/// Statements that need no warning: ambient light uses the base color, `Pcr` and `anisor` only modify `Pc` and
/// `aniso`, and the others tune a renderer's filtering.
const SILENT_KEYWORDS: [&str; 6] = ["newmtl", "ka", "pcr", "anisor", "sharpness", "map_aat"];

/// Returns the materials in `used_names` that a library defines. Missing or unreadable input adds a warning.
pub(crate) fn read_materials<'a>(
    loader: &mut Loader,
    model: &SourceText,
    libraries: &[Statement],
    used_names: &[&'a str],
) -> HashMap<&'a str, Material> {
    let mut reader = MtlReader {
        requested_names: used_names.iter().map(|name| name.to_lowercase()).collect(),
        ..MtlReader::default()
    };
    let paths = find_libraries(loader, model, libraries, used_names);
    for path in &paths {
        match loader.read_text(path) {
            Ok(text) => reader.read_library(loader, &text),
            Err(error) => loader.warn(error),
        }
    }
    let decoded = images::load_textures(loader, reader.sources);
    let (mut materials, mut seen) = (HashMap::new(), HashSet::new());
    for &name in used_names.iter().filter(|&&name| seen.insert(name)) {
        if let Some(entry) = reader.entries.get(name).or_else(|| reader.entries.get(&name.to_lowercase())) {
            materials.insert(
                name,
                material::convert_material(name, entry, &mut MaterialTextures { loader, decoded: &decoded }),
            );
        } else if loader.can_add_warning() && !paths.is_empty() && !matches!(name, "" | "(null)" | "None") {
            let closest_name = find_closest_match(name, reader.entries.keys().map(String::as_str));
            let hint = closest_name.map_or(DEFAULT_MATERIAL_HINT.into(), |closest_name| {
                format!("did you mean \"{closest_name}\"?")
            });
            let warning = Diagnostic::warning(format!("no material named \"{name}\""));
            loader.warn(warning.with_substring(model, name).with_hint(hint));
        }
    }
    if !materials.is_empty()
        && materials.len() == seen.len()
        && materials.values().all(|material| material.alpha == 0.0)
    {
        let warning = Diagnostic::warning("every material has d 0, which is fully transparent");
        loader.warn(warning.with_file(&model.path).with_hint("they are rendered opaque"));
        materials.values_mut().for_each(|material| material.alpha = 1.0);
    }
    materials
}

/// `mtllib` names either one file, whose name may contain spaces, or several. A model that was renamed with
/// its library still references the old name, so the fallback is the model's file stem plus `.mtl`.
fn find_libraries(
    loader: &mut Loader,
    model: &SourceText,
    libraries: &[Statement],
    used_names: &[&str],
) -> Vec<PathBuf> {
    let default_name = format!("{}.mtl", get_file_stem(&model.path));
    let (mut paths, mut seen) = (Vec::new(), HashSet::new());
    for statement in libraries.iter().filter(|statement| seen.insert(statement.parse_name())) {
        let mut find_file = |name: &str| images::find_file(loader, &model.path, name);
        let library_paths = find_file(statement.parse_name()).map(|path| vec![path]);
        let library_paths = library_paths.or_else(|| statement.tokens().map(&mut find_file).collect());
        match library_paths.or_else(|| find_file(&default_name).map(|path| vec![path])) {
            Some(library_paths) => paths.extend(library_paths),
            None => {
                let warning =
                    images::build_not_found_error(&model.path, statement.parse_name(), "material library");
                loader.warn(
                    warning.with_substring(model, statement.parse_name()).with_hint(DEFAULT_MATERIAL_HINT),
                );
            }
        }
    }
    if libraries.is_empty() && used_names.iter().any(|name| !name.is_empty()) {
        paths.extend(loader.resolve_reference(&model.path, &default_name));
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    paths
}

#[derive(Default)]
struct MtlReader {
    /// Lowercase. Other materials are skipped, and their textures are not read.
    requested_names: HashSet<String>,
    /// Keyed by both the exact and the lowercase name.
    entries: HashMap<String, MtlEntry>,
    sources: Vec<(Result<FetchedResource>, TextureUsage)>,
    texture_indices: HashMap<(PathBuf, TextureUsage), usize>,
}

impl MtlReader {
    fn read_library(&mut self, loader: &mut Loader, text: &SourceText) {
        let all_statements: Vec<Statement> = parse_statements(&text.content).collect();
        for statement in all_statements.iter().filter(|statement| is_map_statement(statement)) {
            images::find_file(loader, &text.path, parse_file_name(statement));
        }
        let mut ignored = Vec::new();
        for block in all_statements
            .chunk_by(|_, next| !next.has_keyword("newmtl"))
            .filter(|block| block[0].has_keyword("newmtl"))
        {
            let (name, mut entry) = (block[0].parse_name(), MtlEntry::default());
            let is_requested = self.requested_names.contains(&name.to_lowercase());
            let color_file =
                block.iter().find(|statement| statement.has_keyword("map_kd")).map(parse_file_name);
            // Exporters repeat the color texture as the ambient texture.
            let is_redundant = |statement: &Statement| {
                statement.has_keyword("map_ka") && color_file == Some(parse_file_name(statement))
            };
            for &statement in block.iter().filter(|statement| is_requested && !is_redundant(statement)) {
                if let Err(error) =
                    self.read_statement(loader, text, statement, color_file, &mut entry, &mut ignored)
                {
                    loader.warn(error);
                }
            }
            self.entries.entry(name.to_lowercase()).or_insert_with(|| entry.clone());
            self.entries.insert(name.into(), entry);
        }
        let mut seen = HashSet::new();
        ignored.retain(|keyword| seen.insert(keyword.to_lowercase()));
        if let Some(first) = ignored.first() {
            let message = format!(
                "unsupported statements and options are ignored: {}",
                format_excerpt(&ignored.join(", "))
            );
            loader.warn(text.build_error(first, message));
        }
    }

    /// Appends to `ignored` the keywords and options that would change the image but are not supported.
    /// `color_file` is the file name in the material's `map_Kd`.
    fn read_statement<'a>(
        &mut self,
        loader: &mut Loader,
        text: &SourceText,
        statement: Statement<'a>,
        color_file: Option<&'a str>,
        entry: &mut MtlEntry,
        ignored: &mut Vec<&'a str>,
    ) -> Result<()> {
        let match_keyword = |keywords: &[&'static str]| {
            keywords.iter().copied().find(|keyword| statement.has_keyword(keyword))
        };
        let tokens = statement.tokens().filter(|token| !matches!(*token, "xyz" | "-halo"));
        let mut numbers = tokens.take(3).map(|token| {
            let number = parse_number(token).map(|number| number as f32).filter(|number| number.is_finite());
            number.ok_or_else(|| {
                text.build_error(
                    token,
                    format!("expected a finite number, found \"{}\"", format_excerpt(token)),
                )
            })
        });
        if let Some(keyword) = match_keyword(&COLOR_KEYWORDS) {
            if let Some(spectral) = statement.tokens().next().filter(|token| *token == "spectral") {
                ignored.push(spectral);
                return Ok(());
            }
            match numbers.collect::<Result<Vec<f32>>>()?[..] {
                [red, green, blue] => _ = entry.colors.insert(keyword, Vec3::new(red, green, blue)),
                [gray, ..] => _ = entry.colors.insert(keyword, Vec3::splat(gray)),
                [] => {}
            }
        } else if let Some(keyword) = match_keyword(&SCALAR_KEYWORDS) {
            entry.scalars.extend(numbers.next().transpose()?.map(|value| (keyword, value)));
        } else if let Some(keyword) = match_keyword(&MAP_KEYWORDS) {
            let (map, reference) = parse_map_statement(statement.parse_name(), ignored);
            if !matches!(reference, "" | ".") {
                let mut resolve_path = |reference| resolve_texture_path(loader, text, reference);
                let usage = match (keyword, map.channel) {
                    ("map_kd" | "map_ke", _) => TextureUsage::Color,
                    ("map_d", None | Some(Channel::Alpha))
                        if color_file.map(&mut resolve_path) == Some(resolve_path(reference)) =>
                    {
                        TextureUsage::Color
                    }
                    ("map_d", _) | (_, Some(Channel::Alpha)) => TextureUsage::Channels,
                    _ => TextureUsage::Data,
                };
                if matches!(keyword, "map_kd" | "map_ke") {
                    ignored.extend(statement.tokens().find(|token| token.eq_ignore_ascii_case("-imfchan")));
                }
                let texture_index = self.get_or_add_texture(loader, text, reference, usage);
                entry.maps.insert(keyword, MapStatement { texture_index, ..map });
            }
        } else if match_keyword(&SILENT_KEYWORDS).is_none() {
            // Exporters write every parameter, with 0 for an effect that is off.
            let is_off = numbers.all(|number| number.is_ok_and(|number| number == 0.0));
            ignored.extend((!is_off).then_some(statement.keyword));
        }
        Ok(())
    }

    fn get_or_add_texture(
        &mut self,
        loader: &mut Loader,
        text: &SourceText,
        reference: &str,
        usage: TextureUsage,
    ) -> usize {
        let path = resolve_texture_path(loader, text, reference);
        *self.texture_indices.entry((path, usage)).or_insert_with(|| {
            let source = images::fetch_file(loader, &text.path, reference, "texture");
            self.sources.push((source.map_err(|error| error.with_substring(text, reference)), usage));
            self.sources.len() - 1
        })
    }
}

/// Returns `reference` itself if there is no such file.
fn resolve_texture_path(loader: &mut Loader, text: &SourceText, reference: &str) -> PathBuf {
    images::find_file(loader, &text.path, reference).map_or(reference.into(), |path| canonicalize_path(&path))
}

fn is_map_statement(statement: &Statement) -> bool {
    statement.keyword.get(..4).is_some_and(|prefix| prefix.eq_ignore_ascii_case("map_"))
        || UNPREFIXED_MAP_KEYWORDS.iter().any(|keyword| statement.has_keyword(keyword))
}

fn parse_file_name<'a>(statement: &Statement<'a>) -> &'a str {
    parse_map_statement(statement.parse_name(), &mut Vec::new()).1
}
