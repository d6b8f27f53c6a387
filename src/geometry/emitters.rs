//! The emissive triangles and shapes that the path integrator samples as lights.

use std::f32::consts::PI;

use glam::{Affine3A, UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::OpacityClass;
use super::emitter_tree::EmitterCluster;
use crate::scene::{Instance, Material, Mesh, Part, Scene, Shape, Surface, TextureBinding};

/// Bounds the table's memory and build time. Dimmer materials beyond it are found by BSDF sampling alone.
const MAX_EMITTER_COUNT: usize = 1 << 19;
/// The inside of a closed, double-sided mesh is rarely visible, so it gets this fraction of the samples.
const INSIDE_WEIGHT: f32 = 1.0 / 32.0;
/// The smallest estimate of a triangle's emission texture, relative to the texture's mean. It is nonzero because
/// mip levels round faint texels to 0.
const MIN_RELATIVE_TEXTURE_MEAN: f32 = 0.01;

/// One triangle or analytic shape of one instance.
#[derive(Clone, Copy)]
pub(crate) struct EmissivePrimitive {
    pub instance_index: usize,
    pub part_index: usize,
    pub primitive_index: usize,
}

impl EmissivePrimitive {
    pub(crate) fn get_instance_and_part(self, scene: &Scene) -> (&Instance, &Part) {
        let instance = &scene.instances[self.instance_index];
        (instance, &scene.geometries[instance.geometry].parts[self.part_index])
    }
}

/// The emitted radiance and its texture. A light sample cannot evaluate a pattern, so such emission is left out.
pub(crate) fn get_emission(material: &Material) -> (Vec3, Option<&TextureBinding>) {
    match &material.surface {
        Surface::MetallicRoughness(pbr) if !pbr.is_unlit && material.solid_texture.pattern.is_none() => {
            (pbr.emission, pbr.emission_map.as_ref())
        }
        _ => (Vec3::ZERO, None),
    }
}

/// Whether `part` is sampled, given the result of [`find_emission_threshold`]. A sample of an analytic shape is
/// its first intersection, so that must hide the others.
pub(crate) fn is_sampled_emitter(part: &Part, material: &Material, emission_threshold: f32) -> bool {
    get_emission(material).0.max_element() > emission_threshold
        && match part.shape {
            Shape::Mesh(_) => true,
            Shape::Sphere(_) | Shape::Cone(_) | Shape::Torus(_) => is_opaque(part, material),
            _ => false,
        }
}

fn is_opaque(part: &Part, material: &Material) -> bool {
    !material.is_transmissive() && OpacityClass::from_surface(&part.shape, material) == OpacityClass::Opaque
}

/// The smallest radiance such that the brighter materials have at most `MAX_EMITTER_COUNT` primitives, and
/// exclude those whose emission only imitates haze.
pub(crate) fn find_emission_threshold(scene: &Scene) -> f32 {
    // A Doom map's emitters are dim, and nearly all are behind walls, so BSDF sampling finds them with less noise.
    if scene.sector_lighting.is_some() {
        return 1e30;
    }
    let mut instance_counts = vec![0_usize; scene.geometries.len()];
    scene.instances.iter().for_each(|instance| instance_counts[instance.geometry] += 1);
    let mut parts = Vec::new();
    for (geometry, instance_count) in scene.geometries.iter().zip(instance_counts) {
        parts.extend(geometry.parts.iter().filter_map(|part| {
            let emission = get_emission(&scene.materials[part.material]).0.max_element();
            (emission > 0.0).then(|| (emission, instance_count * part.shape.primitive_count()))
        }));
    }
    parts.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut emitter_count = 0;
    let first_excluded = parts.into_iter().find(|(_, primitive_count)| {
        emitter_count += primitive_count;
        emitter_count > MAX_EMITTER_COUNT
    });
    let hazy_materials = scene.animation.sky.iter().flat_map(|sky| &sky.haze_materials);
    let haze = hazy_materials.map(|&(material, _)| get_emission(&scene.materials[material]).0.max_element());
    haze.chain(first_excluded.map(|(emission, _)| emission)).fold(0.0, f32::max)
}

/// Every sampled primitive that has an area, with its cluster in world space.
pub(super) fn collect_emitters(scene: &Scene, threshold: f32) -> Vec<(EmissivePrimitive, EmitterCluster)> {
    let sampled_parts: Vec<Vec<usize>> = (scene.geometries.iter())
        .map(|geometry| {
            let is_sampled =
                |part: &Part| is_sampled_emitter(part, &scene.materials[part.material], threshold);
            (0..geometry.parts.len()).filter(|&index| is_sampled(&geometry.parts[index])).collect()
        })
        .collect();
    let mut emitters = Vec::new();
    for (instance_index, instance) in scene.instances.iter().enumerate() {
        for &part_index in sampled_parts[instance.geometry].iter().filter(|_| instance.is_drawn()) {
            let part = &scene.geometries[instance.geometry].parts[part_index];
            let clusters = build_clusters(part, &scene.materials[part.material], instance.world_from_object);
            let emitting =
                clusters.into_iter().enumerate().filter(|(_, cluster)| cluster.intensity.is_normal());
            emitters.extend(emitting.map(|(primitive_index, cluster)| {
                (EmissivePrimitive { instance_index, part_index, primitive_index }, cluster)
            }));
        }
    }
    emitters
}

/// The vertex indices of a triangle, counterclockwise from its front after `world_from_object`.
pub(crate) fn get_oriented_vertices(
    mesh: &Mesh,
    triangle_index: usize,
    world_from_object: Affine3A,
) -> [usize; 3] {
    let [a, b, c] = mesh.triangles[triangle_index].map(|vertex| vertex as usize);
    if world_from_object.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}

/// The center and radius of a sphere that encloses an analytic shape.
pub(crate) fn compute_bounding_sphere(part: &Part, world_from_object: Affine3A) -> (Vec3, f32) {
    let bounds = part.shape.bounds();
    let matrix = world_from_object.matrix3;
    // By Gershgorin's theorem, the row sums of this matrix bound the square of the largest scale factor.
    let max_scale = ((matrix.transpose() * matrix).abs() * Vec3::ONE).max_element().sqrt();
    let diameter = match part.shape {
        Shape::Sphere(_) => bounds.size().x,
        _ => bounds.size().length(),
    };
    (world_from_object.transform_point3(bounds.center()), max_scale * diameter / 2.0)
}

fn build_clusters(part: &Part, material: &Material, world_from_object: Affine3A) -> Vec<EmitterCluster> {
    let (emission, emission_map) = get_emission(material);
    // A light's color is its radiant intensity divided by pi.
    let intensity_per_area = emission.max_element() / PI;
    let Some(mesh) = part.shape.as_mesh() else {
        let (center, radius) = compute_bounding_sphere(part, world_from_object);
        // Exact for a sphere.
        let projected_area = part.shape.bounds().transformed(world_from_object).half_area() * PI / 12.0;
        let intensity = intensity_per_area * projected_area;
        return vec![EmitterCluster {
            center,
            radius,
            intensity,
            isotropic: 1.0,
            ..EmitterCluster::default()
        }];
    };
    let is_closed = is_opaque(part, material) && is_closed(mesh);
    let build_cluster = |triangle_index: usize| {
        let vertices = get_oriented_vertices(mesh, triangle_index, world_from_object);
        let [a, b, c] = vertices.map(|vertex| world_from_object.transform_point3(mesh.positions[vertex]));
        let (normal, double_area) = (b - a).cross(c - a).normalize_and_length();
        let center = (a + b + c) / 3.0;
        let texture_mean = emission_map.map_or(1.0, |binding| {
            let get_uv = |vertex| mesh.uvs[binding.uv_set].get(vertex).copied().unwrap_or_default();
            estimate_texture_mean(binding, vertices.map(get_uv))
        });
        EmitterCluster {
            center,
            radius: [a, b, c].map(|vertex| vertex.distance(center)).into_iter().fold(0.0, f32::max),
            intensity: intensity_per_area * texture_mean * double_area / 2.0,
            axis: normal,
            isotropic: if is_closed && !material.has_backface_culling() { INSIDE_WEIGHT } else { 0.0 },
            is_two_sided: !is_closed && !material.has_backface_culling(),
        }
    };
    (0..mesh.triangles.len()).into_par_iter().map(build_cluster).collect()
}

/// Whether the area vectors cancel and enclose a volume, as those of a closed mesh that faces outward do.
fn is_closed(mesh: &Mesh) -> bool {
    let center = mesh.bounds().center();
    let (mut area_vector, mut area, mut volume) = (Vec3::ZERO, 0.0, 0.0);
    for index in 0..mesh.triangles.len() {
        let [a, b, c] = mesh.triangle_positions(index);
        let normal = (b - a).cross(c - a);
        (area_vector, area, volume) =
            (area_vector + normal, area + normal.length(), volume + normal.dot(a - center));
    }
    area_vector.length() < 1e-3 * area && volume > 1e-3 * area * area.sqrt()
}

/// Roughly the mean of the largest linear channel over the bounding rectangle of `uvs`. It is never 0.
fn estimate_texture_mean(binding: &TextureBinding, uvs: [Vec2; 3]) -> f32 {
    /// The mip level is the one at which the rectangle is at most this many texels wide.
    const MAX_EXTENT: f32 = 4.0;
    let texture = binding.texture.without_alpha();
    let get_size = |level| UVec2::from(texture.mip_level(level).dimensions()).as_vec2();
    let load_texel = |level, [x, y]: [i64; 2]| {
        let image = texture.mip_level(level);
        let [red, green, blue, _] = image
            [(binding.wrap[0].wrap_index(x, image.width()), binding.wrap[1].wrap_index(y, image.height()))]
            .0;
        (f32::from(red.max(green).max(blue)) / 255.0).powi(2)
    };
    let [a, b, c] = uvs.map(|uv| binding.texture_from_uv.transform_point2(uv));
    let (min, extent) = (a.min(b).min(c), a.max(b).max(c) - a.min(b).min(c));
    let last_level = texture.mip_count() - 1;
    let level = (((extent * get_size(0)).max_element() / MAX_EXTENT).log2().ceil() as u32).min(last_level);
    let first = (min * get_size(level) - 0.5).floor().clamp_length_max(1e9).as_i64vec2();
    let counts = ((extent * get_size(level)).ceil() + 2.0).min(Vec2::splat(MAX_EXTENT + 2.0)).as_i64vec2();
    let texels = (0..counts.y).flat_map(|y| (0..counts.x).map(move |x| [first.x + x, first.y + y]));
    let mean = texels.map(|texel| load_texel(level, texel)).sum::<f32>() / (counts.x * counts.y) as f32;
    mean.max(MIN_RELATIVE_TEXTURE_MEAN * load_texel(last_level, [0, 0])).max(1e-6)
}
