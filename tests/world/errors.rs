use crate::*;

#[test]
fn error_reports_location_message_and_hint() {
    let cases = [
        ("World.Sphre <0 0 0> 1", "1:1: unknown command World.Sphre (did you mean World.Sphere?)"),
        ("\n  Sphere <0 0 0> 1", "2:3: expected a command, found \"Sphere\" (did you mean World.Sphere?)"),
        (
            "World.Quartic <0 0 0> 1",
            "1:1: unknown command World.Quartic (the commands are Ambient, Aperture, ",
        ),
        (
            "World.Sphere <0 0 0> 0,5",
            "radius is 0, expected a value above 0 (a comma separates numbers, but 0,5 may",
        ),
        ("My scene\nWorld.Define", "1:1: expected a command, found \"My\" (commands start with \"World.\""),
        ("World.Surface \"Glass rot\"", "1:15: unknown surface \"Glass rot\" (did you mean \"Glas"),
        (
            "World.Sphere <0 0 0>",
            "1:14: expected a number after this token (usage: World.Sphere <center> radius)",
        ),
        ("World.Sphere <0 0> 1", "1:18: expected a number, found \">\""),
        (
            "World.Sphere <0 0 0> 1,5",
            "1:24: expected the next command, found \"5\" (a comma separates numbers",
        ),
        ("World.Sphere <0 NaN 0> 1", "1:17: expected a number, found \"NaN\" (numbers must be finite)"),
        ("World.Sphere <0 0 0> 1e99", "(numbers must be finite)"),
        ("World.Sphere <0 0 1e30> 1", "1:19: value is 1e30, expected a magnitude of at most 1e12"),
        ("World.Sphere <0 0 0> -1", "1:22: radius is -1, expected a value above 0"),
        ("World.Sphere <0 0 0> 1e-20", "1:22: radius is 1e-20, expected a value of at least 1e-12"),
        ("World.Cone <0 0 0> 1 <0 0 0> 1", "1:22: apex is <0 0 0>, expected a point other than the base"),
        ("World.Polygon <0 0 0> <1 0 0>", "expected a vector <x y z> after this token"),
        (
            "World.Cylinder <0 0 0><0 0 1> <1 0 0><1 0 1> <0 1 0>",
            "1:46: vertex count is 5, expected an even number",
        ),
        ("World.ViewUp <0 0 0>", "1:14: direction is <0 0 0>, expected a nonzero vector"),
        ("World.LookAt <0 0 0>", "1:14: Observer and LookAt are both <0 0 0>, expected distinct points"),
        ("World.Eye 180", "fov-degrees is 180, expected a value between 0 and 180"),
        ("World.Depth 65", "max-depth is 65, expected an integer from 1 to 64"),
        ("World.Exposure 31", "stops is 31, expected a value from -30 to 30"),
        ("World.View 99999 10", "the limit of 16384"),
        ("World.Lamp <0 0 0> (1 1 1) 0", "1:28: half-distance is 0, expected a value above 0"),
        ("World.CalcMode quick", "expected one of normal, fast, task"),
        ("World.Title \"open\nWorld.Define", "1:13: unterminated string"),
        ("World.Define (* a (* b *)", "1:14: unterminated comment"),
        ("World.Surface 1 0 0 1 0 1 1 \"gone.png\" 1", "1:29: cannot find the texture \"gone.png\""),
        ("World.Surface 1 0 0 1 0 1 1 \".\" 1", "not a regular file"),
        ("World.Model \"gone.obj\" <0 0 0>", "1:13: cannot find the model"),
        ("World.Place \"Oak\" <0 0>", "unknown prototype \"Oak\""),
        ("World.Group \"A\"", "1:13: unterminated group \"A\""),
        ("World.Hill <0 0 1> 1", "World.Hill requires a terrain"),
        ("World.Day 10", "require a sky (add World.Sky)"),
    ];
    assert_single_errors(&cases);
}

#[test]
fn parser_reports_every_invalid_command() {
    let text = "World.Sphere <0 0> 1\nWorld.Define\nWorld.Eye\nWorld.Nope 1 2\nWorld.Sphere <0 0 0> 1\nWorld.Depth 0";
    let errors = TestDirectory::new().open_world(text).unwrap_err().0;
    assert_eq!(Vec::from_iter(errors.iter().map(|error| error.position().unwrap().0)), [1, 3, 4, 6]);
}

#[test]
fn empty_source_produces_warning() {
    assert_contains(TestDirectory::new().open_world("").unwrap().warnings[0].message(), "the scene is empty");
}

