//! Draws BVH boxes over the image: those of one level, and those that a probed ray visited.

use std::sync::Arc;

use egui::{Color32, Context};

use super::boxes::{BoxQuery, DrawnBox, KeyFilter, MAX_BOX_COUNT};
use crate::cost::{TreeKind, VisitedNode};
use crate::gpu_scene::PackedBvh;
use crate::scene::Camera;
use crate::viewer::cost::line_overlay::LineOverlay;
use crate::viewer::request_update;
use crate::viewer::task::Task;

pub(super) const TREES: [TreeKind; 2] = [TreeKind::Tlas, TreeKind::Blas];
pub(super) const PRIMITIVE_COLOR: Color32 = Color32::from_rgb(130, 255, 140);

/// All that the boxes depend on.
#[derive(Clone)]
pub(super) struct BoxRequest {
    pub bvh: Arc<PackedBvh>,
    pub camera: Camera,
    pub image_size: [u32; 2],
    /// For each of [`TREES`]; `None` hides it.
    pub levels: [Option<u32>; 2],
    pub filter: Option<KeyFilter>,
}

/// The boxes are selected on another thread, and the previous ones are drawn until then.
#[derive(Default)]
pub(super) struct BoxOverlay {
    request: Option<BoxRequest>,
    task: Task<[Vec<DrawnBox>; 2]>,
    /// For each of [`TREES`].
    pub boxes: [Vec<DrawnBox>; 2],
}

impl BoxRequest {
    fn is_same(&self, other: &Self) -> bool {
        let summarize = |request: &Self| {
            let filter_address = request.filter.as_ref().map(|filter| Arc::as_ptr(filter).addr());
            (Arc::as_ptr(&request.bvh), request.camera, request.image_size, request.levels, filter_address)
        };
        summarize(self) == summarize(other)
    }
}

impl BoxOverlay {
    pub(super) fn draw_boxes(&mut self, context: &Context, overlay: &LineOverlay, request: BoxRequest) {
        if let Some(boxes) = self.task.poll() {
            self.boxes = boxes;
            request_update(context);
        }
        if !self.task.is_running()
            && !self.request.as_ref().is_some_and(|previous| previous.is_same(&request))
        {
            let is_in_view = overlay.create_frustum_test();
            let BoxRequest { bvh, camera, levels, filter, .. } = self.request.insert(request).clone();
            self.task = Task::start(context, move || {
                let query =
                    BoxQuery { bvh: &bvh, filter: filter.as_ref(), eye: camera.eye, is_in_view: &is_in_view };
                [0, 1].map(|index| {
                    levels[index].map_or(Vec::new(), |level| query.collect_boxes(TREES[index], level))
                })
            });
        }
        // The nearest box is drawn last and is the most opaque, which gives a sense of depth.
        for boxes in self.boxes.iter().rev() {
            for (rank, &DrawnBox { corners, tree, is_leaf }) in boxes.iter().enumerate().rev() {
                let color =
                    if is_leaf && tree == TreeKind::Blas { PRIMITIVE_COLOR } else { get_tree_color(tree) };
                overlay.draw_thin_box(
                    corners,
                    color.gamma_multiply(0.9 - 0.6 * rank as f32 / boxes.len() as f32),
                );
            }
        }
    }
}

pub(super) fn get_tree_color(tree: TreeKind) -> Color32 {
    match tree {
        TreeKind::Tlas => Color32::from_rgb(255, 120, 220),
        TreeKind::Blas => Color32::from_rgb(80, 210, 255),
    }
}

/// Draws the first [`MAX_BOX_COUNT`] of `nodes`.
pub(crate) fn draw_visited_nodes(overlay: &LineOverlay, nodes: &[VisitedNode]) {
    for node in nodes.iter().take(MAX_BOX_COUNT) {
        overlay.draw_outlined_box(node.corners, get_tree_color(node.tree));
    }
}
