//! The animation of a material's factors.

use super::Driver;
use crate::scene::Material;

/// How a model's clips change a [`Material`]. Renderers prepare for all its states, so that no frame recompiles a
/// kernel or rebuilds a BLAS.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialAnimation {
    pub(crate) driver: Driver<Material>,
    pub(crate) properties: AnimatedProperties,
}

/// The animated properties that renderers cannot classify by their current value.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct AnimatedProperties {
    /// The alpha, the cutoff, or the transform of the color texture.
    pub(crate) coverage: bool,
    /// Of any lobe.
    pub(crate) roughness: bool,
    /// The thickness or the attenuation.
    pub(crate) volume: bool,
}

impl MaterialAnimation {
    /// Marks a material that no clip drives, but whose alpha texture is replaced or moved from scene to scene.
    pub(crate) fn for_changing_coverage() -> Self {
        let properties = AnimatedProperties { coverage: true, ..AnimatedProperties::default() };
        Self { driver: Driver::new(|_| None), properties }
    }
}

impl Material {
    pub(crate) fn animated_properties(&self) -> AnimatedProperties {
        self.animation.as_ref().map(|animation| animation.properties).unwrap_or_default()
    }
}
