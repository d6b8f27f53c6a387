//! Parses command arguments, with errors located at the invalid argument.

mod numbers;
mod vectors;

use std::ops::Range;

use glam::{DVec3, Vec3};

use super::expression::{EvaluationContext, Value, evaluate_expression, is_name_character, scan_name};
use super::lexer::{Lexer, Token, TokenKind};
use crate::formats::text::{format_excerpt, parse_number};
use crate::formats::{Diagnostic, Loader, SourceText, limits};
use crate::scene::Bounds;

/// The smallest accepted value of a length that must be positive.
pub(super) const MIN_LENGTH: f32 = limits::MAX_LENGTH.recip();

/// A token stream with one token of lookahead.
pub(super) struct ArgumentParser<'a> {
    pub text: &'a SourceText,
    pub next: Token<'a>,
    /// The name and argument syntax of the current command; the default hint of its errors.
    pub usage: [&'static str; 2],
    /// The current command's positions are returned relative to this point.
    pub origin: DVec3,
    /// The bounds of the current command's positions.
    pub point_bounds: Bounds,
    pub context: EvaluationContext,
    /// Whether the current command has read up to its `End`.
    pub is_body_scanned: bool,
    /// A lower bound on the number of times that loops will run these commands again.
    pub future_run_count: usize,
    /// The byte range of the previous argument.
    previous_span: Range<usize>,
    /// The value of the previous argument, if that is an expression.
    previous_value: Option<Value>,
    /// The first possible decimal comma, with its digits, that [`Self::report_decimal_comma`] has not reported.
    decimal_comma: Option<&'a str>,
    /// The tokens between `next` and those of `lexer`, last first.
    queued_tokens: Vec<Token<'a>>,
    lexer: Lexer<'a>,
}

/// A span that is kept for errors that are detected after its command has been parsed.
#[derive(Clone, Debug)]
pub(super) struct SourceLocation {
    pub text: SourceText,
    pub span: Range<usize>,
}

impl SourceLocation {
    pub(super) fn attach_span(&self, error: Diagnostic) -> Diagnostic {
        error.with_span(&self.text, self.span.clone())
    }
}

/// Formats `vector` in World syntax.
pub(super) fn format_vector(vector: Vec3) -> String {
    format!("<{} {} {}>", vector.x, vector.y, vector.z)
}

/// Returns the text of the number at `span` and of `next`, if it would be a single number with a point in place
/// of a comma. The commas of a list such as `1,2,3`, and that of `<1,2>`, can only be separators.
fn find_decimal_comma<'a>(content: &'a str, span: Range<usize>, next: &Token) -> Option<&'a str> {
    if !matches!(next.kind, TokenKind::Number(_)) || &content[span.end..next.span.start] != "," {
        return None;
    }
    let (prefix, pair, suffix) =
        (&content[..span.start], &content[span.start..next.span.end], &content[next.span.end..]);
    let is_digit = |character: char| character.is_ascii_digit();
    let is_in_list = prefix.strip_suffix(',').is_some_and(|prefix| prefix.ends_with(is_digit))
        || suffix
            .strip_prefix(',')
            .is_some_and(|suffix| suffix.trim_start_matches(['-', '+', '.']).starts_with(is_digit));
    let is_whole_vector = prefix.trim_end().ends_with('<') && suffix.trim_start().starts_with('>');
    (!is_in_list && !is_whole_vector && parse_number(&pair.replace(',', ".")).is_some()).then_some(pair)
}

impl<'a> ArgumentParser<'a> {
    pub(super) fn new(text: &'a SourceText) -> Self {
        Self::from_lexer(Lexer::new(text), EvaluationContext::default())
    }

    pub(super) fn from_lexer(mut lexer: Lexer<'a>, context: EvaluationContext) -> Self {
        let mut parser = Self {
            text: lexer.text,
            next: lexer.next_token(),
            usage: ["", ""],
            origin: DVec3::ZERO,
            point_bounds: Bounds::EMPTY,
            context,
            is_body_scanned: false,
            future_run_count: 0,
            previous_span: 0..0,
            previous_value: None,
            decimal_comma: None,
            queued_tokens: Vec::new(),
            lexer,
        };
        parser.evaluate_next();
        parser
    }

