//! The denoiser, on the host. `shaders/film/denoise_*.wgsl` is the GPU counterpart.
//!
//! It is the spatial part of SVGF (Schied et al., 2017): radiance is divided by albedo, and smoothed by an
//! edge-avoiding à-trous filter (Dammertz et al., 2010) that propagates each pixel's variance. Directly visible
//! emission bypasses it. It does not depend on exposure.

mod filter;
mod guide_sample;
mod signal;

pub(crate) use guide_sample::GuideSample;

use crate::gpu_layout::shared_constants;

shared_constants! {
    GUIDE_CONSTANTS: u32 {
        /// Enough for hollow glass. Behind more surfaces, as after internal reflections, the guides would be noise.
        MAX_FOLLOWED_SURFACES = 4,
    }
    DENOISE_CONSTANTS: f32 {
        /// The guides follow a surface's delta lobes if the others have less than this fraction of its albedo.
        MAX_ROUGH_FRACTION = 0.15,
        /// Keeps squares finite.
        MAX_FILTERED_RADIANCE = 1e15,
        /// Keeps divisors positive.
        MIN_VARIANCE = 1e-30,
        MIN_WEIGHT = 1e-6,
        /// Keeps distances finite.
        MAX_DISTANCE = 1e4,
        /// Keeps a black surface from amplifying noise.
        MIN_ALBEDO = 0.01,
        /// A tap's weight is `exp(-distance)`, and these are the factors of the distance's terms.
        NORMAL_SENSITIVITY = 7.0,
        ALBEDO_SENSITIVITY = 4.0,
        DEPTH_SENSITIVITY = 0.4,
        SIGNAL_SENSITIVITY = 0.1,
        /// Raises the last of them with each sample, because the variance of stratified samples overstates their error.
        SENSITIVITY_GROWTH_PER_SAMPLE = 0.02,
        /// The relative error of a depth gradient.
        DEPTH_SLOPE_TOLERANCE = 0.3,
        /// The weight of a tap on an axis, relative to the center's. A diagonal tap has its square.
        TAP_WEIGHT = 0.5,
        /// The number of samples that the differences between neighbors count as, in a pixel's variance.
        SPATIAL_VARIANCE_WEIGHT = 0.25,
        /// Bounds a pixel's variance by those differences.
        MAX_SPATIAL_VARIANCE_RATIO = 1.5,
        /// Bounds a tap's variance by the center's.
        MAX_TAP_VARIANCE_RATIO = 1.5,
        /// Bounds a filtered pixel's variance from below, by the geometric mean of its taps'.
        MIN_VARIANCE_RATIO = 0.35,
        /// The sample count at which that bound is halved.
        MIN_VARIANCE_SAMPLE_COUNT = 16.0,
        /// A firefly is this much brighter than its brightest neighbor.
        FIREFLY_RATIO = 1.25,
        /// The number of standard errors by which a firefly may be dimmed.
        FIREFLY_DEVIATIONS = 1.0,
        /// A pixel is half unfiltered at this sample count, times 0.5 plus the relative variance of its samples.
        FADE_SAMPLE_COUNT = 256.0,
    }
}

/// The distance in pixels between the 3x3 taps of each level of the à-trous filter.
pub(crate) const TAP_SPACINGS: [u32; 5] = [1, 2, 4, 8, 16];

/// The distance in pixels beyond which the film does not affect a pixel.
pub(crate) const FILTER_RADIUS: u32 = 36;
