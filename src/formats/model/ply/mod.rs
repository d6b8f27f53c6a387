//! ASCII and binary Stanford PLY, including the colors and textures that 3D scanners write.

mod body;
mod edges;
mod header;

use std::path::Path;

use glam::{DVec3, Vec2, Vec4};
use rayon::prelude::*;

use super::images::{self, TextureUsage};
use super::vertices::{
    ChannelType, ColorRange, warn_non_finite_faces, zero_non_finite, zero_non_finite_positions,
};
use super::{Result, defaults, ensure, points_lines};
use crate::formats::origin::{choose_origin, recenter_positions};
use crate::formats::paths::get_file_stem;
use crate::formats::{Diagnostic, Loader, SourceText, limits};
use crate::scene::shape::iter_referenced;
use crate::scene::{AlphaMode, Material, Mesh, Scene, TextureBinding, Topology};
use body::Body;
use edges::Edges;
use header::{Element, Encoding};

const MAX_HEADER_BYTES: usize = 1 << 16;
const INDEX_PROPERTY_NAMES: [&str; 2] = ["vertex_indices", "vertex_index"];
/// Alpha is ignored, because scanners fill it with 0 or with a confidence value.
const COLOR_PROPERTY_NAMES: [&[&str]; 3] =
    [&["red", "diffuse_red", "r"], &["green", "diffuse_green", "g"], &["blue", "diffuse_blue", "b"]];

/// The faces that share a texture. They are buffered, because the face element may precede the vertex element.
#[derive(Default)]
struct Faces {
    vertex_counts: Vec<u32>,
    indices: Vec<u32>,
    /// One per face vertex, or empty.
    uvs: Vec<Vec2>,
    /// One per face, or empty.
    colors: Vec<Vec4>,
}

pub(crate) fn read_scene(loader: &mut Loader, path: &Path, bytes: Vec<u8>) -> Result<Scene> {
    let header =
        header::parse_header(&SourceText::decode(path, &bytes[..bytes.len().min(MAX_HEADER_BYTES)]))?;
    let text;
    let mut body = if header.encoding == Encoding::Text {
        text = SourceText::decode(path, &bytes);
        drop(bytes);
        Body::Text { text: &text, tokens: text.content[header.end_offset..].split_ascii_whitespace() }
    } else {
        Body::Binary { bytes: skip_header(&bytes), is_big_endian: header.encoding == Encoding::BigEndian }
    };
    let (mut positions, mut vertices, mut face_groups) = (Vec::new(), Mesh::default(), Vec::new());
    let mut edges = Edges::default();
    for element in &header.elements {
        match element.name.as_str() {
            "vertex" => (positions, vertices) = read_vertices(&mut body, element)?,
            "face" | "tristrips" if element.count > 0 => {
                face_groups = read_faces(&mut body, element, header.textures.len())?
            }
            "edge" if element.count > 0 => {
                edges = Edges::read(&mut body, element)?;
                if edges.indices.is_empty() {
                    let message = "edges without the properties vertex1 and vertex2 are not rendered";
                    loader.warn(Diagnostic::warning(message).with_file(path));
                }
            }
            _ => body.read_records(element, |_| Ok(()))?,
        }
    }
    ensure(!positions.is_empty(), || "the file has no vertices".into())?;
    let has_faces = face_groups.iter().any(|faces| !faces.indices.is_empty());
    let point_count = if has_faces { 0 } else { positions.len() };
    limits::TRIANGLES.check(point_count)?;
    let iter_indices = || face_groups.iter().flat_map(|faces| &faces.indices).chain(&edges.indices).copied();
    if let Some(index) = iter_indices().find(|&index| index as usize >= positions.len()) {
        return Err(Diagnostic::error(format!(
            "vertex {index} is out of range: the file has {}",
            positions.len()
        )));
    }
    let origin = choose_origin(iter_referenced(&positions, iter_indices().chain(0..point_count as u32)));
    vertices.positions = recenter_positions(&positions, origin);
    drop(positions);
    let lines = edges.build_lines(&vertices);
    let points = if has_faces { Mesh::default() } else { edges.build_points(std::mem::take(&mut vertices)) };
    let (mut meshes, skipped_count) = build_meshes(face_groups, vertices);
    warn_non_finite_faces(loader, path, skipped_count);
    let mut topologies = vec![None; meshes.len()];
    for (mesh, topology) in [(lines, Topology::Lines), (points, Topology::Points)] {
        if !mesh.triangles.is_empty() {
            meshes.push((mesh, 0));
            topologies.push(Some(topology));
        }
    }
    let materials = load_materials(loader, path, &meshes, &header.textures);
    let shapes = meshes
        .into_iter()
        .zip(topologies)
        .map(|((mesh, _), topology)| points_lines::build_shape(mesh, topology));
    Ok(defaults::build_scene(vec![(get_file_stem(path), shapes.zip(0..).collect())], materials, origin))
}

