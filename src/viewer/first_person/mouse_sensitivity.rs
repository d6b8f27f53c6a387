//! The mouse sensitivity, which is kept between runs.

use std::path::{Path, PathBuf};

use egui::Key;
use serde_json::{Map, Value};

use crate::viewer::actions::{Action, Actions};
use crate::viewer::state::UiState;
use crate::viewer::state_file::{edit_state_file, read_state_file};
use crate::viewer::task::WriteTask;

const FILE_NAME: &str = "preferences.json";
const JSON_KEY: &str = "mouse_sensitivity_percent";
const DEFAULT_PERCENT: u64 = 100;
const PERCENT_STEPS: [u64; 17] =
    [10, 15, 20, 30, 40, 50, 65, 80, 100, 125, 150, 200, 250, 300, 400, 600, 800];

pub(crate) struct MouseSensitivity {
    percent: u64,
    /// `None` keeps the value only until the window closes.
    file: Option<PathBuf>,
    save_task: WriteTask<Map<String, Value>>,
}

impl Default for MouseSensitivity {
    fn default() -> Self {
        Self::new(None)
    }
}

impl MouseSensitivity {
    pub(crate) fn new(state_directory: Option<&Path>) -> Self {
        let file = state_directory.map(|directory| directory.join(FILE_NAME));
        let stored_percent =
            file.as_deref().and_then(|file| read_state_file::<Value>(file)[JSON_KEY].as_u64());
        let [min, .., max] = PERCENT_STEPS;
        Self {
            percent: stored_percent.unwrap_or(DEFAULT_PERCENT).clamp(min, max),
            file,
            save_task: WriteTask::default(),
        }
    }

    /// The factor on mouse motion.
    pub(crate) fn scale_factor(&self) -> f32 {
        self.percent as f32 / 100.0
    }
}

pub(super) fn register_actions(actions: &mut Actions, ui_state: &mut UiState) {
    let sensitivity = &mut ui_state.first_person.mouse_sensitivity;
    let current = sensitivity.percent;
    let choices = [
        (
            Action::new("View", "Faster mouse").with_key(Key::CloseBracket),
            PERCENT_STEPS.into_iter().find(|&step| step > current),
        ),
        (
            Action::new("View", "Slower mouse").with_key(Key::OpenBracket),
            PERCENT_STEPS.into_iter().rfind(|&step| step < current),
        ),
        (
            Action::new("View", format!("Reset the mouse from {current}%")),
            (current != DEFAULT_PERCENT).then_some(DEFAULT_PERCENT),
        ),
    ];
    for (action, percent) in choices {
        let is_selected =
            actions.add(action.with_submenu("Mouse sensitivity").with_enabled(percent.is_some()));
        let Some(percent) = percent.filter(|_| is_selected) else { continue };
        sensitivity.percent = percent;
        ui_state.notifications.show_toast(format!("Mouse sensitivity: {percent}%"));
        if let Some(file) = sensitivity.file.clone() {
            // Waits for the previous write, so that the last value is the one that remains.
            sensitivity.save_task = WriteTask::default();
            let set_percent =
                move |values: &mut Map<_, _>| _ = values.insert(JSON_KEY.into(), percent.into());
            sensitivity.save_task =
                WriteTask::start(&ui_state.context, move || edit_state_file(&file, set_percent));
        }
    }
    if let Some(Err(error)) = sensitivity.save_task.poll() {
        ui_state
            .notifications
            .show_toast(format!("The mouse sensitivity is not saved: {}", error.format_summary()));
    }
}
