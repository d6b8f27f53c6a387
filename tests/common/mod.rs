//! Helpers for the integration tests. Include them with `#[path = "../common/mod.rs"] mod common;`.
#![allow(dead_code, unused_imports, reason = "each test binary uses a subset")]

mod rendering;
pub mod wad;

use std::path::Path;
use std::process::{Command, Output};

pub use rendering::*;

/// Runs the binary with `directory` as its working directory.
pub fn run_rayscope(directory: &Path, arguments: &[&str]) -> Output {
    Command::new(env!("CARGO_BIN_EXE_rayscope")).current_dir(directory).args(arguments).output().unwrap()
}
