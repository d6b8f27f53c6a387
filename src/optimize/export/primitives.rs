//! Cuts the primitives of a glTF document, and interpolates all their attributes.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use super::ExportStatistics;
use crate::formats::model::writer::{AlphaPrimitive, Attribute, GltfDocument, PrimitiveData, Replacement};
use crate::formats::{Diagnostic, Loader};
use crate::optimize::{CutInput, CutMesh, CutOptions, CutStatistics, CutTriangle, VertexBlend, cut_parts};

/// Returns the statistics, except for the totals.
pub(super) fn cut_primitives(
    document: &mut GltfDocument,
    file: &Path,
    options: &CutOptions,
) -> Result<ExportStatistics, Diagnostic> {
    let primitives = document.read_alpha_primitives(&mut Loader::default(), file)?;
    let inputs = Vec::from_iter(primitives.iter().map(create_cut_input));
    if inputs
        .iter()
        .any(|input| !input.mesh.triangles.iter().all(|&triangle| input.has_linear_attributes(triangle)))
    {
        let warning = Diagnostic::warning("cards whose vertices have different skin weights are not cut");
        document.warnings.push(warning.with_hint("new vertices would change how those cards deform"));
    }
    let cut_meshes = cut_parts(&inputs, options);
    let iter_results =
        || primitives.iter().zip(&cut_meshes).filter_map(|(source, cut)| Some((source, cut.as_ref()?)));
    let replacements = iter_results().map(|(source, cut)| Replacement {
        source,
        alpha_part: interpolate_part(source, cut, &cut.alpha_triangles),
        opaque_part: interpolate_part(source, cut, &cut.opaque_triangles),
    });
    document.replace_primitives(replacements.collect());
    let counts = iter_results()
        .flat_map(|(source, cut)| std::iter::repeat_n(cut.statistics, source.occurrence_count()));
    let total: CutStatistics = counts.clone().sum();
    Ok(ExportStatistics {
        dropped_triangles: total.dropped_triangle_count,
        opaque_triangles: total.opaque_triangle_count,
        trimmed_primitives: counts.count() as u64,
        ..ExportStatistics::default()
    })
}

fn create_cut_input(primitive: &AlphaPrimitive) -> CutInput<'_> {
    let skin_attributes =
        Vec::from_iter(primitive.attributes.iter().filter(|attribute| attribute.is_skinning_data()));
    let hash_skin = |vertex: usize| {
        let mut hasher = DefaultHasher::new();
        skin_attributes
            .iter()
            .for_each(|attribute| attribute.values[vertex].to_array().map(f32::to_bits).hash(&mut hasher));
        hasher.finish()
    };
    let skinned_vertex_count = skin_attributes.first().map_or(0, |attribute| attribute.values.len());
    CutInput {
        mesh: &primitive.mesh,
        materials: primitive.materials.iter().collect(),
        skin_keys: (0..skinned_vertex_count).map(hash_skin).collect(),
        can_copy_dynamic_material: true,
    }
}

/// An attribute that cannot be interpolated is copied from the nearest source vertex. That is exact for joints and
/// weights, which are equal across a triangle that is cut.
fn interpolate_part(source: &AlphaPrimitive, cut: &CutMesh, triangles: &[CutTriangle]) -> PrimitiveData {
    let (blends, triangles) = cut.compact_vertices(triangles);
    let interpolate_attribute = |attribute: &Attribute| {
        let is_interpolated = attribute.is_interpolated();
        let values = blends.iter().map(|blend| match is_interpolated {
            true => blend.interpolate_attribute(&attribute.values),
            false => attribute.values[find_nearest_source(blend)],
        });
        attribute.with_values(values.collect())
    };
    PrimitiveData {
        attributes: source.attributes.iter().map(interpolate_attribute).collect(),
        indices: triangles.into_flattened(),
    }
}

fn find_nearest_source(blend: &VertexBlend) -> usize {
    blend.sources[glam::Vec3::from(blend.weights).max_position()] as usize
}
