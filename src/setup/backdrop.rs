//! The default ground for a model.

use std::f32::consts::TAU;

use glam::{Vec3, Vec4};

use super::{VisibleExtent, compute_model_basis};
use crate::scene::{Classic, Material, Mesh, MetallicRoughness, Part, Scene, Surface, ToneMapping};

const NAME: &str = "(rayscope's ground)";

/// The index into `scene.instances` of the disc that [`add_ground`] added.
pub(crate) fn find_ground_instance(scene: &Scene) -> Option<usize> {
    let object = scene.objects.iter().rposition(|object| object.name == NAME)?;
    scene.instances.iter().rposition(|instance| {
        scene.geometries[instance.geometry].parts.first().is_some_and(|part| part.object == object)
    })
}

/// Adds a diffuse disc below every pose of the scene that fades out toward its rim. It is invisible from below.
pub(crate) fn add_ground(scene: &mut Scene) {
    const SEGMENT_COUNT: u32 = 48;
    /// Each ring's radius, in scene diagonals, and its alpha.
    const RINGS: [(f32, f32); 5] = [(0.0, 1.0), (0.9, 1.0), (1.4, 0.75), (2.2, 0.2), (3.0, 0.0)];
    let bounds = VisibleExtent::new(scene).sweep.compute_tight_bounds();
    if bounds.is_empty() {
        return;
    }
    let (axes, diagonal) = (compute_model_basis(scene.up), bounds.size().length());
    // The small offset keeps a flat model from being coincident with the ground.
    let depth = bounds.size().dot(scene.up.abs()) / 2.0 + 2e-4 * diagonal;
    let mut disc = Mesh::default();
    for (ring, (radius, coverage)) in (0..).zip(RINGS) {
        for segment in 0..SEGMENT_COUNT {
            let (sine, cosine) = (segment as f32 / SEGMENT_COUNT as f32 * TAU).sin_cos();
            let offset = Vec3::new(sine, 0.0, cosine) * radius * diagonal - Vec3::Y * depth;
            disc.positions.push(bounds.center() + axes * offset);
            disc.colors.push(Vec4::ONE.with_w(coverage));
            let [current_vertex, next_vertex] =
                [segment, (segment + 1) % SEGMENT_COUNT].map(|segment| ring * SEGMENT_COUNT + segment);
            disc.triangles
                .extend((ring > 0).then(|| [current_vertex, next_vertex, current_vertex - SEGMENT_COUNT]));
            disc.triangles.extend(
                (ring > 1)
                    .then(|| [next_vertex, next_vertex - SEGMENT_COUNT, current_vertex - SEGMENT_COUNT]),
            );
        }
    }
    let surface: Surface = match scene.tone_mapping {
        ToneMapping::Clamp => Classic { specular: 0.0, ..Classic::default() }.into(),
        _ => MetallicRoughness::default().into(),
    };
    let diffuse_material = Material::new(NAME, Vec3::splat(0.24), surface);
    let material =
        scene.add_material(Material { double_sided: false, casts_shadow: false, ..diffuse_material });
    let object = scene.add_object(NAME, None);
    scene.place(vec![Part { shape: disc.into(), material, object }]);
}
