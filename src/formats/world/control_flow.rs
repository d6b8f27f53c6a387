//! The commands for variables, loops and conditions.

use fastrand::Rng;

use super::arguments::ArgumentParser;
use super::blocks::Body;
use super::expression::Value;
use super::{CommandResult, WorldParser};
use crate::formats::{Diagnostic, limits};

/// In steps. Keeps the last value of a loop whose step, such as 0.1, is not exact in binary.
const LOOP_END_TOLERANCE: f64 = 1e-9;

pub(super) fn parse_let(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, value) = (arguments.parse_variable_name()?, arguments.parse_value()?);
    arguments.context.scope.replace_value(name, Some(value));
    world.check_limit(limits::VARIABLES, arguments.context.scope.variable_count(), arguments)
}

pub(super) fn parse_seed(_: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    arguments.parse_seed().map(|seed| arguments.context.rng = Rng::with_seed(seed.into()))
}

pub(super) fn parse_for(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let name = arguments.parse_variable_name()?;
    let range_start = arguments.next.span.start;
    let (first, last) = (arguments.parse_exact_number()?, arguments.parse_exact_number()?);
    let step = arguments.parse_optional(1.0, ArgumentParser::parse_exact_number)?;
    if step == 0.0 {
        return Err(arguments.build_value_error("step", "a value other than 0"));
    }
    let iteration_count = ((last - first) / step + LOOP_END_TOLERANCE + 1.0) as usize;
    // A literal range is the same each time that this command is reached, so a runaway nest is refused at once.
    let is_literal = !arguments.text.content[range_start..arguments.next.span.start].contains('[');
    let future_count =
        if is_literal { arguments.future_run_count.saturating_mul(iteration_count) } else { 0 };
    world.check_limit(limits::LOOP_ITERATIONS, future_count, arguments)?;
    world.add_iterations(iteration_count, arguments)?;
    let (mut body, _) = world.scan_body(arguments, false)?;
    world.check_evaluated_bytes(iteration_count.saturating_mul(body.span.len()), arguments)?;
    let outer_value = arguments.context.scope.replace_value(name, None);
    for index in 0..iteration_count {
        body.future_run_count = future_count + (iteration_count - 1 - index);
        let value = Value::Number(first + index as f64 * step);
        arguments.context.scope.replace_value(name, Some(value.clone()));
        if !world.run_body(&body, arguments, || Some(format!("{name} = {value}")))? {
            break;
        }
    }
    arguments.context.scope.replace_value(name, outer_value);
    Ok(())
}

pub(super) fn parse_while(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let condition = Body::from_next_token(arguments);
    let mut is_true = arguments.parse_exact_number()? != 0.0;
    let (body, _) = world.scan_body(arguments, false)?;
    let mut iteration_count = 0;
    while is_true && world.run_body(&body, arguments, || None)? {
        let mut parser = condition.create_parser(arguments.context.clone());
        is_true = parser.parse_exact_number()? != 0.0;
        iteration_count += 1;
        world.check_limit(limits::WHILE_ITERATIONS, iteration_count, &parser)?;
        world.add_iterations(1, &parser)?;
        world.add_evaluated_bytes(condition.span.len(), &parser)?;
        arguments.context = parser.context;
    }
    Ok(())
}

pub(super) fn parse_if(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let is_true = arguments.parse_exact_number()? != 0.0;
    let (true_body, has_else) = world.scan_body(arguments, true)?;
    let false_body = has_else.then(|| world.scan_body(arguments, false)).transpose()?;
    let body = if is_true { Some(true_body) } else { false_body.map(|(body, _)| body) };
    body.map_or(Ok(()), |body| world.run_body(&body, arguments, || None).map(drop))
}

/// [`parse_if`] consumes every valid `Else`.
pub(super) fn parse_else(_: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let error = Diagnostic::error("World.Else has no matching World.If");
    Err(arguments.attach_span(error.with_hint("write World.If [condition] ... World.Else ... World.End")))
}

impl WorldParser<'_> {
    fn add_iterations(&mut self, count: usize, arguments: &ArgumentParser) -> CommandResult {
        self.iteration_count = self.iteration_count.saturating_add(count);
        self.check_limit(limits::LOOP_ITERATIONS, self.iteration_count, arguments)
    }
}
