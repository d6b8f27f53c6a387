//! The glTF 2.0 JSON properties that affect rendering, named as in the specification. Indices are not
//! validated during parsing; [`get_checked`] validates them on use.

use std::collections::BTreeMap;

use glam::{DVec3, DVec4, Vec2, Vec3, Vec4};
use serde::Deserialize;

use crate::formats::Diagnostic;
use crate::formats::model::Result;

/// Declares structs whose fields are all optional in the JSON.
macro_rules! gltf_objects {
    ($(struct $name:ident { $($(#[$attribute:meta])* $field:ident: $field_type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(crate) struct $name { $($(#[$attribute])* pub $field: $field_type,)* }
    )*};
}

/// Accessor indices by semantic, such as `POSITION`.
pub(crate) type Attributes = BTreeMap<String, usize>;

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
pub(crate) struct VariantMapping {
    pub material: usize,
    pub variants: Vec<usize>,
}

pub(crate) fn get_checked<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    let range_error =
        || Diagnostic::error(format!("{kind} {index} is out of range: the file has {}", list.len()));
    list.get(index).ok_or_else(range_error)
}

// Structure
gltf_objects! {
    struct Root {
        asset: Asset,
        extensions_used: Vec<String>,
        extensions_required: Vec<String>,
        scene: Option<usize>,
        scenes: Vec<Scene>,
        nodes: Vec<Node>,
        meshes: Vec<Mesh>,
        skins: Vec<Skin>,
        cameras: Vec<Camera>,
        animations: Vec<Animation>,
        materials: Vec<Material>,
        textures: Vec<Texture>,
        samplers: Vec<Sampler>,
        images: Vec<Image>,
        accessors: Vec<Accessor>,
        buffer_views: Vec<BufferView>,
        buffers: Vec<Buffer>,
        extensions: RootExtensions,
        #[serde(skip)] mapping_lists: Vec<Vec<VariantMapping>>,
    }
    struct Asset { version: String, min_version: Option<String>, }
    struct RootExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: Lights,
        #[serde(rename = "CESIUM_RTC")] rtc: RelativeToCenter,
        #[serde(rename = "KHR_materials_variants")] variants: Variants,
    }
    struct Variants { variants: Vec<Variant>, mappings: Vec<VariantMapping>, }
    struct Variant { name: String, }
    struct RelativeToCenter { center: DVec3, }
    struct Lights { lights: Vec<Light>, }
    struct Scene { nodes: Vec<usize>, }
    struct Node {
        name: Option<String>,
        children: Vec<usize>,
        matrix: Option<[f64; 16]>,
        translation: DVec3,
        rotation: Option<DVec4>,
        scale: Option<Vec3>,
        mesh: Option<usize>,
        skin: Option<usize>,
        camera: Option<usize>,
        weights: Vec<f32>,
        extensions: NodeExtensions,
    }
    struct NodeExtensions {
        #[serde(rename = "KHR_lights_punctual")] punctual: NodeLight,
        #[serde(rename = "KHR_node_visibility")] visibility: Visibility,
        #[serde(rename = "EXT_mesh_gpu_instancing")] instancing: Instancing,
    }
    struct NodeLight { light: Option<usize>, }
    struct Visibility { visible: Option<bool>, }
    struct Instancing { attributes: Attributes, }
    struct Mesh { name: Option<String>, primitives: Vec<Primitive>, weights: Vec<f32>, }
    struct Primitive {
        attributes: Attributes,
        indices: Option<usize>,
        material: Option<usize>,
        mode: Option<u32>,
        targets: Vec<Attributes>,
        extensions: PrimitiveExtensions,
        #[serde(skip)] mapping_list: Option<usize>,
    }
    struct PrimitiveExtensions {
        #[serde(rename = "KHR_draco_mesh_compression")] draco: Option<serde_json::Value>,
        #[serde(rename = "KHR_materials_variants")] variants: Variants,
    }
    struct Skin { joints: Vec<usize>, inverse_bind_matrices: Option<usize>, }
    struct Camera {
        name: Option<String>,
        perspective: Option<CameraProjection>,
        orthographic: Option<CameraProjection>,
    }
    struct CameraProjection { yfov: f32, ymag: f32, znear: f32, zfar: Option<f32>, }
    struct Light {
        name: Option<String>,
        r#type: String,
        color: Option<Vec3>,
        intensity: Option<f32>,
        range: Option<f32>,
        spot: Spot,
    }
    struct Spot { inner_cone_angle: f32, outer_cone_angle: Option<f32>, }
    struct Animation { name: Option<String>, channels: Vec<Channel>, samplers: Vec<AnimationSampler>, }
    struct Channel { sampler: usize, target: Target, }
    struct Target { node: Option<usize>, path: String, extensions: TargetExtensions, }
    struct TargetExtensions { #[serde(rename = "KHR_animation_pointer")] pointer: AnimationPointer, }
    struct AnimationPointer { pointer: String, }
    struct AnimationSampler { input: usize, output: usize, interpolation: String, }
}

// Materials
gltf_objects! {
    struct Material {
        name: Option<String>,
        pbr_metallic_roughness: MetallicRoughness,
        normal_texture: Option<TextureInfo>,
        occlusion_texture: Option<TextureInfo>,
        emissive_texture: Option<TextureInfo>,
        emissive_factor: Vec3,
        alpha_mode: String,
        alpha_cutoff: Option<f32>,
        double_sided: bool,
        extensions: MaterialExtensions,
    }
    struct MetallicRoughness {
        base_color_factor: Option<Vec4>,
        base_color_texture: Option<TextureInfo>,
        metallic_factor: Option<f32>,
        roughness_factor: Option<f32>,
        metallic_roughness_texture: Option<TextureInfo>,
    }
    struct MaterialExtensions {
        #[serde(rename = "KHR_materials_unlit")] unlit: Option<serde::de::IgnoredAny>,
        #[serde(rename = "KHR_materials_emissive_strength")] emissive_strength: ExtensionParameters,
        #[serde(rename = "KHR_materials_specular")] specular: Specular,
        #[serde(rename = "KHR_materials_clearcoat")] clearcoat: Clearcoat,
        #[serde(rename = "KHR_materials_sheen")] sheen: Sheen,
        #[serde(rename = "KHR_materials_anisotropy")] anisotropy: Anisotropy,
        #[serde(rename = "KHR_materials_iridescence")] iridescence: Iridescence,
        #[serde(rename = "KHR_materials_dispersion")] dispersion: Dispersion,
        #[serde(rename = "KHR_materials_diffuse_transmission")] diffuse_transmission: DiffuseTransmission,
        #[serde(rename = "KHR_materials_ior")] ior: ExtensionParameters,
        #[serde(rename = "KHR_materials_transmission")] transmission: ExtensionParameters,
        #[serde(rename = "KHR_materials_volume")] volume: ExtensionParameters,
        #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
        specular_glossiness: Option<SpecularGlossiness>,
    }
    struct ExtensionParameters {
        emissive_strength: Option<f32>,
        ior: Option<f32>,
        transmission_factor: f32,
        transmission_texture: Option<TextureInfo>,
        thickness_factor: f32,
        attenuation_distance: Option<f32>,
        attenuation_color: Option<Vec3>,
    }
    struct Specular {
        specular_factor: Option<f32>,
        specular_texture: Option<TextureInfo>,
        specular_color_factor: Option<Vec3>,
        specular_color_texture: Option<TextureInfo>,
    }
    struct Clearcoat {
        clearcoat_factor: f32,
        clearcoat_texture: Option<TextureInfo>,
        clearcoat_roughness_factor: f32,
        clearcoat_roughness_texture: Option<TextureInfo>,
        clearcoat_normal_texture: Option<TextureInfo>,
    }
    struct Sheen {
        sheen_color_factor: Vec3,
        sheen_color_texture: Option<TextureInfo>,
        sheen_roughness_factor: f32,
        sheen_roughness_texture: Option<TextureInfo>,
    }
    struct Anisotropy {
        anisotropy_strength: f32,
        anisotropy_rotation: f32,
        anisotropy_texture: Option<TextureInfo>,
    }
    struct Iridescence {
        iridescence_factor: f32,
        iridescence_texture: Option<TextureInfo>,
        iridescence_ior: Option<f32>,
        iridescence_thickness_minimum: Option<f32>,
        iridescence_thickness_maximum: Option<f32>,
        iridescence_thickness_texture: Option<TextureInfo>,
    }
    struct Dispersion { dispersion: f32, }
    struct DiffuseTransmission {
        diffuse_transmission_factor: f32,
        diffuse_transmission_texture: Option<TextureInfo>,
        diffuse_transmission_color_factor: Option<Vec3>,
        diffuse_transmission_color_texture: Option<TextureInfo>,
    }
    struct SpecularGlossiness {
        diffuse_factor: Option<Vec4>,
        diffuse_texture: Option<TextureInfo>,
        specular_factor: Option<Vec3>,
        glossiness_factor: Option<f32>,
        specular_glossiness_texture: Option<TextureInfo>,
    }
    struct TextureInfo {
        index: usize,
        tex_coord: usize,
        scale: Option<f32>,
        strength: Option<f32>,
        extensions: TextureInfoExtensions,
    }
    struct TextureInfoExtensions { #[serde(rename = "KHR_texture_transform")] transform: TextureTransform, }
    struct TextureTransform { offset: Vec2, rotation: f32, scale: Option<Vec2>, tex_coord: Option<usize>, }
    struct Texture { sampler: Option<usize>, source: Option<usize>, extensions: BTreeMap<String, TextureSource>, }
    struct TextureSource { source: Option<usize>, }
    struct Sampler { mag_filter: u32, min_filter: u32, wrap_s: u32, wrap_t: u32, }
    struct Image { name: Option<String>, uri: Option<String>, buffer_view: Option<usize>, }
}

// Binary data
gltf_objects! {
    struct Accessor {
        buffer_view: Option<usize>,
        byte_offset: usize,
        component_type: u32,
        normalized: bool,
        count: usize,
        r#type: String,
        sparse: Option<Sparse>,
        min: Option<Vec<Option<f64>>>,
        max: Option<Vec<Option<f64>>>,
    }
    struct Sparse { count: usize, indices: SparseSection, values: SparseSection, }
    struct SparseSection { buffer_view: usize, byte_offset: usize, component_type: u32, }
    struct BufferView {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        extensions: BufferViewExtensions,
    }
    struct BufferViewExtensions {
        #[serde(rename = "EXT_meshopt_compression", alias = "KHR_meshopt_compression")] meshopt: Option<Meshopt>,
    }
    struct Meshopt {
        buffer: usize,
        byte_offset: usize,
        byte_length: usize,
        byte_stride: usize,
        count: usize,
        mode: String,
        filter: Option<String>,
    }
    struct Buffer { uri: Option<String>, byte_length: usize, }
}
