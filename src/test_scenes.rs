//! The scene builders of `tests/tracer`, for unit tests.
#![allow(dead_code, reason = "the unit tests use a subset")]

#[path = "../tests/tracer/fixtures.rs"]
pub(crate) mod fixtures;
#[path = "../tests/tracer/random.rs"]
pub(crate) mod random;

use crate::test_support as common;
