//! The probe's table: one row per ray, of which only the rows in view are laid out.

use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align2, Color32, FontId, Label, Rect, RichText, ScrollArea, Sense, Shape, Sides, TextFormat, Ui, Vec2,
    pos2, vec2,
};
use glam::Vec3;

use super::ray_tree::{RayRow, RayTree};
use crate::cost::format::{format_count, format_integer, format_percent};
use crate::cost::{Probe, RayRecord};
use crate::frame::RayKind;
use crate::viewer::{request_update, theme};

/// All lengths are in points.
const ROW_HEIGHT: f32 = 20.0;
const FONT_SIZE: f32 = 12.5;
const MAX_INDENT_STEP: f32 = 12.0;
const EXPANDER_WIDTH: f32 = 14.0;
const SCROLL_BAR_WIDTH: f32 = 10.0;
/// The numeric columns from right to left: the header, its tooltip and the width.
const COLUMNS: [(&str, &str, f32); 3] = [
    ("Subtree", "The cost of the ray and of the rays indented below it", 58.0),
    ("Self", "The cost of the ray alone", 44.0),
    ("Throughput", "The fraction of the ray's radiance that reaches the pixel", 74.0),
];
/// A narrower table has no throughput column.
const MIN_FULL_WIDTH: f32 = 360.0;
const DETAILS_HEIGHT: f32 = 52.0;
/// A shorter table has no details below it.
const MIN_HEIGHT_WITH_DETAILS: f32 = 260.0;
const BAR_COLOR: Color32 = Color32::from_rgb(104, 46, 44);

#[derive(Default)]
pub(super) struct ProbeTable {
    tree: RayTree,
    /// Indices into `tree.rows`.
    hovered_row: Option<usize>,
    selected_row: Option<usize>,
    /// False until the first `show`, which scrolls to the top.
    was_shown: bool,
    /// Whether the highlighted ray is described below the table. Otherwise a truncated row has a tooltip.
    has_details: bool,
}

impl ProbeTable {
    pub(super) fn new(probe: &Probe) -> Self {
        Self { tree: RayTree::from_probe(probe), ..Self::default() }
    }

    fn highlighted_row(&self) -> Option<&RayRow> {
        self.hovered_row.or(self.selected_row).map(|index| &self.tree.rows[index])
    }

    /// The index in `Probe::rays` of the hovered ray, or else of the selected one.
    pub(super) fn highlighted_ray(&self) -> Option<usize> {
        self.highlighted_row().map(|row| row.ray_index)
    }

    /// Yields the indices in `Probe::rays` of the rays below the highlighted one.
    pub(super) fn iter_highlighted_descendants(&self) -> impl Iterator<Item = usize> {
        let row_indices = self.highlighted_row().map_or(0..0, |row| row.descendants.clone());
        self.tree.rows[row_indices].iter().map(|row| row.ray_index)
    }

    /// `probe` must be the one that the table was created from. Returns whether the user closed the table.
    pub(super) fn show(&mut self, ui: &mut Ui, probe: Option<&Probe>, is_measuring: bool) -> bool {
        self.has_details = ui.available_height() >= MIN_HEIGHT_WITH_DETAILS;
        let details_height = if self.has_details { DETAILS_HEIGHT } else { 0.0 };
        ui.spacing_mut().item_spacing = vec2(6.0, 2.0);
        let should_close = self.show_title(ui, probe.filter(|_| !is_measuring));
        let Some(probe) = probe else { return should_close };
        let cells = Some(probe.cells.len() as u64).filter(|&cell_count| cell_count > 0);
        let cells =
            cells.map(|count| format!("; {} traversed", format_count(count, "cell"))).unwrap_or_default();
        ui.add(Label::new(RichText::new(probe.format_summary() + &cells).small().weak()).truncate());

        ui.spacing_mut().item_spacing.y = 0.0;
        // The rows leave a margin for the scroll bar, so that they stay aligned with the header.
        ui.spacing_mut().scroll.floating_allocated_width = 0.0;
        show_header(ui);
        let height = (ui.available_height() - details_height).max(ROW_HEIGHT);
        self.show_rows(ui, probe, height);
        if self.has_details {
            ui.separator();
            show_details(ui, self.highlighted_ray().map(|index| &probe.rays[index]));
        }
        should_close
    }

