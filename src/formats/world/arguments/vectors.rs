//! Arguments with three components: points, directions and colors.

use glam::{DVec3, Vec2, Vec3};

use super::ArgumentParser;
use crate::formats::Diagnostic;
use crate::formats::world::expression::Value;
use crate::formats::world::lexer::{Token, TokenKind};
use crate::scene::Bounds;

impl ArgumentParser<'_> {
    fn parse_delimited<T>(
        &mut self,
        [opening, closing]: [char; 2],
        expected: &str,
        parse_value: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        if !self.is_at_bracket(opening) {
            return Err(self.build_expected_error(expected));
        }
        if let TokenKind::Evaluated(Value::Vector(vector)) = self.next.kind {
            return self.parse_components(vector, parse_value);
        }
        let start = self.consume_token().span.start;
        let value = parse_value(self)?;
        if !self.is_at_bracket(closing) {
            return Err(self.build_expected_error(&format!("a closing \"{closing}\"")));
        }
        self.previous_span = start..self.consume_token().span.end;
        Ok(value)
    }

    /// Presents the next token, whose value is `vector`, to `parse_value` as three numbers.
    fn parse_components<T>(
        &mut self,
        vector: DVec3,
        parse_value: impl FnOnce(&mut Self) -> Result<T, Diagnostic>,
    ) -> Result<T, Diagnostic> {
        let build_token =
            |number| Token { kind: TokenKind::Evaluated(Value::Number(number)), ..self.next.clone() };
        let closing_token = Token { kind: TokenKind::Bracket('>'), ..self.next.clone() };
        (self.next, self.queued_tokens) =
            (build_token(vector.x), vec![closing_token, build_token(vector.z), build_token(vector.y)]);
        let value = parse_value(self)?;
        self.consume_token();
        self.previous_value = Some(Value::Vector(vector));
        Ok(value)
    }

    /// Parses three components, or an expression whose value is a vector. `parse_component` receives the axis.
    pub(super) fn parse_triple(
        &mut self,
        brackets: [char; 2],
        expected: &str,
        parse_component: impl Fn(&mut Self, usize) -> Result<f64, Diagnostic>,
    ) -> Result<DVec3, Diagnostic> {
        self.parse_delimited(brackets, expected, |parser| {
            Ok(DVec3::new(
                parse_component(parser, 0)?,
                parse_component(parser, 1)?,
                parse_component(parser, 2)?,
            ))
        })
    }

    pub(crate) fn parse_coordinate(&mut self, origin: f64) -> Result<f32, Diagnostic> {
        if origin == 0.0 {
            return self.parse_length();
        }
        let coordinate = self.peek_exact_number();
        self.parse_length().map(|_| (coordinate - origin) as f32)
    }

    pub(crate) fn parse_vector(&mut self, origin: DVec3) -> Result<Vec3, Diagnostic> {
        let parse_component = |parser: &mut Self, axis| parser.parse_coordinate(origin[axis]).map(f64::from);
        self.parse_triple(['<', '>'], "a vector <x y z>", parse_component).map(|vector| vector.as_vec3())
    }

    pub(crate) fn parse_exact_vector(&mut self) -> Result<DVec3, Diagnostic> {
        self.parse_triple(['<', '>'], "a vector <x y z>", |parser, _| parser.parse_exact_number())
    }

    pub(crate) fn parse_point(&mut self) -> Result<Vec3, Diagnostic> {
        self.parse_vector(self.origin).inspect(|&point| self.include_point(point))
    }

    fn include_point(&mut self, point: Vec3) {
        self.point_bounds = self.point_bounds.union(Bounds { min: point, max: point });
    }

    /// Parses a nonzero vector and normalizes it.
    pub(crate) fn parse_direction(&mut self) -> Result<Vec3, Diagnostic> {
        let direction = self.parse_vector(DVec3::ZERO)?.as_dvec3().try_normalize();
        direction
            .map(|normalized| normalized.as_vec3())
            .ok_or_else(|| self.build_value_error("direction", "a nonzero vector"))
    }

    pub(crate) fn parse_xy_optional_z(&mut self) -> Result<(Vec2, Option<f32>), Diagnostic> {
        self.parse_delimited(['<', '>'], "a vector <x y z>", |parser| {
            let origin = parser.origin;
            let xy = Vec2::new(parser.parse_coordinate(origin.x)?, parser.parse_coordinate(origin.y)?);
            let z = parser.parse_optional(None, |parser| parser.parse_coordinate(origin.z).map(Some))?;
            parser.include_point(xy.extend(z.unwrap_or(0.0)));
            Ok((xy, z))
        })
    }

    pub(crate) fn parse_color(&mut self) -> Result<Vec3, Diagnostic> {
        self.parse_delimited(['(', ')'], "a color (r g b)", |parser| {
            let mut parse_channel = || parser.parse_non_negative("color channel");
            Ok(Vec3::new(parse_channel()?, parse_channel()?, parse_channel()?))
        })
    }
}
