//! `rayscope optimize`.

use std::fs;

use serde_json::Value;

use super::advice::create_lit_cards;
use super::fixtures::*;
use crate::common::run_rayscope;
use crate::fixtures::TestDirectory;

/// Returns standard output and standard error.
#[track_caller]
fn run_optimize(directory: &TestDirectory, arguments: &str, expected_code: i32) -> (String, String) {
    let command = format!("optimize {arguments} --size 48x32 --device cpu");
    let output = run_rayscope(directory.0.path(), &Vec::from_iter(command.split(' ')));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(expected_code), "{arguments}: {stderr}");
    (stdout, stderr)
}

#[test]
fn report_gives_triangles_cost_and_difference() {
    let directory = create_directory();
    write_gltf(&directory, &create_cards());
    let report: Value =
        serde_json::from_str(&run_optimize(&directory, "source.gltf -o out.glb --json", 0).0).unwrap();
    let get_number = |key: &str| report[key].as_f64().unwrap();
    assert_eq!(report["bytes"], fs::metadata(directory.0.path().join("out.glb")).unwrap().len());
    assert_eq!(get_number("triangles_added"), get_number("triangles_after") - 6.0);
    assert!(get_number("cost_after") < get_number("cost_before"), "{report}");
    assert_eq!(get_number("changed_pixels"), 0.0);
    let (text, _) = run_optimize(&directory, "source.gltf -o out.glb", 0);
    assert!(text.contains(&format!("6 -> {}", report["triangles_after"])), "{text}");
}

#[test]
fn accepted_advice_is_found_by_name() {
    let directory = create_directory();
    write_gltf(&directory, &create_lit_cards());
    run_optimize(
        &directory,
        "source.gltf -o out.glb --accept opaque:leaf --accept remove:Wall --accept drop-lamp:Bulb",
        0,
    );
    let json = parse_glb(&fs::read(directory.0.path().join("out.glb")).unwrap()).json;
    assert_eq!(json["materials"][0]["alphaMode"], "OPAQUE");
    for pointer in ["/nodes/3/mesh", "/nodes/4/extensions", "/nodes/5/extensions"] {
        assert_eq!(json.pointer(pointer), None, "{pointer}");
    }
}

#[test]
fn invalid_request_writes_nothing() {
    let directory = create_directory();
    let gltf = create_cards();
    let buffer_path = directory.write_file("data.glb", &gltf.binary);
    directory.write_file("tree.gltf", gltf.to_json_with_buffer_uri("data.glb"));
    let model_path = directory.write_file("tree.glb", gltf.to_glb());
    for (arguments, expected_code, expected) in [
        ("tree.glb -o ./tree.glb", 1, "is an input file"),
        ("tree.gltf -o data.glb", 1, "is an input file"),
        ("tree.glb -o out.gltf", 1, "expected the extension .glb"),
        ("demo:forest -o out.glb", 1, "not a model file"),
        ("tree.glb -o out.glb --accept opaque:Laef", 1, "did you mean \"Leaf\"?"),
        ("tree.glb -o out.glb --accept opaqe:Leaf", 2, "did you mean \"opaque\"?"),
        ("tree.glb -o out.glb --accept no-shadow:Crown", 2, "glTF has no shadow flag"),
        ("tree.glb -o out.glb --max-vertices 2", 2, "expected an integer from"),
    ] {
        let (_, message) = run_optimize(&directory, arguments, expected_code);
        assert!(message.contains(expected), "{arguments}: {message}");
    }
    assert_eq!(
        [buffer_path, model_path].map(|path| fs::read(path).unwrap()),
        [gltf.binary.clone(), gltf.to_glb()]
    );
    assert_eq!(fs::read_dir(&directory.0).unwrap().count(), 4);
}

#[cfg(unix)]
#[test]
fn link_to_texture_is_not_overwritten() {
    let directory = create_directory();
    write_gltf(&directory, &create_cards());
    std::os::unix::fs::symlink("leaf.png", directory.0.path().join("link.glb")).unwrap();
    assert!(run_optimize(&directory, "source.gltf -o link.glb", 1).1.contains("is an input file"));
}
