//! The debug views' part of the kernel: their source files, constants and uniforms.

use glam::{U8Vec3, Vec2, Vec4};

use crate::frame::debug_view::{
    BVH_LEVEL_COLOR_COUNT, DEBUG_VIEW_COLORS, DEBUG_VIEW_IDS, DEBUG_VIEW_SCALARS, get_bvh_level_color,
};
use crate::frame::{DebugView, Settings};
use crate::gpu::shader::{Shader, SourceFile, include_wgsl};
use crate::gpu_layout::shared_struct;

const SOURCE_FILES: &[SourceFile] = &include_wgsl![
    "film/tonemap",
    "raytrace/debug/wireframe",
    "raytrace/debug/bvh_boxes",
    "raytrace/debug/main"
];

shared_struct! {
    pub(crate) struct DebugUniforms {
        level_colors: [Vec4; BVH_LEVEL_COLOR_COUNT as usize],
        depth_range: Vec2,
        view: u32,
        bvh_level: u32,
        line_filter_width: f32,
        _padding: [u32; 3],
    }
}

impl DebugUniforms {
    pub(super) fn new(view: DebugView, settings: &Settings) -> Self {
        let convert_color = |color| (U8Vec3::from(color).as_vec3() / 255.0).extend(1.0);
        Self {
            level_colors: std::array::from_fn(|index| convert_color(get_bvh_level_color(index as u32 + 1))),
            depth_range: settings.depth_range.unwrap_or_default().into(),
            view: view as u32,
            bvh_level: settings.bvh_level.unwrap_or(0),
            line_filter_width: settings.compute_line_filter_width(),
            _padding: [0; 3],
        }
    }
}

/// Other frames do not even parse these files.
pub(super) fn select_source_files(settings: &Settings) -> &'static [SourceFile<'static>] {
    if settings.debug_view.is_some() { SOURCE_FILES } else { &[] }
}

pub(super) fn select_entry_point(settings: &Settings) -> &'static str {
    if settings.debug_view.is_some() { "render_debug_view" } else { "main" }
}

impl Shader {
    /// One variant serves all views. `max_bvh_depth` counts the levels of both the TLAS and the BLASes.
    pub(super) fn with_debug_view_constants(self, settings: &Settings, max_bvh_depth: u32) -> Self {
        let shader = self.with_constant("IS_DEBUG_VIEW", settings.debug_view.is_some());
        if settings.debug_view.is_none() {
            return shader;
        }
        shader
            .with_constants(DEBUG_VIEW_IDS)
            .with_constants(DEBUG_VIEW_SCALARS)
            .with_constants(DEBUG_VIEW_COLORS)
            .with_constant("BOX_STACK_SIZE", max_bvh_depth + 1)
            // `film/tonemap.wgsl` is included only for `encode_srgb`.
            .with_constant("HAS_TOE", false)
    }
}
