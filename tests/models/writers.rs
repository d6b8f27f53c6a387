//! Encoders that write a test mesh in every supported model format.

use std::fmt::Write;

use bytemuck::{Pod, cast_slice};
use serde_json::{Value, json};

pub struct TestMesh {
    pub positions: &'static [[f32; 3]],
    pub faces: &'static [[u16; 3]],
}

/// An oblique pyramid, so that each side renders differently.
pub const PYRAMID: TestMesh = TestMesh {
    positions: &[[-2.0, 0.0, -2.0], [3.0, 0.0, -2.0], [3.0, 0.0, 2.0], [-2.0, 0.0, 2.0], [1.0, 4.0, -1.0]],
    faces: &[[0, 1, 2], [0, 2, 3], [3, 2, 4], [2, 1, 4], [1, 0, 4], [0, 3, 4]],
};

/// The front face normal is +z.
pub const SQUARE: TestMesh = TestMesh {
    positions: &[[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-1.0, 1.0, 0.0]],
    faces: &[[0, 1, 2], [0, 2, 3]],
};

impl TestMesh {
    /// Returns a file name and contents for each format and encoding.
    pub fn encode_all_formats(&self) -> Vec<(&'static str, Vec<u8>)> {
        vec![
            ("shape.obj", self.to_obj().into()),
            ("text.ply", self.to_text_ply().into()),
            ("little.ply", self.to_binary_ply(false)),
            ("big.ply", self.to_binary_ply(true)),
            ("text.stl", self.to_text_stl().into()),
            ("binary.stl", self.to_binary_stl()),
            ("plain.gltf", self.to_gltf().to_json().into()),
            ("plain.glb", self.to_gltf().to_glb()),
            ("quantized.glb", self.to_quantized_gltf().to_glb()),
            ("meshopt.glb", self.to_meshopt_gltf().to_glb()),
            ("draco.glb", self.to_draco_gltf().to_glb()),
        ]
    }

    pub fn to_obj(&self) -> String {
        let vertex_lines = self.positions.iter().map(|[x, y, z]| format!("v {x} {y} {z}\n"));
        vertex_lines
            .chain(self.faces.iter().map(|[a, b, c]| format!("f {} {} {}\n", a + 1, b + 1, c + 1)))
            .collect()
    }

    fn format_ply_header(&self, format: &str) -> String {
        format!(
            "ply\nformat {format} 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n\
             element face {}\nproperty list uchar ushort vertex_indices\nend_header\n",
            self.positions.len(),
            self.faces.len()
        )
    }

    pub fn to_text_ply(&self) -> String {
        let vertex_lines = self.positions.iter().map(|[x, y, z]| format!("{x} {y} {z}\n"));
        let faces = self.faces.iter().map(|[a, b, c]| format!("3 {a} {b} {c}\n"));
        self.format_ply_header("ascii") + &vertex_lines.chain(faces).collect::<String>()
    }

    pub fn to_binary_ply(&self, is_big_endian: bool) -> Vec<u8> {
        let mut bytes = self
            .format_ply_header(if is_big_endian { "binary_big_endian" } else { "binary_little_endian" })
            .into_bytes();
        for number in self.positions.as_flattened() {
            bytes.extend(if is_big_endian { number.to_be_bytes() } else { number.to_le_bytes() });
        }
        for face in self.faces {
            bytes.push(3);
            bytes.extend(
                face.iter()
                    .flat_map(|index| if is_big_endian { index.to_be_bytes() } else { index.to_le_bytes() }),
            );
        }
        bytes
    }

    pub fn to_text_stl(&self) -> String {
        let mut text = "solid shape\n".to_owned();
        for face in self.faces {
            text += "facet normal 0 0 0\n outer loop\n";
            for [x, y, z] in face.map(|index| self.positions[usize::from(index)]) {
                writeln!(text, "  vertex {x} {y} {z}").unwrap();
            }
            text += " endloop\nendfacet\n";
        }
        text + "endsolid shape\n"
    }

    /// The header starts with "solid" like an ASCII file, as in SolidWorks exports.
    pub fn to_binary_stl(&self) -> Vec<u8> {
        let mut bytes = format!("{:80}", "solid shape").into_bytes();
        bytes.extend((self.faces.len() as u32).to_le_bytes());
        for face in self.faces {
            bytes.extend([0; 12]);
            bytes.extend(cast_slice::<_, u8>(&face.map(|index| self.positions[usize::from(index)])));
            bytes.extend([0; 2]);
        }
        bytes
    }

