//! The heatmap legend: a strip with statistics, a histogram, the colormap and its ticks.
//!
//! It is laid out as rectangles and text, which both the window and [`Heatmap::draw_legend`] draw.

use egui::epaint::text::FontsView;
use egui::{Align2, Color32, FontId, Pos2, Rangef, Rect, Shape, Vec2, pos2, vec2};

use super::{HATCH_COLOR, Heatmap, UNKNOWN_COST_COLOR};
use crate::cost::format::{format_count, format_percent, format_rounded};
use crate::frame::Metric;

/// All lengths are in points.
const LINE_HEIGHT: f32 = 17.0;
/// The typical width of the title, the statistics and one note, when they are on one line.
const CAPTION_WIDTH: f32 = 600.0;
const CAPTION_GAP: f32 = 14.0;
const SWATCH_SIZE: f32 = 10.0;
const MIN_HISTOGRAM_HEIGHT: f32 = 24.0;
const MIN_BAR_WIDTH: f32 = 6.0;
const COLORMAP_HEIGHT: f32 = 10.0;
const TICK_LENGTH: f32 = 4.0;
const FONT_SIZE: f32 = 12.0;
const TEXT_COLOR: Color32 = Color32::from_gray(232);
const SECONDARY_TEXT_COLOR: Color32 = Color32::from_gray(170);

/// Coordinates are in points from the legend's top left corner. The colors assume a dark background.
struct LegendBuilder<'a, 'fonts> {
    heatmap: &'a Heatmap,
    fonts: &'a mut FontsView<'fonts>,
    width: f32,
    colormap_y_range: Rangef,
    /// Where the next part of the caption goes.
    cursor: Pos2,
    shapes: Vec<Shape>,
}

/// Does not depend on the costs, so neither the canvas nor the frames of an animation change size.
pub(crate) fn compute_legend_height(width: f32) -> f32 {
    let caption_line_count = (CAPTION_WIDTH / width).ceil().clamp(1.0, 3.0);
    (caption_line_count + 1.0) * LINE_HEIGHT + MIN_HISTOGRAM_HEIGHT + COLORMAP_HEIGHT + TICK_LENGTH
}

impl Heatmap {
    /// Returns the shapes of a legend that is `width` points wide. Marks `hovered_cost` on the colormap.
    pub(crate) fn build_legend(
        &self,
        fonts: &mut FontsView,
        width: f32,
        hovered_cost: Option<u32>,
    ) -> Vec<Shape> {
        let bottom = compute_legend_height(width) - LINE_HEIGHT - 1.0;
        let mut builder = LegendBuilder {
            heatmap: self,
            fonts,
            width,
            colormap_y_range: Rangef::new(bottom - COLORMAP_HEIGHT, bottom),
            cursor: Pos2::ZERO,
            shapes: Vec::new(),
        };
        builder.add_caption();
        let histogram_top = builder.cursor.y + LINE_HEIGHT + 2.0;
        builder.add_histogram(Rangef::new(histogram_top, builder.colormap_y_range.min - 1.0));
        builder.add_colormap_bar();
        builder.add_ticks();
        if let Some(x) = hovered_cost.map(|cost| builder.compute_x(cost)) {
            builder.add_rect(x - 1.0..=x + 1.0, histogram_top..=bottom, Color32::WHITE);
        }
        builder.shapes
    }

    /// Formats the range and statistics as one line of text.
    pub(crate) fn format_summary(&self) -> String {
        let [low, high] = self.range.map(|cost| self.format_cost(cost));
        let title = self.histogram.metric.title();
        format!(
            "{title} from {low} to {high} per pixel{}; {}",
            self.get_scale_suffix(),
            self.format_statistics()
        )
    }

    /// Whether the renderer lacks the metric, as the raycaster and the CPU reference lack divergence.
    pub(crate) fn is_unmeasured(&self) -> bool {
        self.histogram.metric == Metric::Divergence && self.histogram.pixel_count == 0
    }

    pub(crate) fn format_statistics(&self) -> String {
        if self.is_unmeasured() {
            return "measured only when ray tracing on a GPU".into();
        }
        format!(
            "mean {}{}, maximum {}",
            format_rounded(self.histogram.mean()),
            self.histogram.metric.number_suffix(),
            self.format_cost(self.histogram.max_cost)
        )
    }

