//! The debug views, against closed forms and the reference renderer.

use std::sync::Arc;

use glam::{Affine3A, U8Vec3, Vec2, Vec3, vec2, vec3};
use rayscope::frame::{Background, DebugView, Frame, Integrator, Metric, Settings, get_bvh_level_color};
use rayscope::render::{DeviceChoice, RenderError, Renderer, SceneSetup, ViewOptions};
use rayscope::scene::{
    AlphaMode, FilterMode, Material, MetallicRoughness, Projection, Scene, Texture, TextureBinding,
    ToneMapping,
};

use super::common::{assert_gpu_matches_reference, open_subject, render_on_cpu, render_on_gpu};
use super::fixtures::*;

const SIZE: [u32; 2] = [96, 32];
const PIXELS_PER_UNIT: f32 = 8.0;
/// The x coordinates of the four shapes, which are 2 units wide and high.
const SPHERE_X: f32 = -4.5;
const PLAIN_QUAD_X: f32 = -1.5;
const MAPPED_QUAD_X: f32 = 1.5;
const CARD_X: f32 = 4.5;
const BASE_COLOR: Vec3 = vec3(0.2, 0.5, 0.8);
const NORMAL_TEXEL: [u8; 4] = [204, 153, 225, 255];
const CARD_TEXEL: [u8; 4] = [200, 100, 50, 255];

/// An orthographic view of one instance, from 10 units away. The card's left half is transparent. All tests of it
/// share one kernel variant.
fn build_gallery() -> Scene {
    let create_square = |x: f32| create_quad(vec3(x, 0.0, 0.0), Vec3::X, Vec3::Z);
    let plain = Material::new("plain", BASE_COLOR, MetallicRoughness::default());
    let normal_map = Texture::from_data(image::RgbaImage::from_pixel(1, 1, NORMAL_TEXEL.into()));
    let mapped = MetallicRoughness {
        normal_map: Some(TextureBinding::new(Arc::new(normal_map))),
        ..Default::default()
    };
    let card_texture = create_texture(2, 1, |x, _| if x == 0 { [0; 4] } else { CARD_TEXEL });
    let card =
        Material { alpha_mode: AlphaMode::Mask(0.5), ..create_textured(card_texture, FilterMode::Nearest) };
    let mut scene = build_scene([
        (create_sphere(Vec3::X * SPHERE_X, 1.0), plain.clone()),
        (create_square(PLAIN_QUAD_X), plain),
        (create_square(MAPPED_QUAD_X), Material::new("mapped", Vec3::ONE, mapped)),
        (create_square(CARD_X), card),
    ]);
    scene.instances[0].world_from_object = Affine3A::from_translation(Vec3::Y * 2.0);
    scene.camera.eye.y = -8.0;
    scene.camera.projection = Projection::Orthographic { height: SIZE[1] as f32 / PIXELS_PER_UNIT };
    scene.tone_mapping = ToneMapping::Linear { exposure: 5.0 };
    scene
}

fn create_settings(view: DebugView) -> Settings {
    Settings { debug_view: Some(view), should_store_radiance: true, ..Settings::new(SIZE) }
}

/// Each pixel whose center is within `radius` of (`center_x`, 0) on both axes, and its x and z relative to that.
fn iter_pixels(center_x: f32, radius: f32) -> impl Iterator<Item = ([u32; 2], Vec2)> {
    let pixels = (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| [x, y]));
    let locate_pixel = move |[x, y]: [u32; 2]| {
        let offset = vec2(x as f32 + 0.5 - SIZE[0] as f32 / 2.0, SIZE[1] as f32 / 2.0 - y as f32 - 0.5);
        ([x, y], offset / PIXELS_PER_UNIT - Vec2::X * center_x)
    };
    pixels.map(locate_pixel).filter(move |(_, point)| point.abs().max_element() < radius)
}

fn get_color(frame: &Frame, [x, y]: [u32; 2]) -> Vec3 {
    U8Vec3::from_slice(&frame.picture[(x, y)].0).as_vec3() / 255.0
}

#[track_caller]
fn assert_pixel(frame: &Frame, pixel @ [x, y]: [u32; 2], expected_color: Vec3, expected_value: Vec3) {
    let (color, device) = (get_color(frame, pixel), &frame.stats.device);
    assert!(
        color.abs_diff_eq(expected_color, 0.003),
        "{device}: {pixel:?} is {color}, expected {expected_color}"
    );
    assert_pixel_radiance(frame, (y * frame.picture.width() + x) as usize, expected_value);
}

