//! Converts a film to the denoiser's guides and signal, and the filtered signal back to a film.

use glam::{IVec2, UVec2, Vec3, Vec4};

use super::filter::{Guide, GuideImage};
use super::{FADE_SAMPLE_COUNT, MAX_DISTANCE, MAX_FILTERED_RADIANCE, MIN_ALBEDO, MIN_VARIANCE};
use crate::frame::{FilmLayout, FilmPixel, FilmPlane, HostFilm};

/// The means of a pixel's [`GuideSample`](super::GuideSample)s.
struct GuideMeans {
    guide: Guide,
    emission: Vec3,
    /// The fraction of the pixel that surfaces cover, without the noise of blending.
    surface_fraction: f32,
}

impl HostFilm {
    /// Returns a filtered copy without guides.
    pub(crate) fn denoise_radiance(&self) -> Self {
        let (rect, planes) = (&self.layout.rect, self.layout.planes.without_guides());
        let pixels = (0..rect.pixel_count()).map(|index| rect.index_to_pixel(index));
        let pixels = Vec::from_iter(pixels.map(|position| (position, self.compute_guide_means(position))));
        let guides = pixels.iter().map(|(_, means)| means.guide).collect();
        let image = GuideImage { size: UVec2::from(rect.size()).as_ivec2(), guides };
        let mut denoised = self.copy_with_layout(FilmLayout { planes, rect: rect.clone(), ..self.layout });
        for plane in planes.iter().filter(|plane| plane.is_filtered()) {
            let noisy_signal = pixels
                .iter()
                .map(|(position, means)| means.extract_signal(&self.get_pixel(*position), plane));
            let noisy_signal = Vec::from_iter(noisy_signal);
            let signals = image.filter_signal(&noisy_signal, plane).into_iter().zip(noisy_signal);
            for ((position, means), (filtered, noisy)) in pixels.iter().zip(signals) {
                let mut pixel = denoised.get_pixel(*position);
                pixel[plane] = means.compute_denoised_sum(pixel[plane], plane, filtered.truncate(), noisy.w);
                denoised.set_pixel(*position, pixel);
            }
        }
        denoised
    }

    /// A pixel whose samples all have zero weight takes the guides of its neighbors.
    fn compute_guide_means(&self, position: [u32; 2]) -> GuideMeans {
        let (rect, mut sums) = (&self.layout.rect, self.get_pixel(position));
        let sample_count = sums.sample_count() as f32;
        if sums[FilmPlane::Albedo].w == 0.0 {
            let offsets = (0..9).map(|index| IVec2::new(index % 3, index / 3) - 1);
            let neighbors = offsets.map(|offset| UVec2::from(position).wrapping_add_signed(offset));
            for neighbor in
                neighbors.filter(|pixel| rect.columns.contains(&pixel.x) && rect.rows.contains(&pixel.y))
            {
                sums.sums
                    .iter_mut()
                    .zip(self.get_pixel(neighbor.into()).sums)
                    .for_each(|(sum, other)| *sum += other);
            }
        }
        // A weight is 0 or at least 1.
        let weight = sums[FilmPlane::Albedo].w.max(1.0);
        let surface = sums[FilmPlane::Normal] / sums[FilmPlane::Emission].w.max(1.0);
        let albedo = (sums[FilmPlane::Albedo].truncate() / weight).max(Vec3::splat(MIN_ALBEDO));
        let emission = sums[FilmPlane::Emission] / weight;
        GuideMeans {
            guide: Guide { normal: surface.truncate(), depth: surface.w, albedo, sample_count },
            emission: emission.truncate(),
            surface_fraction: emission.w,
        }
    }
}

impl GuideMeans {
    /// Returns the noisy part of `plane`, and the variance of its samples.
    fn extract_signal(&self, pixel: &FilmPixel, plane: FilmPlane) -> Vec4 {
        let (total, moments) = (pixel.compute_mean(plane), pixel.compute_mean(FilmPlane::Moments));
        let (mean, moment, offset, divisor) = match plane {
            FilmPlane::Coverage => (total, moments.z, self.surface_fraction, Vec3::ONE),
            _ => (total - pixel.compute_mean(FilmPlane::Emission), moments.x, 0.0, self.guide.albedo),
        };
        let mean =
            mean.truncate().clamp(Vec3::splat(-MAX_FILTERED_RADIANCE), Vec3::splat(MAX_FILTERED_RADIANCE));
        ((mean - offset) / divisor)
            .extend((moment - mean.length_squared()).max(0.0) / divisor.length_squared())
    }

    /// Blends the filtered `signal` with the unfiltered `sum`, whose samples have this `variance`.
    fn compute_denoised_sum(&self, sum: Vec4, plane: FilmPlane, signal: Vec3, variance: f32) -> Vec4 {
        let filtered = if plane == FilmPlane::Coverage {
            let coverage = (signal + self.surface_fraction).clamp(Vec3::ZERO, Vec3::ONE);
            coverage.extend(self.surface_fraction.max(coverage.min_element()))
        } else {
            (signal * self.guide.albedo + self.emission).max(Vec3::ZERO).extend(1.0)
        };
        let weighted = signal * self.guide.compute_channel_weights(plane);
        let relative_variance = variance / (weighted.length_squared() + MIN_VARIANCE);
        let fade_ratio =
            (FADE_SAMPLE_COUNT * (0.5 + relative_variance) / self.guide.sample_count).min(MAX_DISTANCE);
        let filtered_sum = filtered * self.guide.sample_count;
        filtered_sum + (sum - filtered_sum) / (1.0 + fade_ratio * fade_ratio)
    }
}
