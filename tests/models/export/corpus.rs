//! The cost and the image of exported public trees.

use std::path::Path;

use rayscope::frame::{Frame, Metric, Settings, Transparency};
use rayscope::optimize::ExportOptions;

use super::fixtures::{create_directory, export_file};
use crate::common::{get_corpus_path, open_subject, render_on_gpu};

/// Uses the file's own automatic camera, which the export must not change.
fn render_untrimmed(path: &Path) -> Frame {
    let settings = Settings {
        transparency: Transparency::InTraversal,
        should_count_rays_and_work: true,
        ..Settings::new([160, 120])
    };
    render_on_gpu(&open_subject(path), &settings)
}

/// Checks that the export of `file` has the same image, and returns its cost relative to the source.
fn measure_cost_ratio(file: &str) -> f64 {
    let directory = create_directory();
    let source_path = get_corpus_path("foliage").join(file);
    let bytes = export_file(&source_path, &directory, &ExportOptions::default()).export.bytes;
    let frames = [source_path, directory.write_file("tree.glb", bytes)].map(|path| render_untrimmed(&path));
    let samples = frames[0].picture.pixels().zip(frames[1].picture.pixels());
    let changed_pixels = samples.filter(|(a, b)| (0..4).any(|channel| a[channel].abs_diff(b[channel]) > 8));
    let changed_fraction = changed_pixels.count() as f64 / frames[0].picture.pixels().len() as f64;
    assert!(changed_fraction <= 0.005, "{file}: {changed_fraction} of the pixels changed");
    let [source_cost, exported_cost] =
        frames.map(|frame| Metric::Total.weights().compute_cost(&frame.stats.rays, &frame.stats.work));
    exported_cost as f64 / source_cost as f64
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn exported_dense_trees_cost_at_most_seven_tenths() {
    let files = [
        "quaternius_gltf/CommonTree_1.gltf",
        "quaternius_gltf/TwistedTree_1.gltf",
        "quaternius_gltf/Bush_Common.gltf",
        "quaternius_blend/Bush_Flowers.gltf",
    ];
    let cost_ratios = files.map(measure_cost_ratio);
    assert!(cost_ratios.iter().all(|&ratio| ratio < 1.0), "the cost ratios are {cost_ratios:?}");
    let geometric_mean = cost_ratios.iter().product::<f64>().powf(1.0 / files.len() as f64);
    assert!(geometric_mean <= 0.7, "the cost ratios are {cost_ratios:?}");
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn exported_sparse_tree_costs_no_more() {
    let cost_ratio = measure_cost_ratio("maple_tree/scene.gltf");
    assert!(cost_ratio <= 1.0, "the cost ratio is {cost_ratio}");
}
