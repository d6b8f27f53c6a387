//! The Background section: what is behind and below the scene.

use egui::Ui;
use glam::Vec3;

use super::widgets::{show_choice_row, show_option_slider, show_row};
use crate::frame::Background;
use crate::render::option_ranges::FRACTION_RANGE;
use crate::viewer::scene::SceneMode;
use crate::viewer::state::ViewerState;

impl SceneMode {
    pub(super) fn show_background_section(&mut self, ui: &mut Ui, viewer: &mut ViewerState) {
        show_background_selector(ui, "Show", &mut viewer.view.options.background);
        let setup = &mut viewer.view.options.setup;
        let mut ground = (setup.ground, setup.shadow_catcher);
        let grounds = [
            ("No ground", (false, false)),
            ("Ground plane", (true, false)),
            ("Shadow catcher", (false, true)),
        ];
        show_choice_row(ui, "Ground", &mut ground, grounds);
        (setup.ground, setup.shadow_catcher) = ground;
        if setup.shadow_catcher {
            show_option_slider(
                ui,
                "Reflection",
                &mut setup.ground_reflection,
                0.0,
                FRACTION_RANGE,
                |slider| slider,
            );
        } else {
            setup.ground_reflection = None;
        }
    }
}

pub(crate) fn show_background_selector(ui: &mut Ui, label: &str, option: &mut Option<Background>) {
    let mut background = option.unwrap_or_default();
    let color = if let Background::Color(color) = background { color } else { Vec3::ONE };
    let backgrounds = [
        ("Environment", Background::Environment),
        ("Transparent", Background::Transparent),
        ("Color", Background::Color(color)),
    ];
    show_choice_row(ui, label, &mut background, backgrounds);
    if let Background::Color(color) = &mut background {
        let mut bytes = color.to_array().map(|value| (value * 255.0).round() as u8);
        if show_row(ui, "", |ui| ui.color_edit_button_srgb(&mut bytes)).changed() {
            *color = Vec3::from(bytes.map(f32::from)) / 255.0;
        }
    }
    *option = Some(background).filter(|&background| background != Background::Environment);
}
