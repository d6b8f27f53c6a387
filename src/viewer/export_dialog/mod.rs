//! Exports the model with its alpha cards trimmed and the applied advice, as `rayscope optimize` does.

mod form;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers};

use super::actions::{Action, Actions};
use super::cost::build_measurement_request;
use super::cost::measurement_worker::{MeasurementWorker, TaskHandle, take_result};
use super::documents::{SaveChoice, show_unsaved_dialog};
use super::notifications::Topic;
use super::preview::AppliedAdvice;
use super::state::ViewerState;
use super::task::WriteTask;
use crate::cost::CostChange;
use crate::formats::{Diagnostic, Diagnostics};
use crate::frame::{Metric, Settings, Transparency};
use crate::optimize::{
    ExportOptions, ExportStatistics, Optimization, check_exportable, check_source_format, edit_subject,
    export_glb, open_output,
};
use crate::render::{RenderContext, Subject};
use crate::scene::Scene;
use form::{ExportForm, FormResponse};

const ERROR_TITLE: &str = "Nothing was exported";

pub(crate) struct ExportDialog {
    session: Session,
    // Declared after `session`, so that the measurement is canceled before its `Drop` waits.
    worker: MeasurementWorker,
}

/// The state that belongs to one document.
#[derive(Default)]
struct Session {
    /// The [`DocumentState::opened_revision`](super::state::DocumentState::opened_revision) of that document.
    opened_revision: u64,
    /// `None` until the dialog first opens.
    form: Option<ExportForm>,
    is_open: bool,
    write_task: WriteTask<Result<ExportResult, Diagnostics>>,
    result: Option<ExportResult>,
    cost_task: Option<TaskHandle<CostChange>>,
}

struct ExportResult {
    path: PathBuf,
    /// The subject that the indices of `options` refer to.
    subject: Subject,
    options: ExportOptions,
    /// The texts of the applied advice that the file holds.
    advice_texts: Vec<String>,
    statistics: ExportStatistics,
    warnings: Vec<Diagnostic>,
    /// `None` until it has been measured.
    cost_change: Option<CostChange>,
}

impl ExportDialog {
    pub(crate) fn new(context: Arc<RenderContext>) -> Self {
        Self { session: Session::default(), worker: MeasurementWorker::new(context) }
    }

    #[cfg(test)]
    pub(crate) fn is_busy(&self) -> bool {
        self.session.write_task.is_running() || self.session.cost_task.is_some()
    }

    pub(crate) fn update(&mut self, viewer: &mut ViewerState) {
        let (session, opened_revision) = (&mut self.session, viewer.document.opened_revision);
        poll_tasks(session, &mut self.worker, viewer);
        if session.opened_revision != opened_revision && !session.write_task.is_running() {
            *session = Session { opened_revision, ..Session::default() };
        }
        session.is_open |= std::mem::take(&mut viewer.view.preview.is_export_requested);
        let Some(file) = viewer.document.file.clone().filter(|_| session.is_open) else { return };
        let form = session.form.get_or_insert_with(|| ExportForm::new(&file));
        match form.show(session.write_task.is_running(), session.result.as_ref(), viewer) {
            Some(FormResponse::Export(path, cut)) => {
                let result =
                    session.start_export(file, path, ExportOptions { cut, ..Default::default() }, viewer);
                viewer.ui.notifications.report_result(Topic::Export, ERROR_TITLE, result);
            }
            Some(FormResponse::Close) => session.is_open = false,
            None => return,
        }
        viewer.ui.context.request_repaint();
    }

    /// Returns whether the document may be closed, or `None` until that is known. It waits for a running export, and
    /// asks about applied advice that could have been exported.
    pub(crate) fn confirm_close(&mut self, viewer: &mut ViewerState) -> Option<bool> {
        if self.session.write_task.is_running() {
            self.session.is_open = true;
            return None;
        }
        let exported_texts = self.session.result.as_ref().map_or(&[][..], |result| &result.advice_texts);
        let is_exported = |applied: &AppliedAdvice| exported_texts.contains(&applied.advice.text);
        if check_document(viewer).is_err() || iter_exportable_advice(viewer).all(is_exported) {
            return Some(true);
        }
        let question = "Export the applied advice?";
        let choice =
            show_unsaved_dialog(&viewer.ui.context, question, "It is lost unless you export it.", "Export…")?;
        self.session.is_open |= matches!(choice, SaveChoice::Save);
        viewer.ui.context.request_repaint();
        Some(matches!(choice, SaveChoice::Discard))
    }
}

