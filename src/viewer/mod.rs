//! The interactive viewer.
//!
//! [`App`] needs no display: it consumes egui's input, and produces egui shapes and an image. `window`
//! connects it to winit and `presenter` presents its output. Behavior specific to scenes, mazes or Doom maps is a
//! [`Mode`](mode::Mode). `worker` renders on its own thread, so slow frames never block the window.

mod actions;
mod app;
mod chrome;
mod cost;
mod debug_view;
mod displayed_frame;
mod documents;
mod doom;
mod dynamic_resolution;
mod export_dialog;
mod first_person;
mod frame_graph;
mod input;
mod maze;
mod mode;
mod notifications;
mod presenter;
mod preview;
mod prompt;
mod render_client;
mod render_dialog;
mod scene;
mod screenshot;
mod state;
mod state_file;
mod task;
#[cfg(test)]
mod tests;
mod theme;
mod window;
mod worker;

use std::path::PathBuf;
use std::time::Duration;

use crate::formats::{self, Diagnostic, Diagnostics};
use crate::render::{DeviceOptions, ViewOptions};
use app::App;
use displayed_frame::ViewportImage;

/// Opens the window and returns when it is closed. If `file` is `None`, opens the default demo maze.
pub(crate) fn run_viewer(
    file: Option<PathBuf>,
    view: ViewOptions,
    device: DeviceOptions,
) -> Result<(), Diagnostics> {
    let file = file.unwrap_or_else(documents::demos::get_default_demo);
    // A missing file is reported in the terminal. A file with errors opens a window, which reloads it on
    // change.
    if !file.exists() && !documents::demos::list_demos().any(|(demo, _)| demo == file) {
        formats::open(&file)?;
    }
    let fallback_hint = format!(
        "To render an image without a window, run:\n\n    rayscope render {} -o image.png",
        view.format_arguments(&file)
    );
    let state_directory = dirs::state_dir().or_else(dirs::data_local_dir).map(|base| base.join("rayscope"));
    let app = window::run_window(|context| {
        App::new(context, file, view, device).with_state_directory(state_directory)
    })
    .map_err(|error| Diagnostic::error(format!("{error}\n{fallback_hint}")))?;
    app.finish()
}

/// Requests exactly one update, from any thread. `Context::request_repaint` would cause two.
fn request_update(context: &egui::Context) {
    context.request_repaint_after(Duration::from_nanos(1));
}
