//! One material for each way in which a map uses a texture or a flat.
//!
//! An animation passes its frames among the materials of those frames, so every tic has the same set of textures.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2, Vec3};

use super::surface_detail::SurfaceDetail;
use super::surfaces::SCROLLING_WALL;
use crate::doom::{Animation, Graphics, Map, Name, Side};
use crate::scene::{
    AlphaMode, FilterMode, Material, MaterialAnimation, MetallicRoughness, MinFilter, Specular, Texture,
    TextureBinding, WrapMode,
};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Usage {
    Sky,
    Flat,
    Wall,
    /// The middle texture of a two-sided line.
    Masked,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct MaterialKey {
    pub usage: Usage,
    pub name: Name,
    pub is_scrolling: bool,
}

pub(super) struct MaterialSet {
    indices: BTreeMap<MaterialKey, usize>,
}

impl MaterialKey {
    pub(super) const SKY: Self = Self { usage: Usage::Sky, name: Name::SKY_FLAT, is_scrolling: false };

    pub(super) fn from_flat(name: Name) -> Self {
        if name == Name::SKY_FLAT {
            Self::SKY
        } else {
            Self { usage: Usage::Flat, name, is_scrolling: false }
        }
    }

    fn get_animation(self, graphics: &Graphics) -> Option<&Animation> {
        let animations =
            if self.usage == Usage::Flat { &graphics.flat_animations } else { &graphics.texture_animations };
        animations.get(&self.name)
    }

    pub(super) fn get_texture(self, graphics: &Graphics) -> &Arc<Texture> {
        let picture = match self.usage {
            Usage::Sky => graphics.get_texture(graphics.sky),
            Usage::Flat => graphics.get_flat(self.name),
            Usage::Wall | Usage::Masked => graphics.get_texture(self.name),
        };
        &picture.texture
    }
}

impl MaterialSet {
    /// The index of [`MaterialKey::SKY`], which sorts first.
    pub(super) const SKY_INDEX: usize = 0;

    pub(super) fn new(map: &Map) -> Self {
        let flats = map.sectors.iter().flat_map(|sector| [sector.floor_flat, sector.ceiling_flat]);
        let mut keys: BTreeSet<_> = flats.map(MaterialKey::from_flat).chain([MaterialKey::SKY]).collect();
        for (linedef, side) in
            map.linedefs.iter().flat_map(|linedef| [(linedef, Side::Front), (linedef, Side::Back)])
        {
            let Some(sidedef) = linedef.get_sidedef(side).map(|index| &map.sidedefs[index]) else { continue };
            let is_scrolling = linedef.special == SCROLLING_WALL && side == Side::Front;
            let textures: &[_] = match linedef.back {
                None => &[(Usage::Wall, sidedef.middle)],
                Some(_) => &[
                    (Usage::Wall, sidedef.upper),
                    (Usage::Wall, sidedef.lower),
                    (Usage::Masked, sidedef.middle),
                ],
            };
            for &(usage, name) in textures {
                let names =
                    name.into_iter().chain(name.and_then(|name| map.graphics.switches.get(&name).copied()));
                keys.extend(names.map(|name| MaterialKey { usage, name, is_scrolling }));
            }
        }
        let mut visited_ranges = BTreeSet::new();
        for key in keys.clone() {
            let Some(Animation { frames, .. }) = key.get_animation(&map.graphics) else { continue };
            if visited_ranges.insert((key.usage, key.is_scrolling, frames.as_ptr())) {
                keys.extend(frames.iter().map(|&name| MaterialKey { name, ..key }));
            }
        }
        Self { indices: keys.into_iter().zip(0..).collect() }
    }

    pub(super) fn get_index(&self, key: MaterialKey) -> usize {
        self.indices[&key]
    }

    /// In the order of their indices.
    pub(super) fn keys(&self) -> impl ExactSizeIterator<Item = MaterialKey> {
        self.indices.keys().copied()
    }

    /// `details` is empty for classic lighting.
    pub(super) fn build_materials(
        &self,
        graphics: &Graphics,
        tic: u32,
        details: &HashMap<MaterialKey, SurfaceDetail>,
    ) -> impl Iterator<Item = Material> {
        self.keys().map(move |key| {
            let animation = key.get_animation(graphics);
            let frame = animation.map(|animation| MaterialKey { name: animation.get_frame(tic), ..key });
            let frame = frame.filter(|frame| self.indices.contains_key(frame)).unwrap_or(key);
            let binding = bind_map_texture(frame, graphics, tic);
            let mut surface = build_matte_surface();
            if let Some(detail) = details.get(&frame) {
                detail.apply_to_surface(&mut surface, &binding, tic);
            }
            let is_masked = key.usage == Usage::Masked;
            Material {
                alpha_mode: if is_masked { AlphaMode::Mask(0.5) } else { AlphaMode::Opaque },
                color_map: Some(binding),
                double_sided: false,
                casts_shadow: key.usage != Usage::Sky,
                animation: (is_masked && (animation.is_some() || key.is_scrolling))
                    .then(MaterialAnimation::for_changing_coverage),
                ..Material::new(key.name.as_str(), Vec3::ONE, surface)
            }
        })
    }
}

fn bind_map_texture(key: MaterialKey, graphics: &Graphics, tic: u32) -> TextureBinding {
    let mut binding = bind_texels(key.get_texture(graphics));
    binding.wrap[1] = match key.usage {
        Usage::Sky => WrapMode::Mirror,
        Usage::Masked => WrapMode::Clamp,
        Usage::Flat | Usage::Wall => WrapMode::Repeat,
    };
    if key.is_scrolling {
        let width = binding.texture.image().width();
        binding.texture_from_uv.translation.x = (tic % width) as f32 / width as f32;
    }
    binding
}

/// Binds `texture` to UV coordinates in texels. They are crisp when magnified, and filtered when minified.
pub(super) fn bind_texels(texture: &Arc<Texture>) -> TextureBinding {
    let size: Vec2 = UVec2::from(texture.image().dimensions()).as_vec2();
    TextureBinding {
        texture_from_uv: Affine2::from_scale(size.recip()),
        filter: FilterMode::Nearest,
        min_filter: Some(MinFilter::LinearMipmapLinear),
        ..TextureBinding::new(texture.clone())
    }
}

pub(super) fn build_matte_surface() -> MetallicRoughness {
    MetallicRoughness {
        specular: Specular { factor: 0.0, ..Specular::default() },
        ..MetallicRoughness::default()
    }
}
