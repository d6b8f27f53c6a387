//! Ray tracing in a maze's grid. The CPU counterpart of `shaders/raytrace/shape/grid.wgsl`.

use glam::{DVec2, DVec3, IVec2, Vec3};

use super::{MediumInterface, PathState, SurfaceInteraction, TracedRay, WhittedIntegrator};
use crate::frame::AttributionKey;
use crate::geometry::OpacityClass;
use crate::geometry::constants::{GLASS_DEPTH_BIAS, SPRITE_DEPTH_BIAS, STREAM_CONTINUED};
use crate::geometry::grid_traversal::{self, CellVisit, FACE_INWARD_NORMALS, GridRay, get_panel_normal};
use crate::scene::grid::{Block, MIRROR_FRAME_WIDTH};
use crate::scene::shape::{Intersection, Ray, SurfaceGeometry};
use crate::scene::{AlphaMode, GridShape, MaterialKind};

#[derive(Clone, Copy)]
pub(crate) struct GridSurface {
    t: f64,
    material: usize,
    /// In grid coordinates, the direction along which the texture is unmirrored; `None` for a horizontal
    /// surface.
    wall_normal: Option<DVec2>,
    uv: DVec2,
    cell: IVec2,
    is_sprite: bool,
}

/// The state of one ray's traversal of the grid.
#[derive(Clone, Copy)]
struct GridTraversal<'a> {
    shape: &'a GridShape,
    ray: Ray,
    grid_ray: GridRay,
    /// The normal of the sprite billboards for this ray.
    sprite_normal: DVec2,
    /// The range of `t` in which the ray is between the floor and ceiling planes.
    slab_interval: [f64; 2],
}

impl<'a> GridTraversal<'a> {
    fn new(shape: &'a GridShape, ray: Ray, is_camera_ray: bool) -> Self {
        let world_to_grid = |position: DVec3| DVec2::new(position.x, -position.y);
        let grid_ray = GridRay { origin: world_to_grid(ray.origin), direction: world_to_grid(ray.direction) };
        let sprite_normal = if is_camera_ray {
            shape.camera_forward.as_dvec2()
        } else {
            grid_ray.direction.normalize_or(DVec2::X)
        };
        let direction_z = if ray.direction.z.abs() < 1e-20 { 1e-20 } else { ray.direction.z };
        let [t_floor, t_ceiling] = [0.0, 1.0].map(|height| (height - ray.origin.z) / direction_z);
        Self {
            shape,
            ray,
            grid_ray,
            sprite_normal,
            slab_interval: [t_floor.min(t_ceiling), t_floor.max(t_ceiling)],
        }
    }

    fn compute_fog_transmittance(&self, t_near: f64, t_far: f64) -> f32 {
        (-self.shape.fog_density
            * (t_far.min(self.slab_interval[1]) - t_near.max(self.slab_interval[0])).max(0.0) as f32)
            .exp2()
    }

    /// For each cell crossed before `t_max`, its surfaces in order of distance.
    fn iter_cell_surfaces(self, t_max: f64) -> impl Iterator<Item = impl Iterator<Item = GridSurface>> {
        let (t_start, t_end) = (self.slab_interval[0].max(0.0), t_max.min(self.slab_interval[1]));
        let visits = grid_traversal::traverse_grid(&self.shape.grid, self.grid_ray, t_start)
            .take_while(move |visit| visit.t_enter < t_end);
        visits.map(move |visit| {
            let [block, glass] = self.intersect_block(&visit);
            let mut surfaces =
                [glass, block, self.intersect_sprite(&visit), self.intersect_floor_or_ceiling(&visit)];
            let get_distance = |surface: &Option<GridSurface>| surface.map_or(0.0, |surface| surface.t);
            surfaces.sort_by(|left, right| get_distance(left).total_cmp(&get_distance(right)));
            surfaces.into_iter().flatten().filter(move |surface| (t_start..=t_end).contains(&surface.t))
        })
    }

    fn build_vertical_surface(
        &self,
        visit: &CellVisit,
        intersection: grid_traversal::WallIntersection,
        wall_normal: DVec2,
        material: usize,
    ) -> GridSurface {
        let uv = DVec2::new(intersection.u, 1.0 - self.ray.at(intersection.distance).z);
        GridSurface {
            t: intersection.distance,
            material,
            wall_normal: Some(wall_normal),
            uv,
            cell: visit.cell,
            is_sprite: false,
        }
    }

    fn build_horizontal_surface(&self, visit: &CellVisit, t: f64, texture_index: u16) -> GridSurface {
        let uv = self.grid_ray.origin + self.grid_ray.direction * t - visit.cell.as_dvec2();
        GridSurface {
            t,
            material: MaterialKind::Opaque.material_index(texture_index),
            wall_normal: None,
            uv,
            cell: visit.cell,
            is_sprite: false,
        }
    }

