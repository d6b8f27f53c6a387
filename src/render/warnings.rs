//! Warnings about options that have no effect or a surprising one. They are not errors, so that a script can
//! pass one set of options to many kinds of file.

use glam::Vec3;

use super::{DebugViewOptions, DeviceChoice, DeviceOptions, SceneSetupOptions, ViewOptions};
use crate::formats::{Diagnostic, Document, LoadedDocument};
use crate::frame::{DEFAULT_THROUGHPUT_CUTOFF, DebugView, Integrator, Metric};
use crate::scene::{Camera, Scene, ToneMapping, Topology};
use crate::setup::find_sun_angles;

impl ViewOptions {
    /// Warns about options that `loaded` ignores, a degenerate camera, and a scene without lights.
    pub(crate) fn collect_warnings(&self, loaded: &LoadedDocument) -> Vec<Diagnostic> {
        let document = &loaded.document;
        let wad_warning =
            Self { wad: self.wad.clone(), ..Self::default() }.warn_unused("except on a WAD file");
        let (unused_warnings, camera, lighting_warning) = match document {
            Document::Scene(scene) => {
                (self.check_unused_in_scene(scene), Some(self.resolve_camera(scene)), check_lighting(scene))
            }
            Document::Maze(maze) => (self.check_unused_in_maze(), self.build_free_camera(maze), None),
        };
        let camera_warning = camera
            .filter(|_| self.has_camera_override())
            .and_then(|camera| check_camera_orientation(&camera));
        let warnings =
            unused_warnings.into_iter().chain(self.check_unused_output_options(document.as_scene()));
        let is_path_traced = self.resolve_integrator(document.as_scene()) == Integrator::Path;
        let heatmap = self.heatmap.filter(|&metric| metric == Metric::Indirect && !is_path_traced);
        let metric_warning = Self { heatmap, ..Self::default() }
            .warn_unused("with the metric `indirect` unless --integrator is path");
        warnings
            .chain(self.check_unused_debug_options(document))
            .chain([
                wad_warning.filter(|_| loaded.doom.is_none()),
                metric_warning,
                camera_warning,
                lighting_warning.filter(|_| self.debug.view.is_none()),
            ])
            .flatten()
            .collect()
    }

    /// Returns a warning that the non-default options in `self` have no effect, if there are any.
    pub(crate) fn warn_unused(&self, reason: &str) -> Option<Diagnostic> {
        let names = self.list_differing_options(&Self::default());
        let verb = match names.len() {
            0 => return None,
            1 => "has",
            _ => "have",
        };
        Some(Diagnostic::warning(format!("{} {verb} no effect {reason}", names.join(", "))))
    }

    fn check_unused_output_options(&self, scene: Option<&Scene>) -> [Option<Diagnostic>; 4] {
        let defaults = Self::default;
        let ground_reflection = self.setup.ground_reflection.filter(|_| !self.setup.shadow_catcher);
        [
            Self { background: self.heatmap.and(self.background), ..defaults() }
                .warn_unused("with --heatmap"),
            Self {
                focus_distance: self.focus_distance.filter(|_| self.resolve_lens(scene).is_none()),
                ..defaults()
            }
            .warn_unused("without --aperture"),
            Self { aperture: self.aperture.filter(|_| self.samples == Some(1)), ..defaults() }
                .warn_unused("with one sample per pixel"),
            Self { setup: SceneSetupOptions { ground_reflection, ..defaults().setup }, ..defaults() }
                .warn_unused("without --shadow-catcher"),
        ]
    }

