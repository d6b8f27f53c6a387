//! JSON files in the user's state directory, which all of that user's windows share.

use std::fs::{self, File};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::formats::{Diagnostic, OutputFile};

/// A missing or malformed file has the default value.
pub(crate) fn read_state_file<T: Default + DeserializeOwned>(path: &Path) -> T {
    serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default()
}

/// Returns the edited value. The lock keeps other windows from losing this edit. Readers need none, because the file
/// is replaced atomically.
pub(crate) fn edit_state_file<T: Default + DeserializeOwned + Serialize>(
    path: &Path,
    edit: impl FnOnce(&mut T),
) -> Result<T, Diagnostic> {
    let build_error = |error| Diagnostic::error(format!("{} cannot be written: {error}", path.display()));
    let _lock_file = lock_state_file(path).map_err(build_error)?;
    let mut value = read_state_file(path);
    edit(&mut value);
    let json = serde_json::to_vec_pretty(&value).map_err(|error| build_error(error.into()))?;
    OutputFile::try_new(path, &[])?.write(&json)?;
    Ok(value)
}

fn lock_state_file(path: &Path) -> std::io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    let lock_file = File::create(path.with_extension("lock"))?;
    lock_file.lock()?;
    Ok(lock_file)
}
