//! Drives the viewer without a display, through keyboard and pointer events and the displayed text.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use egui::{Event, Key, Modifiers, OutputCommand, PointerButton, Pos2, RawInput, Rect, Shape, ViewportId};
use image::RgbaImage;
use tempfile::TempDir;

use super::{build_view_options, wait_until, write_atomically};
use crate::render::{DeviceChoice, Renderer, ViewOptions};
use crate::viewer::App;
use crate::viewer::task::has_running_tasks;

pub(crate) struct HeadlessViewer {
    pub app: App,
    pub context: egui::Context,
    pub directory: TempDir,
    /// The window size, in pixels.
    pub size: [u32; 2],
    pub scale_factor: f32,
    pub clipboard: String,
    /// Each displayed text, and its bounds in points.
    texts: Vec<(String, Rect)>,
    /// The displayed image, read back when it is first needed after an update.
    image: OnceCell<RgbaImage>,
    time: f64,
    device: DeviceChoice,
}

impl HeadlessViewer {
    /// Writes `text` to the file `name` in a temporary directory, and renders it on the CPU at one sample.
    pub(crate) fn open(name: &str, text: &str) -> Self {
        Self::open_on(DeviceChoice::Cpu, name, text)
    }

    pub(crate) fn open_on(device: DeviceChoice, name: &str, text: &str) -> Self {
        let mut viewer = Self::start_on(device, name, text, build_view_options(1));
        viewer.wait_until_idle();
        viewer
    }

    /// Like `open`, but returns without waiting for a frame.
    pub(crate) fn start(name: &str, text: &str, view: ViewOptions) -> Self {
        Self::start_on(DeviceChoice::Cpu, name, text, view)
    }

    pub(crate) fn start_on(
        device: DeviceChoice,
        name: &str,
        contents: &(impl AsRef<[u8]> + ?Sized),
        view: ViewOptions,
    ) -> Self {
        println!("opening {name} on {device:?}");
        let directory = tempfile::tempdir().unwrap();
        let file = write_atomically(directory.path(), name, contents);
        let context = egui::Context::default();
        let app = App::new(&context, file, view, device.into());
        Self {
            app,
            context,
            directory,
            size: [640, 414],
            scale_factor: 1.0,
            clipboard: String::new(),
            texts: Vec::new(),
            image: OnceCell::new(),
            time: 0.0,
            device,
        }
    }

    pub(crate) fn write_file(&self, name: &str, contents: &(impl AsRef<[u8]> + ?Sized)) -> PathBuf {
        write_atomically(self.directory.path(), name, contents)
    }

    /// Runs one update, 1/60 s after the previous one. Returns whether the viewer requests another.
    pub(crate) fn update(&mut self, events: Vec<Event>) -> bool {
        self.update_with(RawInput { events, ..Default::default() })
    }

