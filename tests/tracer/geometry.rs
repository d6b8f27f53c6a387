//! Intersection robustness: each hit is found exactly once, at any scale.

use glam::{Affine3A, Vec3, vec3};
use image::imageops;
use rayscope::frame::Settings;
use rayscope::scene::{
    Camera, Classic, Cone, Falloff, Instance, Lamp, Material, Mesh, Projection, Scene, Shape, Torus,
};

use crate::common::{assert_images_match, render_on_cpu};
use crate::fixtures::*;

fn build_mixed_shape_scene(scale: f32, offset: Vec3) -> Scene {
    let transform_point = |point: Vec3| point * scale + offset;
    let cone = Cone {
        base: transform_point(vec3(2.0, 1.0, 0.0)),
        base_radius: 0.7 * scale,
        apex: transform_point(vec3(2.5, 1.0, 2.5)),
        apex_radius: 0.2 * scale,
    };
    let mut scene = build_scene([
        (
            create_quad(transform_point(Vec3::ZERO), Vec3::X * 6.0 * scale, Vec3::Y * 6.0 * scale),
            create_matte(Vec3::splat(0.8)),
        ),
        (
            create_sphere(transform_point(vec3(0.0, 0.0, 1.0)), scale),
            create_blinn_phong(Classic { mirror: 0.4, ..MATTE }),
        ),
        (
            create_cuboid(transform_point(vec3(-2.0, -1.0, 0.75)), Vec3::splat(0.75 * scale)).into(),
            create_matte(RED),
        ),
        (create_sphere(transform_point(vec3(1.5, -2.0, 0.625)), 0.625 * scale), create_blinn_phong(GLASS)),
        (Shape::Cone(cone), create_matte(GREEN)),
    ]);
    scene.ambient = Vec3::splat(0.2);
    scene.lamps = vec![Lamp::point(
        "lamp",
        transform_point(vec3(-5.0, -4.0, 6.0)),
        Vec3::ONE,
        Falloff::Exponential(20.0 * scale),
    )];
    Scene {
        camera: create_camera(
            transform_point(vec3(1.0, -9.0, 4.0)),
            transform_point(vec3(0.0, 0.0, 0.5)),
            35.0,
        ),
        ..scene
    }
}

#[test]
fn image_is_invariant_to_scale_and_translation() {
    let settings = Settings::new([160, 120]);
    let baseline = render_on_cpu(&create_subject(&build_mixed_shape_scene(1.0, Vec3::ZERO)), &settings);
    for (scale, offset) in [(1e-3, 0.0), (1.0, 0.0), (1e4, 0.0), (1.0, 1e4)] {
        for frame in render_frames(&build_mixed_shape_scene(scale, Vec3::splat(offset)), &settings) {
            assert_images_match(&format!("scale {scale} offset {offset}"), &frame.picture, &baseline.picture);
        }
    }
}

#[test]
fn triangles_render_at_min_and_max_scale() {
    for size in [1e-11, 1e-10, 1e10, 5e11] {
        let wall = create_textured(
            create_texture(1, 1, |_, _| [255, 0, 0, 255]),
            rayscope::scene::FilterMode::Trilinear,
        );
        let camera = create_camera(Vec3::NEG_Y * size, Vec3::ZERO, 30.0);
        assert_uniform_radiance(
            &Scene { camera, ..build_scene([(create_facing_quad(0.0, size), wall)]) },
            RED,
        );
    }
}

#[test]
fn skew_quad_shared_edge_is_watertight() {
    let corners = [vec3(-3.1, 0.4, -2.7), vec3(2.9, -0.6, -3.3), vec3(3.3, 0.7, 2.6), vec3(-2.8, -0.9, 3.2)];
    let mut scene = build_scene([(create_quad_mesh(corners).into(), create_translucent(RED, 0.5))]);
    // The center pixel column lies in the plane through the eye and the shared edge.
    scene.camera = Camera {
        up: corners[2] - corners[0],
        ..create_camera(vec3(0.3, -9.7, 0.2), corners[0].midpoint(corners[2]), 25.0)
    };
    for frame in render_frames(&scene, &create_instrumented_settings([1, 4001])) {
        (0..4001).for_each(|pixel| assert_pixel_radiance(&frame, pixel, RED * 0.5));
    }
}

