//! Render settings that are independent of the subject and the device.

use serde::{Deserialize, Serialize};

use super::{Background, DebugView, Metric};
pub use crate::scene::Lens;

/// The default of [`Settings::throughput_cutoff`].
pub const DEFAULT_THROUGHPUT_CUTOFF: f32 = 1.0 / 1024.0;

/// The resolution, quality and measurements of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The width and height in pixels; both must be positive.
    pub size: [u32; 2],
    /// Samples per pixel. 1 gives a pure Whitted image through pixel centers; more add anti-aliasing and
    /// stochastic effects such as soft shadows.
    pub samples: u32,
    /// The light transport algorithm of the ray tracer.
    pub integrator: Integrator,
    /// With [`Integrator::Path`], whether to filter noise, clamp outliers and stop sampling where the image has
    /// converged. If false, the estimate is unbiased.
    pub should_denoise: bool,
    /// What the ray tracer shows behind the scene.
    pub background: Background,
    /// Enables depth of field in the ray tracer, if there is more than one sample per pixel.
    pub lens: Option<Lens>,
    /// Whether rough surfaces keep the light that scatters more than once between their microfacets.
    pub should_compensate_energy: bool,
    /// Overrides the scene's maximum ray depth.
    pub max_depth: Option<u32>,
    /// Rays with a lower throughput are not traced.
    pub throughput_cutoff: f32,
    /// How the kernels traverse alpha-tested and blended surfaces.
    pub transparency: Transparency,
    /// Replaces shading. It is ignored if `metric`, `should_attribute_cost` or `probe_pixel` is set, because those
    /// measure the shaded scene.
    pub debug_view: Option<DebugView>,
    /// The only level that [`DebugView::Bvh`] draws, from 1. `None` draws all boxes that are large in the image.
    pub bvh_level: Option<u32>,
    /// The positive, increasing depths that [`DebugView::Depth`] displays as white and as dark gray. `None` fits
    /// them to the image.
    pub depth_range: Option<[f32; 2]>,
    /// Fills [`Frame::costs`](super::Frame::costs).
    pub metric: Option<Metric>,
    /// Fills `rays` and `work` of [`Stats`](super::Stats).
    pub should_count_rays_and_work: bool,
    /// Fills [`Frame::radiance`](super::Frame::radiance).
    pub should_store_radiance: bool,
    /// Fills [`Frame::attribution`](super::Frame::attribution).
    pub should_attribute_cost: bool,
    /// Renders only this pixel, which must be inside `size`, and fills
    /// [`Frame::probed_rays`](super::Frame::probed_rays).
    pub probe_pixel: Option<[u32; 2]>,
}

/// The light transport algorithm of the ray tracer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Integrator {
    /// Direct lighting, with recursive reflection and refraction
    #[default]
    Whitted,
    /// Path tracing: adds indirect lighting and the light of emissive surfaces
    Path,
}

/// How the kernels traverse alpha-tested and blended surfaces. All modes produce the same image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Transparency {
    /// Restart BVH traversal from the root after each transparent hit
    Restart,
    /// Test alpha during a single BVH traversal
    InTraversal,
    /// Like in-traversal, but skip the transparent regions of alpha cards and mark the opaque ones
    #[default]
    Trimmed,
}

impl Settings {
    /// One sample per pixel, with counters disabled.
    pub fn new(size: [u32; 2]) -> Self {
        Self {
            size,
            samples: 1,
            integrator: Integrator::default(),
            should_denoise: true,
            background: Background::default(),
            lens: None,
            should_compensate_energy: true,
            max_depth: None,
            throughput_cutoff: DEFAULT_THROUGHPUT_CUTOFF,
            transparency: Transparency::default(),
            debug_view: None,
            bvh_level: None,
            depth_range: None,
            metric: None,
            should_count_rays_and_work: false,
            should_store_radiance: false,
            should_attribute_cost: false,
            probe_pixel: None,
        }
    }

    /// Whether the ray tracer records guides, samples adaptively and filters the film.
    pub(crate) fn is_denoised(&self) -> bool {
        self.integrator == Integrator::Path && self.should_denoise && self.probe_pixel.is_none()
    }

    /// Whether the ray tracing kernel measures lane utilization.
    pub(crate) fn counts_lanes(&self) -> bool {
        (self.should_attribute_cost || self.metric == Some(Metric::Divergence)) && self.probe_pixel.is_none()
    }

    pub(crate) fn needs_counters(&self) -> bool {
        self.metric.is_some()
            || self.should_count_rays_and_work
            || self.should_attribute_cost
            || self.probe_pixel.is_some()
    }
}
