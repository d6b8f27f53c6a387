//! The film on the device, and the kernels of `shaders/film/` that read it.

use std::ops::Range;

use glam::{UVec2, Vec4};
use image::RgbaImage;

use super::shader::{Shader, include_wgsl};
use super::{Commands, Gpu, GpuImage, NamedResource, PooledBuffer, RenderError};
use crate::frame::{
    CostHistogram, FILM_CONSTANTS, FilmLayout, FilmPlane, FilmPlanes, HATCH_COLOR, HISTOGRAM_CONSTANTS,
    HeatmapPalette, HistogramTotals, HostFilm, PixelCost, PixelRect, RenderedArea, UNKNOWN_COST_COLOR,
};
use crate::geometry::constants::SHADING_CONSTANTS;
use crate::gpu_layout::shared_struct;
use crate::scene::ToneMapping;

const WORKGROUP_SIZE: u32 = 64;
/// Long spans need few atomic operations.
const HISTOGRAM_ROWS_PER_SPAN: u32 = 128;

shared_struct! {
    pub(super) struct SpanUniforms {
        backdrop: Vec4,
        size: UVec2,
        partial_rows: UVec2,
        partial_width: u32,
        rows_per_span: u32,
        image_stride: u32,
        exposure: f32,
    }
}

shared_struct! {
    struct HeatmapUniforms {
        colors: [[u32; 32]; 8],
        min_costs: [[u32; 32]; 8],
        heatmap_weight: u32,
        color_weight: u32,
        gray_weight: u32,
        unknown_cost_color: u32,
        hatch_color: u32,
        _padding: [u32; 3],
    }
}

/// Clones share the buffers.
#[derive(Clone)]
pub(crate) struct GpuFilm {
    pub layout: FilmLayout,
    pub(super) sums: PooledBuffer,
    costs: PooledBuffer,
    /// The raycaster's latest sample. It is empty for the ray tracer.
    pub(super) raycast_image: GpuImage,
}

/// The features of the resolve kernel.
#[derive(Clone, Copy, Default)]
pub(super) struct ResolveFeatures {
    planes: FilmPlanes,
    is_linear: bool,
    has_toe: bool,
    has_heatmap: bool,
    has_hatching: bool,
}

impl Shader {
    /// Declares the constants that `common/film.wgsl` needs to address `planes`.
    pub(super) fn with_film_planes(self, planes: FilmPlanes) -> Self {
        FilmPlane::ALL.into_iter().fold(
            self.with_constant("PLANE_COUNT", planes.plane_count() as u32),
            |shader, plane| {
                shader
                    .with_constant(&format!("HAS_{}", plane.wgsl_name()), planes.contains(plane))
                    .with_constant(&format!("{}_PLANE", plane.wgsl_name()), planes.get_index(plane) as u32)
            },
        )
    }
}

pub(super) fn build_shader(features: ResolveFeatures) -> Shader {
    let files = include_wgsl![
        "common/film",
        "film/span",
        "film/tonemap",
        "film/composite",
        "film/resolve",
        "film/histogram"
    ];
    Shader::new("film", &files)
        .with_constants(FILM_CONSTANTS)
        .with_constants(HISTOGRAM_CONSTANTS)
        .with_constants(SHADING_CONSTANTS)
        .with_constant("WORKGROUP_SIZE", WORKGROUP_SIZE)
        .with_film_planes(features.planes)
        .with_constant("LINEAR_COLOR", features.is_linear)
        .with_constant("HAS_TOE", features.has_toe)
        .with_constant("HAS_HEATMAP", features.has_heatmap)
        .with_constant("HAS_HATCHING", features.has_hatching)
}

#[cfg(test)]
pub(super) fn collect_layouts() -> Vec<crate::gpu_layout::StructLayout> {
    vec![SpanUniforms::layout(), HeatmapUniforms::layout(), HistogramTotals::layout()]
}

impl SpanUniforms {
    pub(super) fn new(gpu: &Gpu, size: [u32; 2], rendered: &RenderedArea) -> Self {
        Self {
            backdrop: Vec4::ZERO,
            size: size.into(),
            partial_rows: UVec2::new(rendered.partial_rows.start, rendered.partial_rows.end),
            partial_width: rendered.partial_width,
            rows_per_span: gpu.profile.max_rows_per_span,
            image_stride: GpuImage::compute_stride(size[0]),
            exposure: 1.0,
        }
    }

    fn count_workgroups(&self) -> [u32; 2] {
        [self.size.x.div_ceil(WORKGROUP_SIZE), self.size.y.div_ceil(self.rows_per_span)]
    }

