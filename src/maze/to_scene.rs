//! Conversion of a maze to a scene for the ray tracer. It is cheap enough to run every frame.

use std::sync::Arc;

use glam::{DVec2, IVec2, Vec2, Vec3};

use super::lighting::{
    AMBIENT, DIFFUSE_REFLECTANCE, EMISSIVE_BRIGHTNESS, EXPOSURE, LIGHT_HALF_DISTANCE, LIGHT_HEIGHT,
    LIGHT_RANGE, SUN_DIRECTION, TORCH_COLOR,
};
use super::{Block, CellRect, Maze, MazeTexture, Pose};
use crate::procedural::value_noise::smoothstep;
use crate::scene::{
    AlphaMode, Camera, Classic, Emitter, Falloff, GridShape, Lamp, LightRole, Material, MaterialKind,
    Projection, Scene, TextureBinding, WrapMode,
};

/// Brighter than `AMBIENT`, because the overhead view has no nearby lights and large shadows.
const OVERHEAD_AMBIENT: Vec3 = Vec3::new(0.32, 0.35, 0.42);

/// With the sun and the player's light, this fills the 32-bit mask of a `LightCullingGrid`.
const MAX_LIGHTS: usize = 30;
/// In cells from the eye.
const MAX_LIGHT_DISTANCE: i32 = 18;
/// Slightly off center, so that rounding does not decide which side of a panel in the same cell is lit.
const LIGHT_CELL_OFFSET: Vec2 = Vec2::splat(0.5001);

impl Pose {
    /// Returns the camera that matches the raycaster's view. `fov` is the vertical field of view in degrees.
    pub fn to_camera(self, fov: f32) -> Camera {
        /// Large enough that rounding `look_at` does not rotate the camera, even at large coordinates.
        const LOOK_AT_DISTANCE: f32 = 4096.0;
        let pose = self.clamp_for_rendering();
        let forward = DVec2::from_angle(f64::from(pose.heading).to_radians()).as_vec2();
        Camera {
            eye: GridShape::grid_to_world(pose.position, pose.height),
            look_at: GridShape::grid_to_world(pose.position + forward * LOOK_AT_DISTANCE, pose.height),
            up: Vec3::Z,
            projection: Projection::Perspective { fov },
            shear: pose.pitch.to_radians().tan(),
            ..Camera::default()
        }
    }
}

impl Maze {
    /// Builds the scene for `camera`. It has only the lights near the eye, and no ceilings if the eye is
    /// above them.
    pub fn to_scene(&self, camera: Camera) -> Scene {
        let (eye, [right, ..]) = (GridShape::world_to_grid(camera.eye), camera.compute_basis());
        let has_ceilings = camera.eye.z < 1.0;
        let ambient = if has_ceilings { AMBIENT } else { OVERHEAD_AMBIENT };
        let maze = self.with_square_sprites();
        let shape = GridShape {
            grid: maze.grid.clone(),
            origin_cell: eye.floor().as_ivec2().clamp(IVec2::ZERO, self.grid.size()),
            camera_forward: -GridShape::world_to_grid(right.as_vec3()).normalize_or(Vec2::Y).perp(),
            has_ceilings,
            fog_color: self.fog.map_or(Vec3::ZERO, |fog| fog.color),
            fog_density: self.fog.map_or(0.0, |fog| fog.density()),
            sky: self.sky,
        };
        let is_sunlit = !has_ceilings || self.has_open_sky();
        let global_lights = [
            is_sunlit.then(|| Lamp::sun("Sun", SUN_DIRECTION, self.compute_sun_color())),
            has_ceilings.then(|| build_player_light(camera.eye, right.as_vec3())),
        ];
        let mut scene = Scene {
            title: self.title.clone(),
            camera,
            ambient,
            lamps: global_lights.into_iter().flatten().chain(self.collect_nearby_lights(eye)).collect(),
            materials: maze.build_materials(ambient),
            grid: Some(Arc::new(shape)),
            ..Scene::default()
        };
        scene.add_object("Maze", None);
        scene
    }

