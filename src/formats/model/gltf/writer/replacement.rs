//! Replaces a primitive with an alpha-tested or blended part and an opaque part.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::json::{get_items, get_items_mut, push_item, remove_extensions, remove_keys, to_index};
use super::{AlphaPrimitive, GltfDocument, PrimitiveData};
use crate::formats::model::gltf::material::format_material_name;

pub(super) const DRACO_EXTENSION: &str = "KHR_draco_mesh_compression";

/// New triangle lists for a primitive. Either or both may be empty.
pub(crate) struct Replacement<'a> {
    pub source: &'a AlphaPrimitive,
    pub alpha_part: PrimitiveData,
    pub opaque_part: PrimitiveData,
}

impl GltfDocument {
    /// The first part takes the index of its source, and the second is appended to the mesh.
    pub(crate) fn replace_primitives(&mut self, replacements: Vec<Replacement>) {
        let mut templates = Vec::new();
        for replacement in &replacements {
            let occurrences = replacement.source.occurrences.iter();
            // Each occurrence is taken, and they are all equal.
            templates.push(
                occurrences
                    .fold(Value::Null, |_, &(mesh, index)| self.get_primitives_mut(mesh)[index].take()),
            );
        }
        self.reclaim_data(&templates);
        let (mut opaque_materials, mut edited_meshes) = (BTreeMap::new(), BTreeSet::new());
        for (Replacement { source, alpha_part, opaque_part }, template) in
            replacements.into_iter().zip(templates)
        {
            let [alpha_part, mut opaque_part] =
                [alpha_part, opaque_part].map(|data| self.create_primitive(&template, data));
            opaque_part
                .iter_mut()
                .for_each(|primitive| self.assign_opaque_materials(primitive, &mut opaque_materials));
            for &(mesh, index) in &source.occurrences {
                let mut parts = alpha_part.iter().chain(&opaque_part).cloned();
                self.get_primitives_mut(mesh)[index] = parts.next().unwrap_or_default();
                parts.for_each(|part| _ = push_item(&mut self.json["meshes"][mesh]["primitives"], part));
                edited_meshes.insert(mesh);
            }
        }
        self.copy_material_channels(&opaque_materials);
        let mut empty_meshes = BTreeSet::new();
        for mesh in edited_meshes {
            let primitives = self.get_primitives_mut(mesh).iter_mut().map(Value::take);
            let primitives = Vec::from_iter(primitives.filter(|primitive| !primitive.is_null()));
            empty_meshes.extend(primitives.is_empty().then_some(mesh));
            self.json["meshes"][mesh]["primitives"] = primitives.into();
        }
        self.remove_meshes(&empty_meshes);
    }

    fn create_primitive(&mut self, template: &Value, mut data: PrimitiveData) -> Option<Value> {
        (!data.indices.is_empty()).then(|| {
            let mut primitive = template.clone();
            remove_keys(&mut primitive, &["mode"]);
            remove_extensions(&mut primitive, &[DRACO_EXTENSION]);
            data.replace_zero_normals();
            self.write_geometry(&mut primitive, data);
            primitive
        })
    }

    /// `copies` maps the index of a material to that of its opaque copy.
    fn assign_opaque_materials(&mut self, primitive: &mut Value, copies: &mut BTreeMap<usize, usize>) {
        let material_count = get_items(&self.json["materials"]).len();
        let mut assign_material = |object: &mut Value| {
            if let Some(index) = to_index(&object["material"]).filter(|&index| index < material_count) {
                object["material"] =
                    json!(copies.entry(index).or_insert_with(|| self.add_opaque_copy(index)));
            }
        };
        assign_material(primitive);
        if let Some(variants) = primitive.pointer_mut("/extensions/KHR_materials_variants") {
            get_items_mut(variants, "mappings").iter_mut().for_each(assign_material);
        }
    }

    fn add_opaque_copy(&mut self, index: usize) -> usize {
        let mut material = self.json["materials"][index].clone();
        remove_keys(&mut material, &["alphaMode", "alphaCutoff"]);
        material["name"] =
            format!("{} (opaque)", format_material_name(material["name"].as_str(), index)).into();
        push_item(&mut self.json["materials"], material)
    }

    /// Makes each `KHR_animation_pointer` channel that animates a material also animate its copy.
    fn copy_material_channels(&mut self, copies: &BTreeMap<usize, usize>) {
        let copy_channel = |channel: &Value| {
            let (index, path) = get_channel_pointer(channel)?.strip_prefix("/materials/")?.split_once('/')?;
            let copy_index = copies.get(&index.parse().ok()?).filter(|_| path != "alphaCutoff")?;
            let mut copy = channel.clone();
            *copy.pointer_mut(POINTER_PATH)? = format!("/materials/{copy_index}/{path}").into();
            Some(copy)
        };
        for animation in get_items_mut(&mut self.json, "animations") {
            let channels = Vec::from_iter(get_items(&animation["channels"]).iter().filter_map(copy_channel));
            channels.into_iter().for_each(|channel| _ = push_item(&mut animation["channels"], channel));
        }
    }
}

const POINTER_PATH: &str = "/target/extensions/KHR_animation_pointer/pointer";

pub(super) fn get_channel_pointer(channel: &Value) -> Option<&str> {
    channel.pointer(POINTER_PATH)?.as_str()
}
