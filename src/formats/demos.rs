//! The built-in scenes and mazes.

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{Diagnostic, find_closest_match, get_extension};

static DEMOS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scenes");

/// The virtual directory of the built-in files.
const DEMO_PREFIX: &str = "demo:";
/// The one demo that is generated instead of embedded.
const GENERATED_WAD: &str = "doom.wad";

/// Returns the file names of the built-in scenes, mazes and WAD. [`open`](super::open) accepts each as
/// `demo:STEM`.
pub fn list_demos() -> Vec<&'static Path> {
    let is_demo = |path: &&Path| matches!(get_extension(path).as_str(), "world" | "maze");
    DEMOS.files().map(|file| file.path()).filter(is_demo).chain([Path::new(GENERATED_WAD)]).collect()
}

/// Maps `demo:NAME` to its virtual path, and returns any other `file` unchanged.
pub(super) fn resolve_path(file: &Path) -> Result<PathBuf, Diagnostic> {
    let Some(name) = file.to_str().and_then(|file| file.strip_prefix(DEMO_PREFIX)) else {
        return Ok(file.to_owned());
    };
    let get_stem = |path: &'static Path| path.file_stem().and_then(|stem| stem.to_str()).unwrap_or_default();
    let demo_path = list_demos().into_iter().find(|path| get_stem(path).eq_ignore_ascii_case(name));
    demo_path.map(|path| Path::new(DEMO_PREFIX).join(path)).ok_or_else(|| {
        let names: Vec<&str> = list_demos().into_iter().map(get_stem).collect();
        let hint = match find_closest_match(name, names.iter().copied()) {
            Some(suggestion) => format!("did you mean demo:{suggestion}?"),
            None => format!("expected one of {}", names.join(", ")),
        };
        Diagnostic::error(format!("no demo named \"{name}\"")).with_hint(hint)
    })
}

pub(super) fn is_built_in(path: &Path) -> bool {
    path.starts_with(DEMO_PREFIX)
}

pub(super) fn get_contents(path: &Path) -> Option<&'static [u8]> {
    Some(DEMOS.get_file(path.strip_prefix(DEMO_PREFIX).ok()?)?.contents())
}
