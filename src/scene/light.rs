//! Light sources. At normal incidence and before falloff, a light of color 1 gives a white diffuse surface a
//! radiance of 1.

use std::f32::consts::PI;

use glam::{Affine3A, Vec3};

/// A point, spot, rectangular or directional light.
#[derive(Clone, Debug, PartialEq)]
pub struct Lamp {
    /// The name shown in cost reports and in the viewer.
    pub name: String,
    /// The RGB intensity. At normal incidence and before falloff, 1 gives a white diffuse surface a radiance
    /// of 1. For a rectangle it is the emitted radiance.
    pub color: Vec3,
    /// The light's type and its position or direction.
    pub emitter: Emitter,
    /// The radius of a point light, or the angular radius of a directional light in radians. It softens
    /// shadows when there is more than one sample per pixel. For a rectangle it only widens highlights.
    pub radius: f32,
    /// What the light belongs to.
    pub role: LightRole,
}

/// What a light belongs to. The path integrator ignores a proxy, and samples what it stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LightRole {
    /// One of the scene's own lights.
    Scene,
    /// The sun of a sky or the key light of the studio, which the view options turn with the environment.
    Environment,
    /// The sun that was extracted from an environment map. It turns with the environment too.
    EnvironmentProxy,
    /// Stands in for an emissive surface.
    EmissionProxy,
}

/// The geometry of a light, in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Emitter {
    /// A light at infinite distance.
    Directional {
        /// The unit direction toward the light.
        to_light: Vec3,
    },
    /// A point light, or a spot light if it has a `spot_cone`.
    Point {
        /// The light's center.
        position: Vec3,
        /// The attenuation with distance.
        falloff: Falloff,
        /// The distance at which the intensity has smoothly faded to 0; `None` is unlimited.
        range: Option<f32>,
        /// The cone to which emission is limited.
        spot_cone: Option<SpotCone>,
    },
    /// A diffuse area light, which shines to the side of the cross product of its `half_edges`.
    Rectangle {
        /// The light's center.
        center: Vec3,
        /// The vectors from the center to the midpoints of two adjacent edges.
        half_edges: [Vec3; 2],
    },
}

/// How a point light's intensity decreases with distance.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Falloff {
    /// The intensity is constant.
    None,
    /// The intensity halves over each multiple of this distance.
    Exponential(f32),
    /// The intensity is divided by the squared distance.
    InverseSquare,
}

/// The cone of a spot light, as in glTF's `KHR_lights_punctual`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpotCone {
    /// The cone's axis, of unit length, pointing away from the light.
    pub direction: Vec3,
    /// The angle from the axis at which the intensity starts to fade, in radians.
    pub inner_angle: f32,
    /// The angle from the axis at which the intensity reaches 0, in radians.
    pub outer_angle: f32,
}

impl Lamp {
    /// Creates a directional light with hard shadows. `to_light` need not be normalized.
    pub fn sun(name: impl Into<String>, to_light: Vec3, color: Vec3) -> Self {
        let emitter = Emitter::Directional { to_light: to_light.normalize_or(Vec3::Z) };
        Self { name: name.into(), color, emitter, radius: 0.0, role: LightRole::Scene }
    }

    /// Creates a point light with hard shadows and unlimited range.
    pub fn point(name: impl Into<String>, position: Vec3, color: Vec3, falloff: Falloff) -> Self {
        let emitter = Emitter::Point { position, falloff, range: None, spot_cone: None };
        Self { name: name.into(), color, emitter, radius: 0.0, role: LightRole::Scene }
    }

    /// Creates an area light that no ray can hit; see [`Emitter::Rectangle`].
    pub fn rectangle(name: impl Into<String>, center: Vec3, half_edges: [Vec3; 2], radiance: Vec3) -> Self {
        let radius = (4.0 * half_edges[0].cross(half_edges[1]).length() / PI).sqrt();
        let emitter = Emitter::Rectangle { center, half_edges };
        Self { name: name.into(), color: radiance, emitter, radius, role: LightRole::Scene }
    }

    /// Whether reflection rays find an emissive surface that coincides with the light.
    pub(crate) fn is_reflected(&self) -> bool {
        self.role == LightRole::EmissionProxy && matches!(self.emitter, Emitter::Rectangle { .. })
    }
}

impl LightRole {
    pub(crate) fn is_proxy(self) -> bool {
        matches!(self, Self::EnvironmentProxy | Self::EmissionProxy)
    }

    pub(crate) fn belongs_to_environment(self) -> bool {
        matches!(self, Self::Environment | Self::EnvironmentProxy)
    }
}

impl Emitter {
    /// Transforms positions and directions. Ranges and cone angles are not scaled.
    pub(crate) fn transformed(mut self, transform: Affine3A) -> Self {
        let transform_direction = |direction| transform.transform_vector3(direction).normalize_or(direction);
        match &mut self {
            Self::Directional { to_light } => *to_light = transform_direction(*to_light),
            Self::Point { position, spot_cone, .. } => {
                *position = transform.transform_point3(*position);
                if let Some(spot_cone) = spot_cone {
                    spot_cone.direction = transform_direction(spot_cone.direction);
                }
            }
            Self::Rectangle { center, half_edges } => {
                *center = transform.transform_point3(*center);
                *half_edges = half_edges.map(|half_edge| transform.transform_vector3(half_edge));
                // A reflection would otherwise reverse the cross product.
                half_edges[0] *= transform.matrix3.determinant().signum();
            }
        }
        self
    }
}

impl SpotCone {
    /// The angular attenuation is the square of `cosine * scale + offset` clamped to 0..=1.
    pub(crate) fn compute_scale_and_offset(&self) -> (f32, f32) {
        // glTF's minimum of 0.001 would dim the center of a cone that is narrower than 5 degrees.
        let min_fade = ((1.0 - self.outer_angle.cos()) / 2.0).clamp(1e-6, 0.001);
        let scale = 1.0 / (self.inner_angle.cos() - self.outer_angle.cos()).max(min_fade);
        (scale, -self.outer_angle.cos() * scale)
    }
}
