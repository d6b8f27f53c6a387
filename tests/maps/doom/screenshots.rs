//! Start views against screenshots of Chocolate Doom.

use image::imageops::{self, FilterType};
use image::{GrayImage, RgbaImage};
use rayscope::formats::wad::WadOptions;
use rayscope::render::ViewOptions;

use crate::common::wad::get_freedoom_path;
use crate::common::{get_corpus_path, render_on_gpu};

fn to_gray(image: &RgbaImage, width: u32, height: u32) -> GrayImage {
    imageops::resize(&imageops::grayscale(image), width, height, FilterType::Triangle)
}

/// The mean absolute difference after `left` is moved by `shift`, in an area that no shift leaves.
fn compute_mean_error(left: &GrayImage, right: &GrayImage, shift: [i32; 2], margin: u32) -> f32 {
    let pixels =
        (margin..left.height() - margin).flat_map(|y| (margin..left.width() - margin).map(move |x| (x, y)));
    let errors = Vec::from_iter(pixels.map(|(x, y)| {
        f32::from(
            left[(x.wrapping_add_signed(shift[0]), y.wrapping_add_signed(shift[1]))][0]
                .abs_diff(right[(x, y)][0]),
        )
    }));
    errors.iter().sum::<f32>() / errors.len() as f32
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS, and Freedoom in DOOMWADDIR"]
fn start_views_match_screenshots_in_alignment_and_brightness() {
    for (phase, name) in [(1, "E2M1"), (2, "MAP01"), (2, "MAP16")] {
        let wad = WadOptions { map: Some(name.into()), ..WadOptions::default() };
        let mut view = ViewOptions { size: Some([640, 480]), wad, ..ViewOptions::default() };
        let document = view.open(get_freedoom_path(phase)).unwrap().document;
        let rendered = render_on_gpu(&view.subject(&document), &view.settings(&document, 1)).picture;
        let expected =
            image::open(get_corpus_path(&format!("doom/freedoom{phase}_{name}.png"))).unwrap().to_rgba8();

        let [left, right] = [&rendered, &expected].map(|image| to_gray(image, 20, 15));
        let brightness_error = compute_mean_error(&left, &right, [0, 0], 0);
        assert!(brightness_error < 2.0, "{name}: the regions differ by {brightness_error} of 255");

        // Doom samples a pixel's left edge and rounds rows, so the best shift is up to one pixel.
        let [left, right] = [&rendered, &expected].map(|image| to_gray(image, 320, 200));
        let shifts = (-3..=3).flat_map(|y| (-3..=3).map(move |x| [x, y]));
        let errors = shifts.map(|shift| (compute_mean_error(&left, &right, shift, 3), shift));
        let (error, shift) = errors.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{name}: regions differ by {brightness_error}, and pixels by {error} at shift {shift:?}");
        assert!(shift.iter().all(|pixels| pixels.abs() <= 1), "{name}: the best shift is {shift:?}");
        assert!(error < 10.0, "{name}: the pixels differ by {error} of 255");
    }
}
