//! The recently opened files, in a list that all windows of a user share.

use std::collections::VecDeque;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use egui::{Context, Event};

use crate::cost::format::sanitize_text;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::state::{DocumentState, DocumentTransition};
use crate::viewer::state_file::{edit_state_file, read_state_file};
use crate::viewer::task::Task;

const LIST_NAME: &str = "recent-files.json";
const MAX_LISTED_FILES: usize = 10;
/// A missing file keeps its entry, because its drive may be mounted again.
const MAX_STORED_FILES: usize = 3 * MAX_LISTED_FILES;
/// In characters.
const MAX_DIRECTORY_LENGTH: usize = 40;

#[derive(Default)]
pub(crate) struct RecentFiles {
    /// `None` disables the list.
    state_directory: Option<PathBuf>,
    /// The files that existed at the last operation, newest first.
    files: Vec<PathBuf>,
    open_file: Option<PathBuf>,
    /// Operations run in order and in the background, because a network drive can block for seconds.
    operations: VecDeque<Operation>,
    task: Task<io::Result<Vec<PathBuf>>>,
}

enum Operation {
    Read,
    Add(PathBuf),
    Clear,
}

impl RecentFiles {
    pub(crate) fn new(state_directory: Option<PathBuf>) -> Self {
        Self { state_directory, operations: [Operation::Read].into(), ..Self::default() }
    }

    #[cfg(test)]
    pub(crate) fn is_busy(&self) -> bool {
        self.task.is_running() || !self.operations.is_empty()
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, document: &mut DocumentState) {
        let create_action = |label: String| Action::new("File", label).with_submenu("Open recent");
        for file in &self.files {
            if actions.add(create_action(format_label(file))) {
                document.pending_transition = Some(DocumentTransition::OpenFile(file.clone()));
                self.operations.push_back(Operation::Read);
            }
        }
        let clear = create_action("Clear the list".into()).with_enabled(!self.files.is_empty());
        if actions.add(Action { starts_group: !self.files.is_empty(), ..clear }) {
            self.operations.push_back(Operation::Clear);
        }
    }

    /// `open_file` is the file of the displayed document.
    pub(crate) fn update(&mut self, open_file: Option<&Path>, context: &Context) {
        if open_file != self.open_file.as_deref() {
            self.open_file = open_file.map(Path::to_owned);
            self.operations.extend(self.open_file.clone().map(Operation::Add));
        }
        // Another window may have changed the list.
        if self.operations.is_empty()
            && context.input(|input| input.events.contains(&Event::WindowFocused(true)))
        {
            self.operations.push_back(Operation::Read);
        }
        // A state directory that is not writable is not worth a message at every start.
        if let Some(Ok(files)) = self.task.poll() {
            self.files = files;
        }
        let Some(directory) = &self.state_directory else { return self.operations.clear() };
        if let Some(operation) = self.operations.pop_front_if(|_| !self.task.is_running()) {
            let directory = directory.clone();
            self.task = Task::start(context, move || run_operation(&directory, operation));
        }
    }
}

/// Returns the files to list.
fn run_operation(directory: &Path, operation: Operation) -> io::Result<Vec<PathBuf>> {
    let files = match operation {
        // A demo has no file, and JSON has no encoding for a path that is not Unicode.
        Operation::Add(file) if file.is_file() && std::path::absolute(&file)?.to_str().is_some() => {
            let (file, canonical_path) = (std::path::absolute(&file)?, fs::canonicalize(&file)?);
            edit_list(directory, |files| {
                files.retain(|other| !fs::canonicalize(other).is_ok_and(|other| other == canonical_path));
                files.insert(0, file);
                files.truncate(MAX_STORED_FILES);
            })?
        }
        Operation::Clear => edit_list(directory, Vec::clear)?,
        Operation::Read | Operation::Add(_) => read_list(directory),
    };
    Ok(files.into_iter().filter(|file| file.is_file()).take(MAX_LISTED_FILES).collect())
}

fn read_list(directory: &Path) -> Vec<PathBuf> {
    read_state_file(&directory.join(LIST_NAME))
}

fn edit_list(directory: &Path, edit: impl FnOnce(&mut Vec<PathBuf>)) -> io::Result<Vec<PathBuf>> {
    edit_state_file(&directory.join(LIST_NAME), edit).map_err(|error| io::Error::other(error.to_string()))
}

/// The file name, then the end of its directory.
fn format_label(file: &Path) -> String {
    let directory = file.parent().unwrap_or(file).to_string_lossy();
    let directory = match directory.char_indices().nth_back(MAX_DIRECTORY_LENGTH) {
        Some((offset, _)) => format!("…{}", &directory[offset..]),
        None => directory.into_owned(),
    };
    sanitize_text(&format!("{}   ({directory})", file.file_name().unwrap_or_default().display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_files(directory: &Path, count: usize) -> Vec<PathBuf> {
        let files = Vec::from_iter((0..count).map(|index| directory.join(format!("{index}.obj"))));
        files.iter().for_each(|file| fs::write(file, "").unwrap());
        files
    }

    #[test]
    fn concurrent_windows_lose_no_entry() {
        let directory = tempfile::tempdir().unwrap();
        let mut files = create_files(directory.path(), 16);
        std::thread::scope(|scope| {
            for file in &files {
                scope.spawn(|| run_operation(directory.path(), Operation::Add(file.clone())).unwrap());
            }
        });
        let mut stored = read_list(directory.path());
        stored.sort();
        files.sort();
        assert_eq!(stored, files);
    }

    #[test]
    fn list_is_bounded_and_has_each_file_once() {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join(LIST_NAME), "not JSON").unwrap();
        let add_file = |file: &Path| run_operation(directory.path(), Operation::Add(file.into())).unwrap();
        let files = create_files(directory.path(), 12);
        files.iter().for_each(|file| _ = add_file(file));
        add_file(Path::new("demo:room"));
        let expected = [9, 11, 10, 8, 7, 6, 5, 4, 3, 2].map(|index| files[index].clone());
        assert_eq!(add_file(&files[9]), expected);
    }

    #[test]
    fn missing_file_is_listed_again_when_it_returns() {
        let directory = tempfile::tempdir().unwrap();
        let files = create_files(directory.path(), 1);
        run_operation(directory.path(), Operation::Add(files[0].clone())).unwrap();
        fs::remove_file(&files[0]).unwrap();
        assert!(run_operation(directory.path(), Operation::Read).unwrap().is_empty());
        create_files(directory.path(), 1);
        assert_eq!(run_operation(directory.path(), Operation::Read).unwrap(), files);
    }
}
