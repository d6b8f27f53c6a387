//! Cost analysis: heatmaps, cost attribution, pixel probes and optimization advice.
//!
//! A [`Report`] comes from one frame rendered with counters. An [`OptimizationReport`] renders modified
//! copies of the scene, so every saving that it reports is measured.

mod advice;
mod baseline;
mod blame;
mod bvh;
mod duplicates;
mod foliage;
pub(crate) mod format;
pub mod heatmap;
mod maze;
mod meter;
mod probe;
mod report;
mod text;

pub use advice::{Advice, CostChange, OptimizationReport};
pub(crate) use baseline::{Baseline, Comparison};
pub use blame::{Blame, LightCost, Row, SHARED_ROW_NAME};
pub use bvh::{BvhProblem, BvhReport, BvhRow, TreeKind, VisitedNode};
pub use foliage::{AlphaCardStats, FoliageCost};
pub(crate) use meter::limit_pixel_count;
pub use meter::{MeasureError, Meter};
pub use probe::{Probe, RayRecord};
pub use report::{Backend, Report};
