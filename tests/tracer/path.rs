//! The path integrator, against closed forms and on the GPU kernel against the reference renderer.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec3, vec3};
use rayscope::frame::{Frame, Integrator, Metric, Settings};
use rayscope::render::ViewOptions;
use rayscope::scene::{
    AlphaMode, Camera, Classic, Environment, EnvironmentMap, Falloff, FilterMode, Lamp, Material, Mesh,
    MetallicRoughness, Part, Projection, Scene, Shape, Specular, Surface, TextureBinding, ToneMapping,
};

use crate::common::{assert_gpu_matches_reference, create_gpu_renderer, render_on_cpu};
use crate::fixtures::*;
use crate::random;

const FLOOR_ALBEDO: f32 = 0.5;

pub(crate) fn create_path_settings(size: [u32; 2], samples: u32) -> Settings {
    Settings {
        integrator: Integrator::Path,
        should_denoise: false,
        samples,
        ..create_instrumented_settings(size)
    }
}

fn create_no_specular() -> Specular {
    Specular { factor: 0.0, ..Specular::default() }
}

fn create_diffuse(albedo: f32, emission: f32) -> Material {
    let specular = create_no_specular();
    let surface =
        MetallicRoughness { emission: Vec3::splat(emission), specular, ..MetallicRoughness::default() };
    Material::new("diffuse", Vec3::splat(albedo), surface)
}

fn create_glass(ior: f32, has_volume: bool) -> Material {
    let absorption = has_volume.then_some(Vec3::ZERO);
    let surface =
        MetallicRoughness { roughness: 0.0, transmission: 1.0, ior, absorption, ..Default::default() };
    Material::new("glass", Vec3::ONE, surface)
}

fn build_linear_scene(shapes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    Scene { ambient: Vec3::ZERO, tone_mapping: ToneMapping::Linear { exposure: 1.0 }, ..build_scene(shapes) }
}

/// A floor at z = 0, of which the camera sees only the origin, from z = 0.1.
fn build_floor_scene(shapes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    let floor = (create_quad(Vec3::ZERO, Vec3::X * 10.0, Vec3::Y * 10.0), create_diffuse(FLOOR_ALBEDO, 0.0));
    let projection = Projection::Orthographic { height: 1e-3 };
    let camera = Camera { projection, ..create_camera(vec3(0.0, -0.1, 0.1), Vec3::ZERO, 1.0) };
    Scene { camera, ..build_linear_scene([floor].into_iter().chain(shapes)) }
}

/// A square from -1 to 1 at z = 1 that faces down, of `cell_count` by `cell_count` quads.
fn create_panel(cell_count: u32) -> Shape {
    let row_length = cell_count + 1;
    let compute_uv =
        |index| Vec2::new((index % row_length) as f32, (index / row_length) as f32) / cell_count as f32;
    let uvs: Vec<Vec2> = (0..row_length * row_length).map(compute_uv).collect();
    let positions = uvs.iter().map(|uv| (2.0 * uv - 1.0).extend(1.0)).collect();
    let mut mesh = Mesh { positions, uvs: [uvs, Vec::new()], ..Mesh::default() };
    for corner in (0..cell_count * cell_count).map(|cell| cell + cell / cell_count) {
        mesh.add_polygon(&[corner, corner + row_length, corner + row_length + 1, corner + 1]);
    }
    mesh.into()
}

/// From a point to a parallel rectangle at distance 1, with a corner above it (Howell's catalog, B-3).
fn compute_form_factor(width: f32, height: f32) -> f32 {
    let compute_term = |a: f32, b: f32| a / a.hypot(1.0) * (b / a.hypot(1.0)).atan();
    (compute_term(width, height) + compute_term(height, width)) / (2.0 * PI)
}

fn compute_mean_radiance(frame: &Frame) -> f32 {
    let radiance = frame.radiance.as_ref().unwrap();
    radiance.iter().map(|pixel| pixel.y).sum::<f32>() / radiance.len() as f32
}

#[track_caller]
fn assert_frame_mean(name: &str, frame: &Frame, expected: f32) {
    let mean = compute_mean_radiance(frame);
    assert!(
        (mean - expected).abs() <= 0.015 * expected,
        "{name} on {}: the mean radiance is {mean}, expected {expected}",
        frame.stats.device
    );
}

/// Takes 4096 samples on the GPU and on the CPU.
#[track_caller]
fn assert_mean_radiance(name: &str, scene: &Scene, expected: f32) {
    for frame in render_frames(scene, &create_path_settings([2, 2], 1024)) {
        assert_frame_mean(name, &frame, expected);
    }
}