    /// Returns whether the close button was clicked.
    fn show_title(&mut self, ui: &mut Ui, probe: Option<&Probe>) -> bool {
        let show_pixel = |ui: &mut Ui| match probe {
            Some(&Probe { pixel: [x, y], color: [red, green, blue], .. }) => {
                let (swatch, _) = ui.allocate_exact_size(Vec2::splat(14.0), Sense::hover());
                ui.painter().rect_filled(swatch, 3.0, Color32::from_rgb(red, green, blue));
                ui.label(format!("Pixel {x}, {y}"));
            }
            None => _ = ui.label("Probing…"),
        };
        let show_buttons = |ui: &mut Ui| {
            ui.spacing_mut().button_padding.x = 5.0;
            let should_close = ui.small_button("Close").on_hover_text("Esc").clicked();
            let row_count = self.tree.rows.len();
            let should_fold = self.tree.visible_rows.len() == row_count;
            if self.tree.max_indent > 0
                && ui.small_button(if should_fold { "Fold all" } else { "Unfold all" }).clicked()
            {
                self.tree.set_folded(0..row_count, should_fold);
                request_update(ui.ctx());
            }
            should_close
        };
        Sides::new().shrink_left().truncate().show(ui, show_pixel, show_buttons).1
    }

    fn show_rows(&mut self, ui: &mut Ui, probe: &Probe, height: f32) {
        let mut scroll_area =
            ScrollArea::vertical().auto_shrink(false).min_scrolled_height(height).max_height(height);
        if !std::mem::replace(&mut self.was_shown, true) {
            scroll_area = scroll_area.vertical_scroll_offset(0.0);
        }
        self.hovered_row = None;
        scroll_area.show_rows(ui, ROW_HEIGHT, self.tree.visible_rows.len(), |ui, range| {
            // Copied, because a click can fold rows.
            for row_index in Vec::from(&self.tree.visible_rows[range]) {
                self.show_row(ui, probe, row_index);
            }
        });
    }

    fn show_row(&mut self, ui: &mut Ui, probe: &Probe, row_index: usize) {
        let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
        let (row, is_selected) = (&self.tree.rows[row_index], self.selected_row == Some(row_index));
        if response.hovered() {
            self.hovered_row = Some(row_index);
        }
        if is_selected || response.hovered() {
            let fill = if is_selected { ui.visuals().selection.bg_fill } else { theme::SECTION_BACKGROUND };
            ui.painter().rect_filled(rect, 2.0, fill);
        }
        let ray = &probe.rays[row.ray_index];
        let (name_rect, cell_rects) = split_columns(rect);
        let bar = cell_rects[0].shrink2(vec2(0.0, 2.0)).with_min_x(cell_rects[0].left() + 4.0);
        let fraction = row.subtree_cost as f32 / self.tree.total_cost.max(1) as f32;
        ui.painter().rect_filled(bar.with_min_x(bar.right() - bar.width() * fraction), 2.0, BAR_COLOR);
        let cells = [
            (format_integer(row.subtree_cost), theme::TEXT),
            (format_integer(ray.cost), theme::TEXT),
            (format!("{:.3}", ray.weight), theme::WEAK_TEXT),
        ];
        cell_rects.iter().zip(cells).for_each(|(&rect, (text, color))| draw_cell(ui, rect, text, color));

        // A deep tree is indented by at most a third of the column.
        let indent_step = MAX_INDENT_STEP.min(name_rect.width() / 3.0 / self.tree.max_indent.max(1) as f32);
        let expander = Rect::from_min_size(
            rect.min + vec2(indent_step * row.indent as f32, 0.0),
            vec2(EXPANDER_WIDTH, ROW_HEIGHT),
        );
        let is_truncated = draw_ray_name(ui, name_rect.with_min_x(expander.right()), ray, row);
        let has_children = !row.descendants.is_empty();
        if has_children {
            let rotation = if row.is_folded { -std::f32::consts::FRAC_PI_2 } else { 0.0 };
            let icon = Rect::from_center_size(expander.center(), vec2(8.0, 5.0));
            ui.painter().add(Shape::rotated_triangle(icon, rotation, theme::WEAK_TEXT));
        }
        if is_truncated && !self.has_details {
            response.clone().on_hover_text(format_ray(ray));
        }
        if response.clicked() {
            if has_children && response.interact_pointer_pos().is_some_and(|point| point.x < expander.right())
            {
                self.tree.toggle_fold(row_index, ui.input(|input| input.modifiers.shift));
            } else {
                self.selected_row = Some(row_index).filter(|_| !is_selected);
            }
            request_update(ui.ctx());
        }
    }
}

