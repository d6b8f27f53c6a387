//! Reads the alpha-tested and blended primitives of every mesh, also of those outside the default scene.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use serde_json::Value;

use super::GltfDocument;
use super::json::{get_items, to_index};
use super::primitive_data::{Attribute, AttributeFormat, ELEMENT_TYPES, FLOAT};
use crate::formats::model::Result;
use crate::formats::model::gltf::buffers::BufferData;
use crate::formats::model::gltf::material::{self, MaterialKey};
use crate::formats::model::gltf::pointers::SourceJson;
use crate::formats::model::gltf::primitive::{VertexReader, read_bind_mesh};
use crate::formats::model::gltf::schema::{self, Primitive, Root, get_checked};
use crate::formats::model::gltf::{add_context, animations, to_diagnostic, variants};
use crate::formats::model::vertices::remove_non_finite_triangles;
use crate::formats::{Diagnostic, Loader, limits};
use crate::scene::{Material, Mesh};

/// Extensions of a mesh or primitive that refer to individual vertices or triangles.
const TOPOLOGY_EXTENSIONS: [&str; 5] = [
    "CESIUM_primitive_outline",
    "EXT_mesh_manifold",
    "EXT_mesh_primitive_edge_visibility",
    "NV_displacement_micromap",
    "NV_opacity_micromap",
];

/// The index of a mesh, and of a primitive in it.
pub(super) type PrimitiveIndex = (usize, usize);

/// A triangle primitive whose geometry can be replaced.
pub(crate) struct AlphaPrimitive {
    /// Every primitive with this JSON, so that they still share their data afterward.
    pub(super) occurrences: Vec<PrimitiveIndex>,
    /// Before morphing and skinning.
    pub mesh: Mesh,
    /// The default material, and those of the variants.
    pub materials: Vec<Material>,
    /// All attributes and morph targets, for the vertices of `mesh`.
    pub attributes: Vec<Attribute>,
}

impl AlphaPrimitive {
    pub(crate) fn occurrence_count(&self) -> usize {
        self.occurrences.len()
    }
}

impl GltfDocument {
    /// Omits, with a warning, each primitive whose geometry must stay as it is.
    pub(crate) fn read_alpha_primitives(
        &mut self,
        loader: &mut Loader,
        path: &Path,
    ) -> Result<Vec<AlphaPrimitive>> {
        let mut warnings = BTreeSet::new();
        let primitives = self.read_data(|data| {
            let groups = self.group_alpha_primitives(data)?;
            let materials = self.convert_materials(loader, path, data, &groups)?;
            let mut primitives = Vec::new();
            for (primitive, occurrences) in groups {
                let mesh_index = occurrences[0].0;
                let keys = list_material_keys(data.root, primitive);
                let lacks_texture = |key: &MaterialKey| {
                    materials[key].color_map.is_none() && has_color_texture(&data.root.materials[key.index])
                };
                let texture_cause =
                    keys.iter().any(lacks_texture).then(|| "its base color texture cannot be read".into());
                if let Some(cause) =
                    texture_cause.or_else(|| self.find_unsupported_feature(data.root, &occurrences))
                {
                    warnings
                        .insert(format!("a primitive of mesh {mesh_index} is not trimmed, because {cause}"));
                    continue;
                }
                let (mesh, attributes) =
                    read_geometry(data, primitive).map_err(add_context(format!("mesh {mesh_index}")))?;
                let materials = keys.iter().map(|key| materials[key].clone()).collect();
                primitives.push(AlphaPrimitive { occurrences, mesh, materials, attributes });
            }
            Ok(primitives)
        })?;
        warnings.into_iter().for_each(|message| self.add_warning(Diagnostic::warning(message)));
        Ok(primitives)
    }

