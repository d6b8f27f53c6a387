//! `KHR_texture_basisu`, and image formats that are not supported.

use std::path::Path;

use rayscope::formats::decode_image;
use rayscope::scene::Scene;
use serde_json::json;

use crate::fixtures::*;
use crate::ktx2_writer::encode_ktx2;
use crate::writers::SQUARE;

const COLORS: [[u8; 4]; 4] = [[200, 10, 20, 255], [30, 210, 40, 255], [50, 60, 220, 128], [1, 2, 3, 0]];

/// A 7x6 image with one of `COLORS` in each block. UASTC mode 8, whose code is 0x17, stores a solid color.
fn create_ktx2() -> Vec<u8> {
    encode_ktx2([7, 6], &COLORS.map(|color| u128::from(u32::from_le_bytes(color)) << 5 | 0x17))
}

/// The files are the color, emission and occlusion textures, through `extension`.
fn load_with_images(extension: &str, files: &[(&str, &[u8])]) -> (Scene, String) {
    let (directory, mut gltf) = (TestDirectory::new(), SQUARE.to_gltf());
    for (name, bytes) in files {
        directory.write_file(name, bytes);
        let source = gltf.push("images", json!({"uri": name}));
        gltf.push("textures", json!({"extensions": {extension: {"source": source}}}));
    }
    let [color, emission, occlusion] = [0, 1, 2].map(|index| json!({"index": index % files.len()}));
    gltf.json["materials"][0] = json!({"pbrMetallicRoughness": {"baseColorTexture": color}, "emissiveTexture": emission, "occlusionTexture": occlusion});
    (gltf.json["extensionsUsed"], gltf.json["extensionsRequired"]) =
        (json!(["KHR_texture_basisu"]), json!(["KHR_texture_basisu"]));
    directory.load_with_warnings("a.glb", gltf.to_glb())
}

#[test]
fn uastc_texture_has_colors_of_its_blocks() {
    let (scene, warnings) = load_with_images("KHR_texture_basisu", &[("a.ktx2", &create_ktx2())]);
    assert_eq!(warnings, "");
    let expected = image::RgbaImage::from_fn(7, 6, |x, y| COLORS[(y / 4 * 2 + x / 4) as usize].into());
    assert_eq!(get_first_material(&scene).color_map.as_ref().unwrap().texture.image(), &expected);
}

#[test]
fn two_channel_texture_takes_green_from_alpha() {
    let mut bytes = create_ktx2();
    // The first sample's channel type becomes RRRG.
    bytes[135] = 5;
    let texel = decode_image(&bytes, Path::new("a.ktx2")).unwrap().into_rgba8()[(0, 5)];
    assert_eq!([texel[0], texel[1], texel[3]], [50, 128, 255]);
}

#[test]
fn malformed_file_is_named_with_its_cause() {
    let patch = |offset: usize, value: u32| {
        let mut bytes = create_ktx2();
        bytes[offset..offset + 4].copy_from_slice(&value.to_le_bytes());
        bytes
    };
    for (bytes, expected) in [
        (create_ktx2()[..200].to_vec(), "it has 200 bytes, expected at least 224"),
        (create_ktx2()[..20].to_vec(), "it has 20 bytes"),
        (patch(20, 1 << 20), "exceed the limit"),
        (patch(32, 9), "layerCount is 9"),
        (patch(100, 1), "uncompressedByteLength is 4294967360"),
        (patch(116, 0), "corrupt"),
    ] {
        let (scene, warnings) = load_with_images("KHR_texture_basisu", &[("bad.ktx2", &bytes)]);
        assert!(get_first_material(&scene).color_map.is_none());
        assert!(warnings.contains("bad.ktx2"), "{warnings}");
        assert!(warnings.contains(expected), "expected \"{expected}\" in: {warnings}");
    }
}

#[test]
fn mutated_file_decodes_or_names_its_path() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut bytes = create_ktx2();
        // Supercompression schemes and the ETC1S color model select the other decoders.
        (bytes[44], bytes[116]) = [(0, 166), (1, 163), (2, 166)][rng.usize(..3)];
        for _ in 0..rng.usize(1..6) {
            let offset = rng.usize(28..bytes.len());
            bytes[offset] = rng.u8(..);
        }
        match decode_image(&bytes, Path::new("a.ktx2")) {
            Ok(image) => assert_eq!((image.width(), image.height()), (7, 6)),
            Err(error) => assert!(error.format_summary().contains("a.ktx2"), "{}", error.format_summary()),
        }
    }
}

#[test]
fn unsupported_format_is_named_once() {
    let files: [(&str, &[u8]); 3] = [("a.dds", b"DDS 1"), ("b.dds", b"DDS 2"), ("c.bin", b"DDS 3")];
    let (_, warnings) = load_with_images("MSFT_texture_dds", &files);
    assert_eq!(warnings.lines().count(), 1, "{warnings}");
    assert!(warnings.contains("the image format DDS is not supported"), "{warnings}");
    assert!(warnings.contains("and 2 more"), "{warnings}");
}
