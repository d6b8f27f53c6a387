//! Times rotating the view with a key.

use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::latency_timer::{LatencyTimer, MIDDLE_ROW};

const KEYS: [&str; 2] = ["Left", "Right"];
const SWEEP_DURATION: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(1);

pub fn print_table(files: &[String]) {
    println!(
        "| File | First frame | Key-to-frame latency, median | 90th percentile | Frames per second | CPU ms per frame |"
    );
    println!("|---|---|---|---|---|---|");
    for file in files {
        let mut timer = LatencyTimer::open(file.as_ref(), &[], &[MIDDLE_ROW]);
        let first_frame_seconds = timer.window.start_time.elapsed().as_secs_f32();
        // Warm up, so that the dynamic resolution converges.
        measure_frame_rate(&mut timer, 4);
        let ((frame_rate, cpu_ms_per_frame), latencies) =
            (measure_frame_rate(&mut timer, 8), measure_key_latencies(&mut timer));
        println!(
            "| {file} | {first_frame_seconds:.1} s | {} ms | {} ms | {frame_rate:.0} | {cpu_ms_per_frame:.0} |",
            latencies[15], latencies[27]
        );
    }
}

/// Returns frames per second and CPU milliseconds per frame. The view sweeps back and forth, because a full
/// rotation may pass behind a wall.
fn measure_frame_rate(timer: &mut LatencyTimer, sweep_count: usize) -> (f32, f32) {
    let (start, cpu_time, mut frame_count) = (Instant::now(), timer.window.read_cpu_time(), 0.0);
    let mut previous_capture = timer.capture_rows();
    for key in KEYS.iter().cycle().take(sweep_count) {
        let deadline = Instant::now() + SWEEP_DURATION;
        timer.send_commands(&format!("keydown --delay 0 {key}"));
        while let Some(capture) =
            timer.wait_for_change(&previous_capture, deadline.saturating_duration_since(Instant::now()))
        {
            (previous_capture, frame_count) = (capture, frame_count + 1.0);
        }
        timer.send_commands(&format!("keyup --delay 0 {key}"));
    }
    let cpu_time = timer.window.read_cpu_time().saturating_sub(cpu_time);
    (frame_count / start.elapsed().as_secs_f32(), 1000.0 * cpu_time.as_secs_f32() / frame_count)
}

/// In milliseconds, ascending.
fn measure_key_latencies(timer: &mut LatencyTimer) -> [u128; 30] {
    let mut latencies: [u128; 30] = std::array::from_fn(|index| {
        // Esc stops refinement, which would also change the image.
        sleep(Duration::from_millis(150));
        timer.send_commands("key Escape");
        sleep(Duration::from_millis(250));
        let (before, press_time) = (timer.capture_rows(), Instant::now());
        timer.send_commands(&format!("key --delay 0 {}", KEYS[index % 2]));
        timer.wait_for_change(&before, TIMEOUT);
        press_time.elapsed().as_millis()
    });
    latencies.sort();
    latencies
}
