use std::sync::Arc;

use glam::{Vec2, Vec3};
use rayscope::formats;
use rayscope::scene::{AlphaMode, Emitter, ToneMapping};

use crate::*;

const MARKER_GROUP: &str = "World.Group 'Peg' World.Sphere <0 0 0> 0.1 World.End";

fn get_instance_positions(scene: &Scene) -> Vec<Vec3> {
    let instances = scene.instances.iter().filter(|instance| instance.object.is_some());
    instances.map(|instance| instance.world_from_object.translation.into()).collect()
}

/// Uses only the mesh's triangles, independently of the terrain's height field.
fn interpolate_mesh_height(mesh: &Mesh, point: Vec2) -> f32 {
    let interpolate_height = |[a, b, c]: [Vec3; 3]| {
        let compute_edge_weight =
            |from: Vec3, to: Vec3| (from.truncate() - point).perp_dot(to.truncate() - point);
        let weights =
            Vec3::new(compute_edge_weight(b, c), compute_edge_weight(c, a), compute_edge_weight(a, b));
        (weights.min_element() >= 0.0).then(|| weights.dot(Vec3::new(a.z, b.z, c.z)) / weights.element_sum())
    };
    (0..mesh.triangles.len()).find_map(|index| interpolate_height(mesh.triangle_positions(index))).unwrap()
}

#[test]
fn scattered_instances_lie_on_terrain_above_water_and_outside_clearings() {
    let scene = parse_scene(&format!(
        "{MARKER_GROUP} World.Scatter 'Peg' 60 <-60 -60 -9> <40 60 3> 1
         World.Ground <-50 -50 -5> <50 50 5> 20 7 World.Hill <20 20 4> 15
         World.Water <-50 -50 0.5> <50 50 0.5> 1 (0 0 0) World.Clearing <0 0> 20"
    ));
    let terrain_mesh = get_parts(&scene).last().unwrap().shape.as_mesh().unwrap();
    assert_eq!(get_instance_positions(&scene).len(), 60);
    for position in get_instance_positions(&scene) {
        assert!(
            (position.z - interpolate_mesh_height(terrain_mesh, position.truncate())).abs() < 1e-3,
            "{position}"
        );
        assert!(position.z > 0.5, "{position} is under water");
        assert!(position.z <= 3.0, "{position} is above the region");
        assert!(position.x <= 40.0, "{position} is outside the region");
        assert!(position.truncate().length() >= 20.0, "{position} is inside the clearing");
    }
}

#[test]
fn scatter_is_determined_by_seed() {
    let scatter_positions = |seed: u32| {
        get_instance_positions(&parse_scene(&format!(
            "{MARKER_GROUP} World.Scatter 'Peg' 9 <0 0 2> <5 5 2> {seed} 1 2"
        )))
    };
    assert_eq!(scatter_positions(4_000_000_000), scatter_positions(4_000_000_000));
    assert_ne!(scatter_positions(4_000_000_000), scatter_positions(4_000_000_001));
    assert!(scatter_positions(1).iter().all(|position| position.z == 2.0));
}

#[test]
fn scatter_without_valid_positions_produces_warning() {
    let text = format!(
        "{MARKER_GROUP} World.Water <0 0 1> <5 5 1> 1 (0 0 0) World.Scatter 'Peg' 900000 <0 0> <5 5> 1"
    );
    assert_contains(
        TestDirectory::new().open_world(text).unwrap().warnings[0].message(),
        "valid positions for only 0 of 900000 instances",
    );
}

#[test]
fn terrain_stays_in_height_range_and_hill_reaches_peak() {
    let bounds = parse_scene("World.Ground <0 0 2> <72 72 6> 10").bounds();
    assert!(bounds.min.z >= 2.0, "{bounds:?}");
    assert!(bounds.max.z <= 6.0, "{bounds:?}");
    assert!(bounds.size().z > 2.0, "{bounds:?}");
    let hill_scene = parse_scene(&format!(
        "World.Ground <0 0 2> <72 72 6> 10 World.Hill <36 36 20> 9 {MARKER_GROUP} World.Place 'Peg' <36 36>"
    ));
    assert_near(get_instance_positions(&hill_scene)[0], [36.0, 36.0, 20.0]);
}

#[test]
fn sun_direction_and_color_follow_day_cycle() {
    let scene = parse_scene("World.Sky <0 -3 4> 6 World.Day 20 World.Exposure -1");
    assert_eq!((scene.animation.duration, scene.tone_mapping), (20.0, ToneMapping::Linear { exposure: 0.5 }));
    let get_sun = |seconds| match scene.at(seconds).lamps.remove(0) {
        rayscope::scene::Lamp { emitter: Emitter::Directional { to_light }, color, .. } => (to_light, color),
        light => panic!("{light:?}"),
    };
    for (seconds, expected) in [(0.0, Vec3::X), (10.0, Vec3::new(0.0, -0.6, 0.8)), (20.0, Vec3::NEG_X)] {
        assert_near(get_sun(seconds).0, expected);
    }
    assert_near(get_sun(25.0).0, get_sun(5.0).0);
    let compute_red_blue_ratio = |seconds| get_sun(seconds).1.x / get_sun(seconds).1.z;
    assert!(compute_red_blue_ratio(19.5) > 3.0 * compute_red_blue_ratio(10.0));
}

