//! Autosaves unsaved edits, so that they survive a killed process.
//!
//! Each edited maze has a draft `NAME.maze` and a lock file `NAME.origin` that contains its source path. The
//! owning process holds the lock, so a draft whose lock can be acquired is orphaned.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use crate::formats::{self, Diagnostic, get_extension};
use crate::maze::Maze;
use crate::viewer::task::WriteTask;

/// An autosaved maze. It is locked against other processes while this value exists.
pub(crate) struct RecoveryDraft {
    pub path: PathBuf,
    /// The file that was being edited; `None` for a generated maze.
    pub origin: Option<PathBuf>,
    lock_file: File,
}

impl RecoveryDraft {
    /// Returns the newest orphaned draft in `directory`, preferring those whose origin is `file`.
    pub(crate) fn find_orphan(
        directory: &Path,
        file: Option<&Path>,
        dismissed_drafts: &[PathBuf],
    ) -> Option<Self> {
        let paths = fs::read_dir(directory).ok()?.flatten().map(|entry| entry.path());
        let orphans = paths
            .filter(|draft_path| get_extension(draft_path) == "maze")
            .filter_map(|draft_path| Self::try_acquire(draft_path).ok());
        let candidates =
            orphans.filter(|draft| draft.has_origin(file) || !dismissed_drafts.contains(&draft.path));
        candidates.max_by_key(|draft| (draft.has_origin(file), draft.read_modified_time()))
    }

    pub(crate) fn has_origin(&self, file: Option<&Path>) -> bool {
        file.is_some() && self.origin == file.map(canonicalize_path)
    }

    pub(crate) fn read_modified_time(&self) -> Option<SystemTime> {
        fs::metadata(&self.path).and_then(|metadata| metadata.modified()).ok()
    }

    pub(crate) fn delete(self) {
        _ = fs::remove_file(&self.path);
        drop(self.lock_file);
        _ = fs::remove_file(self.path.with_extension("origin"));
    }

    fn try_acquire(draft_path: PathBuf) -> io::Result<Self> {
        let mut lock_file =
            File::options().read(true).write(true).open(draft_path.with_extension("origin"))?;
        lock_file.try_lock()?;
        let mut origin = String::new();
        lock_file.read_to_string(&mut origin)?;
        Ok(Self { path: draft_path, origin: (!origin.is_empty()).then(|| origin.into()), lock_file })
    }

    fn create(directory: &Path, file: Option<&Path>) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let (mut lock_file, lock_path) =
            tempfile::Builder::new().prefix("edits-").suffix(".origin").tempfile_in(directory)?.keep()?;
        lock_file.try_lock()?;
        let origin = file.map(canonicalize_path);
        lock_file.write_all(origin.as_deref().unwrap_or(Path::new("")).to_string_lossy().as_bytes())?;
        Ok(Self { path: lock_path.with_extension("maze"), origin, lock_file })
    }
}

/// Makes `file` independent of the working directory. A `demo:` name is returned unchanged.
fn canonicalize_path(file: &Path) -> PathBuf {
    fs::canonicalize(file).unwrap_or_else(|_| file.to_owned())
}

/// Keeps one maze's draft up to date.
#[derive(Default)]
pub(crate) struct Autosave {
    draft: Option<RecoveryDraft>,
    /// The latest edits, and the version last passed to `write_task`.
    latest_maze: Option<Arc<Maze>>,
    written_maze: Option<Arc<Maze>>,
    write_task: WriteTask<()>,
    /// Deletes a draft that was discarded while it was still being written.
    delete_task: WriteTask<()>,
}

impl Autosave {
    /// Call on every update. An error is returned once per version of `maze`.
    pub(crate) fn save_draft(
        &mut self,
        context: &egui::Context,
        directory: &Path,
        file: Option<&Path>,
        maze: &Arc<Maze>,
    ) -> Result<(), Diagnostic> {
        self.latest_maze = Some(maze.clone());
        let last_result = self.write_task.poll().unwrap_or(Ok(()));
        if !self.write_task.is_running() && self.is_outdated() {
            self.written_maze = Some(maze.clone());
            let to_diagnostic =
                |error| Diagnostic::error(format!("cannot write to {}: {error}", directory.display()));
            let draft = self
                .draft
                .take()
                .map_or_else(|| RecoveryDraft::create(directory, file).map_err(to_diagnostic), Ok)?;
            let (draft_path, maze) = (self.draft.insert(draft).path.clone(), maze.clone());
            self.write_task = WriteTask::start(context, move || {
                formats::maze::save_maze(&maze, &draft_path, false).map(drop)
            });
        }
        last_result
    }

    /// Takes ownership of a restored `draft`.
    pub(crate) fn adopt_draft(&mut self, context: &egui::Context, draft: RecoveryDraft) {
        self.discard_draft(context);
        self.draft = Some(draft);
    }

    /// Call when the edits have been saved, undone or discarded.
    pub(crate) fn discard_draft(&mut self, context: &egui::Context) {
        (self.latest_maze, self.written_maze) = (None, None);
        let Some(draft) = self.draft.take() else { return };
        self.write_task.poll();
        if !self.write_task.is_running() {
            return draft.delete();
        }
        let pending_tasks = (take(&mut self.write_task), take(&mut self.delete_task));
        self.delete_task = WriteTask::start(context, move || {
            drop(pending_tasks);
            draft.delete();
            Ok(())
        });
    }

    fn is_outdated(&self) -> bool {
        self.latest_maze.as_ref().map(Arc::as_ptr) != self.written_maze.as_ref().map(Arc::as_ptr)
    }
}

impl Drop for Autosave {
    /// Writes the latest edits, since the window may close without a prompt, for example if the display is
    /// lost.
    fn drop(&mut self) {
        drop(take(&mut self.write_task));
        if let (true, Some(draft), Some(maze)) = (self.is_outdated(), &self.draft, &self.latest_maze) {
            _ = formats::maze::save_maze(maze, &draft.path, false);
        }
    }
}