    /// Each light fades to zero before a nearer one replaces it, to avoid popping.
    fn collect_nearby_lights(&self, eye: Vec2) -> Vec<Lamp> {
        let eye_cell = eye.clamp(Vec2::splat(-1e6), Vec2::splat(1e6)).floor().as_ivec2();
        let find_cell_light = |cell: IVec2| {
            let tile = self.grid.get_tile(cell).filter(|tile| !matches!(tile.block, Block::Wall { .. }))?;
            Some((eye.distance(cell.as_vec2() + 0.5), cell, tile.light_color?))
        };
        let search_rect =
            CellRect::from_corners(eye_cell - MAX_LIGHT_DISTANCE, eye_cell + MAX_LIGHT_DISTANCE);
        let mut lights: Vec<_> = search_rect.cells().filter_map(find_cell_light).collect();
        lights.sort_by(|a, b| a.0.total_cmp(&b.0));
        let cutoff_distance =
            lights.get(MAX_LIGHTS).map_or(f32::MAX, |light| light.0).min(MAX_LIGHT_DISTANCE as f32);
        let faded_lights = lights.into_iter().take_while(|light| light.0 < cutoff_distance).map(
            |(distance, cell, color)| {
                let position = GridShape::grid_to_world(cell.as_vec2() + LIGHT_CELL_OFFSET, LIGHT_HEIGHT);
                let color = color * smoothstep(cutoff_distance, 0.7 * cutoff_distance, distance);
                build_point_light(format!("Lamp at {}, {}", cell.x, cell.y), position, color, LIGHT_RANGE)
            },
        );
        faded_lights.collect()
    }

    /// Returns the mirror and glass materials, then one material per texture and [`MaterialKind`].
    fn build_materials(&self, ambient: Vec3) -> Vec<Material> {
        let reflective =
            Classic { material: 0.0, mirror: 1.0, diffuse: 0.0, specular: 0.0, ..Classic::default() };
        let mirror = Material {
            alpha_mode: AlphaMode::Opaque,
            ..Material::new("mirror", Vec3::new(0.88, 0.93, 0.95), reflective)
        };
        let glass =
            Material { alpha: 0.18, casts_shadow: false, ..Material::new("glass", Vec3::ONE, reflective) };
        let textured_materials = self.textures.iter().flat_map(|maze_texture| {
            MaterialKind::ALL.map(|kind| build_material(maze_texture, kind, ambient))
        });
        [mirror, glass].into_iter().chain(textured_materials).collect()
    }
}

fn build_material(maze_texture: &MazeTexture, kind: MaterialKind, ambient: Vec3) -> Material {
    let matte = Classic {
        material: EXPOSURE,
        diffuse: DIFFUSE_REFLECTANCE,
        specular: 0.25,
        concentration: 24.0,
        ..Classic::default()
    };
    // Emulates emission: ambient light alone yields `EMISSIVE_BRIGHTNESS`, and lights add nothing.
    let emissive = Classic { material: EMISSIVE_BRIGHTNESS, diffuse: 0.0, specular: 0.0, ..matte };
    let (color, surface) =
        if kind == MaterialKind::Emissive { (ambient.recip(), emissive) } else { (Vec3::ONE, matte) };
    Material {
        color_map: Some(TextureBinding {
            wrap: [WrapMode::Clamp; 2],
            ..TextureBinding::new(maze_texture.texture.clone())
        }),
        alpha_mode: if kind == MaterialKind::Opaque { AlphaMode::Opaque } else { AlphaMode::Blend },
        casts_shadow: kind != MaterialKind::Emissive,
        ..Material::new(maze_texture.source.name(), color, surface)
    }
}

/// The light is offset to the right of the eye so that its shadows are visible.
fn build_player_light(eye: Vec3, right: Vec3) -> Lamp {
    build_point_light("Torch".into(), eye + right * 0.12, TORCH_COLOR, LIGHT_RANGE)
}

fn build_point_light(name: String, position: Vec3, color: Vec3, range: f32) -> Lamp {
    let emitter = Emitter::Point {
        position,
        falloff: Falloff::Exponential(LIGHT_HALF_DISTANCE),
        range: Some(range),
        spot_cone: None,
    };
    Lamp { name, color, emitter, radius: 0.0, role: LightRole::Scene }
}
