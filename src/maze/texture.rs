//! Maze textures and their sources.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::procedural::maze::{TEXTURE_NAMES, generate_texture};
use crate::scene::Texture;

/// A texture together with the source that identifies it in a saved maze.
#[derive(Clone, Debug, PartialEq)]
pub struct MazeTexture {
    /// The reference that is written to a `.maze` file.
    pub source: TextureSource,
    /// The decoded image.
    pub texture: Arc<Texture>,
}

/// The origin of a [`MazeTexture`].
#[derive(Clone, Debug, PartialEq)]
pub enum TextureSource {
    /// One of [`MazeTexture::BUILT_IN_NAMES`].
    BuiltIn(String),
    /// A solid RGB color.
    Color([u8; 3]),
    /// The absolute path of an image file. It is preserved when the file is missing and a built-in texture is
    /// used as the fallback.
    File(PathBuf),
}

impl TextureSource {
    /// The display name: the built-in name, `#rrggbb` or the file name.
    pub fn name(&self) -> String {
        match self {
            Self::BuiltIn(name) => name.clone(),
            Self::Color([red, green, blue]) => format!("#{red:02x}{green:02x}{blue:02x}"),
            Self::File(path) => path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        }
    }
}

impl MazeTexture {
    /// The names of the built-in textures.
    pub const BUILT_IN_NAMES: &[&str] = &TEXTURE_NAMES;

    /// Returns the built-in texture called `name`, or `None` if there is none. It is generated on first use.
    pub fn from_name(name: &str) -> Option<Self> {
        static TEXTURE_CACHE: [OnceLock<Arc<Texture>>; TEXTURE_NAMES.len()] =
            [const { OnceLock::new() }; TEXTURE_NAMES.len()];
        let index = TEXTURE_NAMES.iter().position(|candidate| *candidate == name)?;
        // Generate outside the lock: a rayon worker that holds it could steal a job that needs it, and
        // deadlock.
        let generated = TEXTURE_CACHE[index]
            .get()
            .cloned()
            .unwrap_or_else(|| Arc::new(Texture::new(generate_texture(index))));
        let texture = TEXTURE_CACHE[index].get_or_init(|| generated).clone();
        Some(Self { source: TextureSource::BuiltIn(name.to_owned()), texture })
    }

    /// Like [`Self::from_name`], for string literals.
    ///
    /// # Panics
    ///
    /// If `name` is not in [`Self::BUILT_IN_NAMES`].
    pub fn built_in(name: &'static str) -> Self {
        Self::from_name(name).unwrap_or_else(|| panic!("unknown built-in texture {name:?}"))
    }

    /// Creates an opaque 1x1 texture.
    pub fn from_color(color: [u8; 3]) -> Self {
        let texel = image::RgbaImage::from_pixel(1, 1, [color[0], color[1], color[2], 255].into());
        Self { source: TextureSource::Color(color), texture: Arc::new(Texture::new(texel)) }
    }
}