pub(super) fn get_ray_color(ray: &RayRecord) -> Color32 {
    match ray.kind {
        RayKind::Camera => Color32::WHITE,
        RayKind::Continued => Color32::from_rgb(150, 240, 130),
        RayKind::Reflected => Color32::from_rgb(90, 220, 255),
        RayKind::Scattered => Color32::from_rgb(255, 170, 70),
        RayKind::Refracted => Color32::from_rgb(235, 140, 255),
        RayKind::Shadow { transmittance, .. } if transmittance == Vec3::ZERO => {
            Color32::from_rgb(255, 130, 110)
        }
        RayKind::Shadow { .. } => Color32::from_rgb(255, 225, 90),
    }
}

/// Returns the cell of the ray's name, and those of the `COLUMNS` that fit in `row`.
fn split_columns(row: Rect) -> (Rect, Vec<Rect>) {
    let column_count = COLUMNS.len() - usize::from(row.width() < MIN_FULL_WIDTH);
    let mut name_rect = row.with_max_x(row.right() - SCROLL_BAR_WIDTH);
    let split_cell = |&(.., width): &(_, _, f32)| {
        let cell;
        (name_rect, cell) = name_rect.split_left_right_at_x(name_rect.right() - width);
        cell
    };
    let cell_rects = COLUMNS[..column_count].iter().map(split_cell).collect();
    (name_rect, cell_rects)
}

fn show_header(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT + 2.0), Sense::hover());
    ui.painter().rect_filled(rect, 2.0, theme::SECTION_BACKGROUND);
    let position = rect.left_center() + vec2(EXPANDER_WIDTH, 0.0);
    ui.painter().text(position, Align2::LEFT_CENTER, "Ray", FontId::proportional(FONT_SIZE), theme::TEXT);
    for (cell_rect, (title, tooltip, _)) in split_columns(rect).1.into_iter().zip(COLUMNS) {
        draw_cell(ui, cell_rect, title.into(), theme::TEXT);
        ui.interact(cell_rect, ui.scope_id().with(title), Sense::hover()).on_hover_text(tooltip);
    }
}

fn draw_cell(ui: &Ui, rect: Rect, text: String, color: Color32) {
    let position = rect.right_center() - vec2(3.0, 0.0);
    ui.painter().text(position, Align2::RIGHT_CENTER, text, FontId::proportional(FONT_SIZE), color);
}

/// Returns whether the text is truncated.
fn draw_ray_name(ui: &Ui, rect: Rect, ray: &RayRecord, row: &RayRow) -> bool {
    let mut job =
        LayoutJob { wrap: TextWrapping::truncate_at_width(rect.width().max(0.0)), ..Default::default() };
    let create_format = |color| TextFormat::simple(FontId::proportional(FONT_SIZE), color);
    job.append(ray.kind_label(), 0.0, create_format(get_ray_color(ray)));
    if row.is_folded {
        job.append(
            &format!(" +{}", format_integer(row.descendants.len() as u64)),
            0.0,
            create_format(theme::ACCENT),
        );
    }
    job.append(&format!(" {}", ray.format_outcome()), 2.0, create_format(theme::TEXT));
    let galley = ui.painter().layout_job(job);
    ui.painter().galley(
        pos2(rect.left(), rect.center().y - galley.size().y / 2.0),
        galley.clone(),
        theme::TEXT,
    );
    galley.elided
}

fn format_ray(ray: &RayRecord) -> String {
    format!("{} ray: {}", ray.kind_label(), ray.format_outcome())
}

/// Shows what a row may have truncated or omitted.
fn show_details(ui: &mut Ui, ray: Option<&RayRecord>) {
    let Some(ray) = ray else {
        ui.label(RichText::new("Hover over a ray to highlight it, or click to select it.").small().weak());
        return;
    };
    let length = ray.length.map(|length| format!(", length {length:.3}")).unwrap_or_default();
    let throughput = format_percent(ray.weight.into());
    let visits = Some(ray.nodes.len() as u64).filter(|&count| count > 0);
    let visits = visits.map(|count| format!(", {}", format_count(count, "node visit"))).unwrap_or_default();
    ui.add(
        Label::new(
            RichText::new(format!("Depth {}{visits}, throughput {throughput}{length}", ray.depth))
                .small()
                .weak(),
        )
        .truncate(),
    );
    ui.small(format_ray(ray));
}
