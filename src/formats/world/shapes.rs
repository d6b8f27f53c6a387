//! Shape commands. Each is one function here and one entry in `commands::COMMANDS`.

use glam::{DVec3, Vec2, Vec3};

use super::arguments::ArgumentParser;
use super::{CommandResult, WorldParser, solid_shapes};
use crate::formats::{Diagnostic, limits};
use crate::scene::shape::Torus;
use crate::scene::{Bounds, Cone, Mesh, Shape, Sphere};

/// The maximum distance of a vertex from its polygon's plane before a warning, as a fraction of the diagonal
/// of the polygon's bounds.
const PLANARITY_TOLERANCE: f64 = 0.01;

pub(super) fn parse_sphere(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let sphere = Sphere { centre: arguments.parse_point()?, radius: arguments.parse_positive("radius")? };
    world.add_shape(Shape::Sphere(sphere), arguments)
}

pub(super) fn parse_cone(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    world.add_shape(Shape::Cone(parse_cone_parameters(arguments)?), arguments)
}

pub(super) fn parse_cone_parameters(arguments: &mut ArgumentParser) -> Result<Cone, Diagnostic> {
    let (base, base_radius) = (arguments.parse_point()?, arguments.parse_non_negative("base-radius")?);
    let apex = arguments.parse_point()?;
    if apex == base {
        return Err(arguments.build_value_error("apex", "a point other than the base"));
    }
    let apex_radius = arguments.parse_non_negative("apex-radius")?;
    if base_radius.max(apex_radius) == 0.0 {
        return Err(arguments.build_error("base-radius and apex-radius are both 0, expected one above 0"));
    }
    Ok(Cone { base, base_radius, apex, apex_radius })
}

pub(super) fn parse_torus(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (center, axis, major_radius) = (
        arguments.parse_point()?,
        arguments.parse_direction()?.normalize(),
        arguments.parse_positive("major-radius")?,
    );
    let expected = format!("a value above 0 and at most major-radius ({major_radius})");
    let minor_radius = arguments
        .parse_checked_number("minor-radius", &expected, |radius| radius > 0.0 && radius <= major_radius)?;
    world.add_shape(Shape::Torus(Torus { center, axis, major_radius, minor_radius }), arguments)
}

pub(super) fn parse_polygon(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let points = parse_points(arguments, 3)?;
    if !is_planar(&points) {
        let warning = Diagnostic::warning("the polygon's vertices are not coplanar");
        world
            .loader
            .warn(arguments.attach_span(warning.with_hint("it is rendered as non-coplanar triangles")));
    }
    add_faces(world, arguments, [points])
}

pub(super) fn parse_cylinder(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let endpoints = parse_points(arguments, 2)?;
    if let [bottom, top] = endpoints[..] {
        return solid_shapes::parse_round_cylinder(world, arguments, [bottom, top]);
    }
    let (edges, []) = endpoints.as_chunks() else {
        return Err(arguments.build_error(format!(
            "vertex count is {}, expected an even number (a <bottom> and a <top> per edge)",
            endpoints.len()
        )));
    };
    let mut faces = build_prism_faces(edges);
    if compute_signed_volume(&faces) < 0.0 {
        faces = build_prism_faces(&Vec::from_iter(edges.iter().rev().copied()));
    }
    // Two edges form a single quad, whose back face would coincide with its front face.
    let face_count = if edges.len() == 2 { 1 } else { faces.len() };
    add_faces(world, arguments, faces.into_iter().take(face_count))
}

fn parse_points(arguments: &mut ArgumentParser, min_count: usize) -> Result<Vec<Vec3>, Diagnostic> {
    let mut points = Vec::new();
    while points.len() < min_count || arguments.is_at_bracket('<') {
        points.push(arguments.parse_point()?);
        limits::POLYGON_VERTICES.check(points.len()).map_err(|error| arguments.attach_span(error))?;
    }
    Ok(points)
}

