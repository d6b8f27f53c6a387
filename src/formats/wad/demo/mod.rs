//! The built-in WAD, `demo:doom`.

mod images;
mod level;

use super::{WadKind, WadWriter};

pub(super) fn generate_wad() -> Vec<u8> {
    let mut wad = WadWriter::default();
    wad.add_map(&level::build_level());
    images::add_images(&mut wad);
    wad.to_bytes(WadKind::Iwad)
}
