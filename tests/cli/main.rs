//! The command line, as scripts use it.

#[path = "../common/mod.rs"]
mod common;

mod debug_view;
mod manual;
mod messages;
mod output;
#[cfg(target_os = "linux")]
mod process;
#[cfg(unix)]
mod stand_ins;

use std::fs;
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const BALL_WORLD: &str = "World.View 40 30 World.Title \"../Red ball.bmp\"
World.Observer <0 -5 0> World.LookAt <0 0 0> World.Ambient (1 1 1) World.Lamp <0 -9 0> (1 1 1) 99
World.Surface 1 0 0 1 0 1 1 (1 0 0) World.Sphere <0 0 0> 1
World.Surface 1 0 0 1 0 1 1 \"blue.png\" 1 World.Polygon <-9 2 -9> <9 2 -9> <9 2 9> <-9 2 9>";

fn create_test_directory() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("ball.world"), BALL_WORLD).unwrap();
    image::RgbImage::from_pixel(1, 1, [0, 0, 255].into()).save(directory.path().join("blue.png")).unwrap();
    directory
}

fn build_command(directory: &TempDir, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rayscope"));
    command.current_dir(directory).args(arguments.split_whitespace());
    command
}

/// Returns standard output and standard error.
#[track_caller]
fn assert_exit_code(output: Output, expected_code: i32) -> (String, String) {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(expected_code), "{stderr}");
    (stdout, stderr)
}

#[track_caller]
fn run_cli(directory: &TempDir, arguments: &str, expected_code: i32) -> (String, String) {
    assert_exit_code(build_command(directory, arguments).output().unwrap(), expected_code)
}

fn list_files(directory: &TempDir) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(directory)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.sort();
    names
}

fn run_without_adapters(mut command: Command) -> Output {
    command.env("WGPU_ADAPTER_NAME", "no such adapter").output().unwrap()
}

#[test]
fn render_selects_format_by_extension_and_prints_nothing() {
    let directory = create_test_directory();
    for name in ["a.png", "a.BMP", "a.jpg", "a.exr"] {
        assert_eq!(run_cli(&directory, &format!("render ball.world -o {name}"), 0), Default::default());
        let image = image::open(directory.path().join(name)).unwrap().into_rgb8();
        assert_eq!(image.dimensions(), (40, 30));
        assert!(image[(20, 15)][0] > 240, "{name}");
        assert!(image[(0, 0)][2] > 240, "{name}");
    }
}

#[test]
fn exr_of_display_space_subject_holds_linear_values() {
    let directory = create_test_directory();
    for file in ["ball.world", "demo:maze"] {
        let [png, exr] = ["a.png", "a.exr"].map(|name| {
            run_cli(&directory, &format!("render {file} -o {name} --size 40x30 --samples 2"), 0);
            image::open(directory.path().join(name)).unwrap().into_rgb32f()
        });
        for (encoded, linear) in png.pixels().zip(exr.pixels()) {
            let expected = rayscope::scene::linear_from_srgb(encoded.0.into());
            assert!(expected.abs_diff_eq(linear.0.into(), 0.006), "{file}: {linear:?}, expected {expected}");
        }
    }
}

#[test]
fn view_options_accept_negative_numbers() {
    let directory = create_test_directory();
    run_cli(
        &directory,
        "render ball.world -o a.png --size 9x9 --eye -5,-5,0 --look-at -5,0,0 --up -1,0,0 --fov 20 --time -1",
        0,
    );
    assert_eq!(image::open(directory.path().join("a.png")).unwrap().into_rgb8()[(4, 4)].0, [0, 0, 255]);
}

#[test]
fn stats_ray_counts_match_on_gpu_and_cpu() {
    let directory = create_test_directory();
    let [gpu_stats, cpu_stats] = ["gpu", "cpu"].map(|device| {
        run_cli(
            &directory,
            &format!("render ball.world -o a.png --samples 1 --stats s.json --device {device}"),
            0,
        );
        serde_json::from_slice::<Value>(&fs::read(directory.path().join("s.json")).unwrap()).unwrap()
    });
    assert_eq!(gpu_stats["rays"], cpu_stats["rays"]);
    assert_eq!(gpu_stats["rays"]["primary_hits"], 1200);
    assert_ne!(gpu_stats["device"], cpu_stats["device"]);
    assert!(gpu_stats["work"]["node_visits"].as_u64() > Some(1200));
    assert!(gpu_stats["seconds"]["render"].as_f64() > Some(0.0));
    assert_eq!(gpu_stats["pixels"], serde_json::json!({ "redone": 0, "by_reference": 0 }));
}

