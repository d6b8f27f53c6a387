//! Small scenes built in code. By default the camera looks along +y with +z up.

use std::sync::Arc;

use glam::{Vec2, Vec3, vec3};
use image::RgbaImage;
use rayscope::frame::{Frame, Settings};
use rayscope::render::Subject;
use rayscope::scene::{
    Camera, Classic, FilterMode, Material, Mesh, Part, Projection, Scene, Shape, Sphere, Texture,
    TextureBinding,
};

use super::common::render_on_gpu_and_cpu;

pub(crate) const RED: Vec3 = Vec3::X;
pub(crate) const GREEN: Vec3 = Vec3::Y;
pub(crate) const BLUE: Vec3 = Vec3::Z;

pub(crate) const MATTE: Classic = Classic {
    material: 1.0,
    mirror: 0.0,
    trans: 0.0,
    diffuse: 1.0,
    specular: 0.0,
    concentration: 1.0,
    velocity: 1.0,
};
pub(crate) const MIRROR: Classic = Classic { material: 0.0, mirror: 1.0, ..MATTE };
pub(crate) const GLASS: Classic = Classic { material: 0.0, trans: 1.0, velocity: 1.5, ..MATTE };

/// One geometry with one object per shape, viewed from (0, -10, 0) with an `ambient` of 1.
pub(crate) fn build_scene(shapes: impl IntoIterator<Item = (Shape, Material)>) -> Scene {
    let camera = create_camera(vec3(0.0, -10.0, 0.0), Vec3::ZERO, 30.0);
    let mut scene = Scene { camera, ambient: Vec3::ONE, ..Scene::default() };
    let parts = shapes.into_iter().enumerate().map(|(index, (shape, material))| Part {
        shape,
        material: scene.add_material(material),
        object: scene.add_object(format!("shape {index}"), None),
    });
    let parts = parts.collect();
    scene.place(parts);
    scene
}

pub(crate) fn create_camera(eye: Vec3, look_at: Vec3, fov: f32) -> Camera {
    Camera { eye, look_at, projection: Projection::Perspective { fov }, ..Camera::default() }
}

pub(crate) fn create_matte(color: Vec3) -> Material {
    Material::new("matte", color, MATTE)
}

pub(crate) fn create_blinn_phong(surface: Classic) -> Material {
    Material::new("blinn-phong", Vec3::ONE, surface)
}

pub(crate) fn create_translucent(color: Vec3, alpha: f32) -> Material {
    Material { alpha, ..create_matte(color) }
}

pub(crate) fn create_texture(
    width: u32,
    height: u32,
    compute_texel: impl Fn(u32, u32) -> [u8; 4],
) -> Arc<Texture> {
    Arc::new(Texture::new(RgbaImage::from_fn(width, height, |x, y| compute_texel(x, y).into())))
}

pub(crate) fn create_textured(texture: Arc<Texture>, filter: FilterMode) -> Material {
    Material {
        color_map: Some(TextureBinding { filter, ..TextureBinding::new(texture) }),
        ..create_matte(Vec3::ONE)
    }
}

/// `corners` are counterclockwise from the bottom left, and the UV coordinates map a texture upright.
pub(crate) fn create_quad_mesh(corners: [Vec3; 4]) -> Mesh {
    let uvs = vec![Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO];
    let triangles = vec![[0, 1, 2], [0, 2, 3]];
    Mesh { positions: corners.into(), uvs: [uvs, Vec::new()], triangles, ..Mesh::default() }
}

pub(crate) fn create_quad(center: Vec3, right: Vec3, up: Vec3) -> Shape {
    create_quad_mesh([center - right - up, center + right - up, center + right + up, center - right + up])
        .into()
}

/// A square in the plane at `y`, facing the default camera.
pub(crate) fn create_facing_quad(y: f32, half_size: f32) -> Shape {
    create_quad(Vec3::Y * y, Vec3::X * half_size, Vec3::Z * half_size)
}

pub(crate) fn create_sphere(center: Vec3, radius: f32) -> Shape {
    Shape::Sphere(Sphere { centre: center, radius })
}

pub(crate) fn create_cuboid(center: Vec3, half_size: Vec3) -> Mesh {
    let compute_corner = |index: u32| {
        center + half_size * Vec3::from([0, 1, 2].map(|axis| (index >> axis & 1) as f32 * 2.0 - 1.0))
    };
    let mut mesh = Mesh { positions: (0..8).map(compute_corner).collect(), ..Mesh::default() };
    for face in [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]] {
        mesh.add_polygon(&face);
    }
    mesh
}

pub(crate) fn create_subject(scene: &Scene) -> Subject {
    scene.clone().into()
}

pub(crate) fn create_instrumented_settings(size: [u32; 2]) -> Settings {
    Settings { should_count_rays_and_work: true, should_store_radiance: true, ..Settings::new(size) }
}

/// Returns the GPU frame and the reference renderer's frame.
pub(crate) fn render_frames(scene: &Scene, settings: &Settings) -> [Frame; 2] {
    render_on_gpu_and_cpu(&create_subject(scene), settings)
}

#[track_caller]
pub(crate) fn assert_pixel_radiance(frame: &Frame, pixel_index: usize, expected: Vec3) {
    let radiance = frame.radiance.as_ref().unwrap()[pixel_index];
    assert!(
        radiance.abs_diff_eq(expected, 1e-3),
        "{}: pixel {pixel_index} is {radiance}, expected {expected}",
        frame.stats.device
    );
}

/// Checks the single ray along the camera's axis, on the GPU and the CPU.
#[track_caller]
pub(crate) fn assert_center_radiance(scene: &Scene, expected: Vec3) {
    for frame in render_frames(scene, &create_instrumented_settings([1, 1])) {
        assert_pixel_radiance(&frame, 0, expected);
    }
}

/// Checks every pixel on the GPU and the CPU. The size is odd, so some rays lie exactly on axes and
/// diagonals.
#[track_caller]
pub(crate) fn assert_uniform_radiance(scene: &Scene, expected: Vec3) {
    for frame in render_frames(scene, &create_instrumented_settings([65, 65])) {
        for pixel_index in 0..65 * 65 {
            assert_pixel_radiance(&frame, pixel_index, expected);
        }
    }
}