fn skip_header(bytes: &[u8]) -> &[u8] {
    let is_header_end = |line: &[u8]| line.trim_ascii().eq_ignore_ascii_case(b"end_header");
    let mut length = 0;
    bytes.split_inclusive(|&byte| byte == b'\n').inspect(|line| length += line.len()).any(is_header_end);
    &bytes[length..]
}

/// Returns one material per mesh. Each mesh comes with its index into `texture_names`, which may be out of range.
fn load_materials(
    loader: &mut Loader,
    path: &Path,
    meshes: &[(Mesh, usize)],
    texture_names: &[String],
) -> Vec<Material> {
    texture_names.iter().for_each(|name| _ = images::find_file(loader, path, name));
    let get_texture_name =
        |(mesh, index): &(Mesh, usize)| texture_names.get(*index).filter(|_| !mesh.uvs[0].is_empty());
    let names = meshes.iter().filter_map(get_texture_name);
    let sources =
        names.map(|name| (images::fetch_file(loader, path, name, "texture"), TextureUsage::Color)).collect();
    let mut textures = images::load_textures(loader, sources).into_iter();
    let create_material = |entry: &(Mesh, usize)| {
        let texture_name = get_texture_name(entry);
        let texture = texture_name.and_then(|_| textures.next()?);
        if texture.is_none() && entry.0.colors.is_empty() {
            return defaults::create_clay_material();
        }
        let white = defaults::create_white_material();
        let name = texture_name.filter(|_| meshes.len() > 1).unwrap_or(&white.name).clone();
        Material { name, color_map: texture.map(TextureBinding::new), alpha_mode: AlphaMode::Opaque, ..white }
    };
    meshes.iter().map(create_material).collect()
}

/// Returns a function that reads `N` scalar properties from a record, or `None` if `element` lacks any. Each
/// entry of `names` lists the aliases of one property.
fn create_property_reader<const N: usize>(
    element: &Element,
    names: [&[&str]; N],
) -> Option<impl Fn(&[Vec<f64>]) -> [f64; N] + use<N>> {
    let property_indices: Vec<usize> =
        names.iter().map(|names| element.find_property(names, false)).collect::<Option<_>>()?;
    Some(move |record: &[Vec<f64>]| std::array::from_fn(|index| record[property_indices[index]][0]))
}

/// Returns a function that reads a record's color as written, for [`decode_colors`].
fn create_color_reader(element: &Element) -> Option<impl Fn(&[Vec<f64>]) -> Vec4 + use<>> {
    let read = create_property_reader(element, COLOR_PROPERTY_NAMES)?;
    Some(move |record: &[Vec<f64>]| DVec3::from(read(record)).as_vec3().extend(1.0))
}

/// Converts all the colors of `element` to linear RGBA.
fn decode_colors(element: &Element, color_lists: &mut [&mut Vec<Vec4>]) {
    let red_property = element.find_property(COLOR_PROPERTY_NAMES[0], false);
    let channel_type = match red_property.map(|index| element.properties[index].scalar_type) {
        Some(header::ScalarType::U16) => ChannelType::U16,
        Some(scalar_type) if scalar_type.is_integer() => ChannelType::OtherInteger,
        _ => ChannelType::Float,
    };
    let colors = color_lists.iter().flat_map(|colors| colors.iter().map(|color| color.truncate()));
    let range = ColorRange::from_colors(colors, channel_type);
    for colors in color_lists {
        colors
            .par_iter_mut()
            .with_min_len(4096)
            .for_each(|color| *color = range.decode_color(color.truncate()));
    }
}

/// Flips v: the origin is at the bottom in PLY, and at the top in `Mesh`.
fn convert_uv(uv: [f64; 2]) -> Vec2 {
    let [u, v] = uv.map(|value| zero_non_finite(value as f32));
    Vec2::new(u, 1.0 - v)
}

/// Returns the positions in the file's coordinates, and a mesh with the other attributes.
fn read_vertices(body: &mut Body, element: &Element) -> Result<(Vec<DVec3>, Mesh)> {
    let read_position = create_property_reader(element, [&["x"], &["y"], &["z"]]);
    let read_position =
        read_position.ok_or_else(|| Diagnostic::error("the vertex element lacks property x, y or z"))?;
    let read_normal = create_property_reader(element, [&["nx"], &["ny"], &["nz"]]);
    let read_uv = create_property_reader(
        element,
        [&["s", "u", "texture_u", "texture_s"], &["t", "v", "texture_v", "texture_t"]],
    );
    let (read_color, mut positions, mut mesh) = (create_color_reader(element), Vec::new(), Mesh::default());
    limits::VERTICES.check(element.count)?;
    body.read_records(element, |record| {
        positions.push(read_position(record).into());
        mesh.normals
            .extend(read_normal.as_ref().map(|read| DVec3::from(read(record)).as_vec3().normalize_or_zero()));
        mesh.uvs[0].extend(read_uv.as_ref().map(|read| convert_uv(read(record))));
        mesh.colors.extend(read_color.as_ref().map(|read| read(record)));
        Ok(())
    })?;
    decode_colors(element, &mut [&mut mesh.colors]);
    Ok((positions, mesh))
}

