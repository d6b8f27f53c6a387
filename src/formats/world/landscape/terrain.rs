//! Terrain: a height field shaped by noise and `Hill` commands, and colored by height.

use glam::{FloatExt, UVec2, Vec2, Vec3, Vec4, uvec2};
use rayon::prelude::*;

use super::Region;
use crate::formats::Diagnostic;
use crate::formats::origin::choose_bounds_origin;
use crate::formats::world::arguments::ArgumentParser;
use crate::formats::world::{CommandResult, WorldParser};
use crate::procedural::gradient_noise::GradientNoise;
use crate::procedural::value_noise::smoothstep;
use crate::scene::{Material, Mesh, Part, linear_from_srgb};

const CELLS_PER_SIDE: u32 = 144;
/// The number of soil texture repeats per `hill_width`.
const SOIL_REPEATS_PER_HILL: f32 = 10.0;

pub(crate) struct Terrain {
    region: Region,
    hill_width: f32,
    noise: GradientNoise,
    /// Added to a position before `noise` is sampled.
    noise_offset: Vec2,
    /// One per grid vertex, in row-major order.
    heights: Vec<f32>,
    /// The height and color of each `Soil`, sorted by ascending height.
    soil_layers: Vec<(f32, Vec3)>,
    /// The surface at the `Ground` command; used if `soil_layers` is empty.
    material: Material,
    haze: f32,
    object_index: usize,
}

pub(crate) fn parse_ground(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let region = Region::parse_non_degenerate(arguments)?;
    // The noise must not depend on the scene's origin, which changes with the camera and the other shapes.
    let origin = arguments.origin.as_vec3().truncate();
    let file_bounds =
        [region.min, region.max].map(|corner| (corner + origin).extend(0.0)).into_iter().collect();
    let noise_offset = origin - choose_bounds_origin(file_bounds).as_vec3().truncate();
    let [min_height, max_height] = region
        .height_range
        .ok_or_else(|| arguments.build_value_error("corner", "<x y z> with a z coordinate"))?;
    let hill_width = arguments.parse_positive("hill-width")?;
    let noise = GradientNoise::new(arguments.parse_optional(0, ArgumentParser::parse_seed)?);
    let ridge_weight = arguments
        .parse_optional(0.0, |arguments| arguments.parse_number_in_range("ridge-weight", 0.0..=1.0))?;
    world.register_feature(arguments)?;
    world.add_triangle_count((2 * CELLS_PER_SIDE * CELLS_PER_SIDE) as usize, arguments)?;
    let compute_height = |index| {
        let noise_position = (grid_to_position(&region, index_to_grid(index)) + noise_offset) / hill_width;
        let smooth_height = smoothstep(-0.7, 0.7, noise.sample_fbm(noise_position, 5));
        // Ridges fade out toward the border, where the mesh would otherwise end in an open cross section.
        let border_distance = index_to_grid(index).min(CELLS_PER_SIDE - index_to_grid(index)).min_element()
            as f32
            / CELLS_PER_SIDE as f32;
        let compute_ridged_height = || {
            (0.45 + 1.2 * noise.sample_ridged(noise_position, 5) + 0.4 * noise.sample(noise_position))
                * smoothstep(0.0, 0.3, border_distance)
        };
        let fraction = if ridge_weight > 0.0 {
            smooth_height.lerp(compute_ridged_height(), ridge_weight)
        } else {
            smooth_height
        };
        min_height.lerp(max_height, fraction.clamp(0.0, 1.0))
    };
    let heights = (0..(CELLS_PER_SIDE + 1).pow(2)).into_par_iter().map(compute_height).collect();
    let (material, haze, object_index) = (
        world.surfaces.build_current_material(),
        world.atmosphere.haze,
        world.get_or_add_object(world.format_label()),
    );
    world.landscape.terrains.push(Terrain {
        region,
        hill_width,
        noise,
        noise_offset,
        heights,
        soil_layers: Vec::new(),
        material,
        haze,
        object_index,
    });
    Ok(())
}

pub(crate) fn parse_hill(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (peak, radius) = (arguments.parse_point()?, arguments.parse_positive("radius")?);
    let terrain = get_last_terrain(world, arguments)?;
    for (index, height) in (0..).zip(&mut terrain.heights) {
        let offset = (grid_to_position(&terrain.region, index_to_grid(index)) - peak.truncate()) / radius;
        if offset.length() < 1.0 {
            // Noise perturbs the outline, but the center still reaches `peak.z`.
            let radius_scale = 1.15
                + 0.4
                    * terrain
                        .noise
                        .sample_fbm((offset + (peak.truncate() + terrain.noise_offset) / radius) * 2.0, 4);
            *height = height.lerp(peak.z, smoothstep(1.0, 0.0, offset.length() * radius_scale.max(1.0)));
        }
    }
    Ok(())
}

pub(crate) fn parse_soil(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (height, color) =
        (arguments.parse_coordinate(arguments.origin.z)?, linear_from_srgb(arguments.parse_color()?));
    world.is_linear = true;
    let soil_layers = &mut get_last_terrain(world, arguments)?.soil_layers;
    soil_layers.insert(soil_layers.partition_point(|layer| layer.0 <= height), (height, color));
    Ok(())
}

fn get_last_terrain<'a>(
    world: &'a mut WorldParser,
    arguments: &ArgumentParser,
) -> Result<&'a mut Terrain, Diagnostic> {
    world.register_feature(arguments)?;
    let build_error = || {
        Diagnostic::error(format!("World.{} requires a terrain", world.current_command.0))
            .with_hint("add World.Ground before this command")
    };
    world.landscape.terrains.last_mut().ok_or_else(|| arguments.attach_span(build_error()))
}

