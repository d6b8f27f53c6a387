//! The `edge` element, and the vertices of a file without faces.

use glam::Vec4;

use super::body::Body;
use super::header::Element;
use super::{INDEX_PROPERTY_NAMES, create_color_reader, create_property_reader, decode_colors};
use crate::formats::limits;
use crate::formats::model::{Result, ensure};
use crate::scene::Mesh;

#[derive(Default)]
pub(super) struct Edges {
    /// Two per edge.
    pub indices: Vec<u32>,
    /// One per index, or empty.
    colors: Vec<Vec4>,
}

impl Edges {
    /// An edge has the properties `vertex1` and `vertex2`, or a list of indices like a face. Any other is skipped.
    pub(super) fn read(body: &mut Body, element: &Element) -> Result<Self> {
        limits::TRIANGLES.check(element.count)?;
        let read_ends = create_property_reader(element, [&["vertex1"], &["vertex2"]]);
        let list_property = element.find_property(&INDEX_PROPERTY_NAMES, true);
        let (read_color, mut edges) = (create_color_reader(element), Self::default());
        body.read_records(element, |record| {
            let ends = read_ends.as_ref().map(|read| read(record));
            let strip =
                ends.as_ref().map(|ends| &ends[..]).or(list_property.map(|property| &record[property][..]));
            for &index in strip.unwrap_or_default().windows(2).flatten() {
                ensure(f64::from(index as u32) == index, || {
                    format!(
                        "edge {}: vertex index {index} is out of range, expected an unsigned integer",
                        edges.indices.len() / 2
                    )
                })?;
                edges.indices.push(index as u32);
                edges.colors.extend(read_color.as_ref().map(|read| read(record)));
            }
            limits::TRIANGLES.check(edges.indices.len() / 2)
        })?;
        decode_colors(element, &mut [&mut edges.colors]);
        Ok(edges)
    }

    /// Returns the edges whose ends are finite, as degenerate triangles. An edge's color replaces its vertices'.
    pub(super) fn build_lines(&self, vertices: &Mesh) -> Mesh {
        let mut mesh = vertices.gather_vertices(&self.indices);
        if !self.colors.is_empty() {
            mesh.colors.clone_from(&self.colors);
        }
        let segments = (0..self.indices.len() as u32).step_by(2).map(|start| [start, start + 1, start + 1]);
        mesh.triangles = segments
            .filter(|ends| ends.iter().all(|&end| mesh.positions[end as usize].is_finite()))
            .collect();
        mesh
    }

    /// Returns the vertices that no edge uses, as degenerate triangles. Scanners store missed samples as NaN.
    pub(super) fn build_points(&self, mut vertices: Mesh) -> Mesh {
        let mut is_point: Vec<bool> =
            vertices.positions.iter().map(|position| position.is_finite()).collect();
        self.indices.iter().for_each(|&vertex| is_point[vertex as usize] = false);
        vertices.triangles =
            (0..).zip(is_point).filter(|&(_, is_point)| is_point).map(|(vertex, _)| [vertex; 3]).collect();
        vertices
    }
}
