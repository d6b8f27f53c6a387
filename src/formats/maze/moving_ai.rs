//! The maps of the Moving AI pathfinding benchmarks: <https://movingai.com/benchmarks/formats.html>.

use super::builder::MazeBuilder;
use super::rows::{GridRows, build_unknown_symbol_error, check_size, iter_nonblank_lines};
use crate::formats::{Diagnostic, Loader, SourceText};
use crate::maze::{Block, Fog, Grid, Maze, MazeTexture, Tile, TilePreset};

const LEGEND_HINT: &str = ". G and S are free; @ O T and W are blocked";

/// By palette index: ground, swamp, out of bounds, trees and water.
const TILE_CHARS: [&str; 5] = [".G", "S", "@O", "T", "W"];
const OUT_OF_BOUNDS: u16 = 2;

/// Returns the rest of the header line that starts with `keyword`.
fn find_header_value<'a>(text: &'a SourceText, keyword: &str) -> Option<&'a str> {
    iter_nonblank_lines(&text.content).take(16).find_map(|line| {
        let (prefix, remainder) = line.trim_start().split_at_checked(keyword.len())?;
        let is_full_token = remainder.is_empty() || remainder.starts_with(char::is_whitespace);
        (is_full_token && prefix.eq_ignore_ascii_case(keyword)).then(|| remainder.trim_start())
    })
}

pub(crate) fn is_moving_ai_format(text: &SourceText) -> bool {
    ["type", "height", "width"]
        .into_iter()
        .filter(|keyword| find_header_value(text, keyword).is_some())
        .count()
        > 1
}

pub(crate) fn parse_maze(loader: &mut Loader, text: &SourceText) -> Result<MazeBuilder, Diagnostic> {
    let [width, height] = ["width", "height"].map(|keyword| parse_dimension(text, keyword));
    let (width, height) = (width?, height?);
    let header_end = find_header_value(text, "map").ok_or_else(|| {
        Diagnostic::error("the header is not terminated")
            .with_span(text, 0..0)
            .with_hint("add a `map` line above the rows")
    })?;
    let rows = GridRows::new(text, &text.content[text.compute_span(header_end).end..], LEGEND_HINT)?;
    let find_tile_kind =
        |character: char| TILE_CHARS.iter().position(|kind| kind.contains(character.to_ascii_uppercase()));
    let get_palette_index = |character| {
        find_tile_kind(character)
            .map(|kind| kind as u16)
            .ok_or_else(|| build_unknown_symbol_error(character, LEGEND_HINT))
    };

    let mut maze = Maze::filled(1, 1, TilePreset::Floor);
    maze.grid =
        Grid { rows: rows.parse_cells(OUT_OF_BOUNDS, get_palette_index)?, palette: build_palette(&mut maze) };
    maze.fog = Some(Fog { color: maze.sky[0], half_distance: 40.0 });
    for (keyword, declared, actual) in
        [("width", width, maze.grid.width()), ("height", height, maze.grid.height())]
    {
        if let Some((token, _)) = declared.filter(|&(_, count)| count != actual as usize) {
            let warning =
                Diagnostic::warning(format!("{keyword} is {token} in the header, but {actual} in the grid"));
            loader.warn(warning.with_hint("the file may be truncated").with_substring(text, token));
        }
    }
    Ok(MazeBuilder::new(maze))
}

fn parse_dimension<'a>(text: &'a SourceText, keyword: &str) -> Result<Option<(&'a str, usize)>, Diagnostic> {
    let Some(token) = find_header_value(text, keyword) else { return Ok(None) };
    let count = token
        .parse()
        .map_err(|_| text.build_error(token, format!("{keyword} is {token:.40}, expected a cell count")))?;
    check_size(count, 1).map_err(|error| error.with_substring(text, token))?;
    Ok(Some((token, count)))
}

fn build_palette(maze: &mut Maze) -> Vec<Tile> {
    let floor_tile = Tile { ceiling: None, ..maze.build_tile(TilePreset::Floor) };
    let [grass, stone, hedge] =
        ["grass", "stone", "hedge"].map(|name| maze.add_texture(MazeTexture::built_in(name)));
    let water = maze.add_texture(MazeTexture::from_color([48, 96, 160]));
    let build_wall = |texture_index| Tile {
        block: Block::Wall { faces: [texture_index; 4], is_mirror: false },
        ..floor_tile
    };
    vec![
        floor_tile,
        Tile { floor: grass, ..floor_tile },
        build_wall(stone),
        build_wall(hedge),
        build_wall(water),
    ]
}