#[test]
fn dash_writes_stats_to_stdout_and_is_rejected_as_output_path() {
    let directory = create_test_directory();
    let (stdout, _) = run_cli(&directory, "render ball.world -o a.png --samples 1 --device cpu --stats -", 0);
    assert_eq!(serde_json::from_str::<Value>(&stdout).unwrap()["rays"]["primary"], 1200);
    let animation_arguments = "render ball.world -o f#.png --device cpu --frames 0..1 --turntable --stats -";
    assert_eq!(
        serde_json::Deserializer::from_str(&run_cli(&directory, animation_arguments, 0).0)
            .into_iter::<Value>()
            .count(),
        2
    );
    for invalid_arguments in
        ["maze -o -", "render ball.world -o -", "render ball.world -o b.png --stats ./b.png"]
    {
        run_cli(&directory, invalid_arguments, 2);
    }
    assert_eq!(list_files(&directory), ["a.png", "ball.world", "blue.png", "f0.png", "f1.png"]);
}

#[test]
fn turntable_orbits_free_camera_in_maze() {
    let directory = create_test_directory();
    let render = "render demo:keep --size 32x24 --samples 1 --device cpu --look-at 10,-10,0";
    run_cli(&directory, &format!("{render} --eye 10,-20,9 -o f#.png --frames 1 --fps 1 --turntable 4"), 0);
    run_cli(&directory, &format!("{render} --eye 20,-10,9 -o side.png"), 0);
    let [rotated, side] =
        ["f1.png", "side.png"].map(|name| image::open(directory.path().join(name)).unwrap());
    common::assert_images_match("turntable", &rotated.into_rgba8(), &side.into_rgba8());
}

#[test]
fn info_runs_without_adapter() {
    let directory = create_test_directory();
    let (stdout, _) =
        assert_exit_code(run_without_adapters(build_command(&directory, "info ball.world --json")), 0);
    let info: Value = serde_json::from_str(&stdout).unwrap();
    assert_eq!((&info["kind"], &info["triangles"]), (&"scene".into(), &2.into()));
    assert_eq!(info["bounds"], serde_json::json!([[-9.0, -1.0, -9.0], [9.0, 2.0, 9.0]]));

    fs::write(directory.path().join("short.maze"), "#####\n#S.E#\n#####").unwrap();
    let info: Value = serde_json::from_str(&run_cli(&directory, "info short.maze --json", 0).0).unwrap();
    assert_eq!((&info["start"], &info["shortest_path"]), (&serde_json::json!([1, 1]), &2.into()));
}

#[test]
fn missing_adapter_falls_back_to_reference_or_reports_driver_package() {
    let directory = create_test_directory();
    let (_, notification) =
        assert_exit_code(run_without_adapters(build_command(&directory, "render ball.world -o a.png")), 0);
    assert!(notification.contains("reference"), "{notification}");
    assert!(directory.path().join("a.png").exists());
    let (_, error) = assert_exit_code(
        run_without_adapters(build_command(&directory, "render ball.world -o b.png --device gpu")),
        1,
    );
    assert!(error.contains("mesa-vulkan-drivers"));
}

#[test]
fn adapter_is_selected_by_number_or_name() {
    let directory = create_test_directory();
    let (adapter_list, _) = run_cli(&directory, "adapters", 0);
    let (number, name) = adapter_list.lines().last().unwrap().split_once("  ").unwrap();
    run_cli(&directory, &format!("render ball.world -o a.png --stats s.json --adapter {number}"), 0);
    assert!(fs::read_to_string(directory.path().join("s.json")).unwrap().contains(name));
    assert!(run_cli(&directory, "render ball.world -o a.png --adapter nonesuch", 1).1.contains("nonesuch"));
}

#[test]
fn usage_error_exits_with_2_and_input_error_with_1() {
    let directory = create_test_directory();
    for option in [
        "--size 0x9",
        "--size 99999x9",
        "--samples 0",
        "--max-depth 65",
        "--fov 180",
        "--ortho -1",
        "--time inf",
        "--eye 1,2",
        "--cutoff nan",
    ] {
        run_cli(&directory, &format!("render ball.world -o a.png {option}"), 2);
    }
    for command in ["", "render", "cost", "bench", "probe"] {
        let pixel = if command == "probe" { "0 0" } else { "" };
        let (_, stderr) = run_cli(&directory, &format!("{command} ball.world {pixel} --fov 200"), 2);
        assert_eq!(stderr, "error: --fov is 200, expected a value between 0 and 180\n");
    }
    run_cli(&directory, "maze -o a.maze --loops 2", 2);
    run_cli(&directory, "render ball.world -o a.gif", 2);
    assert!(run_cli(&directory, "render missing.world -o a.png", 1).1.contains("missing.world"));
    assert!(run_cli(&directory, "info demo:forrest", 1).1.contains("demo:forest"));
    assert_eq!(list_files(&directory), ["ball.world", "blue.png"]);
}

