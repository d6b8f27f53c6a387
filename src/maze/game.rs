//! The state of one playthrough: doors, keys, elapsed time and the win condition.

use std::sync::Arc;
use std::time::Duration;

use glam::{DVec2, IVec2, Vec2};

use super::collision::{COLLIDER_RADIUS, is_solid};
use super::doors::DoorAnimator;
use super::{Block, Key, KeySet, Maze, Player, Pose, Role, Tile};
use crate::first_person::PlayerInput;

/// The maximum distance, in cells, at which a door can be used.
const INTERACTION_DISTANCE: f64 = 1.6;

/// A game event that the UI reports to the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    KeyCollected(Key),
    KeyRequired(Key),
    Won,
}

#[derive(Clone, Debug)]
pub(crate) struct Game {
    maze: Arc<Maze>,
    player: Player,
    doors: DoorAnimator,
    keys: KeySet,
    visited_cells: Vec<IVec2>,
    /// `None` until the first movement input. Stops advancing at the exit.
    elapsed: Option<Duration>,
    is_won: bool,
    has_flown: bool,
    events: Vec<Event>,
}

impl Game {
    pub(crate) fn new(maze: Arc<Maze>, pose: Pose) -> Self {
        let player = Player::new_standing(&maze, pose);
        Self::with_player(maze, player)
    }

    /// Starts a game with an existing `player`, who moves to the nearest free position if a wall overlaps
    /// them.
    pub(crate) fn with_player(maze: Arc<Maze>, mut player: Player) -> Self {
        if !player.is_flying() {
            player.stop_flying(&maze);
        }
        let mut game = Self {
            maze,
            player,
            doors: DoorAnimator::default(),
            keys: KeySet::NONE,
            visited_cells: vec![player.cell()],
            elapsed: None,
            is_won: false,
            has_flown: player.is_flying(),
            events: Vec::new(),
        };
        game.collect_key();
        game
    }

    /// The current state of the maze. The `Arc` changes only when a door moves or a key is collected.
    pub(crate) fn maze(&self) -> &Arc<Maze> {
        &self.maze
    }

    pub(crate) fn player(&self) -> &Player {
        &self.player
    }

    pub(crate) fn keys(&self) -> KeySet {
        self.keys
    }

    /// The cells that the player has entered, in order.
    pub(crate) fn visited_cells(&self) -> &[IVec2] {
        &self.visited_cells
    }

    /// The Manhattan length of `visited_cells`, comparable with [`Maze::find_solution_length`].
    pub(crate) fn step_count(&self) -> u64 {
        self.visited_cells.windows(2).map(|pair| u64::from(pair[0].manhattan_distance(pair[1]))).sum()
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.elapsed.unwrap_or_default()
    }

    pub(crate) fn is_clock_running(&self) -> bool {
        self.elapsed.is_some() && !self.is_won
    }

    pub(crate) fn is_won(&self) -> bool {
        self.is_won
    }

    pub(crate) fn has_flown(&self) -> bool {
        self.has_flown
    }

    /// Whether the image will change without further input.
    pub(crate) fn is_moving(&self) -> bool {
        self.player.is_moving() || self.doors.is_animating()
    }

    pub(crate) fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    /// See [`Player::rotate_view`].
    pub(crate) fn rotate_view(&mut self, degrees: Vec2) {
        self.player.rotate_view(degrees);
    }

    pub(crate) fn toggle_flight(&mut self) {
        if self.player.is_flying() {
            self.player.stop_flying(&self.maze);
        } else {
            self.player.start_flying();
            self.has_flown |= !self.is_won;
        }
    }