#[test]
fn carriage_return_counts_as_line_ending() {
    let (directory, text) =
        (TestDirectory::new(), "World.Define\r\nWorld.Sphere <0 0 0> 1\rWorld.Sphere <0 0 0> 2");
    assert_eq!(get_object_names(&directory.load_scene(text)), ["Sphere:2", "Sphere:3"]);
    assert_contains(&directory.open_world(format!("{text}\r x")).unwrap_err().to_string(), "scene.world:4:2");
}

#[test]
fn byte_range_color_and_empty_group_produce_located_warnings() {
    let text = "World.Surface 1 0 0 1 1 1 1 (255 128 0) World.Sphere <0 0 0> 1\nWorld.Group 'a' World.End";
    let warnings = TestDirectory::new().open_world(text).unwrap().warnings;
    assert_contains(
        &warnings[0].format_summary(),
        "1:29: color channel is 255, expected a value from 0 to 1",
    );
    assert_contains(&warnings[1].format_summary(), "2:13: group \"a\" has no shapes");
}

#[test]
fn possible_decimal_comma_produces_located_warning() {
    let collect_warnings = |line: &str| {
        let text = format!("World.Group 'g' World.Sphere <0 0 0> 1 World.End World.Place 'g' <0 0>\n{line}");
        Vec::from_iter(
            TestDirectory::new()
                .open_world(text)
                .unwrap()
                .warnings
                .iter()
                .map(|warning| warning.format_summary()),
        )
    };
    for (line, pair) in [
        ("World.Place 'g' <5 0 0> 1,5", "1,5"),
        ("World.Place 'g', <5,0,0>, 1,5", "1,5"),
        ("World.Place 'g' <-2,25 3>", "-2,25"),
        ("World.Lamp <0 0 0> (1 1 1) 2,5", "2,5"),
        ("World.Scatter 'g' 1 <0 0> <1 1> 7 1,2", "1,2"),
    ] {
        let column = line.find(pair).unwrap() + 1;
        let expected = format!("2:{column}: a comma separates numbers, but {pair} may have a decimal comma");
        assert_contains(&collect_warnings(line).concat(), &expected);
    }
    for line in [
        "World.Place 'g' <1,2,3> 1, 5",
        "World.Place 'g' <1,2> 1.5,90",
        "World.Place 'g' <1,2,-3> 2,-90",
        "World.Place 'g' <0.5,2,3>",
        "World.View 640,480",
        "World.Surface 1,0,0,1,0,1,1 (1,0,0)",
    ] {
        assert_eq!(collect_warnings(line), [""; 0], "{line}");
    }
}

#[test]
fn decimal_comma_is_diagnosed_in_surface_text_and_nff() {
    let directory = TestDirectory::new();
    for entry in ["'A' 1 0 0 0,7 0 1 1 (1 1 1)", "'A' 1 0 0 1 0 1 1 'paint:rings' 1,5"] {
        directory.write_file("Surface.Text", entry);
        let error = &directory.collect_errors("World.Surface 'Metal'")[0];
        assert_contains(error, "Surface.Text:1:");
        assert_contains(error, "may have a decimal comma");
    }
    let errors = formats::open(directory.write_file("a.nff", "l 1 2 3 0,5 0,5 0,5")).unwrap_err();
    assert_contains(
        &errors.0[0].format_summary(),
        "1:9: expected a finite number, found \"0,5\" (write decimals",
    );
}

#[test]
fn wrong_extension_error_names_the_actual_format() {
    let directory = TestDirectory::new();
    let binary_stl = [&[0; 80][..], &1_u32.to_le_bytes(), &[0; 50]].concat();
    let files: [(&str, &[u8]); 8] = [
        ("world", b"(* a ball *)\nWorld.Sphere <0 0 0> 1"),
        ("nff", nff::SAMPLE_SOURCE.as_bytes()),
        ("obj", TRIANGLE_OBJ.as_bytes()),
        ("ply", b"ply\nformat ascii 1.0\n"),
        ("stl", &binary_stl),
        ("gltf", br#"{"asset":{"version":"2.0"}}"#),
        ("maze", b"rayscope maze 1\n"),
        ("png", include_bytes!("released/stored.png").first_chunk::<20>().unwrap()),
    ];
    for (extension, content) in files {
        for wrong_extension in ["txt", "bak", "world", "obj", "stl"] {
            if wrong_extension == extension || (extension, wrong_extension) == ("maze", "txt") {
                continue;
            }
            let path = directory.write_file(&format!("a.{extension}.{wrong_extension}"), content);
            let messages = formats::open(path).map_or_else(|errors| errors.0, |loaded| loaded.warnings);
            assert_contains(&messages.last().unwrap().format_summary(), &format!("to end in .{extension})"));
        }
    }
    assert_contains(&directory.collect_errors("World.Model 'a.obj.stl' <0 0>")[0], "contains an OBJ model");
}
