//! The Objects section: the node tree, which lays out only its visible rows, and the selection's statistics.

use egui::{Atom, Button, Checkbox, Color32, Frame, Label, RichText, ScrollArea, Sense, TextEdit, Ui, vec2};
use glam::Vec3;
use image::RgbaImage;
use image::imageops::sample_nearest;

use super::widgets::{ROW_HEIGHT, paint_expander, show_row};
use crate::cost::format::{format_count, format_integer, sanitize_text};
use crate::scene::{Material, ToneMapping, srgb_from_linear};
use crate::viewer::scene::SceneMode;
use crate::viewer::scene::selection::Selection;
use crate::viewer::scene::visibility::ObjectVisibility;
use crate::viewer::theme;

/// In points, per level.
const INDENT_WIDTH: f32 = 12.0;
/// In points. Deeper levels are not indented further than leaves this much for the row.
const MIN_ROW_WIDTH: f32 = 150.0;
const MAX_LISTED_MATERIALS: usize = 6;

impl SceneMode {
    pub(super) fn show_objects_section(&mut self, ui: &mut Ui) {
        let hint = format!("Search {}", format_count(self.hierarchy.object_count as u64, "object"));
        let field = TextEdit::singleline(&mut self.panel.tree.search_text).hint_text(hint).margin(4.0);
        if ui.add(field.desired_width(f32::INFINITY)).changed() {
            self.panel.tree.invalidate_rows();
        }
        let frame = Frame::new().fill(ui.visuals().extreme_bg_color).corner_radius(4).inner_margin(3);
        frame.show(ui, |ui| self.show_tree(ui));
        self.show_object_buttons(ui);
        if !self.selection.nodes.is_empty() {
            self.show_selection_statistics(ui);
        }
    }

    fn show_tree(&mut self, ui: &mut Ui) {
        let (scene, hierarchy, tree) = (&self.prepared_scene, &self.hierarchy, &mut self.panel.tree);
        let max_height = (0.4 * ui.ctx().content_rect().height() / ROW_HEIGHT).floor().max(4.0) * ROW_HEIGHT;
        let mut area = ScrollArea::vertical()
            .auto_shrink([false, true])
            .max_height(max_height)
            .min_scrolled_height(max_height);
        if let Some(row_index) = tree.reveal_node(scene, hierarchy) {
            let last_row_offset =
                tree.get_or_list_rows(scene, hierarchy).len() as f32 * ROW_HEIGHT - max_height;
            let centered_offset = (row_index as f32 + 0.5) * ROW_HEIGHT - max_height / 2.0;
            area = area.vertical_scroll_offset(centered_offset.min(last_row_offset).max(0.0));
        }
        let row_count = tree.get_or_list_rows(scene, hierarchy).len();
        ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
        (ui.spacing_mut().interact_size.y, ui.spacing_mut().button_padding.x) = (ROW_HEIGHT, 4.0);
        area.show_rows(ui, ROW_HEIGHT, row_count, |ui, range| {
            let nodes =
                self.panel.tree.get_or_list_rows(&self.prepared_scene, &self.hierarchy)[range].to_vec();
            nodes.into_iter().for_each(|node| _ = ui.horizontal(|ui| self.show_tree_row(ui, node)));
        });
        if row_count == 0 {
            ui.weak("No objects found");
        }
    }

    fn show_tree_row(&mut self, ui: &mut Ui, node: usize) {
        let indent = self.hierarchy.nodes[node].depth as f32 * INDENT_WIDTH;
        ui.add_space(indent.min(ui.available_width() - MIN_ROW_WIDTH));
        if self.hierarchy.nodes.len() > 1 && !self.prepared_scene.nodes.is_empty() {
            self.show_expander(ui, node);
        }
        let visibility = self.visibility.get_common_visibility(self.hierarchy.get_subtree(node));
        let mut is_visible = visibility != Some(false);
        if ui.add(Checkbox::new(&mut is_visible, "").indeterminate(visibility.is_none())).changed() {
            self.toggle_subtrees(&[node]);
        }
        let name = RichText::new(sanitize_text(self.hierarchy.get_name(&self.prepared_scene, node)));
        let button = Button::selectable(
            self.selection.contains(node),
            (if is_visible { name } else { name.weak() }, Atom::grow()),
        );
        let mut response = ui.add(button.truncate().min_size(vec2(ui.available_width(), 0.0)));
        if response.intrinsic_size().is_some_and(|size| size.x > response.rect.width() + 1.0) {
            response =
                response.on_hover_text(sanitize_text(self.hierarchy.get_name(&self.prepared_scene, node)));
        }
        if response.clicked() && ui.input(|input| input.modifiers.command || input.modifiers.shift) {
            self.selection.toggle_node(node);
        } else if response.double_clicked() {
            self.selection = Selection::from_nodes([node]);
            self.frame_selection();
        } else if response.clicked() {
            self.selection = Selection::from_nodes((self.selection.nodes != [node]).then_some(node));
        }
    }

