//! Rendering and image assertions for unit and integration tests.
#![allow(dead_code, reason = "each test binary uses a subset")]

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};

use image::RgbaImage;
use rayscope::formats;
use rayscope::frame::{Frame, ImageDifference, Settings};
use rayscope::render::{DeviceChoice, Renderer, Subject, ViewOptions};

/// Renders with the GPU kernels. If there is no adapter, the panic message names the package to install.
pub(crate) fn render_on_gpu(subject: &Subject, settings: &Settings) -> Frame {
    static RENDERER: LazyLock<Mutex<Option<Renderer>>> = LazyLock::new(Mutex::default);
    let mut renderer = RENDERER.lock().unwrap_or_else(PoisonError::into_inner);
    let renderer = renderer.get_or_insert_with(create_gpu_renderer);
    let frame = renderer.render(subject, settings).unwrap_or_else(|error| panic!("{error}"));
    let failures = renderer
        .take_notifications()
        .into_iter()
        .filter(|notification| !notification.contains("scaled down"));
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0], "the renderer reported a device failure or fallback");
    frame
}

pub(crate) fn create_gpu_renderer() -> Renderer {
    Renderer::new(&DeviceChoice::Gpu.into()).unwrap_or_else(|error| panic!("{error}"))
}

pub(crate) fn render_on_cpu(subject: &Subject, settings: &Settings) -> Frame {
    Renderer::new(&DeviceChoice::Cpu.into())
        .and_then(|mut renderer| renderer.render(subject, settings))
        .unwrap()
}

/// Returns the GPU frame and the reference renderer's frame, in that order.
pub(crate) fn render_on_gpu_and_cpu(subject: &Subject, settings: &Settings) -> [Frame; 2] {
    let gpu_frame = render_on_gpu(subject, settings);
    assert_eq!(gpu_frame.stats.retries.cpu_fallback_count, 0, "pixels fell back to the reference renderer");
    [gpu_frame, render_on_cpu(subject, settings)]
}

/// Returns the GPU frame.
#[track_caller]
pub(crate) fn assert_gpu_matches_reference(name: &str, subject: &Subject, settings: &Settings) -> Frame {
    let [gpu_frame, cpu_frame] = render_on_gpu_and_cpu(subject, settings);
    assert_images_match(name, &gpu_frame.picture, &cpu_frame.picture);
    gpu_frame
}

/// On failure, saves both images in the temporary directory.
#[track_caller]
pub(crate) fn assert_images_match(name: &str, left: &RgbaImage, right: &RgbaImage) {
    let difference = ImageDifference::from_images(left, right);
    if !difference.is_within_tolerance() {
        let stem = std::env::temp_dir().join(name.replace(|c: char| !c.is_alphanumeric(), "-"));
        left.save(stem.with_extension("a.png")).and(right.save(stem.with_extension("b.png"))).unwrap();
        panic!("{name}: {difference:?}; see {}.[ab].png", stem.display());
    }
}

/// Opens a file or demo with its default camera.
pub(crate) fn open_subject(file: impl AsRef<Path>) -> Subject {
    let loaded = formats::open(file).unwrap_or_else(|errors| panic!("{errors}"));
    ViewOptions::default().subject(&loaded.document)
}

/// Resolves `path` against `RAYSCOPE_CORPUS`, the directory of public test data.
pub(crate) fn get_corpus_path(path: &str) -> PathBuf {
    PathBuf::from(
        std::env::var_os("RAYSCOPE_CORPUS").expect("set RAYSCOPE_CORPUS to the test data directory"),
    )
    .join(path)
}
