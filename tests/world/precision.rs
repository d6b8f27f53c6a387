//! Scenes far from the origin.

use glam::DVec3;

use crate::*;

const UTM_OFFSET: DVec3 = DVec3::new(512_345.67, 5_412_345.89, 420.0);

/// Replaces each `[x y z]` in `template` with those numbers plus `offset`.
fn translate_points(template: &str, offset: DVec3) -> String {
    let translate = |numbers: &str| {
        let coordinates = Vec::from_iter(numbers.split(' ').map(|number| number.parse().unwrap()));
        let point = DVec3::from_slice(&coordinates) + offset;
        format!("{} {} {}", point.x, point.y, point.z)
    };
    let pieces = template.split(['[', ']']).enumerate();
    pieces.map(|(index, piece)| if index % 2 == 1 { translate(piece) } else { piece.to_owned() }).collect()
}

#[test]
fn distant_scene_renders_like_the_same_scene_at_the_origin() {
    let camera = "World.Observer <[0 -0.3 0.1]> World.LookAt <[0 0 0]> World.Lamp <[0.2 -0.3 0.3]> (1 1 1) 9";
    let world = format!(
        "{camera} World.Polygon <[-0.1 -0.1 0]> <[0.1 -0.1 0]> <[0 0.1 0]> World.Cone <[0 0 0]> 0.02 <[0 0 0.1]> 0
         World.Group 'G' World.Sphere <0 0 0.03> 0.03 World.End World.Place 'G' <[0.07 0 0]>"
    );
    let model_world = format!("{camera} World.Model 'a.obj' <0 0>");
    let nff = "v from [0 -0.3 0.1] at [0 0 0] up 0 0 1 l [0.2 -0.3 0.3] s [0.07 0 0.03] 0.03
               pp 3 [-0.1 -0.1 0] 0 0 1 [0.1 -0.1 0] 0 0 1 [0 0.1 0] 0 0 1";
    let triangle = "World.Polygon <[-0.1 -0.1 0]> <[0.1 -0.1 0]> <[0 0.1 0]>";
    let group_world = format!("{camera} World.Group 'G' {triangle} World.End World.Place 'G' <0 0 0>");
    let outlier_world = format!("{camera} {triangle} World.Sphere <[0 -2e5 0]> 1");
    for (name, template) in [
        ("a.world", world.as_str()),
        ("group.world", &group_world),
        ("outlier.world", &outlier_world),
        ("b.world", &model_world),
        ("a.nff", nff),
    ] {
        let [expected, actual] = [DVec3::ZERO, UTM_OFFSET].map(|offset| {
            let directory = TestDirectory::new();
            let model = "v [-0.1 0 0]\nv [0.1 0 0]\nv [0 0.1 0]\nf 1 2 3\n";
            directory.write_file("a.obj", translate_points(model, DVec3::new(offset.x, offset.z, -offset.y)));
            let loaded =
                formats::open(directory.write_file(name, translate_points(template, offset))).unwrap();
            assert_eq!(loaded.warnings.len(), 0, "{name}: {:?}", loaded.warnings);
            render_scene(&unwrap_scene(Ok(loaded)), [48, 48], 0.0)
        });
        assert!(expected.pixels().filter(|pixel| pixel[0] > 0).count() > 50, "{name} is almost empty");
        common::assert_images_match(name, &expected, &actual);
    }
}

#[test]
fn ordinary_scene_keeps_its_coordinates() {
    for text in [
        "World.Sphere <9000 0 0> 1",
        "World.Observer <0 0 1> World.Sphere <5e6 0 0> 1e6",
        "World.Ground <-5e4 -5e4 0> <5e4 5e4 1> 40",
    ] {
        assert_eq!(parse_scene(text).origin, DVec3::ZERO, "{text}");
    }
}

#[test]
fn distant_terrain_is_recentered_and_independent_of_camera() {
    let [near_positions, far_positions] = ["0 -4 1", "900 -4000 1"].map(|eye| {
        let text =
            format!("World.Observer <[{eye}]> World.LookAt <[0 0 0]> World.Ground <[-9 -9 0]> <[9 9 1]> 5");
        let scene = parse_scene(&translate_points(&text, UTM_OFFSET));
        let positions = &scene.geometries[0].parts[0].shape.as_mesh().unwrap().positions;
        Vec::from_iter(positions.iter().map(|position| position.as_dvec3() + scene.origin - UTM_OFFSET))
    });
    assert!(
        near_positions[0].truncate().abs_diff_eq(glam::DVec2::splat(-9.0), 1e-4),
        "{}",
        near_positions[0]
    );
    for (near, far) in near_positions.into_iter().zip(far_positions) {
        assert!(near.abs_diff_eq(far, 1e-2), "{near} differs from {far}");
    }
}
