//! Numeric arguments and their ranges.

use std::ops::RangeInclusive;

use super::{ArgumentParser, MIN_LENGTH, find_decimal_comma};
use crate::formats::world::expression::Value;
use crate::formats::world::lexer::TokenKind;
use crate::formats::{Diagnostic, limits};

impl ArgumentParser<'_> {
    pub(crate) fn parse_number(&mut self) -> Result<f32, Diagnostic> {
        let number = match self.next.kind {
            TokenKind::Number(number) => number,
            TokenKind::Evaluated(Value::Number(number)) => (number as f32).clamp(f32::MIN, f32::MAX),
            _ => return Err(self.build_expected_error("a number")),
        };
        let span = self.consume_token().span;
        self.decimal_comma =
            self.decimal_comma.or_else(|| find_decimal_comma(&self.text.content, span, &self.next));
        Ok(number)
    }

    /// Returns the next number in double precision, or 0 if the next token is not a number.
    pub(super) fn peek_exact_number(&self) -> f64 {
        match self.next.kind {
            TokenKind::Evaluated(Value::Number(number)) => number,
            _ => self.next.lexeme.parse().unwrap_or_default(),
        }
    }

    pub(crate) fn parse_exact_number(&mut self) -> Result<f64, Diagnostic> {
        let number = self.peek_exact_number();
        self.parse_number().map(|_| number)
    }

    /// Parses a number that satisfies `is_valid`. `expected` describes the valid values in the error message.
    pub(crate) fn parse_checked_number(
        &mut self,
        parameter_name: &str,
        expected: &str,
        is_valid: impl Fn(f32) -> bool,
    ) -> Result<f32, Diagnostic> {
        Some(self.parse_number()?)
            .filter(|&number| is_valid(number))
            .ok_or_else(|| self.build_value_error(parameter_name, expected))
    }

    /// Parses a number whose magnitude is at most [`limits::MAX_LENGTH`].
    pub(crate) fn parse_length(&mut self) -> Result<f32, Diagnostic> {
        let length = self.parse_number()?;
        limits::check_length(length).map(|()| length).map_err(|error| self.attach_span(error))
    }

    pub(crate) fn parse_positive(&mut self, parameter_name: &str) -> Result<f32, Diagnostic> {
        match self.parse_length()? {
            length if length >= MIN_LENGTH => Ok(length),
            ..=0.0 => Err(self.build_value_error(parameter_name, "a value above 0")),
            _ => Err(self.build_value_error(parameter_name, &format!("a value of at least {MIN_LENGTH:e}"))),
        }
    }

    pub(crate) fn parse_non_negative(&mut self, parameter_name: &str) -> Result<f32, Diagnostic> {
        let length = Some(self.parse_length()?).filter(|&length| length >= 0.0);
        length.ok_or_else(|| self.build_value_error(parameter_name, "a value of at least 0"))
    }

    pub(crate) fn parse_number_in_range(
        &mut self,
        parameter_name: &str,
        range: RangeInclusive<f32>,
    ) -> Result<f32, Diagnostic> {
        let expected = format!("a value from {} to {}", range.start(), range.end());
        self.parse_checked_number(parameter_name, &expected, |number| range.contains(&number))
    }

    pub(crate) fn parse_seed(&mut self) -> Result<u32, Diagnostic> {
        self.parse_integer("seed", 0..=u32::MAX)
    }

    pub(crate) fn parse_integer(
        &mut self,
        parameter_name: &str,
        range: RangeInclusive<u32>,
    ) -> Result<u32, Diagnostic> {
        let earlier_comma = self.decimal_comma;
        // `f32` would round a large seed.
        let value = self.parse_exact_number()?;
        // A comma after an integer parameter is a separator, as in `World.View 640,480`.
        self.decimal_comma = earlier_comma;
        let (min, max) = range.into_inner();
        if value.fract() == 0.0 && (min.into()..=max.into()).contains(&value) {
            return Ok(value as u32);
        }
        Err(self.build_value_error(parameter_name, &format!("an integer from {min} to {max}")))
    }

    /// Calls `parse_value` if the next token is a number, and otherwise returns `default`.
    pub(crate) fn parse_optional<T>(
        &mut self,
        default: T,
        parse_value: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        if self.is_at_number() { parse_value(self) } else { Ok(default) }
    }
}
