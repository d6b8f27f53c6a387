//! The maze editor: a top-down grid next to the live view.

mod grid_view;
mod select_tool;
mod settings;
mod tasks;
mod toolbar;

use egui::{Align2, Button, Color32, Frame, Key, Margin, Modifiers, Panel, Sense, StrokeKind, Ui};

use super::map_view::{MapRenderer, MapTransform};
use super::{hud, map_icons};
use crate::maze::edit::{Brush, History, Selection};
use crate::maze::{CellRect, Maze, Pose, TextureSource, Viewpoint};
use crate::viewer::actions::{Action, Actions};
use crate::viewer::prompt::PathPrompt;
use crate::viewer::state::{UiState, ViewerState};
use crate::viewer::theme;
use grid_view::{GridView, Stroke};
use select_tool::{EditContext, SelectTool};
use settings::SettingsDialog;
use tasks::EditorTasks;
use toolbar::{TOOLS, Tool, Toolbar};

#[derive(Default)]
pub(crate) struct Editor {
    pub tasks: EditorTasks,
    grid_view: GridView,
    select_tool: SelectTool,
    /// The combined width of the grid and the canvas at the last update, and the grid's fraction of it.
    split: Option<(f32, f32)>,
    /// Created lazily, because generating its procedural textures is slow.
    toolbar: Option<Toolbar>,
    settings: Option<SettingsDialog>,
    texture_prompt: Option<PathPrompt>,
}

/// A request from the editor to the game session.
pub(crate) enum EditorRequest {
    Teleport(Pose),
    PlayHere,
}

