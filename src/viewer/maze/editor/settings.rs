//! The dialog for maze-wide settings: title, fog, sky and size.

use egui::{Align2, Context, Grid, Pos2, Slider, TextEdit, Ui, Window};
use glam::{UVec2, Vec2};

use super::super::generator_dialog::{show_labeled_row, show_size_fields, validate_size};
use super::toolbar::show_color_field;
use crate::maze::{DEFAULT_FOG, Maze};

/// Holds only the pending resize. The other fields edit the maze directly.
pub(crate) struct SettingsDialog {
    size: [u32; 2],
    anchor: Vec2,
    pub is_open: bool,
}

#[derive(Default)]
pub(crate) struct SettingsChanges {
    pub maze: Option<Maze>,
    /// The new size and the anchor.
    pub resize: Option<(UVec2, Vec2)>,
}

impl SettingsDialog {
    pub(crate) fn new(maze: &Maze) -> Self {
        Self { size: maze.grid.size().as_uvec2().into(), anchor: Vec2::ZERO, is_open: true }
    }

    pub(crate) fn show(&mut self, context: &Context, corner: Pos2, maze: &Maze) -> SettingsChanges {
        let (mut is_open, mut changes) = (true, SettingsChanges::default());
        let window = Window::new("Maze settings").open(&mut is_open).collapsible(false).resizable(false);
        window.pivot(Align2::RIGHT_TOP).default_pos(corner).show(context, |ui| {
            Grid::new("maze settings").spacing([16.0, 8.0]).show(ui, |ui| {
                changes.maze = show_appearance_fields(ui, maze);
                show_labeled_row(ui, "Size", |ui| show_size_fields(ui, &mut self.size, 1));
                show_labeled_row(ui, "Anchor", |ui| self.show_anchor_selector(ui));
            });
            let can_resize =
                validate_size(ui, self.size) && UVec2::from(self.size) != maze.grid.size().as_uvec2();
            let is_resize_clicked = ui.add_enabled(can_resize, egui::Button::new("Resize")).clicked();
            changes.resize = is_resize_clicked.then_some((self.size.into(), self.anchor));
        });
        self.is_open = is_open;
        changes
    }

    fn show_anchor_selector(&mut self, ui: &mut Ui) {
        for (name, anchor) in [("top left", 0.0), ("center", 0.5), ("bottom right", 1.0)] {
            ui.selectable_value(&mut self.anchor, Vec2::splat(anchor), name);
        }
    }
}

/// Returns the modified maze if the title, fog or sky changed.
fn show_appearance_fields(ui: &mut Ui, maze: &Maze) -> Option<Maze> {
    let (mut title, mut fog, mut sky) = (maze.title.clone(), maze.fog, maze.sky);
    let mut title_text = title.clone().unwrap_or_default();
    if show_labeled_row(ui, "Title", |ui| {
        ui.add(TextEdit::singleline(&mut title_text).char_limit(80)).changed()
    }) {
        title = (!title_text.is_empty()).then_some(title_text);
    }
    show_labeled_row(ui, "Fog", |ui| {
        if ui.checkbox(&mut fog.is_some(), "").changed() {
            fog = fog.is_none().then_some(DEFAULT_FOG);
        }
        if let Some(fog) = &mut fog {
            show_color_field(ui, &mut fog.color);
            let distance_slider = Slider::new(&mut fog.half_distance, 1.0..=100.0).logarithmic(true);
            ui.add(distance_slider.clamping(egui::SliderClamping::Edits))
                .on_hover_text("The distance at which the fog is 50% opaque");
        }
    });
    show_labeled_row(ui, "Sky", |ui| sky.iter_mut().for_each(|color| show_color_field(ui, color)));
    ((&title, fog, sky) != (&maze.title, maze.fog, maze.sky)).then(|| Maze {
        title,
        fog,
        sky,
        ..maze.clone()
    })
}
