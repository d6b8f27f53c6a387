//! Checks the invariants that renderers and [`Scene::at`] rely on, for scenes built or edited in code.
//!
//! A field's path is formatted only on failure, so a valid scene is checked without allocating.

#[cfg(test)]
mod tests;

use std::fmt::Display;
use std::sync::Arc;

use glam::Vec3;

use super::animation::RigInstance;
use super::grid::{Block, Grid, Tile};
use super::{JointAttachment, Lathe, MAX_DEPTH, MaterialKind, Mesh, Scene, Shape, Solid, SolidTexture};

/// The first invalid field that [`Scene::validate`] found.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} is {value}, expected {expected}")]
pub struct SceneError {
    /// The field's path from the scene, such as `geometries[0].parts[2].material`.
    pub field: String,
    /// The field's value, formatted for display.
    pub value: String,
    /// A description of the allowed values.
    pub expected: String,
}

/// The kernels store a part's index in 24 bits.
const MAX_PART_COUNT: usize = 1 << 24;

type Result = std::result::Result<(), SceneError>;

impl Scene {
    /// Checks that every index is in range, that array lengths are consistent, that shapes are finite and
    /// that `max_depth` is between 1 and [`MAX_DEPTH`].
    ///
    /// The time is linear in the size of `geometries`, however often they are instanced.
    ///
    /// ```
    /// use rayscope::scene::Scene;
    ///
    /// let error = Scene { max_depth: Some(0), ..Scene::default() }.validate().unwrap_err();
    /// assert_eq!(error.to_string(), "max_depth is 0, expected a value between 1 and 64");
    /// ```
    pub fn validate(&self) -> std::result::Result<(), SceneError> {
        self.validate_for_rendering(None)?;
        self.validate_animation()
    }

    /// Checks all but `animation`, which renderers do not read, and whose indices are stale in a posed scene
    /// after an instance is hidden or a light is removed.
    ///
    /// Shapes and grid rows shared with `validated`, a scene that passed this check, are skipped, so that an
    /// animated frame does not scan them again.
    pub(crate) fn validate_for_rendering(&self, validated: Option<&Scene>) -> Result {
        let part_count = self.part_count();
        check_field(
            part_count <= MAX_PART_COUNT,
            "the sum of geometries[..].parts.len()",
            part_count,
            format_args!("at most {MAX_PART_COUNT}"),
        )?;
        if let Some(max_depth) = self.max_depth {
            let is_valid = (1..=MAX_DEPTH).contains(&max_depth);
            check_field(is_valid, "max_depth", max_depth, format_args!("a value between 1 and {MAX_DEPTH}"))?;
        }
        for (index, instance) in self.instances.iter().enumerate() {
            check_index(
                format_args!("instances[{index}].geometry"),
                instance.geometry,
                "geometries",
                self.geometries.len(),
            )?;
            if let Some(object) = instance.object {
                check_index(
                    format_args!("instances[{index}].object"),
                    object,
                    "objects",
                    self.objects.len(),
                )?;
            }
        }
        for (geometry_index, geometry) in self.geometries.iter().enumerate() {
            let validated_geometry = validated.and_then(|scene| scene.geometries.get(geometry_index));
            let is_unchanged = validated_geometry.is_some_and(|validated| Arc::ptr_eq(validated, geometry));
            for (part_index, part) in geometry.parts.iter().enumerate() {
                let path = format_args!("geometries[{geometry_index}].parts[{part_index}]");
                check_index(
                    format_args!("{path}.material"),
                    part.material,
                    "materials",
                    self.materials.len(),
                )?;
                check_index(format_args!("{path}.object"), part.object, "objects", self.objects.len())?;
                if !is_unchanged {
                    validate_shape(format_args!("{path}.shape"), &part.shape)?;
                }
            }
        }
        if let Some(lighting) = &self.sector_lighting {
            let path = format_args!("sector_lighting.sky_material");
            check_index(path, lighting.sky_material, "materials", self.materials.len())?;
        }
        check_positive("fog.half_distance", self.fog.map(|fog| fog.half_distance))?;
        check_positive("fog.half_height", self.fog.and_then(|fog| fog.half_height))?;
        self.validate_textures()?;
        self.validate_grid(validated.and_then(|scene| scene.grid.as_deref()).map(|shape| &shape.grid))
    }

