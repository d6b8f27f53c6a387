//! Seeded random solids.

use fastrand::Rng;
use glam::{Affine3A, IVec3, Quat, vec2, vec3};
use rayscope::frame::{Integrator, Settings};
use rayscope::scene::{Classic, Cone, Cuboid, Falloff, FilterMode, Lamp, Lathe, Plane, Shape, Solid, Torus};

use super::*;
use crate::common::assert_gpu_matches_reference;
use crate::random::generate_vector;

const GRID_SIZE: i32 = 4;

/// One bit per unit cell of the grid.
type Voxels = u64;

fn list_cells() -> impl Iterator<Item = IVec3> {
    (0..GRID_SIZE.pow(3))
        .map(|index| IVec3::new(index, index / GRID_SIZE, index / GRID_SIZE.pow(2)) % GRID_SIZE)
}

/// A tree of boxes with integer corners, so that most faces coincide with others.
fn generate_voxel_solid(rng: &mut Rng, depth: u32, transform: Affine3A) -> (Solid, Voxels) {
    if depth == 0 {
        let min = IVec3::from([(); 3].map(|()| rng.i32(0..GRID_SIZE - 1)));
        let max =
            min.map(|coordinate| coordinate + 1).max(IVec3::from([(); 3].map(|()| rng.i32(2..=GRID_SIZE))));
        let bits = list_cells()
            .enumerate()
            .map(|(bit, cell)| Voxels::from((cell.cmpge(min) & cell.cmplt(max)).all()) << bit);
        // Each box has its own coordinates, so that coincident faces are rounded differently.
        let scale = Affine3A::from_scale(vec3(0.3 + rng.f32(), -0.3 - rng.f32(), 1.0));
        let corners = [min, max].map(|corner| scale.inverse().transform_point3(corner.as_vec3()));
        let cuboid =
            Cuboid { min: corners[0].min(corners[1]), max: corners[0].max(corners[1]), edge_radius: 0.0 };
        return (Solid::from_shape(&Shape::Cuboid(cuboid), transform * scale, 0).unwrap(), bits.sum());
    }
    let (solids, voxels): (Vec<_>, Vec<_>) = (0..rng.u32(2..5))
        .map(|index| {
            let child_depth = if index == 0 { depth - 1 } else { rng.u32(0..depth) };
            generate_voxel_solid(rng, child_depth, transform)
        })
        .unzip();
    let combine = |operator: fn(Voxels, Voxels) -> Voxels| voxels.iter().copied().reduce(operator).unwrap();
    match rng.u8(0..5) {
        0 => (Solid::Intersection(solids), combine(|left, right| left & right)),
        1 | 2 => (Solid::Difference(solids), combine(|left, right| left & !right)),
        _ => (Solid::Union(solids), combine(|left, right| left | right)),
    }
}

/// The number of times that a ray enters or leaves `voxels`; `None` if it passes close to an edge of a cell.
fn count_transitions(voxels: Voxels, origin: DVec3, direction: DVec3) -> Option<usize> {
    let planes =
        (0..=GRID_SIZE).flat_map(|plane| ((DVec3::splat(plane.into()) - origin) / direction).to_array());
    let mut distances = Vec::from_iter(planes.chain([-1e9, 1e9]));
    distances.sort_by(f64::total_cmp);
    let is_inside = |&[start, end]: &[f64; 2]| {
        let cell = (origin + direction * start.midpoint(end)).floor().as_ivec3();
        list_cells().position(|other| other == cell).is_some_and(|bit| voxels >> bit & 1 != 0)
    };
    let states = Vec::from_iter(distances.array_windows().map(is_inside));
    let is_clear = distances.array_windows().all(|[start, end]| end - start > 2e-3);
    is_clear.then(|| states.array_windows().filter(|[first, second]| first != second).count())
}

#[test]
fn random_box_trees_have_boundaries_of_their_voxels() {
    let (size, mut surface_count) = ([16, 16], 0);
    for seed in 0..20 {
        let rng = &mut Rng::with_seed(seed);
        let rotation = Quat::from_scaled_axis(generate_vector(rng, 2.0));
        let transform = Affine3A::from_quat(rotation) * Affine3A::from_translation(Vec3::splat(-2.0));
        let (solid, voxels) = generate_voxel_solid(rng, 3, transform);
        let mut scene = build_scene([(create_sphere(Vec3::Y * -20.0, 1.0), create_matte(Vec3::ONE))]);
        let parts = scene.build_solid_parts(solid, 0).unwrap();
        scene.place(parts);
        let images = count_surfaces(&scene, size);
        let to_grid = transform.as_daffine3().inverse();
        for (index, (origin, direction)) in list_rays(&scene.camera, size).into_iter().enumerate() {
            let (origin, direction) =
                (to_grid.transform_point3(origin), to_grid.transform_vector3(direction));
            let Some(expected) = count_transitions(voxels, origin, direction) else { continue };
            assert_eq!(
                images.each_ref().map(|image| image[index].round() as usize),
                [expected; 2],
                "seed {seed}, pixel {index}"
            );
            surface_count += expected;
        }
    }
    assert!(surface_count > 1000, "{surface_count}");
}