fn is_planar(points: &[Vec3]) -> bool {
    let normal = Mesh::compute_polygon_normal(points.iter().copied());
    let size = Bounds::from_iter(points.iter().copied()).size().as_dvec3().length();
    points.iter().all(|&point| (point - points[0]).as_dvec3().dot(normal).abs() <= PLANARITY_TOLERANCE * size)
}

/// Returns the sides, then the caps. They face outward if `edges` are counterclockwise seen from the top.
fn build_prism_faces(edges: &[[Vec3; 2]]) -> Vec<Vec<Vec3>> {
    let edge_pairs = edges.iter().zip(edges.iter().cycle().skip(1));
    let sides =
        edge_pairs.map(|(&[bottom, top], &[next_bottom, next_top])| vec![bottom, next_bottom, next_top, top]);
    let bottom = edges.iter().rev().map(|edge| edge[0]).collect();
    sides.chain([bottom, edges.iter().map(|edge| edge[1]).collect()]).collect()
}

/// Returns six times the volume enclosed by `faces`; negative if they face inward.
fn compute_signed_volume(faces: &[Vec<Vec3>]) -> f64 {
    let to_local = |point: Vec3| point.as_dvec3() - faces[0][0].as_dvec3();
    let compute_fan_volume = |face: &Vec<Vec3>| -> f64 {
        let areas = face.windows(2).map(|pair| to_local(pair[0]).cross(to_local(pair[1])));
        areas.skip(1).sum::<DVec3>().dot(to_local(face[0]))
    };
    faces.iter().map(compute_fan_volume).sum()
}

fn add_faces(
    world: &mut WorldParser,
    arguments: &ArgumentParser,
    faces: impl IntoIterator<Item = Vec<Vec3>>,
) -> CommandResult {
    let mut mesh = Mesh::default();
    faces.into_iter().for_each(|face| add_face(&mut mesh, face));
    if mesh.triangles.is_empty() {
        let hint = "its vertices are collinear, or its outline is self-intersecting";
        world.loader.warn(
            arguments
                .attach_span(Diagnostic::warning("the shape has zero area and is skipped").with_hint(hint)),
        );
        return Ok(());
    }
    world.add_shape(mesh.into(), arguments)
}

/// Adds a polygon with UV coordinates in world units: the origin is the first vertex, u follows the first
/// edge, and v is `normal.cross(u)`.
pub(super) fn add_face(mesh: &mut Mesh, mut points: Vec<Vec3>) {
    points.dedup();
    if points.first() == points.last() {
        points.pop();
    }
    let normal = Mesh::compute_polygon_normal(points.iter().copied());
    if normal == DVec3::ZERO {
        return;
    }
    let to_local = |point: Vec3| point.as_dvec3() - points[0].as_dvec3();
    let u = to_local(points[1]).normalize_or_zero();
    let v = normal.cross(u);
    let compute_uv = |&point: &Vec3| Vec2::new(to_local(point).dot(u) as f32, to_local(point).dot(v) as f32);
    mesh.uvs[0].extend(points.iter().map(compute_uv));
    let first_vertex = mesh.positions.len() as u32;
    mesh.positions.extend(&points);
    mesh.add_polygon(&Vec::from_iter(first_vertex..mesh.positions.len() as u32));
}

/// Appends `faces` to `mesh`. Both must have the first UV set, and may have normals.
pub(super) fn append_faces(mesh: &mut Mesh, faces: &Mesh) {
    let first_vertex = mesh.positions.len() as u32;
    mesh.triangles
        .extend(faces.triangles.iter().map(|triangle| triangle.map(|vertex| first_vertex + vertex)));
    mesh.positions.extend(&faces.positions);
    mesh.uvs[0].extend(&faces.uvs[0]);
    if !mesh.normals.is_empty() || !faces.normals.is_empty() {
        mesh.normals.resize(first_vertex as usize, Vec3::ZERO);
        mesh.normals.extend(&faces.normals);
        mesh.normals.resize(mesh.positions.len(), Vec3::ZERO);
    }
}
