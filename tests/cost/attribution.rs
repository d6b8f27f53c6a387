//! Cost attribution, the heatmap, `--stats` and the probe must all count the same work.

use rayscope::cost::SHARED_ROW_NAME;
use rayscope::frame::Metric;
use serde_json::Value;

use crate::{GLASS_SURFACE, Project, format_alpha_cards, sum_field};

fn create_mixed_project() -> Project {
    let text = format!(
        "World.Lamp <5 -5 8> (0.3 0.3 0.3) 50 World.Name \"ball\" {GLASS_SURFACE} World.Sphere <0 0 2> 2\n{}",
        format_alpha_cards("leaves", 4, 3.0, 4.5)
    );
    Project::with_alpha_texture(&text, |x, y| [0, 120, 255][(x / 4 + y / 4) as usize % 3])
}

/// Returns the JSON report of `cost`.
fn assert_costs_consistent(project: &Project, view: &str, is_traced: bool) -> Value {
    let report = project.run_for_json(&format!("cost {view} --no-advice"));
    project.run_for_stdout(&format!("render {view} --heatmap -o counts.exr --stats stats.json"));
    let counts = project.load_image("counts.exr").into_rgb32f();
    let total: f64 = counts.pixels().map(|pixel| f64::from(pixel[0])).sum();
    assert_eq!(report["total_cost"].as_f64(), Some(total), "{view}");
    assert!((report["mean_cost"].as_f64().unwrap() * counts.pixels().len() as f64 - total).abs() < 1e-6);
    for table in ["objects", "materials"] {
        assert_eq!(sum_field(&report[table], "cost"), total, "{view}: {table}");
        assert!((sum_field(&report[table], "share") - 1.0).abs() < 1e-9);
        assert!(report[table].as_array().unwrap().is_sorted_by_key(|row| -row["cost"].as_i64().unwrap()));
    }
    let stats: Value =
        serde_json::from_slice(&std::fs::read(project.0.path().join("stats.json")).unwrap()).unwrap();
    assert_eq!((&report["rays"], &report["work"]), (&stats["rays"], &stats["work"]));
    if is_traced {
        let [rays, work] = [&stats["rays"], &stats["work"]];
        let cost = Metric::Total.weights().compute_cost(
            &serde_json::from_value(rays.clone()).unwrap(),
            &serde_json::from_value(work.clone()).unwrap(),
        );
        assert_eq!(cost as f64, total);
        assert_eq!(Some(sum_field(&report["lamps"], "shadow_rays")), rays["shadow"].as_f64());
    }

    project.run_for_stdout(&format!("render {view} -o plain.png"));
    let [x, y] = [0, 1].map(|axis| report["dearest_pixel"][axis].as_u64().unwrap() as u32);
    let probe = project.run_for_json(&format!("probe {view} {x} {y}"));
    assert_eq!(
        probe["colour"],
        serde_json::json!(project.load_image("plain.png").into_rgb8()[(x, y)].0),
        "{view}"
    );
    assert_eq!(probe["cost"], report["dearest_cost"]);
    assert_eq!(
        [probe["cost"].as_f64().unwrap(), sum_field(&probe["rays"], "cost")],
        [f64::from(counts[(x, y)][0]); 2]
    );
    report
}

#[test]
fn costs_are_consistent_and_ray_counts_match_on_gpu_and_cpu() {
    let project = create_mixed_project();
    let [gpu_report, cpu_report] = ["gpu", "cpu"].map(|device| {
        assert_costs_consistent(
            &project,
            &format!("scene.world --samples 1 --size 160x120 --device {device}"),
            true,
        )
    });
    for (kind, count) in cpu_report["rays"].as_object().unwrap() {
        let (count, gpu_count) = (count.as_f64().unwrap(), gpu_report["rays"][kind].as_f64().unwrap());
        assert!((count - gpu_count).abs() <= count / 1000.0, "{kind}: {gpu_count} against {count}");
    }
}

