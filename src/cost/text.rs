//! Formats reports, advice and probes for a terminal.

use std::fmt::{self, Display, Formatter};

use super::format::{format_count, format_integer, format_percent, format_rounded, sanitize_text};
use super::{Backend, Comparison, OptimizationReport, Probe, Report, Row, SHARED_ROW_NAME};
use crate::frame::Metric;

/// Further rows are summed into one line. The JSON output has every row.
const MAX_ROWS: usize = 12;
const MAX_MATERIAL_ROWS: usize = 6;
const MAX_MEMBER_ROWS: usize = 3;
const MAX_NAME_WIDTH: usize = 44;
const MAX_LISTED_CELLS: usize = 200;

/// `alignments` has one letter per column: `l` for left-aligned, `r` for right-aligned.
pub(super) fn write_table(formatter: &mut Formatter, alignments: &str, rows: &[Vec<String>]) -> fmt::Result {
    let measure_column =
        |column: usize| rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max();
    let widths: Vec<usize> =
        (0..alignments.len()).map(|column| measure_column(column).unwrap_or(0)).collect();
    writeln!(formatter)?;
    rows.iter().try_for_each(|row| {
        let cells =
            row.iter().zip(&widths).zip(alignments.chars()).map(
                |((cell, &width), alignment)| match alignment {
                    'l' => format!("{cell:<width$}"),
                    _ => format!("{cell:>width$}"),
                },
            );
        writeln!(formatter, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())
    })
}

pub(super) fn build_header(titles: &[&str]) -> Vec<Vec<String>> {
    vec![titles.iter().map(|&title| title.into()).collect()]
}

/// Indents `name` and elides its middle if it is too long, because long names usually differ at the end.
pub(super) fn format_label(name: &str) -> String {
    let characters: Vec<char> = sanitize_text(name).chars().collect();
    let prefix_length = MAX_NAME_WIDTH / 2;
    if characters.len() <= MAX_NAME_WIDTH {
        return format!("  {}", String::from_iter(characters));
    }
    format!(
        "  {}…{}",
        String::from_iter(&characters[..prefix_length]),
        String::from_iter(&characters[characters.len() - prefix_length + 1..])
    )
}

impl Report {
    fn format_row_cells(&self, name: String, row: &Row) -> Vec<String> {
        let copy_count_suffix = if row.copy_count > 1 {
            format!(" ×{}", format_integer(row.copy_count as u64))
        } else {
            String::new()
        };
        let source = row
            .line
            .map(|line| format!("line {line}"))
            .into_iter()
            .chain(row.model.as_deref().map(sanitize_text));
        vec![
            name + &copy_count_suffix,
            format_percent(row.share),
            format_rounded(self.average_per_pixel(row.cost)),
            format_percent(row.secondary_ray_fraction),
            row.find_dominant_work(&self.weights).into(),
            source.collect::<Vec<_>>().join(", "),
        ]
    }

    fn write_blame_table(
        &self,
        formatter: &mut Formatter,
        title: &str,
        rows: &[Row],
        max_rows: usize,
    ) -> fmt::Result {
        let mut lines =
            build_header(&[title, "Self cost", "Per pixel", "Secondary-ray cost", "Dominant work", "Source"]);
        let (listed_rows, omitted_rows) =
            rows.split_at(if rows.len() > max_rows + 1 { max_rows } else { rows.len() });
        let top_object_rank = listed_rows.iter().position(|row| row.name != SHARED_ROW_NAME);
        for (rank, row) in listed_rows.iter().enumerate() {
            lines.push(self.format_row_cells(format_label(&row.name), row));
            let members =
                row.members.iter().take(if Some(rank) == top_object_rank { MAX_MEMBER_ROWS } else { 0 });
            lines
                .extend(members.map(|member| {
                    self.format_row_cells(format!("  {}", format_label(&member.name)), member)
                }));
        }
        if !omitted_rows.is_empty() {
            let (fraction, cost) = (
                omitted_rows.iter().map(|row| row.share).sum(),
                omitted_rows.iter().map(|row| row.cost).sum(),
            );
            let name = format!("  and {} more", format_integer(omitted_rows.len() as u64));
            lines.push(vec![name, format_percent(fraction), format_rounded(self.average_per_pixel(cost))]);
        }
        write_table(formatter, "lrrrll", &lines)
    }

