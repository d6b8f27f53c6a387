//! The menu items and keys of Doom mode.

use egui::Key;

use super::DoomMode;
use crate::doom::Lighting;
use crate::viewer::actions::{Action, Actions};
use crate::viewer::first_person::controls;
use crate::viewer::state::{UiState, ViewerState};

impl DoomMode {
    pub(super) fn register_view_actions(&mut self, actions: &mut Actions, viewer: &mut ViewerState) {
        if actions.add(Action::new("View", "Restart the map").with_key(Key::Home)) {
            self.session.restart_game();
            self.is_exit_handled = false;
        }
        let game = &mut self.session.game;
        if controls::register_flight_action(actions, game.player().is_flying) {
            self.is_flight_tip_visible = true;
            if !game.player().is_flying {
                game.start_flying(game.player().viewpoint());
            } else if !game.stop_flying() {
                viewer.ui.notifications.show_toast("There is no floor to land on nearby");
            }
        }
        let view = &mut viewer.view.options;
        let is_traced = view.resolve_map_lighting() == Lighting::Traced;
        let trace_action = Action::new("View", "Traced lighting").with_key(Key::R).with_button("Trace");
        if actions.add(trace_action.with_toggle_state(is_traced)) {
            (view.trace, view.integrator) = (!is_traced, None);
        }
        self.lighting = if is_traced { Lighting::Traced } else { Lighting::Classic };
        let is_paused = &mut viewer.ui.doom_preferences.is_animation_paused;
        actions.add_toggle(Action::new("View", "Pause animated textures").with_key(Key::Z), is_paused);
    }

    pub(super) fn register_game_actions(&mut self, actions: &mut Actions, ui_state: &mut UiState) {
        const MENU: &str = "Doom";
        if actions.add(Action::new(MENU, "Use a door or switch").with_key(Key::Space)) {
            self.session.record_input();
            self.session.game.use_target();
        }
        let game = &mut self.session.game;
        if game.has_boss_exit() && actions.add(Action::new(MENU, "Defeat the boss").with_key(Key::Enter)) {
            game.defeat_boss();
        }
        let bsp_layer = ("BSP on the map", &mut ui_state.doom_preferences.is_bsp_visible);
        ui_state.first_person.map.register_actions(actions, MENU, true, bsp_layer);
        let list_action =
            Action::new(MENU, "Map list").with_key(Key::F2).with_button("Map list").with_separator();
        if actions.add_toggle(list_action, &mut ui_state.doom_preferences.is_map_list_open) {
            ui_state.is_mouse_captured = false;
        }
        let (names, current) = (self.wad.map_names(), self.map_name());
        for (label, key, name) in [
            ("Previous map", Key::Comma, names.iter().rfind(|&&name| name < current)),
            ("Next map", Key::Period, names.iter().find(|&&name| name > current)),
        ] {
            let is_selected =
                actions.add(Action::new(MENU, label).with_key(key).with_enabled(name.is_some()));
            name.filter(|_| is_selected).into_iter().for_each(|&name| self.start_loading(name, ui_state));
        }
    }
}
