//! The document lifecycle: opening, reloading, and protecting unsaved edits.

pub(crate) mod demos;
mod loading;
mod recent_files;
mod saving;
mod watcher;

use std::path::PathBuf;

use egui::{Context, Key};

use super::actions::{Action, Actions};
use super::doom::DoomMode;
use super::export_dialog::ExportDialog;
use super::maze::MazeMode;
use super::mode::Mode;
use super::notifications::Topic;
use super::prompt::PathPrompt;
use super::scene::SceneMode;
use super::state::{DocumentTransition, ViewerState};
use crate::formats::wad::{LoadedMap, WadOptions};
use crate::formats::{Diagnostics, Document, LoadedDocument};
use crate::render::{DebugViewOptions, SceneSetupOptions, ViewOptions};
use loading::LoadTask;
pub(crate) use recent_files::RecentFiles;
pub(crate) use saving::{SaveChoice, show_unsaved_dialog};
use saving::{SaveRequest, SaveState};
use watcher::Watcher;

pub(crate) struct DocumentManager {
    /// `None` until a document has loaded.
    pub mode: Option<Box<dyn Mode>>,
    pub load_task: Option<LoadTask>,
    /// The image size that the first document specifies.
    pub initial_size: Option<[u32; 2]>,
    pub has_quit: bool,
    pub recent_files: RecentFiles,
    watcher: Watcher,
    open_prompt: Option<PathPrompt>,
    save_state: SaveState,
    /// The transition that is deferred until unsaved edits are saved or discarded.
    pending_transition: Option<DocumentTransition>,
}

impl DocumentManager {
    pub(crate) fn new(context: &Context, file: PathBuf, wad_options: WadOptions) -> Self {
        Self {
            mode: None,
            load_task: Some(LoadTask::start_loading(context, file, wad_options, false)),
            initial_size: None,
            has_quit: false,
            recent_files: RecentFiles::default(),
            watcher: Watcher::new(context),
            open_prompt: None,
            save_state: SaveState::default(),
            pending_transition: None,
        }
    }

    pub(crate) fn has_unsaved_edits(&self) -> bool {
        self.mode.as_ref().is_some_and(|mode| mode.has_unsaved_edits())
    }

    #[cfg(test)]
    pub(crate) fn is_idle(&self) -> bool {
        self.load_task.is_none()
            && !self.save_state.is_busy()
            && !self.recent_files.is_busy()
            && self.mode.as_ref().is_none_or(|mode| mode.busy_message().is_none())
    }

    /// The text for the status bar.
    pub(crate) fn format_status(&self) -> String {
        let Some(mode) = &self.mode else { return String::new() };
        mode.busy_message()
            .or(self.save_state.is_busy().then_some("Saving…"))
            .map_or_else(|| mode.format_status(), String::from)
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        if actions.add(Action::new("File", "Open…").with_command_key(Key::O)) {
            let current_file = viewer.document.file.as_deref();
            self.open_prompt = Some(PathPrompt::for_open(
                &viewer.ui.context,
                "Open a scene, model, maze or WAD",
                current_file,
            ));
        }
        self.recent_files.register_actions(actions, &mut viewer.document);
        if actions
            .add(Action::new("File", "Reload").with_key(Key::F5).with_enabled(viewer.document.file.is_some()))
        {
            match viewer.document.file.clone() {
                file if self.has_unsaved_edits() => {
                    viewer.document.pending_transition = file.map(DocumentTransition::OpenFile)
                }
                _ => self.reload(viewer),
            }
        }
        self.save_state.register_actions(actions, self.mode.is_some());
        demos::register_actions(actions, &mut viewer.document);
    }

    /// Handles completed loads and file changes, and shows any open dialogs.
    pub(crate) fn update(&mut self, export_dialog: &mut ExportDialog, viewer: &mut ViewerState) {
        let selected_path = PathPrompt::poll_response(&mut self.open_prompt, &viewer.ui.context).flatten();
        self.pending_transition = selected_path
            .map(DocumentTransition::OpenFile)
            .or(viewer.document.pending_transition.take())
            .or(self.pending_transition.take());
        if self.mode.as_deref_mut().is_some_and(|mode| !self.save_state.update(mode, viewer)) {
            self.pending_transition = None;
        }
        // Defer transitions and reloads until the save has finished.
        if !self.save_state.is_idle() {
            if self.save_state.is_busy() {
                viewer.ui.context.request_repaint_after_secs(0.1);
            }
            return;
        }
        match self.pending_transition.as_ref().and_then(|_| export_dialog.confirm_close(viewer)) {
            Some(true) => self.resolve_unsaved_edits(viewer),
            Some(false) => self.pending_transition = None,
            None => {}
        }
        self.poll_files(viewer);
        self.recent_files
            .update(viewer.document.file.as_deref().filter(|_| self.mode.is_some()), &viewer.ui.context);
    }

