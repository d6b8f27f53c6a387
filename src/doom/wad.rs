//! The lumps of a WAD file.

use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use super::Name;

/// A WAD, and the IWAD that it extends. [`Wad::read_map`] decodes one map, and only the images that it uses.
pub struct Wad {
    /// The IWAD's lumps, followed by those of the opened file.
    pub(crate) lumps: Vec<Lump>,
    /// The maps of the opened file, sorted by name, each with the index of its marker in `lumps`.
    pub(crate) maps: Vec<(Name, usize)>,
    pub(crate) iwad_path: Option<PathBuf>,
}

/// A named range of a file.
#[derive(Clone)]
pub(crate) struct Lump {
    pub(crate) name: Name,
    pub(crate) file: Arc<WadFile>,
    pub(crate) range: Range<usize>,
}

pub(crate) struct WadFile {
    pub(crate) path: PathBuf,
    pub(crate) bytes: Vec<u8>,
}

impl Lump {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.file.bytes[self.range.clone()]
    }
}

impl Wad {
    /// The names of the maps, sorted; at least one. A PWAD that has maps hides those of its IWAD.
    pub fn map_names(&self) -> Vec<Name> {
        self.maps.iter().map(|(name, _)| *name).collect()
    }

    /// The IWAD that supplies the lumps that the opened file lacks.
    pub fn iwad_path(&self) -> Option<&std::path::Path> {
        self.iwad_path.as_deref()
    }
}

impl fmt::Debug for Wad {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Wad({} lumps, {} maps)", self.lumps.len(), self.maps.len())
    }
}
