//! Loads a document on a background thread.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use crate::formats::wad::WadOptions;
use crate::formats::{self, Diagnostic, Diagnostics, LoadedDocument, Loader};
use crate::viewer::task::Task;

/// A file's modification time and length.
pub(crate) type FileSignature = (SystemTime, u64);

pub(crate) fn read_file_signature(file: &Path) -> Option<FileSignature> {
    let metadata = file.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Dropping it discards the result.
pub(crate) struct LoadTask {
    pub file: PathBuf,
    /// Whether `file` is the open document.
    pub is_reload: bool,
    /// Whether the user agreed to discard unsaved edits.
    pub may_discard_edits: bool,
    /// The files that the loader has read or tried to read so far.
    pub accessed_files: Vec<PathBuf>,
    /// The signature of `file` just before loading.
    pub signature: Option<FileSignature>,
    start_time: SystemTime,
    progress_receiver: Receiver<PathBuf>,
    task: Task<Result<LoadedDocument, Diagnostics>>,
}

impl LoadTask {
    pub(crate) fn start_loading(
        context: &egui::Context,
        file: PathBuf,
        wad_options: WadOptions,
        is_reload: bool,
    ) -> Self {
        let ((sender, progress_receiver), path, start_time) =
            (mpsc::channel(), file.clone(), SystemTime::now());
        let signature = read_file_signature(&file);
        let task = Task::start(context, move || {
            let mut loader = Loader::default();
            (loader.progress_sender, loader.wad_options) = (Some(sender), wad_options);
            formats::open_with_loader(loader, &path)
        });
        Self {
            file,
            is_reload,
            may_discard_edits: false,
            accessed_files: Vec::new(),
            signature,
            start_time,
            progress_receiver,
            task,
        }
    }

    pub(crate) fn poll(&mut self, context: &egui::Context) -> Option<Result<LoadedDocument, Diagnostics>> {
        let result = self.task.poll();
        self.accessed_files.extend(self.progress_receiver.try_iter());
        if self.task.is_running() {
            context.request_repaint_after(Duration::from_millis(250));
            return None;
        }
        result.or_else(|| {
            Some(Err(Diagnostic::error("the loader thread panicked").with_file(&self.file).into()))
        })
    }

    /// Whether a file changed during loading, when the watcher may not have covered it yet.
    pub(crate) fn is_outdated(&self) -> bool {
        let load_interval = self.start_time..SystemTime::now();
        self.accessed_files
            .iter()
            .flat_map(|file| file.metadata()?.modified())
            .any(|modified_time| load_interval.contains(&modified_time))
    }

    /// Formats the current file name and the elapsed time, once that is long enough to display.
    pub(crate) fn format_progress(&self) -> Option<String> {
        let seconds = self.start_time.elapsed().unwrap_or_default().as_secs_f32();
        let name = self.accessed_files.last().unwrap_or(&self.file).file_name().unwrap_or_default().display();
        let count_suffix = if self.accessed_files.len() > 1 {
            format!(", file {}", self.accessed_files.len())
        } else {
            String::new()
        };
        (seconds > 0.2).then(|| format!("Loading {name}{count_suffix}   {seconds:.1} s"))
    }
}
