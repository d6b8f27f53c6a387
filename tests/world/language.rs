use glam::Vec3;
use rayscope::formats;
use rayscope::scene::{Classic, Emitter, Falloff, Projection, Surface, ToneMapping};

use crate::*;

const CANONICAL_SOURCE: &str = "World.Title \"Bälle\"\nWorld.Observer <0 -5 1.5>\nWorld.Lamp <1 2 3> (1 0.5 0) 100\n\
                     World.Surface \"Kunststoff grün\"\nWorld.Sphere <0 0 1> 0.5\n";

#[test]
fn defaults_match_manual() {
    let scene = parse_scene("World.Sphere <5 0 0> 1");
    assert_eq!(
        (scene.size, scene.max_depth, scene.tone_mapping),
        (Some([100, 100]), None, ToneMapping::Clamp)
    );
    assert_eq!([scene.camera.eye, scene.camera.look_at, scene.camera.up], [Vec3::ZERO, Vec3::X, Vec3::Z]);
    assert_eq!(scene.camera.projection, Projection::Perspective { fov: 57.0 });
    assert_eq!(
        [scene.ambient, scene.background, scene.materials[0].color],
        [Vec3::ZERO, Vec3::ZERO, Vec3::ONE]
    );
    assert_eq!(scene.materials[0].surface, Surface::BlinnPhong(Classic::default()));
}

#[test]
fn view_commands_set_scene_fields() {
    let scene = parse_scene(
        "World.Define World.Title 'T' World.View 30 20 World.Observer <1 2 3> World.LookAt <4 5 6>
         World.ViewUp <0 2 0> World.Eye 40 World.Depth 64 World.CalcMode fast 4
         World.Background (0.1 0.2 0.3) World.Ambient (0.4 0.5 0.6)",
    );
    assert_eq!((scene.title.as_deref(), scene.size), (Some("T"), Some([30, 20])));
    assert_eq!((scene.max_depth, scene.first_pass_block_size), (Some(64), Some(4)));
    assert_eq!(scene.camera.projection, Projection::Perspective { fov: 40.0 });
    assert_near(scene.camera.eye, [1.0, 2.0, 3.0]);
    assert_near(scene.camera.look_at, [4.0, 5.0, 6.0]);
    assert_near(scene.camera.up, Vec3::Y);
    assert_near(scene.background, [0.1, 0.2, 0.3]);
    assert_near(scene.ambient, [0.4, 0.5, 0.6]);
}

#[test]
fn light_radius_defaults_to_zero() {
    let lights = parse_scene(
        "World.Lamp <1 2 3> (1 1 1) 80 World.Lamp <0 0 0> (1 1 1) 1 5 World.Sun <0 0 9> (1 1 1) 10",
    )
    .lamps;
    assert!(matches!(lights[0].emitter, Emitter::Point { falloff: Falloff::Exponential(80.0), .. }));
    assert_eq!(lights[2].emitter, Emitter::Directional { to_light: Vec3::Z });
    assert_near(
        Vec3::new(lights[0].radius, lights[1].radius, lights[2].radius.to_degrees()),
        [0.0, 5.0, 5.0],
    );
}

#[test]
fn encoding_and_syntax_variants_parse_identically() {
    let format_scene = |bytes: &[u8]| format!("{:?}", TestDirectory::new().load_scene(bytes));
    let utf16 = format!("\u{feff}{CANONICAL_SOURCE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 9] = [
        CANONICAL_SOURCE.replace('\n', "\r\n").into(),
        format!("\u{feff}{CANONICAL_SOURCE}").into(),
        utf16,
        CANONICAL_SOURCE.replace("> ", ">\t").replace('\n', " ;\n").into(),
        CANONICAL_SOURCE
            .replace("World.Sphere", "WORLD.sphere")
            .replace("Kunststoff grün", "KUNSTSTOFF GRUEN")
            .into(),
        CANONICAL_SOURCE.replace("<1 2 3> (1 0.5 0) 100", "< 1.0,2 , +3.>(1,.5,0)1E2").into(),
        CANONICAL_SOURCE.replace("\"Bälle\"", "“Bälle”").into(),
        [b"(* gr\xfcn (* nested \" ~ *) *)", CANONICAL_SOURCE.as_bytes()].concat(),
        format!("{CANONICAL_SOURCE}~ World.Sphere and (* anything").into(),
    ];
    for variant in variants {
        assert_eq!(
            format_scene(&variant),
            format_scene(CANONICAL_SOURCE.as_bytes()),
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn object_is_named_by_line_unless_name_is_set() {
    let scene = parse_scene(
        "World.Sphere <0 0 0> 1\n(* two\nlines *)\nWorld.Name \"Legs\" World.Sphere <0 0 0> 1 World.Sphere <0 0 0> 2
         World.Name \"\" World.Cone <0 0 0> 1\n<0 0 1> 0\nWorld.Name \"Legs\" World.Sphere <0 0 0> 3",
    );
    assert_eq!(get_object_names(&scene), ["Sphere:1", "Legs", "Cone:5"]);
    assert_eq!(Vec::from_iter(get_parts(&scene).iter().map(|part| part.object)), [0, 1, 1, 2, 1]);
    assert_eq!(scene.objects[1].line, Some(4));
}

#[test]
fn include_resolves_relative_paths_and_terminator_ends_only_included_file() {
    let directory = TestDirectory::new();
    directory.write_file("parts/leg.world", "World.Include \"foot.world\" ~ ignored");
    let nested_include_path = directory.write_file("parts/foot.world", "\nWorld.Sphere <0 0 0> 1");
    let loaded = directory.open_world("World.Include \"Parts\\Leg.world\"\nWorld.Sphere <0 0 0> 2");
    assert!(loaded.as_ref().unwrap().files.contains(&nested_include_path));
    assert_eq!(get_object_names(&unwrap_scene(loaded)), ["Sphere:2 in foot.world", "Sphere:2"]);
}

#[test]
fn many_shapes_share_one_geometry_in_source_order() {
    let format_line = |index| format!("World.Surface \"Glas\" World.Sphere <{index} 0 0> 1\n");
    let scene = parse_scene(&String::from_iter((0..100_000).map(format_line)));
    assert_eq!((scene.geometries.len(), scene.instances.len(), scene.materials.len()), (1, 1, 1));
    assert!(get_parts(&scene).iter().map(|part| part.shape.bounds().center().x as u32).eq(0..100_000));
}

#[test]
fn world_demos_open_without_warnings() {
    let demos = formats::list_demos().into_iter().filter(|path| formats::get_extension(path) == "world");
    let names = Vec::from_iter(demos.map(|path| format!("demo:{}", path.with_extension("").display())));
    assert!(names.len() >= 7);
    for name in names {
        let warnings = formats::open(&name).unwrap_or_else(|errors| panic!("{errors}")).warnings;
        assert!(warnings.is_empty(), "{name}: {warnings:?}");
    }
}