    /// Returns the wall or panel, and the reflective coating of a glass pane.
    fn intersect_block(&self, visit: &CellVisit) -> [Option<GridSurface>; 2] {
        let intersect_panel = |texture_index, axis, open_fraction| {
            let wall_normal = get_panel_normal(axis);
            Some(self.build_vertical_surface(
                visit,
                visit.intersect_center_plane(wall_normal, open_fraction)?,
                wall_normal,
                MaterialKind::Cutout.material_index(texture_index),
            ))
        };
        match visit.tile.block {
            Block::Empty => [None, None],
            Block::Wall { faces, is_mirror } => [self.intersect_wall(visit, faces, is_mirror), None],
            Block::Door { texture_index, axis, open_fraction, .. } => {
                [intersect_panel(texture_index, axis, open_fraction), None]
            }
            Block::Pane { texture_index, axis, is_glass } => {
                let to_glass_surface = |pane: GridSurface| GridSurface {
                    t: pane.t * GLASS_DEPTH_BIAS,
                    material: GridShape::GLASS_MATERIAL,
                    ..pane
                };
                let pane = intersect_panel(texture_index, axis, 0.0);
                [pane, pane.filter(|_| is_glass).map(to_glass_surface)]
            }
        }
    }

    fn intersect_wall(&self, visit: &CellVisit, faces: [u16; 4], is_mirror: bool) -> Option<GridSurface> {
        let Some(face) = visit.entry_face else {
            return (self.slab_interval[0] > 0.0)
                .then(|| self.build_horizontal_surface(visit, self.slab_interval[0], faces[0]));
        };
        let wall = self.build_vertical_surface(
            visit,
            visit.intersect_wall(face),
            FACE_INWARD_NORMALS[face],
            MaterialKind::Opaque.material_index(faces[face]),
        );
        let is_mirror_hit =
            is_mirror && (wall.uv - 0.5).abs().max_element() < f64::from(0.5 - MIRROR_FRAME_WIDTH);
        Some(if is_mirror_hit { GridSurface { material: GridShape::MIRROR_MATERIAL, ..wall } } else { wall })
    }

    fn intersect_sprite(&self, visit: &CellVisit) -> Option<GridSurface> {
        let material_kind =
            if visit.tile.is_emissive() { MaterialKind::Emissive } else { MaterialKind::Cutout };
        let material = material_kind.material_index(visit.tile.visible_sprite()?);
        let sprite = self.build_vertical_surface(
            visit,
            visit.intersect_center_plane(self.sprite_normal, 0.0)?,
            self.sprite_normal,
            material,
        );
        Some(GridSurface { t: sprite.t * SPRITE_DEPTH_BIAS, is_sprite: true, ..sprite })
    }

    /// Returns a surface only if the ray leaves `slab_interval` in this cell.
    fn intersect_floor_or_ceiling(&self, visit: &CellVisit) -> Option<GridSurface> {
        let is_upward = self.ray.direction.z >= 0.0;
        let texture_index = if is_upward {
            visit.tile.ceiling.filter(|_| self.shape.has_ceilings)?
        } else {
            visit.tile.floor
        };
        (visit.t_exit >= self.slab_interval[1])
            .then(|| self.build_horizontal_surface(visit, self.slab_interval[1], texture_index))
    }
}

impl<'a> WhittedIntegrator<'a> {
    pub(super) fn trace_grid(
        &mut self,
        shape: &GridShape,
        mut traced_ray: TracedRay,
        mut path: PathState,
    ) -> Vec3 {
        let ray = traced_ray.ray;
        let traversal = GridTraversal::new(shape, ray, path.depth == 1);
        let (mut radiance, mut previous_t) = (Vec3::ZERO, 0.0);
        let mut integrate_fog = |t: f64, throughput: &mut Vec3| {
            let previous_throughput = *throughput;
            *throughput *= traversal.compute_fog_transmittance(std::mem::replace(&mut previous_t, t), t);
            (previous_throughput - *throughput) * shape.fog_color
        };
        for surfaces in traversal.iter_cell_surfaces(f64::INFINITY) {
            self.count_grid_step();
            for surface in surfaces {
                if self.is_path_traced && self.is_shaded_sprite(&surface) {
                    continue;
                }
                let cone_width = path.cone_width + self.spread_angle * surface.t;
                let interaction = self.build_grid_interaction(&surface, &ray, cone_width);
                let coverage = interaction.compute_coverage(&mut self.counters.work.alpha_lookups);
                self.attribute_cost(&surface);
                if coverage > 0.0 {
                    self.counters.rays.primary_hits |= u64::from(path.depth == 1);
                    radiance += integrate_fog(surface.t, &mut path.throughput);
                    let hit = (surface.t, AttributionKey::from_grid_material(surface.material));
                    self.counters.cost_recorder.record_ray(&mut traced_ray, path.throughput, Some(hit));
                    self.shaded_surface = Some(surface);
                    let coverage = self.sample_coverage(coverage, path.sampler);
                    radiance += self.shade_hit(
                        &ray,
                        &interaction,
                        None,
                        MediumInterface::default(),
                        PathState { cone_width, ..path }.scale(coverage),
                    );
                    path = path.scale(1.0 - coverage);
                    if coverage == 1.0 || path.throughput.max_element() < self.throughput_cutoff {
                        return radiance;
                    }
                    path.sampler = path.sampler.derive_seed(STREAM_CONTINUED);
                }
                self.counters.work.continued += 1;
                self.attribute_cost(&surface);
            }
        }
        self.counters.cost_recorder.record_ray(&mut traced_ray, path.throughput, None);
        radiance
            + integrate_fog(f64::INFINITY, &mut path.throughput)
            + self.shade_miss(&ray, &path, self.sample_background(ray.direction, path.environment_blur))
    }

