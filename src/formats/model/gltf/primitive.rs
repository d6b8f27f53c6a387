//! Converts an uncompressed or Draco-compressed glTF primitive to a [`Mesh`].

use draco_gltf::{DecodeLimits, DracoPrimitiveContract, DracoPrimitiveExtension, JsonValue, PackedGeometry};
use glam::{Vec3, Vec4, Vec4Swizzles};

use super::accessor::{AccessorView, ElementLayout};
use super::buffers::BufferData;
use super::deform::Pose;
use super::schema::{Primitive, get_checked};
use super::{add_context, container, material, tangents, to_diagnostic, variants};
use crate::formats::limits;
use crate::formats::model::{Result, ensure};
use crate::scene::{DeformableMesh, Mesh, Topology, linear_from_srgb};

const POINTS: u32 = 0;
const LINES: u32 = 1;
const LINE_LOOP: u32 = 2;
const LINE_STRIP: u32 = 3;
const TRIANGLES: u32 = 4;
const TRIANGLE_STRIP: u32 = 5;
const TRIANGLE_FAN: u32 = 6;

/// Reads attributes for only the vertices that a primitive's triangles reference.
pub(crate) struct VertexReader<'a> {
    data: &'a BufferData<'a>,
    pub primitive: &'a Primitive,
    draco: Option<PackedGeometry>,
    /// The accessor index of each vertex of the mesh.
    used_indices: Vec<u32>,
}

impl Primitive {
    pub(crate) fn has_positions(&self) -> bool {
        self.attributes.contains_key("POSITION")
    }

    /// `None` for triangles.
    pub(crate) fn topology(&self) -> Option<Topology> {
        self.mode
            .filter(|&mode| mode < TRIANGLES)
            .map(|mode| if mode == POINTS { Topology::Points } else { Topology::Lines })
    }

    /// Computed from the JSON alone, without reading buffer data.
    pub(crate) fn declared_triangle_count(&self, data: &BufferData) -> usize {
        let accessor_index = self.indices.or(self.attributes.get("POSITION").copied());
        let count = accessor_index
            .and_then(|index| data.root.accessors.get(index))
            .map_or(0, |accessor| accessor.count);
        if self.mode.unwrap_or(TRIANGLES) == TRIANGLES { count / 3 } else { count }
    }
}

pub(crate) fn read_primitive(
    data: &BufferData,
    primitive: &Primitive,
    pose: &Pose,
) -> Result<DeformableMesh> {
    let (vertices, mesh, [first_semantic, second_semantic]) = read_bind_mesh(data, primitive)?;
    pose.read_deformable_mesh(&vertices, mesh, [&first_semantic, &second_semantic])
}

/// Returns the reader of further attributes, the undeformed mesh, and the semantics of its UV sets.
pub(crate) fn read_bind_mesh<'a>(
    data: &'a BufferData,
    primitive: &'a Primitive,
) -> Result<(VertexReader<'a>, Mesh, [String; 2])> {
    let draco =
        primitive.extensions.draco.as_ref().map(|draco_json| decompress_draco(data, primitive, draco_json));
    let draco = draco.transpose().map_err(add_context("Draco data"))?;
    let mut vertices = VertexReader { data, primitive, draco, used_indices: Vec::new() };
    let triangles = vertices.read_triangles()?;
    let materials = variants::collect_materials(data.root, primitive);
    let uv_sets = material::select_uv_sets(&materials);
    let [first_semantic, second_semantic] = uv_sets.map(|set| format!("TEXCOORD_{set}"));
    let is_opaque = vertices.find_accessor("COLOR_0")?.is_some_and(|accessor| accessor.component_count() < 4);
    let convert_color = |color: Vec4| {
        zero_non_finite(if is_opaque { color.with_w(1.0) } else { color }).clamp(Vec4::ZERO, Vec4::ONE)
    };
    let mut mesh = Mesh {
        positions: vertices.read_attribute("POSITION", Vec4::truncate)?,
        normals: vertices.read_attribute("NORMAL", |normal| zero_non_finite(normal).xyz())?,
        tangents: Vec::new(),
        uvs: [
            vertices.read_attribute(&first_semantic, |uv| zero_non_finite(uv).xy())?,
            vertices.read_attribute(&second_semantic, |uv| zero_non_finite(uv).xy())?,
        ],
        colors: vertices.read_attribute("COLOR_0", convert_color)?,
        triangles,
    };
    if mesh.colors.is_empty() {
        mesh.colors =
            vertices.read_attribute("KHR_gaussian_splatting:SH_DEGREE_0_COEF_0", convert_splat_color)?;
    }
    tangents::add_tangents(&mut vertices, &mut mesh, &materials, uv_sets)?;
    mesh.normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
    Ok((vertices, mesh, [first_semantic, second_semantic]))
}