#[test]
fn axis_parallel_rays_hit_integer_grid_mesh_once() {
    let mut grid = Mesh {
        positions: (0..21 * 21)
            .map(|index| vec3((index % 21 - 10) as f32, 0.0, (index / 21 - 10) as f32))
            .collect(),
        ..Mesh::default()
    };
    for corner in (0..20 * 21).filter(|corner| corner % 21 != 20) {
        grid.add_polygon(&[corner, corner + 1, corner + 22, corner + 21]);
    }
    let mut scene = build_scene([(grid.into(), create_translucent(RED, 0.5))]);
    // At 0.25 units per pixel, rays hit vertices, edges and diagonals exactly.
    scene.camera.projection = Projection::Orthographic { height: 65.0 / 4.0 };
    assert_uniform_radiance(&scene, RED * 0.5);
}

#[test]
fn negative_scale_instance_renders_mirror_image() {
    let render_scaled_cube = |scale: Vec3| {
        let mut scene = build_scene([(
            create_cuboid(vec3(0.8, 0.0, 0.3), Vec3::ONE).into(),
            create_blinn_phong(Classic { material: 0.1, trans: 0.9, ..GLASS }),
        )]);
        scene.instances[0].world_from_object = Affine3A::from_scale(scale) * Affine3A::from_rotation_z(0.5);
        let background_scene = build_scene([(create_sphere(Vec3::Y * 5.0, 2.0), create_matte(Vec3::ONE))]);
        scene.geometries.extend(background_scene.geometries);
        scene.instances.push(Instance { geometry: 1, world_from_object: Affine3A::IDENTITY, object: None });
        render_frames(&Scene { background: BLUE, ..scene }, &Settings::new([96, 96]))
    };
    for (baseline, mirrored) in
        render_scaled_cube(Vec3::ONE).iter().zip(render_scaled_cube(vec3(-1.0, 1.0, 1.0)))
    {
        assert_ne!(baseline.picture, mirrored.picture);
        assert_images_match("mirrored", &baseline.picture, &imageops::flip_horizontal(&mirrored.picture));
    }
}

#[test]
fn single_sided_back_face_is_culled_for_camera_and_light() {
    let single_sided = Material { double_sided: false, ..create_matte(RED) };
    for (facing, expected) in [(1.0, RED), (-1.0, Vec3::ZERO)] {
        assert_center_radiance(
            &build_scene([(create_quad(Vec3::ZERO, Vec3::X, Vec3::Z * facing), single_sided.clone())]),
            expected,
        );
        let occluder = create_quad(Vec3::NEG_Y * 11.0, Vec3::X, Vec3::Z * facing);
        let scene = build_scene([
            (create_facing_quad(0.0, 1.0), create_matte(RED)),
            (occluder, single_sided.clone()),
        ]);
        assert_center_radiance(
            &Scene { ambient: Vec3::ZERO, lamps: vec![Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE)], ..scene },
            RED - expected,
        );
    }
}

#[test]
fn zero_normals_and_degenerate_triangles_keep_mirror_flat() {
    let mut mirror = create_quad_mesh([
        vec3(-9.0, 0.0, -9.0),
        vec3(9.0, 0.0, -9.0),
        vec3(9.0, 0.0, 9.0),
        vec3(-9.0, 0.0, 9.0),
    ]);
    mirror.normals = vec![Vec3::ZERO, Vec3::NEG_Y, Vec3::NAN, Vec3::X];
    mirror.triangles.extend([[0, 0, 0], [0, 2, 2]]);
    assert_uniform_radiance(
        &build_scene([
            (mirror.into(), create_blinn_phong(MIRROR)),
            (create_facing_quad(-11.0, 6.0), create_matte(GREEN)),
        ]),
        GREEN,
    );
}