#[test]
fn lossless_objects_vanish_in_a_furnace() {
    let mirror = MetallicRoughness { metallic: 1.0, roughness: 0.0, ..MetallicRoughness::default() };
    let rough_metal = MetallicRoughness { roughness: 0.6, ..mirror.clone() };
    let mut scene = build_linear_scene([
        (create_cuboid(vec3(-1.2, 0.0, -1.2), Vec3::ONE).into(), create_diffuse(1.0, 0.0)),
        (create_sphere(vec3(1.2, 0.0, -1.2), 1.1), create_glass(1.5, true)),
        (create_sphere(vec3(-1.2, 0.0, 1.2), 1.1), Material::new("mirror", Vec3::ONE, mirror)),
        (create_sphere(vec3(1.2, 0.0, 1.2), 1.1), Material::new("metal", Vec3::ONE, rough_metal)),
        (create_facing_quad(-2.0, 1.0), Material { alpha: 0.5, ..create_diffuse(1.0, 0.0) }),
        (create_facing_quad(-3.0, 1.2), create_glass(1.5, false)),
        (create_facing_quad(2.0, 3.0), Material { double_sided: false, ..create_diffuse(1.0, 0.0) }),
    ]);
    scene.environment = Some(Environment::new(EnvironmentMap::from_fn(16, |_| Vec3::splat(0.5))).into());
    assert_mean_radiance("furnace", &scene, 0.5);
}

/// Each bounce multiplies the emitted radiance by the albedo, whatever the enclosure's shape.
#[test]
fn closed_diffuse_enclosure_sums_a_geometric_series() {
    let enclosures = [
        ("sphere", create_sphere(Vec3::ZERO, 12.0)),
        ("box", create_cuboid(Vec3::ZERO, Vec3::splat(12.0)).into()),
    ];
    for (name, shape) in enclosures {
        let scene = build_linear_scene([(shape, create_diffuse(0.6, 1.0))]);
        assert_mean_radiance(name, &scene, 1.0 / (1.0 - 0.6));
        // The light sample of the last vertex adds one more term.
        assert_mean_radiance(name, &Scene { max_depth: Some(2), ..scene }, 1.0 + 0.6 + 0.6 * 0.6);
    }
}

#[test]
fn point_lights_follow_the_inverse_square_law() {
    // The largest count is sampled with a light tree.
    for lamp_count in [1, 5, 60] {
        let rng = &mut fastrand::Rng::with_seed(lamp_count);
        let mut create_lamp = || (random::generate_vector(rng, 2.0) + 3.0 * Vec3::Z, 0.1 + rng.f32());
        let lamps: Vec<(Vec3, f32)> = (0..lamp_count).map(|_| create_lamp()).collect();
        let irradiance: f32 =
            lamps.iter().map(|(position, color)| color * position.z / position.length().powi(3)).sum();
        let mut scene = build_floor_scene([]);
        scene.lamps.extend(lamps.into_iter().map(|(position, color)| {
            Lamp::point("lamp", position, Vec3::splat(color), Falloff::InverseSquare)
        }));
        assert_mean_radiance(&format!("{lamp_count} lamps"), &scene, FLOOR_ALBEDO * irradiance);
    }
}

/// Four quadrants of a panel, each of another kind, and a sphere.
#[test]
fn emitters_of_every_kind_match_their_form_factors() {
    let create_binding = |off_texel: [u8; 4]| TextureBinding {
        filter: FilterMode::Nearest,
        ..TextureBinding::new(create_texture(2, 1, |x, _| if x == 0 { off_texel } else { [255; 4] }))
    };
    let textured = MetallicRoughness {
        emission: Vec3::splat(3.0),
        emission_map: Some(create_binding([0, 0, 0, 255])),
        specular: create_no_specular(),
        ..Default::default()
    };
    let masked = Material {
        alpha_mode: AlphaMode::Mask(0.5),
        color_map: Some(create_binding([0; 4])),
        ..create_diffuse(0.0, 2.0)
    };
    let single_sided = Material { double_sided: false, ..create_diffuse(0.0, 1.0) };
    let half_factor = compute_form_factor(1.0, 1.0) - compute_form_factor(0.5, 1.0);
    let quadrants = [
        (create_panel(24), single_sided.clone(), vec3(1.0, 1.0, 1.0), compute_form_factor(1.0, 1.0)),
        (create_panel(1), single_sided, vec3(-1.0, 1.0, 1.0), compute_form_factor(1.0, 1.0)),
        (
            create_panel(3),
            Material::new("textured", Vec3::ZERO, textured),
            vec3(1.0, -1.0, 1.0),
            3.0 * half_factor,
        ),
        (create_panel(1), masked, vec3(-1.0, -1.0, 1.0), 2.0 * half_factor),
    ];
    let (center, radius) = (vec3(3.0, 0.0, 1.2), 0.5_f32);
    let mut scene = build_floor_scene([(create_sphere(center, radius), create_diffuse(0.0, 20.0))]);
    let mut expected = 20.0 * radius * radius * center.z / center.length().powi(3);
    for (shape, material, signs, radiance) in quadrants {
        let part = Part { shape, material: scene.add_material(material), object: 0 };
        scene.place(vec![part]);
        let scale = signs * vec3(0.5, 0.5, 1.0);
        scene.instances.last_mut().unwrap().world_from_object =
            Affine3A::from_scale_rotation_translation(scale, Quat::IDENTITY, scale.with_z(0.0));
        expected += radiance;
    }
    assert_mean_radiance("emitters", &scene, FLOOR_ALBEDO * expected);
}

