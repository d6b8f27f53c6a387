//! The flags and enumerations of the packed scene, which are emitted into WGSL.

use super::opacity::OpacityState;
use crate::gpu_layout::shared_constants;
use crate::scene::{GridShape, Material, MaterialKind, PatternKind, WrapMode};

shared_constants! {
    PACKING_CONSTANTS: u32 {
        /// An absent index or offset.
        NONE = u32::MAX,

        /// `Primitive::flags` holds the shape kind, then four flags that traversal reads without loading the
        /// material, then the part index.
        SHAPE_KIND_MASK = 0xf,
        SINGLE_SIDED = 1 << 4,
        /// Coverage must be evaluated at each hit.
        NON_OPAQUE = 1 << 5,
        TRANSMISSIVE = 1 << 6,
        NO_SHADOW = 1 << 7,
        PART_SHIFT = 8,
        /// The kinds from here on are points and lines.
        FIRST_SWEPT_SHAPE_KIND = 4,

        /// `Primitive::alpha_record` holds an offset, then the base-2 logarithm of the micromap's resolution.
        MICROMAP_SIZE_SHIFT = 29,
        /// In words.
        ALPHA_RECORD_SIZE = 10,
        /// Set in `Instance::subtree` if it is the index of a primitive instead of a node.
        TLAS_LEAF_IS_PRIMITIVE = 1 << 31,

        /// Set in the record index of an emitter node's child if it is an emitter.
        EMITTER_LEAF_FLAG = 1 << 31,
        /// Set in an emitter's flags if its emission has a texture, or its coverage may be below 1.
        EMITTER_TEXTURED_FLAG = NON_OPAQUE,

        /// Texture slots, which index `scene::Material::texture_bindings`.
        COLOR_TEXTURE = 0,
        METALLIC_ROUGHNESS_TEXTURE = 1,
        NORMAL_TEXTURE = 2,
        SECOND_NORMAL_TEXTURE = 3,
        OCCLUSION_TEXTURE = 4,
        EMISSION_TEXTURE = 5,
        TRANSMISSION_TEXTURE = 6,
        SPECULAR_TEXTURE = 7,
        SPECULAR_COLOR_TEXTURE = 8,
        CLEARCOAT_TEXTURE = 9,
        CLEARCOAT_ROUGHNESS_TEXTURE = 10,
        CLEARCOAT_NORMAL_TEXTURE = 11,
        SHEEN_COLOR_TEXTURE = 12,
        SHEEN_ROUGHNESS_TEXTURE = 13,
        ANISOTROPY_TEXTURE = 14,
        IRIDESCENCE_TEXTURE = 15,
        IRIDESCENCE_THICKNESS_TEXTURE = 16,
        DIFFUSE_TRANSMISSION_TEXTURE = 17,
        DIFFUSE_TRANSMISSION_COLOR_TEXTURE = 18,
        TEXTURE_SLOT_COUNT = Material::TEXTURE_SLOT_NAMES.len() as u32,
        SRGB_TEXTURE_SLOTS = 1 << COLOR_TEXTURE
            | 1 << EMISSION_TEXTURE
            | 1 << SPECULAR_COLOR_TEXTURE
            | 1 << SHEEN_COLOR_TEXTURE
            | 1 << DIFFUSE_TRANSMISSION_COLOR_TEXTURE,

        MODEL_BLINN_PHONG = 0,
        MODEL_METALLIC_ROUGHNESS = 1,
        /// The last two models are not lit. Only `MODEL_UNLIT` bypasses tone mapping.
        MODEL_UNLIT = 2,
        MODEL_UNLIT_RADIANCE = 3,

        PATTERN_CHECKER = PatternKind::Checker as u32,
        PATTERN_MARBLE = PatternKind::Marble as u32,
        PATTERN_WOOD = PatternKind::Wood as u32,
        PATTERN_NONE = NONE,

        /// The least mean number of intervals per entry of a guide table; see `environment_maps.rs`.
        ENVIRONMENT_INTERVALS_PER_GUIDE = 4,

        WRAP_REPEAT = WrapMode::Repeat as u32,
        WRAP_CLAMP = WrapMode::Clamp as u32,
        WRAP_MIRROR = WrapMode::Mirror as u32,

        /// `Texture::filter_flags`: the choices that take the nearest sample instead of interpolating.
        NEAREST_WHEN_MAGNIFIED = 1,
        NEAREST_WHEN_MINIFIED = 2,
        NEAREST_MIP_LEVEL = 4,

        OPACITY_TRANSPARENT = OpacityState::Transparent as u32,
        OPACITY_OPAQUE = OpacityState::Opaque as u32,
        OPACITY_UNKNOWN = OpacityState::Unknown as u32,

        MIRROR_MATERIAL = GridShape::MIRROR_MATERIAL as u32,
        GLASS_MATERIAL = GridShape::GLASS_MATERIAL as u32,
        MATERIAL_KIND_OPAQUE = MaterialKind::Opaque as u32,
        MATERIAL_KIND_CUTOUT = MaterialKind::Cutout as u32,
        MATERIAL_KIND_EMISSIVE = MaterialKind::Emissive as u32,
        MATERIAL_KIND_COUNT = MaterialKind::ALL.len() as u32,
    }
}