#[test]
fn open_cone_has_visible_interior_and_no_caps() {
    let cone =
        Shape::Cone(Cone { base: Vec3::ZERO, base_radius: 4.0, apex: Vec3::Y * 2.0, apex_radius: 1.0 });
    for frame in render_frames(
        &Scene { background: BLUE, ..build_scene([(cone, create_matte(RED))]) },
        &create_instrumented_settings([3, 3]),
    ) {
        assert_pixel_radiance(&frame, 4, BLUE);
        assert_pixel_radiance(&frame, 5, RED);
    }
}

#[test]
fn ray_hits_torus_four_times_edge_on_and_misses_along_axis() {
    for (axis, coverage) in [(Vec3::Z, 15.0 / 16.0), (Vec3::Y, 0.0)] {
        let torus = Torus { center: Vec3::ZERO, axis, major_radius: 2.0, minor_radius: 0.5 };
        assert_center_radiance(
            &build_scene([(Shape::Torus(torus), create_translucent(RED, 0.5))]),
            RED * coverage,
        );
    }
}

#[test]
fn floor_is_visible_through_coincident_glass() {
    let block = create_cuboid(Vec3::NEG_Y, vec3(8.0, 1.0, 8.0));
    assert_uniform_radiance(
        &build_scene([
            (create_facing_quad(0.0, 20.0), create_matte(GREEN)),
            (block.into(), create_blinn_phong(GLASS)),
        ]),
        GREEN,
    );
}

#[test]
fn partitioned_bvh_build_keeps_all_triangles() {
    const GRID_SIZE: u32 = 364;
    let iter_grid_points = |size: u32| (0..size * size).map(move |index| (index % size, index / size));
    let compute_vertex =
        |(x, z)| vec3(x as f32, 0.0, z as f32) * (6.0 / GRID_SIZE as f32) - vec3(3.0, 0.0, 3.0);
    let mut mesh =
        Mesh { positions: iter_grid_points(GRID_SIZE + 1).map(compute_vertex).collect(), ..Mesh::default() };
    for first in iter_grid_points(GRID_SIZE).map(|(x, z)| z * (GRID_SIZE + 1) + x) {
        mesh.add_polygon(&[first, first + 1, first + GRID_SIZE + 2, first + GRID_SIZE + 1]);
    }
    for backdrop_size in [9.0, 1e6] {
        let scene = build_scene([
            (mesh.clone().into(), create_matte(RED)),
            (create_facing_quad(5.0, backdrop_size), create_matte(GREEN)),
        ]);
        let frame =
            crate::common::render_on_gpu(&create_subject(&scene), &create_instrumented_settings([65, 65]));
        (0..65 * 65).for_each(|pixel| assert_pixel_radiance(&frame, pixel, RED));
    }
}

#[test]
fn empty_scene_renders_background() {
    let mut zero_scale_scene = build_scene([(create_facing_quad(0.0, 9.0), create_matte(RED))]);
    zero_scale_scene.instances[0].world_from_object = Affine3A::from_scale(Vec3::ZERO);
    for scene in [Scene::default(), build_scene([]), zero_scale_scene] {
        assert_uniform_radiance(&Scene { background: BLUE, ..scene }, BLUE);
    }
}

#[test]
fn camera_with_degenerate_up_vector_renders() {
    let mut scene = build_scene([(create_facing_quad(0.0, 9.0), create_matte(RED))]);
    for up in [Vec3::Y, Vec3::ZERO] {
        scene.camera.up = up;
        assert_uniform_radiance(&scene, RED);
    }
}

/// The ray's direction is that of a line on the cone, so the quadratic's leading coefficient is 0.
#[test]
fn ray_parallel_to_cone_surface_has_at_most_one_hit() {
    let cylinder = Cone { base: Vec3::ZERO, base_radius: 1.0, apex: Vec3::Y, apex_radius: 1.0 };
    let cone = Cone { base: Vec3::ZERO, base_radius: 2.0, apex: Vec3::Y * 2.0, apex_radius: 0.0 };
    for (shape, eye, expected) in
        [(cylinder, Vec3::NEG_Y * 4.0, Vec3::ZERO), (cone, vec3(-4.0, -4.0, 0.0), RED)]
    {
        let mut scene = build_scene([(Shape::Cone(shape), create_matte(RED))]);
        scene.camera.eye = eye;
        assert_center_radiance(&scene, expected);
    }
}
