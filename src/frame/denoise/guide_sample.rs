//! What one path contributes to the denoiser's guides. `shaders/raytrace/guides.wgsl` is the GPU counterpart, and
//! documents the fields.

use glam::Vec3;

use super::{MAX_FILTERED_RADIANCE, MAX_FOLLOWED_SURFACES};
use crate::frame::{FilmPixel, FilmPlane};

#[derive(Clone, Copy)]
pub(crate) struct GuideSample {
    albedo: Vec3,
    weight: f32,
    normal: Vec3,
    distance: f64,
    emission: Vec3,
    followed_surface_count: u32,
    is_complete: bool,
}

impl Default for GuideSample {
    fn default() -> Self {
        let (albedo, normal, emission, distance) = Default::default();
        Self {
            albedo,
            weight: 1.0,
            normal,
            distance,
            emission,
            followed_surface_count: 0,
            is_complete: false,
        }
    }
}

impl GuideSample {
    /// `radiance` includes the throughput.
    pub(crate) fn record_emission(&mut self, radiance: Vec3) {
        if !self.is_complete {
            self.emission += radiance;
        }
    }

    pub(crate) fn record_miss(&mut self, radiance: Vec3) {
        self.record_emission(radiance);
        self.is_complete = true;
    }

    /// `probability` is that of the event that the path has chosen.
    pub(crate) fn record_choice(&mut self, probability: f32, is_likeliest: bool) {
        if !self.is_complete {
            self.weight = if is_likeliest { self.weight / probability } else { 0.0 };
            self.is_complete = !is_likeliest;
        }
    }

    /// `albedo` includes the throughput. `is_followed` tells whether the surface is a mirror or clear glass.
    pub(crate) fn record_surface(&mut self, normal: Vec3, distance: f64, albedo: Vec3, is_followed: bool) {
        if self.is_complete {
            return;
        }
        if self.followed_surface_count == 0 {
            (self.normal, self.distance) = (normal, distance);
        } else if !is_followed {
            self.normal = normal;
        }
        self.is_complete = !is_followed || self.followed_surface_count == MAX_FOLLOWED_SURFACES;
        self.albedo = if self.is_complete { albedo } else { Vec3::ZERO };
        self.followed_surface_count += 1;
    }

    /// `pixel_cone` is a pixel's width at the camera, and its growth per unit of distance.
    pub(crate) fn add_to_pixel(
        &self,
        pixel: &mut FilmPixel,
        radiance: Vec3,
        coverage: Vec3,
        pixel_cone: [f64; 2],
    ) {
        let [pixel_width, pixel_angle] = pixel_cone;
        let surface_weight = if self.distance > 0.0 { self.weight } else { 0.0 };
        if surface_weight > 0.0 {
            let depth = if pixel_angle > 0.0 {
                self.distance.ln() / pixel_angle
            } else {
                self.distance / pixel_width
            };
            pixel[FilmPlane::Normal] += self.normal.extend(depth as f32) * surface_weight;
        }
        let emission = if self.weight > 0.0 { self.emission } else { Vec3::ZERO };
        pixel[FilmPlane::Albedo] += self.albedo.extend(self.weight);
        pixel[FilmPlane::Emission] += emission.extend(surface_weight);
        let colors = [radiance - emission, radiance, coverage];
        let moments =
            colors.map(|color| color.abs().min(Vec3::splat(MAX_FILTERED_RADIANCE)).length_squared());
        pixel[FilmPlane::Moments] += Vec3::from(moments).extend(0.0);
    }
}
