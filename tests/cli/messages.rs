//! The warnings and errors that the commands print when they are misused.

use std::fs;

use crate::{assert_exit_code, build_command, create_test_directory, list_files, run_cli};

const FAST_RENDER_OPTIONS: &str = "--size 16x12 --samples 1 --device cpu";

#[test]
fn unused_option_warns_and_does_not_change_image() {
    let directory = create_test_directory();
    let render_file = |file: &str, options: &str| {
        let (_, stderr) =
            run_cli(&directory, &format!("render {file} -o a.png {FAST_RENDER_OPTIONS} {options}"), 0);
        (stderr, fs::read(directory.path().join("a.png")).unwrap())
    };
    let unused_maze_options = "--ground --time=2 --ortho=3 --exposure=1 --environment=gone.hdr --up-axis=z --camera=1 \
                     --transparency=restart --max-depth=2 --cutoff=0.5 --blend=0.5";
    let unused_scene_options = "--pose=1,1,0 --trace --time=2 --exposure=1 --environment=gone.hdr --up-axis=z \
                      --range=9 --no-marks --adapter=1";
    for (file, options) in [("demo:maze", unused_maze_options), ("ball.world", unused_scene_options)] {
        let ((baseline_stderr, baseline_image), (stderr, image)) =
            (render_file(file, ""), render_file(file, options));
        assert!(baseline_stderr.is_empty(), "{file}: {baseline_stderr}");
        assert!(image == baseline_image, "{file}: the options changed the image");
        for name in options.split_whitespace().filter_map(|option| option.split('=').next()) {
            assert!(stderr.contains(name), "{name} is not in {stderr}");
        }
    }
}

#[test]
fn effective_options_produce_no_warning() {
    let directory = create_test_directory();
    fs::write(directory.path().join("sail.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    for arguments in [
        "demo:maze --trace --max-depth 2 --cutoff 0.5 --pose 1.5,1.5,0",
        "demo:maze --eye 3,-3,9 --ortho 20",
        "ball.world --ground --ortho 3 --eye 0,-4,4",
        "sail.obj --ground --exposure 1 --up-axis z",
    ] {
        assert_eq!(
            run_cli(&directory, &format!("render {arguments} -o a.png {FAST_RENDER_OPTIONS}"), 0).1,
            "",
            "{arguments}"
        );
    }
}

#[test]
fn always_zero_metric_produces_warning() {
    let cases = [
        ("ball.world", "steps", true),
        ("demo:maze", "shadow", true),
        ("demo:maze --trace", "shadow", false),
    ];
    for (file, metric, is_always_zero) in cases {
        let (stdout, stderr) = run_cli(
            &create_test_directory(),
            &format!("cost {file} {FAST_RENDER_OPTIONS} --no-advice --heatmap={metric}"),
            0,
        );
        assert_eq!(
            [stdout.contains(": 0.00 "), stderr.contains("--heatmap")],
            [is_always_zero; 2],
            "{stdout}{stderr}"
        );
    }
}

#[test]
fn degenerate_camera_warns_and_reports_fallback() {
    let directory = create_test_directory();
    for (arguments, expected) in [
        ("ball.world --eye 0,0,0", "--eye and --look-at are both 0,0,0"),
        ("ball.world --eye 0,0,5", "0,1,0 is used"),
        ("ball.world --up 0,0,0", "not parallel to the view direction"),
        ("demo:maze --eye 2,-2,5 --look-at 2,-2,0", "not parallel to the view direction"),
    ] {
        let (_, stderr) = run_cli(&directory, &format!("probe {arguments} {FAST_RENDER_OPTIONS} 0 0"), 0);
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
    }
}

#[test]
fn black_image_reports_likely_cause() {
    let directory = create_test_directory();
    fs::write(directory.path().join("dark.world"), "World.Ambient (0 0 0) World.Sphere <5 0 0> 1").unwrap();
    for arguments in ["info dark.world".into(), format!("render dark.world -o a.png {FAST_RENDER_OPTIONS}")] {
        assert_eq!(
            run_cli(&directory, &arguments, 0).1.matches("black").collect::<Vec<_>>(),
            ["black"],
            "{arguments}"
        );
    }
    let (_, stderr) =
        run_cli(&directory, &format!("render ball.world -o a.png {FAST_RENDER_OPTIONS} --look-at 0,-9,0"), 0);
    assert!(stderr.contains("may face away from the scene"), "{stderr}");
}

#[test]
fn mistyped_command_produces_suggestion() {
    let directory = create_test_directory();
    for (arguments, expected) in [
        ("rendr ball.world -o a.png", "`rayscope render`?"),
        ("Info ball.world", "`rayscope info`?"),
        ("adaptors", "`rayscope adapters`?"),
        ("forest", "demo:forest?"),
        ("view ball.world", "the commands are render, info"),
        ("ball.world cost", "start with `rayscope cost`"),
        ("--size 9x9 render ball.world", "start with `rayscope render`"),
        ("ball.world -o a.png", "start with `rayscope render`"),
    ] {
        let (_, stderr) = run_cli(&directory, arguments, 2);
        assert!(stderr.contains(expected), "{arguments}: {stderr}");
    }
    assert!(run_cli(&directory, "help render", 0).0.contains("--stats"));
    assert_eq!(list_files(&directory), ["ball.world", "blue.png"]);
}

#[test]
fn no_color_disables_ansi_escapes_in_help_and_errors() {
    let directory = create_test_directory();
    fs::write(directory.path().join("bad.world"), "World.Spere <0 0 0> 1").unwrap();
    let has_ansi_escapes = |arguments: &str, no_color: &str| {
        let mut command = build_command(&directory, arguments);
        let output = command.env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color).output().unwrap();
        [output.stdout, output.stderr].concat().contains(&0x1b)
    };
    assert!(has_ansi_escapes("--help", ""));
    for arguments in ["--help", "render --size 0", "rendr", "info bad.world"] {
        assert!(!has_ansi_escapes(arguments, "1"), "{arguments}");
    }
}

