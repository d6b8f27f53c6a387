//! Minimal valid files for the inputs that examples name, such as `tree.glb`.

use std::fs;
use std::path::Path;

use rayscope::doom::{Map, Name, Thing};
use rayscope::formats::wad::{MapBuilder, WadKind};
use serde_json::json;

use crate::common::run_rayscope;
use crate::common::wad::{create_rectangle, create_sector, create_wad};

const WORLD: &str = "World.Ambient (1 1 1) World.Surface \"Paint\" World.Sphere <5 0 0> 1";
const SURFACES: &str = "\"Paint\" 1 0 0 1 0 1 1 (1 0 0)";
const NFF: &str = "v\nfrom 0 -9 2\nat 0 0 0\nup 0 0 1\nangle 45\nhither 1\nresolution 8 8\n\
                   l 0 -9 9\nf 1 0 0 1 0 1 0 1\ns 0 0 0 1\n";

/// Creates each input file of `command_line` that is not yet in `directory` and has a known extension.
pub fn create_input_files(directory: &Path, command_line: &str) {
    let arguments = Vec::from_iter(command_line.split(" #").next().unwrap().split_whitespace());
    for pair in arguments.windows(2).filter(|pair| !["-o", "--output", "--stats", ">"].contains(&pair[0])) {
        let path = directory.join(pair[1]);
        if !pair[1].contains('/') && !path.exists() {
            create_stand_in(&path);
        }
    }
}

fn create_stand_in(path: &Path) {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("glb") => fs::write(path, build_triangle_glb()).unwrap(),
        Some("obj") => fs::write(path, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap(),
        Some("nff") => fs::write(path, NFF).unwrap(),
        Some("maze") => fs::write(path, "#####\n#S.E#\n#####\n").unwrap(),
        Some("wad") => fs::write(path, build_wad()).unwrap(),
        Some("hdr" | "exr") => image::Rgb32FImage::from_pixel(8, 4, [1.0; 3].into()).save(path).unwrap(),
        Some("world") => {
            fs::write(path, WORLD).unwrap();
            fs::write(path.with_file_name("Surface.Text"), SURFACES).unwrap();
        }
        // The examples open only PNGs that have an embedded scene.
        Some("png") => {
            let source_directory = tempfile::tempdir().unwrap();
            create_stand_in(&source_directory.path().join("scene.world"));
            let arguments = [
                "render",
                "scene.world",
                "--store",
                "--size=8x8",
                "--device=cpu",
                "-o",
                path.to_str().unwrap(),
            ];
            crate::assert_exit_code(run_rayscope(source_directory.path(), &arguments), 0);
        }
        _ => {}
    }
}

/// The first map of both games, and the one that an example selects.
fn build_wad() -> Vec<u8> {
    let mut builder = MapBuilder::new("MAP01");
    builder.add_sector(create_sector(0, 128), "WALL", &create_rectangle([0, 0], [128, 128]));
    builder.add_thing(Thing::PLAYER_START, [64, 64], 0);
    let mut wad = create_wad(&builder);
    for name in ["E1M1", "E2M1"] {
        wad.add_map(&Map { name: Name::new(name), ..builder.map.clone() });
    }
    wad.to_bytes(WadKind::Iwad)
}

fn build_triangle_glb() -> Vec<u8> {
    let positions = [0.0_f32, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0].map(f32::to_le_bytes).concat();
    let accessor = json!({
        "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0],
    });
    let times = json!({
        "bufferView": 0, "byteOffset": 8, "componentType": 5126, "count": 2, "type": "SCALAR", "min": [0], "max": [1],
    });
    let translations = json!({ "bufferView": 0, "componentType": 5126, "count": 2, "type": "VEC3" });
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 } }] }],
        "animations": [{
            "name": "Run",
            "samplers": [{ "input": 1, "output": 2 }],
            "channels": [{ "sampler": 0, "target": { "node": 0, "path": "translation" } }],
        }],
        "accessors": [accessor, times, translations],
        "bufferViews": [{ "buffer": 0, "byteLength": positions.len() }],
        "buffers": [{ "byteLength": positions.len() }],
    });
    let mut document = document.to_string().into_bytes();
    document.resize(document.len().next_multiple_of(4), b' ');
    let encode_chunk = |kind: &[u8], data: &[u8]| [&(data.len() as u32).to_le_bytes(), kind, data].concat();
    let chunks = [encode_chunk(b"JSON", &document), encode_chunk(b"BIN\0", &positions)].concat();
    [&b"glTF"[..], &2_u32.to_le_bytes(), &(12 + chunks.len() as u32).to_le_bytes(), &chunks].concat()
}
