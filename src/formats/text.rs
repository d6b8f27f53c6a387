//! Text decoding, number parsing and line endings.

use std::borrow::Cow;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use super::Diagnostic;
use crate::terminal::{INVALID_BYTE_BASE, get_invalid_byte};

/// A decoded text file. Cheap to clone.
#[derive(Clone, Debug)]
pub(crate) struct SourceText {
    pub path: PathBuf,
    pub content: Arc<str>,
}

impl SourceText {
    /// Decodes UTF-8 like [`decode_utf8`], or UTF-16 with a byte order mark.
    pub(crate) fn decode(path: &Path, bytes: &[u8]) -> Self {
        let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
        let bytes = &bytes[bom_length..];
        let content = if encoding == UTF_8 {
            decode_utf8(bytes)
        } else {
            encoding.decode_without_bom_handling(bytes).0
        };
        Self { path: path.to_owned(), content: content.into() }
    }

    /// Returns the byte range of `substring`, which must be a slice of `content`.
    pub(crate) fn compute_span(&self, substring: &str) -> Range<usize> {
        let start = substring.as_ptr().addr() - self.content.as_ptr().addr();
        start..start + substring.len()
    }

    /// Builds an error located at `substring`, which must be a slice of `content`.
    pub(super) fn build_error(&self, substring: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).with_substring(self, substring)
    }

    /// Parses `token`, which must be a slice of `content`, as a finite number.
    pub(super) fn parse_number(&self, token: &str) -> Result<f32, Diagnostic> {
        parse_number(token).ok_or_else(|| {
            let error = self
                .build_error(token, format!("expected a finite number, found \"{}\"", format_excerpt(token)));
            let hint = "write decimals with a point, and separate numbers with spaces";
            if token.contains(',') { error.with_hint(hint) } else { error }
        })
    }
}

/// Decodes `bytes` without loss: see [`INVALID_BYTE_BASE`].
pub(super) fn decode_utf8(bytes: &[u8]) -> Cow<'_, str> {
    UTF_8.decode_without_bom_handling_and_without_replacement(bytes).unwrap_or_else(|| {
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(
                chunk
                    .invalid()
                    .iter()
                    .filter_map(|&byte| char::from_u32(INVALID_BYTE_BASE + u32::from(byte))),
            );
        }
        text.into()
    })
}

/// Returns the suffix for a message about the missing file `reference`, which `referrer_name` contains. It is
/// empty if `reference` is valid UTF-8.
pub(super) fn format_encoding_cause(reference: &str, referrer_name: &str) -> String {
    let is_invalid = reference.chars().any(|character| get_invalid_byte(character).is_some());
    if is_invalid { format!(": {referrer_name} is not UTF-8; convert it to UTF-8") } else { String::new() }
}

/// Truncates `text` and replaces its control characters, for quoting in a message.
pub(super) fn format_excerpt(text: &str) -> String {
    const MAX_CHARACTER_COUNT: usize = 120;
    text.chars()
        .take(MAX_CHARACTER_COUNT)
        .map(|character| if character.is_control() { '?' } else { character })
        .collect()
}

/// Returns `None` for NaN and infinity too.
#[inline]
pub(super) fn parse_number(token: &str) -> Option<f32> {
    token.parse().ok().filter(|number: &f32| number.is_finite())
}

/// Whether the byte at `index` is the last of a line ending: LF, CR LF, or a lone CR as in Oberon files.
#[inline]
pub(super) fn is_line_end(bytes: &[u8], index: usize) -> bool {
    bytes[index] == b'\n' || bytes[index] == b'\r' && bytes.get(index + 1) != Some(&b'\n')
}

#[inline]
pub(super) fn count_line_ends(text: &str) -> usize {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&index| is_line_end(bytes, index)).count()
}
