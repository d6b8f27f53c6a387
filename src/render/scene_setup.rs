//! The view options for scene setup: environment map, exposure, up axis, ground plane and camera selection.

use std::path::{Path, PathBuf};

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::ViewOptions;
use super::option_ranges::EXPOSURE_RANGE;
use super::radius_scaler::RadiusScaler;
#[cfg(feature = "cli")]
use super::value_parsers::{parse_angles, parse_number};
use crate::formats::wad::WadOptions;
use crate::formats::{
    self, Diagnostic, Diagnostics, Document, LoadedDocument, Loader, find_by_name_or_number,
};
use crate::frame::Integrator;
use crate::scene::{Camera, Scene, ToneMapping};
use crate::setup::{EnvironmentLighting, SetupOptions, rotate_environment, set_sun_angles};

/// The options that [`SceneSetup`] applies to a loaded scene.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct SceneSetupOptions {
    /// An environment map (HDR or EXR) that lights a model instead of the built-in studio
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    pub environment: Option<PathBuf>,
    /// Turn the environment and its sun or key light about the up axis, counterclockwise as seen from above
    #[cfg_attr(feature = "cli", arg(long, value_name = "DEGREES", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment_rotation: Option<f32>,
    /// The direction of the sun or key light, in degrees: from the scene's front toward its right, and above the horizon
    #[cfg_attr(feature = "cli", arg(long, value_name = "AZIMUTH,ELEVATION", allow_hyphen_values = true, value_parser = parse_angles))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sun: Option<[f32; 2]>,
    /// Keep the units of the lights, emission and environment map, and add no light to a model that has its own
    #[cfg_attr(feature = "cli", arg(long))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_auto_exposure: bool,
    /// Exposure compensation relative to the automatic exposure; each stop doubles the brightness
    #[cfg_attr(feature = "cli", arg(long, value_name = "STOPS", allow_hyphen_values = true, value_parser = parse_number))]
    pub exposure: Option<f32>,
    /// Multiply a model's own lights by this factor instead of metering them; 0 uses the built-in studio
    #[cfg_attr(feature = "cli", arg(long, value_name = "FACTOR", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub light_scale: Option<f32>,
    /// Correct a path traced model's automatic exposure by this many stops instead of metering its interior
    #[cfg_attr(feature = "cli", arg(long, value_name = "STOPS", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path_exposure: Option<f32>,
    /// The up axis of a model [default: y, or z for a mesh that stands upright along z]
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "AXIS", allow_hyphen_values = true, ignore_case = true)
    )]
    pub up_axis: Option<UpAxis>,
    /// Add a ground plane that receives shadows
    #[cfg_attr(feature = "cli", arg(long))]
    pub ground: bool,
    /// Add an invisible ground that only shows the scene's shadow, in alpha if the background is transparent
    #[cfg_attr(feature = "cli", arg(long, conflicts_with = "ground"))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub shadow_catcher: bool,
    /// With --shadow-catcher, also show the scene's reflection with this opacity, such as 0.25
    #[cfg_attr(feature = "cli", arg(long, value_name = "FRACTION", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ground_reflection: Option<f32>,
    /// Use one of the file's cameras, by name or by number starting at 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    pub camera: Option<String>,
    /// Play one of the file's animation clips, by name or by number starting at 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub animation: Option<String>,
    /// Use one of the file's material variants, by name or by number starting at 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<String>,
    /// Multiply the automatic size of a model's points by this factor
    #[cfg_attr(feature = "cli", arg(long, value_name = "FACTOR", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub point_size: Option<f32>,
    /// Multiply the automatic width of a model's lines by this factor
    #[cfg_attr(feature = "cli", arg(long, value_name = "FACTOR", allow_hyphen_values = true, value_parser = parse_number))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line_width: Option<f32>,
    /// Frames and meters a model for a camera that orbits it, as with `render --turntable`.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub is_turntable: bool,
}

/// The axis of a model's coordinate system that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "lowercase")]
pub enum UpAxis {
    /// Positive x
    X,
    /// Positive y
    Y,
    /// Positive z
    Z,
    /// Negative x
    #[cfg_attr(feature = "cli", value(name = "-x"))]
    #[serde(rename = "-x")]
    MinusX,
    /// Negative y
    #[cfg_attr(feature = "cli", value(name = "-y"))]
    #[serde(rename = "-y")]
    MinusY,
    /// Negative z
    #[cfg_attr(feature = "cli", value(name = "-z"))]
    #[serde(rename = "-z")]
    MinusZ,
}

impl UpAxis {
    /// The unit vector along this axis.
    pub fn direction(self) -> Vec3 {
        [Vec3::X, Vec3::Y, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Y, Vec3::NEG_Z][self as usize]
    }
}

/// Applies [`SceneSetupOptions`] to scenes, and caches the most recent environment map by its path.
#[derive(Default)]
pub struct SceneSetup {
    environment: Option<(PathBuf, EnvironmentLighting)>,
    radius_scaler: RadiusScaler,
}

impl SceneSetup {
    /// The maximum aspect ratio for automatic framing, which leaves space for the window's side panels.
    pub(crate) const MAX_FRAMING_ASPECT: f32 = 4.0 / 3.0;

