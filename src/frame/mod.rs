//! Render settings, rendered frames with their counters, and image comparison.

mod attribution;
mod background;
mod compare;
pub(crate) mod comparison;
mod convergence;
mod cost_scale;
mod counters;
pub(crate) mod debug_view;
pub(crate) mod denoise;
mod film;
mod film_planes;
mod heatmap_palette;
pub(crate) mod highlight;
mod histogram;
mod lanes;
mod settings;
mod tile;
mod tonemap;

use glam::Vec3;
use image::RgbaImage;
use serde::Serialize;

pub use attribution::{AttributionKey, CostAttribution, CostCounters, NodeVisit, ProbedRay, RayKind};
pub use background::Background;
pub use compare::ImageDifference;
pub(crate) use convergence::{
    CONVERGENCE_BLOCK_CONSTANTS, CONVERGENCE_BLOCK_SIZE, CONVERGENCE_CONSTANTS, ConvergenceTest,
};
pub(crate) use cost_scale::CostScale;
pub use counters::{Metric, Rays, Weights, Work};
pub use debug_view::{DebugView, get_bvh_level_color};
pub(crate) use film::{FILM_CONSTANTS, FilmLayout, FilmPixel, HostFilm, PixelCost};
pub(crate) use film_planes::{FilmPlane, FilmPlanes};
pub(crate) use heatmap_palette::HeatmapPalette;
pub use heatmap_palette::{HATCH_COLOR, UNKNOWN_COST_COLOR};
pub use histogram::CostHistogram;
pub(crate) use histogram::{HISTOGRAM_CONSTANTS, HistogramTotals};
pub use lanes::LaneUsage;
pub(crate) use lanes::{LANE_CONSTANTS, LANE_GROUP_HEIGHT, LaneCounts};
pub use settings::{DEFAULT_THROUGHPUT_CUTOFF, Integrator, Lens, Settings, Transparency};
pub(crate) use tile::{PixelRect, RenderTile, RenderedArea, TileResult};
pub use tonemap::tonemap_pixel;

/// A rendered image, with the measurements that its [`Settings`] requested.
#[derive(Clone, Debug)]
pub struct Frame {
    /// The tone-mapped image. Alpha is 0 for the pixels that a canceled render did not reach, and otherwise 255
    /// unless `has_alpha` is set.
    pub picture: RgbaImage,
    /// Whether the background is [`Background::Transparent`]. The alpha of `picture` is then straight.
    pub has_alpha: bool,
    /// Row-major radiance after exposure and before tone mapping, if [`Settings::should_store_radiance`] is
    /// set. With a [`DebugView`], its raw values.
    pub radiance: Option<Vec<Vec3>>,
    /// The alpha by which `radiance` is premultiplied, if there is `radiance` and `has_alpha` is set.
    pub radiance_alpha: Option<Vec<f32>>,
    /// Whether `radiance` holds sRGB-encoded values, as it does for a maze and for
    /// [`ToneMapping::Clamp`](crate::scene::ToneMapping::Clamp), which shade in display space.
    pub is_radiance_srgb: bool,
    /// The cost of each pixel, if [`Settings::metric`] is set.
    pub costs: Option<Costs>,
    /// Empty unless [`Settings::should_attribute_cost`] is set. The raycaster does not fill it.
    pub attribution: CostAttribution,
    /// The lane utilization, if [`Settings::should_attribute_cost`] is set or the metric is [`Metric::Divergence`].
    /// Only the ray tracing kernel fills it, and not for a probe.
    pub lanes: Option<LaneUsage>,
    /// The rays of [`Settings::probe_pixel`]. Parents precede their children.
    pub probed_rays: Vec<ProbedRay>,
    /// The BVH nodes that those rays visited, in order, up to 65,536 per sample. Only the kernel records them.
    pub probed_node_visits: Vec<NodeVisit>,
    /// Timings and totals.
    pub stats: Stats,
}

/// One metric for every pixel of a frame.
#[derive(Clone, Debug)]
pub struct Costs {
    /// The metric of `values`.
    pub metric: Metric,
    /// Row-major costs, summed over the samples; for [`Metric::Depth`], their maximum; for
    /// [`Metric::Divergence`], a percentage.
    pub values: Vec<u32>,
    /// For each pixel, whether the depth limit terminated one of its rays.
    pub depth_limited: Vec<bool>,
}

/// The timings and totals of a frame, as `render --stats` writes them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Stats {
    /// The name of the adapter or of the CPU reference.
    pub device: String,
    /// The image's width and height in pixels.
    pub size: [u32; 2],
    /// The number of samples completed for every pixel, except those that had converged before.
    #[serde(rename = "samples")]
    pub sample_count: u32,
    /// The duration of each phase.
    #[serde(rename = "seconds")]
    pub timings: PhaseTimings,
    /// Ray counts; zero unless [`Settings::should_count_rays_and_work`] is set.
    pub rays: Rays,
    /// Traversal work; zero unless [`Settings::should_count_rays_and_work`] is set.
    pub work: Work,
    /// Pixels that had to be rendered again.
    #[serde(rename = "pixels")]
    pub retries: RetryCounts,
}

/// Wall-clock durations in seconds.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct PhaseTimings {
    /// Reading and parsing the file. Only the command line sets it.
    pub load: f64,
    /// Building and uploading acceleration structures and textures.
    pub build: f64,
    /// Compiling kernels.
    pub compile: f64,
    /// Tracing rays and reading back the results.
    pub render: f64,
}

/// Counts of pixels that exceeded a driver's loop iteration limit.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct RetryCounts {
    /// Pixels that the kernel completed on a retry with one pixel per workgroup.
    #[serde(rename = "redone")]
    pub gpu_retry_count: u64,
    /// Pixels that exceeded the limit again, and that the CPU reference completed.
    #[serde(rename = "by_reference")]
    pub cpu_fallback_count: u64,
}

impl Frame {
    /// Creates a frame whose pixels are all unrendered, with zero costs if `metric` is set.
    pub fn new(size: [u32; 2], metric: Option<Metric>) -> Self {
        let pixel_count = size[0] as usize * size[1] as usize;
        Self {
            picture: RgbaImage::new(size[0], size[1]),
            has_alpha: false,
            radiance: None,
            radiance_alpha: None,
            is_radiance_srgb: false,
            attribution: CostAttribution::default(),
            lanes: None,
            probed_rays: Vec::new(),
            probed_node_visits: Vec::new(),
            costs: metric.map(|metric| Costs {
                metric,
                values: vec![0; pixel_count],
                depth_limited: vec![false; pixel_count],
            }),
            stats: Stats { size, ..Stats::default() },
        }
    }
}

impl Costs {
    /// The value of a pixel that exceeded the driver's loop limit before the kernel finished counting.
    pub const COST_UNKNOWN: u32 = u32::MAX;
}

/// Returns a sample's offset within its pixel: the center for sample 0, then the R2 sequence (Roberts, 2018).
pub(crate) fn compute_subpixel_offset(sample_index: u32) -> [f32; 2] {
    [0.754_877_666_246_692_7, 0.569_840_290_998_053_2]
        .map(|step| (0.5 + step * f64::from(sample_index)).fract() as f32)
}
