//! The paths and source text of an embedded scene. They disclose no directory name that the scene's own relative
//! references do not contain.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::iter;
use std::path::{Path, PathBuf};

use super::lexer::{Lexer, Token, TokenKind};
use crate::formats::SourceText;
use crate::formats::directory_index::mask_name;
use crate::formats::paths::{compute_relative_path, get_file_name, get_last_component};

pub(super) struct Redactor<'a> {
    /// The directory names in the relative references of the stored text.
    public_names: HashSet<&'a OsStr>,
}

impl<'a> Redactor<'a> {
    pub(super) fn new(texts: impl Iterator<Item = &'a SourceText>) -> Self {
        let references = texts
            .flat_map(iter_tokens)
            .filter(|token| matches!(token.kind, TokenKind::StringLiteral) && !is_absolute(token.lexeme));
        let names = references.flat_map(|token| token.lexeme.rsplit(['/', '\\']).skip(1));
        Self { public_names: names.chain([".."]).map(OsStr::new).collect() }
    }

    /// Returns `target` relative to the directory of `referrer`, or else its file name.
    pub(super) fn format_path(&self, target: &Path, referrer: &Path) -> String {
        let format_name = |name: &OsStr| {
            if self.public_names.contains(name) {
                name.to_string_lossy().into_owned()
            } else {
                mask_name(name)
            }
        };
        let directory = find_relative_directory(target, referrer).unwrap_or_default();
        Vec::from_iter(directory.iter().map(format_name).chain([get_file_name(target)])).join("/")
    }

    /// Makes absolute references relative, redacts the comments, and drops the text after `~`.
    pub(super) fn redact_text(&self, text: &SourceText) -> String {
        let (mut output, mut copied_end) = (String::new(), 0);
        for token in iter_tokens(text) {
            // Only separators and comments lie between tokens.
            output += &redact_comments(&text.content[copied_end..token.span.start]);
            copied_end = token.span.end;
            let is_file_reference =
                || get_last_component(token.lexeme).contains('.') || Path::new(token.lexeme).is_file();
            match token.kind {
                TokenKind::StringLiteral if is_absolute(token.lexeme) && is_file_reference() => {
                    let span = text.compute_span(token.lexeme);
                    output += &text.content[token.span.start..span.start];
                    output += &self.format_path(Path::new(&token.lexeme.replace('\\', "/")), &text.path);
                    output += &text.content[span.end..token.span.end];
                }
                TokenKind::End => {
                    output += if token.span.start < text.content.len() { "~\n" } else { "" };
                }
                _ => output += &text.content[token.span.clone()],
            }
        }
        output
    }
}

/// Replaces each absolute path in `comments` with its file name, or with a hash if it has no extension.
fn redact_comments(comments: &str) -> String {
    let (mut output, mut remaining, mut previous) = (String::new(), comments, ' ');
    while let Some(character) = remaining.chars().next() {
        let can_start_path = previous.is_whitespace() || "\"'`“„(<[=*,;~".contains(previous);
        let path = if can_start_path && is_absolute(remaining) { scan_path(remaining, previous) } else { "" };
        // A single separator is more likely a division or a unit than a directory.
        if path.split(['/', '\\']).filter(|name| !name.trim().is_empty()).count() > 1 {
            let name = get_last_component(path);
            output += &if name.contains('.') { name.to_owned() } else { mask_name(name.as_ref()) };
            remaining = &remaining[path.len()..];
        } else {
            output.push(character);
            remaining = &remaining[character.len_utf8()..];
        }
        previous = character;
    }
    output
}

/// Returns the path at the start of `text`, which follows the character `previous`. An unquoted path continues
/// after a space if the next word contains a separator. It never includes a comment delimiter.
fn scan_path(text: &str, previous: char) -> &str {
    /// Linux's `PATH_MAX`. Keeps the scan of a long comment linear.
    const MAX_PATH_LENGTH: usize = 4096;
    let is_quoted = "\"'`“„".contains(previous);
    let is_end = |&(index, character): &(usize, char)| {
        let suffix = &text[index + character.len_utf8()..];
        let continues_path = || {
            let mut word = suffix.chars().take(MAX_PATH_LENGTH).take_while(|next| !next.is_whitespace());
            index > 3 && !is_absolute(suffix) && word.any(|next| matches!(next, '/' | '\\'))
        };
        index >= MAX_PATH_LENGTH
            || "\r\n\"“”*".contains(character)
            || character == '(' && suffix.starts_with('*')
            || if is_quoted { character == previous } else { character.is_whitespace() && !continues_path() }
    };
    &text[..text.char_indices().find(is_end).map_or(text.len(), |(index, _)| index)]
}

/// The last token is [`TokenKind::End`].
fn iter_tokens(text: &SourceText) -> impl Iterator<Item = Token<'_>> {
    let mut lexer = Lexer::new(text);
    iter::successors(Some(lexer.next_token()), move |previous| {
        (!matches!(previous.kind, TokenKind::End)).then(|| lexer.next_token())
    })
}

/// Recognizes both Unix and Windows paths, because the PNG may come from another operating system.
pub(super) fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', b'/' | b'\\', ..])
}

/// Returns the directory of `target` relative to that of `referrer`. `None` if either is missing, or if they have
/// no common root.
pub(super) fn find_relative_directory(target: &Path, referrer: &Path) -> Option<PathBuf> {
    let resolve_directory = |file: &Path| fs::canonicalize(Path::new(".").join(file.parent()?)).ok();
    Some(compute_relative_path(&resolve_directory(referrer)?, &resolve_directory(target)?))
        .filter(|directory| directory.is_relative())
}