    fn update_with(&mut self, mut input: RawInput) -> bool {
        self.time += 1.0 / 60.0;
        let size = egui::vec2(self.size[0] as f32, self.size[1] as f32) / self.scale_factor;
        (input.time, input.screen_rect) = (Some(self.time), Some(Rect::from_min_size(Pos2::ZERO, size)));
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(self.scale_factor);
        let output = self.app.update(input);
        self.image.take();
        self.texts.clear();
        output.shapes.iter().for_each(|clipped| collect_texts(&clipped.shape, &mut self.texts));
        for command in &output.platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard.clone_from(text);
            }
        }
        let needs_repaint = output.viewport_output[&ViewportId::ROOT].repaint_delay.is_zero();
        output.drop_without_applying_deltas();
        needs_repaint
    }

    /// Like a real window, updates the viewer only when it has requested a repaint.
    #[track_caller]
    pub(crate) fn wait_until(&mut self, description: &str, predicate: impl Fn(&Self) -> bool) {
        self.update(Vec::new());
        wait_until(description, || {
            if self.context.has_requested_repaint() {
                self.update(Vec::new());
            }
            predicate(self).then_some(())
        });
    }

    /// Waits until no work is pending, and checks that the requested device rendered the frame.
    #[track_caller]
    pub(crate) fn wait_until_idle(&mut self) {
        wait_until("the viewer is idle", || {
            // A task that ends during the update delivers its result in the next one.
            let had_running_tasks = has_running_tasks(&self.context);
            let needs_update = self.update(Vec::new()) || had_running_tasks;
            (!needs_update && !has_running_tasks(&self.context) && self.app.is_idle()).then_some(())
        });
        if let Some(displayed) = &self.app.viewport_image().displayed {
            let (actual, reference) =
                (&displayed.stats.device, Renderer::new(&DeviceChoice::Cpu.into()).unwrap());
            assert_eq!(
                actual == reference.device_name(),
                self.device == DeviceChoice::Cpu,
                "rendered on {actual}"
            );
        }
    }

    /// Sends the press and the release in one update.
    pub(crate) fn press_shortcut(&mut self, modifiers: Modifiers, key: Key) {
        self.update([true, false].map(|pressed| build_key_event(key, key, modifiers, pressed)).into());
        self.update(Vec::new());
    }

    pub(crate) fn press_key(&mut self, key: Key) {
        self.press_shortcut(Modifiers::NONE, key);
    }

    /// Holds `physical_key`, which the layout maps to `logical_key`, for `update_count` updates.
    pub(crate) fn hold_key(&mut self, physical_key: Key, logical_key: Key, update_count: u32) {
        self.update(vec![build_key_event(physical_key, logical_key, Modifiers::NONE, true)]);
        (1..update_count).for_each(|_| _ = self.update(Vec::new()));
        self.update(vec![build_key_event(physical_key, logical_key, Modifiers::NONE, false)]);
    }

    /// Types `path` into the open prompt, and waits until the viewer is idle.
    pub(crate) fn submit_path(&mut self, path: &Path) {
        self.update(Vec::new());
        self.update(vec![Event::Text(path.display().to_string())]);
        self.press_key(Key::Enter);
        self.wait_until_idle();
    }

    pub(crate) fn drop_file(&mut self, file: PathBuf) {
        self.update_with(RawInput {
            dropped_files: vec![std::sync::Arc::new(DroppedPath(file))],
            ..Default::default()
        });
    }

    pub(crate) fn click_at(&mut self, point: Pos2) {
        self.update(vec![Event::PointerMoved(point)]);
        for pressed in [true, false] {
            self.update(vec![build_button_event(point, PointerButton::Primary, Modifiers::NONE, pressed)]);
        }
        self.update(Vec::new());
    }

    #[track_caller]
    pub(crate) fn click_text(&mut self, text: &str) {
        // Advance past the double-click interval.
        self.time += 1.0;
        self.click_at(self.find_text_rect(text).center());
    }

    /// Sends the whole drag in one update.
    pub(crate) fn drag(&mut self, button: PointerButton, modifiers: Modifiers, delta: egui::Vec2) {
        let start = self.canvas_center();
        self.update(vec![
            Event::PointerMoved(start),
            build_button_event(start, button, modifiers, true),
            Event::PointerMoved(start + delta),
            build_button_event(start + delta, button, modifiers, false),
        ]);
    }

    pub(crate) fn resize(&mut self, size: [u32; 2]) {
        self.size = size;
        self.update(Vec::new());
        self.wait_until_idle();
    }

    pub(crate) fn canvas_center(&self) -> Pos2 {
        self.app.canvas_rect().center()
    }

    #[track_caller]
    pub(crate) fn find_text_rect(&self, text: &str) -> Rect {
        let entry = self.texts.iter().rfind(|(label, _)| label == text);
        entry.unwrap_or_else(|| panic!("\"{text}\" is not among {:?}", self.collect_texts())).1
    }

    pub(crate) fn collect_texts(&self) -> Vec<&str> {
        self.texts.iter().map(|(text, _)| text.as_str()).collect()
    }

    pub(crate) fn has_text(&self, substring: &str) -> bool {
        self.texts.iter().any(|(text, _)| text.contains(substring))
    }

    /// Copies the view, splits the clipboard text like a shell, and renders those arguments on the CPU.
    #[cfg(unix)]
    pub(crate) fn render_copied_view(&mut self) -> RgbaImage {
        #[derive(clap::Parser)]
        struct Arguments {
            file: PathBuf,
            #[command(flatten)]
            view: ViewOptions,
        }
        self.press_shortcut(Modifiers::COMMAND, Key::C);
        let script = format!("printf '%s\\n' rayscope {}", self.clipboard);
        let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
        let arguments = String::from_utf8(output.stdout).unwrap();
        let Arguments { file, mut view } = clap::Parser::try_parse_from(arguments.lines()).unwrap();
        let document = view.open(file).unwrap().document;
        crate::test_support::render_on_cpu(&view.subject(&document), &view.settings(&document, 1)).picture
    }

    pub(crate) fn image(&self) -> &RgbaImage {
        self.image.get_or_init(|| {
            self.app.viewport_image().image().expect("no frame is displayed").to_host().unwrap()
        })
    }

    pub(crate) fn build_view_options(&self) -> ViewOptions {
        self.app.build_view_options().expect("no document is open")
    }
}

#[derive(Debug)]
struct DroppedPath(PathBuf);

impl egui::DroppedFile for DroppedPath {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub(crate) fn build_key_event(
    physical_key: Key,
    logical_key: Key,
    modifiers: Modifiers,
    pressed: bool,
) -> Event {
    Event::Key { key: logical_key, physical_key: Some(physical_key), pressed, repeat: false, modifiers }
}

pub(crate) fn build_button_event(
    pos: Pos2,
    button: PointerButton,
    modifiers: Modifiers,
    pressed: bool,
) -> Event {
    Event::PointerButton { pos, button, pressed, modifiers }
}

fn collect_texts(shape: &Shape, texts: &mut Vec<(String, Rect)>) {
    match shape {
        Shape::Text(text) => {
            texts.push((text.galley.text().to_owned(), text.galley.rect.translate(text.pos.to_vec2())))
        }
        Shape::Vec(shapes) => shapes.iter().for_each(|shape| collect_texts(shape, texts)),
        _ => {}
    }
}
