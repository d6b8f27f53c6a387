//! Evaluates an `[expression]` directly from its text, by precedence climbing and in double precision.

mod functions;
mod variables;

use std::f64::consts::PI;
use std::ops::Range;

use super::stored_paths::is_absolute;
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, SourceText, find_closest_match, limits};
use functions::{FUNCTIONS, compute_modulo};
pub(super) use variables::{EvaluationContext, Scope, Value};

/// A binary operator's symbol, precedence and implementation.
type Operator = (&'static str, u8, fn(&Value, &Value) -> Result<Value, String>);

/// `-x^2` is `-(x^2)`, and `2^3^2` is `2^(3^2)`.
const POWER_PRECEDENCE: u8 = 6;

/// A symbol precedes those that are its prefixes.
const OPERATORS: &[Operator] = &[
    ("+", 4, |left, right| left.combine_with(right, |left, right| left + right)),
    ("-", 4, |left, right| left.combine_with(right, |left, right| left - right)),
    ("*", 5, |left, right| left.combine_with(right, |left, right| left * right)),
    ("/", 5, |left, right| left.combine_with(right, |left, right| left / right)),
    ("%", 5, |left, right| left.combine_with(right, compute_modulo)),
    ("^", POWER_PRECEDENCE, |left, right| left.combine_with(right, f64::powf)),
    ("==", 3, |left, right| Ok((left == right).into())),
    ("=", 3, |left, right| Ok((left == right).into())),
    ("!=", 3, |left, right| Ok((left != right).into())),
    ("<=", 3, |left, right| Ok((left.to_number()? <= right.to_number()?).into())),
    (">=", 3, |left, right| Ok((left.to_number()? >= right.to_number()?).into())),
    ("<", 3, |left, right| Ok((left.to_number()? < right.to_number()?).into())),
    (">", 3, |left, right| Ok((left.to_number()? > right.to_number()?).into())),
    ("&&", 2, |left, right| Ok(((left.to_number()? != 0.0) & (right.to_number()? != 0.0)).into())),
    ("||", 1, |left, right| Ok(((left.to_number()? != 0.0) | (right.to_number()? != 0.0)).into())),
];

/// `span` includes the square brackets. Only the result must be finite, so a conditional can guard a division
/// although both of its branches are evaluated.
pub(super) fn evaluate_expression(
    text: &SourceText,
    span: Range<usize>,
    context: &mut EvaluationContext,
) -> Result<Value, Diagnostic> {
    let source = &text.content[span.clone()];
    let value = Evaluator { text, remaining: source, context, depth: 0 }.evaluate_primary()?;
    if value.is_finite() {
        return Ok(value);
    }
    let error = Diagnostic::error(format!("{} is {value}, expected a finite value", format_excerpt(source)));
    Err(error
        .with_span(text, span)
        .with_hint("check for a division by 0, or the square root of a negative number"))
}

/// Returns the name at the start of `text`; empty if there is none.
pub(super) fn scan_name(text: &str) -> &str {
    let end = text.find(|character| !is_name_character(character)).unwrap_or(text.len());
    if text.starts_with(char::is_numeric) { "" } else { &text[..end] }
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

struct Evaluator<'a> {
    text: &'a SourceText,
    /// A slice of `text`.
    remaining: &'a str,
    context: &'a mut EvaluationContext,
    depth: usize,
}

impl<'a> Evaluator<'a> {
    fn consume_length(&mut self, length: usize) -> &'a str {
        let (lexeme, remaining) = self.remaining.split_at(length);
        self.remaining = remaining.trim_start();
        lexeme
    }

    fn consume_symbol(&mut self, symbol: &str) -> Option<&'a str> {
        (self.remaining.starts_with(symbol) && !self.remaining.starts_with("(*"))
            .then(|| self.consume_length(symbol.len()))
    }

    /// `expected` describes what is allowed in place of the next token.
    fn expect_symbol(&mut self, symbol: &str, expected: &str) -> Result<(), Diagnostic> {
        self.consume_symbol(symbol).map(drop).ok_or_else(|| self.build_expected_error(expected))
    }

    fn build_expected_error(&self, expected: &str) -> Diagnostic {
        let length = scan_name(self.remaining).len().max(self.remaining.ceil_char_boundary(1));
        let lexeme = &self.remaining[..length];
        let error = self
            .text
            .build_error(lexeme, format!("expected {expected}, found \"{}\"", format_excerpt(lexeme)));
        match lexeme {
            "(" if self.remaining.starts_with("(*") => {
                error.with_hint("move the comment out of the expression")
            }
            "," => error.with_hint("write decimals with a point, and a vector as vector(x, y, z)"),
            "<" => error.with_hint("inside an expression, write a vector as vector(x, y, z)"),
            "&" | "|" | "and" | "or" => error.with_hint("the logical operators are &&, || and !"),
            _ => error,
        }
    }

    fn evaluate_nested(
        &mut self,
        evaluate_value: impl FnOnce(&mut Self) -> Result<Value, Diagnostic>,
    ) -> Result<Value, Diagnostic> {
        self.depth += 1;
        limits::EXPRESSION_NESTING
            .check(self.depth)
            .map_err(|error| error.with_substring(self.text, &self.remaining[..0]))?;
        evaluate_value(self).inspect(|_| self.depth -= 1)
    }

    fn evaluate_conditional(&mut self) -> Result<Value, Diagnostic> {
        let value = self.evaluate_binary(0)?;
        let Some(symbol) = self.consume_symbol("?") else { return Ok(value) };
        let condition = value.to_number().map_err(|message| self.text.build_error(symbol, message))?;
        let true_value = self.evaluate_nested(Self::evaluate_conditional)?;
        self.expect_symbol(":", "an operator or \":\"")?;
        let false_value = self.evaluate_nested(Self::evaluate_conditional)?;
        Ok(if condition != 0.0 { true_value } else { false_value })
    }

    fn evaluate_binary(&mut self, min_precedence: u8) -> Result<Value, Diagnostic> {
        let mut left = self.evaluate_unary()?;
        while let Some(&(symbol, precedence, operation)) =
            OPERATORS.iter().find(|(symbol, ..)| self.remaining.starts_with(symbol))
            && precedence >= min_precedence
        {
            let symbol = self.consume_length(symbol.len());
            let right_precedence = (precedence + 1).min(POWER_PRECEDENCE);
            let right = self.evaluate_nested(|evaluator| evaluator.evaluate_binary(right_precedence))?;
            left = operation(&left, &right).map_err(|message| self.text.build_error(symbol, message))?;
        }
        Ok(left)
    }

    fn evaluate_unary(&mut self) -> Result<Value, Diagnostic> {
        if !self.remaining.starts_with(['-', '+', '!']) {
            return self.evaluate_component();
        }
        let symbol = self.consume_length(1);
        let operand = self.evaluate_nested(|evaluator| evaluator.evaluate_binary(POWER_PRECEDENCE))?;
        let result = match symbol {
            "!" => operand.to_number().map(|number| (number == 0.0).into()),
            "-" => operand.map_components(|number| 0.0 - number),
            _ => Ok(operand),
        };
        result.map_err(|message| self.text.build_error(symbol, message))
    }

    fn evaluate_component(&mut self) -> Result<Value, Diagnostic> {
        let value = self.evaluate_primary()?;
        let Some(symbol) = self.consume_symbol(".") else { return Ok(value) };
        let vector = value.to_vector().map_err(|message| self.text.build_error(symbol, message))?;
        let axis =
            ["x", "y", "z"].iter().position(|name| name.eq_ignore_ascii_case(scan_name(self.remaining)));
        let axis = axis.ok_or_else(|| self.build_expected_error("x, y or z"))?;
        self.consume_length(1);
        Ok(Value::Number(vector[axis]))
    }

    fn evaluate_primary(&mut self) -> Result<Value, Diagnostic> {
        for (opening, closing, expected) in
            [("[", "]", "an operator or \"]\""), ("(", ")", "an operator or \")\"")]
        {
            if self.consume_symbol(opening).is_some() {
                let value = self.evaluate_nested(Self::evaluate_conditional)?;
                return self.expect_symbol(closing, expected).map(|()| value);
            }
        }
        if self.remaining.starts_with(['"', '\'']) {
            return self.evaluate_string();
        }
        let name = scan_name(self.remaining);
        if name.is_empty() {
            return self.evaluate_number();
        }
        self.consume_length(name.len());
        if self.consume_symbol("(").is_some() { self.evaluate_call(name) } else { self.get_variable(name) }
    }

    fn evaluate_number(&mut self) -> Result<Value, Diagnostic> {
        let bytes = self.remaining.as_bytes();
        let is_end = |&index: &usize| match bytes[index] {
            b'0'..=b'9' | b'.' | b'e' | b'E' => false,
            b'+' | b'-' => !matches!(bytes[..index], [.., b'e' | b'E']),
            _ => true,
        };
        let length = (0..bytes.len()).find(is_end).unwrap_or(bytes.len());
        let number = self.remaining[..length].parse();
        let number = number.map_err(|_| self.build_expected_error("a number, a name or \"(\""))?;
        self.consume_length(length);
        Ok(Value::Number(number))
    }

    fn evaluate_string(&mut self) -> Result<Value, Diagnostic> {
        let (quote, suffix) = self.remaining.split_at(1);
        let (content, _) =
            suffix.split_once(quote).ok_or_else(|| self.text.build_error(quote, "unterminated string"))?;
        // An embedded scene hides the directories only of a path that is a whole token.
        if is_absolute(content) {
            let error = self.text.build_error(content, "an expression cannot contain an absolute path");
            return Err(error.with_hint("assign it to a variable with World.Let"));
        }
        self.consume_length(content.len() + 2 * quote.len());
        Ok(Value::String(content.into()))
    }

    fn get_variable(&self, name: &str) -> Result<Value, Diagnostic> {
        let scope = &self.context.scope;
        let constant = || name.eq_ignore_ascii_case("pi").then_some(Value::Number(PI));
        scope.get_value(name).cloned().or_else(constant).ok_or_else(|| {
            let hint = match (
                find_closest_match(name, scope.iter_names()),
                FUNCTIONS.iter().any(|entry| entry.0 == name),
            ) {
                (_, true) => format!("call the function as {name}(...)"),
                (Some(suggestion), _) => format!("did you mean {suggestion}?"),
                (None, _) => format!("define it first, as in World.Let {} 1", format_excerpt(name)),
            };
            self.text.build_error(name, format!("unknown variable {}", format_excerpt(name))).with_hint(hint)
        })
    }

    fn evaluate_call(&mut self, name: &str) -> Result<Value, Diagnostic> {
        let Some(&(_, function)) = FUNCTIONS.iter().find(|entry| entry.0.eq_ignore_ascii_case(name)) else {
            let names = Vec::from_iter(FUNCTIONS.iter().map(|entry| entry.0));
            let hint = match find_closest_match(name, names.iter().copied()) {
                Some(suggestion) => format!("did you mean {suggestion}?"),
                None => format!("the functions are {}", names.join(", ")),
            };
            let message = format!("unknown function {}", format_excerpt(name));
            return Err(self.text.build_error(name, message).with_hint(hint));
        };
        let mut values = Vec::new();
        while self.consume_symbol(")").is_none() {
            if !values.is_empty() {
                self.expect_symbol(",", "an operator, \",\" or \")\"")?;
            }
            values.push(self.evaluate_nested(Self::evaluate_conditional)?);
        }
        let result = function.compute_value(name, &values, &mut self.context.rng);
        result.map_err(|message| self.text.build_error(name, message))
    }
}
