//! Tokenization of header lines, and parsing of their values.

use glam::Vec3;

use crate::formats::{Diagnostic, SourceText, find_closest_match};
use crate::maze::{Axis, KEYS, Key};

pub(crate) const AXES: [(&str, Axis); 2] = [("x", Axis::X), ("y", Axis::Y)];
pub(crate) const FACES: [&str; 4] = ["north", "east", "south", "west"];

/// A substring of `source`, from which diagnostics get their location.
#[derive(Clone, Copy)]
pub(crate) struct Token<'a> {
    pub source: &'a SourceText,
    pub lexeme: &'a str,
}

impl<'a> Token<'a> {
    pub(crate) fn with_lexeme(self, lexeme: &'a str) -> Self {
        Self { lexeme, ..self }
    }

    pub(crate) fn build_error(self, message: impl Into<String>) -> Diagnostic {
        self.source.build_error(self.lexeme, message)
    }

    /// The lexeme, truncated for use in a message.
    pub(crate) fn truncate_lexeme(self) -> String {
        self.lexeme.chars().take(40).collect()
    }

    pub(crate) fn build_value_error(self, name: &str, expected: &str) -> Diagnostic {
        self.build_error(format!("{name} is {:?}, expected {expected}", self.truncate_lexeme()))
    }

    /// The hint suggests the closest of `keywords`, or lists all of them.
    pub(crate) fn build_unknown_keyword_error(self, kind: &str, keywords: &[&str]) -> Diagnostic {
        let excerpt = self.truncate_lexeme();
        self.build_error(format!("unknown {kind} {excerpt:?}")).with_hint(
            match find_closest_match(&excerpt, keywords.iter().copied()) {
                Some(suggestion) => format!("did you mean {suggestion}?"),
                None => format!("expected one of {}", keywords.join(", ")),
            },
        )
    }

    pub(crate) fn is_keyword(self, keyword: &str) -> bool {
        self.lexeme.eq_ignore_ascii_case(keyword)
    }

    /// Removes and returns the first token. Unquoted whitespace separates tokens, and `//` starts a comment.
    pub(crate) fn next_token(&mut self) -> Option<Self> {
        let remainder = self.lexeme.trim_start();
        let (mut is_quoted, mut is_escaped) = (false, false);
        let length = remainder.find(|character: char| {
            is_quoted ^= character == '"' && !is_escaped;
            is_escaped = is_quoted && character == '\\' && !is_escaped;
            character.is_whitespace() && !is_quoted
        });
        let token;
        (token, self.lexeme) = remainder.split_at(if remainder.starts_with("//") {
            0
        } else {
            length.unwrap_or(remainder.len())
        });
        (!token.is_empty()).then(|| self.with_lexeme(token))
    }

    pub(crate) fn expect_token(&mut self, description: &str) -> Result<Self, Diagnostic> {
        self.next_token().ok_or_else(|| self.build_error(format!("{description} is missing")))
    }

    /// Splits `name=value`. Without `=`, the value is empty.
    pub(crate) fn split_key_value(self) -> (Self, Self) {
        let name_only = (self.lexeme, &self.lexeme[self.lexeme.len()..]);
        let (name, value) = self.lexeme.split_once('=').unwrap_or(name_only);
        (self.with_lexeme(name), self.with_lexeme(value))
    }

    /// A quoted string uses JSON escapes. An unquoted string is taken literally.
    pub(crate) fn parse_string(self) -> Result<String, Diagnostic> {
        if !self.lexeme.starts_with('"') {
            return Ok(self.lexeme.to_owned());
        }
        serde_json::from_str(self.lexeme).map_err(|_| {
            self.build_error("malformed string literal")
                .with_hint(r#"close it with ", and escape quotes and backslashes as \" and \\"#)
        })
    }

    pub(crate) fn parse_choice<T: Copy>(self, kind: &str, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let choice = choices.iter().find(|(name, _)| self.is_keyword(name)).map(|(_, value)| *value);
        choice.ok_or_else(|| {
            self.build_unknown_keyword_error(kind, &choices.iter().map(|(name, _)| *name).collect::<Vec<_>>())
        })
    }

    pub(crate) fn parse_key(self) -> Result<Key, Diagnostic> {
        self.parse_choice("key", &KEYS.map(|key| (key.name(), key)))
    }

    /// Parses `N` comma-separated finite numbers that satisfy `is_allowed`. `name` and `expected` describe
    /// the parameter and its range in the error.
    pub(crate) fn parse_numbers<const N: usize>(
        self,
        name: &str,
        expected: &str,
        is_allowed: fn(f32) -> bool,
    ) -> Result<[f32; N], Diagnostic> {
        let parse_number =
            |part: &str| part.parse().ok().filter(|&value: &f32| value.is_finite() && is_allowed(value));
        let numbers: Option<Vec<f32>> = self.lexeme.split(',').take(N + 1).map(parse_number).collect();
        numbers
            .and_then(|numbers| numbers.try_into().ok())
            .ok_or_else(|| self.build_value_error(name, expected))
    }

    pub(crate) fn parse_number(
        self,
        name: &str,
        expected: &str,
        is_allowed: fn(f32) -> bool,
    ) -> Result<f32, Diagnostic> {
        self.parse_numbers(name, expected, is_allowed).map(|[number]| number)
    }

    pub(crate) fn parse_hex_color(self) -> Result<[u8; 3], Diagnostic> {
        let digits = self.lexeme.strip_prefix('#');
        let digits = digits
            .filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
        let value = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let [_, color @ ..] = value
            .ok_or_else(|| self.build_value_error("the color", "six hexadecimal digits such as #ffcc80"))?
            .to_be_bytes();
        Ok(color)
    }

    pub(crate) fn parse_color(self) -> Result<Vec3, Diagnostic> {
        if self.lexeme.starts_with('#') {
            return self.parse_hex_color().map(color_from_bytes);
        }
        self.parse_numbers("the color", "#rrggbb or three non-negative numbers such as 1,0.8,0.5", |value| {
            value >= 0.0
        })
        .map(Vec3::from)
    }
}

pub(crate) fn color_from_bytes(bytes: [u8; 3]) -> Vec3 {
    bytes.map(|byte| f32::from(byte) / 255.0).into()
}
