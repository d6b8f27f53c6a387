//! The sums that a film can store for each pixel. `shaders/common/film.wgsl` has the same layout.

use super::{Background, Settings};
use crate::scene::{Scene, ToneMapping};

/// A sum of four floats over a pixel's samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FilmPlane {
    /// The radiance, and the sample count.
    Radiance,
    /// The directly visible unlit colors, which bypass exposure and tone mapping, and their coverage.
    Unlit,
    /// If the background is replaced: for each color channel, the fraction of it that the scene blocks, and the
    /// fraction that surfaces cover, including glass. The other planes then exclude the background.
    Coverage,
    /// A debug view's raw value, and its weight. `Radiance` then has the display colors.
    RawValue,
    /// The sums of [`GuideSample`](super::denoise::GuideSample), which only the denoiser reads: the albedo, and the weight.
    Albedo,
    /// The normal, and the depth.
    Normal,
    /// The emission, and the weight of the samples that have a normal.
    Emission,
    /// The squared lengths of three colors: the radiance without that emission, the whole radiance, and the
    /// coverage. The last component is no sum: it is nonzero once the pixel has converged.
    Moments,
}

/// The planes of one film, which are interleaved in the order of [`FilmPlane::ALL`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FilmPlanes(u32);

impl FilmPlane {
    pub(crate) const ALL: [Self; 8] = [
        Self::Radiance,
        Self::Unlit,
        Self::Coverage,
        Self::RawValue,
        Self::Albedo,
        Self::Normal,
        Self::Emission,
        Self::Moments,
    ];

    /// The WGSL constants `HAS_{name}` and `{name}_PLANE` are the plane's presence and its index.
    pub(crate) fn wgsl_name(self) -> &'static str {
        match self {
            Self::Radiance => "RADIANCE",
            Self::Unlit => "UNLIT",
            Self::Coverage => "COVERAGE",
            Self::RawValue => "RAW_VALUE",
            Self::Albedo => "ALBEDO",
            Self::Normal => "NORMAL",
            Self::Emission => "EMISSION",
            Self::Moments => "MOMENTS",
        }
    }

    /// Whether the denoiser filters it.
    pub(crate) fn is_filtered(self) -> bool {
        matches!(self, Self::Radiance | Self::Coverage)
    }

    fn is_needed(self, scene: &Scene, settings: &Settings) -> bool {
        match self {
            Self::Radiance => true,
            _ if settings.get_active_debug_view().is_some() => {
                matches!(self, Self::Coverage | Self::RawValue)
            }
            Self::RawValue => false,
            Self::Albedo | Self::Normal | Self::Emission | Self::Moments => settings.is_denoised(),
            Self::Unlit => {
                scene.tone_mapping != ToneMapping::Clamp
                    && scene.materials.iter().any(|material| material.surface.has_display_color())
            }
            Self::Coverage => settings.background != Background::Environment,
        }
    }
}

impl FilmPlanes {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const RADIANCE: Self = Self(1 << FilmPlane::Radiance as u32);

    /// The planes that tracing `scene` with `settings` fills.
    pub(crate) fn from_settings(scene: &Scene, settings: &Settings) -> Self {
        let planes = FilmPlane::ALL.into_iter().filter(|plane| plane.is_needed(scene, settings));
        Self(planes.map(|plane| 1 << plane as u32).sum())
    }

    pub(crate) fn has_guides(self) -> bool {
        self.contains(FilmPlane::Albedo)
    }

    /// The planes that precede the denoiser's.
    pub(crate) fn without_guides(self) -> Self {
        Self(self.0 & ((1 << FilmPlane::Albedo as u32) - 1))
    }

    pub(crate) fn contains(self, plane: FilmPlane) -> bool {
        self.0 & (1 << plane as u32) != 0
    }

    pub(crate) fn plane_count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The number of planes that precede `plane`.
    pub(crate) fn get_index(self, plane: FilmPlane) -> usize {
        Self(self.0 & ((1 << plane as u32) - 1)).plane_count()
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = FilmPlane> {
        FilmPlane::ALL.into_iter().filter(move |&plane| self.contains(plane))
    }
}
