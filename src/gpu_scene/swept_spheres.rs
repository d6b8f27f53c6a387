//! Packs points and lines for `shaders/raytrace/shape/{points,lines}.wgsl`.

use glam::Vec3;

use super::attributes::{FLAT_SHADING_BIT, Part};
use super::blas::{Leaf, Primitive};
use crate::scene::{Bounds, SweptSpheres};

impl Part {
    /// Like [`Part::new`].
    pub(crate) fn from_swept_spheres(
        shape: &SweptSpheres,
        uv_sets_in_use: [bool; 2],
        pool: &mut Vec<u32>,
    ) -> Self {
        let initial_pool_len = pool.len();
        let mut part = Self::new(Some(shape.vertices()), &[], uv_sets_in_use, pool);
        if pool.len() > initial_pool_len {
            part.index_offset = pool.len() as u32;
            let normals = &shape.vertices().normals;
            let has_valid_normal = |vertex: u32| {
                normals.get(vertex as usize).is_none_or(|normal| normal.try_normalize().is_some())
            };
            pool.extend(
                shape
                    .indices()
                    .iter()
                    .map(|&vertex| if has_valid_normal(vertex) { vertex } else { vertex | FLAT_SHADING_BIT }),
            );
        }
        part
    }
}

/// `template` has the flags and the priority of the shape's first primitive.
pub(crate) fn build_leaves(
    shape: &SweptSpheres,
    template: Primitive,
    local_origin: Vec3,
) -> impl Iterator<Item = Leaf> {
    (0..shape.primitive_count()).map(move |index| {
        let vertices = shape.get_primitive(index);
        // Unused slots repeat the first vertex.
        let positions @ [a, b, c, d] = std::array::from_fn(|slot| {
            shape.get_position(*vertices.get(slot).unwrap_or(&vertices[0])) - local_origin
        });
        let (priority, alpha_record) = (template.priority + index as u32, shape.radius.to_bits());
        Leaf {
            bounds: Bounds::from_iter(positions).expanded(shape.radius),
            primitive: Primitive { a, b, c, d, priority, alpha_record, ..template },
        }
    })
}
