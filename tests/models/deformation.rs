//! glTF skins and morph targets, against closed forms.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use fastrand::Rng;
use glam::{Mat4, Quat, Vec2, Vec3, Vec4};
use rayscope::scene::{Mesh, Scene};
use serde_json::json;

use crate::fixtures::{TestDirectory, assert_near, assert_rejected, get_first_mesh, load_scene};
use crate::writers::{GltfBuilder, SQUARE};

const QUARTER_TURN_KEYS: [[f32; 4]; 2] = [[0.0, 0.0, 0.0, 1.0], [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2]];

/// Half of each vertex follows a fixed joint, and half a joint at x = 3, which is node 2.
fn build_skinned_square() -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        gltf.set_joint_set(0, &[[0, 1, 0, 0]; 4], &[[0.5, 0.5, 0.0, 0.0]; 4]);
        let joints = [gltf.add_root_node(json!({})), gltf.add_root_node(json!({"translation": [3, 0, 0]}))];
        let matrices =
            [Mat4::IDENTITY, Mat4::from_translation(Vec3::X * -3.0)].map(|matrix| matrix.to_cols_array());
        let matrices = gltf.add_float_accessor(&matrices);
        gltf.json["nodes"][0]["skin"] =
            gltf.push("skins", json!({"joints": joints, "inverseBindMatrices": matrices})).into();
    })
}

/// The two targets move every vertex by 4 along z and along x.
fn build_morphed_square() -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        let targets = [[0.0, 0.0, 4.0], [4.0, 0.0, 0.0]]
            .map(|offset| json!({"POSITION": gltf.add_float_accessor(&[offset; 4])}));
        gltf.primitive_mut()["targets"] = json!(targets);
    })
}

/// Gives the first primitive a normal map, so that it keeps its tangents.
fn load_with_tangents(mut gltf: GltfBuilder, normal: Vec3, tangent: Vec3) -> Scene {
    gltf.set_attribute("NORMAL", &[normal.to_array(); 4]);
    gltf.set_attribute("TANGENT", &[tangent.extend(1.0).to_array(); 4]);
    gltf.set_attribute("TEXCOORD_0", &[[0.5; 2]; 4]);
    gltf.json["materials"][0]["normalTexture"] = json!({"index": gltf.add_texture("a.png")});
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[128, 128, 255, 255]]);
    directory.load_scene("a.glb", gltf.to_glb())
}

/// Asserts that `transform` maps each vertex of `SQUARE` to that of instance `index`, in world space.
#[track_caller]
fn assert_vertices(pose: &Scene, index: usize, transform: impl Fn(Vec3) -> Vec3) {
    let instance = &pose.instances[index];
    let mesh = pose.geometries[instance.geometry].parts[0].shape.as_mesh().unwrap();
    assert_eq!(mesh.positions.len(), SQUARE.positions.len());
    for (&position, &bind_position) in mesh.positions.iter().zip(SQUARE.positions) {
        assert_near(instance.world_from_object.transform_point3(position), transform(bind_position.into()));
    }
}

fn bend_vertex(position: Vec3, radians: f32) -> Vec3 {
    position.midpoint((position - Vec3::X * 3.0).rotate_z(radians) + Vec3::X * 3.0)
}

#[test]
fn skinned_vertex_blends_its_joints_and_ignores_its_own_node() {
    let gltf = build_skinned_square().with(|gltf| {
        gltf.add_animation(2, "rotation", "LINEAR", &QUARTER_TURN_KEYS);
        gltf.add_animation(0, "translation", "LINEAR", &[[7.0; 3], [99.0; 3]]);
    });
    let scene = load_scene("a.glb", gltf.to_glb());
    for seconds in [0.0, 0.5, 2.0] {
        assert_vertices(&scene.at(1.3).at(seconds), 0, |position| bend_vertex(position, FRAC_PI_4 * seconds));
    }
}

