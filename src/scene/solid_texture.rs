//! Procedural textures that fill space, and so need no UV coordinates.

use glam::{Affine3A, Vec3};

/// A color pattern and bumps that are functions of the position in object space, so they follow an instance's
/// transform. The default has no effect.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SolidTexture {
    /// Multiplies the base color, the emission and the color of diffuse transmission.
    pub pattern: Option<Pattern>,
    /// Perturbs the shading normal.
    pub bumps: Option<Bumps>,
    /// Positions the pattern and the bumps in the geometry's object space.
    pub texture_from_object: Affine3A,
}

/// A blend of two colors.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pattern {
    /// How the blend varies with position.
    pub kind: PatternKind,
    /// In the color space of [`Material::color`](super::Material::color).
    pub colors: [Vec3; 2],
    /// The edge length of a cell, or the mean distance between veins or rings; greater than 0.
    pub size: f32,
}

/// The kinds of [`Pattern`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PatternKind {
    /// Cubic cells. The one from the origin to (size, size, size) has the first color. A face on the boundary
    /// between two cells shows the one behind its front side.
    Checker,
    /// Stone of the first color, with veins of the second.
    Marble,
    /// Earlywood of the first color and latewood of the second. The grain runs along x.
    Wood,
}

/// The relief of a noise function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bumps {
    /// Roughly the mean slope of the relief.
    pub slope: f32,
    /// The width of a bump; greater than 0.
    pub size: f32,
}

impl SolidTexture {
    pub(crate) fn has_effect(&self) -> bool {
        self.pattern.is_some() || self.bumps.is_some()
    }
}
