//! The ray tracing kernel at the limits of the driver, of its ray stack and of its hit tolerance.

use glam::Vec3;
use wgpu::DeviceType;

use crate::frame::{Metric, Settings, Transparency};
use crate::geometry::constants::HIT_TOLERANCE;
use crate::gpu::raytrace::variant::StackSizes;
use crate::gpu::shader::Shader;
use crate::gpu::{Commands, DeviceProfile};
use crate::render::{DeviceChoice, RenderContext, Renderer};
use crate::scene::{Classic, Lamp, Scene};
use crate::test_scenes::fixtures::*;
use crate::test_scenes::random;
use crate::test_support::{assert_images_match, create_gpu_renderer, open_subject, render_on_gpu};

/// Older software drivers stop all loops after 65,535 iterations per eight lanes. Here two pixels each take
/// about 46,000, for different lights, so either fits in the budget but both together do not.
#[test]
fn kernel_completes_scene_exceeding_driver_loop_limit() {
    let sides = [-1.0, 1.0];
    let wedge = sides
        .map(|side| Vec3::new(6.0 * side, 8.0, 0.0))
        .map(|half_extent| (create_quad(half_extent, half_extent, Vec3::Z), create_matte(Vec3::ONE)));
    let translucent_spheres = (0..500)
        .map(|index| (create_sphere(Vec3::ZERO, 50.0 + index as f32), create_translucent(RED, 0.001)));
    let directional_lights =
        (0..88).map(|index| Lamp::sun("sun", Vec3::X * sides[index % 2], Vec3::splat(1.0 / 44.0)));
    let scene = Scene {
        ambient: Vec3::ZERO,
        lamps: directional_lights.collect(),
        ..build_scene(wedge.into_iter().chain(translucent_spheres))
    };
    let settings = Settings { metric: Some(Metric::Divergence), ..create_instrumented_settings([2, 1]) };
    let [gpu_frame, _] = render_frames(&scene, &trace_every_light(settings));
    for pixel in 0..2 {
        assert_pixel_radiance(&gpu_frame, pixel, Vec3::splat(0.8 * 0.999_f32.powi(500)));
    }
    assert_eq!(gpu_frame.stats.rays.shadow, 88);
    // The two lanes share only the traversal of their primary rays.
    let utilization = gpu_frame.lanes.unwrap().compute_utilization();
    assert!((0.500_001..0.51).contains(&utilization), "{utilization}");
    assert_eq!(gpu_frame.stats.retries.gpu_retry_count, if has_driver_loop_limit() { 2 } else { 0 });

    let tonemapped = render_on_gpu(&create_subject(&scene), &trace_every_light(Settings::new([2, 1])));
    assert_eq!(
        (tonemapped.picture, tonemapped.stats.retries.gpu_retry_count),
        (gpu_frame.picture, gpu_frame.stats.retries.gpu_retry_count)
    );
}

/// One pixel takes about 140,000 loop iterations.
#[test]
fn single_pixel_exceeding_driver_loop_limit_is_completed() {
    let translucent_spheres = (0..500)
        .map(|index| (create_sphere(Vec3::ZERO, 50.0 + index as f32), create_translucent(RED, 0.001)));
    let directional_lights = (0..128).map(|_| Lamp::sun("sun", -Vec3::Y, Vec3::splat(1.0 / 128.0)));
    let shapes = translucent_spheres.chain([(create_facing_quad(0.0, 9.0), create_matte(Vec3::ONE))]);
    let scene = create_subject(&Scene {
        ambient: Vec3::ZERO,
        lamps: directional_lights.collect(),
        ..build_scene(shapes)
    });
    for should_store_radiance in [false, true] {
        let frame = render_on_gpu(
            &scene,
            &Settings { should_store_radiance, ..trace_every_light(create_instrumented_settings([1, 1])) },
        );
        let gray = (255.0 * 0.999_f32.powi(500)).round() as u8;
        assert_eq!((frame.picture[(0, 0)].0, frame.stats.rays.shadow), ([gray, gray, gray, 255], 128));
        assert_eq!(frame.stats.retries.cpu_fallback_count, u64::from(has_driver_loop_limit()));
    }
}

