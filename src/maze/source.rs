//! The text that a maze was read from.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

/// The `.maze` text that a maze was read from, if any. Saving changes only the parts of that text that were
/// edited. Any two sources compare equal, so that mazes compare by content.
#[derive(Clone, Default)]
pub struct MazeSource(pub(crate) Option<Arc<SourceFile>>);

pub(crate) struct SourceFile {
    pub content: Arc<str>,
    /// The encoding that the byte order mark selects, or `None` if the file has no such mark.
    pub marked_encoding: Option<&'static encoding_rs::Encoding>,
    /// The directory that the texture paths in `content` are relative to.
    pub directory: PathBuf,
    pub texture_references: Vec<TextureReference>,
}

/// A texture path in [`SourceFile::content`].
pub(crate) struct TextureReference {
    pub span: Range<usize>,
    pub texture_index: u16,
    /// The file that the path resolved to.
    pub file: PathBuf,
}

impl PartialEq for MazeSource {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for MazeSource {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "MazeSource({} bytes)", self.0.as_ref().map_or(0, |file| file.content.len()))
    }
}
