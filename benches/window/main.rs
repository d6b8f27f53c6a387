//! Measures user-visible latencies under Xvfb.
//!
//! `cargo bench --bench window` times every command and viewer action on a small and a large input. `cargo
//! bench --bench window -- FILE...` times rotating the view of each file.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod actions;
#[cfg(target_os = "linux")]
mod camera_rotation;
mod commands;
mod inputs;
#[path = "../../tests/models/ktx2_writer.rs"]
mod ktx2_writer;
#[cfg(target_os = "linux")]
mod latency_timer;
#[path = "../../tests/window/polling.rs"]
mod polling;
#[cfg(target_os = "linux")]
#[path = "../../tests/window/xvfb_harness.rs"]
#[allow(dead_code, reason = "the window tests use the rest")]
mod xvfb_harness;

fn main() {
    let files: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    if files.is_empty() {
        let inputs = inputs::create_inputs();
        #[cfg(target_os = "linux")]
        actions::print_table(inputs.path());
        commands::print_table(inputs.path());
    } else {
        #[cfg(target_os = "linux")]
        camera_rotation::print_table(&files);
    }
}
