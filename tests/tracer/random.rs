//! Seeded scenes that mix every feature.

use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine2, Affine3A, Quat, Vec2, Vec3, vec2, vec3};
use rayscope::scene::{
    AlphaMode, Classic, Cone, Environment, EnvironmentMap, Falloff, FilterMode, Instance, Lamp, Material,
    MetallicRoughness, Scene, Shape, Texture, TextureBinding, ToneMapping, Torus, WrapMode,
};

use super::fixtures::*;

fn generate_color(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32())
}

pub(crate) fn generate_vector(rng: &mut Rng, extent: f32) -> Vec3 {
    (generate_color(rng) * 2.0 - 1.0) * extent
}

/// Opaque discs with soft edges on a transparent background, with a random UV transform and sampler state.
pub(crate) fn generate_foliage_texture(rng: &mut Rng) -> TextureBinding {
    let (width, height) = (rng.u32(5..90), rng.u32(5..90));
    let blobs: Vec<Vec3> =
        (0..3).map(|_| generate_color(rng) * vec3(1.0, 1.0, 0.25) + Vec3::Z * 0.1).collect();
    let foliage_texture = create_texture(width, height, |x, y| {
        let point = vec2(x as f32 / width as f32, y as f32 / height as f32);
        let inside_distance =
            blobs.iter().map(|blob| blob.z - blob.truncate().distance(point)).fold(0.0, f32::max);
        [(point.x * 255.0) as u8, 200, (point.y * 255.0) as u8, (inside_distance * 4000.0) as u8]
    });
    let scale = Vec2::splat(0.5 + 1.5 * rng.f32());
    TextureBinding {
        texture_from_uv: Affine2::from_scale_angle_translation(
            scale,
            rng.f32() * 6.0,
            generate_vector(rng, 1.0).truncate(),
        ),
        wrap: [(); 2].map(|()| rng.choice([WrapMode::Repeat, WrapMode::Mirror, WrapMode::Clamp]).unwrap()),
        filter: if rng.bool() { FilterMode::Trilinear } else { FilterMode::Nearest },
        ..TextureBinding::new(foliage_texture)
    }
}

fn generate_data_texture(rng: &mut Rng, mean: Vec3, spread: f32) -> Option<TextureBinding> {
    let generate_texel =
        |_, _| ((mean + generate_vector(rng, spread)).extend(1.0) * 255.0).as_u8vec4().to_array().into();
    let texture = Arc::new(Texture::from_data(image::RgbaImage::from_fn(4, 4, generate_texel)));
    rng.bool().then(|| TextureBinding { uv_set: rng.usize(0..2), ..TextureBinding::new(texture) })
}

fn generate_material(rng: &mut Rng, is_linear: bool) -> Material {
    let sample_or_zero = |rng: &mut Rng| if rng.u8(0..3) == 0 { rng.f32() } else { 0.0 };
    let mut material = if is_linear && rng.u8(0..4) != 0 {
        let pbr = MetallicRoughness {
            metallic: sample_or_zero(rng),
            roughness: rng.f32(),
            metallic_roughness_map: generate_data_texture(rng, Vec3::splat(0.7), 0.3),
            normal_map: generate_data_texture(rng, vec3(0.5, 0.5, 0.9), 0.1),
            second_normal_map: generate_data_texture(rng, vec3(0.5, 0.5, 0.9), 0.1),
            occlusion_map: generate_data_texture(rng, Vec3::splat(0.7), 0.3),
            emission: generate_color(rng) * sample_or_zero(rng),
            emission_map: rng.bool().then(|| generate_foliage_texture(rng)),
            transmission: sample_or_zero(rng),
            transmission_map: generate_data_texture(rng, Vec3::splat(0.7), 0.3),
            absorption: rng.bool().then(|| generate_color(rng)),
            ..MetallicRoughness::default()
        };
        Material::new("metallic-roughness", generate_color(rng) * 0.7 + 0.3, pbr)
    } else {
        let (mirror, trans) = (sample_or_zero(rng) * 0.6, sample_or_zero(rng));
        let surface = Classic {
            mirror,
            trans,
            specular: rng.f32(),
            concentration: 80.0 * rng.f32(),
            velocity: 1.0 + rng.f32(),
            ..MATTE
        };
        Material::new("blinn-phong", generate_color(rng) * 0.7 + 0.3, surface)
    };
    material.color_map = rng.bool().then(|| generate_foliage_texture(rng));
    material.alpha_mode = rng.choice([AlphaMode::Opaque, AlphaMode::Mask(0.4), AlphaMode::Blend]).unwrap();
    material.alpha = 1.0 - sample_or_zero(rng) / 2.0;
    material.double_sided = rng.u8(0..4) != 0;
    material.casts_shadow = rng.u8(0..8) != 0;
    material
}

