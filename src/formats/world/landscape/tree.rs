//! Procedural plants of height 1: tube meshes for wood, and alpha cards with a leaf texture for foliage.

use std::f32::consts::TAU;

use fastrand::Rng;
use glam::{FloatExt, Vec2, Vec3, vec2, vec3};

use crate::procedural::gradient_noise::sample_range;
use crate::scene::Mesh;

/// In radians. Rotating successive branches by this angle distributes them evenly.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// The trunk extends this far below z = 0, so that it leaves no gap on a slope.
const ROOT_DEPTH: f32 = 0.04;
/// Vertex colors are limited to 1, so they are divided by this factor and the leaf material is multiplied by
/// it.
pub(super) const MAX_BRIGHTNESS: f32 = 1.3;

#[derive(Clone, Copy)]
pub(super) struct Species {
    /// Names of procedural textures.
    pub leaf_texture: &'static str,
    pub bark_texture: &'static str,
    pub generator: fn(&mut TreeBuilder),
}

pub(super) struct TreeBuilder {
    pub wood_mesh: Mesh,
    pub leaf_mesh: Mesh,
    rng: Rng,
}

/// The shape of a broadleaf tree, which has one leaf cluster per branch.
struct CrownParameters {
    trunk_radius: f32,
    center_height: f32,
    /// The crown's horizontal and vertical radii.
    half_size: Vec2,
    cluster_count: u32,
    cards_per_cluster: u32,
    card_size: f32,
    /// Tilts the alpha cards upward if positive, and downward if negative.
    vertical_bias: f32,
}

impl Species {
    pub(super) fn generate_tree(&self, rng: Rng) -> TreeBuilder {
        let mut tree = TreeBuilder { wood_mesh: Mesh::default(), leaf_mesh: Mesh::default(), rng };
        (self.generator)(&mut tree);
        tree
    }
}

pub(super) fn generate_oak(tree: &mut TreeBuilder) {
    let half_size = vec2(tree.sample_range(0.28, 0.36), 0.3);
    tree.add_broadleaf_tree(CrownParameters {
        trunk_radius: 0.028,
        center_height: 0.56,
        half_size,
        cluster_count: 22,
        cards_per_cluster: 18,
        card_size: 0.17,
        vertical_bias: 0.1,
    });
}

pub(super) fn generate_birch(tree: &mut TreeBuilder) {
    let half_size = vec2(tree.sample_range(0.13, 0.18), 0.32);
    tree.add_broadleaf_tree(CrownParameters {
        trunk_radius: 0.014,
        center_height: 0.6,
        half_size,
        cluster_count: 22,
        cards_per_cluster: 14,
        card_size: 0.13,
        vertical_bias: -0.5,
    });
}

pub(super) fn generate_bush(tree: &mut TreeBuilder) {
    let half_size = vec2(tree.sample_range(0.45, 0.6), 0.4);
    tree.add_broadleaf_tree(CrownParameters {
        trunk_radius: 0.02,
        center_height: 0.3,
        half_size,
        cluster_count: 9,
        cards_per_cluster: 10,
        card_size: 0.5,
        vertical_bias: 0.4,
    });
}

pub(super) fn generate_spruce(tree: &mut TreeBuilder) {
    const BRANCH_COUNT: u32 = 120;
    tree.add_branch([Vec3::Z * -ROOT_DEPTH, Vec3::Z * 0.5, Vec3::Z * 0.97], 0.016, 7);
    let max_branch_length = tree.sample_range(0.19, 0.25);
    for branch_index in 0..BRANCH_COUNT {
        let fraction = (branch_index as f32 / BRANCH_COUNT as f32).powf(0.85);
        let outward =
            Vec2::from_angle(branch_index as f32 * GOLDEN_ANGLE + tree.sample_range(-0.3, 0.3)).extend(0.0);
        let length = max_branch_length.lerp(0.035, fraction) * tree.sample_range(0.8, 1.15);
        let length_axis =
            (outward + Vec3::Z * (-0.65_f32).lerp(0.1, fraction * fraction)).normalize() * length * 1.15;
        let (origin, normal) = (Vec3::Z * 0.2_f32.lerp(0.96, fraction), outward + Vec3::Z * 0.5);
        // Two alpha cards form an inverted V, so that the branch is also visible from the side.
        for slope in [-0.8, 0.8] {
            let width_axis = (outward.cross(Vec3::Z) + Vec3::Z * slope).normalize() * length * 0.8;
            let brightness = tree.sample_range(0.75, 1.1);
            tree.add_alpha_card(origin, length_axis, width_axis, |point| {
                (normal, brightness * (0.45 + 0.6 * point.distance(origin) / length))
            });
        }
    }
    for width_axis in [Vec3::X, Vec3::Y] {
        tree.add_alpha_card(Vec3::Z * 0.9, Vec3::Z * 0.1, width_axis * 0.05, |_| (Vec3::Z, 1.0));
    }
}

