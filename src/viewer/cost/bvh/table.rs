//! The inspector's table of objects.

use egui::{
    Align, Align2, Color32, FontId, Label, Layout, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2,
};

use crate::cost::format::{format_integer, format_rounded, sanitize_text};
use crate::cost::{BvhProblem, BvhReport, BvhRow};
use crate::viewer::theme;

/// A row has one line for its name and one for its numbers.
const LINE_HEIGHT: f32 = 19.0;
const ROW_HEIGHT: f32 = 2.0 * LINE_HEIGHT + 4.0;
/// Leaves room for the scroll bar.
const MARGIN: f32 = 10.0;

/// Returns the row that was clicked.
pub(super) fn show_table<'a>(
    ui: &mut Ui,
    report: &'a BvhReport,
    is_selected: &dyn Fn(&BvhRow) -> bool,
) -> Option<&'a BvhRow> {
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.spacing_mut().scroll.floating_allocated_width = 0.0;
    let (rect, header) = ui.allocate_exact_size(vec2(ui.available_width(), LINE_HEIGHT), Sense::hover());
    draw_cells(ui, rect, BvhRow::COLUMN_TITLES, theme::WEAK_TEXT);
    header.on_hover_text(
        "SAH cost: the expected cost of a ray through the object's box.\n\
         Overlap: the number of other instances whose boxes cover a point of that box.",
    );
    let rows = &report.objects;
    let output =
        ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, rows.len(), |ui, range| {
            rows[range]
                .iter()
                .fold(None, |clicked, row| show_row(ui, row, is_selected(row)).then_some(row).or(clicked))
        });
    output.inner
}

fn draw_cells(ui: &Ui, line: Rect, cells: [impl ToString; 4], color: Color32) {
    let column_width = (line.width() - MARGIN) / cells.len() as f32;
    for (number, cell) in (1_u8..).zip(cells) {
        let position = line.left_center() + vec2(f32::from(number) * column_width, 0.0);
        ui.painter().text(position, Align2::RIGHT_CENTER, cell, FontId::proportional(13.0), color);
    }
}

/// Returns whether the row was clicked.
fn show_row(ui: &mut Ui, row: &BvhRow, is_selected: bool) -> bool {
    let (rect, response) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::CLICK);
    let fill = match (is_selected, response.hovered()) {
        (true, _) => ui.visuals().selection.bg_fill,
        (false, true) => theme::SECTION_BACKGROUND,
        (false, false) => theme::POPUP_BACKGROUND,
    };
    ui.painter().rect_filled(rect.shrink2(vec2(0.0, 1.0)), 3.0, fill);
    let (name_line, cell_line) = rect.shrink2(vec2(0.0, 2.0)).split_top_bottom_at_fraction(0.5);
    draw_cells(ui, cell_line, row.format_cells(), theme::TEXT);
    let builder = UiBuilder::new().max_rect(name_line.shrink2(vec2(MARGIN, 0.0)));
    let mut line_ui = ui.new_child(builder.layout(Layout::right_to_left(Align::Center)));
    if let Some(problem) = row.problem {
        line_ui.label(RichText::new(problem.label()).small().color(theme::WARNING));
    }
    line_ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
        let name = sanitize_text(&row.name) + &row.format_instance_count();
        ui.add(Label::new(name).truncate().show_tooltip_when_elided(false))
    });
    response.on_hover_ui(|ui| show_row_details(ui, row)).clicked()
}

fn show_row_details(ui: &mut Ui, row: &BvhRow) {
    ui.label(sanitize_text(&row.name));
    let [visits, tests] = [row.sah_node_visits, row.sah_primitive_tests].map(format_rounded);
    ui.weak(format!("A ray through its box expects {visits} node visits and {tests} primitive tests."));
    ui.weak(format!("Leaves: {}", format_integer(row.leaf_count)));
    ui.weak(format!("Long thin primitives: {}", format_integer(row.thin_primitive_count)));
    let explanation = row.problem.map(|problem| match problem {
        BvhProblem::ThinPrimitives => {
            "Their boxes are mostly empty. The Advice page measures splitting them."
        }
        BvhProblem::OverlappingInstances => {
            "A ray traverses the BLAS of each instance. The Advice page measures merging them."
        }
    });
    explanation.into_iter().for_each(|text| _ = ui.colored_label(theme::WARNING, text));
}
