//! The controls, head-up display and map overlay that the maze and Doom modes share.

pub(crate) mod best_times;
pub(crate) mod controls;
pub(crate) mod hud;
pub(crate) mod map_overlay;
mod mouse_sensitivity;

use std::path::PathBuf;

use map_overlay::MapPreferences;
use mouse_sensitivity::MouseSensitivity;

/// State that persists from one maze or Doom map to the next.
#[derive(Default)]
pub(crate) struct FirstPersonPreferences {
    pub map: MapPreferences,
    pub mouse_sensitivity: MouseSensitivity,
    /// `None` disables best times.
    state_directory: Option<PathBuf>,
}

impl FirstPersonPreferences {
    /// Reads the mouse sensitivity from `state_directory`, and keeps it and the best times there.
    pub(crate) fn new(state_directory: Option<PathBuf>) -> Self {
        let mouse_sensitivity = MouseSensitivity::new(state_directory.as_deref());
        Self { map: MapPreferences::default(), mouse_sensitivity, state_directory }
    }
}
