//! Moving AI maps.

use crate::helpers::{assert_rejected, parse_map};

pub const MAP: &str = "type octile\nheight 3\nwidth 5\nmap\n@Tt.o\nW.GSs\nOw@g.\n";

#[test]
fn ground_and_swamp_are_passable_and_not_markers() {
    let map = parse_map("a.map", MAP);
    assert_eq!(map.format_grid(), ["###S#", "#....", "###.."]);
    map.assert_single_warning("border is open");
}

#[test]
fn truncated_file_produces_warning() {
    parse_map("a.map", "type octile\nwidth 3\nheight 9\nmap\n@@@\n@.@\n@@@")
        .assert_single_warning("height is 9 in the header, but 3 in the grid");
}

#[test]
fn invalid_header_or_symbol_is_rejected_with_line_number() {
    assert_rejected("a.map", &MAP.replace("height 3", "height -3"), 2, "height is -3, expected a cell count");
    assert_rejected("a.map", &MAP.replace("width 5", "width 4000000000"), 3, "limit");
    assert_rejected("a.map", &MAP.replace('G', "?"), 6, "unknown tile symbol '?'");
}
