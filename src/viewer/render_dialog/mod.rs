//! Renders the view to a file on a thread of its own, exactly as `rayscope render` does.

mod form;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use egui::{Id, Key, Modal, Ui};

use super::actions::{Action, Actions};
use super::cost::measurement_worker::{MeasurementWorker, TaskHandle};
use super::mode::Mode;
use super::notifications::Topic;
use super::state::{DocumentTransition, ViewerState};
use super::theme;
use crate::formats::{Diagnostic, OutputFile, OutputFormat};
use crate::frame::{Frame, Settings};
use crate::optimize::edit_subject;
use crate::render::{RenderContext, Subject, ViewOptions};
use crate::scene::Scene;
use form::{FormResponse, RenderForm};

const ERROR_TITLE: &str = "The image was not saved";

pub(crate) struct RenderDialog {
    is_open: bool,
    form: RenderForm,
    // Declared before `worker`, so that the job is canceled before its `Drop` waits.
    status: JobStatus,
    worker: MeasurementWorker,
    is_confirming_quit: bool,
}

#[derive(Default)]
enum JobStatus {
    #[default]
    Idle,
    Running {
        task: TaskHandle<SaveResult>,
        start_time: Instant,
    },
    /// Writing the file failed, so the frame is kept for another attempt.
    Unsaved(Arc<Frame>),
}

type SaveResult = Result<PathBuf, (Diagnostic, Arc<Frame>)>;

/// An output path that was checked before rendering.
struct Destination {
    path: PathBuf,
    file: OutputFile,
    format: OutputFormat,
    /// Whether a file existed when the user started the job, so that the dialog had warned about it.
    can_replace: bool,
}

impl RenderDialog {
    pub(crate) fn new(context: Arc<RenderContext>) -> Self {
        let (form, status) = Default::default();
        Self {
            is_open: false,
            form,
            status,
            worker: MeasurementWorker::new(context),
            is_confirming_quit: false,
        }
    }

    pub(crate) fn register_actions(&mut self, actions: &mut Actions, viewer: &ViewerState) {
        let has_frame = viewer.view.viewport_image.displayed.is_some();
        if actions
            .add(Action::new("File", "Render to a file…").with_command_key(Key::E).with_enabled(has_frame))
        {
            self.is_open = true;
        }
    }

    /// Must precede the handling of `pending_transition`, because quitting would lose the job.
    pub(crate) fn update(&mut self, mode: Option<&mut (dyn Mode + '_)>, viewer: &mut ViewerState) {
        self.poll_job(viewer);
        self.confirm_quit(viewer);
        let Some(mode) = mode.filter(|_| self.is_open) else { return };
        let subject = mode.build_subject();
        let view = self.form.apply_to_view(viewer.view.build_options(mode), subject.as_ref(), viewer);
        let is_ready = subject.is_some() && mode.busy_message().is_none();
        let result = match self.form.show(&self.status, &view, subject.as_ref(), is_ready, viewer) {
            Some(FormResponse::Start) => {
                subject.map_or(Ok(()), |subject| self.start_job(subject, &view, viewer))
            }
            Some(FormResponse::Dismiss) => {
                self.is_open = !matches!(std::mem::take(&mut self.status), JobStatus::Idle);
                Ok(())
            }
            None => return,
        };
        viewer.ui.notifications.report_result(Topic::RenderDialog, ERROR_TITLE, result);
        viewer.ui.context.request_repaint();
    }

    /// Renders and saves `subject`, or only saves the unsaved frame if there is one.
    fn start_job(
        &mut self,
        subject: Subject,
        view: &ViewOptions,
        viewer: &ViewerState,
    ) -> Result<(), Diagnostic> {
        view.validate().map_err(Diagnostic::error)?;
        let destination = Destination::try_new(self.form.output_path(), &viewer.document.input_files)?;
        let settings = Settings {
            should_store_radiance: destination.format == OutputFormat::Exr,
            ..view.build_settings_for_size(subject.as_scene(), view.size.unwrap_or_default(), 1)
        };
        let unsaved_frame =
            if let JobStatus::Unsaved(frame) = &self.status { Some(frame.clone()) } else { None };
        let has_alpha = unsaved_frame.as_ref().map_or(subject.has_alpha(&settings), |frame| frame.has_alpha);
        destination.format.check_alpha(has_alpha)?;
        let (subject, edits) = (apply_exposure(subject, view), viewer.view.preview.collect_edits());
        // The worker also writes the file, because a minimized window is not updated.
        let task = self.worker.submit_measurement(&viewer.ui.context, move |meter| {
            let frame = unsaved_frame.map_or_else(
                || meter.render("", &edit_subject(&edits, &subject), &settings).map(Arc::new),
                Ok,
            )?;
            Ok(destination.write_frame(frame))
        });
        self.status = JobStatus::Running { task, start_time: Instant::now() };
        Ok(())
    }

    fn poll_job(&mut self, viewer: &mut ViewerState) {
        let JobStatus::Running { task, .. } = &self.status else { return };
        let Some(result) = task.poll() else { return viewer.ui.context.request_repaint_after_secs(0.25) };
        let notifications = &mut viewer.ui.notifications;
        self.status = JobStatus::Idle;
        match result {
            Ok(Ok(path)) => notifications.show_toast(format!("Saved {}", path.display())),
            Ok(Err((error, frame))) => {
                notifications.show_error(Topic::RenderDialog, ERROR_TITLE, error);
                self.status = JobStatus::Unsaved(frame);
            }
            Err(error) => notifications.show_error(Topic::RenderDialog, ERROR_TITLE, error),
        }
    }

    /// Defers a request to quit until the user confirms it, or until the image is saved.
    fn confirm_quit(&mut self, viewer: &mut ViewerState) {
        let transition = &mut viewer.document.pending_transition;
        self.is_confirming_quit |=
            transition.take_if(|transition| matches!(transition, DocumentTransition::Quit)).is_some();
        if !self.is_confirming_quit {
            return;
        }
        let response = match self.status {
            JobStatus::Idle => Some(true),
            _ => show_quit_dialog(&viewer.ui.context),
        };
        self.is_confirming_quit = response.is_none();
        if response == Some(true) {
            (*transition, self.status) = (Some(DocumentTransition::Quit), JobStatus::Idle);
        }
    }
}

impl Destination {
    fn try_new(path: PathBuf, input_files: &[PathBuf]) -> Result<Self, Diagnostic> {
        Ok(Self {
            format: OutputFormat::from_path(&path)?,
            file: OutputFile::try_new(&path, input_files)?,
            can_replace: path.exists(),
            path,
        })
    }

