//! The pixel probe: draws a pixel's rays over the scene and lists them in a docked table.

use egui::{Color32, Rect, Ui, Vec2, vec2};
use glam::IVec2;

use super::bvh::draw_visited_nodes;
use super::line_overlay::LineOverlay;
use super::measurement_worker::{MeasurementWorker, TaskHandle, take_result};
use super::probe_dock::ProbeDock;
use super::probe_table::{ProbeTable, get_ray_color};
use crate::cost::{Probe, RayRecord};
use crate::frame::Settings;
use crate::render::Subject;
use crate::scene::GridShape;
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::request_update;
use crate::viewer::state::ViewerState;

/// More rays or cells would obscure the scene and slow down the UI.
const MAX_DRAWN_ITEMS: usize = 600;
const CELL_COLOR: Color32 = Color32::from_rgb(120, 255, 190);
/// The opacity of the rays outside the highlighted subtree.
const DIMMED_RAY_OPACITY: f32 = 0.35;

#[derive(Default)]
pub(crate) struct ProbeView {
    task: Option<TaskHandle<Probe>>,
    probe: Option<Probe>,
    table: ProbeTable,
    dock: ProbeDock,
    /// The revision of the document that was probed.
    document_revision: u64,
    /// The drawn length of a ray that hits nothing, in scene units.
    miss_ray_length: f32,
}

impl ProbeView {
    pub(crate) fn has_highlighted_ray(&self) -> bool {
        self.table.highlighted_ray().is_some()
    }

    pub(crate) fn is_open(&self) -> bool {
        self.task.is_some() || self.probe.is_some()
    }

    /// If `pixel` is `None`, probes the image center.
    pub(crate) fn start(
        &mut self,
        pixel: Option<[u32; 2]>,
        measurement_worker: &mut MeasurementWorker,
        viewer: &ViewerState,
    ) {
        let Some(displayed) = &viewer.view.viewport_image.displayed else { return };
        let size = displayed.settings.size;
        let pixel = [0, 1].map(|axis| pixel.map_or(size[axis] / 2, |pixel| pixel[axis].min(size[axis] - 1)));
        self.start_in_view(displayed.get_view_at(pixel[0]), pixel, measurement_worker, viewer);
    }

    fn start_in_view(
        &mut self,
        (subject, settings): (&Subject, Settings),
        pixel: [u32; 2],
        measurement_worker: &mut MeasurementWorker,
        viewer: &ViewerState,
    ) {
        let (subject, settings) = (subject.clone(), Settings { samples: 1, ..settings });
        self.miss_ray_length = match &subject {
            Subject::Traced { scene, camera } if scene.grid.is_none() => camera.eye.distance(camera.look_at),
            _ => 16.0,
        };
        let to_vec2 = |[x, y]: [u32; 2]| vec2(x as f32, y as f32);
        self.dock.keep_visible((to_vec2(pixel) + Vec2::splat(0.5)) / to_vec2(settings.size));
        self.document_revision = viewer.document.revision;
        self.task = Some(measurement_worker.submit_measurement(&viewer.ui.context, move |meter| {
            Probe::measure(meter, &subject, &settings, pixel)
        }));
    }

    /// In a split view, the maximum is that of the result, even if the original covers its pixel.
    pub(crate) fn start_at_max_cost(
        &mut self,
        measurement_worker: &mut MeasurementWorker,
        viewer: &ViewerState,
    ) {
        let Some(displayed) = &viewer.view.viewport_image.displayed else { return };
        let Some(pixel) = displayed.max_cost_pixel else { return };
        self.start_in_view((&displayed.subject, displayed.settings), pixel, measurement_worker, viewer);
    }

    /// Takes a finished measurement, and closes the probe if its document has been replaced.
    pub(crate) fn update(&mut self, viewer: &mut ViewerState) {
        if let Some(probe) = take_result(&mut self.task, &mut viewer.ui) {
            (self.table, self.probe) = (ProbeTable::new(&probe), Some(probe));
        }
        if self.document_revision != viewer.document.revision {
            *self = Self::default();
        }
    }

    /// Returns the part of `canvas_rect` that stays visible.
    pub(crate) fn show_table(&mut self, ui: &mut Ui, canvas_rect: Rect) -> Rect {
        if !self.is_open() {
            return canvas_rect;
        }
        let mut should_close = false;
        let visible_rect = self.dock.show(ui, canvas_rect, |ui| {
            should_close = self.table.show(ui, self.probe.as_ref(), self.task.is_some());
        });
        if should_close {
            *self = Self::default();
            request_update(ui.ctx());
        }
        visible_rect
    }

    pub(crate) fn show_overlay(&self, ui: &Ui, canvas: &Canvas, viewer: &ViewerState) {
        let Some((probe, displayed)) = self.probe.as_ref().zip(viewer.view.viewport_image.displayed.as_ref())
        else {
            return;
        };
        let overlay = &LineOverlay::new(ui, canvas, displayed);
        draw_cells(overlay, &probe.cells);
        self.draw_rays(overlay, probe);
    }

    fn draw_rays(&self, overlay: &LineOverlay, probe: &Probe) {
        let compute_endpoints = |ray: &RayRecord| {
            [ray.origin, ray.origin + ray.direction * ray.length.unwrap_or(self.miss_ray_length)]
        };
        let draw_ray = |ray: &RayRecord, width: f32, opacity: f32| {
            let (endpoints, color) = (compute_endpoints(ray), get_ray_color(ray).gamma_multiply(opacity));
            overlay.draw_line(endpoints, width + ray.weight.min(1.0), color);
            if let Some(hit) = overlay.project_point(endpoints[1]).filter(|_| ray.object.is_some()) {
                overlay.painter.circle(hit, 2.5 + width / 2.0, color, (1.0, Color32::BLACK));
            }
        };
        let highlighted_ray = self.table.highlighted_ray().map(|index| &probe.rays[index]);
        highlighted_ray.into_iter().for_each(|ray| draw_visited_nodes(overlay, &ray.nodes));
        let opacity = if highlighted_ray.is_some() { DIMMED_RAY_OPACITY } else { 1.0 };
        probe.rays.iter().take(MAX_DRAWN_ITEMS).rev().for_each(|ray| draw_ray(ray, 1.0, opacity));
        for index in self.table.iter_highlighted_descendants().take(MAX_DRAWN_ITEMS) {
            draw_ray(&probe.rays[index], 1.0, 1.0);
        }
        highlighted_ray.into_iter().for_each(|ray| draw_ray(ray, 4.0, 1.0));
        if let Some(primary_hit) =
            probe.rays.first().and_then(|ray| overlay.project_point(compute_endpoints(ray)[1]))
        {
            overlay.painter.circle_stroke(primary_hit, 9.0, (4.0, Color32::BLACK));
            overlay.painter.circle_stroke(primary_hit, 9.0, (2.0, Color32::WHITE));
        }
    }
}

fn draw_cells(overlay: &LineOverlay, cells: &[IVec2]) {
    for &cell in cells.iter().take(MAX_DRAWN_ITEMS) {
        let corners = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y, IVec2::ZERO];
        let corners = corners.map(|corner| GridShape::grid_to_world((cell + corner).as_vec2(), 0.0));
        corners.windows(2).for_each(|edge| overlay.draw_line([edge[0], edge[1]], 1.0, CELL_COLOR));
    }
}
