//! PWADs, the search for their IWAD, and the command line's WAD options.

use std::fs;
use std::path::Path;
use std::process::Command;

use rayscope::doom::Name;
use rayscope::formats;
use rayscope::formats::wad::{WadKind, WadOptions, WadWriter};
use serde_json::{Value, json};

use super::fixtures::*;
use crate::common::wad::create_wad;

fn write_iwad(path: &Path, map_name: &str, extra_texture: &str) {
    let mut wad = create_wad(&create_two_rooms(map_name));
    wad.add_texture(extra_texture, [1, 1], |_, _| Some(1));
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, wad.to_bytes(WadKind::Iwad)).unwrap();
}

/// Writes `mod.wad`, whose maps use `texture`.
fn write_pwad(directory: &Path, map_names: &[&str], texture: &str) {
    let mut wad = WadWriter::default();
    for name in map_names {
        let mut map = create_two_rooms(name);
        map.edit_sidedef([0, 0], [0, 128]).middle = Some(Name::new(texture));
        wad.add_map(&map.map);
    }
    fs::write(directory.join("mod.wad"), wad.to_bytes(WadKind::Pwad)).unwrap();
}

/// Runs `rayscope info --json` in `directory`, with its subdirectory `games` as `DOOMWADDIR`.
fn run_info(directory: &Path, arguments: &[&str]) -> Result<Value, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rayscope"));
    command.current_dir(directory).env("DOOMWADDIR", "games").args(["info", "--json"]).args(arguments);
    let output = command.output().unwrap();
    serde_json::from_slice(&output.stdout).map_err(|_| String::from_utf8(output.stderr).unwrap())
}

#[test]
fn iwad_is_selected_by_textures_then_map_name_then_directory() {
    let directory = tempfile::tempdir().unwrap();
    write_iwad(&directory.path().join("ONE.WAD"), "E1M1", "A");
    write_iwad(&directory.path().join("games/two.wad"), "MAP01", "B");
    write_iwad(&directory.path().join("games/three.wad"), "E1M1", "C");
    fs::write(directory.path().join("damaged.wad"), "IWAD").unwrap();
    for (map_name, texture, expected) in [
        ("E1M1", "C", "three.wad"),
        ("MAP01", "A", "ONE.WAD"),
        ("MAP01", "WALL", "two.wad"),
        ("E1M1", "WALL", "ONE.WAD"),
    ] {
        write_pwad(directory.path(), &[map_name], texture);
        let info = run_info(directory.path(), &["mod.wad"]).unwrap();
        assert_contains(info["iwad"].as_str().unwrap(), expected);
        assert_eq!(info["warnings"], json!([]));
    }
    let info = run_info(directory.path(), &["mod.wad", "--iwad", "games/two.wad"]).unwrap();
    assert_eq!(info["iwad"], "games/two.wad");
    assert_contains(
        &run_info(directory.path(), &["mod.wad", "--iwad", "no.wad"]).unwrap_err(),
        "cannot read no.wad",
    );
}

#[test]
fn pwad_without_iwad_opens_and_names_missing_resources() {
    let directory = tempfile::tempdir().unwrap();
    write_pwad(directory.path(), &["MAP01"], "STARTAN3");
    let info = run_info(directory.path(), &["mod.wad"]).unwrap();
    assert_eq!(info["iwad"], Value::Null);
    for expected in
        ["PLAYPAL", "2 textures (STARTAN3, WALL)", "2 flats (CEILING, FLOOR)", "--iwad", "DOOMWADDIR"]
    {
        assert_contains(info["warnings"][0].as_str().unwrap(), expected);
    }
}

#[test]
fn info_lists_maps_and_map_option_selects_one() {
    let directory = tempfile::tempdir().unwrap();
    write_iwad(&directory.path().join("game.wad"), "MAP01", "A");
    write_pwad(directory.path(), &["MAP07", "MAP03"], "WALL");
    let info = run_info(directory.path(), &["mod.wad"]).unwrap();
    assert_eq!(
        [&info["maps"], &info["map"], &info["sectors"]],
        [&json!(["MAP03", "MAP07"]), &json!("MAP03"), &json!(2)]
    );
    for requested in ["map07", "2"] {
        assert_eq!(run_info(directory.path(), &["mod.wad", "--map", requested]).unwrap()["map"], "MAP07");
    }
    let error = run_info(directory.path(), &["mod.wad", "--map", "E1M1"]).unwrap_err();
    assert_contains(&error, r#"no map named "E1M1" (the file's maps are "MAP03", "MAP07")"#);
    let info = run_info(directory.path(), &["demo:maze", "--map", "E1M1"]).unwrap();
    assert_eq!(info["warnings"], json!(["--map has no effect except on a WAD file"]));
}

#[test]
fn pwad_without_maps_replaces_graphics_of_iwad() {
    let directory = tempfile::tempdir().unwrap();
    let [iwad_path, pwad_path] = ["game.wad", "mod.wad"].map(|name| directory.path().join(name));
    write_iwad(&iwad_path, "E1M1", "A");
    let mut pwad = WadWriter::default();
    pwad.add_flat("floor", |_, _| 7);
    fs::write(&pwad_path, pwad.to_bytes(WadKind::Pwad)).unwrap();
    let options = WadOptions { iwad: Some(iwad_path.clone()), ..WadOptions::default() };
    let loaded = formats::open_with_options(&pwad_path, &options).unwrap();
    assert_eq!(loaded.files, [pwad_path, iwad_path], "the window watches both files");
    let graphics = &loaded.doom.unwrap().map.graphics;
    assert_eq!(
        ["FLOOR", "CEILING"].map(|name| graphics.get_flat(Name::new(name)).indices[0]),
        [Some(7), Some(150)]
    );
}

#[test]
fn pwad_textures_and_unmarked_flats_extend_iwad() {
    let directory = tempfile::tempdir().unwrap();
    write_iwad(&directory.path().join("game.wad"), "MAP01", "A");
    let (mut pwad, mut map) = (WadWriter::default(), create_two_rooms("MAP01"));
    map.edit_sidedef([0, 0], [0, 128]).middle = Some(Name::new("A"));
    pwad.add_map(&map.map);
    pwad.add_lump("TEXTURE1", encode_wall_definition([1, 1], &[[0; 3]]));
    pwad.add_lump("PNAMES", [encode_words(&[1, 0]), encode_name("PATCH", 8)].concat());
    pwad.add_lump("PATCH", encode_texel_patch(7));
    pwad.add_lump("FLOOR", vec![9; 4096]);
    pwad.add_lump("F_END", Vec::new());
    let path = directory.path().join("mod.wad");
    for kind in [WadKind::Pwad, WadKind::Iwad] {
        fs::write(&path, pwad.to_bytes(kind)).unwrap();
        let loaded = formats::open(&path).unwrap();
        assert_eq!(format_warnings(&loaded), "");
        let graphics = &loaded.doom.unwrap().map.graphics;
        assert_eq!(
            ["WALL", "A"].map(|name| graphics.get_texture(Name::new(name)).indices[0]),
            [Some(7), Some(1)]
        );
        assert_eq!(graphics.get_flat(Name::new("FLOOR")).indices[0], Some(9));
    }
}

#[test]
fn wad_with_other_extension_is_recognized() {
    let directory = tempfile::tempdir().unwrap();
    write_iwad(&directory.path().join("game.map"), "E1M1", "A");
    let error = formats::open(directory.path().join("game.map")).unwrap_err();
    assert_contains(&error.to_string(), "contains a Doom WAD");
}