#[test]
fn normal_view_shows_world_space_normals_with_normal_maps() {
    for frame in render_frames(&build_gallery(), &create_settings(DebugView::Normal)) {
        for (pixel, point) in iter_pixels(SPHERE_X, 0.7) {
            let normal = vec3(point.x, -(1.0 - point.length_squared()).sqrt(), point.y);
            assert_pixel(&frame, pixel, normal * 0.5 + 0.5, normal);
        }
        // In glTF, red points right and green points up in the texture.
        let texel = U8Vec3::from_slice(&NORMAL_TEXEL).as_vec3() / 127.5 - 1.0;
        let normal = vec3(texel.x, -texel.z, texel.y).normalize();
        iter_pixels(MAPPED_QUAD_X, 1.0)
            .for_each(|(pixel, _)| assert_pixel(&frame, pixel, normal * 0.5 + 0.5, normal));
        for (pixel, point) in iter_pixels(CARD_X, 1.0) {
            let coverage = f32::from(point.x > 0.0);
            assert_pixel(&frame, pixel, coverage * vec3(0.5, 0.0, 0.5), coverage * Vec3::NEG_Y);
        }
    }
}

#[test]
fn albedo_view_shows_srgb_base_color() {
    let settings = Settings { background: Background::Transparent, ..create_settings(DebugView::Albedo) };
    for frame in render_frames(&build_gallery(), &settings) {
        let encoded = 1.055 * BASE_COLOR.powf(1.0 / 2.4) - 0.055;
        iter_pixels(SPHERE_X, 0.7).for_each(|(pixel, _)| assert_pixel(&frame, pixel, encoded, BASE_COLOR));
        for ([x, y], point) in iter_pixels(CARD_X, 1.0) {
            assert_eq!(frame.picture[(x, y)].0, if point.x > 0.0 { CARD_TEXEL } else { [0; 4] });
        }
    }
}

#[test]
fn uv_view_shows_coordinates_of_untextured_mesh() {
    for frame in render_frames(&build_gallery(), &create_settings(DebugView::Uv)) {
        for (pixel, point) in iter_pixels(PLAIN_QUAD_X, 1.0) {
            let uv = vec3(1.0 + point.x, 1.0 - point.y, 0.0) / 2.0;
            assert_pixel(&frame, pixel, uv, uv);
        }
    }
}

#[test]
fn depth_view_shows_distance_along_view_axis() {
    let mut scene = build_gallery();
    let settings = Settings { depth_range: Some([5.0, 20.0]), ..create_settings(DebugView::Depth) };
    for frame in render_frames(&scene, &settings) {
        for (pixel, point) in iter_pixels(SPHERE_X, 0.7) {
            let depth = 10.0 - (1.0 - point.length_squared()).sqrt();
            assert_pixel(&frame, pixel, Vec3::splat(1.0 - 0.9 * (depth / 5.0).log(4.0)), Vec3::splat(depth));
        }
        assert_pixel(&frame, [0, 0], Vec3::ZERO, Vec3::splat(1e10));
    }
    // In perspective too, planes that face the camera have one depth. No mean of samples lies between it and a miss.
    scene.camera.projection = Projection::Perspective { fov: 23.0 };
    for frame in render_frames(&scene, &Settings { samples: 4, ..create_settings(DebugView::Depth) }) {
        let pixels = frame.radiance.as_ref().unwrap().iter().zip(frame.picture.enumerate_pixels());
        let hits: Vec<_> = pixels.filter(|(value, _)| value.x != 1e10).collect();
        let mut quad_hits = hits.iter().filter(|(_, (x, ..))| *x > 26).peekable();
        assert!(quad_hits.peek().is_some());
        quad_hits.for_each(|(value, _)| assert!((value.x - 10.0).abs() < 1e-4, "depth is {value}"));
        let brightest = hits.iter().map(|(_, (.., color))| color[0]).max();
        assert!(brightest > Some(245), "the nearest point is {brightest:?}, expected white");
    }
}

