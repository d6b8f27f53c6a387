//! Changes alpha modes, and removes objects and lights.

use std::collections::BTreeSet;
use std::path::Path;

use glam::Vec4;
use serde_json::{Value, json};

use super::json::{get_items, get_items_mut, remove_extensions, remove_keys, to_index};
use super::replacement::get_channel_pointer;
use super::{Attribute, GltfDocument, PrimitiveData};
use crate::formats::Loader;
use crate::formats::model::Result;
use crate::formats::model::gltf::material::format_material_name;
use crate::formats::model::gltf::{nodes, variants};
use crate::scene::AlphaMode;

/// For each material, object and light of the loaded scene, the indices and names of its glTF counterparts.
pub(crate) struct SourceMap {
    /// The default material, and then those of the variants.
    pub materials: Vec<Vec<(usize, String)>>,
    /// The nodes of each object.
    pub objects: Vec<(Vec<usize>, String)>,
    /// The node of each light.
    pub lights: Vec<(usize, String)>,
}

impl GltfDocument {
    pub(crate) fn build_source_map(&self, loader: &mut Loader, path: &Path) -> Result<SourceMap> {
        self.read_data(|data| {
            let mut animations = self.read_animations(data)?;
            let (scene, sources) = nodes::build_scene(loader, data, path, &mut animations, &mut Vec::new())?;
            let materials = sources.material_keys.iter().map(|key| {
                let mappings = variants::get_mappings(data.root, key.mapping_list).iter();
                let indices = [key.index].into_iter().chain(mappings.map(|mapping| mapping.material));
                let get_name = |index| {
                    Some(format_material_name(
                        data.root.materials.get::<usize>(index)?.name.as_deref(),
                        index,
                    ))
                };
                indices.filter_map(|index| Some((index, get_name(index)?))).collect()
            });
            let mut objects =
                Vec::from_iter(scene.objects.into_iter().map(|object| (Vec::new(), object.name)));
            for (node, instances) in sources.node_instances.iter().enumerate() {
                if let Some(object) = instances.first().and_then(|&index| scene.instances[index].object) {
                    objects[object].0.push(node);
                }
            }
            let lights =
                sources.light_nodes.iter().copied().zip(scene.lamps.into_iter().map(|light| light.name));
            Ok(SourceMap { materials: materials.collect(), objects, lights: lights.collect() })
        })
    }

    pub(crate) fn set_alpha_mode(&mut self, material_index: usize, alpha_mode: AlphaMode) {
        write_alpha_mode(&mut self.json["materials"][material_index], alpha_mode);
        self.disable_channels(|pointer| pointer == format!("/materials/{material_index}/alphaCutoff"));
    }

    pub(crate) fn remove_light(&mut self, node_index: usize) {
        remove_extensions(&mut self.json["nodes"][node_index], &["KHR_lights_punctual"]);
    }

    /// The nodes stay, because they may have children or be joints. Meshes that no other node uses are removed.
    pub(crate) fn remove_node_meshes(&mut self, node_indices: &BTreeSet<usize>) {
        let nodes = get_items(&self.json["nodes"]);
        // The reader gives a file without nodes one node per mesh.
        let get_mesh = |index: usize| nodes.get(index).map_or(Some(index), |node| to_index(&node["mesh"]));
        let other_nodes = (0..nodes.len()).filter(|index| !node_indices.contains(index));
        let meshes = BTreeSet::from_iter(node_indices.iter().copied().filter_map(get_mesh));
        let unused_meshes = &meshes - &other_nodes.filter_map(get_mesh).collect();
        self.detach_meshes(node_indices);
        self.remove_meshes(&unused_meshes);
    }

    /// A mesh keeps its index and needs a primitive, so it becomes one triangle with no area, which no node uses.
    pub(super) fn remove_meshes(&mut self, mesh_indices: &BTreeSet<usize>) {
        if mesh_indices.is_empty() {
            return;
        }
        let nodes = get_items(&self.json["nodes"]).iter().enumerate();
        let users = nodes
            .filter(|(_, node)| to_index(&node["mesh"]).is_some_and(|mesh| mesh_indices.contains(&mesh)));
        self.detach_meshes(&users.map(|(index, _)| index).collect());
        let mut removed_primitives = Vec::new();
        for &mesh in mesh_indices {
            removed_primitives.extend(self.get_primitives_mut(mesh).iter_mut().map(Value::take));
        }
        self.reclaim_data(&removed_primitives);
        let (mut placeholder, positions) =
            (json!({}), Attribute::from_floats("POSITION", 3, [Vec4::ZERO; 3].into_iter()));
        self.write_geometry(
            &mut placeholder,
            PrimitiveData { attributes: vec![positions], indices: vec![0, 1, 2] },
        );
        for &mesh in mesh_indices {
            remove_keys(&mut self.json["meshes"][mesh], &["weights"]);
            self.json["meshes"][mesh]["primitives"] = json!([placeholder]);
        }
    }

    fn detach_meshes(&mut self, node_indices: &BTreeSet<usize>) {
        let nodes = get_items_mut(&mut self.json, "nodes");
        for &index in node_indices.range(..nodes.len()) {
            remove_keys(&mut nodes[index], &["mesh", "skin", "weights"]);
            remove_extensions(&mut nodes[index], &["EXT_mesh_gpu_instancing"]);
        }
        self.disable_channels(|pointer| {
            let target = pointer.strip_prefix("/nodes/").and_then(|suffix| suffix.split_once("/weights"));
            target
                .and_then(|(index, _)| index.parse().ok())
                .is_some_and(|index| node_indices.contains(&index))
        });
    }

    /// An animation needs a channel, so a disabled one stays, without a node. `is_selected` receives its target as a
    /// JSON pointer, and must select only scalars.
    fn disable_channels(&mut self, is_selected: impl Fn(&str) -> bool) {
        let animations = get_items_mut(&mut self.json, "animations").iter_mut();
        for channel in animations.flat_map(|animation| get_items_mut(animation, "channels")) {
            let (node, path) = (to_index(&channel["target"]["node"]), channel["target"]["path"].as_str());
            let node_pointer = node.zip(path).map(|(node, path)| format!("/nodes/{node}/{path}"));
            if get_channel_pointer(channel).or(node_pointer.as_deref()).is_some_and(&is_selected) {
                channel["target"] = json!({"path": "weights"});
            }
        }
    }
}

pub(super) fn write_alpha_mode(material: &mut Value, alpha_mode: AlphaMode) {
    remove_keys(material, &["alphaCutoff"]);
    material["alphaMode"] = json!(match alpha_mode {
        AlphaMode::Opaque => "OPAQUE",
        AlphaMode::Blend => "BLEND",
        AlphaMode::Mask(cutoff) => {
            material["alphaCutoff"] = cutoff.into();
            "MASK"
        }
    });
}
