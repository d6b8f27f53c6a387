//! Runs the binary on a private Xvfb server, and drives it with xdotool.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::RgbaImage;
use tempfile::TempDir;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};
use x11rb::rust_connection::RustConnection;

use crate::polling::wait_until;

/// The heights of the menu bar and the status bar, at a scale factor of 1.
const BAR_HEIGHTS: [u16; 2] = [30, 24];

pub struct XvfbWindow {
    viewer_process: ChildGuard,
    pub connection: RustConnection,
    pub id: u32,
    #[allow(dead_code, reason = "the benchmark reads it")]
    pub start_time: Instant,
    pub display: String,
    pub directory: TempDir,
    _server: ChildGuard,
}

/// Kills the child process on drop.
struct ChildGuard(Child);

impl Drop for ChildGuard {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

impl XvfbWindow {
    /// Writes `text` to the file `name` in a temporary directory, and opens it at 480x300 with one sample.
    pub fn open(name: &str, text: &str, options: &[&str]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        fs::write(directory.path().join(name), text).unwrap();
        Self::start(directory, &[&[name, "--size", "480x300", "--samples", "1"], options].concat())
    }

    pub fn start(directory: TempDir, arguments: &[&str]) -> Self {
        let (server, display) = start_server();
        let connection = x11rb::connect(Some(&display)).unwrap().0;
        let create_log = |name| File::create(directory.path().join(name)).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_rayscope"));
        command.args(arguments).current_dir(&directory);
        // Isolate the process from the host desktop's compositor, D-Bus session and file dialogs.
        command
            .env_remove("WAYLAND_DISPLAY")
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .env("PATH", directory.path());
        command.env("XDG_STATE_HOME", directory.path());
        command
            .env("DISPLAY", &display)
            .env("WINIT_X11_SCALE_FACTOR", "1")
            .env("XDG_RUNTIME_DIR", directory.path());
        let viewer_process =
            ChildGuard(command.stdout(create_log("stdout")).stderr(create_log("stderr")).spawn().unwrap());
        let mut window = Self {
            viewer_process,
            connection,
            id: 0,
            start_time: Instant::now(),
            display,
            directory,
            _server: server,
        };
        window.id = wait_until("the window opens", || {
            assert!(
                window.viewer_process.0.try_wait().unwrap().is_none(),
                "rayscope exited: {}",
                window.read_output("stderr")
            );
            window.capture_xdotool_output("search --onlyvisible --name rayscope").trim().parse().ok()
        });
        // Without a window manager, nothing else gives the window keyboard focus.
        window.run_xdotool("windowfocus --sync WINDOW");
        window
    }

    /// `WINDOW` in `commands` is replaced by the window's ID.
    pub fn run_xdotool(&self, commands: &str) {
        self.capture_xdotool_output(&commands.replace("WINDOW", &self.id.to_string()));
    }

    fn capture_xdotool_output(&self, commands: &str) -> String {
        let output = Command::new("xdotool").args(commands.split(' ')).env("DISPLAY", &self.display).output();
        String::from_utf8_lossy(&output.expect("install xdotool").stdout).into_owned()
    }

    pub fn query_title(&self) -> String {
        self.capture_xdotool_output(&format!("getwindowname {}", self.id))
    }

    /// Captures the area between the menu bar and the status bar.
    pub fn capture_canvas(&self) -> Option<RgbaImage> {
        let height = self.connection.get_geometry(self.id).ok()?.reply().ok()?.height;
        self.capture_rows(BAR_HEIGHTS[0], height.checked_sub(BAR_HEIGHTS[0] + BAR_HEIGHTS[1])?)
    }

    pub fn capture_rows(&self, top: u16, height: u16) -> Option<RgbaImage> {
        let width = self.connection.get_geometry(self.id).ok()?.reply().ok()?.width;
        let cookie =
            self.connection.get_image(ImageFormat::Z_PIXMAP, self.id, 0, top as i16, width, height, !0);
        let pixels = cookie.ok()?.reply().ok()?.data;
        let pixels = pixels.as_chunks().0.iter().flat_map(|&[blue, green, red, _]| [red, green, blue, 255]);
        RgbaImage::from_raw(width.into(), height.into(), pixels.collect())
    }

    /// Waits for a captured canvas that satisfies `predicate`.
    #[track_caller]
    pub fn wait_until(&self, description: &str, predicate: impl Fn(&RgbaImage) -> bool) -> RgbaImage {
        wait_until(description, || self.capture_canvas().filter(&predicate))
    }

    /// `stream` is `stdout` or `stderr`.
    pub fn read_output(&self, stream: &str) -> String {
        fs::read_to_string(self.directory.path().join(stream)).unwrap()
    }

    /// The total CPU time of the process's live threads. Any wakeup changes it.
    pub fn read_cpu_time(&self) -> Duration {
        let threads = fs::read_dir(format!("/proc/{}/task", self.viewer_process.0.id())).unwrap().flatten();
        let schedstats = threads.flat_map(|thread| fs::read_to_string(thread.path().join("schedstat")));
        schedstats
            .filter_map(|schedstat| schedstat.split(' ').next()?.parse().ok())
            .map(Duration::from_nanos)
            .sum()
    }

    pub fn wait_for_exit(&mut self) -> Option<i32> {
        wait_until("rayscope exits", || self.viewer_process.0.try_wait().unwrap()).code()
    }
}

/// The server picks a free display, and prints its number once it is ready.
fn start_server() -> (ChildGuard, String) {
    let mut command = Command::new("Xvfb");
    command.args("-displayfd 1 -screen 0 1400x900x24 -nolisten tcp -noreset".split(' '));
    let mut server =
        ChildGuard(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("install xvfb"));
    let mut display_number = String::new();
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut display_number).unwrap();
    (
        server,
        format!(":{}", display_number.trim().parse::<u32>().expect("Xvfb did not print a display number")),
    )
}
