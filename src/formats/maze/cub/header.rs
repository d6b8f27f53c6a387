//! The key-value lines before and after a cub3D grid.

use std::collections::HashMap;
use std::path::Path;

use crate::formats::maze::textures;
use crate::formats::{Diagnostic, Loader, SourceText, paths};
use crate::maze::{Maze, MazeTexture};

const KEYS: [&str; 7] = ["NO", "SO", "WE", "EA", "S", "F", "C"];

/// Texture paths are relative to the game's working directory, which is usually a near ancestor of the map.
const MAX_SEARCH_DIRECTORIES: usize = 4;

pub(crate) struct Header<'a> {
    text: &'a SourceText,
    values: HashMap<&'static str, &'a str>,
}

impl<'a> Header<'a> {
    pub(crate) fn parse(
        loader: &mut Loader,
        text: &'a SourceText,
        lines: impl Iterator<Item = &'a str>,
    ) -> Result<Self, Diagnostic> {
        let mut values = HashMap::new();
        let lines =
            lines.map(str::trim_start).filter(|line| !line.starts_with('#') && !line.starts_with("//"));
        for (token, value) in lines.map(split_key_value) {
            match KEYS.into_iter().find(|key| token.eq_ignore_ascii_case(key)) {
                Some(_) if value.is_empty() => {}
                Some(key) if *values.entry(key).or_insert(value) != value => {
                    return Err(text
                        .build_error(token, format!("duplicate key {key} with a different value"))
                        .with_hint("remove all but one"));
                }
                Some(_) => {}
                // The window resolution is ignored.
                None if token.eq_ignore_ascii_case("R") => {}
                None => {
                    let warning =
                        Diagnostic::warning(format!("unknown key `{token:.40}`, skipping the line"));
                    loader.warn(
                        warning
                            .with_hint(format!("expected one of {}", KEYS.join(", ")))
                            .with_substring(text, token),
                    );
                }
            }
        }
        Ok(Self { text, values })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Returns the index of the texture for `key`, or warns and uses the built-in texture `fallback`.
    pub(crate) fn load_texture(
        &self,
        loader: &mut Loader,
        maze: &mut Maze,
        key: &str,
        fallback: &'static str,
    ) -> Result<u16, Diagnostic> {
        let Some(&value) = self.values.get(key) else {
            // A grid without a header is not expected to specify textures, except for its sprites.
            if !self.is_empty() || key == "S" {
                let warning =
                    Diagnostic::warning(format!("missing key {key}, using the built-in texture {fallback}"));
                loader.warn(warning.with_file(&self.text.path));
            }
            return Ok(maze.add_texture(MazeTexture::built_in(fallback)));
        };
        let attach_location = |diagnostic: Diagnostic| diagnostic.with_substring(self.text, value);
        if let Some(color) = parse_color(value) {
            return Ok(maze.add_texture(MazeTexture::from_color(color)));
        }
        if matches!(key, "F" | "C") && !is_path(value) {
            return Err(attach_location(
                Diagnostic::error(format!("{key} is `{value:.40}`, expected a color"))
                    .with_hint("use three integers from 0 to 255, such as 220,100,0"),
            ));
        }
        let directory = paths::resolve_parent_directory(&self.text.path);
        let directories: Vec<&Path> = directory.ancestors().take(MAX_SEARCH_DIRECTORIES).collect();
        let (index, error) =
            textures::add_texture_file(loader, maze, &directories, value.trim_matches('"'), fallback)
                .map_err(attach_location)?;
        error.into_iter().for_each(|error| loader.warn(attach_location(error)));
        Ok(index)
    }
}

/// The separating whitespace is optional, as in `F0,0,0` or `NO./north.xpm`.
fn split_key_value(line: &str) -> (&str, &str) {
    let token = line.split_whitespace().next().unwrap_or_default();
    let key_length =
        token.find(|character: char| !character.is_alphabetic()).filter(|_| token.contains([',', '/']));
    let (key, value) = line.split_at(key_length.filter(|&length| length > 0).unwrap_or(token.len()));
    (key, value.trim_start())
}

fn parse_color(value: &str) -> Option<[u8; 3]> {
    if let Some(digits) =
        value.strip_prefix("0x").or(value.strip_prefix('#')).filter(|digits| digits.len() == 6)
    {
        return u32::from_str_radix(digits, 16).ok().map(|rgb| [16, 8, 0].map(|shift| (rgb >> shift) as u8));
    }
    let parts = value.split([',', ' ', '\t']).filter(|part| !part.is_empty()).take(4);
    let parse_channel = |part: &str| u8::try_from(part.parse::<i32>().ok()?).ok();
    parts.map(parse_channel).collect::<Option<Vec<u8>>>()?.try_into().ok()
}

fn is_path(value: &str) -> bool {
    let extension = Path::new(value).extension().and_then(|extension| extension.to_str());
    value.contains(['/', '\\'])
        || extension.is_some_and(|extension| extension.starts_with(char::is_alphabetic))
}
