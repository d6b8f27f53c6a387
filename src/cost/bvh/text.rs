//! Formats BVH statistics for a terminal and for the window.

use std::fmt::{self, Display, Formatter};

use super::{BvhProblem, BvhReport, BvhRow};
use crate::cost::format::{format_count, format_integer, format_rounded};
use crate::cost::text::{build_header, format_label, write_table};

/// The JSON output has every row.
const MAX_ROWS: usize = 8;

/// For example `1.5 KiB`.
fn format_bytes(bytes: u64) -> String {
    match bytes {
        ..0x400 => format!("{bytes} B"),
        0x400..0x10_0000 => format!("{} KiB", format_rounded(bytes as f64 / 1024.0)),
        _ => format!("{} MiB", format_rounded(bytes as f64 / 1024.0 / 1024.0)),
    }
}

impl BvhProblem {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::ThinPrimitives => "long thin primitives",
            Self::OverlappingInstances => "overlapping instances",
        }
    }
}

impl BvhRow {
    /// The titles of [`BvhRow::format_cells`].
    pub(crate) const COLUMN_TITLES: [&str; 4] = ["SAH cost", "Overlap", "Depth", "Memory"];

    pub(crate) fn format_cells(&self) -> [String; 4] {
        let [sah_cost, overlap] = [self.sah_cost, self.overlap].map(format_rounded);
        [sah_cost, overlap, self.depth.to_string(), format_bytes(self.memory_bytes)]
    }

    /// For example ` ×40`; empty for one instance.
    pub(crate) fn format_instance_count(&self) -> String {
        match self.instance_count {
            1 => String::new(),
            count => format!(" ×{}", format_integer(count as u64)),
        }
    }
}

impl BvhReport {
    /// For example `1,204 nodes in 1.5 MiB; TLAS depth 2, BLAS depth 5`.
    pub(crate) fn format_summary(&self) -> String {
        let (nodes, memory) = (format_count(self.node_count, "node"), format_bytes(self.memory_bytes));
        let tlas =
            if self.tlas_depth == 0 { "no TLAS".into() } else { format!("TLAS depth {}", self.tlas_depth) };
        format!("{nodes} in {memory}; {tlas}, BLAS depth {}", self.blas_depth)
    }
}

impl Display for BvhReport {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        let mut lines = build_header(&[&["BVH"][..], &BvhRow::COLUMN_TITLES, &["Problem"]].concat());
        lines.extend(self.objects.iter().take(MAX_ROWS).map(|row| {
            let name = format_label(&row.name) + &row.format_instance_count();
            [name]
                .into_iter()
                .chain(row.format_cells())
                .chain(row.problem.map(|kind| kind.label().into()))
                .collect()
        }));
        if self.objects.len() > MAX_ROWS {
            lines
                .push(vec![format!("  and {} more", format_integer((self.objects.len() - MAX_ROWS) as u64))]);
        }
        write_table(formatter, "lrrrrl", &lines)?;
        writeln!(formatter, "\nThe BVH has {}.", self.format_summary())?;
        writeln!(
            formatter,
            "SAH cost is the expected cost of a ray through a row's box. Overlap is the number of other"
        )?;
        writeln!(formatter, "instances whose boxes cover a point of that box.")
    }
}