    /// Returns the cell of the door that [`Game::toggle_door`] would move, and whether it is open or opening.
    pub(crate) fn find_usable_door(&self) -> Option<(IVec2, bool)> {
        let (grid, player) = (&self.maze.grid, &self.player);
        let compute_ray_point =
            |step_index: u32| player.position() + player.forward() * f64::from(step_index) / 10.0;
        let cells = (1..=(INTERACTION_DISTANCE * 10.0) as u32)
            .map(|step_index| compute_ray_point(step_index).floor().as_ivec2());
        let first_obstacle = cells
            .filter(|&cell| cell != player.cell())
            .find(|&cell| is_solid(grid, cell) || self.get_door_lock(cell).is_some());
        let door = first_obstacle.filter(|&cell| !player.is_flying() && self.get_door_lock(cell).is_some());
        door.map(|cell| (cell, self.doors.is_opening(cell)))
    }

    /// Opens or closes the door that the player faces.
    pub(crate) fn toggle_door(&mut self) {
        if let Some((cell, is_opening)) = self.find_usable_door() {
            self.set_door_target(cell, !is_opening);
        }
    }

    /// Separate from [`Game::tick`], which is not called while nothing moves.
    pub(crate) fn advance_clock(&mut self, duration: Duration) {
        if self.is_clock_running() {
            self.elapsed = Some(self.elapsed() + duration);
        }
    }

    /// Applies `input` for `seconds`. The player cannot tunnel through a wall at any time step.
    pub(crate) fn tick(&mut self, input: &PlayerInput, seconds: f32) {
        let move_direction = self.player.compute_move_direction(input);
        if move_direction != DVec2::ZERO {
            self.elapsed.get_or_insert_default();
        }
        self.player.apply_input(&self.maze, input, seconds.into());
        if !self.player.is_flying() {
            self.open_touched_door(move_direction);
            self.enter_cell();
        }
        self.doors.tick(&mut self.maze, self.player.position(), seconds);
    }

    /// Opens a door that the player walks into.
    fn open_touched_door(&mut self, move_direction: DVec2) {
        let touched_cell =
            (self.player.position() + move_direction * 2.0 * COLLIDER_RADIUS).floor().as_ivec2();
        let player_cell = self.player.cell();
        for cell in [player_cell.with_x(touched_cell.x), player_cell.with_y(touched_cell.y)] {
            if is_solid(&self.maze.grid, cell) {
                self.set_door_target(cell, true);
            }
        }
    }

    /// Returns `None` if `cell` has no door, and `Some(None)` if its door has no lock.
    fn get_door_lock(&self, cell: IVec2) -> Option<Option<Key>> {
        if let Block::Door { lock, .. } = self.maze.grid.get_tile(cell)?.block { Some(lock) } else { None }
    }

    fn set_door_target(&mut self, cell: IVec2, is_opening: bool) {
        match self.get_door_lock(cell) {
            Some(Some(key)) if !self.keys.contains(key) => self.emit_event(Event::KeyRequired(key)),
            Some(_) => self.doors.set_target(&mut self.maze, cell, is_opening),
            None => {}
        }
    }

    fn enter_cell(&mut self) {
        let cell = self.player.cell();
        if self.is_won || self.visited_cells.last() == Some(&cell) {
            return;
        }
        self.visited_cells.push(cell);
        self.collect_key();
        if self.maze.grid.get_tile(cell).is_some_and(|tile| tile.role == Role::Exit) {
            self.is_won = true;
            self.emit_event(Event::Won);
        }
    }

    fn collect_key(&mut self) {
        let cell = self.player.cell();
        let Some(&tile @ Tile { role: Role::Key(key), .. }) = self.maze.grid.get_tile(cell) else { return };
        self.keys = self.keys.with(key);
        self.emit_event(Event::KeyCollected(key));
        let grid = &mut Arc::make_mut(&mut self.maze).grid;
        if let Some(empty_tile_index) = grid.intern_tile(Tile { sprite: None, role: Role::None, ..tile }) {
            grid.set_palette_index(cell, empty_tile_index);
        }
    }

    fn emit_event(&mut self, event: Event) {
        if self.events.last() != Some(&event) {
            self.events.push(event);
        }
    }
}
