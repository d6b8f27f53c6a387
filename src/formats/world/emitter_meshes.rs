//! Tessellates emissive boxes and lathes.

use std::f32::consts::{FRAC_PI_4, TAU};

use glam::{Vec2, Vec3};

use crate::scene::shape::SurfaceGeometry;
use crate::scene::{Cuboid, Lathe, Mesh, Shape};

/// The segments in half of a box's rounded edge.
const HALF_EDGE_SEGMENT_COUNT: usize = 3;
const LATHE_SEGMENT_COUNT: usize = 48;

struct Vertex {
    position: Vec3,
    normal: Vec3,
    uv: Vec2,
}

/// Returns any other shape unchanged.
pub(super) fn tessellate_shape(shape: Shape) -> Shape {
    match shape {
        Shape::Cuboid(cuboid) => build_box(cuboid).into(),
        Shape::Lathe(lathe) => build_lathe(&lathe).into(),
        shape => shape,
    }
}

/// Projects a grid on each face onto the surface at `radius` from a box that is smaller by that much.
fn build_box(Cuboid { min, max, edge_radius: radius }: Cuboid) -> Mesh {
    let inner_min = min + radius;
    let inner_max = (max - radius).max(inner_min);
    let segment_count = if radius > 0.0 { HALF_EDGE_SEGMENT_COUNT } else { 0 };
    // Each is a coordinate of the inner box, and the tangent of the normal's angle along that axis.
    let list_grid_lines = |axis: usize| -> Vec<(f32, f32)> {
        let tangents = (0..=segment_count).map(|index| match index {
            HALF_EDGE_SEGMENT_COUNT => 1.0,
            _ => (FRAC_PI_4 * index as f32 / HALF_EDGE_SEGMENT_COUNT as f32).tan(),
        });
        let lower_lines = tangents.clone().rev().map(|tangent| (inner_min[axis], -tangent));
        lower_lines.chain(tangents.map(|tangent| (inner_max[axis], tangent))).collect()
    };
    let mut mesh = Mesh::default();
    for (axis, u_axis, v_axis) in [(0, 1, 2), (1, 0, 2), (2, 0, 1)] {
        let (columns, rows) = (list_grid_lines(u_axis), list_grid_lines(v_axis));
        for (mut center, mut direction) in [(inner_min, -Vec3::AXES[axis]), (inner_max, Vec3::AXES[axis])] {
            let is_mirrored = Vec3::AXES[u_axis].cross(Vec3::AXES[v_axis]) != direction;
            add_grid(&mut mesh, [columns.len(), rows.len()], |column, row| {
                (center[u_axis], direction[u_axis]) =
                    columns[if is_mirrored { columns.len() - 1 - column } else { column }];
                (center[v_axis], direction[v_axis]) = rows[row];
                let normal = direction.normalize();
                let position = center + normal * radius;
                let u = if is_mirrored { max - position } else { position - min }[u_axis];
                Vertex { position, normal, uv: Vec2::new(u, (position - min)[v_axis]) }
            });
        }
    }
    mesh
}

fn build_lathe(lathe: &Lathe) -> Mesh {
    let mut mesh = Mesh::default();
    for segment in lathe.segments() {
        let [ends, normals] = [segment.edge.ends, segment.edge.normals];
        let compute_tangents = |axis: Vec3| {
            SurfaceGeometry::compute_plane_tangents(axis.into()).map(|tangent| tangent.as_vec3())
        };
        let [seam, quarter] = compute_tangents(segment.axis);
        let ring_tangents = compute_tangents(segment.axis * (ends[0].x - ends[1].x).signum());
        add_grid(&mut mesh, [LATHE_SEGMENT_COUNT + 1, 2], |column, row| {
            let angle_step = TAU / LATHE_SEGMENT_COUNT as f32;
            let (sine, cosine) = ((column % LATHE_SEGMENT_COUNT) as f32 * angle_step).sin_cos();
            let revolve = |point: Vec2| (seam * cosine + quarter * sine) * point.x + segment.axis * point.y;
            let uv = match ends[0].y == ends[1].y {
                true => ring_tangents.map(|tangent| tangent.dot(revolve(ends[row]))),
                false => [
                    column as f32 * angle_step * segment.max_radius,
                    segment.arc_length + ends[0].distance(ends[row]),
                ],
            };
            Vertex {
                position: segment.base + revolve(ends[row]),
                normal: revolve(normals[row]),
                uv: uv.into(),
            }
        });
    }
    mesh
}

/// Adds a grid of vertices, and its triangles except those with coincident vertices. Seen from the front, columns
/// increase to the right and rows upward.
fn add_grid(
    mesh: &mut Mesh,
    [width, height]: [usize; 2],
    mut build_vertex: impl FnMut(usize, usize) -> Vertex,
) {
    for (column, row) in (0..height).flat_map(|row| (0..width).map(move |column| (column, row))) {
        let (Vertex { position, normal, uv }, index) = (build_vertex(column, row), mesh.positions.len());
        mesh.positions.push(position);
        mesh.normals.push(normal);
        mesh.uvs[0].push(uv);
        if column > 0 && row > 0 {
            for corners in [[index - width - 1, index - width, index], [index - width - 1, index, index - 1]]
            {
                let [first, second, third] = corners.map(|corner| mesh.positions[corner]);
                if first != second && second != third && third != first {
                    mesh.triangles.push(corners.map(|corner| corner as u32));
                }
            }
        }
    }
}
