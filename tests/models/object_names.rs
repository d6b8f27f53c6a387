//! Cost rows of different meshes whose nodes share a name.

use serde_json::{Value, json};

use crate::common::run_rayscope;
use crate::fixtures::TestDirectory;
use crate::writers::PYRAMID;

/// Writes `a.glb`, with two instances each of two meshes that differ only in their proportions.
fn write_scatter(directory: &TestDirectory, mesh_names: [Option<&str>; 2]) {
    let gltf = PYRAMID.to_gltf().with(|gltf| {
        let positions: Vec<_> = PYRAMID.positions.iter().map(|&[x, y, z]| [x / 2.0, y * 2.0, z]).collect();
        let attributes = json!({"POSITION": gltf.add_float_accessor(&positions)});
        gltf.push("meshes", json!({"primitives": [{"attributes": attributes, "indices": 1, "material": 0}]}));
        (gltf.json["nodes"], gltf.json["scenes"][0]["nodes"]) = (json!([]), json!([]));
        for index in 0..4 {
            gltf.json["meshes"][index % 2]["name"] = json!(mesh_names[index % 2]);
            gltf.add_root_node(
                json!({"name": "Scatter", "mesh": index % 2, "translation": [6 * index, 0, 0]}),
            );
        }
    });
    directory.write_file("a.glb", gltf.to_glb());
}

fn measure_cost(directory: &TestDirectory, options: &str) -> Value {
    let command_line = format!("cost a.glb --device cpu --json --no-advice {options}");
    let output = run_rayscope(directory.0.path(), &command_line.split(' ').collect::<Vec<_>>());
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn iter_mesh_rows(rows: &Value) -> impl Iterator<Item = &Value> {
    rows.as_array().unwrap().iter().filter(|row| row["name"] != "(shared)")
}

#[test]
fn each_mesh_has_its_own_row() {
    let directory = TestDirectory::new();
    for (mesh_names, expected_names) in [
        ([Some("Rock"), Some("Post")], ["Scatter: Post", "Scatter: Rock"]),
        ([Some("Cube.001"), Some("Cube.002")], ["Scatter: Cube.001", "Scatter: Cube.002"]),
        ([Some("Cube"), Some("Cube")], ["Scatter #0", "Scatter #1"]),
        ([None, None], ["Scatter #0", "Scatter #1"]),
    ] {
        write_scatter(&directory, mesh_names);
        let report = measure_cost(&directory, "--size 48x24");
        let mut rows: Vec<_> = iter_mesh_rows(&report["objects"])
            .map(|row| (row["name"].as_str().unwrap(), row["copies"].as_u64().unwrap()))
            .collect();
        rows.sort_unstable();
        assert_eq!(rows, expected_names.map(|name| (name, 2)));
    }
}

#[test]
fn merged_baseline_row_is_compared_with_sum_of_mesh_rows() {
    let directory = TestDirectory::new();
    write_scatter(&directory, [Some("Rock"), None]);
    let mut baseline = measure_cost(&directory, "--size 48x24");
    let share: f64 = iter_mesh_rows(&baseline["objects"]).map(|row| row["share"].as_f64().unwrap()).sum();
    let mut row = baseline["objects"][0].take();
    (row["name"], row["share"]) = (json!("Scatter"), json!(share));
    baseline["objects"] = json!([row]);
    baseline["file"] = json!("old.glb");
    directory.write_file("old.json", baseline.to_string());
    let report = measure_cost(&directory, "--baseline old.json");
    let changes: Vec<_> =
        iter_mesh_rows(&report["baseline"]["objects"]).map(|row| (&row["name"], &row["change"])).collect();
    assert_eq!(changes, [(&json!("Scatter"), &json!(0.0))]);
}
