//! Core glTF features and extensions.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_2};

use glam::{Mat4, Vec2, Vec3, Vec4};
use rayscope::frame::Settings;
use rayscope::scene::{AlphaMode, Emitter, FilterMode, Projection, Scene, WrapMode};
use serde_json::{Value, json};

use crate::common::render_on_gpu;
use crate::fixtures::*;
use crate::writers::{GltfBuilder, PYRAMID, SQUARE};

fn load_square(modify: impl FnOnce(&mut GltfBuilder)) -> Scene {
    let directory = TestDirectory::new();
    directory.write_image("red wall.png", &[[255, 0, 0, 255]]);
    directory.write_image("green.webp", &[[0, 255, 0, 255]]);
    directory.load_scene("square.glb", SQUARE.to_gltf().with(modify).to_glb())
}

/// Loads `SQUARE` with `material`. Texture 0 is red.
fn load_square_with_material(material: Value) -> Scene {
    load_square(|gltf| {
        gltf.add_texture("red%20wall.png");
        gltf.primitive_mut()["attributes"]["TEXCOORD_0"] = gltf.add_float_accessor(&[[0.5; 2]; 4]).into();
        gltf.json["materials"][0] = material;
    })
}

#[test]
fn nodes_share_geometry_and_inherit_transforms() {
    let scene = load_square(|gltf| {
        let child = gltf.push("nodes", json!({"mesh": 0, "translation": [5, 0, 0]}));
        let rotation_90_degrees = [0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2];
        gltf.add_root_node(json!({"children": [child], "rotation": rotation_90_degrees, "scale": [2, 2, 2]}));
    });
    assert_eq!((scene.geometries.len(), scene.triangle_count()), (1, 4));
    assert_near(scene.compute_tight_bounds().max, [2.0, 12.0, 0.0]);
}

#[test]
fn only_visible_nodes_of_default_scene_are_loaded() {
    let scene = load_square(|gltf| {
        let visible = gltf.push("nodes", json!({"mesh": 0, "name": "Chosen"}));
        let child = gltf.push("nodes", json!({"mesh": 0, "name": "Hidden"}));
        let hidden = json!({"children": [child], "extensions": {"KHR_node_visibility": {"visible": false}}});
        let hidden = gltf.push("nodes", hidden);
        gltf.json["scene"] = gltf.push("scenes", json!({"nodes": [visible, hidden]})).into();
    });
    assert_eq!(get_object_names(&scene), ["Chosen"]);
}

#[test]
fn gpu_instancing_transforms_are_relative_to_node() {
    let scene = load_square(|gltf| {
        let attributes =
            json!({"TRANSLATION": gltf.add_float_accessor(&[[0.0; 3], [3.0, 0.0, 0.0], [6.0, 0.0, 0.0]])});
        gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
        gltf.json["nodes"][0]["scale"] = json!([2, 1, 1]);
    });
    assert_eq!(
        (scene.geometries.len(), scene.instances.len(), scene.compute_tight_bounds().max.x),
        (1, 3, 14.0)
    );
}

#[test]
fn node_with_zero_scale_on_one_axis_is_visible() {
    let flattened = load_square(|gltf| gltf.json["nodes"][0]["scale"] = json!([1, 1, 0]));
    assert_eq!(render_center_pixel(&flattened), render_center_pixel(&load_square(|_| ())));
}

#[test]
fn sparse_accessor_replaces_only_indexed_elements() {
    let scene = load_square(|gltf| {
        let (indices, values) =
            (gltf.add_buffer_view(&[2]), gltf.add_buffer_view(bytemuck::cast_slice(&[7f32, 8.0, 9.0])));
        let indices = json!({"bufferView": indices, "componentType": 5121});
        gltf.json["accessors"][0]["sparse"] =
            json!({"count": 1, "indices": indices, "values": {"bufferView": values}});
    });
    assert_eq!(get_first_mesh(&scene).positions[1..3], [Vec3::new(1.0, -1.0, 0.0), Vec3::new(7.0, 8.0, 9.0)]);
}

