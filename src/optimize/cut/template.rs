//! Cuts one alpha card in texture space. The result applies to every card with the same UV coordinates.

use glam::{DVec2, Vec2};

use super::VertexBlend;
use super::clustering::OutlineSearch;
use super::components::find_component_hulls;
use super::cost_model::{CostModel, Leaf};
use super::outline::{Polygon, WELD_DISTANCE};
use crate::geometry::convex_polygon::compute_signed_area;
use crate::gpu_scene::opacity::{AlphaSummedAreaTable, Micromap, OpacityState};

/// A card is cut only if that lowers its estimated cost to this fraction, since the estimate is approximate.
const MAX_COST_RATIO: f64 = 0.95;

/// In the unit square around a card, a smaller triangle has no accurate barycentric coordinates.
const MIN_TRIANGLE_AREA: f64 = 1e-6;

/// The replacement of an alpha card.
#[derive(Default)]
pub(super) struct Template {
    /// Their `sources` are corners of the card: three times a triangle's index, plus 0, 1 or 2.
    pub vertices: Vec<VertexBlend>,
    pub triangles: Vec<TemplateTriangle>,
    pub dropped_triangle_count: usize,
    /// False if each source triangle is either kept or dropped.
    pub is_cut: bool,
}

pub(super) struct TemplateTriangle {
    /// Indices into `Template::vertices`.
    pub vertices: [usize; 3],
    /// An index into the triangles of the card.
    pub triangle_index: usize,
    pub is_opaque: bool,
}

pub(super) struct TemplateBuilder<'a> {
    pub alpha_table: &'a AlphaSummedAreaTable,
    pub texture_size: DVec2,
    /// The number of cells per side of the grid that samples a card's coverage.
    pub resolution: u32,
    pub vertex_budget: usize,
    /// See [`estimate_node_margin`](super::cost_model::estimate_node_margin).
    pub node_margin: f64,
}

impl TemplateBuilder<'_> {
    /// `uvs` has the texture coordinates of each triangle of the card.
    pub(super) fn build_template(&self, uvs: &[[Vec2; 3]], can_cut: bool) -> Template {
        let states: Vec<_> =
            uvs.iter().map(|&triangle| self.classify_triangle(triangle, uvs.len())).collect();
        let kept_indices: Vec<_> =
            (0..uvs.len()).filter(|&index| states[index] != OpacityState::Transparent).collect();
        let kept_uvs: Vec<_> = kept_indices.iter().map(|&index| uvs[index].map(Vec2::as_dvec2)).collect();
        let cut = (can_cut && states.contains(&OpacityState::Unknown))
            .then(|| self.cut_triangles(&kept_uvs))
            .flatten();
        let mut template = Template {
            dropped_triangle_count: uvs.len() - kept_indices.len(),
            is_cut: cut.is_some(),
            ..Template::default()
        };
        let whole_triangles =
            || (0..kept_uvs.len()).map(|index| (index, [0, 1, 2].map(VertexBlend::from_source))).collect();
        for (kept_index, blends) in cut.unwrap_or_else(whole_triangles) {
            let triangle_index = kept_indices[kept_index];
            let vertices = blends.map(|blend| {
                let sources = blend.sources.map(|corner| 3 * triangle_index as u32 + corner);
                template.insert_vertex(VertexBlend { sources, ..blend })
            });
            let is_opaque = states[triangle_index] == OpacityState::Opaque;
            template.triangles.push(TemplateTriangle { vertices, triangle_index, is_opaque });
        }
        template
    }

    fn classify_triangle(&self, uvs: [Vec2; 3], triangle_count: usize) -> OpacityState {
        let resolution = Micromap::choose_resolution(self.resolution.pow(2) as f32 / triangle_count as f32);
        match Micromap::new(self.alpha_table, uvs, resolution) {
            Micromap { is_opaque: true, .. } => OpacityState::Opaque,
            micromap if micromap.convex_hull.is_empty() => OpacityState::Transparent,
            _ => OpacityState::Unknown,
        }
    }

    /// Returns new triangles, each with an index into `uvs` and blends of that triangle's corners, or `None` if
    /// cutting does not lower the cost.
    fn cut_triangles(&self, uvs: &[[DVec2; 3]]) -> Option<Vec<(usize, [VertexBlend; 3])>> {
        let points = uvs.as_flattened().iter().copied();
        let min_uv = points.clone().reduce(DVec2::min)?;
        let uv_size = points.reduce(DVec2::max)? - min_uv;
        let sources: Vec<_> = uvs.iter().map(|triangle| triangle.map(|uv| (uv - min_uv) / uv_size)).collect();
        if !sources.iter().all(|triangle| compute_signed_area(triangle).abs() >= MIN_TRIANGLE_AREA) {
            return None;
        }
        let triangles: Vec<_> = sources.iter().map(|source| match_winding(*source, source)).collect();
        let to_uv = |point: DVec2| (min_uv + point * uv_size).as_vec2();
        let component_hulls =
            find_component_hulls(&triangles, self.resolution, self.resolution as usize / 4, |min, max| {
                self.alpha_table.classify_region(to_uv(min), to_uv(max)) != OpacityState::Transparent
            });
        let cost_model = CostModel::new(&triangles, uv_size * self.texture_size, self.node_margin);
        let search = OutlineSearch {
            triangles: &triangles,
            component_hulls: &component_hulls,
            cost_model: &cost_model,
            vertex_budget: self.vertex_budget,
        };
        let is_cheaper = |leaves: &Vec<Leaf>| {
            let polygons = triangles.iter().enumerate();
            let polygons = polygons
                .map(|(triangle_index, triangle)| Polygon { triangle_index, vertices: triangle.into() });
            let source_leaves = cost_model.build_leaves(&Vec::from_iter(polygons));
            cost_model.estimate_cost(leaves) <= MAX_COST_RATIO * cost_model.estimate_cost(&source_leaves)
        };
        let new_triangles = search.find_cheapest_leaves().filter(is_cheaper)?.into_iter().flatten();
        let to_blends = |(index, points): (usize, [DVec2; 3])| {
            (index, match_winding(points, &sources[index]).map(|point| compute_blend(&sources[index], point)))
        };
        Some(new_triangles.map(to_blends).collect())
    }
}

