//! Checks that two renderers rendered the same view.

use image::{RgbImage, imageops};

use crate::IMAGE_SIZE;

/// Allows for different shading models, and for Tachyon's lack of refraction.
const MIN_CORRELATION: f64 = 0.8;

/// Returns the Pearson correlation of the two images, downscaled to 64x64.
fn compute_correlation(first: &RgbImage, second: &RgbImage) -> f64 {
    let [first, second] = [first, second].map(|image| {
        let thumbnail = imageops::thumbnail(image, 64, 64);
        let mean = [0, 1, 2]
            .map(|channel| thumbnail.pixels().map(|pixel| f64::from(pixel[channel])).sum::<f64>() / 4096.0);
        thumbnail
            .iter()
            .zip(mean.iter().cycle())
            .map(|(&value, mean)| f64::from(value) - mean)
            .collect::<Vec<_>>()
    });
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    dot(&first, &second) / (dot(&first, &first) * dot(&second, &second)).sqrt()
}

/// Whether `peer_image` correlates with `rayscope_image` by at least `MIN_CORRELATION`, and no better with a
/// mirrored or shifted copy of it.
pub fn is_same_view(rayscope_image: &RgbImage, peer_image: &RgbImage) -> bool {
    const SHIFT: u32 = IMAGE_SIZE / 32;
    let crop = |image, x, y| {
        imageops::crop_imm(image, x, y, IMAGE_SIZE - 2 * SHIFT, IMAGE_SIZE - 2 * SHIFT).to_image()
    };
    let (centered, peer_image) = (crop(rayscope_image, SHIFT, SHIFT), crop(peer_image, SHIFT, SHIFT));
    let shifted = [(0, SHIFT), (2 * SHIFT, SHIFT), (SHIFT, 0), (SHIFT, 2 * SHIFT)]
        .map(|(x, y)| crop(rayscope_image, x, y));
    let aligned_correlation = compute_correlation(&centered, &peer_image);
    let mut variants = shifted.into_iter().chain([imageops::flip_horizontal(&centered)]);
    aligned_correlation >= MIN_CORRELATION
        && variants.all(|variant| compute_correlation(&variant, &peer_image) <= aligned_correlation)
}
