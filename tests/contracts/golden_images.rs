//! Small images that the kernels and the reference renderer must both reproduce.

use rayscope::frame::ImageDifference;

use crate::{get_test_path, is_update_requested, run_rayscope};

const CASES: [(&str, &str); 9] = [
    ("raycast", "demo:gallery --samples 1"),
    ("traced_maze", "demo:keep --trace --samples 1"),
    ("room", "demo:room --samples 1"),
    ("glass", "demo:glass --samples 1"),
    ("mirrors", "demo:mirrors --samples 2"),
    ("foliage", "foliage.world --samples 1"),
    ("forest", "demo:forest --samples 1"),
    ("materials", "materials.obj --ground --samples 4"),
    ("heatmap", "demo:glass --heatmap=depth --max-depth 10 --no-legend"),
];

fn assert_golden_images_match(device: &str) {
    let temp_directory = tempfile::tempdir().unwrap();
    for (name, arguments) in CASES {
        let arguments = format!("render {arguments} --size 128x96 --device {device} -o TEMP/{name}.png");
        run_rayscope(&arguments, temp_directory.path());
        let actual = image::open(temp_directory.path().join(format!("{name}.png"))).unwrap();
        let golden_path = get_test_path(&format!("golden/{name}.png"));
        if is_update_requested() && device == "cpu" {
            actual.save(&golden_path).unwrap();
        }
        let expected = image::open(&golden_path).unwrap();
        let difference = ImageDifference::from_images(&actual.into_rgba8(), &expected.into_rgba8());
        assert!(difference.is_within_tolerance(), "{name} on {device}: {difference:?}");
    }
}

#[test]
fn reference_and_kernels_reproduce_golden_images() {
    assert_golden_images_match("cpu");
    assert_golden_images_match("gpu");
}
