//! Valid glTF files with alpha cards, and a reader of exported GLB files.

use std::path::{Path, PathBuf};

use glam::DVec3;
use image::{Rgba, RgbaImage};
use rayscope::formats;
use rayscope::frame::Settings;
use rayscope::optimize::{Export, ExportOptions, export_glb};
use rayscope::render::ViewOptions;
use serde_json::{Value, json};

use crate::common::{assert_images_match, render_on_cpu};
use crate::fixtures::{IMAGE_SIZE, TestDirectory, unwrap_scene};
use crate::writers::{GltfBuilder, SQUARE, TestMesh};

pub type GltfEdit = fn(&mut GltfBuilder);

/// Three unit squares, which show the opaque, the disc and the transparent third of the texture.
#[rustfmt::skip]
pub const CARDS: TestMesh = TestMesh {
    positions: &[
        [-2.0, 0.0, 0.0], [-1.0, 0.0, 0.0], [-1.0, 1.0, 0.0], [-2.0, 1.0, 0.0],
        [-0.5, 0.0, 0.0], [0.5, 0.0, 0.0], [0.5, 1.0, 0.0], [-0.5, 1.0, 0.0],
        [1.0, 0.0, 0.0], [2.0, 0.0, 0.0], [2.0, 1.0, 0.0], [1.0, 1.0, 0.0],
    ],
    faces: &[[0, 1, 2], [0, 2, 3], [4, 5, 6], [4, 6, 7], [8, 9, 10], [8, 10, 11]],
};

/// The cards cover u from 0.05 to 0.25, 0.4 to 0.6 and 0.75 to 0.95.
pub fn compute_uv([x, y, _]: [f32; 3]) -> [f32; 2] {
    [0.5 + 0.2 * x + 0.05 * (x / 0.9).trunc().clamp(-1.0, 1.0), 0.9 - 0.8 * y]
}

pub fn map_positions<T>(convert: impl Fn([f32; 3]) -> T) -> Vec<T> {
    CARDS.positions.iter().copied().map(convert).collect()
}

/// Has `leaf.png`, the texture of [`create_cards`].
pub fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    create_leaf_image().save(directory.write_file("leaf.png", "")).unwrap();
    directory
}

pub fn create_leaf_image() -> RgbaImage {
    RgbaImage::from_fn(160, 40, |x, y| {
        let is_opaque = x < 50 || (x as f32 - 79.5).hypot(y as f32 - 19.5) < 8.0;
        Rgba([60, 200, 40, if is_opaque { 255 } else { 0 }])
    })
}

pub fn create_cards() -> GltfBuilder {
    CARDS
        .to_gltf()
        .with(add_leaf_material)
        .with(|gltf| gltf.set_attribute("TEXCOORD_0", &map_positions(compute_uv)))
}

fn add_leaf_material(gltf: &mut GltfBuilder) {
    let pbr = json!({"metallicFactor": 0, "baseColorTexture": {"index": gltf.add_texture("leaf.png")}});
    gltf.json["materials"][0] =
        json!({"name": "Leaf", "alphaMode": "MASK", "alphaCutoff": 0.5, "pbrMetallicRoughness": pbr});
    gltf.json["nodes"][0]["name"] = json!("Crown");
}

/// Adds an opaque square behind the cards, and returns its node.
pub fn add_wall(gltf: &mut GltfBuilder) -> usize {
    let attributes = json!({"POSITION": gltf.add_float_accessor(SQUARE.positions)});
    let indices = gltf.add_accessor(SQUARE.faces.as_flattened(), 5123, "SCALAR");
    let material =
        gltf.push("materials", json!({"name": "Brick", "pbrMetallicRoughness": {"metallicFactor": 0}}));
    let mesh = gltf.push(
        "meshes",
        json!({"primitives": [{"attributes": attributes, "indices": indices, "material": material}]}),
    );
    gltf.add_root_node(json!({"name": "Wall", "mesh": mesh, "translation": [0, 0, -1], "scale": [3, 2, 1]}))
}

