//! The lexer of the World language.

use std::ops::Range;

use super::expression::Value;
use crate::formats::text::{is_line_end, parse_number};
use crate::formats::{Diagnostic, SourceText, limits};

/// Each opening quotation mark and the marks that close it. Word processors insert the curly ones.
const QUOTES: &[(char, &str)] = &[('"', "\""), ('\'', "'"), ('“', "”\""), ('„', "“”\"")];

#[derive(Clone, Debug)]
pub(super) enum TokenKind {
    /// An identifier that contains a dot, such as `World.Sphere`.
    Command,
    Identifier,
    Number(f32),
    StringLiteral,
    /// An `[expression]`, with its brackets.
    Expression,
    /// What the argument parser replaces an `Expression` with.
    Evaluated(Value),
    /// One of `<`, `>`, `(` and `)`.
    Bracket(char),
    Invalid(Diagnostic),
    /// A `~`, or the end of the text.
    End,
}

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    pub kind: TokenKind,
    /// The token's text, without the quotation marks of a string literal.
    pub lexeme: &'a str,
    pub span: Range<usize>,
    pub line: usize,
}

pub(super) struct Lexer<'a> {
    pub text: &'a SourceText,
    position: usize,
    end: usize,
    line: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a SourceText) -> Self {
        Self::for_span(text, 0..text.content.len(), 1)
    }

    /// `line` is the line number at the start of `span`.
    pub(super) fn for_span(text: &'a SourceText, span: Range<usize>, line: usize) -> Self {
        Self { text, position: span.start, end: span.end, line }
    }

    /// After the first [`TokenKind::End`], every call returns it again.
    pub(super) fn next_token(&mut self) -> Token<'a> {
        loop {
            self.advance(
                self.remaining().find(|character| !is_separator(character)).unwrap_or(self.remaining().len()),
            );
            if !self.remaining().starts_with("(*") {
                break;
            }
            match compute_comment_length(self.remaining()) {
                Ok(length) => self.advance(length),
                Err(error) => {
                    let token = self.consume_invalid_token(error, 2);
                    self.position = self.end;
                    return token;
                }
            }
        }
        match self.remaining().chars().next() {
            None | Some('~') => self.consume_token(TokenKind::End, 0),
            Some(bracket @ ('<' | '>' | '(' | ')')) => self.consume_token(TokenKind::Bracket(bracket), 1),
            Some('[') => self.scan_expression(),
            Some(first_char) => match QUOTES.iter().find(|(opening_quote, _)| *opening_quote == first_char) {
                Some((_, closing_quotes)) => self.scan_string(first_char.len_utf8(), closing_quotes),
                None => self.scan_word(),
            },
        }
    }

    fn remaining(&self) -> &'a str {
        &self.text.content[self.position..self.end]
    }

    fn advance(&mut self, length: usize) {
        self.line += (0..length).filter(|&index| is_line_end(self.remaining().as_bytes(), index)).count();
        self.position += length;
    }

    fn consume_token(&mut self, kind: TokenKind, length: usize) -> Token<'a> {
        let (lexeme, start) = (&self.remaining()[..length], self.position);
        self.position += length;
        Token { kind, lexeme, span: start..self.position, line: self.line }
    }

    fn consume_invalid_token(&mut self, error: Diagnostic, length: usize) -> Token<'a> {
        self.consume_token(
            TokenKind::Invalid(error.with_span(self.text, self.position..self.position + length)),
            length,
        )
    }

    fn scan_string(&mut self, opening_length: usize, closing_quotes: &str) -> Token<'a> {
        let content = &self.remaining()[opening_length..];
        let length =
            content.find(|character| matches!(character, '\n' | '\r') || closing_quotes.contains(character));
        let (lexeme, suffix) = content.split_at(length.unwrap_or(content.len()));
        match suffix.chars().next().filter(|&quote| closing_quotes.contains(quote)) {
            Some(quote) => Token {
                lexeme,
                ..self
                    .consume_token(TokenKind::StringLiteral, opening_length + lexeme.len() + quote.len_utf8())
            },
            None => {
                let error = Diagnostic::error("unterminated string")
                    .with_hint("add the closing quotation mark on the same line");
                self.consume_invalid_token(error, opening_length + lexeme.len())
            }
        }
    }

    /// An expression may span lines, so an unterminated one is detected at the next command.
    fn scan_expression(&mut self) -> Token<'a> {
        let (bytes, mut depth) = (self.remaining().as_bytes(), 0);
        let find_end = |&index: &usize| {
            depth += isize::from(bytes[index] == b'[') - isize::from(bytes[index] == b']');
            let is_command = |word: &[u8]| word.eq_ignore_ascii_case(b"World.");
            depth == 0
                || bytes[index].is_ascii_whitespace()
                    && bytes.get(index + 1..index + 7).is_some_and(is_command)
        };
        let (length, line) =
            ((0..bytes.len()).find(find_end).map_or(bytes.len(), |index| index + 1), self.line);
        let (lexeme, start) = (&self.remaining()[..length], self.position);
        let kind = if depth == 0 {
            TokenKind::Expression
        } else {
            let error = Diagnostic::error("unterminated expression").with_hint("close it with ]");
            TokenKind::Invalid(error.with_span(self.text, start..start + 1))
        };
        self.advance(length);
        Token { kind, lexeme, span: start..self.position, line }
    }

    fn scan_word(&mut self) -> Token<'a> {
        let is_delimiter = |character| {
            is_separator(character) || matches!(character, '<' | '>' | '(' | ')' | '[' | '"' | '~')
        };
        let lexeme = self.remaining().split(is_delimiter).next().unwrap_or_default();
        let kind = match parse_number(lexeme) {
            Some(number) => TokenKind::Number(number),
            None if lexeme.starts_with(char::is_alphabetic) && lexeme.contains('.') => TokenKind::Command,
            None => TokenKind::Identifier,
        };
        self.consume_token(kind, lexeme.len())
    }
}

fn is_separator(character: char) -> bool {
    // Concatenated files contain byte order marks, and DOS files end with 0x1A.
    character.is_whitespace() || matches!(character, ',' | ';' | '\u{feff}' | '\u{1a}')
}

/// Returns the length in bytes of the comment at the start of `text`.
fn compute_comment_length(text: &str) -> Result<usize, Diagnostic> {
    let (mut position, mut depth) = (0, 0);
    loop {
        match text.as_bytes().get(position..position + 2) {
            Some(b"(*") => (position, depth) = (position + 2, depth + 1),
            Some(b"*)") if depth == 1 => return Ok(position + 2),
            Some(b"*)") => (position, depth) = (position + 2, depth - 1),
            Some(_) => position += 1,
            None => {
                let hint = "close it with *); comments nest, so every (* needs its own *)";
                return Err(Diagnostic::error("unterminated comment").with_hint(hint));
            }
        }
        limits::COMMENT_NESTING.check(depth)?;
    }
}
