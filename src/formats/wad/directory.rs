//! The header and the lump directory of a WAD file. All numbers in a WAD are little-endian.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;

use crate::doom::{Lump, Name, WadFile};
use crate::formats::{Diagnostic, limits};

pub(super) const HEADER_SIZE: usize = 12;
const ENTRY_SIZE: usize = 16;

pub(super) fn read_u16(record: &[u8], offset: usize) -> u16 {
    u16::from_le_bytes([record[offset], record[offset + 1]])
}

pub(super) fn read_i16(record: &[u8], offset: usize) -> i16 {
    read_u16(record, offset).cast_signed()
}

pub(super) fn read_u32(record: &[u8], offset: usize) -> u32 {
    u32::from(read_u16(record, offset)) | u32::from(read_u16(record, offset + 2)) << 16
}

/// Returns the `count` records at `offset` of `bytes`, or `None` if they do not fit.
pub(super) fn get_records<const SIZE: usize>(
    bytes: &[u8],
    offset: usize,
    count: usize,
) -> Option<&[[u8; SIZE]]> {
    bytes.get(offset..)?.as_chunks().0.get(..count)
}

/// Returns the lumps of the file at `path`, whose content is `bytes`.
pub(super) fn parse_directory(path: &Path, bytes: Vec<u8>) -> Result<Vec<Lump>, Diagnostic> {
    let file = Arc::new(WadFile { path: path.to_owned(), bytes });
    let parse_entry = |(index, entry): (usize, &[u8; ENTRY_SIZE])| {
        let (name, size) = (Name::from_bytes(&entry[8..]), read_u32(entry, 4) as usize);
        // The offset of a marker is arbitrary.
        let offset = if size == 0 { 0 } else { read_u32(entry, 0) as usize };
        let range = offset..offset.saturating_add(size);
        if range.end > file.bytes.len() {
            return Err(Diagnostic::error(format!(
                "lump {name} (directory entry {index}) ends at byte {}, expected at most the file's size of {}",
                range.end,
                file.bytes.len()
            )));
        }
        Ok(Lump { name, file: file.clone(), range })
    };
    let lumps =
        find_entries(&file.bytes).and_then(|entries| entries.iter().enumerate().map(parse_entry).collect());
    lumps.map_err(|error| error.with_file(path))
}

fn find_entries(bytes: &[u8]) -> Result<&[[u8; ENTRY_SIZE]], Diagnostic> {
    let size = bytes.len();
    let header = bytes.get(..HEADER_SIZE).ok_or_else(|| {
        Diagnostic::error(format!("the file has {size} bytes, expected a WAD header of {HEADER_SIZE}"))
    })?;
    if !matches!(&header[..4], b"IWAD" | b"PWAD") {
        let message = format!("the signature is \"{}\", expected IWAD or PWAD", header[..4].escape_ascii());
        let error = Diagnostic::error(message);
        return Err(match &header[..4] {
            b"WAD2" | b"WAD3" => error.with_hint("Quake and Half-Life texture archives are not supported"),
            b"PK\x03\x04" => error.with_hint("this is a ZIP or PK3 archive; extract the WAD from it"),
            _ => error,
        });
    }
    let [count, offset] = [4, 8].map(|offset| read_u32(header, offset) as usize);
    limits::WAD_LUMPS.check(count)?;
    get_records(bytes, offset, count).ok_or_else(|| {
        let end = offset as u64 + (count * ENTRY_SIZE) as u64;
        let message = format!(
            "the directory of {count} lumps ends at byte {end}, expected at most the file's size of {size}"
        );
        Diagnostic::error(message).with_hint("the file may be truncated")
    })
}

/// Returns the name and the index of each map's marker, sorted by name. The last map of a name wins.
pub(super) fn find_maps(lumps: &[Lump]) -> Vec<(Name, usize)> {
    let markers = lumps.array_windows().enumerate().filter_map(|(index, [marker, next])| {
        matches!(next.name.as_str(), "THINGS" | "TEXTMAP").then_some((marker.name, index))
    });
    BTreeMap::from_iter(markers).into_iter().collect()
}

impl Lump {
    /// Returns an error that names this lump and its file.
    pub(super) fn build_error(&self, message: impl Display) -> Diagnostic {
        Diagnostic::error(format!("lump {}: {message}", self.name)).with_file(&self.file.path)
    }

    /// Returns the `count` records at `offset`. `description` names them in the error.
    pub(super) fn read_records<const SIZE: usize>(
        &self,
        description: impl Display,
        offset: usize,
        count: usize,
    ) -> Result<&[[u8; SIZE]], Diagnostic> {
        get_records(self.bytes(), offset, count).ok_or_else(|| {
            let (end, size) = (offset as u64 + count as u64 * SIZE as u64, self.range.len());
            self.build_error(format!(
                "{description} ends at byte {end}, expected at most the lump's size of {size}"
            ))
        })
    }

    /// Like [`Lump::read_records`] for one record.
    pub(super) fn read_record<const SIZE: usize>(
        &self,
        description: impl Display,
        offset: usize,
    ) -> Result<&[u8; SIZE], Diagnostic> {
        Ok(&self.read_records(description, offset, 1)?[0])
    }
}
