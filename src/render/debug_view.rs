//! Prepares a debug view: its options, the scene that it traces, and the depth view's automatic range.

use std::ops::ControlFlow;
use std::sync::{Arc, LazyLock};

use glam::Affine3A;
use image::RgbaImage;
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::value_parsers::parse_depth_range;
use super::{RenderContext, RenderError, RenderJob, Subject};
use crate::frame::debug_view::BACKGROUND_DEPTH;
use crate::frame::{DebugView, Settings};
use crate::scene::{Scene, Texture, TextureBinding};

/// The default samples per pixel, which only antialias.
pub(crate) const DEBUG_SAMPLE_COUNT: u32 = 8;

/// The longer side of the image from which the depth range is measured, in pixels.
const RANGE_IMAGE_SIDE: u32 = 96;
/// The range ends at this multiple of the 90th percentile of depth, or else a horizon would take most of it.
const MAX_FAR_DEPTH_RATIO: f32 = 2.0;
/// Keeps rounding errors on a plane that faces the camera from being amplified.
const MIN_DEPTH_RATIO: f32 = 1.001;

/// The view options that select a debug view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct DebugViewOptions {
    /// Show a property of the geometry or its materials instead of shading; an EXR holds the raw values
    #[cfg_attr(
        feature = "cli",
        arg(long = "debug-view", id = "debug_view", value_name = "VIEW", value_enum)
    )]
    #[serde(rename = "debug_view", skip_serializing_if = "Option::is_none")]
    pub view: Option<DebugView>,
    /// With `--debug-view bvh`, draw only this level, where 1 is the root's children [default: all large boxes]
    #[cfg_attr(feature = "cli", arg(long, value_name = "LEVEL"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bvh_level: Option<u32>,
    /// With `--debug-view depth`, the depths that are white and dark gray [default: fitted to the image]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NEAR,FAR", allow_hyphen_values = true, value_parser = parse_depth_range))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub depth_range: Option<[f32; 2]>,
}

impl DebugViewOptions {
    /// Removes the options that have no effect, which the window keeps for when they do.
    #[cfg(feature = "viewer")]
    pub(crate) fn without_unused(self, has_heatmap: bool) -> Self {
        let view = self.view.filter(|_| !has_heatmap);
        Self {
            view,
            bvh_level: self.bvh_level.filter(|_| view == Some(DebugView::Bvh)),
            depth_range: self.depth_range.filter(|_| view == Some(DebugView::Depth)),
        }
    }
}

impl Subject {
    /// The subject that the debug view of `settings` traces, or else this one. The raycaster has no debug views, so
    /// its maze is converted.
    pub(super) fn resolve_debug_view(&self, settings: &Settings, context: &RenderContext) -> Self {
        let Some(view) = settings.get_active_debug_view() else { return self.clone() };
        match self {
            Self::Raycast { maze, pose, fov } => Self::from_maze(maze.clone(), *pose, *fov, true),
            Self::Traced { scene, camera } => {
                Self::Traced { scene: context.get_debug_scene(scene, view == DebugView::Uv), camera: *camera }
            }
        }
    }
}

/// Returns `scene` without the ground of `--ground`. If `needs_uvs`, every mesh that has UV coordinates gets a
/// texture, because only the coordinates that a texture uses are uploaded. Returns `None` if nothing changes.
pub(super) fn build_debug_scene(scene: &Scene, needs_uvs: bool) -> Option<Scene> {
    static WHITE: LazyLock<Arc<Texture>> =
        LazyLock::new(|| Arc::new(Texture::new(RgbaImage::from_pixel(1, 1, [255; 4].into()))));
    let mut edited = None;
    if let Some(index) = crate::setup::find_ground_instance(scene) {
        edited.get_or_insert_with(|| scene.clone()).instances[index].world_from_object = Affine3A::ZERO;
    }
    for part in scene.geometries.iter().filter(|_| needs_uvs).flat_map(|geometry| &geometry.parts) {
        let has_uvs = part.shape.as_mesh().is_some_and(|mesh| !mesh.uvs[0].is_empty());
        if has_uvs && scene.materials[part.material].color_map.is_none() {
            edited.get_or_insert_with(|| scene.clone()).materials[part.material].color_map =
                Some(TextureBinding::new(WHITE.clone()));
        }
    }
    edited
}

impl RenderJob<'_> {
    /// Returns the settings that the renderers receive. With the depth view they have a `depth_range`.
    pub(crate) fn prepare_debug_view(&mut self, settings: &Settings) -> Result<Settings, RenderError> {
        let settings = settings.resolve_debug_view();
        let has_bvh = self.subject.as_scene().is_some_and(|scene| scene.grid.is_none());
        match settings.debug_view {
            Some(DebugView::Bvh) if has_bvh && self.gpu.is_none() => Err(RenderError::NoKernelBvh),
            Some(DebugView::Depth) if settings.depth_range.is_none() => {
                Ok(Settings { depth_range: Some(self.measure_depth_range(&settings)?), ..settings })
            }
            _ => Ok(settings),
        }
    }

    /// The result is independent of the image's resolution, so a window's previews and all bands agree.
    fn measure_depth_range(&mut self, settings: &Settings) -> Result<[f32; 2], RenderError> {
        let longer_side = settings.size[0].max(settings.size[1]);
        let settings = Settings {
            size: settings.size.map(|side| (side * RANGE_IMAGE_SIDE).div_ceil(longer_side)),
            samples: 1,
            depth_range: Some(UNUSED_DEPTH_RANGE),
            should_store_radiance: true,
            ..*settings
        };
        let frame = self.render_frame(&settings, &mut |_, _| ControlFlow::Continue(()))?;
        let depths = frame.radiance.into_iter().flatten().map(|value| value.x);
        Ok(fit_depth_range(depths.filter(|&depth| depth > 0.0 && depth != BACKGROUND_DEPTH).collect()))
    }
}

/// Any valid range, for an image whose display colors do not matter or that shows next to nothing.
const UNUSED_DEPTH_RANGE: [f32; 2] = [BACKGROUND_DEPTH / 2.0, BACKGROUND_DEPTH];

fn fit_depth_range(mut depths: Vec<f32>) -> [f32; 2] {
    depths.sort_by(f32::total_cmp);
    let Some((&near, &far)) = depths.first().zip(depths.last()) else { return UNUSED_DEPTH_RANGE };
    [near, far.min(MAX_FAR_DEPTH_RATIO * depths[depths.len() * 9 / 10]).max(MIN_DEPTH_RATIO * near)]
}
