//! What scripts and saved files rely on: flags, JSON keys and images, checked through the binary alone.
//!
//! After an intended change, `RAYSCOPE_UPDATE_SNAPSHOTS=1 cargo test --test contracts` rewrites the expected
//! files. A line that disappears from a snapshot breaks a script, and needs an upgrade step in the changelog.

mod flags;
mod golden_images;
mod json_keys;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

fn get_test_path(relative_path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/contracts").join(relative_path)
}

fn is_update_requested() -> bool {
    std::env::var_os("RAYSCOPE_UPDATE_SNAPSHOTS").is_some()
}

/// Runs the binary in the fixture directory and returns its standard output. `TEMP/` in an argument
/// stands for `temp_directory`.
#[track_caller]
fn run_rayscope(arguments: &str, temp_directory: &Path) -> String {
    let temp_prefix = format!("{}/", temp_directory.display());
    let output = Command::new(env!("CARGO_BIN_EXE_rayscope"))
        .current_dir(get_test_path("fixtures"))
        .args(arguments.split_whitespace().map(|argument| argument.replace("TEMP/", &temp_prefix)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_snapshot(file_name: &str, actual: &BTreeSet<String>) {
    let path = get_test_path("snapshots").join(file_name);
    if is_update_requested() {
        fs::write(&path, String::from_iter(actual.iter().map(|line| format!("{line}\n")))).unwrap();
    }
    let expected: BTreeSet<String> = fs::read_to_string(&path).unwrap().lines().map(String::from).collect();
    let removed = Vec::from_iter(expected.difference(actual));
    let added = Vec::from_iter(actual.difference(&expected));
    assert!(expected == *actual, "{file_name}: removed {removed:#?}, added {added:#?}");
}