/// Normals, tangents, colors, two custom attributes, a sparse morph target and a skin, with animations.
pub fn create_deforming_cards() -> GltfBuilder {
    create_cards().with(|gltf| {
        gltf.set_attribute("NORMAL", &map_positions(|[x, ..]| glam::vec3(0.1 * x, 0.0, 1.0).normalize().to_array()));
        gltf.set_attribute("TANGENT", &map_positions(|[x, ..]| glam::vec3(1.0, 0.0, -0.1 * x).normalize().extend(-1.0).to_array()));
        gltf.set_attribute("COLOR_0", &map_positions(|[_, y, _]| [1.0, 0.5 + 0.5 * y, 1.0]));
        gltf.set_attribute("_HEIGHT", &map_positions(|[_, y, _]| [2.0 * y + 1.0]));
        let ids = gltf.add_accessor(&map_positions(|[_, y, _]| [7 + 100 * y as u8; 4]), 5121, "VEC4");
        gltf.primitive_mut()["attributes"]["_ID"] = ids.into();
        gltf.set_joint_set(0, &map_positions(|_| [0, 1, 0, 0]), &map_positions(|_| [0.25, 0.75, 0.0, 0.0]));
        let joints = [gltf.push("nodes", json!({})), gltf.add_root_node(json!({"children": [1]}))];
        gltf.json["nodes"][0]["skin"] = gltf.push("skins", json!({"joints": joints})).into();
        gltf.add_animation(joints[0], "translation", "LINEAR", &[[0.0; 3], [0.0, -2.0, 0.0]]);

        let indices = gltf.add_buffer_view(&[2, 3, 6, 7, 10, 11]);
        let values = gltf.add_buffer_view(bytemuck::cast_slice(&[[0.5_f32, 0.0, 0.0]; 6]));
        let sparse = json!({"count": 6, "indices": {"bufferView": indices, "componentType": 5121}, "values": {"bufferView": values}});
        let target = json!({"componentType": 5126, "type": "VEC3", "count": 12, "sparse": sparse, "min": [0, 0, 0], "max": [0.5, 0, 0]});
        gltf.primitive_mut()["targets"] = json!([{"POSITION": gltf.push("accessors", target)}]);
        gltf.add_animation(0, "weights", "LINEAR", &[[0.0], [1.0]]);
    })
}

/// The emission of the material is animated, and the variant "Autumn" has another color.
pub fn create_variant_cards() -> GltfBuilder {
    create_cards().with(|gltf| {
        gltf.json["materials"][0]["emissiveFactor"] = json!([0, 0, 0]);
        gltf.add_pointer_animation("/materials/0/emissiveFactor", "LINEAR", &[[0.0; 3], [1.0, 0.0, 1.0]]);
        let mut material = gltf.json["materials"][0].clone();
        (material["name"], material["pbrMetallicRoughness"]["baseColorFactor"]) =
            (json!("Red"), json!([1, 0.1, 0, 1]));
        let mappings = json!([{"material": gltf.push("materials", material), "variants": [0]}]);
        gltf.primitive_mut()["extensions"] = json!({"KHR_materials_variants": {"mappings": mappings}});
        gltf.json["extensions"] = json!({"KHR_materials_variants": {"variants": [{"name": "Autumn"}]}});
        gltf.push("extensionsUsed", json!("KHR_materials_variants"));
    })
}

/// The same cards in each way that glTF can store them.
pub fn list_encodings() -> Vec<(&'static str, GltfBuilder)> {
    let add_texture = |gltf: &mut GltfBuilder| {
        add_leaf_material(gltf);
        gltf.set_attribute("TEXCOORD_0", &map_positions(compute_uv));
    };
    let set_indices = |mode: u32, indices: &[u16]| {
        create_cards().with(|gltf| {
            gltf.primitive_mut()["indices"] = gltf.add_accessor(indices, 5123, "SCALAR").into();
            gltf.primitive_mut()["mode"] = mode.into();
        })
    };
    let non_indexed = create_cards().with(|gltf| {
        let corners = CARDS.faces.as_flattened().iter().map(|&index| CARDS.positions[usize::from(index)]);
        gltf.set_attribute("POSITION", &Vec::from_iter(corners.clone()));
        gltf.set_attribute("TEXCOORD_0", &Vec::from_iter(corners.map(compute_uv)));
        gltf.primitive_mut().as_object_mut().unwrap().remove("indices");
    });
    let interleaved = create_cards().with(|gltf| {
        let vertices = map_positions(|position| [&position[..], &compute_uv(position)].concat()).concat();
        let view = gltf.add_buffer_view(bytemuck::cast_slice(&vertices));
        gltf.json["bufferViews"][view]["byteStride"] = json!(20);
        gltf.json["accessors"][0]["bufferView"] = view.into();
        (gltf.json["accessors"][2]["bufferView"], gltf.json["accessors"][2]["byteOffset"]) =
            (view.into(), json!(12));
    });
    let instanced = create_cards().with(|gltf| {
        let attributes = json!({"TRANSLATION": gltf.add_float_accessor(&[[0.0; 3], [0.0, -1.5, 0.0]])});
        gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
        gltf.json["extensionsUsed"] = json!(["EXT_mesh_gpu_instancing"]);
    });
    let require_extension = |gltf: GltfBuilder, name: &str| {
        gltf.with(add_texture).with(|gltf| {
            (gltf.json["extensionsUsed"], gltf.json["extensionsRequired"]) = (json!([name]), json!([name]))
        })
    };
    vec![
        ("indexed", create_cards()),
        ("non-indexed", non_indexed),
        ("strip", set_indices(5, &[4, 5, 7, 6, 6, 8, 8, 9, 11, 10])),
        ("fan", set_indices(6, &[4, 5, 6, 7])),
        ("interleaved", interleaved),
        ("instanced", instanced),
        ("quantized", require_extension(CARDS.to_quantized_gltf(), "KHR_mesh_quantization")),
        ("meshopt", require_extension(CARDS.to_meshopt_gltf(), "EXT_meshopt_compression")),
        ("draco", require_extension(CARDS.to_draco_gltf(), "KHR_draco_mesh_compression")),
    ]
}