fn index_to_grid(index: u32) -> UVec2 {
    uvec2(index % (CELLS_PER_SIDE + 1), index / (CELLS_PER_SIDE + 1))
}

fn grid_to_position(region: &Region, grid_point: UVec2) -> Vec2 {
    region.min + region.size() * grid_point.as_vec2() / CELLS_PER_SIDE as f32
}

impl Terrain {
    fn compute_vertex(&self, grid_point: UVec2) -> Vec3 {
        grid_to_position(&self.region, grid_point)
            .extend(self.heights[(grid_point.y * (CELLS_PER_SIDE + 1) + grid_point.x) as usize])
    }

    /// Interpolates the same triangles as `build_mesh`, so that instances lie exactly on the surface.
    pub(crate) fn sample_height(&self, point: Vec2) -> Option<f32> {
        if !self.region.contains(point) {
            return None;
        }
        let grid_position = (point - self.region.min) / self.region.size() * CELLS_PER_SIDE as f32;
        let cell = grid_position.as_uvec2().min(UVec2::splat(CELLS_PER_SIDE - 1));
        let cell_offset = grid_position - cell.as_vec2();
        let middle_corner = if cell_offset.x > cell_offset.y { UVec2::X } else { UVec2::Y };
        let [first_height, second_height, third_height] =
            [UVec2::ZERO, middle_corner, UVec2::ONE].map(|step| self.compute_vertex(cell + step).z);
        Some(
            first_height
                + (second_height - first_height) * cell_offset.max_element()
                + (third_height - second_height) * cell_offset.min_element(),
        )
    }

    fn compute_normal(&self, grid_point: UVec2) -> Vec3 {
        let compute_tangent = |step: UVec2| {
            let next_point = (grid_point + step).min(UVec2::splat(CELLS_PER_SIDE));
            (self.compute_vertex(next_point) - self.compute_vertex(grid_point.saturating_sub(step)))
                .normalize_or_zero()
        };
        compute_tangent(UVec2::X).cross(compute_tangent(UVec2::Y))
    }

    /// Blends the two adjacent soil layers. Noise hides the contour line between them, and steep slopes keep
    /// the lower layer's color.
    fn compute_color(&self, grid_point: UVec2) -> Vec4 {
        let (point, steepness) =
            (self.compute_vertex(grid_point), smoothstep(0.8, 0.45, self.compute_normal(grid_point).z));
        let color_noise =
            self.noise.sample_fbm((point.truncate() + self.noise_offset) / self.hill_width * 6.0, 3);
        let upper_index = self.soil_layers.partition_point(|layer| layer.0 <= point.z);
        let [(min_height, lower_color), (max_height, upper_color)] =
            [upper_index.saturating_sub(1), upper_index.min(self.soil_layers.len() - 1)]
                .map(|index| self.soil_layers[index]);
        let fraction =
            if max_height > min_height { (point.z - min_height) / (max_height - min_height) } else { 0.0 };
        let fraction =
            (fraction + 4.0 * fraction * (1.0 - fraction) * (color_noise - steepness)).clamp(0.0, 1.0);
        (lower_color.lerp(upper_color, fraction) * (1.0 + 0.4 * color_noise)).min(Vec3::ONE).extend(1.0)
    }

    fn build_mesh(&self) -> Mesh {
        let iter_grid_points = || (0..(CELLS_PER_SIDE + 1).pow(2)).map(index_to_grid);
        let mut mesh = Mesh {
            positions: iter_grid_points().map(|grid_point| self.compute_vertex(grid_point)).collect(),
            normals: iter_grid_points().map(|grid_point| self.compute_normal(grid_point)).collect(),
            ..Mesh::default()
        };
        let uv_period =
            if self.soil_layers.is_empty() { 1.0 } else { self.hill_width / SOIL_REPEATS_PER_HILL };
        mesh.uvs[0] =
            mesh.positions.iter().map(|point| (point.truncate() - self.region.min) / uv_period).collect();
        if !self.soil_layers.is_empty() {
            mesh.colors = iter_grid_points().map(|grid_point| self.compute_color(grid_point)).collect();
        }
        for (first_vertex, _) in
            (0..).zip(iter_grid_points()).filter(|(_, grid_point)| grid_point.max_element() < CELLS_PER_SIDE)
        {
            let opposite_vertex = first_vertex + CELLS_PER_SIDE + 2;
            mesh.triangles.extend([
                [first_vertex, first_vertex + 1, opposite_vertex],
                [first_vertex, opposite_vertex, opposite_vertex - 1],
            ]);
        }
        mesh
    }
}

impl WorldParser<'_> {
    pub(in crate::formats::world) fn add_terrain_meshes(&mut self) {
        for terrain in std::mem::take(&mut self.landscape.terrains) {
            let material = if terrain.soil_layers.is_empty() {
                self.scene.add_material(terrain.material.clone())
            } else {
                let soil_material = self.build_diffuse_material(
                    self.scene.objects[terrain.object_index].name.clone(),
                    Vec3::ONE,
                    "soil",
                );
                self.atmosphere.haze = terrain.haze;
                self.add_pbr_material(soil_material)
            };
            self.group.parts.push(Part {
                shape: terrain.build_mesh().into(),
                material,
                object: terrain.object_index,
            });
        }
    }
}