#[test]
fn wireframe_lines_have_constant_width_and_include_transparent_regions() {
    for distance in [8.0, 14.0] {
        let mut scene = build_gallery();
        scene.camera =
            create_camera(vec3(PLAIN_QUAD_X, 2.0 - distance, 0.0), vec3(PLAIN_QUAD_X, 2.0, 0.0), 10.0);
        let settings = Settings { size: [41, 41], samples: 4, ..create_settings(DebugView::Wireframe) };
        for frame in render_frames(&scene, &settings) {
            // The middle row crosses the diagonal of the pair at 45 degrees. A line has 15% of the brightness.
            let surface = get_color(&frame, [14, 20]).x;
            let darkness: f32 = (15..26).map(|x| 1.0 - get_color(&frame, [x, 20]).x / surface).sum();
            let width = darkness / 0.85 / 2.0_f32.sqrt();
            assert!((width - 1.25).abs() < 0.1, "{}: the line's width is {width}", frame.stats.device);
        }
    }
    for frame in render_frames(&build_gallery(), &create_settings(DebugView::Wireframe)) {
        for (pixel, point) in iter_pixels(CARD_X, 1.0).filter(|(_, point)| point.x < 0.0) {
            let is_on_edge = point.abs().max_element() > 0.9 || (point.x - point.y).abs() < 0.2;
            let color = get_color(&frame, pixel);
            assert_eq!(color.x > color.z + 0.1, is_on_edge, "{}: {pixel:?} is {color}", frame.stats.device);
        }
    }
}

#[test]
fn bvh_view_draws_boxes_of_selected_level() {
    let subject = create_subject(&build_gallery());
    // The instance's box spans the gaps between the shapes, and only the sphere's own box is to the right of it.
    let count_line_pixels = |bvh_level, level, center_x| {
        let settings =
            Settings { bvh_level, background: Background::Transparent, ..create_settings(DebugView::Bvh) };
        let frame = render_on_gpu(&subject, &settings);
        let has_level_color = |[x, y]: [u32; 2]| {
            let [red, green, blue, alpha] = frame.picture[(x, y)].0;
            let differences =
                U8Vec3::new(red, green, blue).as_vec3() - U8Vec3::from(get_bvh_level_color(level)).as_vec3();
            alpha > 64 && differences.abs().max_element() < 30.0
        };
        iter_pixels(center_x, 1.5)
            .filter(|&(pixel, point)| point.x.abs() < 0.125 && has_level_color(pixel))
            .count()
    };
    // Two columns cross two edges, each of which covers one or two pixels.
    for bvh_level in [None, Some(1)] {
        assert!((4..=8).contains(&count_line_pixels(bvh_level, 1, 0.0)), "level {bvh_level:?}");
    }
    assert!(count_line_pixels(Some(2), 2, SPHERE_X + 1.0) >= 14);
    assert_eq!(count_line_pixels(Some(2), 1, 0.0), 0);
    assert_eq!(count_line_pixels(Some(1), 2, SPHERE_X + 1.0), 0);

    let mut reference = Renderer::new(&DeviceChoice::Cpu.into()).unwrap();
    assert!(matches!(
        reference.render(&subject, &create_settings(DebugView::Bvh)),
        Err(RenderError::NoKernelBvh)
    ));
}

#[test]
fn views_ignore_lighting_integrator_and_ground() {
    let plain = build_gallery();
    let mut view = ViewOptions::default();
    (view.setup.ground, view.setup.exposure) = (true, Some(-3.0));
    let mut scene = SceneSetup::default().apply(&plain, &view).unwrap();
    (scene.ambient, scene.background) = (RED, GREEN);
    let camera = create_camera(vec3(3.0, -8.0, 4.0), Vec3::Y * 2.0, 25.0);
    let [plain, edited] = [plain, scene].map(|scene| create_subject(&Scene { camera, ..scene }));
    for &view in &DebugView::ALL[..5] {
        let settings = Settings { samples: 2, ..create_settings(view) };
        let expected = assert_gpu_matches_reference(&format!("{view:?} view"), &plain, &settings);
        let frame = render_on_gpu(&edited, &Settings { integrator: Integrator::Path, ..settings });
        assert!(frame.picture == expected.picture, "the {view:?} view differs");
    }
}

#[test]
fn cost_measurement_ignores_debug_view() {
    let subject = create_subject(&build_gallery());
    let [shaded, debug] = [None, Some(DebugView::Normal)].map(|debug_view| {
        render_on_cpu(
            &subject,
            &Settings { debug_view, metric: Some(Metric::Total), ..Settings::new([24, 8]) },
        )
    });
    assert_eq!(debug.picture, shaded.picture);
    assert_eq!(debug.costs.unwrap().values, shaded.costs.unwrap().values);
}

#[test]
fn kernel_matches_reference_in_raycast_maze_and_doom_map() {
    for file in ["demo:maze", "demo:doom"] {
        let subject = open_subject(file);
        for &view in &DebugView::ALL[..5] {
            let settings = Settings { size: [48, 30], ..create_settings(view) };
            assert_gpu_matches_reference(&format!("{view:?} view of {file}"), &subject, &settings);
        }
    }
}