#[test]
fn static_sky_reuses_environment_map() {
    let scene = parse_scene("World.Sky <0 -1 1> 9 0.5");
    assert!(Arc::ptr_eq(scene.environment.as_ref().unwrap(), &scene.at(7.0).environment.unwrap()));
}

#[test]
fn force_field_shadow_is_animated_and_darkens_with_alpha() {
    // Sunlight passes through the force field at 45 degrees, and the camera sees only the floor behind it.
    let scene = parse_scene(
        "World.Observer <0 5 4> World.LookAt <0 5 0> World.ViewUp <0 1 0> World.Eye 90
         World.Sun <0 -1 1> (1 1 1) World.Surface 1 0 0 1 0 1 1 (1 1 1)
         World.Polygon <-9 0 0> <9 0 0> <9 10 0> <-9 10 0> World.ForceField <-9 0 0> <9 0 10> (0 1 1)",
    );
    let image = render_scene(&scene, [64, 64], 0.0);
    let (material, mesh) = (&scene.materials[1], get_parts(&scene)[1].shape.as_mesh().unwrap());
    let binding = material.color_map.as_ref().unwrap();
    assert_eq!((material.alpha_mode, mesh.uvs[0][2]), (AlphaMode::Blend, Vec2::new(18.0, 10.0)));
    let compute_mean_brightness = |alpha_range: std::ops::Range<u8>| {
        let brightness_values = image.enumerate_pixels().filter_map(|(x, y, pixel)| {
            let uv = Vec2::new(5.0 + (x as f32 + 0.5) / 8.0, 9.0 - (y as f32 + 0.5) / 8.0);
            let texel =
                binding.texture_from_uv.transform_point2(uv).fract() * binding.texture.image().width() as f32;
            alpha_range
                .contains(&binding.texture.image()[(texel.x as u32, texel.y as u32)][3])
                .then_some(pixel[0])
        });
        let brightness_values = Vec::from_iter(brightness_values.map(f32::from));
        brightness_values.iter().sum::<f32>() / brightness_values.len() as f32
    };
    assert!(compute_mean_brightness(0..20) > compute_mean_brightness(60..110) + 10.0);
    assert!(compute_mean_brightness(60..110) > compute_mean_brightness(140..255) + 10.0);
    assert_ne!(image, render_scene(&scene, [64, 64], 1.0));
}

#[test]
fn water_animation_is_periodic() {
    let scene = parse_scene(
        "World.Observer <0 -9 2> World.LookAt <0 0 0> World.Water <-20 -20> <20 20> 1 (0 0 0)
         World.Ambient (1 1 1) World.Sphere <0 4 3> 3",
    );
    let render_at = |seconds| render_scene(&scene, [64, 48], seconds);
    assert!(
        !rayscope::frame::ImageDifference::from_images(&render_at(0.0), &render_at(2.0))
            .is_within_tolerance()
    );
    common::assert_images_match("water", &render_at(0.0), &render_at(scene.animation.duration));
}

#[test]
fn tree_has_alpha_masked_leaves_opaque_bark_and_requested_height() {
    for species in ["oak", "birch", "spruce", "bush"] {
        let scene = parse_scene(&format!("World.Tree 'T' {species} 10 (0 1 0) World.Place 'T' <0 0>"));
        let [leaves, bark] = [0, 1].map(|index| &scene.materials[index]);
        assert_eq!((leaves.name.as_str(), leaves.alpha_mode), ("T leaves", AlphaMode::Mask(0.5)));
        assert!(!bark.color_map.as_ref().unwrap().texture.has_transparency());
        let mut colors = get_parts(&scene).iter().flat_map(|part| &part.shape.as_mesh().unwrap().colors);
        assert!(colors.all(|color| color.max_element() <= 1.0), "the kernels clamp vertex colors to 1");
        let leaf_image = leaves.color_map.as_ref().unwrap().texture.image();
        let transparent_fraction = leaf_image.pixels().filter(|texel| texel[3] == 0).count() as f32
            / leaf_image.pixels().len() as f32;
        assert!((0.5..0.9).contains(&transparent_fraction), "{species}: {transparent_fraction}");
        assert!((8.5..12.5).contains(&scene.bounds().max.z), "{species}: {:?}", scene.bounds());
    }
}

#[test]
fn forest_demo_has_trees_lake_force_field_and_day_cycle() {
    let forest = unwrap_scene(formats::open("demo:forest"));
    let find_object =
        |name: &str| get_object_names(&forest).iter().position(|object_name| *object_name == name).unwrap();
    let tree_objects = ["Spruce", "Oak", "Birch", "Maple"].map(|name| Some(find_object(name)));
    assert!(forest.instances.iter().filter(|instance| tree_objects.contains(&instance.object)).count() > 500);
    assert!(
        ["Lake", "Force field"]
            .iter()
            .all(|name| get_parts(&forest).iter().any(|part| part.object == find_object(name)))
    );
    assert_ne!(forest.lamps, forest.at(10.0).lamps);
}
