//! The BVH inspector: a page of the cost panel, and the boxes that it draws over the image.

mod boxes;
mod overlay;
mod table;

use std::sync::Arc;

use egui::{Checkbox, RichText, Slider, Ui};

use super::line_overlay::LineOverlay;
use super::measurement_worker::{MeasurementWorker, TaskHandle, take_result};
use crate::cost::format::format_integer;
use crate::cost::{BvhReport, BvhRow, TreeKind};
use crate::frame::highlight::Highlight;
use crate::frame::{AttributionKey, Transparency};
use crate::gpu_scene::PackedBvh;
use crate::render::Subject;
use crate::scene::Scene;
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::request_update;
use crate::viewer::state::{ViewState, ViewerState};
use boxes::{KeyFilter, MAX_BOX_COUNT};
pub(crate) use overlay::draw_visited_nodes;
use overlay::{BoxOverlay, BoxRequest, PRIMITIVE_COLOR, TREES, get_tree_color};

/// `None` for the CPU reference.
type Inspection = Option<(Arc<PackedBvh>, BvhReport)>;

pub(crate) struct BvhInspector {
    /// What the last task was started for.
    source: Option<(Arc<Scene>, Transparency)>,
    is_maze: bool,
    task: Option<TaskHandle<Inspection>>,
    inspection: Option<Inspection>,
    /// For each of [`TREES`], whether it is drawn, and at which level.
    levels: [(bool, u32); 2],
    is_limited_to_selection: bool,
    /// The name and the instance count of the selected row, which identify it in the next report, and its geometry.
    selected_row: Option<((String, usize), KeyFilter)>,
    overlay: BoxOverlay,
}

impl Default for BvhInspector {
    fn default() -> Self {
        Self {
            source: None,
            is_maze: false,
            task: None,
            inspection: None,
            // The boxes of all instances, and the children of their roots.
            levels: [(true, u32::MAX), (true, 1)],
            is_limited_to_selection: true,
            selected_row: None,
            overlay: BoxOverlay::default(),
        }
    }
}

fn identify_row(row: &BvhRow) -> (String, usize) {
    (row.name.clone(), row.instance_count)
}

impl BvhInspector {
    /// Reads the BVH of the displayed scene whenever that changes. A closed inspector holds no scene.
    pub(crate) fn update(&mut self, is_open: bool, worker: &mut MeasurementWorker, viewer: &mut ViewerState) {
        if let Some(inspection) = take_result(&mut self.task, &mut viewer.ui) {
            self.inspection = Some(inspection);
            let row_id = self.selected_row.take().map(|(row_id, _)| row_id);
            self.select_row(row_id);
        }
        let displayed = viewer.view.viewport_image.displayed.as_ref().filter(|_| is_open);
        let (scene, subject, settings) =
            match displayed.map(|displayed| (&displayed.subject, displayed.settings)) {
                Some((subject @ Subject::Traced { scene, .. }, settings)) if scene.grid.is_none() => {
                    (scene, subject, settings)
                }
                _ => {
                    let Self { levels, is_limited_to_selection, .. } = *self;
                    let is_maze = displayed.is_some();
                    return *self = Self { levels, is_limited_to_selection, is_maze, ..Self::default() };
                }
            };
        self.is_maze = false;
        let is_current = self.source.as_ref().is_some_and(|(source, transparency)| {
            Arc::ptr_eq(source, scene) && *transparency == settings.transparency
        });
        if !is_current && self.task.is_none() {
            self.source = Some((scene.clone(), settings.transparency));
            let subject = subject.clone();
            self.task = Some(worker.submit_measurement(&viewer.ui.context, move |meter| {
                let bvh = meter.renderer.get_packed_bvh(&subject, &settings)?;
                Ok(bvh.map(|bvh| (Arc::new(bvh.clone()), BvhReport::new(&bvh))))
            }));
        }
    }

    fn select_row(&mut self, row_id: Option<(String, usize)>) {
        let mut rows = self.inspection.iter().flatten().flat_map(|(_, report)| &report.objects);
        self.selected_row = row_id.and_then(|row_id| {
            let row = rows.find(|row| identify_row(row) == row_id)?;
            let (instances, objects) = (row.instance_indices.clone(), row.object_indices.clone());
            let filter: KeyFilter = Arc::new(move |key: AttributionKey| {
                key.instance.zip(key.object).is_some_and(|(instance, object)| {
                    instances.contains(&instance) && objects.contains(&object)
                })
            });
            Some((row_id, filter))
        });
    }

