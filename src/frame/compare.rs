//! Image comparison, with the tolerance that tests and optimization advice share.

use image::RgbaImage;

/// The per-pixel difference between two images.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ImageDifference {
    /// The fraction of pixels in which a channel, including alpha, differs by more than [`Self::TOLERANCE`].
    pub outlier_fraction: f64,
    /// The mean absolute difference per color channel, from 0 to 255.
    pub mean_error: f64,
}

impl ImageDifference {
    /// The largest channel difference, from 0 to 255, that does not make a pixel an outlier.
    pub const TOLERANCE: u8 = 3;
    /// The outlier fraction that floating-point rounding at edges and in refraction can cause.
    pub const MAX_OUTLIER_FRACTION: f64 = 0.005;

    /// A pixel's alpha difference is a lower bound for the error of each color channel, so an unrendered
    /// pixel differs from a black one. Images of different sizes have the maximum difference.
    pub fn from_images(first_image: &RgbaImage, second_image: &RgbaImage) -> Self {
        if first_image.dimensions() != second_image.dimensions() {
            return Self { outlier_fraction: 1.0, mean_error: 255.0 };
        }
        let (mut outlier_count, mut error_sum) = (0_u64, 0_u64);
        for (first, second) in first_image.pixels().zip(second_image.pixels()) {
            let alpha_error = first[3].abs_diff(second[3]);
            let channel_errors =
                [0, 1, 2].map(|channel| first[channel].abs_diff(second[channel]).max(alpha_error));
            outlier_count += u64::from(channel_errors.iter().any(|&error| error > Self::TOLERANCE));
            error_sum += channel_errors.into_iter().map(u64::from).sum::<u64>();
        }
        let pixel_count = first_image.pixels().len() as f64;
        Self {
            outlier_fraction: outlier_count as f64 / pixel_count,
            mean_error: error_sum as f64 / (3.0 * pixel_count),
        }
    }

    /// Whether `outlier_fraction` is at most [`Self::MAX_OUTLIER_FRACTION`].
    pub fn is_within_tolerance(&self) -> bool {
        self.outlier_fraction <= Self::MAX_OUTLIER_FRACTION
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compare_pixels(first: [u8; 4], second: [u8; 4]) -> ImageDifference {
        let [first, second] = [first, second].map(|pixel| RgbaImage::from_pixel(1, 1, pixel.into()));
        ImageDifference::from_images(&first, &second)
    }

    #[test]
    fn unrendered_pixel_differs_from_black() {
        assert_eq!(
            compare_pixels([0, 0, 0, 0], [0, 0, 0, 255]),
            ImageDifference { outlier_fraction: 1.0, mean_error: 255.0 }
        );
    }

    #[test]
    fn equal_alpha_does_not_dilute_mean_error() {
        assert_eq!(
            compare_pixels([0, 0, 0, 255], [3, 3, 0, 255]),
            ImageDifference { outlier_fraction: 0.0, mean_error: 2.0 }
        );
        assert_eq!(
            compare_pixels([0, 0, 0, 255], [4, 2, 0, 255]),
            ImageDifference { outlier_fraction: 1.0, mean_error: 2.0 }
        );
    }
}
