//! Scenes with linear tone mapping, compared with closed forms.

use std::sync::Arc;

use glam::{Vec3, vec3};
use rayscope::frame::{Settings, tonemap_pixel};
use rayscope::scene::{
    Emitter, Environment, EnvironmentMap, Falloff, FilterMode, Lamp, LightRole, Material, MetallicRoughness,
    Scene, SpotCone, ToneMapping, linear_from_srgb,
};

use crate::fixtures::*;

fn set_linear_tone_mapping(scene: Scene) -> Scene {
    Scene { tone_mapping: ToneMapping::Linear { exposure: 1.0 }, ..scene }
}

fn create_metallic_roughness(color: Vec3, surface: MetallicRoughness) -> Material {
    Material::new("metallic-roughness", color, surface)
}

#[test]
fn tone_mapping_preserves_midtones_and_hue() {
    let to_srgb = |radiance| tonemap_pixel(radiance, ToneMapping::Linear { exposure: 2.0 });
    // The exposed value 0.54, minus the dielectric F0 of 0.04, encodes to sRGB 188.
    assert_eq!(to_srgb(Vec3::splat(0.27)), [188, 188, 188, 255]);
    // The peak 1.96 is compressed to 1 - 0.24² / 1.44 = 0.96, and the color is desaturated by 13%.
    assert_eq!(to_srgb(vec3(1.0, 0.04, 0.04)), [250, 105, 105, 255]);
}

#[test]
fn color_textures_are_decoded_as_srgb() {
    let gray = create_textured(create_texture(2, 2, |_, _| [188, 188, 188, 255]), FilterMode::Trilinear);
    assert_center_radiance(
        &set_linear_tone_mapping(build_scene([(create_facing_quad(0.0, 1.0), gray)])),
        Vec3::splat(0.5029),
    );
}

