//! Platform differences and window system errors.

use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::event_loop::{EventLoop, EventLoopBuilder};
use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};
use winit::window::{CursorGrabMode, Window, WindowAttributes};

use crate::panic_guard::catch_expected_panic;

/// Each user event is the time at which an update is due.
pub(crate) fn create_event_loop() -> Result<EventLoop<Instant>, String> {
    let is_missing_library = |message: &str| message.contains("could not be loaded");
    let error = match catch_expected_panic(is_missing_library, || create_event_loop_builder().build()) {
        Ok(Ok(event_loop)) => return Ok(event_loop),
        Ok(Err(error)) => error.to_string(),
        Err(error) => error,
    };
    let format_variable =
        |name| Some(format!(" on {name}={}", std::env::var(name).ok().filter(|value| !value.is_empty())?));
    let display = ["WAYLAND_DISPLAY", "WAYLAND_SOCKET", "DISPLAY"].into_iter().find_map(format_variable);
    // Strip the source location that winit prepends to its message.
    let error = error
        .split_once(".rs:")
        .and_then(|(_, suffix)| suffix.split_once(' '))
        .map_or(&*error, |(_, suffix)| suffix);
    Err(match display {
        None if cfg!(target_os = "linux") => "there is no display to open a window on".to_owned(),
        None => format!("cannot open a window: {error}"),
        Some(display) => format!(
            "cannot open a window{display}: {error}\nIf that display is running, a library may be missing. On \
             Debian and Ubuntu, install\n\n    libxkbcommon-x11-0 libx11-xcb1 libxcursor1 libxi6    for X11\n    \
             libxkbcommon0 libwayland-client0                     for Wayland\n"
        ),
    })
}

fn create_event_loop_builder() -> EventLoopBuilder<Instant> {
    #[allow(unused_mut, reason = "only macOS changes it")]
    let mut builder = EventLoop::with_user_event();
    // The default menu's Quit item would exit without prompting for unsaved edits.
    #[cfg(target_os = "macos")]
    winit::platform::macos::EventLoopBuilderExtMacOS::with_default_menu(&mut builder, false);
    builder
}

/// Linux desktops group windows and look up icons by this name. winit uses it for both X11 and Wayland.
pub(crate) fn set_application_name(attributes: WindowAttributes) -> WindowAttributes {
    #[cfg(target_os = "linux")]
    let attributes =
        winit::platform::wayland::WindowAttributesExtWayland::with_name(attributes, "rayscope", "rayscope");
    attributes.with_title("rayscope")
}

/// The refresh interval of the window's monitor, at most 1/60 s.
pub(crate) fn query_refresh_interval(window: &Window) -> Duration {
    let rate = window.current_monitor().and_then(|monitor| monitor.refresh_rate_millihertz());
    Duration::from_secs(1000) / rate.unwrap_or(0).max(60_000)
}

/// macOS reports a minimized window as occluded, and egui has seen `is_minimized` deadlock there.
pub(crate) fn is_minimized(window: &Window) -> bool {
    !cfg!(target_os = "macos") && window.is_minimized() == Some(true)
}

/// Runs `event_loop` until it exits, or until another program destroys the window.
pub(crate) fn run_event_loop(
    event_loop: EventLoop<Instant>,
    handler: &mut impl ApplicationHandler<Instant>,
) -> Result<(), String> {
    let is_window_destroyed = |message: &str| {
        ["error_kind: Drawable", "error_kind: Window", "BadWindow", "BadDrawable"]
            .iter()
            .any(|pattern| message.contains(pattern))
    };
    let result = catch_expected_panic(is_window_destroyed, || event_loop.run_app(handler)).unwrap_or(Ok(()));
    result.map_err(|error| format!("the window system failed: {error}"))
}

/// Returns the scale factor for raw mouse motion, or `None` if the mouse is not captured.
pub(crate) fn capture_mouse(window: &Window, should_capture: bool) -> Option<f64> {
    // Each platform supports only one of the two grab modes.
    let try_grab = |mode| window.set_cursor_grab(mode).is_ok();
    let is_captured =
        should_capture && (try_grab(CursorGrabMode::Locked) || try_grab(CursorGrabMode::Confined));
    if !is_captured {
        try_grab(CursorGrabMode::None);
    }
    window.set_cursor_visible(!is_captured);

    // X11 reports each motion twice during a grab.
    let is_x11 =
        window.display_handle().is_ok_and(|display| matches!(display.as_raw(), RawDisplayHandle::Xlib(_)));
    is_captured.then_some(if is_x11 { 0.5 } else { 1.0 })
}
