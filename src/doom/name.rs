//! The names of lumps, maps, textures, flats and sprites.

use std::fmt;

/// An uppercase ASCII name of at most eight characters.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name([u8; 8]);

impl Name {
    /// The flat that shows the sky.
    pub const SKY_FLAT: Self = Self::new("F_SKY1");

    /// Converts `text` like [`Name::from_bytes`].
    pub const fn new(text: &str) -> Self {
        Self::from_bytes(text.as_bytes())
    }

    /// Takes at most eight `bytes`, up to the first NUL, in uppercase. A byte that is not ASCII becomes `?`.
    pub const fn from_bytes(bytes: &[u8]) -> Self {
        let (mut name, mut index) = ([0; 8], 0);
        while index < name.len() && index < bytes.len() && bytes[index] != 0 {
            name[index] = if bytes[index].is_ascii() { bytes[index].to_ascii_uppercase() } else { b'?' };
            index += 1;
        }
        Self(name)
    }

    /// The name without its padding.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.as_str())
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(formatter)
    }
}
