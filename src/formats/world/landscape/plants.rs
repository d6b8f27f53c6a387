//! The `Tree` and `Rock` commands, which define prototypes with several random variants.

use std::f32::consts::{PI, TAU};

use fastrand::Rng;
use glam::{Vec2, Vec3, vec2};

use super::tree::{self, Species};
use crate::formats::Diagnostic;
use crate::formats::world::arguments::ArgumentParser;
use crate::formats::world::{CommandResult, WorldParser};
use crate::procedural::gradient_noise::{GradientNoise, sample_range};
use crate::scene::{AlphaMode, Material, Mesh, Part};

const VARIANT_COUNT: usize = 3;

const SPECIES: &[(&str, Species)] = &[
    ("oak", Species { leaf_texture: "leaves", bark_texture: "bark", generator: tree::generate_oak }),
    (
        "birch",
        Species { leaf_texture: "small leaves", bark_texture: "birch bark", generator: tree::generate_birch },
    ),
    ("spruce", Species { leaf_texture: "needles", bark_texture: "bark", generator: tree::generate_spruce }),
    ("bush", Species { leaf_texture: "small leaves", bark_texture: "bark", generator: tree::generate_bush }),
    ("grass", Species { leaf_texture: "grass", bark_texture: "bark", generator: tree::generate_grass }),
];

pub(crate) fn parse_tree(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let (name, species) = (&arguments.parse_string()?, arguments.parse_keyword(SPECIES)?);
    let (height, color, mut rng) =
        (arguments.parse_positive("height")?, arguments.parse_color()?, parse_seeded_rng(arguments)?);
    let trees: Vec<_> = (0..VARIANT_COUNT).map(|_| species.generate_tree(rng.fork())).collect();
    let leaf_material = world.build_diffuse_material(format!("{name} leaves"), color, species.leaf_texture);
    let color = leaf_material.color * tree::MAX_BRIGHTNESS;
    let leaf_material =
        world.add_pbr_material(Material { color, alpha_mode: AlphaMode::Mask(0.5), ..leaf_material });
    let bark_material = (!trees[0].wood_mesh.triangles.is_empty()).then(|| {
        let bark_material =
            world.build_diffuse_material(format!("{name} bark"), Vec3::ONE, species.bark_texture);
        world.add_pbr_material(bark_material)
    });
    let to_meshes = |tree: tree::TreeBuilder| {
        bark_material
            .map(|bark_material| (tree.wood_mesh, bark_material))
            .into_iter()
            .chain([(tree.leaf_mesh, leaf_material)])
    };
    define_variants(
        world,
        arguments,
        name,
        height,
        trees.into_iter().map(|tree| to_meshes(tree).collect()).collect(),
    )
}

pub(crate) fn parse_rock(world: &mut WorldParser, arguments: &mut ArgumentParser) -> CommandResult {
    let name = &arguments.parse_string()?;
    let (width, color, mut rng) =
        (arguments.parse_positive("width")?, arguments.parse_color()?, parse_seeded_rng(arguments)?);
    let rock_material = world.build_diffuse_material(name.to_owned(), color, "soil");
    let rock_material = world.add_pbr_material(rock_material);
    define_variants(
        world,
        arguments,
        name,
        width,
        (0..VARIANT_COUNT).map(|_| vec![(generate_rock_mesh(&mut rng), rock_material)]).collect(),
    )
}

fn parse_seeded_rng(arguments: &mut ArgumentParser) -> Result<Rng, Diagnostic> {
    Ok(Rng::with_seed(arguments.parse_optional(0, ArgumentParser::parse_seed)?.into()))
}

/// Each of `variants` lists unit-size meshes with their material indices. They are scaled by `size`.
fn define_variants(
    world: &mut WorldParser,
    arguments: &ArgumentParser,
    name: &str,
    size: f32,
    variants: Vec<Vec<(Mesh, usize)>>,
) -> CommandResult {
    world.count_feature(arguments)?;
    world.add_triangle_count(
        variants.iter().flatten().map(|(mesh, _)| mesh.triangles.len()).sum(),
        arguments,
    )?;
    let build_part = |(mut mesh, material): (Mesh, usize)| {
        mesh.positions.iter_mut().for_each(|point| *point *= size);
        Part { shape: mesh.into(), material, object: 0 }
    };
    world.prototypes.define_variants(
        name,
        variants.into_iter().map(|meshes| meshes.into_iter().map(build_part).collect()).collect(),
    );
    Ok(())
}

/// Generates an ellipsoid clipped by random planes, centered at ground level.
fn generate_rock_mesh(rng: &mut Rng) -> Mesh {
    const SEGMENT_COUNT: u32 = 20;
    const RING_COUNT: u32 = 12;
    let clip_planes: Vec<(Vec3, f32)> =
        (0..22).map(|_| (tree::sample_uniform_sphere(rng), sample_range(rng, 0.62, 0.9))).collect();
    let (noise, axis_scale) =
        (GradientNoise::new(rng.u32(..)), Vec3::new(0.7, sample_range(rng, 0.45, 0.65), 0.48));
    let mut mesh = Mesh::default();
    tree::add_tube(&mut mesh, SEGMENT_COUNT, RING_COUNT + 1, |segment, ring| {
        let (sin_theta, cos_theta) = (ring as f32 / RING_COUNT as f32 * PI).sin_cos();
        let direction = (Vec2::from_angle((segment % SEGMENT_COUNT) as f32 / SEGMENT_COUNT as f32 * TAU)
            * sin_theta)
            .extend(-cos_theta);
        let radius = clip_planes
            .iter()
            .map(|(normal, offset)| offset / normal.dot(direction).max(0.01))
            .fold(1.0, f32::min);
        let noise_position = direction.truncate() + vec2(0.6, 0.3) * direction.z;
        (
            direction * axis_scale * (radius + 0.04 * noise.sample(noise_position * 4.0)),
            Vec3::ZERO,
            noise_position / 2.0,
        )
    });
    mesh
}
