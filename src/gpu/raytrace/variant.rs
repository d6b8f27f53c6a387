//! The kernel's source for one scene, with the features that the scene lacks compiled out.

use std::collections::BTreeSet;

use super::bsdf_variant::{can_reflect, count_extra_rays};
use super::counters::COUNTER_CONSTANTS;
use super::debug_view;
use super::lanes::MAX_TABLE_OVERFLOW_COUNT;
use crate::frame::denoise::{DENOISE_CONSTANTS, GUIDE_CONSTANTS};
use crate::frame::highlight::HIGHLIGHT_CONSTANTS;
use crate::frame::{FILM_CONSTANTS, FilmPlanes, Integrator, LANE_CONSTANTS, Metric, Settings, Transparency};
use crate::geometry::LightCullingGrid;
use crate::geometry::constants::{
    DEPTH_BIASES, LIGHT_OFFSETS, PATH_CONSTANTS, RAY_CONSTANTS, SECTOR_CONSTANTS, SHADING_CONSTANTS,
    STREAM_IDS,
};
use crate::gpu::commands::{
    OVERFLOW_LANE_TABLE, OVERFLOW_RAY_STACK, OVERFLOW_TRAVERSAL_STACK, STATUS_CONSTANTS,
};
use crate::gpu::grid::TILE_CONSTANTS;
use crate::gpu::shader::{Shader, SourceFile, include_wgsl};
use crate::gpu::{DeviceProfile, record_storage};
use crate::gpu_scene::constants::{COLOR_TEXTURE, NON_OPAQUE, NONE, PACKING_CONSTANTS, TRANSMISSIVE};
use crate::gpu_scene::{EmitterFeatures, GpuScene};
use crate::scene::grid::MIRROR_FRAME_WIDTH;
use crate::scene::{Environment, Material, Shape, Surface, ToneMapping};

const SOURCE_FILES: &[SourceFile] = &include_wgsl![
    "common/status",
    "common/film",
    "common/texture",
    "common/grid_traversal",
    "raytrace/scene",
    "raytrace/record_storage",
    "raytrace/shape",
    "raytrace/shape/grid",
    "raytrace/solid",
    "raytrace/bvh_node",
    "raytrace/traversal",
    "raytrace/node_visits",
    "raytrace/any_hit",
    "raytrace/opacity",
    "raytrace/interaction",
    "raytrace/tangent_frame",
    "raytrace/noise",
    "raytrace/solid_texture",
    "raytrace/fog",
    "raytrace/medium",
    "raytrace/bsdf",
    "raytrace/bsdf/albedo",
    "raytrace/bsdf/build",
    "raytrace/bsdf/fresnel",
    "raytrace/bsdf/ggx",
    "raytrace/bsdf/layers",
    "raytrace/clipping",
    "raytrace/sampler",
    "raytrace/environment",
    "raytrace/lights",
    "raytrace/rectangle_light",
    "raytrace/light_tree",
    "raytrace/sectors",
    "raytrace/ambient",
    "raytrace/specular_paths",
    "raytrace/whitted",
    "raytrace/sobol",
    "raytrace/emitters",
    "raytrace/light_selection",
    "raytrace/light_visibility",
    "raytrace/path",
    "raytrace/guides",
    "raytrace/counters",
    "raytrace/lanes",
    "raytrace/camera",
    "raytrace/background",
    "raytrace/shadow_catcher",
    "raytrace/regeneration",
    "raytrace/main",
    "raytrace/mask",
];

/// In the order of [`Shape::KINDS`].
const SHAPE_FILES: [SourceFile; Shape::KINDS.len()] = include_wgsl![
    "raytrace/shape/triangle",
    "raytrace/shape/sphere",
    "raytrace/shape/cone",
    "raytrace/shape/torus",
    "raytrace/shape/points",
    "raytrace/shape/lines",
    "raytrace/shape/cuboid",
    "raytrace/shape/plane",
    "raytrace/shape/lathe"
];

