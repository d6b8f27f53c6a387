//! Serialization of a maze to human-readable `.maze` text.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use glam::Vec3;

use super::header::iter_statements;
use super::legend::{apply_preset, get_block_texture};
use super::patch::patch_source;
use super::tokens::{AXES, FACES, color_from_bytes};
use super::{SIGNATURE, VERSION};
use crate::formats::maze::rows;
use crate::formats::{Diagnostic, SourceText, limits, paths};
use crate::maze::{Block, EYE_HEIGHT, Key, Maze, Pose, Role, SourceFile, TextureSource, Tile, TilePreset};
use crate::terminal::get_invalid_byte;

/// Patches the maze's source text if it has one, and otherwise generates a new file. Texture paths are
/// written relative to `directory`.
pub(crate) fn serialize_maze(maze: &Maze, directory: &Path) -> Result<Vec<u8>, Diagnostic> {
    rows::check_size(maze.grid.width() as usize, maze.grid.height() as usize)?;
    limits::MAZE_TEXTURES.check(maze.textures.len())?;
    let Some(source) = maze.source.0.as_deref() else {
        return generate_text(maze, directory).map(String::into_bytes);
    };
    let text = match patch_source(source, maze, directory) {
        Some(text) => text,
        None => comment_out_source(source) + &generate_text(maze, directory)?,
    };
    Ok(encode_text(&text, source.marked_encoding))
}

/// Returns every line of `source` except the rows of its grid as a comment, so that a regenerated file loses
/// no text.
fn comment_out_source(source: &SourceFile) -> String {
    let text = SourceText { path: Default::default(), content: source.content.clone() };
    let grid_span = match iter_statements(&text).find(|(keyword, _)| keyword.is_keyword("grid")) {
        Some((_, remainder)) => text.compute_span(remainder.lexeme).end..text.content.len(),
        None => text.compute_span(
            rows::TitledGrid::new(&text, |symbol| super::get_default_symbol(symbol).is_some()).grid_text,
        ),
    };
    let sections = [&text.content[..grid_span.start], &text.content[grid_span.end..]];
    sections.into_iter().flat_map(rows::iter_nonblank_lines).map(|line| format_comment(line) + "\n").collect()
}

pub(super) fn format_comment(line: &str) -> String {
    if line.starts_with("//") { line.to_owned() } else { format!("// {line}") }
}

