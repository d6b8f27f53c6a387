use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use glam::{Affine3A, IVec2, Vec2, Vec3, Vec4};

use crate::scene::grid::{Block, Grid, Role, Tile};
use crate::scene::*;

/// A valid scene in which every indexed array has `length` elements.
fn build_scene(length: usize) -> Scene {
    static CLOUDS: LazyLock<Clouds> = LazyLock::new(|| Clouds::new(0.0));
    let mut scene = Scene::default();
    let triangles = vec![[0, 0, length as u32 - 1]; length];
    let mesh = Mesh { positions: vec![Vec3::ONE; length], triangles, ..Mesh::default() };
    let mut rig = Rig::default();
    for index in 0..length {
        scene.add_material(Material::new("material", Vec3::ONE, Classic::default()));
        scene.add_object("object", None);
        scene.place(vec![Part { shape: mesh.clone().into(), material: index, object: index }; length]);
        scene.lamps.push(Lamp::sun("sun", Vec3::Z, Vec3::ONE));
        scene.cameras.push(("camera".into(), Camera::default()));
        let (parent, parent_from_base) = (index.checked_sub(1), Affine3A::IDENTITY);
        rig.joints.push(Joint { parent, parent_from_base, first_parameter: 0 });
        rig.attachments.push((index, JointAttachment::Instance(index, Affine3A::IDENTITY)));
    }
    let animation = Arc::make_mut(&mut scene.animation);
    animation.add_rig(rig);
    animation.sky = Some(Sky {
        noon_direction: Vec3::Z,
        start_hour: 12.0,
        day_duration: None,
        haze_materials: vec![(0, 1.0); length],
        clouds: CLOUDS.clone(),
    });
    scene
}

/// A 3x2 grid with one tile, and the materials of one texture.
fn build_grid_scene(edit_grid: impl FnOnce(&mut Grid)) -> Scene {
    let tile = Tile {
        block: Block::Empty,
        floor: 0,
        ceiling: None,
        sprite: None,
        light_color: None,
        role: Role::None,
    };
    let mut grid = Grid::from_tile(3, 2, tile);
    edit_grid(&mut grid);
    let shape = GridShape {
        grid,
        origin_cell: IVec2::ZERO,
        camera_forward: Vec2::X,
        has_ceilings: true,
        fog_color: Vec3::ZERO,
        fog_density: 0.0,
        sky: [Vec3::ONE; 2],
    };
    Scene { grid: Some(Arc::new(shape)), ..build_scene(5) }
}

fn get_part(scene: &mut Scene, geometry_index: usize, part_index: usize) -> &mut Part {
    &mut Arc::make_mut(&mut scene.geometries[geometry_index]).parts[part_index]
}

fn get_mesh(part: &mut Part) -> &mut Mesh {
    let Shape::Mesh(mesh) = &mut part.shape else { panic!("the part is not a mesh") };
    Arc::make_mut(mesh)
}

/// Sets one random index of a scene from `build_scene(length)` to `value`, and returns the field's path.
fn set_random_index(scene: &mut Scene, rng: &mut Rng, length: usize, value: usize) -> String {
    let [index, part_index, triangle] = [(); 3].map(|()| rng.usize(..length));
    let part_path = format!("geometries[{index}].parts[{part_index}]");
    let attachment_path = format!("animation.rigs[0].attachments[{index}]");
    let emitter = scene.lamps[0].emitter;
    let animation = Arc::make_mut(&mut scene.animation);
    let attachment = &mut Arc::make_mut(&mut animation.rigs[0].rig).attachments[index];
    let sky = animation.sky.as_mut().unwrap();
    let (field, path) = match rng.u8(..10) {
        0 => (&mut scene.instances[index].geometry, format!("instances[{index}].geometry")),
        1 => (scene.instances[index].object.insert(0), format!("instances[{index}].object")),
        2 => (&mut get_part(scene, index, part_index).material, format!("{part_path}.material")),
        3 => (&mut get_part(scene, index, part_index).object, format!("{part_path}.object")),
        4 => (&mut sky.haze_materials[index].0, format!("animation.sky.haze_materials[{index}]")),
        5 => (&mut attachment.0, format!("{attachment_path}.joint")),
        6 => {
            let corner = rng.usize(..3);
            get_mesh(get_part(scene, index, part_index)).triangles[triangle][corner] = value as u32;
            return format!("{part_path}.shape.triangles[{triangle}][{corner}]");
        }
        choice => {
            let (name, target) = [
                ("instance", JointAttachment::Instance(value, Affine3A::IDENTITY)),
                ("light", JointAttachment::Light(value, emitter)),
                ("camera", JointAttachment::Camera(value, Camera::default())),
            ][usize::from(choice - 7)];
            attachment.1 = target;
            return format!("{attachment_path}.{name}");
        }
    };
    *field = value;
    path
}

