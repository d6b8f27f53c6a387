//! The heatmap's legend and its controls, and the value under the pointer.
//!
//! A compact legend is in the status bar, so toggling the heatmap does not resize the canvas. The full legend is a
//! panel below the canvas. Neither covers the image.

use clap::ValueEnum;
use egui::{
    Button, Color32, ComboBox, DragValue, FontId, Id, LayerId, Mesh, Order, Rangef, Rect, RichText,
    ScrollArea, Sense, Slider, Ui, vec2,
};

use crate::cost::heatmap::{Heatmap, compute_legend_height};
use crate::frame::{Costs, Metric};
use crate::render::option_ranges::FRACTION_RANGE;
use crate::render::{Colormap, HeatmapOptions, ViewOptions};
use crate::viewer::displayed_frame::{Canvas, DisplayedFrame, InspectedCost};
use crate::viewer::{chrome, theme};

/// In points.
const COLOR_BAR_WIDTH_RANGE: Rangef = Rangef { min: 40.0, max: 160.0 };
const COLOR_BAR_HEIGHT: f32 = 12.0;
const COLOR_BAR_SEGMENT_COUNT: u32 = 32;
const CONTROL_ROW_HEIGHT: f32 = 27.0;
/// In a narrower panel, the controls take two rows.
const MIN_SINGLE_ROW_WIDTH: f32 = 780.0;

/// Shows the button of the legend panel and, while that panel is closed, the range and the colormap.
pub(crate) fn show_compact_legend(
    ui: &mut Ui,
    heatmap: &Heatmap,
    hovered_cost: Option<u32>,
    is_panel_open: &mut bool,
) {
    let button = ui.add(Button::new("Legend").small().selected(*is_panel_open));
    *is_panel_open ^= button.on_hover_text("The histogram and the heatmap's options   Shift+H").clicked();
    if !*is_panel_open {
        let [low, high] = heatmap.format_range_labels();
        ui.small(low);
        show_color_bar(ui, heatmap, hovered_cost);
        ui.small(format!("{high} {}", heatmap.format_unit()));
        ui.label(RichText::new(heatmap.format_statistics()).small().weak());
    }
}

fn show_color_bar(ui: &mut Ui, heatmap: &Heatmap, hovered_cost: Option<u32>) {
    let size = vec2(COLOR_BAR_WIDTH_RANGE.clamp(0.3 * ui.available_width()), COLOR_BAR_HEIGHT);
    let (rect, _) = ui.allocate_exact_size(size, Sense::hover());
    let mut mesh = Mesh::default();
    for index in 0..=COLOR_BAR_SEGMENT_COUNT {
        let position = index as f32 / COLOR_BAR_SEGMENT_COUNT as f32;
        let [red, green, blue] = heatmap.options.colormap.sample_color(position);
        for y in [0.0, 1.0] {
            mesh.colored_vertex(rect.lerp_inside(vec2(position, y)), Color32::from_rgb(red, green, blue));
        }
    }
    (0..2 * COLOR_BAR_SEGMENT_COUNT).for_each(|index| mesh.add_triangle(index, index + 1, index + 2));
    ui.painter().add(mesh);
    if let Some(cost) = hovered_cost {
        let x = rect.left() + heatmap.scale().normalize_cost(cost) * rect.width();
        ui.painter().vline(x, rect.y_range().expand(3.0), (2.0, Color32::WHITE));
    }
}

/// Returns whether the user asked to probe the most expensive pixel.
pub(crate) fn show_legend_panel(
    ui: &mut Ui,
    heatmap: &Heatmap,
    hovered_cost: Option<u32>,
    view: &mut ViewOptions,
) -> bool {
    let width = (ui.available_width() - 2.0 * f32::from(chrome::SIDE_PANEL_MARGIN)).max(1.0);
    let (legend_size, row_count) =
        (vec2(width, compute_legend_height(width)), if width < MIN_SINGLE_ROW_WIDTH { 2.0 } else { 1.0 });
    chrome::show_bottom_panel(ui, "legend", legend_size.y + row_count * CONTROL_ROW_HEIGHT, |ui| {
        let (rect, _) = ui.allocate_exact_size(legend_size, Sense::hover());
        for mut shape in ui.fonts_mut(|fonts| heatmap.build_legend(fonts, width, hovered_cost)) {
            shape.translate(rect.min.to_vec2());
            ui.painter().add(shape);
        }
        let show_controls = |ui: &mut Ui| {
            let is_clicked = ui.horizontal(|ui| {
                show_metric_selector(ui, view);
                show_color_controls(ui, &mut view.heatmap_options);
                row_count == 1.0 && show_range_controls(ui, heatmap, &mut view.heatmap_options)
            });
            is_clicked.inner
                || row_count > 1.0
                    && ui.horizontal(|ui| show_range_controls(ui, heatmap, &mut view.heatmap_options)).inner
        };
        ScrollArea::horizontal().show(ui, show_controls).inner
    })
}

