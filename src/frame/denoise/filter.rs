//! The denoiser's filter.

use glam::{IVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{
    ALBEDO_SENSITIVITY, DEPTH_SENSITIVITY, DEPTH_SLOPE_TOLERANCE, FIREFLY_DEVIATIONS, FIREFLY_RATIO,
    MAX_DISTANCE, MAX_SPATIAL_VARIANCE_RATIO, MAX_TAP_VARIANCE_RATIO, MIN_VARIANCE, MIN_VARIANCE_RATIO,
    MIN_VARIANCE_SAMPLE_COUNT, MIN_WEIGHT, NORMAL_SENSITIVITY, SENSITIVITY_GROWTH_PER_SAMPLE,
    SIGNAL_SENSITIVITY, SPATIAL_VARIANCE_WEIGHT, TAP_SPACINGS, TAP_WEIGHT,
};
use crate::frame::FilmPlane;

#[derive(Clone, Copy)]
pub(super) struct Guide {
    pub normal: Vec3,
    pub depth: f32,
    pub albedo: Vec3,
    /// 0 if the pixel is not rendered.
    pub sample_count: f32,
}

pub(super) struct GuideImage {
    pub size: IVec2,
    pub guides: Vec<Guide>,
}

/// The pixel that is being filtered, and its surroundings.
struct Center<'a> {
    image: &'a GuideImage,
    /// For each pixel a color and its variance: that of a sample until `estimate_variance` has run, and then that of
    /// the color itself.
    input: &'a [Vec4],
    pixel: IVec2,
    guide: Guide,
    signal: Vec4,
    depth_gradient: Vec2,
    channel_weights: Vec3,
}

impl Guide {
    /// Scales the signal's channels so that their lengths are proportional to radiance.
    pub(super) fn compute_channel_weights(&self, plane: FilmPlane) -> Vec3 {
        if plane == FilmPlane::Coverage { Vec3::ONE } else { self.albedo }.normalize()
    }
}

impl GuideImage {
    pub(super) fn filter_signal(&self, signal: &[Vec4], plane: FilmPlane) -> Vec<Vec4> {
        let signal = self.map_pixels(signal, plane, |center| center.estimate_variance());
        TAP_SPACINGS.into_iter().fold(signal, |signal, spacing| {
            self.map_pixels(&signal, plane, |center| center.filter_signal(spacing))
        })
    }

    fn map_pixels(
        &self,
        input: &[Vec4],
        plane: FilmPlane,
        compute_pixel: impl Fn(Center) -> Vec4 + Sync,
    ) -> Vec<Vec4> {
        let pixels = self.guides.par_iter().zip(input).enumerate().map(|(index, (&guide, &signal))| {
            let pixel = IVec2::new(index as i32 % self.size.x, index as i32 / self.size.x);
            let depth_gradient =
                IVec2::AXES.map(|axis| self.estimate_depth_slope(pixel, guide.depth, axis)).into();
            let channel_weights = guide.compute_channel_weights(plane);
            compute_pixel(Center {
                image: self,
                input,
                pixel,
                guide,
                signal,
                depth_gradient,
                channel_weights,
            })
        });
        pixels.collect()
    }

    /// Returns `None` unless `pixel` is in the image and rendered.
    fn find_index(&self, pixel: IVec2) -> Option<usize> {
        let is_inside = pixel.min_element() >= 0 && pixel.cmplt(self.size).all();
        let index = is_inside.then(|| (pixel.y * self.size.x + pixel.x) as usize);
        index.filter(|&index| self.guides[index].sample_count > 0.0)
    }

    /// The smaller one-sided difference, which does not cross a silhouette.
    fn estimate_depth_slope(&self, pixel: IVec2, depth: f32, axis: IVec2) -> f32 {
        let compute_slope = |sign: i32| {
            Some((self.guides[self.find_index(pixel + axis * sign)?].depth - depth) * sign as f32)
        };
        let slopes = [-1, 1].into_iter().filter_map(compute_slope);
        slopes.min_by(|left, right| left.abs().total_cmp(&right.abs())).unwrap_or(0.0)
    }
}

