//! `--budget` and `--baseline`, as used in continuous integration.

use crate::{BASE_SCENE, GLASS_SURFACE, Project, get_stderr, sum_field};

const COST_COMMAND: &str = "cost scene.world --device cpu --no-advice";

#[test]
fn exceeded_budget_exits_with_3_and_still_prints_report() {
    let project = Project::new("World.Sphere <0 0 1> 1");
    let mean = project.run_for_json(COST_COMMAND)["mean_cost"].as_f64().unwrap();
    let [over_budget, within_budget] = [mean - 0.01, mean + 0.01]
        .map(|budget| project.run_cli(&format!("{COST_COMMAND} --json --budget {budget}")));
    assert_eq!([over_budget.status.code(), within_budget.status.code()], [Some(3), Some(0)]);
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&over_budget.stdout).unwrap()["over_budget"],
        true
    );
    for budget in ["-1", "NaN", "much"] {
        assert_eq!(project.run_cli(&format!("{COST_COMMAND} --budget {budget}")).status.code(), Some(2));
    }
}

#[test]
fn baseline_restores_view_and_reports_cost_changes() {
    let project = Project::new("World.Name \"crate\" World.Sphere <-3 0 1> 1");
    let baseline_json = project.run_for_stdout(&format!("{COST_COMMAND} --json --size 40x30 --max-depth 4"));
    project.write_file("old.json", &format!("\u{feff}{}", baseline_json.replace('\n', "\r\n")));
    let unchanged_report = project.run_for_json("cost scene.world --no-advice --baseline old.json");
    assert!(
        unchanged_report["baseline"]["objects"]
            .as_array()
            .unwrap()
            .iter()
            .all(|object| object["change"] == 0.0)
    );

    let modified_scene = format!(
        "World.Observer <0 0 900> World.Eye 5 World.View 9 9 World.Name \"vase\" {GLASS_SURFACE} World.Sphere <2 0 2> 2"
    );
    project.write_file("scene.world", &format!("{BASE_SCENE}{modified_scene}"));
    let modified_report = project.run_for_json("cost scene.world --no-advice --baseline old.json");
    assert_eq!(modified_report["view"], unchanged_report["view"]);
    let (comparison, objects) =
        (&modified_report["baseline"], modified_report["baseline"]["objects"].as_array().unwrap());
    assert_eq!(objects[0]["name"], "vase");
    assert!(objects[0]["before"].is_null());
    assert!(objects.iter().find(|object| object["name"] == "crate").unwrap()["after"].is_null());
    assert!(
        (sum_field(&comparison["objects"], "change") - comparison["change"].as_f64().unwrap()).abs() < 1e-9
    );

    let output = project.run_cli("cost scene.world --no-advice --baseline old.json --size 80x60");
    let text = String::from_utf8_lossy(&output.stdout);
    for expected in ["40x30", "increased by", "(increased)", "(decreased)", "removed"] {
        assert!(text.contains(expected), "{expected} is not in {text}");
    }
    assert!(get_stderr(&output).contains("ignoring --size"));
}

/// A report of one counter is a report of the total cost with other weights.
#[test]
fn baseline_with_other_weights_is_converted_from_its_counts() {
    let project = Project::new(&format!("World.Name \"vase\" {GLASS_SURFACE} World.Sphere <2 0 2> 2"));
    for (file, metric) in [("scene.world", "primitives"), ("demo:maze", "steps")] {
        let command = format!("cost {file} --device cpu --no-advice --size 40x30 --heatmap={metric}");
        let mut baseline = project.run_for_json(&command);
        (baseline["metric"], baseline["view"]["heatmap"]) = ("total".into(), "total".into());
        project.write_file("old.json", &baseline.to_string());

        let output = project.run_cli(&format!("cost {file} --no-advice --json --baseline old.json"));
        let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(report["baseline"]["change"], 0.0, "{file}");
        for object in report["baseline"]["objects"].as_array().unwrap() {
            assert_eq!(object["change"], 0.0, "{object}");
        }
        let factor = report["mean_cost"].as_f64().unwrap() / baseline["mean_cost"].as_f64().unwrap();
        assert!(get_stderr(&output).contains(&format!("by {factor:.2}")), "{}", get_stderr(&output));
    }
}

#[test]
fn invalid_baseline_is_rejected_with_file_name() {
    let project = Project::new("");
    let valid_report = project.run_for_json(COST_COMMAND);
    let corrupt_report = |pointer: &str, value: serde_json::Value| {
        let mut report = valid_report.clone();
        *report.pointer_mut(pointer).unwrap() = value;
        report.to_string()
    };
    let sizes = [[0, 0], [99_999, 99_999]].map(|size| corrupt_report("/view/size", serde_json::json!(size)));
    for text in
        [String::new(), "[]".into(), corrupt_report("/weights/ray", (-1).into())].into_iter().chain(sizes)
    {
        project.write_file("old.json", &text);
        let output = project.run_cli("cost scene.world --baseline old.json");
        let stderr = get_stderr(&output);
        assert_eq!(output.status.code(), Some(1), "{stderr}");
        assert!(stderr.contains("old.json"), "{stderr}");
    }
}

#[test]
fn baseline_of_different_file_is_rejected_unless_objects_overlap() {
    let project = Project::new("World.Sphere <0 0 1> 1");
    project.write_file("old.json", &project.run_for_stdout(&format!("{COST_COMMAND} --json")));
    project.write_file("later.world", BASE_SCENE);
    project.write_file("other.world", &BASE_SCENE.replace("floor", "lawn"));
    let cases = [
        ("./scene.world", 0, false),
        ("later.world", 0, true),
        ("other.world", 1, true),
        ("demo:maze", 1, true),
    ];
    for (file, exit_code, expects_message) in cases {
        let output = project.run_cli(&format!("cost {file} --no-advice --baseline old.json"));
        let has_message = get_stderr(&output).contains("the baseline was measured from scene.world");
        assert_eq!(
            (output.status.code(), has_message),
            (Some(exit_code), expects_message),
            "{}",
            get_stderr(&output)
        );
    }
}
