//! Energy conservation, reciprocity, sampling and closed forms, for every lobe.

use std::f64::consts::{LN_2, PI, TAU};

use fastrand::Rng;
use glam::{DVec2, DVec3, DVec4, Vec3, Vec4, dvec2, dvec3, vec3};

use super::{Bsdf, BsdfContext, BsdfSample};
use crate::geometry::OpacityClass;
use crate::reference::raytrace::interaction::SurfaceInteraction;
use crate::reference::raytrace::medium::{MediumInterface, MediumStack};
use crate::reference::raytrace::sampler::map_to_sphere;
use crate::scene::shape::{Intersection, Ray, SurfaceGeometry};
use crate::scene::{Classic, Material, MetallicRoughness, Scene, Surface};

const SAMPLE_COUNT: u32 = 2048;

/// A surface in the plane z = 0, with its front toward +z and its tangent along +x.
struct TestSurface {
    scene: Scene,
    compensates_energy: bool,
}

impl TestSurface {
    fn new(color: Vec3, surface: impl Into<Surface>) -> Self {
        let scene = Scene { materials: vec![Material::new("test", color, surface)], ..Scene::default() };
        Self { scene, compensates_energy: true }
    }

    fn build_bsdf(&self, to_viewer: DVec3) -> Bsdf {
        let geometry = SurfaceGeometry {
            geometric_normal: DVec3::Z,
            shading_normal: DVec3::Z,
            tangent: DVec4::X + DVec4::W,
            uv: [DVec2::ZERO; 2],
            uv_gradients: [[DVec3::X, DVec3::NEG_Y]; 2],
            vertex_color: Vec4::ONE,
            error_scale: 0.0,
        };
        let (ray, is_front_face) = (Ray { origin: to_viewer, direction: -to_viewer }, to_viewer.z > 0.0);
        let (intersection, material) = (Intersection { t: 1.0, is_front_face }, &self.scene.materials[0]);
        let surface = SurfaceInteraction::from_geometry(
            intersection,
            material,
            OpacityClass::Opaque,
            geometry,
            &ray,
            0.0,
            true,
        );
        let [incident, transmitted] = [!is_front_face, is_front_face]
            .map(|is_inside| if is_inside { MediumStack::default().push(0) } else { MediumStack::default() });
        let media = MediumInterface { incident, transmitted };
        let context = BsdfContext { scene: &self.scene, media, compensates_energy: self.compensates_energy };
        Bsdf::new(&surface, context, ray.direction)
    }
}

/// Adds the space-separated `features` to a dielectric.
fn create_surface(features: &str, roughness: f32) -> MetallicRoughness {
    let mut pbr = MetallicRoughness { roughness, ..MetallicRoughness::default() };
    for feature in features.split(' ') {
        match feature {
            "dielectric" => {}
            "lambertian" => pbr.specular.factor = 0.0,
            "specular" => (pbr.specular.factor, pbr.specular.color) = (0.8, Vec3::splat(9.0)),
            "metal" => pbr.metallic = 1.0,
            "half-metal" => pbr.metallic = 0.5,
            "thin" => pbr.transmission = 1.0,
            "half-thin" => pbr.transmission = 0.5,
            "glass" => (pbr.transmission, pbr.absorption) = (1.0, Some(Vec3::ZERO)),
            "clearcoat" => (pbr.clearcoat.factor, pbr.clearcoat.roughness) = (1.0, roughness),
            "sheen" => (pbr.sheen.color, pbr.sheen.roughness) = (Vec3::ONE, roughness),
            "anisotropic" => (pbr.anisotropy.strength, pbr.anisotropy.rotation) = (0.6, 0.4),
            "iridescent" => pbr.iridescence.factor = 1.0,
            "translucent" => pbr.diffuse_transmission.factor = 0.4,
            unknown => panic!("the feature {unknown} is unknown"),
        }
    }
    pbr
}

/// Each material's bounds in a white furnace. A layer attenuates the base by the larger of its albedos toward the
/// viewer and the light, which loses energy, and a thin film does so by its brightest channel.
const MATERIALS: [(&str, f32, f32); 15] = [
    ("lambertian", 0.999, 1.001),
    ("dielectric", 0.99, 1.01),
    ("specular", 0.985, 1.015),
    ("metal", 0.975, 1.025),
    ("half-metal", 0.98, 1.02),
    // The fit's error of 0.007 is divided by an albedo as low as 0.3.
    ("thin", 0.97, 1.03),
    ("half-thin", 0.98, 1.02),
    ("glass", 0.94, 1.06),
    ("translucent", 0.99, 1.01),
    ("anisotropic metal", 0.95, 1.05),
    ("clearcoat", 0.94, 1.01),
    ("clearcoat metal", 0.94, 1.025),
    ("sheen", 0.8, 1.025),
    ("iridescent", 0.95, 1.04),
    ("clearcoat sheen anisotropic translucent half-metal", 0.78, 1.025),
];

