use std::fs::{self, File};
use std::io::Cursor;

use rayscope::formats;

use crate::*;

const SCENE_SOURCE: &str =
    "(* Grüße *) World.View 24 16 World.Ambient (1 1 1) World.Include \"parts/ball.world\" ~ end\n";

/// Renders a scene with an include, a `Surface.Text` and a texture, and embeds it in `out/stored.png`.
fn create_embedded_fixture() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("project/scene.world", SCENE_SOURCE);
    directory.write_file("project/parts/ball.world", "World.Surface \"Mine\" World.Sphere <5 0 0> 2");
    directory.write_file(
        "project/Surface.Text",
        "'Secret' 1 0 0 1 0 1 1 (1 1 1)\n'Mine' 1 0 0 1 0 1 1 'four.png' 1",
    );
    directory.write_test_image("project/four.png");
    directory.prepare_path("out/stored.png");
    run_successfully(
        &directory,
        "render project/scene.world -o out/stored.png --store --eye -1,3,0 --look-at 5,0,1 --samples 2",
    );
    directory
}

/// Returns standard output and standard error.
#[track_caller]
fn run_successfully(directory: &TestDirectory, command_line: &str) -> [String; 2] {
    let (status, outputs) = run_command(directory, command_line);
    assert_eq!(status, 0, "{command_line}: {}", outputs[1]);
    outputs
}

fn run_command(directory: &TestDirectory, command_line: &str) -> (i32, [String; 2]) {
    let device = if command_line.starts_with("render") { " --device cpu" } else { "" };
    let output = common::run_rayscope(
        directory.0.path(),
        &Vec::from_iter(format!("{command_line}{device}").split(' ')),
    );
    (
        output.status.code().unwrap(),
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap()),
    )
}

fn load_image(directory: &TestDirectory, name: &str) -> RgbaImage {
    image::open(directory.prepare_path(name)).unwrap().into_rgba8()
}

/// Concatenates all iTXt chunks of a PNG.
fn read_text_chunks(directory: &TestDirectory, name: &str) -> String {
    let reader =
        png::Decoder::new(Cursor::new(fs::read(directory.prepare_path(name)).unwrap())).read_info().unwrap();
    reader.info().utf8_text.iter().map(|chunk| chunk.get_text().unwrap()).collect()
}

fn write_png_with_record(directory: &TestDirectory, record: &str) {
    let mut encoder = png::Encoder::new(File::create(directory.prepare_path("record.png")).unwrap(), 1, 1);
    encoder.add_itxt_chunk("rayscope".into(), record.into()).unwrap();
    encoder.write_header().unwrap().write_image_data(&[0]).unwrap();
}

#[test]
fn embedded_scene_repeats_loops_includes_and_random_numbers() {
    let directory = TestDirectory::new();
    directory.write_file("ball.world", "World.Place 'Ball' <9 [i] [random(-3, 3)]> size [i / 4]");
    let scene_path = directory.write_file(
        "scene.world",
        "World.View 24 16 World.Ambient (1 1 1) World.Group 'Ball' size World.Sphere <0 0 0> [size / 2 / 0.5] World.End
         World.For i 1 4 World.Rotate <1 0 0> 20 World.Include 'ball.world' World.End",
    );
    let expected = list_sphere_centers(&unwrap_scene(formats::open(&scene_path)));
    run_successfully(&directory, "render scene.world -o stored.png --store");
    fs::remove_file(scene_path).unwrap();
    fs::remove_file(directory.prepare_path("ball.world")).unwrap();
    assert_eq!(expected.len(), 4);
    assert_eq!(
        list_sphere_centers(&unwrap_scene(formats::open(directory.prepare_path("stored.png")))),
        expected
    );
}

#[test]
fn embedded_demo_finds_its_built_in_texture() {
    let directory = TestDirectory::new();
    let [_, messages] =
        run_successfully(&directory, "render demo:lens -o stored.png --store --size 4x4 --samples 1");
    assert!(!messages.contains("warning"), "{messages}");
    let scene = unwrap_scene(formats::open(directory.prepare_path("stored.png")));
    assert!(scene.materials.iter().any(|material| material.color_map.is_some()));
}