#[test]
fn closed_pipe_is_not_an_error() {
    let directory = create_test_directory();
    let render_commands = ["cost ball.world", "probe ball.world 1 1", "render ball.world -o a.png --stats -"];
    let other_commands =
        ["--help", "completions bash", "info ball.world --json", "maze -o a.maze"].map(String::from);
    for arguments in render_commands
        .map(|arguments| format!("{arguments} {FAST_RENDER_OPTIONS} --trace"))
        .into_iter()
        .chain(other_commands)
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_exit_code(
            build_command(&directory, &arguments)
                .stdout(writer.try_clone().unwrap())
                .stderr(writer)
                .output()
                .unwrap(),
            0,
        );
    }
}

#[test]
#[cfg(unix)]
fn control_characters_in_files_and_file_names_are_escaped() {
    const CONTROLS: [char; 4] = ['\x1b', '\u{9b}', '\u{202e}', '\x07'];
    let (directory, name) = (create_test_directory(), format!("a{}b", String::from_iter(CONTROLS)));
    let scene =
        format!("World.Title '{name}' World.Name '{name}' World.Ambient (1 1 1) World.Sphere <5 0 0> 4");
    fs::write(directory.path().join(format!("{name}.world")), &scene).unwrap();
    fs::write(directory.path().join("bad.world"), format!("World.Include '{name}'\n(* \u{202e} *) {name}"))
        .unwrap();
    for (arguments, exit_code) in [
        (format!("info {name}.world"), 0),
        (format!("info {name}.obj"), 1),
        (format!("info a.obj {name}.obj"), 2),
        ("info bad.world".into(), 1),
        (format!("cost {name}.world {FAST_RENDER_OPTIONS}"), 0),
        (format!("cost {name}.world {FAST_RENDER_OPTIONS} --json"), 0),
        (format!("probe {name}.world 8 6 {FAST_RENDER_OPTIONS}"), 0),
        (format!("bench {name}.world {FAST_RENDER_OPTIONS}"), 0),
        (format!("render {name}.world -o {name}#.png --frames 0 --store {FAST_RENDER_OPTIONS}"), 0),
    ] {
        let (stdout, stderr) = run_cli(&directory, &arguments, exit_code);
        let output = stdout + &stderr;
        assert!(output.contains("\\u202e"), "{arguments:?}: {output:?}");
        assert!(!output.contains(CONTROLS), "{arguments:?}: {output:?}");
    }
    let (json, _) = run_cli(&directory, &format!("info {name}.world --json"), 0);
    assert!(!json.contains(CONTROLS), "{json:?}");
    assert_eq!(serde_json::from_str::<serde_json::Value>(&json).unwrap()["title"], name);
    assert_eq!(run_cli(&directory, &format!("source {name}0.png"), 0).0, scene);
}
