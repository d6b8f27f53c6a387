//! The source files of a scene, and the resolution of file references in them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::arguments::{ArgumentParser, SourceLocation};
use super::lexer::Lexer;
use super::{CommandResult, WorldParser};
use crate::formats::paths::{canonicalize_path, get_file_name, get_last_component};
use crate::formats::text::{format_encoding_cause, format_excerpt};
use crate::formats::{Diagnostic, SourceText, limits};

const SURFACE_FILE_NAME: &str = "Surface.Text";

/// The source files of a World scene, with their contents at load time.
#[derive(Clone, Debug)]
pub(crate) struct SceneSource {
    pub scene: SourceText,
    /// In order of inclusion, with duplicates.
    pub includes: Vec<SourceText>,
    pub surfaces: Option<SourceText>,
    /// Whether the scene references a texture or model file. Those files are not embedded in a PNG.
    pub has_external_files: bool,
    /// The start and end byte offsets of each entry of `surfaces` that the scene uses.
    pub(super) used_surface_spans: BTreeSet<(usize, usize)>,
}

impl SceneSource {
    pub(super) fn new(scene: SourceText) -> Self {
        Self {
            scene,
            includes: Vec::new(),
            surfaces: None,
            has_external_files: false,
            used_surface_spans: BTreeSet::new(),
        }
    }
}

pub(super) fn parse_include(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let reference = &arguments.parse_string()?;
    let include_index = world.source.includes.len();
    world.check_limit(limits::INCLUDES, include_index + 1, arguments)?;
    world.check_limit(limits::INCLUDE_NESTING, world.include_stack.len(), arguments)?;
    let text = match &world.embedded_source {
        Some(embedded_source) => embedded_source.includes.get(include_index).cloned(),
        None => read_include(world, reference, &arguments.previous_location())?,
    };
    let text = text.ok_or_else(|| {
        let message = format!("the embedded scene has no include \"{}\"", format_excerpt(reference));
        arguments.attach_span(Diagnostic::error(message))
    })?;
    world.included_byte_count += text.content.len();
    world.check_limit(limits::INCLUDED_BYTES, world.included_byte_count, arguments)?;
    world.source.includes.push(text.clone());
    let mut parser = ArgumentParser::from_lexer(Lexer::new(&text), std::mem::take(&mut arguments.context));
    let outer_name = world.include_name.replace(get_file_name(&text.path));
    world.include_stack.push(text.path.clone());
    world.run_commands(&mut parser);
    world.include_stack.pop();
    (world.include_name, arguments.context) = (outer_name, parser.context);
    Ok(())
}

fn read_include(
    world: &mut WorldParser,
    reference: &str,
    location: &SourceLocation,
) -> Result<Option<SourceText>, Diagnostic> {
    let Some(path) = world.resolve_file("include", reference, location)? else { return Ok(None) };
    let canonical_path = canonicalize_path(&path);
    if let Some(start) =
        world.include_stack.iter().position(|open_path| canonicalize_path(open_path) == canonical_path)
    {
        let cycle: Vec<String> = world.include_stack[start..]
            .iter()
            .chain([&path])
            .map(|cycle_path| get_file_name(cycle_path))
            .collect();
        let error = Diagnostic::error(format!("include cycle: {}", cycle.join(" -> ")));
        return Err(
            location.attach_span(error.with_hint("a file cannot include itself, directly or indirectly"))
        );
    }
    let bytes = world
        .loader
        .read_bytes_with_limit(&path, limits::INCLUDED_BYTES)
        .map_err(|error| location.attach_span(error))?;
    Ok(Some(SourceText::decode(&path, &bytes)))
}

impl WorldParser<'_> {
    /// Resolves the file reference `name`. A missing file is an error, except in an embedded scene, where it
    /// is a warning and the result is `None`.
    pub(super) fn resolve_file(
        &mut self,
        file_kind: &str,
        name: &str,
        location: &SourceLocation,
    ) -> Result<Option<PathBuf>, Diagnostic> {
        self.source.has_external_files |= file_kind != "include";
        let mut resolved_path = self.loader.resolve_reference(&location.text.path, name);
        if let (None, Some(container_path)) = (&resolved_path, &self.container_path) {
            let fallbacks = [
                (&**container_path, name),
                (container_path, get_last_component(name)),
                (Path::new(""), name),
            ];
            resolved_path = fallbacks
                .into_iter()
                .find_map(|(referrer, name)| self.loader.resolve_reference(referrer, name));
        }
        if resolved_path.is_some() {
            return Ok(resolved_path);
        }
        let error = location.attach_span(Diagnostic::error(format!(
            "cannot find the {file_kind} \"{}\"{}",
            format_excerpt(name),
            format_encoding_cause(name, &get_file_name(&location.text.path))
        )));
        if self.container_path.is_none() {
            return Err(error.with_hint("paths are relative to the directory of the file that contains them"));
        }
        self.loader.warn(error.with_hint("copy it to the directory of the PNG"));
        Ok(None)
    }

    /// Reads `Surface.Text` from the scene's directory, if it exists.
    pub(super) fn load_surface_text(&mut self) -> Result<Option<SourceText>, Diagnostic> {
        self.source.surfaces = match &self.embedded_source {
            Some(embedded_source) => embedded_source.surfaces.clone(),
            None => {
                let path = self.loader.resolve_reference(&self.source.scene.path, SURFACE_FILE_NAME);
                path.map(|path| self.loader.read_text(&path)).transpose()?
            }
        };
        Ok(self.source.surfaces.clone())
    }
}
