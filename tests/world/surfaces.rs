use rayscope::scene::{Classic, FilterMode, Surface};

use crate::*;

/// The square from 0 to 4 fills the image, with +x to the right and +y up.
const SQUARE_SOURCE: &str = "World.Observer <2 2 2> World.LookAt <2 2 0> World.ViewUp <0 1 0> World.Eye 90
                      World.Ambient (1 1 1) World.Polygon <0 0 0> <4 0 0> <4 4 0> <0 4 0>";

#[test]
fn surface_coefficients_parse_in_documented_order() {
    let material =
        parse_scene("World.Surface 1 2 3 4 5 6 7 (0.1 0.2 0.3) World.Sphere <0 0 0> 1").materials.remove(0);
    let expected = Classic {
        material: 1.0,
        mirror: 2.0,
        trans: 3.0,
        diffuse: 4.0,
        specular: 5.0,
        concentration: 6.0,
        velocity: 7.0,
    };
    assert_eq!((material.name.as_str(), material.surface), ("Surface:1", Surface::BlinnPhong(expected)));
    assert_near(material.color, [0.1, 0.2, 0.3]);
}

#[test]
fn texture_repeats_unfiltered_with_origin_at_first_vertex() {
    let directory = TestDirectory::new();
    directory.write_test_image("four.bmp");
    let image = render_scene(
        &directory.load_scene(format!("World.Surface 1 0 0 1 0 1 1 \"four.bmp\" 1 {SQUARE_SOURCE}")),
        [8, 8],
        0.0,
    );
    let colors = [(0, 7), (1, 6), (2, 7), (0, 5), (3, 4), (4, 3)]
        .map(|pixel| image[pixel].0.map(|channel| channel / 255));
    let [red, green, blue, white] = [[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 1], [1; 4]];
    assert_eq!(colors, [blue, blue, white, red, green, blue]);
}

#[test]
fn filter_applies_to_subsequent_shapes() {
    let scene = parse_scene(
        "World.Surface 'Zigzag' World.Sphere <0 0 0> 1 World.Filter smooth World.Sphere <0 0 0> 2",
    );
    let filters = get_parts(&scene)
        .iter()
        .map(|part| scene.materials[part.material].color_map.as_ref().unwrap().filter);
    assert!(filters.eq([FilterMode::Nearest, FilterMode::Trilinear]));
}

#[test]
fn built_in_surfaces_have_german_and_english_names() {
    for (german, english) in
        [("Metall", "Metal"), ("Kunststoff grün", "Green plastic"), ("Fliesenboden", "Tiled floor")]
    {
        let [german_scene, english_scene] =
            [german, english].map(|name| parse_scene(&format!("World.Surface '{name}' {SQUARE_SOURCE}")));
        assert_eq!(german_scene.materials[0].surface, english_scene.materials[0].surface);
        assert_eq!(render_scene(&german_scene, [4, 4], 0.0), render_scene(&english_scene, [4, 4], 0.0));
    }
    let glass = parse_scene(&format!("World.Surface 'Glas' {SQUARE_SOURCE}")).materials.remove(0).surface;
    assert!(matches!(glass, Surface::BlinnPhong(Classic { material: 0.2, trans: 0.8, velocity: 1.5, .. })));
}

#[test]
fn adjacent_surface_text_overrides_built_in_surfaces() {
    let directory = TestDirectory::new();
    directory.write_file(
        "surface.text",
        "\"Unused\" 1 0 0 1 0 1 1 \"gone.png\" 2\n\"Glas\" 1 0 0 1 0 1 1 (0 0.5 0) ~",
    );
    let scene = directory.load_scene(
        "World.Surface 'Glas' World.Sphere <0 0 0> 1 World.Surface 'Wand' World.Sphere <0 0 0> 2",
    );
    assert_near(scene.materials[0].color, [0.0, 0.5, 0.0]);
    assert_near(scene.materials[1].color, [0.8, 0.8, 0.0]);
}

#[test]
fn invalid_surface_text_entries_are_reported_with_location() {
    let directory = TestDirectory::new();
    directory.write_file(
        "Surface.Text",
        "\"A\" 1 x 0 1 0 1 1 \"a.png\" 2\n\"B\" 1 0 0 1 0 1 1 (1 1 1)\n\"C\" 1 0 0 (1 1 1)",
    );
    let errors = directory.collect_errors("World.Surface 'B'");
    assert_eq!(errors.len(), 2, "{errors:?}");
    assert_contains(&errors[0], "Surface.Text:1:7: expected a number");
    assert_contains(&errors[1], "Surface.Text:3:11: expected a number");
}

#[test]
fn texture_name_matches_in_any_unicode_normalization_and_letter_case() {
    let (composed, decomposed) = ("gr\u{fc}n", "gru\u{308}n");
    for (stored_name, reference) in
        [(composed, decomposed), (decomposed, composed), (decomposed, "GR\u{dc}N")]
    {
        let directory = TestDirectory::new();
        directory.write_test_image(&format!("{stored_name}/{stored_name}.png"));
        let scene = directory.load_scene(format!(
            "World.Surface 1 0 0 1 1 1 1 '{reference}/{reference}.png' 1 World.Sphere <0 0 0> 1"
        ));
        assert!(scene.materials[0].color_map.is_some());
    }
}

#[test]
fn material_is_linear_metallic_roughness() {
    let scene =
        parse_scene("World.Material (1 0.5 0) emission 4 metallic 1 roughness 0.25 World.Sphere <0 0 0> 1");
    let rayscope::scene::Surface::MetallicRoughness(pbr) = &scene.materials[0].surface else {
        panic!("expected a metallic-roughness surface")
    };
    assert_near(scene.materials[0].color, [1.0, 0.21404, 0.0]);
    assert_near(pbr.emission, [4.0, 0.85616, 0.0]);
    assert_eq!((pbr.metallic, pbr.roughness, pbr.transmission), (1.0, 0.25, 0.0));
    let errors = TestDirectory::new().collect_errors("World.Material (1 1 1) gloss 1");
    assert_contains(&errors[0], "unknown material property \"gloss\"");
}
