//! Dispatches the denoiser and the convergence test of adaptive sampling.

use bytemuck::Pod;
use glam::{UVec2, UVec4, Vec4};

use super::shader::{Shader, include_wgsl};
use super::{Commands, GpuFilm, NamedResource, RenderError};
use crate::frame::denoise::{DENOISE_CONSTANTS, TAP_SPACINGS};
use crate::frame::{
    CONVERGENCE_BLOCK_CONSTANTS, CONVERGENCE_BLOCK_SIZE, CONVERGENCE_CONSTANTS, ConvergenceTest,
    FILM_CONSTANTS, FilmPlane, FilmPlanes, RenderedArea,
};
use crate::gpu_layout::shared_struct;

const WORKGROUP_SIDE: u32 = 8;

shared_struct! {
    struct DenoiseUniforms {
        size: UVec2,
        partial_rows: UVec2,
        partial_width: u32,
        is_coverage: u32,
        tap_spacing: u32,
        _padding: u32,
    }
}

shared_struct! {
    struct ConvergenceUniforms {
        size: UVec2,
        exposure: f32,
        max_variance: f32,
    }
}

pub(super) fn build_shader(planes: FilmPlanes) -> Shader {
    let files =
        include_wgsl!["common/film", "film/denoise_signal", "film/denoise_filter", "film/convergence"];
    Shader::new("denoise", &files)
        .with_constants(FILM_CONSTANTS)
        .with_constants(DENOISE_CONSTANTS)
        .with_constants(CONVERGENCE_CONSTANTS)
        .with_constants(CONVERGENCE_BLOCK_CONSTANTS)
        .with_constant("WORKGROUP_SIDE", WORKGROUP_SIDE)
        .with_film_planes(planes)
}

#[cfg(test)]
pub(super) fn collect_layouts() -> Vec<crate::gpu_layout::StructLayout> {
    vec![DenoiseUniforms::layout(), ConvergenceUniforms::layout()]
}

impl GpuFilm {
    /// Submits the denoiser without waiting. The result has no guides, and shares this film's costs.
    pub(crate) fn denoise_radiance(&self, rendered: &RenderedArea) -> Result<Self, RenderError> {
        let (size, pixel_count) = (self.layout.rect.size(), self.layout.rect.pixel_count());
        let mut commands = Commands::new(self.gpu())?;
        let guides = commands.create_scratch("denoiser guides", (pixel_count * size_of::<UVec4>()) as u64)?;
        let signal_bytes = (pixel_count * size_of::<Vec4>()) as u64;
        let mut input = commands.create_scratch("denoiser signal", signal_bytes)?;
        let mut output = commands.create_scratch("denoiser signal", signal_bytes)?;
        let mut denoised = self.clone();
        denoised.layout.planes = self.layout.planes.without_guides();
        denoised.sums = self
            .gpu()
            .acquire_storage("denoised film", signal_bytes * denoised.layout.planes.plane_count() as u64)?;

        let filter_passes = TAP_SPACINGS.map(|spacing| ("filter_signal", spacing));
        let [extract, estimate, store] =
            ["extract_signal", "estimate_variance", "store_signal"].map(|name| (name, 0));
        let passes = [&[extract, estimate][..], &filter_passes, &[store]].concat();
        for plane in self.layout.planes.iter().filter(|plane| plane.is_filtered()) {
            for &(entry_point, tap_spacing) in &passes {
                let uniforms = DenoiseUniforms {
                    size: size.into(),
                    partial_rows: UVec2::new(rendered.partial_rows.start, rendered.partial_rows.end),
                    partial_width: rendered.partial_width,
                    is_coverage: (plane == FilmPlane::Coverage).into(),
                    tap_spacing,
                    _padding: 0,
                };
                let resources: [NamedResource; _] = [
                    ("guides", &guides),
                    ("input_signal", &input),
                    ("output_signal", &output),
                    ("denoised_sums", &denoised.sums),
                ];
                self.dispatch_pass(&mut commands, entry_point, ("denoise", uniforms), &resources, size)?;
                std::mem::swap(&mut input, &mut output);
            }
        }
        commands.submit().map(|_| denoised)
    }

    /// Marks the pixels of the blocks that pass `test`, and returns the number of other blocks.
    pub(crate) fn mark_converged_blocks(&self, test: ConvergenceTest) -> Result<u32, RenderError> {
        let (size, mut commands) = (self.layout.rect.size(), Commands::new(self.gpu())?);
        let counter = commands.create_output("active block count", size_of::<u32>() as u64)?;
        let uniforms = ConvergenceUniforms {
            size: size.into(),
            exposure: test.exposure,
            max_variance: test.max_variance,
        };
        self.dispatch_pass(
            &mut commands,
            "mark_converged_blocks",
            ("convergence", uniforms),
            &[("active_block_count", &counter)],
            size.map(|length| length.div_ceil(CONVERGENCE_BLOCK_SIZE)),
        )?;
        commands.submit()?.wait(self.gpu(), |_, [bytes]| bytemuck::pod_read_unaligned(bytes))
    }

    fn dispatch_pass(
        &self,
        commands: &mut Commands,
        entry_point: &'static str,
        (uniforms_name, uniforms): (&'static str, impl Pod),
        resources: &[NamedResource],
        invocation_counts: [u32; 2],
    ) -> Result<(), RenderError> {
        let (pipeline, _) =
            self.gpu().get_or_create_pipeline(build_shader(self.layout.planes), entry_point)?;
        let uniforms = commands.create_uniforms(&uniforms)?;
        let resources = [resources, &self.list_resources(), &[(uniforms_name, &uniforms)]].concat();
        commands.dispatch_kernel(
            &pipeline,
            &resources,
            invocation_counts.map(|count| count.div_ceil(WORKGROUP_SIDE)),
        );
        Ok(())
    }
}