    /// Dispatches `entry_point` once for each span.
    pub(super) fn dispatch_pass(
        &self,
        commands: &mut Commands,
        features: ResolveFeatures,
        entry_point: &'static str,
        resources: &[NamedResource],
    ) -> Result<(), RenderError> {
        let (pipeline, _) = commands.gpu.get_or_create_pipeline(build_shader(features), entry_point)?;
        let uniforms = commands.create_uniforms(self)?;
        commands.dispatch_kernel(
            &pipeline,
            &[resources, &[("film", &uniforms)]].concat(),
            self.count_workgroups(),
        );
        Ok(())
    }
}

impl From<&HeatmapPalette> for HeatmapUniforms {
    fn from(palette: &HeatmapPalette) -> Self {
        let pack_color = |[red, green, blue]: [u8; 3]| u32::from_le_bytes([red, green, blue, 255]);
        Self {
            colors: bytemuck::cast(palette.colors.map(pack_color)),
            min_costs: bytemuck::cast(palette.min_costs),
            heatmap_weight: palette.heatmap_weight,
            color_weight: palette.color_weight,
            gray_weight: palette.gray_weight,
            unknown_cost_color: pack_color(UNKNOWN_COST_COLOR),
            hatch_color: pack_color(HATCH_COLOR),
            _padding: [0; 3],
        }
    }
}

impl GpuFilm {
    pub(crate) fn new(gpu: &Gpu, layout: FilmLayout, is_raycast: bool) -> Result<Self, RenderError> {
        let [sum_bytes, cost_bytes] = locate_rows(&layout, &layout.rect.rows);
        Ok(Self {
            sums: gpu.acquire_storage("film", sum_bytes.end)?,
            costs: gpu.acquire_storage("film costs", cost_bytes.end)?,
            raycast_image: GpuImage::new(gpu, if is_raycast { layout.rect.size() } else { [0, 0] })?,
            layout,
        })
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.raycast_image.gpu
    }

    pub(super) fn list_resources(&self) -> [NamedResource<'_>; 2] {
        [("film_sums", &self.sums), ("film_costs", &self.costs)]
    }

    /// Submits the resolve pass without waiting.
    pub(crate) fn resolve_image(
        &self,
        rendered: &RenderedArea,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
    ) -> Result<GpuImage, RenderError> {
        if self.is_resolved(rendered, palette) {
            return Ok(self.raycast_image.clone());
        }
        let mut commands = Commands::new(self.gpu())?;
        let image = self.record_resolve(&mut commands, rendered, tone_mapping, palette)?;
        commands.submit().map(|_| image)
    }

    /// Resolves the film, and reads it back into `target` with its top left corner at `origin`.
    pub(crate) fn resolve_into(
        &self,
        rendered: &RenderedArea,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
        target: &mut RgbaImage,
        origin: [u32; 2],
    ) -> Result<(), RenderError> {
        let mut commands = Commands::new(self.gpu())?;
        let image = match self.is_resolved(rendered, palette) {
            true => self.raycast_image.clone(),
            false => self.record_resolve(&mut commands, rendered, tone_mapping, palette)?,
        };
        image.read_after(commands, target, origin)
    }

    /// The raycaster writes display colors, so its single sample is already the image.
    fn is_resolved(&self, rendered: &RenderedArea, palette: Option<&HeatmapPalette>) -> bool {
        self.layout.planes == FilmPlanes::NONE
            && palette.is_none()
            && *rendered == RenderedArea::from_size(self.layout.rect.size())
    }

    fn record_resolve(
        &self,
        commands: &mut Commands,
        rendered: &RenderedArea,
        tone_mapping: ToneMapping,
        palette: Option<&HeatmapPalette>,
    ) -> Result<GpuImage, RenderError> {
        let image = GpuImage::new(self.gpu(), self.layout.rect.size())?;
        let features = ResolveFeatures {
            planes: self.layout.planes,
            is_linear: tone_mapping != ToneMapping::Clamp,
            has_toe: tone_mapping.has_toe(),
            has_heatmap: palette.is_some(),
            has_hatching: palette.is_some_and(|palette| palette.has_hatching),
        };
        let heatmap =
            palette.map(|palette| commands.create_uniforms(&HeatmapUniforms::from(palette))).transpose()?;
        let mut resources: Vec<NamedResource> =
            vec![("source_image", &self.raycast_image.buffer), ("image", &image.buffer)];
        resources.extend(self.list_resources());
        resources.extend(heatmap.as_ref().map(|heatmap| ("heatmap", heatmap as _)));
        let spans = SpanUniforms {
            exposure: tone_mapping.exposure(),
            backdrop: self.layout.background.quantize_color().to_backdrop(tone_mapping),
            ..SpanUniforms::new(self.gpu(), image.size, rendered)
        };
        spans.dispatch_pass(commands, features, "resolve_spans", &resources)?;
        Ok(image)
    }

