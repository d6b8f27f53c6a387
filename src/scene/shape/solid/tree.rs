//! A solid in positive form, in which only operands are complemented, and the faces that it gives.

use std::sync::Arc;

use glam::{DVec3, DVec4};

use super::half_spaces::{clip_plane, clip_region};
use super::media::{Medium, find_medium, get_or_add_cut_material};
use super::{Condition, Operand, Solid, SolidFace};
use crate::scene::{Bounds, Scene};

/// The distance from a hit, in hit tolerances, at which the other operands are tested. It regularizes the
/// operations: where two faces touch back to back, neither remains.
const TEST_DEPTH: i8 = 4;
/// The distance within which a face yields to a coincident one of the same orientation. It is less than
/// `TEST_DEPTH`, so that where two faces cross, rounding may keep both but cannot remove both.
const TIE_DEPTH: i8 = 1;

#[derive(Debug)]
pub(super) struct Node {
    kind: NodeKind,
    /// Encloses the node's points, and may be infinite.
    pub bounds: Bounds,
    /// The medium of the first operand, unless the node only cuts another.
    medium: Option<Medium>,
}

#[derive(Debug)]
enum NodeKind {
    Leaf { operand: Arc<Operand>, is_complement: bool },
    Operation { children: Vec<Node>, is_intersection: bool },
}

/// One step from the root toward a leaf.
#[derive(Clone, Copy)]
struct Ancestor<'a> {
    bounds: Bounds,
    children: &'a [Node],
    child_index: usize,
    is_intersection: bool,
}

impl Node {
    pub(super) fn new(solid: &Solid, scene: &mut Scene) -> Self {
        Self::from_subtree(solid, false, None, scene)
    }

    /// Applies De Morgan's laws. `body` is the material of the solid that `solid` cuts, if any.
    fn from_subtree(solid: &Solid, is_complement: bool, body: Option<usize>, scene: &mut Scene) -> Self {
        let solids = match solid {
            Solid::Operand(operand) => return Self::from_operand(operand, is_complement, body, scene),
            Solid::Union(solids) | Solid::Intersection(solids) | Solid::Difference(solids) => solids,
        };
        let is_union = matches!(solid, Solid::Union(_)) || solids.is_empty();
        let is_intersection = is_union == is_complement;
        let first_material = solid.iter_operands().next().map(|operand| operand.material);
        let mut children = Vec::new();
        for (index, child) in solids.iter().enumerate() {
            let is_subtracted = index > 0 && matches!(solid, Solid::Difference(_));
            let body = body.or(first_material.filter(|_| index > 0 && !is_union));
            match Self::from_subtree(child, is_complement != is_subtracted, body, scene) {
                Self { kind: NodeKind::Operation { children: nested, is_intersection: is_same }, .. }
                    if is_same == is_intersection =>
                {
                    children.extend(nested);
                }
                node => children.push(node),
            }
        }
        let child_bounds = children.iter().map(|child| child.bounds);
        let bounds = match is_intersection {
            true => clip_region(
                child_bounds.fold(Bounds::INFINITE, Bounds::intersection),
                &collect_half_spaces(&children),
            ),
            false => child_bounds.filter(|bounds| !bounds.is_empty()).collect(),
        };
        let medium = children.first().and_then(|child| child.medium);
        Self { kind: NodeKind::Operation { children, is_intersection }, bounds, medium }
    }

    fn from_operand(operand: &Operand, is_complement: bool, body: Option<usize>, scene: &mut Scene) -> Self {
        let material =
            body.map_or(operand.material, |body| get_or_add_cut_material(scene, operand.material, body));
        Self {
            bounds: if is_complement { Bounds::INFINITE } else { operand.bounds },
            medium: find_medium(&scene.materials[material]).filter(|_| body.is_none()),
            kind: NodeKind::Leaf {
                operand: Arc::new(Operand { material, ..operand.clone() }),
                is_complement,
            },
        }
    }

    /// Whether `point` is inside, and in `medium` if that is given.
    pub(super) fn contains(&self, point: DVec3, medium: Option<Medium>) -> bool {
        match &self.kind {
            NodeKind::Leaf { operand, is_complement } => {
                (medium.is_none() || medium == self.medium) && operand.contains(point) != *is_complement
            }
            NodeKind::Operation { children, is_intersection: true } => {
                (0..).zip(children).all(|(index, child)| child.contains(point, medium.filter(|_| index == 0)))
            }
            NodeKind::Operation { children, .. } => {
                children.iter().any(|child| child.contains(point, medium))
            }
        }
    }

