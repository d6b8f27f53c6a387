//! Parsing of the header: the lines above `grid`.

use std::collections::HashMap;
use std::path::PathBuf;

use super::legend::LegendEntry;
use super::tokens::Token;
use super::{SIGNATURE, VERSION};
use crate::formats::maze::builder::MazeBuilder;
use crate::formats::maze::rows::iter_nonblank_lines;
use crate::formats::maze::textures;
use crate::formats::{Diagnostic, Loader, SourceText, limits, paths};
use crate::maze::{Fog, Maze, MazeTexture, TextureReference, TextureSource, Tile, TilePreset};
use crate::procedural::maze::TEXTURE_NAMES;

const KEYWORDS: [&str; 9] = ["title", "start", "fog", "sky", "floor", "ceiling", "picture", "tile", "grid"];

pub(crate) struct Header<'a> {
    loader: &'a mut Loader,
    pub text: &'a SourceText,
    pub directory: PathBuf,
    /// The texture index for each path as written, so that each file is resolved once.
    texture_indices: HashMap<String, u16>,
    pub texture_references: Vec<TextureReference>,
    pub builder: MazeBuilder,
    pub has_start_line: bool,
    /// The floor tile that every `tile` line modifies.
    pub base_tile: Tile,
    pub legend: HashMap<char, LegendEntry>,
    /// The symbols that the grid uses, in order of first appearance.
    pub grid_symbols: Vec<char>,
}

/// Iterates over the non-comment lines as (first token, remainder) pairs.
pub(super) fn iter_statements(source: &SourceText) -> impl Iterator<Item = (Token<'_>, Token<'_>)> {
    iter_nonblank_lines(&source.content).filter_map(move |lexeme| {
        let mut line = Token { source, lexeme };
        Some((line.next_token()?, line))
    })
}

/// Whether `text` has a header, even one without the signature line.
pub(crate) fn has_header(text: &SourceText) -> bool {
    let mut alphabetic_lines = iter_nonblank_lines(&text.content)
        .map(str::trim_start)
        .filter(|line| line.starts_with(char::is_alphabetic));
    let has_signature =
        |line: &str| line.get(..SIGNATURE.len()).is_some_and(|prefix| prefix.eq_ignore_ascii_case(SIGNATURE));
    alphabetic_lines.any(|line| has_signature(line) || line.eq_ignore_ascii_case("grid"))
}

impl<'a> Header<'a> {
    /// Textures are appended to `textures`. A path in `texture_indices` is not loaded.
    pub(crate) fn new(
        loader: &'a mut Loader,
        text: &'a SourceText,
        textures: Vec<MazeTexture>,
        texture_indices: HashMap<String, u16>,
    ) -> Self {
        let mut maze = Maze { textures, ..Maze::filled(1, 1, TilePreset::Floor) };
        let (base_tile, directory) =
            (maze.build_tile(TilePreset::Floor), paths::resolve_parent_directory(&text.path));
        let builder = MazeBuilder::new(maze);
        Self {
            loader,
            text,
            directory,
            texture_indices,
            texture_references: Vec::new(),
            builder,
            has_start_line: false,
            base_tile,
            legend: HashMap::new(),
            grid_symbols: Vec::new(),
        }
    }

