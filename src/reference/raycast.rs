//! The grid raycaster. The CPU counterpart of `shaders/raycast/`.

mod light;
mod pixel_hits;

use glam::{DVec2, IVec2, UVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use crate::frame::{FilmPlane, HostFilm, Rays, RenderTile, Settings, TileResult, Work, tonemap_pixel};
use crate::geometry::constants::{
    MAX_DISTANCE, MIN_FILTER_WIDTH, MIN_TRANSMITTANCE, SIDE_BRIGHTNESS, SPRITE_DEPTH_BIAS,
};
use crate::geometry::grid_traversal::{
    CellVisit, FACE_INWARD_NORMALS, GridRay, WallIntersection, get_panel_normal, traverse_grid,
};
use crate::maze::lighting::LightGrid;
use crate::maze::{Block, ColumnCamera, Maze};
use crate::scene::grid::compute_sky_color;
use crate::scene::{Texture, ToneMapping};
pub(crate) use pixel_hits::{PixelHit, SurfaceKind, trace_column_hits};

/// How many of its column's layers a pixel sampled, and how many of those it continued through.
#[derive(Default)]
struct LayerCounters {
    read_count: u32,
    continued_count: u32,
}

struct View<'a> {
    maze: &'a Maze,
    /// `None` draws the maze unlit.
    light_grid: Option<&'a LightGrid>,
    camera: &'a ColumnCamera,
}

/// The hit of a column's ray on a wall, panel or sprite.
struct ColumnHit<'a> {
    /// Its `distance` is the depth along the camera's forward vector, which avoids fisheye distortion.
    intersection: WallIntersection,
    texture_index: u16,
    texture: &'a Texture,
    cell: IVec2,
    /// The view direction from which the surface is seen head-on.
    inward_normal: DVec2,
    /// Replaces the light in a maze without lamps.
    brightness: f32,
    is_emissive: bool,
    is_opaque: bool,
}

#[derive(Default)]
struct Column<'a> {
    direction: Vec2,
    layers: Vec<ColumnHit<'a>>,
    opaque_hit: Option<ColumnHit<'a>>,
    step_count: u32,
}

/// Adds one sample of `tile` to `film`. The totals count a column's ray once, in the tile that has its first row,
/// whereas each pixel's cost includes that whole ray.
pub(crate) fn render_tile(
    maze: &Maze,
    light_grid: Option<&LightGrid>,
    camera: &ColumnCamera,
    settings: &Settings,
    tile: &RenderTile,
    film: &mut HostFilm,
) -> TileResult {
    let (view, rect) = (View { maze, light_grid, camera }, &tile.rect);
    let columns: Vec<Column> = rect.columns.clone().into_par_iter().map(|x| view.cast_column(x)).collect();
    let shade_pixel = |index| {
        let (slope, mut counters) =
            (camera.compute_image_plane_point(0, rect.index_to_pixel(index)[1]).y, LayerCounters::default());
        let color = view.shade_pixel(&columns[index % columns.len()], slope, &mut counters);
        (tonemap_pixel(color, ToneMapping::Clamp), counters)
    };
    let samples: Vec<_> = (0..rect.pixel_count()).into_par_iter().map(shade_pixel).collect();
    let mut totals = TileResult::default();
    for (index, ((color, counters), column)) in samples.into_iter().zip(columns.iter().cycle()).enumerate() {
        let rays = Rays { primary: 1, primary_hits: column.opaque_hit.is_some().into(), ..Rays::default() };
        let work = Work {
            grid_steps: column.step_count.into(),
            alpha_lookups: counters.read_count.into(),
            continued: counters.continued_count.into(),
            ..Work::default()
        };
        let position = rect.index_to_pixel(index);
        let mut pixel = film.get_pixel(position);
        pixel[FilmPlane::Radiance] += Vec4::from(color.map(f32::from)) / 255.0;
        if let Some(metric) = settings.metric {
            pixel.cost.add_sample(metric, metric.weights().compute_sample_cost(&rays, &work, 1), false);
        }
        film.set_pixel(position, pixel);
        if settings.should_count_rays_and_work {
            let is_first_row = position[1] == 0;
            totals.rays += if is_first_row { rays } else { Rays::default() };
            totals.work += if is_first_row { work } else { Work { grid_steps: 0, ..work } };
        }
    }
    totals
}

