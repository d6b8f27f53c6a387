//! The decorations and pickups of Doom and Doom II. These properties are in the engine, not in a WAD.

use super::Name;
use crate::maze::Key;

/// The appearance and behavior of the things with one type number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ThingType {
    /// See [`Thing::type_number`](super::Thing::type_number).
    pub number: u16,
    /// The first four letters of the sprite's lumps.
    pub sprite: &'static str,
    /// The frame letters in order; lowercase for a frame that is drawn at full brightness.
    frame_letters: &'static str,
    /// The duration of each frame.
    pub tics_per_frame: u32,
    /// Half the side of the collision box.
    pub radius: f64,
    /// The height of the collision box. A hanging thing's position is this far below the ceiling.
    pub height: f64,
    /// Whether it blocks the player.
    pub is_solid: bool,
    /// Whether it is attached to the ceiling.
    pub is_hanging: bool,
    /// Whether it disappears when the player touches it. Keys are pickups.
    pub is_pickup: bool,
    /// The key that it gives. Doom's yellow key is [`Key::Gold`].
    pub key: Option<Key>,
}

/// One frame of a thing's animation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpriteFrame {
    /// The sprite and the frame letter, such as `BKEYA`: a key of
    /// [`Graphics::sprites`](super::Graphics::sprites).
    pub name: Name,
    /// Whether the frame ignores its sector's light level.
    pub is_full_bright: bool,
}

impl ThingType {
    /// Returns `None` for monsters, starts and unknown types.
    pub fn from_number(number: u16) -> Option<&'static Self> {
        THING_TYPES.iter().find(|thing_type| thing_type.number == number)
    }

    /// The frames of the animation in order; at least one.
    pub fn frames(&self) -> impl ExactSizeIterator<Item = SpriteFrame> {
        (0..self.frame_letters.len() as u32).map(|index| self.get_frame(index * self.tics_per_frame))
    }

    /// The frame that is shown at `tic`.
    pub fn get_frame(&self, tic: u32) -> SpriteFrame {
        let letters = self.frame_letters.as_bytes();
        let letter = letters[(tic / self.tics_per_frame) as usize % letters.len()];
        let mut name = [letter; 5];
        name[..4].copy_from_slice(self.sprite.as_bytes());
        SpriteFrame { name: Name::from_bytes(&name), is_full_bright: letter.is_ascii_lowercase() }
    }

    const fn new_decoration(number: u16, sprite: &'static str, frame_letters: &'static str) -> Self {
        Self {
            number,
            sprite,
            frame_letters,
            tics_per_frame: 6,
            radius: 20.0,
            height: 16.0,
            is_solid: false,
            is_hanging: false,
            is_pickup: false,
            key: None,
        }
    }

    const fn new_obstacle(number: u16, sprite: &'static str, frame_letters: &'static str) -> Self {
        Self { is_solid: true, radius: 16.0, ..Self::new_decoration(number, sprite, frame_letters) }
    }

    const fn new_pickup(number: u16, sprite: &'static str, frame_letters: &'static str) -> Self {
        Self { is_pickup: true, ..Self::new_decoration(number, sprite, frame_letters) }
    }

    const fn new_key(number: u16, sprite: &'static str, key: Key) -> Self {
        Self { key: Some(key), ..Self::new_pickup(number, sprite, "Ab").with_tics(10) }
    }

    const fn with_tics(self, tics_per_frame: u32) -> Self {
        Self { tics_per_frame, ..self }
    }

    const fn with_hanging_height(self, height: f64) -> Self {
        Self { is_hanging: true, height, ..self }
    }
}

