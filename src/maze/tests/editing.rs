use std::sync::Arc;

use crate::maze::edit::{Brush, History, Region, Selection, rasterize_line};
use crate::maze::{Axis, Block, CellRect, Key, Maze, MazeTexture, Role, TilePreset, UnsolvableReason};
use glam::{IVec2, Vec2};

use super::parse_maze;

fn create_wall_brush() -> Brush {
    Brush::Wall(MazeTexture::built_in("stone"))
}

fn select_cell(x: i32, y: i32) -> Selection {
    Selection::Line(IVec2::new(x, y), IVec2::new(x, y))
}

/// A panel is `-` along x and `|` along y.
fn format_grid(maze: &Maze) -> Vec<String> {
    let get_symbol = |&index: &u16| match maze.grid.palette[usize::from(index)].block {
        Block::Empty => '.',
        Block::Wall { .. } => '#',
        Block::Door { axis, .. } | Block::Pane { axis, .. } => {
            if axis == Axis::X {
                '-'
            } else {
                '|'
            }
        }
    };
    maze.grid.rows.iter().map(|row| row.iter().map(get_symbol).collect()).collect()
}

#[test]
fn rectangles_are_outlined_or_filled_and_clipped_to_grid() {
    let empty = Maze::filled(5, 4, TilePreset::Floor);
    let rect = CellRect::from_corners(IVec2::new(2, 2), IVec2::new(-3, 0));
    let paint_selection =
        |selection| format_grid(&empty.with_brush_applied(&create_wall_brush(), selection).unwrap());
    assert_eq!(paint_selection(Selection::RectOutline(rect)), ["###..", "..#..", "###..", "....."]);
    assert_eq!(paint_selection(Selection::FilledRect(rect)), ["###..", "###..", "###..", "....."]);
}

#[test]
fn line_is_four_connected_with_bounded_deviation() {
    for to in CellRect::from_size(IVec2::ONE).inflate(9).cells() {
        let cells: Vec<IVec2> = rasterize_line(IVec2::ZERO, to).collect();
        assert_eq!((cells.len() as u32, cells.last()), (to.manhattan_distance(IVec2::ZERO) + 1, Some(&to)));
        assert!(
            cells.iter().all(|cell| cell.as_vec2().perp_dot(to.as_vec2().normalize_or_zero()).abs() < 0.75)
        );
    }
}

#[test]
fn flood_fill_is_four_connected_covers_keys_and_stops_at_doors() {
    let maze = parse_maze(&[".#..D.", ".#.###", ".r.#..", "###..."]);
    let filled = maze.with_brush_applied(&create_wall_brush(), Selection::FloodFill(IVec2::ZERO)).unwrap();
    assert_eq!(format_grid(&filled), ["####|.", "######", "####..", "###..."]);
}

#[test]
fn panel_axis_follows_adjacent_walls_or_line_direction() {
    let maze = parse_maze(&["###.", "...#", "...#", "...#"]);
    let maze = maze
        .with_brush_applied(&Brush::Door(None), select_cell(1, 0))
        .unwrap()
        .with_brush_applied(&Brush::Door(None), select_cell(3, 2))
        .unwrap();
    let maze =
        maze.with_brush_applied(&Brush::Glass, Selection::Line(IVec2::new(0, 2), IVec2::new(0, 3))).unwrap();
    assert_eq!(format_grid(&maze), ["#-#.", "...#", "|..|", "|..#"]);
}

#[test]
fn floor_brush_preserves_tile_role() {
    let maze = parse_maze(&["r"])
        .with_brush_applied(&Brush::Floor(MazeTexture::built_in("grass")), select_cell(0, 0))
        .unwrap();
    let tile = maze.grid.get_tile(IVec2::ZERO).unwrap();
    assert_eq!(tile.role, Role::Key(Key::Red));
    assert_eq!(maze.textures[usize::from(tile.floor)], MazeTexture::built_in("grass"));
}

#[test]
fn resizing_preserves_anchored_cells_and_clamps_start() {
    let maze = parse_maze(&[".#", "#S"]);
    let enlarged = maze.with_size(IVec2::new(4, 3), Vec2::ONE).unwrap();
    assert_eq!(
        (format_grid(&enlarged), enlarged.start_cell()),
        (format_grid(&parse_maze(&["####", "##.#", "###."])), IVec2::new(3, 2))
    );
    let cropped = maze.with_size(IVec2::ONE, Vec2::ZERO).unwrap();
    assert_eq!((format_grid(&cropped), cropped.start_cell()), (vec![".".to_owned()], IVec2::ZERO));
}

