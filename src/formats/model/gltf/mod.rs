//! glTF 2.0, as `.gltf`, `.glb` or `.vrm`. A mesh becomes a geometry, and a node an instance of it.

mod accessor;
mod animations;
mod buffers;
mod cameras_lights;
mod container;
mod deform;
mod hierarchy;
mod keyframes;
mod material;
mod material_animation;
mod material_extensions;
mod names;
mod nodes;
mod pointers;
mod primitive;
mod schema;
mod specular_glossiness;
mod tangents;
mod textures;
mod transforms;
mod variants;
pub(crate) mod writer;

use std::path::Path;
use std::sync::Arc;

use super::{Result, ensure};
use crate::formats::{Diagnostic, Loader, SourceText, limits};
use crate::scene::Scene;
use buffers::BufferData;
use pointers::SourceJson;
use schema::{Node, Root};

/// Extensions that are implemented, or that contain only metadata.
const SUPPORTED_EXTENSIONS: &[&str] = &[
    "CESIUM_RTC",
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    // These two only enable the events of `KHR_interactivity`.
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_node_visibility",
    "KHR_texture_basisu",
    "KHR_texture_transform",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "VRM",
    "VRMC_springBone",
    "VRMC_vrm",
];

/// Implemented only by the fallback that it specifies, a point cloud.
const SPLATTING: &str = "KHR_gaussian_splatting";

pub(crate) fn read_scene(loader: &mut Loader, path: &Path, bytes: Vec<u8>) -> Result<Scene> {
    let (json, binary_chunk) = container::split_chunks(&bytes)?;
    let mut root = container::parse_json(&SourceText::decode(path, json))?;
    let mut warnings = prepare_root(&mut root)?;
    let data = BufferData::load(loader, path, &root, binary_chunk)?;
    let source_json = SourceJson::parse(&root, path, json)?;
    let mut animations = animations::read_animations(&data, &source_json, &mut warnings)?;
    let (mut scene, sources) = nodes::build_scene(loader, &data, path, &mut animations, &mut warnings)?;
    variants::add_materials(loader, path, &data, &sources.material_keys, &animations, &mut scene)?;
    animations.rig.animated_materials = material_animation::find_animated_materials(&scene);
    if animations.rig.has_effect() {
        Arc::make_mut(&mut scene.animation).add_rig(animations.rig);
    }
    warnings.into_iter().for_each(|warning| loader.warn(Diagnostic::warning(warning).with_file(path)));
    Ok(scene)
}

/// Checks and completes a parsed `root`, and returns the warnings.
fn prepare_root(root: &mut Root) -> Result<Vec<String>> {
    if root.nodes.is_empty() && root.scenes.is_empty() {
        // A mesh library has no nodes, so each mesh is instantiated once.
        root.nodes.extend((0..root.meshes.len()).map(|mesh| Node { mesh: Some(mesh), ..Node::default() }));
        limits::NODES.check(root.nodes.len())?;
    }
    let mut warnings = check_extensions(root)?;
    variants::intern_mappings(root, &mut warnings)?;
    Ok(warnings)
}

/// Returns warnings for unsupported extensions. A required one is an error unless it affects only appearance,
/// because the image is still useful without a material feature, but not without geometry.
fn check_extensions(root: &Root) -> Result<Vec<String>> {
    let is_unknown = |name: &&String| !SUPPORTED_EXTENSIONS.contains(&name.as_str());
    for name in root.extensions_required.iter().filter(is_unknown) {
        let is_appearance_only = ["_materials_", "_texture_", "_lights_", "_technique", "_interactivity"]
            .iter()
            .any(|pattern| name.contains(pattern));
        ensure(is_appearance_only || name == SPLATTING, || {
            format!("the required extension {name} is not supported")
        })?;
    }
    let ignored = root.extensions_used.iter().filter(is_unknown).map(String::as_str);
    let (splatting, ignored): (Vec<&str>, Vec<&str>) = ignored.partition(|&name| name == SPLATTING);
    let warnings = [
        (!ignored.is_empty()).then(|| format!("unsupported extensions are ignored: {}", ignored.join(", "))),
        splatting.first().map(|name| format!("the splats of {name} are drawn as opaque points")),
    ];
    Ok(warnings.into_iter().flatten().collect())
}

/// Returns a function that prefixes an error with `context`, the glTF object that caused it.
fn add_context(context: impl std::fmt::Display) -> impl FnOnce(Diagnostic) -> Diagnostic {
    move |error| Diagnostic::error(format!("{context}: {}", error.format_summary()))
}

/// Wraps an error from a dependency.
fn to_diagnostic(cause: impl ToString) -> Diagnostic {
    Diagnostic::error(cause.to_string())
}