fn generate_shape(rng: &mut Rng) -> Shape {
    let center = generate_vector(rng, 2.0);
    match rng.u8(0..6) {
        5 => Shape::Torus(Torus {
            center,
            axis: generate_vector(rng, 1.0).normalize(),
            major_radius: 0.7,
            minor_radius: 0.05 + 0.3 * rng.f32(),
        }),
        0 => create_sphere(center, 0.2 + 0.5 * rng.f32()),
        1 => Shape::Cone(Cone {
            base: center,
            base_radius: 0.5 * rng.f32(),
            apex: center + generate_vector(rng, 1.5),
            apex_radius: 0.5 * rng.f32(),
        }),
        2 => create_cuboid(center, generate_color(rng) * 0.5 + 0.1).into(),
        _ => {
            let [right, up] = [generate_vector(rng, 1.0), generate_vector(rng, 1.0)];
            let mut mesh = create_quad_mesh([
                center - right - up,
                center + right - up,
                center + right + up,
                center - right + up,
            ]);
            mesh.uvs[1] = (0..4).map(|_| generate_vector(rng, 1.0).truncate()).collect();
            if rng.bool() {
                mesh.normals =
                    (0..4).map(|_| right.cross(up).normalize() + generate_vector(rng, 0.3)).collect();
                mesh.colors = (0..4).map(|_| generate_color(rng).extend(0.5 + rng.f32() / 2.0)).collect();
            }
            mesh.into()
        }
    }
}

/// An odd `seed` selects linear tone mapping, and a multiple of 3 adds instances.
pub(crate) fn generate_scene(seed: u64) -> Scene {
    let (rng, is_linear) = (&mut Rng::with_seed(seed), seed % 2 == 1);
    let shapes: Vec<_> = (0..24).map(|_| (generate_shape(rng), generate_material(rng, is_linear))).collect();
    let mut scene = Scene {
        ambient: Vec3::splat(0.2),
        background: generate_color(rng),
        max_depth: Some(5),
        ..build_scene(shapes)
    };
    scene.lamps = vec![
        Lamp { radius: 0.05, ..Lamp::sun("sun", generate_vector(rng, 1.0) - Vec3::Y, generate_color(rng)) },
        Lamp {
            radius: 0.3,
            ..Lamp::point("lamp", generate_vector(rng, 6.0), generate_color(rng), Falloff::Exponential(9.0))
        },
    ];
    if is_linear {
        scene.tone_mapping = ToneMapping::Linear { exposure: 1.2 };
        scene.environment =
            Some(Arc::new(Environment::new(EnvironmentMap::from_fn(32, |direction| direction * 0.3 + 0.4))));
        (scene.up, scene.occlusion_distance) = (generate_vector(rng, 1.0).normalize(), 1.0);
    }
    for _ in 0..if seed.is_multiple_of(3) { 12 } else { 0 } {
        let rotation = Quat::from_scaled_axis(generate_vector(rng, 2.0));
        let scale = (generate_color(rng) * 0.3 + 0.2) * generate_vector(rng, 1.0).signum();
        let world_from_object =
            Affine3A::from_scale_rotation_translation(scale, rotation, generate_vector(rng, 3.0));
        scene.instances.push(Instance { geometry: 0, world_from_object, object: None });
    }
    scene
}

/// 300 overlapping alpha cards in front of an opaque backdrop.
pub(crate) fn generate_foliage(seed: u64, alpha_mode: AlphaMode) -> Vec<(Shape, Material)> {
    let rng = &mut Rng::with_seed(seed);
    let materials = [(); 3].map(|()| Material {
        color_map: Some(generate_foliage_texture(rng)),
        alpha_mode,
        ..create_matte(Vec3::ONE)
    });
    let mut generate_cards = |material_index: usize| {
        let mut mesh = rayscope::scene::Mesh::default();
        for first_vertex in (0..400).step_by(4) {
            let quad =
                create_quad(generate_vector(rng, 1.2), generate_vector(rng, 0.8), generate_vector(rng, 0.8));
            let quad = quad.as_mesh().unwrap();
            mesh.positions.extend(&quad.positions);
            mesh.uvs[0].extend(&quad.uvs[0]);
            mesh.add_polygon(&[first_vertex, first_vertex + 1, first_vertex + 2, first_vertex + 3]);
        }
        (mesh.into(), materials[material_index].clone())
    };
    vec![
        generate_cards(0),
        generate_cards(1),
        generate_cards(2),
        (create_facing_quad(3.0, 9.0), create_matte(Vec3::ONE)),
    ]
}

pub(crate) fn build_sunlit_scene(shapes: Vec<(Shape, Material)>) -> Scene {
    Scene {
        ambient: Vec3::splat(0.3),
        lamps: vec![Lamp::sun("sun", vec3(0.5, -1.0, 0.6), Vec3::ONE)],
        ..build_scene(shapes)
    }
}