    pub(crate) fn show_page(&mut self, ui: &mut Ui) {
        let Some(Some((_, report))) = &self.inspection else {
            // The page may have been opened after `update`.
            if self.source.is_none() && !self.is_maze {
                request_update(ui.ctx());
            }
            ui.weak(match (self.is_maze, &self.inspection) {
                (true, _) => "A maze has no BVH: its rays step through a grid.",
                (_, None) => "Measuring…",
                _ => "The CPU reference does not use the kernels' BVH. Start without --device cpu to inspect it.",
            });
            return;
        };
        ui.small(report.format_summary());
        let depths = [report.tlas_depth, report.blas_depth];
        for index in (0..TREES.len()).filter(|&index| depths[index] > 0) {
            show_level_control(
                ui,
                TREES[index],
                depths[index],
                &mut self.levels[index],
                self.overlay.boxes[index].len(),
            );
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.is_limited_to_selection, "Only the selection").on_hover_text(
                "The row that is selected below, or else the blame row or the scene's selection",
            );
            ui.label(RichText::new("Green: BLAS leaves").small().color(PRIMITIVE_COLOR));
        });
        ui.separator();
        let selected_id = self.selected_row.as_ref().map(|(row_id, _)| row_id);
        let is_selected = |row: &BvhRow| selected_id == Some(&identify_row(row));
        if let Some(row) = table::show_table(ui, report, &is_selected) {
            let row_id = (!is_selected(row)).then(|| identify_row(row));
            self.select_row(row_id);
        }
    }

    /// `blame_highlight` is that of the selected blame row.
    pub(crate) fn draw_boxes(
        &mut self,
        ui: &Ui,
        canvas: &Canvas,
        view_state: &ViewState,
        blame_highlight: Option<&Highlight>,
    ) {
        let (Some(Some((bvh, _))), Some(displayed)) =
            (&self.inspection, &view_state.viewport_image.displayed)
        else {
            return;
        };
        let Subject::Traced { camera, .. } = displayed.subject else { return };
        let highlight = blame_highlight.or(view_state.selection_highlight.as_ref());
        let filter = (self.selected_row.as_ref().map(|(_, filter)| filter))
            .or(highlight.map(|highlight| &highlight.contains))
            .filter(|_| self.is_limited_to_selection);
        let levels = self.levels.map(|(is_drawn, level)| is_drawn.then_some(level));
        let request =
            BoxRequest { bvh: bvh.clone(), camera, image_size: canvas.size, levels, filter: filter.cloned() };
        let mut overlay = LineOverlay::new(ui, canvas, displayed);
        // The original of a split view has another BVH.
        let divider = displayed.count_original_columns() as f32 / displayed.settings.size[0] as f32;
        overlay.painter.shrink_clip_rect(canvas.rect.split_left_right_at_fraction(divider).1);
        self.overlay.draw_boxes(ui.ctx(), &overlay, request);
    }
}

/// Level 0 is the root, and level `depth` has only leaves.
fn show_level_control(
    ui: &mut Ui,
    tree: TreeKind,
    depth: u32,
    (is_drawn, level): &mut (bool, u32),
    box_count: usize,
) {
    let (name, description) = match tree {
        TreeKind::Tlas => ("TLAS", "The top-level BVH. Its leaves are the instances"),
        TreeKind::Blas => ("BLAS", "The BVH of each instance's geometry. Its leaves are the primitives"),
    };
    ui.horizontal(|ui| {
        ui.add_sized([56.0, 18.0], Checkbox::new(is_drawn, RichText::new(name).color(get_tree_color(tree))))
            .on_hover_text(description);
        ui.spacing_mut().slider_width = 80.0;
        let mut clamped_level = depth.min(*level);
        if ui.add_enabled(*is_drawn, Slider::new(&mut clamped_level, 0..=depth).prefix("level ")).changed() {
            *level = clamped_level;
        }
        let count_text = format_integer(box_count as u64);
        ui.label(
            RichText::new(match box_count {
                1 => "1 box".into(),
                MAX_BOX_COUNT => format!("nearest {count_text}"),
                _ => format!("{count_text} boxes"),
            })
            .small()
            .weak(),
        );
    });
}