/// The Morton order in `main.wgsl` assumes 64 lanes.
pub(crate) const WORKGROUP_SIZE: [u32; 2] = [8, 8];

/// Scenes with more alpha-blended primitives than this, such as foliage, collect more hits per traversal. The
/// list of hits takes registers, so a short one is faster where rays seldom fill it.
const MAX_SPARSE_BLENDED_PRIMITIVES: usize = 64;
const SPARSE_BLENDED_HITS: u32 = 2;
const DENSE_BLENDED_HITS: u32 = 8;

/// At 8 bytes per entry and lane, this fills the 16 KiB of workgroup memory that WebGPU guarantees.
const MAX_WORKGROUP_STACK_SIZE: u32 = 32;

/// The capacities of the kernel's stacks. They start small, because large ones are slow, and grow on overflow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct StackSizes {
    pub ray: u32,
    /// In addition to `DeviceProfile::initial_traversal_stack_size`.
    pub extra_traversal: u32,
    /// The lane table does not grow. Instead its tiles shrink.
    pub lane_table_overflow_count: u32,
}

impl Default for StackSizes {
    fn default() -> Self {
        // Debian's Mesa compiles a ray stack of 18 entries in 3 seconds, and one of 62 entries in 37.
        Self { ray: 18, extra_traversal: 0, lane_table_overflow_count: 0 }
    }
}

impl StackSizes {
    /// Enlarges each stack whose bit is set in `overflow_flags`, and returns whether anything changed.
    pub(crate) fn grow_stacks(&mut self, overflow_flags: u32) -> bool {
        let previous = *self;
        if overflow_flags & OVERFLOW_RAY_STACK != 0 {
            self.ray *= 2;
        }
        if overflow_flags & OVERFLOW_TRAVERSAL_STACK != 0 {
            self.extra_traversal = 2 * self.extra_traversal + 4;
        }
        if overflow_flags & OVERFLOW_LANE_TABLE != 0 {
            self.lane_table_overflow_count = MAX_TABLE_OVERFLOW_COUNT.min(self.lane_table_overflow_count + 1);
        }
        *self != previous
    }
}

/// Returns [`NONE`] if there is no maximum depth.
pub(crate) fn resolve_max_depth(gpu_scene: &GpuScene, settings: &Settings) -> u32 {
    settings.max_depth.or(gpu_scene.scene.max_depth).unwrap_or(NONE)
}

