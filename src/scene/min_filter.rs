//! Texture minification filters.

use super::{FilterMode, TextureBinding};

/// The filter where a ray's footprint exceeds one texel, named as in glTF and OpenGL: first the filter within a
/// mip level, then the filter between levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MinFilter {
    /// The nearest texel at full resolution.
    Nearest,
    /// Bilinear at full resolution.
    Linear,
    /// The nearest texel of the nearest level.
    NearestMipmapNearest,
    /// Bilinear in the nearest level.
    LinearMipmapNearest,
    /// Interpolates the nearest texels of two levels.
    NearestMipmapLinear,
    /// Trilinear.
    LinearMipmapLinear,
}

impl MinFilter {
    pub(crate) fn uses_nearest_texel(self) -> bool {
        matches!(self, Self::Nearest | Self::NearestMipmapNearest | Self::NearestMipmapLinear)
    }

    pub(crate) fn uses_nearest_level(self) -> bool {
        matches!(self, Self::NearestMipmapNearest | Self::LinearMipmapNearest)
    }

    pub(crate) fn uses_mipmaps(self) -> bool {
        !matches!(self, Self::Nearest | Self::Linear)
    }
}

impl TextureBinding {
    pub(crate) fn resolve_min_filter(&self) -> MinFilter {
        self.min_filter.unwrap_or(match self.filter {
            FilterMode::Nearest => MinFilter::Nearest,
            FilterMode::Trilinear => MinFilter::LinearMipmapLinear,
        })
    }
}
