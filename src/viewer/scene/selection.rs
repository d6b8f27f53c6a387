//! The selected nodes: picking them in the image, their outline and statistics, and hiding and isolating them.

use std::cmp::Reverse;
use std::sync::Arc;

use egui::{Key, Modifiers, Ui};

use super::picking::PickResult;
use super::visibility::ObjectVisibility;
use super::{SceneMode, camera_motion};
use crate::frame::AttributionKey;
use crate::frame::highlight::{Highlight, HighlightStyle};
use crate::scene::Part;
use crate::scene::shape::ShapeRef;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::displayed_frame::Canvas;
use crate::viewer::request_update;
use crate::viewer::state::{UiState, ViewState};
use crate::viewer::task::Task;

#[derive(Default)]
pub(crate) struct Selection {
    /// In ascending order. Each stands for its subtree.
    pub nodes: Vec<usize>,
    /// Computed when first needed, like `statistics`.
    pub highlight: Option<Highlight>,
    statistics: Option<SelectionStatistics>,
}

/// Totals over all instances.
#[derive(Default)]
pub(crate) struct SelectionStatistics {
    pub triangle_count: u64,
    /// The primitives other than triangles.
    /// The numbers of points and of line segments, indexed by `Topology`.
    pub element_counts: [u64; 2],
    pub shape_count: u64,
    /// Indices into `Scene::materials`, starting with the one of the most primitives.
    pub materials: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct PendingPick {
    task: Task<PickResult>,
    should_recenter: bool,
    should_toggle: bool,
}

impl Selection {
    pub(crate) fn from_nodes(nodes: impl IntoIterator<Item = usize>) -> Self {
        let mut nodes = Vec::from_iter(nodes);
        nodes.sort_unstable();
        nodes.dedup();
        Self { nodes, ..Self::default() }
    }

    pub(crate) fn contains(&self, node: usize) -> bool {
        self.nodes.binary_search(&node).is_ok()
    }

    pub(crate) fn toggle_node(&mut self, node: usize) {
        let others = self.nodes.iter().copied().filter(|&other| other != node);
        *self = Self::from_nodes(others.chain((!self.contains(node)).then_some(node)));
    }

    /// `old_nodes` has the old index of each new node.
    pub(crate) fn remap_nodes(&mut self, old_nodes: &[Option<usize>]) {
        let was_selected = |&node: &usize| old_nodes[node].is_some_and(|old_node| self.contains(old_node));
        *self = Self::from_nodes((0..old_nodes.len()).filter(was_selected));
    }
}

impl SelectionStatistics {
    /// `parts` yields each part with its number of selected instances.
    fn from_parts<'a>(parts: impl Iterator<Item = (&'a Part, u64)>, material_count: usize) -> Self {
        let (mut statistics, mut counts_by_material) = (Self::default(), vec![0; material_count]);
        for (part, instance_count) in parts {
            let (total, count) = match part.shape.form() {
                ShapeRef::Mesh(mesh) => (&mut statistics.triangle_count, mesh.triangles.len()),
                ShapeRef::SweptSpheres(shape) => {
                    (&mut statistics.element_counts[shape.topology() as usize], shape.element_count())
                }
                ShapeRef::Analytic(_) | ShapeRef::Lathe(_) | ShapeRef::Solid(_) => {
                    (&mut statistics.shape_count, 1)
                }
            };
            *total += count as u64 * instance_count;
            counts_by_material[part.material] += count as u64 * instance_count;
        }
        statistics.materials =
            (0..material_count).filter(|&material| counts_by_material[material] > 0).collect();
        statistics.materials.sort_by_key(|&material| Reverse(counts_by_material[material]));
        statistics
    }
}

impl SceneMode {
    pub(super) fn register_selection_actions(&mut self, actions: &mut Actions) {
        let has_selection = !self.selection.nodes.is_empty();
        let create_action = |label| Action::new("Scene", label).with_enabled(has_selection);
        let deselect =
            create_action("Select nothing").with_shortcut(Modifiers::COMMAND | Modifiers::SHIFT, Key::A);
        if actions.add(deselect.with_separator()) {
            self.selection = Selection::default();
        }
        if actions.add(create_action("Hide the selection").with_key(Key::Delete).with_key(Key::Backspace)) {
            self.toggle_subtrees(&self.selection.nodes.clone());
        }
        if actions.add(create_action("Show only the selection").with_key(Key::I)) {
            self.set_visibility(self.build_isolated_visibility());
        }
        let show_all = Action::new("Scene", "Show all objects").with_key(Key::U);
        if actions.add(show_all.with_enabled(self.visibility.hidden_count() > 0)) {
            self.set_visibility(ObjectVisibility::default());
        }
    }

    /// Hides the subtrees of `roots`, or shows them if all of their geometry is hidden.
    pub(super) fn toggle_subtrees(&mut self, roots: &[usize]) {
        let get_visibility =
            |&root: &usize| self.visibility.get_common_visibility(self.hierarchy.get_subtree(root));
        let should_hide = roots.iter().any(|root| get_visibility(root) != Some(false));
        let is_toggled = self.hierarchy.mark_subtrees(roots);
        let is_hidden =
            |node: usize| if is_toggled[node] { should_hide } else { self.visibility.is_hidden(node) };
        self.set_visibility(ObjectVisibility::new(&self.prepared_scene, &self.hierarchy, is_hidden));
    }

