//! The debug views, which show a property of the geometry or of its materials instead of shading it.

use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Background, Integrator, Settings, Transparency};
use crate::gpu_layout::shared_constants;

/// What a frame shows instead of radiance. [`Frame::picture`](super::Frame::picture) has the display colors, and
/// [`Frame::radiance`](super::Frame::radiance) the raw values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum DebugView {
    /// The shading normal in world space, with normal maps
    Normal,
    /// The base color
    Albedo,
    /// The UV coordinates, as red and green
    Uv,
    /// The distance along the view axis; near is white
    Depth,
    /// The edges of all triangles; orange where they are transparent
    Wireframe,
    /// The boxes of the BVH, colored by level
    Bvh,
}

shared_constants! {
    DEBUG_VIEW_IDS: u32 {
        NORMAL_VIEW = DebugView::Normal as u32,
        ALBEDO_VIEW = DebugView::Albedo as u32,
        UV_VIEW = DebugView::Uv as u32,
        DEPTH_VIEW = DebugView::Depth as u32,
        WIREFRAME_VIEW = DebugView::Wireframe as u32,
        BVH_VIEW = DebugView::Bvh as u32,
        BVH_LEVEL_COLOR_COUNT = BVH_LEVEL_COLORS.len() as u32,
    }
    DEBUG_VIEW_SCALARS: f32 {
        /// A view that cannot blend its values shows the first surface with this coverage, as Blender does.
        DEBUG_ALPHA_THRESHOLD = 0.5,
        /// The wireframe's lower bound of coverage, which makes traversal report transparent hits.
        WIREFRAME_MIN_COVERAGE = 1e-20,
        /// The raw depth of the background, as in Blender.
        BACKGROUND_DEPTH = 1e10,
        /// The display value at the far end of the depth range, which differs from the background's 0.
        FAR_DEPTH_BRIGHTNESS = 0.1,
        /// The brightness of an untextured surface at a grazing angle, relative to that at normal incidence.
        GRAZING_BRIGHTNESS = 0.45,
        /// In pixels.
        WIRE_WIDTH = 1.25,
        /// The brightness of a line relative to its surface.
        WIRE_BRIGHTNESS = 0.15,
        /// Edges fade toward `MIN_WIRE_OPACITY` as a triangle's longest altitude falls below this many pixels, so that
        /// a dense mesh keeps its shading.
        WIRE_FADE_SIZE = 10.0,
        MIN_WIRE_OPACITY = 0.4,
        /// The smallest spacing of an analytic shape's isolines on a surface that faces the camera, in pixels.
        ISOLINE_SPACING = 12.0,
    }
    DEBUG_VIEW_COLORS: Vec4 {
        MESH_COLOR = Vec4::new(0.88, 0.88, 0.88, 1.0),
        ANALYTIC_SHAPE_COLOR = Vec4::new(0.62, 0.78, 0.96, 1.0),
        TRANSPARENT_WIRE_COLOR = Vec4::new(1.0, 0.6, 0.1, 1.0),
    }
}

/// Neighboring levels have distant hues.
const BVH_LEVEL_COLORS: [[u8; 3]; 8] = [
    [255, 72, 72],
    [255, 214, 48],
    [56, 220, 110],
    [64, 190, 255],
    [200, 120, 255],
    [255, 150, 60],
    [130, 255, 235],
    [255, 140, 200],
];

/// The sRGB color of the boxes on a BVH `level`. Level 1 is the root's children, and the colors repeat after 8.
pub fn get_bvh_level_color(level: u32) -> [u8; 3] {
    BVH_LEVEL_COLORS[level.saturating_sub(1) as usize % BVH_LEVEL_COLORS.len()]
}

impl DebugView {
    /// Every view, in the order of the menu.
    pub const ALL: [Self; 6] =
        [Self::Normal, Self::Albedo, Self::Uv, Self::Depth, Self::Wireframe, Self::Bvh];

    /// Black where no surface can have that color, and otherwise dark gray.
    fn get_background_color(self) -> Vec3 {
        if matches!(self, Self::Normal | Self::Depth) { Vec3::ZERO } else { Vec3::splat(40.0 / 255.0) }
    }
}

impl Settings {
    /// `debug_view`, unless the frame measures the cost of the shaded scene.
    pub(crate) fn get_active_debug_view(&self) -> Option<DebugView> {
        let is_measured = self.metric.is_some() || self.should_attribute_cost || self.probe_pixel.is_some();
        self.debug_view.filter(|_| !is_measured)
    }

    /// The settings that the renderers receive: without an inactive debug view, or else without what one ignores.
    pub(crate) fn resolve_debug_view(&self) -> Self {
        let Some(view) = self.get_active_debug_view() else { return Self { debug_view: None, ..*self } };
        // Trimming drops transparent triangles and their transparent regions, which a wireframe must show.
        let is_trimmed = self.transparency == Transparency::Trimmed && view != DebugView::Wireframe;
        Self {
            integrator: Integrator::Whitted,
            background: match self.background {
                Background::Environment => Background::Color(view.get_background_color()),
                replacement => replacement,
            },
            lens: None,
            transparency: if is_trimmed { Transparency::Trimmed } else { Transparency::InTraversal },
            ..*self
        }
    }

    /// The width in pixels over which a line's edge fades. More samples need less of it.
    pub(crate) fn compute_line_filter_width(&self) -> f32 {
        (self.samples.min(4) as f32).sqrt().recip()
    }
}
