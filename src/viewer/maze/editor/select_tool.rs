//! The editor's selection: selecting a rectangle, moving it, and the clipboard.

use std::sync::{Arc, Weak};

use egui::{Key, Painter, StrokeKind};
use glam::IVec2;

use super::super::map_view::MapTransform;
use super::grid_view::Stroke;
use super::tasks::EditorTasks;
use crate::maze::edit::{Brush, History, Region, Selection};
use crate::maze::{CellRect, Maze};
use crate::viewer::actions::{Action, Actions};
use crate::viewer::state::UiState;
use crate::viewer::theme;

const NUDGES: [(&str, Key, IVec2); 4] = [
    ("Move left", Key::ArrowLeft, IVec2::NEG_X),
    ("Move right", Key::ArrowRight, IVec2::X),
    ("Move up", Key::ArrowUp, IVec2::NEG_Y),
    ("Move down", Key::ArrowDown, IVec2::Y),
];

#[derive(Default)]
pub(super) struct SelectTool {
    rect: Option<CellRect>,
    floating: Option<FloatingRegion>,
    /// The selection's top left cell when the current drag began inside it.
    drag_origin: Option<IVec2>,
    /// The selection of each version of the maze that a move or a paste started from or produced, oldest first.
    past_selections: Vec<(Weak<Maze>, CellRect)>,
    /// The cell under the pointer, where a paste goes.
    pub hovered_cell: Option<IVec2>,
}

/// A region that was moved or pasted. Moving it again uncovers the cells below it.
struct FloatingRegion {
    region: Region,
    background: Arc<Maze>,
    /// Whether the start moves with the region.
    has_start: bool,
    /// The maze with the region at `corner`. After any other edit, the region is part of the maze.
    result: Weak<Maze>,
    corner: IVec2,
}

/// What an edit needs besides the selection.
pub(super) struct EditContext<'a> {
    pub history: &'a mut History,
    pub tasks: &'a mut EditorTasks,
    pub ui_state: &'a mut UiState,
}

impl SelectTool {
    pub(super) fn clear_selection(&mut self) {
        (self.rect, self.floating) = (None, None);
    }

    /// The selected cells that are in the grid.
    pub(super) fn get_rect(&self, maze: &Maze) -> Option<CellRect> {
        let rect = self.rect?.intersect(CellRect::from_size(maze.grid.size()));
        (rect.size().min_element() > 0).then_some(rect)
    }

    /// Makes the selection follow its cells through an undo or redo.
    pub(super) fn restore_selection(&mut self, maze: &Arc<Maze>) {
        let past_selection =
            self.past_selections.iter().rfind(|(version, _)| version.as_ptr() == Arc::as_ptr(maze));
        self.rect = past_selection.map(|&(_, rect)| rect).or(self.rect);
    }

    /// Returns whether an action has selected cells.
    pub(super) fn register_actions(&mut self, actions: &mut Actions, context: &mut EditContext) -> bool {
        let maze = context.history.current().clone();
        let rect = self.get_rect(&maze);
        let build_action = |label| Action::new("Edit", label).with_enabled(rect.is_some());
        let is_cut = actions.add(build_action("Cut").with_command_key(Key::X).with_separator());
        let is_copy = actions.add(build_action("Copy").with_command_key(Key::C));
        let can_paste = context.ui_state.maze_preferences.clipboard.is_some();
        let is_paste = actions.add(build_action("Paste").with_command_key(Key::V).with_enabled(can_paste));
        let is_delete = actions.add(build_action("Delete").with_key(Key::Delete).with_key(Key::Backspace));
        let is_select_all =
            actions.add(build_action("Select all").with_command_key(Key::A).with_enabled(true));
        if actions.add(build_action("Select nothing").with_key(Key::Escape)) {
            self.clear_selection();
        }
        for (label, key, offset) in NUDGES {
            let action =
                build_action(label).with_command_key(key).with_repeat().with_submenu("Move the selection");
            if let Some(rect) = actions.add(action).then_some(self.rect).flatten() {
                self.move_selection(rect.min + offset, false, context);
                context.history.end_stroke();
            }
        }
        if let Some(rect) = rect.filter(|_| is_cut || is_copy) {
            context.ui_state.maze_preferences.clipboard = Some(Region { maze: maze.clone(), rect });
            let verb = if is_cut { "Cut" } else { "Copied" };
            context.ui_state.notifications.show_toast(format!(
                "{verb} {}×{} cells",
                rect.size().x,
                rect.size().y
            ));
        }
        if let Some(rect) = rect.filter(|_| is_cut || is_delete) {
            self.erase_selection(rect, context);
        }
        if is_paste {
            self.paste_clipboard(context);
        }
        if is_select_all {
            (self.rect, self.floating) = (Some(CellRect::from_size(maze.grid.size())), None);
        }
        is_paste || is_select_all
    }

