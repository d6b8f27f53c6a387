//! The images of a map, and the palette that colors them.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use image::RgbaImage;

use super::Name;
use crate::scene::Texture;

/// The colors of a WAD.
#[derive(Clone, Debug, PartialEq)]
pub struct Palette {
    /// The sRGB color of each index.
    pub colors: [[u8; 3]; 256],
    /// Replaces an index with a darker one, for 32 light levels from full brightness to the darkest.
    pub colormaps: [[u8; 256]; 32],
}

/// A wall texture, a flat or a sprite. One texel is one map unit.
#[derive(Clone)]
pub struct Picture {
    /// The palette indices, row by row from the top; `None` is transparent.
    pub indices: Arc<[Option<u8>]>,
    /// The same texels as colors. Transparent texels are black.
    pub texture: Arc<Texture>,
    /// For a sprite, the distances from its left and top edges to the thing's position.
    pub offset: [i16; 2],
}

impl Picture {
    /// Creates a picture with no offset.
    ///
    /// # Panics
    ///
    /// If `indices` is empty, or its length is not a multiple of `width`.
    pub fn new(width: usize, indices: Vec<Option<u8>>, palette: &Palette) -> Self {
        assert!(indices.len().is_multiple_of(width), "{} indices, expected rows of {width}", indices.len());
        let mut image = RgbaImage::new(width as u32, (indices.len() / width) as u32);
        for (texel, index) in image.as_chunks_mut().0.iter_mut().zip(&indices) {
            if let Some(index) = *index {
                let [red, green, blue] = palette.colors[usize::from(index)];
                *texel = [red, green, blue, 255];
            }
        }
        Self { indices: indices.into(), texture: Arc::new(Texture::new(image)), offset: [0; 2] }
    }

    /// The width and height in texels.
    pub fn size(&self) -> [u32; 2] {
        self.texture.image().dimensions().into()
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Picture({:?}, offset {:?})", self.size(), self.offset)
    }
}

/// A cycle of textures or of flats.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    /// The frames in order; at least two.
    pub frames: Arc<[Name]>,
    /// The index in `frames` that is shown at tic 0.
    pub first_frame: usize,
    /// At least 1.
    pub tics_per_frame: u32,
}

impl Animation {
    /// The frame that is shown at `tic`.
    pub fn get_frame(&self, tic: u32) -> Name {
        self.frames[(self.first_frame + (tic / self.tics_per_frame) as usize) % self.frames.len()]
    }
}

/// The images that one map uses, including all frames of their animations and both states of their switches.
#[derive(Clone, Debug)]
pub struct Graphics {
    /// The colors of all pictures.
    pub palette: Arc<Palette>,
    /// The wall textures. A plain texture replaces each one that the WAD lacks.
    pub textures: HashMap<Name, Picture>,
    /// The floor and ceiling images. A plain flat replaces each one that the WAD lacks.
    pub flats: HashMap<Name, Picture>,
    /// The frames of the visible things, by [`SpriteFrame::name`](super::SpriteFrame::name). A frame that the
    /// WAD lacks is absent.
    pub sprites: HashMap<Name, Picture>,
    /// The name of the sky in `textures`.
    pub sky: Name,
    /// The animation of each animated texture.
    pub texture_animations: HashMap<Name, Animation>,
    /// The animation of each animated flat.
    pub flat_animations: HashMap<Name, Animation>,
    /// Maps each state of a switch's texture to the other state.
    pub switches: HashMap<Name, Name>,
}

impl Graphics {
    /// The wall texture `name`.
    ///
    /// # Panics
    ///
    /// If the map does not use it.
    pub fn get_texture(&self, name: Name) -> &Picture {
        &self.textures[&name]
    }

    /// The flat `name`.
    ///
    /// # Panics
    ///
    /// If the map does not use it.
    pub fn get_flat(&self, name: Name) -> &Picture {
        &self.flats[&name]
    }
}

impl Default for Graphics {
    /// No images, and a black palette.
    fn default() -> Self {
        Self {
            palette: Arc::new(Palette { colors: [[0; 3]; 256], colormaps: [[0; 256]; 32] }),
            textures: HashMap::new(),
            flats: HashMap::new(),
            sprites: HashMap::new(),
            sky: Name::default(),
            texture_animations: HashMap::new(),
            flat_animations: HashMap::new(),
            switches: HashMap::new(),
        }
    }
}
