//! Parsing of `tile` lines: a symbol, then attributes that modify the base tile from left to right.

use super::get_default_symbol;
use super::header::Header;
use super::tokens::{AXES, FACES, Token};
use crate::formats::Diagnostic;
use crate::maze::{Axis, Block, Maze, Role, Tile, TilePreset};

#[rustfmt::skip]
const TILE_KEYWORDS: [&str; 20] = [
    "wall", "mirror", "door", "grate", "glass", "lamp", "key", "exit", "like", "north", "east", "south", "west",
    "lock", "along", "open", "floor", "ceiling", "sprite", "light",
];

#[derive(Clone, Copy)]
pub(crate) struct LegendEntry {
    pub tile: Tile,
    /// Whether the tile is a panel whose axis `orient_panels` chooses per cell.
    pub is_auto_oriented: bool,
    /// If false, a locked door uses the default texture of its key.
    has_custom_texture: bool,
}

/// Sets the fields of `tile` in which `preset` differs from a floor tile.
pub(crate) fn apply_preset(maze: &mut Maze, tile: &mut Tile, preset: TilePreset) {
    let preset_tile = maze.build_tile(preset);
    match preset {
        TilePreset::Floor => {}
        TilePreset::Light => (tile.sprite, tile.light_color) = (preset_tile.sprite, preset_tile.light_color),
        TilePreset::Key(_) => (tile.sprite, tile.role) = (preset_tile.sprite, preset_tile.role),
        TilePreset::Exit => *tile = Tile { block: tile.block, ceiling: tile.ceiling, ..preset_tile },
        _ => tile.block = preset_tile.block,
    }
}

