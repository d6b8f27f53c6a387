//! Saves the displayed image under an unused file name.

use std::path::PathBuf;

use super::notifications::Topic;
use super::render_client::RenderClient;
use super::state::ViewerState;
use super::task::WriteTask;
use crate::cost::heatmap::Heatmap;
use crate::formats::{Diagnostic, OutputFile, OutputFormat};
use crate::frame::Frame;

#[derive(Default)]
pub(crate) struct Screenshots {
    /// While true, no new render requests are submitted, so that a full-resolution frame can complete.
    pub is_requested: bool,
    write_task: WriteTask<PathBuf>,
}

impl Screenshots {
    #[cfg(test)]
    pub(crate) fn is_busy(&self) -> bool {
        self.is_requested || self.write_task.is_running()
    }

    pub(crate) fn update(
        &mut self,
        render_client: &RenderClient,
        heatmap: Option<&Heatmap>,
        viewer: &mut ViewerState,
    ) {
        let write_result = self.write_task.poll();
        if let Some(path) = write_result.and_then(|result| {
            viewer.ui.notifications.report_result(Topic::Screenshot, "No screenshot was saved", result)
        }) {
            viewer.ui.notifications.show_toast(format!("Saved {}", path.display()));
        }
        if self.is_requested
            && !self.write_task.is_running()
            && render_client.is_presentable(&viewer.view.viewport_image)
        {
            let (frame, heatmap, stem) =
                (viewer.view.viewport_image.to_frame(), heatmap.cloned(), viewer.document.file_stem());
            self.write_task =
                WriteTask::start(&viewer.ui.context, move || save_screenshot(frame?, heatmap, &stem));
            self.is_requested = false;
        }
    }
}

fn save_screenshot(mut frame: Frame, heatmap: Option<Heatmap>, stem: &str) -> Result<PathBuf, Diagnostic> {
    heatmap.iter().for_each(|heatmap| _ = heatmap.draw_legend(&mut frame.picture));
    let bytes = OutputFormat::Png.encode(&frame)?;
    let save_in = |directory: PathBuf| {
        let path = OutputFile::find_unused_path(&directory, &format!("{stem} screenshot"), "png");
        OutputFile::try_new(&path, &[])?.write(&bytes).map(|()| path)
    };
    // When launched from a desktop icon, the working directory may not be writable.
    save_in(std::env::current_dir().unwrap_or_default())
        .or_else(|error| dirs::picture_dir().map_or(Err(error), save_in))
}