impl<'a> View<'a> {
    fn get_texture(&self, texture_index: u16) -> &'a Texture {
        &self.maze.textures[usize::from(texture_index)].texture
    }

    fn compute_fog_transmittance(&self, distance: f32) -> f32 {
        self.maze.fog.map_or(1.0, |fog| (-fog.density() * distance).exp2())
    }

    fn cast_column(&self, x: u32) -> Column<'a> {
        let direction =
            self.camera.forward + self.camera.forward.perp() * self.camera.compute_image_plane_point(x, 0).x;
        let ray = GridRay { origin: self.camera.eye.as_dvec2(), direction: direction.as_dvec2() };
        let is_visible = |visit: &CellVisit| {
            self.compute_fog_transmittance(visit.t_enter as f32 * direction.length()) >= MIN_TRANSMITTANCE
        };
        let mut column = Column { direction, ..Column::default() };
        for visit in traverse_grid(&self.maze.grid, ray, 0.0).take_while(is_visible) {
            column.step_count += 1;
            for hit in self.intersect_cell(&visit, direction).into_iter().flatten() {
                if hit.is_opaque {
                    return Column { opaque_hit: Some(hit), ..column };
                }
                column.layers.push(hit);
            }
        }
        column
    }

    /// The hits in one cell, nearest first.
    fn intersect_cell(&self, visit: &CellVisit, direction: Vec2) -> [Option<ColumnHit<'a>>; 2] {
        let intersect_center_plane = |texture_index, texture: &'a Texture, normal: DVec2, open_fraction| {
            let intersection = visit.intersect_center_plane(normal, open_fraction)?;
            let is_opaque = !texture.has_transparency();
            let inward_normal = normal * normal.dot(direction.as_dvec2()).signum();
            Some(ColumnHit {
                intersection,
                texture_index,
                texture,
                cell: visit.cell,
                inward_normal,
                brightness: 1.0,
                is_emissive: false,
                is_opaque,
            })
        };
        let intersect_panel = |index, axis, open_fraction| {
            intersect_center_plane(index, self.get_texture(index), get_panel_normal(axis), open_fraction)
        };
        let panel = match visit.tile.block {
            Block::Empty => None,
            Block::Door { texture_index, axis, open_fraction, .. } => {
                intersect_panel(texture_index, axis, open_fraction)
            }
            Block::Pane { texture_index, axis, .. } => intersect_panel(texture_index, axis, 0.0),
            Block::Wall { faces, .. } => {
                let intersect_wall = |face: usize| ColumnHit {
                    intersection: visit.intersect_wall(face),
                    texture_index: faces[face],
                    texture: self.get_texture(faces[face]),
                    cell: visit.cell,
                    inward_normal: FACE_INWARD_NORMALS[face],
                    is_emissive: false,
                    brightness: [1.0, SIDE_BRIGHTNESS][face % 2],
                    is_opaque: true,
                };
                return [visit.entry_face.map(intersect_wall), None];
            }
        };
        let sprite = visit.tile.sprite.and_then(|index| {
            let texture = self.get_texture(index);
            let square = texture.pad_to_square().map_or(texture, |square| square);
            let hit = intersect_center_plane(index, square, self.camera.forward.as_dvec2(), 0.0)?;
            Some(ColumnHit { is_emissive: visit.tile.is_emissive(), ..hit })
        });
        let get_depth = |hit: &Option<ColumnHit>| hit.as_ref().map_or(0.0, |hit| hit.intersection.distance);
        if get_depth(&panel) < get_depth(&sprite) * SPRITE_DEPTH_BIAS {
            [panel, sprite]
        } else {
            [sprite, panel]
        }
    }

    /// `slope` is the ray's change in height per unit of depth.
    fn shade_pixel(&self, column: &Column, slope: f32, counters: &mut LayerCounters) -> Vec3 {
        let distance_per_depth = column.direction.extend(slope).length();
        let fog_color = self.maze.fog.map_or(Vec3::ZERO, |fog| fog.color);
        let apply_fog = |color: Vec4, depth: f32| {
            (fog_color * color.w)
                .lerp(color.truncate(), self.compute_fog_transmittance(depth * distance_per_depth))
        };
        let plane_depth = self.compute_plane_depth(slope);
        let is_visible = |hit: &&ColumnHit| hit.intersection.distance as f32 <= plane_depth;

        let (mut color, mut transmittance) = (Vec3::ZERO, 1.0);
        for layer in column.layers.iter().take_while(is_visible) {
            let texel = self.sample_wall(layer, slope)
                * self.compute_wall_brightness(layer, column.direction, 0.5).extend(1.0);
            color += transmittance * apply_fog(texel, layer.intersection.distance as f32);
            transmittance *= 1.0 - texel.w;
            counters.read_count += 1;
            if transmittance < MIN_TRANSMITTANCE {
                break;
            }
            counters.continued_count += 1;
        }
        let (background, depth) = match column.opaque_hit.as_ref().filter(is_visible) {
            Some(opaque_hit) => {
                let depth = opaque_hit.intersection.distance as f32;
                let height = self.camera.eye_height + slope * depth;
                let brightness = self.compute_wall_brightness(opaque_hit, column.direction, height);
                (self.sample_wall(opaque_hit, slope).truncate() * brightness, depth)
            }
            None => (self.sample_floor_or_ceiling(column.direction, slope, plane_depth), plane_depth),
        };
        color + transmittance * apply_fog(background.extend(1.0), depth).min(Vec3::ONE)
    }

    fn sample_wall(&self, hit: &ColumnHit, slope: f32) -> Vec4 {
        let WallIntersection { distance, u, direction_dot_normal } = hit.intersection;
        let uv = Vec2::new(u as f32, 1.0 - self.camera.eye_height - slope * distance as f32);
        let footprint =
            DVec2::new(distance / direction_dot_normal.max(1e-6), distance).as_vec2() * self.camera.footprint;
        sample_box_filtered(hit.texture, uv, footprint)
    }

    /// The depth at which a ray with `slope` hits the floor or the ceiling.
    fn compute_plane_depth(&self, slope: f32) -> f32 {
        let height_difference =
            if slope > 0.0 { 1.0 - self.camera.eye_height } else { self.camera.eye_height };
        height_difference / slope.abs().max(1.0 / MAX_DISTANCE)
    }

    /// The texture index of the floor or ceiling at `depth`, and the grid position there.
    fn find_plane_texture(&self, direction: Vec2, slope: f32, depth: f32) -> (Option<u16>, DVec2) {
        let position = self.camera.eye.as_dvec2() + (direction * depth).as_dvec2();
        let tile = self.maze.grid.get_tile(position.floor().as_ivec2());
        (tile.and_then(|tile| if slope > 0.0 { tile.ceiling } else { Some(tile.floor) }), position)
    }

    /// Falls back to the sky gradient where there is no floor or ceiling.
    fn sample_floor_or_ceiling(&self, direction: Vec2, slope: f32, depth: f32) -> Vec3 {
        let (texture_index, position) = self.find_plane_texture(direction, slope, depth);
        match texture_index {
            Some(texture_index) => {
                let footprint_scale = self
                    .camera
                    .forward
                    .perp()
                    .abs()
                    .max(direction.abs() / slope.abs().max(1.0 / MAX_DISTANCE));
                sample_box_filtered(
                    self.get_texture(texture_index),
                    position.fract_gl().as_vec2(),
                    footprint_scale * self.camera.footprint * depth,
                )
                .truncate()
                    * self.compute_plane_brightness(position, direction, slope > 0.0, depth)
            }
            None => compute_sky_color(self.maze.sky, direction.extend(slope).normalize().z),
        }
    }
}

