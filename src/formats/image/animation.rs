//! Encodes frames as an animated image that loops.

use std::error::Error;

use color_quant::NeuQuant;
use image::{Rgba, RgbaImage};
use rayon::prelude::*;

use super::encode::{build_alpha_error, create_png_encoder, select_channels};
use crate::formats::{Diagnostic, limits};
use crate::frame::Frame;

/// A file format for a sequence of [`Frame`]s.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnimationFormat {
    /// Animated PNG: lossless, with straight alpha if the frames have alpha.
    Apng,
    /// GIF: 256 dithered colors, and no alpha.
    Gif,
}

impl AnimationFormat {
    /// Fails if this format cannot store `frame_count` frames of `size` pixels, or their alpha.
    pub(crate) fn check_frames(
        self,
        frame_count: u64,
        size: [u32; 2],
        has_alpha: bool,
    ) -> Result<(), Diagnostic> {
        if has_alpha && self == Self::Gif {
            return Err(build_alpha_error("GIF", ".png"));
        }
        limits::check_image_size(size)?;
        limits::ANIMATION_FRAMES
            .check(frame_count)
            .and_then(|()| limits::ANIMATION_PIXELS.check(frame_count * u64::from(size[0] * size[1])))
            .map_err(|error| error.with_hint("#### in the output name writes one file per frame"))
    }

    /// Returns the contents of a file that shows `frames` in a loop. They must all have the same size.
    pub fn encode_frames(self, frames: &[Frame], frames_per_second: f64) -> Result<Vec<u8>, Diagnostic> {
        let first =
            frames.first().ok_or(Diagnostic::error("frames is empty, expected at least one frame"))?;
        self.check_frames(frames.len() as u64, first.picture.dimensions().into(), first.has_alpha)?;
        let mut file = Vec::new();
        let result = match self {
            Self::Apng => write_apng(frames, frames_per_second, &mut file),
            Self::Gif => write_gif(frames, frames_per_second, &mut file),
        };
        result.map(|()| file).map_err(|cause| Diagnostic::error(cause.to_string()))
    }
}

fn write_apng(frames: &[Frame], frames_per_second: f64, file: &mut Vec<u8>) -> Result<(), Box<dyn Error>> {
    let mut encoder = create_png_encoder(&frames[0], file);
    encoder.set_animated(frames.len() as u32, 0)?;
    // The delay is a ratio of 16-bit integers, in seconds.
    let numerator = (f64::from(u16::MAX) / frames_per_second).floor().clamp(1.0, 1000.0);
    encoder.set_frame_delay(numerator as u16, (numerator * frames_per_second).round().max(1.0) as u16)?;
    let mut writer = encoder.write_header()?;
    for frame in frames {
        writer.write_image_data(&select_channels(&frame.picture, frames[0].has_alpha))?;
    }
    Ok(writer.finish()?)
}

fn write_gif(frames: &[Frame], frames_per_second: f64, file: &mut Vec<u8>) -> Result<(), Box<dyn Error>> {
    let palette = Palette::new(frames);
    let (width, height) = (frames[0].picture.width() as u16, frames[0].picture.height() as u16);
    let mut encoder = gif::Encoder::new(file, width, height, &palette.to_rgb_bytes())?;
    encoder.set_repeat(gif::Repeat::Infinite)?;
    // In hundredths of a second. Browsers replace a delay below 2 with 10.
    let delay = (100.0 / frames_per_second).round().max(2.0) as u16;
    for frame in frames {
        let buffer = palette.convert_image(&frame.picture).into();
        encoder.write_frame(&gif::Frame { width, height, delay, buffer, ..gif::Frame::default() })?;
    }
    Ok(encoder.into_inner().map(drop)?)
}

/// One palette for all frames, so that colors do not flicker.
struct Palette {
    quantizer: NeuQuant,
    /// The first pixel has the last entry to itself, which keeps a solid background exact.
    background: Rgba<u8>,
}

impl Palette {
    const BACKGROUND_INDEX: u8 = u8::MAX;
    const TRAINING_PIXEL_COUNT: usize = 200_000;
    /// The peak-to-peak amplitude in 8-bit levels; about the distance between neighboring entries.
    const DITHER_AMPLITUDE: f32 = 6.0;

    fn new(frames: &[Frame]) -> Self {
        let (background, mut rng) = (frames[0].picture[(0, 0)], fastrand::Rng::with_seed(0));
        let pixels = std::iter::repeat_with(|| {
            let image = &frames[rng.usize(..frames.len())].picture;
            image[(rng.u32(..image.width()), rng.u32(..image.height()))]
        });
        let training_pixels = pixels.take(Self::TRAINING_PIXEL_COUNT).filter(|&pixel| pixel != background);
        let bytes: Vec<u8> = training_pixels.chain([background]).flat_map(|pixel| pixel.0).collect();
        Self { quantizer: NeuQuant::new(1, Self::BACKGROUND_INDEX.into(), &bytes), background }
    }

    fn to_rgb_bytes(&self) -> Vec<u8> {
        [&self.quantizer.color_map_rgb(), &self.background.0[..3]].concat()
    }

    fn find_nearest_entry(&self, color: [u8; 4]) -> u8 {
        let compute_distance = |entry: [u8; 4]| -> u32 {
            entry.iter().zip(color).map(|(left, right)| u32::from(left.abs_diff(right))).sum()
        };
        let index = self.quantizer.index_of(&color);
        match self.quantizer.lookup(index) {
            Some(entry) if compute_distance(entry) < compute_distance(self.background.0) => index as u8,
            _ => Self::BACKGROUND_INDEX,
        }
    }

    /// The dither pattern is the same in every frame, where error diffusion would shimmer.
    fn convert_image(&self, image: &RgbaImage) -> Vec<u8> {
        let find_index = |(index, pixel): (usize, &[u8; 4])| {
            let (x, y) = (index as u32 % image.width(), index as u32 / image.width());
            let bayer_rank = [[0u8, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]][y as usize % 4]
                [x as usize % 4];
            let offset = ((f32::from(bayer_rank) + 0.5) / 16.0 - 0.5) * Self::DITHER_AMPLITUDE;
            let [red, green, blue, _] = pixel.map(|value| (f32::from(value) + offset).round() as u8);
            if *pixel == self.background.0 {
                Self::BACKGROUND_INDEX
            } else {
                self.find_nearest_entry([red, green, blue, u8::MAX])
            }
        };
        image.as_chunks().0.par_iter().enumerate().map(find_index).collect()
    }
}
