//! Messages over the canvas: transient toasts, and alerts that persist until their cause is resolved.

use std::fmt::Display;
use std::time::{Duration, Instant};

use egui::{Align2, Area, Button, Color32, Context, Id, Label, Order, Rect, RichText, ScrollArea, Ui, vec2};

use super::theme;

const TOAST_DURATION: Duration = Duration::from_secs(4);
const WARNING_DURATION: Duration = Duration::from_secs(6);
const MAX_TOASTS: usize = 3;
/// In points.
const MAX_WIDTH: f32 = 720.0;

#[derive(Default)]
pub(crate) struct Notifications {
    toasts: Vec<(String, Instant)>,
    /// At most one per topic, oldest first.
    alerts: Vec<Alert>,
}

/// The category of an alert. The next success in the same category removes the alert.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Topic {
    /// The open file.
    File,
    Opening,
    Saving,
    Screenshot,
    RenderDialog,
    Export,
    Rendering,
    SceneSetup,
    Cost,
    Editing,
}

struct Alert {
    topic: Topic,
    /// When a warning collapses to a button, to uncover the canvas. `None` for an error.
    collapse_time: Option<Instant>,
    color: Color32,
    title: String,
    details: String,
}

impl Notifications {
    /// Shows `message` for `TOAST_DURATION`.
    pub(crate) fn show_toast(&mut self, message: impl Into<String>) {
        let message = message.into();
        self.toasts.retain(|(existing, _)| *existing != message);
        self.toasts.push((message, Instant::now() + TOAST_DURATION));
        self.toasts.drain(..self.toasts.len().saturating_sub(MAX_TOASTS));
    }

    pub(crate) fn show_error(&mut self, topic: Topic, title: impl Into<String>, details: impl Display) {
        let (title, details) = (title.into(), details.to_string());
        self.push_alert(Alert { topic, collapse_time: None, color: theme::ERROR, title, details });
    }

    pub(crate) fn show_warning(&mut self, topic: Topic, title: impl Into<String>, details: impl Display) {
        let (title, details, collapse_time) =
            (title.into(), details.to_string(), Some(Instant::now() + WARNING_DURATION));
        self.push_alert(Alert { topic, collapse_time, color: theme::WARNING, title, details });
    }

    /// Shows an `Err` under `title`. An `Ok` removes the alert of `topic`.
    pub(crate) fn report_result<T>(
        &mut self,
        topic: Topic,
        title: &str,
        result: Result<T, impl Display>,
    ) -> Option<T> {
        result.map_err(|error| self.show_error(topic, title, error)).ok().inspect(|_| self.resolve(topic))
    }

    pub(crate) fn resolve(&mut self, topic: Topic) {
        self.alerts.retain(|alert| alert.topic != topic);
    }

    pub(crate) fn resolve_all(&mut self) {
        self.alerts.clear();
    }

    /// The text of the displayed error or warning.
    pub(crate) fn active_details(&self) -> Option<&str> {
        self.find_active_index().map(|index| self.alerts[index].details.as_str())
    }

    /// Removes the displayed alert, which reveals the next one.
    pub(crate) fn dismiss(&mut self) {
        self.find_active_index().into_iter().for_each(|index| _ = self.alerts.remove(index));
    }

    /// The latest error, or else the latest warning.
    fn find_active_index(&self) -> Option<usize> {
        (0..self.alerts.len()).max_by_key(|&index| self.alerts[index].color == theme::ERROR)
    }

    fn push_alert(&mut self, alert: Alert) {
        if self.alerts.iter().all(|existing| existing.details != alert.details) {
            crate::terminal::write_stderr_line(&alert.details);
        }
        self.resolve(alert.topic);
        self.alerts.push(alert);
    }

    pub(super) fn show(&mut self, context: &Context, bounds: Rect) {
        let now = Instant::now();
        self.toasts.retain(|(_, expiry_time)| *expiry_time > now);
        let collapse_time = self.find_active_index().and_then(|index| self.alerts[index].collapse_time);
        let deadlines = [self.toasts.first().map(|(_, expiry_time)| *expiry_time), collapse_time];
        for deadline in deadlines.into_iter().flatten().filter(|&deadline| deadline > now) {
            context.request_repaint_after(deadline - now + Duration::from_millis(20));
        }
        // With side panels open, the canvas may be too narrow for a message. Warnings do not cover the
        // panels.
        let full_width_bounds = Rect::from_x_y_ranges(context.content_rect().x_range(), bounds.y_range());
        let bounds =
            if bounds.width() < 480.0 && collapse_time.is_none() { full_width_bounds } else { bounds };
        let build_area = |name: &str, corner: Align2| {
            let position = corner.pos_in_rect(&bounds.shrink(12.0));
            Area::new(Id::unique(name)).order(Order::Foreground).pivot(corner).fixed_pos(position)
        };
        let available_size =
            (bounds.size() - vec2(60.0, 0.0)).clamp(vec2(100.0, 100.0), vec2(MAX_WIDTH, f32::MAX));
        if !self.toasts.is_empty() {
            build_area("toasts", Align2::CENTER_BOTTOM).interactable(false).show(context, |ui| {
                ui.set_max_width(available_size.x);
                for (message, _) in &self.toasts {
                    theme::create_popup_frame().show(ui, |ui| ui.label(message));
                }
            });
        }
        let Some(alert) = self.find_active_index().map(|index| &mut self.alerts[index]) else { return };
        if collapse_time.is_some_and(|deadline| deadline <= now) {
            let button = Button::new(RichText::new("Warnings").small().color(alert.color))
                .fill(theme::POPUP_BACKGROUND);
            let collapsed =
                build_area("collapsed alert", Align2::CENTER_TOP).show(context, |ui| ui.add(button));
            alert.collapse_time.take_if(|_| collapsed.inner.clicked());
            return;
        }
        let show_popup = |ui: &mut Ui| {
            theme::create_popup_frame()
                .stroke((1.0, alert.color))
                .show(ui, |ui| alert.show(ui, available_size))
                .inner
        };
        if build_area("alert", Align2::CENTER_TOP).show(context, show_popup).inner {
            self.dismiss();
        }
    }
}

impl Alert {
    /// Returns whether it was dismissed.
    fn show(&self, ui: &mut Ui, available_size: egui::Vec2) -> bool {
        ui.set_width(available_size.x);
        ui.set_max_height(available_size.y * 0.5);
        let title = RichText::new(&self.title).color(self.color);
        let heading = egui::Sides::new().shrink_left().wrap();
        let (_, is_dismissed) = heading.show(ui, |ui| ui.label(title), |ui| ui.button("Dismiss").clicked());
        ScrollArea::vertical()
            .show(ui, |ui| ui.add(Label::new(RichText::new(&self.details).monospace()).wrap()));
        is_dismissed
    }
}
