//! Atomic file writes.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::NamedTempFile;

use super::{Diagnostic, paths};

/// Held while a temporary file exists.
static WRITE_LOCK: Mutex<()> = Mutex::new(());

/// An output path that was checked for writability, so that an invalid path is reported before rendering.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputFile {
    path: PathBuf,
}

impl OutputFile {
    /// Fails if `path` is not writable, or resolves to the same file as one of `inputs`.
    pub fn try_new(path: &Path, inputs: &[PathBuf]) -> Result<Self, Diagnostic> {
        if Self::is_among(path, inputs) {
            let message = format!("{} is an input file and would be overwritten", path.display());
            return Err(Diagnostic::error(message).with_hint("choose a different output path"));
        }
        // If `path` is a symbolic link, its target is replaced.
        let output = Self { path: fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()) };
        let write_check = match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Err(io::Error::other("it is a directory")),
            Ok(metadata) if metadata.permissions().readonly() => Err(io::Error::other("it is read-only")),
            Ok(metadata) if !metadata.is_file() => Ok(()),
            _ => {
                let _write_guard = Self::lock_writes();
                output.create_temp_file().map(drop)
            }
        };
        write_check.map_err(|cause| output.build_write_error(cause)).map(|()| output)
    }

    /// Whether `path` resolves to the same file as one of `files`.
    pub(crate) fn is_among(path: &Path, files: &[PathBuf]) -> bool {
        let canonical_path = fs::canonicalize(path).ok();
        canonical_path.is_some() && files.iter().any(|file| fs::canonicalize(file).ok() == canonical_path)
    }

    /// Returns a path in `directory` that does not exist yet, with a sanitized `name` as its stem.
    pub(crate) fn find_unused_path(directory: &Path, name: &str, extension: &str) -> PathBuf {
        let tokens: Vec<&str> = name
            .split(|character: char| !character.is_alphanumeric())
            .filter(|token| !token.is_empty())
            .collect();
        let stem: String =
            if tokens.is_empty() { "rayscope".into() } else { tokens.join("-").chars().take(48).collect() };
        let unused_path = paths::generate_numbered_paths(directory, &stem, &format!(".{extension}"))
            .find(|path| path.symlink_metadata().is_err());
        unused_path.expect("the sequence of numbered paths is unbounded")
    }

    /// Writes `bytes` atomically, through a temporary file in the same directory. A device or a pipe is
    /// written directly.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Diagnostic> {
        let replace_file = || -> io::Result<()> {
            let metadata = fs::metadata(&self.path).ok();
            if metadata.as_ref().is_some_and(|metadata| !metadata.is_file()) {
                return fs::write(&self.path, bytes);
            }
            let _write_guard = Self::lock_writes();
            let mut temp_file = self.create_temp_file()?;
            temp_file.as_file_mut().write_all(bytes)?;
            if let Some(metadata) = metadata {
                temp_file.as_file().set_permissions(metadata.permissions())?;
                temp_file.as_file().sync_all()?;
            }
            temp_file.persist(&self.path)?;
            Ok(())
        };
        replace_file().map_err(|cause| self.build_write_error(cause))
    }

    /// Waits for the current write and blocks new ones, so that the process can exit without leaving a
    /// temporary file.
    pub(crate) fn lock_writes() -> MutexGuard<'static, ()> {
        WRITE_LOCK.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Uses the default permissions, because `tempfile` would make the file readable only by its owner.
    fn create_temp_file(&self) -> io::Result<NamedTempFile> {
        let directory = self.path.parent().unwrap_or(Path::new(""));
        tempfile::Builder::new().prefix(".rayscope-").make_in(directory, |path| File::create_new(path))
    }

    fn build_write_error(&self, cause: io::Error) -> Diagnostic {
        Diagnostic::error(format!("cannot write {}: {cause}", self.path.display()))
    }
}
