//! Tangents from the file, and generated ones.

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Mat2, Vec2, Vec3, Vec4, vec3};
use rayscope::frame::Settings;
use rayscope::scene::{Camera, Lamp, Mesh, Projection, Scene};
use serde_json::{Value, json};

use crate::common::render_on_gpu_and_cpu;
use crate::fixtures::*;
use crate::writers::{GltfBuilder, SQUARE};

/// Collects the tangent of each triangle corner from the original MikkTSpace algorithm.
struct MikkTSpace<'a>(&'a Mesh, Vec<Vec4>);

impl Geometry for MikkTSpace<'_> {
    fn num_faces(&self) -> usize {
        self.0.triangles.len()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.triangle_positions(face)[corner].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.0.normals[self.0.triangles[face][corner] as usize].into()
    }

    /// In MikkTSpace v points up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        (self.0.uvs[0][self.0.triangles[face][corner] as usize] * Vec2::new(1.0, -1.0)).into()
    }

    fn set_tangent(&mut self, tangent_space: Option<TangentSpace>, _: usize, _: usize) {
        self.1.push(tangent_space.unwrap().tangent_encoded().into());
    }
}

/// A jittered height field whose UV layout is mirrored at column 4. Rows 3 and 4 are unwelded copies of each other.
fn generate_mirrored_surface(rng: &mut fastrand::Rng) -> Mesh {
    let mut mesh = Mesh::default();
    for (row, column) in (0..8).flat_map(|row| (0..8).map(move |column| (row, column))) {
        let mut jitter = || Vec3::from([(); 3].map(|()| 0.4 * rng.f32() - 0.2));
        let [x, y] = [column as f32, row as f32];
        mesh.positions.push(vec3(x, y, 0.0) + jitter());
        mesh.normals.push((Vec3::Z + jitter()).normalize());
        mesh.uvs[0].push(Vec2::new((x - 4.0).abs(), -y) + jitter().truncate());
        if row == 4 {
            let index = mesh.positions.len() - 1;
            (mesh.positions[index], mesh.normals[index], mesh.uvs[0][index]) =
                (mesh.positions[index - 8], mesh.normals[index - 8], mesh.uvs[0][index - 8]);
        } else if row > 0 && column > 0 {
            let index = row * 8 + column;
            mesh.triangles.extend([[index - 9, index - 8, index], [index - 9, index, index - 1]]);
        }
    }
    mesh
}

#[test]
fn generated_tangents_match_original_mikktspace() {
    for seed in 0..20 {
        let mut mesh = generate_mirrored_surface(&mut fastrand::Rng::with_seed(seed));
        let mut original = MikkTSpace(&mesh, Vec::new());
        bevy_mikktspace::generate_tangents(&mut original).unwrap();
        let expected_tangents = original.1;
        assert_eq!(mesh.generate_tangents(0, Mat2::IDENTITY).len(), 8);
        for (&vertex, expected) in mesh.triangles.as_flattened().iter().zip(expected_tangents) {
            let tangent = mesh.tangents[vertex as usize];
            assert!(tangent.abs_diff_eq(expected, 1e-3), "seed {seed}: got {tangent}, expected {expected}");
        }
    }
}

/// The normal map holds this vector everywhere.
const MAP_NORMAL: Vec3 = vec3(191.0 / 127.5 - 1.0, 159.0 / 127.5 - 1.0, 230.0 / 127.5 - 1.0);

/// In UV set 0, u points along +x and v along -y. In set 1, u points along +y and v along +x.
fn create_square(normal_texture: Value) -> GltfBuilder {
    SQUARE.to_gltf().with(|gltf| {
        gltf.add_texture("a.png");
        let uvs = [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]];
        gltf.primitive_mut()["attributes"]["TEXCOORD_0"] = gltf.add_float_accessor(&uvs).into();
        gltf.primitive_mut()["attributes"]["TEXCOORD_1"] =
            gltf.add_float_accessor(&uvs.map(|[u, v]| [-v, u])).into();
        gltf.primitive_mut()["attributes"]["NORMAL"] = gltf.add_float_accessor(&[[0.0, 0.0, 1.0]; 4]).into();
        gltf.json["materials"][0]["normalTexture"] = normal_texture;
        gltf.json["materials"][0]["occlusionTexture"] = json!({"index": 0, "strength": 0});
    })
}