    /// For example `cost per pixel, log scale`.
    pub(crate) fn format_unit(&self) -> String {
        self.histogram.metric.format_per_pixel_label() + self.get_scale_suffix()
    }

    /// Labels the two ends of the colormap. `≤` and `+` mean that some pixels are beyond that end.
    pub(crate) fn format_range_labels(&self) -> [String; 2] {
        let [low, high] = self.range;
        let prefix = if self.histogram.has_cost_below(low) { "≤" } else { "" };
        let suffix = if self.histogram.max_cost > high { "+" } else { "" };
        [format!("{prefix}{}", self.format_cost(low)), self.format_cost(high) + suffix]
    }

    fn format_cost(&self, cost: u32) -> String {
        self.histogram.metric.format_tick(cost)
    }

    fn get_scale_suffix(&self) -> &'static str {
        if self.options.is_logarithmic { ", log scale" } else { "" }
    }
}

fn to_color32([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

impl LegendBuilder<'_, '_> {
    fn add_rect(&mut self, x_range: impl Into<Rangef>, y_range: impl Into<Rangef>, fill: Color32) {
        self.shapes.push(Shape::rect_filled(Rect::from_x_y_ranges(x_range, y_range), 0.0, fill));
    }

    fn add_text(&mut self, position: Pos2, anchor: Align2, text: String, color: Color32) {
        self.shapes.push(Shape::text(
            self.fonts,
            position,
            anchor,
            text,
            FontId::proportional(FONT_SIZE),
            color,
        ));
    }

    fn measure_text(&mut self, text: &str) -> f32 {
        self.fonts.layout_no_wrap(text.into(), FontId::proportional(FONT_SIZE), TEXT_COLOR).size().x
    }

    fn sample_colormap(&self, position: f32) -> Color32 {
        to_color32(self.heatmap.options.colormap.sample_color(position))
    }

    fn compute_x(&self, cost: u32) -> f32 {
        self.heatmap.scale().normalize_cost(cost) * self.width
    }

    fn add_caption(&mut self) {
        let (heatmap, histogram) = (self.heatmap, &self.heatmap.histogram);
        self.add_caption_text(0.0, histogram.metric.title().into(), Color32::WHITE);
        self.add_caption_text(0.0, heatmap.format_unit(), SECONDARY_TEXT_COLOR);
        self.add_caption_text(0.0, heatmap.format_statistics(), TEXT_COLOR);
        if histogram.depth_limited_count > 0 {
            let pixel_count = histogram.pixel_count + histogram.unknown_cost_count;
            let text = format!(
                "{} ({}) depth-limited",
                format_count(histogram.depth_limited_count, "pixel"),
                format_percent(histogram.depth_limited_count as f64 / pixel_count as f64)
            );
            let corner = self.add_note(self.sample_colormap(0.7), text);
            let dots = (0..5_u8).flat_map(|x| (0..5).map(move |y| (x, y))).filter(|(x, y)| (x + y) % 3 == 1);
            for (x, y) in dots.filter(|_| !heatmap.options.no_hatching) {
                let dot = corner + 2.0 * vec2(x.into(), y.into());
                self.add_rect(dot.x..=dot.x + 2.0, dot.y..=dot.y + 2.0, to_color32(HATCH_COLOR));
            }
        }
        if histogram.unknown_cost_count > 0 {
            let text = format!("{} with unknown cost", format_count(histogram.unknown_cost_count, "pixel"));
            self.add_note(to_color32(UNKNOWN_COST_COLOR), text);
        }
    }

    /// Starts a new line if the current one is full. Returns the position before `indent`.
    fn add_caption_text(&mut self, indent: f32, text: String, color: Color32) -> Pos2 {
        let width = indent + self.measure_text(&text);
        if self.cursor.x > 0.0 && self.cursor.x + width > self.width {
            self.cursor = pos2(0.0, self.cursor.y + LINE_HEIGHT);
        }
        let start = self.cursor;
        self.add_text(start + vec2(indent, 0.0), Align2::LEFT_TOP, text, color);
        self.cursor.x += width + CAPTION_GAP;
        start
    }

    /// Returns the top left corner of the swatch.
    fn add_note(&mut self, swatch_color: Color32, text: String) -> Pos2 {
        let corner = self.add_caption_text(SWATCH_SIZE + 5.0, text, SECONDARY_TEXT_COLOR) + vec2(0.0, 2.0);
        let swatch = Rect::from_min_size(corner, Vec2::splat(SWATCH_SIZE));
        self.add_rect(swatch.x_range(), swatch.y_range(), swatch_color);
        corner
    }

    /// Bar height is the square root of the count, so a few expensive pixels are visible next to the
    /// background. The histogram takes the lines that the caption leaves.
    fn add_histogram(&mut self, y_range: Rangef) {
        let (scale, max_bar_count) = (self.heatmap.scale(), (self.width / MIN_BAR_WIDTH).max(1.0));
        let span = (scale.range[1] - scale.range[0]) as f32;
        // On a linear scale, every bar covers the same number of integers.
        let bar_count =
            if scale.is_logarithmic { max_bar_count } else { span / (span / max_bar_count).ceil() };
        let mut pixel_counts = vec![0; bar_count.ceil() as usize + 1];
        for (cost, count) in self.heatmap.histogram.iter_bins() {
            // The bias keeps a cost that is halfway between two bars from going either way.
            pixel_counts[(scale.normalize_cost(cost) * bar_count + 0.499) as usize] += count;
        }
        let (max_count, half_bar_width) =
            (pixel_counts.iter().copied().max().unwrap_or(1), self.width / bar_count / 2.0);
        for (bar_index, &count) in pixel_counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            let position = (bar_index as f32 / bar_count).min(1.0);
            let height = ((count as f32 / max_count as f32).sqrt() * y_range.span()).max(1.0);
            let center = position * self.width;
            let x_range =
                (center - half_bar_width).max(0.0)..=(center + half_bar_width - 1.0).min(self.width);
            // Lighten the low end, which is too dark for the background.
            let fill = self.sample_colormap(position).lerp_to_gamma(Color32::WHITE, 0.25 * (1.0 - position));
            self.add_rect(x_range, y_range.max - height..=y_range.max, fill);
        }
    }

    fn add_colormap_bar(&mut self) {
        const SEGMENT_COUNT: u8 = 128;
        let step = self.width / f32::from(SEGMENT_COUNT);
        for index in (0..SEGMENT_COUNT).map(f32::from) {
            let fill = self.sample_colormap(index / f32::from(SEGMENT_COUNT - 1));
            // The segments overlap, because antialiasing would show their seams.
            self.add_rect(index * step..=((index + 2.0) * step).min(self.width), self.colormap_y_range, fill);
        }
    }

    fn add_ticks(&mut self) {
        let (heatmap, scale) = (self.heatmap, self.heatmap.scale());
        let [low_label, high_label] = heatmap.format_range_labels();
        // An end's label lies wholly on one side of its tick, and its neighbor's is centered.
        let min_spacing =
            1.5 * self.measure_text(&high_label).max(self.measure_text(&low_label)) + CAPTION_GAP;
        scale.iter_minor_ticks().for_each(|cost| _ = self.add_tick(cost, TICK_LENGTH / 2.0));
        let inner_ticks = scale.select_ticks(min_spacing / self.width);
        let inner_labels =
            inner_ticks.into_iter().map(|cost| (cost, Align2::CENTER_TOP, heatmap.format_cost(cost)));
        let end_labels =
            [(scale.range[0], Align2::LEFT_TOP, low_label), (scale.range[1], Align2::RIGHT_TOP, high_label)];
        for (cost, anchor, label) in inner_labels.chain(end_labels) {
            let position = self.add_tick(cost, TICK_LENGTH);
            self.add_text(position, anchor, label, TEXT_COLOR);
        }
    }

    /// Returns the tick's lower end.
    fn add_tick(&mut self, cost: u32, length: f32) -> Pos2 {
        let (x, top) = (self.compute_x(cost).min(self.width - 1.0), self.colormap_y_range.max);
        self.add_rect(x..=x + 1.0, top..=top + length, SECONDARY_TEXT_COLOR);
        pos2(x, top + length)
    }
}
