//! Cuts alpha cards to the outlines of their textures, so that rays hit less transparent area in any ray tracer.
//!
//! Each new triangle lies inside one source triangle. Vertex attributes and morph targets therefore interpolate as
//! before, on bent cards too, and every point that is not fully transparent stays in exactly one triangle.

mod cards;
mod clustering;
mod components;
mod cost_model;
mod cut_mesh;
mod disjoint_sets;
mod extent;
mod outline;
mod scene;
mod template;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{UVec2, Vec2};
use rayon::prelude::*;

use crate::gpu_scene::opacity::{AlphaBlocks, AlphaSummedAreaTable};
use crate::scene::{AlphaMode, FilterMode, Material, Mesh, TextureBinding, WrapMode};
use cards::{assemble_cards, find_cards};
use cost_model::estimate_node_margin;
pub use cut_mesh::{CutMesh, CutStatistics, CutTriangle, VertexBlend};
pub use scene::cut_scene;
use template::TemplateBuilder;

/// The resolution at which a texture's alpha is classified.
const MAX_BLOCKS_PER_SIDE: u32 = 1024;

/// The number of grid cells that the distinct alpha cards of one texture share, and the bounds of a grid's side.
const CELL_BUDGET: usize = 1 << 23;
const MIN_RESOLUTION: usize = 12;
const MAX_RESOLUTION: usize = 256;

/// The parameters of cutting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutOptions {
    /// The maximum number of vertices in all outlines of one card, clamped to [`CutOptions::VERTEX_BUDGET_RANGE`].
    /// A card that needs more is not cut.
    pub vertex_budget: u32,
}

/// A mesh, and all that determines its coverage and shape.
#[derive(Clone, Debug)]
pub struct CutInput<'a> {
    /// The mesh before morphing and skinning. Its UV coordinates and colors must not be morphed.
    pub mesh: &'a Mesh,
    /// The material in each variant. The mesh is cut only if all have the same alpha.
    pub materials: Vec<&'a Material>,
    /// For each vertex of a skinned mesh, a value that is equal only if joints and weights are. A triangle is cut
    /// only if its vertices agree, because skinning is not linear across any other.
    pub skin_keys: Vec<u64>,
    /// Whether the caller gives an opaque copy of the material its variants and animation.
    pub can_copy_dynamic_material: bool,
}

/// All that determines a material's coverage at given UV coordinates. Floats are stored as bits.
#[derive(PartialEq, Eq, Hash)]
struct CoverageKey {
    texture_address: usize,
    uv_mapping: (usize, [u32; 6]),
    sampler: ([WrapMode; 2], FilterMode),
    alpha: u32,
    cutoff: Option<u32>,
}

impl CutOptions {
    /// The valid values of `vertex_budget`.
    pub const VERTEX_BUDGET_RANGE: RangeInclusive<u32> = 4..=256;
}

impl Default for CutOptions {
    fn default() -> Self {
        Self { vertex_budget: 64 }
    }
}

impl<'a> CutInput<'a> {
    /// A rigid mesh with one material.
    pub fn new(mesh: &'a Mesh, material: &'a Material) -> Self {
        Self { mesh, materials: vec![material], skin_keys: Vec::new(), can_copy_dynamic_material: false }
    }

    /// `None` unless all materials have the same static coverage.
    fn find_coverage_key(&self) -> Option<CoverageKey> {
        let mut keys = self.materials.iter().map(|material| CoverageKey::from_material(material));
        keys.next()?.filter(|first| keys.all(|key| key.as_ref() == Some(first)))
    }

    /// Whether new vertices inside `triangle` leave its deformation unchanged.
    pub(super) fn has_linear_attributes(&self, triangle: [u32; 3]) -> bool {
        let [a, b, c] = triangle.map(|vertex| self.skin_keys.get(vertex as usize));
        a == b && b == c
    }

    /// A copy of a material with a volume would enclose a volume of its own.
    fn allows_opaque_copy(&self) -> bool {
        let is_static = matches!(self.materials[..], [material] if material.animation.is_none());
        (is_static || self.can_copy_dynamic_material)
            && self.materials.iter().all(|material| material.volume().is_none())
    }
}

