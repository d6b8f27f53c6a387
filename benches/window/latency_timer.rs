//! Measures input latency in a 1280x720 window.

use std::io::Write;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::{Duration, Instant};

use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

use crate::xvfb_harness::XvfbWindow;

pub const MIDDLE_ROW: i16 = 400;
/// Longer than any pause that the viewer makes during an operation.
const IDLE_THRESHOLD: Duration = Duration::from_millis(400);

pub struct LatencyTimer {
    pub window: XvfbWindow,
    /// The pixel rows that are compared to detect a change.
    watched_rows: &'static [i16],
    /// One process receives all commands, so that its startup is not timed.
    xdotool: Child,
}

impl LatencyTimer {
    /// Returns once the first frame is displayed.
    pub fn open(file: &Path, options: &[&str], watched_rows: &'static [i16]) -> Self {
        let path = file.canonicalize().unwrap_or(file.to_owned()).display().to_string();
        let window = XvfbWindow::start(
            tempfile::tempdir().unwrap(),
            &[&[&path, "--size", "1280x720"], options].concat(),
        );
        let mut xdotool = Command::new("xdotool");
        let xdotool = xdotool.arg("-").env("DISPLAY", &window.display).stdin(Stdio::piped()).spawn().unwrap();
        let timer = Self { window, watched_rows, xdotool };
        // Until the first frame, the canvas has the same color as the bars.
        let bar_pixels = crate::polling::wait_until("the bars are displayed", || {
            Some(timer.capture_row(2)).filter(|row| row[0] != 0)
        });
        while timer.capture_row(MIDDLE_ROW)[..3] == bar_pixels[..3] {
            sleep(Duration::from_millis(2));
        }
        timer
    }

    pub fn send_commands(&mut self, commands: &str) {
        writeln!(self.xdotool.stdin.as_mut().unwrap(), "{commands}").unwrap();
    }

    pub fn capture_rows(&self) -> Vec<u8> {
        self.watched_rows.iter().flat_map(|&row| self.capture_row(row)).collect()
    }

    /// Returns the first capture that differs from `before`, or `None` after `timeout`.
    pub fn wait_for_change(&self, before: &[u8], timeout: Duration) -> Option<Vec<u8>> {
        let start = Instant::now();
        let captures = std::iter::repeat_with(|| {
            sleep(Duration::from_millis(2));
            self.capture_rows()
        });
        captures.take_while(|_| start.elapsed() < timeout).find(|capture| capture != before)
    }

    /// Waits until the process is idle, and returns when it was last active.
    pub fn wait_until_idle(&self) -> Instant {
        let (mut last_active_time, mut cpu_time) = (Instant::now(), self.window.read_cpu_time());
        while last_active_time.elapsed() < IDLE_THRESHOLD {
            sleep(Duration::from_millis(5));
            if std::mem::replace(&mut cpu_time, self.window.read_cpu_time()) != cpu_time {
                last_active_time = Instant::now();
            }
        }
        last_active_time
    }

    fn capture_row(&self, y: i16) -> Vec<u8> {
        let cookie =
            self.window.connection.get_image(ImageFormat::Z_PIXMAP, self.window.id, 0, y, 1280, 1, !0);
        cookie.unwrap().reply().unwrap().data
    }
}

impl Drop for LatencyTimer {
    fn drop(&mut self) {
        _ = self.xdotool.wait();
    }
}
