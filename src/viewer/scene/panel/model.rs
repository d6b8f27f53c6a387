//! The Model section: how a model file is interpreted.

use clap::ValueEnum;
use egui::Ui;

use super::widgets::{show_choice_row, show_enum_selector, show_option_slider};
use crate::render::UpAxis;
use crate::render::option_ranges::RADIUS_FACTOR_RANGE;
use crate::render::scene_setup::find_variant;
use crate::scene::{Scene, ToneMapping, Topology};
use crate::viewer::scene::SceneMode;
use crate::viewer::state::ViewerState;

impl SceneMode {
    /// A World scene that places a model is tone mapped.
    pub(super) fn has_model_controls(&self) -> bool {
        let scene = &self.prepared_scene;
        let has_points_or_lines =
            || [Topology::Points, Topology::Lines].iter().any(|&kind| scene.count_elements(kind) > 0);
        scene.source_model.is_some()
            || !scene.variants.is_empty()
            || scene.tone_mapping != ToneMapping::Clamp && has_points_or_lines()
    }

    pub(super) fn show_model_section(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        let (scene, options) = (&self.prepared_scene, &mut viewer.view.options.setup);
        if scene.source_model.is_some() {
            let up_axis = UpAxis::value_variants().iter().find(|axis| axis.direction() == scene.up);
            options.up_axis = show_enum_selector(ui, "Up axis", up_axis).or(options.up_axis);
        }
        for (topology, label, factor) in [
            (Topology::Points, "Point size", &mut options.point_size),
            (Topology::Lines, "Line width", &mut options.line_width),
        ] {
            if scene.count_elements(topology) > 0 {
                show_option_slider(ui, label, factor, 1.0, RADIUS_FACTOR_RANGE, |slider| {
                    slider
                        .clamping(egui::SliderClamping::Always)
                        .logarithmic(true)
                        .max_decimals(2)
                        .suffix("×")
                });
            }
        }
        if !scene.variants.is_empty() {
            show_variant_list(ui, scene, &mut options.variant);
        }
    }
}

fn show_variant_list(ui: &mut Ui, scene: &Scene, selected_name: &mut Option<String>) {
    let mut selected = selected_name.as_ref().and_then(|name| find_variant(scene, name).ok());
    let variants =
        scene.variants.iter().enumerate().map(|(index, variant)| (variant.name.as_str(), Some(index)));
    if show_choice_row(ui, "Variant", &mut selected, [("Default", None)].into_iter().chain(variants)) {
        *selected_name = selected.map(|index| scene.variants[index].name.clone());
    }
}
