//! The built-in environment: soft boxes in front of a neutral gray backdrop, and a key light.
//!
//! In its map the default camera is toward +x, so positive azimuths are on the right of the image. A white
//! surface that faces the camera has a radiance of about 1.

use std::sync::{Arc, OnceLock};

use glam::{Mat3, Vec2, Vec3};

use crate::procedural::value_noise::smoothstep;
use crate::scene::{Environment, EnvironmentMap, Lamp, LightRole, Scene};

const MAP_WIDTH: u32 = 512;
const BACKDROP_WIDTH: u32 = 128;
/// The azimuth and elevation, in degrees.
const KEY_LIGHT_ANGLES: [f32; 2] = [-50.0, 42.0];
const KEY_LIGHT_COLOR: Vec3 = Vec3::new(0.68, 0.67, 0.655);
/// In radians.
const KEY_LIGHT_RADIUS: f32 = 0.08;

/// A rectangular light at infinite distance.
struct SoftBox {
    /// The azimuth and elevation of its center, in degrees.
    angles: [f32; 2],
    /// The angles that its width and height subtend, in degrees.
    size: [f32; 2],
    /// At its center.
    radiance: f32,
    /// The fraction of its half size over which its edge fades.
    softness: f32,
}

const SOFT_BOXES: [SoftBox; 6] = [
    // Key, fill and overhead.
    SoftBox { angles: [-56.0, 26.0], size: [32.0, 46.0], radiance: 3.9, softness: 0.12 },
    SoftBox { angles: [58.0, 12.0], size: [22.0, 50.0], radiance: 2.1, softness: 0.15 },
    SoftBox { angles: [180.0, 70.0], size: [50.0, 40.0], radiance: 1.8, softness: 0.12 },
    // Strips that outline dark and transparent models.
    SoftBox { angles: [136.0, 12.0], size: [14.0, 64.0], radiance: 3.2, softness: 0.35 },
    SoftBox { angles: [-128.0, 12.0], size: [14.0, 64.0], radiance: 2.4, softness: 0.35 },
    // A reflector below the camera, which the upright sides of a metal model mirror.
    SoftBox { angles: [-15.0, -20.0], size: [140.0, 70.0], radiance: 0.42, softness: 0.9 },
];

/// Lights `scene` with the studio's soft boxes, turned toward its camera.
pub(super) fn add_environment(scene: &mut Scene) {
    static STUDIO: OnceLock<Arc<Environment>> = OnceLock::new();
    scene.environment = Some(Environment::get_or_build(&STUDIO, build_environment));
    let to_camera = scene.compute_environment_from_world() * (scene.camera.eye - scene.camera.look_at);
    scene.environment_rotation += to_camera.y.atan2(to_camera.x).to_degrees();
}

/// Adds the light that casts shadows at one sample per pixel. It is not in the map, so it can move on its own.
/// For a camera that looks up at the model, it is below the horizon.
pub(super) fn add_key_light(scene: &mut Scene) {
    let is_camera_below = (scene.camera.eye - scene.camera.look_at).normalize_or_zero().dot(scene.up) < -0.1;
    let [azimuth, elevation] = KEY_LIGHT_ANGLES;
    let to_light = compute_basis([azimuth, if is_camera_below { -elevation } else { elevation }]).x_axis;
    let to_light = scene.compute_environment_from_world().transpose() * to_light;
    let light = Lamp::sun("Sun", to_light, KEY_LIGHT_COLOR);
    scene.lamps.push(Lamp { radius: KEY_LIGHT_RADIUS, role: LightRole::Environment, ..light });
}

fn build_environment() -> Environment {
    let soft_boxes: Vec<_> = SOFT_BOXES.iter().map(SoftBox::to_radiance_function).collect();
    let map = EnvironmentMap::from_fn(MAP_WIDTH, |direction| {
        compute_backdrop(direction) + soft_boxes.iter().map(|soft_box| soft_box(direction)).sum::<f32>()
    });
    Environment::from_smooth_map(map)
        .with_backdrop(&EnvironmentMap::from_fn(BACKDROP_WIDTH, compute_backdrop))
}

/// A gray that contrasts with both dark and white models, and is brightest behind the model.
fn compute_backdrop(direction: Vec3) -> Vec3 {
    let glow = smoothstep(0.7, 1.0, direction.dot(Vec3::new(-0.98, 0.0, -0.2))).powi(2);
    Vec3::new(0.985, 0.995, 1.02) * (0.095 + 0.055 * smoothstep(-0.8, 0.1, direction.z) + 0.1 * glow)
}

impl SoftBox {
    fn to_radiance_function(&self) -> impl Fn(Vec3) -> f32 {
        let box_from_map = compute_basis(self.angles).transpose();
        let half_size = Vec2::from(self.size).map(|degrees| (degrees.to_radians() / 2.0).tan());
        move |direction| {
            let local = box_from_map * direction;
            let position = Vec2::new(local.y, local.z).abs() / (half_size * local.x);
            if local.x <= 0.0 || position.max_element() >= 1.0 {
                return 0.0;
            }
            let edge_fade = position.map(|offset| smoothstep(1.0, 1.0 - self.softness, offset));
            // A diffuser is brightest in front of its lamp.
            self.radiance * edge_fade.element_product() * (1.0 - 0.3 * position.length_squared())
        }
    }
}

/// The columns are the direction of this azimuth and elevation in degrees, and the horizontal and vertical tangent.
fn compute_basis([azimuth, elevation]: [f32; 2]) -> Mat3 {
    Mat3::from_rotation_z(azimuth.to_radians()) * Mat3::from_rotation_y(-elevation.to_radians())
}
