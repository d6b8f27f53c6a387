use rayscope::formats;

use crate::*;

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn public_world_files_open_without_warnings() {
    let files = ["world", "world/expected"]
        .map(|directory| list_files(&common::get_corpus_path(directory), "world"))
        .concat();
    assert_eq!(files.len(), 11);
    for file in files {
        let loaded = formats::open(&file);
        let warnings = &loaded.as_ref().unwrap_or_else(|errors| panic!("{errors}")).warnings;
        assert!(warnings.is_empty(), "{}: {warnings:?}", file.display());
        assert!(get_parts(&unwrap_scene(loaded)).len() >= 2);
    }
}

#[test]
#[ignore = "needs RAYSCOPE_CORPUS"]
fn spd_scenes_load_every_shape() {
    let files = list_files(&common::get_corpus_path("spd"), "nff");
    assert_eq!(files.len(), 7);
    for file in files {
        let (mut analytic_count, mut triangle_count) = (0, 0);
        for line in std::fs::read_to_string(&file).unwrap().lines() {
            match Vec::from_iter(line.split_whitespace())[..] {
                ["s" | "c", ..] => analytic_count += 1,
                ["p" | "pp", vertex_count] => triangle_count += vertex_count.parse::<u64>().unwrap() - 2,
                _ => {}
            }
        }
        let scene = unwrap_scene(formats::open(&file));
        let actual_analytic_count =
            get_parts(&scene).iter().filter(|part| part.shape.as_mesh().is_none()).count();
        assert_eq!(
            (actual_analytic_count, scene.triangle_count()),
            (analytic_count, triangle_count),
            "{}",
            file.display()
        );
    }
}