    fn write_frame(self, frame: Arc<Frame>) -> SaveResult {
        let result = self.format.encode(&frame).and_then(|bytes| {
            // Saving the scene suggests the same path.
            if !self.can_replace && self.path.exists() {
                return Err(Diagnostic::error(format!(
                    "{} was created during the render",
                    self.path.display()
                )));
            }
            self.file.write(&bytes)
        });
        result.map(|()| self.path).map_err(|error| (error, frame))
    }
}

/// The window applies `--exposure` when it resolves a film, so its scene lacks it.
fn apply_exposure(subject: Subject, view: &ViewOptions) -> Subject {
    match subject {
        Subject::Traced { scene, camera } if view.setup.exposure.is_some() => {
            let tone_mapping = view.setup.adjust_exposure(scene.tone_mapping);
            Subject::Traced { scene: Arc::new(Scene { tone_mapping, ..Scene::clone(&scene) }), camera }
        }
        _ => subject,
    }
}

/// Returns whether to quit, or `None` until the user responds.
fn show_quit_dialog(context: &egui::Context) -> Option<bool> {
    let show_form = |ui: &mut Ui| {
        ui.set_width(340.0);
        ui.heading("The rendered image is not saved yet");
        ui.weak("The window closes as soon as it is saved.");
        ui.add_space(10.0);
        egui::Sides::new().show(
            ui,
            |ui| ui.button("Discard and quit").clicked(),
            |ui| ui.button("Stay").clicked(),
        )
    };
    let modal =
        Modal::new(Id::unique("unsaved render")).frame(theme::create_dialog_frame()).show(context, show_form);
    let (should_quit, should_stay) = modal.inner;
    (should_quit || should_stay || modal.should_close()).then_some(should_quit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_created_during_render_is_replaced_only_by_second_attempt() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.png");
        let destination = Destination::try_new(path.clone(), &[]).unwrap();
        std::fs::write(&path, "saved scene").unwrap();
        let (_, frame) = destination.write_frame(Arc::new(Frame::new([3, 2], None))).unwrap_err();
        assert_eq!(std::fs::read(&path).unwrap(), b"saved scene");
        assert!(Destination::try_new(path.clone(), &[]).unwrap().write_frame(frame).is_ok());
        assert_eq!(image::image_dimensions(path).unwrap(), (3, 2));
    }
}