#[test]
fn embedded_scene_renders_identically_without_source_files() {
    let directory = create_embedded_fixture();
    for source_name in ["scene.world", "parts/ball.world", "Surface.Text"] {
        fs::remove_file(directory.prepare_path(&format!("project/{source_name}"))).unwrap();
    }
    assert_eq!(run_successfully(&directory, "render out/stored.png -o again.png --store")[1], "");
    assert_eq!(run_successfully(&directory, "render again.png -o third.png")[1], "");
    assert_eq!(load_image(&directory, "third.png"), load_image(&directory, "out/stored.png"));
}

#[test]
fn option_overrides_embedded_view() {
    let directory = create_embedded_fixture();
    run_successfully(&directory, "render out/stored.png -o one.png --eye 0,0,0");
    run_successfully(&directory, "render project/scene.world -o other.png --look-at 5,0,1 --samples 2");
    assert_eq!(load_image(&directory, "one.png"), load_image(&directory, "other.png"));
    assert_ne!(load_image(&directory, "one.png"), load_image(&directory, "out/stored.png"));
}

#[test]
fn source_prints_original_text_and_only_used_surfaces() {
    let directory = create_embedded_fixture();
    assert_eq!(run_successfully(&directory, "source out/stored.png")[0], SCENE_SOURCE.replace("~ end", "~"));
    assert_contains(
        &run_successfully(&directory, "source out/stored.png --part parts/ball.world")[0],
        "World.Sphere",
    );
    assert_eq!(
        run_successfully(&directory, "source out/stored.png --part Surface.Text")[0],
        "'Mine' 1 0 0 1 0 1 1 'four.png' 1\n"
    );
}

#[test]
fn missing_texture_produces_warning_unless_adjacent_to_png() {
    let directory = create_embedded_fixture();
    fs::rename(directory.prepare_path("project/four.png"), directory.prepare_path("out/four.png")).unwrap();
    assert!(formats::open(directory.prepare_path("out/stored.png")).unwrap().warnings.is_empty());
    fs::remove_file(directory.prepare_path("out/four.png")).unwrap();
    assert_contains(
        &run_successfully(&directory, "render out/stored.png -o again.png")[1],
        "warning: cannot find the texture",
    );
}

#[test]
fn embedded_scene_contains_no_absolute_path() {
    let directory = TestDirectory::new();
    let model = directory.write_file("models/flag.obj", TRIANGLE_OBJ);
    let include_path =
        directory.write_file("parts/part.world", format!("World.Model \"{}\" <3 0 0> 1 90", model.display()));
    let scene = directory.write_file(
        "scene.world",
        format!("World.Ambient (1 1 1) World.Include \"{}\"", include_path.display()),
    );
    let arguments = ["render", scene.to_str().unwrap(), "-o", "a.png", "--store", "--device", "cpu"];
    assert!(common::run_rayscope(directory.0.path(), &arguments).status.success());
    assert!(
        !read_text_chunks(&directory, "a.png")
            .contains(directory.0.path().file_name().unwrap().to_str().unwrap())
    );
    assert_eq!(unwrap_scene(formats::open(directory.prepare_path("a.png"))).triangle_count(), 1);
}