    fn poll_files(&mut self, viewer: &mut ViewerState) {
        if let Some(result) = self.load_task.as_mut().and_then(|load_task| load_task.poll(&viewer.ui.context))
            && let Some(load_task) = self.load_task.take()
        {
            if load_task.is_outdated() {
                self.watcher.report_change();
            }
            self.handle_load_result(load_task, result, viewer);
        }
        if let Err(error) = self.watcher.watch_files(&viewer.document.input_files) {
            viewer
                .ui
                .notifications
                .show_toast(format!("Cannot watch the file for changes; reload it with F5: {error}"));
        }
        if self.load_task.is_none()
            && self.watcher.take_change()
            && !self.save_state.take_self_triggered_change(&viewer.document)
        {
            self.reload(viewer);
        }
    }

    fn resolve_unsaved_edits(&mut self, viewer: &mut ViewerState) {
        if !self.has_unsaved_edits() {
            return self.apply_transition(viewer);
        }
        viewer.ui.is_mouse_captured = false;
        let question = format!("Save the changes to {}?", viewer.document.file_stem());
        match show_unsaved_dialog(
            &viewer.ui.context,
            &question,
            "They are lost unless you save them.",
            "Save",
        ) {
            Some(SaveChoice::Save) => self.save_state.request = Some(SaveRequest::Save),
            Some(SaveChoice::Discard) => self.apply_transition(viewer),
            Some(SaveChoice::Cancel) => self.pending_transition = None,
            None => return,
        }
        viewer.ui.context.request_repaint();
    }

    fn apply_transition(&mut self, viewer: &mut ViewerState) {
        match self.pending_transition.take() {
            Some(DocumentTransition::OpenFile(file)) => {
                let mut load_task =
                    LoadTask::start_loading(&viewer.ui.context, file, WadOptions::default(), false);
                load_task.may_discard_edits = self.has_unsaved_edits();
                self.load_task = Some(load_task);
            }
            Some(DocumentTransition::Generated(document)) => {
                (self.load_task, viewer.document.file, viewer.document.input_files) =
                    (None, None, Vec::new());
                (viewer.document.native_file, viewer.document.embeddable) = (None, None);
                viewer.ui.notifications.resolve_all();
                self.enter_mode(document, None, viewer);
            }
            Some(DocumentTransition::Quit) => {
                self.mode.iter_mut().for_each(|mode| mode.close_document(&viewer.ui));
                self.has_quit = true;
            }
            None => {}
        }
    }

    fn reload(&mut self, viewer: &ViewerState) {
        self.watcher.invalidate_paths();
        self.load_task = viewer.document.file.clone().map(|file| {
            LoadTask::start_loading(
                &viewer.ui.context,
                file,
                viewer.view.options.wad.clone(),
                self.mode.is_some(),
            )
        });
        viewer.ui.context.request_repaint_after_secs(0.25);
    }

    fn handle_load_result(
        &mut self,
        load_task: LoadTask,
        result: Result<LoadedDocument, Diagnostics>,
        viewer: &mut ViewerState,
    ) {
        let name = load_task.file.file_name().unwrap_or_default().display().to_string();
        match result {
            Err(errors) if load_task.is_reload || self.mode.is_none() => {
                let fallback_note = if load_task.is_reload { " Showing its last valid version." } else { "" };
                let title = format!("{name} has errors, and is reloaded when it changes.{fallback_note}");
                viewer.ui.notifications.show_error(Topic::File, title, errors);
                viewer.document.file = Some(load_task.file);
                load_task.accessed_files.into_iter().for_each(|file| viewer.document.add_input_file(file));
            }
            Err(errors) => {
                viewer.ui.notifications.show_error(Topic::Opening, format!("{name} cannot be opened"), errors)
            }
            Ok(_) if self.has_unsaved_edits() && load_task.is_reload => {
                let instructions = "Save prompts to overwrite it; Reload replaces your edits with it.";
                let details = format!("{name} has changed on disk. {instructions}");
                viewer.ui.notifications.show_warning(Topic::File, "Your unsaved edits are kept", details);
            }
            // The edits were made while the file was loading.
            Ok(_) if self.has_unsaved_edits() && !load_task.may_discard_edits => {
                viewer.document.pending_transition = Some(DocumentTransition::OpenFile(load_task.file));
            }
            Ok(loaded) => {
                viewer.ui.notifications.resolve_all();
                self.report_warnings(&name, &loaded, viewer);
                (viewer.document.file, self.save_state.known_signature) =
                    (Some(load_task.file), load_task.signature);
                self.install_document(loaded, load_task.is_reload.then_some(name), viewer);
            }
        }
    }

