//! Automatic exposure for a path traced interior, whose brightness depends on its openings and on interreflection.

use glam::Vec3;

use super::option_ranges::EXPOSURE_RANGE;
use super::{DeviceChoice, Renderer, SceneSetupOptions, Subject};
use crate::frame::{Background, Frame, Integrator, Settings};
use crate::scene::{Camera, Scene, ToneMapping};
use crate::setup::is_enclosed;

/// Each pixel is one metering zone. The size is fixed, so that resizing an image does not change its exposure.
const METERING_SIZE: [u32; 2] = [12, 8];
const SAMPLES_PER_ZONE: u32 = 64;
/// Pairs of a quantile of the zones and its largest radiance after exposure. Windows and lamps may exceed white.
const RADIANCE_LIMITS: [(f32, f32); 2] = [(0.5, 0.3), (0.85, 0.9)];

impl SceneSetupOptions {
    /// Corrects the automatic exposure of a model for the path integrator. `scene` has its default light directions.
    pub(crate) fn adjust_path_exposure(&self, scene: &mut Scene, camera: Camera) {
        if self.no_auto_exposure || scene.source_model.is_none() {
            return;
        }
        let meter_interior = || {
            // Setup gives ambient light only to a room, which may be seen through its open side.
            let is_interior = scene.ambient != Vec3::ZERO || is_enclosed(scene, camera.eye);
            let mut lit_scene = is_interior.then(|| scene.clone())?;
            self.adjust_light_directions(&mut lit_scene);
            compute_correction(&render_zones(lit_scene, camera)?)
        };
        let stops = self.path_exposure.or_else(meter_interior).unwrap_or(0.0);
        scene.tone_mapping = ToneMapping::Linear { exposure: scene.tone_mapping.exposure() * stops.exp2() };
        scene.path_exposure = Some(stops);
    }
}

/// Uses the reference renderer, so that every adapter gets the same exposure. An invalid scene gives `None`,
/// and is reported when it is rendered.
fn render_zones(scene: Scene, camera: Camera) -> Option<Frame> {
    let settings = Settings {
        samples: SAMPLES_PER_ZONE,
        integrator: Integrator::Path,
        should_denoise: false,
        background: Background::Transparent,
        should_store_radiance: true,
        ..Settings::new(METERING_SIZE)
    };
    let subject = Subject::Traced { scene: scene.into(), camera };
    Renderer::new(&DeviceChoice::Cpu.into()).ok()?.render(&subject, &settings).ok()
}

/// In stops, rounded to a tenth. `None` if no surface in view is lit.
fn compute_correction(zones: &Frame) -> Option<f32> {
    let mut radiances: Vec<f32> = (zones.radiance.as_ref()?.iter().zip(zones.radiance_alpha.as_ref()?))
        .filter(|&(_, &alpha)| alpha > 0.5)
        .map(|(radiance, alpha)| radiance.max_element() / alpha)
        .filter(|radiance| radiance.is_normal())
        .collect();
    radiances.sort_by(f32::total_cmp);
    let compute_gain = |&(quantile, limit): &(f32, f32)| {
        Some(limit / radiances.get((quantile * radiances.len() as f32) as usize)?)
    };
    let stops = RADIANCE_LIMITS.iter().filter_map(compute_gain).reduce(f32::min)?.log2();
    Some(((stops * 10.0).round() / 10.0).clamp(*EXPOSURE_RANGE.start(), *EXPOSURE_RANGE.end()))
}
