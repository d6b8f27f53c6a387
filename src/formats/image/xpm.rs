//! Normalizes XPM files for the decoder, which accepts only the strict syntax.

use std::path::Path;

use crate::formats::{SourceText, get_extension};

/// Replaces the decoder's error messages, because formatting one of them panics on a two-word color name.
pub(super) const DECODE_ERROR_MESSAGE: &str =
    "the XPM data is malformed or truncated, or has a color name that X11 does not define";

/// Extracts the string literals, ignoring line endings, comments and other C code, and wraps them in the
/// strict syntax. `None` if the file is not XPM.
pub(super) fn normalize_source(bytes: &[u8], path: &Path) -> Option<Vec<u8>> {
    if get_extension(path) != "xpm" && !bytes.starts_with(b"/* XPM") || image::guess_format(bytes).is_ok() {
        return None;
    }
    let text = SourceText::decode(path, bytes);
    let (mut remaining, mut normalized) = (&*text.content, "/* XPM */\nstatic char *image[] = {".to_owned());
    while let Some(start) = remaining.find(['"', '/']) {
        let (opening_delimiter, closing_delimiter) = match &remaining.as_bytes()[start..] {
            [b'"', ..] => ("\"", "\""),
            [b'/', b'*', ..] => ("/*", "*/"),
            _ => ("/", "\n"),
        };
        let content;
        (content, remaining) =
            remaining[start + opening_delimiter.len()..].split_once(closing_delimiter).unwrap_or_default();
        if opening_delimiter == "\"" {
            normalized.extend(["\n\"", content, "\","]);
        }
    }
    Some(format!("{}\n}};\n", normalized.trim_end_matches(',')).into_bytes())
}
