//! Shows the path to the exit, including detours for keys, on the floor.

use egui::{Context, Painter, Rect, Shape, Stroke, vec2};
use glam::{IVec2, Vec2};

use super::map_icons;
use crate::geometry::grid_traversal::GridRay;
use crate::maze::{Game, KeySet, Pose, compute_hit_distance, find_path_to_exit};
use crate::viewer::task::Task;

const LOOKAHEAD_CELL_COUNT: usize = 16;
/// In cells. Nearer points are below the image's edge or behind the eye.
const NEAR_DISTANCE: f32 = 0.2;

#[derive(Default)]
pub(crate) struct Hint {
    /// Ordered from the exit to the player, so that following the path truncates it.
    path: Vec<IVec2>,
    /// The player's cell and keys for which `path` was last updated or requested.
    last_query: Option<(IVec2, KeySet)>,
    path_task: Task<Option<Vec<IVec2>>>,
}

impl Hint {
    /// The next cells of the path, ending at the player. It is truncated so that it does not reveal the solution.
    pub(crate) fn upcoming_cells(&self) -> &[IVec2] {
        &self.path[self.path.len().saturating_sub(LOOKAHEAD_CELL_COUNT)..]
    }

    /// Follows the player. Returns false if the search found no path.
    pub(crate) fn update_path(&mut self, context: &Context, game: &Game) -> bool {
        let query = (game.player().cell(), game.keys());
        if let Some(result) = self.path_task.poll() {
            let Some(path) = result else { return false };
            self.path = path.into_iter().rev().collect();
        }
        if self.path_task.is_running() || self.last_query == Some(query) || game.player().is_flying() {
            return true;
        }
        self.last_query = Some(query);
        match self.path.iter().rev().skip(1).take(2).position(|&cell| cell == query.0) {
            Some(skipped_count) => self.path.truncate(self.path.len() - skipped_count - 1),
            None => {
                let maze = game.maze().clone();
                self.path_task =
                    Task::start(context, move || find_path_to_exit(&maze.grid, query.0, query.1));
            }
        }
        true
    }

    /// Draws chevrons on the floor of the visible upcoming cells.
    pub(crate) fn draw(&self, painter: &Painter, canvas_rect: Rect, game: &Game, fov: f32) {
        let pose = game.player().pose();
        let waypoints: Vec<Vec2> =
            self.upcoming_cells().iter().rev().map(|cell| cell.as_vec2() + 0.5).collect();
        // Stop where the path reverses after a key, because the return path would overlap the outbound path.
        let outbound_count = waypoints
            .windows(3)
            .position(|triple| triple[0] == triple[2])
            .map_or(waypoints.len(), |turn_index| turn_index + 2);
        for pair in waypoints[..outbound_count].windows(2) {
            let direction = pair[1] - pair[0];
            for center in [pair[0] + direction * 0.25, pair[0] + direction * 0.75] {
                let (tip, arm_offset) =
                    (center + direction * 0.06, direction.perp() * 0.1 - direction * 0.12);
                let corners = [tip + arm_offset, tip, tip - arm_offset - direction * 0.24];
                let points: Option<Vec<_>> =
                    corners.iter().map(|&corner| project_to_screen(pose, fov, canvas_rect, corner)).collect();
                let distance = center.distance(pose.position).max(NEAR_DISTANCE);
                if let Some(points) = points.filter(|_| is_visible(game, center)) {
                    let width = (canvas_rect.height() * 0.012 / distance).clamp(1.5, 9.0);
                    painter.add(Shape::line(points, Stroke::new(width, map_icons::PATH_COLOR)));
                }
            }
        }
    }
}

fn is_visible(game: &Game, position: Vec2) -> bool {
    let player = game.player();
    let (direction, distance) = (position.as_dvec2() - player.position()).normalize_and_length();
    let ray = GridRay { origin: player.position(), direction };
    player.pose().height > 1.0 || compute_hit_distance(&game.maze().grid, ray, distance) >= distance
}

/// Projects the floor `position` to window coordinates.
fn project_to_screen(pose: Pose, fov: f32, canvas_rect: Rect, position: Vec2) -> Option<egui::Pos2> {
    let Vec2 { x: depth, y: right } =
        Vec2::from_angle(-pose.heading.to_radians()).rotate(position - pose.position);
    let projected = vec2(right / depth, pose.height / depth + pose.pitch.to_radians().tan());
    (depth > NEAR_DISTANCE).then(|| {
        canvas_rect.center() + projected * canvas_rect.height() / (2.0 * (fov.to_radians() / 2.0).tan())
    })
}
