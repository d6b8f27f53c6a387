//! The built-in scenes and mazes, in menu order.

use std::path::{Path, PathBuf};

use crate::formats;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::state::{DocumentState, DocumentTransition};

/// Yields each demo's `demo:NAME` path and whether it is a maze. Mazes come first.
pub(crate) fn list_demos() -> impl Iterator<Item = (PathBuf, bool)> {
    let to_demo_path = |path: &Path| PathBuf::from(format!("demo:{}", path.with_extension("").display()));
    let mut demos: Vec<_> = formats::list_demos()
        .into_iter()
        .map(|path| (to_demo_path(path), formats::get_extension(path) == "maze"))
        .collect();
    demos.sort_by_cached_key(|(file, is_maze)| (!is_maze, file.as_os_str() != "demo:maze", file.clone()));
    demos.into_iter()
}

pub(crate) fn get_default_demo() -> PathBuf {
    list_demos().next().unwrap_or_default().0
}

pub(crate) fn register_actions(actions: &mut Actions, document: &mut DocumentState) {
    let mut previous_was_maze = true;
    for (file, is_maze) in list_demos() {
        let name = file.to_string_lossy().trim_start_matches("demo:").to_owned();
        let starts_group = std::mem::replace(&mut previous_was_maze, is_maze) != is_maze;
        if actions.add(Action {
            starts_group,
            ..Action::new("Demos", name).with_toggle_state(document.file.as_ref() == Some(&file))
        }) {
            document.pending_transition = Some(DocumentTransition::OpenFile(file));
        }
    }
}
