//! Binarization into wall and floor, and a bimodality test that distinguishes drawings from photographs.

use image::DynamicImage;
use rayon::prelude::*;

/// The maximum intensity error, out of 255, from compression or scanning.
const NOISE_TOLERANCE: usize = 16;

/// If the histogram peaks are closer than this, the image must have exactly two intensities.
const MIN_CONTRAST: usize = 64;

const WHITE_BACKGROUND_LEVEL: usize = 235;

pub(crate) struct BinaryImage {
    /// Rows of pixels. `true` is a wall.
    pub wall_mask: Vec<Vec<bool>>,
    /// Whether nearly all pixels are close to one of two intensities.
    pub is_bimodal: bool,
}

/// Iterates over the candidate binarizations of `image`, most likely first.
pub(crate) fn iter_binarizations(image: DynamicImage) -> impl Iterator<Item = BinaryImage> {
    // `max_channel` classifies a red or blue solution path as floor. It gives walls of such a color no
    // contrast, so `luma` is the fallback.
    let max_channel = |r: u8, g: u8, b: u8| r.max(g).max(b);
    let luma = |r: u8, g: u8, b: u8| ((2 * u16::from(r) + 5 * u16::from(g) + u16::from(b)) / 8) as u8;
    let image = convert_to_8_bit(image);
    binarize_image(&image, max_channel)
        .into_iter()
        .chain(std::iter::once_with(move || binarize_image(&image, luma)).flatten())
}

fn binarize_image(
    image: &DynamicImage,
    to_intensity: impl Fn(u8, u8, u8) -> u8 + Sync,
) -> Option<BinaryImage> {
    let channel_count = usize::from(image.color().channel_count());
    let rows = image.as_bytes().par_chunks(image.width() as usize * channel_count);
    let rows: Vec<Vec<u8>> = rows.map(|row| compute_intensities(row, channel_count, &to_intensity)).collect();
    let (threshold, is_bimodal) = find_threshold(&build_histogram(&rows))?;
    let wall_mask = rows
        .into_par_iter()
        .map(|row| row.into_iter().map(|intensity| intensity < threshold).collect())
        .collect();
    Some(BinaryImage { wall_mask, is_bimodal })
}

fn convert_to_8_bit(image: DynamicImage) -> DynamicImage {
    let color_type = image.color();
    match image {
        _ if color_type.bytes_per_pixel() == color_type.channel_count() => image,
        // 16-bit files often use only 0 and 1, or 0 and 255, instead of the full range.
        DynamicImage::ImageLuma16(gray) => {
            let shift =
                gray.iter().max().map_or(0, |max_value| 8_u32.saturating_sub(max_value.leading_zeros()));
            let bytes = gray.iter().map(|intensity| (intensity >> shift) as u8).collect();
            image::GrayImage::from_vec(gray.width(), gray.height(), bytes).unwrap_or_default().into()
        }
        _ => image.into_rgba8().into(),
    }
}

/// Transparent pixels are composited over white.
fn compute_intensities(row: &[u8], channel_count: usize, to_intensity: impl Fn(u8, u8, u8) -> u8) -> Vec<u8> {
    let composite_over_white =
        |intensity: u8, alpha: u8| 255 - (u16::from(255 - intensity) * u16::from(alpha) / 255) as u8;
    match channel_count {
        1 => row.to_vec(),
        2 => row.as_chunks().0.iter().map(|&[gray, alpha]| composite_over_white(gray, alpha)).collect(),
        3 => row.as_chunks().0.iter().map(|&[r, g, b]| to_intensity(r, g, b)).collect(),
        _ => row
            .as_chunks()
            .0
            .iter()
            .map(|&[r, g, b, alpha]| composite_over_white(to_intensity(r, g, b), alpha))
            .collect(),
    }
}

fn build_histogram(rows: &[Vec<u8>]) -> [usize; 256] {
    let mut counts = [0; 256];
    rows.iter().for_each(|row| row.iter().for_each(|&intensity| counts[usize::from(intensity)] += 1));
    counts
}

/// Returns the minimum floor intensity, and whether the histogram `counts` is bimodal.
fn find_threshold(counts: &[usize; 256]) -> Option<(u8, bool)> {
    let min_intensity = counts.iter().position(|&count| count > 0)?;
    let max_intensity = counts.iter().rposition(|&count| count > 0)?;
    let find_mode =
        |intensities: std::ops::Range<usize>| intensities.max_by_key(|&intensity| counts[intensity]);
    let midpoint = (min_intensity + max_intensity).div_ceil(2);
    let (dark_peak, light_peak) =
        (find_mode(min_intensity..midpoint)?, find_mode(midpoint..max_intensity + 1)?);
    if light_peak - dark_peak < MIN_CONTRAST {
        return ((dark_peak, light_peak) == (min_intensity, max_intensity)
            && counts[dark_peak + 1..light_peak].iter().all(|&count| count == 0))
        .then_some((light_peak as u8, true));
    }
    let threshold = (dark_peak + light_peak).div_ceil(2);
    // Thin antialiased lines on white are mostly gray. Other backgrounds need a stricter limit to reject
    // renders.
    let min_percent = if light_peak >= WHITE_BACKGROUND_LEVEL { 66 } else { 95 };
    let is_concentrated = |peak: usize, class_counts: &[usize]| {
        let near_peak = &counts[peak.saturating_sub(NOISE_TOLERANCE)..=(peak + NOISE_TOLERANCE).min(255)];
        100 * near_peak.iter().sum::<usize>() > min_percent * class_counts.iter().sum::<usize>()
    };
    let (below, above) = counts.split_at(threshold);
    let is_bimodal = is_concentrated(dark_peak, below) && is_concentrated(light_peak, above);
    Some((if is_bimodal { threshold } else { midpoint } as u8, is_bimodal))
}
