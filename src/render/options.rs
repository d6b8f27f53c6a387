//! The view and device options that the window and all commands share.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3};
use serde::{Deserialize, Serialize};

#[cfg(feature = "cli")]
use super::value_parsers::{parse_dvec3, parse_number, parse_size, parse_vec3};
use super::{DebugViewOptions, HeatmapOptions, SceneSetupOptions, Subject};
use crate::doom::Lighting;
use crate::formats::Document;
use crate::formats::wad::WadOptions;
use crate::frame::{Background, DEFAULT_THROUGHPUT_CUTOFF, Integrator, Lens, Metric, Settings, Transparency};
use crate::maze::{DEFAULT_FOV, Maze, Pose};
use crate::scene::{Camera, Projection, Scene, to_file_coordinates};

pub(crate) const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// Overrides for a document's camera and render settings. Unset options come from the file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "View options"))]
#[serde(default)]
pub struct ViewOptions {
    /// The image size in pixels [default: from the scene, else 1280x720]
    #[cfg_attr(feature = "cli", arg(long, value_name = "WxH", value_parser = parse_size))]
    pub size: Option<[u32; 2]>,
    /// Samples per pixel: 1 gives a pure Whitted image, more add anti-aliasing and soft shadows
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub samples: Option<u32>,
    /// The light transport algorithm [default: from the scene, else whitted]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME", value_enum))]
    pub integrator: Option<Integrator>,
    /// With `--integrator path`, output the unbiased estimate, with no filter, clamping or adaptive sampling
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_denoise: bool,
    /// Scatter light only once on rough metal and glass, which darkens them
    #[cfg_attr(feature = "cli", arg(long))]
    pub no_energy_compensation: bool,
    /// The maximum ray depth, where a primary ray has depth 1 [default: from the scene, or no limit]
    #[cfg_attr(feature = "cli", arg(long, value_name = "N"))]
    pub max_depth: Option<u32>,
    /// Do not trace rays with a lower throughput [default: 1/1024]
    #[cfg_attr(feature = "cli", arg(long, value_name = "THROUGHPUT", allow_hyphen_values = true, value_parser = parse_number))]
    pub cutoff: Option<f32>,
    /// The camera position, in the file's coordinates
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_dvec3))]
    pub eye: Option<DVec3>,
    /// The point at the center of the image
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_dvec3))]
    pub look_at: Option<DVec3>,
    /// The camera's up vector
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,Z", allow_hyphen_values = true, value_parser = parse_vec3))]
    pub up: Option<Vec3>,
    /// The vertical field of view [default: from the scene; 60 in a maze]
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = parse_number))]
    pub fov: Option<f32>,
    /// Use an orthographic projection with this view height, in the file's units
    #[cfg_attr(feature = "cli", arg(long, value_name = "HEIGHT", conflicts_with = "fov", allow_hyphen_values = true, value_parser = parse_number))]
    pub ortho: Option<f32>,
    /// Depth of field: the lens diameter divided by the focus distance; 0.02 is subtle and 0.1 strong
    #[cfg_attr(feature = "cli", arg(long, value_name = "RATIO", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub aperture: Option<f32>,
    /// With --aperture, the depth that is sharp, in the file's units [default: the surface at the image's center]
    #[cfg_attr(feature = "cli", arg(long, value_name = "DISTANCE", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub focus_distance: Option<f32>,
    /// What is behind the scene; R,G,B is sRGB from 0 to 1. Lighting and reflections keep the environment
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "environment|transparent|R,G,B", allow_hyphen_values = true)
    )]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub background: Option<Background>,
    /// Position and heading in a maze; heading 0 is east and 90 south
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y,DEGREES", allow_hyphen_values = true, value_parser = parse_vec3))]
    pub pose: Option<Vec3>,
    /// Render a maze with the ray tracer instead of the raycaster, or a WAD's map with traced lighting, or a WAD's map with traced lighting
    #[cfg_attr(feature = "cli", arg(long))]
    pub trace: bool,
    /// The animation time
    #[cfg_attr(feature = "cli", arg(long, value_name = "SECONDS", allow_hyphen_values = true, value_parser = parse_number))]
    pub time: Option<f32>,
    /// Show the cost of each pixel
    #[cfg_attr(feature = "cli", arg(long, value_name = "METRIC", num_args = 0..=1, require_equals = true, default_missing_value = "total"))]
    pub heatmap: Option<Metric>,
    /// How the heatmap is displayed.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub heatmap_options: HeatmapOptions,
    /// What is shown instead of shading.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub debug: DebugViewOptions,
    /// How alpha-tested and blended surfaces are traversed; affects the cost but not the image
    #[cfg_attr(feature = "cli", arg(long, value_name = "MODE", value_enum, default_value_t))]
    pub transparency: Transparency,
    /// What is read from a WAD file.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub wad: WadOptions,
    /// Lighting, exposure, orientation and camera selection.
    #[cfg_attr(feature = "cli", command(flatten))]
    #[serde(flatten)]
    pub setup: SceneSetupOptions,
}

