//! The advice page's list, in which a click applies or undoes an optimization.

use egui::{RichText, Ui};

use super::AdvicePreview;
use crate::cost::format::{format_percent, format_rounded, sanitize_text};
use crate::cost::{Advice, OptimizationReport};
use crate::render::Subject;
use crate::viewer::worker::RenderRequest;
use crate::viewer::{request_update, theme};

/// `report` must have been measured for `view`.
pub(crate) fn show_advice(
    ui: &mut Ui,
    view: &RenderRequest,
    report: &OptimizationReport,
    preview: &mut AdvicePreview,
) {
    let label = view.settings.metric.unwrap_or_default().format_per_pixel_label();
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("{} {label}", format_rounded(report.mean_cost))).size(16.0));
        ui.weak("with no advice applied");
    });
    show_title(ui, "Recommended optimizations");
    ui.weak(match report.advice.is_empty() {
        true => "No applicable optimization saves enough to justify its change to the image.",
        false => "Click one to preview it. Your file is not changed.",
    });
    report.advice.iter().for_each(|advice| show_entry(ui, advice, &view.subject, preview));
    show_foliage(ui, report);
    if !report.rejected.is_empty() {
        show_title(ui, "Rejected optimizations");
    }
    report.rejected.iter().for_each(|advice| show_entry(ui, advice, &view.subject, preview));
    show_unlisted_advice(ui, report, preview);
}

fn show_title(ui: &mut Ui, text: &str) {
    ui.add_space(6.0);
    ui.label(RichText::new(text).color(theme::ACCENT));
}

fn show_entry(ui: &mut Ui, advice: &Advice, origin: &Subject, preview: &mut AdvicePreview) {
    let applied_index = preview.find_applied_index(advice);
    let (note, color) = match applied_index {
        Some(index) if preview.applied[index].edit.is_none() => (NO_TARGET_NOTE.into(), theme::WARNING),
        _ => {
            (advice.format_result(), if advice.is_minor_change() { theme::WEAK_TEXT } else { theme::WARNING })
        }
    };
    if show_checkbox(ui, applied_index.is_some(), &advice.text, RichText::new(note).color(color)) {
        match applied_index {
            Some(index) => _ = preview.applied.remove(index),
            None => preview.apply_advice(advice, origin),
        }
    }
}

const NO_TARGET_NOTE: &str = "It has no effect, because its target is no longer in the scene.";

/// Returns whether it was clicked.
fn show_checkbox(ui: &mut Ui, mut is_applied: bool, text: &str, note: RichText) -> bool {
    let is_clicked = ui.checkbox(&mut is_applied, text).clicked();
    ui.horizontal(|ui| {
        ui.add_space(ui.spacing().icon_width + ui.spacing().icon_spacing);
        ui.add(egui::Label::new(note.small()).wrap());
    });
    ui.add_space(3.0);
    if is_clicked {
        request_update(ui.ctx());
    }
    is_clicked
}

/// Lists the applied advice that `report` lacks, so that it can still be undone.
fn show_unlisted_advice(ui: &mut Ui, report: &OptimizationReport, preview: &mut AdvicePreview) {
    let listed_advice = report.advice.iter().chain(&report.rejected);
    let listed_indices: Vec<_> =
        listed_advice.filter_map(|advice| preview.find_applied_index(advice)).collect();
    if listed_indices.len() < preview.applied.len() {
        show_title(ui, "Applied from an earlier measurement");
    }
    let mut indices = 0..;
    preview.applied.retain(|applied| {
        let note =
            RichText::new(if applied.edit.is_some() { "" } else { NO_TARGET_NOTE }).color(theme::WARNING);
        indices.next().is_some_and(|index| listed_indices.contains(&index))
            || !show_checkbox(ui, true, &applied.advice.text, note)
    });
}

fn show_foliage(ui: &mut Ui, report: &OptimizationReport) {
    if !report.foliage.is_empty() {
        show_title(ui, "Alpha-tested or blended surfaces");
    }
    for foliage in &report.foliage {
        ui.label(sanitize_text(&format!("{}: {}", foliage.name, foliage.material)));
        let (cost_percent, untrimmed_factor) = report.format_foliage_cost(foliage);
        let summary = format!(
            "{cost_percent} of the cost{}; overdraw {}; {} transparent area",
            untrimmed_factor.map(|factor| format!(", {factor} if untrimmed")).unwrap_or_default(),
            format_rounded(foliage.card_stats.mean_overdraw),
            format_percent(foliage.card_stats.transparent_fraction)
        );
        ui.label(RichText::new(summary).small().weak());
    }
}