impl Session {
    fn start_export(
        &mut self,
        file: PathBuf,
        path: PathBuf,
        mut options: ExportOptions,
        viewer: &ViewerState,
    ) -> Result<(), Diagnostic> {
        open_output(&path, &viewer.document.input_files)?;
        let Some(subject @ Subject::Traced { scene, .. }) =
            viewer.view.preview.source().map(|source| &source.subject)
        else {
            return Err(Diagnostic::error("the scene has not been set up yet"));
        };
        // The form has warned about a file that exists now.
        let (subject, scene, can_replace) = (subject.clone(), scene.clone(), path.exists());
        let advice_texts =
            iter_exportable_advice(viewer).map(|applied| applied.advice.text.clone()).collect();
        options.optimizations = viewer.view.preview.collect_edits();
        options.optimizations.retain(|edit| check_edit(edit, &scene).is_ok());
        let write_export = move || {
            let export = export_glb(&file, &scene, &options)?;
            if !can_replace && path.exists() {
                return Err(
                    Diagnostic::error(format!("{} was created during the export", path.display())).into()
                );
            }
            export.write_file(&path)?;
            let (statistics, warnings) = (export.statistics, export.warnings);
            Ok(ExportResult { path, subject, options, advice_texts, statistics, warnings, cost_change: None })
        };
        (self.result, self.cost_task) = (None, None);
        self.write_task = WriteTask::start(&viewer.ui.context, move || Ok(write_export()));
        Ok(())
    }
}

fn poll_tasks(session: &mut Session, worker: &mut MeasurementWorker, viewer: &mut ViewerState) {
    let notifications = &mut viewer.ui.notifications;
    let outcome = session.write_task.poll().map(|result| result.unwrap_or_else(|error| Err(error.into())));
    if let Some(mut result) =
        outcome.and_then(|result| notifications.report_result(Topic::Export, ERROR_TITLE, result))
    {
        notifications.show_toast(format!("Exported {}", result.path.display()));
        if !result.warnings.is_empty() {
            let warnings = Diagnostics(std::mem::take(&mut result.warnings));
            notifications.show_warning(Topic::Export, "The model was exported with warnings", warnings);
        }
        session.cost_task = start_cost_task(&result, worker, viewer);
        session.result = Some(result);
    }
    if let Some((change, result)) =
        take_result(&mut session.cost_task, &mut viewer.ui).zip(session.result.as_mut())
    {
        result.cost_change = Some(change);
    }
}

/// Measures the exported edits in the view of the export, as an engine that does not trim renders them.
fn start_cost_task(
    result: &ExportResult,
    worker: &mut MeasurementWorker,
    viewer: &ViewerState,
) -> Option<TaskHandle<CostChange>> {
    let settings = Settings {
        metric: Some(Metric::Total),
        transparency: Transparency::InTraversal,
        ..build_measurement_request(&result.subject, viewer.view.preview.source()?.settings).settings
    };
    let (subject, mut edits) = (result.subject.clone(), result.options.optimizations.clone());
    edits.retain(|edit| !matches!(edit, Optimization::TrimAlphaCards(_)));
    edits.push(Optimization::TrimAlphaCards(result.options.cut));
    Some(worker.submit_measurement(&viewer.ui.context, move |meter| {
        CostChange::measure(meter, [(&subject, &settings), (&edit_subject(&edits, &subject), &settings)])
    }))
}

/// Fails unless the open document is a model file.
pub(crate) fn check_document(viewer: &ViewerState) -> Result<(), Diagnostic> {
    check_source_format(viewer.document.file.as_deref().unwrap_or(Path::new("this maze")))
}

/// Fails with the reason unless the file of `scene` can hold `edit`.
fn check_edit(edit: &Optimization, scene: &Scene) -> Result<(), String> {
    check_exportable(edit).map_err(|error| error.hint().unwrap_or_default().to_owned())?;
    let model = scene.source_model.as_deref().unwrap_or(scene);
    let is_in_file = match edit {
        &Optimization::RemoveLight { light_index } => {
            model.lamps.iter().any(|light| light.name == scene.lamps[light_index].name)
        }
        Optimization::RemoveObjects { objects } => objects.last() < Some(&model.objects.len()),
        _ => true,
    };
    if is_in_file {
        Ok(())
    } else {
        Err("its target belongs to the automatic setup, and not to the file".into())
    }
}

/// Fails with the reason unless an export would include `applied`.
fn check_advice(applied: &AppliedAdvice, viewer: &ViewerState) -> Result<(), String> {
    let scene = viewer.view.preview.source().and_then(|source| source.subject.as_scene());
    let (edit, scene) = applied.edit.as_ref().zip(scene).ok_or("its target is no longer in the scene")?;
    check_edit(edit, scene)
}

fn iter_exportable_advice(viewer: &ViewerState) -> impl Iterator<Item = &AppliedAdvice> {
    viewer.view.preview.applied.iter().filter(|applied| check_advice(applied, viewer).is_ok())
}

pub(crate) fn register_actions(actions: &mut Actions, viewer: &mut ViewerState) {
    let action = Action::new("File", "Export an optimized model…")
        .with_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    let is_enabled = viewer.view.preview.source().is_some() && check_document(viewer).is_ok();
    viewer.view.preview.is_export_requested |= actions.add(action.with_enabled(is_enabled));
}
