//! Textures and their mipmaps.

use std::fmt;
use std::sync::{Arc, OnceLock};

use glam::Vec3;
use image::RgbaImage;
use rayon::prelude::*;

/// An image with straight alpha and row 0 at the top. Equality compares addresses, not texels.
pub struct Texture {
    image: RgbaImage,
    has_transparency: bool,
    is_color: bool,
    mip_levels: OnceLock<Vec<RgbaImage>>,
    opaque_copy: OnceLock<Arc<Texture>>,
    padded_square: OnceLock<Arc<Texture>>,
}

impl Texture {
    /// Creates a color texture.
    ///
    /// # Panics
    ///
    /// If `image` is empty.
    pub fn new(image: RgbaImage) -> Self {
        assert!(!image.is_empty(), "texture size is {:?}, expected at least 1x1", image.dimensions());
        let has_transparency = image.pixels().any(|texel| texel[3] < 255);
        Self {
            image,
            has_transparency,
            is_color: true,
            mip_levels: OnceLock::new(),
            opaque_copy: OnceLock::new(),
            padded_square: OnceLock::new(),
        }
    }

    /// Creates a non-color texture, such as a normal or roughness map. The alpha of `image` is ignored.
    pub fn from_data(mut image: RgbaImage) -> Self {
        image.pixels_mut().for_each(|texel| texel[3] = 255);
        Self { is_color: false, ..Self::new(image) }
    }

    /// This texture if it has no transparency, or else a cached copy with an alpha of 255.
    pub(crate) fn without_alpha(self: &Arc<Self>) -> &Arc<Self> {
        if !self.has_transparency {
            return self;
        }
        self.opaque_copy
            .get_or_init(|| Arc::new(Self { is_color: self.is_color, ..Self::from_data(self.image.clone()) }))
    }

    /// The full-resolution image.
    pub fn image(&self) -> &RgbaImage {
        &self.image
    }

    /// Whether any texel has an alpha below 255.
    pub fn has_transparency(&self) -> bool {
        self.has_transparency
    }

    /// Color texels are squared before filtering, which approximates linear filtering. Non-color texels are
    /// filtered unchanged.
    pub(crate) fn is_color(&self) -> bool {
        self.is_color
    }

    /// The number of mip levels, from full resolution down to 1x1.
    pub fn mip_count(&self) -> u32 {
        self.image.width().max(self.image.height()).ilog2() + 1
    }

    /// The mip level `level`, which must be below [`Texture::mip_count`]. Level 0 is the full-resolution
    /// image. Each further level halves the width and height, rounding down to at least 1.
    pub fn mip_level(&self, level: u32) -> &RgbaImage {
        let Some(index) = level.checked_sub(1) else { return &self.image };
        // Built on one thread: a rayon worker that blocked inside the lock could steal a job that requests
        // the same levels, and deadlock.
        let mip_levels = self.mip_levels.get_or_init(|| {
            let mut levels: Vec<RgbaImage> = Vec::new();
            for _ in 1..self.mip_count() {
                levels.push(self.downsample_level(levels.last().unwrap_or(&self.image)));
            }
            levels
        });
        &mip_levels[index as usize]
    }

    /// Returns the image at the bottom center of a transparent square, or `None` if it is already square.
    pub(crate) fn pad_to_square(&self) -> Option<&Arc<Texture>> {
        let build_square = || {
            // A very elongated image is padded from a mip level, so that memory stays linear in its size.
            let max_side = (8 * self.image.pixels().len()).isqrt().max(256) as u32;
            let mut levels = (0..self.mip_count()).map(|level| self.mip_level(level));
            let image =
                levels.find(|image| image.width().max(image.height()) <= max_side).unwrap_or(&self.image);
            let side = image.width().max(image.height());
            let mut square = RgbaImage::new(side, side);
            let [left, top] = [(side - image.width()) / 2, side - image.height()].map(i64::from);
            image::imageops::replace(&mut square, image, left, top);
            Arc::new(Self::new(square))
        };
        (self.image.width() != self.image.height()).then(|| self.padded_square.get_or_init(build_square))
    }

    /// Builds the mipmaps of `textures` in parallel, ahead of their first use.
    pub(crate) fn build_mipmaps(textures: &[&Texture]) {
        textures.par_iter().for_each(|texture| _ = texture.mip_level(texture.mip_count() - 1));
    }

    /// Texels are weighted by alpha, so that the color of transparent texels causes no fringe.
    fn downsample_level(&self, source: &RgbaImage) -> RgbaImage {
        let (width, height) = source.dimensions();
        RgbaImage::from_fn((width / 2).max(1), (height / 2).max(1), |x, y| {
            let (mut sum, mut weight_sum, mut alpha_sum) = (Vec3::ZERO, 0.0, 2);
            for (dx, dy) in [(0, 0), (1, 0), (0, 1), (1, 1)] {
                let texel = source.get_pixel((2 * x + dx).min(width - 1), (2 * y + dy).min(height - 1));
                let value = Vec3::new(texel[0].into(), texel[1].into(), texel[2].into());
                let weight = f32::from(texel[3]) + 0.01;
                sum += weight * if self.is_color { value * value } else { value };
                weight_sum += weight;
                alpha_sum += u32::from(texel[3]);
            }
            let mean = sum / weight_sum;
            let [red, green, blue] = (if self.is_color { mean.map(f32::sqrt) } else { mean } + 0.5).into();
            [red as u8, green as u8, blue as u8, (alpha_sum / 4) as u8].into()
        })
    }
}

impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Texture({}x{})", self.image.width(), self.image.height())
    }
}

/// Decodes sRGB components in 0..=1 to linear RGB.
pub fn linear_from_srgb(color: Vec3) -> Vec3 {
    color.map(|value| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

pub(crate) fn srgb_from_linear(color: Vec3) -> Vec3 {
    color.map(|value| if value <= 0.0031308 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 })
}