pub(super) fn generate_grass(tree: &mut TreeBuilder) {
    for card_index in 0..4 {
        let outward =
            Vec2::from_angle(card_index as f32 * TAU / 4.0 + tree.sample_range(-0.5, 0.5)).extend(0.0);
        let length_axis = (Vec3::Z + outward * 0.25) * tree.sample_range(0.8, 1.1);
        let origin = outward * 0.12 - Vec3::Z * 0.08;
        tree.add_alpha_card(origin, length_axis, outward.cross(Vec3::Z) * 1.2, |point| {
            (outward + Vec3::Z * 0.6, 0.7 + 0.4 * point.z)
        });
    }
}

pub(super) fn sample_uniform_sphere(rng: &mut Rng) -> Vec3 {
    let z = sample_range(rng, -1.0, 1.0);
    (Vec2::from_angle(rng.f32() * TAU) * (1.0 - z * z).sqrt()).extend(z)
}

/// Adds `ring_count` rings of vertices, connected into a tube. `compute_vertex(segment, ring)` returns the
/// position, normal and UV; segment `segment_count` duplicates segment 0 at the UV seam.
pub(super) fn add_tube(
    mesh: &mut Mesh,
    segment_count: u32,
    ring_count: u32,
    compute_vertex: impl Fn(u32, u32) -> (Vec3, Vec3, Vec2),
) {
    for (ring, segment) in
        (0..ring_count).flat_map(|ring| (0..=segment_count).map(move |segment| (ring, segment)))
    {
        let (vertex_index, (position, normal, uv)) =
            (mesh.positions.len() as u32, compute_vertex(segment, ring));
        mesh.positions.push(position);
        mesh.normals.push(normal);
        mesh.uvs[0].push(uv);
        if ring > 0 && segment > 0 {
            let previous_ring_index = vertex_index - segment_count - 1;
            mesh.triangles.extend([
                [previous_ring_index - 1, previous_ring_index, vertex_index],
                [previous_ring_index - 1, vertex_index, vertex_index - 1],
            ]);
        }
    }
}

impl TreeBuilder {
    fn sample_range(&mut self, min: f32, max: f32) -> f32 {
        sample_range(&mut self.rng, min, max)
    }

    fn add_broadleaf_tree(&mut self, crown: CrownParameters) {
        let trunk_offset = sample_uniform_sphere(&mut self.rng).with_z(0.0) * 0.06;
        let trunk_curve = [
            Vec3::Z * -ROOT_DEPTH,
            Vec3::Z * crown.center_height * 0.6 - trunk_offset,
            Vec3::Z * (crown.center_height + 0.25) + trunk_offset,
        ];
        self.add_branch(trunk_curve, crown.trunk_radius, 8);
        let (crown_center, half_size) = (
            Vec3::Z * crown.center_height + trunk_offset / 2.0,
            vec3(crown.half_size.x, crown.half_size.x, crown.half_size.y),
        );
        for cluster_index in 0..crown.cluster_count {
            let z = (-0.75_f32).lerp(1.0, (cluster_index as f32 + 0.5) / crown.cluster_count as f32);
            let radial_direction =
                Vec2::from_angle(cluster_index as f32 * GOLDEN_ANGLE + self.sample_range(-0.4, 0.4));
            let cluster_center = crown_center
                + (radial_direction * (1.0 - z * z).sqrt()).extend(z)
                    * half_size
                    * self.sample_range(0.7, 1.1);
            let branch_point = evaluate_bezier(trunk_curve, 0.6 + 0.3 * z);
            self.add_branch(
                [
                    branch_point,
                    branch_point.lerp(cluster_center, 0.6).with_z(branch_point.z.lerp(cluster_center.z, 0.4)),
                    cluster_center,
                ],
                crown.trunk_radius * 0.3,
                3,
            );
            self.add_leaf_cluster(&crown, crown_center, cluster_center);
        }
    }

