//! Connects the [`App`] to the window system's events.

mod pacing;
mod platform;
mod sizing;
mod window_state;

use std::time::Instant;

use egui::Context;
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, WindowEvent};
use winit::event_loop::ActiveEventLoop;
use winit::window::WindowId;

use super::{App, prompt};
use window_state::WindowState;

/// Runs the app in a window until the user quits.
pub(crate) fn run_window(create_app: impl FnOnce(&Context) -> App) -> Result<App, String> {
    let event_loop = platform::create_event_loop()?;
    let (context, proxy) = (Context::default(), event_loop.create_proxy());
    context.set_request_repaint_callback(move |request| {
        if let Some(deadline) = Instant::now().checked_add(request.delay) {
            _ = proxy.send_event(deadline);
        }
    });
    prompt::enable_system_dialogs(&context);
    let mut handler = EventHandler { app: create_app(&context), window_state: None, error: None };
    platform::run_event_loop(event_loop, &mut handler)?;
    // `window_state` remains only if the window was destroyed externally. Its surface and clipboard have then
    // outlived the display connection, and must not be dropped.
    std::mem::forget(handler.window_state.take());
    handler.error.map_or(Ok(handler.app), Err)
}

struct EventHandler {
    app: App,
    window_state: Option<WindowState>,
    error: Option<String>,
}

impl ApplicationHandler<Instant> for EventHandler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if self.window_state.is_none() {
            match WindowState::new(event_loop, &self.app) {
                Ok(window_state) => self.window_state = Some(window_state),
                Err(error) => {
                    self.error = Some(error);
                    event_loop.exit();
                }
            }
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, deadline: Instant) {
        self.window_state.iter_mut().for_each(|window_state| window_state.pacer.schedule_update(deadline));
    }

    fn device_event(&mut self, _: &ActiveEventLoop, _: DeviceId, event: DeviceEvent) {
        if let (Some(window_state), DeviceEvent::MouseMotion { delta }) = (&mut self.window_state, event) {
            window_state.handle_mouse_motion(delta);
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window_state) = &mut self.window_state else { return };
        match event {
            WindowEvent::RedrawRequested => window_state.update(event_loop, &mut self.app),
            WindowEvent::Destroyed => event_loop.exit(),
            WindowEvent::CloseRequested if !self.app.documents.has_unsaved_edits() => event_loop.exit(),
            _ => window_state.handle_event(&event, &mut self.app),
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        match &mut self.window_state {
            _ if self.app.documents.has_quit => event_loop.exit(),
            Some(window_state) => event_loop.set_control_flow(window_state.compute_control_flow(&self.app)),
            None => {}
        }
    }

    /// The surface and the clipboard must be dropped before the display connection.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.app.render_client.worker.stop_rendering();
        self.window_state = None;
    }
}