#[test]
fn primitive_keeps_only_referenced_vertices() {
    let subset_gltf = PYRAMID.to_gltf().with(|gltf| {
        gltf.primitive_mut()["indices"] = gltf.add_accessor(&[4u8, 1, 3], 5121, "SCALAR").into()
    });
    let scene = load_scene("a.glb", subset_gltf.to_glb());
    assert_eq!(get_first_mesh(&scene).positions.len(), 3);
    assert_eq!(
        get_first_mesh(&scene).triangle_positions(0),
        [4, 1, 3].map(|index| Vec3::from(PYRAMID.positions[index]))
    );
}

#[test]
fn strips_and_fans_have_consistent_winding() {
    for (mode, indices) in [(5, [0u8, 1, 3, 2]), (6, [0, 1, 2, 3])] {
        let scene = load_square(|gltf| {
            gltf.primitive_mut()["indices"] = gltf.add_accessor(&indices, 5121, "SCALAR").into();
            gltf.primitive_mut()["mode"] = mode.into();
        });
        let normals = [0, 1]
            .map(|triangle| get_first_mesh(&scene).triangle_positions(triangle))
            .map(|[a, b, c]| (b - a).cross(c - a));
        assert_eq!(normals, [Vec3::Z * 4.0; 2]);
    }
}

#[test]
fn rgb_vertex_colors_are_opaque() {
    let scene = load_square(|gltf| {
        let colors = gltf.add_accessor(&[[255u8, 51, 0]; 4], 5121, "VEC3");
        gltf.json["accessors"][colors]["normalized"] = true.into();
        gltf.primitive_mut()["attributes"]["COLOR_0"] = colors.into();
    });
    assert_eq!(get_first_mesh(&scene).colors, [Vec4::new(1.0, 0.2, 0.0, 1.0); 4]);
}

#[test]
fn morph_targets_and_skins_use_default_pose() {
    let scene = load_square(|gltf| {
        gltf.primitive_mut()["targets"] =
            json!([{"POSITION": gltf.add_float_accessor(&[[0.0, 0.0, 4.0]; 4])}]);
        gltf.json["meshes"][0]["weights"] = json!([0.25]);
        gltf.primitive_mut()["attributes"]["JOINTS_0"] =
            gltf.add_accessor(&[[0u8, 1, 0, 0]; 4], 5121, "VEC4").into();
        gltf.primitive_mut()["attributes"]["WEIGHTS_0"] =
            gltf.add_float_accessor(&[[0.5, 0.5, 0.0, 0.0]; 4]).into();
        let joints = [gltf.add_root_node(json!({"translation": [10, 0, 0]})), gltf.add_root_node(json!({}))];
        let inverse_bind_matrices = gltf.add_float_accessor(
            &[Mat4::IDENTITY, Mat4::from_translation(Vec3::Y * 6.0)].map(|matrix| matrix.to_cols_array()),
        );
        gltf.push("skins", json!({"joints": joints, "inverseBindMatrices": inverse_bind_matrices}));
        // The specification ignores the transform of a skinned mesh's node.
        gltf.json["nodes"][0] = json!({"mesh": 0, "skin": 0, "translation": [99, 0, 0]});
    });
    assert_near(scene.compute_tight_bounds().center(), [5.0, 3.0, 1.0]);
}

