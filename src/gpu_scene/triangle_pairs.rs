//! Merges two triangles that share an edge into one BVH leaf, which halves the size of the BVH of most meshes.
//!
//! A pair consists of the triangles (a, b, c) and (a, c, d). Only consecutive triangles of a mesh are paired, since
//! exporters emit the two halves of a quad in sequence.

use super::blas::{Leaf, Primitive};
use crate::scene::Mesh;

/// Triangles are paired if their common bounding box has at most this fraction of the summed areas of their own.
/// The two halves of an axis-aligned rectangle give 0.5.
const MAX_AREA_RATIO: f32 = 0.9;

/// Returns the vertex indices of the triangles, each rotated so that a shared edge has the position that a pair
/// requires. Vertices are compared by position, because flat-shaded meshes duplicate them.
pub(crate) fn align_shared_edges(mesh: &Mesh) -> Vec<[u32; 3]> {
    let mut triangles = mesh.triangles.clone();
    let mut index = 0;
    while index + 1 < triangles.len() {
        let [first, second] = [index, index + 1].map(|index| mesh.triangle_positions(index));
        let is_shared = |&(first_start, second_start): &(usize, usize)| {
            first[first_start] == second[second_start]
                && first[(first_start + 2) % 3] == second[(second_start + 1) % 3]
        };
        let mut rotations = (0..9).map(|rotation| (rotation / 3, rotation % 3));
        if let Some((first_start, second_start)) = rotations.find(is_shared) {
            triangles[index].rotate_left(first_start);
            triangles[index + 1].rotate_left(second_start);
            index += 1;
        }
        index += 1;
    }
    triangles
}

/// Appends `triangle` to `leaves`, or merges it into the last leaf, and returns whether it was merged.
pub(crate) fn push_triangle(leaves: &mut Vec<Leaf>, triangle: Leaf) -> bool {
    let Some(last) = leaves.last_mut().filter(|last| can_pair(last, &triangle)) else {
        leaves.push(triangle);
        return false;
    };
    last.bounds = last.bounds.union(triangle.bounds);
    last.primitive = Primitive {
        d: triangle.primitive.c,
        second_alpha_record: triangle.primitive.alpha_record,
        ..last.primitive
    };
    true
}

fn can_pair(first: &Leaf, second: &Leaf) -> bool {
    let (left, right) = (&first.primitive, &second.primitive);
    // A leaf that is already a pair fails the priority test.
    right.priority == left.priority + 1
        && right.flags == left.flags
        && (right.a, right.b) == (left.a, left.c)
        // A leaf whose d equals its c is a single triangle.
        && right.c != left.c
        && first.bounds.union(second.bounds).half_area()
            <= MAX_AREA_RATIO * (first.bounds.half_area() + second.bounds.half_area())
}
