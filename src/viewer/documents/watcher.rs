//! Watches a document's files for changes.
//!
//! It watches their parent directories, because many editors save by renaming a new file over the old one.
//! A watch follows its directory when that is renamed, so every ancestor is also watched for renames.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::event::ModifyKind;
use notify::{Config, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};

use crate::viewer::request_update;

/// An editor may save in several steps, so a change is reported only after this long without another.
const DEBOUNCE_INTERVAL: Duration = Duration::from_millis(80);

pub(crate) struct Watcher {
    /// For the parent directories, and for their ancestors.
    backends: Vec<RecommendedWatcher>,
    files: Vec<PathBuf>,
    /// The path that relative `files` start from, even after another directory has replaced it.
    working_directory: PathBuf,
    watch_state: Arc<Mutex<WatchState>>,
    context: egui::Context,
}

#[derive(Default)]
struct WatchState {
    /// The files and their ancestors, in lowercase because the loader matches names case-insensitively.
    paths: HashSet<String>,
    last_change_time: Option<Instant>,
}

impl Watcher {
    pub(crate) fn new(context: &egui::Context) -> Self {
        Self {
            backends: Vec::new(),
            files: Vec::new(),
            working_directory: std::env::current_dir().unwrap_or_default(),
            watch_state: Arc::default(),
            context: context.clone(),
        }
    }

    /// Replaces the watched set with `files`.
    pub(crate) fn watch_files(&mut self, files: &[PathBuf]) -> notify::Result<()> {
        if self.files == files {
            return Ok(());
        }
        self.files = files.to_vec();
        let absolute_files: Vec<PathBuf> =
            files.iter().map(|file| self.working_directory.join(file)).collect();
        let links_and_targets =
            absolute_files.iter().flat_map(|file| [resolve_watch_path(file), file.canonicalize().ok()]);
        let files: Vec<PathBuf> = links_and_targets.flatten().collect();
        let ancestors: HashSet<&Path> =
            absolute_files.iter().chain(&files).flat_map(|file| file.ancestors().skip(1)).collect();
        let ancestors: HashSet<PathBuf> = ancestors.into_iter().filter_map(resolve_watch_path).collect();
        lock_state(&self.watch_state).paths =
            files.iter().chain(&ancestors).map(|path| normalize_case(path)).collect();

        // Other activity in a busy ancestor, such as the home directory, must not wake the process.
        let mut ancestor_backend = self.create_backend(EventKindMask::MODIFY_NAME)?;
        for directory in collect_parents(&ancestors) {
            // An ancestor may be unreadable.
            _ = ancestor_backend.watch(directory, RecursiveMode::NonRecursive);
        }
        let mut file_backend = self.create_backend(EventKindMask::CORE)?;
        let result = collect_parents(&files)
            .into_iter()
            .try_for_each(|directory| file_backend.watch(directory, RecursiveMode::NonRecursive));
        self.backends = vec![file_backend, ancestor_backend];
        result
    }

    /// Makes the next [`Watcher::watch_files`] resolve paths again, since symlinks and directories may have
    /// changed. The working directory is one of them.
    pub(crate) fn invalidate_paths(&mut self) {
        self.files.clear();
        _ = std::env::set_current_dir(&self.working_directory);
    }

    pub(crate) fn report_change(&self) {
        lock_state(&self.watch_state).last_change_time = Some(Instant::now());
    }

    /// Returns true once per debounced change.
    pub(crate) fn take_change(&self) -> bool {
        let mut watch_state = lock_state(&self.watch_state);
        let is_debounced = watch_state
            .last_change_time
            .take_if(|change_time| change_time.elapsed() >= DEBOUNCE_INTERVAL)
            .is_some();
        if watch_state.last_change_time.is_some() {
            self.context.request_repaint_after(DEBOUNCE_INTERVAL / 2);
        }
        is_debounced
    }

    fn create_backend(&self, event_kinds: EventKindMask) -> notify::Result<RecommendedWatcher> {
        let (watch_state, context) = (self.watch_state.clone(), self.context.clone());
        let handle_event = move |event: notify::Result<notify::Event>| {
            let Ok(event) = event else { return };
            // A directory's metadata changes whenever any of its entries does.
            let is_content_change =
                matches!(event.kind, EventKind::Modify(kind) if !matches!(kind, ModifyKind::Name(_)));
            let mut watch_state = lock_state(&watch_state);
            let is_relevant = |path: &PathBuf| {
                watch_state.paths.contains(&normalize_case(path)) && !(is_content_change && path.is_dir())
            };
            if event.need_rescan() || event.paths.iter().any(is_relevant) {
                watch_state.last_change_time = Some(Instant::now());
                drop(watch_state);
                request_update(&context);
            }
        };
        RecommendedWatcher::new(handle_event, Config::default().with_event_kinds(event_kinds))
    }
}

fn collect_parents<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> HashSet<&'a Path> {
    paths.into_iter().filter_map(|path| path.parent()).collect()
}

/// Returns the absolute `file` under its canonical parent directory or, if that is missing, its first missing ancestor.
fn resolve_watch_path(file: &Path) -> Option<PathBuf> {
    file.ancestors()
        .find_map(|ancestor| Some(ancestor.parent()?.canonicalize().ok()?.join(ancestor.file_name()?)))
}

fn normalize_case(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

fn lock_state(watch_state: &Mutex<WatchState>) -> MutexGuard<'_, WatchState> {
    watch_state.lock().unwrap_or_else(PoisonError::into_inner)
}
