//! Saves a scene as a PNG image. For a World scene, the image embeds the source text and the view.

use std::path::{Path, PathBuf};

use crate::formats::{Diagnostic, OutputFile, OutputFormat, get_extension};
use crate::render::{EmbeddedSceneWriter, ViewOptions};
use crate::viewer::notifications::Topic;
use crate::viewer::state::{DocumentState, UiState, ViewerState};
use crate::viewer::task::WriteTask;

/// A successful save may return a warning.
pub(crate) type SaveTask = WriteTask<Option<Diagnostic>>;

pub(crate) fn suggest_save_path(document: &DocumentState) -> PathBuf {
    let directory = document.file.as_deref().filter(|file| file.exists()).and_then(Path::parent);
    OutputFile::find_unused_path(directory.unwrap_or(Path::new("")), &document.file_stem(), "png")
}

pub(crate) fn start_save(
    path: &Path,
    view: &ViewOptions,
    viewer: &ViewerState,
) -> Result<SaveTask, Diagnostic> {
    if get_extension(path) != "png" {
        return Err(Diagnostic::error(format!(
            "the output path is {}, expected a .png file",
            path.display()
        ))
        .with_hint("a scene is saved as a PNG image"));
    }
    let frame = viewer.view.viewport_image.to_frame()?;
    let writer = viewer
        .document
        .embeddable
        .as_ref()
        .map(|loaded| EmbeddedSceneWriter::new(loaded, view, path))
        .transpose()?;
    let output = OutputFile::try_new(path, &viewer.document.input_files)?;
    Ok(WriteTask::start(&viewer.ui.context, move || match writer {
        Some(writer) => writer.write(&frame).map(|()| writer.warning),
        None => output.write(&OutputFormat::Png.encode(&frame)?).map(|()| None),
    }))
}

pub(crate) fn poll_save(task: &mut SaveTask, ui_state: &mut UiState) -> Option<Result<(), Diagnostic>> {
    let report_warning = |warning| {
        ui_state.notifications.show_warning(Topic::Saving, "The image was saved with a warning", warning)
    };
    Some(task.poll()?.map(|warning| warning.into_iter().for_each(report_warning)))
}