    /// Every surface along a primary ray, nearest first. `cone_width` is that at the ray's origin.
    pub(super) fn iter_grid_interactions(
        &self,
        shape: &GridShape,
        ray: Ray,
        cone_width: f64,
    ) -> impl Iterator<Item = SurfaceInteraction<'a>> {
        GridTraversal::new(shape, ray, true).iter_cell_surfaces(f64::INFINITY).flatten().map(move |surface| {
            self.build_grid_interaction(&surface, &ray, cone_width + self.spread_angle * surface.t)
        })
    }

    pub(super) fn is_light_potentially_visible(&self, light_index: usize) -> bool {
        if let Some(sector) = self.sector {
            return sector.lights.contains(&(light_index as u32));
        }
        self.tracer.light_culling.as_ref().zip(self.shaded_surface).is_none_or(
            |(light_culling, shaded_surface)| light_culling.can_illuminate(shaded_surface.cell, light_index),
        )
    }

    /// A sprite faces each ray, so a ray that starts on one would hit it again.
    fn is_shaded_sprite(&self, surface: &GridSurface) -> bool {
        surface.is_sprite
            && self.shaded_surface.is_some_and(|shaded| shaded.is_sprite && shaded.cell == surface.cell)
    }

    pub(super) fn trace_grid_shadow_ray(&mut self, shape: &GridShape, ray: &Ray, light_distance: f64) -> f32 {
        let mut transmittance = 1.0;
        // A light in a panel's cell lies on the panel, and is not occluded by it.
        for surfaces in GridTraversal::new(shape, *ray, false).iter_cell_surfaces(0.999 * light_distance) {
            self.count_grid_step();
            for surface in surfaces {
                if self.is_shaded_sprite(&surface) || !self.scene.materials[surface.material].casts_shadow {
                    continue;
                }
                transmittance *= 1.0
                    - self
                        .build_grid_interaction(&surface, ray, 0.0)
                        .compute_coverage(&mut self.counters.work.alpha_lookups);
                if transmittance == 0.0 {
                    self.attribute_cost(&surface);
                    self.counters.cost_recorder.occluder =
                        Some((surface.t, AttributionKey::from_grid_material(surface.material)));
                    return 0.0;
                }
                self.counters.work.continued += 1;
                self.attribute_cost(&surface);
            }
        }
        transmittance
    }

    fn count_grid_step(&mut self) {
        self.counters.work.grid_steps += 1;
        self.counters.cost_recorder.attribute_cost(&self.counters.work, || AttributionKey {
            material: None,
            ..AttributionKey::from_grid_material(0)
        });
    }

    fn attribute_cost(&mut self, surface: &GridSurface) {
        self.counters
            .cost_recorder
            .attribute_cost(&self.counters.work, || AttributionKey::from_grid_material(surface.material));
    }

    fn build_grid_interaction(
        &self,
        surface: &GridSurface,
        ray: &Ray,
        cone_width: f64,
    ) -> SurfaceInteraction<'a> {
        let (normal, uv_gradients) = match surface.wall_normal {
            Some(wall_normal) => (
                DVec3::new(wall_normal.x, -wall_normal.y, 0.0),
                [DVec3::new(-wall_normal.y, -wall_normal.x, 0.0), DVec3::NEG_Z],
            ),
            None => (DVec3::Z, [DVec3::X, DVec3::NEG_Y]),
        };
        let geometry = SurfaceGeometry::from_normal_and_uv(
            normal * -normal.dot(ray.direction).signum(),
            surface.uv,
            uv_gradients,
            1.0,
        );
        let material = &self.scene.materials[surface.material];
        let opacity_class = if material.alpha_mode == AlphaMode::Opaque {
            OpacityClass::Opaque
        } else {
            OpacityClass::Blended
        };
        SurfaceInteraction::from_geometry(
            Intersection { t: surface.t, is_front_face: true },
            material,
            opacity_class,
            geometry,
            ray,
            cone_width,
            self.is_linear,
        )
    }
}