impl Template {
    fn insert_vertex(&mut self, blend: VertexBlend) -> usize {
        self.vertices.iter().rposition(|other| *other == blend).unwrap_or_else(|| {
            self.vertices.push(blend);
            self.vertices.len() - 1
        })
    }
}

/// Reverses a triangle if `source` is clockwise.
fn match_winding([a, b, c]: [DVec2; 3], source: &[DVec2; 3]) -> [DVec2; 3] {
    if compute_signed_area(source) < 0.0 { [a, c, b] } else { [a, b, c] }
}

/// Expresses `point` in the corners 0, 1 and 2 of `triangle`. The weights of a point on an edge depend only on that
/// edge, so both of its triangles interpolate the same position.
fn compute_blend(triangle: &[DVec2; 3], point: DVec2) -> VertexBlend {
    if let Some(corner) = triangle.iter().position(|&corner| corner == point) {
        return VertexBlend::from_source(corner as u32);
    }
    let get_opposite_edge = |corner: usize| [(corner + 1) % 3, (corner + 2) % 3];
    let compute_area = |corner: usize| {
        let [start, end] = get_opposite_edge(corner).map(|index| triangle[index]);
        (end - start).perp_dot(point - start).abs()
    };
    let areas = glam::DVec3::from([0, 1, 2].map(compute_area));
    if areas.min_element() > 4.0 * WELD_DISTANCE {
        return VertexBlend { sources: [0, 1, 2], weights: (areas / areas.element_sum()).as_vec3().into() };
    }
    let [mut start, mut end] = get_opposite_edge(areas.min_position());
    if triangle[end].to_array() < triangle[start].to_array() {
        (start, end) = (end, start);
    }
    let edge = triangle[end] - triangle[start];
    let weight = ((point - triangle[start]).dot(edge) / edge.length_squared()).clamp(0.0, 1.0) as f32;
    VertexBlend {
        sources: [start, end, start].map(|corner| corner as u32),
        weights: [1.0 - weight, weight, 0.0],
    }
}