pub(crate) fn build_shader(
    gpu_scene: &GpuScene,
    emitters: EmitterFeatures,
    settings: &Settings,
    stack_sizes: StackSizes,
    profile: &DeviceProfile,
) -> Shader {
    let (scene, features, texture_bindings) =
        (&gpu_scene.scene, &gpu_scene.blas_pool.features, &gpu_scene.materials.texture_bindings);
    let restarts_traversal = settings.transparency == Transparency::Restart
        && features.primitive_flags & (NON_OPAQUE | TRANSMISSIVE) != 0;
    let is_debug_view = settings.debug_view.is_some();
    // The wireframe continues rays past transparent hits, and must share its variant with the trimmed views.
    let has_debug_layers = is_debug_view && features.primitive_flags & NON_OPAQUE != 0;
    let has_transmission = features.primitive_flags & TRANSMISSIVE != 0 && !is_debug_view;
    let has_reflection = has_transmission || scene.materials.iter().any(can_reflect);
    let is_blinn_phong = |material: &Material| matches!(material.surface, Surface::BlinnPhong(_));
    let is_linear = scene.tone_mapping != ToneMapping::Clamp;
    let texture_slots =
        gpu_scene.materials.materials.iter().flat_map(|material| (0..).zip(material.textures));
    let has_blending = features.blended_primitive_count > 0 || scene.grid.is_some() || has_debug_layers;
    let has_blended_reflection = scene
        .grid
        .as_ref()
        .map_or(features.blended_primitive_count > 0 && has_reflection, |grid| grid.has_glass());
    let is_path_traced = settings.integrator == Integrator::Path;
    let pushes_per_depth = match settings.integrator {
        Integrator::Whitted => {
            u32::from(has_transmission) + u32::from(has_blended_reflection) + count_extra_rays(scene)
        }
        Integrator::Path => 0,
    };
    let is_instanced = !gpu_scene.tlas.nodes.is_empty() && scene.grid.is_none();
    // Rounded up, so that a small change to the scene needs no recompilation.
    let max_traversal_stack_size =
        (features.bvh_depth + gpu_scene.tlas.depth + 2 * u32::from(is_instanced)).next_multiple_of(4);
    let traversal_stack_size = (profile.initial_traversal_stack_size)
        .map_or(max_traversal_stack_size, |size| {
            max_traversal_stack_size.min(size + stack_sizes.extra_traversal)
        });
    let max_hits = match features.blended_primitive_count {
        _ if restarts_traversal || is_debug_view => 1,
        0 => 1,
        1..=MAX_SPARSE_BLENDED_PRIMITIVES => SPARSE_BLENDED_HITS,
        _ => DENSE_BLENDED_HITS,
    };

    // With no maximum depth few levels push a ray, so the stack is sized by `stack_sizes.ray` alone. A
    // `max_depth` below the scene's own needs no recompilation.
    let scene_level_count = scene.max_depth.map_or(stack_sizes.ray / 2, |depth| depth - 1);
    let ray_stack_size =
        pushes_per_depth * scene_level_count.max(settings.max_depth.map_or(0, |depth| depth - 1));
    let can_overflow = ray_stack_size > stack_sizes.ray || (scene.max_depth.is_none() && ray_stack_size > 0);
    let has_animated_volume =
        has_transmission && scene.materials.iter().any(|material| material.animated_properties().volume);
    let transmissive_materials = || {
        gpu_scene
            .materials
            .materials
            .iter()
            .filter(|material| has_transmission && material.transmission > 0.0)
    };

    let dispatch_source = generate_shape_dispatch(&features.shape_kinds);
    let dispatch_file = ("<generated shape dispatch>", dispatch_source.as_str());
    let debug_files = debug_view::select_source_files(settings);
    Shader::new("raytrace", &[SOURCE_FILES, &SHAPE_FILES, debug_files, &[dispatch_file]].concat())
        .with_debug_view_constants(settings, max_traversal_stack_size)
        .with_constants(PACKING_CONSTANTS)
        .with_constants(TILE_CONSTANTS)
        .with_constants(COUNTER_CONSTANTS)
        .with_constants(LANE_CONSTANTS)
        .with_constants(SHADING_CONSTANTS)
        .with_constants(RAY_CONSTANTS)
        .with_constants(DEPTH_BIASES)
        .with_constants(STREAM_IDS)
        .with_constants(STATUS_CONSTANTS)
        .with_constants(HIGHLIGHT_CONSTANTS)
        .with_constants(FILM_CONSTANTS)
        .with_constants(DENOISE_CONSTANTS)
        .with_constants(GUIDE_CONSTANTS)
        .with_constants(PATH_CONSTANTS)
        .with_constants(LIGHT_OFFSETS)
        .with_constant("IS_PATH_TRACED", is_path_traced)
        // A shadow catcher traces two paths per sample.
        .with_constant(
            "REGENERATES_PATHS",
            is_path_traced && profile.regenerates_paths && scene.shadow_catcher.is_none(),
        )
        .with_constant("HAS_LAMPS", is_path_traced && !scene.lamps.is_empty())
        .with_constant("HAS_EMITTERS", emitters.has_emitters)
        .with_constant("HAS_EMITTER_SUBTREES", emitters.has_inner_nodes)
        .with_constant("HAS_ANALYTIC_EMITTERS", emitters.has_analytic_shapes)
        .with_constant("HAS_TEXTURED_EMITTERS", emitters.has_textures)
        .with_constant("EMISSION_THRESHOLD", emitters.emission_threshold)
        .with_constant("MEASURES_INDIRECT_COST", settings.metric == Some(Metric::Indirect))
        .with_film_planes(FilmPlanes::from_settings(scene, settings))
        .with_constant("HAS_LENS", settings.lens.is_some())
        .with_constant("HAS_SHADOW_CATCHER", scene.shadow_catcher.is_some())
        .with_constant(
            "HAS_GROUND_REFLECTION",
            scene.shadow_catcher.is_some_and(|catcher| catcher.reflectance > 0.0),
        )
        .with_bsdf_constants(scene, settings)
        .with_solid_texture_constants(scene)
        .with_constant("HAS_GRID", scene.grid.is_some())
        .with_constants(SECTOR_CONSTANTS)
        .with_constant("HAS_SECTORS", scene.sector_lighting.is_some())
        .with_constant(
            "HAS_DIMINISHED_LIGHT",
            scene.sector_lighting.as_ref().is_some_and(|lighting| lighting.is_diminished()),
        )
        .with_constant("LIGHT_GRID_SIZE", LightCullingGrid::SIDE_LENGTH as u32)
        .with_constant("MIRROR_FRAME_WIDTH", MIRROR_FRAME_WIDTH)
        .with_constant("HAS_INSTANCES", is_instanced)
        .with_constant("TRAVERSAL_STACK_SIZE", traversal_stack_size)
        .with_constant(
            "USE_WORKGROUP_STACK",
            profile.uses_workgroup_stack && traversal_stack_size <= MAX_WORKGROUP_STACK_SIZE,
        )
        .with_constant("USED_PRIMITIVE_FLAGS", features.primitive_flags)
        .with_constant("HAS_MULTI_HIT_SHAPES", features.has_multi_hit_shapes)
        .with_solid_constants(features.solids)
        .with_constant("HAS_TRIANGLES", features.shape_kinds.contains(&0))
        .with_constant("HAS_TRIANGLE_PAIRS", features.has_triangle_pairs)
        .with_constant(
            "HAS_POINTS",
            features.shape_kinds.iter().any(|&kind| Shape::KINDS[kind as usize] == "points"),
        )
        .with_constant("HAS_ANALYTIC_SHAPES", features.shape_kinds.last() > Some(&0))
        .with_constant("HAS_NON_OPAQUE_ANALYTIC_SHAPES", features.has_non_opaque_analytic_shapes)
        .with_constant("DECODES_PLANES_AS_HALVES", profile.decodes_planes_as_halves)
        .with_constant("TRAVERSAL_STACK_CAN_OVERFLOW", traversal_stack_size < max_traversal_stack_size)
        .with_constant("HAS_MICROMAPS", features.has_micromaps || has_debug_layers)
        .with_constant("HAS_VERTEX_NORMALS", features.has_normals)
        .with_constant("HAS_VERTEX_TANGENTS", features.has_tangents)
        .with_constant("HAS_VERTEX_COLORS", features.has_vertex_colors)
        .with_constant(
            "USED_TEXTURE_SLOTS",
            texture_slots.fold(u32::from(is_debug_view) << COLOR_TEXTURE, |mask, (slot, binding_index)| {
                mask | u32::from(binding_index != NONE) << slot
            }),
        )
        .with_constant(
            "HAS_TRILINEAR_TEXTURES",
            is_debug_view || texture_bindings.iter().any(|binding| binding.texture.is_filtered()),
        )
        .with_constant("HAS_SECOND_UVS", texture_bindings.iter().any(|binding| binding.uv_set != 0))
        .with_constant("RESTART_TRAVERSAL", restarts_traversal)
        .with_constant("HAS_BLENDING", has_blending)
        .with_constant("HAS_CONTINUED_RAYS", has_blending || restarts_traversal)
        .with_constant("MAX_HITS", max_hits)
        .with_constant("HAS_TRANSMISSION", has_transmission)
        .with_constant(
            "HAS_TRANSMISSIVE_METAL",
            transmissive_materials().any(|material| material.metallic > 0.0),
        )
        .with_constant(
            "HAS_VOLUMES",
            has_animated_volume || transmissive_materials().any(|material| material.has_volume != 0),
        )
        .with_constant(
            "HAS_ABSORPTION",
            has_animated_volume
                || transmissive_materials().any(|material| material.absorption.max_element() > 0.0),
        )
        .with_constant("HAS_REFLECTION", has_reflection)
        .with_constant("RAY_STACK_SIZE", ray_stack_size.min(stack_sizes.ray))
        .with_constant("RAY_STACK_CAN_OVERFLOW", can_overflow)
        .with_constant("HAS_BLINN_PHONG", scene.materials.iter().any(is_blinn_phong))
        .with_constant("HAS_METALLIC_ROUGHNESS", !scene.materials.iter().all(is_blinn_phong))
        .with_constant("LINEAR_COLOR", is_linear)
        .with_constant(
            "HAS_STOCHASTIC_EFFECTS",
            is_linear
                || is_path_traced
                || !scene.materials.iter().all(is_blinn_phong)
                || scene.lamps.iter().any(|light| light.radius > 0.0),
        )
        .with_constant("HAS_LIGHT_TREE", gpu_scene.lights.len() > scene.lamps.len())
        .with_constant("HAS_LIGHT_ATTENUATION", gpu_scene.lights.iter().any(|light| light.has_attenuation()))
        .with_constant("HAS_RECTANGLE_LIGHTS", gpu_scene.lights.iter().any(|light| light.is_rectangle != 0))
        .with_constant("HAS_FOG", scene.fog.is_some() && scene.grid.is_none())
        .with_constant("HAS_ENVIRONMENT_MAP", scene.environment.is_some())
        .with_constant(
            "HAS_BACKDROP",
            scene.environment.as_ref().is_some_and(|source| source.backdrop.is_some()),
        )
        .with_constant("COUNTERS_ENABLED", settings.needs_counters())
        .with_constant("COUNTS_LANES", settings.counts_lanes())
        .with_constant("ATTRIBUTION_ENABLED", settings.should_attribute_cost)
        .with_constant("PROBE_ENABLED", settings.probe_pixel.is_some())
        .with_constant("ENVIRONMENT_LEVEL_COUNT", Environment::LEVEL_COUNT as u32)
        .with_constant("RECORDS_IN_TEXTURES", profile.stores_records_in_textures)
        .with_constant("RECORD_TEXTURE_WIDTH", record_storage::TEXTURE_WIDTH)
        .with_constant("WORKGROUP_WIDTH", WORKGROUP_SIZE[0])
        .with_constant("WORKGROUP_HEIGHT", WORKGROUP_SIZE[1])
}

/// Generates `intersect_analytic_shape` and `compute_analytic_geometry`, which branch on the shape kind.
fn generate_shape_dispatch(shape_kinds: &BTreeSet<u32>) -> String {
    let generate_body = |format_call: fn(&str) -> String| {
        let format_return = |kind: u32| format!("return {};", format_call(Shape::KINDS[kind as usize]));
        let mut kinds = shape_kinds.range(1..).copied();
        // The last kind needs no test.
        let last_kind = kinds.next_back().unwrap_or(1);
        let branches = kinds.map(|kind| {
            format!("if (primitive.flags & SHAPE_KIND_MASK) == {kind}u {{ {} }}\n", format_return(kind))
        });
        branches.chain([format_return(last_kind)]).collect::<String>()
    };
    format!(
        "fn intersect_analytic_shape(primitive: Primitive, ray: Ray, t_min: f32) -> Intersection {{\n{}\n}}\n\
         fn compute_analytic_geometry(primitive: Primitive, point: vec3f) -> SurfaceGeometry {{\n{}\n}}",
        generate_body(|shape| format!("intersect_{shape}(primitive, ray, t_min)")),
        generate_body(|shape| format!("compute_{shape}_geometry(primitive, point)")),
    )
}