    pub(crate) fn get_start_markers(&self) -> &'static [char] {
        if self.legend.contains_key(&'s') { &['S'] } else { &['S', 's'] }
    }

    /// Returns the text below `grid`.
    pub(crate) fn parse(&mut self) -> Result<&'a str, Diagnostic> {
        let (text, mut tile_lines) = (self.text, Vec::new());
        let mut statements = iter_statements(text);
        if let Some((first_token, remainder)) = statements.next() {
            check_version(first_token, remainder)?;
        }
        for (keyword, mut remainder) in statements {
            let end = text.compute_span(remainder.lexeme).end;
            if keyword.is_keyword("tile") {
                tile_lines.push(remainder);
                limits::MAZE_TILES
                    .check(tile_lines.len())
                    .map_err(|error| error.with_substring(text, keyword.lexeme))?;
                continue;
            }
            self.parse_line(keyword, &mut remainder)?;
            if let Some(extra_token) = remainder.next_token() {
                return Err(extra_token
                    .build_error(format!("unexpected argument {:?}", extra_token.truncate_lexeme()))
                    .with_hint("put text that contains spaces in quotes"));
            }
            if keyword.is_keyword("grid") {
                // Tiles are parsed last, so that `floor` and `ceiling` apply regardless of line order.
                tile_lines.into_iter().try_for_each(|line| self.parse_tile(line))?;
                return Ok(&text.content[end..]);
            }
        }
        let end = text.content.trim_end().len();
        Err(Diagnostic::error("the header is not terminated")
            .with_span(text, end..end)
            .with_hint("add a `grid` line above the rows"))
    }

    fn parse_line(&mut self, keyword: Token<'a>, remainder: &mut Token<'a>) -> Result<(), Diagnostic> {
        match keyword.lexeme.to_ascii_lowercase().as_str() {
            "title" => self.builder.maze.title = Some(remainder.expect_token("the title")?.parse_string()?),
            "start" => self.parse_start(remainder)?,
            "fog" => self.builder.maze.fog = parse_fog(remainder)?,
            "sky" => {
                let horizon = remainder.expect_token("the horizon color")?.parse_color()?;
                self.builder.maze.sky =
                    [horizon, remainder.next_token().map_or(Ok(horizon), Token::parse_color)?];
            }
            "floor" => {
                self.base_tile.floor =
                    self.load_texture(remainder.expect_token("a texture")?, "flagstones")?
            }
            "ceiling" => {
                self.base_tile.ceiling =
                    self.load_optional_texture("sky", remainder.expect_token("a texture")?, "beams")?
            }
            "picture" => _ = self.load_texture(remainder.expect_token("a texture")?, "brick")?,
            "grid" => {}
            _ if keyword.lexeme.starts_with('#') => {
                let hint = "add a `grid` line above the rows; a comment starts with //";
                return Err(keyword.build_error("unexpected grid row in the header").with_hint(hint));
            }
            _ => return Err(keyword.build_unknown_keyword_error("header keyword", &KEYWORDS)),
        }
        Ok(())
    }

    fn parse_start(&mut self, remainder: &mut Token<'a>) -> Result<(), Diagnostic> {
        self.has_start_line = true;
        let builder = &mut self.builder;
        while let Some((name, value)) = remainder.next_token().map(Token::split_key_value) {
            match name.lexeme.to_ascii_lowercase().as_str() {
                "at" => {
                    builder.start_position = Some(
                        value
                            .parse_numbers("at", "a position such as 1.5,2.5, within ±1e6", |coordinate| {
                                coordinate.abs() <= 1e6
                            })?
                            .into(),
                    )
                }
                "heading" => {
                    builder.start_heading =
                        Some(value.parse_number("heading", "an angle in degrees", |_| true)?)
                }
                "pitch" => {
                    builder.maze.start.pitch =
                        value
                            .parse_number("pitch", "degrees between -90 and 90", |pitch| pitch.abs() < 90.0)?
                }
                "height" => {
                    builder.maze.start.height =
                        value.parse_number("height", "a number within ±1e6", |height| height.abs() <= 1e6)?
                }
                _ => {
                    return Err(name.build_unknown_keyword_error(
                        "start attribute",
                        &["at", "heading", "pitch", "height"],
                    ));
                }
            }
        }
        Ok(())
    }

    /// Returns the texture index for a color, a file path or a built-in name. The built-in texture `fallback`
    /// replaces a missing file.
    pub(crate) fn load_texture(&mut self, token: Token, fallback: &'static str) -> Result<u16, Diagnostic> {
        let texture_index = self.resolve_texture(token, fallback)?;
        if let TextureSource::File(file) = &self.builder.maze.textures[usize::from(texture_index)].source {
            let (span, file) = (self.text.compute_span(token.lexeme), file.clone());
            self.texture_references.push(TextureReference { span, texture_index, file });
        }
        Ok(texture_index)
    }

    fn resolve_texture(&mut self, token: Token, fallback: &'static str) -> Result<u16, Diagnostic> {
        let (maze, attach_location) = (&mut self.builder.maze, |diagnostic: Diagnostic| {
            diagnostic.with_substring(token.source, token.lexeme)
        });
        if let Some(&index) = self.texture_indices.get(token.lexeme) {
            return Ok(index);
        }
        if token.lexeme.contains(['"', '.', '/', '\\']) {
            let result = textures::add_texture_file(
                self.loader,
                maze,
                &[&self.directory],
                &token.parse_string()?,
                fallback,
            );
            let (index, error) = result.map_err(attach_location)?;
            error.into_iter().for_each(|error| self.loader.warn(attach_location(error)));
            self.texture_indices.insert(token.lexeme.to_owned(), index);
            return Ok(index);
        }
        let texture = if token.lexeme.starts_with('#') {
            MazeTexture::from_color(token.parse_hex_color()?)
        } else {
            MazeTexture::from_name(&token.lexeme.to_ascii_lowercase())
                .ok_or_else(|| token.build_unknown_keyword_error("built-in texture", &TEXTURE_NAMES))?
        };
        textures::add_texture(maze, texture).map_err(attach_location)
    }

    /// Like [`Self::load_texture`], but returns `None` if `token` is `none_keyword`.
    pub(crate) fn load_optional_texture(
        &mut self,
        none_keyword: &str,
        token: Token,
        fallback: &'static str,
    ) -> Result<Option<u16>, Diagnostic> {
        (!token.is_keyword(none_keyword)).then(|| self.load_texture(token, fallback)).transpose()
    }
}

fn check_version(first_token: Token, mut remainder: Token) -> Result<(), Diagnostic> {
    let second_token = remainder.next_token().map_or("", |token| token.lexeme);
    if !format!("{} {second_token}", first_token.lexeme).eq_ignore_ascii_case(SIGNATURE) {
        let hint = format!("add `{SIGNATURE} {VERSION}` as the first line; a comment starts with //");
        return Err(first_token.build_error("the header must start with the format version").with_hint(hint));
    }
    let version = remainder.expect_token("the format version")?;
    match version.lexeme.parse::<u32>() {
        Ok(1..=VERSION) => Ok(()),
        Ok(newer_version @ 1..) => {
            let message =
                format!("format version {newer_version} is not supported, expected at most {VERSION}");
            Err(version.build_error(message).with_hint("open it with a newer rayscope"))
        }
        _ => Err(version.build_value_error("the format version", &format!("an integer such as {VERSION}"))),
    }
}

fn parse_fog(remainder: &mut Token) -> Result<Option<Fog>, Diagnostic> {
    let first_token = remainder.expect_token("a color or `none`")?;
    if first_token.is_keyword("none") {
        return Ok(None);
    }
    let color = first_token.parse_color()?;
    let distance = remainder.expect_token("the fog half distance")?;
    Ok(Some(Fog {
        color,
        half_distance: distance
            .parse_number("the fog half distance", "a number above 0", |value| value > 0.0)?,
    }))
}
