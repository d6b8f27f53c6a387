//! The mask of the pixels that show a highlight's surfaces.

use image::{GrayImage, Luma};
use rayon::prelude::*;

use super::Tracer;
use crate::frame::highlight::{
    Highlight, MASK_ACCEPT, MASK_CONTINUE, MASK_SAMPLE_COUNT, MAX_MASK_LAYERS, compute_mask_sample_offset,
    is_mask_edge,
};
use crate::geometry::constants::HIT_TOLERANCE;
use crate::scene::RayGenerator;
use crate::scene::shape::Ray;

impl Tracer {
    /// Returns how many of each pixel's `MASK_SAMPLE_COUNT` samples show `highlight`.
    pub(crate) fn render_mask(
        &self,
        ray_generator: &RayGenerator,
        size: [u32; 2],
        highlight: &Highlight,
    ) -> GrayImage {
        let render_image = |compute_pixel: &(dyn Fn(u32, u32) -> u8 + Sync)| {
            let mut image = GrayImage::new(size[0], size[1]);
            let pixels = image.par_iter_mut().zip(0..size[0] * size[1]);
            pixels.for_each(|(pixel, index)| *pixel = compute_pixel(index % size[0], index / size[0]));
            image
        };
        let trace_sample = |x: u32, y: u32, sample_index| {
            let [offset_x, offset_y] = compute_mask_sample_offset(sample_index);
            let (origin, direction) =
                ray_generator.generate_ray(f64::from(x) + 0.5 + offset_x, f64::from(y) + 0.5 + offset_y);
            u8::from(self.hits_highlight(
                Ray { origin, direction },
                ray_generator.compute_t_max(direction),
                highlight,
            ))
        };
        let centers = render_image(&|x, y| trace_sample(x, y, 0));
        render_image(&|x, y| match (centers[(x, y)], is_mask_edge(&centers, x, y)) {
            (Luma([center]), true) => {
                center + (1..MASK_SAMPLE_COUNT).map(|index| trace_sample(x, y, index)).sum::<u8>()
            }
            (Luma([center]), false) => center * MASK_SAMPLE_COUNT as u8,
        })
    }

    fn hits_highlight(&self, ray: Ray, t_max: f64, highlight: &Highlight) -> bool {
        let mut t_start = 0.0;
        for _ in 0..MAX_MASK_LAYERS {
            let hit = self.find_closest_surface(&Ray { origin: ray.at(t_start), ..ray });
            let Some((t, key)) = hit.map(|(t, key)| (t_start + t, key)).filter(|&(t, _)| t <= t_max) else {
                break;
            };
            match highlight.classify_surface(&self.scene, key) {
                MASK_CONTINUE => {
                    t_start = t + 2.0 * f64::from(HIT_TOLERANCE) * (ray.origin.abs().max_element() + t)
                }
                action => return action == MASK_ACCEPT,
            }
        }
        false
    }
}
