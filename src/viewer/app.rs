//! The viewer's update loop: consumes input, and produces a render request, egui shapes and the viewport
//! image.

use std::path::PathBuf;

use egui::{Context, FullOutput, Key, RawInput, Rect, Sense, Ui, ViewportCommand};

use super::actions::{Action, Actions};
use super::chrome::{
    self, MIN_BLAME_WIDTH, MIN_CANVAS_WIDTH, MIN_PANEL_WIDTH, MIN_TWO_PANEL_HEIGHT, PanelPair,
};
use super::cost::CostView;
use super::displayed_frame::{Canvas, ViewportImage};
use super::documents::{DocumentManager, RecentFiles};
use super::export_dialog::{self, ExportDialog};
use super::first_person::FirstPersonPreferences;
use super::input::{Input, KeyPress};
use super::render_client::{RenderClient, compute_render_size};
use super::render_dialog::RenderDialog;
use super::screenshot::Screenshots;
use super::state::{DocumentTransition, ViewerState};
use super::worker::Progress;
use super::{debug_view, request_update, theme};
use crate::cost::format::sanitize_text;
use crate::cost::heatmap::Heatmap;
use crate::formats::{Diagnostic, Diagnostics};
use crate::render::{DeviceOptions, Subject, ViewOptions};

/// The part of the viewer that needs no window.
pub(crate) struct App {
    pub state: ViewerState,
    pub documents: DocumentManager,
    pub render_client: RenderClient,
    /// Set by the user's action; cleared by the window after it has destroyed its device.
    pub is_device_reset_requested: bool,
    canvas_rect: Rect,
    input: Input,
    cost_view: CostView,
    screenshots: Screenshots,
    render_dialog: RenderDialog,
    export_dialog: ExportDialog,
    is_help_open: bool,
    side_panels: PanelPair,
    bottom_panels: PanelPair,
}

impl App {
    pub(crate) fn new(context: &Context, file: PathBuf, view: ViewOptions, device: DeviceOptions) -> Self {
        theme::apply_theme(context);
        // egui receives keys only while a menu or text field has focus, so its zoom could not always be
        // undone.
        context.options_mut(|options| options.zoom_with_keyboard = false);
        let render_client = RenderClient::start(context, device);
        Self {
            cost_view: CostView::new(&render_client.context),
            render_dialog: RenderDialog::new(render_client.context.clone()),
            export_dialog: ExportDialog::new(render_client.context.clone()),
            documents: DocumentManager::new(context, file, view.wad.clone()),
            state: ViewerState::new(context, view),
            render_client,
            is_device_reset_requested: false,
            canvas_rect: Rect::ZERO,
            input: Input::default(),
            screenshots: Screenshots::default(),
            is_help_open: false,
            side_panels: PanelPair::default(),
            bottom_panels: PanelPair::default(),
        }
    }

    /// Keeps recent files, drafts of unsaved edits, preferences and best times in `directory`. Without one, nothing
    /// outlives the process.
    pub(crate) fn with_state_directory(mut self, directory: Option<PathBuf>) -> Self {
        self.state.ui.maze_preferences.recovery_directory =
            directory.as_ref().map(|directory| directory.join("recovery"));
        self.state.ui.first_person = FirstPersonPreferences::new(directory.clone());
        self.documents.recent_files = RecentFiles::new(directory);
        self
    }

    pub(crate) fn update(&mut self, mut raw_input: RawInput) -> FullOutput {
        let update_start = self.render_client.frame_graph.begin_update();
        let is_typing = self.is_typing();
        self.state.ui.is_mouse_captured &= raw_input.focused && !is_typing;
        let mut presses = self.input.take_key_presses(
            &mut raw_input.events,
            is_typing,
            self.state.ui.is_mouse_captured,
            self.state.ui.first_person.mouse_sensitivity.scale_factor(),
        );
        if self.state.ui.is_mouse_captured && self.state.ui.context.input(|input| input.pointer.has_pointer())
        {
            raw_input.events.push(egui::Event::PointerGone);
        }
        if let Some(dropped_file) = raw_input.dropped_files.last() {
            self.state.document.pending_transition =
                Some(DocumentTransition::OpenFile(dropped_file.path().to_owned()));
        }
        let context = self.state.ui.context.clone();
        let output = context.run_ui(raw_input, |ui| self.run_ui_pass(ui, std::mem::take(&mut presses)));
        self.render_client.frame_graph.end_update(update_start);
        output
    }

    pub(crate) fn viewport_image(&self) -> &ViewportImage {
        &self.state.view.viewport_image
    }

