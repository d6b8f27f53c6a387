//! Times each viewer action: the latency to the first visible change, and the time to completion.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::inputs::SIZES;
use crate::latency_timer::{LatencyTimer, MIDDLE_ROW};

/// A name and xdotool commands. An action with an empty name is not timed, and only prepares the next.
type Action = (&'static str, &'static str);

const MAZE_ACTIONS: &[Action] = &[
    ("Large map", "key --delay 0 Tab"),
    ("", "key Tab"),
    ("Heatmap", "key --delay 0 h"),
    ("", "key h"),
    ("Ray traced view, first time", "key --delay 0 r"),
    ("", "key r"),
    ("Open the editor", "key --delay 0 F2"),
    ("", "mousemove 310 400"),
    ("Pen stroke", "mousedown 1 mousemove 400 400 mouseup 1"),
    ("Undo", "key --delay 0 ctrl+z"),
    ("Show the whole maze", "key --delay 0 0 mousemove 310 400"),
    ("", "key 4 mousemove 100 130 mousedown 1 mousemove 540 660"),
    ("Fill most of the maze", "mouseup 1"),
    ("Save", "key --delay 0 ctrl+s"),
    ("Reload", "key --delay 0 F5"),
];
const MODEL_ACTIONS: &[Action] = &[
    ("", "mousemove 600 420"),
    ("Select and outline, first time", "click 1"),
    ("Pick", "click --repeat 2 --delay 1 1"),
    ("", "key ctrl+shift+a"),
    ("Heatmap, first time", "key --delay 0 h"),
    ("", "key h"),
    ("Heatmap again", "key --delay 0 h"),
    ("Probe, first time", "key --delay 0 p"),
    ("", "key Escape key h"),
    ("Blame", "key --delay 0 b"),
    ("", "key b"),
    ("Screenshot", "key --delay 0 F12"),
    ("Reload", "key --delay 0 F5"),
];
const ORBIT_ACTIONS: &[Action] =
    &[("", "mousemove 600 420"), ("Orbit", "mousedown 1 mousemove 660 420 mouseup 1")];
/// Pixel rows that cross the maze timer, the canvas center, and toasts with and without the editor.
const WATCHED_ROWS: &[i16] = &[72, MIDDLE_ROW, 652, 722];
/// An expiring toast must not be mistaken for the response to the next action.
const TOAST_DURATION: Duration = Duration::from_secs(4);

pub fn print_table(directory: &Path) {
    println!(
        "| In the window, ms | Small: on screen | done | Large: on screen | done |\n|---|---|---|---|---|"
    );
    for (kind, extension, actions) in [
        ("Maze", "maze", MAZE_ACTIONS),
        ("Model", "obj", MODEL_ACTIONS),
        ("Point cloud", "ply", ORBIT_ACTIONS),
        ("KTX2 model", "gltf", ORBIT_ACTIONS),
    ] {
        let [small, large] =
            SIZES.map(|(name, ..)| time_actions(&directory.join(name).with_extension(extension), actions));
        for ((name, small), (_, large)) in small.into_iter().zip(large) {
            println!("| {kind}: {name} | {small} | {large} |");
        }
    }
}

fn time_actions(file: &Path, actions: &[Action]) -> Vec<(&'static str, String)> {
    let mut timer = LatencyTimer::open(file, &["--samples", "1"], WATCHED_ROWS);
    let mut rows = vec![("Start-up", format_timings(&timer, timer.window.start_time))];
    for &(name, commands) in actions {
        let (before, start) = (timer.capture_rows(), Instant::now());
        timer.send_commands(commands);
        if name.is_empty() {
            timer.wait_until_idle();
            continue;
        }
        timer
            .wait_for_change(&before, Duration::from_secs(20))
            .unwrap_or_else(|| panic!("{name} caused no visible change"));
        rows.push((name, format_timings(&timer, start)));
        if ["Save", "Screenshot"].contains(&name) {
            sleep(TOAST_DURATION);
        }
    }
    rows
}

fn format_timings(timer: &LatencyTimer, start: Instant) -> String {
    format!("{} | {}", start.elapsed().as_millis(), (timer.wait_until_idle() - start).as_millis())
}
