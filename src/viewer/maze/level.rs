//! The maze as a document: edit history, saving and crash recovery.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Align2, Id, Key, Rect, Ui, vec2};

use super::recovery::{Autosave, RecoveryDraft};
use crate::formats::{self, Diagnostic, Diagnostics, Document, LoadedDocument, OutputFile, get_extension};
use crate::maze::edit::History;
use crate::maze::{Maze, MazeTexture, TextureSource};
use crate::viewer::actions::{Action, Actions};
use crate::viewer::mode::SaveDestination;
use crate::viewer::notifications::Topic;
use crate::viewer::state::{DocumentState, UiState, ViewerState};
use crate::viewer::task::{Task, WriteTask};
use crate::viewer::theme;

pub(crate) struct Level {
    pub history: History,
    saved_maze: Arc<Maze>,
    /// Returns the maze that was passed in, and the maze as written to the file.
    save_task: WriteTask<(Arc<Maze>, Maze)>,
    /// Each texture that a save has copied, and its copy. Brushes and undo steps still hold the original, whose
    /// file may have been deleted since.
    texture_copies: Vec<(MazeTexture, TextureSource)>,
    recovery: Autosave,
    /// A draft left by a terminated process, which the user may restore.
    orphaned_draft: Option<RecoveryDraft>,
    restore_task: Task<Result<LoadedDocument, Diagnostics>>,
    /// The source file of a restored draft that belongs to another maze.
    restored_origin: Option<PathBuf>,
}

impl Level {
    pub(crate) fn new(maze: Maze, viewer: &ViewerState) -> Self {
        let (saved_maze, preferences) = (Arc::new(maze), &viewer.ui.maze_preferences);
        let find_orphan = |directory| {
            RecoveryDraft::find_orphan(
                directory,
                viewer.document.file.as_deref(),
                &preferences.dismissed_drafts,
            )
        };
        Self {
            history: History::new(saved_maze.clone()),
            saved_maze,
            save_task: WriteTask::default(),
            texture_copies: Vec::new(),
            recovery: Autosave::default(),
            orphaned_draft: preferences.recovery_directory.as_deref().and_then(find_orphan),
            restore_task: Task::default(),
            restored_origin: None,
        }
    }

    pub(crate) fn maze(&self) -> &Arc<Maze> {
        self.history.current()
    }

    pub(crate) fn is_edited(&self) -> bool {
        !Arc::ptr_eq(self.maze(), &self.saved_maze)
    }

    /// Records `maze`, the file's current content, as an undoable step.
    pub(crate) fn sync_with_file(&mut self, maze: Maze) {
        self.history.record_step(maze);
        self.saved_maze = self.maze().clone();
    }

    /// Also releases the lock on `orphaned_draft`, so that the next maze can offer it.
    pub(crate) fn discard_edits(&mut self, ui_state: &UiState) {
        (self.saved_maze, self.orphaned_draft) = (self.maze().clone(), None);
        self.recovery.discard_draft(&ui_state.context);
    }

    pub(crate) fn resolve_destination(&self, document: &DocumentState) -> SaveDestination {
        let reference_file = self.restored_origin.as_ref().or(document.file.as_ref());
        let directory = reference_file.and_then(|file| file.parent()).unwrap_or(Path::new(""));
        let name =
            reference_file.and_then(|file| file.file_stem()).unwrap_or("untitled".as_ref()).to_string_lossy();
        let find_unused_path =
            || OutputFile::find_unused_path(directory, name.trim_start_matches("demo:"), "maze");
        document
            .native_file
            .clone()
            .map_or_else(|| SaveDestination::Prompt(find_unused_path()), SaveDestination::Known)
    }

    pub(crate) fn start_saving(&mut self, path: &Path, viewer: &ViewerState) -> Result<(), Diagnostic> {
        if get_extension(path) != "maze" {
            let hint = format!("name it {}", path.with_extension("maze").display());
            return Err(Diagnostic::error(format!(
                "the output path is {}, expected a .maze file",
                path.display()
            ))
            .with_hint(hint));
        }
        // Never overwrite an imported map, whatever its extension: it may hold data that the native format
        // cannot.
        let protected_files = if viewer.document.native_file.is_some() {
            Vec::new()
        } else {
            viewer.document.input_files.clone()
        };
        let (maze, path, should_copy_textures) =
            (self.maze().clone(), path.to_owned(), !viewer.ui.maze_preferences.is_texture_copy_disabled);
        let relinked_maze = self.relink_copied_textures();
        let write_maze = move || {
            OutputFile::try_new(&path, &protected_files)?;
            formats::maze::save_maze(&relinked_maze, &path, should_copy_textures)
                .map(|written_maze| (maze, written_maze))
        };
        self.save_task = WriteTask::start(&viewer.ui.context, write_maze);
        Ok(())
    }

    /// Returns the current maze, with the path of each copied texture replaced by that of its latest copy.
    fn relink_copied_textures(&self) -> Maze {
        let mut maze = Maze::clone(self.maze());
        for texture in &mut maze.textures {
            if let Some((_, copy)) = self.texture_copies.iter().rfind(|(original, _)| original == texture) {
                texture.source = copy.clone();
            }
        }
        maze
    }

