//! Diagnoses mistyped or misplaced subcommands. clap cannot, because any first argument may be a file name.

use std::ffi::OsString;
use std::path::Path;

use super::CliError;
use crate::formats::{self, Diagnostic, find_closest_match};

/// `arguments` excludes the program name. `is_parsed` is whether clap accepted them.
pub(super) fn diagnose_arguments(
    program: &clap::Command,
    arguments: &[OsString],
    is_parsed: bool,
) -> Option<CliError> {
    let arguments: Vec<&str> = arguments.iter().map(|argument| argument.to_str()).collect::<Option<_>>()?;
    let commands: Vec<&str> =
        program.get_subcommands().map(clap::Command::get_name).chain(["help"]).collect();
    let (first, remaining) = arguments.split_first().filter(|(first, _)| !commands.contains(first))?;
    let is_plain_name = first.starts_with(char::is_alphabetic) && !first.contains(['.', ':', '/', '\\']);
    let error = if is_plain_name && !Path::new(first).exists() {
        Diagnostic::error(format!("no command or file named \"{first}\""))
            .with_hint(suggest_command(first, &commands))
    } else if is_parsed {
        return None;
    } else if let Some(command) = remaining.iter().find(|argument| commands.contains(argument)) {
        Diagnostic::error(format!("the command `{command}` must be the first argument"))
            .with_hint(format!("start with `rayscope {command}`"))
    } else if arguments.iter().any(|argument| argument.starts_with("-o") || argument.starts_with("--output"))
    {
        Diagnostic::error("--output is not an option of the window").with_hint("start with `rayscope render`")
    } else {
        return None;
    };
    Some(CliError::usage(error.format_summary()))
}

fn suggest_command(argument: &str, commands: &[&str]) -> String {
    let demos = formats::list_demos().into_iter().filter_map(|path| path.file_stem()?.to_str());
    match find_closest_match(argument, demos.chain(commands.iter().copied())) {
        Some(command) if commands.contains(&command) => format!("did you mean `rayscope {command}`?"),
        Some(demo) => format!("did you mean demo:{demo}?"),
        None => format!("the commands are {}; `rayscope FILE` opens the window", commands.join(", ")),
    }
}