#[track_caller]
fn assert_error(scene: &Scene, expected: &str) {
    assert_eq!(scene.validate().unwrap_err().to_string(), expected);
}

#[test]
fn random_index_is_reported_exactly_if_out_of_range() {
    for seed in 0..300 {
        let length = 1 + seed as usize % 5;
        for value in [length - 1, length, u32::MAX as usize] {
            let mut scene = build_scene(length);
            let path = set_random_index(&mut scene, &mut Rng::with_seed(seed), length, value);
            let actual = scene.validate().err().map(|error| (error.field, error.value));
            assert_eq!(actual, (value >= length).then(|| (path, value.to_string())), "seed {seed}");
        }
    }
}

#[test]
fn max_depth_range_is_inclusive() {
    for (max_depth, expected) in [(0, false), (1, true), (MAX_DEPTH, true), (MAX_DEPTH + 1, false)] {
        assert_eq!(
            Scene { max_depth: Some(max_depth), ..Scene::default() }.validate().is_ok(),
            expected,
            "{max_depth}"
        );
    }
}

#[test]
fn shape_errors_name_field_value_and_allowed_values() {
    let mesh = Mesh { positions: vec![Vec3::ONE; 3], triangles: vec![[0, 1, 2]], ..Mesh::default() };
    let cases: [(Shape, &str); 8] = [
        (
            Mesh { triangles: vec![[0, 3, 2]], ..mesh.clone() }.into(),
            "triangles[0][1] is 3, expected an index below positions.len() = 3",
        ),
        (
            Mesh { normals: vec![Vec3::Z; 2], ..mesh.clone() }.into(),
            "normals.len() is 2, expected 0 or positions.len() = 3",
        ),
        (
            Mesh { uvs: [vec![], vec![Vec2::X; 4]], ..mesh.clone() }.into(),
            "uvs[1].len() is 4, expected 0 or positions.len() = 3",
        ),
        (
            Mesh { colors: vec![Vec4::ONE], ..mesh.clone() }.into(),
            "colors.len() is 1, expected 0 or positions.len() = 3",
        ),
        (
            Mesh { positions: vec![Vec3::X, Vec3::NAN, Vec3::Y], ..mesh }.into(),
            "positions[1] is [NaN, NaN, NaN], expected finite coordinates",
        ),
        (
            Shape::Sphere(Sphere { centre: Vec3::ZERO, radius: -1.0 }),
            "radius is -1, expected a finite value of at least 0",
        ),
        (
            Shape::Cone(Cone { base: Vec3::ZERO, base_radius: 1.0, apex: Vec3::INFINITY, apex_radius: 0.0 }),
            "apex is [inf, inf, inf], expected finite coordinates",
        ),
        (
            Shape::Torus(Torus {
                center: Vec3::ZERO,
                axis: Vec3::Z,
                major_radius: 1.0,
                minor_radius: f32::NAN,
            }),
            "minor_radius is NaN, expected a finite value of at least 0",
        ),
    ];
    for (shape, expected) in cases {
        let mut scene = build_scene(1);
        get_part(&mut scene, 0, 0).shape = shape;
        assert_error(&scene, &format!("geometries[0].parts[0].shape.{expected}"));
    }
}

