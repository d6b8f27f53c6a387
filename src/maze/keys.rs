//! Key names, and a bitset of keys.

use super::Key;

/// Every [`Key`], in the order in which the generator uses them.
pub const KEYS: [Key; 4] = [Key::Red, Key::Green, Key::Blue, Key::Gold];

impl Key {
    /// The color name, as written in a `.maze` file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Red => "red",
            Self::Green => "green",
            Self::Blue => "blue",
            Self::Gold => "gold",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct KeySet(u8);

impl KeySet {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const ALL: Self = Self((1 << KEYS.len()) - 1);

    pub(crate) fn with(self, key: Key) -> Self {
        Self(self.0 | 1 << key as u8)
    }

    pub(crate) fn without(self, key: Key) -> Self {
        Self(self.0 & !(1 << key as u8))
    }

    pub(crate) fn contains(self, key: Key) -> bool {
        self.with(key) == self
    }
}