#[test]
fn any_number_of_joint_sets_is_blended_with_normalized_weights() {
    let mut rng = Rng::with_seed(3);
    for set_count in 1..=3u8 {
        let (mut gltf, mut weighted_transforms, mut joints) = (SQUARE.to_gltf(), Vec::new(), Vec::new());
        for set in 0..set_count {
            let weights = [(); 4].map(|()| rng.f32());
            gltf.set_joint_set(set.into(), &[[0, 1, 2, 3].map(|slot| 4 * set + slot); 4], &[weights; 4]);
            for weight in weights {
                let [offset, axis] = [(); 2].map(|()| Vec3::from([(); 3].map(|()| rng.f32() - 0.5)));
                let rotation = Quat::from_scaled_axis(axis);
                joints.push(gltf.add_root_node(json!({"rotation": rotation})));
                gltf.add_animation(
                    joints[joints.len() - 1],
                    "translation",
                    "LINEAR",
                    &[[0.0; 3], offset.into()],
                );
                weighted_transforms.push((weight, rotation, offset));
            }
        }
        gltf.json["nodes"][0]["skin"] = gltf.push("skins", json!({"joints": joints})).into();
        let weight_sum: f32 = weighted_transforms.iter().map(|(weight, ..)| weight).sum();
        assert_vertices(&load_scene("a.glb", gltf.to_glb()).at(1.0), 0, |position| {
            let terms = weighted_transforms
                .iter()
                .map(|&(weight, rotation, offset)| (rotation * position + offset / 2.0) * weight);
            terms.sum::<Vec3>() / weight_sum
        });
    }
}

#[test]
fn skinned_normal_uses_inverse_transpose_and_tangent_uses_linear_part() {
    let gltf = build_skinned_square()
        .with(|gltf| gltf.add_animation(2, "scale", "LINEAR", &[[1.0; 3], [5.0, 1.0, -3.0]]));
    let pose = load_with_tangents(gltf, Vec3::new(0.6, 0.8, 0.0), Vec3::new(0.8, -0.6, 0.0)).at(2.0);
    // The blended matrix is diag(3, 1, -1), which mirrors.
    let Mesh { normals, tangents, .. } = get_first_mesh(&pose);
    assert_near(normals[0], Vec3::new(0.2, 0.8, 0.0).normalize());
    assert_near(tangents[0].truncate(), Vec3::new(2.4, -0.6, 0.0).normalize());
    assert_eq!(tangents[0].w, -1.0);
}

#[test]
fn one_mesh_follows_each_of_its_skins() {
    let gltf = build_skinned_square().with(|gltf| {
        gltf.add_animation(2, "rotation", "LINEAR", &QUARTER_TURN_KEYS);
        let joint = gltf.add_root_node(json!({}));
        let skin = gltf.push("skins", json!({"joints": [joint, joint]}));
        gltf.add_root_node(json!({"mesh": 0, "skin": skin}));
        gltf.add_animation(joint, "translation", "LINEAR", &[[0.0; 3], [0.0, 0.0, 8.0]]);
    });
    let pose = load_scene("a.glb", gltf.to_glb()).at(1.0);
    assert_vertices(&pose, 0, |position| bend_vertex(position, FRAC_PI_4));
    assert_vertices(&pose, 1, |position| position + Vec3::Z * 4.0);
}

#[test]
fn morph_weights_use_step_linear_or_cubic_spline_interpolation() {
    // The cubic weights are t^3 and t. Each keyframe has the in-tangents, the values and the out-tangents.
    let cubic_keys = [9.0, 9.0, 0.0, 0.0, 0.0, 1.0, 12.0, 1.0, 8.0, 2.0, 9.0, 9.0];
    let cases: [(&str, &[f32], [f32; 2]); 3] = [
        ("STEP", &[0.5, 0.0, 1.0, -2.0], [0.5, 0.0]),
        ("LINEAR", &[0.5, 0.0, 1.0, -2.0], [0.625, -0.5]),
        ("CUBICSPLINE", &cubic_keys, [0.125, 0.5]),
    ];
    for (interpolation, keys, [z_weight, x_weight]) in cases {
        let gltf = build_morphed_square()
            .with(|gltf| gltf.add_animation::<1>(0, "weights", interpolation, keys.as_chunks().0));
        let pose = load_scene("a.glb", gltf.to_glb()).at(0.5);
        assert_vertices(&pose, 0, |position| position + Vec3::new(x_weight, 0.0, z_weight) * 4.0);
    }
}