    /// In points.
    pub(crate) fn canvas_rect(&self) -> Rect {
        self.canvas_rect
    }

    /// The options that reproduce the displayed frame.
    pub(crate) fn build_view_options(&self) -> Option<ViewOptions> {
        self.documents.mode.as_deref().map(|mode| self.state.view.build_options(mode))
    }

    /// The text of the displayed error or warning.
    pub(crate) fn active_diagnostic(&self) -> Option<&str> {
        self.state.ui.notifications.active_details()
    }

    /// Whether no load, save, render or blame measurement is in progress.
    #[cfg(test)]
    pub(crate) fn is_idle(&self) -> bool {
        let is_resolving = self.render_client.is_awaiting_resolve(self.viewport_image());
        let is_optimizing = self.state.view.preview.is_applying() || self.export_dialog.is_busy();
        !self.is_rendering()
            && !is_resolving
            && !is_optimizing
            && !self.cost_view.is_measuring()
            && self.documents.is_idle()
            && !self.screenshots.is_busy()
    }

    fn is_rendering(&self) -> bool {
        self.documents.mode.is_some() && self.render_client.progress.is_rendering()
    }

    pub(crate) fn is_awaiting_frame(&self) -> bool {
        self.documents.mode.is_some() && self.render_client.progress == Progress::Starting
    }

    /// Whether a text field, menu or modal dialog has keyboard focus.
    pub(crate) fn is_typing(&self) -> bool {
        let context = &self.state.ui.context;
        context.text_edit_focused()
            || egui::Popup::is_any_open(context)
            || context.memory(|memory| memory.top_modal_layer().is_some())
    }

    pub(crate) fn format_title(&self) -> String {
        let document_title = self.state.view.viewport_image.displayed.as_ref().and_then(|displayed| {
            match &displayed.subject {
                Subject::Traced { scene, .. } => scene.title.clone(),
                Subject::Raycast { maze, .. } => maze.title.clone(),
            }
        });
        let name = sanitize_text(&document_title.unwrap_or_else(|| self.state.document.file_stem()));
        format!("{}{name} - rayscope", if self.documents.has_unsaved_edits() { "*" } else { "" })
    }

    /// Returns an error if the window was closed before its file ever loaded.
    pub(crate) fn finish(self) -> Result<(), Diagnostics> {
        match self.state.document.file.as_ref().filter(|_| self.documents.mode.is_none()) {
            Some(file) => Err(Diagnostic::error(format!("{} could not be opened", file.display())).into()),
            None => Ok(()),
        }
    }

    fn run_ui_pass(&mut self, ui: &mut Ui, presses: Vec<KeyPress>) {
        self.receive_frame();
        let mut actions = self.build_actions(None);
        for press in presses {
            if actions.is_movement(&press) {
                self.input.hold_key(press.physical_key);
            } else if let Some(action_index) = actions.find_by_key(&press) {
                actions = self.execute_action(action_index);
            }
        }
        if let Some(action_index) = chrome::show_menu_bar(ui, &actions) {
            actions = self.execute_action(action_index);
        }
        self.render_dialog.update(self.documents.mode.as_deref_mut(), &mut self.state);
        self.export_dialog.update(&mut self.state);
        self.documents.update(&mut self.export_dialog, &mut self.state);
        self.screenshots.update(&self.render_client, self.cost_view.heatmap(), &mut self.state);
        self.run_ticks(ui);
        self.show_status_bar(ui);
        self.show_bottom_panels(ui);
        self.show_side_panels(ui);
        egui::CentralPanel::no_frame().show(ui, |ui| self.show_canvas(ui));
        self.show_progress_overlay(ui);
        chrome::show_help(ui.ctx(), &actions, &mut self.is_help_open);
        self.state.ui.notifications.show(ui.ctx(), self.canvas_rect);
        if self.state.document.pending_transition.is_some() {
            request_update(ui.ctx());
        }
    }

    fn execute_action(&mut self, action_index: usize) -> Actions {
        self.build_actions(Some(action_index));
        self.build_actions(None)
    }

