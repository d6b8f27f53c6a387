//! Previews advice: the applied optimizations, and how their result is compared with the original.

pub(super) mod advice_list;
mod overlay;
mod subject_editor;

use egui::{Context, Key};

use super::actions::{Action, Actions};
use super::state::ViewState;
use super::worker::RenderRequest;
use crate::cost::Advice;
use crate::frame::comparison::Comparison;
use crate::frame::{Settings, Transparency};
use crate::optimize::Optimization;
use crate::render::{Subject, ViewOptions};
pub(super) use overlay::PreviewOverlay;
use subject_editor::SubjectEditor;

/// Belongs to the open document, and outlives its reloads.
pub(crate) struct AdvicePreview {
    /// In the order of application.
    pub applied: Vec<AppliedAdvice>,
    pub view: PreviewView,
    /// The position of the split view's divider, as a fraction of the width.
    pub divider: f32,
    /// Set to open the export dialog.
    pub is_export_requested: bool,
    /// The latest request, without the advice.
    source: Option<RenderRequest>,
    editor: SubjectEditor,
}

pub(crate) struct AppliedAdvice {
    pub advice: Advice,
    /// The subject that `advice` was measured on.
    origin: Subject,
    /// For the latest subject. `None` while that lacks the target, as after a reload or with another variant.
    pub edit: Option<Optimization>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PreviewView {
    Result,
    Split,
    Difference,
}

impl Default for AdvicePreview {
    fn default() -> Self {
        Self {
            applied: Vec::new(),
            view: PreviewView::Result,
            divider: 0.5,
            is_export_requested: false,
            source: None,
            editor: SubjectEditor::default(),
        }
    }
}

impl AdvicePreview {
    pub(crate) fn source(&self) -> Option<&RenderRequest> {
        self.source.as_ref()
    }

    /// Whether the displayed subject still lacks some of the applied advice.
    pub(crate) fn is_applying(&self) -> bool {
        !self.editor.has_edits(&self.collect_edits())
    }

    /// The index in `applied` of the same change.
    pub(crate) fn find_applied_index(&self, advice: &Advice) -> Option<usize> {
        let is_same =
            |other: &Advice| other.edit == advice.edit && (is_global(advice) || other.name == advice.name);
        self.applied.iter().position(|applied| is_same(&applied.advice))
    }

    /// `advice` must have been measured on `origin`. It replaces another value of the same setting.
    pub(crate) fn apply_advice(&mut self, advice: &Advice, origin: &Subject) {
        self.applied
            .retain(|applied| !is_global(advice) || applied.advice.optimization != advice.optimization);
        let edit =
            self.source.as_ref().and_then(|source| advice.edit.resolve_target(origin, &source.subject));
        self.applied.push(AppliedAdvice { advice: advice.clone(), origin: origin.clone(), edit });
    }

    /// The distinct optimizations that have a target in the latest subject.
    pub(crate) fn collect_edits(&self) -> Vec<Optimization> {
        let mut edits = Vec::new();
        for edit in self.iter_edits() {
            edits.extend((!edits.contains(edit)).then(|| edit.clone()));
        }
        edits
    }

    fn iter_edits(&self) -> impl Iterator<Item = &Optimization> {
        self.applied.iter().filter_map(|applied| applied.edit.as_ref())
    }

    /// Whether any applied advice is more than a view option.
    pub(crate) fn changes_subject(&self) -> bool {
        self.iter_edits().any(|edit| !edit.is_setting())
    }

    /// With trimming applied, both sides are rendered as in an engine that does not trim. They would otherwise
    /// cost about the same.
    fn resolve_transparency(&self, transparency: Transparency) -> Transparency {
        let is_cut = self.iter_edits().any(|edit| matches!(edit, Optimization::TrimAlphaCards(_)));
        if is_cut && transparency == Transparency::Trimmed { Transparency::InTraversal } else { transparency }
    }

