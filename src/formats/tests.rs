//! Corrupt images and embedded scenes either decode or produce an error.

use std::fs;
use std::io::Cursor;
use std::path::Path;

use fastrand::Rng;
use image::{DynamicImage, ImageFormat, RgbImage};

use super::world::EmbeddedScene;
use super::{Loader, read_environment_map};

fn mutate_bytes(file: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = file.to_vec();
    for _ in 0..rng.usize(1..4) {
        let index = rng.usize(..bytes.len());
        bytes[index] = if rng.bool() { rng.u8(..) } else { bytes[index] ^ 1 << rng.u8(..8) };
    }
    bytes.truncate(rng.usize(..8 * file.len()));
    bytes
}

#[test]
fn corrupt_image_decodes_or_reports_file_name() {
    let (directory, mut rng) = (tempfile::tempdir().unwrap(), Rng::with_seed(2));
    let source_image =
        DynamicImage::from(RgbImage::from_fn(9, 5, |x, y| [x as u8 * 30, y as u8 * 60, 7].into()));
    for extension in ["bmp", "exr", "gif", "hdr", "jpg", "png", "ppm", "tga", "tiff", "webp"] {
        let image = if matches!(extension, "exr" | "hdr") {
            source_image.to_rgb32f().into()
        } else {
            source_image.clone()
        };
        let mut file = Cursor::new(Vec::new());
        image.write_to(&mut file, ImageFormat::from_extension(extension).unwrap()).unwrap();
        let name = format!("corrupt.{extension}");
        let path = directory.path().join(&name);
        for _ in 0..300 {
            fs::write(&path, mutate_bytes(file.get_ref(), &mut rng)).unwrap();
            match read_environment_map(&mut Loader::default(), &path) {
                Ok(environment_map) => assert!(environment_map.texels.iter().all(|texel| texel.is_finite())),
                Err(error) => assert!(error.message().contains(&name), "{error}"),
            }
        }
    }
}

#[test]
fn corrupt_embedded_scene_decodes_completely_or_not_at_all() {
    let (file, path, mut rng) =
        (include_bytes!("../../tests/world/released/stored.png"), Path::new("a.png"), Rng::with_seed(3));
    let decode_source = |bytes: &[u8]| {
        EmbeddedScene::decode(bytes, path)
            .ok()
            .flatten()
            .map(|embedded_scene| embedded_scene.source.scene.content)
    };
    let expected = decode_source(file).unwrap();
    let decoded_sources: Vec<_> =
        (0..300).filter_map(|_| decode_source(&mutate_bytes(file, &mut rng))).collect();
    assert!((1..300).contains(&decoded_sources.len()), "{} of 300 decoded", decoded_sources.len());
    assert!(decoded_sources.iter().all(|text| *text == expected));
}
