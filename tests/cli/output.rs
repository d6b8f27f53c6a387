//! Backgrounds in each file format, and turntables.

use std::fs::File;
use std::io::BufReader;

use image::codecs::gif::GifDecoder;
use image::codecs::png::PngDecoder;
use image::{AnimationDecoder, RgbaImage};

use super::*;

const RENDER: &str = "render alone.world --device cpu --samples 2";

/// A ball beside the look-at point, with nothing behind it.
fn create_scene_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    let text = "World.View 24 16 World.Observer <0 -5 2> World.LookAt <0 0 0> World.Ambient (1 1 1)
        World.Surface 1 0 0 1 0 1 1 (1 0 0) World.Sphere <0.8 0 0> 1";
    fs::write(directory.path().join("alone.world"), text).unwrap();
    directory
}

fn open_image(directory: &TempDir, name: &str) -> RgbaImage {
    image::open(directory.path().join(name)).unwrap().into_rgba8()
}

fn open_reader(directory: &TempDir, name: &str) -> BufReader<File> {
    BufReader::new(File::open(directory.path().join(name)).unwrap())
}

#[test]
fn transparent_background_is_rejected_for_formats_without_alpha() {
    let directory = create_scene_directory();
    for output in ["a.jpg", "a.bmp", "a.gif --turntable"] {
        let (_, stderr) = run_cli(&directory, &format!("{RENDER} --background transparent -o {output}"), 2);
        assert!(stderr.contains("has no alpha channel"), "{stderr}");
    }
    for background in ["255,0,0", "1,1", "nan,0,0", "-1,0,0", "white"] {
        let (_, stderr) = run_cli(&directory, &format!("{RENDER} -o a.png --background {background}"), 2);
        assert!(stderr.contains("three sRGB values from 0 to 1"), "{stderr}");
    }
    assert_eq!(list_files(&directory), ["alone.world"]);
}

#[test]
fn stored_png_has_alpha_and_restores_output_options() {
    let directory = create_scene_directory();
    let options =
        "--background transparent --shadow-catcher --ground-reflection 0.5 --aperture 0.2 --focus-distance 2";
    run_cli(&directory, &format!("{RENDER} {options} --store -o stored.png"), 0);
    run_cli(&directory, "render stored.png --device cpu -o restored.png", 0);
    run_cli(&directory, "render stored.png --device cpu --background 0,0.2,1 -o blue.bmp", 0);
    assert_eq!(open_image(&directory, "stored.png")[(0, 0)].0, [0; 4]);
    assert_eq!(open_image(&directory, "restored.png"), open_image(&directory, "stored.png"));
    assert_eq!(open_image(&directory, "blue.bmp")[(0, 0)].0, [0, 51, 255, 255]);
}

#[test]
fn turntable_alone_writes_one_turn_without_repeating_first_frame() {
    let directory = create_scene_directory();
    let render = format!("{RENDER} --background transparent --fps 0.8 --turntable");
    run_cli(&directory, &render, 0);
    run_cli(&directory, &format!("{render} -o f#.png"), 0);
    run_cli(&directory, &format!("{RENDER} --background transparent --eye 5,0,2 -o side.png"), 0);
    let names = ["alone-turntable.png", "alone.world", "f0.png", "f1.png", "f2.png", "f3.png", "side.png"];
    assert_eq!(list_files(&directory), names);
    common::assert_images_match(
        "quarter turn",
        &open_image(&directory, "f1.png"),
        &open_image(&directory, "side.png"),
    );

    let decoder = PngDecoder::new(open_reader(&directory, names[0])).unwrap().apng().unwrap();
    let frames = decoder.into_frames().collect_frames().unwrap();
    assert_eq!(frames.len(), 4);
    for (frame, name) in frames.iter().zip(&names[2..]) {
        assert_eq!(frame.delay().numer_denom_ms(), (1250, 1));
        assert_eq!(frame.buffer(), &open_image(&directory, name));
    }
}

#[test]
fn gif_turntable_keeps_solid_background_exact() {
    let directory = create_scene_directory();
    run_cli(&directory, &format!("{RENDER} --background 1,0.8,0.2 --turntable 0.12 --fps 25 -o a.gif"), 0);
    let frames =
        GifDecoder::new(open_reader(&directory, "a.gif")).unwrap().into_frames().collect_frames().unwrap();
    assert_eq!(frames.len(), 3);
    for frame in &frames {
        assert_eq!(frame.delay().numer_denom_ms(), (40, 1));
        assert_eq!(frame.buffer()[(23, 15)].0, [255, 204, 51, 255]);
    }
    let [red, green, blue, _] = frames[0].buffer()[(14, 8)].0;
    assert!((255 - red).max(green).max(blue) <= 8, "the ball is {red} {green} {blue}");
}

#[test]
fn oversized_turntable_is_rejected_before_rendering() {
    let directory = create_scene_directory();
    for options in ["--turntable 1e9 --fps 1e9", "--turntable --size 8000x8000"] {
        let (_, stderr) = run_cli(&directory, &format!("{RENDER} {options}"), 2);
        assert!(stderr.contains("an animated image exceed the limit"), "{stderr}");
    }
}