fn generate_shape(rng: &mut Rng, allows_plane: bool) -> Shape {
    let (center, axis) = (generate_vector(rng, 0.4), generate_vector(rng, 1.0).normalize());
    match rng.u8(0..5 + u8::from(allows_plane)) {
        0 => create_sphere(center, 0.5 + 0.4 * rng.f32()),
        1 => Shape::Cuboid(Cuboid {
            min: center - 0.5,
            max: center + 0.5,
            edge_radius: (rng.f32() - 0.5).max(0.0),
        }),
        2 => Shape::Torus(Torus { center, axis, major_radius: 0.6, minor_radius: 0.1 + 0.3 * rng.f32() }),
        3 => Shape::Cone(Cone {
            base: center - axis,
            base_radius: 0.6,
            apex: center + axis,
            apex_radius: 0.6 * rng.f32(),
        }),
        4 => {
            let profile = [-0.8, -0.4, 0.0, 0.4, 0.8].map(|height| vec2(0.4 + 0.3 * rng.f32(), height));
            Lathe::from_spline(center, axis, &profile).into()
        }
        _ => Shape::Plane(Plane { point: center, normal: axis }),
    }
}

/// A plane is only ever a later operand of an intersection or a difference, so the solid is finite.
fn generate_solid(
    rng: &mut Rng,
    depth: u32,
    allows_plane: bool,
    center: Vec3,
    material_count: usize,
) -> Solid {
    if depth == 0 {
        let scale = generate_vector(rng, 1.0).signum() * (generate_vector(rng, 0.3) + 1.0);
        let rotation = Quat::from_scaled_axis(generate_vector(rng, 2.0));
        let transform = match rng.bool() {
            true => Affine3A::from_scale_rotation_translation(scale, rotation, center),
            false => Affine3A::from_translation(center),
        };
        return Solid::from_shape(&generate_shape(rng, allows_plane), transform, rng.usize(..material_count))
            .unwrap();
    }
    let operation = rng.usize(0..3);
    let solids = (0..rng.u32(2..4)).map(|index| {
        let child_depth = rng.u32(0..depth);
        generate_solid(rng, child_depth, operation > 0 && index > 0, center, material_count)
    });
    [Solid::Union, Solid::Intersection, Solid::Difference][operation](solids.collect())
}

fn generate_scene(seed: u64) -> Scene {
    let rng = &mut Rng::with_seed(seed);
    let floor = Shape::Plane(Plane { point: Vec3::Y * 2.0, normal: vec3(0.0, -0.8, 0.6) });
    let mut scene = Scene {
        ambient: Vec3::splat(0.2),
        max_depth: Some(4),
        ..build_scene([(floor, create_matte(Vec3::ONE))])
    };
    let texture = create_texture(4, 4, |x, y| [80 * x as u8, 80 * y as u8, 200, 255]);
    let glass = create_blinn_phong(Classic { material: 0.3, trans: 0.7, ..GLASS });
    scene.materials[0] = create_textured(texture, FilterMode::Nearest);
    scene.materials.extend([create_matte(RED), create_translucent(GREEN, 0.5), glass]);
    scene.lamps = vec![Lamp::point("lamp", vec3(3.0, -6.0, 5.0), Vec3::ONE, Falloff::Exponential(30.0))];
    let mut parts = Vec::new();
    for index in 0..9 {
        let center = vec3((index % 3 - 1) as f32, 0.0, (index / 3 - 1) as f32) * 1.7;
        let solid = generate_solid(rng, 3, false, center, scene.materials.len());
        parts.extend(scene.build_solid_parts(solid, 0).unwrap());
    }
    scene.place(parts);
    scene.instances[1].world_from_object = Affine3A::from_scale(vec3(-1.0, 0.8, 1.0));
    scene
}

#[test]
fn random_solids_match_reference() {
    for (seed, integrator) in [(0, Integrator::Whitted), (1, Integrator::Path)] {
        let settings = Settings { integrator, should_denoise: false, ..Settings::new([64, 64]) };
        assert_gpu_matches_reference(
            &format!("solids {seed}"),
            &create_subject(&generate_scene(seed)),
            &settings,
        );
    }
}
