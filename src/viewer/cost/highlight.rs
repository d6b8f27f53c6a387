//! Highlights the pixels of a blame table row, and the bounds of its most expensive instance.

use std::collections::HashSet;
use std::sync::Arc;

use egui::Ui;

use super::line_overlay::LineOverlay;
use crate::cost::Row;
use crate::frame::highlight::{Highlight, HighlightStyle};
use crate::render::Subject;
use crate::scene::{Bounds, Scene};
use crate::viewer::displayed_frame::{Canvas, DisplayedFrame, ViewportImage};
use crate::viewer::task::Task;
use crate::viewer::theme;

pub(crate) struct RowHighlight {
    pub highlight: Highlight,
    /// The scene that the row was measured on.
    scene: Arc<Scene>,
    bounds_task: Task<Bounds>,
    /// Drawn even if the object is visible in no pixel.
    bounds: Option<Bounds>,
}

impl RowHighlight {
    pub(crate) fn new(context: &egui::Context, scene: &Arc<Scene>, row: &Row) -> Self {
        let keys = row.attribution_keys.clone();
        let highlight = Highlight {
            contains: Arc::new(move |key| keys.binary_search(&key).is_ok()),
            instance_count: scene.instances.len(),
            style: HighlightStyle::DimOthers,
        };
        let (task_scene, member) = (scene.clone(), row.members.first().unwrap_or(row).clone());
        let bounds_task = Task::start(context, move || compute_row_bounds(&task_scene, &member));
        Self { highlight, scene: scene.clone(), bounds_task, bounds: None }
    }

    /// Whether the mask is complete and covers no pixel.
    pub(crate) fn is_out_of_view(&self, viewport_image: &ViewportImage) -> bool {
        viewport_image.mask.as_ref().is_some_and(|mask| mask.highlight == self.highlight && !mask.is_visible)
    }

    pub(crate) fn draw_bounds(&mut self, ui: &Ui, canvas: &Canvas, displayed: &DisplayedFrame) {
        self.bounds = self.bounds.or(self.bounds_task.poll());
        let is_current =
            matches!(&displayed.subject, Subject::Traced { scene, .. } if Arc::ptr_eq(scene, &self.scene));
        if let Some(bounds) = self.bounds.filter(|bounds| is_current && !bounds.is_empty()) {
            LineOverlay::new(ui, canvas, displayed).draw_bounding_box(bounds, theme::WARNING);
        }
    }
}

/// Returns empty bounds unless `row` belongs to a single object.
fn compute_row_bounds(scene: &Scene, row: &Row) -> Bounds {
    let object = row.attribution_keys.first().and_then(|key| key.object);
    let is_single_object = row.attribution_keys.iter().all(|key| key.object == object && object.is_some());
    let instances: HashSet<usize> =
        row.attribution_keys.iter().filter(|_| is_single_object).filter_map(|key| key.instance).collect();
    let compute_instance_bounds = |instance_index: usize| {
        let instance = &scene.instances[instance_index];
        let parts = scene.geometries[instance.geometry].parts.iter();
        let object_parts = parts.filter(|part| instance.object.or(Some(part.object)) == object);
        object_parts
            .filter(|part| !part.shape.is_unbounded())
            .map(|part| part.shape.bounds())
            .collect::<Bounds>()
            .transformed(instance.world_from_object)
    };
    instances.into_iter().map(compute_instance_bounds).collect()
}