/// The inverse of [`SourceText::decode`].
fn encode_text(text: &str, marked_encoding: Option<&'static Encoding>) -> Vec<u8> {
    let marked_text = marked_encoding.map_or(Cow::from(text), |_| format!("\u{feff}{text}").into());
    if let Some(encoding) = marked_encoding.filter(|&encoding| encoding != UTF_8) {
        let to_bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return marked_text.encode_utf16().flat_map(to_bytes).collect();
    }
    let mut bytes = Vec::with_capacity(marked_text.len());
    for character in marked_text.chars() {
        match get_invalid_byte(character) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(character.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    // Invalid bytes that an edit has made adjacent can form a valid character, which would merge two cells.
    let is_reversible = *SourceText::decode(Path::new(""), &bytes).content == *text;
    if is_reversible { bytes } else { marked_text.into_owned().into_bytes() }
}

/// Tiles that no cell uses are omitted.
fn generate_text(maze: &Maze, directory: &Path) -> Result<String, Diagnostic> {
    let grid = &maze.grid;
    let mut counts = vec![0_u64; grid.palette.len()];
    grid.rows.iter().for_each(|row| row.iter().for_each(|&index| counts[usize::from(index)] += 1));
    let mut used_indices: Vec<usize> = (0..counts.len()).filter(|&index| counts[index] > 0).collect();
    used_indices.sort_by_key(|&index| std::cmp::Reverse(counts[index]));

    let mut maze = maze.clone();
    let mut base_tile = maze.build_tile(TilePreset::Floor);
    let mut used_tiles = used_indices.iter().map(|&index| grid.palette[index]);
    if let Some(common_tile) = used_tiles.find(|tile| tile.block == Block::Empty && tile.role == Role::None) {
        (base_tile.floor, base_tile.ceiling) = (common_tile.floor, common_tile.ceiling);
    }
    let mut serializer = TileSerializer::new(&maze, directory, base_tile)?;
    let (symbols, legend) = serializer.build_legend(&used_indices);
    let cell = maze.start.position.floor().as_ivec2();
    let is_plain_floor = grid.get_palette_index(cell).is_some_and(|index| symbols[usize::from(index)] == '.');
    let start_marker = (is_plain_floor && maze.start.position == cell.as_vec2() + 0.5).then_some(cell);

    let mut text = [format_header(&maze, start_marker.is_some()), serializer.format_texture_lines(), legend]
        .concat()
        .join("\n");
    text.push_str("\n\ngrid\n");
    text.reserve(grid.rows.len() * (grid.rows[0].len() + 1));
    for (y, row) in (0..).zip(&grid.rows) {
        let marker_x = start_marker
            .filter(|start_marker| start_marker.y == y)
            .map(|start_marker| start_marker.x as usize);
        let get_symbol =
            |(x, &index): (usize, &u16)| if Some(x) == marker_x { 'S' } else { symbols[usize::from(index)] };
        text.extend(row.iter().enumerate().map(get_symbol));
        text.push('\n');
    }
    Ok(text)
}

fn format_header(maze: &Maze, has_start_marker: bool) -> Vec<String> {
    let start = maze.start;
    let is_needed = [!has_start_marker, true, start.pitch != 0.0, start.height != EYE_HEIGHT];
    let attributes =
        format_start_attributes(start).into_iter().zip(is_needed).filter(|(_, is_needed)| *is_needed);
    let attributes: String = attributes.map(|((name, value), _)| format!(" {name}={value}")).collect();
    let [title, fog, sky] =
        format_settings(maze).map(|(keyword, arguments)| Some(format!("{keyword} {}", arguments?)));
    [Some(format!("{SIGNATURE} {VERSION}")), title, Some(format!("start{attributes}")), fog, sky]
        .into_iter()
        .flatten()
        .collect()
}

/// Returns the keyword and the arguments of each setting's statement. `None` omits the statement.
pub(super) fn format_settings(maze: &Maze) -> [(&'static str, Option<String>); 3] {
    let fog = maze.fog.map(|fog| format!("{} {}", format_color(fog.color), fog.half_distance));
    [
        ("title", maze.title.as_deref().map(quote_string)),
        ("fog", fog.or(Some("none".to_owned()))),
        ("sky", Some(maze.sky.map(format_color).join(" "))),
    ]
}

pub(super) fn format_start_attributes(start: Pose) -> [(&'static str, String); 4] {
    [
        ("at", format!("{},{}", start.position.x, start.position.y)),
        ("heading", start.heading.to_string()),
        ("pitch", start.pitch.to_string()),
        ("height", start.height.to_string()),
    ]
}

/// Serializes each tile as its differences from the parser's defaults.
pub(super) struct TileSerializer {
    /// A clone, because comparing a tile with a preset adds the preset's textures.
    maze: Maze,
    base_tile: Tile,
    /// By texture index.
    pub texture_names: Vec<String>,
    /// By texture index, the first index with the same name. An original and its copy are saved as one file.
    canonical_indices: Vec<u16>,
    unreferenced_files: BTreeSet<u16>,
}

impl TileSerializer {
    pub(super) fn new(maze: &Maze, directory: &Path, base_tile: Tile) -> Result<Self, Diagnostic> {
        let texture_names = format_texture_names(maze, directory)?;
        let mut first_indices = HashMap::new();
        let canonical_indices: Vec<u16> = (texture_names.iter().zip(0..=u16::MAX))
            .map(|(name, index)| *first_indices.entry(name).or_insert(index))
            .collect();
        let is_file =
            |&index: &u16| matches!(maze.textures[usize::from(index)].source, TextureSource::File(_));
        let unreferenced_files = canonical_indices.iter().copied().filter(is_file).collect();
        let base_tile = canonicalize_textures(base_tile, &canonical_indices);
        Ok(Self { maze: maze.clone(), base_tile, texture_names, canonical_indices, unreferenced_files })
    }

    /// Returns the symbol of each palette index, and the `tile` lines for `used_indices`.
    fn build_legend(&mut self, used_indices: &[usize]) -> (Vec<char>, Vec<String>) {
        let mut symbols = vec!['?'; self.maze.grid.palette.len()];
        let (mut fallback_symbols, mut used_symbols, mut symbol_by_definition) =
            (iter_fallback_symbols(), HashSet::new(), HashMap::new());
        let mut lines = vec![String::new()];
        for &index in used_indices {
            let tile = self.maze.grid.palette[index];
            symbols[index] =
                *symbol_by_definition.entry(self.format_tile(tile)).or_insert_with_key(|definition| {
                    let mut candidates =
                        get_preferred_symbols(tile, definition).chars().chain(&mut fallback_symbols);
                    let symbol = candidates
                        .find(|&symbol| used_symbols.insert(symbol))
                        .expect("there are more symbols than palette entries");
                    lines.push(format!("tile {symbol} {definition}"));
                    symbol
                });
        }
        (symbols, lines)
    }

    /// Returns the `floor` and `ceiling` lines, then a `picture` line for each unreferenced file, so that it
    /// stays available in the editor.
    fn format_texture_lines(&mut self) -> Vec<String> {
        let base_tile = self.base_tile;
        let base_lines = [
            format!("floor {}", self.reference_texture(base_tile.floor)),
            format!("ceiling {}", self.reference_optional_texture("sky", base_tile.ceiling)),
        ];
        let unused_lines = self
            .unreferenced_files
            .iter()
            .map(|&index| format!("picture {}", self.texture_names[usize::from(index)]));
        base_lines.into_iter().chain(unused_lines).collect()
    }

    /// Returns the attributes of a `tile` line. They are equal for tiles that load identically.
    pub(super) fn format_tile(&mut self, tile: Tile) -> String {
        let tile = canonicalize_textures(tile, &self.canonical_indices);
        let mut tokens = self.format_block(tile.block);
        let (preset, role_token) = match tile.role {
            Role::Exit => (TilePreset::Exit, Some("exit".to_owned())),
            Role::Key(key) => (TilePreset::Key(key), Some(format!("key={}", key.name()))),
            Role::None if tile.light_color.is_some() && tile.sprite.is_some() => {
                (TilePreset::Light, Some("lamp".to_owned()))
            }
            Role::None => (TilePreset::Floor, None),
        };
        let mut default_tile = self.base_tile;
        apply_preset(&mut self.maze, &mut default_tile, preset);
        let overrides = [
            role_token,
            (tile.floor != default_tile.floor)
                .then(|| format!("floor={}", self.reference_texture(tile.floor))),
            (tile.ceiling != default_tile.ceiling)
                .then(|| format!("ceiling={}", self.reference_optional_texture("sky", tile.ceiling))),
            (tile.sprite != default_tile.sprite)
                .then(|| format!("sprite={}", self.reference_optional_texture("none", tile.sprite))),
            (tile.light_color != default_tile.light_color)
                .then(|| format!("light={}", tile.light_color.map_or("none".to_owned(), format_color))),
        ];
        tokens.extend(overrides.into_iter().flatten());
        if tokens.is_empty() { "floor".to_owned() } else { tokens.join(" ") }
    }

    fn format_block(&mut self, block: Block) -> Vec<String> {
        let (preset, keyword) = match block {
            Block::Empty => return Vec::new(),
            Block::Wall { is_mirror: false, .. } => (TilePreset::Wall, "wall"),
            Block::Wall { is_mirror: true, .. } => (TilePreset::Mirror, "mirror"),
            Block::Door { axis, lock, .. } => (TilePreset::Door(axis, lock), "door"),
            Block::Pane { axis, is_glass: false, .. } => (TilePreset::Grate(axis), "grate"),
            Block::Pane { axis, is_glass: true, .. } => (TilePreset::Glass(axis), "glass"),
        };
        let custom_texture = get_block_texture(block).filter(|&texture_index| {
            Some(texture_index) != get_block_texture(self.maze.build_tile(preset).block)
        });
        let mut tokens = vec![custom_texture.map_or(keyword.to_owned(), |texture_index| {
            format!("{keyword}={}", self.reference_texture(texture_index))
        })];
        if let Block::Wall { faces, .. } = block {
            let differing_faces =
                FACES.into_iter().zip(faces).filter(|&(_, texture_index)| texture_index != faces[0]);
            tokens
                .extend(differing_faces.map(|(side, texture_index)| {
                    format!("{side}={}", self.reference_texture(texture_index))
                }));
        }
        if let Block::Door { lock, open_fraction, .. } = block {
            tokens.extend(lock.map(|key| format!("lock={}", key.name())));
            tokens.extend((open_fraction != 0.0).then(|| format!("open={open_fraction}")));
        }
        if let Block::Door { axis, .. } | Block::Pane { axis, .. } = block {
            tokens.push(format!("along={}", AXES[axis as usize].0));
        }
        tokens
    }

    fn reference_texture(&mut self, texture_index: u16) -> String {
        self.unreferenced_files.remove(&texture_index);
        self.texture_names[usize::from(texture_index)].clone()
    }

    fn reference_optional_texture(&mut self, none_keyword: &str, texture_index: Option<u16>) -> String {
        texture_index.map_or(none_keyword.to_owned(), |texture_index| self.reference_texture(texture_index))
    }
}

fn canonicalize_textures(tile: Tile, canonical_indices: &[u16]) -> Tile {
    tile.map_textures(|index| canonical_indices.get(usize::from(index)).copied().unwrap_or(index))
}

/// Returns mnemonic symbols for `tile`, in order of preference.
pub(super) fn get_preferred_symbols(tile: Tile, definition: &str) -> &'static str {
    let select_by_key = |key: Key, symbols: [&'static str; 4]| symbols[key as usize];
    match (tile.block, tile.role) {
        (_, Role::Exit) => "E",
        (_, Role::Key(key)) => select_by_key(key, ["r", "v", "b", "y"]),
        (Block::Door { lock: Some(key), .. }, _) => select_by_key(key, ["R", "V", "B", "Y"]),
        (Block::Door { .. }, _) => "Dd",
        (Block::Pane { .. }, _) => "=|-!",
        (Block::Wall { is_mirror: true, .. }, _) => "Mm",
        (Block::Wall { .. }, _) => "#%&@XHW",
        (Block::Empty, _) if tile.light_color.is_some() => "Ll*",
        (Block::Empty, _) if tile.sprite.is_some() => "opqi",
        (Block::Empty, _) if definition == "floor" => ".",
        (Block::Empty, _) => ",:;_`'~",
    }
}

/// Yields more symbols than a palette has entries, excluding default symbols and combining characters.
pub(super) fn iter_fallback_symbols() -> impl Iterator<Item = char> {
    let unicode_ranges = ['0'..='z', 'À'..='ɏ', '一'..='鿕', '가'..='힣', '𠀀'..='𪛖'];
    unicode_ranges
        .into_iter()
        .flatten()
        .filter(|&symbol| symbol.is_alphanumeric() && super::get_default_symbol(symbol).is_none())
}

/// Returns the reference to each texture, by index.
pub(super) fn format_texture_names(maze: &Maze, directory: &Path) -> Result<Vec<String>, Diagnostic> {
    maze.textures.iter().map(|texture| format_texture_source(&texture.source, directory)).collect()
}

fn format_texture_source(source: &TextureSource, directory: &Path) -> Result<String, Diagnostic> {
    match source {
        TextureSource::BuiltIn(_) | TextureSource::Color(_) => Ok(source.name()),
        TextureSource::File(file) => match paths::compute_relative_path(directory, file).to_str() {
            Some(path) => Ok(quote_string(&path.replace(std::path::MAIN_SEPARATOR, "/"))),
            None => Err(Diagnostic::error(format!("the path {} is not valid Unicode", file.display()))
                .with_hint("rename the texture file, or copy it into the maze's directory")),
        },
    }
}

fn quote_string(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Uses `#rrggbb` if that represents `color` exactly.
fn format_color(color: Vec3) -> String {
    let bytes = color.to_array().map(|value| (value * 255.0).round() as u8);
    if color_from_bytes(bytes) == color {
        TextureSource::Color(bytes).name()
    } else {
        format!("{},{},{}", color.x, color.y, color.z)
    }
}
