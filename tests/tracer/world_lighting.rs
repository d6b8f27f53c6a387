//! World's lights, fog and materials, with both integrators.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3, vec2};
use rayscope::frame::{Frame, Integrator, Settings};
use rayscope::render::Subject;

use super::common::{
    assert_gpu_matches_reference, assert_images_match, open_subject, render_on_cpu, render_on_gpu_and_cpu,
};

const INTEGRATORS: [Integrator; 2] = [Integrator::Whitted, Integrator::Path];
const LAMBERTIAN_FLOOR: &str =
    "World.Material (1 1 1) specular 0  World.Polygon <-50 -50 0> <50 -50 0> <50 50 0> <-50 50 0>";

fn open_world(text: &str) -> Subject {
    let file = tempfile::Builder::new().suffix(".world").tempfile().unwrap();
    std::fs::write(&file, text).unwrap();
    open_subject(&file)
}

/// Checks the radiance of the floor at `point` on the GPU and the CPU, to 2%.
#[track_caller]
fn assert_floor_radiance(lighting: &str, point: Vec2, integrator: Integrator, expected: f32) {
    let Vec2 { x, y } = point;
    let camera = format!("World.Observer <{x} {y} 0.01>  World.LookAt <{x} {y} 0>  World.Eye 1");
    let settings = Settings {
        samples: 64,
        integrator,
        should_denoise: false,
        should_store_radiance: true,
        ..Settings::new([4, 4])
    };
    let subject = open_world(&format!("{camera} {LAMBERTIAN_FLOOR} {lighting}"));
    for Frame { radiance, stats, .. } in render_on_gpu_and_cpu(&subject, &settings) {
        let mean = radiance.unwrap().iter().sum::<Vec3>().x / 16.0;
        assert!(
            (mean - expected).abs() <= 0.02 * expected,
            "{} with {integrator:?}: the radiance at {point} is {mean}, expected {expected}",
            stats.device
        );
    }
}

/// Lambert's formula for the irradiance from a polygon of radiance 1, divided by pi, at a point that faces +z.
fn compute_polygon_irradiance(vertices: [Vec3; 4], point: Vec2) -> f32 {
    let directions = vertices.map(|vertex| (vertex - point.extend(0.0)).normalize());
    let edges = (0..4).map(|index| (directions[index], directions[(index + 1) % 4]));
    edges.map(|(a, b)| a.angle_between(b) * a.cross(b).normalize().z).sum::<f32>().abs() / TAU
}

#[test]
fn area_light_irradiance_matches_lamberts_formula() {
    let light = "World.AreaLight <0 0 2> <0 0 0> 3 1 (1 1 1) 0.8";
    let vertices = [(-1.5, -0.5), (1.5, -0.5), (1.5, 0.5), (-1.5, 0.5)].map(|(x, y)| Vec3::new(x, y, 2.0));
    let radiance = 0.8 / compute_polygon_irradiance(vertices, Vec2::ZERO);
    for integrator in INTEGRATORS {
        for point in [Vec2::ZERO, vec2(2.0, 0.0), vec2(-0.5, 2.0)] {
            assert_floor_radiance(
                light,
                point,
                integrator,
                radiance * compute_polygon_irradiance(vertices, point),
            );
        }
        assert_floor_radiance("World.AreaLight <0 0 2> <0 0 4> 3 1 (1 1 1)", Vec2::ZERO, integrator, 0.0);
    }
}

#[test]
fn spot_is_full_inside_its_inner_cone_and_dark_outside_its_cone() {
    for integrator in INTEGRATORS {
        for (cone, degrees) in [(60.0f32, 0.0f32), (60.0, 14.0), (60.0, 22.0), (60.0, 31.0), (2.0, 0.0)] {
            let light = format!("World.Spot <0 0 2> <0 0 1> (1 1 1) 4 {cone} {}", cone / 2.0);
            let [cosine, inner, outer] =
                [degrees, cone / 4.0, cone / 2.0].map(|degrees| degrees.to_radians().cos());
            let fade = ((cosine - outer) / (inner - outer)).clamp(0.0, 1.0).powi(2);
            let point = vec2(2.0 * degrees.to_radians().tan(), 0.0);
            assert_floor_radiance(&light, point, integrator, fade * cosine * 0.5f32.powf(2.0 / cosine / 4.0));
        }
    }
}

