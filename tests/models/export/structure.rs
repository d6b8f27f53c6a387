//! What an export of a glTF file keeps, replaces and removes.

use std::fs;

use rayscope::formats;
use rayscope::render::ViewOptions;
use serde_json::{Value, json};

use super::fixtures::*;
use crate::fixtures::{compute_area, unwrap_scene};
use crate::writers::{GltfBuilder, PYRAMID};

#[test]
fn every_encoding_is_trimmed_and_renders_like_source() {
    let directory = create_directory();
    for (name, gltf) in list_encodings() {
        let exported = export_gltf(&directory, &gltf);
        assert_eq!(exported.export.statistics.trimmed_primitives, 1, "{name}");
        assert_eq!(exported.format_warnings(), "", "{name}");
        exported.assert_renders_like_source(name, &create_front_view());
        let has_extension = exported.gltf.json["extensionsUsed"].is_array();
        assert_eq!(has_extension, ["instanced", "quantized"].contains(&name), "{name}");
    }
}

#[test]
fn transparent_card_is_dropped_and_opaque_card_gets_opaque_material() {
    let directory = create_directory();
    let exported = export_gltf(&directory, &create_cards());
    let statistics = exported.export.statistics;
    let scene = unwrap_scene(formats::open(&exported.path).unwrap());
    assert_eq!((statistics.triangles_before, statistics.triangles_after), (6, scene.triangle_count()));
    let [alpha_area, opaque_area] =
        [0, 1].map(|part| compute_area(scene.geometries[0].parts[part].shape.as_mesh().unwrap()));
    // The disc has a radius of a quarter of its card.
    assert!((1.19..1.4).contains(&(alpha_area + opaque_area)), "{alpha_area} + {opaque_area}");
    assert!(opaque_area > 0.999, "{opaque_area}");
    let materials = &exported.gltf.json["materials"];
    assert_eq!(
        materials[1],
        json!({"name": "Leaf (opaque)", "pbrMetallicRoughness": materials[0]["pbrMetallicRoughness"]})
    );
}

#[test]
fn file_without_alpha_cards_keeps_json_and_compression() {
    let directory = create_directory();
    let meshopt = PYRAMID
        .to_meshopt_gltf()
        .with(|gltf| gltf.json["extensionsRequired"] = json!(["EXT_meshopt_compression"]));
    for gltf in [PYRAMID.to_gltf(), PYRAMID.to_draco_gltf(), meshopt, PYRAMID.to_meshopt_gltf()] {
        let exported = export_gltf(&directory, &gltf);
        for key in ["meshes", "nodes", "materials", "extensionsRequired"] {
            assert_eq!(exported.gltf.json[key], gltf.json[key], "{key}");
        }
        let view = ViewOptions::default();
        assert_eq!(render_file(&exported.path, &view), render_file(&exported.source_path, &view));
    }
}

#[test]
fn metadata_and_unknown_extensions_are_kept() {
    let directory = create_directory();
    let gltf = create_cards().with(|gltf| {
        let view = gltf.add_buffer_view(b"payload");
        gltf.json["asset"]["copyright"] = json!("Somebody");
        gltf.json["extras"] = json!({"float": 1.0, "empty": [], "large": u64::MAX});
        // An approximate float parser changes the last digit.
        gltf.json["extras"]["precise"] = json!(0.909_297_426_825_681_7);
        gltf.json["extensions"] =
            json!({"ACME_wind": {"bufferView": view, "accessor": 0, "uri": "wind.bin"}});
        gltf.json["nodes"][0]["extras"] = json!({"lod": 2});
        gltf.json["materials"][0]["extensions"] = json!({"ACME_wind": {"sway": 0.5}});
        gltf.primitive_mut()["extras"] = json!("card");
    });
    let exported = export_gltf(&directory, &gltf);
    let json = &exported.gltf.json;
    for key in ["asset", "extras", "extensions", "nodes", "scenes", "textures"] {
        assert_eq!(json[key], gltf.json[key], "{key}");
    }
    assert_eq!(json["materials"][0], gltf.json["materials"][0]);
    assert_eq!(json["materials"][1]["extensions"], gltf.json["materials"][0]["extensions"]);
    assert_eq!(json["meshes"][0]["primitives"][1]["extras"], "card");
    assert_eq!(get_view_bytes(&exported.gltf, &json["extensions"]["ACME_wind"]["bufferView"]), b"payload");
    assert_eq!(read_accessor(&exported.gltf, &json!(0)), CARDS.positions);
    let image_bytes = fs::read(directory.0.path().join("leaf.png")).unwrap();
    assert_eq!(get_view_bytes(&exported.gltf, &json["images"][0]["bufferView"]), image_bytes);
    assert!(exported.format_warnings().contains("\"wind.bin\" of the extension ACME_wind is not embedded"));
}

