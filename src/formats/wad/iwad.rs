//! Finds the IWAD that a PWAD extends.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::directory::{find_maps, parse_directory};
use super::graphics::{list_flats, list_textures};
use super::resources::Resources;
use crate::doom::{Lump, Map};
use crate::formats::loader::read_file_prefix;
use crate::formats::{Loader, get_extension};

/// Returns the lumps of the IWAD, beside `pwad_path` or in `DOOMWADDIR`, that best fits `map`: the one with the
/// most of its textures and flats, then one with a map of its name, then the first. A file that is damaged or
/// has no palette is skipped.
pub(super) fn find_iwad(pwad_path: &Path, map: Option<&Map>) -> Option<Vec<Lump>> {
    let directories = [
        Some(Path::new(".").join(pwad_path.with_file_name(""))),
        env::var_os("DOOMWADDIR").map(PathBuf::from),
    ];
    let names =
        Vec::from_iter(map.into_iter().flat_map(|map| list_textures(map).into_iter().chain(list_flats(map))));
    let rate_candidate = |path: PathBuf| {
        let lumps = parse_directory(&path, Loader::default().read_bytes(&path).ok()?).ok()?;
        let resources = Resources::new(&lumps).ok()?;
        resources.find_lump("PLAYPAL")?;
        let missing_count = names.iter().filter(|&&name| !resources.has_image(name)).count();
        let lacks_map = find_maps(&lumps).iter().all(|(name, _)| map.is_some_and(|map| map.name != *name));
        Some(((missing_count, lacks_map), lumps))
    };
    let candidates = directories.into_iter().flatten().flat_map(|directory| list_iwads(&directory));
    candidates.filter_map(rate_candidate).min_by_key(|(rating, _)| *rating).map(|(_, lumps)| lumps)
}

fn list_iwads(directory: &Path) -> Vec<PathBuf> {
    let is_iwad = |path: &PathBuf| {
        get_extension(path) == "wad"
            && path.is_file()
            && read_file_prefix(path, 4).is_ok_and(|bytes| bytes == b"IWAD")
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut paths = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_iwad));
    paths.sort();
    paths
}