#[test]
fn solid_textures_lights_and_fog_match_reference() {
    let subject = open_world(
        "World.Observer <1 -9 4>  World.LookAt <0 0 0.7>  World.Eye 30  World.Ambient (0.3 0.3 0.3)
        World.Fog (0.6 0.7 0.8) 20 2
        World.AreaLight <-2 3 3> <0 0 0> 2 1 (1 0.9 0.8)  World.Spot <3 -4 5> <0 0 0> (1 1 1) 30 40 20 0.3
        World.Material checker (0.9 0.9 0.9) (0.1 0.3 0.2) 1 emission 0.1
        World.Polygon <-50 -50 0> <50 -50 0> <50 50 0> <-50 50 0>
        World.Material marble (0.9 0.9 0.9) (0.2 0.2 0.3) 1 roughness 0.35  World.Sphere <-2.1 0 1> 1
        World.Material wood (0.8 0.6 0.4) (0.4 0.2 0.1) 0.2 axis <1 0 1> offset <0 1 0>
        World.Group \"Log\"  World.Cone <0 0 0> 0.5 <0 0 1> 0.4  World.End  World.Place \"Log\" <0 0 0> 2 30
        World.Material (0.8 0.3 0.2) roughness 0.6 bumps 0.3 0.5  World.Sphere <2.1 0 1> 1",
    );
    for integrator in INTEGRATORS {
        let settings = Settings { samples: 2, integrator, should_denoise: false, ..Settings::new([64, 32]) };
        assert_gpu_matches_reference(&format!("solid textures {integrator:?}"), &subject, &settings);
    }
}

#[test]
fn patterns_on_cut_faces_and_a_plane_equal_those_on_plain_shapes() {
    let open_with_shapes = |floor: &str, block: &str| {
        open_world(&format!(
            "World.Observer <3 -6 4>  World.LookAt <0 0 0.5>  World.Eye 30  World.Ambient (1 1 1)
            World.Material checker (1 1 1) (0 0 0) 0.7 specular 0  {floor}
            World.Translate <0.3 0 0.1>  World.Rotate <0 0 1> 20  World.Scale <1.5 1 1>
            World.Material checker (1 0 0) (0 0 1) 0.25 specular 0  {block}"
        ))
    };
    // The cut face is on a cell boundary, and its operand has a transform of its own.
    let solids = open_with_shapes(
        "World.Plane <0 0 0> <0 0 1>",
        "World.Difference  World.Box <-1 -1 0> <1 1 2>  World.Translate <0.1 0.1 1>  World.Box <-2 -2 0> <2 2 2>  World.End",
    );
    let plain = open_with_shapes(
        "World.Polygon <-50 -50 0> <50 -50 0> <50 50 0> <-50 50 0>",
        "World.Cylinder <-1 -1 0> <-1 -1 1>  <1 -1 0> <1 -1 1>  <1 1 0> <1 1 1>  <-1 1 0> <-1 1 1>",
    );
    let settings = Settings::new([64, 48]);
    let frame = assert_gpu_matches_reference("patterned solids", &solids, &settings);
    assert_images_match(
        "patterned solids and meshes",
        &frame.picture,
        &render_on_cpu(&plain, &settings).picture,
    );
}

#[test]
fn clear_glass_traces_no_shadow_ray_to_an_area_light_that_it_reflects() {
    let lighting =
        "World.Observer <0 -5 0>  World.LookAt <0 0 0>  World.AreaLight <0 -3 4> <0 0 0> 2 2 (1 1 1)";
    let subject =
        open_world(&format!("{lighting}  World.Material (1 1 1) glass 1.5  World.Sphere <0 0 0> 1"));
    for frame in render_on_gpu_and_cpu(
        &subject,
        &Settings { should_count_rays_and_work: true, ..Settings::new([32, 32]) },
    ) {
        assert!(frame.stats.rays.refraction > 0);
        assert_eq!(frame.stats.rays.shadow, 0, "{}", frame.stats.device);
    }
}