/// Moves all accessors into one buffer view, in random order.
fn merge_views(gltf: &mut GltfBuilder, rng: &mut fastrand::Rng) {
    let mut views =
        gltf.json["bufferViews"].take().as_array().unwrap().iter().cloned().enumerate().collect::<Vec<_>>();
    rng.shuffle(&mut views);
    let source = std::mem::take(&mut gltf.binary);
    for (index, view) in views {
        let [offset, length] = ["byteOffset", "byteLength"].map(|key| view[key].as_u64().unwrap() as usize);
        let accessor = &mut gltf.json["accessors"][index];
        (accessor["bufferView"], accessor["byteOffset"]) = (json!(0), gltf.binary.len().into());
        gltf.binary.extend(&source[offset..][..length.next_multiple_of(4)]);
    }
    gltf.json["bufferViews"] = json!([{"buffer": 0, "byteLength": gltf.binary.len()}]);
}

#[test]
fn replaced_geometry_leaves_shared_buffer_view() {
    let (directory, mut rng) = (create_directory(), fastrand::Rng::with_seed(1));
    for _ in 0..4 {
        let gltf = create_cards().with(|gltf| _ = add_wall(gltf)).with(|gltf| merge_views(gltf, &mut rng));
        let exported = export_gltf(&directory, &gltf);
        let wall = &gltf.json["meshes"][1];
        assert_eq!(exported.gltf.json["meshes"][1], *wall);
        let positions = &wall["primitives"][0]["attributes"]["POSITION"];
        assert_eq!(read_accessor(&exported.gltf, positions), read_accessor(&gltf, positions));
        // Four positions and six indices.
        assert_eq!(exported.gltf.json["bufferViews"][0]["byteLength"], 4 * 12 + 6 * 2);
    }
}

#[test]
fn every_attribute_is_interpolated() {
    let directory = create_directory();
    let exported = export_gltf(&directory, &create_deforming_cards());
    let mut new_vertex_count = 0;
    for primitive in exported.gltf.json["meshes"][0]["primitives"].as_array().unwrap() {
        let read_attribute =
            |semantic: &str| read_accessor(&exported.gltf, &primitive["attributes"][semantic]);
        let displacements = read_accessor(&exported.gltf, &primitive["targets"][0]["POSITION"]);
        for (vertex, position) in read_attribute("POSITION").iter().enumerate() {
            let y = position[1];
            new_vertex_count += usize::from(y.fract() != 0.0);
            assert!((read_attribute("_HEIGHT")[vertex][0] - (2.0 * y + 1.0)).abs() < 1e-5);
            assert!((displacements[vertex][0] - 0.5 * y).abs() < 1e-5);
            assert!([7.0, 107.0].contains(&read_attribute("_ID")[vertex][0]));
            assert_eq!(read_attribute("JOINTS_0")[vertex], [0.0, 1.0, 0.0, 0.0]);
            assert_eq!(read_attribute("WEIGHTS_0")[vertex], [0.25, 0.75, 0.0, 0.0]);
            assert_eq!(read_attribute("TANGENT")[vertex][3], -1.0);
            for semantic in ["NORMAL", "TANGENT"] {
                assert!(
                    glam::Vec3::from_slice(&read_attribute(semantic)[vertex]).is_normalized(),
                    "{semantic}"
                );
            }
        }
    }
    assert_ne!(new_vertex_count, 0);
    exported.assert_renders_like_source("deformed", &ViewOptions { time: Some(1.5), ..create_front_view() });
}

