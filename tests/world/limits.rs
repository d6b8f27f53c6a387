//! Oversized, recursive and unbounded input.

use std::fs::File;

use rayscope::formats::limits;

use crate::*;

#[test]
fn include_cycle_error_lists_cycle() {
    let directory = TestDirectory::new();
    directory.write_file("a.world", "World.Include \"./scene.world\"");
    let errors = directory.collect_errors("World.Include \"a.world\"");
    assert_contains(&errors[0], "a.world:1:15: include cycle: scene.world -> a.world -> scene.world");
}

#[test]
fn exceeded_limit_error_names_limit() {
    let directory = TestDirectory::new();
    for level in 0..40 {
        directory.write_file(
            &format!("{level}.world"),
            format!("World.Include \"{}.world\"\n", level + 1).repeat(2),
        );
    }
    directory.write_file("40.world", "");
    let cases = [
        ("World.Include \"0.world\"".to_owned(), "nested includes exceed the limit of 32"),
        ("World.Include \"20.world\"".to_owned(), "includes exceed the limit of 10000"),
        ("(*".repeat(300), "nested comments exceed the limit"),
        ("World.Sun <0 0 1> (1 1 1)\n".repeat(5000), "lights exceed the limit"),
        (
            "World.Group 'G' World.Lamp <0 0 0> (1 1 1) 1 World.End World.Scatter 'G' 4097 <0 0> <1 1> 0"
                .to_owned(),
            "4097 lights exceed the limit",
        ),
        ("World.Sun <0 0 1> (1 1 1)\n".repeat(4096) + "World.Sky <0 0 1> 9", "4097 lights exceed the limit"),
        (
            "World.Surface 1 0 0 1 0 1 1 (1 1 1) World.Sphere <0 0 0> 1\n".repeat(100_009),
            "100001 materials exceed",
        ),
        (format!("World.Polygon {}", "<0 0 0>".repeat(20_000)), "vertices in a polygon exceed the limit"),
        ("World.Rock 'R' 1 (1 1 1) World.Scatter 'R' 4e9 <0 0> <1 1> 0".to_owned(), "instances exceed"),
    ];
    for (text, expected) in cases {
        let errors = directory.collect_errors(&text);
        assert_eq!(errors.len(), 1, "{expected}");
        assert_contains(&errors[0], expected);
    }
}

#[test]
fn nff_stops_at_first_exceeded_limit() {
    for (line, limit) in [("f 1 1 1 1 0 1 0 1\n", limits::MATERIALS), ("l 0 0 0\n", limits::LIGHTS)] {
        let directory = TestDirectory::new();
        let errors =
            formats::open(directory.write_file("a.nff", line.repeat(limit.max as usize + 9))).unwrap_err().0;
        assert_eq!(errors.len(), 1);
        assert_contains(errors[0].message(), &format!("{} {} exceed", limit.max + 1, limit.description));
    }
}

#[test]
fn oversized_file_is_rejected_before_reading() {
    let directory = TestDirectory::new();
    for (name, limit) in [("a.world", limits::INCLUDED_BYTES), ("a.obj", limits::FILE_BYTES)] {
        File::create(directory.prepare_path(name)).unwrap().set_len(limit.max + 1).unwrap();
    }
    assert_contains(&directory.collect_errors("World.Include 'a.world'")[0], "bytes of included text exceed");
    assert_contains(&directory.collect_errors("World.Model 'a.obj' <0 0>")[0], "bytes in a file exceed");
}

#[test]
fn oversized_image_is_rejected_by_header() {
    let directory = TestDirectory::new();
    for (name, header, limit) in [
        ("a.pgm", "P5 16385 1 255\n", limits::IMAGE_SIDE),
        ("a.pgm", "P5 16384 16384 255\n", limits::IMAGE_PIXELS),
        ("a.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8192 +X 16384\n", limits::DECOMPRESSED_BYTES),
    ] {
        directory.write_file(name, header);
        assert_contains(
            &directory.collect_errors(&format!("World.Surface 1 0 0 1 1 1 1 '{name}' 1"))[0],
            limit.description,
        );
    }
}

#[test]
#[cfg(unix)]
fn device_file_is_rejected_as_texture() {
    let errors = TestDirectory::new().collect_errors("World.Surface 1 0 0 1 1 1 1 '/dev/zero' 1");
    assert_contains(&errors[0], "not a regular file");
}

#[test]
fn equivalent_texture_paths_share_one_texture() {
    let directory = TestDirectory::new();
    directory.write_test_image("art/a.png");
    let format_sphere = |path| format!("World.Surface 1 0 0 1 1 1 1 '{path}' 1 World.Sphere <0 0 0> 1\n");
    let scene = directory.load_scene(format_sphere("art/a.png") + &format_sphere("art/../art/a.png"));
    assert_eq!(scene.materials[0].color_map, scene.materials[1].color_map);
}

#[test]
fn manual_lists_every_limit() {
    let manual = include_str!("../../docs/command-line.md").replace(',', "");
    let section = manual.split("\n## ").find(|section| section.starts_with("Limits")).unwrap();
    let rows: Vec<&str> = section.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    let format_row =
        |limit: &limits::Limit| format!("| {} | {} |", limit.max, limit.description.replace(',', ""));
    assert_eq!(rows, Vec::from_iter(limits::ALL.iter().map(format_row)));
}