    /// Accessor 0 holds the positions and accessor 1 the indices. Node 0 instantiates the mesh, which uses
    /// the diffuse material 0.
    pub fn to_gltf(&self) -> GltfBuilder {
        let json = json!({
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
            "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0}}],
            "accessors": [],
            "bufferViews": [],
        });
        let mut gltf = GltfBuilder { json, binary: Vec::new() };
        gltf.add_float_accessor(self.positions);
        gltf.add_accessor(self.faces.as_flattened(), 5123, "SCALAR");
        gltf
    }

    /// Stores positions as normalized `i16` with a stride of 8 bytes. The node's scale dequantizes them.
    pub fn to_quantized_gltf(&self) -> GltfBuilder {
        let mut gltf = self.to_gltf();
        let quantized_positions = self
            .positions
            .iter()
            .map(|&[x, y, z]| [x, y, z, 0.0].map(|coordinate| (coordinate * 4096.0) as i16));
        let accessor = gltf.add_accessor(&quantized_positions.collect::<Vec<_>>(), 5122, "VEC3");
        gltf.json["accessors"][accessor]["normalized"] = json!(true);
        gltf.json["bufferViews"][accessor]["byteStride"] = json!(8);
        gltf.json["nodes"][0]["scale"] = json!(vec![32_767.0 / 4096.0; 3]);
        gltf.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
        gltf.primitive_mut()["attributes"]["POSITION"] = json!(accessor);
        gltf
    }

    /// Uses the simplest meshopt encoding: per vertex byte, one group of 16 zigzag-encoded 8-bit deltas.
    pub fn to_meshopt_gltf(&self) -> GltfBuilder {
        let vertices: &[[u8; 12]] = cast_slice(self.positions);
        let mut stream = vec![0xa0];
        for byte_index in 0..12 {
            let get_byte = |vertex: usize| vertices.get(vertex).map_or(0, |vertex| vertex[byte_index] as i8);
            let deltas = (0..16)
                .map(|vertex: usize| get_byte(vertex).wrapping_sub(get_byte(vertex.saturating_sub(1))));
            stream.push(3);
            stream.extend(deltas.map(|delta| ((delta << 1) ^ (delta >> 7)) as u8));
        }
        stream.extend([0; 20].iter().chain(&vertices[0]));
        let mut gltf = self.to_gltf();
        let view = gltf.add_buffer_view(&stream);
        let mut extension = gltf.json["bufferViews"][view].take();
        (extension["byteStride"], extension["count"], extension["mode"]) =
            (json!(12), json!(vertices.len()), json!("ATTRIBUTES"));
        gltf.json["bufferViews"][view] =
            json!({"buffer": 1, "extensions": {"EXT_meshopt_compression": extension}});
        gltf.json["accessors"][0]["bufferView"] = json!(view);
        gltf
    }

    /// Uses Draco 2.2's sequential encoding, with uncompressed indices and positions.
    pub fn to_draco_gltf(&self) -> GltfBuilder {
        let mut stream = b"DRACO\x02\x02\x01\x00\x00\x00".to_vec();
        stream.extend([self.faces.len() as u8, self.positions.len() as u8, 1]);
        stream.extend(self.faces.as_flattened().iter().map(|&index| index as u8));
        stream.extend([1, 1, 0, 9, 3, 0, 0, 0].iter().chain(cast_slice::<_, u8>(self.positions)));
        let mut gltf = self.to_gltf();
        let extension = json!({"bufferView": gltf.add_buffer_view(&stream), "attributes": {"POSITION": 0}});
        gltf.primitive_mut()["extensions"] = json!({"KHR_draco_mesh_compression": extension});
        (0..2).for_each(|accessor| gltf.json["accessors"][accessor]["bufferView"] = Value::Null);
        gltf
    }
}

#[derive(Clone)]
pub struct GltfBuilder {
    pub json: Value,
    pub binary: Vec<u8>,
}

impl GltfBuilder {
    pub fn with(mut self, modify: impl FnOnce(&mut Self)) -> Self {
        modify(&mut self);
        self
    }

    pub fn primitive_mut(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    pub fn add_buffer_view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }

    pub fn add_accessor<T: Pod>(&mut self, elements: &[T], component_type: u32, element_type: &str) -> usize {
        let view = self.add_buffer_view(cast_slice(elements));
        let accessor = json!({"bufferView": view, "componentType": component_type, "count": elements.len(), "type": element_type});
        self.push("accessors", accessor)
    }

    pub fn add_float_accessor<const N: usize>(&mut self, elements: &[[f32; N]]) -> usize
    where
        [f32; N]: Pod,
    {
        self.add_accessor(elements, 5126, ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT4"][N.min(5) - 1])
    }

    /// Appends `item` to the top-level array `list`, and returns its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        let mut items = self.json[list].as_array().cloned().unwrap_or_default();
        items.push(item);
        let index = items.len() - 1;
        self.json[list] = items.into();
        index
    }

    pub fn add_root_node(&mut self, node: Value) -> usize {
        let index = self.push("nodes", node);
        self.json["scenes"][0]["nodes"].as_array_mut().unwrap().push(index.into());
        index
    }

    pub fn add_light(&mut self, light: Value, mut node: Value) -> usize {
        self.json["extensions"]["KHR_lights_punctual"]["lights"] = json!([light]);
        node["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
        self.add_root_node(node)
    }

    /// Adds a single-channel clip with keyframes at 0 and 2 seconds.
    pub fn add_animation<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        interpolation: &str,
        keys: &[[f32; N]],
    ) where
        [f32; N]: Pod,
    {
        self.add_channel_clip(json!({"node": node, "path": path}), interpolation, keys);
    }

    /// Like [`Self::add_animation`], with `KHR_animation_pointer`.
    pub fn add_pointer_animation<const N: usize>(
        &mut self,
        pointer: &str,
        interpolation: &str,
        keys: &[[f32; N]],
    ) where
        [f32; N]: Pod,
    {
        self.json["extensionsUsed"] = json!(["KHR_animation_pointer"]);
        let target =
            json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
        self.add_channel_clip(target, interpolation, keys);
    }

    fn add_channel_clip<const N: usize>(&mut self, target: Value, interpolation: &str, keys: &[[f32; N]])
    where
        [f32; N]: Pod,
    {
        let (input, output) = (self.add_float_accessor::<1>(&[[0.0], [2.0]]), self.add_float_accessor(keys));
        let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
        self.push(
            "animations",
            json!({"samplers": [sampler], "channels": [{"sampler": 0, "target": target}]}),
        );
    }

    /// Sets an attribute of the first primitive.
    pub fn set_attribute<const N: usize>(&mut self, semantic: &str, values: &[[f32; N]])
    where
        [f32; N]: Pod,
    {
        self.primitive_mut()["attributes"][semantic] = self.add_float_accessor(values).into();
    }

    /// Sets the attributes `JOINTS_n` and `WEIGHTS_n` of the first primitive.
    pub fn set_joint_set(&mut self, set: usize, joints: &[[u8; 4]], weights: &[[f32; 4]]) {
        self.primitive_mut()["attributes"][format!("JOINTS_{set}")] =
            self.add_accessor(joints, 5121, "VEC4").into();
        self.set_attribute(&format!("WEIGHTS_{set}"), weights);
    }

    /// Adds an image that references `uri` and a texture that uses it, and returns the texture's index.
    pub fn add_texture(&mut self, uri: &str) -> usize {
        let source = self.push("images", json!({"uri": uri}));
        self.push("textures", json!({"source": source}))
    }

    pub fn to_json(&self) -> String {
        let escaped: String = self.binary.iter().map(|byte| format!("%{byte:02X}")).collect();
        self.to_json_with_buffer_uri(&format!("data:application/octet-stream,{escaped}"))
    }

    pub fn to_json_with_buffer_uri(&self, uri: &str) -> String {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.binary.len(), "uri": uri}]);
        format!("{json:#}")
    }

    pub fn to_glb(&self) -> Vec<u8> {
        let mut json = self.json.clone();
        json["buffers"] = json!([{"byteLength": self.binary.len()}]);
        let mut text = json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let encode_u32 = |value: usize| (value as u32).to_le_bytes();
        let header = [
            *b"glTF",
            encode_u32(2),
            encode_u32(28 + text.len() + self.binary.len()),
            encode_u32(text.len()),
            *b"JSON",
        ];
        [header.as_flattened(), &text, &encode_u32(self.binary.len()), b"BIN\0", &self.binary].concat()
    }
}