/// Converts the constant spherical harmonic of a Gaussian splat, an offset from sRGB 0.5, to linear RGBA.
fn convert_splat_color(coefficient: Vec4) -> Vec4 {
    let basis_value = 0.5 / std::f32::consts::PI.sqrt();
    linear_from_srgb((0.5 + basis_value * zero_non_finite(coefficient).xyz()).clamp(Vec3::ZERO, Vec3::ONE))
        .extend(1.0)
}

fn zero_non_finite(value: Vec4) -> Vec4 {
    Vec4::select(value.is_finite_mask(), value, Vec4::ZERO)
}

fn decompress_draco(
    data: &BufferData,
    primitive: &Primitive,
    draco_json: &serde_json::Value,
) -> Result<PackedGeometry> {
    let mut draco_json = draco_json.clone();
    container::normalize_integers(&mut draco_json);
    let json = JsonValue::parse(draco_json.to_string().as_bytes()).map_err(to_diagnostic)?;
    let extension = DracoPrimitiveExtension::from_json(&json).map_err(to_diagnostic)?;
    // Caps decoding at the declared count, which was already checked against `limits::TRIANGLES`.
    let face_count = primitive.declared_triangle_count(data) as u64;
    let decode_limits = DecodeLimits::default()
        .with_max_faces(face_count)
        .with_max_points(3 * limits::TRIANGLES.max)
        .with_max_decoded_bytes(limits::DECOMPRESSED_BYTES.max);
    let mut contract = DracoPrimitiveContract::new().with_limits(decode_limits);
    for (semantic, &index) in &primitive.attributes {
        let accessor = get_checked(&data.root.accessors, index, "accessor")?;
        contract = contract.with_attribute(semantic, accessor.count as u64, accessor.normalized);
    }
    extension.decode(data.get_view_bytes(extension.buffer_view())?, &contract).map_err(to_diagnostic)
}

