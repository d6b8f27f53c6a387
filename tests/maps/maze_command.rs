//! The `maze` subcommand.

use rayscope::maze::GeneratorOptions;

use crate::common::run_rayscope;

#[test]
fn maze_command_is_deterministic_and_info_reports_shortest_path() {
    let directory = tempfile::tempdir().unwrap();
    let generate_file = |seed, name| {
        assert!(
            run_rayscope(directory.path(), &["maze", "--size", "32x21", "--seed", seed, "-o", name])
                .status
                .success()
        );
        std::fs::read(directory.path().join(name)).unwrap()
    };
    assert_eq!(generate_file("7", "a.maze"), generate_file("7", "b.maze"));
    assert_ne!(generate_file("7", "a.maze"), generate_file("-7", "b.maze"));
    let info = run_rayscope(directory.path(), &["info", "a.maze", "--json"]);
    let info: serde_json::Value = serde_json::from_slice(&info.stdout).unwrap();
    let step_count = GeneratorOptions { size: [32, 21], seed: 7, ..GeneratorOptions::default() }
        .generate_maze()
        .find_shortest_path_length();
    assert_eq!((info["width"].as_u64(), info["shortest_path"].as_u64()), (Some(31), step_count));
    assert_eq!(info["warnings"], serde_json::json!([]));
}

#[test]
fn maze_command_rejects_invalid_arguments_with_reason() {
    let directory = tempfile::tempdir().unwrap();
    for (arguments, expected_status, expected_message) in [
        ("--size 3x3 -o a.maze", 2, "at least 5x5"),
        ("--size 9001x9001 -o a.maze", 2, "limit"),
        ("--loops -1 -o a.maze", 2, "from 0 to 1"),
        ("-o a.png", 2, "a.maze"),
        ("-o missing/a.maze", 1, "cannot write"),
    ] {
        let arguments: Vec<&str> = ["maze"].into_iter().chain(arguments.split(' ')).collect();
        let output = run_rayscope(directory.path(), &arguments);
        assert_eq!(output.status.code(), Some(expected_status), "{arguments:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains(expected_message), "{arguments:?}");
    }
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 0);
}