/// A shadow ray passes through thin-walled glass, and a scattered ray through both kinds.
#[test]
fn emitter_behind_glass_is_counted_once() {
    for has_volume in [false, true] {
        let slab = create_cuboid(vec3(0.0, 0.0, 0.5), vec3(5.0, 5.0, 0.1));
        let mut glass = create_glass(1.0, has_volume);
        if let Surface::MetallicRoughness(surface) = &mut glass.surface {
            surface.specular.factor = 0.0;
        }
        let scene = build_floor_scene([(create_panel(1), create_diffuse(0.0, 1.0)), (slab.into(), glass)]);
        assert_mean_radiance(
            &format!("has_volume {has_volume}"),
            &scene,
            FLOOR_ALBEDO * 4.0 * compute_form_factor(1.0, 1.0),
        );
    }
}

/// Scattered rays would hit this sun about four times, so only shadow rays can give an accurate mean.
#[test]
fn sun_and_lamp_shine_through_a_window_pane() {
    let compute_sun = |direction: Vec3| Vec3::splat(if direction.z > 0.9995 { 1000.0 } else { 0.0 });
    let environment = Arc::new(Environment::new(EnvironmentMap::from_fn(256, compute_sun)));
    let pane = (create_cuboid(Vec3::Z * 5.0, vec3(0.4, 0.4, 0.01)).into(), create_glass(1.5, true));
    let [unoccluded, behind_pane] = [None, Some(pane)].map(|pane| Scene {
        environment: Some(environment.clone()),
        lamps: vec![Lamp::sun("sun", Vec3::Z, Vec3::ONE)],
        ..build_floor_scene(pane)
    });
    let unoccluded_frame = render_on_cpu(&create_subject(&unoccluded), &create_path_settings([4, 4], 64));
    // Each face reflects 4% at normal incidence.
    assert_mean_radiance("pane", &behind_pane, 0.96 * 0.96 * compute_mean_radiance(&unoccluded_frame));
}

#[test]
fn ambient_light_reaches_a_classic_surface_once() {
    let surface = Classic { diffuse: 0.7, ..MATTE };
    let scene =
        build_scene([(create_facing_quad(0.0, 10.0), Material::new("matte", Vec3::splat(0.8), surface))]);
    assert_mean_radiance("ambient", &Scene { ambient: Vec3::splat(0.5), ..scene }, 0.8 * 0.5);
}

#[test]
fn gpu_matches_reference_on_random_scenes_and_a_maze() {
    let maze = rayscope::formats::open("demo:maze").unwrap().document;
    let traced_maze = ViewOptions { trace: true, ..ViewOptions::default() }.subject(&maze);
    let subjects = [2, 3].map(|seed| create_subject(&random::generate_scene(seed)));
    for (index, subject) in subjects.iter().chain([&traced_maze]).enumerate() {
        assert_gpu_matches_reference(&format!("path {index}"), subject, &create_path_settings([64, 48], 2));
    }
}

/// A frame with a metric keeps the two-level BVH.
#[test]
fn merging_instances_keeps_the_image() {
    let mut scene = build_floor_scene([]);
    for (shape, material) in [
        (create_panel(2), create_diffuse(0.0, 1.0)),
        (create_sphere(Vec3::splat(0.4), 0.3), create_diffuse(0.8, 0.0)),
    ] {
        let part = Part { shape, material: scene.add_material(material), object: 0 };
        scene.place(vec![part]);
    }
    let [merged, original] = [None, Some(Metric::Total)].map(|metric| {
        render_on_cpu(&create_subject(&scene), &Settings { metric, ..create_path_settings([4, 4], 16) })
    });
    for (index, &expected) in original.radiance.unwrap().iter().enumerate() {
        assert_pixel_radiance(&merged, index, expected);
    }
}

/// The second frame has larger tiles than the first, whose size follows measured durations.
#[test]
fn every_run_gives_the_same_image() {
    let (subject, mut renderer) = (create_subject(&random::generate_scene(3)), create_gpu_renderer());
    let [first, second] =
        [(); 2].map(|()| renderer.render(&subject, &create_path_settings([40, 24], 11)).unwrap());
    assert_eq!(first.radiance, second.radiance);
}