    /// A drag that begins inside the selection moves it, and any other selects.
    pub(super) fn apply_stroke(&mut self, stroke: Stroke, context: &mut EditContext) {
        let is_stationary = stroke.from == stroke.to && stroke.previous == stroke.to;
        if is_stationary && !stroke.is_finished {
            self.drag_origin = self.rect.filter(|rect| rect.contains(stroke.from)).map(|rect| rect.min);
        }
        match self.drag_origin {
            Some(origin) if stroke.previous != stroke.to => {
                let is_copy = stroke.is_copying && !context.history.is_in_stroke();
                self.move_selection(origin + stroke.to - stroke.from, is_copy, context);
            }
            Some(_) => {}
            None => {
                self.clear_selection();
                self.rect = Some(CellRect::from_corners(stroke.from, stroke.to));
                self.rect = self.get_rect(context.history.current());
            }
        }
    }

    pub(super) fn draw_selection(&self, painter: &Painter, transform: &MapTransform, maze: &Maze) {
        let Some(rect) = self.get_rect(maze) else { return };
        let screen_rect = transform.cells_to_screen_rect(rect);
        painter.rect(
            screen_rect,
            0,
            theme::ACCENT.gamma_multiply(0.2),
            (2.0, theme::ACCENT),
            StrokeKind::Outside,
        );
    }

    fn take_floating(&mut self, maze: &Arc<Maze>) -> Option<FloatingRegion> {
        self.floating.take().filter(|floating| floating.result.as_ptr() == Arc::as_ptr(maze))
    }

    fn erase_selection(&mut self, rect: CellRect, context: &mut EditContext) {
        let EditContext { history, tasks, ui_state } = context;
        match self.take_floating(history.current()) {
            Some(floating) => tasks.apply_edit(history, Ok(Maze::clone(&floating.background)), ui_state),
            None => tasks.paint_selection(history, Brush::Erase, Selection::FilledRect(rect), ui_state),
        }
        history.end_stroke();
    }

    /// Pastes at the pointer, or else at the selection, or else where the region was copied.
    fn paste_clipboard(&mut self, context: &mut EditContext) {
        let Some(region) = context.ui_state.maze_preferences.clipboard.clone() else { return };
        let corner = self.hovered_cell.or(self.rect.map(|rect| rect.min)).unwrap_or(region.rect.min);
        let background = context.history.current().clone();
        self.drop_region(FloatingRegion::new(region, background, false), corner, context);
        context.history.end_stroke();
    }

    /// With `is_copy`, the selected cells also stay where they are.
    fn move_selection(&mut self, corner: IVec2, is_copy: bool, context: &mut EditContext) {
        let maze = context.history.current().clone();
        let Some(rect) = self.get_rect(&maze) else { return };
        let region = Region { maze: maze.clone(), rect };
        let floating = match self.take_floating(&maze) {
            _ if is_copy => FloatingRegion::new(region, maze, false),
            Some(floating) => floating,
            None => match region.erase_source() {
                Ok(background) => {
                    FloatingRegion::new(region, Arc::new(background), rect.contains(maze.start_cell()))
                }
                Err(error) => return context.tasks.apply_edit(context.history, Err(error), context.ui_state),
            },
        };
        self.drop_region(floating, corner, context);
    }

    fn drop_region(&mut self, floating: FloatingRegion, corner: IVec2, context: &mut EditContext) {
        let EditContext { history, tasks, ui_state } = context;
        let FloatingRegion { region, background, has_start, .. } = &floating;
        let target = region.compute_target(background, corner);
        if floating.result.as_ptr() == Arc::as_ptr(history.current()) && floating.corner == target.min {
            self.floating = Some(floating);
            return;
        }
        let result = background.with_region_pasted(region, target.min).map(|mut maze| {
            if *has_start {
                maze.start.position += (target.min - region.rect.min).as_vec2();
            }
            maze
        });
        let (is_applied, previous) =
            (result.is_ok() && !tasks.is_editing(), Arc::downgrade(history.current()));
        tasks.apply_edit(history, result, ui_state);
        if is_applied {
            let result = Arc::downgrade(history.current());
            self.past_selections.retain(|(version, _)| version.strong_count() > 0);
            self.past_selections.extend(self.rect.map(|rect| (previous, rect)));
            self.past_selections.push((result.clone(), target));
            (self.rect, self.floating) =
                (Some(target), Some(FloatingRegion { result, corner: target.min, ..floating }));
        }
    }
}

impl FloatingRegion {
    fn new(region: Region, background: Arc<Maze>, has_start: bool) -> Self {
        Self { corner: region.rect.min, region, background, has_start, result: Weak::new() }
    }
}
