//! Converts a model that was read from an OBJ, PLY or STL file to glTF.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use glam::{DMat4, Mat3};
use serde_json::{Value, json};

use super::json::push_item;
use super::materials::MaterialWriter;
use super::{Attribute, GltfDocument, PrimitiveData};
use crate::formats::model::Result;
use crate::formats::{Diagnostic, Loader, get_extension};
use crate::scene::{Mesh, Part, Scene, Shape, Topology};

/// The texture statements of MTL that the reader does not convert.
const IGNORED_MTL_KEYWORDS: [&str; 7] = ["decal", "disp", "map_ka", "map_ks", "map_ns", "map_ps", "refl"];

impl GltfDocument {
    /// `loader` must have read `model`, whose instances have no transform. Each object becomes a node with one mesh.
    pub(crate) fn from_model(loader: &mut Loader, model: &Scene, gltf_from_model: Mat3) -> Result<Self> {
        let generator = concat!("rayscope ", env!("CARGO_PKG_VERSION"));
        let json = json!({"asset": {"version": "2.0", "generator": generator}, "scene": 0, "scenes": [{}]});
        let mut document = Self { json, ..Self::default() };
        let mut parts_by_object = BTreeMap::<usize, Vec<&Part>>::new();
        for part in model.instances.iter().flat_map(|instance| &model.geometries[instance.geometry].parts) {
            parts_by_object.entry(part.object).or_default().push(part);
        }
        let mut materials = MaterialWriter::new(loader, model);
        let translation = gltf_from_model.as_dmat3() * model.origin;
        let matrix = DMat4::from_translation(translation) * DMat4::from_mat3(gltf_from_model.as_dmat3());
        for (object, parts) in parts_by_object {
            let mut primitives = Vec::new();
            for part in parts {
                let Some(mut primitive) = document.write_shape(&part.shape, model, part.material) else {
                    continue;
                };
                primitive["material"] = materials.write_material(&mut document, part.material)?.into();
                primitives.push(primitive);
            }
            let name = &model.objects[object].name;
            let mesh =
                push_item(&mut document.json["meshes"], json!({"name": name, "primitives": primitives}));
            let mut node = json!({"name": name, "mesh": mesh});
            if matrix != DMat4::IDENTITY {
                node["matrix"] = json!(matrix.to_cols_array());
            }
            let node = push_item(&mut document.json["nodes"], node);
            push_item(&mut document.json["scenes"][0]["nodes"], node.into());
        }
        document.warn_ignored_maps(loader);
        Ok(document)
    }

    fn write_shape(&mut self, shape: &Shape, model: &Scene, material: usize) -> Option<Value> {
        let (mut primitive, mesh, indices) = match shape.as_swept_spheres() {
            Some(shape) => {
                let mode = if shape.topology() == Topology::Points { 0 } else { 1 };
                (json!({"mode": mode}), shape.vertices(), shape.indices())
            }
            None => (json!({}), shape.as_mesh()?, shape.as_mesh()?.triangles.as_flattened()),
        };
        let has_textures = model.materials[material].texture_bindings().iter().any(Option::is_some);
        let mut data =
            PrimitiveData { attributes: collect_attributes(mesh, has_textures), indices: indices.to_vec() };
        if shape.as_mesh().is_some() {
            data.replace_zero_normals();
        }
        self.write_geometry(&mut primitive, data);
        Some(primitive)
    }

    fn warn_ignored_maps(&mut self, loader: &mut Loader) {
        let is_library = |path: &PathBuf| get_extension(path) == "mtl";
        for path in loader.files.clone().into_iter().filter(is_library) {
            let Ok(text) = loader.read_text(&path) else { continue };
            let keywords = text.content.lines().filter_map(|line| line.split_whitespace().next());
            let ignored = BTreeSet::from_iter(
                keywords.filter(|keyword| IGNORED_MTL_KEYWORDS.contains(&&*keyword.to_lowercase())),
            );
            if !ignored.is_empty() {
                let message = format!(
                    "the textures of these statements are not exported: {}",
                    Vec::from_iter(ignored).join(", ")
                );
                self.add_warning(Diagnostic::warning(message).with_file(&path));
            }
        }
    }
}

fn collect_attributes(mesh: &Mesh, has_textures: bool) -> Vec<Attribute> {
    let has_normals = mesh.normals.iter().any(|normal| normal.try_normalize().is_some());
    // glTF requires UV coordinates for a texture.
    let uv_count = if has_textures { mesh.positions.len() } else { mesh.uvs[0].len() };
    let uvs = (0..uv_count).map(|vertex| mesh.uvs[0].get(vertex).copied().unwrap_or_default());
    let attributes = [
        Attribute::from_floats("POSITION", 3, mesh.positions.iter().map(|position| position.extend(0.0))),
        Attribute::from_floats(
            "NORMAL",
            3,
            mesh.normals.iter().filter(|_| has_normals).map(|normal| normal.extend(0.0)),
        ),
        Attribute::from_floats("TANGENT", 4, mesh.tangents.iter().filter(|_| has_normals).copied()),
        Attribute::from_floats("TEXCOORD_0", 2, uvs.map(|uv| uv.extend(0.0).extend(0.0))),
        Attribute::from_floats("COLOR_0", 4, mesh.colors.iter().copied()),
    ];
    attributes.into_iter().filter(|attribute| !attribute.values.is_empty()).collect()
}
