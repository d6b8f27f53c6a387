//! The ray tree of one pixel.

use serde_json::{Value, json};

use crate::{GLASS_SURFACE, Project, format_alpha_cards, get_stderr};

/// Describes each ray by the kinds and objects along its path, sorted so that trace order does not matter.
fn collect_ray_paths(probe: &Value) -> Vec<String> {
    let mut paths: Vec<String> = Vec::new();
    for ray in probe["rays"].as_array().unwrap() {
        let parent_path =
            ray["parent"].as_u64().map_or(String::new(), |parent| paths[parent as usize].clone() + " > ");
        paths.push(format!(
            "{parent_path}{} {}",
            ray["kind"].as_str().unwrap(),
            ray["object"].as_str().unwrap_or("-")
        ));
    }
    paths.sort();
    paths
}

#[test]
fn ray_continues_through_alpha_card_to_shadowed_floor() {
    let project = Project::with_alpha_texture(
        &format!("World.Name \"ball\" World.Sphere <0 0 30> 1 {}", format_alpha_cards("card", 1, 5.0, 1.0)),
        |_, _| 51,
    );
    for device in ["gpu", "cpu"] {
        let probe = project.run_for_json(&format!("probe scene.world 32 24 --device {device}"));
        let expected = [
            "camera card",
            "camera card > continued floor",
            "camera card > continued floor > shadow ball",
            "camera card > shadow -",
        ];
        assert_eq!(collect_ray_paths(&probe), expected, "{device}");
        let continued =
            probe["rays"].as_array().unwrap().iter().find(|ray| ray["kind"] == "continued").unwrap();
        assert!((continued["weight"].as_f64().unwrap() - 0.8).abs() < 1e-5);
        assert!(
            (continued["origin"][2].as_f64().unwrap() - 1.0).abs() < 1e-4,
            "a continued ray must start at the alpha card"
        );
    }
}

#[test]
fn glass_ray_tree_matches_on_gpu_and_cpu() {
    let project =
        Project::new(&format!("World.Depth 3 World.Name \"ball\" {GLASS_SURFACE} World.Sphere <0 -2 2> 1.9"));
    let [gpu_probe, cpu_probe] = ["gpu", "cpu"]
        .map(|device| project.run_for_json(&format!("probe scene.world 33 22 --device {device}")));
    assert_eq!(collect_ray_paths(&gpu_probe), collect_ray_paths(&cpu_probe));
    assert!(collect_ray_paths(&gpu_probe).contains(&"camera ball > refracted ball > refracted floor".into()));
    assert_eq!(gpu_probe["cut_short"], true);
}

#[test]
fn maze_probe_lists_traversed_cells() {
    let project = Project::new("");
    project.write_file("hall.maze", "######\n#S...#\n######\n");
    for options in ["--device gpu", "--device cpu", "--device cpu --trace"] {
        let probe =
            project.run_for_json(&format!("probe hall.maze 16 12 --size 33x25 --pose 1.5,1.5,0 {options}"));
        assert_eq!(probe["cells"], json!([[1, 1], [2, 1], [3, 1], [4, 1], [5, 1]]), "{options}");
        assert!((probe["rays"][0]["length"].as_f64().unwrap() - 3.5).abs() < 1e-3);
    }
}

#[test]
fn out_of_bounds_pixel_is_usage_error() {
    let project = Project::new("");
    let output = project.run_cli("probe scene.world 64 0 --device cpu");
    assert_eq!(output.status.code(), Some(2));
    assert!(get_stderr(&output).contains("63 47"));
    assert_eq!(project.run_cli("probe scene.world -1 0").status.code(), Some(2));
}
