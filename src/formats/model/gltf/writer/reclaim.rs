//! Frees the accessors and bytes of replaced geometry, without changing any index.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::json::{find_unknown_extensions, get_items, iter_members, to_index, visit_values};
use super::primitive_data::FLOAT;
use super::replacement::DRACO_EXTENSION;
use super::{GltfDocument, ViewData};

/// The part of a buffer view that an accessor, or a section of a sparse one, reads.
struct ByteRange {
    start: usize,
    end: usize,
    accessor: usize,
    /// The JSON pointer from the accessor to the object that has the `byteOffset`.
    pointer: &'static str,
}

impl GltfDocument {
    /// Frees the data that only `removed_primitives` used. They must no longer be in the document.
    pub(super) fn reclaim_data(&mut self, removed_primitives: &[Value]) {
        let possible_indices = self.collect_extension_integers();
        let live_accessors = &self.collect_live_accessors() | &possible_indices;
        let mut views = BTreeSet::from_iter(removed_primitives.iter().filter_map(get_draco_view));
        let accessors = BTreeSet::from_iter(removed_primitives.iter().flat_map(iter_accessors));
        let accessor_count = get_items(&self.json["accessors"]).len();
        for &index in (&accessors - &live_accessors).range(..accessor_count).rev() {
            views.extend(self.list_ranges(index).into_iter().map(|(view, _)| view));
            // An accessor without a buffer view is valid, and takes no space.
            self.json["accessors"][index] = json!({"componentType": FLOAT, "type": "SCALAR", "count": 1});
            self.free_accessors.push(index);
        }
        let image_views =
            get_items(&self.json["images"]).iter().filter_map(|image| to_index(&image["bufferView"]));
        let whole_views =
            image_views.chain(self.iter_primitives().filter_map(get_draco_view)).chain(possible_indices);
        let views = &views - &whole_views.collect();
        let mut live_ranges =
            BTreeMap::from_iter(views.range(..self.views.len()).map(|&view| (view, Vec::new())));
        for (view, range) in (0..accessor_count).flat_map(|index| self.list_ranges(index)) {
            live_ranges.entry(view).and_modify(|ranges| ranges.push(range));
        }
        live_ranges.into_iter().rev().for_each(|(view, ranges)| self.compact_view(view, ranges));
    }

    /// Any integer in an unknown extension may be the index of an accessor or a buffer view.
    fn collect_extension_integers(&self) -> BTreeSet<usize> {
        let mut integers = BTreeSet::new();
        for (_, extension) in find_unknown_extensions(&self.json) {
            visit_values(extension, &mut |value| integers.extend(to_index(value)));
        }
        integers
    }

    fn collect_live_accessors(&self) -> BTreeSet<usize> {
        let skins = get_items(&self.json["skins"]).iter().map(|skin| &skin["inverseBindMatrices"]);
        let samplers =
            get_items(&self.json["animations"]).iter().flat_map(|clip| get_items(&clip["samplers"]));
        let keyframes = samplers.flat_map(|sampler| [&sampler["input"], &sampler["output"]]);
        let instancing =
            get_items(&self.json["nodes"]).iter().map(|node| &node["extensions"]["EXT_mesh_gpu_instancing"]);
        let other_accessors = skins.chain(keyframes).filter_map(to_index);
        self.iter_primitives().chain(instancing).flat_map(iter_accessors).chain(other_accessors).collect()
    }

    /// Returns each buffer view that accessor `index` reads, with the range.
    fn list_ranges(&self, index: usize) -> Vec<(usize, ByteRange)> {
        let accessor = &self.json["accessors"][index];
        let (sparse, element_size) = (&accessor["sparse"], compute_element_size(accessor));
        let sections = [
            ("", &accessor["count"], element_size),
            ("/sparse/values", &sparse["count"], element_size),
            ("/sparse/indices", &sparse["count"], get_component_size(&sparse["indices"])),
        ];
        let find_range = |(pointer, count, size): (&'static str, &Value, usize)| {
            let section = accessor.pointer(pointer)?;
            let (view, start) =
                (to_index(&section["bufferView"])?, to_index(&section["byteOffset"]).unwrap_or(0));
            let stride = to_index(&self.json["bufferViews"][view]["byteStride"]).unwrap_or(0).max(size);
            let end = to_index(count).unwrap_or(0).saturating_mul(stride).saturating_add(start);
            Some((view, ByteRange { start, end, accessor: index, pointer }))
        };
        sections.into_iter().filter_map(find_range).collect()
    }

    /// Removes the bytes outside `live_ranges`. Offsets move by multiples of 4, which keeps their alignment.
    fn compact_view(&mut self, view: usize, mut live_ranges: Vec<ByteRange>) {
        let source = std::mem::take(&mut self.views[view]).bytes;
        if live_ranges.is_empty() {
            // A buffer view cannot be empty.
            (self.json["bufferViews"][view], self.views[view].bytes) = (json!({}), vec![0; 4]);
            return self.free_views.push(view);
        }
        live_ranges.sort_by_key(|range| range.start);
        let (mut bytes, mut copied_end) = (Vec::new(), 0);
        for ByteRange { start, end, accessor, pointer } in live_ranges {
            let copy_start = (start / 4 * 4).clamp(copied_end, source.len());
            copied_end = end.min(source.len()).next_multiple_of(4).clamp(copy_start, source.len());
            bytes.extend_from_slice(&source[copy_start..copied_end]);
            if let Some(section) = self.json["accessors"][accessor].pointer_mut(pointer) {
                section["byteOffset"] = (start - (copied_end - bytes.len())).into();
            }
        }
        self.views[view] = ViewData { bytes, compressed_bytes: None };
    }
}

fn iter_accessors(primitive: &Value) -> impl Iterator<Item = usize> {
    let attribute_sets = get_items(&primitive["targets"]).iter().chain([&primitive["attributes"]]);
    let attributes = attribute_sets.flat_map(iter_members).map(|(_, accessor)| accessor);
    attributes.chain([&primitive["indices"]]).filter_map(to_index)
}

fn get_draco_view(primitive: &Value) -> Option<usize> {
    to_index(&primitive["extensions"][DRACO_EXTENSION]["bufferView"])
}

fn get_component_size(accessor: &Value) -> usize {
    match to_index(&accessor["componentType"]) {
        Some(5120 | 5121) => 1,
        Some(5122 | 5123) => 2,
        _ => 4,
    }
}

/// An upper bound for matrices, whose columns may be padded.
fn compute_element_size(accessor: &Value) -> usize {
    let component_count = match accessor["type"].as_str() {
        Some("SCALAR") => 1,
        Some("VEC2") => 2,
        Some("VEC3") => 3,
        Some("VEC4") => 4,
        _ => 16,
    };
    component_count * get_component_size(accessor)
}
