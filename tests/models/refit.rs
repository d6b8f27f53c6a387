//! The kernel's image and cost after its BVH has been refit to other poses.

use std::f32::consts::PI;

use glam::Vec3;
use rayscope::frame::{Frame, Settings};
use rayscope::render::Subject;
use rayscope::scene::Scene;
use serde_json::json;

use crate::character::build_character;
use crate::common::{assert_images_match, create_gpu_renderer, render_on_cpu};
use crate::fixtures::TestDirectory;
use crate::writers::{GltfBuilder, SQUARE};

/// A cutout material whose left part is transparent, so that its triangles are trimmed.
fn add_cutout_material(gltf: &mut GltfBuilder) {
    let color = json!({"baseColorTexture": {"index": gltf.add_texture("cutout.png")}, "metallicFactor": 0});
    gltf.json["materials"][0] =
        json!({"pbrMetallicRoughness": color, "alphaMode": "MASK", "doubleSided": true});
}

/// Two triangles with their own vertices, which a pair joins until a morph target pulls them apart. A third
/// triangle grows from a point, and the UV coordinates slide in the second half of the clip.
fn build_tearing_card() -> GltfBuilder {
    let mut gltf = SQUARE.to_gltf();
    add_cutout_material(&mut gltf);
    let mut positions =
        Vec::from_iter(SQUARE.faces.as_flattened().iter().map(|&index| SQUARE.positions[usize::from(index)]));
    positions.extend([[0.0, 1.5, 0.0]; 3]);
    gltf.primitive_mut()["indices"] = json!(null);
    gltf.set_attribute("POSITION", &positions);
    gltf.set_attribute("TEXCOORD_0", &Vec::from_iter(positions.iter().map(|[x, y, _]| [x / 2.5 + 0.5, *y])));
    let mut offsets = [[0.0; 3]; 9];
    offsets[3..].copy_from_slice(&[
        [0.0, 0.7, 0.0],
        [0.0, 0.7, 0.0],
        [0.0, 0.7, 0.0],
        [0.0; 3],
        [1.0, 0.0, 0.0],
        [0.0, 1.0, 0.0],
    ]);
    let targets = [
        json!({"POSITION": gltf.add_float_accessor(&offsets)}),
        json!({"TEXCOORD_0": gltf.add_float_accessor(&[[0.3, 0.0]; 9])}),
    ];
    gltf.primitive_mut()["targets"] = json!(targets);
    gltf.add_animation(0, "weights", "LINEAR", &[[0.0], [0.0], [1.0], [0.0], [1.0], [1.0]]);
    gltf.json["animations"][0]["samplers"][0]["input"] =
        gltf.add_float_accessor(&[[0.0], [1.0], [2.0]]).into();
    gltf
}

/// Surrounds deforming models with static and rigidly moving instances.
fn load_world() -> Scene {
    let directory = TestDirectory::new();
    let texels = (0..32).map(|x| [200, 8 * x, 40, if x < 13 { 0 } else { 255 }]);
    directory.write_image("cutout.png", &Vec::from_iter(texels));
    directory.write_file("solid.glb", build_character([8, 24], 0.25, 1.0).to_glb());
    directory.write_file("cutout.glb", build_character([3, 8], -0.1, 1.0).with(add_cutout_material).to_glb());
    directory.write_file("card.glb", build_tearing_card().to_glb());
    let lift = SQUARE
        .to_gltf()
        .with(|gltf| gltf.add_animation(0, "translation", "LINEAR", &[[0.0; 3], [0.0, 3.0, 0.0]]));
    directory.write_file("lift.glb", lift.to_glb());
    let text = r#"World.Observer <0 -8 3> World.LookAt <0 0 2> World.Sun <1 -2 2> (1 1 1) World.Ambient (0.2 0.2 0.2)
        World.Model "lift.glb" <3 3 1> World.Model "solid.glb" <-1 0 0> World.Model "solid.glb" <0 4 0> 1 90
        World.Model "cutout.glb" <1 -1 0> World.Model "card.glb" <-2 -2 1> World.Model "lift.glb" <-3 3 1>"#;
    directory.load_scene("a.world", text)
}

#[test]
fn kernel_matches_reference_after_refits_without_recompiling() {
    let (scene, mut renderer, settings) = (load_world(), create_gpu_renderer(), Settings::new([64, 48]));
    let mut previous_frame: Option<Frame> = None;
    for seconds in [0.0, 0.1, 0.3, 0.8, 1.0, 1.5, 2.0, 0.0] {
        let subject = Subject::from(scene.at(seconds));
        let frame = renderer.render(&subject, &settings).unwrap();
        assert_images_match(
            &format!("refit at {seconds}"),
            &frame.picture,
            &render_on_cpu(&subject, &settings).picture,
        );
        if let Some(previous_frame) = previous_frame {
            assert!(previous_frame.picture != frame.picture, "nothing moved at {seconds} s");
            assert_eq!(frame.stats.timings.compile, 0.0, "at {seconds} s");
        }
        previous_frame = Some(frame);
    }
}

#[test]
fn refitted_tree_costs_about_as_much_as_a_new_one_over_a_whole_clip() {
    let mut scene =
        TestDirectory::new().load_scene("a.glb", build_character([16, 64], 0.38, 0.99 * PI).to_glb());
    scene.camera.eye = Vec3::new(6.0, 2.0, 2.0);
    let settings = Settings { should_count_rays_and_work: true, ..Settings::new([48, 48]) };
    let mut renderer = create_gpu_renderer();
    let mut count_work = |pose: Scene| {
        let work = renderer.render(&pose.into(), &settings).unwrap().stats.work;
        (work.node_visits + work.primitive_tests) as f32
    };
    let times = Vec::from_iter((0..=16).map(|step| step as f32 / 8.0));
    let refitted_costs = Vec::from_iter(times.iter().map(|&seconds| count_work(scene.at(seconds))));
    for (seconds, refitted_cost) in times.into_iter().zip(refitted_costs) {
        // Another object index forces a rebuild.
        let mut pose = scene.at(seconds);
        pose.objects = vec![pose.objects[0].clone(); 32];
        std::sync::Arc::make_mut(&mut pose.geometries[0]).parts[0].object = 1 + (seconds * 8.0) as usize;
        let rebuilt_cost = count_work(pose);
        assert!(
            refitted_cost < 1.25 * rebuilt_cost,
            "at {seconds} s: {refitted_cost}, rebuilt {rebuilt_cost}"
        );
    }
}
