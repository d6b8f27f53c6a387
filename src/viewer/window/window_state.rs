//! The open window: converts its events to the app's input, and presents the app's output.

use std::sync::Arc;
use std::time::Instant;

use egui::epaint::ClippedShape;
use egui::{Rect, ViewportCommand, ViewportId, ViewportOutput};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow};
use winit::window::{Fullscreen, Window};

use super::pacing::{FramePacer, PacerAction};
use super::platform::{self, capture_mouse};
use super::sizing::{CanvasSize, WindowSizer, compute_window_size};
use crate::gpu::RenderError;
use crate::viewer::App;
use crate::viewer::presenter::{FrameContents, Presenter, TextureMirror};
use crate::viewer::state::DocumentTransition;

const NO_ADAPTER_MESSAGE: &str = "no GPU adapter can present to a window. Install your GPU's Vulkan driver, or a \
                          software one (Debian and Ubuntu: mesa-vulkan-drivers)";

pub(crate) struct WindowState {
    pub pacer: FramePacer,
    /// `None` after a device error, until a new device is opened.
    presenter: Option<Presenter>,
    textures: TextureMirror,
    egui_state: egui_winit::State,
    window: Arc<Window>,
    sizer: WindowSizer,
    title: String,
    is_occluded: bool,
    /// `None` if the window system may have discarded the last presented contents.
    presented: Option<PresentedState>,
    /// The scale factor for raw mouse motion, while the mouse is captured.
    captured_motion_scale: Option<f64>,
}

/// Everything that determines the window's contents. Presenting an unchanged state, for example on every
/// mouse move, is expensive on a software adapter.
#[derive(PartialEq)]
struct PresentedState {
    size: [u32; 2],
    pixels_per_point: f32,
    canvas_rect: Rect,
    image_version: u64,
    shapes: Vec<ClippedShape>,
}

impl WindowState {
    pub(crate) fn new(event_loop: &ActiveEventLoop, app: &App) -> Result<Self, String> {
        let attributes =
            Window::default_attributes().with_inner_size(compute_window_size(CanvasSize::Default, 1.0, None));
        let window = event_loop.create_window(platform::set_application_name(attributes));
        let window = Arc::new(window.map_err(|error| format!("cannot open a window: {error}"))?);
        let mut sizer =
            WindowSizer::new(app.state.view.options.size.map_or(CanvasSize::Default, CanvasSize::Exact));
        sizer.resize_window(&window);
        let presenter =
            Presenter::open(&window, &event_loop.owned_display_handle(), &app.render_client.context)
                .map_err(|error| match error {
                    RenderError::NoAdapter => NO_ADAPTER_MESSAGE.to_owned(),
                    error => error.to_string(),
                })?;
        let (context, max_texture_dimension) =
            (app.state.ui.context.clone(), Some(presenter.max_texture_dimension() as usize));
        let mut egui_state =
            egui_winit::State::new(context, ViewportId::ROOT, &window, None, None, max_texture_dimension);
        egui_state.set_clipboard_shortcuts(false);
        Ok(Self {
            pacer: FramePacer::new(platform::query_refresh_interval(&window)),
            presenter: Some(presenter),
            textures: TextureMirror::default(),
            egui_state,
            window,
            sizer,
            title: String::new(),
            is_occluded: false,
            presented: None,
            captured_motion_scale: None,
        })
    }

    pub(crate) fn handle_mouse_motion(&mut self, (x, y): (f64, f64)) {
        let Some(scale) = self.captured_motion_scale else { return };
        let motion = egui::vec2((x * scale) as f32, (y * scale) as f32);
        self.egui_state.egui_input_mut().events.push(egui::Event::MouseMoved(motion));
        self.pacer.schedule_update(Instant::now());
    }

