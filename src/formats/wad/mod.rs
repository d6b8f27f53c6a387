//! Doom's WAD files: the reader, and a writer for maps that are built in code.

mod animations;
mod binary_map;
mod demo;
mod directory;
mod graphics;
mod hexen;
mod iwad;
mod map;
mod map_builder;
mod map_lumps;
mod node_builder;
mod nodes;
mod palette;
mod pictures;
mod resources;
mod udmf;
mod writer;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Diagnostic, Loader, demos, find_by_name_or_number};
use crate::doom::{Lighting, Lump, Map, Name, SceneBuilder, Wad};
use crate::scene::Scene;
use directory::{find_maps, parse_directory};
pub use map_builder::MapBuilder;
use map_lumps::MapLumps;
use resources::Resources;
pub use writer::{WadKind, WadWriter};

/// Selects what is read from a WAD file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[serde(default)]
pub struct WadOptions {
    /// One of a WAD's maps, such as E1M1 or MAP01, or its number starting at 1 [default: the first]
    #[cfg_attr(feature = "cli", arg(long, value_name = "NAME"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub map: Option<String>,
    /// The game's WAD, which supplies what a PWAD lacks [default: the best fit beside the file or in DOOMWADDIR]
    #[cfg_attr(feature = "cli", arg(long, value_name = "FILE"))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iwad: Option<PathBuf>,
    /// Hide the decorations and pickups of a WAD's map
    #[cfg_attr(feature = "cli", arg(long))]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub no_sprites: bool,
    /// The lighting of the map's scene. The view options set it from `trace` and `integrator`.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub lighting: Lighting,
}

/// An opened WAD and its selected map.
#[derive(Clone, Debug)]
pub struct LoadedMap {
    /// The source of the other maps.
    pub wad: Arc<Wad>,
    /// The map that [`WadOptions::map`] selected.
    pub map: Arc<Map>,
}

impl Wad {
    /// Decodes the map `name` and the images that it uses, and returns it with its warnings.
    ///
    /// # Errors
    ///
    /// Fails if there is no such map, or if a lump that it needs is malformed or exceeds one of the
    /// [`limits`](super::limits).
    pub fn read_map(&self, name: Name) -> Result<(Map, Vec<Diagnostic>), Diagnostic> {
        let mut warnings = Vec::new();
        let mut map = read_geometry(&self.lumps, &self.maps, Some(name.as_str()), &mut warnings)?;
        warnings.extend(self.read_graphics(&mut map)?);
        Ok((map, warnings))
    }

    /// Sets `map.graphics`, and returns a warning if some are missing.
    fn read_graphics(&self, map: &mut Map) -> Result<Option<Diagnostic>, Diagnostic> {
        let missing = graphics::read_graphics(map, &Resources::new(&self.lumps)?)?;
        let hint = match self.iwad_path() {
            Some(path) => format!("the IWAD is {}; select another with --iwad", path.display()),
            None => "no IWAD is loaded; pass --iwad, put one beside the file or set DOOMWADDIR".to_owned(),
        };
        let message =
            format!("{} uses missing graphics, which are plain or omitted: {}", map.name, missing.join(", "));
        Ok((!missing.is_empty()).then(|| Diagnostic::warning(message).with_hint(hint)))
    }
}

/// Reads the map that `loader.wad_options` selects, stores it in `loader` and returns its scene.
pub(super) fn read_scene(loader: &mut Loader, path: &Path) -> Result<Scene, Diagnostic> {
    let (options, mut warnings) = (loader.wad_options.clone(), Vec::new());
    let bytes = if demos::is_built_in(path) { demo::generate_wad() } else { loader.read_bytes(path)? };
    let is_pwad = bytes.starts_with(b"PWAD");
    let lumps = parse_directory(path, bytes)?;
    let own_maps = find_maps(&lumps);
    let mut read_selected_map = |lumps: &[Lump], maps: &[(Name, usize)]| {
        read_geometry(lumps, maps, options.map.as_deref(), &mut warnings)
    };
    let own_map = (!own_maps.is_empty()).then(|| read_selected_map(&lumps, &own_maps)).transpose()?;

    // Some editors give a mod the signature of an IWAD.
    let lacks_palette = own_map.is_some() && lumps.iter().all(|lump| lump.name != Name::new("PLAYPAL"));
    let iwad_lumps = match &options.iwad {
        Some(iwad_path) => parse_directory(iwad_path, loader.read_bytes(iwad_path)?)?,
        None if is_pwad || lacks_palette => iwad::find_iwad(path, own_map.as_ref()).unwrap_or_default(),
        None => Vec::new(),
    };
    let iwad_path = iwad_lumps.first().map(|lump| lump.file.path.clone());
    iwad_path.iter().for_each(|path| loader.record_file(path));
    let maps = match own_map {
        Some(_) => own_maps.into_iter().map(|(name, index)| (name, iwad_lumps.len() + index)).collect(),
        None => find_maps(&iwad_lumps),
    };
    if maps.is_empty() {
        let hint = "a PWAD that only replaces graphics shows the maps of its IWAD; pass --iwad";
        return Err(Diagnostic::error("the WAD has no map, expected a marker lump before THINGS or TEXTMAP")
            .with_file(path)
            .with_hint(hint));
    }
    let wad = Wad { lumps: [iwad_lumps, lumps].concat(), maps, iwad_path };

    let mut map = own_map.map_or_else(|| read_selected_map(&wad.lumps, &wad.maps), Ok)?;
    warnings.extend(wad.read_graphics(&mut map)?);
    warnings.into_iter().for_each(|warning| loader.warn(warning));
    let loaded = loader.doom.insert(LoadedMap { wad: Arc::new(wad), map: Arc::new(map) });
    Ok(SceneBuilder::new(loaded.map.clone(), !options.no_sprites).build_start_scene(options.lighting))
}

/// Reads the `requested` one of `maps`, or else the first, without its graphics.
fn read_geometry(
    lumps: &[Lump],
    maps: &[(Name, usize)],
    requested: Option<&str>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Map, Diagnostic> {
    let names = Vec::from_iter(maps.iter().map(|(name, _)| name.as_str()));
    let index = requested.map_or(Ok(0), |requested| find_by_name_or_number("map", &names, requested))?;
    map::read_geometry(&MapLumps::new(&lumps[maps[index].1..]), warnings)
}

/// Joins the first few `items` with commas.
fn format_list(items: impl IntoIterator<Item = impl Display>) -> String {
    const MAX_COUNT: usize = 8;
    let mut items = items.into_iter().map(|item| item.to_string());
    let first_items = Vec::from_iter(items.by_ref().take(MAX_COUNT)).join(", ");
    if items.next().is_some() { first_items + ", ..." } else { first_items }
}