#[test]
fn minified_checkerboard_averages_to_gray() {
    let checker = create_texture(512, 512, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    let scene =
        build_scene([(create_facing_quad(0.0, 3.0), create_textured(checker, FilterMode::Trilinear))]);
    assert_uniform_radiance(&scene, Vec3::splat(180.0 / 255.0));
}

#[test]
fn white_furnace_conserves_energy_at_any_metallic_and_roughness() {
    let uniform_environment = Arc::new(Environment::new(EnvironmentMap::from_fn(8, |_| Vec3::splat(0.7))));
    for (metallic, roughness) in [(0.0, 1.0), (0.0, 0.0), (1.0, 0.2), (1.0, 0.7), (0.5, 0.5)] {
        let white = create_metallic_roughness(
            Vec3::ONE,
            MetallicRoughness { metallic, roughness, ..MetallicRoughness::default() },
        );
        let scene = Scene {
            ambient: Vec3::ZERO,
            environment: Some(uniform_environment.clone()),
            ..build_scene([(create_sphere(Vec3::ZERO, 2.0), white)])
        };
        assert_uniform_radiance(&set_linear_tone_mapping(scene), Vec3::splat(0.7));
    }
}

#[test]
fn environment_zenith_follows_scene_up() {
    let hemisphere_environment = Arc::new(Environment::new(EnvironmentMap::from_fn(64, |direction| {
        Vec3::splat(f32::from(direction.z > 0.0))
    })));
    for (up, radiance) in [(Vec3::Y, Vec3::ONE), (Vec3::NEG_Y, Vec3::ZERO)] {
        assert_center_radiance(
            &set_linear_tone_mapping(Scene {
                up,
                environment: Some(hemisphere_environment.clone()),
                ..build_scene([])
            }),
            radiance,
        );
    }
}

#[test]
fn volume_absorption_follows_path_length() {
    let absorption = vec3(0.0, 0.5, 1.0);
    let glass = MetallicRoughness {
        roughness: 0.0,
        transmission: 1.0,
        ior: 1.0,
        absorption: Some(absorption),
        ..MetallicRoughness::default()
    };
    let scene = Scene {
        background: Vec3::ONE,
        ..build_scene([(create_sphere(Vec3::ZERO, 1.0), create_metallic_roughness(Vec3::ONE, glass))])
    };
    assert_center_radiance(&set_linear_tone_mapping(scene), (absorption * -2.0).exp());
}

#[test]
fn unlit_and_emissive_surfaces_need_no_light() {
    let build_dark_scene = |material| {
        set_linear_tone_mapping(Scene {
            ambient: Vec3::ZERO,
            ..build_scene([(create_facing_quad(0.0, 1.0), material)])
        })
    };
    assert_center_radiance(
        &build_dark_scene(create_metallic_roughness(
            RED,
            MetallicRoughness { is_unlit: true, ..MetallicRoughness::default() },
        )),
        RED,
    );
    assert_center_radiance(
        &build_dark_scene(create_metallic_roughness(
            RED,
            MetallicRoughness { emission: GREEN * 3.0, ..MetallicRoughness::default() },
        )),
        GREEN * 3.0,
    );
}

#[test]
fn spot_light_has_inverse_square_falloff_within_cone() {
    for (direction, radiance) in [(Vec3::Y, 2.0), (Vec3::X, 0.0)] {
        let spot_cone = Some(SpotCone { direction, inner_angle: 0.2, outer_angle: 0.4 });
        let emitter = Emitter::Point {
            position: Vec3::NEG_Y * 2.0,
            falloff: Falloff::InverseSquare,
            range: None,
            spot_cone,
        };
        let lights = vec![Lamp {
            name: "spot".into(),
            color: Vec3::splat(8.0),
            emitter,
            radius: 0.0,
            role: LightRole::Scene,
        }];
        let scene = Scene {
            ambient: Vec3::ZERO,
            lamps: lights,
            ..build_scene([(create_facing_quad(0.0, 1.0), create_matte(Vec3::ONE))])
        };
        assert_center_radiance(&set_linear_tone_mapping(scene), Vec3::splat(radiance));
    }
}

#[test]
fn perpendicular_wall_reduces_ambient_light_to_three_quarters() {
    let wall = create_quad(vec3(0.01, -50.0, 0.0), Vec3::Y * 50.0, Vec3::Z * 50.0);
    let mut scene = Scene {
        occlusion_distance: 100.0,
        ..build_scene([(create_facing_quad(0.0, 1.0), create_matte(Vec3::ONE)), (wall, create_matte(RED))])
    };
    scene.camera = create_camera(vec3(-1.0, -10.0, 0.0), Vec3::ZERO, 0.001);
    for frame in render_frames(
        &set_linear_tone_mapping(scene),
        &Settings { samples: 256, ..create_instrumented_settings([1, 1]) },
    ) {
        assert!((frame.radiance.unwrap()[0].x - 0.75).abs() < 0.015);
    }
}

fn create_unlit(srgb: [u8; 3]) -> Material {
    let color = linear_from_srgb(Vec3::from(srgb.map(f32::from)) / 255.0);
    create_metallic_roughness(color, MetallicRoughness { is_unlit: true, ..MetallicRoughness::default() })
}

#[test]
fn unlit_colors_bypass_exposure_and_tone_mapping() {
    let colors = [[32; 3], [56; 3], [128; 3], [255; 3], [255, 0, 0], [1, 254, 90]];
    for (color, exposure) in colors.into_iter().zip([0.01, 1.0, 50.0].into_iter().cycle()) {
        let scene = Scene {
            tone_mapping: ToneMapping::Linear { exposure },
            ..build_scene([(create_facing_quad(0.0, 9.0), create_unlit(color))])
        };
        for frame in render_frames(&scene, &Settings { samples: 5, ..Settings::new([2, 2]) }) {
            assert_eq!(frame.picture[(0, 0)].0[..3], color, "{}", frame.stats.device);
        }
    }
}

/// Half of the pixel is unlit, by blending or by an edge, and the other half is a bright background.
#[test]
fn partial_unlit_coverage_mixes_display_colors() {
    let (background, tone_mapping) = (vec3(3.0, 0.2, 0.1), ToneMapping::Linear { exposure: 2.0 });
    let decode =
        |pixel: [u8; 4]| linear_from_srgb(vec3(pixel[0].into(), pixel[1].into(), pixel[2].into()) / 255.0);
    let expected = (decode(tonemap_pixel(background, tone_mapping)) + GREEN) / 2.0;
    let blended = (create_facing_quad(0.0, 9.0), Material { alpha: 0.5, ..create_unlit([0, 255, 0]) });
    let edge = (create_quad(Vec3::X * 9.0, Vec3::X * 9.0, Vec3::Z * 9.0), create_unlit([0, 255, 0]));
    for shape in [blended, edge] {
        let scene = Scene { background, tone_mapping, ..build_scene([shape]) };
        for frame in render_frames(&scene, &Settings { samples: 256, ..Settings::new([1, 1]) }) {
            let actual = decode(frame.picture[(0, 0)].0);
            assert!(
                actual.abs_diff_eq(expected, 0.015),
                "{}: {actual}, expected {expected}",
                frame.stats.device
            );
        }
    }
}
