//! Alpha as coverage, in every transparency mode.

use glam::{Vec3, vec3};
use rayscope::frame::{Settings, Transparency};
use rayscope::scene::{AlphaMode, FilterMode, Lamp, Material, MetallicRoughness, Scene, Shape};

use crate::common::{render_on_cpu, render_on_gpu};
use crate::fixtures::*;

pub const TRANSPARENCY_MODES: [Transparency; 3] =
    [Transparency::Restart, Transparency::InTraversal, Transparency::Trimmed];

/// Checks every pixel, on the GPU in each transparency mode and on the reference renderer.
#[track_caller]
fn assert_radiance_in_all_modes(scene: &Scene, image_size: u32, expected: Vec3) {
    let (subject, settings) = (create_subject(scene), create_instrumented_settings([image_size, image_size]));
    let gpu_frames = TRANSPARENCY_MODES
        .map(|transparency| render_on_gpu(&subject, &Settings { transparency, ..settings }));
    for frame in gpu_frames.into_iter().chain([render_on_cpu(&subject, &settings)]) {
        for pixel in 0..(image_size * image_size) as usize {
            assert_pixel_radiance(&frame, pixel, expected);
        }
    }
}

/// A white wall at y = 0 under a directional light from -y, which `occluders` can shadow.
fn build_shadow_scene(occluders: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    let scene =
        build_scene(occluders.into_iter().chain([(create_facing_quad(0.0, 9.0), create_matte(Vec3::ONE))]));
    Scene { ambient: Vec3::ZERO, lamps: vec![Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE)], ..scene }
}

#[test]
fn alpha_blending_does_not_consume_ray_depth() {
    let layers = [
        (create_facing_quad(2.0, 9.0), create_matte(BLUE)),
        (create_facing_quad(0.0, 9.0), create_translucent(RED, 0.25)),
        (create_facing_quad(1.0, 9.0), create_translucent(GREEN, 0.5)),
    ];
    assert_radiance_in_all_modes(
        &Scene { max_depth: Some(1), ..build_scene(layers) },
        33,
        vec3(0.25, 0.375, 0.375),
    );
}

#[test]
fn translucent_quad_shadow_has_no_diagonal_seam() {
    assert_radiance_in_all_modes(
        &build_shadow_scene([(create_facing_quad(-11.0, 9.0), create_translucent(RED, 0.5))]),
        33,
        Vec3::splat(0.5),
    );
}

#[test]
fn translucent_sphere_blends_both_surfaces() {
    assert_radiance_in_all_modes(
        &build_scene([(create_sphere(Vec3::ZERO, 1.0), create_translucent(RED, 0.5))]),
        1,
        RED * 0.75,
    );
    assert_radiance_in_all_modes(
        &build_shadow_scene([(create_sphere(Vec3::NEG_Y * 15.0, 1.0), create_translucent(RED, 0.5))]),
        1,
        Vec3::splat(0.25),
    );
}

#[test]
fn three_hundred_transparent_cards_occlude_nothing() {
    let cutout_texture = create_texture(3, 3, |x, y| [255, 255, 255, if (x, y) == (1, 1) { 0 } else { 255 }]);
    let create_layer = |index| {
        (
            create_facing_quad(-0.01 * index as f32, 30.0),
            create_textured(cutout_texture.clone(), FilterMode::Nearest),
        )
    };
    assert_radiance_in_all_modes(&build_shadow_scene((1..=300).map(create_layer)), 3, Vec3::ONE);
}

#[test]
fn thousand_low_alpha_layers_blend_for_primary_reflection_and_shadow_rays() {
    let create_layers = |first_y: f32| {
        (0..1000).map(move |index| {
            (create_facing_quad(first_y - 0.005 * index as f32, 9.0), create_translucent(RED, 0.001))
        })
    };
    let transmittance = 0.999_f32.powi(1000);
    let with_blue_background = |scene| Scene { background: BLUE, ..scene };
    assert_radiance_in_all_modes(
        &with_blue_background(build_scene(create_layers(0.0))),
        1,
        vec3(1.0 - transmittance, 0.0, transmittance),
    );
    let mirrored =
        build_scene(create_layers(-11.0).chain([(create_facing_quad(0.0, 9.0), create_blinn_phong(MIRROR))]));
    assert_radiance_in_all_modes(
        &with_blue_background(mirrored),
        1,
        vec3(1.0 - transmittance, 0.0, transmittance),
    );
    assert_radiance_in_all_modes(&build_shadow_scene(create_layers(-11.0)), 1, Vec3::splat(transmittance));
}

/// The quad is tilted, so that coplanar quads of different sizes have different rounding errors.
fn create_tilted_quad(half_size: f32, facing: f32) -> Shape {
    create_quad(Vec3::ZERO, vec3(0.9, 0.37, 0.0) * half_size, vec3(0.0, 0.21, 0.8) * half_size * facing)
}

#[test]
fn coincident_cards_blend_once_each_in_fixed_order() {
    let scene = build_scene([
        (create_tilted_quad(9.0, 1.0), create_translucent(RED, 0.5)),
        (create_tilted_quad(11.3, 1.0), create_translucent(GREEN, 0.5)),
    ]);
    assert_radiance_in_all_modes(&scene, 33, vec3(0.25, 0.5, 0.0));
}

