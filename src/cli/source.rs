//! `rayscope source`.

use std::path::PathBuf;

use super::{CliError, CliResult};
use crate::formats::world::EmbeddedScene;
use crate::formats::{Diagnostic, Loader, SourceText};
use crate::terminal::{write_file_contents, write_stderr_line};

/// Print the scene source that `render --store` embedded in a PNG
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rayscope source room.png > room.world
  rayscope source room.png --part Surface.Text > Surface.Text")]
pub(super) struct SourceCommand {
    /// A PNG from `render --store`, or from Save in the window
    image: PathBuf,
    /// Print this included file, or Surface.Text, instead of the main scene file
    #[arg(long, value_name = "NAME")]
    part: Option<PathBuf>,
}

impl SourceCommand {
    pub(super) fn run(self) -> CliResult {
        let bytes = Loader::default().read_bytes(&self.image)?;
        let EmbeddedScene { source, .. } = EmbeddedScene::decode(&bytes, &self.image)?.ok_or_else(|| {
            let error = Diagnostic::error(format!("{} has no embedded scene", self.image.display()));
            error.with_hint("expected a PNG from `render --store`, or from Save in the window")
        })?;
        let parts: Vec<&SourceText> = source.includes.iter().chain(&source.surfaces).collect();
        let directory = source.scene.path.with_file_name("");
        let get_relative_name = |part: &&SourceText| {
            part.path.strip_prefix(&directory).unwrap_or(&part.path).display().to_string()
        };
        let names =
            Vec::from_iter(std::collections::BTreeSet::from_iter(parts.iter().map(get_relative_name)))
                .join(", ");
        let Some(requested) = self.part else {
            if !parts.is_empty() {
                write_stderr_line(format_args!("note: --part prints the other embedded files: {names}"));
            }
            return write_file_contents(&source.scene.content).map_err(CliError::from_stdout_error);
        };
        let part = parts.iter().find(|part| part.path.ends_with(&requested)).ok_or_else(|| {
            let error = Diagnostic::error(format!(
                "--part is {}, expected the name of an embedded file",
                requested.display()
            ));
            if parts.is_empty() { error } else { error.with_hint(format!("the embedded files are {names}")) }
        })?;
        write_file_contents(&part.content).map_err(CliError::from_stdout_error)
    }
}