    /// Normals point away from both `cluster_center` and `crown_center`, so that both shade as rounded
    /// volumes.
    fn add_leaf_cluster(&mut self, crown: &CrownParameters, crown_center: Vec3, cluster_center: Vec3) {
        let brightness = self.sample_range(0.75, 1.1);
        for _ in 0..crown.cards_per_cluster {
            let outward = (sample_uniform_sphere(&mut self.rng)
                + (cluster_center - crown_center).normalize_or_zero() * 0.5)
                .normalize();
            let card_normal = (outward + sample_uniform_sphere(&mut self.rng) * 0.6).normalize();
            let size = crown.card_size * self.sample_range(0.8, 1.2);
            let direction = sample_uniform_sphere(&mut self.rng) + outward + Vec3::Z * crown.vertical_bias;
            let length_axis = direction
                .reject_from_normalized(card_normal)
                .normalize_or(card_normal.any_orthonormal_vector())
                * size;
            let origin = cluster_center
                + outward * vec3(1.0, 1.0, 0.7) * crown.card_size * self.sample_range(0.25, 0.6)
                - length_axis / 2.0;
            self.add_alpha_card(origin, length_axis, length_axis.cross(card_normal), |point| {
                let (cluster_normal, crown_normal) = (
                    (point - cluster_center).normalize_or_zero(),
                    (point - crown_center).normalize_or_zero(),
                );
                (
                    cluster_normal + crown_normal * 0.7 + Vec3::Z * 0.2,
                    brightness * (0.85 + 0.2 * cluster_normal.z),
                )
            });
        }
    }

    /// Adds a tapered tube along a quadratic Bézier curve.
    fn add_branch(&mut self, control_points: [Vec3; 3], radius: f32, segment_count: u32) {
        let ring_count = segment_count.min(7);
        let (tangent, bitangent) =
            (control_points[2] - control_points[0]).normalize_or(Vec3::Z).any_orthonormal_pair();
        let repeat_count = control_points[0].distance(control_points[2]) / (TAU * radius);
        add_tube(&mut self.wood_mesh, segment_count, ring_count, |segment, ring| {
            let (u, fraction) =
                (segment as f32 / segment_count as f32, (ring as f32 / (ring_count - 1) as f32).powf(1.4));
            let (sine, cosine) = (u.fract() * TAU).sin_cos();
            let (normal, radius_scale) =
                (tangent * cosine + bitangent * sine, if ring == 0 { 1.5 } else { 1.0 - 0.85 * fraction });
            (
                evaluate_bezier(control_points, fraction) + normal * radius * radius_scale,
                normal,
                vec2(u, fraction * repeat_count),
            )
        });
    }

    /// Adds a quad with the middle of its texture's bottom edge at `origin`. `shade_vertex` returns the
    /// normal and brightness for a vertex position.
    fn add_alpha_card(
        &mut self,
        origin: Vec3,
        length_axis: Vec3,
        width_axis: Vec3,
        shade_vertex: impl Fn(Vec3) -> (Vec3, f32),
    ) {
        // Shading flips the normal on back faces, so the winding must agree with the shading normal.
        let is_front_facing =
            width_axis.cross(length_axis).dot(shade_vertex(origin + length_axis / 2.0).0) >= 0.0;
        let (width_axis, first_vertex) =
            (if is_front_facing { width_axis } else { -width_axis }, self.leaf_mesh.positions.len() as u32);
        let vertex_color = vec3(self.sample_range(0.85, 1.15), 1.0, self.sample_range(0.8, 1.1));
        for uv in [vec2(0.0, 1.0), vec2(1.0, 1.0), vec2(1.0, 0.0), vec2(0.0, 0.0)] {
            let position = origin + width_axis * (uv.x - 0.5) + length_axis * (1.0 - uv.y);
            let (normal, brightness) = shade_vertex(position);
            self.leaf_mesh.positions.push(position);
            self.leaf_mesh.normals.push(normal.normalize_or_zero());
            self.leaf_mesh.uvs[0].push(uv);
            self.leaf_mesh
                .colors
                .push((vertex_color * brightness / MAX_BRIGHTNESS).min(Vec3::ONE).extend(1.0));
        }
        self.leaf_mesh.triangles.extend([
            [first_vertex, first_vertex + 1, first_vertex + 2],
            [first_vertex, first_vertex + 2, first_vertex + 3],
        ]);
    }
}

/// Evaluates a quadratic Bézier curve.
fn evaluate_bezier([start, control, end]: [Vec3; 3], t: f32) -> Vec3 {
    start.lerp(control, t).lerp(control.lerp(end, t), t)
}
