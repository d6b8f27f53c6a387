//! Draws the frame time graph: a caption, the bars with their axis, and a legend in milliseconds.

use egui::{Align2, Color32, FontId, Label, Mesh, Pos2, Rect, RichText, Sense, Ui, Vec2, pos2, vec2};

use super::{FrameTimes, Pass};
use crate::cost::format::{format_count, format_rounded};
use crate::viewer::{chrome, theme};

/// All lengths are in points.
const CAPTION_HEIGHT: f32 = 22.0;
const LEGEND_ROW_HEIGHT: f32 = 18.0;
const LEGEND_ROW_COUNT: usize = 4;
const LEGEND_COLUMN_COUNT: f32 = (Pass::ALL.len() / LEGEND_ROW_COUNT) as f32;
/// The legend has narrower columns and no units if these would take over half of the panel.
const LEGEND_COLUMN_WIDTH: f32 = 144.0;
const COMPACT_COLUMN_WIDTH: f32 = 112.0;
const AXIS_WIDTH: f32 = 46.0;
const BAR_PITCH: f32 = 6.0;
/// The axis covers this quantile of the bars, so that one slow frame does not flatten the others.
const AXIS_QUANTILE: f64 = 0.9;

pub(super) fn show_graph_panel(ui: &mut Ui, frames: &[FrameTimes]) {
    let height = CAPTION_HEIGHT + LEGEND_ROW_HEIGHT * LEGEND_ROW_COUNT as f32;
    chrome::show_bottom_panel(ui, "frame graph", height, |ui| {
        let rect = ui.max_rect();
        let has_units = rect.width() >= 2.0 * LEGEND_COLUMN_COUNT * LEGEND_COLUMN_WIDTH;
        let legend_width =
            LEGEND_COLUMN_COUNT * if has_units { LEGEND_COLUMN_WIDTH } else { COMPACT_COLUMN_WIDTH };
        let (plot_rect, legend_rect) =
            rect.with_min_y(rect.top() + CAPTION_HEIGHT).split_left_right_at_x(rect.right() - legend_width);
        let plot_rect = plot_rect.with_min_x(plot_rect.left() + AXIS_WIDTH).shrink2(vec2(0.0, 3.0));
        let bar_count = ((plot_rect.width() / BAR_PITCH) as usize).max(1);
        let frames = &frames[frames.len().saturating_sub(bar_count)..];
        let mut totals: Vec<f64> = frames.iter().map(|frame| 1000.0 * frame.total_seconds()).collect();
        totals.sort_by(f64::total_cmp);
        let hovered_frame = match plot_rect.is_positive() {
            true => show_plot(ui, plot_rect, frames, round_up(get_quantile(&totals, AXIS_QUANTILE))),
            false => None,
        };
        let frame = hovered_frame.or(frames.last());
        show_caption(ui, frame, hovered_frame.is_some(), &totals);
        show_legend(ui, legend_rect, &frame.copied().unwrap_or_default(), has_units);
    });
}

/// Returns 0 if `sorted_values` is empty.
fn get_quantile(sorted_values: &[f64], quantile: f64) -> f64 {
    let index = (sorted_values.len().saturating_sub(1) as f64 * quantile).round() as usize;
    sorted_values.get(index).copied().unwrap_or(0.0)
}

/// Returns a round number of at least `milliseconds` and 1, whose half is also round.
fn round_up(milliseconds: f64) -> f64 {
    let power = 10_f64.powf(milliseconds.max(1.0).log10().floor());
    let candidates = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0].map(|mantissa| mantissa * power);
    candidates.into_iter().find(|&value| value >= milliseconds).unwrap_or(10.0 * power)
}

fn draw_text(ui: &Ui, position: Pos2, anchor: Align2, text: &str, color: Color32) {
    ui.painter().text(position, anchor, text, FontId::proportional(12.0), color);
}

