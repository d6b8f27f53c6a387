//! The options of an MTL texture statement.

use glam::{Vec2, Vec4};

use super::statement::split_first_token;
use crate::formats::model::vertices::parse_number;

const TOKEN_OPTIONS: [&str; 7] = ["-blendu", "-blendv", "-cc", "-clamp", "-imfchan", "-type", "-colorspace"];
const NUMERIC_OPTIONS: [&str; 7] = ["-s", "-o", "-t", "-bm", "-mm", "-boost", "-texres"];

#[derive(Clone)]
pub(crate) struct MapStatement {
    /// Index into the textures of all libraries.
    pub texture_index: usize,
    pub scale: Vec2,
    pub offset: Vec2,
    pub is_clamped: bool,
    pub bump_scale: f32,
    pub channel: Option<Channel>,
}

/// The part of a texel that a scalar or bump texture reads, selected by `-imfchan`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    Red,
    Green,
    Blue,
    Alpha,
    Luminance,
}

impl Channel {
    fn from_name(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "r" => Self::Red,
            "g" => Self::Green,
            "b" => Self::Blue,
            "m" | "a" => Self::Alpha,
            "l" => Self::Luminance,
            _ => return None,
        })
    }

    pub(crate) fn select_value(self, texel: Vec4) -> f32 {
        if self == Self::Luminance { texel.truncate().element_sum() / 3.0 } else { texel[self as usize] }
    }
}

/// Splits a line like `-s 2 2 -bm 0.5 my bark.png` into its options and its file name. Options that would change
/// the image but are not supported are appended to `ignored`.
pub(crate) fn parse_map_statement<'a>(
    mut remaining: &'a str,
    ignored: &mut Vec<&'a str>,
) -> (MapStatement, &'a str) {
    let mut map = MapStatement {
        texture_index: 0,
        scale: Vec2::ONE,
        offset: Vec2::ZERO,
        is_clamped: false,
        bump_scale: 1.0,
        channel: None,
    };
    loop {
        let (option, tail) = split_first_token(remaining);
        let is_option = |name: &&str| option.eq_ignore_ascii_case(name);
        if let Some(name) = TOKEN_OPTIONS.into_iter().find(is_option) {
            let value;
            (value, remaining) = split_first_token(tail);
            match name {
                "-clamp" => map.is_clamped = value.eq_ignore_ascii_case("on"),
                "-imfchan" if let Some(channel) = Channel::from_name(value) => map.channel = Some(channel),
                "-imfchan" | "-colorspace" => ignored.push(option),
                _ => {}
            }
        } else if let Some(name) = NUMERIC_OPTIONS.into_iter().find(is_option) {
            remaining = tail;
            for index in 0..3 {
                let (token, tail) = split_first_token(remaining);
                let value = parse_number(token).map(|value| value as f32);
                let Some(value) = value.filter(|value| value.is_finite()) else { break };
                match (name, index) {
                    ("-s", 0 | 1) => map.scale[index] = value,
                    ("-o", 0 | 1) => map.offset[index] = value,
                    ("-bm", 0) => map.bump_scale = value,
                    ("-mm", 0) | ("-t", _) if value != 0.0 => ignored.push(option),
                    ("-mm", 1) if value != 1.0 => ignored.push(option),
                    _ => {}
                }
                remaining = tail;
            }
        } else {
            return (map, remaining.trim_matches('"'));
        }
    }
}
