//! The things of a map, as instances of alpha-tested rectangles.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine3A, DVec2, IVec2, UVec2, Vec3, dvec3, vec2};
use image::{RgbaImage, imageops};

use super::materials::{bind_texels, build_matte_surface};
use crate::doom::viewpoint::to_scene_position;
use crate::doom::{Graphics, Map, MapState, SectorState, ThingType};
use crate::scene::{
    AlphaMode, Geometry, Instance, Material, MaterialAnimation, Mesh, MetallicRoughness, Part, Texture,
    TextureBinding, WrapMode,
};

/// The maximum width and height of the rectangle that encloses a sprite's frames.
const MAX_SIDE_LENGTH: i32 = 1024;
/// Tilted up, so that lamps overhead light a sprite from any side.
const SHADING_NORMAL: Vec3 = Vec3::new(0.0, -0.7, 0.7);

/// The animation of one type of thing.
pub(super) struct Sprite {
    pub thing_type: &'static ThingType,
    /// All have the same size, so that they share one rectangle.
    pub frames: Vec<Arc<Texture>>,
    /// The left and top edges, relative to the thing's position.
    pub corner: DVec2,
    /// The sprite has one material and one geometry for each frame at which it can start.
    first_phase: usize,
}

pub(super) struct PlacedThing {
    /// An index into [`Map::things`].
    pub index: usize,
    /// An index into [`SpriteSet::sprites`].
    pub sprite: usize,
    pub sector: usize,
    pub position: DVec2,
}

#[derive(Default)]
pub(super) struct SpriteSet {
    pub sprites: Vec<Sprite>,
    pub things: Vec<PlacedThing>,
}

impl Sprite {
    /// Returns `None` if the WAD has none of its frames.
    fn new(thing_type: &'static ThingType, graphics: &Graphics, first_phase: usize) -> Option<Self> {
        let pictures: Vec<_> = thing_type.frames().map(|frame| graphics.sprites.get(&frame.name)).collect();
        let rects = pictures.iter().flatten().map(|picture| {
            let corner = -IVec2::from(picture.offset.map(i32::from));
            [corner, corner + UVec2::from(picture.size()).as_ivec2()]
        });
        let [min, max] = rects.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        let size = (max - min).min(IVec2::splat(MAX_SIDE_LENGTH)).as_uvec2();
        let frames = pictures.iter().map(|picture| {
            let mut image = RgbaImage::new(size.x, size.y);
            if let Some(picture) = picture {
                let offset = (-IVec2::from(picture.offset.map(i32::from)) - min).as_i64vec2();
                imageops::replace(&mut image, picture.texture.image(), offset.x, offset.y);
            }
            Arc::new(Texture::new(image))
        });
        // Doom draws the rows below a thing's position over the floor, which would hide them here.
        let top = if thing_type.is_hanging { -min.y } else { (-min.y).max(size.y as i32) };
        Some(Self {
            thing_type,
            frames: frames.collect(),
            corner: IVec2::new(min.x, top).as_dvec2(),
            first_phase,
        })
    }

    /// Whether all frames are drawn at full brightness.
    pub(super) fn is_luminous(&self) -> bool {
        self.thing_type.frames().all(|frame| frame.is_full_bright)
    }

    /// The z of the position of a thing in `sector`.
    pub(super) fn compute_height(&self, sector: &SectorState) -> f64 {
        if self.thing_type.is_hanging {
            sector.ceiling_height - self.thing_type.height
        } else {
            sector.floor_height
        }
    }

    fn build_mesh(&self) -> Mesh {
        let size = UVec2::from(self.frames[0].image().dimensions()).as_vec2();
        let uvs = [vec2(0.0, size.y), size, vec2(size.x, 0.0), vec2(0.0, 0.0)];
        let positions = uvs.map(|uv| {
            to_scene_position(dvec3(self.corner.x + f64::from(uv.x), 0.0, self.corner.y - f64::from(uv.y)))
        });
        Mesh {
            positions: positions.into(),
            normals: vec![SHADING_NORMAL; 4],
            uvs: [uvs.into(), Vec::new()],
            triangles: vec![[0, 1, 2], [0, 2, 3]],
            ..Mesh::default()
        }
    }

    fn build_material(&self, phase: usize, tic: u32) -> Material {
        let frame = (phase + (tic / self.thing_type.tics_per_frame) as usize) % self.frames.len();
        let is_unlit =
            self.thing_type.get_frame(frame as u32 * self.thing_type.tics_per_frame).is_full_bright;
        let surface = MetallicRoughness { is_unlit, is_unlit_color_radiance: true, ..build_matte_surface() };
        Material {
            alpha_mode: AlphaMode::Mask(0.5),
            color_map: Some(TextureBinding {
                wrap: [WrapMode::Clamp; 2],
                ..bind_texels(&self.frames[frame])
            }),
            casts_shadow: !self.is_luminous(),
            animation: (self.frames.len() > 1).then(MaterialAnimation::for_changing_coverage),
            ..Material::new(self.thing_type.sprite, Vec3::ONE, surface)
        }
    }
}

impl SpriteSet {
    pub(super) fn new(map: &Map) -> Self {
        let (mut set, mut indices_by_type) = (Self::default(), BTreeMap::new());
        for (index, thing, thing_type) in map.visible_things() {
            let sprite = *indices_by_type.entry(thing_type.number).or_insert_with(|| {
                let first_phase = set.sprites.last().map_or(0, |last| last.first_phase + last.frames.len());
                set.sprites.push(Sprite::new(thing_type, &map.graphics, first_phase)?);
                Some(set.sprites.len() - 1)
            });
            let (sector, position) = (map.find_sector(thing.position), thing.position);
            set.things.extend(sprite.map(|sprite| PlacedThing { index, sprite, sector, position }));
        }
        set
    }

    fn iter_phases(&self) -> impl Iterator<Item = (&Sprite, usize)> {
        self.sprites.iter().flat_map(|sprite| (0..sprite.frames.len()).map(move |phase| (sprite, phase)))
    }

    pub(super) fn build_materials(&self, tic: u32) -> impl Iterator<Item = Material> {
        self.iter_phases().map(move |(sprite, phase)| sprite.build_material(phase, tic))
    }

    pub(super) fn build_geometries(&self, first_material: usize) -> Vec<Arc<Geometry>> {
        let parts = (self.iter_phases().zip(first_material..)).map(|((sprite, _), material)| Part {
            shape: sprite.build_mesh().into(),
            material,
            object: 0,
        });
        parts.map(|part| Arc::new(Geometry { parts: vec![part] })).collect()
    }

    pub(super) fn build_instances(
        &self,
        state: &MapState,
        first_geometry: usize,
    ) -> impl Iterator<Item = Instance> {
        let things = self.things.iter().filter(|thing| !state.removed_things.contains(&thing.index));
        things.map(move |thing| {
            let sprite = &self.sprites[thing.sprite];
            let position = thing.position.extend(sprite.compute_height(&state.sectors[thing.sector]));
            Instance {
                geometry: first_geometry + sprite.first_phase + thing.index % sprite.frames.len(),
                world_from_object: Affine3A::from_translation(to_scene_position(position)),
                object: Some(thing.sector),
            }
        })
    }
}