    /// `materials` yields the material index of each operand of a solid.
    pub(super) fn validate_solid(&self, materials: impl Iterator<Item = usize>) -> Result {
        materials.enumerate().try_for_each(|(index, material)| {
            let expected = format_args!("at most {}", Solid::MAX_OPERAND_COUNT);
            check_field(
                index < Solid::MAX_OPERAND_COUNT,
                "solid.count_operands()",
                format_args!("over {index}"),
                expected,
            )?;
            check_index(
                format_args!("the material of operand {index}"),
                material,
                "materials",
                self.materials.len(),
            )
        })
    }

    fn validate_textures(&self) -> Result {
        for (index, material) in self.materials.iter().enumerate() {
            for (name, binding) in super::Material::TEXTURE_SLOT_NAMES.iter().zip(material.texture_bindings())
            {
                let uv_set = binding.map_or(0, |binding| binding.uv_set);
                check_field(uv_set < 2, format_args!("materials[{index}].{name}.uv_set"), uv_set, "0 or 1")?;
            }
            let SolidTexture { pattern, bumps, .. } = material.solid_texture;
            for (name, size) in
                [("pattern", pattern.map(|pattern| pattern.size)), ("bumps", bumps.map(|bumps| bumps.size))]
            {
                check_positive(format_args!("materials[{index}].solid_texture.{name}.size"), size)?;
            }
        }
        // `Environment::new` builds the prefiltered levels from this map.
        let Some(map) = self.environment.as_ref().map(|environment| &environment.map) else {
            return Ok(());
        };
        let expected_count = u64::from(map.width) * u64::from(map.height);
        check_field(expected_count > 0, "environment.width * height", 0, "at least 1")?;
        check_field(
            map.has_valid_size(),
            "environment.texels.len()",
            map.texels.len(),
            format_args!("width * height = {expected_count}"),
        )
    }

    fn validate_grid(&self, validated: Option<&Grid>) -> Result {
        let Some(Grid { rows, palette }) = self.grid.as_ref().map(|shape| &shape.grid) else { return Ok(()) };
        check_field(!self.objects.is_empty(), "objects.len()", 0, "at least 1 in a scene with a grid")?;
        check_field(!rows.is_empty(), "grid.rows.len()", 0, "at least 1")?;
        let width = rows[0].len();
        check_field(width > 0, "grid.rows[0].len()", 0, "at least 1")?;
        let validated_rows =
            validated.filter(|grid| grid.palette.len() <= palette.len()).map(|grid| &grid.rows);
        for (y, row) in rows.iter().enumerate() {
            check_field(
                row.len() == width,
                format_args!("grid.rows[{y}].len()"),
                row.len(),
                format_args!("{width}, as in row 0"),
            )?;
            let is_unchanged = validated_rows
                .and_then(|rows| rows.get(y))
                .is_some_and(|validated| Arc::ptr_eq(validated, row));
            if !is_unchanged && let Some((x, index)) = find_out_of_range(row, palette.len()) {
                check_index(format_args!("grid.rows[{y}][{x}]"), index, "grid.palette", palette.len())?;
            }
        }
        let first_textured_material = MaterialKind::ALL[0].material_index(0);
        let texture_count =
            self.materials.len().saturating_sub(first_textured_material) / MaterialKind::ALL.len();
        for (index, tile) in palette.iter().enumerate() {
            for (name, texture_index) in iter_texture_indices(tile) {
                check_field(
                    usize::from(texture_index) < texture_count,
                    format_args!("grid.palette[{index}].{name}"),
                    texture_index,
                    format_args!(
                        "a texture index below {texture_count}, the number of textures in materials"
                    ),
                )?;
            }
        }
        Ok(())
    }