    /// Returns the totals and bins from which [`CostHistogram::from_bins`] builds the histogram.
    pub(crate) fn bin_costs(
        &self,
        rendered: &RenderedArea,
    ) -> Result<(HistogramTotals, Vec<u32>), RenderError> {
        let mut commands = Commands::new(self.gpu())?;
        let spans = SpanUniforms {
            rows_per_span: HISTOGRAM_ROWS_PER_SPAN,
            ..SpanUniforms::new(self.gpu(), self.layout.rect.size(), rendered)
        };
        let histogram_bytes = size_of::<HistogramTotals>() + CostHistogram::BIN_COUNT * size_of::<u32>();
        let histogram = commands.create_output("histogram", histogram_bytes as u64)?;
        let span_count = u64::from(spans.size.x * spans.count_workgroups()[1]);
        let span_maxima = commands.create_scratch("span maxima", span_count * size_of::<UVec2>() as u64)?;
        let resources: [NamedResource; _] =
            [("film_costs", &self.costs), ("histogram", &histogram), ("span_maxima", &span_maxima)];
        for entry_point in ["bin_spans", "locate_maximum"] {
            spans.dispatch_pass(&mut commands, ResolveFeatures::default(), entry_point, &resources)?;
        }
        commands.submit()?.wait(self.gpu(), |_, [bytes]| {
            let (totals, bins) = bytes.split_at(size_of::<HistogramTotals>());
            (bytemuck::pod_read_unaligned(totals), bytemuck::pod_collect_to_vec(bins))
        })
    }

    pub(crate) fn read_cost(&self, pixel: [u32; 2]) -> Result<PixelCost, RenderError> {
        let mut commands = Commands::new(self.gpu())?;
        let offset = (self.layout.rect.pixel_to_index(pixel) * size_of::<PixelCost>()) as u64;
        commands.read_back(&self.costs, offset..offset + size_of::<PixelCost>() as u64);
        commands.submit()?.wait(self.gpu(), |_, [bytes]| bytemuck::pod_read_unaligned(bytes))
    }

    /// Reads back the costs of `rows`, and their sums if `has_sums`.
    pub(crate) fn download(&self, rows: Range<u32>, has_sums: bool) -> Result<HostFilm, RenderError> {
        let mut commands = Commands::new(self.gpu())?;
        let [sum_bytes, cost_bytes] = locate_rows(&self.layout, &rows);
        commands.read_back(&self.sums, if has_sums { sum_bytes } else { 0..0 });
        commands.read_back(&self.costs, cost_bytes);
        let rect = PixelRect { rows, ..self.layout.rect.clone() };
        let planes = if has_sums { self.layout.planes } else { FilmPlanes::NONE };
        commands.submit()?.wait(self.gpu(), |_, [sums, costs]| HostFilm {
            layout: FilmLayout { rect, planes, ..self.layout },
            sums: bytemuck::pod_collect_to_vec(sums),
            costs: bytemuck::pod_collect_to_vec(costs),
        })
    }

    /// Writes back rows that [`download`](Self::download) returned.
    pub(crate) fn upload(&self, rows: &HostFilm) {
        let [sum_bytes, cost_bytes] = locate_rows(&self.layout, &rows.layout.rect.rows);
        self.gpu().queue.write_buffer(&self.sums, sum_bytes.start, bytemuck::cast_slice(&rows.sums));
        self.gpu().queue.write_buffer(&self.costs, cost_bytes.start, bytemuck::cast_slice(&rows.costs));
    }
}

/// Returns the byte ranges of `rows` in the buffers of sums and of costs.
fn locate_rows(layout: &FilmLayout, rows: &Range<u32>) -> [Range<u64>; 2] {
    let [start, end] =
        [rows.start, rows.end].map(|y| layout.rect.pixel_to_index([layout.rect.columns.start, y]));
    [
        layout.planes.plane_count() * size_of::<Vec4>(),
        usize::from(layout.metric.is_some()) * size_of::<PixelCost>(),
    ]
    .map(|pixel_bytes| (start * pixel_bytes) as u64..(end * pixel_bytes) as u64)
}