    /// With Shift, a click applies to the whole subtree.
    fn show_expander(&mut self, ui: &mut Ui, node: usize) {
        let (subtree, tree) = (self.hierarchy.get_subtree(node), &mut self.panel.tree);
        let (rect, response) = ui.allocate_exact_size(vec2(INDENT_WIDTH + 2.0, ROW_HEIGHT), Sense::CLICK);
        if subtree.len() == 1 || tree.is_searching() {
            return;
        }
        if response.clicked() {
            let count = if ui.input(|input| input.modifiers.shift) { subtree.len() } else { 1 };
            tree.set_expanded(subtree.take(count), !tree.is_expanded(node));
        }
        paint_expander(ui, rect.center(), tree.is_expanded(node), response);
    }

    fn show_object_buttons(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.x = 4.0;
        ui.columns_const(|[frame, isolate, show_all]| {
            let show_button = |ui: &mut Ui, is_enabled, label, tooltip| {
                let button =
                    ui.vertical_centered_justified(|ui| ui.add_enabled(is_enabled, Button::new(label)));
                button.inner.on_hover_text(tooltip).clicked()
            };
            if show_button(frame, true, "Frame", "Frame the selection, or all objects   .") {
                self.frame_selection();
            }
            if show_button(
                isolate,
                !self.selection.nodes.is_empty(),
                "Isolate",
                "Show only the selection   I",
            ) {
                self.set_visibility(self.build_isolated_visibility());
            }
            if show_button(show_all, self.visibility.hidden_count() > 0, "Show all", "Show all objects   U") {
                self.set_visibility(ObjectVisibility::default());
            }
        });
    }

    fn show_selection_statistics(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let statistics = self.get_or_compute_statistics();
        let [point_count, segment_count] = statistics.element_counts;
        let other_rows = [
            ("Points", point_count),
            ("Line segments", segment_count),
            ("Other shapes", statistics.shape_count),
        ];
        if statistics.triangle_count > 0 || other_rows.iter().all(|&(_, count)| count == 0) {
            show_row(ui, "Triangles", |ui| ui.label(format_integer(statistics.triangle_count)));
        }
        for (label, count) in other_rows.into_iter().filter(|&(_, count)| count > 0) {
            show_row(ui, label, |ui| ui.label(format_integer(count)));
        }
        let materials = statistics.materials.iter().copied().take(MAX_LISTED_MATERIALS);
        let (material_count, materials) = (statistics.materials.len(), Vec::from_iter(materials));
        let mut label = if material_count == 1 { "Material" } else { "Materials" };
        for material in materials {
            let scene = &self.prepared_scene;
            show_row(ui, std::mem::take(&mut label), |ui| {
                show_material(ui, &scene.materials[material], scene.tone_mapping)
            });
        }
        if material_count > MAX_LISTED_MATERIALS {
            show_row(ui, "", |ui| ui.weak(format!("and {} more", material_count - MAX_LISTED_MATERIALS)));
        }
    }
}

/// Shows a swatch of the base color, and the name.
fn show_material(ui: &mut Ui, material: &Material, tone_mapping: ToneMapping) {
    let texture_color =
        material.color_map.as_ref().map_or(Vec3::ONE, |binding| estimate_mean_color(binding.texture.image()));
    let encoded_color = match tone_mapping {
        ToneMapping::Clamp => material.color,
        _ => srgb_from_linear(material.color),
    };
    let [red, green, blue] = (255.0 * encoded_color * texture_color).to_array().map(|channel| channel as u8);
    let (rect, _) = ui.allocate_exact_size(egui::Vec2::splat(12.0), Sense::hover());
    ui.painter().rect(
        rect,
        3,
        Color32::from_rgb(red, green, blue),
        (1.0, theme::BORDER),
        egui::StrokeKind::Outside,
    );
    ui.add(Label::new(sanitize_text(&material.name)).truncate());
}

/// Averages a grid of texels, from 0 to 1.
fn estimate_mean_color(image: &RgbaImage) -> Vec3 {
    const GRID_SIZE: u16 = 13;
    let to_uv = |cell: u16| (f32::from(cell) + 0.5) / f32::from(GRID_SIZE);
    let texels = (0..GRID_SIZE.pow(2))
        .filter_map(|index| sample_nearest(image, to_uv(index % GRID_SIZE), to_uv(index / GRID_SIZE)));
    let sum: Vec3 = texels.map(|texel| Vec3::from_slice(&texel.0.map(f32::from))).sum();
    sum / (255.0 * f32::from(GRID_SIZE.pow(2)))
}