const THING_TYPES: &[ThingType] = &[
    ThingType::new_key(5, "BKEY", Key::Blue),
    ThingType::new_key(6, "YKEY", Key::Gold),
    ThingType::new_key(13, "RKEY", Key::Red),
    ThingType::new_key(38, "RSKU", Key::Red),
    ThingType::new_key(39, "YSKU", Key::Gold),
    ThingType::new_key(40, "BSKU", Key::Blue),
    // Weapons and ammunition
    ThingType::new_pickup(82, "SGN2", "A"),
    ThingType::new_pickup(2001, "SHOT", "A"),
    ThingType::new_pickup(2002, "MGUN", "A"),
    ThingType::new_pickup(2003, "LAUN", "A"),
    ThingType::new_pickup(2004, "PLAS", "A"),
    ThingType::new_pickup(2005, "CSAW", "A"),
    ThingType::new_pickup(2006, "BFUG", "A"),
    ThingType::new_pickup(8, "BPAK", "A"),
    ThingType::new_pickup(17, "CELP", "A"),
    ThingType::new_pickup(2007, "CLIP", "A"),
    ThingType::new_pickup(2008, "SHEL", "A"),
    ThingType::new_pickup(2010, "ROCK", "A"),
    ThingType::new_pickup(2046, "BROK", "A"),
    ThingType::new_pickup(2047, "CELL", "A"),
    ThingType::new_pickup(2048, "AMMO", "A"),
    ThingType::new_pickup(2049, "SBOX", "A"),
    // Health, armor and power-ups
    ThingType::new_pickup(83, "MEGA", "abcd"),
    ThingType::new_pickup(2011, "STIM", "A"),
    ThingType::new_pickup(2012, "MEDI", "A"),
    ThingType::new_pickup(2013, "SOUL", "abcdcb"),
    ThingType::new_pickup(2014, "BON1", "ABCDCB"),
    ThingType::new_pickup(2015, "BON2", "ABCDCB"),
    ThingType::new_pickup(2018, "ARM1", "Ab"),
    ThingType::new_pickup(2019, "ARM2", "Ab"),
    ThingType::new_pickup(2022, "PINV", "abcd"),
    ThingType::new_pickup(2023, "PSTR", "a"),
    ThingType::new_pickup(2024, "PINS", "abcd"),
    ThingType::new_pickup(2025, "SUIT", "a"),
    ThingType::new_pickup(2026, "PMAP", "abcdcb"),
    ThingType::new_pickup(2045, "PVIS", "aB"),
    // Light sources
    ThingType::new_decoration(34, "CAND", "a"),
    ThingType::new_obstacle(35, "CBRA", "a"),
    ThingType::new_obstacle(44, "TBLU", "abcd").with_tics(4),
    ThingType::new_obstacle(45, "TGRN", "abcd").with_tics(4),
    ThingType::new_obstacle(46, "TRED", "abcd").with_tics(4),
    ThingType::new_obstacle(55, "SMBT", "abcd").with_tics(4),
    ThingType::new_obstacle(56, "SMGT", "abcd").with_tics(4),
    ThingType::new_obstacle(57, "SMRT", "abcd").with_tics(4),
    ThingType::new_obstacle(70, "FCAN", "abc").with_tics(4),
    ThingType::new_obstacle(85, "TLMP", "abcd").with_tics(4),
    ThingType::new_obstacle(86, "TLP2", "abcd").with_tics(4),
    ThingType::new_obstacle(2028, "COLU", "a"),
    // Other obstacles
    ThingType::new_obstacle(25, "POL1", "A"),
    ThingType::new_obstacle(26, "POL6", "AB").with_tics(7),
    ThingType::new_obstacle(27, "POL4", "A"),
    ThingType::new_obstacle(28, "POL2", "A"),
    ThingType::new_obstacle(29, "POL3", "ab"),
    ThingType::new_obstacle(30, "COL1", "A"),
    ThingType::new_obstacle(31, "COL2", "A"),
    ThingType::new_obstacle(32, "COL3", "A"),
    ThingType::new_obstacle(33, "COL4", "A"),
    ThingType::new_obstacle(36, "COL5", "AB").with_tics(14),
    ThingType::new_obstacle(37, "COL6", "A"),
    ThingType::new_obstacle(41, "CEYE", "abcb"),
    ThingType::new_obstacle(42, "FSKU", "abc"),
    ThingType::new_obstacle(43, "TRE1", "A"),
    ThingType::new_obstacle(47, "SMIT", "A"),
    ThingType::new_obstacle(48, "ELEC", "A"),
    ThingType { radius: 32.0, ..ThingType::new_obstacle(54, "TRE2", "A") },
    ThingType { radius: 10.0, height: 42.0, ..ThingType::new_obstacle(2035, "BAR1", "AB") },
    // Hanging from the ceiling
    ThingType::new_obstacle(49, "GOR1", "ABCB").with_tics(10).with_hanging_height(68.0),
    ThingType::new_obstacle(50, "GOR2", "A").with_hanging_height(84.0),
    ThingType::new_obstacle(51, "GOR3", "A").with_hanging_height(84.0),
    ThingType::new_obstacle(52, "GOR4", "A").with_hanging_height(68.0),
    ThingType::new_obstacle(53, "GOR5", "A").with_hanging_height(52.0),
    ThingType::new_obstacle(73, "HDB1", "A").with_hanging_height(88.0),
    ThingType::new_obstacle(74, "HDB2", "A").with_hanging_height(88.0),
    ThingType::new_obstacle(75, "HDB3", "A").with_hanging_height(64.0),
    ThingType::new_obstacle(76, "HDB4", "A").with_hanging_height(64.0),
    ThingType::new_obstacle(77, "HDB5", "A").with_hanging_height(64.0),
    ThingType::new_obstacle(78, "HDB6", "A").with_hanging_height(64.0),
    ThingType::new_decoration(59, "GOR2", "A").with_hanging_height(84.0),
    ThingType::new_decoration(60, "GOR4", "A").with_hanging_height(68.0),
    ThingType::new_decoration(61, "GOR3", "A").with_hanging_height(52.0),
    ThingType::new_decoration(62, "GOR5", "A").with_hanging_height(52.0),
    ThingType::new_decoration(63, "GOR1", "ABCB").with_tics(10).with_hanging_height(68.0),
    // Lying on the floor
    ThingType::new_decoration(10, "PLAY", "W"),
    ThingType::new_decoration(12, "PLAY", "W"),
    ThingType::new_decoration(15, "PLAY", "N"),
    ThingType::new_decoration(18, "POSS", "L"),
    ThingType::new_decoration(19, "SPOS", "L"),
    ThingType::new_decoration(20, "TROO", "M"),
    ThingType::new_decoration(21, "SARG", "N"),
    ThingType::new_decoration(22, "HEAD", "L"),
    ThingType::new_decoration(24, "POL5", "A"),
    ThingType::new_decoration(79, "POB1", "A"),
    ThingType::new_decoration(80, "POB2", "A"),
    ThingType::new_decoration(81, "BRS1", "A"),
];
