//! The interface between the viewer and each document type.

use std::path::{Path, PathBuf};

use egui::Ui;

use super::actions::Actions;
use super::displayed_frame::Canvas;
use super::input::Input;
use super::state::{DocumentState, UiState, ViewerState};
use crate::formats::wad::LoadedMap;
use crate::formats::{Diagnostic, Document};
use crate::render::{Subject, ViewOptions};

/// Each update calls `register_actions`, `tick` zero or more times, `show_panels`, `show_overlay` and
/// `build_subject`, in that order.
pub(crate) trait Mode {
    /// Registers the mode's actions, and executes the selected one.
    fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState);

    /// Advances by [`TICK_SECONDS`](super::input::TICK_SECONDS). Called only during input or
    /// [`Mode::is_moving`].
    fn tick(&mut self, input: &Input);

    /// Whether the mode needs ticks without input. Otherwise the window sleeps.
    fn is_moving(&self) -> bool;

    /// Adds `egui::Panel`s. The canvas fills the remaining area.
    fn show_panels(&mut self, ui: &mut Ui, viewer: &mut ViewerState);

    fn side_panel_open_mut<'a>(&'a mut self, ui_state: &'a mut UiState) -> &'a mut bool;

    /// Handles pointer input on `canvas`, and draws over it.
    fn show_overlay(&mut self, ui: &mut Ui, canvas: &Canvas, viewer: &mut ViewerState);

    /// Returns `None` until the subject is ready. Refinement continues while the `Arc`s and the view are
    /// unchanged.
    fn build_subject(&mut self) -> Option<Subject>;

    /// Whether the last change of the subject was only an animation of the background, which must not cost
    /// resolution.
    fn is_ambient_change(&self) -> bool {
        false
    }

    /// The text for the status bar.
    fn format_status(&self) -> String;

    /// Describes a running background task that will change the document.
    fn busy_message(&self) -> Option<&'static str>;

    /// Writes the options that reproduce the current view into `view`.
    fn write_view_options(&self, view: &mut ViewOptions);

    /// Describes any state that `write_view_options` cannot express.
    fn view_export_caveat(&self) -> Option<&'static str>;

    /// Replaces the content with `document` and keeps the view, or returns `document` if it is of another
    /// type. Never called while there are unsaved edits.
    fn reload(&mut self, document: Document) -> Option<Document>;

    /// Like `reload`, for a Doom map. Returns whether the mode has accepted it.
    fn reload_map(&mut self, _loaded: &LoadedMap) -> bool {
        false
    }

    /// While true, closing or opening a document first prompts to save.
    fn has_unsaved_edits(&self) -> bool {
        false
    }

    /// The destination of the Save action.
    fn resolve_destination(&self, document: &DocumentState) -> SaveDestination;

    /// Starts writing to `path`. Never called while the mode is busy or still saving.
    fn start_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Result<(), Diagnostic>;

    /// Returns the result of `start_saving` once, when it is available.
    fn finish_saving(&mut self, path: &Path, viewer: &mut ViewerState) -> Option<Result<(), Diagnostic>>;

    /// Called when the document is closed, after any edits have been saved or discarded.
    fn close_document(&mut self, _ui_state: &UiState) {}
}

pub(crate) enum SaveDestination {
    Known(PathBuf),
    /// Prompts for a path, with this one as the suggestion.
    Prompt(PathBuf),
}
