//! Parses the syntax of command-line values. `ViewOptions::validate` checks their ranges.

use std::str::FromStr;

use glam::{DVec3, Vec3};

pub(crate) fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let size = text.split_once(['x', 'X', '×']).and_then(parse_integer_pair);
    size.ok_or_else(|| "expected a width and a height, such as 640x480".into())
}

pub(super) fn parse_cost_range(text: &str) -> Result<[u32; 2], String> {
    let range = parse_integer_pair(text.split_once(',').unwrap_or(("0", text)));
    range.ok_or_else(|| "expected one or two integers, such as 500 or 100,500".into())
}

fn parse_integer_pair((first, second): (&str, &str)) -> Option<[u32; 2]> {
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}

pub(crate) fn parse_number(text: &str) -> Result<f32, String> {
    parse_float(text)
}

pub(super) fn parse_angles(text: &str) -> Result<[f32; 2], String> {
    parse_number_pair(text, "an azimuth and an elevation, such as -40,35")
}

pub(super) fn parse_depth_range(text: &str) -> Result<[f32; 2], String> {
    parse_number_pair(text, "a near and a far depth, such as 2,50")
}

fn parse_number_pair(text: &str, expected: &str) -> Result<[f32; 2], String> {
    let numbers: Vec<f32> = text.split(',').map(parse_float).collect::<Result<_, _>>()?;
    numbers.try_into().map_err(|_| format!("expected {expected}"))
}

fn parse_float<Float: FromStr>(text: &str) -> Result<Float, String> {
    text.trim().parse().map_err(|_| format!("expected a number, found \"{text}\""))
}

pub(super) fn parse_vec3(text: &str) -> Result<Vec3, String> {
    parse_dvec3(text).map(DVec3::as_vec3)
}

pub(super) fn parse_dvec3(text: &str) -> Result<DVec3, String> {
    let numbers: Vec<f64> = text.split(',').map(parse_float).collect::<Result<_, _>>()?;
    let components = <[f64; 3]>::try_from(numbers).map_err(|_| "expected three numbers, such as 1,-2,0.5")?;
    Ok(components.into())
}
