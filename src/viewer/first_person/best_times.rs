//! The best time of each level, in a file that all windows of a user share.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use super::hud::format_time;
use crate::formats::Diagnostic;
use crate::viewer::state::UiState;
use crate::viewer::state_file::edit_state_file;
use crate::viewer::task::WriteTask;

const FILE_NAME: &str = "best-times.json";

/// The comparison of one completed run with its level's best time.
#[derive(Default)]
pub(crate) struct BestTime {
    task: WriteTask<String>,
    text: Option<String>,
}

impl BestTime {
    /// Stores `time` if it is the level's best. `compute_level_id` runs in the background.
    pub(crate) fn record_run(
        ui_state: &UiState,
        time: Duration,
        compute_level_id: impl FnOnce() -> String + Send + 'static,
    ) -> Self {
        let Some(directory) = ui_state.first_person.state_directory.clone() else { return Self::default() };
        let record_time = move || {
            store_time(&directory, compute_level_id(), time).map(|previous| format_comparison(time, previous))
        };
        Self { task: WriteTask::start(&ui_state.context, record_time), text: None }
    }

    /// A line for the results screen, once the time is stored.
    pub(crate) fn poll_text(&mut self) -> Option<&str> {
        if let Some(result) = self.task.poll() {
            let format_error =
                |error: Diagnostic| format!("The time is not saved: {}", error.format_summary());
            self.text = Some(result.unwrap_or_else(format_error));
        }
        self.text.as_deref()
    }
}

/// Returns the previous best time.
fn store_time(directory: &Path, level_id: String, time: Duration) -> Result<Option<Duration>, Diagnostic> {
    let (milliseconds, mut previous) = (time.as_millis() as u64, None);
    edit_state_file(&directory.join(FILE_NAME), |times: &mut BTreeMap<String, u64>| {
        previous = times.get(&level_id).copied();
        times.insert(level_id, previous.unwrap_or(u64::MAX).min(milliseconds));
    })?;
    Ok(previous.map(Duration::from_millis))
}

fn format_comparison(time: Duration, previous: Option<Duration>) -> String {
    let format_tenths = |time: Duration| format!("{}.{}", format_time(time), time.subsec_millis() / 100);
    match previous {
        None => format!("First finish, so your best time is {}", format_tenths(time)),
        Some(previous) if time < previous => {
            format!("New best time: {}, down from {}", format_tenths(time), format_tenths(previous))
        }
        Some(previous) => format!("Your best time is still {}", format_tenths(previous)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_windows_keep_minimum_time_of_each_level() {
        let temporary_directory = tempfile::tempdir().unwrap();
        let directory = &temporary_directory.path().join("state");
        let store_seconds = |level: u64, seconds| {
            store_time(directory, level.to_string(), Duration::from_secs(seconds)).unwrap()
        };
        std::thread::scope(|scope| {
            for index in 0..16 {
                scope.spawn(move || store_seconds(index % 4, 10 + index));
            }
        });
        for level in 0..4 {
            assert_eq!(store_seconds(level, 99), Some(Duration::from_secs(10 + level)));
        }
    }
}