#[test]
fn embedded_scene_omits_trailing_text_and_directory_names_but_finds_its_files() {
    let directory = TestDirectory::new();
    let project = "home/alice/clients/acme";
    let write_project_file =
        |name: &str, text: &str| directory.write_file(&format!("{project}/{name}"), text);
    let model = directory.write_file("home/alice/library/flag.obj", TRIANGLE_OBJ);
    let include =
        write_project_file("drafts/part.world", &format!("World.Model '{}' <3 0> ~ secret", model.display()));
    let scene_text =
        "(* kept ~ *) World.Title 'a ~ b' World.View 8 8 World.Ambient (1 1 1) World.Surface 'Mine'";
    write_project_file(
        "scene.world",
        &format!("{scene_text} World.Sphere <5 0 0> 2 World.Include '{}' ~ secret", include.display()),
    );
    write_project_file("Surface.Text", "'Mine' 1 0 0 1 0 1 1 'art/four.png' 1 ~ secret");
    directory.write_test_image(&format!("{project}/art/four.png"));
    directory.write_test_image("home/alice/skies/sky.png");
    for output in ["a.png", "out/a.png", &format!("{project}/a.png"), &format!("{project}/renders/a.png")] {
        directory.prepare_path(output);
        let options = "--store --samples 1 --environment home/alice/skies/sky.png";
        run_successfully(&directory, &format!("render {project}/scene.world -o {output} {options}"));
        assert_eq!(run_successfully(&directory, &format!("render {output} -o again.png --store"))[1], "");
        assert_eq!(load_image(&directory, "again.png"), load_image(&directory, output));
        for record in [output, "again.png"].map(|name| read_text_chunks(&directory, name)) {
            assert_contains(&record, scene_text);
            for private_text in ["secret", "home", "alice", "clients", "acme", "library", "drafts", "skies"] {
                assert!(!record.contains(private_text), "{private_text} is in {record}");
            }
        }
    }
}

#[test]
fn environment_path_is_restored_and_missing_file_produces_warning() {
    let directory = TestDirectory::new();
    directory.write_file("scene.world", "World.View 8 8 World.Exposure 0 World.Sphere <5 0 0> 1");
    let environment_path = directory.prepare_path("skies/red.hdr");
    image::Rgb32FImage::from_pixel(4, 2, [1.0, 0.0, 0.0].into()).save(&environment_path).unwrap();
    let arguments = ["render", "scene.world", "-o", "a.png", "--store", "--device", "cpu", "--environment"];
    assert!(
        common::run_rayscope(
            directory.0.path(),
            &[&arguments[..], &[environment_path.to_str().unwrap()]].concat()
        )
        .status
        .success()
    );
    assert!(!read_text_chunks(&directory, "a.png").contains("skies"));
    run_successfully(&directory, "render a.png -o b.png");
    assert_eq!(load_image(&directory, "a.png"), load_image(&directory, "b.png"));
    fs::remove_file(environment_path).unwrap();
    assert_contains(
        &run_successfully(&directory, "render a.png -o b.png")[1],
        "warning: cannot find the environment",
    );
}

#[test]
fn render_without_store_embeds_no_source() {
    let directory = create_embedded_fixture();
    run_successfully(&directory, "render out/stored.png -o plain.png");
    assert_eq!(read_text_chunks(&directory, "plain.png"), "");
    let (status, [_, message]) = run_command(&directory, "source plain.png");
    assert_eq!(status, 1);
    assert_contains(&message, "has no embedded scene");
}

#[test]
fn store_requires_world_scene_and_png_output() {
    let directory = TestDirectory::new();
    directory.write_file("flag.obj", TRIANGLE_OBJ);
    assert_contains(&run_command(&directory, "render flag.obj -o a.png --store").1[1], "only a World scene");
    assert_contains(
        &run_command(&directory, "render demo:room -o a.bmp --store").1[1],
        "expected a .png file",
    );
    assert_eq!(fs::read_dir(directory.0.path()).unwrap().count(), 1);
}

