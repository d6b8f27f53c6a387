//! The functions that expressions can call. Angles are in radians.

use std::ops::RangeInclusive;

use fastrand::Rng;
use glam::DVec3;

use super::Value;

#[derive(Clone, Copy)]
pub(super) enum Function {
    /// Applied to each component.
    Unary(fn(f64) -> f64),
    /// Applied to each pair of components.
    Binary(fn(f64, f64) -> f64),
    /// Like `Binary`, but folds two or more arguments.
    Variadic(fn(f64, f64) -> f64),
    /// The argument count and the implementation.
    General(usize, fn(&[Value]) -> Result<Value, String>),
    Random,
}

use Function::{Binary, General, Random, Unary, Variadic};

pub(super) const FUNCTIONS: &[(&str, Function)] = &[
    ("abs", Unary(f64::abs)),
    ("acos", Unary(f64::acos)),
    ("asin", Unary(f64::asin)),
    ("atan", Unary(f64::atan)),
    ("atan2", Binary(f64::atan2)),
    ("ceil", Unary(f64::ceil)),
    (
        "clamp",
        General(3, |values| values[0].combine_with(&values[1], f64::max)?.combine_with(&values[2], f64::min)),
    ),
    ("cos", Unary(f64::cos)),
    ("cross", General(2, |values| Ok(Value::Vector(values[0].to_vector()?.cross(values[1].to_vector()?))))),
    ("degrees", Unary(f64::to_degrees)),
    ("dot", General(2, |values| Ok(Value::Number(values[0].to_vector()?.dot(values[1].to_vector()?))))),
    ("exp", Unary(f64::exp)),
    ("floor", Unary(f64::floor)),
    ("length", General(1, |values| Ok(Value::Number(values[0].to_vector()?.length())))),
    ("ln", Unary(f64::ln)),
    ("log10", Unary(f64::log10)),
    ("max", Variadic(f64::max)),
    ("min", Variadic(f64::min)),
    ("mix", General(3, interpolate_linearly)),
    ("mod", Binary(compute_modulo)),
    (
        "normalize",
        General(1, |values| Ok(Value::Vector(values[0].to_vector().map(|vector| vector / vector.length())?))),
    ),
    ("pow", Binary(f64::powf)),
    ("radians", Unary(f64::to_radians)),
    ("random", Random),
    ("round", Unary(f64::round)),
    ("sign", Unary(|number| if number == 0.0 { 0.0 } else { number.signum() })),
    ("sin", Unary(f64::sin)),
    ("sqrt", Unary(f64::sqrt)),
    ("tan", Unary(f64::tan)),
    ("trunc", Unary(f64::trunc)),
    ("vector", General(3, build_vector)),
];

impl Function {
    pub(super) fn compute_value(self, name: &str, values: &[Value], rng: &mut Rng) -> Result<Value, String> {
        let (argument_counts, expected): (RangeInclusive<usize>, _) = match self {
            Unary(_) => (1..=1, None),
            Binary(_) => (2..=2, None),
            Variadic(_) => (2..=usize::MAX, Some("at least 2")),
            General(count, _) => (count..=count, None),
            Random => {
                (if values.is_empty() { 0..=0 } else { 2..=2 }, Some("none, or a minimum and a maximum"))
            }
        };
        if !argument_counts.contains(&values.len()) {
            let expected = expected.map_or(argument_counts.start().to_string(), str::to_owned);
            return Err(format!("the argument count of {name} is {}, expected {expected}", values.len()));
        }
        match self {
            Unary(operation) => values[0].map_components(operation),
            Binary(operation) | Variadic(operation) => values[1..]
                .iter()
                .try_fold(values[0].clone(), |left, right| left.combine_with(right, operation)),
            General(_, implementation) => implementation(values),
            Random => sample_uniform(values, rng),
        }
    }
}

/// The result has the sign of `divisor`, so that a pattern continues through negative numbers.
pub(super) fn compute_modulo(dividend: f64, divisor: f64) -> f64 {
    dividend - divisor * (dividend / divisor).floor()
}

fn interpolate_linearly(values: &[Value]) -> Result<Value, String> {
    let difference = values[1].combine_with(&values[0], |end, start| end - start)?;
    let offset = difference.combine_with(&values[2], |difference, fraction| difference * fraction)?;
    values[0].combine_with(&offset, |start, offset| start + offset)
}

fn build_vector(values: &[Value]) -> Result<Value, String> {
    Ok(Value::Vector(DVec3::new(values[0].to_number()?, values[1].to_number()?, values[2].to_number()?)))
}

/// `range` is empty for 0 to 1. The components of a vector are independent.
fn sample_uniform(range: &[Value], rng: &mut Rng) -> Result<Value, String> {
    // The conversion is written out because `Rng::f64` has changed between releases, and scenes must not.
    let mut sample_fraction = || (rng.u64(..) >> 11) as f64 / (1_u64 << 53) as f64;
    let fraction = if range.iter().any(|value| matches!(value, Value::Vector(_))) {
        Value::Vector([(); 3].map(|()| sample_fraction()).into())
    } else {
        Value::Number(sample_fraction())
    };
    match range {
        [min, max] => interpolate_linearly(&[min.clone(), max.clone(), fraction]),
        _ => Ok(fraction),
    }
}
