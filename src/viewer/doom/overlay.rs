//! What Doom mode draws over the canvas, and its messages.

use std::time::Duration;

use egui::{Painter, Rect};

use super::DoomMode;
use crate::doom::{Event, Game, TICS_PER_SECOND, Target};
use crate::maze::Key;
use crate::viewer::first_person::controls::{FLIGHT_TIP, WALKING_TIP};
use crate::viewer::first_person::hud;
use crate::viewer::state::UiState;

impl DoomMode {
    pub(super) fn draw_hud(&self, painter: &Painter, canvas_rect: Rect, ui_state: &UiState) {
        let (game, preferences) = (&self.session.game, ui_state.first_person.map);
        if !preferences.is_large {
            let (has_key, is_running) =
                (|key| game.has_key(key), self.session.is_moving() && game.exit().is_none());
            hud::draw_timer_and_keys(painter, canvas_rect, compute_elapsed_time(game), has_key, is_running);
            self.get_tip().iter().for_each(|text| hud::draw_caption(painter, canvas_rect, text));
        }
        if !preferences.is_hidden {
            let view = (game, self.session.interpolate_view().1);
            self.automap.draw_overlay(
                painter,
                canvas_rect,
                view,
                preferences,
                ui_state.doom_preferences.is_bsp_visible,
            );
        }
    }

    fn get_tip(&self) -> Option<String> {
        let game = &self.session.game;
        let tip = match game.find_target() {
            _ if let Some((name, _)) = self.pending_map => return Some(format!("Loading {name}…")),
            _ if game.exit().is_some() => {
                "You finished the last map   ·   Home restarts it   ·   F2 lists the maps"
            }
            _ if game.player().is_flying => self.is_flight_tip_visible.then_some(FLIGHT_TIP)?,
            _ if self.session.idle_seconds.is_none() => {
                return Some(format!("{WALKING_TIP}   ·   F2 lists the maps"));
            }
            Some(Target::Door(linedef)) => game.is_closed(linedef).then_some("Space opens the door")?,
            Some(Target::Switch(_)) => "Space uses the switch",
            Some(Target::Barrel(_)) => "Space removes the barrel",
            None => game.has_boss_exit().then_some("This map ends when its boss dies: Enter defeats it")?,
        };
        Some(tip.into())
    }
}

fn compute_elapsed_time(game: &Game) -> Duration {
    Duration::from_secs(game.state().tic.into()) / TICS_PER_SECOND
}

pub(super) fn format_event(event: Event) -> String {
    let get_name = |key: Key| if key == Key::Gold { "yellow" } else { key.name() };
    match event {
        Event::KeyCollected(key) => format!("You found the {} key", get_name(key)),
        Event::KeyRequired(key) => format!("This door needs the {} key", get_name(key)),
        Event::SecretFound => "You found a secret".into(),
    }
}

pub(super) fn format_results(game: &Game) -> String {
    let summary = format!("Finished {} in {}", game.map().name, hud::format_time(compute_elapsed_time(game)));
    match game.count_secrets() {
        [_, 0] => summary,
        [found_count, secret_count] => format!("{summary}, with {found_count} of {secret_count} secrets"),
    }
}
