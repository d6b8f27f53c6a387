//! Standard output and standard error. Messages quote file names and file contents, which must not control the
//! terminal, so all output is escaped here. `tests/import_order.rs` checks that no other module prints.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

/// A byte that is not valid UTF-8 decodes to this code point plus its value, in a private use area. Names that
/// differ only in such bytes therefore stay distinct.
pub(crate) const INVALID_BYTE_BASE: u32 = 0x10_ff00;

/// Returns the byte that `character` represents, if any: see [`INVALID_BYTE_BASE`].
pub(crate) fn get_invalid_byte(character: char) -> Option<u8> {
    u32::from(character).checked_sub(INVALID_BYTE_BASE)?.try_into().ok()
}

/// Writes each invalid byte as `\xNN`. Not part of [`escape_text`], because JSON has no such notation.
pub(crate) fn escape_invalid_bytes(text: &str) -> String {
    let escape = |character: char| {
        get_invalid_byte(character).map_or(character.to_string(), |byte| format!("\\x{byte:02X}"))
    };
    text.chars().map(escape).collect()
}

/// Whether `character` is a control character other than LF and tab, a line or paragraph separator, or has
/// Unicode's `Bidi_Control` property.
pub(crate) fn needs_escape(character: char) -> bool {
    character.is_control() && !matches!(character, '\n' | '\t')
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Converts CR LF to LF, and writes each character that [`needs_escape`] as `\uXXXX`. That is JSON's notation,
/// so a JSON document keeps its value.
pub(crate) fn escape_text(text: impl Display) -> String {
    let mut escaped = String::new();
    for character in text.to_string().replace("\r\n", "\n").chars() {
        if needs_escape(character) {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Writes `text` without appending a newline. A broken pipe is not an error.
pub(crate) fn write_stdout(text: impl Display) -> io::Result<()> {
    write_unescaped(&escape_text(text))
}

/// Like [`write_stdout`], but a pipe or a file receives `contents` unchanged.
pub(crate) fn write_file_contents(contents: &str) -> io::Result<()> {
    if io::stdout().is_terminal() { write_stdout(contents) } else { write_unescaped(contents) }
}

/// Unlike `eprintln!`, does not panic if standard error is closed.
pub(crate) fn write_stderr_line(message: impl Display) {
    _ = writeln!(io::stderr(), "{}", escape_invalid_bytes(&escape_text(message)));
}

fn write_unescaped(text: &str) -> io::Result<()> {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escaped_json_keeps_its_value_and_has_no_control_character() {
        let mut rng = fastrand::Rng::with_seed(1);
        let ranges = ['\0'..='\u{ff}', '\u{2000}'..='\u{206f}', '\\'..='\\'];
        for _ in 0..200 {
            let text = String::from_iter((0..30).map(|index| rng.char(ranges[index % 3].clone())));
            let escaped = escape_text(serde_json::to_string(&text).unwrap());
            assert!(!escaped.contains(char::is_control), "{escaped:?}");
            assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
        }
    }

    #[test]
    fn only_line_endings_and_tabs_remain_unescaped() {
        assert_eq!(escape_text("ü\t\r\n\r\x1b\u{9b}\u{202e}"), "ü\t\n\\u000d\\u001b\\u009b\\u202e");
    }
}
