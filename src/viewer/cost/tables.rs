//! The cost panel's tabs, and its blame tables with bar charts.

use std::collections::HashSet;

use egui::{
    Align2, Color32, FontId, Label, Rect, RichText, ScrollArea, Sense, Shape, Ui, UiBuilder, pos2, vec2,
};

use crate::cost::format::{format_integer, format_percent, format_rounded, sanitize_text};
use crate::cost::{Blame, Report, Row};
use crate::viewer::theme;

const ROW_HEIGHT: f32 = 22.0;
const COLUMN_WIDTH: f32 = 68.0;
const INDENT: f32 = 16.0;
const BAR_COLOR: Color32 = Color32::from_rgb(104, 46, 44);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Page {
    #[default]
    Objects,
    Materials,
    Lights,
    Bvh,
    Advice,
}

/// Rows are identified by name, which is stable across measurements.
#[derive(Default)]
pub(crate) struct Tables {
    pub page: Page,
    expanded_rows: HashSet<String>,
    selection: Option<(Page, String, bool)>,
}

/// A displayed row, and whether it is a member of the group above it.
type TableRow<'a> = (&'a Row, bool);

fn get_page_rows(blame: &Blame, page: Page) -> &[Row] {
    if page == Page::Materials { &blame.materials } else { &blame.objects }
}

impl Tables {
    pub(crate) fn show_tabs(&mut self, ui: &mut Ui) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            let pages = [Page::Objects, Page::Materials, Page::Lights, Page::Bvh, Page::Advice];
            for (page, name) in pages.into_iter().zip(["Objects", "Materials", "Lights", "BVH", "Advice"]) {
                ui.selectable_value(&mut self.page, page, name);
            }
        });
        ui.separator();
    }

    pub(crate) fn find_selected_row<'a>(&self, blame: &'a Blame) -> Option<&'a Row> {
        let (page, name, is_member) = self.selection.as_ref()?;
        let get_searched_rows =
            |row: &'a Row| if *is_member { &row.members[..] } else { std::slice::from_ref(row) };
        get_page_rows(blame, *page).iter().flat_map(get_searched_rows).find(|row| row.name == *name)
    }

    /// Returns whether the selection changed.
    pub(crate) fn show(&mut self, ui: &mut Ui, report: &Report) -> bool {
        ui.spacing_mut().item_spacing.y = 0.0;
        // The rows leave a margin for the scroll bar, so that they stay aligned with the header.
        ui.spacing_mut().scroll.floating_allocated_width = 0.0;
        if self.page == Page::Lights {
            show_light_table(ui, report);
            return false;
        }
        show_header(ui, ["self", "secondary"]).on_hover_text(
            "Self cost: the work in its geometry, for any ray.\nSecondary-ray cost: the rays spawned at its surface.",
        );
        let mut table_rows: Vec<TableRow> = Vec::new();
        for row in get_page_rows(&report.blame, self.page) {
            table_rows.push((row, false));
            table_rows.extend(
                row.members
                    .iter()
                    .filter(|_| self.expanded_rows.contains(&row.name))
                    .map(|member| (member, true)),
            );
        }
        let previous_selection = self.selection.clone();
        ScrollArea::vertical().auto_shrink(false).show_rows(
            ui,
            ROW_HEIGHT,
            table_rows.len(),
            |ui, visible_range| {
                table_rows[visible_range].iter().for_each(|&table_row| self.show_row(ui, table_row, report));
            },
        );
        self.selection != previous_selection
    }

    fn show_row(&mut self, ui: &mut Ui, (row, is_member): TableRow, report: &Report) {
        let key = (self.page, row.name.clone(), is_member);
        let is_selected = self.selection.as_ref() == Some(&key);
        let copy_count_text =
            (row.copy_count > 1).then(|| format!("×{}", format_integer(row.copy_count as u64)));
        let notes: Vec<String> = copy_count_text
            .into_iter()
            .chain(row.line.map(|line| format!("line {line}")))
            .chain(row.model.clone())
            .collect();
        let indent = INDENT * f32::from(1 + u8::from(is_member));
        let response = show_cost_bar(
            ui,
            row.share,
            is_selected,
            [format_percent(row.share), format_percent(row.secondary_ray_fraction)],
        );
        show_row_name(ui, response.rect, indent, &row.name, &notes.join(", "));
        let expander_rect = Rect::from_min_size(response.rect.min, vec2(INDENT, ROW_HEIGHT));
        let is_expanded = self.expanded_rows.contains(&row.name);
        if !row.members.is_empty() {
            let corners = if is_expanded {
                [(-4.0, -2.0), (4.0, -2.0), (0.0, 3.0)]
            } else {
                [(-2.0, -4.0), (3.0, 0.0), (-2.0, 4.0)]
            };
            let corners = corners.map(|(x, y)| expander_rect.center() + vec2(x, y));
            ui.painter().add(Shape::convex_polygon(corners.into(), theme::TEXT, egui::Stroke::NONE));
        }
        let is_on_expander = !row.members.is_empty()
            && response.interact_pointer_pos().is_some_and(|point| expander_rect.contains(point));
        match response.on_hover_ui(|ui| show_row_details(ui, row, report)).clicked() {
            true if is_on_expander && is_expanded => _ = self.expanded_rows.remove(&row.name),
            true if is_on_expander => _ = self.expanded_rows.insert(row.name.clone()),
            true => self.selection = Some(key).filter(|_| !is_selected),
            false => {}
        }
    }
}

