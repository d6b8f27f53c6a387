//! The lighting and the sky of a Doom map. The CPU counterpart of `shaders/raytrace/sectors.wgsl`.

use glam::{DVec2, DVec3, FloatExt, Vec3};

use super::WhittedIntegrator;
use crate::geometry::constants::{
    AXIS_TOLERANCE, BOUNCE_BASE, DIMINISHING_DISTANCE, MAX_WALL_PROXIMITY, MIN_SKY_COSINE,
    SKY_COLUMNS_PER_RADIAN, SKY_FADE_ROWS, SKY_HORIZON_ROW, SKY_ROWS_PER_SLOPE,
};
use crate::reference::raytrace::bvh::Hit;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::texture::sample_color;
use crate::scene::shape::Ray;
use crate::scene::{SectorAmbient, SectorLights, linear_from_srgb};

/// The lighting at the last shaded hit.
#[derive(Clone, Copy)]
pub(super) struct SectorState<'a> {
    pub ambient: SectorAmbient,
    /// The indices of the lamps that may be in range.
    pub lights: &'a [u32],
}

fn get_sector_value<Value: Copy>(values: &[Value], object: usize) -> Value {
    values[object.min(values.len() - 1)]
}

impl<'a> WhittedIntegrator<'a> {
    fn find_sprite_object(&self, hit: &Hit) -> Option<usize> {
        self.scene.instances[hit.instance.instance_index].object
    }

    pub(super) fn find_sector_state(&self, hit: &Hit, ray: &Ray) -> Option<SectorState<'a>> {
        let SectorLights::Ambient(sectors) = &self.scene.sector_lighting.as_ref()?.model else { return None };
        let position = ray.at(hit.intersection.t).truncate().as_vec2();
        Some(SectorState {
            ambient: get_sector_value(sectors, self.find_sprite_object(hit).unwrap_or(hit.part.object)),
            lights: self.tracer.light_grid.as_ref()?.find_lights(position, self.scene.lamps.len()),
        })
    }

    pub(super) fn get_ambient_radiance(&self) -> Vec3 {
        self.sector.map_or(self.scene.ambient, |sector| sector.ambient.radiance)
    }

    /// Doom's shading, interpolated between its 32 colormaps. `None` if the scene has other lighting.
    pub(super) fn compute_diminished_color(
        &self,
        interaction: &SurfaceInteraction,
        hit: &Hit,
        direction: DVec3,
    ) -> Option<Vec3> {
        let SectorLights::Diminished(levels) = &self.scene.sector_lighting.as_ref()?.model else {
            return None;
        };
        if interaction.material.surface.is_unlit() {
            return Some(interaction.compute_base_color());
        }
        let (sprite_object, normal) =
            (self.find_sprite_object(hit), interaction.geometry.geometric_normal.abs().as_vec3());
        let contrast = match sprite_object {
            Some(_) => 0.0,
            None => f32::from(normal.y < AXIS_TOLERANCE) - f32::from(normal.x < AXIS_TOLERANCE),
        };
        let level = f32::from(get_sector_value(levels, sprite_object.unwrap_or(hit.part.object))) + contrast;
        let depth = self.near_plane + (hit.intersection.t * direction.dot(self.view_axis)) as f32;
        let max_proximity = if normal.z > 0.5 { f32::MAX } else { MAX_WALL_PROXIMITY };
        let proximity = (DIMINISHING_DISTANCE / depth - 0.5).clamp(0.0, max_proximity);
        let colormap = (4.0 * (15.0 - level.clamp(0.0, 15.0)) - proximity).clamp(0.0, 31.0);
        Some(interaction.compute_base_color() * (1.0 - colormap / 32.0))
    }

    /// What a surface at `distance` sends along a path's first bounce. Near surfaces occlude ambient light.
    pub(super) fn compute_bounced_ambient(&self, distance: f64) -> Vec3 {
        let visibility = (distance as f32 / self.scene.occlusion_distance.max(1.0)).min(1.0);
        self.get_ambient_radiance() * BOUNCE_BASE.lerp(1.0, visibility)
    }

    pub(super) fn is_sky_hit(&self, hit: &Hit) -> bool {
        self.scene.sector_lighting.as_ref().is_some_and(|lighting| lighting.sky_material == hit.part.material)
    }

    pub(super) fn compute_sector_sky(&self, direction: DVec3) -> Option<Vec3> {
        let material = &self.scene.materials[self.scene.sector_lighting.as_ref()?.sky_material];
        let (binding, horizontal) = (material.color_map.as_ref()?, direction.truncate());
        let min_depth = (f64::from(MIN_SKY_COSINE) * horizontal.length()).max(1e-6);
        let depth = horizontal.dot(self.view_axis.truncate().normalize_or_zero()).max(min_depth);
        let row = f64::from(SKY_HORIZON_ROW) - f64::from(SKY_ROWS_PER_SLOPE) * direction.z / depth;
        let texel = DVec2::new(horizontal.to_angle() * f64::from(SKY_COLUMNS_PER_RADIAN), row);
        let color = sample_color(material, binding, texel, 0.0);
        let excess = (-row).max(row - f64::from(binding.texture.image().height())) as f32;
        let color = if self.is_linear { linear_from_srgb(color) } else { color };
        Some(color.lerp(self.scene.background, (excess / SKY_FADE_ROWS).clamp(0.0, 1.0)))
    }
}