    /// Returns `scene`, which must be as loaded, with the options applied. The result shares its geometry and
    /// textures.
    pub fn apply(&mut self, scene: &Scene, view: &ViewOptions) -> Result<Scene, Diagnostic> {
        let options = &view.setup;
        let scene = &select_clip(&options.select_variant(scene)?, options.animation.as_deref())?;
        let aspect =
            view.size.map_or(Self::MAX_FRAMING_ASPECT, |[width, height]| width as f32 / height as f32);
        let environment = options.environment.as_deref().filter(|_| scene.tone_mapping != ToneMapping::Clamp);
        let mut prepared_scene = crate::setup::apply_setup(
            scene,
            &SetupOptions {
                environment: environment.map(|path| self.load_environment(path)).transpose()?,
                up: options.up_axis.map(UpAxis::direction),
                has_ground: options.ground,
                shadow_catcher_reflectance: options
                    .shadow_catcher
                    .then(|| options.ground_reflection.unwrap_or(0.0)),
                aspect_ratio: aspect.min(Self::MAX_FRAMING_ASPECT),
                camera: options.camera.as_ref().map(|name| find_camera(scene, name)).transpose()?,
                resolve_camera: &|pose| view.resolve_camera(pose),
                is_turntable: options.is_turntable,
                light_scale: options.light_scale,
                has_auto_exposure: !options.no_auto_exposure,
            },
        );
        if view.resolve_integrator(Some(&prepared_scene)) == Integrator::Path {
            let camera = view.resolve_camera(&prepared_scene);
            options.adjust_path_exposure(&mut prepared_scene, camera);
        }
        options.adjust_light_directions(&mut prepared_scene);
        prepared_scene.tone_mapping = options.adjust_exposure(prepared_scene.tone_mapping);
        self.radius_scaler.scale_radii(&mut prepared_scene, [options.point_size, options.line_width]);
        Ok(prepared_scene)
    }

    fn load_environment(&mut self, path: &Path) -> Result<EnvironmentLighting, Diagnostic> {
        if let Some((_, cached)) = self.environment.as_ref().filter(|(cached, _)| cached == path) {
            return Ok(cached.clone());
        }
        let environment =
            EnvironmentLighting::new(formats::read_environment_map(&mut Loader::default(), path)?);
        self.environment = Some((path.to_owned(), environment.clone()));
        Ok(environment)
    }
}

impl SceneSetupOptions {
    fn select_variant(&self, scene: &Scene) -> Result<Scene, Diagnostic> {
        let mut selected = scene.clone();
        if let Some(name) = &self.variant {
            selected.apply_variant(&scene.variants[find_variant(scene, name)?]);
        }
        Ok(selected)
    }

    /// Applies only `--environment-rotation` and `--sun`, which are fast enough for a slider.
    pub(crate) fn adjust_light_directions(&self, scene: &mut Scene) {
        if let Some(degrees) = self.environment_rotation {
            rotate_environment(scene, degrees);
        }
        if let Some(angles) = self.sun {
            set_sun_angles(scene, angles);
        }
    }

    /// Applies only `--exposure`, which unlike the other options needs no scene rebuild.
    pub(crate) fn adjust_exposure(&self, mut tone_mapping: ToneMapping) -> ToneMapping {
        if let ToneMapping::Linear { exposure } | ToneMapping::LinearWithoutToe { exposure } =
            &mut tone_mapping
        {
            *exposure *=
                self.exposure.unwrap_or(0.0).clamp(*EXPOSURE_RANGE.start(), *EXPOSURE_RANGE.end()).exp2();
        }
        tone_mapping
    }
}

impl ViewOptions {
    /// Opens `file` and applies the scene setup. Merges a PNG's embedded view into `self`, and appends
    /// warnings about these options to the file's warnings.
    pub fn open(&mut self, file: impl AsRef<Path>) -> Result<LoadedDocument, Diagnostics> {
        let wad_options = WadOptions { lighting: self.resolve_map_lighting(), ..self.wad.clone() };
        let mut loaded = formats::open_with_options(file, &wad_options)?;
        *self = self.merge_embedded_view(&loaded)?;
        if let Document::Scene(scene) = &mut loaded.document {
            **scene = SceneSetup::default().apply(scene, self)?;
            loaded.files.extend(self.setup.environment.clone());
        }
        loaded.warnings.extend(self.collect_warnings(&loaded));
        Ok(loaded)
    }
}

fn select_clip(scene: &Scene, requested: Option<&str>) -> Result<Scene, Diagnostic> {
    let mut selected_scene = scene.clone();
    if let Some(requested) = requested {
        let names = scene.animation.list_clips();
        selected_scene.select_clip(names[find_by_name_or_number("animation", &names, requested)?]);
    }
    Ok(selected_scene)
}

fn find_camera(scene: &Scene, requested: &str) -> Result<Camera, Diagnostic> {
    let names: Vec<&str> = scene.cameras.iter().map(|(name, _)| name.as_str()).collect();
    find_by_name_or_number("camera", &names, requested).map(|index| scene.cameras[index].1)
}

/// Returns an index into `scene.variants`.
pub(crate) fn find_variant(scene: &Scene, requested: &str) -> Result<usize, Diagnostic> {
    find_by_name_or_number(
        "variant",
        &Vec::from_iter(scene.variants.iter().map(|variant| &*variant.name)),
        requested,
    )
}