    /// The faces of the operands, except those that are known to be empty.
    pub(super) fn build_faces(&self) -> Vec<SolidFace> {
        let mut faces = Vec::new();
        self.append_faces(&mut Vec::new(), &mut faces);
        faces
    }

    fn append_faces<'a>(&'a self, ancestors: &mut Vec<Ancestor<'a>>, faces: &mut Vec<SolidFace>) {
        match &self.kind {
            _ if self.bounds.is_empty() => {}
            NodeKind::Leaf { operand, is_complement } => {
                let bounds = compute_face_bounds(operand, ancestors);
                let condition = build_face_condition(ancestors).restrict_to(bounds);
                if !bounds.is_empty() && condition.as_constant() != Some(false) {
                    let (operand, is_inverted) = (operand.clone(), *is_complement);
                    faces.push(SolidFace {
                        operand,
                        is_inverted,
                        bounds,
                        condition,
                        source: None,
                        volume: None,
                    });
                }
            }
            &NodeKind::Operation { ref children, is_intersection } => {
                for (child_index, child) in children.iter().enumerate() {
                    ancestors.push(Ancestor { bounds: self.bounds, children, child_index, is_intersection });
                    child.append_faces(ancestors, faces);
                    ancestors.pop();
                }
            }
        }
    }

    /// The condition that the point at `depth` is inside the node, or outside it.
    fn build_condition(&self, depth: i8, expects_inside: bool) -> Condition {
        match &self.kind {
            NodeKind::Leaf { operand, is_complement } => Condition::Test {
                operand: operand.clone(),
                depth,
                expects_inside: expects_inside != *is_complement,
            },
            NodeKind::Operation { children, is_intersection } => {
                let terms =
                    children.iter().map(|child| child.build_condition(depth, expects_inside)).collect();
                if *is_intersection == expects_inside { Condition::All(terms) } else { Condition::Any(terms) }
            }
        }
    }
}

impl Ancestor<'_> {
    /// The other operands that can remove the face, each with whether it wins a tie. Of coincident faces, an
    /// intersection keeps the first and a union the last.
    fn iter_siblings(&self) -> impl Iterator<Item = (&Node, bool)> {
        let own_medium = self.children[self.child_index].medium;
        self.children.iter().enumerate().filter_map(move |(index, sibling)| {
            let is_interface =
                !self.is_intersection && sibling.medium.is_some() && sibling.medium != own_medium;
            let wins_tie = (index < self.child_index) == self.is_intersection;
            (index != self.child_index && !is_interface).then_some((sibling, wins_tie))
        })
    }
}

/// A face of an intersection needs each sibling behind it, and a face of a union needs none in front of it. Ties are
/// rare, so they are tested last.
fn build_face_condition(ancestors: &[Ancestor]) -> Condition {
    let (mut terms, mut tie_terms) = (Vec::new(), Vec::new());
    for ancestor in ancestors {
        let sign = if ancestor.is_intersection { 1 } else { -1 };
        for (sibling, wins_tie) in ancestor.iter_siblings() {
            terms.push(sibling.build_condition(sign * TEST_DEPTH, ancestor.is_intersection));
            tie_terms.extend(
                wins_tie.then(|| sibling.build_condition(-sign * TIE_DEPTH, ancestor.is_intersection)),
            );
        }
    }
    // Consecutive operands of a loop are similar, so a scattered order finds a false term sooner.
    let mut indexed_terms = Vec::from_iter((0_u32..).zip(terms));
    indexed_terms.sort_by_key(|(index, _)| index.reverse_bits());
    Condition::All(indexed_terms.into_iter().map(|(_, term)| term).chain(tie_terms).collect())
}

fn collect_half_spaces(nodes: &[Node]) -> Vec<DVec4> {
    let compute_half_space = |node: &Node| match &node.kind {
        NodeKind::Leaf { operand, is_complement } => operand
            .compute_half_space()
            .map(|half_space| if *is_complement { -half_space } else { half_space }),
        NodeKind::Operation { .. } => None,
    };
    nodes.iter().filter_map(compute_half_space).collect()
}

fn compute_face_bounds(operand: &Operand, ancestors: &[Ancestor]) -> Bounds {
    let intersections = ancestors.iter().filter(|ancestor| ancestor.is_intersection);
    let region =
        intersections.clone().map(|ancestor| ancestor.bounds).fold(operand.bounds, Bounds::intersection);
    match operand.compute_half_space() {
        Some(plane) if !region.is_empty() => {
            let half_spaces = intersections.flat_map(|ancestor| collect_half_spaces(ancestor.children));
            clip_plane(plane, region, &Vec::from_iter(half_spaces))
        }
        _ => region,
    }
}