impl Header<'_> {
    /// Returns the legend entry for `symbol`, or else `preset` applied to `base_tile`.
    pub(crate) fn resolve_entry(&mut self, preset: TilePreset, symbol: char) -> LegendEntry {
        self.legend.get(&symbol).copied().unwrap_or_else(|| {
            let mut tile = self.base_tile;
            apply_preset(&mut self.builder.maze, &mut tile, preset);
            LegendEntry { tile, is_auto_oriented: false, has_custom_texture: false }
        })
    }

    /// Returns the entry for `symbol`, and the canonical symbol that it is an alias of.
    pub(crate) fn resolve_symbol(&mut self, symbol: char) -> Option<(LegendEntry, char)> {
        self.legend.get(&symbol).map(|&entry| (entry, symbol)).or_else(|| {
            let (preset, canonical_symbol) = get_default_symbol(symbol)?;
            Some((self.resolve_entry(preset, canonical_symbol), canonical_symbol))
        })
    }

    pub(crate) fn parse_tile(&mut self, line: Token) -> Result<(), Diagnostic> {
        // `next_token` is not used, because the symbol can be a quotation mark.
        let remainder = line.lexeme.trim_start();
        let (token, remainder) =
            remainder.split_at(remainder.find(char::is_whitespace).unwrap_or(remainder.len()));
        let (token, mut remainder) = (line.with_lexeme(token), line.with_lexeme(remainder));
        let symbol = parse_symbol(token)?;
        let mut entry =
            LegendEntry { tile: self.base_tile, is_auto_oriented: false, has_custom_texture: false };
        while let Some((name, value)) = remainder.next_token().map(Token::split_key_value) {
            self.apply_attribute(&mut entry, name, value)?;
        }
        match self.legend.insert(symbol, entry) {
            Some(_) => Err(token.build_error(format!("symbol {symbol:?} already has a `tile` line"))),
            None => Ok(()),
        }
    }

    fn apply_attribute(
        &mut self,
        entry: &mut LegendEntry,
        name: Token,
        value: Token,
    ) -> Result<(), Diagnostic> {
        let tile = &mut entry.tile;
        match name.lexeme.to_ascii_lowercase().as_str() {
            "wall" => self.set_block(entry, TilePreset::Wall, value, "brick")?,
            "mirror" => self.set_block(entry, TilePreset::Mirror, value, "mirror")?,
            "door" => self.set_block(entry, TilePreset::Door(Axis::X, None), value, "door")?,
            "grate" => self.set_block(entry, TilePreset::Grate(Axis::X), value, "grate")?,
            "glass" => self.set_block(entry, TilePreset::Glass(Axis::X), value, "glass")?,
            "lamp" | "exit" if !value.lexeme.is_empty() => {
                return Err(value
                    .build_error(format!("`{}` takes no value", name.lexeme))
                    .with_hint("add light= or sprite= after it"));
            }
            "lamp" => apply_preset(&mut self.builder.maze, tile, TilePreset::Light),
            "exit" => apply_preset(&mut self.builder.maze, tile, TilePreset::Exit),
            "key" => apply_preset(&mut self.builder.maze, tile, TilePreset::Key(value.parse_key()?)),
            "floor" if value.lexeme.is_empty() => (tile.block, tile.role) = (Block::Empty, Role::None),
            "floor" => tile.floor = self.load_texture(value, "flagstones")?,
            "ceiling" => tile.ceiling = self.load_optional_texture("sky", value, "beams")?,
            "sprite" => tile.sprite = self.load_optional_texture("none", value, "barrel")?,
            "light" => {
                tile.light_color = (!value.is_keyword("none")).then(|| value.parse_color()).transpose()?
            }
            "like" => *entry = self.find_base_entry(value)?,
            _ => self.apply_block_attribute(entry, name, value)?,
        }
        Ok(())
    }

    /// Sets a wall or panel block, with the texture `texture_token` unless that is empty.
    fn set_block(
        &mut self,
        entry: &mut LegendEntry,
        preset: TilePreset,
        texture_token: Token,
        fallback: &'static str,
    ) -> Result<(), Diagnostic> {
        apply_preset(&mut self.builder.maze, &mut entry.tile, preset);
        entry.is_auto_oriented = !matches!(entry.tile.block, Block::Wall { .. });
        entry.has_custom_texture = !texture_token.lexeme.is_empty();
        if entry.has_custom_texture {
            set_block_texture(&mut entry.tile.block, self.load_texture(texture_token, fallback)?);
        }
        Ok(())
    }

    fn apply_block_attribute(
        &mut self,
        entry: &mut LegendEntry,
        name: Token,
        value: Token,
    ) -> Result<(), Diagnostic> {
        let face = FACES.iter().position(|face| name.is_keyword(face));
        match (&mut entry.tile.block, face) {
            (Block::Wall { faces, .. }, Some(face)) => faces[face] = self.load_texture(value, "brick")?,
            (Block::Door { axis, .. } | Block::Pane { axis, .. }, _) if name.is_keyword("along") => {
                (*axis, entry.is_auto_oriented) = (value.parse_choice("axis", &AXES)?, false);
            }
            (Block::Door { open_fraction, .. }, _) if name.is_keyword("open") => {
                *open_fraction = value.parse_number("open", "a fraction from 0 to 1", |fraction| {
                    (0.0..=1.0).contains(&fraction)
                })?;
            }
            (Block::Door { texture_index, lock, .. }, _) if name.is_keyword("lock") => {
                *lock = Some(value.parse_key()?);
                let default_texture =
                    get_block_texture(self.builder.maze.build_tile(TilePreset::Door(Axis::X, *lock)).block);
                *texture_index =
                    default_texture.filter(|_| !entry.has_custom_texture).unwrap_or(*texture_index);
            }
            _ if TILE_KEYWORDS.iter().any(|keyword| name.is_keyword(keyword)) => {
                let hint = "faces follow wall or mirror; lock and open follow door; along follows a panel";
                return Err(name
                    .build_error(format!("`{}` does not apply to this tile", name.lexeme))
                    .with_hint(hint));
            }
            _ => return Err(name.build_unknown_keyword_error("tile attribute", &TILE_KEYWORDS)),
        }
        Ok(())
    }

    fn find_base_entry(&mut self, token: Token) -> Result<LegendEntry, Diagnostic> {
        let symbol = parse_symbol(token)?;
        let entry = self.resolve_symbol(symbol).map(|(entry, _)| entry);
        entry.ok_or_else(|| token.build_error(format!("symbol {symbol:?} has no `tile` line above this one")))
    }
}

fn parse_symbol(token: Token) -> Result<char, Diagnostic> {
    token.lexeme.parse().map_err(|_| {
        token.build_value_error("the symbol", "one character").with_hint("for example, `tile W wall=wood`")
    })
}

fn set_block_texture(block: &mut Block, new_texture_index: u16) {
    match block {
        Block::Wall { faces, .. } => *faces = [new_texture_index; 4],
        Block::Door { texture_index, .. } | Block::Pane { texture_index, .. } => {
            *texture_index = new_texture_index
        }
        Block::Empty => {}
    }
}

/// Returns the texture index of a panel, or of a wall's north face.
pub(crate) fn get_block_texture(block: Block) -> Option<u16> {
    match block {
        Block::Wall { faces: [texture_index, ..], .. }
        | Block::Door { texture_index, .. }
        | Block::Pane { texture_index, .. } => Some(texture_index),
        Block::Empty => None,
    }
}
