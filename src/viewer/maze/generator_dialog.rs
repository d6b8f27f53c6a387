//! Maze generation in the viewer: the New maze actions, the next level, and the options dialog.

use egui::{DragValue, Grid, Id, Key, Modal, Slider, Ui};
use glam::UVec2;

use crate::formats::{Document, limits};
use crate::maze::{GeneratorOptions, KEYS, MIN_SIDE_LENGTH, Maze};
use crate::render::option_ranges::FRACTION_RANGE;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::documents::demos;
use crate::viewer::prompt::is_confirmed;
use crate::viewer::state::{DocumentTransition, UiState, ViewerState};
use crate::viewer::task::Task;
use crate::viewer::theme;

#[derive(Default)]
pub(crate) struct GeneratorDialog {
    /// `None` while the dialog is closed.
    dialog_options: Option<GeneratorOptions>,
    /// The options of a new maze that awaits confirmation, because it would discard a game in progress.
    unconfirmed_options: Option<GeneratorOptions>,
    generate_task: Task<Maze>,
}

impl GeneratorDialog {
    pub(crate) fn is_busy(&self) -> bool {
        self.generate_task.is_running()
    }

    pub(crate) fn register_actions(
        &mut self,
        actions: &mut Actions,
        needs_confirmation: bool,
        ui_state: &mut UiState,
    ) {
        let options = GeneratorOptions {
            seed: GeneratorOptions::generate_seed(),
            ..ui_state.maze_preferences.generator_options
        };
        if actions.add(
            Action::new("Maze", "New maze").with_key(Key::N).with_enabled(!self.is_busy()).with_separator(),
        ) {
            if needs_confirmation {
                self.unconfirmed_options = Some(options);
            } else {
                self.start_generation(options, ui_state);
            }
        }
        if actions.add(Action::new("Maze", "New maze with options…").with_command_key(Key::N)) {
            self.dialog_options = Some(options);
        }
    }

    /// Opens the next built-in level or, after the last one, generates a maze larger than `completed_maze`.
    pub(crate) fn start_next_level(&mut self, completed_maze: &Maze, viewer: &mut ViewerState) {
        let levels = demos::list_demos().filter(|(_, is_maze)| *is_maze).map(|(file, _)| file);
        match levels.skip_while(|file| Some(file) != viewer.document.file.as_ref()).nth(1) {
            Some(file) => viewer.document.pending_transition = Some(DocumentTransition::OpenFile(file)),
            None => {
                let options = GeneratorOptions {
                    seed: GeneratorOptions::generate_seed(),
                    ..viewer.ui.maze_preferences.generator_options
                };
                self.start_generation(
                    options.with_next_difficulty(completed_maze.grid.size().as_uvec2().into()),
                    &mut viewer.ui,
                );
            }
        }
    }

    pub(crate) fn update(&mut self, viewer: &mut ViewerState) {
        if let Some(maze) = self.generate_task.poll() {
            viewer.document.pending_transition = Some(DocumentTransition::Generated(Document::Maze(maze)));
        }
        self.confirm_discarding_game(&mut viewer.ui);
        let Some(options) = &mut self.dialog_options else { return };
        let modal = Modal::new(Id::unique("new maze"))
            .frame(theme::create_dialog_frame())
            .show(&viewer.ui.context, |ui| show_form(ui, options));
        let (options, [should_generate, should_create_blank, should_cancel]) = (*options, modal.inner);
        if should_generate {
            self.start_generation(options, &mut viewer.ui);
        } else if should_create_blank {
            self.generate_task = Task::start(&viewer.ui.context, move || {
                Maze::new_empty_room(UVec2::from(options.size).as_ivec2())
            });
            viewer.ui.maze_preferences.is_editing = true;
        }
        if should_generate || should_create_blank || should_cancel || modal.should_close() {
            self.dialog_options = None;
        }
    }

