use std::sync::Arc;

use glam::{Affine3A, Vec3};

use super::GpuScene;
use crate::doom::{Lighting, MapState, SceneBuilder, Viewpoint};
use crate::scene::{
    AnimatedProperties, Channel, Clip, DeformableMesh, Deformation, Displacements, Driver, FilterMode,
    Interpolation, Material, MaterialAnimation, Part, Rig, Scene, VertexAttribute,
};
use crate::test_scenes::fixtures::*;

#[test]
fn moving_instance_does_not_rebuild_blas() {
    let mut scene = build_scene([(create_facing_quad(0.0, 900.0), create_matte(RED))]);
    let initial_gpu_scene = GpuScene::new(&Arc::new(scene.clone()), true, 1 << 27, None);
    scene.instances[0].world_from_object = Affine3A::from_translation(Vec3::X);
    assert!(Arc::ptr_eq(
        &initial_gpu_scene.blas_pool,
        &GpuScene::new(&Arc::new(scene), true, 1 << 27, Some(&initial_gpu_scene)).blas_pool
    ));
}

#[test]
fn textures_over_device_limit_are_downscaled_not_dropped() {
    let create_wall = |red: u8| {
        (
            create_facing_quad(f32::from(red), 1.0),
            create_textured(create_texture(256, 256, |_, _| [red, 0, 0, 255]), FilterMode::Trilinear),
        )
    };
    let gpu_scene = GpuScene::new(&Arc::new(build_scene((0..8).map(create_wall))), true, 1 << 20, None);
    assert!(gpu_scene.texture_pool.is_downscaled);
    assert!(gpu_scene.texture_pool.byte_count() <= 1 << 20);
    assert_eq!(gpu_scene.materials.texture_bindings.len(), 8);
    assert!(gpu_scene.materials.texture_bindings.iter().all(|binding| binding.texture.size.x >= 128));
}

#[test]
fn duplicate_triangles_build_shallow_bvh() {
    let mut mesh = create_facing_quad(0.0, 9.0).as_mesh().unwrap().clone();
    mesh.triangles = mesh.triangles.repeat(3000);
    let scene = build_scene([(mesh.into(), create_matte(RED))]);
    let gpu_scene = GpuScene::new(&scene.clone().into(), true, 1 << 27, None);
    assert!(gpu_scene.blas_pool.features.bvh_depth < 16, "{}", gpu_scene.blas_pool.features.bvh_depth);
    assert_center_radiance(&scene, RED);
}

/// Returns two poses of a scene that has a deforming quad, an alpha card that fades, and a static quad.
fn build_animated_poses() -> [Arc<Scene>; 2] {
    let mut scene = Scene::default();
    let object = scene.add_object("quad", None);
    for offset in [0.0, 1.0, 2.0] {
        let material = scene.add_material(create_matte(RED));
        scene.place(vec![Part { shape: create_facing_quad(offset, 9.0), material, object }]);
    }
    let rest_material = scene.materials[1].clone();
    let driver =
        Driver::new(move |parameters| Some(Material { alpha: parameters[0], ..rest_material.clone() }));
    let properties = AnimatedProperties { coverage: true, ..AnimatedProperties::default() };
    scene.materials[1].animation = Some(MaterialAnimation { driver, properties });
    let mut rig = Rig { animated_materials: vec![1], ..Rig::default() };
    let weights = rig.add_parameters(&[0.0]);
    let offsets = vec![(0, [0.5; 4])];
    let mesh = DeformableMesh {
        bind_mesh: scene.geometries[0].parts[0].shape.as_mesh().unwrap().clone(),
        displacements: vec![Displacements { target: 0, attribute: VertexAttribute::Position, offsets }],
        ..DeformableMesh::default()
    };
    rig.deformations.push(Deformation {
        geometry: 0,
        weights: weights.clone(),
        bones: Vec::new(),
        meshes: vec![mesh],
    });
    let (times, values) = ([0.0, 1.0].into(), [0.0, 1.0].into());
    let channel = Channel { parameters: weights, times, values, interpolation: Interpolation::Linear };
    rig.default_clip = Clip::new(String::new(), vec![channel]);
    Arc::make_mut(&mut scene.animation).add_rig(rig);
    [0.0, 1.0].map(|seconds| Arc::new(scene.at(seconds)))
}

#[test]
fn new_pose_refits_only_the_blas_that_deforms() {
    let [first_pose, second_pose] = build_animated_poses();
    assert_eq!([first_pose.materials[1].alpha, second_pose.materials[1].alpha], [0.0, 1.0]);
    let first = GpuScene::new(&first_pose, true, 1 << 27, None);
    let second = GpuScene::new(&second_pose, true, 1 << 27, Some(&first));
    assert!(Arc::ptr_eq(&first.blas_pool.layout, &second.blas_pool.layout));
    assert_eq!(Vec::from_iter(second.blas_pool.iter_changed_geometries(&first.blas_pool)), [0]);
    let [first_data, second_data] =
        [first, second].map(|scene| scene.blas_pool.blases[0].refit_data.clone().unwrap());
    assert!(Arc::ptr_eq(&first_data, &second_data));
}

#[test]
fn doom_tic_reuses_textures_and_blases_and_door_refits_its_own() {
    let map = crate::formats::open("demo:doom").unwrap().doom.unwrap().map;
    let door = map.sectors.iter().position(|sector| sector.ceiling_height == sector.floor_height).unwrap();
    let camera = Viewpoint::from_start(&map).to_camera(Viewpoint::DEFAULT_FOV);
    for lighting in [Lighting::Classic, Lighting::Traced] {
        let (mut builder, mut state) = (SceneBuilder::new(map.clone(), true), MapState::new(&map));
        let mut pack_scene = |state: &MapState, previous: Option<&GpuScene>| {
            GpuScene::new(&Arc::new(builder.build_scene(state, camera, lighting)), true, 1 << 27, previous)
        };
        let first = pack_scene(&state, None);
        state.tic = 13;
        let later = pack_scene(&state, Some(&first));
        assert!(Arc::ptr_eq(&first.texture_pool, &later.texture_pool));
        assert!(Arc::ptr_eq(&first.blas_pool, &later.blas_pool));

        state.sectors[door].ceiling_height += 2.0;
        let opened = pack_scene(&state, Some(&later));
        assert!(Arc::ptr_eq(&later.blas_pool.layout, &opened.blas_pool.layout));
        let changed = Vec::from_iter(opened.blas_pool.iter_changed_geometries(&later.blas_pool));
        assert!(matches!(changed[..], [index] if index > 0), "{changed:?}");
    }
}