#[test]
fn costs_are_consistent_with_multiple_samples() {
    assert_costs_consistent(&create_mixed_project(), "scene.world --samples 3 --device cpu", true);
}

#[test]
fn path_costs_are_consistent_and_split_into_direct_and_indirect() {
    let project = create_mixed_project();
    for device in ["gpu", "cpu"] {
        let view = format!("scene.world --integrator path --no-denoise --samples 2 --device {device}");
        let report = assert_costs_consistent(&project, &view, true);
        let indirect_report = project.run_for_json(&format!("cost {view} --heatmap=indirect --no-advice"));
        let indirect_cost = indirect_report["total_cost"].as_f64().unwrap();
        assert!(indirect_cost > 0.0, "{device}");
        assert_eq!(sum_field(&indirect_report["objects"], "cost"), indirect_cost, "{device}");
        let [share, total_cost] = ["indirect_share", "total_cost"].map(|key| report[key].as_f64().unwrap());
        assert_eq!((share * total_cost).round(), indirect_cost, "{device}");
    }
}

/// Scene setup turns the map's sun into a proxy light, which the path integrator omits.
#[test]
fn path_shadow_rays_are_not_attributed_to_proxy_lights() {
    let project = Project::new("");
    project.write_file("triangle.obj", "v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3\n");
    let compute_texel = |x, y| image::Rgb([if (x, y) == (48, 8) { 1e4f32 } else { 1.0 }; 3]);
    image::Rgb32FImage::from_fn(64, 32, compute_texel).save(project.0.path().join("sun.exr")).unwrap();
    let view = "--environment sun.exr --integrator path --size 9x9 --samples 16 --device cpu";
    let report = project.run_for_json(&format!("cost triangle.obj {view} --no-advice"));
    assert_eq!(report["lamps"].as_array().unwrap().len(), 1);
    assert_eq!(report["lamps"][0]["name"], "(environment)");
    let probe = project.run_for_json(&format!("probe triangle.obj 4 4 {view}"));
    let shadow_ray = probe["rays"].as_array().unwrap().iter().find(|ray| ray["kind"] == "shadow").unwrap();
    assert_eq!(shadow_ray["lamp"], "(environment)");
}

#[test]
fn maze_costs_are_consistent() {
    for (options, is_traced) in
        [("--device cpu", false), ("--device cpu --trace", true), ("--device gpu --trace", true)]
    {
        assert_costs_consistent(
            &Project::new(""),
            &format!("demo:maze --size 65x47 --samples 1 {options}"),
            is_traced,
        );
    }
}

#[test]
fn report_is_deterministic() {
    let project = create_mixed_project();
    assert_eq!(
        project.run_for_stdout("cost scene.world --json --no-advice"),
        project.run_for_stdout("cost scene.world --json --no-advice")
    );
}

#[test]
fn blame_supports_single_metric_but_rejects_depth() {
    let project = create_mixed_project();
    let report = project.run_for_json("cost scene.world --device cpu --heatmap=alpha --no-advice");
    assert_eq!(
        (&report["objects"][0]["name"], &report["objects"][0]["share"]),
        (&"leaves".into(), &1.0.into())
    );
    assert_eq!(project.run_cli("cost scene.world --heatmap=depth").status.code(), Some(2));
}

#[test]
fn doom_costs_are_attributed_to_sectors_and_textures() {
    let report =
        assert_costs_consistent(&Project::new(""), "demo:doom --trace --samples 1 --size 64x40", true);
    for (table, expected_prefix) in [("objects", "Sector "), ("materials", "")] {
        let rows = report[table].as_array().unwrap();
        let is_named = |row: &&Value| {
            let name = row["name"].as_str().unwrap();
            name != SHARED_ROW_NAME && name.starts_with(expected_prefix)
        };
        let named_share: f64 = rows.iter().filter(is_named).map(|row| row["share"].as_f64().unwrap()).sum();
        assert!(named_share > 0.7, "{table}: {named_share}");
    }
}