fn create_direction(cosine: f64) -> DVec3 {
    (DVec2::from_angle(0.7) * (1.0 - cosine * cosine).sqrt()).extend(cosine)
}

/// Samples `bsdf` at the points of a lattice.
fn iter_samples(bsdf: &Bsdf) -> impl Iterator<Item = BsdfSample> {
    (0..SAMPLE_COUNT).map(|index| f64::from(index) + 0.5).filter_map(|index| {
        bsdf.sample_direction(
            (index * dvec3(0.754_877_666, 0.569_840_291, 1.0 / f64::from(SAMPLE_COUNT))).fract(),
        )
    })
}

fn estimate_albedo(bsdf: &Bsdf) -> Vec3 {
    iter_samples(bsdf).map(|sample| sample.weight).sum::<Vec3>() / SAMPLE_COUNT as f32
}

#[test]
fn white_furnace_conserves_energy() {
    let mut failures = Vec::new();
    for (features, min, max) in MATERIALS {
        for roughness in [0.0, 0.3, 0.6, 1.0] {
            let surface = TestSurface::new(Vec3::ONE, create_surface(features, roughness));
            for cosine in [0.3, -0.6, 1.0] {
                let albedo = estimate_albedo(&surface.build_bsdf(create_direction(cosine))).max_element();
                if !(min..=max).contains(&albedo) {
                    failures.push(format!("{features}, roughness {roughness}, cosine {cosine}: {albedo}"));
                }
            }
        }
    }
    assert_eq!(failures, [""; 0]);
}

#[test]
fn lobes_are_reciprocal() {
    let mut rng = Rng::with_seed(1);
    for (features, ..) in MATERIALS {
        for _ in 0..64 {
            let pbr = create_surface(features, 0.2 + 0.8 * rng.f32());
            // The compensation of transmission is a scale that depends only on the viewer.
            let (compensates_energy, ior) =
                (pbr.transmission == 0.0, pbr.absorption.map_or(1.0, |_| pbr.ior));
            let surface = TestSurface { compensates_energy, ..TestSurface::new(vec3(0.9, 0.5, 0.2), pbr) };
            let [first, second] = [(); 2].map(|()| {
                let height = (0.05 + 0.95 * rng.f64()) * if rng.bool() { 1.0 } else { -1.0 };
                create_direction(height).rotate_z(TAU * rng.f64())
            });
            let [forward, backward] = [(first, second), (second, first)].map(|(to_viewer, to_light)| {
                let light_ior = if to_light.z < 0.0 { ior } else { 1.0 };
                surface.build_bsdf(to_viewer).evaluate_direction(to_light).value
                    / (to_light.z.abs() as f32 * light_ior.powi(2))
            });
            let tolerance = 1e-3 * forward.max_element() + 1e-6;
            assert!(forward.abs_diff_eq(backward, tolerance), "{features}: {forward} and {backward}");
        }
    }
}

#[test]
fn samples_are_distributed_as_their_pdf() {
    const BIN_COUNT: usize = 24;
    const RESOLUTION: u32 = 72;
    let find_bin = |direction: DVec3| {
        4 * (((direction.z + 1.0) * 3.0) as usize).min(5)
            + 2 * usize::from(direction.x > 0.0)
            + usize::from(direction.y > 0.0)
    };
    let surfaces = MATERIALS.map(|(features, ..)| (features, create_surface(features, 0.7).into()));
    for (name, surface) in surfaces.into_iter().chain([("Blinn-Phong", Surface::from(Classic::default()))]) {
        for cosine in [0.5, -0.8] {
            let bsdf =
                TestSurface::new(vec3(0.9, 0.5, 0.2), surface.clone()).build_bsdf(create_direction(cosine));
            let (mut sampled, mut integrated) = ([0.0; BIN_COUNT], [0.0; BIN_COUNT]);
            iter_samples(&bsdf)
                .for_each(|sample| sampled[find_bin(sample.direction)] += 1.0 / SAMPLE_COUNT as f32);
            for index in 0..RESOLUTION * RESOLUTION {
                let cell = dvec2((index / RESOLUTION).into(), (index % RESOLUTION).into());
                let direction = map_to_sphere((cell + 0.5) / f64::from(RESOLUTION));
                integrated[find_bin(direction)] +=
                    bsdf.evaluate_direction(direction).pdf * (4.0 * PI) as f32 / RESOLUTION.pow(2) as f32;
            }
            let max_error =
                sampled.iter().zip(integrated).map(|(left, right)| (left - right).abs()).fold(0.0, f32::max);
            assert!(
                max_error < 0.008,
                "{name}, cosine {cosine}: sampled {sampled:?}, expected {integrated:?}"
            );
        }
    }
}

#[test]
fn zero_specular_factor_is_lambertian() {
    let (color, to_light) = (vec3(0.9, 0.5, 0.2), create_direction(0.1).rotate_z(PI));
    let bsdf = TestSurface::new(color, create_surface("lambertian", 0.4)).build_bsdf(create_direction(0.1));
    assert!(bsdf.evaluate_direction(to_light).value.abs_diff_eq(color * (0.1 / PI) as f32, 1e-7));
}