#[test]
fn card_with_different_skin_weights_is_kept_with_warning() {
    let gltf = create_deforming_cards().with(|gltf| {
        let weights = map_positions(|[_, y, _]| [0.25 + 0.5 * y, 0.75 - 0.5 * y, 0.0, 0.0]);
        gltf.set_joint_set(0, &map_positions(|_| [0, 1, 0, 0]), &weights);
    });
    let directory = create_directory();
    let exported = export_gltf(&directory, &gltf);
    assert_eq!(exported.export.statistics.triangles_after, 4);
    assert!(exported.format_warnings().contains("different skin weights"), "{}", exported.format_warnings());
    exported.assert_renders_like_source("skinned", &ViewOptions { time: Some(1.5), ..create_front_view() });
}

#[test]
fn opaque_copy_follows_material_animation_and_variant() {
    let directory = create_directory();
    let exported = export_gltf(&directory, &create_variant_cards());
    assert_ne!(exported.export.statistics.opaque_triangles, 0);
    let mut view = ViewOptions { time: Some(1.5), ..create_front_view() };
    exported.assert_renders_like_source("animated", &view);
    view.setup.variant = Some("Autumn".into());
    exported.assert_renders_like_source("variant", &view);
}

#[test]
fn meshes_of_other_scenes_are_trimmed_and_equal_primitives_share_data() {
    let directory = create_directory();
    let gltf = create_cards().with(|gltf| {
        let mesh = gltf.push("meshes", gltf.json["meshes"][0].clone());
        let node = gltf.push("nodes", json!({"mesh": mesh}));
        gltf.push("scenes", json!({"nodes": [node]}));
    });
    let exported = export_gltf(&directory, &gltf);
    assert_eq!(exported.export.statistics.trimmed_primitives, 2);
    assert_eq!(exported.gltf.json["meshes"][0], exported.gltf.json["meshes"][1]);
}

#[test]
fn primitive_that_cannot_be_trimmed_is_kept_with_warning() {
    let cases: [(&str, GltfEdit); 3] = [
        ("its base color texture cannot be read", |gltf| {
            gltf.json["images"][0]["uri"] = json!("missing.png")
        }),
        ("a morph target changes its TEXCOORD_0", |gltf| {
            gltf.primitive_mut()["targets"] = json!([{"TEXCOORD_0": 2}])
        }),
        ("CESIUM_primitive_outline refers to its vertices", |gltf| {
            gltf.primitive_mut()["extensions"] = json!({"CESIUM_primitive_outline": {"indices": 1}})
        }),
    ];
    for (expected, modify) in cases {
        let gltf = create_cards().with(modify);
        let exported = export_gltf(&create_directory(), &gltf);
        assert_eq!(exported.gltf.json["meshes"], gltf.json["meshes"]);
        assert!(exported.format_warnings().contains(expected), "{}", exported.format_warnings());
    }
}

#[test]
fn invalid_attributes_of_untrimmed_primitive_are_corrected() {
    let directory = create_directory();
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.set_attribute("COLOR_0", &[[1.5, 0.5, -0.5]; 5]);
        gltf.set_attribute("NORMAL", &[[0.0, 2.0, 0.0]; 5]);
        gltf.set_attribute("TANGENT", &[[0.0; 4]; 5]);
    });
    let exported =
        export_file(&directory.write_file("invalid.glb", gltf.to_glb()), &directory, &Default::default());
    assert_eq!(exported.gltf.json["accessors"][0]["max"], json!([3.0, 4.0, 2.0]));
    assert_eq!(read_accessor(&exported.gltf, &json!(2)), [[1.0, 0.5, 0.0]; 5]);
    assert_eq!(read_accessor(&exported.gltf, &json!(3)), [[0.0, 1.0, 0.0]; 5]);
    // Any other tangent would replace the generated ones.
    assert_eq!(read_accessor(&exported.gltf, &json!(4)), [[0.0; 4]; 5]);
}

#[test]
fn image_in_other_format_is_embedded_as_png() {
    let directory = create_directory();
    create_leaf_image().save(directory.write_file("leaf.tga", "")).unwrap();
    let exported = export_gltf(
        &directory,
        &create_cards().with(|gltf| gltf.json["images"][0]["uri"] = json!("leaf.tga")),
    );
    let image = &exported.gltf.json["images"][0];
    assert_eq!((&image["mimeType"], &image["uri"]), (&json!("image/png"), &Value::Null));
    let decoded = image::load_from_memory(get_view_bytes(&exported.gltf, &image["bufferView"])).unwrap();
    assert_eq!(decoded.into_rgba8(), create_leaf_image());
}
