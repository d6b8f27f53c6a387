//! Schedules window updates and presentation.

use std::time::{Duration, Instant};

/// How long changed shapes may wait to be presented together with a frame that is being rendered.
const FRAME_TIMEOUT: Duration = Duration::from_millis(80);
const RETRY_INTERVAL: Duration = Duration::from_millis(250);
/// Wayland does not report that a window is hidden; it only withholds requested redraws.
const REDRAW_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct FramePacer {
    /// The minimum time between updates, because not every driver blocks on vsync.
    pub refresh_interval: Duration,
    next_update_time: Option<Instant>,
    earliest_update_time: Instant,
    /// When the oldest outstanding redraw was requested.
    redraw_request_time: Option<Instant>,
    /// The time and the image version.
    last_present: (Instant, u64),
}

pub(crate) enum PacerAction {
    Redraw,
    SleepUntil(Instant),
    Sleep,
    /// The window receives no redraws, so it is not visible.
    Suspend,
}

impl FramePacer {
    pub(crate) fn new(refresh_interval: Duration) -> Self {
        let now = Instant::now();
        Self {
            refresh_interval,
            next_update_time: Some(now),
            earliest_update_time: now,
            redraw_request_time: None,
            last_present: (now, 0),
        }
    }

    pub(crate) fn schedule_update(&mut self, update_time: Instant) {
        self.next_update_time =
            Some(self.next_update_time.map_or(update_time, |scheduled_time| scheduled_time.min(update_time)));
    }

    /// If `has_frame`, a new frame is waiting, and the update is limited only by the refresh interval.
    pub(crate) fn next_action(&mut self, has_frame: bool) -> PacerAction {
        let now = Instant::now();
        let earliest_time = if has_frame {
            self.earliest_update_time.min(self.last_present.0 + self.refresh_interval)
        } else {
            self.earliest_update_time
        };
        let redraw_deadline = self.redraw_request_time.map(|request_time| request_time + REDRAW_TIMEOUT);
        match (self.next_update_time.map(|scheduled_time| scheduled_time.max(earliest_time)), redraw_deadline)
        {
            (Some(update_time), _) if update_time <= now => {
                (self.next_update_time, self.redraw_request_time) =
                    (None, self.redraw_request_time.or(Some(now)));
                PacerAction::Redraw
            }
            (_, Some(deadline)) if deadline <= now => PacerAction::Suspend,
            (scheduled_time, redraw_deadline) => scheduled_time
                .into_iter()
                .chain(redraw_deadline)
                .min()
                .map_or(PacerAction::Sleep, PacerAction::SleepUntil),
        }
    }

    /// Returns whether the pacer requested this update, as opposed to the window system.
    pub(crate) fn begin_update(&mut self, now: Instant) -> bool {
        self.next_update_time = None;
        self.earliest_update_time = (self.earliest_update_time + self.refresh_interval)
            .clamp(now + self.refresh_interval / 2, now + self.refresh_interval);
        self.redraw_request_time.take().is_some()
    }

    /// Whether to defer presentation until an image newer than `version` arrives, for at most
    /// `FRAME_TIMEOUT`.
    pub(crate) fn should_wait_for_frame(&mut self, version: u64) -> bool {
        let deadline = self.last_present.0 + FRAME_TIMEOUT;
        let should_wait = version == self.last_present.1 && Instant::now() < deadline;
        if should_wait {
            self.schedule_update(deadline);
        }
        should_wait
    }

    /// `start_time` is the start of the update, because presenting can take half of the refresh interval.
    pub(crate) fn record_present(&mut self, start_time: Instant, version: u64) {
        self.last_present = (start_time, version);
    }

    /// One missed present is normal during a resize. Repeated misses indicate a longer failure, so back off.
    pub(crate) fn record_missed_present(&mut self) {
        let is_first_miss = self.last_present.0.elapsed() < RETRY_INTERVAL;
        self.earliest_update_time =
            Instant::now() + if is_first_miss { self.refresh_interval } else { RETRY_INTERVAL };
        self.schedule_update(self.earliest_update_time);
    }
}