#[test]
fn single_scattering_metal_has_closed_form_albedo() {
    // With an alpha of 1 at normal incidence, the albedo is the integral of c / (1 + c) from 0 to 1.
    let surface = TestSurface {
        compensates_energy: false,
        ..TestSurface::new(Vec3::ONE, create_surface("metal", 1.0))
    };
    let albedo = estimate_albedo(&surface.build_bsdf(DVec3::Z)).x;
    assert!((f64::from(albedo) - (1.0 - LN_2)).abs() < 2e-3, "{albedo}");
}

#[test]
fn glass_reflects_exact_fresnel_term_at_brewster_angle() {
    let surface = TestSurface::new(Vec3::ONE, create_surface("glass", 0.0));
    let expected = ((1.5_f32.powi(2) - 1.0) / (1.5_f32.powi(2) + 1.0)).powi(2) / 2.0;
    let angle = 1.5_f64.atan();
    for cosine in [angle.cos(), -angle.sin()] {
        let sample = surface.build_bsdf(create_direction(cosine)).sample_direction(DVec3::ZERO).unwrap();
        assert_eq!((sample.is_delta, sample.is_transmission), (true, false));
        assert!((sample.weight.x * sample.pdf - expected).abs() < 1e-5, "{sample:?}");
    }
}

#[test]
fn dispersion_spreads_index_by_abbe_number() {
    // An Abbe number of 10 gives a difference of (1.5 - 1) / 10 between blue and red.
    let surface =
        TestSurface::new(Vec3::ONE, MetallicRoughness { dispersion: 2.0, ..create_surface("glass", 0.0) });
    for (channel, u, ior) in [(0, 0.1, 1.475), (1, 0.5, 1.5), (2, 0.9, 1.525)] {
        let mut bsdf = surface.build_bsdf(create_direction(0.6));
        assert!(bsdf.select_dispersion_channel(Vec3::ONE, u).abs_diff_eq(Vec3::AXES[channel] * 3.0, 1e-5));
        let sine = bsdf.sample_direction(DVec3::splat(0.9)).unwrap().direction.truncate().length();
        assert!((sine - 0.8 / ior).abs() < 1e-6, "channel {channel}: {sine}");
    }
}

#[test]
fn quarter_wave_film_cancels_reflection_and_half_wave_film_restores_it() {
    let ior = 1.5_f32.sqrt();
    for (wave_fraction, expected) in [(0.25, 0.0), (0.5, 0.04)] {
        let mut pbr = create_surface("iridescent", 0.0);
        (pbr.iridescence.ior, pbr.iridescence.max_thickness) = (ior, 550.0 * wave_fraction / ior);
        let albedo = estimate_albedo(&TestSurface::new(Vec3::ZERO, pbr).build_bsdf(DVec3::Z));
        let luminance = albedo.dot(vec3(0.2126, 0.7152, 0.0722));
        assert!((luminance - expected).abs() < 0.003, "{wave_fraction} wavelengths: {luminance}");
    }
}

#[test]
fn anisotropy_widens_highlight_along_rotated_tangent() {
    let surface = TestSurface {
        compensates_energy: false,
        ..TestSurface::new(Vec3::ONE, create_surface("anisotropic metal", 0.3))
    };
    let (bsdf, alpha) = (surface.build_bsdf(DVec3::Z), dvec2(0.09 + 0.91 * 0.36, 0.09));
    // Where the microfacet's slope equals that direction's alpha, GGX has a quarter of its peak over cos^4.
    for (azimuth, slope) in [(0.4, alpha.x), (0.4 + PI / 2.0, alpha.y)] {
        let microfacet = (DVec2::from_angle(azimuth) * slope).extend(1.0).normalize();
        let distribution = 1.0 / (4.0 * PI * alpha.element_product() * microfacet.z.powi(4));
        let masking = f64::from(bsdf.specular.compute_masking(DVec3::NEG_Z.reflect(microfacet)));
        let value = f64::from(bsdf.evaluate_direction(DVec3::NEG_Z.reflect(microfacet)).value.x);
        assert!((value / (distribution * masking / 4.0) - 1.0).abs() < 1e-4, "azimuth {azimuth}: {value}");
    }
}

#[test]
fn blinn_phong_gains_no_energy() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..16 {
        let [material, mirror, trans, diffuse, specular] = [(); 5].map(|()| rng.f32());
        let concentration = 60.0 * rng.f32().powi(3);
        let classic = Classic { material, mirror, trans, diffuse, specular, concentration, velocity: 1.5 };
        let bsdf = TestSurface::new(Vec3::ONE, classic).build_bsdf(create_direction(2.0 * rng.f64() - 1.0));
        let albedo = estimate_albedo(&bsdf).x;
        let min_albedo = (material * diffuse + mirror + trans).min(0.7);
        assert!((min_albedo - 0.005..1.005).contains(&albedo), "{classic:?}: {albedo}");
    }
}