    fn check_unused_debug_options(&self, document: &Document) -> [Option<Diagnostic>; 4] {
        let (DebugViewOptions { view, bvh_level, depth_range }, defaults) =
            (self.debug, DebugViewOptions::default());
        let warn_unused = |debug, reason| Self { debug, ..Self::default() }.warn_unused(reason);
        let (is_bvh, is_depth) = (view == Some(DebugView::Bvh), view == Some(DebugView::Depth));
        [
            warn_unused(DebugViewOptions { view: self.heatmap.and(view), ..defaults }, "with --heatmap"),
            warn_unused(DebugViewOptions { bvh_level, ..defaults }, "without --debug-view bvh")
                .filter(|_| !is_bvh),
            warn_unused(DebugViewOptions { depth_range, ..defaults }, "without --debug-view depth")
                .filter(|_| !is_depth),
            (is_bvh && document.as_scene().is_none()).then(|| {
                Diagnostic::warning("--debug-view is bvh, but a maze has no BVH; its cells are drawn instead")
            }),
        ]
    }

    fn check_unused_in_scene(&self, scene: &Scene) -> Vec<Option<Diagnostic>> {
        let (defaults, setup) = (Self::default, &self.setup);
        let heatmap = self.heatmap.filter(|&metric| metric == Metric::Steps);
        let trace = self.trace && scene.sector_lighting.is_none();
        let time = self.time.filter(|_| scene.animation.duration <= 0.0);
        let up_axis = setup.up_axis.filter(|_| scene.source_model.is_none());
        let has_own_lights = scene.source_model.as_ref().is_some_and(|model| !model.lamps.is_empty());
        let light_scale = setup.light_scale.filter(|_| !has_own_lights && scene.light_scale.is_none());
        let point_size = setup.point_size.filter(|_| scene.count_elements(Topology::Points) == 0);
        let line_width = setup.line_width.filter(|_| scene.count_elements(Topology::Lines) == 0);
        let (environment, exposure) = match scene.tone_mapping {
            ToneMapping::Clamp => (setup.environment.clone(), setup.exposure),
            _ => (None, None),
        };
        let environment_rotation = setup.environment_rotation.filter(|_| scene.environment.is_none());
        let path_exposure = setup.path_exposure.filter(|_| scene.path_exposure.is_none());
        let sun = setup.sun.filter(|_| find_sun_angles(scene).is_none());
        vec![
            Self { pose: self.pose, trace, ..defaults() }.warn_unused("outside a maze"),
            Self { heatmap, ..defaults() }.warn_unused("with the metric `steps` outside a maze"),
            Self { time, ..defaults() }.warn_unused("in a scene without animation"),
            Self { setup: SceneSetupOptions { up_axis, ..defaults().setup }, ..defaults() }
                .warn_unused("except on a model file; use --up to rotate the camera"),
            Self { setup: SceneSetupOptions { point_size, ..defaults().setup }, ..defaults() }
                .warn_unused("in a scene without points"),
            Self { setup: SceneSetupOptions { line_width, ..defaults().setup }, ..defaults() }
                .warn_unused("in a scene without lines"),
            Self { setup: SceneSetupOptions { light_scale, ..defaults().setup }, ..defaults() }
                .warn_unused("except on a model file that has lights"),
            Self { setup: SceneSetupOptions { path_exposure, ..defaults().setup }, ..defaults() }
                .warn_unused("except on a path traced model file with automatic exposure"),
            Self { setup: SceneSetupOptions { environment_rotation, ..defaults().setup }, ..defaults() }
                .warn_unused("in a scene without an environment"),
            Self { setup: SceneSetupOptions { sun, ..defaults().setup }, ..defaults() }
                .warn_unused("in a scene without a sun or another directional light"),
            Self { setup: SceneSetupOptions { environment, exposure, ..defaults().setup }, ..defaults() }
                .warn_unused("in a scene with no model or sky, whose colors are not tone mapped"),
        ]
    }

