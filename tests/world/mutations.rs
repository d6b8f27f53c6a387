//! A mutated source file either renders or produces errors with source locations.

use fastrand::Rng;
use rayscope::formats;

use crate::*;

const BASIC_SOURCE: &str = "World.View 8 8 World.Observer < 0 -9 2 > World.LookAt < 0 0 1 > World.ViewUp < 0 0 1 >
    World.Eye 50 World.Depth 4 World.CalcMode fast 2 (* note *) World.Lamp < 1 -4 5 > ( 1 1 1 ) 9 1
    World.Surface \"Glas\" World.Sphere < 0 0 1 > 1 World.Cone < 2 0 0 > 1 < 2 0 2 > 0 World.Name \"A\"
    World.Surface 1 0.5 0 1 0.5 9 1 \"paint:rings\" 1 World.Polygon < -4 -4 0 > < 4 -4 0 > < 4 4 0 > < 0 1 0 > < -4 4 0 >
    World.Group \"G\" World.Cylinder < 0 0 0 > < 0 0 1 > < 1 0 0 > < 1 0 1 > < 0 1 0 > < 0 1 1 > World.End
    World.Place \"G\" < 1 1 > 2 30 World.Scatter \"G\" 3 < -3 0 0 > < 3 3 0 > 1 0.5 1 ~";

const LANDSCAPE_SOURCE: &str = "World.Observer < 0 -9 4 > World.Exposure 1 World.Sun < 1 1 1 > ( 1 1 1 ) 2
    World.Ground < -9 -9 -1 > < 9 9 1 > 5 1 0.5 World.Hill < 0 0 2 > 3 World.Soil 0 ( 1 1 0 ) World.Soil 1 ( 0 1 0 )
    World.Water < -9 -9 0 > < 9 9 0 > 1 ( 0 0 1 ) 1 World.Clearing < 0 0 > 1 World.Rock \"R\" 1 ( 1 1 1 ) 2
    World.Scatter \"R\" 3 < -9 -9 0 > < 9 9 5 > 1 0.5 2 World.Place \"R\" < 1 1 >";

const PROGRAM_SOURCE: &str = "World.Observer < 0 -9 2 > World.Seed 3 World.Let v < 1 2 3 > World.Let name \"A\"
    World.Group \"G\" n size 1 World.Sphere [ v * 0.5 ] [ size ] World.Lamp < 0 0 3 > ( 1 1 1 ) 9
    World.If [ n > 0 && size < 2 ] World.Scale < 0.5 1 -1 > World.Place \"G\" < 1 0 > 2 30 n [ n - 1 ]
    World.Else World.Difference World.Torus < 0 0 0 > [ v ] 2 1 World.Place \"H\" < 1 0 > World.End World.End World.End
    World.Group \"H\" World.Box < 0 0 0 > [ v ] World.End
    World.For i 1 3 2 World.Push World.Rotate < 1 1 0 > [ 30 * i ^ 2 ] World.Translate < [ random( 0 , 1 ) ] 0 0 >
    World.Name [ name ] World.Place \"G\" < 0 0 1 > n [ i % 2 ? 2 : v .x ] World.Scale 2
    World.Polygon < 0 0 0 > [ v ] < 1 0 0 > World.Cone < 0 0 0 > 1 < 0 0 1 > 0 World.Pop World.End";

const REPLACEMENT_TOKENS: &[&str] = &[
    "0",
    "-1",
    "1e12",
    "-1e12",
    "1e-12",
    "1e-44",
    "3e38",
    "nan",
    "inf",
    "0.5",
    "3",
    "<",
    ")",
    "(*",
    "\"",
    "~",
    "é",
    "\0",
    "World.End",
    "World.Else",
    "[",
    "]",
    "[1/3]",
    "p",
    "#",
];

fn mutate_text(text: &str, rng: &mut Rng) -> Vec<u8> {
    let mut tokens: Vec<&str> = text.split_inclusive([' ', '\n']).collect();
    let replacement = format!("{} ", rng.choice(REPLACEMENT_TOKENS).unwrap());
    for _ in 0..rng.usize(1..3) {
        let [index, swap_index] = [(); 2].map(|()| rng.usize(..tokens.len()));
        match rng.u8(..8) {
            0 => drop(tokens.remove(index)),
            1 => tokens.swap(index, swap_index),
            _ => tokens[index] = &replacement,
        }
    }
    let mut bytes = tokens.concat().into_bytes();
    let index = rng.usize(..bytes.len());
    match rng.u8(..8) {
        0 => bytes.truncate(index),
        1 => bytes[index] = rng.u8(..),
        _ => {}
    }
    bytes
}

fn assert_mutations_handled(name: &str, text: &str, iteration_count: usize) {
    let (directory, mut rng, mut rendered_count) = (TestDirectory::new(), Rng::with_seed(1), 0);
    for _ in 0..iteration_count {
        let mutated = mutate_text(text, &mut rng);
        let mutated_text = String::from_utf8_lossy(&mutated);
        match formats::open(directory.write_file(name, &mutated)) {
            Err(errors) => {
                assert!(errors.0.iter().all(|error| error.position().is_some()), "{mutated_text}");
                assert!(errors.to_string().starts_with("error: "));
            }
            loaded => {
                let scene = unwrap_scene(loaded);
                assert!(scene.bounds().is_empty() || scene.bounds().size().is_finite(), "{mutated_text}");
                assert!(
                    render_scene(&scene, [4, 4], 1.0).pixels().all(|pixel| pixel[3] == 255),
                    "{mutated_text}"
                );
                rendered_count += 1;
            }
        }
    }
    assert!(rendered_count > iteration_count / 20, "only {rendered_count} mutations were rendered");
}

#[test]
fn mutated_world_source_renders_or_reports_located_error() {
    assert_mutations_handled("scene.world", BASIC_SOURCE, 2000);
}

#[test]
fn mutated_program_renders_or_reports_located_error() {
    assert_mutations_handled("scene.world", PROGRAM_SOURCE, 1500);
}

#[test]
fn mutated_landscape_renders_or_reports_located_error() {
    assert_mutations_handled("scene.world", LANDSCAPE_SOURCE, 150);
}

#[test]
fn mutated_nff_file_renders_or_reports_located_error() {
    assert_mutations_handled("scene.nff", nff::SAMPLE_SOURCE, 1500);
}
