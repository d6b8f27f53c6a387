use glam::vec3;
use rayscope::frame::{Integrator, Lens};
use rayscope::scene::{Emitter, Fog, LightRole, linear_from_srgb};

use crate::*;

#[test]
fn spot_and_area_light_follow_a_mirroring_transform_and_a_placed_group() {
    let lights =
        "World.Spot <1 0 0> <2 0 0> (1 1 1) 5 40 30 0.1  World.AreaLight <1 0 0> <2 0 0> 2 1 (1 1 1)";
    let transform = "World.Translate <0 0 3> World.Scale <-2 2 2>";
    let radiance = parse_scene(lights).lamps[1].color;
    for text in [
        format!("{transform} {lights}"),
        format!("World.Group \"G\" {lights} World.End {transform} World.Place \"G\" <0 0 0>"),
    ] {
        let scene = parse_scene(&text);
        let Emitter::Point { position, spot_cone: Some(cone), .. } = scene.lamps[0].emitter else {
            panic!("{text}")
        };
        assert_near(position, [-2.0, 0.0, 3.0]);
        assert_near(cone.direction, Vec3::NEG_X);
        assert_near(
            vec3(cone.inner_angle.to_degrees(), cone.outer_angle.to_degrees(), scene.lamps[0].radius),
            [15.0, 20.0, 0.2],
        );
        let Emitter::Rectangle { center, half_edges } = scene.lamps[1].emitter else { panic!("{text}") };
        assert_near(center, position);
        assert_near(4.0 * half_edges[0].cross(half_edges[1]), [-8.0, 0.0, 0.0]);
        assert_near(scene.lamps[1].color, radiance);
        assert_near(scene.bounds().min, [-2.0, -2.0, 2.0]);
    }
}

#[test]
fn area_light_reflection_is_as_bright_with_whitted_as_path_traced_at_any_roughness() {
    for roughness in [0.0, 0.15, 0.25, 0.4, 0.7] {
        let scene = parse_scene(&format!(
            "World.Observer <0 0 0.5> World.LookAt <0 0 0> World.Eye 1 World.AreaLight <0 0 1> <0 0 0> 0.6 0.6 (1 1 1)
            World.Material (1 1 1) metallic 1 roughness {roughness} World.Polygon <-1 -1 0> <1 -1 0> <0 1 0>"
        ));
        let [whitted, path] = [Integrator::Whitted, Integrator::Path].map(|integrator| {
            let settings = Settings {
                samples: 1024,
                integrator,
                should_denoise: false,
                should_store_radiance: true,
                ..Settings::new([2, 2])
            };
            common::render_on_cpu(&scene.clone().into(), &settings).radiance.unwrap().iter().sum::<Vec3>().x
        });
        assert!(
            (whitted / path - 1.0).abs() < 0.1,
            "roughness {roughness}: {whitted} with Whitted, {path} path traced"
        );
    }
}

#[test]
fn fog_color_is_decoded_only_in_a_linear_scene() {
    let fog = Fog { color: Vec3::splat(0.5), half_distance: 10.0, half_height: Some(2.0), base_height: -1.0 };
    assert_eq!(parse_scene("World.Fog (0.5 0.5 0.5) 10 2 -1").fog, Some(fog));
    let expected = Fog { color: linear_from_srgb(fog.color), half_height: None, base_height: 0.0, ..fog };
    assert_eq!(parse_scene("World.Fog (0.5 0.5 0.5) 10 World.Exposure 0").fog, Some(expected));
}

#[test]
fn aperture_is_the_default_of_the_view_options() {
    let resolve_lens =
        |text: &str, view: ViewOptions| view.settings(&Document::Scene(parse_scene(text).into()), 1).lens;
    let create_lens = |aperture, focus_distance| Some(Lens { aperture, focus_distance });
    let with_aperture = |aperture| ViewOptions { aperture: Some(aperture), ..ViewOptions::default() };
    assert_eq!(resolve_lens("World.Aperture 0.05", ViewOptions::default()), create_lens(0.05, None));
    assert_eq!(resolve_lens("World.Aperture 0.05 7", with_aperture(0.1)), create_lens(0.1, Some(7.0)));
    assert_eq!(resolve_lens("World.Aperture 0.05 7", with_aperture(0.0)), None);
    let text = "World.Aperture 0.05 <4 3 0> World.Observer <-2 0 0>";
    assert_eq!(resolve_lens(text, ViewOptions::default()), create_lens(0.05, Some(6.0)));
}

