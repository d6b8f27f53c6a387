//! Grids without a header, and inference of the start and exits.

use crate::helpers::{assert_rejected, parse_map};

#[test]
fn grid_without_header_is_valid_file() {
    let map = parse_map("a.txt", "#####\n#S+ #\n#.#G#\n#####");
    assert_eq!(map.format_grid(), ["#####", "#S..#", "#.#E#", "#####"]);
    assert_eq!(map.maze.find_shortest_path_length(), Some(3));
    assert!(map.warnings.is_empty());
}

#[test]
fn border_markers_do_not_count_as_open_border() {
    let map = parse_map("a.txt", "#####\nE   S\n#####\n");
    assert_eq!((map.maze.find_shortest_path_length(), map.maze.start.heading), (Some(4), 180.0));
    assert!(map.warnings.is_empty(), "{:?}", map.warnings);
}

#[test]
fn border_gaps_become_start_and_exit_in_reading_order() {
    let map = parse_map("a.txt", "### #\n#   #\n# ###\n");
    assert_eq!(map.format_grid(), ["###S#", "#...#", "#E###"]);
    assert_eq!(map.maze.start.heading, 90.0);
}

#[test]
fn border_gap_survives_trailing_whitespace_removal() {
    assert_eq!(
        parse_map("a.txt", "#####\n    #\n#\n#####\n").format_grid(),
        ["#####", "S...#", "#...E", "#####"]
    );
}

#[test]
fn missing_start_defaults_to_largest_region_and_longest_view() {
    let map = parse_map("a.txt", "######\n#.#..#\n###.##\n###.##\n######");
    assert_eq!(map.format_grid()[1], "#.#S.#");
    assert_eq!((map.maze.start.heading, map.maze.find_shortest_path_length()), (90.0, None));
    assert!(map.warnings.is_empty());
}

#[test]
fn non_rectangular_maze_starts_in_interior() {
    let map = parse_map("a.txt", "   ###\n####.####\n#.......#\n####.####\n   ###");
    assert_eq!(map.format_grid()[1], "####S####");
    assert!(map.warnings.is_empty(), "{:?}", map.warnings);
}

#[test]
fn unreachable_exit_and_open_border_produce_warnings() {
    parse_map("a.txt", "#####\n#S#E#\n#####").assert_single_warning("cannot be reached");
    parse_map("a.txt", "## ##\n#S E#\n#####").assert_single_warning("border is open at 2,0");
}

#[test]
fn leading_text_line_becomes_title() {
    assert_eq!(
        parse_map("a.txt", "# Maze no. 7\n\n####\n#SE#\n####").maze.title.as_deref(),
        Some("Maze no. 7")
    );
}

#[test]
fn invalid_grid_is_rejected_with_line_number() {
    assert_rejected("a.txt", "#####\n#S?E#\n#####", 2, "unknown tile symbol '?'");
    assert_rejected("a.txt", "#####\n#S\tE#\n#####", 2, "tab");
    assert_rejected("a.txt", "####\n#S.#\n#.S#\n####", 3, "duplicate start");
    assert_rejected("a.txt", "##\n##", 2, "only walls");
    assert_rejected("a.txt", "Dear reader,\nthis is a letter.", 1, "no grid");
    assert_rejected("a.maze", "", 1, "no grid");
}