/// Returns a color with premultiplied alpha. `footprint` is in UV units.
fn sample_box_filtered(texture: &Texture, uv: Vec2, footprint: Vec2) -> Vec4 {
    let get_mip_size = |level| UVec2::from(texture.mip_level(level).dimensions()).as_vec2();
    let base_level = ColumnCamera::compute_base_mip_level(texture);
    let level_offset = ((footprint * get_mip_size(base_level)).length() as u32).max(1).ilog2();
    let level = (base_level + level_offset).min(texture.mip_count() - 1);
    let (image, size) = (texture.mip_level(level), get_mip_size(level));

    let texel_position = uv.clamp(Vec2::ZERO, Vec2::ONE) * size - 0.5;
    let filter_width = (footprint.max(Vec2::splat(MIN_FILTER_WIDTH)) * size).min(Vec2::ONE);
    let weight = ((texel_position.fract_gl() - 0.5) / filter_width + 0.5).clamp(Vec2::ZERO, Vec2::ONE);
    let load_texel = |offset: Vec2| {
        let [x, y] = (texel_position.floor() + offset).min(size - 1.0).as_uvec2().into();
        let rgba = Vec4::from(image.get_pixel(x, y).0.map(f32::from)) / 255.0;
        rgba.with_w(1.0) * rgba.w
    };
    load_texel(Vec2::ZERO)
        .lerp(load_texel(Vec2::X), weight.x)
        .lerp(load_texel(Vec2::Y).lerp(load_texel(Vec2::ONE), weight.x), weight.y)
}
