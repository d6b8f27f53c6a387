//! The decoded vertices and indices of a primitive, and their encoding as accessors.

use glam::{Vec4, Vec4Swizzles};
use serde_json::{Value, json};

use super::GltfDocument;
use super::repair::{constrain_value, write_bounds};

pub(super) const ELEMENT_TYPES: [&str; 4] = ["SCALAR", "VEC2", "VEC3", "VEC4"];
const BYTE: u32 = 5120;
const UNSIGNED_BYTE: u32 = 5121;
const SHORT: u32 = 5122;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;
pub(super) const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// The geometry of a primitive. All attributes have the same number of values.
pub(crate) struct PrimitiveData {
    pub attributes: Vec<Attribute>,
    pub indices: Vec<u32>,
}

/// A vertex attribute, or its displacements in a morph target.
pub(crate) struct Attribute {
    pub(super) semantic: String,
    pub(super) morph_target: Option<usize>,
    pub(super) format: AttributeFormat,
    pub values: Vec<Vec4>,
}

#[derive(Clone, Copy)]
pub(super) struct AttributeFormat {
    pub component_type: u32,
    pub component_count: usize,
    pub normalized: bool,
}

impl Attribute {
    pub(super) fn from_floats(
        semantic: &str,
        component_count: usize,
        values: impl Iterator<Item = Vec4>,
    ) -> Self {
        let format = AttributeFormat { component_type: FLOAT, component_count, normalized: false };
        Self { semantic: semantic.into(), morph_target: None, format, values: values.collect() }
    }

    pub(crate) fn with_values(&self, values: Vec<Vec4>) -> Self {
        Self { semantic: self.semantic.clone(), values, ..*self }
    }

    /// A weight is meaningful only together with its joint index.
    pub(crate) fn is_skinning_data(&self) -> bool {
        self.semantic.starts_with("JOINTS_") || self.semantic.starts_with("WEIGHTS_")
    }

    /// False for identifiers, such as joint indices and feature IDs.
    pub(crate) fn is_interpolated(&self) -> bool {
        !self.is_skinning_data() && (self.format.component_type == FLOAT || self.format.normalized)
    }

    /// Pads each element to 4 bytes, as the specification requires.
    fn encode_values(&self) -> Vec<u8> {
        let AttributeFormat { component_type, component_count, normalized } = self.format;
        let mut bytes = Vec::new();
        for value in &self.values {
            for &component in &value.to_array()[..component_count] {
                let quantize =
                    |max_value: f32| (component * if normalized { max_value } else { 1.0 }).round();
                match component_type {
                    BYTE => bytes.extend((quantize(127.0) as i8).to_le_bytes()),
                    UNSIGNED_BYTE => bytes.push(quantize(255.0) as u8),
                    SHORT => bytes.extend((quantize(32_767.0) as i16).to_le_bytes()),
                    UNSIGNED_SHORT => bytes.extend((quantize(65_535.0) as u16).to_le_bytes()),
                    UNSIGNED_INT => bytes.extend((component as u32).to_le_bytes()),
                    _ => bytes.extend(component.to_le_bytes()),
                }
            }
            bytes.resize(bytes.len().next_multiple_of(4), 0);
        }
        bytes
    }
}

impl PrimitiveData {
    fn find_attribute(&self, semantic: &str) -> Option<usize> {
        self.attributes
            .iter()
            .position(|attribute| attribute.semantic == semantic && attribute.morph_target.is_none())
    }

    /// glTF has no zero normal, so each corner that has one gets its own vertex with the triangle's normal.
    pub(super) fn replace_zero_normals(&mut self) {
        let (Some(positions), Some(normals)) =
            (self.find_attribute("POSITION"), self.find_attribute("NORMAL"))
        else {
            return;
        };
        for triangle in self.indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|vertex| self.attributes[positions].values[vertex as usize].xyz());
            for vertex in triangle {
                if self.attributes[normals].values[*vertex as usize].xyz().try_normalize().is_none() {
                    for Attribute { values, .. } in &mut self.attributes {
                        values.push(values[*vertex as usize]);
                    }
                    let normals = &mut self.attributes[normals].values;
                    *vertex = normals.len() as u32 - 1;
                    normals[*vertex as usize] = (b - a).cross(c - a).extend(0.0);
                }
            }
        }
    }

    fn constrain_values(&mut self) {
        for Attribute { semantic, morph_target, values, .. } in &mut self.attributes {
            // Displacements have no range.
            let semantic = if morph_target.is_none() { semantic.as_str() } else { "" };
            values.iter_mut().for_each(|value| *value = constrain_value(semantic, *value));
        }
    }
}

impl GltfDocument {
    /// Stores `data`, which must not be empty, and sets the accessors of `primitive`.
    pub(super) fn write_geometry(&mut self, primitive: &mut Value, mut data: PrimitiveData) {
        data.constrain_values();
        primitive["attributes"] = json!({});
        if let Some(Value::Array(targets)) = primitive.get_mut("targets") {
            targets.fill(json!({}));
        }
        for attribute in &data.attributes {
            let accessors = match attribute.morph_target {
                Some(target) => &mut primitive["targets"][target],
                None => &mut primitive["attributes"],
            };
            accessors[&attribute.semantic] = self.write_attribute(attribute).into();
        }
        primitive["indices"] = self.write_indices(&data.indices).into();
    }

    fn write_attribute(&mut self, attribute: &Attribute) -> usize {
        let Attribute { format, values, .. } = attribute;
        let bytes = attribute.encode_values();
        let view = json!({"target": ARRAY_BUFFER, "byteStride": bytes.len() / values.len()});
        let mut accessor = json!({
            "bufferView": self.add_view(view, bytes),
            "componentType": format.component_type,
            "type": ELEMENT_TYPES[format.component_count - 1],
            "count": values.len(),
        });
        if format.normalized {
            accessor["normalized"] = true.into();
        }
        if attribute.semantic == "POSITION" {
            write_bounds(&mut accessor, values, format.component_count);
        }
        self.add_accessor(accessor)
    }

    fn write_indices(&mut self, indices: &[u32]) -> usize {
        // The largest value of a type is reserved for primitive restart.
        let is_short = indices.iter().all(|&index| index < u16::MAX.into());
        let (component_type, size) = if is_short { (UNSIGNED_SHORT, 2) } else { (UNSIGNED_INT, 4) };
        let bytes = indices.iter().flat_map(|index| index.to_le_bytes().into_iter().take(size)).collect();
        let view = self.add_view(json!({"target": ELEMENT_ARRAY_BUFFER}), bytes);
        self.add_accessor(json!({"bufferView": view, "componentType": component_type, "type": "SCALAR", "count": indices.len()}))
    }
}
