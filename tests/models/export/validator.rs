//! The Khronos glTF validator: npm's `gltf-validator`, which Node finds through `NODE_PATH`.

use std::process::Command;

use rayscope::optimize::ExportOptions;
use serde_json::json;

use super::advice::{create_lit_cards, list_optimizations};
use super::conversion::write_obj_tree;
use super::fixtures::*;
use crate::common::get_corpus_path;

/// Prints each error in the files that are given as arguments.
const SCRIPT: &str = "(async () => {
    for (const path of process.argv.slice(1)) {
        const bytes = new Uint8Array(require('fs').readFileSync(path));
        const { issues } = await require('gltf-validator').validateBytes(bytes);
        issues.messages.filter(issue => issue.severity == 0).forEach(issue => console.log(path, issue));
    }
})()";

#[test]
#[ignore = "needs the corpus, Node and gltf-validator"]
fn exports_pass_khronos_validator() {
    let (directory, default_options) = (create_directory(), ExportOptions::default());
    let mut paths = Vec::new();
    let mut add_export = |name: &str, exported: ExportedFile| {
        paths.push(directory.write_file(&format!("{}-{name}.glb", paths.len()), exported.export.bytes));
    };
    let invisible = create_lit_cards().with(|gltf| gltf.json["materials"][0]["alphaCutoff"] = json!(1.5));
    let fixtures = [
        ("deforming", create_deforming_cards()),
        ("variants", create_variant_cards()),
        ("invisible", invisible),
    ];
    for (name, gltf) in list_encodings().into_iter().chain(fixtures) {
        add_export(name, export_gltf(&directory, &gltf));
    }
    for (optimization, _) in list_optimizations() {
        let name = optimization.kind();
        let options = ExportOptions { optimizations: vec![optimization], ..ExportOptions::default() };
        add_export(name, export_file(&write_gltf(&directory, &create_lit_cards()), &directory, &options));
    }
    add_export("obj", export_file(&write_obj_tree(&directory), &directory, &default_options));
    for path in [
        "foliage/quaternius_gltf/Bush_Common.gltf",
        "foliage/quaternius_obj/Bush_Common.obj",
        "gltf/Box/glTF-Draco/Box.gltf",
    ] {
        add_export("corpus", export_file(&get_corpus_path(path), &directory, &default_options));
    }
    let output = Command::new("node").args(["-e", SCRIPT]).args(paths).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");
}
