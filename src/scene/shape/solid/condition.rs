//! The condition under which a hit on an operand is on the boundary of its solid.

use std::sync::Arc;

use glam::DVec3;

use super::Operand;
use crate::scene::Bounds;

/// A Boolean expression over points on a ray, just before and behind a hit.
#[derive(Clone, Debug)]
pub(crate) enum Condition {
    Test {
        operand: Arc<Operand>,
        /// The tested point's distance from the hit in hit tolerances, positive toward the solid's interior.
        depth: i8,
        expects_inside: bool,
    },
    /// True if it is empty.
    All(Vec<Condition>),
    /// False if it is empty.
    Any(Vec<Condition>),
}

impl Condition {
    fn from_constant(value: bool) -> Self {
        if value { Self::All(Vec::new()) } else { Self::Any(Vec::new()) }
    }

    pub(crate) fn as_constant(&self) -> Option<bool> {
        match self {
            Self::All(terms) if terms.is_empty() => Some(true),
            Self::Any(terms) if terms.is_empty() => Some(false),
            _ => None,
        }
    }

    /// `compute_point` returns the point at a `depth`.
    pub(super) fn evaluate_tests(&self, compute_point: &impl Fn(i8) -> DVec3) -> bool {
        match self {
            Self::Test { operand, depth, expects_inside } => {
                operand.contains(compute_point(*depth)) == *expects_inside
            }
            Self::All(terms) => terms.iter().all(|term| term.evaluate_tests(compute_point)),
            Self::Any(terms) => terms.iter().any(|term| term.evaluate_tests(compute_point)),
        }
    }

    /// An equivalent condition for the hits in `region`, without the tests whose result is constant there.
    pub(crate) fn restrict_to(&self, region: Bounds) -> Self {
        let (terms, is_conjunction) = match self {
            Self::Test { operand, expects_inside, .. } => {
                let result = operand.classify_region(region).map(|is_inside| is_inside == *expects_inside);
                return result.map_or_else(|| self.clone(), Self::from_constant);
            }
            Self::All(terms) => (terms, true),
            Self::Any(terms) => (terms, false),
        };
        let mut remaining = Vec::new();
        for term in terms.iter().map(|term| term.restrict_to(region)) {
            match term.as_constant() {
                Some(value) if value != is_conjunction => return term,
                Some(_) => {}
                None => remaining.push(term),
            }
        }
        if is_conjunction { Self::All(remaining) } else { Self::Any(remaining) }
    }

    /// The operand of each test.
    pub(crate) fn collect_operands(&self) -> Vec<&Operand> {
        match self {
            Self::Test { operand, .. } => vec![operand],
            Self::All(terms) | Self::Any(terms) => terms.iter().flat_map(Self::collect_operands).collect(),
        }
    }
}
