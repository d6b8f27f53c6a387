//! What the path integrator's shadow rays pass through. The CPU counterpart of
//! `shaders/raytrace/light_visibility.wgsl`, which gives the reasons.

use glam::DVec3;

use crate::geometry::bsdf_constants::MIN_ALPHA;
use crate::geometry::constants::{EMITTER_LIGHT_OFFSET, MAX_PANE_DEVIATION};
use crate::reference::raytrace::bvh::Hit;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::scene::{Material, Scene, Surface};

/// The state of one shadow ray.
pub(super) struct LightVisibility {
    is_to_lamp: bool,
    is_to_emitter: bool,
    culls_front_faces: bool,
    /// The sum of the refracting faces' normals, each scaled by its refractivity.
    deviation: DVec3,
}

impl LightVisibility {
    /// An ambient occlusion ray, which has no `light_index`, is treated like a lamp's.
    pub(super) fn new(scene: &Scene, light_index: Option<usize>) -> Self {
        let offset = light_index.map_or(0, |index| index.saturating_sub(scene.lamps.len()) as u32);
        Self {
            is_to_lamp: offset == 0,
            is_to_emitter: offset == EMITTER_LIGHT_OFFSET,
            culls_front_faces: offset == 0 && scene.sector_lighting.is_none(),
            deviation: DVec3::ZERO,
        }
    }

    /// A lamp's shadow ray travels opposite to the light, so it culls front faces instead of back faces.
    pub(super) fn is_culled(&self, Hit { material, intersection, .. }: &Hit) -> bool {
        (self.is_to_lamp && !material.casts_shadow)
            || (material.has_backface_culling() && intersection.is_front_face == self.culls_front_faces)
    }

    /// The factor by which a path's shadow ray differs from Whitted's at a surface.
    pub(super) fn cross_interface(&mut self, interaction: &SurfaceInteraction, direction: DVec3) -> f32 {
        let (material, normal) = (interaction.material, interaction.geometry.shading_normal);
        if !self.is_to_lamp {
            if !is_clear(material) || (self.is_to_emitter && material.volume().is_some()) {
                return 0.0;
            }
            self.deviation +=
                material.volume().map_or(DVec3::ZERO, |volume| normal * f64::from(volume.ior - 1.0));
        }
        let Surface::MetallicRoughness(pbr) = &material.surface else { return 1.0 };
        let f0 = ((pbr.ior - 1.0) / (pbr.ior + 1.0)).powi(2);
        1.0 - pbr.specular.factor * (f0 + (1.0 - f0) * (1.0 - normal.dot(direction).abs() as f32).powi(5))
    }

    pub(super) fn is_deflected(&self) -> bool {
        self.deviation.length() >= MAX_PANE_DEVIATION.into()
    }
}

/// Whether the material's transmission is a delta lobe about the normals that a shadow ray knows.
pub(super) fn is_clear(material: &Material) -> bool {
    let Surface::MetallicRoughness(pbr) = &material.surface else { return false };
    let is_perturbed = pbr.normal_map.is_some() || material.solid_texture.bumps.is_some();
    pbr.roughness * pbr.roughness <= MIN_ALPHA && !(is_perturbed && material.volume().is_some())
}
