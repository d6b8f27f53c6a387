//! The key paths and value types of every JSON output, and the values of its enumerations.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::BufReader;

use rayscope::frame::Metric;
use serde_json::Value;

use crate::{assert_snapshot, run_rayscope};

/// Keys whose string values scripts compare.
const ENUMERATED_KEYS: [&str; 7] =
    ["counted_by", "kind", "metric", "ramp", "remedy", "transparency", "up_axis"];

const ALL_VIEW_OPTIONS: &str = "--size 32x24 --samples 2 --max-depth 4 --cutoff 0.01 --eye 0,-9,2 \
    --look-at 0,0,1 --up 0,0,1 --fov 50 --time 1 --exposure 1 --ground --heatmap --ramp colour-blind \
    --range 5,500 --blend 0.5 --no-marks --log-scale --transparency restart";

fn collect_key_paths(path: &str, value: &Value, key_paths: &mut BTreeSet<String>) {
    let is_enumerated = path.rsplit('.').next().is_some_and(|key| ENUMERATED_KEYS.contains(&key));
    let value_type = match value {
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(key, member)| collect_key_paths(&format!("{path}.{key}"), member, key_paths));
            return;
        }
        Value::Array(items) => {
            items.iter().for_each(|item| collect_key_paths(&format!("{path}[]"), item, key_paths));
            "array".into()
        }
        Value::String(_) if is_enumerated => value.to_string(),
        Value::String(_) => "string".into(),
        Value::Number(_) => "number".into(),
        Value::Bool(_) => "boolean".into(),
        // Only an adapter with timestamp queries has a value here.
        Value::Null if path.ends_with("kernel_seconds_per_frame") => "number".into(),
        Value::Null => "null".into(),
    };
    key_paths.insert(format!("{path}: {value_type}"));
}

/// Compares the union of the commands' keys with the snapshot. `TEMP/previous.json` is the previous output.
#[track_caller]
fn assert_keys_match_snapshot(file_name: &str, commands: &[&str]) {
    let temp_directory = tempfile::tempdir().unwrap();
    let mut key_paths = BTreeSet::new();
    for command in commands {
        let json = run_rayscope(command, temp_directory.path());
        collect_key_paths("", &serde_json::from_str(&json).unwrap(), &mut key_paths);
        fs::write(temp_directory.path().join("previous.json"), json).unwrap();
    }
    assert_snapshot(file_name, &key_paths);
}

#[test]
fn cost_keys_match_snapshot() {
    assert_keys_match_snapshot(
        "cost.txt",
        &[
            "cost foliage.world --json --size 48x32 --device cpu",
            "cost foliage.world --json --no-advice --baseline TEMP/previous.json --budget 1e9",
            "cost demo:glass --json --size 32x24 --device cpu",
            "cost demo:maze --json --size 32x24",
            "cost foliage.world --json --size 48x32 --no-advice",
            &format!("cost materials.obj --json --no-advice --device cpu --up-axis z {ALL_VIEW_OPTIONS}"),
        ],
    );
}

#[test]
fn released_baseline_is_accepted() {
    let arguments = "cost foliage.world --json --no-advice --baseline released-baseline.json";
    let report: Value = serde_json::from_str(&run_rayscope(arguments, "".as_ref())).unwrap();
    let baseline = fs::read(crate::get_test_path("fixtures/released-baseline.json")).unwrap();
    let baseline: Value = serde_json::from_slice(&baseline).unwrap();
    for (key, expected) in baseline["view"].as_object().unwrap() {
        assert_eq!(report["view"][key], *expected, "view.{key}");
    }
    let [rays, work] = ["rays", "work"].map(|key| baseline[key].clone());
    let total_cost = Metric::Total
        .weights()
        .compute_cost(&serde_json::from_value(rays).unwrap(), &serde_json::from_value(work).unwrap());
    let expected_before = total_cost as f64 / (48.0 * 32.0);
    assert!((report["baseline"]["before"].as_f64().unwrap() - expected_before).abs() < 1e-9);
}

#[test]
fn optimize_keys_match_snapshot() {
    let command = "optimize materials.obj -o TEMP/out.glb --json --size 8x8 --device cpu";
    assert_keys_match_snapshot("optimize.txt", &[command]);
}

#[test]
fn probe_keys_match_snapshot() {
    assert_keys_match_snapshot(
        "probe.txt",
        &[
            "probe foliage.world 24 16 --json --size 48x32 --device cpu",
            "probe foliage.world 24 16 --json --size 48x32",
            "probe demo:maze 16 12 --json --size 32x24",
        ],
    );
}

#[test]
fn info_keys_match_snapshot() {
    assert_keys_match_snapshot(
        "info.txt",
        &["info materials.obj --json", "info demo:maze --json", "info demo:doom --json"],
    );
}

#[test]
fn stats_keys_match_snapshot() {
    assert_keys_match_snapshot("stats.txt", &["render demo:maze --size 32x24 -o TEMP/a.png --stats -"]);
}

#[test]
fn bench_keys_match_snapshot() {
    assert_keys_match_snapshot("bench.txt", &["bench demo:maze --size 32x24 --json"]);
}

#[test]
fn stored_png_keys_match_snapshot() {
    let temp_directory = tempfile::tempdir().unwrap();
    let arguments = format!("render demo:room -o TEMP/a.png --store --device cpu {ALL_VIEW_OPTIONS}");
    run_rayscope(&arguments, temp_directory.path());
    let file = BufReader::new(File::open(temp_directory.path().join("a.png")).unwrap());
    let reader = png::Decoder::new(file).read_info().unwrap();
    let mut key_paths = BTreeSet::new();
    for chunk in &reader.info().utf8_text {
        let json = serde_json::from_str(&chunk.get_text().unwrap()).unwrap();
        collect_key_paths(&chunk.keyword, &json, &mut key_paths);
    }
    assert_snapshot("stored_png.txt", &key_paths);
}
