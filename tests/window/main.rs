//! Tests that run the binary under Xvfb. The headless viewer tests are in `src/viewer/tests`.
#![cfg(target_os = "linux")]

#[path = "../common/mod.rs"]
mod common;
mod end_to_end;
mod fixtures;
mod polling;
mod x11_messages;
mod xvfb_harness;
