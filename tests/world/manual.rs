use std::collections::HashSet;

use crate::*;

const MANUAL: &str = include_str!("../../docs/world.md");
const TUTORIAL: &str = include_str!("../../docs/world-tutorial.md");

fn extract_code_blocks(language: &str) -> Vec<&'static str> {
    let blocks = [TUTORIAL, MANUAL].into_iter().flat_map(|page| page.split("```"));
    blocks.filter_map(|block| block.strip_prefix(language)).collect()
}

#[test]
fn manual_examples_open_without_warnings_and_render_non_uniform_images() {
    let directory = TestDirectory::new();
    directory.write_test_image("planks.png");
    directory.write_file("chair.obj", TRIANGLE_OBJ);
    directory.write_file("Surface.Text", extract_code_blocks("surfaces")[0]);
    directory.write_file("table.world", extract_code_blocks("world")[2]);
    assert!(extract_code_blocks("world").len() >= 4);
    for example in extract_code_blocks("world") {
        let loaded = directory.open_world(example);
        assert!(loaded.iter().all(|loaded| loaded.warnings.is_empty()), "{example}");
        let image = render_scene(&unwrap_scene(loaded), [32, 24], 0.0);
        assert!(HashSet::<_>::from_iter(image.pixels()).len() > 8, "{example}");
    }
}

#[test]
fn manual_and_fuzz_dictionary_list_every_command() {
    let dictionary = fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/fuzz/world.dict")).unwrap();
    let error = &TestDirectory::new().collect_errors("World.Qqq")[0];
    let (_, names) = error.trim_end_matches(')').split_once("the commands are ").unwrap();
    for name in names.split(", ") {
        assert!(MANUAL.contains(&format!("`{name}")), "the manual lacks {name}");
        assert!(dictionary.contains(&format!("World.{name} ")), "the dictionary lacks {name}");
    }
}
