//! Compute pipelines, and bind groups resolved by WGSL variable name. Only the shaders hold binding numbers.

use std::collections::HashMap;
use std::sync::Arc;

use pollster::FutureExt;
use wgpu::naga::ResourceBinding;
use wgpu::{Buffer, ComputePass, ComputePipeline, ErrorFilter};

use super::shader::Shader;
use super::{Gpu, PooledBuffer, RenderError, lock};

/// Pipelines are expensive to compile, but the cache must stay bounded in a session that opens many files.
const MAX_CACHED_PIPELINES: usize = 48;

/// By shader and entry point.
pub(super) type PipelineCache = HashMap<(Shader, &'static str), Pipeline>;

#[derive(Clone)]
pub(crate) struct Pipeline {
    pub compute: ComputePipeline,
    /// The resource variables that remain after dead code elimination.
    bindings: Arc<[(String, ResourceBinding)]>,
}

pub(crate) struct BindGroup {
    index: u32,
    handle: wgpu::BindGroup,
}

/// A WGSL variable's name, and the resource to bind to it.
pub(crate) type NamedResource<'a> = (&'a str, &'a dyn Bindable);

pub(crate) trait Bindable {
    fn as_binding(&self) -> wgpu::BindingResource<'_>;
}

impl Bindable for Buffer {
    fn as_binding(&self) -> wgpu::BindingResource<'_> {
        self.as_entire_binding()
    }
}

impl Bindable for PooledBuffer {
    fn as_binding(&self) -> wgpu::BindingResource<'_> {
        self.as_entire_binding()
    }
}

impl Pipeline {
    pub(super) fn uses_variable(&self, name: &str) -> bool {
        self.bindings.iter().any(|(variable, _)| variable == name)
    }
}

impl BindGroup {
    pub(crate) fn bind(&self, pass: &mut ComputePass) {
        pass.set_bind_group(self.index, &self.handle, &[]);
    }
}

impl Gpu {
    /// Returns the pipeline, and whether this call compiled it.
    pub(crate) fn get_or_create_pipeline(
        &self,
        shader: Shader,
        entry_point: &'static str,
    ) -> Result<(Pipeline, bool), RenderError> {
        let key = (shader, entry_point);
        if let Some(pipeline) = lock(&self.shared.pipelines).get(&key) {
            return Ok((pipeline.clone(), false));
        }
        let pipeline = self.create_pipeline(&key.0, entry_point)?;
        let mut pipelines = lock(&self.shared.pipelines);
        if pipelines.len() >= MAX_CACHED_PIPELINES {
            pipelines.clear();
        }
        pipelines.insert(key, pipeline.clone());
        Ok((pipeline, true))
    }

    pub(crate) fn create_pipeline(
        &self,
        shader: &Shader,
        entry_point: &str,
    ) -> Result<Pipeline, RenderError> {
        self.check_error()?;
        let label = Some(shader.label);
        let module = shader.build_module(entry_point).map_err(RenderError::Compile)?;
        let bindings = module
            .global_variables
            .iter()
            .filter_map(|(_, global)| global.name.clone().zip(global.binding))
            .collect();
        let source = wgpu::ShaderSource::Naga(std::borrow::Cow::Owned(module));
        let scopes = [ErrorFilter::Validation, ErrorFilter::Internal]
            .map(|filter| self.device.push_error_scope(filter));
        let checks =
            wgpu::ShaderRuntimeChecks { force_loop_bounding: false, ..wgpu::ShaderRuntimeChecks::checked() };
        // SAFETY: every loop in the kernels terminates for any scene: each traverses a finite tree, list or
        // grid, or advances monotonically along a ray. No other check is disabled.
        let module = unsafe {
            self.device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label, source }, checks)
        };
        let compute = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: None,
            module: &module,
            entry_point: Some(entry_point),
            // Traversal writes each stack entry before reading it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| scope.pop().block_on()).collect();
        self.check_error()?;
        let Some(error) = errors.last() else { return Ok(Pipeline { compute, bindings }) };
        Err(RenderError::Compile(
            shader.find_validation_error(entry_point).unwrap_or_else(|| error.to_string()),
        ))
    }

    /// `resources` must include every variable that `pipeline` uses. Unused ones are ignored.
    pub(super) fn create_bind_groups(
        &self,
        pipeline: &Pipeline,
        resources: &[NamedResource],
    ) -> Vec<BindGroup> {
        let group_count = pipeline.bindings.iter().map(|(_, binding)| binding.group + 1).max().unwrap_or(0);
        (0..group_count).map(|index| self.create_bind_group(pipeline, index, resources)).collect()
    }

    fn create_bind_group(&self, pipeline: &Pipeline, index: u32, resources: &[NamedResource]) -> BindGroup {
        let find_resource = |name: &str| resources.iter().find(|resource| resource.0 == name);
        let variables = pipeline.bindings.iter().filter(|(_, binding)| binding.group == index);
        let entries = variables.map(|(name, binding)| {
            let (_, resource) =
                find_resource(name).unwrap_or_else(|| panic!("`resources` lacks the WGSL variable `{name}`"));
            wgpu::BindGroupEntry { binding: binding.binding, resource: resource.as_binding() }
        });
        let handle = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.compute.get_bind_group_layout(index),
            entries: &entries.collect::<Vec<_>>(),
        });
        BindGroup { index, handle }
    }
}