    /// A window that is being hidden may receive no more updates, so urgent events are handled immediately.
    pub(crate) fn handle_event(&mut self, event: &WindowEvent, app: &mut App) {
        match *event {
            WindowEvent::CloseRequested => {
                // The unsaved-edits dialog must be visible.
                self.window.set_minimized(false);
                self.window.focus_window();
                app.state.document.pending_transition = Some(DocumentTransition::Quit);
            }
            WindowEvent::Occluded(is_occluded) => (self.is_occluded, self.presented) = (is_occluded, None),
            WindowEvent::Focused(false) => {
                app.state.ui.is_mouse_captured = false;
                self.sync_mouse_capture(app);
            }
            WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } | WindowEvent::Focused(true) => {
                (self.pacer.refresh_interval, self.presented) =
                    (platform::query_refresh_interval(&self.window), None);
            }
            _ => {}
        }
        if self.egui_state.on_window_event(&self.window, event).repaint {
            self.pacer.schedule_update(Instant::now());
        }
    }

    /// Requests a redraw if one is due, and returns how long the event loop may sleep.
    pub(crate) fn compute_control_flow(&mut self, app: &App) -> ControlFlow {
        loop {
            match self.pacer.next_action(self.presenter.is_some() && app.render_client.worker.has_frame()) {
                PacerAction::Redraw => self.window.request_redraw(),
                PacerAction::SleepUntil(deadline) => return ControlFlow::WaitUntil(deadline),
                PacerAction::Sleep => return ControlFlow::Wait,
                PacerAction::Suspend => {
                    app.render_client.worker.set_paused(true);
                    return ControlFlow::Wait;
                }
            }
        }
    }

    pub(crate) fn update(&mut self, event_loop: &ActiveEventLoop, app: &mut App) {
        let (now, size) = (Instant::now(), <[u32; 2]>::from(self.window.inner_size()));
        let is_hidden = self.is_occluded || size.contains(&0) || platform::is_minimized(&self.window);
        app.render_client.worker.set_paused(is_hidden);
        match self.presenter.as_ref().map(|presenter| (presenter.check_device(), presenter.is_device_shared))
        {
            Some((Ok(()), is_device_shared)) => {
                app.render_client.display.needs_host_image = !is_device_shared
            }
            Some((Err(error), _)) => self.close_presenter(&error),
            None => {}
        }
        let is_exposed = !self.pacer.begin_update(now);
        self.presented.take_if(|_| is_exposed || is_hidden);
        if is_hidden {
            return;
        }
        let mut input = self.egui_state.take_egui_input(&self.window);
        input.viewports.entry(ViewportId::ROOT).or_default().fullscreen =
            Some(self.window.fullscreen().is_some());
        let mut output = app.update(input);
        self.textures.record_changes(&mut output.textures_delta);
        self.egui_state.handle_platform_output(&self.window, output.platform_output);
        output.viewport_output.values().for_each(|viewport| self.apply_viewport_output(viewport, now, app));
        self.sync_with_app(app);
        let (canvas_rect, image_version) = (app.canvas_rect(), app.viewport_image().version);
        let next_state = PresentedState {
            size,
            pixels_per_point: output.pixels_per_point,
            canvas_rect,
            image_version,
            shapes: output.shapes,
        };
        let is_presented =
            self.presented.as_ref() == Some(&next_state) && !self.textures.has_pending_changes();
        if is_presented || (app.is_awaiting_frame() && self.pacer.should_wait_for_frame(image_version)) {
            return;
        }
        let present_start = app.render_client.frame_graph.start_timer();
        self.presented = self.present(event_loop, &next_state, app).then_some(next_state);
        app.render_client.frame_graph.end_present(present_start);
        match self.presented {
            Some(_) => self.pacer.record_present(now, image_version),
            None => self.pacer.record_missed_present(),
        }
    }

    fn apply_viewport_output(&mut self, viewport: &ViewportOutput, now: Instant, app: &mut App) {
        now.checked_add(viewport.repaint_delay)
            .into_iter()
            .for_each(|deadline| self.pacer.schedule_update(deadline));
        for command in &viewport.commands {
            match *command {
                ViewportCommand::Fullscreen(is_fullscreen) => {
                    self.window.set_fullscreen(is_fullscreen.then_some(Fullscreen::Borderless(None)));
                }
                // egui sends this for Ctrl+Q while a menu or text field has keyboard focus.
                ViewportCommand::Close => self.handle_event(&WindowEvent::CloseRequested, app),
                _ => {}
            }
        }
    }

    /// Applies the app's title, size, mouse capture and device reset requests to the window.
    fn sync_with_app(&mut self, app: &mut App) {
        self.egui_state.set_clipboard_shortcuts(app.is_typing());
        let title = app.format_title();
        if title != self.title {
            self.window.set_title(&title);
            self.title = title;
        }
        if let Some(size) = app.documents.initial_size.take() {
            self.sizer = WindowSizer::new(CanvasSize::Document(size));
        }
        if self.sizer.resize_window(&self.window) {
            // Wayland resizes immediately and sends no event.
            self.pacer.schedule_update(Instant::now());
        }
        self.sync_mouse_capture(app);
        if std::mem::take(&mut app.is_device_reset_requested) {
            self.presenter.iter().for_each(Presenter::destroy_device);
            self.presented = None;
        }
    }

    fn sync_mouse_capture(&mut self, app: &mut App) {
        if app.state.ui.is_mouse_captured != self.captured_motion_scale.is_some() {
            self.captured_motion_scale = capture_mouse(&self.window, app.state.ui.is_mouse_captured);
            app.state.ui.is_mouse_captured = self.captured_motion_scale.is_some();
        }
    }

    /// Returns whether the contents were presented. After an error the next call opens a new presenter.
    fn present(&mut self, event_loop: &ActiveEventLoop, next_state: &PresentedState, app: &App) -> bool {
        if self.presenter.is_none() {
            self.presenter =
                Presenter::open(&self.window, &event_loop.owned_display_handle(), &app.render_client.context)
                    .ok();
            self.textures.queue_full_upload();
            // The next update tells the render thread whether the new device is shared.
            self.pacer.schedule_update(Instant::now());
        }
        let Some(presenter) = &mut self.presenter else { return false };
        // The new device may belong to another adapter, with other limits.
        self.egui_state.set_max_texture_side(presenter.max_texture_dimension() as usize);
        let &PresentedState { size, pixels_per_point, canvas_rect, .. } = next_state;
        let shapes = &app.state.ui.context.tessellate(next_state.shapes.clone(), pixels_per_point);
        let contents = &FrameContents {
            size,
            viewport_image: app.viewport_image(),
            canvas_rect,
            shapes,
            pixels_per_point,
        };
        presenter.present(contents, &mut self.textures).unwrap_or_else(|error| {
            self.close_presenter(&error);
            false
        })
    }

    fn close_presenter(&mut self, error: &RenderError) {
        crate::terminal::write_stderr_line(format_args!("{error}; reopening the device"));
        (self.presenter, self.presented) = (None, None);
    }
}
