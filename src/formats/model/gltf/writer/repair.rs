//! Corrects vertex data that exporters often write outside the specification, as the reader does when it loads it.

use std::collections::BTreeMap;

use glam::{Vec3, Vec4, Vec4Swizzles};
use serde_json::Value;

use super::GltfDocument;
use super::primitive_data::FLOAT;
use crate::formats::limits;
use crate::formats::model::Result;
use crate::formats::model::gltf::buffers::BufferData;

/// Up to this fraction of an accessor, zero vectors are taken to belong to degenerate triangles. More of them
/// select the renderer's fallback, so they must stay.
const MAX_ZERO_VECTOR_FRACTION: f32 = 0.01;

impl GltfDocument {
    /// Edits float accessors in place. Sparse, compressed and unreadable ones are skipped.
    pub(super) fn repair_attributes(&mut self, data: &BufferData) -> Result<()> {
        let primitives = data.root.meshes.iter().flat_map(|mesh| &mesh.primitives);
        let attributes = primitives.flat_map(|primitive| &primitive.attributes);
        let semantics: BTreeMap<usize, &str> = attributes
            .map(|(semantic, &index)| (index, semantic.as_str()))
            .filter(|(_, semantic)| matches!(*semantic, "POSITION" | "NORMAL" | "TANGENT" | "COLOR_0"))
            .collect();
        let counts = semantics.keys().filter_map(|&index| Some(data.root.accessors.get(index)?.count));
        limits::EXPORTED_VALUES.check(counts.fold(0, usize::saturating_add))?;
        semantics.into_iter().for_each(|(index, semantic)| _ = self.repair_accessor(data, index, semantic));
        Ok(())
    }

    fn repair_accessor(&mut self, data: &BufferData, index: usize, semantic: &str) -> Option<()> {
        let accessor = data
            .root
            .accessors
            .get(index)
            .filter(|accessor| accessor.component_type == FLOAT && accessor.sparse.is_none())?;
        let view_index = accessor.buffer_view?;
        let view = self.views.get_mut(view_index).filter(|view| view.compressed_bytes.is_none())?;
        let source = data
            .read_accessor(index)
            .ok()
            .filter(|source| source.count > 0 && source.component_count() <= 4)?;
        let mut values = Vec::from_iter((0..source.count).map(|element| source.read_vec4(element)));
        if semantic != "POSITION" {
            let zero_count = values.iter().filter(|value| value.xyz().try_normalize().is_none()).count();
            let keeps_zero_vectors =
                semantic != "COLOR_0" && zero_count as f32 > MAX_ZERO_VECTOR_FRACTION * values.len() as f32;
            let element_size = source.component_count() * size_of::<f32>();
            let stride = Some(data.root.buffer_views[view_index].byte_stride)
                .filter(|&stride| stride > 0)
                .unwrap_or(element_size);
            for (element, value) in values.iter_mut().enumerate() {
                if !keeps_zero_vectors || value.xyz().try_normalize().is_some() {
                    *value = constrain_value(semantic, *value);
                    let bytes = value.to_array().map(f32::to_le_bytes);
                    view.bytes[accessor.byte_offset + element * stride..][..element_size]
                        .copy_from_slice(&bytes.as_flattened()[..element_size]);
                }
            }
        }
        if semantic == "POSITION" || accessor.min.is_some() || accessor.max.is_some() {
            write_bounds(&mut self.json["accessors"][index], &values, source.component_count());
        }
        Some(())
    }
}

/// Makes `value` finite, a color at most 1, a normal or tangent a unit vector, and its handedness 1 or -1.
pub(super) fn constrain_value(semantic: &str, value: Vec4) -> Vec4 {
    let value = Vec4::select(value.is_finite_mask(), value, Vec4::ZERO);
    match semantic {
        "NORMAL" | "TANGENT" => {
            let direction =
                if value.xyz().is_normalized() { value.xyz() } else { value.xyz().normalize_or(Vec3::X) };
            direction.extend(if value.w < 0.0 { -1.0 } else { 1.0 })
        }
        "COLOR_0" => value.clamp(Vec4::ZERO, Vec4::ONE),
        _ => value,
    }
}

/// Sets `min` and `max`.
pub(super) fn write_bounds(accessor: &mut Value, values: &[Vec4], component_count: usize) {
    let finite_values = values.iter().filter(|value| value.is_finite());
    let (min, max) =
        finite_values.fold((Vec4::MAX, Vec4::MIN), |(min, max), &value| (min.min(value), max.max(value)));
    accessor["min"] = min.to_array()[..component_count].into();
    accessor["max"] = max.to_array()[..component_count].into();
}
