//! Puts the viewport image in a texture, and copies that to the surface or draws it with a minimal shader.

use wgpu::{BindingResource, FilterMode, RenderPass, TextureFormat, TextureUsages};

use crate::gpu::Gpu;
use crate::render::Image;
use crate::viewer::ViewportImage;

pub(crate) struct Blit {
    pipeline: wgpu::RenderPipeline,
    /// Images are already sRGB-encoded, so the format decodes them only if the surface encodes again.
    format: TextureFormat,
    cached_texture: Option<(wgpu::Texture, u64)>,
    /// The aspect ratio that the image was rendered for. After a resize it is cropped until a new frame
    /// arrives.
    aspect_ratio: f32,
    is_low_resolution: bool,
    /// The image is drawn over a checkerboard.
    has_alpha: bool,
    /// Reused across frames, because allocating costs more than filling it.
    bgra_buffer: Vec<u32>,
    nearest_sampler: wgpu::Sampler,
    linear_sampler: wgpu::Sampler,
}

impl Blit {
    pub(crate) fn new(gpu: &Gpu, configuration: &wgpu::SurfaceConfiguration) -> Self {
        let surface_format = configuration.format;
        let module = &gpu.device.create_shader_module(wgpu::include_wgsl!("../../../shaders/present.wgsl"));
        let pipeline = gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("present"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(surface_format.into())],
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let [nearest_sampler, linear_sampler] = [FilterMode::Nearest, FilterMode::Linear].map(|filter| {
            let descriptor =
                wgpu::SamplerDescriptor { mag_filter: filter, min_filter: filter, ..Default::default() };
            gpu.device.create_sampler(&descriptor)
        });
        let format = match surface_format {
            _ if configuration.usage.contains(TextureUsages::COPY_DST) => surface_format,
            _ if surface_format.is_srgb() => TextureFormat::Rgba8UnormSrgb,
            _ => TextureFormat::Rgba8Unorm,
        };
        Self {
            pipeline,
            format,
            cached_texture: None,
            aspect_ratio: 1.0,
            is_low_resolution: false,
            has_alpha: false,
            bgra_buffer: Vec::new(),
            nearest_sampler,
            linear_sampler,
        }
    }

    pub(crate) fn upload(
        &mut self,
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        viewport_image: &ViewportImage,
    ) {
        let is_uploaded =
            self.cached_texture.as_ref().is_some_and(|(_, version)| *version == viewport_image.version);
        let Some((image, displayed)) =
            viewport_image.image().zip(viewport_image.displayed.as_ref()).filter(|_| !is_uploaded)
        else {
            return;
        };
        let [width, height] = match image {
            Image::Host(image) => image.dimensions().into(),
            Image::Device(image) if image.gpu.is_same_device(gpu) => image.size,
            // The render thread sends it again as a host image.
            Image::Device(_) => return,
        };
        let [full_width, full_height] = displayed.settings.size;
        (self.aspect_ratio, self.is_low_resolution) =
            (full_width as f32 / full_height as f32, height < full_height);
        self.has_alpha = displayed.subject.has_alpha(&displayed.settings);
        let size = wgpu::Extent3d { width, height, depth_or_array_layers: 1 };
        let reusable_texture =
            self.cached_texture.take().map(|(texture, _)| texture).filter(|texture| texture.size() == size);
        let texture = reusable_texture.unwrap_or_else(|| {
            gpu.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("viewport image"),
                size,
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format: self.format,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::COPY_SRC,
                view_formats: &[],
            })
        });
        match image {
            Image::Device(image) => {
                encoder.copy_buffer_to_texture(image.as_copy_source(), texture.as_image_copy(), size)
            }
            Image::Host(image) => {
                let layout =
                    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() };
                let bytes = match self.format {
                    TextureFormat::Bgra8Unorm => convert_to_bgra(image, &mut self.bgra_buffer),
                    _ => image.as_raw(),
                };
                gpu.queue.write_texture(texture.as_image_copy(), bytes, layout, size);
            }
        }
        self.cached_texture = Some((texture, viewport_image.version));
    }

    /// Returns the texture if it can be copied to `target` without scaling or blending. `target_rect` is in pixels.
    pub(crate) fn get_copy_source(
        &self,
        target: &wgpu::Texture,
        target_rect: egui::Rect,
    ) -> Option<&wgpu::Texture> {
        let (texture, _) = self.cached_texture.as_ref().filter(|_| !self.has_alpha)?;
        (target.usage().contains(TextureUsages::COPY_DST) && is_same_size(texture, target_rect))
            .then_some(texture)
    }

    /// `target_rect` is in pixels.
    pub(crate) fn draw(&self, gpu: &Gpu, pass: &mut RenderPass, target_rect: egui::Rect) {
        let Some((texture, _)) = self.cached_texture.as_ref().filter(|_| target_rect.is_positive()) else {
            return;
        };
        let is_exact = is_same_size(texture, target_rect);
        let view = texture.create_view(&Default::default());
        // On a software adapter, linear filtering of a preview makes presenting 1.5 times as expensive.
        let sampler = if is_exact || (self.is_low_resolution && gpu.profile.prefers_cheap_presentation) {
            &self.nearest_sampler
        } else {
            &self.linear_sampler
        };
        let bind_group = gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[
                wgpu::BindGroupEntry { binding: 0, resource: BindingResource::TextureView(&view) },
                wgpu::BindGroupEntry { binding: 1, resource: BindingResource::Sampler(sampler) },
            ],
        });
        pass.set_scissor_rect(
            target_rect.left() as u32,
            target_rect.top() as u32,
            target_rect.width() as u32,
            target_rect.height() as u32,
        );
        let max_width = gpu.device.limits().max_texture_dimension_2d as f32;
        let width = (target_rect.height() * self.aspect_ratio).round().clamp(1.0, max_width);
        // Snap to `target_rect` if the aspect ratios differ only by rounding.
        let width =
            if (width / target_rect.width() - 1.0).abs() < 0.01 { target_rect.width() } else { width };
        pass.set_viewport(
            target_rect.center().x - width / 2.0,
            target_rect.top(),
            width,
            target_rect.height(),
            0.0,
            1.0,
        );
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind_group, &[]);
        pass.draw(0..3, 0..1);
    }
}

fn is_same_size(texture: &wgpu::Texture, target_rect: egui::Rect) -> bool {
    target_rect.size() == egui::vec2(texture.width() as f32, texture.height() as f32)
}

fn convert_to_bgra<'a>(image: &image::RgbaImage, pixels: &'a mut Vec<u32>) -> &'a [u8] {
    let to_bgra = |&rgba: &[u8; 4]| u32::from_be_bytes(rgba).rotate_right(8).to_le();
    pixels.clear();
    pixels.extend(image.as_chunks().0.iter().map(to_bgra));
    bytemuck::cast_slice(pixels)
}