    /// Adds the applied settings to `options`.
    pub(crate) fn write_view_options(&self, options: &mut ViewOptions) {
        options.transparency = self.resolve_transparency(options.transparency);
        for edit in self.iter_edits() {
            match *edit {
                Optimization::SetMaxDepth(depth) => options.max_depth = Some(depth),
                Optimization::SetCutoff(cutoff) => options.cutoff = Some(cutoff),
                _ => {}
            }
        }
    }

    /// Call at each update. Returns `request` with the advice that has been applied in the background so far.
    pub(crate) fn update(&mut self, context: &Context, request: RenderRequest) -> RenderRequest {
        let previous = self.source.replace(request.clone());
        if previous.is_none_or(|previous| !previous.subject.has_same_content(&request.subject)) {
            for applied in &mut self.applied {
                applied.edit = applied.advice.edit.resolve_target(&applied.origin, &request.subject);
            }
        }
        self.editor.update(context, self.collect_edits(), &request.subject);
        let Some([original, result]) = self.build_requests() else { return request };
        RenderRequest { original: (self.view != PreviewView::Result).then(|| Box::new(original)), ..result }
    }

    /// Returns the original and the result, or `None` if no advice has a target.
    fn build_requests(&self) -> Option<[RenderRequest; 2]> {
        let source = self.iter_edits().next().and(self.source.as_ref())?;
        let settings = Settings {
            transparency: self.resolve_transparency(source.settings.transparency),
            ..source.settings
        };
        let [original, mut result] =
            self.editor.get_subjects(&source.subject).map(|subject| RenderRequest::new(subject, settings));
        self.iter_edits().for_each(|edit| edit.edit_settings(&mut result.settings));
        Some([original, result])
    }

    pub(crate) fn comparison(&self) -> Comparison {
        match self.view {
            // The previous frame has an original until the next one replaces it.
            PreviewView::Result => Comparison::Split(0.0),
            PreviewView::Split => Comparison::Split(self.divider),
            PreviewView::Difference => Comparison::Difference,
        }
    }
}

/// Whether at most one piece of advice of this kind can be applied.
fn is_global(advice: &Advice) -> bool {
    advice.name.is_none() || matches!(advice.edit, Optimization::TrimAlphaCards(_))
}

/// The difference view compares colors, so it turns the heatmap off.
fn select_view(view: PreviewView, view_state: &mut ViewState) {
    view_state.preview.view = view;
    view_state.options.heatmap.take_if(|_| view == PreviewView::Difference);
}

pub(crate) fn register_actions(actions: &mut Actions, view_state: &mut ViewState) {
    let has_advice = !view_state.preview.applied.is_empty();
    let create_action = |label| Action::new("Cost", label).with_enabled(has_advice);
    if actions.add(create_action("Undo the last applied advice").with_command_key(Key::Z).with_separator()) {
        view_state.preview.applied.pop();
    }
    if actions.add(create_action("Undo all applied advice")) {
        view_state.preview.applied.clear();
    }
    if view_state.preview.view == PreviewView::Difference && view_state.options.heatmap.is_some() {
        view_state.preview.view = PreviewView::Split;
    }
    let split = (PreviewView::Split, create_action("Split view of the advice").with_key(Key::Y));
    let difference =
        create_action("Difference view of the advice").with_shortcut(egui::Modifiers::SHIFT, Key::Y);
    for (view, action) in [split, (PreviewView::Difference, difference)] {
        let is_selected = view_state.preview.view == view;
        if actions.add(action.with_toggle_state(is_selected)) {
            select_view(if is_selected { PreviewView::Result } else { view }, view_state);
        }
    }
}

#[cfg(test)]
mod tests {
    use image::RgbaImage;

    use super::*;

    #[test]
    fn result_view_ignores_original_of_previous_frame() {
        let [original, expected] = [10, 200].map(|value| RgbaImage::from_pixel(2, 1, [value; 4].into()));
        let mut actual = expected.clone();
        AdvicePreview::default().comparison().combine_images(&original, &mut actual);
        assert_eq!(actual, expected);
    }
}