#[test]
fn weights_come_from_clip_or_node_or_mesh() {
    let gltf = build_morphed_square().with(|gltf| {
        gltf.json["meshes"][0]["weights"] = json!([0.25, 0.5]);
        gltf.add_root_node(json!({"mesh": 0, "weights": [1, 0]}));
        gltf.add_root_node(json!({"mesh": 0}));
        gltf.add_pointer_animation("/nodes/2/weights/1", "LINEAR", &[[0.0], [3.0]]);
    });
    let pose = load_scene("a.glb", gltf.to_glb()).at(1.0);
    for (index, offset) in [[2.0, 0.0, 1.0], [0.0, 0.0, 4.0], [6.0, 0.0, 1.0]].into_iter().enumerate() {
        assert_vertices(&pose, index, |position| position + Vec3::from(offset));
    }
}

#[test]
fn zero_weights_of_any_length_leave_mesh_undeformed() {
    for weights in [json!([0]), json!([0, 0, 0])] {
        let gltf = build_morphed_square().with(|gltf| gltf.json["meshes"][0]["weights"] = weights);
        assert_vertices(&load_scene("a.glb", gltf.to_glb()), 0, |position| position);
    }
}

#[test]
fn sparse_target_morphs_every_attribute_of_only_its_vertices() {
    let gltf = SQUARE.to_gltf().with(|gltf| {
        gltf.set_attribute("COLOR_0", &[[0.5; 4]; 4]);
        let offsets: [(&str, &str, &[f32]); 5] = [
            ("POSITION", "VEC3", &[0.0, 0.0, 2.0]),
            ("NORMAL", "VEC3", &[2.0, 0.0, 0.0]),
            ("TANGENT", "VEC3", &[0.0, 0.0, -2.0]),
            ("TEXCOORD_0", "VEC2", &[0.5, -0.5]),
            ("COLOR_0", "VEC4", &[0.5, 4.0, -4.0, -0.5]),
        ];
        gltf.primitive_mut()["targets"] = json!([{}]);
        for (semantic, element_type, offset) in offsets {
            let indices = json!({"bufferView": gltf.add_buffer_view(&[2]), "componentType": 5121});
            let values = json!({"bufferView": gltf.add_buffer_view(bytemuck::cast_slice(offset))});
            let sparse = json!({"count": 1, "indices": indices, "values": values});
            let accessor = json!({"componentType": 5126, "count": 4, "type": element_type, "sparse": sparse});
            gltf.primitive_mut()["targets"][0][semantic] = gltf.push("accessors", accessor).into();
        }
        gltf.add_animation(0, "weights", "LINEAR", &[[0.0], [1.0]]);
    });
    let pose = load_with_tangents(gltf, Vec3::Z, Vec3::X).at(1.0);
    let Mesh { positions, normals, tangents, uvs, colors, .. } = get_first_mesh(&pose);
    assert_eq!(Vec::from_iter(positions.iter().map(|position| position.z)), [0.0, 0.0, 1.0, 0.0]);
    assert_near(normals[2], [FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    assert_near(tangents[2].truncate(), [FRAC_1_SQRT_2, 0.0, -FRAC_1_SQRT_2]);
    assert_eq!((uvs[0][2], colors[2]), (Vec2::new(0.75, 0.25), Vec4::new(0.75, 1.0, 0.0, 0.25)));
    assert_eq!((normals[1], uvs[0][1], colors[1]), (Vec3::Z, Vec2::splat(0.5), Vec4::splat(0.5)));
}

#[test]
fn model_in_world_is_morphed_and_then_skinned() {
    let gltf = build_skinned_square().with(|gltf| {
        gltf.primitive_mut()["targets"] =
            json!([{"POSITION": gltf.add_float_accessor(&[[4.0, 0.0, 0.0]; 4])}]);
        gltf.json["meshes"][0]["weights"] = json!([0.5]);
        gltf.add_animation(2, "rotation", "LINEAR", &QUARTER_TURN_KEYS);
    });
    let directory = TestDirectory::new();
    directory.write_file("arm.glb", gltf.to_glb());
    directory.write_file("wall.glb", SQUARE.to_gltf().to_glb());
    let text =
        r#"World.Model "wall.glb" <0 0 0> World.Model "arm.glb" <5 0 0> World.Model "arm.glb" <0 7 0> 2"#;
    let pose = directory.load_with_warnings("a.world", text).0.at(1.0);
    let to_z_up = |position: Vec3| Vec3::new(position.x, -position.z, position.y);
    let deform = |position: Vec3| to_z_up(bend_vertex(position + Vec3::X * 2.0, FRAC_PI_4));
    assert_vertices(&pose, 0, to_z_up);
    assert_vertices(&pose, 1, |position| deform(position) + Vec3::X * 5.0);
    assert_vertices(&pose, 2, |position| deform(position) * 2.0 + Vec3::Y * 7.0);
}

#[test]
fn malformed_skin_is_rejected_with_its_location() {
    let assert_skin_rejected = |modify: fn(&mut GltfBuilder), expected_message: &str| {
        assert_rejected("a.glb", build_skinned_square().with(modify).to_glb(), expected_message)
    };
    assert_skin_rejected(|gltf| gltf.json["skins"][0]["joints"] = json!([]), "skin 0: there are no joints");
    assert_skin_rejected(
        |gltf| gltf.json["skins"][0]["joints"][1] = json!(9),
        "skin 0: node 9 is out of range",
    );
    assert_skin_rejected(
        |gltf| gltf.json["skins"][0]["joints"] = json!([0, 1, 2]),
        "skin 0: inverseBindMatrices has 2 MAT4 values, expected 3",
    );
    assert_skin_rejected(
        |gltf| {
            gltf.json["skins"][0]["inverseBindMatrices"] =
                gltf.add_float_accessor(&[[f32::NAN; 16]; 2]).into()
        },
        "mesh 0: the inverse bind matrix of joint 0 is not finite",
    );
    assert_skin_rejected(
        |gltf| gltf.set_joint_set(1, &[[7; 4]; 4], &[[1.0; 4]; 4]),
        "mesh 0: joint 7 is out of range: the skin has 2",
    );
    assert_skin_rejected(
        |gltf| gltf.set_attribute("JOINTS_1", &[[0.0; 4]; 4]),
        "mesh 0: JOINTS_1 has no matching WEIGHTS_1",
    );
}

#[test]
fn malformed_morph_target_is_rejected_with_its_location() {
    let assert_morph_rejected = |modify: fn(&mut GltfBuilder), expected_message: &str| {
        let gltf = build_morphed_square().with(|gltf| gltf.add_animation(0, "weights", "STEP", &[[0.0]; 4]));
        assert_rejected("a.glb", gltf.with(modify).to_glb(), expected_message)
    };
    assert_morph_rejected(
        |gltf| gltf.json["meshes"][0]["weights"] = json!([1]),
        "mesh 0 has 1 weights, expected one per morph target: 2",
    );
    assert_morph_rejected(
        |gltf| {
            gltf.json["animations"][0]["samplers"][0]["output"] = gltf.add_float_accessor(&[[0.0]; 6]).into()
        },
        "animation 0: channel 0: /nodes/0/weights: the sampler has 6 values, expected 4",
    );
    assert_morph_rejected(
        |gltf| {
            gltf.primitive_mut()["targets"][1]["POSITION"] = gltf.add_float_accessor(&[[0.0; 3]; 3]).into()
        },
        "mesh 0: morph target 1: POSITION: the accessor has 3 values, expected at least 4",
    );
    assert_morph_rejected(
        |gltf| {
            let accessor =
                gltf.push("accessors", json!({"componentType": 5126, "count": 3_000_000, "type": "VEC3"}));
            let attributes = json!({"POSITION": accessor});
            gltf.json["meshes"][0]["primitives"] =
                json!(vec![json!({"attributes": attributes, "targets": [attributes, attributes]}); 20]);
        },
        "120000000 morph target offsets and joint weights exceed the limit",
    );
}
