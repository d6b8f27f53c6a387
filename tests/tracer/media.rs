//! Absorption and refraction in volumes, compared with closed forms.

use glam::{Vec3, vec3};
use rayscope::frame::{Settings, Transparency};
use rayscope::scene::{Falloff, Lamp, Material, MetallicRoughness, Scene, Shape, ToneMapping};

use crate::fixtures::*;

const OUTER: Vec3 = vec3(0.0, 0.2, 0.4);
const INNER: Vec3 = vec3(0.3, 0.1, 0.0);

/// With an `ior` of 1 it neither bends nor reflects a ray at normal incidence.
fn create_glass(ior: f32, absorption: Vec3) -> MetallicRoughness {
    let absorption = Some(absorption);
    MetallicRoughness { roughness: 0.0, transmission: 1.0, ior, absorption, ..MetallicRoughness::default() }
}

/// A box that extends from `near` to `far` along y.
fn create_slab(near: f32, far: f32, glass: MetallicRoughness) -> (Shape, Material) {
    let cuboid = create_cuboid(Vec3::Y * (near + far) / 2.0, vec3(30.0, (far - near) / 2.0, 40.0));
    (cuboid.into(), Material::new("glass", Vec3::ONE, glass))
}

fn create_absorber(near: f32, far: f32, absorption: Vec3) -> (Shape, Material) {
    create_slab(near, far, create_glass(1.0, absorption))
}

fn build_linear_scene(shapes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    Scene { tone_mapping: ToneMapping::Linear { exposure: 1.0 }, ..build_scene(shapes) }
}

/// Adds a white wall at y = 0.
fn build_wall_scene(volumes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    build_linear_scene(volumes.into_iter().chain([(create_facing_quad(0.0, 1.0), create_matte(Vec3::ONE))]))
}

fn light_wall(light: Lamp, volumes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    Scene { ambient: Vec3::ZERO, lamps: vec![light], ..build_wall_scene(volumes) }
}

#[test]
fn innermost_volume_absorbs_up_to_each_hit() {
    let cases = [
        // Embedded, nested, overlapping, and touching in either order.
        (vec![(-2.0, 3.0, OUTER)], OUTER * 2.0),
        (vec![(-5.0, 1.0, OUTER), (-3.0, -1.0, INNER)], OUTER * 3.0 + INNER * 2.0),
        (vec![(-5.0, -2.0, OUTER), (-3.0, -1.0, INNER)], OUTER * 2.0 + INNER * 2.0),
        (vec![(-5.0, -2.0, OUTER), (-2.0, 1.0, INNER)], OUTER * 3.0 + INNER * 2.0),
        (vec![(-2.0, 1.0, INNER), (-5.0, -2.0, OUTER)], OUTER * 3.0 + INNER * 2.0),
        // The camera, at y = -10, is inside one volume and inside two.
        (vec![(-11.0, 1.0, OUTER)], OUTER * 10.0),
        (vec![(-90.0, 1.0, OUTER), (-11.0, -7.0, INNER)], OUTER * 7.0 + INNER * 3.0),
    ];
    for (slabs, optical_depth) in cases {
        let volumes = slabs.into_iter().map(|(near, far, absorption)| create_absorber(near, far, absorption));
        assert_center_radiance(&build_wall_scene(volumes), (-optical_depth).exp());
    }
}

#[test]
fn blended_layer_in_volume_adds_no_absorption() {
    let layer = (create_facing_quad(-1.0, 1.0), create_translucent(Vec3::ONE, 0.25));
    let scene = build_wall_scene([create_absorber(-3.0, 1.0, OUTER), layer]);
    for transparency in [Transparency::Restart, Transparency::Trimmed] {
        for frame in render_frames(&scene, &Settings { transparency, ..create_instrumented_settings([1, 1]) })
        {
            assert_pixel_radiance(&frame, 0, (OUTER * -2.0).exp() * 0.25 + (OUTER * -3.0).exp() * 0.75);
        }
    }
}

#[test]
fn nested_interface_uses_relative_index_of_refraction() {
    // The cutoff removes every reflection, so only the transmitted fraction of each interface remains.
    let settings = Settings { throughput_cutoff: 0.2, ..create_instrumented_settings([1, 1]) };
    let compute_transmittance = |from: f32, to: f32| 1.0 - ((from - to) / (from + to)).powi(2);
    let mut rng = fastrand::Rng::with_seed(1);
    for outer_far in [2.0, -2.0, 2.0, -2.0] {
        let [outer, inner] = [(); 2].map(|()| 1.0 + rng.f32());
        let scene = build_wall_scene([
            create_slab(-4.0, outer_far, create_glass(outer, OUTER * 1e-6)),
            create_slab(-2.0, 1.0, create_glass(inner, Vec3::ZERO)),
        ]);
        let expected = compute_transmittance(1.0, outer) * compute_transmittance(outer, inner);
        for frame in render_frames(&scene, &settings) {
            assert_pixel_radiance(&frame, 0, Vec3::splat(expected));
        }
    }
}

#[test]
fn refraction_between_volumes_obeys_snells_law() {
    let (outer, inner, incidence) = (1.6_f32, 1.2_f32, 0.5_f32);
    let refraction = (incidence.sin() * outer / inner).asin();
    let target = create_sphere(vec3(refraction.sin(), refraction.cos(), 0.0) * 5.0, 0.01);
    let mut scene = build_linear_scene([
        create_slab(-50.0, 50.0, create_glass(outer, Vec3::ZERO)),
        create_slab(0.0, 9.0, create_glass(inner, Vec3::ZERO)),
        (target, create_matte(GREEN)),
    ]);
    scene.camera.eye = vec3(-incidence.sin(), -incidence.cos(), 0.0) * 4.0;
    // Fresnel's sine and tangent laws.
    let (difference, sum) = (incidence - refraction, incidence + refraction);
    let reflectance = ((difference.sin() / sum.sin()).powi(2) + (difference.tan() / sum.tan()).powi(2)) / 2.0;
    assert_center_radiance(&scene, GREEN * (1.0 - reflectance));
}

#[test]
fn shadow_ray_is_absorbed_along_its_path_in_volumes() {
    let sun = Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE);
    let create_lamp = |y| Lamp::point("lamp", Vec3::Y * y, Vec3::ONE, Falloff::None);
    let cases = [
        // Behind the camera, with the light beyond the volume and inside it.
        (sun.clone(), (-15.0, -12.0), 3.0),
        (create_lamp(-13.0), (-15.0, -12.0), 1.0),
        // Around the wall, where the primary ray adds a distance of 2.
        (sun, (-2.0, 1.0), 2.0 + 2.0),
        (create_lamp(-0.5), (-2.0, 1.0), 2.0 + 0.5),
    ];
    for (light, (near, far), distance) in cases {
        let scene = light_wall(light, [create_absorber(near, far, OUTER)]);
        for transparency in [Transparency::Restart, Transparency::Trimmed] {
            for frame in
                render_frames(&scene, &Settings { transparency, ..create_instrumented_settings([1, 1]) })
            {
                assert_pixel_radiance(&frame, 0, (OUTER * -distance).exp());
            }
        }
    }
}

#[test]
fn metallic_fraction_transmits_no_shadow_ray() {
    let glass = MetallicRoughness { metallic: 0.25, ..create_glass(1.5, Vec3::ZERO) };
    let scene = light_wall(Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE), [create_slab(-15.0, -12.0, glass)]);
    assert_center_radiance(&scene, Vec3::splat(0.75 * 0.75));
}