#[test]
fn hardware_and_software_kernel_variants_match() {
    let (subject, settings) = (open_subject("demo:forest"), Settings::new([64, 48]));
    let [hardware_image, software_image] = ["hardware", "software"].map(|profile_name| {
        let context = RenderContext::new(DeviceChoice::Gpu.into(), || {});
        context.edit_gpu(|gpu| gpu.profile = DeviceProfile::select(DeviceType::Cpu, profile_name).unwrap());
        Renderer::from_context(context).unwrap().render(&subject, &settings).unwrap().picture
    });
    assert_images_match("profiles", &hardware_image, &software_image);
}

#[test]
fn cards_separated_by_hit_tolerance_both_blend() {
    // Across the image, the distance between the two hits grows from below the tolerance to above it.
    let gap = 19.7 * HIT_TOLERANCE;
    for gap in [gap, -gap] {
        let scene = build_scene([
            (create_facing_quad(0.0, 9.0), create_translucent(RED, 0.5)),
            (create_facing_quad(gap, 9.0), create_translucent(RED, 0.5)),
        ]);
        for transparency in [Transparency::Restart, Transparency::InTraversal, Transparency::Trimmed] {
            for frame in
                render_frames(&scene, &Settings { transparency, ..create_instrumented_settings([65, 65]) })
            {
                (0..65 * 65).for_each(|pixel_index| assert_pixel_radiance(&frame, pixel_index, RED * 0.75));
            }
        }
    }
}

/// The ray reflects repeatedly inside a sphere, and each reflection pushes a refracted ray onto the stack.
#[test]
fn ray_stack_overflow_loses_no_rays() {
    let depth = StackSizes::default().ray + 3;
    let glass = create_blinn_phong(Classic { mirror: 0.9, trans: 0.1, ..GLASS });
    let mut scene = Scene {
        max_depth: Some(depth),
        background: Vec3::ONE,
        ..build_scene([(create_sphere(Vec3::ZERO, 20.0), glass)])
    };
    scene.camera.eye = Vec3::NEG_Y;
    for frame in
        render_frames(&scene, &Settings { throughput_cutoff: 0.0, ..create_instrumented_settings([1, 1]) })
    {
        assert_eq!(frame.stats.rays.refraction, u64::from(depth - 1));
        assert_pixel_radiance(&frame, 0, Vec3::splat(1.0 - 0.9_f32.powi(depth as i32 - 1)));
    }
}

#[test]
fn traversal_stack_overflow_loses_no_hits() {
    let (subject, settings) =
        (create_subject(&random::generate_scene(0)), create_instrumented_settings([48, 32]));
    let [short, long] = [Some(1), None].map(|initial_traversal_stack_size| {
        let context = RenderContext::new(DeviceChoice::Gpu.into(), || {});
        context.edit_gpu(|gpu| gpu.profile.initial_traversal_stack_size = initial_traversal_stack_size);
        Renderer::from_context(context).unwrap().render(&subject, &settings).unwrap()
    });
    assert_eq!(short.stats.work, long.stats.work);
    assert_images_match("traversal stack", &short.picture, &long.picture);
}

fn trace_every_light(settings: Settings) -> Settings {
    Settings { throughput_cutoff: 0.0, ..settings }
}

fn has_driver_loop_limit() -> bool {
    const COUNTER_SHADER: &str = "
        @group(0) @binding(0) var<storage, read_write> counts: array<u32>;
        @compute @workgroup_size(1) fn increment_counts() {
            while counts[0] < 100000u { counts[counts[1]] += 1u; }
        }";
    let renderer = create_gpu_renderer();
    let gpu = renderer.gpu().unwrap();
    let pipeline = gpu
        .create_pipeline(&Shader::new("count", &[("count.wgsl", COUNTER_SHADER)]), "increment_counts")
        .unwrap();
    let mut commands = Commands::new(gpu).unwrap();
    let counts = commands.create_output("iteration count", 8).unwrap();
    commands.dispatch_kernel(&pipeline, &[("counts", &counts)], [1, 1]);
    commands.submit().unwrap().wait(gpu, |_, [bytes]| bytes[..4] != 100_000_u32.to_le_bytes()).unwrap()
}
