//! Automatic scene setup for a model: a camera that frames it, lights, a studio and an optional ground.

mod backdrop;
mod depth_map;
mod environment_lighting;
mod framing;
mod light_direction;
mod lighting;
mod metering;
mod room_emitters;
mod studio;
mod surface_samples;
mod visible_extent;

use std::sync::Arc;

use glam::{Mat3, Vec3};

use crate::scene::{Camera, Scene, ShadowCatcher};
pub(crate) use backdrop::find_ground_instance;
pub(crate) use environment_lighting::EnvironmentLighting;
pub(crate) use light_direction::{find_sun_angles, rotate_environment, set_sun_angles};
use lighting::ModelLights;
pub(crate) use metering::is_enclosed;
use room_emitters::RoomEmitters;
use surface_samples::SurfaceSamples;
pub(crate) use visible_extent::VisibleExtent;

/// The user's overrides of the automatic setup.
pub(crate) struct SetupOptions<'a> {
    /// Replaces the built-in studio.
    pub environment: Option<EnvironmentLighting>,
    /// One of the six axis directions; replaces the file's up vector.
    pub up: Option<Vec3>,
    pub has_ground: bool,
    /// Adds a shadow catcher, unless `has_ground` is set.
    pub shadow_catcher_reflectance: Option<f32>,
    /// The width divided by the height of the narrowest image that must contain the whole model.
    pub aspect_ratio: f32,
    /// One of `Scene::cameras`; replaces the default camera.
    pub camera: Option<Camera>,
    /// Returns the camera that a pose is rendered with: `Scene::camera` with the user's overrides.
    pub resolve_camera: &'a (dyn Fn(&Scene) -> Camera + Sync),
    /// Whether the camera will orbit its look-at point.
    pub is_turntable: bool,
    /// Replaces metering.
    pub light_scale: Option<f32>,
    /// If false, lights, emission and the environment map keep their units.
    pub has_auto_exposure: bool,
}

impl Default for SetupOptions<'_> {
    fn default() -> Self {
        Self {
            environment: None,
            up: None,
            has_ground: false,
            shadow_catcher_reflectance: None,
            aspect_ratio: 1.0,
            camera: None,
            resolve_camera: &|pose| pose.camera,
            is_turntable: false,
            light_scale: None,
            has_auto_exposure: true,
        }
    }
}

impl Scene {
    /// Adds the automatic camera, lighting and exposure that a model file gets when it is opened. `model` is
    /// kept as [`Scene::source_model`], so that view options can repeat the setup.
    pub fn from_model(model: Scene) -> Scene {
        set_up_model(&Arc::new(model), &SetupOptions::default())
    }
}

/// Repeats the automatic setup of a model with `options`. Any other scene keeps its camera, lights and up
/// vector, and only `camera`, `environment` and `has_ground` apply to it.
pub(crate) fn apply_setup(source: &Scene, options: &SetupOptions) -> Scene {
    let mut scene =
        source.source_model.as_ref().map_or_else(|| source.clone(), |model| set_up_model(model, options));
    scene.camera = options.camera.unwrap_or(scene.camera);
    if let Some(environment_lighting) = &options.environment {
        environment_lighting.apply_to_scene(&mut scene);
    }
    if options.has_ground {
        backdrop::add_ground(&mut scene);
    } else if let Some(reflectance) = options.shadow_catcher_reflectance {
        let bounds = VisibleExtent::new(&scene).sweep.compute_tight_bounds();
        scene.shadow_catcher = ShadowCatcher::below(bounds, scene.up, reflectance);
    }
    scene
}

fn set_up_model(model: &Arc<Scene>, options: &SetupOptions) -> Scene {
    let mut scene = Scene::clone(model);
    scene.source_model = Some(model.clone());
    scene.up = options.up.unwrap_or(model.up);
    let extent = VisibleExtent::new(&scene);
    let surface_samples = SurfaceSamples::from_scene(&extent.key_pose);
    scene.occlusion_distance = 0.1 * surface_samples.diagonal;
    let frame_model = |is_interior: bool| {
        let mut scene = scene.clone();
        framing::frame_model(&mut scene, &extent, &surface_samples, is_interior, options);
        scene
    };
    let select_camera =
        |scene: &Scene| Scene { camera: options.camera.unwrap_or(scene.camera), ..scene.clone() };

    let emitters = model.lamps.is_empty().then(|| RoomEmitters::find(model, &surface_samples)).flatten();
    let is_lit_by = |emitters: &&RoomEmitters| match options.light_scale {
        Some(light_scale) => light_scale > 0.0,
        None => {
            let room = frame_model(true);
            let cameras = [room.camera, (options.resolve_camera)(&select_camera(&room).at(0.0))];
            emitters.illuminates_any_view(&extent.key_pose, &cameras)
        }
    };
    let room_emitters = emitters.as_ref().filter(is_lit_by);
    let is_interior = room_emitters.is_some() || surface_samples.is_inward_facing();
    let mut scene = frame_model(is_interior);
    let proxy_lights = room_emitters.map_or(Vec::new(), |emitters| emitters.create_proxy_lights(&mut scene));
    let key_lights = [&extent.key_pose.lamps[..], &proxy_lights].concat();
    scene.lamps.extend(proxy_lights);

    let given_scale = options.light_scale.filter(|_| !key_lights.is_empty());
    if !options.has_auto_exposure {
        scene.light_scale = given_scale;
        lighting::set_up_unscaled_lighting(&mut scene, given_scale, options);
        return scene;
    }
    let light_scale = given_scale.unwrap_or_else(|| {
        metering::meter_light_scale(&select_camera(&scene), &key_lights, &surface_samples, options)
    });
    let is_view_dependent = emitters.is_some() || metering::is_view_dependent(&key_lights);
    scene.light_scale = given_scale.or(is_view_dependent.then_some(light_scale));
    let lights = ModelLights { scale: light_scale, is_interior, is_emissive: room_emitters.is_some() };
    lighting::set_up_lighting(&mut scene, lights, options);
    scene
}

/// The columns are the model's right, up and front. The front is +z if y is up, as in glTF, and -y if z is
/// up, as in Blender and CAD.
pub(crate) fn compute_model_basis(up: Vec3) -> Mat3 {
    let front = if up.z.abs() > 0.5 { Vec3::NEG_Y * up.z.signum() } else { Vec3::Z };
    let right = up.cross(front).normalize_or(Vec3::X);
    Mat3::from_cols(right, up, right.cross(up))
}
