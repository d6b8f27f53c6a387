//! The lighting and the sky of a Doom map, whose objects are its sectors.

use glam::{Mat3A, Vec3, Vec3A};

use super::{Camera, Scene};

/// Gives each object of a scene its own light. [`doom::SceneBuilder`](crate::doom::SceneBuilder) creates it.
///
/// In such a scene, an instance that has its own object is a sprite, and shadow rays cull the same faces as
/// other rays, because a map is a set of rooms without an outside.
#[derive(Clone, Debug)]
pub struct SectorLighting {
    pub(crate) model: SectorLights,
    /// A ray that hits this material misses. Its color map is the sky, which fades into [`Scene::background`]
    /// above and below.
    pub(crate) sky_material: usize,
}

/// One value per object; never empty. Further objects take the last.
#[derive(Clone, Debug)]
pub(crate) enum SectorLights {
    /// Light levels from 0 to 15, which diminish with distance and replace all other lighting.
    Diminished(Vec<u8>),
    /// Added to the light of the scene's lamps.
    Ambient(Vec<SectorAmbient>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SectorAmbient {
    /// Replaces [`Scene::ambient`].
    pub radiance: Vec3,
    /// Multiplies the emission of the object's materials.
    pub emission_scale: f32,
}

impl SectorLighting {
    pub(crate) fn is_diminished(&self) -> bool {
        matches!(self.model, SectorLights::Diminished(_))
    }
}

impl Scene {
    /// Turns the sprites, if any, parallel to the image plane of `camera`. Their x axis points right.
    pub(crate) fn orient_sprites(&mut self, camera: &Camera) {
        if self.sector_lighting.is_some() {
            let right = Vec3A::from(camera.compute_basis()[0].as_vec3()).with_z(0.0).normalize_or(Vec3A::X);
            for sprite in self.instances.iter_mut().filter(|instance| instance.object.is_some()) {
                sprite.world_from_object.matrix3 = Mat3A::from_cols(right, Vec3A::Z.cross(right), Vec3A::Z);
            }
        }
    }
}
