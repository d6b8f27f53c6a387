//! Path components, normalization and relative paths.

use std::path::{self, Component, Path, PathBuf};

/// Returns the extension of `path` in lowercase and without the dot, or an empty string if it has none.
pub fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub(super) fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn get_file_stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Splits at both `/` and `\`, because `path` may come from any operating system.
pub(super) fn get_last_component(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Resolves symbolic links and `..`. Returns `path` unchanged if the file does not exist.
pub(super) fn canonicalize_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Returns the absolute parent directory of `file`. Symbolic links are resolved, so that `..` can be applied
/// lexically.
pub(super) fn resolve_parent_directory(file: &Path) -> PathBuf {
    let file = path::absolute(file).unwrap_or_else(|_| file.to_owned());
    canonicalize_path(file.parent().unwrap_or(&file))
}

/// Joins `reference` to the canonical `directory`, applying leading `..` components lexically.
pub(super) fn join_normalized(mut directory: PathBuf, reference: &Path) -> PathBuf {
    let mut components =
        reference.components().filter(|component| *component != Component::CurDir).peekable();
    while components.next_if_eq(&Component::ParentDir).is_some() {
        directory.pop();
    }
    directory.extend(components);
    directory
}

/// Returns `file` relative to `directory`, or `file` unchanged if they have no common root.
pub(super) fn compute_relative_path(directory: &Path, file: &Path) -> PathBuf {
    let mut ancestors = directory.ancestors().enumerate();
    let common_ancestor = ancestors
        .find_map(|(parent_count, ancestor)| Some((parent_count, file.strip_prefix(ancestor).ok()?)));
    let (parent_count, suffix) = common_ancestor.unwrap_or((0, file));
    std::iter::repeat_n(Component::ParentDir, parent_count).chain(suffix.components()).collect()
}

/// Yields `wall.png`, `wall-2.png`, `wall-3.png` and so on, for `stem` `wall` and `suffix` `.png`.
pub(super) fn generate_numbered_paths(
    directory: &Path,
    stem: &str,
    suffix: &str,
) -> impl Iterator<Item = PathBuf> {
    (1_u64..).map(move |number| match number {
        1 => directory.join(format!("{stem}{suffix}")),
        _ => directory.join(format!("{stem}-{number}{suffix}")),
    })
}
