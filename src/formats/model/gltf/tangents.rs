//! Gives a mesh the file's tangents, or else MikkTSpace tangents, if one of its materials needs them.

use glam::{Mat2, Vec4, Vec4Swizzles};

use super::primitive::VertexReader;
use super::schema::{Material, TextureInfo};
use crate::formats::model::Result;
use crate::scene::Mesh;

/// `materials` are those of all variants, and `uv_sets` holds the `TEXCOORD_n` indices of `mesh.uvs`.
pub(crate) fn add_tangents(
    vertices: &mut VertexReader,
    mesh: &mut Mesh,
    materials: &[&Material],
    uv_sets: [usize; 2],
) -> Result<()> {
    let mut mappings = materials.iter().filter_map(|material| find_tangent_mapping(material));
    // The specification requires that tangents without normals are ignored.
    let Some(mapping) =
        mappings.next().filter(|_| !mesh.normals.is_empty() && vertices.primitive.topology().is_none())
    else {
        return Ok(());
    };
    let tangents = vertices.read_attribute("TANGENT", |tangent| {
        let handedness = if tangent.w < 0.0 { -1.0 } else { 1.0 };
        tangent.xyz().normalize_or_zero().extend(handedness)
    })?;
    // Some exporters fill the attribute with zeros.
    let is_valid = |tangent: &&Vec4| tangent.xyz().length_squared() > 0.0;
    if 2 * tangents.iter().filter(is_valid).count() > tangents.len() {
        mesh.tangents = tangents;
    } else if let Some(uv_set) = uv_sets.iter().position(|&set| set == mapping.0)
        // Variants that disagree use the renderers' per-triangle tangents, which follow each texture.
        && mappings.all(|other| other.0 == mapping.0 && other.1.abs_diff_eq(mapping.1, 1e-3))
    {
        vertices.append_copies(&mesh.generate_tangents(uv_set, mapping.1));
    }
    Ok(())
}

/// Returns the `TEXCOORD_n` index that defines the tangents of `material`, and the rotation and reflection of its
/// texture transform; `None` if the material needs no tangents.
fn find_tangent_mapping(material: &Material) -> Option<(usize, Mat2)> {
    let get_mapping = |info: &TextureInfo| {
        let matrix = info.texture_from_uv().matrix2.transpose();
        (
            info.uv_set(),
            Mat2::from_cols(matrix.x_axis.normalize_or_zero(), matrix.y_axis.normalize_or_zero()).transpose(),
        )
    };
    let (clearcoat, anisotropy) = (&material.extensions.clearcoat, &material.extensions.anisotropy);
    let textures =
        [&material.normal_texture, &anisotropy.anisotropy_texture, &clearcoat.clearcoat_normal_texture];
    let default_mapping = (anisotropy.anisotropy_strength > 0.0).then_some((0, Mat2::IDENTITY));
    textures.into_iter().flatten().next().map(get_mapping).or(default_mapping)
}