    fn validate_animation(&self) -> Result {
        for (index, rig) in self.animation.rigs.iter().enumerate() {
            self.validate_rig(format_args!("animation.rigs[{index}]"), rig)?;
        }
        let Some(sky) = &self.animation.sky else { return Ok(()) };
        sky.haze_materials.iter().enumerate().try_for_each(|(index, &(material, _))| {
            check_index(
                format_args!("animation.sky.haze_materials[{index}]"),
                material,
                "materials",
                self.materials.len(),
            )
        })
    }

    fn validate_rig(
        &self,
        path: impl Display,
        RigInstance { rig, model_instance, .. }: &RigInstance,
    ) -> Result {
        for (index, joint) in rig.joints.iter().enumerate() {
            if let Some(parent) = joint.parent {
                let field = format_args!("{path}.joints[{index}].parent");
                check_field(
                    parent < index,
                    field,
                    parent,
                    format_args!("an earlier joint's index, below {index}"),
                )?;
            }
        }
        let first_instance = model_instance.map_or(0, |model| model.first_instance);
        for (index, &(joint, attachment)) in rig.attachments.iter().enumerate() {
            let path = format_args!("{path}.attachments[{index}]");
            check_index(format_args!("{path}.joint"), joint, "joints", rig.joints.len())?;
            let (name, target, array_name, length) = match attachment {
                JointAttachment::Instance(target, _) | JointAttachment::SkinnedInstance(target, _) => {
                    ("instance", first_instance.saturating_add(target), "instances", self.instances.len())
                }
                // The lights and cameras of an instanced model are not part of the scene.
                _ if model_instance.is_some() => continue,
                JointAttachment::Light(target, _) => ("light", target, "lamps", self.lamps.len()),
                JointAttachment::Camera(target, _) => ("camera", target, "cameras", self.cameras.len()),
            };
            check_index(format_args!("{path}.{name}"), target, array_name, length)?;
        }
        for (index, deformation) in rig.deformations.iter().enumerate() {
            let geometry = model_instance.unwrap_or_default().first_geometry + deformation.geometry;
            let field = format_args!("{path}.deformations[{index}].geometry");
            check_index(field, geometry, "geometries", self.geometries.len())?;
        }
        Ok(())
    }
}