    pub(super) fn build_isolated_visibility(&self) -> ObjectVisibility {
        let is_selected = self.hierarchy.mark_subtrees(&self.selection.nodes);
        ObjectVisibility::new(&self.prepared_scene, &self.hierarchy, |node| !is_selected[node])
    }

    pub(super) fn handle_selection_click(&mut self, ui: &Ui, canvas: &Canvas, ui_state: &UiState) {
        let should_recenter = canvas.response.double_clicked();
        let is_click_taken = ui_state.is_probe_enabled || self.camera_controller.is_flying;
        if should_recenter || (canvas.response.clicked() && !is_click_taken) {
            let (task, should_toggle) = (self.start_pick(canvas), ui.input(|input| input.modifiers.shift));
            self.pending_pick = PendingPick { task, should_recenter, should_toggle };
        }
    }

    /// Applies a finished pick and a click in the blame table, and publishes the outline.
    pub(super) fn update_selection(&mut self, ui: &Ui, view_state: &mut ViewState) {
        if let Some(pick_result) = self.pending_pick.task.poll() {
            self.apply_pick(pick_result);
            request_update(ui.ctx());
        }
        if let Some(objects) = view_state.objects_to_select.take() {
            self.select_objects(objects);
        }
        if self.selection.highlight.is_none() && !self.selection.nodes.is_empty() {
            self.selection.highlight = Some(self.build_highlight());
        }
        view_state.selection_highlight.clone_from(&self.selection.highlight);
    }

    fn apply_pick(&mut self, pick_result: PickResult) {
        if let Some((point, _)) = pick_result.filter(|_| self.pending_pick.should_recenter) {
            camera_motion::recenter_camera(&mut self.camera, point);
        }
        let node = pick_result.and_then(|(_, key)| {
            let index = self.visibility.iter_visible_instances(&self.prepared_scene).nth(key.instance?)?;
            let instance_node =
                self.hierarchy.find_instance_node(index, &self.prepared_scene.instances[index]);
            instance_node.or(self.hierarchy.find_object_node(key.object?))
        });
        match self.pending_pick.should_toggle {
            true => node.into_iter().for_each(|node| self.selection.toggle_node(node)),
            false => self.selection = Selection::from_nodes(node),
        }
        self.panel.tree.node_to_reveal = node;
    }

    /// In a glTF file, several nodes can share an object.
    fn select_objects(&mut self, mut objects: Vec<usize>) {
        objects.sort_unstable();
        let (scene, hierarchy) = (&self.prepared_scene, &self.hierarchy);
        let is_requested = |&node: &usize| {
            let find_instance_object = || scene.instances[*scene.nodes[node].instances.first()?].object;
            let object = hierarchy.nodes[node].object.or_else(find_instance_object);
            object.is_some_and(|object| objects.binary_search(&object).is_ok())
        };
        self.selection = Selection::from_nodes((0..hierarchy.nodes.len()).filter(is_requested));
        self.panel.tree.node_to_reveal = self.selection.nodes.first().copied();
    }

    fn build_highlight(&self) -> Highlight {
        let (scene, hierarchy) = (&self.prepared_scene, &self.hierarchy);
        let is_marked = hierarchy.mark_subtrees(&self.selection.nodes);
        let is_selected = |node: Option<usize>| node.is_some_and(|node| is_marked[node]);
        let instances: Vec<bool> = (self.visibility.iter_visible_instances(scene))
            .map(|index| is_selected(hierarchy.find_instance_node(index, &scene.instances[index])))
            .collect();
        let objects: Vec<bool> =
            (0..scene.objects.len()).map(|object| is_selected(hierarchy.find_object_node(object))).collect();
        let is_set =
            |flags: &[bool], index: Option<usize>| index.and_then(|index| flags.get(index)) == Some(&true);
        Highlight {
            instance_count: instances.len(),
            contains: Arc::new(move |key: AttributionKey| {
                is_set(&instances, key.instance) || is_set(&objects, key.object)
            }),
            style: HighlightStyle::Outline,
        }
    }

    /// Includes hidden nodes.
    pub(super) fn get_or_compute_statistics(&mut self) -> &SelectionStatistics {
        let (scene, hierarchy) = (&self.prepared_scene, &self.hierarchy);
        self.selection.statistics.get_or_insert_with(|| {
            let is_selected = hierarchy.mark_subtrees(&self.selection.nodes);
            // For each geometry, its instances that are selected as a whole, and those whose parts have own nodes.
            let mut instance_counts = vec![(0, 0); scene.geometries.len()];
            for (index, instance) in scene.instances.iter().enumerate() {
                match hierarchy.find_instance_node(index, instance) {
                    Some(node) => instance_counts[instance.geometry].0 += u64::from(is_selected[node]),
                    None => instance_counts[instance.geometry].1 += 1,
                }
            }
            let is_part_selected =
                |part: &Part| hierarchy.find_object_node(part.object).is_some_and(|node| is_selected[node]);
            let parts = scene.geometries.iter().zip(instance_counts).flat_map(
                |(geometry, (whole_count, divided_count))| {
                    geometry.parts.iter().map(move |part| {
                        (part, whole_count + divided_count * u64::from(is_part_selected(part)))
                    })
                },
            );
            SelectionStatistics::from_parts(parts, scene.materials.len())
        })
    }
}