/// Returns the faces of each texture, followed by those whose `texnumber` names no texture.
fn read_faces(body: &mut Body, element: &Element, texture_count: usize) -> Result<Vec<Faces>> {
    let index_property = element.find_property(&INDEX_PROPERTY_NAMES, true);
    let index_property =
        index_property.ok_or_else(|| Diagnostic::error("the face element has no vertex_indices list"))?;
    let (uv_property, read_color) =
        (element.find_property(&["texcoord"], true), create_color_reader(element));
    let (is_triangle_strips, texture_property) =
        (element.name == "tristrips", element.find_property(&["texnumber"], false));
    let mut face_groups: Vec<Faces> = (0..=texture_count).map(|_| Faces::default()).collect();
    let (mut face_count, mut triangle_count) = (0, 0);
    let mut add_face = |faces: &mut Faces, indices: &[f64]| {
        for &index in indices {
            ensure(f64::from(index as u32) == index, || {
                format!(
                    "face {face_count}: vertex index {index} is out of range, expected an unsigned integer"
                )
            })?;
            faces.indices.push(index as u32);
        }
        faces.vertex_counts.push(indices.len() as u32);
        face_count += 1;
        triangle_count += indices.len().saturating_sub(2);
        limits::POLYGON_VERTICES.check(indices.len()).and(limits::TRIANGLES.check(triangle_count))
    };
    limits::TRIANGLES.check(element.count)?;
    body.read_records(element, |record| {
        let indices = &record[index_property];
        let texture_number = texture_property.map_or(0.0, |property| record[property][0]);
        let faces = &mut face_groups
            [if texture_number < 0.0 { texture_count } else { texture_count.min(texture_number as usize) }];
        if is_triangle_strips {
            let strips = indices.split(|&index| index < 0.0).flat_map(|strip| strip.windows(3).enumerate());
            for (triangle_index, triple) in strips {
                add_face(faces, &[triple[triangle_index % 2], triple[1 - triangle_index % 2], triple[2]])?;
            }
            return Ok(());
        }
        if let Some(uv_property) = uv_property {
            let face_uvs = record[uv_property].as_chunks().0.iter().take(indices.len());
            faces.uvs.extend(face_uvs.copied().map(convert_uv));
            faces.uvs.resize(faces.indices.len() + indices.len(), Vec2::ZERO);
        }
        faces.colors.extend(read_color.as_ref().map(|read| read(record)));
        add_face(faces, indices)
    })?;
    decode_colors(element, &mut Vec::from_iter(face_groups.iter_mut().map(|faces| &mut faces.colors)));
    Ok(face_groups)
}

/// Returns a mesh and its index for each group that has faces, and the number of faces that were skipped for a
/// non-finite vertex. Range scanners store missed samples as NaN.
fn build_meshes(face_groups: Vec<Faces>, mut vertices: Mesh) -> (Vec<(Mesh, usize)>, usize) {
    let face_groups: Vec<_> =
        face_groups.into_iter().zip(0..).filter(|(faces, _)| !faces.indices.is_empty()).collect();
    let (has_several_groups, mut meshes, mut skipped_count) = (face_groups.len() > 1, Vec::new(), 0);
    for (mut faces, group_index) in face_groups {
        let has_face_attributes =
            !faces.uvs.is_empty() || vertices.colors.is_empty() && !faces.colors.is_empty();
        let mut mesh = if has_several_groups || has_face_attributes {
            faces.unweld_vertices(&vertices)
        } else {
            std::mem::take(&mut vertices)
        };
        let mut remaining_indices = &faces.indices[..];
        for &vertex_count in &faces.vertex_counts {
            let polygon = remaining_indices.split_off(..vertex_count as usize).unwrap_or_default();
            if polygon.iter().all(|&vertex| mesh.positions[vertex as usize].is_finite()) {
                mesh.add_polygon(polygon);
            } else {
                skipped_count += 1;
            }
        }
        zero_non_finite_positions(&mut mesh.positions);
        meshes.push((mesh, group_index));
    }
    (meshes, skipped_count)
}

impl Faces {
    /// Duplicates shared vertices, so that each face can have its own UV coordinates and color.
    fn unweld_vertices(&mut self, indexed_mesh: &Mesh) -> Mesh {
        let mut mesh = indexed_mesh.gather_vertices(&self.indices);
        if !self.uvs.is_empty() {
            mesh.uvs[0] = std::mem::take(&mut self.uvs);
        }
        if mesh.colors.is_empty() {
            let faces = self.colors.iter().zip(&self.vertex_counts);
            mesh.colors =
                faces.flat_map(|(&color, &vertex_count)| (0..vertex_count).map(move |_| color)).collect();
        }
        self.indices = (0..self.indices.len() as u32).collect();
        mesh
    }
}
