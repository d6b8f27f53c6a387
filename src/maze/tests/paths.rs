use crate::maze::{Key, KeySet, SIDE_OFFSETS, find_path_to_exit};
use glam::IVec2;

use super::parse_maze;

#[test]
fn shortest_path_ends_at_nearest_exit_and_ignores_locks() {
    let maze = parse_maze(&["E...SRE", "r######"]);
    assert_eq!((maze.find_shortest_path_length(), maze.find_solution_length()), (Some(2), Some(4)));
}

#[test]
fn no_path_crosses_grate_or_diagonal() {
    assert_eq!(parse_maze(&["S=E"]).find_shortest_path_length(), None);
    assert_eq!(parse_maze(&["S#", "#E"]).find_shortest_path_length(), None);
    assert_eq!(parse_maze(&["S."]).find_shortest_path_length(), None);
}

#[test]
fn path_backtracks_for_key_unless_already_held() {
    let maze = parse_maze(&["rSRE"]);
    let find_path_columns =
        |keys| Some(find_path_to_exit(&maze.grid, IVec2::X, keys)?.iter().map(|cell| cell.x).collect());
    assert_eq!(find_path_columns(KeySet::NONE), Some(vec![1, 0, 1, 2, 3]));
    assert_eq!(find_path_columns(KeySet::NONE.with(Key::Red)), Some(vec![1, 2, 3]));
}

#[test]
fn random_map_paths_are_valid_and_match_reference_bfs_length() {
    let mut solvable_count = 0;
    for seed in 0..1000 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut symbols: Vec<u8> = (0..63).map(|_| *rng.choice(b"####RRRBBBrb..........").unwrap()).collect();
        (symbols[0], symbols[62]) = (b'S', b'E');
        let maze = parse_maze(&symbols.chunks(9).map(|row| str::from_utf8(row).unwrap()).collect::<Vec<_>>());
        let enter_cell = |cell: IVec2, [has_red, has_blue]: [bool; 2]| {
            let symbol =
                maze.grid.get_palette_index(cell).map(|_| symbols[(cell.y * 9 + cell.x) as usize])?;
            let is_blocked = symbol == b'#' || symbol == b'R' && !has_red || symbol == b'B' && !has_blue;
            (!is_blocked).then_some((cell, [has_red || symbol == b'r', has_blue || symbol == b'b']))
        };
        let list_successors = |&(cell, keys): &(IVec2, _)| {
            SIDE_OFFSETS.into_iter().filter_map(move |side| enter_cell(cell + side, keys))
        };
        let reference_path =
            pathfinding::prelude::bfs(&(IVec2::ZERO, [false; 2]), list_successors, |state| {
                state.0 == IVec2::new(8, 6)
            });
        let path = find_path_to_exit(&maze.grid, IVec2::ZERO, KeySet::NONE);
        assert_eq!(path.as_ref().map(Vec::len), reference_path.map(|states| states.len()), "seed {seed}");
        let Some(path) = path else { continue };
        let advance_state = |state, cell: &IVec2| list_successors(&state).find(|next| next.0 == *cell);
        assert!(path[1..].iter().try_fold((IVec2::ZERO, [false; 2]), advance_state).is_some(), "seed {seed}");
        solvable_count += 1;
    }
    assert!(solvable_count > 100);
}