/// The BVH builder requires finite, non-empty bounds.
pub(super) fn validate_shape(path: impl Display, shape: &Shape) -> Result {
    type NamedFields<'a, T> = &'a [(&'a str, T)];
    let (vectors, radii): (NamedFields<Vec3>, NamedFields<f32>) = match shape {
        Shape::Mesh(mesh) => return validate_mesh(path, mesh),
        Shape::SweptSpheres(shape) => {
            let vertices_path = format!("{path}.vertices");
            validate_mesh(&vertices_path, shape.vertices())?;
            validate_positions(&vertices_path, &shape.vertices().positions, shape.indices())?;
            (&[], &[("radius", shape.radius)])
        }
        Shape::Sphere(sphere) => (&[("centre", sphere.centre)], &[("radius", sphere.radius)]),
        Shape::Cone(cone) => (
            &[("base", cone.base), ("apex", cone.apex)],
            &[("base_radius", cone.base_radius), ("apex_radius", cone.apex_radius)],
        ),
        Shape::Torus(torus) => (
            &[("center", torus.center), ("axis", torus.axis)],
            &[("major_radius", torus.major_radius), ("minor_radius", torus.minor_radius)],
        ),
        Shape::Cuboid(cuboid) => (
            &[("min", cuboid.min), ("max", cuboid.max)],
            &[("edge_radius", cuboid.edge_radius), ("max - min", (cuboid.max - cuboid.min).min_element())],
        ),
        Shape::Plane(plane) => (&[("point", plane.point), ("normal", plane.normal)], &[]),
        Shape::Lathe(lathe) => return validate_lathe(path, lathe),
        // `Solid::from_shape` has checked the operand.
        Shape::Solid(_) => return Ok(()),
    };
    for (name, vector) in vectors {
        check_field(vector.is_finite(), format_args!("{path}.{name}"), vector, "finite coordinates")?;
    }
    radii.iter().try_for_each(|(name, radius)| {
        let is_valid = (0.0..f32::INFINITY).contains(radius);
        check_field(is_valid, format_args!("{path}.{name}"), radius, "a finite value of at least 0")
    })
}

fn validate_lathe(path: impl Display, lathe: &Lathe) -> Result {
    lathe.segments().iter().try_for_each(|segment| {
        let is_finite = segment.base.is_finite() && segment.axis.is_finite();
        check_field(
            is_finite,
            format_args!("{path}.base + axis"),
            segment.base + segment.axis,
            "finite coordinates",
        )?;
        segment.edge.ends.iter().try_for_each(|point| {
            let is_valid = point.is_finite() && point.x >= 0.0;
            check_field(
                is_valid,
                format_args!("{path}.profile[..]"),
                point,
                "a finite point with a radius of at least 0",
            )
        })
    })
}

fn validate_mesh(path: impl Display, mesh: &Mesh) -> Result {
    let vertex_count = mesh.positions.len();
    for (name, length) in [
        ("normals", mesh.normals.len()),
        ("tangents", mesh.tangents.len()),
        ("uvs[0]", mesh.uvs[0].len()),
        ("uvs[1]", mesh.uvs[1].len()),
        ("colors", mesh.colors.len()),
    ] {
        let expected = format_args!("0 or positions.len() = {vertex_count}");
        check_field(
            length == 0 || length == vertex_count,
            format_args!("{path}.{name}.len()"),
            length,
            expected,
        )?;
    }
    let indices = mesh.triangles.as_flattened();
    if let Some((offset, vertex)) = find_out_of_range(indices, vertex_count) {
        let (triangle, corner) = (offset / 3, offset % 3);
        check_index(
            format_args!("{path}.triangles[{triangle}][{corner}]"),
            vertex,
            "positions",
            vertex_count,
        )?;
    }
    validate_positions(path, &mesh.positions, indices)
}

fn validate_positions(path: impl Display, positions: &[Vec3], indices: &[u32]) -> Result {
    // The sequential scan is the fast path. Only referenced vertices must be finite.
    if positions.iter().all(|position| position.is_finite()) {
        return Ok(());
    }
    indices.iter().try_for_each(|&vertex| {
        let position = positions[vertex as usize];
        check_field(
            position.is_finite(),
            format_args!("{path}.positions[{vertex}]"),
            position,
            "finite coordinates",
        )
    })
}

/// Yields each texture index of `tile` with its field name.
fn iter_texture_indices(tile: &Tile) -> impl Iterator<Item = (&'static str, u16)> {
    let block_texture = match tile.block {
        Block::Empty => ("block", None),
        Block::Wall { faces, .. } => ("block.faces", faces.into_iter().max()),
        Block::Door { texture_index, .. } | Block::Pane { texture_index, .. } => {
            ("block.texture_index", Some(texture_index))
        }
    };
    [block_texture, ("floor", Some(tile.floor)), ("ceiling", tile.ceiling), ("sprite", tile.sprite)]
        .into_iter()
        .filter_map(|(name, index)| Some((name, index?)))
}

/// Returns the offset and value of the largest of `indices`, if it is not below `length`.
fn find_out_of_range<Index: Copy + Ord + Into<u32>>(
    indices: &[Index],
    length: usize,
) -> Option<(usize, usize)> {
    // A maximum vectorizes, unlike a search with an early exit.
    let max_index =
        indices.iter().copied().reduce(Ord::max).filter(|&index| index.into() as usize >= length)?;
    Some((indices.iter().position(|&index| index == max_index)?, max_index.into() as usize))
}

fn check_positive(field: impl Display, value: Option<f32>) -> Result {
    value.map_or(Ok(()), |value| check_field(value > 0.0, field, value, "a value above 0"))
}

fn check_index(field: impl Display, index: usize, array_name: &str, length: usize) -> Result {
    check_field(index < length, field, index, format_args!("an index below {array_name}.len() = {length}"))
}

pub(super) fn check_field(
    is_valid: bool,
    field: impl Display,
    value: impl Display,
    expected: impl Display,
) -> Result {
    if is_valid {
        return Ok(());
    }
    Err(SceneError { field: field.to_string(), value: value.to_string(), expected: expected.to_string() })
}
