//! The lobes of the layered BSDF under the Whitted integrator: closed forms, and the kernel against the reference.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::frame::{Integrator, Settings};
use rayscope::scene::{
    Camera, Environment, EnvironmentMap, Lamp, Material, MetallicRoughness, Projection, Scene, Shape,
    Texture, TextureBinding, ToneMapping,
};

use crate::common::assert_gpu_matches_reference;
use crate::fixtures::*;

fn create_material(color: Vec3, roughness: f32, modify: impl FnOnce(&mut MetallicRoughness)) -> Material {
    let mut pbr = MetallicRoughness { roughness, ..MetallicRoughness::default() };
    modify(&mut pbr);
    Material::new("layered", color, pbr)
}

fn build_lit_scene(
    shapes: impl IntoIterator<Item = (Shape, Material)>,
    compute_radiance: impl Fn(Vec3) -> Vec3 + Sync,
) -> Scene {
    Scene {
        ambient: Vec3::ZERO,
        environment: Some(Arc::new(Environment::new(EnvironmentMap::from_fn(32, compute_radiance)))),
        tone_mapping: ToneMapping::Linear { exposure: 1.0 },
        ..build_scene(shapes)
    }
}

/// A gradient around `mean`, which differs in each channel.
fn create_map(mean: [u8; 3]) -> Option<TextureBinding> {
    let image = image::RgbaImage::from_fn(4, 4, |x, y| {
        [mean[0] - 20 + 12 * x as u8, mean[1] - 20 + 12 * y as u8, mean[2] - 6 * (x + y) as u8, 255].into()
    });
    Some(TextureBinding::new(Arc::new(Texture::from_data(image))))
}

/// A sphere for each lobe, with all of its textures.
fn build_every_lobe_scene() -> Scene {
    let color = vec3(0.8, 0.5, 0.3);
    let materials = [
        create_material(color, 0.4, |pbr| {
            (pbr.specular.map, pbr.specular.color_map) = (create_map([150; 3]), create_map([220, 60, 160]));
            pbr.specular.color = Vec3::splat(6.0);
        }),
        create_material(color, 0.8, |pbr| pbr.metallic = 0.7),
        create_material(color, 0.2, |pbr| {
            (pbr.metallic, pbr.emission, pbr.clearcoat.factor, pbr.clearcoat.roughness) =
                (1.0, BLUE * 0.2, 1.0, 0.4);
            (pbr.clearcoat.map, pbr.clearcoat.roughness_map) =
                (create_map([200, 40, 40]), create_map([40, 150, 40]));
            pbr.clearcoat.normal_map = create_map([128, 128, 250]);
        }),
        create_material(color * 0.2, 1.0, |pbr| {
            (pbr.sheen.color, pbr.sheen.roughness) = (Vec3::ONE, 0.9);
            (pbr.sheen.color_map, pbr.sheen.roughness_map) =
                (create_map([60, 120, 240]), create_map([150; 3]));
        }),
        create_material(Vec3::ONE, 0.25, |pbr| {
            (pbr.metallic, pbr.anisotropy.strength, pbr.anisotropy.rotation) = (1.0, 0.8, 0.5);
            pbr.anisotropy.map = create_map([200, 180, 220]);
        }),
        create_material(color * 0.5, 0.15, |pbr| {
            (pbr.metallic, pbr.iridescence.factor, pbr.iridescence.ior) = (0.3, 1.0, 1.8);
            (pbr.iridescence.map, pbr.iridescence.thickness_map) =
                (create_map([220; 3]), create_map([40, 180, 40]));
        }),
        create_material(Vec3::ONE, 0.0, |pbr| {
            (pbr.transmission, pbr.absorption, pbr.dispersion) = (1.0, Some(Vec3::ZERO), 6.0);
        }),
        create_material(Vec3::ONE, 0.45, |pbr| (pbr.transmission, pbr.absorption) = (0.9, Some(RED))),
        create_material(color, 0.3, |pbr| pbr.transmission = 0.7),
        create_material(color, 0.6, |pbr| {
            let transmission = &mut pbr.diffuse_transmission;
            (transmission.factor, transmission.map, transmission.color_map) =
                (1.0, create_map([180; 3]), create_map([60, 220, 60]));
        }),
    ];
    let get_center = |index: usize| vec3((index % 5) as f32 - 2.0, 0.0, (index / 5) as f32 - 0.5) * 2.1;
    let spheres = materials
        .into_iter()
        .enumerate()
        .map(|(index, material)| (create_sphere(get_center(index), 1.0), material));
    let scene = build_lit_scene(spheres, |direction| (direction * 0.5 + 0.6).powf(2.0));
    Scene {
        camera: create_camera(vec3(0.3, -20.0, 1.0), Vec3::ZERO, 13.0),
        lamps: vec![Lamp::sun("sun", vec3(-1.0, -0.6, 1.0).normalize(), Vec3::splat(0.6))],
        occlusion_distance: 3.0,
        ..scene
    }
}