    fn check_unused_in_maze(&self) -> Vec<Option<Diagnostic>> {
        let (defaults, has_free_camera) = (Self::default, self.has_camera_override());
        let is_raycast = !self.trace && !has_free_camera;
        let Self { time, transparency, max_depth, .. } = *self;
        let ortho = self.ortho.filter(|_| !has_free_camera);
        let pose = self.pose.filter(|_| self.eye.is_some() && self.look_at.is_some());
        let cutoff = self.cutoff.filter(|&cutoff| cutoff != DEFAULT_THROUGHPUT_CUTOFF);
        let is_unsupported = |metric: &Metric| match metric {
            Metric::Shadow => is_raycast,
            other => matches!(other, Metric::Nodes | Metric::Primitives),
        };
        let tracer_warning = Self {
            integrator: self.integrator,
            background: self.background,
            aperture: self.aperture,
            max_depth,
            cutoff,
            ..defaults()
        }
        .warn_unused("in a maze without --trace");
        vec![
            Self { time, transparency, ortho, setup: self.setup.clone(), ..defaults() }
                .warn_unused("in a maze"),
            Self { pose, ..defaults() }.warn_unused("together with --eye and --look-at"),
            tracer_warning.filter(|_| is_raycast && self.debug.view.is_none()),
            Self { heatmap: self.heatmap.filter(is_unsupported), ..defaults() }
                .warn_unused("with a metric that is always 0 in this view of a maze"),
            (is_raycast && self.heatmap == Some(Metric::Divergence)).then(|| {
                Diagnostic::warning("--heatmap is divergence, which is not measured in a raycast maze")
                    .with_hint("add --trace")
            }),
        ]
    }
}

impl DeviceOptions {
    pub(crate) fn check_unused_adapter(&self) -> Option<Diagnostic> {
        let is_unused = self.device == DeviceChoice::Cpu && self.adapter.is_some();
        is_unused.then(|| Diagnostic::warning("--adapter has no effect with --device cpu"))
    }

    pub(crate) fn check_unmeasured_metric(&self, view: &ViewOptions) -> Option<Diagnostic> {
        (self.device == DeviceChoice::Cpu && view.heatmap == Some(Metric::Divergence)).then(|| {
            Diagnostic::warning("--heatmap is divergence, which is not measured with --device cpu")
                .with_hint("the CPU reference counts no node visits; use --device gpu")
        })
    }
}

fn check_camera_orientation(camera: &Camera) -> Option<Diagnostic> {
    let [_, up, forward] = camera.compute_basis();
    let format_vector = |vector: Vec3| {
        let [x, y, z] = vector.to_array().map(|component| (component * 1000.0).round() / 1000.0 + 0.0);
        format!("{x},{y},{z}")
    };
    if camera.eye == camera.look_at {
        let message =
            format!("--eye and --look-at are both {}, expected different points", format_vector(camera.eye));
        let hint = format!("the view direction {} is used", format_vector(forward.as_vec3()));
        return Some(Diagnostic::warning(message).with_hint(hint));
    }
    // `compute_basis` substitutes another up vector if `camera.up` is zero or parallel to the view direction.
    (camera.up.as_dvec3().normalize_or_zero().cross(forward).length() <= 1e-6).then(|| {
        let message = format!(
            "--up is {}, expected a nonzero vector that is not parallel to the view direction",
            format_vector(camera.up)
        );
        Diagnostic::warning(message).with_hint(format!("{} is used instead", format_vector(up.as_vec3())))
    })
}

/// Covers only `ToneMapping::Clamp`: the file readers warn about empty scenes and unlit linear ones.
fn check_lighting(scene: &Scene) -> Option<Diagnostic> {
    let mut radiances = scene.lamps.iter().map(|light| light.color).chain([scene.ambient]);
    let is_dark = scene.sector_lighting.is_none() && radiances.all(|radiance| radiance.max_element() <= 0.0);
    (is_dark && scene.tone_mapping == ToneMapping::Clamp && !scene.objects.is_empty()).then(|| {
        let hint = "add a World.Lamp, Sun or Ambient, or in NFF a line `l X Y Z`";
        Diagnostic::warning("the scene has no light, so its surfaces are black").with_hint(hint)
    })
}