    fn write_light_table(&self, formatter: &mut Formatter) -> fmt::Result {
        let mut lines = build_header(&["Light", "Shadow-ray cost", "Per pixel", "Shadow rays"]);
        lines.extend(self.blame.lights.iter().take(MAX_ROWS).map(|light| {
            let cost = format_rounded(self.average_per_pixel(light.cost));
            vec![
                format_label(&light.name),
                format_percent(light.fraction),
                cost,
                format_integer(light.shadow_rays),
            ]
        }));
        if let Some(omitted_lights) =
            self.blame.lights.get(MAX_ROWS..).filter(|omitted_lights| !omitted_lights.is_empty())
        {
            lines.push(vec![
                format!("  and {} more", omitted_lights.len()),
                format_percent(omitted_lights.iter().map(|light| light.fraction).sum()),
            ]);
        }
        if lines.len() > 1 { write_table(formatter, "lrrr", &lines) } else { Ok(()) }
    }

    /// Returns the lane utilization, the share of indirect light, and caveats about the accuracy of the costs or the image.
    fn collect_notes(&self) -> Vec<String> {
        let depth_limit_note = format!(
            "The depth limit terminated rays in {} ({}).",
            format_count(self.depth_limited_count, "pixel"),
            format_percent(self.average_per_pixel(self.depth_limited_count))
        );
        let unknown_cost_pixels = format_count(self.unknown_cost_count, "pixel");
        let indirect_note = format!(
            "Indirect light is {} of the cost; `--heatmap=indirect` measures it alone.",
            format_percent(self.blame.indirect_fraction)
        );
        let lane_note = match self.lane_utilization {
            Some(utilization) => format!(
                "Lane utilization is {}; `--heatmap=divergence` shows where GPU lanes are idle.",
                format_percent(utilization)
            ),
            None => "Lane utilization is measured only when ray tracing on a GPU.".into(),
        };
        let notes = [
            (true, lane_note),
            (self.blame.indirect_fraction > 0.0 && self.metric != Metric::Indirect, indirect_note),
            (self.depth_limited_count > 0, depth_limit_note),
            (
                self.unknown_cost_count > 0,
                format!(
                    "{unknown_cost_pixels} exceeded the driver's loop limit, so the true cost is higher."
                ),
            ),
            (
                self.backend == Backend::Reference,
                "The CPU reference counts no node visits, so its costs differ from GPU costs.".into(),
            ),
        ];
        notes.into_iter().filter_map(|(is_applicable, note)| is_applicable.then_some(note)).collect()
    }
}

impl Display for Report {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let ([width, height], [x, y]) = (self.size, self.max_cost_pixel);
        let mean = format_rounded(self.mean_cost);
        write!(formatter, "{}: {mean} per pixel, at {width}x{height}", self.metric.title())?;
        writeln!(formatter, " with {}.", format_count(self.samples, "sample"))?;
        let max_cost_text = if self.unknown_cost_count > 0 {
            "has an unknown cost".into()
        } else {
            format!("costs {}", format_integer(self.max_cost))
        };
        writeln!(
            formatter,
            "The most expensive pixel, at {x} {y}, {max_cost_text}; `rayscope probe` shows its rays."
        )?;
        self.collect_notes().iter().try_for_each(|note| writeln!(formatter, "{note}"))?;
        self.write_blame_table(formatter, "Object", &self.blame.objects, MAX_ROWS)?;
        self.write_blame_table(formatter, "Material", &self.blame.materials, MAX_MATERIAL_ROWS)?;
        self.write_light_table(formatter)?;
        writeln!(
            formatter,
            "\nSelf cost is traversal and shading of a row's own geometry. Secondary-ray cost is the cost of the rays"
        )?;
        writeln!(
            formatter,
            "that start on it. {SHARED_ROW_NAME} is BVH nodes that contain several objects, and rays that miss."
        )
    }
}

