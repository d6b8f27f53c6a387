//! Writes a model as a GLB file, with its alpha cards cut and accepted optimizations applied.

mod edits;
mod primitives;

use std::path::{Path, PathBuf};

use glam::Mat3;
use serde::Serialize;

use super::{CutOptions, Optimization};
use crate::formats::model::writer::GltfDocument;
use crate::formats::model::{EXTENSIONS, GLTF_EXTENSIONS, read_model};
use crate::formats::{Diagnostic, Diagnostics, Loader, OutputFile, get_extension};
use crate::scene::Scene;
use crate::setup::compute_model_basis;
pub use edits::check_exportable;
pub(crate) use edits::check_remedy;

/// The parameters of [`export_glb`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExportOptions {
    /// The accepted advice. [`Optimization::TrimAlphaCards`] has no effect, because alpha cards are always cut.
    pub optimizations: Vec<Optimization>,
    /// How alpha cards are cut.
    pub cut: CutOptions,
}

/// An optimized model.
#[derive(Clone, Debug)]
pub struct Export {
    /// The contents of a self-contained GLB file.
    pub bytes: Vec<u8>,
    /// The triangle counts.
    pub statistics: ExportStatistics,
    /// What could not be trimmed, embedded or converted.
    pub warnings: Vec<Diagnostic>,
    /// The source file and every file that it references.
    pub input_files: Vec<PathBuf>,
    /// The rotation that gives a converted model glTF's up axis, +y. It is the identity for a glTF source.
    pub gltf_from_source: Mat3,
}

/// The triangle counts of an export. An instanced mesh counts once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ExportStatistics {
    /// The number of triangles in the source.
    pub triangles_before: u64,
    /// The number of triangles in the export.
    pub triangles_after: u64,
    /// The number of source triangles that were dropped because they are fully transparent.
    pub dropped_triangles: u64,
    /// The number of exported triangles that moved to an opaque material.
    pub opaque_triangles: u64,
    /// The number of primitives whose geometry was replaced.
    pub trimmed_primitives: u64,
}

/// Reads the model in `file` again, and returns its optimized version. `scene` is the scene that was opened from
/// `file`: the indices of `options.optimizations` refer to it, and it has the up axis of a model that is not glTF.
///
/// # Errors
///
/// Fails if `file` is not a valid model, if glTF cannot express an optimization, or if the file does not define
/// an optimization's target.
pub fn export_glb(file: &Path, scene: &Scene, options: &ExportOptions) -> Result<Export, Diagnostics> {
    check_source_format(file)?;
    options.optimizations.iter().try_for_each(check_exportable)?;
    let add_file = |error: Diagnostic| if error.position().is_some() { error } else { error.with_file(file) };
    let mut loader = Loader::default();
    let (mut document, triangles_before, gltf_from_source) = if GLTF_EXTENSIONS
        .contains(&&*get_extension(file))
    {
        let mut document = GltfDocument::read_file(&mut loader, file).map_err(add_file)?;
        let triangle_count = document.count_triangles();
        edits::edit_document(&mut document, file, scene, &options.optimizations).map_err(add_file)?;
        (document, triangle_count, Mat3::IDENTITY)
    } else {
        let mut model = read_model(&mut loader, file)?;
        let (triangle_count, rotation) = (model.triangle_count(), compute_model_basis(scene.up).transpose());
        edits::edit_model(&mut model, scene, &options.optimizations).map_err(add_file)?;
        (GltfDocument::from_model(&mut loader, &model, rotation).map_err(add_file)?, triangle_count, rotation)
    };
    let input_files = loader.into_files();
    let statistics = primitives::cut_primitives(&mut document, file, &options.cut).map_err(add_file)?;
    Ok(Export {
        statistics: ExportStatistics {
            triangles_before,
            triangles_after: document.count_triangles(),
            ..statistics
        },
        warnings: std::mem::take(&mut document.warnings),
        bytes: document.into_glb().map_err(add_file)?,
        input_files,
        gltf_from_source,
    })
}

/// Checks the extension of `file`, without reading it.
///
/// # Errors
///
/// Fails unless [`export_glb`] supports that format.
pub fn check_source_format(file: &Path) -> Result<(), Diagnostic> {
    if EXTENSIONS.contains(&&*get_extension(file)) {
        return Ok(());
    }
    let error =
        Diagnostic::error(format!("cannot export {}, because it is not a model file", file.display()));
    Err(error.with_hint(format!("expected one of .{}", EXTENSIONS.join(", ."))))
}

/// Fails unless `path` is a writable `.glb` file and none of `input_files`.
pub(crate) fn open_output(path: &Path, input_files: &[PathBuf]) -> Result<OutputFile, Diagnostic> {
    let output = OutputFile::try_new(path, input_files)?;
    match get_extension(path).as_str() {
        "glb" => Ok(output),
        _ => Err(Diagnostic::error(format!("the output is {}, expected the extension .glb", path.display()))),
    }
}

impl Export {
    /// Writes the file atomically.
    ///
    /// # Errors
    ///
    /// Fails if `path` does not end in `.glb`, is not writable, or is one of `input_files`.
    pub fn write_file(&self, path: &Path) -> Result<(), Diagnostic> {
        open_output(path, &self.input_files)?.write(&self.bytes)
    }
}