#[test]
fn check_solvable_reports_unsolvable_reason() {
    let check_row = |row| parse_maze(&[row]).check_solvable();
    assert_eq!(check_row("rSRE"), Ok(4));
    assert_eq!(check_row("#.E"), Err(UnsolvableReason::StartBlocked));
    assert_eq!(check_row("S#E"), Err(UnsolvableReason::ExitUnreachable));
    assert_eq!(check_row("SBE"), Err(UnsolvableReason::KeyMissing(Key::Blue)));
    assert_eq!(check_row("SRrE"), Err(UnsolvableReason::KeyUnreachable));
    assert_eq!(
        parse_maze(&["SE"]).with_brush_applied(&Brush::Erase, select_cell(1, 0)).unwrap().check_solvable(),
        Err(UnsolvableReason::NoExit)
    );
}

fn paint_walls(history: &mut History, selection: Selection) {
    history.record_change(history.current().with_brush_applied(&create_wall_brush(), selection).unwrap());
}

#[test]
fn stroke_is_one_undo_step_and_shares_unchanged_rows() {
    let initial = Arc::new(parse_maze(&["...", "..."]));
    let mut history = History::new(initial.clone());
    (0..3).for_each(|x| paint_walls(&mut history, select_cell(x, 0)));
    assert!(Arc::ptr_eq(&initial.grid.rows[1], &history.current().grid.rows[1]));
    history.undo();
    assert!(Arc::ptr_eq(history.current(), &initial));
    assert!(!history.can_undo());
    history.redo();
    assert_eq!(format_grid(history.current()), ["###", "..."]);
}

#[test]
fn no_op_paint_is_not_recorded_and_preserves_redo() {
    let mut history = History::new(Arc::new(parse_maze(&["."])));
    paint_walls(&mut history, select_cell(0, 0));
    history.undo();
    paint_walls(&mut history, select_cell(5, 5));
    history.record_change(history.current().with_brush_applied(&Brush::Erase, select_cell(0, 0)).unwrap());
    assert!(!history.can_undo());
    assert!(history.can_redo());
}

#[test]
fn history_step_shares_identical_reloaded_textures() {
    let build_colored_maze = |rows: &[&str]| {
        let mut maze = parse_maze(rows);
        maze.add_texture(MazeTexture::from_color([1, 2, 3]));
        maze
    };
    let initial = Arc::new(build_colored_maze(&[".#"]));
    let mut history = History::new(initial.clone());
    history.record_step(build_colored_maze(&["..#"]));
    assert!(history.can_undo());
    assert_eq!(history.current().textures, initial.textures);
}

#[test]
fn region_pasted_into_another_maze_keeps_tiles_and_textures() {
    let source = Arc::new(parse_maze(&["......", ".#RiL.", ".=rEb."]));
    let region = Region { maze: source.clone(), rect: CellRect::from_corners(IVec2::ONE, IVec2::new(4, 2)) };
    let mut target = Maze::filled(5, 3, TilePreset::Mirror);
    target.add_texture(MazeTexture::from_color([1, 2, 3]));
    let describe_cell = |maze: &Maze, cell| {
        let mut names = Vec::new();
        let tile = maze.grid.get_tile(cell).unwrap().map_textures(|index| {
            names.push(maze.textures[usize::from(index)].source.name());
            0
        });
        (tile, names)
    };
    for corner in CellRect::from_corners(IVec2::splat(-5), IVec2::splat(6)).cells() {
        let pasted = target.with_region_pasted(&region, corner).unwrap();
        for cell in CellRect::from_size(target.grid.size()).cells() {
            let source_cell = cell - corner + region.rect.min;
            let expected = if region.rect.contains(source_cell) {
                describe_cell(&source, source_cell)
            } else {
                describe_cell(&target, cell)
            };
            assert_eq!(describe_cell(&pasted, cell), expected, "{cell} after a paste at {corner}");
        }
    }
}

#[test]
fn layout_hash_depends_on_gameplay_only() {
    let compute_hash = |rows: &[&str]| parse_maze(rows).compute_layout_hash();
    let expected = compute_hash(&["S.R.", "r#.E"]);
    assert_eq!(compute_hash(&["SLR.", "r=.E"]), expected);
    for rows in [[".SR.", "r#.E"], ["S.D.", "r#.E"], ["S.Ri", "r#.E"], ["S.R.", "b#.E"], ["S.R.", "r#E."]] {
        assert_ne!(compute_hash(&rows), expected, "{rows:?}");
    }
    assert_ne!(compute_hash(&["S.R.r#.E"]), expected);
}
