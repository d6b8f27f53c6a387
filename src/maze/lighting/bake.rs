//! Computes the light samples of one cell. Positions are relative to the center of the cell that a sample is in.

use glam::{IVec2, Vec2, Vec3};

use super::cell_light::{CellLight, FIRST_FACE_SAMPLE, SAMPLE_INSET, WALL_SAMPLE_HEIGHTS};
use super::shadows::{Segment, ShadowMask};
use super::surroundings::Surroundings;
use super::{
    AMBIENT, DIFFUSE_REFLECTANCE, LIGHT_HEIGHT, LIGHT_RANGE, SUN_DIRECTION, compute_point_light_response,
};
use crate::geometry::grid_traversal::FACE_INWARD_NORMALS;
use crate::maze::CellRect;

/// The maximum offset, in cells along an axis, of a lamp that reaches a cell.
const MAX_LAMP_OFFSET: i32 = (LIGHT_RANGE - 0.5) as i32;
/// A cell's light depends on the cells up to this offset, because a wall's faces are lit in its neighbors.
pub(super) const DEPENDENCY_RADIUS: i32 = MAX_LAMP_OFFSET + 1;
/// In cells. Penumbras about as wide as a patch hide the spacing of the samples.
const LAMP_RADIUS: f32 = 0.3;
/// The half width of the sun, in cells at a height of 1 above a sample.
const SUN_RADIUS: f32 = 0.2;
/// The half width of a solid sprite's shadow, in cells.
const SPRITE_SHADOW_RADIUS: f32 = 0.13;

/// What can shadow a cell from one direction.
#[derive(Default)]
struct Occluders {
    walls: Vec<Segment>,
    /// Sprites may be lower than the lights, so they shadow only the floor.
    sprites: Vec<Segment>,
}

struct NearbyLamp {
    position: Vec2,
    color: Vec3,
    occluders: Occluders,
}

/// The lights that may reach one cell that is not a wall.
struct CellLighting<'a> {
    surroundings: &'a Surroundings,
    cell: IVec2,
    lamps: Vec<NearbyLamp>,
    sun_occluders: Occluders,
}

pub(super) fn bake_cell(surroundings: &Surroundings, cell: IVec2) -> CellLight {
    let (optics, mut light) = (surroundings.get_cell(cell), CellLight::UNLIT);
    if optics.is_wall {
        // A camera inside the wall sees its floor and ceiling.
        (0..FIRST_FACE_SAMPLE as usize).for_each(|index| light.set_sample(index, AMBIENT));
        for (face, inward_normal) in FACE_INWARD_NORMALS.into_iter().enumerate() {
            let neighbor = cell - inward_normal.as_ivec2();
            if !surroundings.get_cell(neighbor).is_wall {
                CellLighting::new(surroundings, neighbor).bake_face(&mut light, face, 0.5);
            }
        }
    } else {
        let lighting = CellLighting::new(surroundings, cell);
        lighting.bake_floor_and_ceiling(&mut light);
        if optics.has_panel_or_sprite {
            (0..FACE_INWARD_NORMALS.len()).for_each(|face| lighting.bake_face(&mut light, face, 0.0));
        }
    }
    light
}

/// The horizontal offset of a ray toward the sun per unit of height.
fn compute_sun_slope() -> Vec2 {
    Vec2::new(SUN_DIRECTION.x, -SUN_DIRECTION.y) / SUN_DIRECTION.z
}

impl Occluders {
    /// Collects the occluders between `cell` and a light in the cell at `light_offset`, toward `to_light`.
    fn new(surroundings: &Surroundings, cell: IVec2, light_offset: IVec2, to_light: Vec2) -> Self {
        // A ray through a wall's cell crosses the diagonal that lies across its direction.
        let half_diagonal = to_light.signum().perp() * 0.5;
        let sprite_half_width = to_light.normalize_or_zero().perp() * SPRITE_SHADOW_RADIUS;
        let mut occluders = Self::default();
        for offset in CellRect::from_corners(IVec2::ZERO, light_offset).cells() {
            let (optics, center) = (surroundings.get_cell(cell + offset), offset.as_vec2());
            // A lamp in a panel's cell lights both sides of the panel.
            let is_light_source = offset == light_offset && optics.light_color.is_some();
            let panel = optics.opaque_panel.filter(|_| !is_light_source);
            let segment = optics.is_wall.then_some([-half_diagonal, half_diagonal]).or(panel);
            occluders.walls.extend(segment.map(|segment| segment.map(|end| center + end)));
            if optics.has_solid_sprite && optics.light_color.is_none() {
                occluders.sprites.push([center - sprite_half_width, center + sprite_half_width]);
            }
        }
        occluders
    }
}