    fn confirm_discarding_game(&mut self, ui_state: &mut UiState) {
        let Some(options) = self.unconfirmed_options else { return };
        let show_form = |ui: &mut Ui| {
            ui.set_width(320.0);
            ui.heading("Discard the game in progress?");
            ui.weak("A new maze replaces this one.");
            ui.add_space(10.0);
            let is_enter_pressed = is_confirmed(ui);
            let show_buttons = |ui: &mut Ui| {
                let discard_button = ui.add(egui::Button::new("Discard").selected(true));
                [discard_button.clicked() || is_enter_pressed, ui.button("Cancel").clicked()]
            };
            egui::Sides::new().show(ui, |_| (), show_buttons).1
        };
        let modal = Modal::new(Id::unique("discard game"))
            .frame(theme::create_dialog_frame())
            .show(&ui_state.context, show_form);
        let [should_discard, should_cancel] = modal.inner;
        if should_discard {
            self.start_generation(options, ui_state);
        }
        if should_discard || should_cancel || modal.should_close() {
            self.unconfirmed_options = None;
        }
    }

    fn start_generation(&mut self, options: GeneratorOptions, ui_state: &mut UiState) {
        ui_state.maze_preferences.generator_options = options;
        self.generate_task = Task::start(&ui_state.context, move || options.generate_maze());
    }
}

/// Returns `[should_generate, should_create_blank, should_cancel]`.
fn show_form(ui: &mut Ui, options: &mut GeneratorOptions) -> [bool; 3] {
    ui.set_width(320.0);
    ui.heading("New maze");
    ui.add_space(6.0);
    Grid::new("generator options").spacing([16.0, 8.0]).show(ui, |ui| {
        show_labeled_row(ui, "Size", |ui| show_size_fields(ui, &mut options.size, MIN_SIDE_LENGTH));
        show_labeled_row(ui, "Seed", |ui| ui.add(DragValue::new(&mut options.seed)));
        for (name, fraction) in [
            ("Loops", &mut options.loop_fraction),
            ("Rooms", &mut options.room_fraction),
            ("Doors", &mut options.door_fraction),
        ] {
            show_labeled_row(ui, name, |ui| ui.add(Slider::new(fraction, FRACTION_RANGE)));
        }
        show_labeled_row(ui, "Keys", |ui| ui.add(Slider::new(&mut options.key_count, 0..=KEYS.len())));
    });
    let is_size_valid = validate_size(ui, options.size);
    ui.add_space(8.0);
    let is_enter_pressed = is_confirmed(ui);
    let show_buttons = |ui: &mut Ui| {
        let should_generate =
            ui.add_enabled(is_size_valid, egui::Button::new("Generate").selected(true)).clicked();
        let should_create_blank = ui.add_enabled(is_size_valid, egui::Button::new("Create empty")).clicked();
        [
            should_generate || is_enter_pressed && is_size_valid,
            should_create_blank,
            ui.button("Cancel").clicked(),
        ]
    };
    ui.horizontal(show_buttons).inner
}

/// Adds a row to the enclosing `Grid`.
pub(crate) fn show_labeled_row<R>(ui: &mut Ui, name: &str, add_fields: impl FnOnce(&mut Ui) -> R) -> R {
    ui.label(name);
    let result = ui.horizontal(add_fields).inner;
    ui.end_row();
    result
}

pub(crate) fn show_size_fields(ui: &mut Ui, [width, height]: &mut [u32; 2], min_dimension: u32) {
    let build_field =
        |dimension| DragValue::new(dimension).range(min_dimension..=limits::MAZE_SIDE.max as u32).speed(0.25);
    ui.add(build_field(width));
    ui.label("×");
    ui.add(build_field(height));
}

/// Returns whether `size` is within the limits, and shows a warning if not.
pub(crate) fn validate_size(ui: &mut Ui, size: [u32; 2]) -> bool {
    limits::check_maze_size(size)
        .map_err(|error| ui.colored_label(theme::WARNING, error.format_summary()))
        .is_ok()
}