impl Display for OptimizationReport {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        if !self.foliage.is_empty() {
            let mut lines = build_header(&[
                "Alpha-tested or blended",
                "Material",
                "Self cost",
                "If untrimmed",
                "Overdraw",
                "Transparent area",
            ]);
            lines.extend(self.foliage.iter().map(|foliage| {
                let (cost_percent, untrimmed_factor) = self.format_foliage_cost(foliage);
                vec![
                    format_label(&foliage.name),
                    format_label(&foliage.material).trim_start().into(),
                    cost_percent,
                    untrimmed_factor.unwrap_or("-".into()),
                    format_rounded(foliage.card_stats.mean_overdraw),
                    format_percent(foliage.card_stats.transparent_fraction),
                ]
            }));
            write_table(formatter, "llrrrr", &lines)?;
        }
        match self.advice.is_empty() {
            true => {
                writeln!(formatter, "\nNo optimization saves enough to justify its change to the image.")?
            }
            false => writeln!(formatter, "\nOptimizations, each measured separately")?,
        }
        for (number, advice) in (1..).zip(&self.advice) {
            writeln!(formatter, "{number:>3}. {}.\n     {}", advice.text, advice.format_result())?;
        }
        if !self.rejected.is_empty() {
            writeln!(formatter, "\nRejected optimizations")?;
        }
        self.rejected
            .iter()
            .try_for_each(|advice| writeln!(formatter, "  {}. {}", advice.text, advice.format_result()))
    }
}

impl Display for Comparison {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let (before, after) = (format_rounded(self.before), format_rounded(self.after));
        let change_percent = format_percent(self.change.abs() / self.before.max(f64::MIN_POSITIVE));
        match self.change {
            0.0 => writeln!(formatter, "\nCost per pixel is unchanged from the baseline, at {after}.")?,
            ..0.0 => writeln!(
                formatter,
                "\nCost per pixel decreased by {change_percent}, from the baseline's {before} to {after}."
            )?,
            _ if self.before == 0.0 => {
                writeln!(formatter, "\nCost per pixel increased from the baseline's 0 to {after}.")?
            }
            _ => writeln!(
                formatter,
                "\nCost per pixel increased by {change_percent}, from the baseline's {before} to {after}."
            )?,
        }
        let increases: Vec<_> = self.objects.iter().filter(|object| object.change >= 0.005).collect();
        let decreases: Vec<_> = self.objects.iter().rev().filter(|object| object.change <= -0.005).collect();
        for (title, sign, changes) in
            [("Object (increased)", '+', increases), ("Object (decreased)", '-', decreases)]
        {
            let mut lines = build_header(&[title, "Baseline", "Current", "Change"]);
            lines.extend(changes.iter().take(MAX_ROWS).map(|object| {
                let [before, after] = [(object.before, "added"), (object.after, "removed")]
                    .map(|(cost, placeholder)| cost.map_or(placeholder.into(), format_rounded));
                vec![
                    format_label(&object.name),
                    before,
                    after,
                    format!("{sign}{}", format_rounded(object.change.abs())),
                ]
            }));
            if changes.len() > MAX_ROWS {
                lines.push(vec![format!("  and {} more", changes.len() - MAX_ROWS)]);
            }
            if !changes.is_empty() {
                write_table(formatter, "lrrr", &lines)?;
            }
        }
        Ok(())
    }
}

impl Display for Probe {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let ([x, y], [red, green, blue]) = (self.pixel, self.color);
        writeln!(
            formatter,
            "Pixel {x} {y} has color {red} {green} {blue}. {}: {}.",
            self.metric.title(),
            self.format_summary()
        )?;
        let mut lines = build_header(&["Cost", "Throughput", "Ray"]);
        lines.extend(self.flatten_ray_tree().into_iter().map(|(index, indent)| {
            let ray = &self.rays[index];
            let description =
                format!("{}{} ray: {}", "  ".repeat(indent), ray.kind_label(), ray.format_outcome());
            vec![format_integer(ray.cost), format!("{:.3}", ray.weight), description]
        }));
        write_table(formatter, "rrl", &lines)?;
        let visit_count: usize = self.rays.iter().map(|ray| ray.nodes.len()).sum();
        if visit_count > 0 {
            writeln!(
                formatter,
                "\n{}; --json lists them.",
                format_count(visit_count as u64, "BVH node visit")
            )?;
        }
        if !self.cells.is_empty() {
            let cells: Vec<_> = self
                .cells
                .iter()
                .take(MAX_LISTED_CELLS)
                .map(|cell| format!("{},{}", cell.x, cell.y))
                .collect();
            let ellipsis = if self.cells.len() > MAX_LISTED_CELLS { " …" } else { "" };
            writeln!(
                formatter,
                "\n{} traversed: {}{ellipsis}",
                format_count(self.cells.len() as u64, "cell"),
                cells.join("  ")
            )?;
        }
        Ok(())
    }
}
