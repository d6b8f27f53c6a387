//! The editor's background tasks: large edits, solving the maze, and loading textures.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use crate::formats::{Diagnostic, Loader, has_image_extension};
use crate::maze::edit::{Brush, History, PaletteFull, Selection};
use crate::maze::{Maze, MazeTexture, TextureSource, UnsolvableReason};
use crate::viewer::notifications::Topic;
use crate::viewer::state::{DocumentTransition, UiState, ViewerState};
use crate::viewer::task::Task;

/// An edit of up to this many cells completes within one frame.
const MAX_SYNCHRONOUS_CELLS: i32 = 100_000;

type EditResult = Result<Maze, PaletteFull>;

#[derive(Default)]
pub(crate) struct EditorTasks {
    edit_task: Task<EditResult>,
    solver_task: Task<Result<u64, UnsolvableReason>>,
    /// The maze that `solution` or `solver_task` refers to.
    solved_maze: Weak<Maze>,
    solution: Option<Result<u64, UnsolvableReason>>,
    texture_task: Task<Result<MazeTexture, Diagnostic>>,
}

impl EditorTasks {
    pub(crate) fn is_editing(&self) -> bool {
        self.edit_task.is_running()
    }

    /// Returns whether an edit was running.
    pub(crate) fn cancel_edit(&mut self) -> bool {
        std::mem::take(&mut self.edit_task).is_running()
    }

    pub(crate) fn paint_selection(
        &mut self,
        history: &mut History,
        brush: Brush,
        selection: Selection,
        ui_state: &mut UiState,
    ) {
        match selection {
            Selection::Line(..) | Selection::RectOutline(_) => {
                self.apply_edit(history, history.current().with_brush_applied(&brush, selection), ui_state)
            }
            Selection::FilledRect(_) | Selection::FloodFill(_) => {
                self.run_edit(history, ui_state, move |maze| maze.with_brush_applied(&brush, selection))
            }
        }
    }

    /// Runs an `edit` that may touch every cell, in the background if the maze is large.
    pub(crate) fn run_edit(
        &mut self,
        history: &mut History,
        ui_state: &mut UiState,
        edit: impl FnOnce(&Maze) -> EditResult + Send + 'static,
    ) {
        let maze = history.current().clone();
        if is_small_maze(&maze) || self.is_editing() {
            return self.apply_unless_busy(history, ui_state, || edit(&maze));
        }
        self.edit_task = Task::start(&ui_state.context, move || edit(&maze));
    }

    pub(crate) fn apply_edit(&mut self, history: &mut History, result: EditResult, ui_state: &mut UiState) {
        self.apply_unless_busy(history, ui_state, || result);
    }

    /// An edit applied while another is running would be overwritten by that one's result.
    fn apply_unless_busy(
        &self,
        history: &mut History,
        ui_state: &mut UiState,
        edit: impl FnOnce() -> EditResult,
    ) {
        if self.is_editing() {
            return ui_state.notifications.show_toast("The previous edit is still running");
        }
        if let Some(maze) = ui_state.notifications.report_result(Topic::Editing, "The edit failed", edit()) {
            history.record_change(maze);
        }
    }

    /// Applies a completed background edit.
    pub(crate) fn poll_edit(&mut self, history: &mut History, ui_state: &mut UiState) {
        if let Some(result) = self.edit_task.poll() {
            self.apply_edit(history, result, ui_state);
            history.end_stroke();
        }
    }

    /// The step count of the shortest path, or `None` while solving.
    pub(crate) fn solution(&self) -> Option<Result<u64, UnsolvableReason>> {
        self.solution
    }

    /// Keeps `solution` up to date, with at most one search running.
    pub(crate) fn update_solution(&mut self, maze: &Arc<Maze>, ui_state: &UiState) {
        let result = self.solver_task.poll();
        if self.solved_maze.as_ptr() == Arc::as_ptr(maze) {
            self.solution = result.or(self.solution);
        } else if !self.solver_task.is_running() {
            // Keep the previous solution for a small maze, where the search is so short that the label would
            // flicker.
            self.solution = self.solution.filter(|_| is_small_maze(maze));
            let maze = maze.clone();
            self.solved_maze = Arc::downgrade(&maze);
            self.solver_task = Task::start(&ui_state.context, move || maze.check_solvable());
        }
    }

    /// In the editor a dropped image becomes a texture; elsewhere it would open as a maze.
    pub(crate) fn take_dropped_texture(&mut self, viewer: &mut ViewerState) {
        let is_texture =
            |file: &PathBuf| has_image_extension(file) && viewer.document.file.as_ref() != Some(file);
        let is_dropped_texture = |transition: &mut DocumentTransition| matches!(transition, DocumentTransition::OpenFile(file) if is_texture(file));
        if let Some(DocumentTransition::OpenFile(file)) =
            viewer.document.pending_transition.take_if(is_dropped_texture)
        {
            self.start_texture_load(file, &viewer.ui);
        }
    }

    pub(crate) fn start_texture_load(&mut self, file: PathBuf, ui_state: &UiState) {
        self.texture_task = Task::start(&ui_state.context, move || {
            let texture = Loader::default().load_texture(&file)?;
            let source = TextureSource::File(file.canonicalize().unwrap_or(file));
            Ok(MazeTexture { source, texture })
        });
    }

    pub(crate) fn poll_texture(&mut self, ui_state: &mut UiState) -> Option<MazeTexture> {
        ui_state.notifications.report_result(
            Topic::Editing,
            "The texture cannot be loaded",
            self.texture_task.poll()?,
        )
    }
}

fn is_small_maze(maze: &Maze) -> bool {
    maze.grid.size().element_product() <= MAX_SYNCHRONOUS_CELLS
}
