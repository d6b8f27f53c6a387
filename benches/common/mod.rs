//! Runs child processes and measures their resource usage.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use wait4::{ResourceUsage, Wait4};

pub type BenchResult<T> = Result<T, Box<dyn Error>>;

pub fn create_rayscope_command() -> Command {
    Command::new(env!("CARGO_BIN_EXE_rayscope"))
}

/// Runs `command` in `directory`. Its output goes to the file `log` there, and into the error on failure.
pub fn run_command(command: &mut Command, directory: &Path) -> BenchResult<ResourceUsage> {
    let log = File::create(directory.join("log"))?;
    let spawn_result = command.current_dir(directory).stdout(log.try_clone()?).stderr(log).spawn();
    let exit = spawn_result.map_err(|cause| format!("cannot start {command:?}: {cause}"))?.wait4()?;
    if !exit.status.success() {
        return Err(format!("{command:?} failed: {}", fs::read_to_string(directory.join("log"))?).into());
    }
    Ok(exit.rusage)
}