#[test]
fn unwritable_output_or_input_overwrite_is_rejected_before_rendering() {
    let directory = create_test_directory();
    let original_bytes = fs::read(directory.path().join("blue.png")).unwrap();
    // At this size a render would take hours, so finishing proves that the check comes first.
    for output in ["-o ./blue.png", "-o a.png --stats ball.world", "-o nowhere/a.png"] {
        run_cli(&directory, &format!("render ball.world --size 8000x8000 --samples 60000 {output}"), 1);
    }
    assert_eq!(fs::read(directory.path().join("blue.png")).unwrap(), original_bytes);
    assert_eq!(list_files(&directory), ["ball.world", "blue.png"]);
}

#[test]
fn default_output_name_is_sanitized_title_and_never_overwrites() {
    let directory = create_test_directory();
    run_cli(&directory, "render ball.world --device cpu", 0);
    run_cli(&directory, "render ball.world --device cpu", 0);
    assert_eq!(list_files(&directory), ["Red-ball-2.png", "Red-ball.png", "ball.world", "blue.png"]);
}

#[test]
fn frame_range_split_across_processes_matches_single_process() {
    let directory = create_test_directory();
    fs::write(
        directory.path().join("day.world"),
        format!("{BALL_WORLD} World.Sky <0 -1 1> 8 World.Day 4 World.Occlusion 2"),
    )
    .unwrap();
    let build_arguments = |extra_arguments: &str| {
        format!("render day.world --fps 2 --turntable 9 --samples 20 --size 96x72 {extra_arguments}")
    };
    run_cli(&directory, &build_arguments("-o one-###.exr --frames 0..3"), 0);
    let processes = ["0..1", "2..3"].map(|range| {
        build_command(&directory, &build_arguments(&format!("-o two-###.exr --frames {range}")))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    });
    for process in processes {
        assert_exit_code(process.wait_with_output().unwrap(), 0);
    }
    let load_frames = |name: &str| {
        [0, 1, 2, 3]
            .map(|number| image::open(directory.path().join(format!("{name}-00{number}.exr"))).unwrap())
    };
    let frames = (load_frames("one"), load_frames("two"));
    assert!(frames.0 == frames.1);
    assert!(frames.0.windows(2).all(|pair| pair[0] != pair[1]));
}

#[test]
fn turntable_half_period_renders_back_view_and_skip_existing_keeps_files() {
    let directory = create_test_directory();
    fs::write(directory.path().join("f10.png"), "done").unwrap();
    run_cli(
        &directory,
        "render ball.world -o f#.png --frames 10..12 --fps 6 --turntable 4 --skip-existing",
        0,
    );
    assert_eq!(list_files(&directory), ["ball.world", "blue.png", "f10.png", "f11.png", "f12.png"]);
    assert_eq!(fs::read(directory.path().join("f10.png")).unwrap(), b"done");
    assert_eq!(image::open(directory.path().join("f12.png")).unwrap().into_rgb8()[(20, 15)].0, [0, 0, 255]);
    for invalid_options in ["-o f.png --frames 0..1", "-o f#.png --frames 2..1", "-o f.jpg --turntable"] {
        run_cli(&directory, &format!("render ball.world {invalid_options}"), 2);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn full_disk_is_reported_as_error() {
    let directory = create_test_directory();
    std::os::unix::fs::symlink("/dev/full", directory.path().join("full.png")).unwrap();
    assert!(run_cli(&directory, "render ball.world -o full.png --device cpu", 1).1.contains("No space left"));
}

#[test]
#[cfg(unix)]
fn interrupted_render_preserves_existing_output() {
    let directory = create_test_directory();
    fs::write(directory.path().join("a.png"), "old").unwrap();
    let mut render = build_command(&directory, "render ball.world -o a.png --size 900x900 --samples 60000");
    let render = render.stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(std::time::Duration::from_millis(500));
    Command::new("sh").args(["-c", &format!("kill -INT {}", render.id())]).status().unwrap();
    assert!(!render.wait_with_output().unwrap().status.success());
    assert_eq!(fs::read(directory.path().join("a.png")).unwrap(), b"old");
    assert_eq!(list_files(&directory), ["a.png", "ball.world", "blue.png"]);
}

#[test]
fn bench_reports_each_file() {
    let timings: Value =
        serde_json::from_str(&run_cli(&create_test_directory(), "bench ball.world --json", 0).0).unwrap();
    let [seconds, mrays] =
        ["seconds_per_frame", "mrays_per_second"].map(|field| timings[0][field].as_f64().unwrap());
    assert_eq!(timings[0]["scene"], "ball.world");
    assert_eq!((seconds * mrays * 1e6).round(), 2400.0);
}