#[test]
fn unreferenced_position_may_be_non_finite() {
    let mut scene = build_scene(1);
    get_mesh(get_part(&mut scene, 0, 0)).positions.push(Vec3::NAN);
    assert_eq!(scene.validate(), Ok(()));
}

#[test]
fn invalid_uv_set_and_environment_size_are_reported() {
    let mut scene = build_scene(1);
    let map = EnvironmentMap { width: 2, height: 2, texels: vec![Vec3::ONE; 3] };
    scene.environment = Some(Arc::new(Environment::new(map)));
    assert_error(&scene, "environment.texels.len() is 3, expected width * height = 4");

    let binding = TextureBinding::new(Arc::new(Texture::new(image::RgbaImage::new(1, 1))));
    let emission_map = Some(TextureBinding { uv_set: 2, ..binding });
    scene.materials[0].surface = MetallicRoughness { emission_map, ..MetallicRoughness::default() }.into();
    assert_error(&scene, "materials[0].surface.emission_map.uv_set is 2, expected 0 or 1");
}

#[test]
fn joint_must_follow_its_parent() {
    let mut scene = build_scene(2);
    Arc::make_mut(&mut Arc::make_mut(&mut scene.animation).rigs[0].rig).joints[1].parent = Some(1);
    assert_error(
        &scene,
        "animation.rigs[0].joints[1].parent is 1, expected an earlier joint's index, below 1",
    );
}

#[test]
fn invalid_grid_is_reported() {
    assert_eq!(build_grid_scene(|_| ()).validate(), Ok(()));
    assert_error(&build_grid_scene(|grid| grid.rows.clear()), "grid.rows.len() is 0, expected at least 1");
    assert_error(
        &build_grid_scene(|grid| grid.rows[1] = [0].into()),
        "grid.rows[1].len() is 1, expected 3, as in row 0",
    );
    assert_error(
        &build_grid_scene(|grid| grid.set_palette_index(IVec2::new(2, 1), 1)),
        "grid.rows[1][2] is 1, expected an index below grid.palette.len() = 1",
    );
    assert_error(
        &build_grid_scene(|grid| grid.palette[0].sprite = Some(1)),
        "grid.palette[0].sprite is 1, expected a texture index below 1, the number of textures in materials",
    );
}

#[test]
fn rendering_ignores_stale_animation_indices() {
    let scene = Scene { instances: Vec::new(), lamps: Vec::new(), ..build_scene(2) };
    assert_eq!(scene.validate().unwrap_err().field, "animation.rigs[0].attachments[0].instance");
    assert_eq!(scene.validate_for_rendering(None), Ok(()));
}

#[test]
fn changes_since_validated_scene_are_reported() {
    let validated = build_grid_scene(|_| ());
    let find_invalid_field = |edit_scene: fn(&mut Scene)| {
        let mut scene = validated.clone();
        edit_scene(&mut scene);
        scene.validate_for_rendering(Some(&validated)).unwrap_err().field
    };
    assert_eq!(find_invalid_field(|scene| scene.materials.truncate(4)), "geometries[4].parts[0].material");
    assert_eq!(
        find_invalid_field(|scene| get_mesh(get_part(scene, 1, 0)).triangles[0][0] = 5),
        "geometries[1].parts[0].shape.triangles[0][0]"
    );
    assert_eq!(
        find_invalid_field(|scene| Arc::make_mut(scene.grid.as_mut().unwrap()).grid.palette.clear()),
        "grid.rows[0][0]"
    );
}

#[test]
fn part_count_must_fit_in_24_bits() {
    let mut scene = build_scene(1);
    let parts = vec![scene.geometries[0].parts[0].clone(); 1 << 12];
    scene.geometries.extend(std::iter::repeat_n(Arc::new(Geometry { parts }), 1 << 12));
    let error = scene.validate().unwrap_err();
    assert_eq!([error.value, error.expected], ["16777217", "at most 16777216"]);
}