    /// Returns the next token, and evaluates the one after it, whose type can select among optional arguments.
    /// That never happens before the previous command has run, because a command's name comes first.
    pub(super) fn consume_token(&mut self) -> Token<'a> {
        let token = self.skip_token();
        self.evaluate_next();
        token
    }

    /// Like [`Self::consume_token`], but evaluates nothing.
    pub(super) fn skip_token(&mut self) -> Token<'a> {
        self.previous_span = self.next.span.clone();
        self.previous_value =
            if let TokenKind::Evaluated(value) = &self.next.kind { Some(value.clone()) } else { None };
        let next = self.queued_tokens.pop().unwrap_or_else(|| self.lexer.next_token());
        std::mem::replace(&mut self.next, next)
    }

    fn evaluate_next(&mut self) {
        if matches!(self.next.kind, TokenKind::Expression) {
            let result = evaluate_expression(self.text, self.next.span.clone(), &mut self.context);
            self.next.kind = result.map_or_else(TokenKind::Invalid, TokenKind::Evaluated);
        }
    }

    /// Yields `name = value` for each variable in the expressions of the command that starts at byte `start`.
    pub(super) fn iter_variable_notes(&self, start: usize) -> impl Iterator<Item = String> {
        let expressions = self.text.content[start..self.previous_span.end].split('[').skip(1);
        let words = expressions.flat_map(|text| {
            text.split(']').next().unwrap_or(text).split(|character| !is_name_character(character))
        });
        words.filter_map(|name| Some(format!("{name} = {}", self.context.scope.get_value(name)?)))
    }

    /// Ends a command or a `Surface.Text` entry. A possible decimal comma in it becomes the hint of an error, or
    /// else a warning.
    pub(super) fn report_decimal_comma<T>(
        &mut self,
        result: Result<T, Diagnostic>,
        loader: &mut Loader,
    ) -> Result<T, Diagnostic> {
        let Some(pair) = self.decimal_comma.take() else { return result };
        let excerpt = format_excerpt(pair);
        let message = format!("a comma separates numbers, but {excerpt} may have a decimal comma");
        let hint = format!("write {} or {}", excerpt.replace(',', "."), excerpt.replace(',', " "));
        if result.is_ok() {
            loader.warn(Diagnostic::warning(message).with_hint(&hint).with_substring(self.text, pair));
            return result;
        }
        result.map_err(|error| error.with_hint(format!("{message}: {hint}")))
    }

    /// Whether the command has no more arguments.
    pub(super) fn is_at_end(&self) -> bool {
        matches!(self.next.kind, TokenKind::Command | TokenKind::End)
    }

    pub(super) fn is_at_number(&self) -> bool {
        matches!(self.next.kind, TokenKind::Number(_) | TokenKind::Evaluated(Value::Number(_)))
    }

    pub(super) fn is_at_identifier(&self) -> bool {
        matches!(self.next.kind, TokenKind::Identifier)
    }

    pub(super) fn is_at_string(&self) -> bool {
        matches!(self.next.kind, TokenKind::StringLiteral | TokenKind::Evaluated(Value::String(_)))
    }

    /// An expression whose value is a vector counts as both `<` and `(`.
    pub(super) fn is_at_bracket(&self, bracket: char) -> bool {
        match self.next.kind {
            TokenKind::Bracket(actual) => actual == bracket,
            TokenKind::Evaluated(Value::Vector(_)) => matches!(bracket, '<' | '('),
            _ => false,
        }
    }

    pub(super) fn expect_end(&mut self) -> Result<(), Diagnostic> {
        if self.is_at_end() { Ok(()) } else { Err(self.build_expected_error("the next command")) }
    }

    pub(super) fn previous_location(&self) -> SourceLocation {
        SourceLocation { text: self.text.clone(), span: self.previous_span.clone() }
    }

    /// Locates `error` at the previous argument.
    pub(super) fn attach_span(&self, error: Diagnostic) -> Diagnostic {
        self.previous_location().attach_span(error)
    }

    pub(super) fn build_error(&self, message: impl Into<String>) -> Diagnostic {
        let [name, arguments] = self.usage;
        let usage = if name.is_empty() { arguments.to_owned() } else { format!("World.{name} {arguments}") };
        self.attach_span(Diagnostic::error(message).with_hint(format!("usage: {}", usage.trim_end())))
    }

    /// Reports the previous argument, as written, as an invalid value of `parameter_name`.
    pub(super) fn build_value_error(&self, parameter_name: &str, expected: &str) -> Diagnostic {
        self.build_error(format!("{parameter_name} is {}, expected {expected}", self.format_previous()))
    }

    fn format_previous(&self) -> String {
        let excerpt = format_excerpt(&self.text.content[self.previous_span.clone()]);
        self.previous_value.iter().fold(excerpt, |excerpt, value| format!("{excerpt} = {value}"))
    }

    /// Reports that the next token is not `expected`, and skips it unless it starts a command.
    pub(super) fn build_expected_error(&mut self, expected: &str) -> Diagnostic {
        // The lexer takes a component such as `point.x` for a command.
        let name = scan_name(self.next.lexeme.trim_start_matches('-'));
        let is_variable = self.context.scope.get_value(name).is_some() && !name.eq_ignore_ascii_case("World");
        if self.is_at_end() && !is_variable {
            return self.build_error(format!("expected {expected} after this token"));
        }
        let token = self.consume_token();
        if let TokenKind::Invalid(error) = token.kind {
            return error;
        }
        if matches!(token.kind, TokenKind::Evaluated(_)) {
            return self.build_error(format!("expected {expected}, found {}", self.format_previous()));
        }
        let excerpt = format_excerpt(token.lexeme);
        let error = self.build_error(format!("expected {expected}, found \"{excerpt}\""));
        let is_expression = is_variable || token.lexeme == "-" || token.lexeme.contains(['*', '/', '+']);
        match self.text.content.as_bytes()[..token.span.start] {
            [.., b'0'..=b'9', b',']
                if token.lexeme.starts_with(|character: char| character.is_ascii_digit()) =>
            {
                error.with_hint("a comma separates numbers; write decimals with a point")
            }
            _ if token.lexeme.parse::<f32>().is_ok_and(|number| !number.is_finite()) => {
                error.with_hint("numbers must be finite")
            }
            _ if is_expression && !matches!(token.kind, TokenKind::StringLiteral) => {
                error.with_hint("enclose a variable or an expression in square brackets, as in [-2 * radius]")
            }
            _ => error,
        }
    }

    pub(super) fn parse_string(&mut self) -> Result<String, Diagnostic> {
        if !self.is_at_string() {
            return Err(self.build_expected_error("a quoted string"));
        }
        Ok(match self.consume_token() {
            Token { kind: TokenKind::Evaluated(Value::String(text)), .. } => text.as_ref().to_owned(),
            token => token.lexeme.to_owned(),
        })
    }

    pub(super) fn parse_variable_name(&mut self) -> Result<&'a str, Diagnostic> {
        if self.is_at_identifier() && scan_name(self.next.lexeme) == self.next.lexeme {
            return Ok(self.consume_token().lexeme);
        }
        Err(self.build_expected_error("a name of letters, digits and underscores"))
    }

    /// Parses a number, a vector, a color or a string.
    pub(super) fn parse_value(&mut self) -> Result<Value, Diagnostic> {
        if self.is_at_number() {
            self.parse_exact_number().map(Value::Number)
        } else if self.is_at_bracket('<') {
            self.parse_exact_vector().map(Value::Vector)
        } else if self.is_at_bracket('(') {
            self.parse_triple(['(', ')'], "a color (r g b)", |parser, _| parser.parse_exact_number())
                .map(Value::Vector)
        } else if self.is_at_string() {
            self.parse_string().map(|text| Value::String(text.into()))
        } else {
            Err(self.build_expected_error("a number, a vector, a color, a string or an [expression]"))
        }
    }

    /// Parses one of the keywords in `choices`, quoted or not, and returns its value.
    pub(super) fn parse_keyword<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T, Diagnostic> {
        let Some(&(_, value)) =
            choices.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(self.next.lexeme))
        else {
            let keywords: Vec<&str> = choices.iter().map(|(keyword, _)| *keyword).collect();
            return Err(self.build_expected_error(&format!("one of {}", keywords.join(", "))));
        };
        self.consume_token();
        Ok(value)
    }
}
