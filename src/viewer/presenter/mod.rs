//! Presents the viewport image and egui's shapes, on the rendering device if possible, or else on a dedicated one.

mod blit;
mod textures;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use egui::{ClippedPrimitive, Rect};
use pollster::FutureExt;
use wgpu::{Backends, CurrentSurfaceTexture, TextureFormat};
use winit::event_loop::OwnedDisplayHandle;
use winit::window::Window;

use super::{ViewportImage, theme};
use crate::gpu::{Adapter, Gpu, RenderError};
use crate::render::RenderContext;
use blit::Blit;
pub(crate) use textures::TextureMirror;

pub(crate) struct Presenter {
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    is_configured: bool,
    blit: Blit,
    egui_renderer: egui_wgpu::Renderer,
    gpu: Gpu,
    /// Whether `gpu` also renders, so that images need no readback.
    pub is_device_shared: bool,
    window: Arc<Window>,
}

pub(crate) struct FrameContents<'a> {
    /// The window size, in pixels.
    pub size: [u32; 2],
    pub viewport_image: &'a ViewportImage,
    /// In points.
    pub canvas_rect: Rect,
    pub shapes: &'a [ClippedPrimitive],
    pub pixels_per_point: f32,
}

impl Presenter {
    /// GL is slow to initialize, so it is tried only if no primary backend can present.
    pub(crate) fn open(
        window: &Arc<Window>,
        display: &OwnedDisplayHandle,
        context: &RenderContext,
    ) -> Result<Self, RenderError> {
        Self::open_on_rendering_device(window, context)
            .or_else(|_| Self::open_with_backends(Backends::PRIMARY, window, display))
            .or_else(|_| Self::open_with_backends(Backends::GL, window, display))
    }

    fn open_on_rendering_device(window: &Arc<Window>, context: &RenderContext) -> Result<Self, RenderError> {
        // A GL context belongs to one display, and serves one thread at a time.
        let can_share = |gpu: &Gpu| {
            gpu.profile.shares_device_with_window && gpu.device.adapter_info().backend != wgpu::Backend::Gl
        };
        let gpu = context.acquire_gpu()?.filter(can_share).ok_or(RenderError::NoAdapter)?;
        let surface =
            gpu.adapter.instance.create_surface(window.clone()).map_err(|_| RenderError::NoAdapter)?;
        Self::new(gpu, true, surface, window)
    }

    fn open_with_backends(
        backends: Backends,
        window: &Arc<Window>,
        display: &OwnedDisplayHandle,
    ) -> Result<Self, RenderError> {
        let mut descriptor =
            wgpu::InstanceDescriptor::new_with_display_handle_from_env(Box::new(display.clone()));
        descriptor.backends &= backends;
        descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
        let instance = wgpu::Instance::new(descriptor);
        let surface = instance.create_surface(window.clone()).map_err(|_| RenderError::NoAdapter)?;
        let options = wgpu::RequestAdapterOptions {
            compatible_surface: Some(&surface),
            power_preference: wgpu::PowerPreference::from_env().unwrap_or_default(),
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).block_on().map_err(|_| RenderError::NoAdapter)?;
        Self::new(Gpu::open(&Adapter { handle: adapter, instance })?, false, surface, window)
    }

    /// Fails with `NoAdapter` if `gpu` cannot present to `surface`.
    fn new(
        gpu: Gpu,
        is_device_shared: bool,
        surface: wgpu::Surface<'static>,
        window: &Arc<Window>,
    ) -> Result<Self, RenderError> {
        let adapter = &gpu.adapter.handle;
        let mut configuration = surface.get_default_config(adapter, 1, 1).ok_or(RenderError::NoAdapter)?;
        let is_unorm8 = |format: &_| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
        let capabilities = surface.get_capabilities(adapter);
        configuration.format =
            capabilities.formats.into_iter().find(is_unorm8).unwrap_or(configuration.format);
        // A software adapter copies a texture much faster than it draws one.
        if gpu.profile.prefers_cheap_presentation && is_unorm8(&configuration.format) {
            configuration.usage |= capabilities.usages & wgpu::TextureUsages::COPY_DST;
        }
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        configuration.desired_maximum_frame_latency = 1;
        let blit = Blit::new(&gpu, &configuration);
        let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
        let egui_renderer = egui_wgpu::Renderer::new(&gpu.device, configuration.format, options);
        gpu.check_error()?;
        Ok(Self {
            surface,
            configuration,
            is_configured: false,
            blit,
            egui_renderer,
            gpu,
            is_device_shared,
            window: window.clone(),
        })
    }

    pub(crate) fn max_texture_dimension(&self) -> u32 {
        self.gpu.device.limits().max_texture_dimension_2d
    }

    /// Simulates the device loss that a driver reset causes.
    pub(crate) fn destroy_device(&self) {
        self.gpu.fail(RenderError::requested_reset());
        self.gpu.device.destroy();
    }