#[test]
fn texture_uses_its_sampler_transform_and_uv_set() {
    let scene = load_square(|gltf| {
        gltf.push("images", json!({"uri": "green.webp"}));
        gltf.push("textures", json!({"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}}));
        gltf.push("samplers", json!({"magFilter": 9728, "wrapS": 33071, "wrapT": 33648}));
        gltf.primitive_mut()["attributes"]["TEXCOORD_0"] = gltf.add_float_accessor(&[[0.0; 2]; 4]).into();
        gltf.primitive_mut()["attributes"]["TEXCOORD_2"] = gltf.add_float_accessor(&[[0.5; 2]; 4]).into();
        let transform = json!({"offset": [10, 20], "rotation": FRAC_PI_2, "scale": [2, 1], "texCoord": 2});
        let material = &mut gltf.json["materials"][0];
        material["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
        material["emissiveTexture"] = json!({"index": 0, "extensions": {"KHR_texture_transform": transform}});
    });
    let map = get_metallic_roughness(get_first_material(&scene)).emission_map.as_ref().unwrap();
    assert_eq!((map.wrap, map.filter), ([WrapMode::Clamp, WrapMode::Mirror], FilterMode::Nearest));
    assert_eq!(get_first_mesh(&scene).uvs[map.uv_set][0], Vec2::splat(0.5));
    assert_near(map.texture_from_uv.transform_point2(Vec2::X).extend(0.0), [10.0, 18.0, 0.0]);
    assert_eq!(map.texture.image()[(0, 0)].0, [0, 255, 0, 255]);
}

#[test]
fn mask_material_without_texture_alpha_is_opaque_with_no_alpha_lookups() {
    let scene = load_square_with_material(
        json!({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}),
    );
    assert_eq!(get_first_material(&scene).alpha_mode, AlphaMode::Mask(0.5));
    let settings = Settings { should_count_rays_and_work: true, ..Settings::new([9, 9]) };
    let frame = render_on_gpu(&create_subject(&scene), &settings);
    let [red, _, blue, _] = frame.picture[(4, 4)].0;
    assert!(red > 150, "red is {red}");
    assert!(blue < 80, "blue is {blue}");
    assert_eq!(frame.stats.work.alpha_lookups, 0);
}

#[test]
fn inverted_outline_hull_neither_occludes_nor_shadows_enclosed_mesh() {
    let scene = load_square(|gltf| {
        let black =
            gltf.push("materials", json!({"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}}));
        let reversed_indices = gltf.add_accessor(&[2u8, 1, 0, 3, 2, 0], 5121, "SCALAR");
        let hull = json!({"attributes": {"POSITION": 0}, "indices": reversed_indices, "material": black});
        let mesh = gltf.push("meshes", json!({"primitives": [hull]}));
        gltf.add_root_node(json!({"mesh": mesh, "translation": [0, 0, 0.01]}));
    });
    assert!(
        render_center_pixel(&scene).abs_diff_eq(render_center_pixel(&load_square(|_| ())), 4.0),
        "{}",
        render_center_pixel(&scene)
    );
}

#[test]
fn volume_transmits_attenuation_color_at_attenuation_distance() {
    let volume = json!({"thicknessFactor": 1, "attenuationDistance": 4, "attenuationColor": [1, 0.5, 0.25]});
    let glass = load_square_with_material(json!({"extensions": {"KHR_materials_volume": volume}}));
    assert_near(
        (get_metallic_roughness(get_first_material(&glass)).absorption.unwrap() * -4.0).exp(),
        [1.0, 0.5, 0.25],
    );
    assert_eq!(
        get_metallic_roughness(get_first_material(&load_square_with_material(json!({})))).absorption,
        None
    );
}

#[test]
fn cameras_and_lights_use_node_transforms() {
    let scene = load_square(|gltf| {
        gltf.push("cameras", json!({"perspective": {"yfov": FRAC_PI_2}}));
        gltf.push("cameras", json!({"name": "Plan", "orthographic": {"xmag": 9, "ymag": 2}}));
        (0..2).for_each(|camera| _ = gltf.add_root_node(json!({"camera": camera, "translation": [0, 0, 5]})));
        gltf.add_light(
            json!({"type": "spot", "range": 9}),
            json!({"translation": [0, 0, 3], "scale": [7, 7, 7]}),
        );
    });
    let [(first_name, perspective), (second_name, orthographic)] = &scene.cameras[..] else {
        panic!("{:?}", scene.cameras)
    };
    assert_eq!(
        (first_name.as_str(), perspective.projection),
        ("Camera 1", Projection::Perspective { fov: 90.0 })
    );
    assert_eq!(
        (second_name.as_str(), orthographic.projection),
        ("Plan", Projection::Orthographic { height: 4.0 })
    );
    assert_eq!((perspective.eye, perspective.look_at), (Vec3::Z * 5.0, Vec3::ZERO));
    let Emitter::Point { position, range, spot_cone: Some(spot), .. } = scene.lamps[0].emitter else {
        panic!("expected a spot light: {:?}", scene.lamps)
    };
    assert_eq!((position, range, spot.direction), (Vec3::Z * 3.0, Some(9.0), Vec3::NEG_Z));
}

#[test]
fn object_names_skip_exporter_generated_names() {
    let scene = load_square(|gltf| {
        let names = ["Oak_Bark_0", "Oak_Leaves_0", "Object_4", "Acorn"];
        let children = names.map(|name| gltf.push("nodes", json!({"mesh": 0, "name": name})));
        gltf.add_root_node(json!({"name": "Oak", "children": children}));
    });
    assert_eq!(get_object_names(&scene), ["square", "Oak", "Acorn"]);
}

#[test]
fn missing_texture_or_unsupported_material_extension_warns() {
    let gltf = SQUARE.to_gltf().with(|gltf| {
        gltf.json["materials"][0]["emissiveTexture"] = json!({"index": gltf.add_texture("missing.png")});
        gltf.json["materials"][0]["emissiveFactor"] = json!([1, 1, 1]);
        gltf.json["extensionsUsed"] = json!(["EXT_materials_unknown"]);
    });
    let (scene, warnings) = TestDirectory::new().load_with_warnings("a.glb", gltf.to_glb());
    assert!(warnings.contains("missing.png"), "{warnings}");
    assert!(warnings.contains("EXT_materials_unknown"), "{warnings}");
    assert_eq!(render_center_pixel(&scene), render_center_pixel(&load_square(|_| ())));
}

#[test]
fn unused_materials_are_not_loaded() {
    let scene = load_square(|gltf| {
        gltf.json["materials"][0]["normalTexture"] = json!({"index": gltf.add_texture("missing.png")});
        gltf.primitive_mut()["material"] = gltf.push("materials", json!({"name": "Used"})).into();
    });
    assert_eq!((scene.materials.len(), get_first_material(&scene).name.as_str()), (1, "Used"));
}

#[test]
fn buffer_uri_resolves_with_or_without_percent_encoding() {
    let (directory, gltf) = (TestDirectory::new(), SQUARE.to_gltf());
    directory.write_file("100% grün.bin", &gltf.binary);
    directory.write_file("a%20b.bin", &gltf.binary);
    for uri in ["100% grün.bin", "100%25%20gr%C3%BCn.bin", "a%20b.bin"] {
        assert_eq!(
            directory.load_scene("a.gltf", gltf.to_json_with_buffer_uri(uri)).triangle_count(),
            2,
            "{uri}"
        );
    }
}

#[test]
fn sampler_min_filter_codes_follow_specification() {
    use rayscope::scene::MinFilter::*;
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[255; 4]]);
    let filters =
        [Nearest, Linear, NearestMipmapNearest, LinearMipmapNearest, NearestMipmapLinear, LinearMipmapLinear];
    for (code, expected) in [9728, 9729, 9984, 9985, 9986, 9987].into_iter().zip(filters) {
        let gltf = SQUARE.to_gltf().with(|gltf| {
            gltf.json["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] =
                json!({"index": gltf.add_texture("a.png")});
            gltf.json["textures"][0]["sampler"] = gltf.push("samplers", json!({"minFilter": code})).into();
        });
        let scene = directory.load_scene("a.glb", gltf.to_glb());
        assert_eq!(get_first_material(&scene).color_map.as_ref().unwrap().min_filter, Some(expected));
    }
}
