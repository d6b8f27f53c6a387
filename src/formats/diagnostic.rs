//! Errors and warnings with source locations and hints.

use std::fmt;
use std::ops::Range;
use std::path::Path;

use codespan_reporting::diagnostic::{self as report, Label, Severity};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

use super::SourceText;
use super::text::count_line_ends;
use crate::terminal::{get_invalid_byte, needs_escape};

/// An error or a warning, with an optional source location and hint. `Display` quotes the source line.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<DiagnosticData>);

#[derive(Clone, Debug)]
struct DiagnosticData {
    severity: Severity,
    message: String,
    location: Option<(SourceText, Range<usize>)>,
    hint: Option<String>,
    /// The circumstances, such as the values of variables; innermost first.
    notes: Vec<String>,
}

/// All errors of one operation; never empty.
#[derive(Clone, Debug)]
pub struct Diagnostics(
    /// The errors, in the order of detection.
    pub Vec<Diagnostic>,
);

impl Diagnostic {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self(Box::new(DiagnosticData {
            severity: Severity::Error,
            message: message.into(),
            location: None,
            hint: None,
            notes: Vec::new(),
        }))
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::error(message).into_warning()
    }

    pub(crate) fn into_warning(mut self) -> Self {
        self.0.severity = Severity::Warning;
        self
    }

    /// Sets the location to the byte range `span` of `text`.
    pub(crate) fn with_span(mut self, text: &SourceText, span: Range<usize>) -> Self {
        self.0.location = Some((text.clone(), span));
        self
    }

    /// Sets the location to `substring`, which must be a slice of `text.content`.
    pub(super) fn with_substring(self, text: &SourceText, substring: &str) -> Self {
        self.with_span(text, text.compute_span(substring))
    }

    /// Prefixes the message with `path`, for a diagnostic without a span.
    pub(crate) fn with_file(mut self, path: &Path) -> Self {
        self.0.message = format!("{}: {}", path.display(), self.0.message);
        self
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Skips duplicates, and the outer levels of a deep recursion.
    pub(super) fn add_notes(&mut self, notes: impl IntoIterator<Item = String>) {
        const MAX_NOTE_COUNT: usize = 10;
        for note in notes {
            if self.0.notes.len() < MAX_NOTE_COUNT && !self.0.notes.contains(&note) {
                self.0.notes.push(note);
            }
        }
    }

    pub(super) fn has_same_location(&self, other: &Self) -> bool {
        let locations = self.0.location.as_ref().zip(other.0.location.as_ref());
        locations.is_some_and(|((text, span), (other_text, other_span))| {
            span == other_span && text.path == other_text.path
        })
    }

    fn format_notes(&self) -> Option<String> {
        (!self.0.notes.is_empty()).then(|| format!("where {}", self.0.notes.join("; ")))
    }

    /// The message, without the severity, source location or hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The 1-based line and column, if the diagnostic has a source location.
    pub fn position(&self) -> Option<(usize, usize)> {
        let (text, span) = self.0.location.as_ref()?;
        let prefix = &text.content[..text.content.floor_char_boundary(span.start)];
        let line = prefix.rsplit(['\n', '\r']).next().unwrap_or_default();
        Some((count_line_ends(prefix) + 1, line.chars().count() + 1))
    }

    /// Formats the diagnostic on one line, as `path:line:column: message (hint)`.
    pub fn format_summary(&self) -> String {
        let location = self.0.location.as_ref().zip(self.position());
        let location =
            location.map(|((text, _), (line, column))| format!("{}:{line}:{column}: ", text.path.display()));
        let hint = self.0.hint.as_ref().map(|hint| format!(" ({hint})"));
        let notes = self.format_notes().map(|notes| format!(", {notes}"));
        [location, Some(self.0.message.clone()), notes, hint].into_iter().flatten().collect()
    }

    /// Formats the diagnostic with its source line. `None` if it has no location or the line cannot be
    /// quoted.
    fn format_with_source(&self) -> Option<String> {
        const MAX_QUOTED_LINE_LENGTH: usize = 400;
        const MAX_QUOTED_LINE_NUMBER: usize = 1_000_000;
        let (text, span) = self.0.location.as_ref()?;
        let prefix = text.content.get(..span.start)?;
        let start = prefix.rfind('\n').map_or(0, |end| end + 1);
        let end = text
            .content
            .get(span.end..)?
            .find('\n')
            .map_or(text.content.len(), |offset| span.end + offset + 1);
        let line = text.content[start..].lines().next().unwrap_or_default();
        // `codespan_reporting` indexes every line of its input, and recognizes only LF as a line ending.
        let line_feed_count = memchr::memchr_iter(b'\n', prefix.as_bytes()).count();
        let has_valid_line_number =
            line_feed_count < MAX_QUOTED_LINE_NUMBER && line_feed_count == count_line_ends(prefix);
        let is_readable = has_valid_line_number && line.len().max(span.len()) <= MAX_QUOTED_LINE_LENGTH;
        // An invalid byte is printed as four characters, which would misalign the label after it.
        let is_shifted = prefix[start..].chars().any(|character| get_invalid_byte(character).is_some());
        if !is_readable || is_shifted || line.contains(needs_escape) {
            return None;
        }
        let label = Label::primary((), span.clone()).with_message(self.0.hint.clone().unwrap_or_default());
        let report = report::Diagnostic::new(self.0.severity).with_message(&self.0.message).with_label(label);
        let report = report.with_notes_iter(self.format_notes());
        let file = SimpleFile::new(text.path.display().to_string(), &text.content[..end]);
        term::emit_into_string(&term::Config::default(), &file, &report).ok()
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let severity = if self.0.severity == Severity::Error { "error" } else { "warning" };
        match self.format_with_source() {
            Some(report) => formatter.write_str(report.trim_end()),
            None => write!(formatter, "{severity}: {}", self.format_summary()),
        }
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const MAX_DISPLAYED_COUNT: usize = 50;
        let messages: Vec<String> =
            self.0.iter().take(MAX_DISPLAYED_COUNT).map(Diagnostic::to_string).collect();
        formatter.write_str(&messages.join("\n\n"))?;
        match self.0.len() - messages.len() {
            0 => Ok(()),
            omitted_count => write!(formatter, "\n\nand {omitted_count} more"),
        }
    }
}