impl Center<'_> {
    /// Yields the offset, the distance between the guides and the signal of each of the eight neighbors.
    fn iter_taps(&self, spacing: u32) -> impl Iterator<Item = (IVec2, f32, Vec4)> {
        (0..9).filter(|&tap_index| tap_index != 4).filter_map(move |tap_index| {
            let offset = (IVec2::new(tap_index % 3, tap_index / 3) - 1) * spacing as i32;
            let index = self.image.find_index(self.pixel + offset)?;
            Some((
                offset,
                self.compute_guide_distance(&self.image.guides[index], offset.as_vec2()),
                self.input[index],
            ))
        })
    }

    fn compute_guide_distance(&self, guide: &Guide, offset: Vec2) -> f32 {
        let albedo_scale = guide.albedo.length_squared() + self.guide.albedo.length_squared();
        let expected_depth_change = self.depth_gradient.dot(offset);
        let depth_error = (guide.depth - self.guide.depth - expected_depth_change).abs();
        NORMAL_SENSITIVITY * guide.normal.distance_squared(self.guide.normal)
            + ALBEDO_SENSITIVITY * guide.albedo.distance_squared(self.guide.albedo) / albedo_scale
            + DEPTH_SENSITIVITY * depth_error
                / (offset.length() + DEPTH_SLOPE_TOLERANCE * expected_depth_change.abs())
    }

    fn compute_squared_length(&self, signal: Vec4) -> f32 {
        (signal.truncate() * self.channel_weights).length_squared()
    }

    /// Suppresses fireflies, and converts the variance of the pixel's samples to that of their mean.
    fn estimate_variance(&self) -> Vec4 {
        let sample_count = self.guide.sample_count.max(1.0);
        let (mut mean, mut moment, mut max_moment, mut weight_sum) = (Vec4::ZERO, 0.0, 0.0_f32, MIN_WEIGHT);
        for (_, guide_distance, tap) in self.iter_taps(1) {
            let difference =
                self.compute_squared_length(tap - self.signal) / (self.signal.w + tap.w + MIN_VARIANCE);
            let significance = (sample_count - 1.0) * difference.min(MAX_DISTANCE);
            let weight = (-guide_distance - (significance - 1.0).max(0.0)).exp();
            mean += tap * weight;
            moment += self.compute_squared_length(tap) * weight;
            max_moment = max_moment.max(self.compute_squared_length(tap));
            weight_sum += weight;
        }
        mean /= weight_sum;
        let signal = self.signal * self.compute_firefly_scale(max_moment, sample_count);
        let spatial_variance = (moment / weight_sum - self.compute_squared_length(mean)).max(0.0)
            + self.compute_squared_length(signal - mean);
        let variance = (signal.w + mean.w + SPATIAL_VARIANCE_WEIGHT * spatial_variance / sample_count)
            / (2.0 * (sample_count - 1.0 + SPATIAL_VARIANCE_WEIGHT));
        signal.with_w(variance.min(MAX_SPATIAL_VARIANCE_RATIO * spatial_variance))
    }

    fn compute_firefly_scale(&self, max_neighbor_moment: f32, sample_count: f32) -> f32 {
        let magnitude = self.compute_squared_length(self.signal).sqrt();
        let error =
            if sample_count > 1.0 { (self.signal.w / (sample_count - 1.0)).sqrt() } else { magnitude };
        let limit = (FIREFLY_RATIO * max_neighbor_moment.sqrt()).max(magnitude - FIREFLY_DEVIATIONS * error);
        if magnitude > limit { limit / magnitude } else { 1.0 }
    }

    /// One level of the à-trous filter.
    fn filter_signal(&self, tap_spacing: u32) -> Vec4 {
        let (mut sum, mut weight_sum) = (self.signal, 1.0);
        if self.signal.w == 0.0 && self.guide.normal == Vec3::ZERO {
            return self.signal;
        }
        let growth = SENSITIVITY_GROWTH_PER_SAMPLE * (1.0 - 1.0 / tap_spacing as f32);
        let sensitivity = SIGNAL_SENSITIVITY * (1.0 + growth * self.guide.sample_count);
        let (mut log_variance_sum, mut guide_weight_sum) = (MIN_VARIANCE.ln() * MIN_WEIGHT, MIN_WEIGHT);
        for (offset, guide_distance, tap) in self.iter_taps(tap_spacing) {
            log_variance_sum += (tap.w + MIN_VARIANCE).ln() * (-guide_distance).exp();
            guide_weight_sum += (-guide_distance).exp();
            let variance = self.signal.w + tap.w.min(self.signal.w * MAX_TAP_VARIANCE_RATIO) + MIN_VARIANCE;
            let distance = sensitivity * self.compute_squared_length(tap - self.signal) / variance;
            let weight =
                TAP_WEIGHT.powi(offset.signum().length_squared()) * (-guide_distance - distance).exp();
            sum += tap.with_w(tap.w * weight) * weight;
            weight_sum += weight;
        }
        let min_variance = MIN_VARIANCE_RATIO * (log_variance_sum / guide_weight_sum).exp()
            / (1.0 + self.guide.sample_count / MIN_VARIANCE_SAMPLE_COUNT);
        (sum / weight_sum).with_w((sum.w / (weight_sum * weight_sum)).max(min_variance))
    }
}
