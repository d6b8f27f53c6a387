//! Writes the material properties that the OBJ, PLY and STL readers set.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use glam::Affine2;
use serde_json::{Value, json};

use super::GltfDocument;
use super::edits::write_alpha_mode;
use super::images::{JPEG_MIME_TYPE, PNG_MIME_TYPE, detect_mime_type, encode_png};
use super::json::{iter_members, push_item};
use crate::formats::model::Result;
use crate::formats::{Loader, has_image_extension};
use crate::scene::{
    AlphaMode, Material, MetallicRoughness, Scene, Surface, Texture, TextureBinding, WrapMode,
};

/// Writes each material, texture and image once.
pub(super) struct MaterialWriter<'a> {
    model: &'a Scene,
    /// The materials of the parts that have vertex colors with an alpha below 1.
    vertex_alpha_materials: BTreeSet<usize>,
    /// The name, MIME type and bytes of each texture that is an unmodified PNG or JPEG file.
    source_files: HashMap<*const Texture, (String, &'static str, Vec<u8>)>,
    material_indices: HashMap<usize, usize>,
    image_indices: HashMap<*const Texture, usize>,
    texture_indices: HashMap<(usize, [WrapMode; 2]), usize>,
}

impl<'a> MaterialWriter<'a> {
    pub(super) fn new(loader: &mut Loader, model: &'a Scene) -> Self {
        let mut source_files = HashMap::new();
        for path in loader.files.clone().into_iter().filter(|path| has_image_extension(path)) {
            let Ok(bytes) = loader.read_bytes(&path) else { continue };
            let Some(mime_type @ (PNG_MIME_TYPE | JPEG_MIME_TYPE)) = detect_mime_type(&bytes) else {
                continue;
            };
            let name = crate::formats::paths::get_file_stem(&path);
            for texture in loader.find_decoded_textures(&bytes) {
                source_files.insert(Arc::as_ptr(&texture), (name.clone(), mime_type, bytes.clone()));
            }
        }
        let parts = model.geometries.iter().flat_map(|geometry| &geometry.parts);
        let vertex_alpha_parts = parts.filter(|part| part.shape.compute_alpha_range().0 < 1.0);
        Self {
            model,
            vertex_alpha_materials: vertex_alpha_parts.map(|part| part.material).collect(),
            source_files,
            material_indices: HashMap::new(),
            image_indices: HashMap::new(),
            texture_indices: HashMap::new(),
        }
    }

    /// Returns the glTF index of `Scene::materials[index]`.
    pub(super) fn write_material(&mut self, document: &mut GltfDocument, index: usize) -> Result<usize> {
        if let Some(&written_index) = self.material_indices.get(&index) {
            return Ok(written_index);
        }
        let material = &self.model.materials[index];
        let default_surface = MetallicRoughness::default();
        let surface = match &material.surface {
            Surface::MetallicRoughness(surface) => surface,
            Surface::BlinnPhong(_) => &default_surface,
        };
        let mut json = convert_factors(material, surface);
        iter_members(&json["extensions"]).for_each(|(name, _)| document.declare_extension(name));
        let has_alpha = material.alpha < 1.0
            || material.alpha_map().is_some()
            || self.vertex_alpha_materials.contains(&index);
        write_alpha_mode(&mut json, if has_alpha { material.alpha_mode } else { AlphaMode::Opaque });
        for (key, binding) in [
            ("baseColorTexture", &material.color_map),
            ("metallicRoughnessTexture", &surface.metallic_roughness_map),
        ] {
            if let Some(binding) = binding {
                json["pbrMetallicRoughness"][key] = self.write_texture_info(document, binding)?;
            }
        }
        if let Some(binding) = &surface.emission_map {
            json["emissiveTexture"] = self.write_texture_info(document, binding)?;
        }
        if let Some(binding) = &surface.normal_map {
            json["normalTexture"] = self.write_texture_info(document, binding)?;
            json["normalTexture"]["scale"] = surface.normal_scale.into();
        }
        Ok(*self.material_indices.entry(index).or_insert(push_item(&mut document.json["materials"], json)))
    }

    fn write_texture_info(&mut self, document: &mut GltfDocument, binding: &TextureBinding) -> Result<Value> {
        let source = self.write_image(document, &binding.texture)?;
        let index = *self.texture_indices.entry((source, binding.wrap)).or_insert_with(|| {
            let [wrap_s, wrap_t] = binding.wrap.map(|mode| match mode {
                WrapMode::Repeat => 10497,
                WrapMode::Clamp => 33071,
                WrapMode::Mirror => 33648,
            });
            let sampler =
                push_item(&mut document.json["samplers"], json!({"wrapS": wrap_s, "wrapT": wrap_t}));
            push_item(&mut document.json["textures"], json!({"source": source, "sampler": sampler}))
        });
        let mut info = json!({"index": index});
        if binding.texture_from_uv != Affine2::IDENTITY {
            // MTL has no texture rotation.
            let Affine2 { matrix2, translation } = binding.texture_from_uv;
            let transform = json!({"offset": translation, "scale": [matrix2.x_axis.x, matrix2.y_axis.y]});
            info["extensions"] = json!({"KHR_texture_transform": transform});
            document.declare_extension("KHR_texture_transform");
        }
        Ok(info)
    }

    fn write_image(&mut self, document: &mut GltfDocument, texture: &Arc<Texture>) -> Result<usize> {
        let key = Arc::as_ptr(texture);
        if let Some(&index) = self.image_indices.get(&key) {
            return Ok(index);
        }
        let (mut image, bytes) = match self.source_files.remove(&key) {
            Some((name, mime_type, bytes)) => (json!({"name": name, "mimeType": mime_type}), bytes),
            None => (json!({"mimeType": PNG_MIME_TYPE}), encode_png(texture.image())?),
        };
        image["bufferView"] = document.add_view(json!({}), bytes).into();
        Ok(*self.image_indices.entry(key).or_insert(push_item(&mut document.json["images"], image)))
    }
}

fn convert_factors(material: &Material, surface: &MetallicRoughness) -> Value {
    let emissive_strength = surface.emission.max_element().max(1.0);
    let mut json = json!({
        "name": material.name,
        // The boundary of a volume is visible from both sides anyway.
        "doubleSided": material.double_sided && surface.absorption.is_none(),
        "emissiveFactor": surface.emission / emissive_strength,
        "pbrMetallicRoughness": {
            "baseColorFactor": material.color.extend(material.alpha),
            "metallicFactor": surface.metallic,
            "roughnessFactor": surface.roughness,
        },
    });
    let extensions = [
        ("KHR_materials_emissive_strength", "emissiveStrength", emissive_strength, 1.0),
        ("KHR_materials_transmission", "transmissionFactor", surface.transmission, 0.0),
        ("KHR_materials_ior", "ior", surface.ior, 1.5),
        // Any thickness makes the mesh the boundary of a volume.
        ("KHR_materials_volume", "thicknessFactor", f32::from(surface.absorption.is_some()), 0.0),
    ];
    for (name, key, value, default) in extensions {
        if value != default {
            json["extensions"][name][key] = value.into();
        }
    }
    json
}