/// Selects the device that a [`Renderer`](super::Renderer) uses.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Device options"))]
pub struct DeviceOptions {
    /// The kind of device to render on
    #[cfg_attr(feature = "cli", arg(long, value_enum, default_value_t))]
    pub device: DeviceChoice,
    /// Select an adapter from `rayscope adapters` by its number or part of its name
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub adapter: Option<String>,
}

/// Chooses between the compute kernels and the CPU reference renderer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum DeviceChoice {
    /// The best adapter, or the CPU reference if no adapter can render the scene
    #[default]
    Auto,
    /// The best adapter, including software adapters
    Gpu,
    /// The CPU reference renderer
    Cpu,
}

impl From<DeviceChoice> for DeviceOptions {
    fn from(device: DeviceChoice) -> Self {
        Self { device, adapter: None }
    }
}

impl ViewOptions {
    /// Resolves the render settings for `document`. `default_samples` applies if `samples` is unset.
    pub fn settings(&self, document: &Document, default_samples: u32) -> Settings {
        let scene = document.as_scene();
        let size = self.size.or(scene.and_then(|scene| scene.size)).unwrap_or(DEFAULT_SIZE);
        self.build_settings_for_size(scene, size, default_samples)
    }

    /// `scene` is `None` for a maze.
    pub(crate) fn resolve_integrator(&self, scene: Option<&Scene>) -> Integrator {
        let scene_integrator = scene.filter(|scene| scene.prefers_path_tracing).map(|_| Integrator::Path);
        self.integrator.or(scene_integrator).unwrap_or_default()
    }

    /// The lighting of a WAD's map. Classic lighting has no lights for the path integrator to sample.
    pub(crate) fn resolve_map_lighting(&self) -> Lighting {
        let is_traced = self.trace || self.integrator == Some(Integrator::Path);
        if is_traced { Lighting::Traced } else { self.wad.lighting }
    }

    /// Like [`Self::settings`], but `size` overrides `self.size`.
    pub(crate) fn build_settings_for_size(
        &self,
        scene: Option<&Scene>,
        size: [u32; 2],
        default_samples: u32,
    ) -> Settings {
        Settings {
            samples: self.samples.unwrap_or(default_samples),
            integrator: self.resolve_integrator(scene),
            should_denoise: !self.no_denoise,
            // A heatmap covers the background too.
            background: self.background.filter(|_| self.heatmap.is_none()).unwrap_or_default(),
            lens: self.resolve_lens(scene),
            should_compensate_energy: !self.no_energy_compensation,
            max_depth: self.max_depth,
            throughput_cutoff: self.cutoff.unwrap_or(DEFAULT_THROUGHPUT_CUTOFF),
            transparency: self.transparency,
            debug_view: self.debug.view,
            bvh_level: self.debug.bvh_level,
            depth_range: self.debug.depth_range,
            metric: self.heatmap,
            ..Settings::new(size)
        }
    }

