//! Signals and resource limits.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{assert_exit_code, create_test_directory, list_files};

const ANIMATION_ARGUMENTS: &str = "render ball.world -o a#.bmp --size 1x1 --samples 1 --device cpu --frames";

/// Runs the shell command `setup`, then replaces the shell with rayscope.
fn spawn_after(directory: &TempDir, setup: &str, arguments: &str) -> Child {
    let script = format!("{setup}; exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    command.current_dir(directory).args(["-c", &script, env!("CARGO_BIN_EXE_rayscope")]);
    command.stderr(Stdio::piped()).spawn().unwrap()
}

fn signal_after_first_frame(directory: &TempDir, child: &Child, signal: i32) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !directory.path().join("a0.bmp").exists() {
        assert!(Instant::now() < deadline, "timeout while waiting for the first frame");
        std::thread::sleep(Duration::from_millis(1));
    }
    // SAFETY: `kill` has no preconditions.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn termination_signal_leaves_no_temporary_file() {
    for signal in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT].repeat(3) {
        let directory = create_test_directory();
        let child = spawn_after(&directory, "true", &format!("{ANIMATION_ARGUMENTS} 0..99999"));
        signal_after_first_frame(&directory, &child, signal);
        assert_exit_code(child.wait_with_output().unwrap(), 128 + signal);
        assert_eq!(list_files(&directory).iter().find(|name| name.starts_with('.')), None);
    }
}

#[test]
fn ignored_hangup_signal_stays_ignored() {
    let directory = create_test_directory();
    let child = spawn_after(&directory, "trap '' HUP", &format!("{ANIMATION_ARGUMENTS} 0..299"));
    signal_after_first_frame(&directory, &child, libc::SIGHUP);
    assert_exit_code(child.wait_with_output().unwrap(), 0);
}

#[test]
fn exceeded_resource_limit_is_an_error_and_leaves_no_file() {
    for (limit, options, expected) in [
        ("ulimit -v 1048576", "-o a.exr --size 16384x8192", "error: out of memory"),
        ("ulimit -f 1", "-o a.bmp", "error: cannot write a.bmp"),
    ] {
        let directory = create_test_directory();
        let setup = format!("export RAYON_NUM_THREADS=1; {limit}");
        let child = spawn_after(&directory, &setup, &format!("render ball.world --device cpu {options}"));
        let (_, stderr) = assert_exit_code(child.wait_with_output().unwrap(), 1);
        assert!(stderr.starts_with(expected), "{stderr}");
        assert_eq!(list_files(&directory), ["ball.world", "blue.png"]);
    }
}