    fn build_actions(&mut self, selected_index: Option<usize>) -> Actions {
        let mut actions = Actions::with_selected(selected_index);
        let build_escape_action = |menu, label| Action::new(menu, label).with_key(Key::Escape);
        if self.state.ui.is_mouse_captured && actions.add(build_escape_action("View", "Release the mouse")) {
            self.state.ui.is_mouse_captured = false;
        }
        self.documents.register_actions(&mut actions, &mut self.state);
        if let Some(mode) = &mut self.documents.mode {
            mode.register_actions(&mut actions, &mut self.state);
            debug_view::register_actions(&mut actions, &mut self.state.view.options);
            self.cost_view.register_actions(&mut actions, &mut self.state);
        }
        self.register_frame_actions(&mut actions);
        let can_cancel = self.is_help_open
            || self.active_diagnostic().is_some()
            || self.documents.load_task.is_some()
            || self.is_rendering();
        if actions.add(build_escape_action("View", "Stop rendering, or cancel").with_enabled(can_cancel)) {
            self.cancel_active_operation();
        }
        let is_fullscreen = self.state.ui.context.input(|input| input.viewport().fullscreen == Some(true));
        if actions.add(Action::new("View", "Full screen").with_key(Key::F11).with_toggle_state(is_fullscreen))
        {
            self.state.ui.context.send_viewport_cmd(ViewportCommand::Fullscreen(!is_fullscreen));
        }
        if actions.add(Action::new("File", "Quit").with_command_key(Key::Q).with_separator()) {
            self.state.document.pending_transition = Some(DocumentTransition::Quit);
        }
        actions.add_toggle(
            Action::new("Help", "Controls").with_key(Key::F1).with_button("Controls"),
            &mut self.is_help_open,
        );
        self.is_device_reset_requested |=
            actions.add(Action::new("Help", "Reset the GPU device").with_key(Key::F9));
        actions
    }

    fn register_frame_actions(&mut self, actions: &mut Actions) {
        let has_frame = self.state.view.viewport_image.displayed.is_some();
        self.screenshots.is_requested |=
            actions.add(Action::new("File", "Screenshot").with_key(Key::F12).with_enabled(has_frame));
        self.render_dialog.register_actions(actions, &self.state);
        export_dialog::register_actions(actions, &mut self.state);
        let copy_action = Action::new("File", "Copy the view as arguments").with_command_key(Key::C);
        if actions.add(copy_action.with_enabled(has_frame && self.state.document.file.is_some())) {
            self.copy_view();
        }
        self.render_client.register_actions(actions, &mut self.state);
    }

    /// Also prints the arguments, because not every window system has a clipboard.
    fn copy_view(&mut self) {
        let Some((file, view)) = self.state.document.file.as_ref().zip(self.build_view_options()) else {
            return;
        };
        let arguments = view.format_arguments(file);
        _ = crate::terminal::write_stdout(format_args!("{arguments}\n"));
        self.state.ui.notifications.show_toast(format!("Copied {arguments}"));
        if let Some(caveat) = self.documents.mode.as_ref().and_then(|mode| mode.view_export_caveat()) {
            self.state.ui.notifications.show_toast(caveat);
        }
        if self.state.view.preview.changes_subject() {
            self.state
                .ui
                .notifications
                .show_toast("Of the applied advice, the view records only the settings");
        }
        self.state.ui.context.copy_text(arguments);
    }

    /// Cancels only the operation with the highest priority.
    fn cancel_active_operation(&mut self) {
        if self.is_help_open {
            self.is_help_open = false;
        } else if let Some(load_task) = self.documents.load_task.take() {
            self.state.ui.notifications.show_toast(format!("Canceled loading {}", load_task.file.display()));
        } else if self.is_rendering() {
            self.render_client.worker.stop_rendering();
        } else {
            self.state.ui.notifications.dismiss();
        }
    }

    fn run_ticks(&mut self, ui: &Ui) {
        let Some(mode) = &mut self.documents.mode else { return };
        let now;
        (now, self.input.modifiers) = ui.input(|input| (input.time, input.modifiers));
        let run_ticks = || self.input.run_ticks(now, mode.is_moving(), |input| mode.tick(input));
        if self.render_client.frame_graph.time_scene_update(run_ticks) {
            request_update(ui.ctx());
        }
    }

    fn show_status_bar(&mut self, ui: &mut Ui) {
        let is_wide = ui.available_width() >= 900.0;
        let statistics = self
            .state
            .view
            .viewport_image
            .displayed
            .as_ref()
            .map(|displayed| self.render_client.format_statistics(displayed, is_wide));
        let show_legend = |ui: &mut Ui| {
            debug_view::show_status_label(ui, &mut self.state.view.options);
            self.cost_view.show_compact_legend(ui);
        };
        chrome::show_status_bar(
            ui,
            show_legend,
            &self.documents.format_status(),
            &statistics.unwrap_or_default(),
        );
    }

