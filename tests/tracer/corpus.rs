//! Comparisons with published images and ray counts.

use std::fs;
use std::path::PathBuf;

use glam::Vec3;
use rayscope::formats;
use rayscope::frame::Settings;
use rayscope::render::ViewOptions;

use crate::common::{
    assert_gpu_matches_reference, assert_images_match, get_corpus_path, open_subject, render_on_gpu_and_cpu,
    run_rayscope,
};
use crate::fixtures::create_instrumented_settings;
use crate::gpu_vs_reference::{assert_ray_counts_match, assert_transparency_modes_match};

fn list_world_files(directory: &str, expected_count: usize) -> Vec<PathBuf> {
    let paths = fs::read_dir(get_corpus_path(directory)).unwrap().map(|entry| entry.unwrap().path());
    let worlds: Vec<_> = paths.filter(|path| formats::get_extension(path) == "world").collect();
    assert_eq!(worlds.len(), expected_count);
    worlds
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn gpu_and_reference_match_expected_images() {
    for path in list_world_files("world/expected", 5) {
        let expected = image::open(path.with_extension("expected.png")).unwrap().into_rgba8();
        let document = formats::open(&path).unwrap().document;
        let view = ViewOptions::default();
        for frame in render_on_gpu_and_cpu(&view.subject(&document), &view.settings(&document, 1)) {
            assert_images_match(
                &format!("{} {}", path.file_stem().unwrap().display(), frame.stats.device),
                &frame.picture,
                &expected,
            );
        }
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn gpu_matches_reference_on_manual_examples() {
    for path in list_world_files("world", 6) {
        assert_gpu_matches_reference(
            &path.file_stem().unwrap().to_string_lossy(),
            &open_subject(&path),
            &Settings::new([150, 150]),
        );
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn spd_ray_counts_match_published_values() {
    let occluded_shadow_counts =
        [("balls", 287_255.0), ("rings", 515_874.0), ("tetra", 5_564.0), ("tree", 43_354.0)];
    let table = fs::read_to_string(get_corpus_path("spd/published.tsv")).unwrap();
    let rows: Vec<Vec<&str>> = table.lines().skip(1).map(|row| row.split('\t').collect()).collect();
    assert_eq!(rows.len(), 7);
    for row in rows {
        let subject = open_subject(get_corpus_path("spd").join(row[1]));
        let frames = render_on_gpu_and_cpu(
            &subject,
            &Settings { throughput_cutoff: 0.0, ..create_instrumented_settings([513, 513]) },
        );
        assert_images_match(row[0], &frames[0].picture, &frames[1].picture);
        assert_ray_counts_match(frames[0].stats.rays, frames[1].stats.rays, 0.001);
        for rays in frames.map(|frame| frame.stats.rays) {
            let counts = [
                rays.primary,
                rays.primary_hits,
                rays.reflection,
                rays.refraction + rays.total_internal,
                rays.shadow,
            ];
            for (actual_count, published) in counts.into_iter().zip(&row[6..]) {
                let published: f64 = published.parse().unwrap();
                assert!((actual_count as f64 - published).abs() <= 0.01 * published, "{}: {rays:?}", row[0]);
            }
            if let Some((_, published)) = occluded_shadow_counts.iter().find(|(name, _)| *name == row[0]) {
                assert!(
                    (rays.shadow_blocked as f64 - published).abs() <= 0.02 * published,
                    "{}: {rays:?}",
                    row[0]
                );
            }
            if row[0] == "rings" {
                assert_eq!(rays.primary_hits, rays.primary, "primary rays leak through rings");
            }
        }
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn transparency_modes_match_on_foliage_models() {
    let table = fs::read_to_string(get_corpus_path("models.tsv")).unwrap();
    let files = table.lines().filter_map(|row| row.split('\t').next());
    let files: Vec<_> =
        files.filter(|file| file.starts_with("foliage/") || file.contains("AlphaBlendModeTest")).collect();
    assert_eq!(files.len(), 12);
    for file in files {
        assert_transparency_modes_match(
            file,
            &open_subject(get_corpus_path(file)),
            &create_instrumented_settings([160, 160]),
        );
    }
}

/// The references are converged Mitsuba 3 renders, each with the error of its 64-sample render.
#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn path_tracing_matches_mitsuba_with_less_noise() {
    let (directory, output_directory) = (get_corpus_path("path_tracing"), tempfile::tempdir().unwrap());
    let output = output_directory.path().join("image.exr");
    let load_radiance = |path: &PathBuf| -> Vec<Vec3> {
        image::open(path).unwrap().into_rgb32f().pixels().map(|pixel| pixel.0.into()).collect()
    };
    let cases = [
        ("alpha_leaves", ""),
        ("cornell", ""),
        ("cornell_glass_mirror", ""),
        ("many_emitters", ""),
        ("point_lights", ""),
        ("rough_metal_strips", "--no-energy-compensation"),
        ("window_room", "--environment window_room.hdr"),
    ];
    for (name, options) in cases {
        let command = format!(
            "render {name}.gltf --camera 1 --size 96x96 --integrator path --no-denoise --no-auto-exposure --samples 64 {options} -o"
        );
        let arguments: Vec<&str> = command.split_whitespace().chain(output.to_str()).collect();
        assert!(run_rayscope(&directory, &arguments).status.success(), "{command}");
        let [actual, expected] = [&output, &directory.join(format!("{name}.exr"))].map(load_radiance);

        let ratio = actual.iter().sum::<Vec3>() / expected.iter().sum::<Vec3>();
        assert!(ratio.abs_diff_eq(Vec3::ONE, 0.02), "{name}: the ratio of the means is {ratio}");
        let errors = actual.iter().zip(&expected).map(|(a, b)| (a - b).powf(2.0) / (b * b + 0.01));
        let error = f64::from(errors.sum::<Vec3>().element_sum()) / (3 * actual.len()) as f64;
        let metrics: serde_json::Value =
            serde_json::from_slice(&fs::read(directory.join(format!("{name}.json"))).unwrap()).unwrap();
        let max_error = metrics["mitsuba_64spp_relative_mse"].as_f64().unwrap();
        assert!(error <= max_error, "{name}: the relative MSE is {error}, expected at most {max_error}");
    }
}
