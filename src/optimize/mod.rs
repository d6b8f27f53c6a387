//! Edits that make a model cheaper to ray trace.

mod cut;
mod export;
mod merge_instances;
mod optimization;
mod retarget;
mod thin_primitives;

pub use cut::{
    CutInput, CutMesh, CutOptions, CutStatistics, CutTriangle, VertexBlend, cut_part, cut_parts, cut_scene,
};
pub use export::{
    Export, ExportOptions, ExportStatistics, check_exportable, check_source_format, export_glb,
};
pub(crate) use export::{check_remedy, open_output};
pub(crate) use merge_instances::{MAX_MERGED_PRIMITIVE_COUNT, can_merge_instance};
pub(crate) use optimization::edit_subject;
pub use optimization::{Optimization, apply_optimizations};
pub(crate) use thin_primitives::ThinPrimitives;