    /// The command-line options are checked only against the first document.
    fn report_warnings(&self, name: &str, loaded: &LoadedDocument, viewer: &mut ViewerState) {
        let options = if self.mode.is_none() { viewer.view.options.clone() } else { ViewOptions::default() };
        let mut warnings = [loaded.warnings.clone(), options.collect_warnings(loaded)].concat();
        if matches!(loaded.document, Document::Maze(_)) && options.has_camera_override() {
            let camera_options =
                ViewOptions { up: options.up, ortho: options.ortho, ..ViewOptions::default() };
            warnings.extend(camera_options.warn_unused("to a maze in the window"));
        }
        if loaded.doom.is_some() {
            let setup = SceneSetupOptions { exposure: None, ..options.setup };
            let unused_options = ViewOptions { ortho: options.ortho, setup, ..ViewOptions::default() };
            warnings.extend(unused_options.warn_unused("on a WAD in the window"));
        }
        if !warnings.is_empty() {
            viewer.ui.notifications.show_warning(
                Topic::File,
                format!("{name} opened with warnings"),
                Diagnostics(warnings),
            );
        }
    }

    /// `reloaded_name` is the file name if `loaded` is a reload of the open document.
    fn install_document(
        &mut self,
        loaded: LoadedDocument,
        reloaded_name: Option<String>,
        viewer: &mut ViewerState,
    ) {
        viewer.document.embeddable = loaded.source.is_some().then(|| loaded.clone());
        (viewer.document.input_files, viewer.document.native_file) = (loaded.files, loaded.native_maze_path);
        let Some((mode, name)) = self.mode.as_mut().zip(reloaded_name) else {
            return self.enter_mode(loaded.document, loaded.doom, viewer);
        };
        let rejected_document = match &loaded.doom {
            Some(map) => (!mode.reload_map(map)).then_some(loaded.document),
            None => mode.reload(loaded.document),
        };
        if let Some(document) = rejected_document {
            return self.enter_mode(document, loaded.doom, viewer);
        }
        viewer.document.revision += 1;
        viewer.ui.notifications.show_toast(format!("Reloaded {name}"));
    }

    fn enter_mode(&mut self, document: Document, doom: Option<LoadedMap>, viewer: &mut ViewerState) {
        if let Some(previous_mode) = &mut self.mode {
            previous_mode.close_document(&viewer.ui);
            // Reset the options that are specific to the previous document, and keep the rendering options.
            let ViewOptions { samples, cutoff, transparency, heatmap, heatmap_options, debug, .. } =
                viewer.view.options;
            viewer.view.options = ViewOptions {
                samples,
                cutoff,
                transparency,
                heatmap,
                heatmap_options,
                debug: DebugViewOptions { view: debug.view, ..Default::default() },
                ..ViewOptions::default()
            };
        }
        let has_explicit_size = viewer.view.options.size.is_some();
        match viewer
            .document
            .embeddable
            .as_ref()
            .map(|loaded| viewer.view.options.merge_embedded_view(loaded))
        {
            Some(Ok(view)) => viewer.view.options = view,
            Some(Err(error)) => viewer.ui.notifications.show_warning(
                Topic::Opening,
                "The embedded view is invalid; using the scene's camera",
                error,
            ),
            None => {}
        }
        if let (None, false, Document::Scene(scene)) = (&self.mode, has_explicit_size, &document) {
            self.initial_size = viewer.view.options.size.or(scene.size);
        }
        viewer.ui.is_mouse_captured = false;
        (viewer.view.objects_to_select, viewer.view.selection_highlight) = (None, None);
        viewer.document.revision += 1;
        (viewer.document.opened_revision, viewer.view.preview) =
            (viewer.document.revision, Default::default());
        self.mode = Some(match document {
            Document::Scene(scene) if let Some(map) = &doom => Box::new(DoomMode::new(map, &scene, viewer)),
            Document::Scene(scene) => Box::new(SceneMode::new(*scene, &viewer.view)),
            Document::Maze(maze) => Box::new(MazeMode::new(maze, viewer)),
        });
    }
}