#[test]
fn newer_or_corrupt_record_is_rejected() {
    let directory = TestDirectory::new();
    let format_record = |text: &str, view: &str| {
        format!(r#"{{"version":1,"scene":{{"path":"a","text":"{text}"}},"includes":[],"view":{view}}}"#)
    };
    let cases = [
        (r#"{"version":2}"#.to_owned(), "newer rayscope"),
        ("{".to_owned(), "is corrupt"),
        (format_record("", r#"{"size":[99999,9]}"#), "limit"),
        (format_record("", &format!("[{}0]", "0,".repeat(1 << 20))), "bytes of view options"),
        (format_record("", r#"{"max_depth":999}"#), "--max-depth is 999"),
        (format_record("World.Include 'record.png'", "{}"), "has no include \"record.png\""),
    ];
    for (record, expected) in cases {
        write_png_with_record(&directory, &record);
        let (status, [_, message]) = run_command(&directory, "render record.png -o a.png");
        assert_eq!(status, 1);
        assert_contains(&message, expected);
    }
}

/// The fixture has an include, a `Surface.Text`, a landscape and view options. It tests backward
/// compatibility, so never regenerate it.
#[test]
fn first_release_embedded_scene_renders_every_object() {
    let directory = TestDirectory::new();
    directory.write_file("first.png", include_bytes!("released/stored.png"));
    assert_eq!(run_successfully(&directory, "render first.png -o again.png"), ["", ""]);
    // That release reflected more of the sky on rough terrain and leaves, by up to about 24 of 255. A missing or
    // moved object changes its pixels by more.
    let [released, current] = ["first.png", "again.png"].map(|name| load_image(&directory, name));
    assert_eq!(current.dimensions(), released.dimensions());
    let changed_pixels = released.pixels().zip(current.pixels()).filter(|(released, current)| {
        released.0.into_iter().zip(current.0).any(|(released, current)| released.abs_diff(current) > 24)
    });
    let changed_count = changed_pixels.count();
    assert!(changed_count <= released.pixels().len() / 200, "{changed_count} pixels differ");
    assert_contains(
        &run_successfully(&directory, "source first.png --part props.world")[0],
        "World.Torus <2 -1 1>",
    );
}

#[test]
fn absolute_paths_in_comments_are_redacted() {
    let directory = TestDirectory::new();
    let format_scene = |[quoted, unquoted]: [&str; 2]| {
        format!(
            "(* World.Model \"{quoted}\" 1 / 2 m/s *) World.View 4 4 World.Sphere <5 0 0> 1 (*{unquoted}*)"
        )
    };
    directory.write_file("a.world", format_scene(["/home/name/my clients/a.obj", r"C:\My Clients\b.png"]));
    run_successfully(&directory, "render a.world -o a.png --store");
    assert_eq!(run_successfully(&directory, "source a.png")[0].trim_end(), format_scene(["a.obj", "b.png"]));
}

#[test]
fn non_utf8_texture_name_is_reported_with_escaped_bytes() {
    let directory = TestDirectory::new();
    directory.write_file("a.world", b"World.Surface 1 0 0 1 0 1 1 \"gr\xfcn.png\" 1");
    directory.write_file("a.maze", b"rayscope maze 1\ntile # wall=gr\xfcn.png\ngrid\n####\n#SE#\n####\n");
    for name in ["a.world", "a.maze"] {
        let (_, [_, messages]) = run_command(&directory, &format!("render {name} -o a.png --size 4x4"));
        assert_contains(&messages, r#""gr\xFCn.png""#);
        assert_contains(&messages, "is not UTF-8");
        assert!(!messages.contains('\u{10fffc}'), "{messages}");
    }
}

#[test]
fn light_directions_are_restored() {
    let directory = TestDirectory::new();
    directory.write_file("scene.world", "World.View 8 8 World.Sky <0 1 1> 9 0.5 World.Sphere <5 0 0> 1");
    let options = "--device cpu --samples 1";
    run_successfully(&directory, &format!("render scene.world -o plain.png {options}"));
    run_successfully(
        &directory,
        &format!("render scene.world -o a.png --store --sun -80,10 --environment-rotation 40 {options}"),
    );
    run_successfully(&directory, "render a.png -o b.png --device cpu");
    assert_eq!(load_image(&directory, "a.png"), load_image(&directory, "b.png"));
    assert_ne!(load_image(&directory, "a.png"), load_image(&directory, "plain.png"));
}

#[test]
fn ground_replaces_stored_shadow_catcher() {
    let directory = TestDirectory::new();
    directory.write_file("scene.world", "World.View 8 8 World.Ambient (1 1 1) World.Sphere <5 0 0> 1");
    run_successfully(&directory, "render scene.world -o a.png --store --shadow-catcher --samples 1");
    let [output, _] = run_successfully(&directory, "cost a.png --ground --json --no-advice --device cpu");
    let report: serde_json::Value = serde_json::from_str(&output).unwrap();
    assert_eq!(report["view"]["ground"], true);
    assert_eq!(report["view"].get("shadow_catcher"), None);
}