    pub(crate) fn check_device(&self) -> Result<(), RenderError> {
        self.gpu.check_error()
    }

    /// Returns whether `contents` were presented; if not, a retry may succeed. After an error the presenter
    /// is unusable.
    pub(crate) fn present(
        &mut self,
        contents: &FrameContents,
        textures: &mut TextureMirror,
    ) -> Result<bool, RenderError> {
        let Some(target) = self.acquire_surface_texture(contents.size)? else { return Ok(false) };
        // egui's renderer panics if the device is lost while it writes its buffers.
        catch_unwind(AssertUnwindSafe(|| self.render_contents(&target.texture, contents, textures)))
            .map_err(|_| RenderError::Device("the device was lost".into()))?;
        self.window.pre_present_notify();
        self.gpu.queue.present(target);
        self.gpu.check_error().map(|()| true)
    }

    fn acquire_surface_texture(
        &mut self,
        size: [u32; 2],
    ) -> Result<Option<wgpu::SurfaceTexture>, RenderError> {
        let size = size.map(|dimension| dimension.clamp(1, self.max_texture_dimension()));
        if !self.is_configured || size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.gpu.configure_surface(&self.surface, &self.configuration);
        }
        self.gpu.check_error()?;
        let acquired = self.surface.get_current_texture();
        self.is_configured =
            !matches!(acquired, CurrentSurfaceTexture::Suboptimal(_) | CurrentSurfaceTexture::Outdated);
        match acquired {
            CurrentSurfaceTexture::Success(target) | CurrentSurfaceTexture::Suboptimal(target) => {
                Ok(Some(target))
            }
            CurrentSurfaceTexture::Outdated
            | CurrentSurfaceTexture::Timeout
            | CurrentSurfaceTexture::Occluded => Ok(None),
            CurrentSurfaceTexture::Lost | CurrentSurfaceTexture::Validation => {
                self.gpu.check_error().and(Err(RenderError::Device("the surface was lost".into())))
            }
        }
    }

    fn render_contents(
        &mut self,
        target: &wgpu::Texture,
        contents: &FrameContents,
        textures: &mut TextureMirror,
    ) {
        let Gpu { device, queue, .. } = &self.gpu;
        for (id, change) in textures.take_pending_changes() {
            match change {
                Some(delta) => self.egui_renderer.update_texture(device, queue, id, &delta),
                None => self.egui_renderer.free_texture(&id),
            }
        }
        let (width, height, pixels_per_point) = (target.width(), target.height(), contents.pixels_per_point);
        let screen_descriptor =
            egui_wgpu::ScreenDescriptor { size_in_pixels: [width, height], pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        self.blit.upload(&self.gpu, &mut encoder, contents.viewport_image);
        let egui_commands = self.egui_renderer.update_buffers(
            device,
            queue,
            &mut encoder,
            contents.shapes,
            &screen_descriptor,
        );
        let surface_rect = Rect::from_min_max(egui::Pos2::ZERO, egui::pos2(width as f32, height as f32));
        let target_rect =
            egui::emath::GuiRounding::round_to_pixels(contents.canvas_rect * pixels_per_point, 1.0)
                .intersect(surface_rect);
        let mut pass =
            begin_pass(&mut encoder, target, wgpu::LoadOp::Clear(compute_clear_color(target.format())));
        if let Some(source) = self.blit.get_copy_source(target, target_rect) {
            drop(pass);
            let origin = wgpu::Origin3d { x: target_rect.left() as u32, y: target_rect.top() as u32, z: 0 };
            let destination = wgpu::TexelCopyTextureInfo { origin, ..target.as_image_copy() };
            encoder.copy_texture_to_texture(source.as_image_copy(), destination, source.size());
            pass = begin_pass(&mut encoder, target, wgpu::LoadOp::Load);
        } else {
            self.blit.draw(&self.gpu, &mut pass, target_rect);
        }
        self.egui_renderer.render(&mut pass, contents.shapes, &screen_descriptor);
        drop(pass);
        self.gpu.submit(egui_commands.into_iter().chain([encoder.finish()]));
    }
}

fn begin_pass(
    encoder: &mut wgpu::CommandEncoder,
    target: &wgpu::Texture,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'static> {
    let attachment = wgpu::RenderPassColorAttachment {
        view: &target.create_view(&Default::default()),
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations { load, store: wgpu::StoreOp::Store },
    };
    let descriptor =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
    encoder.begin_render_pass(&descriptor).forget_lifetime()
}

fn compute_clear_color(format: TextureFormat) -> wgpu::Color {
    let color = if format.is_srgb() {
        egui::Rgba::from(theme::PANEL_BACKGROUND).to_array()
    } else {
        theme::PANEL_BACKGROUND.to_normalized_gamma_f32()
    };
    let [r, g, b, a] = color.map(f64::from);
    wgpu::Color { r, g, b, a }
}
