//! Finds the focus distance of a lens that has none.

use crate::frame::{FilmLayout, FilmPlanes, HostFilm, PixelRect, RenderTile, Settings};
use crate::reference::raytrace::Tracer;
use crate::scene::Camera;

/// The focus points form a square grid over the image's height, with this many on each side of the center.
const GRID_RADIUS: u32 = 16;

/// Returns the depth of the visible surface that is nearest to the center of the image, or else that of the
/// look-at point. It depends on neither the device nor the image size.
pub(super) fn measure_focus_distance(tracer: &Tracer, camera: &Camera) -> f32 {
    let grid = PixelRect::from_size([2 * GRID_RADIUS + 1; 2]);
    let (ray_generator, [.., forward]) = (camera.build_ray_generator(grid.size()), camera.compute_basis());
    let measure_depth = |pixel @ [x, y]: [u32; 2]| {
        let settings =
            Settings { probe_pixel: Some(pixel), max_depth: Some(1), ..Settings::new(grid.size()) };
        let tile = RenderTile { rect: PixelRect { columns: x..x + 1, rows: y..y + 1 }, samples: 0..1 };
        let (rect, background) = (tile.rect.clone(), settings.background);
        let mut film =
            HostFilm::new(FilmLayout { rect, planes: FilmPlanes::RADIANCE, background, metric: None });
        let rays = tracer.render_tile(&ray_generator, &settings, &tile, &mut film).probed_rays;
        let ray = rays.first().filter(|ray| ray.hit.is_some())?;
        Some((ray.origin - camera.eye + ray.direction * ray.length).dot(forward.as_vec3()))
    };
    let mut pixels: Vec<_> = (0..grid.pixel_count()).map(|index| grid.index_to_pixel(index)).collect();
    pixels.sort_by_key(|pixel| pixel.iter().map(|value| value.abs_diff(GRID_RADIUS).pow(2)).sum::<u32>());
    pixels.into_iter().find_map(measure_depth).unwrap_or(camera.eye.distance(camera.look_at))
}