fn load_gltf(gltf: &GltfBuilder) -> Scene {
    let directory = TestDirectory::new();
    directory.write_image("a.png", &[[191, 159, 230, 255]]);
    Scene::clone(&directory.load_scene("a.glb", gltf.to_glb()).source_model.unwrap())
}

/// Returns the radiance from the GPU and the CPU, under lights whose colors encode the normal.
fn render_radiance(gltf: &GltfBuilder) -> [Vec3; 2] {
    let lamps = Vec3::AXES.map(|axis| Lamp::sun("sun", axis + 0.8 * Vec3::Z, axis)).into();
    let projection = Projection::Orthographic { height: 1.0 };
    let camera = Camera {
        eye: vec3(0.2, 0.1, 5.0),
        look_at: vec3(0.2, 0.1, 0.0),
        up: Vec3::Y,
        projection,
        ..Camera::default()
    };
    let settings = Settings { should_store_radiance: true, ..Settings::new([1, 1]) };
    render_on_gpu_and_cpu(&Scene { lamps, camera, ..load_gltf(gltf) }.into(), &settings)
        .map(|frame| frame.radiance.unwrap()[0])
}

#[test]
fn normal_map_shades_like_vertex_normal_in_expected_frame() {
    let with_tangent = |tangent: [f32; 4]| {
        create_square(json!({"index": 0})).with(|gltf| {
            gltf.primitive_mut()["attributes"]["TANGENT"] = gltf.add_float_accessor(&[tangent; 4]).into()
        })
    };
    let with_transform = |transform: Value| {
        create_square(json!({"index": 0, "extensions": {"KHR_texture_transform": transform}}))
    };
    let with_scale =
        |gltf: GltfBuilder, scale: [f32; 3]| gltf.with(|gltf| gltf.json["nodes"][0]["scale"] = json!(scale));
    let without_normals = |gltf: GltfBuilder| {
        gltf.with(|gltf| _ = gltf.primitive_mut()["attributes"].as_object_mut().unwrap().remove("NORMAL"))
    };
    let [x, y] = [Vec3::X, Vec3::Y];
    for (name, gltf, [tangent, bitangent]) in [
        ("generated", create_square(json!({"index": 0})), [x, y]),
        ("second UV set", create_square(json!({"index": 0, "texCoord": 1})), [y, -x]),
        ("flipped texture", with_transform(json!({"scale": [2, -3]})), [x, -y]),
        // By the extension's matrix, the new u is v, and the new v is -u.
        ("rotated texture", with_transform(json!({"rotation": std::f32::consts::FRAC_PI_2})), [-y, x]),
        ("from file", with_tangent([0.0, 1.0, 0.0, -1.0]), [y, x]),
        ("zero in file", with_tangent([0.0; 4]), [x, y]),
        ("no normals", without_normals(with_tangent([0.0, 1.0, 0.0, 1.0])), [x, y]),
        ("mirrored instance", with_scale(with_tangent([1.0, 0.0, 0.0, 1.0]), [-1.0, 1.0, 1.0]), [-x, y]),
        (
            "stretched instance",
            with_scale(with_tangent([0.6, 0.8, 0.0, 1.0]), [16.0, 9.0, 1.0]),
            [vec3(0.8, 0.6, 0.0), vec3(-0.6, 0.8, 0.0)],
        ),
    ] {
        let normal = (tangent * MAP_NORMAL.x + bitangent * MAP_NORMAL.y + Vec3::Z * MAP_NORMAL.z).normalize();
        let plain = create_square(Value::Null).with(|gltf| {
            gltf.primitive_mut()["attributes"]["NORMAL"] =
                gltf.add_float_accessor(&[normal.to_array(); 4]).into()
        });
        let expected = render_radiance(&plain)[1];
        for radiance in render_radiance(&gltf) {
            assert!(radiance.abs_diff_eq(expected, 2e-3), "{name}: got {radiance}, expected {expected}");
        }
    }
}

#[test]
fn only_material_that_needs_tangents_gets_them() {
    for (material, expected_count) in [(json!({}), 0), (json!({"normalTexture": {"index": 0}}), 4)] {
        let scene = load_gltf(&create_square(Value::Null).with(|gltf| gltf.json["materials"][0] = material));
        assert_eq!(get_first_mesh(&scene).tangents.len(), expected_count);
    }
}