fn show_metric_selector(ui: &mut Ui, view: &mut ViewOptions) {
    let selector = ComboBox::from_id_salt("metric").selected_text(view.heatmap.unwrap_or_default().title());
    selector.width(130.0).height(f32::INFINITY).show_ui(ui, |ui| {
        for &metric in Metric::value_variants() {
            if ui.selectable_label(view.heatmap == Some(metric), metric.title()).clicked() {
                select_metric(metric, view);
            }
        }
    });
}

fn show_color_controls(ui: &mut Ui, options: &mut HeatmapOptions) {
    if ui.checkbox(&mut (options.colormap == Colormap::ColorBlind), "Color-blind").changed() {
        toggle_colormap(options);
    }
    let mut blend = options.blend.unwrap_or(HeatmapOptions::DEFAULT_BLEND);
    ui.weak("Blend");
    ui.spacing_mut().slider_width = 80.0;
    if ui.add(Slider::new(&mut blend, FRACTION_RANGE).show_value(false)).changed() {
        options.blend = Some(blend);
    }
}

/// Returns whether the user asked to probe the most expensive pixel.
fn show_range_controls(ui: &mut Ui, heatmap: &Heatmap, options: &mut HeatmapOptions) -> bool {
    ui.checkbox(&mut options.is_logarithmic, "Log scale").on_hover_text("Shift+L");
    let lock = ui.checkbox(&mut options.range.is_some(), "Lock");
    if lock.on_hover_text("Keep this range, to compare views   L").changed() {
        options.range = options.range.xor(Some(heatmap.range));
    }
    let [mut low, mut high] = options.range.unwrap_or(heatmap.range);
    let speed = (f64::from(high) / 200.0).max(0.05);
    let low_field = ui.add(DragValue::new(&mut low).range(0..=high - 1).speed(speed));
    let high_field = ui.add(DragValue::new(&mut high).range(low + 1..=u32::MAX).speed(speed));
    if low_field.changed() || high_field.changed() {
        options.range = Some([low, high]);
    }
    ui.button("Probe maximum").on_hover_text("Probe the most expensive pixel   J").clicked()
}

/// Changing the metric unlocks the range, because metrics have different units.
pub(crate) fn select_metric(metric: Metric, view: &mut ViewOptions) {
    if view.heatmap.replace(metric).is_some_and(|previous| previous != metric) {
        view.heatmap_options.range = None;
    }
}

pub(crate) fn toggle_colormap(options: &mut HeatmapOptions) {
    options.colormap =
        if options.colormap == Colormap::BlueRed { Colormap::ColorBlind } else { Colormap::BlueRed };
}

/// Shows the cost of the hovered pixel next to the pointer, and returns it.
pub(crate) fn show_hovered_cost(ui: &Ui, canvas: &Canvas, displayed: &DisplayedFrame) -> Option<u32> {
    let InspectedCost { pixel: [x, y], cost: pixel_cost } =
        canvas.pixel_under_pointer().and(displayed.inspected_cost)?;
    let cost = pixel_cost.value();
    let value = if cost == Costs::COST_UNKNOWN {
        "unknown cost".into()
    } else {
        displayed.settings.metric?.format_value(cost)
    };
    let depth_limit_suffix = if pixel_cost.is_depth_limited() { ", depth limit reached" } else { "" };
    // Above the probe and the other popups.
    let painter = ui.ctx().layer_painter(LayerId::new(Order::Tooltip, Id::unique("hovered cost")));
    let text = painter.layout_no_wrap(
        format!("{value} at {x}, {y}{depth_limit_suffix}"),
        FontId::proportional(13.0),
        theme::TEXT,
    );
    let corner = (canvas.response.hover_pos()? + vec2(18.0, 16.0))
        .min(canvas.visible_rect.max - text.size() - vec2(6.0, 6.0));
    painter.rect_filled(Rect::from_min_size(corner, text.size()).expand(4.0), 4.0, theme::POPUP_BACKGROUND);
    painter.galley(corner, text, theme::TEXT);
    Some(cost)
}