/// An exported file. `gltf` holds its JSON and binary chunks.
pub struct ExportedFile {
    pub source_path: PathBuf,
    pub path: PathBuf,
    pub export: Export,
    pub gltf: GltfBuilder,
}

#[track_caller]
pub fn export_gltf(directory: &TestDirectory, gltf: &GltfBuilder) -> ExportedFile {
    export_file(&write_gltf(directory, gltf), directory, &ExportOptions::default())
}

/// Adds the bounds that the specification requires to the float accessors.
pub fn write_gltf(directory: &TestDirectory, gltf: &GltfBuilder) -> PathBuf {
    let mut bounded = gltf.clone();
    for (index, accessor) in bounded.json["accessors"].as_array_mut().unwrap().iter_mut().enumerate() {
        if accessor["componentType"] == 5126
            && gltf.json["bufferViews"][accessor["bufferView"].as_u64().unwrap_or(u64::MAX) as usize]["buffer"]
                == 0
        {
            let values = read_accessor(gltf, &index.into());
            let reduce = |select: fn(f32, f32) -> f32| {
                Value::from_iter(
                    (0..values[0].len()).map(|axis| values.iter().map(|value| value[axis]).reduce(select)),
                )
            };
            (accessor["min"], accessor["max"]) = (reduce(f32::min), reduce(f32::max));
        }
    }
    directory.write_file("source.gltf", bounded.to_json())
}

#[track_caller]
pub fn export_file(source_path: &Path, directory: &TestDirectory, options: &ExportOptions) -> ExportedFile {
    let scene = unwrap_scene(formats::open(source_path).unwrap());
    let export = export_glb(source_path, &scene, options).unwrap_or_else(|errors| panic!("{errors}"));
    // The export is in a directory of its own, where no external reference resolves.
    let path = directory.write_file("output/export.glb", "");
    export.write_file(&path).unwrap();
    ExportedFile { source_path: source_path.into(), path, gltf: parse_glb(&export.bytes), export }
}

pub fn parse_glb(bytes: &[u8]) -> GltfBuilder {
    let json_end = 20 + bytemuck::pod_read_unaligned::<u32>(&bytes[12..16]) as usize;
    GltfBuilder {
        json: serde_json::from_slice(&bytes[20..json_end]).unwrap(),
        binary: bytes.get(json_end + 8..).unwrap_or_default().into(),
    }
}

fn to_usize(value: &Value) -> usize {
    value.as_u64().unwrap_or(0) as usize
}

pub fn get_view_bytes<'a>(gltf: &'a GltfBuilder, index: &Value) -> &'a [u8] {
    let view = &gltf.json["bufferViews"][to_usize(index)];
    &gltf.binary[to_usize(&view["byteOffset"])..][..to_usize(&view["byteLength"])]
}

/// Reads a dense accessor of floats or unsigned bytes.
pub fn read_accessor(gltf: &GltfBuilder, index: &Value) -> Vec<Vec<f32>> {
    let accessor = &gltf.json["accessors"][index.as_u64().unwrap() as usize];
    let component_count =
        1 + ["SCALAR", "VEC2", "VEC3", "VEC4"].iter().position(|name| accessor["type"] == *name).unwrap();
    let component_size = if accessor["componentType"] == 5126 { 4 } else { 1 };
    let element_size = component_count * component_size;
    let stride = to_usize(&gltf.json["bufferViews"][to_usize(&accessor["bufferView"])]["byteStride"])
        .max(element_size);
    let bytes = &get_view_bytes(gltf, &accessor["bufferView"])[to_usize(&accessor["byteOffset"])..];
    let read_component = |bytes: &[u8]| {
        if let &[byte] = bytes { byte.into() } else { bytemuck::pod_read_unaligned::<f32>(bytes) }
    };
    let read_element = |index: usize| {
        bytes[index * stride..][..element_size].chunks(component_size).map(read_component).collect()
    };
    (0..to_usize(&accessor["count"])).map(read_element).collect()
}

pub fn create_front_view() -> ViewOptions {
    ViewOptions {
        eye: Some(DVec3::new(0.0, 0.0, 6.0)),
        look_at: Some(DVec3::ZERO),
        fov: Some(45.0),
        ..ViewOptions::default()
    }
}

pub fn render_file(path: &Path, view: &ViewOptions) -> RgbaImage {
    let document = view.clone().open(path).unwrap().document;
    render_on_cpu(&view.subject(&document), &Settings::new([IMAGE_SIZE; 2])).picture
}

impl ExportedFile {
    #[track_caller]
    pub fn assert_renders_like_source(&self, name: &str, view: &ViewOptions) {
        assert_images_match(name, &render_file(&self.source_path, view), &render_file(&self.path, view));
    }

    pub fn format_warnings(&self) -> String {
        Vec::from_iter(self.export.warnings.iter().map(formats::Diagnostic::format_summary)).join("\n")
    }
}