fn show_caption(ui: &mut Ui, frame: Option<&FrameTimes>, is_hovered: bool, sorted_totals: &[f64]) {
    ui.horizontal_top(|ui| {
        let Some(frame) = frame else {
            ui.weak("Frame time: move the view to record frames");
            return;
        };
        let [width, height] = frame.size;
        let samples = match frame.new_sample_count {
            0 => String::new(),
            count => format!(", {}", format_count(count, "sample")),
        };
        let name = if is_hovered { "This frame" } else { "Last frame" };
        ui.label(
            RichText::new(format!("{name} {} ms", format_rounded(1000.0 * frame.total_seconds()))).size(12.5),
        );
        let [median, maximum] =
            [0.5, 1.0].map(|quantile| format_rounded(get_quantile(sorted_totals, quantile)));
        let details = format!("{width}×{height}{samples}   ·   median {median} ms, maximum {maximum} ms");
        ui.add(Label::new(RichText::new(details).size(12.5).weak()).truncate());
    });
}

/// The newest frame is on the right. Returns the hovered frame.
fn show_plot<'a>(
    ui: &Ui,
    rect: Rect,
    frames: &'a [FrameTimes],
    max_milliseconds: f64,
) -> Option<&'a FrameTimes> {
    let compute_y =
        |milliseconds: f64| rect.bottom() - rect.height() * (milliseconds / max_milliseconds).min(1.0) as f32;
    for milliseconds in [0.0, max_milliseconds / 2.0, max_milliseconds] {
        let y = compute_y(milliseconds);
        ui.painter().hline(rect.x_range(), y, (1.0, theme::BORDER));
        draw_text(
            ui,
            pos2(rect.left() - 5.0, y),
            Align2::RIGHT_CENTER,
            &format!("{milliseconds} ms"),
            theme::WEAK_TEXT,
        );
    }
    let pointer = ui.interact(rect, ui.scope_id().with("plot"), Sense::hover()).hover_pos();
    let hovered_age = pointer.map(|pointer| ((rect.right() - pointer.x) / BAR_PITCH) as usize);
    // One mesh without antialiasing, which is cheap to present on a software adapter.
    let mut mesh = Mesh::default();
    for (age, frame) in frames.iter().rev().enumerate() {
        let right = (rect.right() - age as f32 * BAR_PITCH).round();
        let bar = Rect::from_x_y_ranges(right - BAR_PITCH + 1.0..=right, rect.y_range());
        if hovered_age == Some(age) {
            mesh.add_colored_rect(bar.expand2(vec2(1.0, 3.0)), Color32::WHITE);
            mesh.add_colored_rect(bar, theme::PANEL_BACKGROUND);
        }
        let mut milliseconds = 0.0;
        for pass in Pass::ALL {
            let bottom = compute_y(milliseconds);
            milliseconds += 1000.0 * frame[pass];
            mesh.add_colored_rect(bar.with_min_y(compute_y(milliseconds)).with_max_y(bottom), pass.color());
        }
        if milliseconds > max_milliseconds {
            mesh.add_colored_rect(
                bar.with_min_y(bar.top() - 3.0).with_max_y(bar.top() - 1.0),
                Color32::WHITE,
            );
        }
    }
    ui.painter().add(mesh);
    frames.iter().nth_back(hovered_age?)
}

fn show_legend(ui: &Ui, rect: Rect, frame: &FrameTimes, has_units: bool) {
    let cell_size = vec2(rect.width() / LEGEND_COLUMN_COUNT, LEGEND_ROW_HEIGHT);
    for (index, pass) in Pass::ALL.into_iter().enumerate() {
        let cell_position = vec2((index / LEGEND_ROW_COUNT) as f32, (index % LEGEND_ROW_COUNT) as f32);
        let cell = Rect::from_min_size(rect.min + cell_position * cell_size, cell_size);
        let swatch = Rect::from_center_size(cell.left_center() + vec2(17.0, 0.0), Vec2::splat(9.0));
        ui.painter().rect_filled(swatch, 2.0, pass.color());
        let color = if frame[pass] > 0.0 { theme::TEXT } else { theme::WEAK_TEXT };
        draw_text(
            ui,
            swatch.right_center() + vec2(5.0, 0.0),
            Align2::LEFT_CENTER,
            pass.get_label(frame),
            color,
        );
        let value = format_rounded(1000.0 * frame[pass]) + if has_units { " ms" } else { "" };
        draw_text(ui, cell.right_center(), Align2::RIGHT_CENTER, &value, color);
        ui.interact(cell, ui.scope_id().with(index), Sense::hover()).on_hover_text(pass.description());
    }
}
