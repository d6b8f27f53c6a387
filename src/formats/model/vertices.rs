//! The numbers, colors and invalid positions of vertices, which every model format treats alike.

use std::path::Path;

use glam::{Vec3, Vec4};

use super::Result;
use crate::formats::text::format_excerpt;
use crate::formats::{Diagnostic, Loader, SourceText};
use crate::scene::{Mesh, linear_from_srgb};

/// Parses a number as `printf` writes it in any locale: also with a decimal comma, and NaN or infinity.
#[inline]
pub(super) fn parse_number(token: &str) -> Option<f64> {
    token.parse().ok().or_else(|| {
        let token = token.replacen(',', ".", 1).to_ascii_lowercase();
        // Microsoft's C library writes `-nan(ind)`, `1.#QNAN`, `-1.#IND` and `1.#INF`.
        let is_non_finite =
            ["nan(", "1.#"].iter().any(|prefix| token.trim_start_matches('-').starts_with(prefix));
        if is_non_finite { Some(f64::NAN) } else { token.parse().ok() }
    })
}

/// Like [`parse_number`], with an error located at `token`, which must be a slice of `text.content`.
#[inline]
pub(super) fn expect_number(text: &SourceText, token: &str) -> Result<f64> {
    parse_number(token).ok_or_else(|| {
        text.build_error(token, format!("expected a number, found \"{}\"", format_excerpt(token)))
    })
}

/// The declared type of a color channel.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ChannelType {
    Float,
    U16,
    OtherInteger,
}

/// The value of a color channel at full intensity.
#[derive(Clone, Copy)]
pub(super) struct ColorRange(f32);

impl ColorRange {
    /// Exporters write channels up to 1, 255 or 65535 whatever the type, so this is the smallest of those that
    /// fits the bulk of a file's `colors`. Black fits every range, and is not counted.
    pub(super) fn from_colors(colors: impl Iterator<Item = Vec3> + Clone, channel_type: ChannelType) -> Self {
        /// Filtered or reconstructed colors can exceed their range by up to this factor.
        const MAX_OVERSHOOT: f32 = 2.0;
        let colors = colors.filter(|color| color.is_finite() && color.max_element() > 0.0);
        let count_above = |limit: f32| colors.clone().filter(|color| color.max_element() > limit).count();
        if channel_type == ChannelType::U16 {
            return Self(if count_above(255.0) > 0 { 65_535.0 } else { 255.0 });
        }
        // A file without fractions is unlikely to use the range 1, so fewer large values are conclusive.
        let has_fractions = colors.clone().any(|color| color != color.trunc());
        let max_outlier_count = count_above(0.0) / if has_fractions { 2 } else { 4 };
        let mut ranges = [1.0, 255.0].into_iter().skip((channel_type != ChannelType::Float).into());
        Self(ranges.find(|range| count_above(MAX_OVERSHOOT * range) <= max_outlier_count).unwrap_or(65_535.0))
    }

    /// Converts an sRGB `color` to linear RGBA.
    pub(super) fn decode_color(self, color: Vec3) -> Vec4 {
        linear_from_srgb(color.map(|value| (zero_non_finite(value) / self.0).clamp(0.0, 1.0))).extend(1.0)
    }
}

pub(super) fn zero_non_finite(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

pub(super) fn zero_non_finite_positions(positions: &mut [Vec3]) {
    positions.iter_mut().filter(|position| !position.is_finite()).for_each(|position| *position = Vec3::ZERO);
}

/// Removes the triangles that have a non-finite vertex, and returns their number. Such vertices become 0.
pub(super) fn remove_non_finite_triangles(mesh: &mut Mesh) -> usize {
    let Mesh { positions, triangles, .. } = mesh;
    let triangle_count = triangles.len();
    if !positions.iter().all(|position| position.is_finite()) {
        triangles.retain(|triangle| triangle.iter().all(|&vertex| positions[vertex as usize].is_finite()));
        zero_non_finite_positions(positions);
    }
    triangle_count - triangles.len()
}

/// Reports the faces that a reader skipped, if there are any.
pub(super) fn warn_non_finite_faces(loader: &mut Loader, path: &Path, face_count: usize) {
    if face_count > 0 {
        let message =
            format!("faces with a non-finite vertex position are not rendered ({face_count} skipped)");
        loader.warn(Diagnostic::warning(message).with_file(path));
    }
}
