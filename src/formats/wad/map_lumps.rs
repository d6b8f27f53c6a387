//! The lumps of one map.

use std::fmt::Display;

use crate::doom::Lump;
use crate::formats::{Diagnostic, limits};

const LUMP_NAMES: [&str; 12] = [
    "THINGS", "LINEDEFS", "SIDEDEFS", "VERTEXES", "SEGS", "SSECTORS", "NODES", "SECTORS", "REJECT",
    "BLOCKMAP", "BEHAVIOR", "TEXTMAP",
];

pub(super) struct MapLumps<'a> {
    pub marker: &'a Lump,
    lumps: &'a [Lump],
}

impl<'a> MapLumps<'a> {
    /// `lumps` starts with the map's marker.
    pub(super) fn new(lumps: &'a [Lump]) -> Self {
        let count = lumps[1..].iter().take_while(|lump| LUMP_NAMES.contains(&lump.name.as_str())).count();
        Self { marker: &lumps[0], lumps: &lumps[1..=count] }
    }

    pub(super) fn find_lump(&self, name: &str) -> Option<&'a Lump> {
        self.lumps.iter().find(|lump| lump.name.as_str() == name)
    }

    /// Decodes each record of the lump `name`. Like Doom, it ignores an incomplete last record.
    pub(super) fn decode_records<const SIZE: usize, T>(
        &self,
        name: &str,
        decode_record: impl FnMut(&[u8; SIZE]) -> T,
    ) -> Result<Vec<T>, Diagnostic> {
        let lump = self.find_lump(name).ok_or_else(|| self.build_error(name, "the lump is missing"))?;
        let records = lump.bytes().as_chunks().0;
        limits::MAP_RECORDS.check(records.len()).map_err(|error| self.build_error(name, error.message()))?;
        Ok(records.iter().map(decode_record).collect())
    }

    /// Returns an error in the lump `name`, or in `TEXTMAP` if that replaces it.
    pub(super) fn build_error(&self, name: &str, message: impl Display) -> Diagnostic {
        let name = if self.find_lump("TEXTMAP").is_some() { "TEXTMAP" } else { name };
        Diagnostic::error(format!("lump {name} of {}: {message}", self.marker.name))
            .with_file(&self.marker.file.path)
    }

    /// Checks that `index`, which is `field` of record `record_index` in the lump `name`, is below `count`.
    pub(super) fn check_index(
        &self,
        (name, record_index): (&str, usize),
        field: &str,
        index: usize,
        count: usize,
    ) -> Result<(), Diagnostic> {
        if index < count {
            return Ok(());
        }
        let record = name.trim_end_matches('S').to_lowercase().replace("ssector", "subsector");
        let message = format!("{record} {record_index} has {field} {index}, expected an index below {count}");
        Err(self.build_error(name, message))
    }
}
