//! MTL dialects, and the paths that exporters write.

use glam::{Vec2, Vec3};
use rayscope::scene::{Material, WrapMode};

use crate::fixtures::{TestDirectory, assert_near, get_first_material, get_metallic_roughness};
use crate::writers::SQUARE;

const LEAF_TEXELS: [[u8; 4]; 2] = [[20, 200, 20, 255], [20, 60, 20, 0]];
const BARK_TEXELS: [[u8; 4]; 2] = [[90, 50, 20, 255], [40, 20, 10, 255]];
const GRAY_TEXELS: [[u8; 4]; 3] = [[0, 0, 0, 255], [128, 128, 128, 255], [255; 4]];

fn format_obj(library: &str) -> String {
    format!("mtllib {library}\nusemtl Material #25\n{}", SQUARE.to_obj())
}

fn load_material(lines: &str) -> Material {
    let directory = TestDirectory::new();
    directory.write_image("leaf.png", &LEAF_TEXELS);
    directory.write_image("dark bark.png", &BARK_TEXELS);
    directory.write_image("gray.png", &GRAY_TEXELS);
    directory.write_image("normals.png", &[[160, 128, 250, 255]]);
    directory
        .write_file("a.mtl", format!("newmtl Material #25\n{lines}\nnewmtl Material #26\nmap_Kd unused.png"));
    get_first_material(&directory.load_scene("a.obj", format_obj("a.mtl"))).clone()
}

fn get_alpha_values(material: &Material) -> Vec<u8> {
    material.color_map.as_ref().unwrap().texture.image().pixels().map(|texel| texel[3]).collect()
}

#[test]
fn d_overrides_tr_in_either_order() {
    for (lines, alpha) in [
        ("d 1\nTr 0", 1.0),
        ("Tr 0\nd 1", 1.0),
        ("d 1\nTr 1", 1.0),
        ("Tr 1", 1.0),
        ("Tr 0.25", 0.75),
        ("d -halo 0.25\nillum 4", 0.25),
    ] {
        assert_eq!(load_material(lines).alpha, alpha, "{lines}");
    }
}

#[test]
fn map_d_naming_color_image_uses_its_alpha_channel() {
    assert_eq!(get_alpha_values(&load_material("map_Kd leaf.png\nmap_d leaf.png")), [255, 0]);
    assert_eq!(get_alpha_values(&load_material("map_Kd dark bark.png\nmap_d dark bark.png")), [255, 255]);
}

#[test]
fn separate_map_d_is_merged_into_color_texture() {
    let merged = load_material("map_Kd dark bark.png\nmap_d gray.png");
    assert_eq!(get_alpha_values(&merged), [0, 128, 255]);
    assert_eq!(merged.color_map.unwrap().texture.image()[(2, 0)].0, BARK_TEXELS[1]);
    assert_eq!(get_alpha_values(&load_material("map_d leaf.png")), [255, 0]);
}

#[test]
fn d_0_is_ignored_when_texture_has_alpha() {
    let material = load_material("d 0\nmap_Kd leaf.png");
    assert_eq!((material.alpha, get_alpha_values(&material)), (1.0, vec![255, 0]));
}

#[test]
fn glass_with_low_tf_is_transparent_and_keeps_hue() {
    let glass = load_material("Kd 0.01\nTf 0.1 0.1 0.1\nNi 1.33\nillum 7");
    let surface = get_metallic_roughness(&glass);
    assert_eq!((glass.color, surface.transmission, surface.ior), (Vec3::ONE, 1.0, 1.33));
    assert!(surface.absorption.is_some(), "glass must be a refractive volume");
    assert_near(load_material("Tf 0.1 0.2 0.1\nillum 7").color, [0.5, 1.0, 0.5]);
}

#[test]
fn maya_illum_4_is_not_glass_and_blender_illum_3_is_not_mirror() {
    assert_eq!(get_metallic_roughness(&load_material("illum 4\nKd 0.5\nTf 1 1 1")).transmission, 0.0);
    assert_eq!(get_metallic_roughness(&load_material("illum 3\nKd 0.8\nKs 0.5")).metallic, 0.0);
    let mirror = load_material("illum 3\nKd 0\nKs 0.9");
    assert_eq!(
        (get_metallic_roughness(&mirror).metallic, get_metallic_roughness(&mirror).roughness),
        (1.0, 0.0)
    );
}

#[test]
fn kd_tints_only_grayscale_textures() {
    for kd in ["", "Kd 0 0 0", "Kd 0.64", "Kd 0.14 0.05 0.02"] {
        assert_eq!(load_material(&format!("{kd}\nmap_Kd dark bark.png")).color, Vec3::ONE, "{kd}");
    }
    assert_eq!(load_material("Kd 1 0 0\nmap_Kd gray.png").color, Vec3::X);
    assert_eq!(load_material("Ns 10").color, Vec3::splat(0.8));
}

#[test]
fn map_options_are_parsed_separately_from_file_name() {
    let map =
        load_material("map_Kd -s 2 4 1 -o 0.5 0.25 -clamp on dark bark.png # a comment").color_map.unwrap();
    assert_eq!(map.wrap, [WrapMode::Clamp; 2]);
    // MTL's v axis is flipped: its (0, 0) is the mesh's (0, 1), and its v offset of 0.25 becomes 0.75.
    assert_eq!(map.texture_from_uv.transform_point2(Vec2::Y), Vec2::new(0.5, 0.75));
}

