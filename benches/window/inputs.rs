//! A small and a large maze, mesh, point cloud and model with KTX2 textures.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;
use tempfile::TempDir;

/// The input name, the maze size, and the model's side length in quads of two triangles.
pub const SIZES: [(&str, &str, u32); 2] = [("small", "21x21", 23), ("large", "4001x4001", 708)];

/// Creates a directory with `NAME.maze`, `NAME.obj`, `NAME.ply` and `NAME.gltf` for each size.
pub fn create_inputs() -> TempDir {
    let directory = tempfile::tempdir().unwrap();
    for (name, maze_size, resolution) in SIZES {
        crate::commands::time_command(
            directory.path(),
            &format!("maze --size {maze_size} --seed 1 -o {name}.maze"),
        );
        std::fs::write(directory.path().join(format!("{name}.obj")), generate_terrain_obj(resolution))
            .unwrap();
    }
    for (name, point_count, texture_side) in [("small", 10_000, 256), ("large", 5_000_000, 2048)] {
        let path = directory.path().join(name);
        std::fs::write(path.with_extension("ply"), generate_scan_ply(point_count)).unwrap();
        write_ktx2_gltf(&path, texture_side);
    }
    directory
}

fn generate_terrain_obj(resolution: u32) -> String {
    let iter_grid = |resolution: u32| {
        (0..resolution * resolution).map(move |index| (index % resolution, index / resolution))
    };
    let mut text = String::new();
    for (x, z) in iter_grid(resolution + 1) {
        let [x, z] = [x, z].map(|coordinate| coordinate as f32 / resolution as f32);
        writeln!(text, "v {x:.5} {:.5} {z:.5}", compute_terrain_height(x, z)).unwrap();
    }
    for (x, z) in iter_grid(resolution) {
        let [near_index, far_index] = [z, z + 1].map(|row| row * (resolution + 1) + x + 1);
        writeln!(text, "f {near_index} {far_index} {} {}", far_index + 1, near_index + 1).unwrap();
    }
    text
}

fn compute_terrain_height(x: f32, z: f32) -> f32 {
    0.1 * (9.0 * x).sin() * (7.0 * z).cos()
}

/// Colored points on the terrain, in random order.
fn generate_scan_ply(point_count: u32) -> Vec<u8> {
    let properties = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"]
        .map(|property| format!("property {property}\n"));
    let mut bytes = format!(
        "ply\nformat binary_little_endian 1.0\nelement vertex {point_count}\n{}end_header\n",
        properties.concat()
    )
    .into_bytes();
    let mut rng = fastrand::Rng::with_seed(1);
    for [x, z] in (0..point_count).map(|_| [rng.f32(), rng.f32()]) {
        bytes.extend([x, compute_terrain_height(x, z), z].map(f32::to_le_bytes).as_flattened());
        bytes.extend([(255.0 * x) as u8, 160, (255.0 * z) as u8]);
    }
    bytes
}

/// A square with four UASTC textures of noise, each of `texture_side` squared texels.
fn write_ktx2_gltf(path: &Path, texture_side: u32) {
    let (name, mut rng) = (path.file_name().unwrap().display(), fastrand::Rng::with_seed(1));
    let images = [0, 1, 2, 3].map(|index| {
        // A block of mode 0 starts with the 4-bit code 1.
        let blocks: Vec<u128> = (0..texture_side.pow(2) / 16).map(|_| rng.u128(..) << 4 | 1).collect();
        let bytes = crate::ktx2_writer::encode_ktx2([texture_side; 2], &blocks);
        std::fs::write(path.with_extension(format!("{index}.ktx2")), bytes).unwrap();
        json!({"uri": format!("{name}.{index}.ktx2")})
    });
    let corners: [[f32; 3]; 4] = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [1.0, 1.0, 0.0]];
    std::fs::write(path.with_extension("bin"), bytemuck::cast_slice(&corners)).unwrap();
    let accessors = ["VEC3", "VEC2"]
        .map(|kind| json!({"bufferView": 0, "componentType": 5126, "count": 4, "type": kind}));
    let textures =
        [0, 1, 2, 3].map(|source| json!({"extensions": {"KHR_texture_basisu": {"source": source}}}));
    let gltf = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"uri": format!("{name}.bin"), "byteLength": 48}],
        "bufferViews": [{"buffer": 0, "byteLength": 48, "byteStride": 12}],
        "accessors": accessors,
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": 0}]}],
        "materials": [{
            "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 1}},
            "normalTexture": {"index": 2},
            "occlusionTexture": {"index": 3},
        }],
        "textures": textures,
        "images": images,
    });
    std::fs::write(path.with_extension("gltf"), gltf.to_string()).unwrap();
}
