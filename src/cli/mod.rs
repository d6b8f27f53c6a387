//! The command line, with one module per subcommand.

mod bench;
mod cost;
mod frames;
mod info;
mod maze;
mod optimize;
mod probe;
mod render;
mod session;
mod signals;
mod source;
mod suggestions;

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::formats::{Diagnostic, Diagnostics};
use crate::render::{DeviceOptions, RenderError, ViewOptions, list_adapter_names};
use crate::terminal::{self, write_stderr_line};

/// Traces rays in compute shaders and shows what they cost.
#[derive(Parser)]
#[command(
    name = "rayscope",
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    after_help = "\
Examples:
  rayscope                       # open the built-in maze
  rayscope tree.glb --heatmap    # orbit a model and show the cost of each pixel
  rayscope render demo:room -o room.png

Exit status: 0 success, 1 invalid input or failure, 2 usage error, 3 over budget."
)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// A scene, model, maze or WAD to open in the window, or demo:NAME
    file: Option<PathBuf>,
    #[command(flatten)]
    view: ViewOptions,
    #[command(flatten)]
    device: DeviceOptions,
}

#[derive(Subcommand)]
enum Command {
    Render(render::RenderCommand),
    Info(info::InfoCommand),
    Cost(cost::CostCommand),
    Optimize(optimize::OptimizeCommand),
    Probe(probe::ProbeCommand),
    Bench(bench::BenchCommand),
    Source(source::SourceCommand),
    Maze(maze::MazeCommand),
    /// List the adapters that can run the kernels, best first
    #[command(after_help = "Example:\n  rayscope adapters && rayscope demo:room --adapter 2")]
    Adapters,
    /// Print a shell completion script
    #[command(after_help = "Example:\n  source <(rayscope completions bash)")]
    Completions {
        /// The shell to generate the script for
        shell: clap_complete::Shell,
    },
}

struct CliError {
    exit_code: u8,
    message: String,
}

type CliResult = Result<(), CliError>;

/// Runs the `rayscope` command with the process's arguments, and returns its exit status.
pub fn main() -> ExitCode {
    // wgpu logs errors that the renderer recovers from, so logging is off unless RUST_LOG is set.
    env_logger::init_from_env(env_logger::Env::default().default_filter_or("off"));
    signals::install_handlers();
    match parse_arguments().and_then(run_command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            write_stderr_line(error.message);
            ExitCode::from(error.exit_code)
        }
    }
}

fn parse_arguments() -> Result<Arguments, CliError> {
    let (arguments, parsed) = (Vec::from_iter(std::env::args_os().skip(1)), Arguments::try_parse());
    let is_parsed = !parsed.as_ref().is_err_and(clap::Error::use_stderr);
    match suggestions::diagnose_arguments(&Arguments::command(), &arguments, is_parsed) {
        Some(error) => Err(error),
        None => Ok(parsed.unwrap_or_else(|error| {
            // clap prints its error itself, and quotes arguments, which may be file names.
            let escaped_arguments =
                std::env::args_os().map(|argument| terminal::escape_text(argument.display()));
            Arguments::try_parse_from(escaped_arguments).err().unwrap_or(error).exit()
        })),
    }
}

fn run_command(arguments: Arguments) -> CliResult {
    arguments.view_options().validate().map_err(CliError::usage)?;
    let Some(command) = arguments.command else {
        print_warnings(arguments.device.check_unused_adapter());
        #[cfg(feature = "viewer")]
        return Ok(crate::viewer::run_viewer(arguments.file, arguments.view, arguments.device)?);
        #[cfg(not(feature = "viewer"))]
        return Err(CliError::usage(
            "this build has no `viewer` feature, expected a subcommand such as `render`",
        ));
    };
    match command {
        Command::Render(render) => render.run(),
        Command::Bench(bench) => bench.run(),
        Command::Info(info) => info.run(),
        Command::Cost(cost) => cost.run(),
        Command::Optimize(optimize) => optimize.run(),
        Command::Probe(probe) => probe.run(),
        Command::Source(source) => source.run(),
        Command::Maze(maze) => maze.run(),
        Command::Adapters => match list_adapter_names() {
            names if names.is_empty() => Err(RenderError::NoAdapter.into()),
            names => (1..)
                .zip(names)
                .try_for_each(|(number, name)| write_stdout(format_args!("{number}  {name}\n"))),
        },
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "rayscope", &mut script);
            write_stdout(String::from_utf8_lossy(&script))
        }
    }
}

fn write_stdout(result: impl std::fmt::Display) -> CliResult {
    terminal::write_stdout(result).map_err(CliError::from_stdout_error)
}

fn to_json(value: &impl serde::Serialize) -> Result<String, CliError> {
    Ok(serde_json::to_string_pretty(value).map_err(CliError::new)? + "\n")
}

fn print_warnings(warnings: impl IntoIterator<Item = Diagnostic>) {
    let warnings = Vec::from_iter(warnings);
    if !warnings.is_empty() {
        write_stderr_line(Diagnostics(warnings));
    }
}

impl Arguments {
    fn view_options(&self) -> &ViewOptions {
        match &self.command {
            Some(Command::Render(render)) => &render.view,
            Some(Command::Cost(cost)) => &cost.view,
            Some(Command::Optimize(optimize)) => &optimize.view,
            Some(Command::Probe(probe)) => &probe.view,
            Some(Command::Bench(bench)) => &bench.view,
            _ => &self.view,
        }
    }
}

impl CliError {
    fn new(cause: impl std::fmt::Display) -> Self {
        Self { exit_code: 1, message: format!("error: {cause}") }
    }

    fn from_stdout_error(cause: io::Error) -> Self {
        Self::new(format!("cannot write to standard output: {cause}"))
    }

    fn usage(cause: impl std::fmt::Display) -> Self {
        Self { exit_code: 2, ..Self::new(cause) }
    }
}

impl From<Diagnostics> for CliError {
    fn from(diagnostics: Diagnostics) -> Self {
        Self { exit_code: 1, message: diagnostics.to_string() }
    }
}

impl From<Diagnostic> for CliError {
    fn from(diagnostic: Diagnostic) -> Self {
        Diagnostics::from(diagnostic).into()
    }
}

impl From<RenderError> for CliError {
    fn from(error: RenderError) -> Self {
        Self::new(error)
    }
}