#[test]
fn bump_map_may_contain_normals_or_heights() {
    let get_normal_texel = |lines: &str, x: u32| {
        let surface = get_metallic_roughness(&load_material(lines)).clone();
        (surface.normal_map.unwrap().texture.image()[(x, 0)].0, surface.normal_scale)
    };
    assert_eq!(get_normal_texel("map_Bump -bm 0.5 normals.png", 0), ([160, 128, 250, 255], 0.5));
    let ([red, green, ..], _) = get_normal_texel("bump gray.png", 1);
    assert!(red < 64, "red is {red}, but height that increases with u tilts the normal toward -u");
    assert_eq!(green, 128);
}

#[test]
fn exporter_style_library_and_texture_paths_resolve() {
    for (library, texture) in [
        ("my tree.mtl", r"textures\Leaf.PNG"),
        ("\"MY TREE.MTL\"", r"C:\Users\artist\Desktop\leaf.png"),
        ("./my tree.mtl", "leaf.png"),
        ("renamed.mtl", r"\\server\share\leaf.png"),
    ] {
        let directory = TestDirectory::new();
        directory.write_image("textures/leaf.png", &LEAF_TEXELS);
        directory.write_file("my tree.mtl", format!("NEWMTL material #25\r\n\tMAP_KD {texture}\r\n"));
        assert_eq!(
            get_alpha_values(get_first_material(&directory.load_scene("my tree.obj", format_obj(library)))),
            [255, 0]
        );
    }
}

#[test]
fn mtllib_may_list_several_libraries() {
    let directory = TestDirectory::new();
    directory.write_file("one.mtl", "newmtl other");
    directory.write_file("two.mtl", "newmtl Material #25\nKd 0 1 0");
    assert_eq!(
        get_first_material(&directory.load_scene("a.obj", format_obj("one.mtl two.mtl"))).color,
        Vec3::Y
    );
}

#[test]
fn missing_or_invalid_material_warns_and_uses_fallback() {
    for (library, expected_warning) in [
        (None, "cannot find the material library \"b.mtl\""),
        (Some("newmtl Material #2"), "no material named \"Material #25\""),
        (
            Some("newmtl Material #25\nmap_Kd missing.png"),
            "b.mtl:2:8: cannot find the texture \"missing.png\"",
        ),
        (Some("newmtl Material #25\nKd 0.5x 0.5 0.5"), "b.mtl:2:4: expected a finite number"),
        (Some("newmtl Material #25\nd 0"), "rendered opaque"),
        (Some("newmtl Material #25\nmap_Kd a.obj"), "cannot decode the image"),
        (Some("newmtl Material #25\nmap_Kd .."), "not a regular file"),
    ] {
        let directory = TestDirectory::new();
        library.map(|library| directory.write_file("b.mtl", library));
        let (scene, warnings) = directory.load_with_warnings("a.obj", format_obj("b.mtl"));
        assert!(warnings.contains(expected_warning), "{warnings}");
        assert!(get_first_material(&scene).color_map.is_none());
        assert_eq!(get_first_material(&scene).alpha, 1.0);
    }
}

#[test]
fn imfchan_selects_channel_of_scalar_texture() {
    for (channel, expected) in [("r", [20, 20]), ("g", [200, 60]), ("m", [255, 0]), ("l", [80, 33])] {
        for color_map in ["", "map_Kd leaf.png"] {
            let material = load_material(&format!("map_d -imfchan {channel} leaf.png\n{color_map}"));
            assert_eq!(get_alpha_values(&material), expected, "{channel} {color_map}");
        }
    }
    let material = load_material("map_Pr -imfchan r dark bark.png\nmap_Pm -imfchan g dark bark.png");
    let map = get_metallic_roughness(&material).metallic_roughness_map.clone().unwrap();
    assert_eq!(map.texture.image()[(0, 0)].0[1..3], BARK_TEXELS[0][..2]);
    // A constant height has no slope.
    let material = load_material("bump -imfchan r normals.png");
    let map = get_metallic_roughness(&material).normal_map.clone().unwrap();
    assert_eq!(map.texture.image()[(0, 0)].0, [128, 128, 255, 255]);
}

#[test]
fn unsupported_statements_are_named_unless_they_have_no_effect() {
    let directory = TestDirectory::new();
    directory.write_image("a.png", &BARK_TEXELS);
    let lines = "map_Ks a.png\nmap_Ns a.png\ndisp a.png\nPc 1\nPs 0.5\naniso 0.3\nPc 1\nmap_Kd -mm 0 2 a.png";
    directory.write_file("a.mtl", format!("newmtl Material #25\n{lines}"));
    let (_, warnings) = directory.load_with_warnings("a.obj", format_obj("a.mtl"));
    let expected =
        "a.mtl:2:1: unsupported statements and options are ignored: map_Ks, map_Ns, disp, Pc, Ps, aniso, -mm";
    assert!(warnings.ends_with(expected), "{warnings}");
    let neutral =
        "Ka 1 1 1\nPc 0\nPcr 0.03\nPs 0.0\naniso 0\nanisor 0\nmap_Ka leaf.png\nmap_Kd -mm 0 1 leaf.png";
    assert_eq!(get_alpha_values(&load_material(neutral)), [255, 0]);
}
