//! Every format with varied encodings, random mutations and sizes above the limits.

use fastrand::Rng;
use image::ImageFormat;

use crate::helpers::{assert_rejected, parse_map, try_parse_map};
use crate::saving::assert_round_trip;
use crate::{cub, edge_walls, images, moving_ai, native};

const TEXT_FIXTURES: [(&str, &str); 6] = [
    ("bare.txt", "#######\nS  #  #\n#+   #E\n#######\n"),
    ("header.maze", native::VERSION_1),
    ("wide.txt", edge_walls::WIDE),
    ("narrow.txt", edge_walls::NARROW),
    ("school.cub", cub::MAP),
    ("benchmark.map", moving_ai::MAP),
];

#[test]
fn encoding_and_whitespace_do_not_change_maze() {
    for (name, text) in TEXT_FIXTURES {
        let utf_16 =
            "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        let variants = [
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            text.replace('\n', " \t \n"),
            text.replace('\n', "\n\n"),
            text.trim_end().to_owned(),
            format!("\u{feff}\n\n{text}\n\n"),
            format!("// My maze, drawn in 2024\n{text}"),
            format!("    {}", text.replace('\n', "\n    ")),
        ];
        let legacy_comment = [b"// caf\xe9 table\n", text.as_bytes()].concat();
        let expected = parse_map(name, text);
        for variant in variants.map(String::into_bytes).into_iter().chain([utf_16, legacy_comment]) {
            let map = parse_map(&name.to_uppercase(), &variant);
            assert_eq!(
                (map.format_grid(), map.maze.start),
                (expected.format_grid(), expected.maze.start),
                "{}",
                variant.escape_ascii()
            );
        }
    }
}

#[test]
fn format_is_detected_from_content() {
    for (name, text) in TEXT_FIXTURES {
        for other_name in ["a.txt", "a.map", "a.maze"] {
            assert_eq!(
                parse_map(other_name, text).format_grid(),
                parse_map(name, text).format_grid(),
                "{name} as {other_name}"
            );
        }
    }
}

fn mutate_bytes(original: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..rng.usize(1..5) {
        let start = rng.usize(..=bytes.len());
        let end = (start + rng.usize(..12)).min(bytes.len());
        let tokens = [
            "",
            "\n",
            "\t",
            " ",
            "\"",
            "=",
            "é",
            "迷",
            "-1",
            "1e38",
            "NaN",
            "99999999999",
            "S",
            "|",
            "_",
            "+",
        ];
        let copy_offset = rng.usize(..original.len());
        match rng.u8(..8) {
            0 => bytes.truncate(start),
            1 => drop(bytes.splice(start..end.min(start + 1), [rng.u8(..)])),
            2 | 3 => {
                drop(bytes.splice(start..start, original[copy_offset..].iter().copied().take(end - start)))
            }
            4 | 5 => drop(bytes.splice(start..start, rng.choice(tokens).unwrap().bytes())),
            _ => drop(bytes.splice(start..end, rng.choice(tokens).unwrap().bytes())),
        }
    }
    bytes
}

#[test]
fn mutated_file_round_trips_or_reports_located_error() {
    let directory = tempfile::tempdir().unwrap();
    let encode_fixture = |format| images::encode_image(images::create_maze_image(), format);
    let image_fixtures = [
        ("a.png", encode_fixture(ImageFormat::Png)),
        ("a.bmp", encode_fixture(ImageFormat::Bmp)),
        ("a.pgm", encode_fixture(ImageFormat::Pnm)),
        ("a.xpm", cub::XPM.into()),
    ];
    let mut rng = Rng::with_seed(8);
    for (name, original) in
        TEXT_FIXTURES.map(|(name, text)| (name, text.into())).into_iter().chain(image_fixtures)
    {
        for _ in 0..400 {
            let bytes = mutate_bytes(&original, &mut rng);
            match try_parse_map(name, &bytes) {
                Ok(map) => {
                    assert_round_trip(&map.maze, &directory.path().join(format!("{}.maze", rng.u64(..))))
                }
                Err(errors) => {
                    assert!(
                        errors.0[0].format_summary().contains(name),
                        "{errors} for {}",
                        bytes.escape_ascii()
                    )
                }
            }
        }
    }
}

#[test]
fn oversized_grid_is_rejected_with_limit_name() {
    assert_rejected("a.txt", &"#".repeat(20_000), 1, "of maze width or height");
    assert_rejected("a.txt", &"#\n".repeat(20_000), 16_385, "of maze width or height");
    assert_rejected("a.txt", &"prose\n".repeat(1_000_000), 200_001, "lines in a maze file");
    assert_rejected("a.cub", &("1".repeat(10_000) + &"\n11".repeat(10_000)), 1, "cells in a maze");
    assert_rejected("a.txt", &("+-".repeat(10_000) + "+\n|\n+-+"), 1, "of maze width or height");
}
