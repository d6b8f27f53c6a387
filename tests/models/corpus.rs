//! Public models, listed with their triangle counts in the corpus's `models.tsv`.

use std::fs;

use rayscope::formats;
use rayscope::frame::Settings;
use rayscope::scene::Scene;

use crate::common::{assert_gpu_matches_reference, assert_images_match, get_corpus_path, open_subject};
use crate::fixtures::{render_image, unwrap_scene};

fn read_manifest() -> Vec<(String, u64)> {
    let table = fs::read_to_string(get_corpus_path("models.tsv")).unwrap();
    let rows = table.lines().skip(1).map(|line| line.split('\t').collect::<Vec<_>>());
    let rows: Vec<_> = rows.map(|cells| (cells[0].to_owned(), cells[1].parse().unwrap())).collect();
    assert!(!rows.is_empty());
    rows
}

fn open_scene(file: &str) -> Scene {
    unwrap_scene(formats::open(get_corpus_path(file)).unwrap_or_else(|errors| panic!("{errors}")))
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn every_model_has_its_listed_triangle_count() {
    for (file, triangle_count) in read_manifest() {
        assert_eq!(open_scene(&file).triangle_count(), triangle_count, "{file}");
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn gpu_matches_reference_on_every_model() {
    for (file, _) in read_manifest() {
        // Dozens of reflections inside curved glass amplify rounding until f32 and f64 rays diverge, so pixels
        // are compared at a limited depth, and the mean at the default.
        let (subject, settings) = (open_subject(get_corpus_path(&file)), Settings::new([128, 96]));
        assert_gpu_matches_reference(&file, &subject, &Settings { max_depth: Some(10), ..settings });
        let [gpu_mean, reference_mean] =
            crate::common::render_on_gpu_and_cpu(&subject, &settings).map(|frame| {
                frame.picture.iter().map(|&byte| f64::from(byte)).sum::<f64>() / frame.picture.len() as f64
            });
        assert!((gpu_mean - reference_mean).abs() < 0.25, "{file}: {gpu_mean} against {reference_mean}");
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn compressed_models_render_like_uncompressed_counterparts() {
    for (uncompressed, variant) in
        [("Box/glTF/Box", "glTF-Draco"), ("AnimatedMorphCube/glTF/AnimatedMorphCube", "glTF-Quantized")]
    {
        let [uncompressed, compressed] = [uncompressed.to_owned(), uncompressed.replace("glTF", variant)]
            .map(|stem| format!("gltf/{stem}.gltf"));
        assert_images_match(
            &compressed,
            &render_image(&open_scene(&compressed)),
            &render_image(&open_scene(&uncompressed)),
        );
    }
}
