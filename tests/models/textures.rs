//! Image encodings, texture sharing, and the files that a model lists.

use std::sync::Arc;

use glam::Vec3;
use image::{Rgb, Rgb32FImage, Rgba, Rgba32FImage};
use rayscope::formats::{self, Loader, OutputFile, decode_image};
use rayscope::scene::{Scene, Texture, linear_from_srgb};
use serde_json::json;

use crate::fixtures::{TestDirectory, get_first_material, get_metallic_roughness};
use crate::writers::{GltfBuilder, SQUARE};

/// Returns a model whose base color and normal textures are both `uri`.
fn build_textured_gltf(uri: &str) -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        let info = json!({"index": gltf.add_texture(uri)});
        gltf.json["materials"][0] =
            json!({"pbrMetallicRoughness": {"baseColorTexture": info}, "normalTexture": info});
    })
}

fn format_textured_ply(comments: &str) -> String {
    format!(
        "ply\nformat ascii 1.0\n{comments}\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
         property float s\nproperty float t\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n\
         0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n"
    )
}

fn get_color_texel(scene: &Scene) -> [u8; 4] {
    get_first_material(scene).color_map.as_ref().unwrap().texture.image()[(0, 0)].0
}

#[test]
fn linear_image_is_encoded_as_srgb_only_for_color() {
    // By the sRGB transfer function, 0.5, 0.25 and 0.125 encode to 188, 137 and 99.
    let (color, data) = ([188, 137, 99, 255], [128, 64, 32, 255]);
    for name in ["a.exr", "a.hdr"] {
        let directory = TestDirectory::new();
        let path = directory.0.path().join(name);
        Rgb32FImage::from_pixel(1, 1, Rgb([0.5, 0.25, 0.125])).save(&path).unwrap();
        directory.write_file("a.mtl", format!("newmtl a\nmap_Kd {name}\nnorm {name}"));
        let obj = directory.load_scene("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()));
        for scene in [obj, directory.load_scene("a.glb", build_textured_gltf(name).to_glb())] {
            assert_eq!(get_color_texel(&scene), color, "{name}");
            let normal_map = get_metallic_roughness(get_first_material(&scene)).normal_map.as_ref().unwrap();
            assert_eq!(normal_map.texture.image()[(0, 0)].0, data, "{name}");
        }
        let ply = directory.load_scene("a.ply", format_textured_ply(&format!("comment TextureFile {name}")));
        assert_eq!(get_color_texel(&ply), color, "{name}");
        // World scenes and mazes load their textures with this function.
        assert_eq!(Loader::default().load_texture(&path).unwrap().image()[(0, 0)].0, color, "{name}");
    }
}

#[test]
fn exr_color_is_unpremultiplied() {
    let directory = TestDirectory::new();
    let path = directory.0.path().join("a.exr");
    let color = linear_from_srgb(Vec3::new(0.8, 0.4, 0.2));
    Rgba32FImage::from_pixel(1, 1, Rgba((color.extend(1.0) * 0.2).into())).save(&path).unwrap();
    assert_eq!(Loader::default().load_texture(&path).unwrap().image()[(0, 0)].0, [204, 102, 51, 51]);
}

#[test]
fn radiance_file_may_have_any_signature_and_orientation() {
    // The texels are numbered 1 to 6, from the top left. Radiance's y axis points up.
    for (resolution, file_order) in [
        ("-Y 2 +X 3", [1, 2, 3, 4, 5, 6]),
        ("+Y 2 +X 3", [4, 5, 6, 1, 2, 3]),
        ("-Y 2 -X 3", [3, 2, 1, 6, 5, 4]),
        ("+Y 2 -X 3", [6, 5, 4, 3, 2, 1]),
        ("+X 3 -Y 2", [1, 4, 2, 5, 3, 6]),
        ("-X 3 -Y 2", [3, 6, 2, 5, 1, 4]),
        ("+X 3 +Y 2", [4, 1, 5, 2, 6, 3]),
        ("-X 3 +Y 2", [6, 3, 5, 2, 4, 1]),
    ] {
        for signature in ["RADIANCE", "RGBE"] {
            let mut bytes = format!("#?{signature}\nFORMAT=32-bit_rle_rgbe\n\n{resolution}\n").into_bytes();
            // An exponent byte of 136 scales the mantissas by 1.
            bytes.extend(file_order.into_iter().flat_map(|number: u8| [number, 0, 0, 136]));
            let image = decode_image(&bytes, "a.hdr".as_ref()).unwrap().into_rgb32f();
            assert_eq!(image.dimensions(), (3, 2), "{resolution}");
            assert_eq!(
                Vec::from_iter(image.pixels().map(|texel| texel[0])),
                [1.0, 2.0, 3.0, 4.0, 5.0, 6.0],
                "{resolution}"
            );
        }
    }
}

#[test]
fn luminance_exr_is_gray() {
    use exr::prelude::{Image, SpecificChannels, Vec2, WritableImage};

    let compute_texel = |Vec2(x, y): Vec2<usize>| ((x + 2 * y) as f32,);
    let channels = SpecificChannels::build().with_channel::<f32>("Y").with_pixel_fn(compute_texel);
    let mut file = std::io::Cursor::new(Vec::new());
    Image::from_channels((2, 2), channels).write().to_buffered(&mut file).unwrap();
    let image = decode_image(file.get_ref(), "a.exr".as_ref()).unwrap().into_rgb32f();
    assert_eq!(image.into_raw(), [[0.0; 3], [1.0; 3], [2.0; 3], [3.0; 3]].as_flattened());
}

#[test]
fn models_in_world_share_decoded_and_derived_textures() {
    let directory = TestDirectory::new();
    for name in ["a.png", "copy.png"] {
        directory.write_image(name, &[[200, 100, 50, 255]]);
    }
    for stem in ["a", "b"] {
        directory.write_file(&format!("{stem}.mtl"), "newmtl a\nmap_Kd a.png\nmap_Pr a.png");
        directory.write_file(&format!("{stem}.obj"), format!("usemtl a\n{}", SQUARE.to_obj()));
    }
    directory.write_file("a.glb", build_textured_gltf("copy.png").to_glb());
    directory.write_file("a.ply", format_textured_ply("comment TextureFile a.png"));
    let world =
        ["a.obj", "b.obj", "a.glb", "a.ply"].map(|name| format!("World.Model \"{name}\" <5 0>\n")).concat();
    let (scene, _) = directory.load_with_warnings("a.world", world);
    let bindings = scene.materials.iter().flat_map(|material| material.texture_bindings()).flatten();
    let mut textures: Vec<*const Texture> = bindings.map(|binding| Arc::as_ptr(&binding.texture)).collect();
    assert_eq!(textures.len(), 7);
    textures.sort();
    textures.dedup();
    assert_eq!(textures.len(), 3, "expected one color, one normal and one roughness texture");
}

#[test]
fn listed_file_is_input_even_if_never_read() {
    let directory = TestDirectory::new();
    let listed_path = directory.write_file("textures/listed.png", "");
    let assert_is_input = |name: &str, bytes: &[u8]| {
        let loaded = formats::open(directory.write_file(name, bytes)).unwrap();
        let error = OutputFile::try_new(&listed_path, &loaded.files).unwrap_err();
        assert!(error.message().contains("is an input file"), "{error}");
    };
    for statement in ["map_Ks", "disp -mm 0 1", "refl -type sphere", "newmtl unused\nmap_Kd"] {
        directory.write_file("a.mtl", format!("newmtl a\n{statement} listed.png"));
        assert_is_input("a.obj", format!("usemtl a\n{}", SQUARE.to_obj()).as_bytes());
    }
    assert_is_input("a.glb", &SQUARE.to_gltf().with(|gltf| _ = gltf.add_texture("%6Cisted.png")).to_glb());
    let comments = "comment TextureFile other.png\ncomment TextureFile listed.png";
    assert_is_input("a.ply", format_textured_ply(comments).as_bytes());
}