impl<'a> CellLighting<'a> {
    fn new(surroundings: &'a Surroundings, cell: IVec2) -> Self {
        let find_lamp = |offset: IVec2| {
            let (color, position) = (surroundings.get_cell(cell + offset).light_color?, offset.as_vec2());
            Some(NearbyLamp {
                position,
                color,
                occluders: Occluders::new(surroundings, cell, offset, position),
            })
        };
        let offsets = CellRect::from_corners(IVec2::ZERO, IVec2::ZERO).inflate(MAX_LAMP_OFFSET).cells();
        let sun_slope = compute_sun_slope();
        let sun_occluders = Occluders::new(surroundings, cell, sun_slope.signum().as_ivec2(), sun_slope);
        Self { surroundings, cell, lamps: offsets.filter_map(find_lamp).collect(), sun_occluders }
    }

    fn bake_floor_and_ceiling(&self, light: &mut CellLight) {
        for (y_index, y) in CellLight::iter_side_samples() {
            for (x_index, x) in CellLight::iter_side_samples() {
                let samples = self.compute_light(Vec2::new(x, y) - 0.5, [(0.0, Vec3::Z), (1.0, Vec3::NEG_Z)]);
                for (is_ceiling, sample) in [false, true].into_iter().zip(samples) {
                    light.set_sample(CellLight::compute_plane_index(is_ceiling, x_index, y_index), sample);
                }
            }
        }
    }

    /// The face is at `depth` along its inward normal.
    fn bake_face(&self, light: &mut CellLight, face: usize, depth: f32) {
        let inward_normal = FACE_INWARD_NORMALS[face].as_vec2();
        let surfaces = WALL_SAMPLE_HEIGHTS.map(|height| (height, -inward_normal.extend(0.0)));
        for (u_index, u) in CellLight::iter_side_samples() {
            let point = inward_normal * (depth - SAMPLE_INSET) + inward_normal.perp() * (u - 0.5);
            for (height_index, sample) in self.compute_light(point, surfaces).into_iter().enumerate() {
                light.set_sample(CellLight::compute_face_index(face, height_index, u_index), sample);
            }
        }
    }

    /// Returns the light of each of `surfaces`, a height above `point` and a normal. They share the lamps' shadows.
    fn compute_light<const N: usize>(&self, point: Vec2, surfaces: [(f32, Vec3); N]) -> [Vec3; N] {
        let mut sums =
            surfaces.map(|(height, normal)| AMBIENT + self.compute_sunlight(point, height, normal));
        for NearbyLamp { position, color, occluders } in &self.lamps {
            if point.distance_squared(*position) >= LIGHT_RANGE * LIGHT_RANGE {
                continue;
            }
            let mut mask = ShadowMask::new(point, *position, LAMP_RADIUS);
            let visibility = mask.add_occluders(&occluders.walls);
            if visibility == 0.0 {
                continue;
            }
            for (sum, (height, normal)) in sums.iter_mut().zip(surfaces) {
                let to_light = (position - point).extend(LIGHT_HEIGHT - height);
                let visibility =
                    if normal.z > 0.0 { mask.add_occluders(&occluders.sprites) } else { visibility };
                *sum += color.max(Vec3::ZERO) * visibility * compute_point_light_response(to_light, normal);
            }
        }
        sums
    }

    fn compute_sunlight(&self, point: Vec2, height: f32, normal: Vec3) -> Vec3 {
        let cosine = normal.dot(compute_sun_slope().extend(1.0).normalize());
        let Some(color) = self.surroundings.sun_color.filter(|_| cosine > 0.0) else { return Vec3::ZERO };
        // The ray toward the sun leaves the maze through a square around `exit_point`.
        let rise = (1.0 - height).max(8.0 * SAMPLE_INSET);
        let (exit_point, radius) = (point + compute_sun_slope() * rise, SUN_RADIUS * rise);
        let (min, max) = (exit_point - radius, exit_point + radius);
        let compute_open_area = |offset: IVec2| {
            let (optics, center) = (self.surroundings.get_cell(self.cell + offset), offset.as_vec2());
            let overlap = max.min(center + 0.5) - min.max(center - 0.5);
            if optics.is_wall || optics.has_ceiling { 0.0 } else { overlap.element_product() }
        };
        let exit_cells =
            CellRect::from_corners((min + 0.5).floor().as_ivec2(), (max + 0.5).floor().as_ivec2());
        let open_fraction = exit_cells.cells().map(compute_open_area).sum::<f32>() / (2.0 * radius).powi(2);
        if open_fraction <= 0.0 {
            return Vec3::ZERO;
        }
        let mut mask = ShadowMask::new(point, exit_point, radius);
        let mut visibility = mask.add_occluders(&self.sun_occluders.walls);
        if normal.z > 0.0 {
            visibility = mask.add_occluders(&self.sun_occluders.sprites);
        }
        color * DIFFUSE_REFLECTANCE * cosine * visibility.min(open_fraction)
    }
}