    /// `scene` is `None` for a maze.
    pub(crate) fn resolve_lens(&self, scene: Option<&Scene>) -> Option<Lens> {
        let scene_lens = scene.and_then(|scene| scene.lens);
        let aperture =
            self.aperture.or(scene_lens.map(|lens| lens.aperture)).filter(|&aperture| aperture > 0.0)?;
        let focus_distance = self.focus_distance.or(scene_lens.and_then(|lens| lens.focus_distance));
        Some(Lens { aperture, focus_distance })
    }

    /// Evaluates `document` at `time` and applies the camera options.
    pub fn subject(&self, document: &Document) -> Subject {
        match document {
            Document::Scene(scene) => {
                let mut scene = scene.at(self.time.unwrap_or(0.0));
                let camera = self.resolve_camera(&scene);
                scene.orient_sprites(&camera);
                Subject::Traced { camera, scene: Arc::new(scene) }
            }
            Document::Maze(maze) => match self.build_free_camera(maze) {
                Some(camera) => maze.to_scene(camera).into(),
                None => Subject::from_maze(
                    Arc::new(maze.clone()),
                    self.resolve_pose(maze),
                    self.maze_fov(),
                    self.trace,
                ),
            },
        }
    }

    /// Whether `--eye`, `--look-at` or `--up` is given.
    pub(crate) fn has_camera_override(&self) -> bool {
        self.eye.is_some() || self.look_at.is_some() || self.up.is_some()
    }

    /// Returns the ray tracer's camera if [`Self::has_camera_override`]. Maze (x, y) is scene (x, -y).
    pub(crate) fn build_free_camera(&self, maze: &Maze) -> Option<Camera> {
        let pose_camera = self.resolve_pose(maze).to_camera(self.maze_fov());
        let target = pose_camera.eye + (pose_camera.look_at - pose_camera.eye).normalize();
        self.has_camera_override().then(|| {
            self.apply_camera_overrides(Camera { look_at: target, shear: 0.0, ..pose_camera }, DVec3::ZERO)
        })
    }

    pub(crate) fn resolve_camera(&self, scene: &Scene) -> Camera {
        self.apply_camera_overrides(scene.camera, scene.origin)
    }

    fn apply_camera_overrides(&self, base: Camera, origin: DVec3) -> Camera {
        let to_scene_coordinates = |point: DVec3| (point - origin).as_vec3();
        let perspective = self.fov.map(|fov| Projection::Perspective { fov });
        let orthographic =
            self.ortho.filter(|&height| height > 0.0).map(|height| Projection::Orthographic { height });
        Camera {
            eye: self.eye.map_or(base.eye, to_scene_coordinates),
            look_at: self.look_at.map_or(base.look_at, to_scene_coordinates),
            up: self.up.unwrap_or(base.up),
            projection: perspective.or(orthographic).unwrap_or(base.projection),
            ..base
        }
        .unclipped_if_moved(&base)
    }

    /// Sets every camera option explicitly from `camera`, whose scene has this [`Scene::origin`].
    pub(crate) fn set_camera(&mut self, camera: &Camera, origin: DVec3) {
        [self.eye, self.look_at] =
            [camera.eye, camera.look_at].map(|point| Some(to_file_coordinates(point, origin)));
        self.up = Some(camera.up);
        (self.fov, self.ortho) = match camera.projection {
            Projection::Perspective { fov } => (Some(fov), None),
            Projection::Orthographic { height } => (None, Some(height)),
        };
    }

    pub(crate) fn resolve_pose(&self, maze: &Maze) -> Pose {
        self.pose.map_or(maze.start, |pose| Pose::at_eye_height(Vec2::new(pose.x, pose.y), pose.z))
    }

    pub(crate) fn maze_fov(&self) -> f32 {
        self.fov.unwrap_or(DEFAULT_FOV)
    }
}
