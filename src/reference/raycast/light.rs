//! Reads the light grid. The CPU counterpart of `shaders/raycast/light.wgsl`.

use glam::{DVec2, Vec2, Vec3};

use super::{ColumnHit, View};
use crate::geometry::grid_traversal::FACE_INWARD_NORMALS;
use crate::maze::lighting::{
    EMISSIVE_BRIGHTNESS, EXPOSURE, Orientation, PATCHES_PER_SIDE, WALL_SAMPLE_HEIGHTS,
};

impl View<'_> {
    /// The factor on the texture color of `hit` at `height`.
    pub(super) fn compute_wall_brightness(&self, hit: &ColumnHit, direction: Vec2, height: f32) -> Vec3 {
        let Some(light_grid) = self.light_grid else { return Vec3::splat(hit.brightness) };
        if hit.is_emissive {
            return Vec3::splat(EMISSIVE_BRIGHTNESS);
        }
        let offset = direction.as_dvec2() * hit.intersection.distance;
        let from_center = self.camera.eye.as_dvec2() + offset - hit.cell.as_dvec2() - 0.5;
        let compute_light = |height_index: usize| {
            // A sprite is between two faces, whose weights sum to 1.
            let weigh_face = |(face, normal): (usize, DVec2)| {
                let u = from_center.dot(normal.perp()) as f32 + 0.5;
                let weight = normal.dot(hit.inward_normal).max(0.0).powi(2) as f32;
                light_grid.get_cell(hit.cell).interpolate_face(face, height_index, u) * weight
            };
            light_grid.complete_light(
                FACE_INWARD_NORMALS.into_iter().enumerate().map(weigh_face).sum(),
                Orientation::Vertical,
                self.camera.eye,
                offset.as_vec2().extend(WALL_SAMPLE_HEIGHTS[height_index] - self.camera.eye_height),
                -hit.inward_normal.as_vec2().extend(0.0),
            )
        };
        let lagrange_weights = [
            (2.0 * height - 1.0) * (height - 1.0),
            4.0 * height * (1.0 - height),
            height * (2.0 * height - 1.0),
        ];
        EXPOSURE * (0..3).map(|index| compute_light(index) * lagrange_weights[index]).sum::<Vec3>()
    }

    /// The factor on the texture color of the floor or ceiling at `position`, which is at `depth` along `direction`.
    /// It is linear between the two points at which the column's ray crosses the border of the patch.
    pub(super) fn compute_plane_brightness(
        &self,
        position: DVec2,
        direction: Vec2,
        is_ceiling: bool,
        depth: f32,
    ) -> Vec3 {
        let Some(light_grid) = self.light_grid else { return Vec3::ONE };
        let (orientation, height, normal) = if is_ceiling {
            (Orientation::Ceiling, 1.0, Vec3::NEG_Z)
        } else {
            (Orientation::Floor, 0.0, Vec3::Z)
        };
        let in_patches = position.fract_gl() * f64::from(PATCHES_PER_SIDE);
        let patch = in_patches.floor().min(DVec2::splat(f64::from(PATCHES_PER_SIDE - 1)));
        let patches_per_depth = direction.as_dvec2() * f64::from(PATCHES_PER_SIDE);
        let inverse_direction =
            patches_per_depth.map(|step| if step.abs() < 1e-20 { 1e20 } else { 1.0 / step });
        let [low, high] = [patch, patch + 1.0].map(|border| (border - in_patches) * inverse_direction);
        let (t_entry, t_exit) = (low.min(high).max_element(), low.max(high).min_element());
        let [entry_light, exit_light] = [t_entry, t_exit].map(|t| {
            let sampled_light = light_grid.get_cell(position.floor().as_ivec2()).interpolate_plane(
                is_ceiling,
                patch.as_vec2(),
                (in_patches + patches_per_depth * t).as_vec2(),
            );
            let offset = (direction * (depth + t as f32)).extend(height - self.camera.eye_height);
            light_grid.complete_light(sampled_light, orientation, self.camera.eye, offset, normal)
        });
        EXPOSURE * entry_light.lerp(exit_light, (-t_entry / (t_exit - t_entry).max(1e-9)) as f32)
    }
}