    /// Edits made during the write remain unsaved.
    pub(crate) fn finish_saving(
        &mut self,
        path: &Path,
        viewer: &mut ViewerState,
    ) -> Option<Result<(), Diagnostic>> {
        Some(self.save_task.poll()?.map(|(maze, written_maze)| {
            for (original, written) in maze.textures.iter().zip(&written_maze.textures) {
                if original.source != written.source {
                    self.texture_copies.push((original.clone(), written.source.clone()));
                }
            }
            self.saved_maze = maze;
            if !self.is_edited() {
                self.sync_with_file(written_maze);
            }
            let texture_files = viewer.document.input_files.iter().skip(1).cloned();
            viewer.document.input_files = std::iter::once(path.to_owned()).chain(texture_files).collect();
            (viewer.document.file, viewer.document.native_file, self.restored_origin) =
                (Some(path.to_owned()), Some(path.to_owned()), None);
        }))
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        let is_disabled = &mut viewer.ui.maze_preferences.is_texture_copy_disabled;
        *is_disabled ^=
            actions.add(Action::new("File", "Copy textures on save").with_toggle_state(!*is_disabled));
        let restore_action = Action::new("File", "Restore unsaved edits").with_command_key(Key::R);
        if actions.add(restore_action.with_enabled(self.can_restore(&viewer.document))) {
            self.start_restore(&viewer.ui);
        }
    }

    /// Returns whether edits have just been restored.
    pub(crate) fn update(&mut self, viewer: &mut ViewerState) -> bool {
        let is_restored =
            self.restore_task.poll().is_some_and(|result| self.apply_restored_edits(result, viewer));
        match &viewer.ui.maze_preferences.recovery_directory {
            Some(directory) if self.is_edited() => {
                let result = self.recovery.save_draft(
                    &viewer.ui.context,
                    directory,
                    viewer.document.file.as_deref(),
                    self.history.current(),
                );
                if let Err(error) = result {
                    viewer
                        .ui
                        .notifications
                        .show_toast(format!("Autosave failed, so save often: {}", error.format_summary()));
                }
            }
            _ => self.recovery.discard_draft(&viewer.ui.context),
        }
        is_restored
    }

    /// Restoring replaces the current maze, so a draft of another file requires that there are no unsaved
    /// edits.
    fn can_restore(&self, document: &DocumentState) -> bool {
        let is_restorable =
            |draft: &RecoveryDraft| draft.has_origin(document.file.as_deref()) || !self.is_edited();
        self.orphaned_draft.as_ref().is_some_and(is_restorable) && !self.restore_task.is_running()
    }

    fn start_restore(&mut self, ui_state: &UiState) {
        if let Some(draft_path) = self.orphaned_draft.as_ref().map(|draft| draft.path.clone()) {
            self.restore_task = Task::start(&ui_state.context, move || formats::open(draft_path));
        }
    }

    fn apply_restored_edits(
        &mut self,
        result: Result<LoadedDocument, Diagnostics>,
        viewer: &mut ViewerState,
    ) -> bool {
        let document =
            viewer.ui.notifications.report_result(Topic::Opening, "The edits cannot be restored", result);
        let Some(LoadedDocument { document: Document::Maze(maze), .. }) = document else { return false };
        let Some(draft) = self.orphaned_draft.take() else { return false };
        if !draft.has_origin(viewer.document.file.as_deref()) {
            (viewer.document.file, viewer.document.native_file, self.restored_origin) =
                (None, None, draft.origin.clone());
        }
        self.history.record_step(maze);
        self.recovery.adopt_draft(&viewer.ui.context, draft);
        viewer.ui.notifications.show_toast("Restored. Save to keep these edits");
        true
    }

    /// Offers to restore `orphaned_draft`, in a non-modal popup.
    pub(crate) fn show_recovery_prompt(&mut self, canvas_rect: Rect, viewer: &mut ViewerState) {
        let Some(draft) = &self.orphaned_draft else { return };
        let add_contents = |ui: &mut Ui| {
            ui.set_max_width((canvas_rect.width() - 60.0).max(200.0));
            ui.colored_label(theme::WARNING, format_recovery_message(draft));
            let restore_button = egui::Button::new("Restore").selected(true);
            let show_buttons = |ui: &mut Ui| {
                [
                    ui.add_enabled(self.can_restore(&viewer.document), restore_button),
                    ui.button("Later"),
                    ui.button("Delete"),
                ]
            };
            ui.horizontal(show_buttons).inner.map(|button| button.clicked())
        };
        let area = egui::Area::new(Id::unique("recovery"))
            .pivot(Align2::CENTER_TOP)
            .fixed_pos(canvas_rect.center_top() + vec2(0.0, 60.0));
        match area
            .show(&viewer.ui.context, |ui| theme::create_dialog_frame().show(ui, add_contents).inner)
            .inner
        {
            [true, ..] => self.start_restore(&viewer.ui),
            [_, true, _] => viewer
                .ui
                .maze_preferences
                .dismissed_drafts
                .extend(self.orphaned_draft.take().map(|draft| draft.path)),
            [.., true] => self.orphaned_draft.take().into_iter().for_each(RecoveryDraft::delete),
            _ => {}
        }
    }
}

fn format_recovery_message(draft: &RecoveryDraft) -> String {
    let name = draft.origin.as_deref().and_then(Path::file_name).unwrap_or("a new maze".as_ref()).display();
    let minutes =
        draft.read_modified_time().and_then(|time| time.elapsed().ok()).map_or(0, |age| age.as_secs() / 60);
    let age = match minutes {
        0..2 => "a moment".to_owned(),
        2..120 => format!("{minutes} minutes"),
        120..2880 => format!("{} hours", minutes / 60),
        _ => format!("{} days", minutes / 1440),
    };
    format!("Edits to {name} from {age} ago were never saved")
}