#[test]
fn decal_is_visible_regardless_of_shape_order() {
    let (decal, wall) = (
        (create_tilted_quad(9.0, 1.0), create_translucent(RED, 0.5)),
        (create_tilted_quad(17.7, 1.0), create_matte(GREEN)),
    );
    for shapes in [[decal.clone(), wall.clone()], [wall, decal]] {
        let normal = vec3(0.9, 0.37, 0.0).cross(vec3(0.0, 0.21, 0.8));
        let lights = vec![Lamp::sun("sun", normal, Vec3::ONE)];
        assert_radiance_in_all_modes(
            &Scene { ambient: Vec3::ZERO, lamps: lights, ..build_scene(shapes) },
            33,
            vec3(0.5, 0.5, 0.0),
        );
    }
}

#[test]
fn alpha_mask_applies_to_primary_shadow_and_reflection_rays() {
    for (alpha, transmittance) in [(0, 1.0), (255, 0.0)] {
        let mask_texture =
            create_texture(3, 3, |x, y| [0, 0, 0, if (x, y) == (1, 1) { alpha } else { 255 - alpha }]);
        let masked_material = Material {
            alpha_mode: AlphaMode::Mask(0.5),
            ..create_textured(mask_texture, FilterMode::Trilinear)
        };
        let with_white_background = |scene| Scene { background: Vec3::ONE, ..scene };
        let mirrored = build_scene([
            (create_facing_quad(-11.0, 1.0), masked_material.clone()),
            (create_facing_quad(0.0, 1.0), create_blinn_phong(MIRROR)),
        ]);
        let direct = build_scene([(create_facing_quad(0.0, 1.0), masked_material.clone())]);
        for scene in [
            with_white_background(direct),
            with_white_background(mirrored),
            build_shadow_scene([(create_facing_quad(-11.0, 1.0), masked_material)]),
        ] {
            assert_radiance_in_all_modes(&scene, 1, Vec3::splat(transmittance));
        }
    }
}

#[test]
fn transparent_black_texels_cause_no_dark_fringe_at_any_distance() {
    for texture_size in [4, 1024] {
        let stripes =
            create_texture(
                texture_size,
                texture_size,
                |x, _| if x % 4 < 2 { [255, 255, 0, 255] } else { [0; 4] },
            );
        let yellow = vec3(1.0, 1.0, 0.0);
        let scene = Scene {
            background: yellow,
            ..build_scene([(create_facing_quad(0.0, 3.0), create_textured(stripes, FilterMode::Trilinear))])
        };
        assert_uniform_radiance(&scene, yellow);
    }
}

#[test]
fn opaque_texture_needs_no_alpha_lookups() {
    let create_masked_subject = |alpha| {
        let mask_texture = create_texture(4, 4, |x, _| [90, 90, 90, if x == 0 { alpha } else { 255 }]);
        create_subject(&build_scene([(
            create_facing_quad(0.0, 2.0),
            Material {
                alpha_mode: AlphaMode::Mask(0.5),
                ..create_textured(mask_texture, FilterMode::Trilinear)
            },
        )]))
    };
    for transparency in TRANSPARENCY_MODES {
        let count_lookups = |alpha| {
            render_on_gpu(
                &create_masked_subject(alpha),
                &Settings { transparency, ..create_instrumented_settings([16, 16]) },
            )
            .stats
            .work
            .alpha_lookups
        };
        assert_eq!(count_lookups(255), 0);
        assert!(count_lookups(0) > 0);
    }
}

#[test]
fn two_sided_surface_shows_face_that_points_to_camera() {
    for (alpha, expected) in [(1.0, RED), (0.5, vec3(0.5, 0.25, 0.0))] {
        let front = (create_tilted_quad(9.0, 1.0), create_translucent(RED, alpha));
        let back = (create_tilted_quad(9.0, -1.0), create_translucent(GREEN, alpha));
        for shapes in [[front.clone(), back.clone()], [back, front]] {
            assert_uniform_radiance(&build_scene(shapes), expected);
        }
    }
}

#[test]
fn alpha_does_not_weight_opaque_or_emission_texture_at_any_distance() {
    for texture_size in [2, 256] {
        let render_stripes = |alpha| {
            let stripes = create_texture(texture_size, texture_size, |x, _| {
                if x % 2 == 0 { [255, 0, 0, 255] } else { [0, 0, 255, alpha] }
            });
            let opaque =
                Material { alpha_mode: AlphaMode::Opaque, ..create_textured(stripes, FilterMode::Trilinear) };
            let glow = MetallicRoughness {
                emission: Vec3::ONE,
                emission_map: opaque.color_map.clone(),
                ..Default::default()
            };
            let scene = build_scene([
                (create_facing_quad(0.0, 1.5), opaque),
                (create_facing_quad(1.0, 3.0), Material::new("emissive", Vec3::ZERO, glow)),
            ]);
            render_frames(&scene, &Settings::new([16, 16])).map(|frame| frame.picture)
        };
        assert_eq!(render_stripes(0), render_stripes(255));
    }
}
