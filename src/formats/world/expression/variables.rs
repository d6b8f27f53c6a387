//! The values of expressions, and the variables that hold them.

use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use fastrand::Rng;
use glam::DVec3;

use crate::formats::text::format_excerpt;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(f64),
    /// A vector or a color.
    Vector(DVec3),
    String(Rc<str>),
}

impl Value {
    pub(crate) fn is_finite(&self) -> bool {
        match self {
            Self::Number(number) => number.is_finite(),
            Self::Vector(vector) => vector.is_finite(),
            Self::String(_) => true,
        }
    }

    pub(super) fn to_number(&self) -> Result<f64, String> {
        if let Self::Number(number) = self { Ok(*number) } else { Err(self.format_mismatch("a number")) }
    }

    pub(super) fn to_vector(&self) -> Result<DVec3, String> {
        if let Self::Vector(vector) = self { Ok(*vector) } else { Err(self.format_mismatch("a vector")) }
    }

    fn format_mismatch(&self, expected: &str) -> String {
        format!("operand is {self}, expected {expected}")
    }

    /// Applies `operation` to each component. Beside a vector, a number stands for three equal components.
    pub(super) fn combine_with(
        &self,
        other: &Self,
        operation: impl Fn(f64, f64) -> f64,
    ) -> Result<Self, String> {
        if let (Self::Number(left), Self::Number(right)) = (self, other) {
            return Ok(Self::Number(operation(*left, *right)));
        }
        let broadcast = |value: &Self| match value {
            Self::Vector(vector) => Ok(*vector),
            _ => value.to_number().map(DVec3::splat),
        };
        let (left, right) = (broadcast(self)?, broadcast(other)?);
        Ok(Self::Vector([0, 1, 2].map(|axis| operation(left[axis], right[axis])).into()))
    }

    pub(super) fn map_components(&self, operation: impl Fn(f64) -> f64) -> Result<Self, String> {
        self.combine_with(self, |component, _| operation(component))
    }
}

impl From<bool> for Value {
    fn from(condition: bool) -> Self {
        Self::Number(condition.into())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        /// Rounds to single precision, so that 0.1 + 0.2 prints as 0.3.
        fn format_number(number: f64) -> String {
            match number.abs() {
                magnitude if magnitude >= 1e15 || magnitude < 1e-6 && magnitude > 0.0 => {
                    format!("{number:.3e}")
                }
                _ if number.fract() == 0.0 => number.to_string(),
                _ => (number as f32).to_string(),
            }
        }
        match self {
            Self::Number(number) => formatter.write_str(&format_number(*number)),
            Self::Vector(vector) => write!(formatter, "<{}>", vector.to_array().map(format_number).join(" ")),
            Self::String(text) => write!(formatter, "\"{}\"", format_excerpt(text)),
        }
    }
}

/// The variables of the scene or of one group. A clone is a snapshot, which is copied on the next assignment.
#[derive(Clone, Default)]
pub(crate) struct Scope(Rc<ScopeData>);

#[derive(Clone, Default)]
struct ScopeData {
    values: BTreeMap<String, Value>,
    parent: Option<Scope>,
}

impl Scope {
    /// Returns an empty scope that can read, but not change, the variables of `self`.
    pub(crate) fn create_child(&self) -> Self {
        Self(Rc::new(ScopeData { values: BTreeMap::new(), parent: Some(self.clone()) }))
    }

    fn iter_levels(&self) -> impl Iterator<Item = &BTreeMap<String, Value>> {
        std::iter::successors(Some(self), |scope| scope.0.parent.as_ref()).map(|scope| &scope.0.values)
    }

    pub(super) fn iter_names(&self) -> impl Iterator<Item = &str> {
        self.iter_levels().flat_map(BTreeMap::keys).map(String::as_str)
    }

    /// The number of variables, without those of enclosing scopes.
    pub(crate) fn variable_count(&self) -> usize {
        self.0.values.len()
    }

    pub(crate) fn get_value(&self, name: &str) -> Option<&Value> {
        self.iter_levels().find_map(|values| values.get(name))
    }

    /// Assigns `value`, or removes the variable if it is `None`. Returns the previous value.
    pub(crate) fn replace_value(&mut self, name: &str, value: Option<Value>) -> Option<Value> {
        let values = &mut Rc::make_mut(&mut self.0).values;
        match value {
            Some(value) => values.insert(name.to_owned(), value),
            None => values.remove(name),
        }
    }
}

/// The state that expressions read.
#[derive(Clone)]
pub(crate) struct EvaluationContext {
    pub scope: Scope,
    pub rng: Rng,
}

impl Default for EvaluationContext {
    fn default() -> Self {
        Self { scope: Scope::default(), rng: Rng::with_seed(0) }
    }
}
