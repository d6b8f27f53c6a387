use crate::maze::edit::{Brush, Selection};
use crate::maze::{Block, CellRect, GeneratorOptions, Maze, Role, SIDE_OFFSETS, Tile};
use glam::IVec2;

fn filter_cells(maze: &Maze, predicate: impl Fn(&Tile) -> bool) -> Vec<IVec2> {
    CellRect::from_size(maze.grid.size())
        .cells()
        .filter(|&cell| maze.grid.get_tile(cell).is_some_and(&predicate))
        .collect()
}

fn is_walkable(tile: &Tile) -> bool {
    matches!(tile.block, Block::Empty | Block::Door { .. })
}

fn generate_random_options(seed: u64) -> GeneratorOptions {
    let mut rng = fastrand::Rng::with_seed(seed);
    let [loop_fraction, room_fraction, door_fraction] =
        [(); 3].map(|()| (rng.f32() * 1.4 - 0.2).clamp(0.0, 1.0));
    GeneratorOptions {
        size: [rng.u32(5..36), rng.u32(5..36)],
        seed,
        loop_fraction,
        room_fraction,
        door_fraction,
        key_count: rng.usize(..=4),
    }
}

#[test]
fn generated_mazes_are_enclosed_connected_and_solvable() {
    for options in (0..500).map(generate_random_options) {
        let maze = options.generate_maze();
        assert!(maze.check_solvable().is_ok_and(|step_count| step_count > 0), "{options:?}");
        assert_eq!([maze.grid.width(), maze.grid.height()], options.size.map(|side| (side - 1) | 1));
        let floor_cells = filter_cells(&maze, is_walkable);
        assert!(
            floor_cells.iter().all(|&cell| CellRect::from_size(maze.grid.size()).inflate(-1).contains(cell))
        );
        let is_open = |cell: &IVec2| maze.grid.get_tile(*cell).is_some_and(is_walkable);
        let list_neighbors = |&cell: &IVec2| SIDE_OFFSETS.map(|side| cell + side).into_iter().filter(is_open);
        assert_eq!(
            pathfinding::prelude::bfs_reach(maze.start_cell(), list_neighbors).count(),
            floor_cells.len()
        );
    }
}

#[test]
fn every_generated_key_is_required() {
    for options in (0..200).map(generate_random_options) {
        let maze = options.generate_maze();
        let keys = filter_cells(&maze, |tile| matches!(tile.role, Role::Key(_)));
        assert!(keys.len() == options.key_count || options.size.iter().any(|&side| side < 9), "{options:?}");
        for key in keys {
            let maze_without_key = maze.with_brush_applied(&Brush::Erase, Selection::Line(key, key)).unwrap();
            assert_eq!(maze_without_key.find_solution_length(), None, "{options:?}");
        }
    }
}

#[test]
fn every_generated_door_is_between_two_walls() {
    for options in (0..200).map(generate_random_options) {
        let maze = options.generate_maze();
        for cell in filter_cells(&maze, |tile| matches!(tile.block, Block::Door { .. })) {
            let Block::Door { axis, .. } = maze.grid.get_tile(cell).unwrap().block else { unreachable!() };
            let axis_offset = IVec2::AXES[axis as usize];
            assert!(
                [cell + axis_offset, cell - axis_offset]
                    .iter()
                    .all(|&neighbor| !is_walkable(maze.grid.get_tile(neighbor).unwrap()))
            );
        }
    }
}

#[test]
fn zero_options_give_spanning_tree_and_each_option_adds_cells() {
    let baseline = GeneratorOptions {
        size: [41, 31],
        seed: 3,
        loop_fraction: 0.0,
        room_fraction: 0.0,
        door_fraction: 0.0,
        key_count: 0,
    };
    let count_floor_cells =
        |options: GeneratorOptions| filter_cells(&options.generate_maze(), is_walkable).len();
    let find_doors = |options: GeneratorOptions| {
        filter_cells(&options.generate_maze(), |tile| matches!(tile.block, Block::Door { .. }))
    };
    assert_eq!(count_floor_cells(baseline), 2 * 20 * 15 - 1);
    assert!(
        count_floor_cells(GeneratorOptions { loop_fraction: 0.2, ..baseline }) > count_floor_cells(baseline)
    );
    assert!(
        count_floor_cells(GeneratorOptions { room_fraction: 0.2, ..baseline }) > count_floor_cells(baseline)
    );
    assert_eq!(find_doors(baseline), []);
    assert!(!find_doors(GeneratorOptions { door_fraction: 1.0, ..baseline }).is_empty());
}
