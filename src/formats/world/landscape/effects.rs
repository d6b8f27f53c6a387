//! Water and force fields: surfaces with scrolling textures.

use std::f32::consts::TAU;
use std::sync::Arc;

use glam::{Affine2, Vec2, vec2};

use super::Region;
use crate::formats::world::arguments::ArgumentParser;
use crate::formats::world::shapes::add_face;
use crate::formats::world::{CommandResult, WorldParser};
use crate::procedural;
use crate::scene::{
    Material, Mesh, MetallicRoughness, Shape, Sphere, Texture, TextureBinding, linear_from_srgb,
};

/// In seconds. Every texture scrolls by an integer number of repeats in this time, so the loop is seamless.
pub(crate) const LOOP_DURATION: f32 = 60.0;
const RIPPLES_PER_TEXTURE: f32 = 8.0;
/// The ratio of a force field's emission to its color.
const EMISSION_SCALE: f32 = 2.2;

pub(crate) fn parse_water(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let region = Region::parse_non_degenerate(arguments)?;
    let [level, max_level] = region.height_range.unwrap_or_default();
    if level != max_level {
        return Err(arguments.build_error(format!(
            "the corners' z coordinates are {level} and {max_level}, expected equal values"
        )));
    }
    let (ripple_width, color) = (arguments.parse_positive("ripple-width")?, arguments.parse_color()?);
    let normal_scale =
        0.2 * arguments.parse_optional(1.0, |arguments| arguments.parse_non_negative("wind"))?;
    world.register_feature(arguments)?;

    let texture = world
        .landscape
        .ripple_texture
        .get_or_insert_with(|| Arc::new(Texture::from_data(procedural::generate_ripples())))
        .clone();
    let build_ripple_binding = |size: f32, radians: f32, uv_velocity: Vec2| {
        let scale = Vec2::splat((size * ripple_width * RIPPLES_PER_TEXTURE).recip());
        let texture_from_uv = Affine2::from_scale_angle_translation(scale, radians, Vec2::ZERO);
        Some(TextureBinding {
            texture_from_uv,
            uv_velocity: uv_velocity / LOOP_DURATION,
            ..TextureBinding::new(texture.clone())
        })
    };
    let surface = MetallicRoughness {
        roughness: 0.0,
        // Higher than water's 1.33, an artistic choice that brightens the reflections.
        ior: 2.2,
        normal_map: build_ripple_binding(1.0, 0.2, vec2(1.0, 4.0)),
        second_normal_map: build_ripple_binding(2.7, -0.3, vec2(-1.0, -2.0)),
        normal_scale,
        ..MetallicRoughness::default()
    };
    let (Region { min, max, .. }, mut mesh) = (region, Mesh::default());
    add_face(
        &mut mesh,
        [min, vec2(max.x, min.y), max, vec2(min.x, max.y)].map(|corner| corner.extend(level)).into(),
    );
    world.landscape.water_planes.push((region, level));
    add_animated_shape(
        world,
        arguments,
        mesh.into(),
        Material::new(world.get_name_or_label(), linear_from_srgb(color), surface),
    )
}

pub(crate) fn parse_force_field(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let first_point = arguments.parse_point()?;
    let (shape, texture_width) = if arguments.is_at_bracket('<') {
        let (last_point, mut mesh) = (arguments.parse_point()?, Mesh::default());
        add_face(
            &mut mesh,
            vec![first_point, last_point.with_z(first_point.z), last_point, first_point.with_z(last_point.z)],
        );
        if mesh.triangles.is_empty() {
            return Err(arguments
                .build_value_error("corner", "both z and the xy position to differ from the first corner"));
        }
        (mesh.into(), 1.5 * (last_point.z - first_point.z).abs())
    } else {
        let radius = arguments.parse_positive("radius")?;
        // An integer number of repeats around the circumference avoids a seam.
        (Shape::Sphere(Sphere { centre: first_point, radius }), TAU * radius / 3.0)
    };
    let color = linear_from_srgb(arguments.parse_color()?) * EMISSION_SCALE;
    let color_map = world.bind_procedural_texture("field").map(|binding| TextureBinding {
        texture_from_uv: Affine2::from_scale(Vec2::splat(texture_width.recip())),
        uv_velocity: vec2(1.0, -3.0) / LOOP_DURATION,
        ..binding
    });
    let material = Material::new(
        world.get_name_or_label(),
        color,
        MetallicRoughness { is_unlit: true, is_unlit_color_radiance: true, ..MetallicRoughness::default() },
    );
    add_animated_shape(world, arguments, shape, Material { color_map, ..material })
}

fn add_animated_shape(
    world: &mut WorldParser,
    arguments: &ArgumentParser,
    shape: Shape,
    material: Material,
) -> CommandResult {
    (world.is_linear, world.atmosphere.has_uv_animation) = (true, true);
    let material = world.scene.add_material(material);
    world.add_transformed_shape(shape, material, world.group.compute_transform(), arguments)
}