impl std::error::Error for Diagnostic {}
impl std::error::Error for Diagnostics {}

impl From<Diagnostic> for Diagnostics {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(vec![diagnostic])
    }
}

/// Returns the candidate most similar to `input`, if it is similar enough to suggest as a spelling
/// correction.
pub(crate) fn find_closest_match<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let input: String = input.to_lowercase().chars().take(64).collect();
    let scored_candidates = candidates
        .into_iter()
        .map(|candidate| (strsim::jaro_winkler(&input, &candidate.to_lowercase()), candidate));
    scored_candidates
        .filter(|(score, _)| *score > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// Returns an index into `names`. `kind` is the noun for the error message.
pub(crate) fn find_by_name_or_number(
    kind: &str,
    names: &[&str],
    requested: &str,
) -> Result<usize, Diagnostic> {
    let find_by_number =
        || requested.parse::<usize>().ok()?.checked_sub(1).filter(|&index| index < names.len());
    find_by_name(kind, names, requested).or_else(|error| find_by_number().ok_or(error))
}

/// Like [`find_by_name_or_number`], without numbers. Case is ignored.
pub(crate) fn find_by_name(kind: &str, names: &[&str], requested: &str) -> Result<usize, Diagnostic> {
    names.iter().position(|name| name.to_lowercase() == requested.to_lowercase()).ok_or_else(|| {
        let hint = match find_closest_match(requested, names.iter().copied()) {
            Some(suggestion) => format!("did you mean \"{suggestion}\"?"),
            None if names.is_empty() => format!("the file has no {kind}s"),
            None => format!("the file's {kind}s are \"{}\"", names.join("\", \"")),
        };
        Diagnostic::error(format!("no {kind} named \"{requested}\"")).with_hint(hint)
    })
}
