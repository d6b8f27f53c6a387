//! Path lookup that tolerates the differences between file systems: Windows ignores letter case, and macOS also
//! ignores Unicode normalization.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::text::decode_utf8;

/// Lists each directory at most once.
#[derive(Default)]
pub(super) struct DirectoryIndex {
    /// By canonical path.
    listings: HashMap<PathBuf, Listing>,
}

/// The entry names of one directory by [`fold_name`], and those of its subdirectories by [`mask_name`] too.
type Listing = HashMap<String, Vec<OsString>>;

impl DirectoryIndex {
    /// Returns the existing path that `reference` denotes, starting from `directory`.
    pub(super) fn resolve_path(&mut self, directory: &Path, reference: &Path) -> Option<PathBuf> {
        reference.iter().try_fold(directory.to_owned(), |directory, name| self.find_entry(&directory, name))
    }

    /// Prefers the exact `name`, then one with the same letter case.
    fn find_entry(&mut self, directory: &Path, name: &OsStr) -> Option<PathBuf> {
        let exact_path = directory.join(name);
        if exact_path.exists() {
            return Some(exact_path);
        }
        let canonical_directory = Path::new(".").join(directory).canonicalize().ok()?;
        let listing =
            self.listings.entry(canonical_directory).or_insert_with_key(|path| list_directory(path));
        let has_different_case =
            |candidate: &OsStr| candidate.to_string_lossy().nfd().ne(name.to_string_lossy().nfd());
        let candidates = listing.get(&fold_name(name))?.iter();
        Some(directory.join(candidates.min_by_key(|&candidate| (has_different_case(candidate), candidate))?))
    }
}

fn list_directory(directory: &Path) -> Listing {
    let mut listing = Listing::new();
    for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            listing.entry(mask_name(&name)).or_default().push(name.clone());
        }
        listing.entry(fold_name(&name)).or_default().push(name);
    }
    listing
}

fn fold_name(name: &OsStr) -> String {
    decode_utf8(name.as_encoded_bytes()).to_lowercase().nfd().collect()
}

/// Returns a path component such as `?3fa9`, which selects the directory `name` among its siblings but is too
/// short to encode it. The hash is FNV-1a, XOR-folded to 16 bits. Saved files contain it, so it must not change.
pub(super) fn mask_name(name: &OsStr) -> String {
    let hash = fold_name(name)
        .bytes()
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("?{:04x}", (hash >> 16 ^ hash) as u16)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directory_is_listed_once_for_all_spellings_of_its_path() {
        let (directory, mut index) = (tempfile::tempdir().unwrap(), DirectoryIndex::default());
        let mut resolve_path = |reference: &str| index.resolve_path(directory.path(), reference.as_ref());
        fs::create_dir(directory.path().join("art")).unwrap();
        assert_eq!(resolve_path("art/a.png"), None);
        fs::create_dir(directory.path().join("art/late")).unwrap();
        assert_eq!(resolve_path(&format!("art/../art/{}", mask_name("late".as_ref()))), None);
    }

    /// The 32-bit FNV-1a test vector for "foobar" is 0xbf9cf968.
    #[test]
    fn masked_name_is_folded_fnv_hash() {
        assert_eq!(mask_name("FooBar".as_ref()), format!("?{:04x}", 0xbf9c ^ 0xf968));
    }
}