impl CoverageKey {
    /// `None` if `material` is opaque or has no texture, or if its coverage is animated.
    fn from_material(material: &Material) -> Option<Self> {
        let binding = material.color_map.as_ref().filter(|binding| binding.uv_velocity == Vec2::ZERO)?;
        let cutoff = match material.alpha_mode {
            AlphaMode::Opaque => return None,
            AlphaMode::Mask(cutoff) => Some(cutoff.to_bits()),
            AlphaMode::Blend => None,
        };
        (!material.animated_properties().coverage).then(|| Self {
            texture_address: Arc::as_ptr(&binding.texture).addr(),
            uv_mapping: (binding.uv_set, binding.texture_from_uv.to_cols_array().map(f32::to_bits)),
            sampler: (binding.wrap, binding.filter),
            alpha: material.alpha.to_bits(),
            cutoff,
        })
    }
}

/// Cuts a rigid mesh. Returns `None` if that would not lower its cost.
pub fn cut_part(mesh: &Mesh, material: &Material, options: &CutOptions) -> Option<CutMesh> {
    cut_parts(&[CutInput::new(mesh, material)], options).pop().flatten()
}

/// Like [`cut_part`] for each of `inputs`. Alpha cards with the same texture region share the work.
pub fn cut_parts(inputs: &[CutInput], options: &CutOptions) -> Vec<Option<CutMesh>> {
    let mut groups: HashMap<CoverageKey, Vec<usize>> = HashMap::new();
    for (index, input) in inputs.iter().enumerate() {
        input.find_coverage_key().into_iter().for_each(|key| groups.entry(key).or_default().push(index));
    }
    let cuts = groups.into_par_iter().filter_map(|(_, indices)| {
        let inputs: Vec<_> = indices.iter().map(|&index| &inputs[index]).collect();
        let material = inputs[0].materials[0];
        let cuts = cut_group(&inputs, material, material.color_map.as_ref()?, options);
        Some(indices.into_iter().zip(cuts))
    });
    let mut cuts: HashMap<usize, Option<CutMesh>> = cuts.flatten_iter().collect();
    let mut cuts: Vec<_> = (0..inputs.len()).map(|index| cuts.remove(&index).flatten()).collect();
    extent::keep_convex_hulls(inputs, &mut cuts);
    cuts
}

/// Cuts meshes that all have the coverage of `material`, whose color map is `binding`.
fn cut_group(
    inputs: &[&CutInput],
    material: &Material,
    binding: &TextureBinding,
    options: &CutOptions,
) -> Vec<Option<CutMesh>> {
    let cards: Vec<_> = inputs.par_iter().map(|input| find_cards(input, binding)).collect();
    let keys: HashSet<_> = cards.iter().flatten().map(|card| &card.key).collect();
    let alpha_ranges = inputs.iter().map(|input| input.mesh.compute_alpha_range());
    let alpha_range = alpha_ranges.fold((f32::MAX, f32::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (image, budgets) = (binding.texture.image(), CutOptions::VERTEX_BUDGET_RANGE);
    let blocks = AlphaBlocks::new(image, MAX_BLOCKS_PER_SIDE);
    let node_margins = inputs.iter().map(|input| estimate_node_margin(input.mesh));
    let builder = TemplateBuilder {
        node_margin: node_margins.sum::<f64>() / inputs.len() as f64,
        alpha_table: &AlphaSummedAreaTable::new(&blocks, material, binding, alpha_range),
        texture_size: UVec2::from(image.dimensions()).as_dvec2(),
        resolution: (CELL_BUDGET / keys.len().max(1)).isqrt().clamp(MIN_RESOLUTION, MAX_RESOLUTION) as u32,
        vertex_budget: options.vertex_budget.clamp(*budgets.start(), *budgets.end()) as usize,
    };
    let templates: HashMap<_, _> =
        keys.into_par_iter().map(|key| (key, builder.build_template(key.uvs(), key.can_cut))).collect();
    let meshes = inputs.par_iter().zip(&cards);
    meshes
        .map(|(input, cards)| assemble_cards(input, cards.iter().map(|card| (card, &templates[&card.key]))))
        .collect()
}