    fn show_bottom_panels(&mut self, ui: &mut Ui) {
        let (frame_graph, has_heatmap) =
            (&mut self.render_client.frame_graph, self.cost_view.heatmap().is_some());
        let do_both_fit = !has_heatmap || ui.ctx().content_rect().height() >= MIN_TWO_PANEL_HEIGHT;
        let open_states = [self.cost_view.legend_open_mut(), frame_graph.open_mut()];
        self.bottom_panels.close_older_panel(ui, open_states, do_both_fit);
        frame_graph.show_panel(ui);
        self.cost_view.show_legend_panel(ui, &mut self.state);
    }

    /// If two side panels would leave less than `MIN_CANVAS_WIDTH`, only the most recently opened one stays
    /// open.
    fn show_side_panels(&mut self, ui: &mut Ui) {
        let Some(mode) = &mut self.documents.mode else { return };
        let (is_mode_panel_open, is_blame_open) =
            (mode.side_panel_open_mut(&mut self.state.ui), self.cost_view.side_panel_open_mut());
        let do_both_fit = ui.available_width() >= MIN_PANEL_WIDTH + MIN_CANVAS_WIDTH + MIN_BLAME_WIDTH;
        self.side_panels.close_older_panel(ui, [is_mode_panel_open, is_blame_open], do_both_fit);
        let reserved_width = MIN_CANVAS_WIDTH + if *is_mode_panel_open { MIN_PANEL_WIDTH } else { 0.0 };
        self.cost_view.show_panels(ui, reserved_width, &mut self.state);
        mode.show_panels(ui, &mut self.state);
    }

    fn show_canvas(&mut self, ui: &mut Ui) {
        let rect = egui::emath::GuiRounding::round_to_pixels(ui.max_rect(), ui.pixels_per_point());
        let available_size = ui.ctx().content_rect().intersect(rect).size() * ui.pixels_per_point();
        let is_visible = available_size.min_elem() >= 1.0;
        self.canvas_rect = if is_visible { rect } else { Rect::ZERO };
        let Some(mode) = self.documents.mode.as_mut().filter(|_| is_visible) else { return };
        let visible_rect = self.cost_view.show_probe_table(ui, rect, &mut self.state);
        let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(visible_rect));
        ui.shrink_clip_rect(visible_rect);
        let response = ui.interact(visible_rect, egui::Id::unique("canvas"), Sense::CLICK | Sense::DRAG);
        let canvas = Canvas {
            rect,
            visible_rect,
            size: compute_render_size(ui, available_size, &self.state.view),
            response,
        };
        self.cost_view.draw_bvh_boxes(ui, &canvas, &self.state.view);
        mode.show_overlay(ui, &canvas, &mut self.state);
        self.cost_view.show_overlay(ui, &canvas, &mut self.state);
        self.render_client.update_display(&self.state.view, self.cost_view.inspected_pixel());
        let highlight = self.cost_view.highlight().or(self.state.view.selection_highlight.as_ref());
        self.render_client.worker.set_highlight(highlight.cloned());
        let subject = self.render_client.frame_graph.time_scene_update(|| mode.build_subject());
        if let Some(subject) = subject.filter(|_| !self.screenshots.is_requested) {
            self.render_client.submit_request(
                subject,
                &mut self.state,
                canvas.size,
                mode.is_ambient_change(),
            );
        }
    }

    fn show_progress_overlay(&self, ui: &Ui) {
        let message = match &self.documents.load_task {
            Some(load_task) => load_task.format_progress(),
            None if ui.input(|input| !input.raw.hovered_files.is_empty()) => {
                Some("Drop the file to open it".into())
            }
            None if self.is_awaiting_frame() && self.canvas_rect.is_positive() => {
                ui.ctx().request_repaint_after_secs(0.25);
                self.render_client
                    .worker
                    .pending_seconds()
                    .map(|seconds| format!("Preparing to render   {seconds:.1} s"))
            }
            None if self.cost_view.heatmap().is_some_and(Heatmap::is_unmeasured) => {
                Some("Divergence is measured only\nwhen ray tracing on a GPU".into())
            }
            None => None,
        };
        message
            .into_iter()
            .for_each(|message| chrome::show_progress_message(ui.ctx(), self.canvas_rect, message));
    }

    fn receive_frame(&mut self) {
        let (received, mask) = self.render_client.receive_frame(&mut self.state);
        let (viewport_image, has_changed) =
            (&mut self.state.view.viewport_image, received.is_some() || mask.is_some());
        if let Some((displayed, image)) = received {
            self.cost_view.adopt_heatmap(&displayed);
            viewport_image.set_frame(displayed, image);
        }
        if let Some(mask) = mask {
            viewport_image.mask = mask;
        }
        viewport_image.release_failed_device();
        if has_changed {
            viewport_image.paint_highlight();
        }
    }
}
