//! Saving the document: confirmation, destination and result.

use std::path::PathBuf;

use egui::{Context, Id, Key, Modal, Modifiers, Ui};

use super::loading::{FileSignature, read_file_signature};
use crate::formats::Diagnostic;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::mode::{Mode, SaveDestination};
use crate::viewer::notifications::Topic;
use crate::viewer::prompt::{PathPrompt, is_confirmed};
use crate::viewer::state::{DocumentState, ViewerState};
use crate::viewer::theme;

#[derive(Default)]
pub(crate) struct SaveState {
    /// The file's signature when it was last loaded or saved. Save prompts before overwriting any other
    /// version.
    pub known_signature: Option<FileSignature>,
    /// Deferred while an edit or another save is in progress.
    pub request: Option<SaveRequest>,
    prompt: Option<PathPrompt>,
    pending_path: Option<PathBuf>,
    /// The signature of the viewer's own last write, which must not trigger a reload.
    written_signature: Option<FileSignature>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum SaveRequest {
    Save,
    SaveAs,
}

/// The response to the unsaved-edits dialog.
pub(crate) enum SaveChoice {
    Save,
    Discard,
    Cancel,
}

impl SaveState {
    pub(crate) fn register_actions(&mut self, actions: &mut Actions, has_document: bool) {
        let build_action = |label| Action::new("File", label).with_enabled(has_document);
        if actions.add(build_action("Save").with_command_key(Key::S).with_separator()) {
            self.request = Some(SaveRequest::Save);
        }
        if actions.add(build_action("Save as…").with_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::S))
        {
            self.request = Some(SaveRequest::SaveAs);
        }
    }

    /// Whether a save is queued or running, as opposed to waiting for the user.
    pub(crate) fn is_busy(&self) -> bool {
        self.request.is_some() || self.pending_path.is_some()
    }

    pub(crate) fn is_idle(&self) -> bool {
        !self.is_busy() && self.prompt.is_none()
    }

    pub(crate) fn take_self_triggered_change(&mut self, document: &DocumentState) -> bool {
        self.written_signature.take().is_some_and(|signature| {
            document.file.as_deref().and_then(read_file_signature) == Some(signature)
        })
    }

    /// Returns false if a save has just failed or been canceled.
    pub(crate) fn update(&mut self, mode: &mut dyn Mode, viewer: &mut ViewerState) -> bool {
        let report_error = |error: Diagnostic, viewer: &mut ViewerState| {
            viewer.ui.notifications.show_error(Topic::Saving, "Nothing was saved", error)
        };
        self.advance_save(mode, viewer).map_err(|error| report_error(error, viewer)).unwrap_or(false)
    }

    fn advance_save(&mut self, mode: &mut dyn Mode, viewer: &mut ViewerState) -> Result<bool, Diagnostic> {
        if let Some(path) = self.pending_path.take() {
            let Some(result) = mode.finish_saving(&path, viewer) else {
                self.pending_path = Some(path);
                return Ok(true);
            };
            result.map(|()| self.record_save(path, viewer))?;
        }
        let request = self.request.take_if(|_| mode.busy_message().is_none());
        let path = match request.map(|request| (request, mode.resolve_destination(&viewer.document))) {
            Some((SaveRequest::Save, SaveDestination::Known(path)))
                if read_file_signature(&path) == self.known_signature =>
            {
                path
            }
            target => {
                if let Some((_, SaveDestination::Known(path) | SaveDestination::Prompt(path))) = target {
                    self.prompt = Some(PathPrompt::for_save(&viewer.ui.context, "Save", &path));
                }
                match PathPrompt::poll_response(&mut self.prompt, &viewer.ui.context) {
                    Some(Some(path)) => path,
                    response => return Ok(response.is_none()),
                }
            }
        };
        viewer.ui.notifications.resolve(Topic::Saving);
        mode.start_saving(&path, viewer)?;
        if viewer.view.preview.changes_subject() {
            viewer.ui.notifications.show_toast("Saving does not apply the advice to the scene or maze");
        }
        self.pending_path = Some(path);
        Ok(true)
    }

    fn record_save(&mut self, path: PathBuf, viewer: &mut ViewerState) {
        viewer.ui.notifications.show_toast(format!("Saved {}", path.display()));
        if viewer.document.file.as_ref() == Some(&path) {
            viewer.ui.notifications.resolve(Topic::File);
            self.known_signature = read_file_signature(&path);
            self.written_signature = self.known_signature;
        }
    }
}

/// Returns `None` until the user responds.
pub(crate) fn show_unsaved_dialog(
    context: &Context,
    question: &str,
    details: &str,
    save_label: &str,
) -> Option<SaveChoice> {
    let show_form = |ui: &mut Ui| {
        ui.set_width(340.0);
        ui.heading(question);
        ui.weak(details);
        ui.add_space(10.0);
        let is_enter_pressed = is_confirmed(ui);
        let show_save_and_cancel = |ui: &mut Ui| {
            let should_save =
                ui.add(egui::Button::new(save_label).selected(true)).clicked() || is_enter_pressed;
            should_save
                .then_some(SaveChoice::Save)
                .or(ui.button("Cancel").clicked().then_some(SaveChoice::Cancel))
        };
        let (should_discard, choice) =
            egui::Sides::new().show(ui, |ui| ui.button("Discard").clicked(), show_save_and_cancel);
        should_discard.then_some(SaveChoice::Discard).or(choice)
    };
    let modal =
        Modal::new(Id::unique("unsaved edits")).frame(theme::create_dialog_frame()).show(context, show_form);
    let is_closed = modal.should_close();
    modal.inner.or(is_closed.then_some(SaveChoice::Cancel))
}
