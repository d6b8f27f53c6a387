//! WAD fixtures: draw a map with `MapBuilder`, put it in `create_wad` and read it with `open_wad`.

use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use rayscope::doom::{Map, Name, Palette, Sector};
use rayscope::formats::wad::{MapBuilder, WadKind, WadWriter};
use rayscope::formats::{self, Diagnostics, LoadedDocument};

/// Index `i` is the gray `[i; 3]`.
pub static GRAY_PALETTE: LazyLock<Palette> = LazyLock::new(|| Palette {
    colors: std::array::from_fn(|index| [index as u8; 3]),
    colormaps: std::array::from_fn(|level| std::array::from_fn(|index| (index * (32 - level) / 32) as u8)),
});

/// A fully lit sector with the flats `FLOOR` and `CEILING`.
pub fn create_sector(floor_height: i32, ceiling_height: i32) -> Sector {
    Sector {
        floor_height: floor_height.into(),
        ceiling_height: ceiling_height.into(),
        floor_flat: Name::new("FLOOR"),
        ceiling_flat: Name::new("CEILING"),
        light_level: 255,
        ..Sector::default()
    }
}

pub fn create_rectangle([west, south]: [i32; 2], [east, north]: [i32; 2]) -> [[i32; 2]; 4] {
    [[west, south], [west, north], [east, north], [east, south]]
}

/// A WAD with `map`, [`GRAY_PALETTE`] and the solid images `WALL` (64x128, index 200), `SKY1` (250), `FLOOR` (100)
/// and `CEILING` (150).
pub fn create_wad(map: &MapBuilder) -> WadWriter {
    let mut wad = WadWriter::default();
    wad.add_map(&map.map);
    wad.add_palette(&GRAY_PALETTE);
    wad.add_texture("WALL", [64, 128], |_, _| Some(200));
    wad.add_texture("SKY1", [256, 128], |_, _| Some(250));
    wad.add_flat("FLOOR", |_, _| 100);
    wad.add_flat("CEILING", |_, _| 150);
    wad
}

pub fn try_open_wad(bytes: &[u8]) -> Result<LoadedDocument, Diagnostics> {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.wad");
    std::fs::write(&path, bytes).unwrap();
    formats::open(path)
}

/// Opens `wad` as an IWAD.
#[track_caller]
pub fn open_wad(wad: &WadWriter) -> LoadedDocument {
    try_open_wad(&wad.to_bytes(WadKind::Iwad)).unwrap_or_else(|errors| panic!("{errors}"))
}

/// The first map of `wad`, with its BSP and graphics.
#[track_caller]
pub fn read_first_map(wad: &WadWriter) -> Arc<Map> {
    open_wad(wad).doom.unwrap().map
}

/// The path of `freedoom1.wad` or `freedoom2.wad`, in `DOOMWADDIR` or else where Debian installs them.
pub fn get_freedoom_path(phase: u32) -> PathBuf {
    let directory = std::env::var_os("DOOMWADDIR").unwrap_or("/usr/share/games/doom".into());
    PathBuf::from(directory).join(format!("freedoom{phase}.wad"))
}