    /// The number of triangles in the meshes that nodes use. An instanced mesh counts once.
    pub(crate) fn count_triangles(&self) -> u64 {
        let (meshes, nodes) = (get_items(&self.json["meshes"]), get_items(&self.json["nodes"]));
        let used_meshes = BTreeSet::from_iter(nodes.iter().filter_map(|node| to_index(&node["mesh"])));
        let count_in_primitive = |primitive: &Value| {
            let accessor =
                to_index(&primitive["indices"]).or(to_index(&primitive["attributes"]["POSITION"]))?;
            let count = to_index(&self.json["accessors"][accessor]["count"])? as u64;
            match to_index(&primitive["mode"]) {
                None | Some(4) => Some(count / 3),
                Some(5 | 6) => count.checked_sub(2),
                _ => None,
            }
        };
        let meshes =
            meshes.iter().enumerate().filter(|(index, _)| nodes.is_empty() || used_meshes.contains(index));
        meshes
            .flat_map(|(_, mesh)| get_items(&mesh["primitives"]))
            .filter_map(count_in_primitive)
            .fold(0, u64::saturating_add)
    }

    fn group_alpha_primitives<'a>(
        &self,
        data: &BufferData<'a>,
    ) -> Result<Vec<(&'a Primitive, Vec<PrimitiveIndex>)>> {
        let (mut groups, mut group_indices) = (Vec::<(&Primitive, Vec<_>)>::new(), HashMap::new());
        for (mesh_index, mesh) in data.root.meshes.iter().enumerate() {
            for (index, primitive) in mesh.primitives.iter().enumerate() {
                let material = primitive.material.and_then(|index| data.root.materials.get(index));
                let has_alpha =
                    material.is_some_and(|material| matches!(&*material.alpha_mode, "MASK" | "BLEND"));
                if has_alpha && primitive.has_positions() && primitive.topology().is_none() {
                    let json = &self.json["meshes"][mesh_index]["primitives"][index];
                    let group_index = *group_indices.entry(json).or_insert_with(|| {
                        groups.push((primitive, Vec::new()));
                        groups.len() - 1
                    });
                    groups[group_index].1.push((mesh_index, index));
                }
            }
        }
        let triangle_counts = groups.iter().map(|(primitive, _)| primitive.declared_triangle_count(data));
        limits::TRIANGLES.check(triangle_counts.fold(0, usize::saturating_add))?;
        let value_counts = groups.iter().map(|(primitive, _)| count_attribute_values(data, primitive));
        limits::EXPORTED_VALUES.check(value_counts.fold(0, usize::saturating_add))?;
        Ok(groups)
    }

    fn convert_materials(
        &self,
        loader: &mut Loader,
        path: &Path,
        data: &BufferData,
        groups: &[(&Primitive, Vec<PrimitiveIndex>)],
    ) -> Result<BTreeMap<MaterialKey, Material>> {
        let keys = groups.iter().flat_map(|(primitive, _)| list_material_keys(data.root, primitive));
        let keys = Vec::from_iter(BTreeSet::from_iter(keys));
        let animations = self.read_animations(data)?;
        let materials = material::convert_materials(loader, path, data, &keys, &animations)?;
        Ok(keys.into_iter().zip(materials).collect())
    }

    pub(super) fn read_animations(&self, data: &BufferData) -> Result<animations::Animations> {
        let source_json = SourceJson::parse(data.root, Path::new(""), self.json.to_string().as_bytes())?;
        animations::read_animations(data, &source_json, &mut Vec::new())
    }

    /// Returns the reason that the primitive's vertices cannot be replaced.
    fn find_unsupported_feature(&self, root: &Root, occurrences: &[PrimitiveIndex]) -> Option<String> {
        let has_extension = |&name: &&str| {
            occurrences.iter().any(|&(mesh_index, index)| {
                let mesh = &self.json["meshes"][mesh_index];
                [mesh, &mesh["primitives"][index]].iter().any(|object| !object["extensions"][name].is_null())
            })
        };
        if let Some(name) = TOPOLOGY_EXTENSIONS.into_iter().find(has_extension) {
            return Some(format!("{name} refers to its vertices"));
        }
        let primitive = &root.meshes[occurrences[0].0].primitives[occurrences[0].1];
        let mut morphed_semantics = primitive.targets.iter().flat_map(|target| target.keys());
        if let Some(semantic) =
            morphed_semantics.find(|semantic| semantic.starts_with("TEXCOORD_") || *semantic == "COLOR_0")
        {
            return Some(format!("a morph target changes its {semantic}"));
        }
        let is_matrix = |index: usize| {
            root.accessors.get(index).is_some_and(|accessor| accessor.r#type.starts_with("MAT"))
        };
        let (semantic, _) = primitive.attributes.iter().find(|&(_, &index)| is_matrix(index))?;
        Some(format!("its attribute {semantic} is a matrix"))
    }
}

