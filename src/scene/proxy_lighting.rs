//! The lighting that stands in for what the Whitted integrator cannot compute.

use glam::Vec3;

use super::{Environment, LightRole, Scene};

impl Scene {
    /// The scene with only real emitters, for the path integrator: without proxy lights and a model's ambient
    /// light, and with the sun back in its environment map. `None` if that is the scene itself.
    pub(crate) fn without_proxy_lighting(&self) -> Option<Scene> {
        let has_proxy_lights = self.lamps.iter().any(|light| light.role.is_proxy());
        if !has_proxy_lights && (self.source_model.is_none() || self.ambient == Vec3::ZERO) {
            return None;
        }
        let mut scene = self.clone();
        scene.lamps.retain(|light| !light.role.is_proxy());
        if self.lamps.iter().any(|light| light.role == LightRole::EnvironmentProxy) {
            scene.environment = self.environment.as_ref().map(Environment::restore_sun);
        }
        if let Some(model) = &self.source_model {
            scene.ambient = model.ambient;
            for (material, original) in scene.materials.iter_mut().zip(&model.materials) {
                material.casts_shadow = original.casts_shadow;
            }
        }
        Some(scene)
    }
}
