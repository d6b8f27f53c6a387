//! Polling for the effects of other threads and processes.

use std::time::{Duration, Instant};

/// Calls `poll` until it returns a value. The 60 s timeout allows for a loaded machine.
#[track_caller]
pub(crate) fn wait_until<T>(description: &str, mut poll: impl FnMut() -> Option<T>) -> T {
    let (start, mut poll_interval) = (Instant::now(), Duration::from_millis(1));
    loop {
        if let Some(value) = poll() {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(60), "timed out waiting until {description}");
        std::thread::sleep(poll_interval);
        poll_interval = (poll_interval * 2).min(Duration::from_millis(50));
    }
}