#[test]
fn kernel_matches_reference_on_every_lobe() {
    let subject = create_subject(&build_every_lobe_scene());
    for (integrator, samples) in [(Integrator::Whitted, 1), (Integrator::Whitted, 3), (Integrator::Path, 2)] {
        let settings = Settings { integrator, samples, should_denoise: false, ..Settings::new([80, 32]) };
        assert_gpu_matches_reference(
            &format!("every lobe, {integrator:?}, {samples} samples"),
            &subject,
            &settings,
        );
    }
}

/// Each pixel shows one flat sample at normal incidence, under a uniform environment of 1 and a sun behind it.
#[test]
fn lobes_have_closed_form_radiance_at_normal_incidence() {
    let (color, tint) = (vec3(0.8, 0.4, 0.2), vec3(0.1, 0.3, 0.5));
    let cases = [
        (create_material(color, 0.5, |pbr| pbr.specular.factor = 0.0), color),
        // The base receives what the brightest channel does not reflect.
        (
            create_material(color, 0.0, |pbr| (pbr.specular.factor, pbr.specular.color) = (0.5, tint * 20.0)),
            tint * 0.4 + color * 0.8,
        ),
        (
            create_material(color, 0.0, |pbr| {
                (pbr.metallic, pbr.emission, pbr.clearcoat.factor) = (1.0, tint, 0.5)
            }),
            0.02 + 0.98 * (color + tint),
        ),
        // The environment and the sun each add 1 behind the surface.
        (
            create_material(color, 0.5, |pbr| {
                (pbr.specular.factor, pbr.diffuse_transmission.factor, pbr.diffuse_transmission.color) =
                    (0.0, 0.25, tint);
            }),
            color * 0.75 + tint * 0.25 * 2.0,
        ),
        (create_material(Vec3::ONE, 1.0, |pbr| pbr.metallic = 1.0), Vec3::ONE),
    ];
    let quads = (-2..).zip(&cases).map(|(index, (material, _))| {
        (create_quad(Vec3::X * index as f32, Vec3::X * 0.4, Vec3::Z * 0.4), material.clone())
    });
    let mut scene = build_lit_scene(quads, |_| Vec3::ONE);
    scene.camera = Camera { projection: Projection::Orthographic { height: 1.0 }, ..scene.camera };
    scene.lamps = vec![Lamp::sun("sun", Vec3::Y, Vec3::ONE)];
    for frame in render_frames(&scene, &create_instrumented_settings([5, 1])) {
        cases
            .iter()
            .enumerate()
            .for_each(|(index, (_, expected))| assert_pixel_radiance(&frame, index, *expected));
    }
}

/// A wall hides the half of the environment that has almost all of the light. Occlusion by solid angle alone
/// would be half as strong.
#[test]
fn ambient_occlusion_follows_environment_radiance() {
    let lambertian = create_material(Vec3::ONE, 1.0, |pbr| pbr.specular.factor = 0.0);
    let wall = create_quad(vec3(0.001, -50.0, 0.0), Vec3::Y * 50.0, Vec3::Z * 50.0);
    let shapes = [(create_facing_quad(0.0, 1.0), lambertian.clone()), (wall, lambertian)];
    let compute_radiance = |direction: Vec3| Vec3::splat(0.01 + 2.0 * direction.x.max(0.0).powi(2));
    let mut scene = Scene { occlusion_distance: 100.0, ..build_lit_scene(shapes, compute_radiance) };
    scene.camera = create_camera(vec3(-1.0, -10.0, 0.0), Vec3::ZERO, 0.001);
    // The mean of x² over a cosine-weighted hemisphere is 1/4. A white occluder returns half of the light.
    let expected = 0.005 + 0.5 * (0.005 + 0.25);
    for frame in render_frames(&scene, &Settings { samples: 256, ..create_instrumented_settings([1, 1]) }) {
        let radiance = frame.radiance.unwrap()[0].x;
        assert!(
            (radiance / expected - 1.0).abs() < 0.05,
            "{}: {radiance}, expected {expected}",
            frame.stats.device
        );
    }
}
