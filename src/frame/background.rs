//! What replaces the background, and how a pixel is composited over it. The CPU counterpart of
//! `shaders/film/composite.wgsl`.

use std::fmt;
use std::str::FromStr;

use glam::{Vec3, Vec4};
use serde::{Deserialize, Serialize};

use crate::scene::{ToneMapping, linear_from_srgb};

/// What the camera sees behind the scene. The scene's own background always lights it and shows in reflections.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Background {
    /// The scene's environment, sky or background color.
    #[default]
    Environment,
    /// Nothing: the frame has an alpha channel.
    Transparent,
    /// An sRGB color with components from 0 to 1. It bypasses exposure and tone mapping.
    Color(Vec3),
}

impl Background {
    /// The color that is composited behind the scene, in the color space of `tone_mapping`, and its alpha.
    pub(crate) fn to_backdrop(self, tone_mapping: ToneMapping) -> Vec4 {
        match (self, tone_mapping) {
            (Self::Color(color), ToneMapping::Clamp) => color.extend(1.0),
            (Self::Color(color), _) => linear_from_srgb(color).extend(1.0),
            _ => Vec4::ZERO,
        }
    }

    /// Rounds a color to 8 bits, so that converting it to linear and back cannot round it to another level.
    pub(crate) fn quantize_color(self) -> Self {
        if let Self::Color(color) = self { Self::Color((color * 255.0).round() / 255.0) } else { self }
    }
}

/// Returns the premultiplied color and the alpha of `foreground` over `backdrop`, which is opaque or zero.
///
/// One alpha cannot represent a colored `transmittance`. Its neutral part becomes transparency, and the rest is
/// added to the color, which is exact over white.
pub(super) fn composite_pixel(foreground: Vec3, transmittance: Vec3, backdrop: Vec4) -> Vec4 {
    if backdrop.w > 0.0 {
        return (foreground + transmittance * backdrop.truncate()).extend(1.0);
    }
    let transparency = transmittance.min_element().clamp(0.0, 1.0);
    (foreground + (transmittance - transparency)).extend(1.0 - transparency)
}

impl FromStr for Background {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse_color = || {
            let components: Option<Vec<f32>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
            let color = <[f32; 3]>::try_from(components?).ok()?;
            color.iter().all(|value| (0.0..=1.0).contains(value)).then(|| Self::Color(color.into()))
        };
        match text.to_ascii_lowercase().as_str() {
            "environment" => Ok(Self::Environment),
            "transparent" => Ok(Self::Transparent),
            _ => parse_color().ok_or_else(|| {
                format!(
                    "--background is {text}, expected environment, transparent, or three sRGB values from 0 to 1 \
                     such as 1,0.9,0.8"
                )
            }),
        }
    }
}

impl fmt::Display for Background {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Environment => formatter.write_str("environment"),
            Self::Transparent => formatter.write_str("transparent"),
            Self::Color(color) => write!(formatter, "{},{},{}", color.x, color.y, color.z),
        }
    }
}

impl TryFrom<String> for Background {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Background> for String {
    fn from(background: Background) -> Self {
        background.to_string()
    }
}
