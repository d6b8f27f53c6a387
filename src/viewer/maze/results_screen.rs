//! The results screen, which compares the player's path with the shortest path.

use std::sync::Arc;

use egui::{Align2, Color32, Context, Id, Rect, RichText, Sense, Stroke, Ui, vec2};
use glam::IVec2;

use super::map_icons;
use super::map_view::{MapRenderer, MapTransform};
use crate::maze::{CellRect, Game, KeySet, Maze, find_path_to_exit};
use crate::viewer::first_person::best_times::BestTime;
use crate::viewer::first_person::hud;
use crate::viewer::task::Task;
use crate::viewer::theme;

pub(crate) struct ResultsScreen {
    level: Arc<Maze>,
    path_task: Task<Option<Vec<IVec2>>>,
    /// `None` during the search, or if the exit is reachable only by flying.
    shortest_path: Option<Vec<IVec2>>,
    was_hint_used: bool,
    best_time: BestTime,
}

#[derive(Clone, Copy)]
pub(crate) enum ResultsChoice {
    NextMaze,
    Replay,
    Stay,
}

impl ResultsScreen {
    pub(crate) fn new(
        context: &Context,
        level: &Arc<Maze>,
        game: &Game,
        was_hint_used: bool,
        best_time: BestTime,
    ) -> Self {
        let (maze, start_cell) = (level.clone(), game.visited_cells()[0]);
        let path_task = Task::start(context, move || find_path_to_exit(&maze.grid, start_cell, KeySet::NONE));
        Self { level: level.clone(), path_task, shortest_path: None, was_hint_used, best_time }
    }

    pub(crate) fn show(
        &mut self,
        context: &Context,
        canvas_rect: Rect,
        game: &Game,
        map_renderer: &mut MapRenderer,
    ) -> Option<ResultsChoice> {
        self.shortest_path = self.path_task.poll().flatten().or(self.shortest_path.take());
        let area = egui::Area::new(Id::unique("results"))
            .pivot(Align2::CENTER_CENTER)
            .fixed_pos(canvas_rect.center());
        let add_contents = |ui: &mut Ui| {
            ui.set_width((canvas_rect.width() - 60.0).clamp(280.0, 420.0));
            ui.vertical_centered(|ui| {
                ui.label(RichText::new("You reached the exit").size(22.0).color(hud::EXIT_COLOR));
                ui.weak(self.format_summary(game));
            });
            ui.add_space(6.0);
            self.show_statistics(ui, game);
            if let Some(text) = self.best_time.poll_text() {
                ui.vertical_centered(|ui| ui.label(text));
            }
            ui.add_space(6.0);
            self.show_map(ui, (canvas_rect.height() - 280.0).clamp(0.0, 300.0), game, map_renderer);
            ui.add_space(6.0);
            show_buttons(ui)
        };
        area.show(context, |ui| theme::create_dialog_frame().show(ui, add_contents).inner).inner
    }

    fn min_step_count(&self) -> Option<u64> {
        self.shortest_path.as_ref().map(|path| path.len() as u64 - 1)
    }

    fn format_summary(&self, game: &Game) -> String {
        let summary = match self.min_step_count() {
            _ if game.has_flown() => "Completed with flying".to_owned(),
            Some(min_step_count) if game.step_count() <= min_step_count => {
                "You took the shortest path".to_owned()
            }
            Some(min_step_count) => format!(
                "{:.0}% longer than the shortest path",
                100.0 * (game.step_count() - min_step_count) as f32 / min_step_count.max(1) as f32
            ),
            None => "Computing the shortest path".to_owned(),
        };
        summary + if self.was_hint_used { ", with the hint" } else { "" }
    }

    fn show_statistics(&self, ui: &mut Ui, game: &Game) {
        let statistics = [
            (hud::format_time(game.elapsed()), "time", theme::TEXT),
            (game.step_count().to_string(), "your steps", map_icons::PLAYER_PATH_COLOR),
            (
                self.min_step_count().map_or("–".into(), |step_count| step_count.to_string()),
                "shortest path",
                map_icons::PATH_COLOR,
            ),
        ];
        ui.columns(statistics.len(), |columns| {
            for (column, (value, name, color)) in columns.iter_mut().zip(statistics) {
                column.vertical_centered(|ui| {
                    (ui.label(RichText::new(value).size(26.0).color(color)), ui.weak(name))
                });
            }
        });
    }

    /// Shows the region that contains the player's path and the shortest path.
    fn show_map(&self, ui: &mut Ui, height: f32, game: &Game, map_renderer: &mut MapRenderer) {
        let shortest_path = self.shortest_path.as_deref().unwrap_or_default();
        let start_cell = game.visited_cells()[0];
        let path_bounds = game
            .visited_cells()
            .iter()
            .chain(shortest_path)
            .copied()
            .fold(CellRect::from_corners(start_cell, start_cell), CellRect::union_cell);
        let cell_rect = path_bounds.inflate(6).intersect(CellRect::from_size(self.level.grid.size()));
        let height = height.min(ui.available_width() * cell_rect.size().y as f32 / cell_rect.size().x as f32);
        let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), height), Sense::hover());
        if height >= 1.0 {
            let transform = MapTransform::from_fit(response.rect, cell_rect);
            map_renderer.draw(&painter, &transform, &self.level, None);
            let line_width = (transform.scale * 0.14).clamp(1.0, 3.0);
            transform.draw_path(
                &painter,
                game.visited_cells(),
                Stroke::new(3.0 * line_width, map_icons::PLAYER_PATH_COLOR),
            );
            transform.draw_path(&painter, shortest_path, Stroke::new(line_width, map_icons::PATH_COLOR));
            painter.circle_filled(transform.cell_to_screen(start_cell), 2.5 * line_width, Color32::WHITE);
        }
    }
}

fn show_buttons(ui: &mut Ui) -> Option<ResultsChoice> {
    let choices = [
        ("Stay", ResultsChoice::Stay),
        ("Play again", ResultsChoice::Replay),
        ("Next maze", ResultsChoice::NextMaze),
    ];
    ui.columns(choices.len(), |columns| {
        let mut selected = None;
        for (ui, (label, choice)) in columns.iter_mut().zip(choices) {
            let button = egui::Button::new(label).selected(matches!(choice, ResultsChoice::NextMaze));
            if ui.add_sized([ui.available_width(), 28.0], button).clicked() {
                selected = Some(choice);
            }
        }
        selected
    })
}