impl VertexReader<'_> {
    /// Empty if the primitive has no such attribute.
    pub(crate) fn read_attribute<T>(&self, semantic: &str, convert: impl Fn(Vec4) -> T) -> Result<Vec<T>> {
        self.find_accessor(semantic)?
            .map_or(Ok(Vec::new()), |accessor| self.gather_values(semantic, &accessor, convert))
    }

    /// Makes later reads return an additional copy of each of `vertices`.
    pub(crate) fn append_copies(&mut self, vertices: &[u32]) {
        vertices.iter().for_each(|&vertex| self.used_indices.push(self.used_indices[vertex as usize]));
    }

    /// Reads a morph target's per-vertex offsets for one attribute.
    pub(crate) fn read_displacements(&self, accessor_index: usize) -> Result<Vec<Vec4>> {
        self.gather_values("the accessor", &self.data.read_accessor(accessor_index)?, |offset| offset)
    }

    fn gather_values<T>(
        &self,
        name: &str,
        accessor: &AccessorView,
        convert: impl Fn(Vec4) -> T,
    ) -> Result<Vec<T>> {
        let required_count = self.used_indices.iter().max().map_or(0, |&last| last as usize + 1);
        ensure(required_count <= accessor.count, || {
            format!("{name} has {} values, expected at least {required_count}", accessor.count)
        })?;
        Ok(self.used_indices.iter().map(|&vertex| convert(accessor.read_vec4(vertex as usize))).collect())
    }

    fn find_accessor(&self, semantic: &str) -> Result<Option<AccessorView<'_>>> {
        let mut draco_attributes = self.draco.iter().flat_map(PackedGeometry::attributes);
        let Some(attribute) = draco_attributes.find(|attribute| attribute.semantic() == semantic) else {
            return self
                .primitive
                .attributes
                .get(semantic)
                .map(|&index| self.data.read_accessor(index))
                .transpose();
        };
        let layout = ElementLayout::new(
            attribute.component_type() as u32,
            attribute.components().into(),
            attribute.normalized(),
        )?;
        AccessorView::new(attribute.bytes(), 0, layout, attribute.count()).map(Some)
    }

    fn read_indices(&self, vertex_count: usize) -> Result<Vec<u32>> {
        let accessor = match (self.draco.as_ref().and_then(PackedGeometry::indices), self.primitive.indices) {
            (Some(indices), _) => AccessorView::new(
                indices.bytes(),
                0,
                ElementLayout::new(indices.component_type() as u32, 1, false)?,
                indices.count(),
            )?,
            (None, Some(accessor_index)) => self.data.read_accessor(accessor_index)?,
            (None, None) => return Ok((0..vertex_count as u32).collect()),
        };
        let indices: Vec<u32> = accessor.iter_integers().collect();
        let max_index = indices.iter().max().map_or(0, |&max_index| max_index as usize);
        ensure(indices.is_empty() || max_index < vertex_count, || {
            format!("index {max_index} is out of range: there are {vertex_count} vertices")
        })?;
        Ok(indices)
    }

    /// Points and line segments are degenerate triangles. Also sets `used_indices`, because many primitives may each reference a small part of one large
    /// accessor.
    fn read_triangles(&mut self) -> Result<Vec<[u32; 3]>> {
        let vertex_count = self.find_accessor("POSITION")?.map_or(0, |positions| positions.count);
        let mut indices = self.read_indices(vertex_count)?;
        if indices.len() < vertex_count {
            self.used_indices = indices.clone();
            self.used_indices.sort_unstable();
            self.used_indices.dedup();
            indices.iter_mut().for_each(|vertex_index| {
                *vertex_index = self.used_indices.partition_point(|index| index < vertex_index) as u32
            });
        } else {
            self.used_indices = (0..vertex_count as u32).collect();
        }
        let triples = indices.windows(3);
        Ok(
            match self
                .primitive
                .mode
                .filter(|&mode| self.draco.is_none() || mode == POINTS)
                .unwrap_or(TRIANGLES)
            {
                POINTS => indices.iter().map(|&vertex| [vertex; 3]).collect(),
                LINES => indices.as_chunks().0.iter().map(|&[start, end]| [start, end, end]).collect(),
                mode @ (LINE_LOOP | LINE_STRIP) => {
                    let ends = indices
                        .iter()
                        .skip(1)
                        .chain(indices.first().filter(|_| mode == LINE_LOOP && indices.len() > 2));
                    indices.iter().zip(ends).map(|(&start, &end)| [start, end, end]).collect()
                }
                TRIANGLES => indices.as_chunks().0.to_vec(),
                TRIANGLE_STRIP => triples
                    .enumerate()
                    .map(|(triangle_index, triple)| {
                        [triple[0], triple[1 + triangle_index % 2], triple[2 - triangle_index % 2]]
                    })
                    .collect(),
                TRIANGLE_FAN => triples.map(|triple| [triple[1], triple[2], indices[0]]).collect(),
                unknown => return Err(to_diagnostic(format!("mode is {unknown}, expected 0 to 6"))),
            },
        )
    }
}
