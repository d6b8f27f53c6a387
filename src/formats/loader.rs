//! File access for all parsers, on disk or in the built-in demos.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

use image::DynamicImage;

use super::directory_index::DirectoryIndex;
use super::limits::{self, Limit};
use super::texture_cache::TextureCache;
use super::{Diagnostic, SourceText, decode_image, demos};

/// Reads the files of one document, caches its textures and collects its warnings.
#[derive(Default)]
pub struct Loader {
    pub(super) warnings: Vec<Diagnostic>,
    /// The paths on disk that were read or looked up.
    pub(super) files: Vec<PathBuf>,
    pub(super) directory_index: DirectoryIndex,
    /// Receives each path when it is added to `files`.
    pub(crate) progress_sender: Option<Sender<PathBuf>>,
    /// See [`LoadedDocument::native_maze_path`](super::LoadedDocument::native_maze_path).
    pub(super) native_maze_path: Option<PathBuf>,
    pub(crate) wad_options: super::wad::WadOptions,
    pub(super) doom: Option<super::wad::LoadedMap>,
    pub(super) source: Option<super::world::SceneSource>,
    pub(super) embedded_view: Option<super::world::EmbeddedView>,
    recorded_files: HashSet<PathBuf>,
    pub(super) textures: TextureCache,
}

impl Loader {
    pub(crate) fn read_bytes(&mut self, path: &Path) -> Result<Vec<u8>, Diagnostic> {
        self.read_bytes_with_limit(path, limits::FILE_BYTES)
    }

    /// Rejects a file larger than `limit` without reading it.
    pub(super) fn read_bytes_with_limit(&mut self, path: &Path, limit: Limit) -> Result<Vec<u8>, Diagnostic> {
        let build_read_error = |cause: &dyn ToString| {
            Diagnostic::error(format!("cannot read {}: {}", path.display(), cause.to_string()))
        };
        if demos::is_built_in(path) {
            return demos::get_contents(path)
                .map(Vec::from)
                .ok_or_else(|| build_read_error(&"no such built-in file"));
        }
        self.record_file(path);

        let metadata = fs::metadata(path).map_err(|cause| build_read_error(&cause))?;
        if !metadata.is_file() {
            return Err(build_read_error(&"not a regular file"));
        }
        limit.check(metadata.len()).map_err(|error| error.with_file(path))?;
        read_file_prefix(path, metadata.len()).map_err(|cause| build_read_error(&cause))
    }

    pub(crate) fn read_text(&mut self, path: &Path) -> Result<SourceText, Diagnostic> {
        Ok(SourceText::decode(path, &self.read_bytes(path)?))
    }

    pub(super) fn read_image(&mut self, path: &Path) -> Result<DynamicImage, Diagnostic> {
        decode_image(&self.read_bytes(path)?, path)
    }

    /// Records `diagnostic` as a warning, unless [`limits::MAX_REPORTED_ERRORS`] are already recorded.
    pub(super) fn warn(&mut self, diagnostic: Diagnostic) {
        if self.can_add_warning() {
            self.warnings.push(diagnostic.into_warning());
        }
    }

    pub(super) fn can_add_warning(&self) -> bool {
        self.warnings.len() < limits::MAX_REPORTED_ERRORS
    }

    /// Resolves `reference` relative to the directory of `referrer`; `None` if there is no such file. Accepts
    /// both path separators, because many input files are authored on Windows.
    pub(super) fn resolve_reference(&mut self, referrer: &Path, reference: &str) -> Option<PathBuf> {
        let reference = reference.replace('\\', "/");
        // On Windows this is a UNC path, and an input file must not cause network access.
        if reference.starts_with("//") {
            return None;
        }
        let directory = referrer.parent().unwrap_or(Path::new(""));
        let literal_path = directory.join(&reference);
        if demos::is_built_in(&literal_path) {
            return demos::get_contents(&literal_path).map(|_| literal_path);
        }
        let resolved_path = self.directory_index.resolve_path(directory, reference.as_ref());
        self.record_file(resolved_path.as_ref().unwrap_or(&literal_path));
        resolved_path
    }

    /// The paths on disk that were read or looked up.
    pub(crate) fn into_files(self) -> Vec<PathBuf> {
        self.files
    }

    pub(super) fn record_file(&mut self, path: &Path) {
        if self.recorded_files.insert(path.to_owned()) {
            self.files.push(path.to_owned());
            self.progress_sender.iter().for_each(|sender| _ = sender.send(path.to_owned()));
        }
    }
}

/// Reads at most `max_length` bytes, because some system files report a size of 0 and never reach EOF.
pub(super) fn read_file_prefix(path: &Path, max_length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(max_length as usize)?;
    File::open(path)?.take(max_length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