/// An upper bound on what [`read_geometry`] allocates, from the JSON alone.
fn count_attribute_values(data: &BufferData, primitive: &Primitive) -> usize {
    let vertex_count =
        data.root.accessors.get(primitive.attributes["POSITION"]).map_or(0, |accessor| accessor.count);
    let attribute_sets = primitive.targets.iter().chain([&primitive.attributes]);
    let corner_count = primitive.declared_triangle_count(data).saturating_mul(3);
    vertex_count.min(corner_count).saturating_mul(attribute_sets.map(BTreeMap::len).sum())
}

fn list_material_keys(root: &Root, primitive: &Primitive) -> Vec<MaterialKey> {
    let key = MaterialKey::from_primitive(root, primitive);
    let variant_keys = variants::get_mappings(root, key.mapping_list)
        .iter()
        .map(|mapping| MaterialKey { index: mapping.material, ..key });
    [key].into_iter().chain(variant_keys).collect()
}

fn has_color_texture(material: &schema::Material) -> bool {
    match &material.extensions.specular_glossiness {
        Some(extension) => extension.diffuse_texture.is_some(),
        None => material.pbr_metallic_roughness.base_color_texture.is_some(),
    }
}

fn read_geometry(data: &BufferData, primitive: &Primitive) -> Result<(Mesh, Vec<Attribute>)> {
    let (vertices, mut mesh, _) = read_bind_mesh(data, primitive)?;
    remove_non_finite_triangles(&mut mesh);
    let base_attributes = primitive.attributes.iter().map(|entry| (None, entry));
    let targets = primitive.targets.iter().enumerate();
    let displacements =
        targets.flat_map(|(index, target)| target.iter().map(move |entry| (Some(index), entry)));
    let mut attributes = base_attributes
        .chain(displacements)
        .map(|(morph_target, (semantic, &accessor))| {
            read_attribute(data.root, &vertices, semantic, morph_target, accessor)
        })
        .collect::<Result<Vec<_>>>()?;
    // Tangents that an engine generates from the new triangles would differ from those of the source.
    if !mesh.tangents.is_empty() {
        attributes.retain(|attribute| attribute.semantic != "TANGENT" || attribute.morph_target.is_some());
        attributes.push(Attribute::from_floats("TANGENT", 4, mesh.tangents.iter().copied()));
    }
    Ok((mesh, attributes))
}

/// Quantized geometry becomes floats, because new vertices lie between the quantization steps.
fn read_attribute(
    root: &Root,
    vertices: &VertexReader,
    semantic: &str,
    morph_target: Option<usize>,
    accessor_index: usize,
) -> Result<Attribute> {
    let values = match morph_target {
        Some(_) => vertices.read_displacements(accessor_index)?,
        None => vertices.read_attribute(semantic, |value| value)?,
    };
    let accessor = get_checked(&root.accessors, accessor_index, "accessor")?;
    let type_index = ELEMENT_TYPES.iter().position(|&name| name == accessor.r#type);
    let type_error = || {
        to_diagnostic(format!("{semantic} has the type {}, expected a scalar or a vector", accessor.r#type))
    };
    let is_geometric =
        matches!(semantic, "POSITION" | "NORMAL" | "TANGENT") || semantic.starts_with("TEXCOORD_");
    let format = AttributeFormat {
        component_type: if is_geometric { FLOAT } else { accessor.component_type },
        component_count: type_index.ok_or_else(type_error)? + 1,
        normalized: accessor.normalized && !is_geometric,
    };
    Ok(Attribute { semantic: semantic.into(), morph_target, format, values })
}