fn show_header(ui: &mut Ui, titles: [&str; 2]) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    draw_columns(ui, rect, titles, [theme::WEAK_TEXT; 2]);
    response
}

fn draw_columns(ui: &Ui, rect: Rect, cells: [impl ToString; 2], colors: [Color32; 2]) {
    for ((cell, color), inset) in cells.into_iter().zip(colors).zip([COLUMN_WIDTH + 10.0, 10.0]) {
        let position = pos2(rect.right() - inset, rect.center().y);
        ui.painter().text(position, Align2::RIGHT_CENTER, cell, FontId::proportional(13.0), color);
    }
}

fn show_cost_bar(ui: &mut Ui, fraction: f64, is_selected: bool, cells: [String; 2]) -> egui::Response {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    let inner = rect.shrink2(vec2(0.0, 1.0));
    if is_selected || response.hovered() {
        ui.painter().rect_filled(
            inner,
            3.0,
            if is_selected { ui.visuals().selection.bg_fill } else { theme::POPUP_BACKGROUND },
        );
    }
    if !is_selected {
        ui.painter().rect_filled(
            inner.with_max_x(inner.left() + inner.width() * fraction as f32),
            3.0,
            BAR_COLOR,
        );
    }
    draw_columns(ui, rect, cells, [theme::TEXT, theme::WEAK_TEXT]);
    response
}

fn show_row_name(ui: &mut Ui, row: Rect, indent: f32, name: &str, note: &str) {
    let label_rect =
        Rect::from_x_y_ranges(row.left() + indent..=row.right() - 2.0 * COLUMN_WIDTH, row.y_range());
    let mut ui = ui.new_child(
        UiBuilder::new().max_rect(label_rect).layout(egui::Layout::left_to_right(egui::Align::Center)),
    );
    ui.add(Label::new(sanitize_text(name)).truncate().show_tooltip_when_elided(false));
    if ui.available_width() > 30.0 {
        ui.add(
            Label::new(RichText::new(sanitize_text(note)).small().weak())
                .truncate()
                .show_tooltip_when_elided(false),
        );
    }
}

fn show_row_details(ui: &mut Ui, row: &Row, report: &Report) {
    ui.label(sanitize_text(&row.name));
    let cost = format_rounded(report.average_per_pixel(row.cost));
    ui.weak(format!(
        "{cost} {}, mostly {}",
        report.metric.format_per_pixel_label(),
        row.find_dominant_work(&report.weights)
    ));
    let counts = [
        ("node visits", row.work.node_visits),
        ("primitive tests", row.work.primitive_tests),
        ("alpha lookups", row.work.alpha_lookups),
        ("transparent hits", row.work.continued),
        ("grid steps", row.work.grid_steps),
        ("ray hits", row.hit_count),
        ("shadow rays spawned", row.shadow_rays),
    ];
    for (label, count) in counts.into_iter().filter(|(_, count)| *count > 0) {
        ui.weak(format!("{} {label}", format_rounded(report.average_per_pixel(count))));
    }
    if row.work.node_visits > 0 {
        ui.weak("Select the row and open the BVH page to see its nodes.");
    }
}

fn show_light_table(ui: &mut Ui, report: &Report) {
    let lights = &report.blame.lights;
    if lights.is_empty() {
        ui.weak("This view traces no shadow rays.");
    } else {
        show_header(ui, ["cost", "rays"])
            .on_hover_text("The cost of the shadow rays to each light, and their count per pixel");
    }
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, lights.len(), |ui, visible_range| {
        for light in &lights[visible_range] {
            let row = show_cost_bar(
                ui,
                light.fraction,
                false,
                [format_percent(light.fraction), format_rounded(report.average_per_pixel(light.shadow_rays))],
            );
            show_row_name(ui, row.rect, INDENT, &light.name, "");
        }
    });
}
