//! Generates a skinned character of any size: a tapering tube along +y, on a chain of joints that curls up.

use std::f32::consts::TAU;

use glam::{Mat4, Quat, Vec3};
use serde_json::json;

use crate::writers::{GltfBuilder, SQUARE};

const JOINT_COUNT: usize = 16;
const JOINT_SPACING: f32 = 0.25;

/// The mesh has `2 * segment_count * ring_count` triangles, and each vertex has four joints. Over 2 seconds each
/// joint bends by `bend_radians`, and the root, which is node 1, turns about y by `turn_radians`.
pub fn build_character(
    [segment_count, ring_count]: [u32; 2],
    bend_radians: f32,
    turn_radians: f32,
) -> GltfBuilder {
    let mut gltf = SQUARE.to_gltf();
    add_tube(&mut gltf, segment_count, ring_count);
    let joints = Vec::from_iter(1..=JOINT_COUNT);
    gltf.add_root_node(json!({"children": [2]}));
    for &node in &joints[1..] {
        let children = Vec::from_iter((node < JOINT_COUNT).then_some(node + 1));
        gltf.push("nodes", json!({"translation": [0.0, JOINT_SPACING, 0.0], "children": children}));
    }
    let compute_inverse_bind_matrix =
        |index: usize| Mat4::from_translation(Vec3::NEG_Y * JOINT_SPACING * index as f32).to_cols_array();
    let matrices =
        gltf.add_float_accessor(&Vec::from_iter((0..JOINT_COUNT).map(compute_inverse_bind_matrix)));
    gltf.json["nodes"][0]["skin"] =
        gltf.push("skins", json!({"joints": joints, "inverseBindMatrices": matrices})).into();
    for node in joints {
        let rotation =
            if node == 1 { Quat::from_rotation_y(turn_radians) } else { Quat::from_rotation_z(bend_radians) };
        gltf.add_animation(node, "rotation", "LINEAR", &[Quat::IDENTITY.to_array(), rotation.to_array()]);
    }
    gltf
}

fn add_tube(gltf: &mut GltfBuilder, segment_count: u32, ring_count: u32) {
    let rings = (0..=ring_count).map(|ring| ring as f32 / ring_count as f32);
    let uvs = rings
        .flat_map(|v| (0..=segment_count).map(move |segment| [segment as f32 / segment_count as f32, v]));
    let uvs = Vec::from_iter(uvs);
    let (mut positions, mut normals, mut joints, mut weights) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &[u, v] in &uvs {
        let (normal, joint) = (Vec3::X.rotate_y(TAU * u), v * JOINT_COUNT as f32);
        positions.push((normal * (0.5 - 0.3 * v) + Vec3::Y * joint * JOINT_SPACING).to_array());
        normals.push(normal.to_array());
        joints.push([-2.0, -1.0, 0.0, 1.0].map(|offset| ((joint + offset) as u8).min(JOINT_COUNT as u8 - 1)));
        let t = joint.fract();
        weights.push([1.0 - t, 2.0 - t, 1.0 + t, t].map(|weight| weight / 4.0));
    }
    let stride = segment_count + 1;
    let corners = (0..ring_count).flat_map(|ring| ring * stride..ring * stride + segment_count);
    let indices = corners.flat_map(|a| [a, a + 1, a + stride + 1, a, a + stride + 1, a + stride]);
    gltf.primitive_mut()["indices"] = gltf.add_accessor(&Vec::from_iter(indices), 5125, "SCALAR").into();
    gltf.set_attribute("POSITION", &positions);
    gltf.set_attribute("NORMAL", &normals);
    gltf.set_attribute("TEXCOORD_0", &uvs);
    gltf.set_joint_set(0, &joints, &weights);
}