impl Editor {
    pub(crate) fn register_actions(
        &mut self,
        actions: &mut Actions,
        history: &mut History,
        viewer: &mut ViewerState,
    ) {
        if actions.add_toggle(
            Action::new("Edit", "Editor").with_key(Key::F2).with_button("Editor"),
            &mut viewer.ui.maze_preferences.is_editing,
        ) {
            self.end_stroke(history);
            viewer.ui.is_mouse_captured = false;
        }
        if !viewer.ui.maze_preferences.is_editing {
            return;
        }
        self.tasks.take_dropped_texture(viewer);
        let build_action = |label| Action::new("Edit", label);
        let can_undo = history.can_undo() || self.grid_view.stroke.is_some() || self.tasks.is_editing();
        if actions.add(
            build_action("Undo")
                .with_command_key(Key::Z)
                .with_repeat()
                .with_enabled(can_undo)
                .with_separator(),
        ) {
            self.undo(history);
        }
        let redo = build_action("Redo")
            .with_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)
            .with_command_key(Key::Y);
        if actions.add(redo.with_repeat().with_enabled(history.can_redo())) {
            self.redo(history);
        }
        if self.grid_view.stroke.is_some()
            && actions.add(build_action("Cancel the stroke").with_key(Key::Escape))
        {
            self.undo(history);
        }
        if self.toolbar_mut().tool != Tool::Select {
            self.select_tool.clear_selection();
        }
        let mut context = EditContext { history, tasks: &mut self.tasks, ui_state: &mut viewer.ui };
        if self.select_tool.register_actions(actions, &mut context) {
            self.end_stroke(history);
            self.toolbar_mut().tool = Tool::Select;
        }
        for (tool, name, key, _) in TOOLS {
            let tool_action =
                build_action(name).with_key(key).with_toggle_state(self.toolbar_mut().tool == tool);
            if actions.add(if tool == Tool::Pen { tool_action.with_separator() } else { tool_action }) {
                self.end_stroke(history);
                self.toolbar_mut().tool = tool;
            }
        }
        self.grid_view.is_fit_requested |=
            actions.add(build_action("Show the whole maze").with_key(Key::Num0).with_separator());
        if actions.add(build_action("Maze settings…")) {
            self.settings = Some(SettingsDialog::new(history.current()));
        }
        if actions.add(build_action("Add a texture…").with_command_key(Key::I)) {
            self.open_texture_prompt(viewer);
        }
        actions.add_gesture("Edit", "Erase", "Right drag");
        actions.add_gesture("Edit", "Duplicate the selection", "Ctrl or Alt drag");
        actions.add_gesture("Edit", "Pan the grid", "Middle or Shift drag");
        actions.add_gesture("Edit", "Zoom", "Wheel or pinch");
    }

    pub(crate) fn show_panels(
        &mut self,
        ui: &mut Ui,
        history: &mut History,
        map_renderer: &mut MapRenderer,
        viewpoint: Viewpoint,
        viewer: &mut ViewerState,
    ) -> Option<EditorRequest> {
        if let Some(file) = PathPrompt::poll_response(&mut self.texture_prompt, ui.ctx()).flatten() {
            self.tasks.start_texture_load(file, &viewer.ui);
        }
        if let Some(texture) = self.tasks.poll_texture(&mut viewer.ui) {
            viewer
                .ui
                .notifications
                .show_toast(format!("Painting with {}", toolbar::format_texture_name(&texture)));
            self.toolbar_mut().add_texture(texture);
        }
        let configure_bar =
            |panel: Panel| panel.resizable(false).frame(Frame::new().inner_margin(Margin::symmetric(10, 6)));
        let is_texture_copy_disabled = &mut viewer.ui.maze_preferences.is_texture_copy_disabled;
        let is_play_clicked = configure_bar(Panel::top("tools"))
            .show(ui, |ui| self.show_toolbar(ui, history, is_texture_copy_disabled))
            .inner;
        let show_brushes = |ui: &mut Ui| {
            self.toolbar_mut().show_brushes(ui, history.current(), &mut map_renderer.thumbnails)
        };
        if configure_bar(Panel::bottom("brushes")).show(ui, show_brushes).inner {
            self.open_texture_prompt(viewer);
        }
        let request = self.show_grid_panel(ui, |editor, ui| {
            editor.show_grid(ui, history, map_renderer, viewpoint, &mut viewer.ui)
        });
        self.show_settings(ui, history, &mut viewer.ui);
        if self.grid_view.stroke.is_none() {
            self.tasks.update_solution(history.current(), &viewer.ui);
        }
        if is_play_clicked { Some(EditorRequest::PlayHere) } else { request }
    }

    /// The panel keeps its fraction of the available width when the window is resized.
    fn show_grid_panel<R>(&mut self, ui: &mut Ui, add_contents: impl FnOnce(&mut Self, &mut Ui) -> R) -> R {
        let available_width = ui.available_width().max(1.0);
        let fraction_range = match self.split {
            Some((previous_width, _)) if previous_width == available_width => 0.2..=0.8,
            Some((_, fraction)) => fraction..=fraction,
            None => 0.5..=0.5,
        };
        let panel = Panel::left("editor grid")
            .size_range(fraction_range.start() * available_width..=fraction_range.end() * available_width);
        let panel_response = panel.frame(Frame::new().inner_margin(8)).show(ui, |ui| add_contents(self, ui));
        self.split = Some((
            available_width,
            (panel_response.response.rect.width() / available_width)
                .clamp(*fraction_range.start(), *fraction_range.end()),
        ));
        panel_response.inner
    }

    fn toolbar_mut(&mut self) -> &mut Toolbar {
        self.toolbar.get_or_insert_default()
    }

    fn open_texture_prompt(&mut self, viewer: &ViewerState) {
        self.texture_prompt =
            Some(PathPrompt::for_open(&viewer.ui.context, "Add a texture", viewer.document.file.as_deref()));
    }

    /// Stops painting, even if the button is still held.
    fn end_stroke(&mut self, history: &mut History) {
        self.grid_view.stroke = None;
        history.end_stroke();
    }

    /// Cancels the edit in progress, or else undoes the last one.
    fn undo(&mut self, history: &mut History) {
        let is_unfinished = self.grid_view.stroke.take().is_some() && !history.is_in_stroke();
        if !self.tasks.cancel_edit() && !is_unfinished {
            history.undo();
            self.select_tool.restore_selection(history.current());
        }
    }

    fn redo(&mut self, history: &mut History) {
        self.grid_view.stroke = None;
        self.tasks.cancel_edit();
        history.redo();
        self.select_tool.restore_selection(history.current());
    }

    /// Returns whether "Play from here" was clicked.
    fn show_toolbar(
        &mut self,
        ui: &mut Ui,
        history: &mut History,
        is_texture_copy_disabled: &mut bool,
    ) -> bool {
        let add_contents = |ui: &mut Ui| {
            self.toolbar_mut().show_tools(ui);
            ui.separator();
            if ui.add_enabled(history.can_undo(), Button::new("Undo")).clicked() {
                self.undo(history);
            }
            if ui.add_enabled(history.can_redo(), Button::new("Redo")).clicked() {
                self.redo(history);
            }
            if ui.button("Maze settings…").clicked() {
                self.settings = self.settings.is_none().then(|| SettingsDialog::new(history.current()));
            }
            let is_play_clicked = ui.button("Play from here").clicked();
            if history
                .current()
                .textures
                .iter()
                .any(|texture| matches!(texture.source, TextureSource::File(_)))
            {
                *is_texture_copy_disabled ^= ui
                    .checkbox(&mut !*is_texture_copy_disabled, "Copy textures on save")
                    .on_hover_text("Copies imported textures to the maze's directory")
                    .changed();
            }
            is_play_clicked
        };
        ui.horizontal_wrapped(add_contents).inner
    }

    fn format_status(&self) -> (String, Color32) {
        match self.tasks.solution() {
            _ if self.tasks.is_editing() => ("Painting…".into(), theme::WEAK_TEXT),
            None => ("Solving…".into(), theme::WEAK_TEXT),
            Some(Ok(1)) => ("Solvable in 1 step".into(), theme::WEAK_TEXT),
            Some(Ok(step_count)) => (format!("Solvable in {step_count} steps"), theme::WEAK_TEXT),
            Some(Err(reason)) => (reason.to_string(), theme::WARNING),
        }
    }

    fn show_grid(
        &mut self,
        ui: &mut Ui,
        history: &mut History,
        map_renderer: &mut MapRenderer,
        viewpoint: Viewpoint,
        ui_state: &mut UiState,
    ) -> Option<EditorRequest> {
        let (response, painter) = ui.allocate_painter(ui.available_size(), Sense::CLICK | Sense::DRAG);
        if response.rect.size().min_elem() < 1.0 {
            return None;
        }
        let transform =
            self.grid_view.update_transform(ui, &response, &history.current().grid, viewpoint.pose.position);
        let mut request = None;
        for stroke in self.grid_view.poll_strokes(ui, &transform) {
            request = self.apply_stroke(stroke, history, viewpoint.pose, ui_state).or(request);
        }
        let maze = history.current();
        map_renderer.draw(&painter, &transform, maze, None);
        if ui_state.maze_preferences.is_ray_overlay_visible {
            hud::draw_rays(&painter, &transform, &maze.grid, viewpoint);
        }
        map_icons::draw_start_marker(&painter, &transform, maze.start);
        map_icons::draw_arrow(&painter, &transform, viewpoint.pose, Color32::WHITE);
        self.select_tool.draw_selection(&painter, &transform, maze);
        let pointer_cell = response.hover_pos().map(|point| transform.screen_to_cell(point));
        self.select_tool.hovered_cell = pointer_cell.filter(|&cell| maze.grid.get_tile(cell).is_some());
        self.draw_pointer(&painter, &transform, maze);
        let (text, color) = self.format_status();
        hud::draw_corner_label(&painter, transform.rect, Align2::LEFT_TOP, text, color);
        request
    }

    fn draw_pointer(&mut self, painter: &egui::Painter, transform: &MapTransform, maze: &Maze) {
        if let Some((_, selection)) = self.grid_view.stroke.and_then(|stroke| self.build_stroke_edit(stroke))
        {
            grid_view::draw_selection_preview(painter, transform, selection);
        }
        let Some(cell) = self.select_tool.hovered_cell else {
            return;
        };
        painter.rect_stroke(
            transform.cells_to_screen_rect(CellRect::from_corners(cell, cell)),
            0,
            (1.5, Color32::WHITE),
            StrokeKind::Outside,
        );
        let size = self
            .grid_view
            .stroke
            .filter(|_| self.toolbar_mut().tool != Tool::Pen)
            .map(|stroke| CellRect::from_corners(stroke.from, stroke.to).size());
        let size = self.select_tool.get_rect(maze).map(CellRect::size).or(size);
        let size = size.map(|size| format!("   {}×{}", size.x, size.y)).unwrap_or_default();
        hud::draw_corner_label(
            painter,
            transform.rect,
            Align2::LEFT_BOTTOM,
            format!("{}, {}{size}", cell.x, cell.y),
            theme::TEXT,
        );
    }

    /// Returns `None` if the current tool or brush does not paint.
    fn build_stroke_edit(&mut self, stroke: Stroke) -> Option<(Brush, Selection)> {
        let Stroke { from, previous, to, .. } = stroke;
        let selection = match self.toolbar_mut().tool {
            Tool::Pen => Selection::Line(previous, to),
            Tool::Line => Selection::Line(from, to),
            Tool::Rectangle => Selection::RectOutline(CellRect::from_corners(from, to)),
            Tool::FilledRectangle => Selection::FilledRect(CellRect::from_corners(from, to)),
            Tool::Fill => Selection::FloodFill(to),
            Tool::Pick | Tool::Teleport | Tool::Select => return None,
        };
        Some((if stroke.is_erasing { Brush::Erase } else { self.toolbar_mut().build_brush()? }, selection))
    }

    fn apply_stroke(
        &mut self,
        stroke: Stroke,
        history: &mut History,
        player_pose: Pose,
        ui_state: &mut UiState,
    ) -> Option<EditorRequest> {
        let maze = history.current().clone();
        let start_tile = maze.grid.get_tile(stroke.from).copied();
        match (self.toolbar_mut().tool, self.build_stroke_edit(stroke), start_tile) {
            (tool, Some((brush, selection)), _) if tool == Tool::Pen || stroke.is_finished => {
                self.tasks.paint_selection(history, brush, selection, ui_state);
            }
            (Tool::Teleport, _, Some(_)) => {
                let heading = stroke.compute_heading_degrees().unwrap_or(player_pose.heading);
                return Some(EditorRequest::Teleport(Pose::at_eye_height(
                    stroke.from.as_vec2() + 0.5,
                    heading,
                )));
            }
            (Tool::Pick, _, Some(tile)) if stroke.is_finished => self.toolbar_mut().pick_brush(&maze, tile),
            (Tool::Pick, ..) => {}
            (Tool::Select, ..) => {
                self.select_tool
                    .apply_stroke(stroke, &mut EditContext { history, tasks: &mut self.tasks, ui_state });
            }
            (_, None, Some(_)) => {
                let heading = stroke.compute_heading_degrees().unwrap_or(maze.start.heading);
                self.tasks.apply_edit(history, maze.with_start(stroke.from, heading), ui_state);
            }
            _ => {}
        }
        if stroke.is_finished {
            history.end_stroke();
        }
        None
    }

    fn show_settings(&mut self, ui: &Ui, history: &mut History, ui_state: &mut UiState) {
        let Some(settings) = &mut self.settings else { return };
        let corner = ui.available_rect_before_wrap().shrink(12.0).right_top();
        let changes = settings.show(ui.ctx(), corner, history.current());
        changes.maze.into_iter().for_each(|maze| self.tasks.apply_edit(history, Ok(maze), ui_state));
        if let Some((size, anchor)) = changes.resize {
            self.tasks.run_edit(history, ui_state, move |maze| maze.with_size(size.as_ivec2(), anchor));
        }
        // A slider drag or a typed title is a single undo step.
        if !ui.ctx().text_edit_focused() && !ui.input(|input| input.pointer.any_down()) {
            history.end_stroke();
        }
        self.settings.take_if(|settings| !settings.is_open);
    }
}