/// Writes a dim map whose sun is on the horizon, toward +x.
fn write_environment_map(directory: &TestDirectory, name: &str) -> PathBuf {
    let compute_texel = |x, y| image::Rgb([if (x, y) == (8, 4) { 500.0 } else { 0.25 }; 3]);
    image::Rgb32FImage::from_fn(17, 9, compute_texel).save(directory.prepare_path(name)).unwrap();
    directory.prepare_path(name)
}

#[test]
fn environment_is_watched_and_its_sun_is_scaled_and_turned_with_it() {
    let directory = TestDirectory::new();
    let path = write_environment_map(&directory, "maps/sky.hdr");
    let loaded = directory.open_world("World.Environment \"Maps\\SKY.hdr\" 2 90").unwrap();
    assert!(loaded.files.contains(&path), "{:?}", loaded.files);
    assert!(loaded.warnings.is_empty(), "{:?}", loaded.warnings);
    let (scene, original) =
        (unwrap_scene(Ok(loaded)), directory.load_scene("World.Environment \"maps/sky.hdr\""));
    assert_eq!((scene.environment_intensity, scene.environment_rotation), (2.0, 90.0));
    assert_eq!(scene.lamps[0].role, LightRole::EnvironmentProxy);
    assert_near(scene.lamps[0].color, 2.0 * original.lamps[0].color);
    let Emitter::Directional { to_light } = scene.lamps[0].emitter else { panic!("{:?}", scene.lamps) };
    assert_near(to_light, Vec3::Y);
}

#[test]
fn stored_png_finds_its_environment_and_normal_map() {
    let directory = TestDirectory::new();
    write_environment_map(&directory, "project/sky.hdr");
    directory.write_test_image("project/four.png");
    directory.write_file(
        "project/scene.world",
        "World.View 12 8 World.Environment \"sky.hdr\" 1 180 World.Aperture 0.1 World.Fog (1 0 0) 9 1
        World.Material \"Stone\" marble (1 1 1) (0 0 0) 1 normal-map \"four.png\" 1 World.Sphere <5 0 0> 2",
    );
    for files in [["project/scene.world", "stored.png"], ["stored.png", "again.png"]] {
        let arguments = ["render", files[0], "-o", files[1], "--store", "--device", "cpu", "--samples", "2"];
        let output = common::run_rayscope(directory.0.path(), &arguments);
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }
    let [stored, again] =
        ["stored.png", "again.png"].map(|name| image::open(directory.prepare_path(name)).unwrap());
    assert_eq!(stored, again);
}

#[test]
fn invalid_lighting_commands_name_the_parameter() {
    let directory = TestDirectory::new();
    write_environment_map(&directory, "sky.hdr");
    for (text, expected) in [
        ("World.Spot <0 0 1> <0 0 1> (1 1 1) 5 40", "target is <0 0 1>"),
        ("World.Spot <0 0 1> <0 0 0> (1 1 1) 5 40 50", "inner-degrees is 50, expected a value from 0 to 40"),
        ("World.AreaLight <0 0 1> <0 0 0> 1 0 (1 1 1)", "height is 0"),
        ("World.Fog (1 1 1) 0", "half-distance is 0"),
        ("World.Aperture 2.8", "ratio is 2.8"),
        ("World.Aperture 0.1 <-1 0 0>", "expected a point in front of the camera"),
        ("World.Environment \"none.hdr\"", "cannot find the environment map"),
        ("World.Environment \"sky.hdr\" World.Sky <0 0 1> 12", "both World.Environment and World.Sky"),
    ] {
        assert_contains(&directory.collect_errors(text).concat(), expected);
    }
}
