//! The meshes of floors, ceilings and walls. UV coordinates are in texels.
//!
//! A sky ceiling has no polygon, so that a taller area stays visible above it. Instead, sky walls rise from the
//! edges of the open area, and hide the rest of the map.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, dvec2};

use super::materials::{MaterialKey, MaterialSet, Usage};
use super::polygons::Polygon;
use crate::doom::viewpoint::to_scene_position;
use crate::doom::{Linedef, Map, Name, Sector, Side, Sidedef};
use crate::scene::{Geometry, Mesh, Part};

/// The line type whose front side scrolls by one texel per tic.
pub(super) const SCROLLING_WALL: u16 = 48;

/// Collects the surfaces of one geometry.
pub(super) struct SurfaceBuilder<'a> {
    pub map: &'a Map,
    pub materials: &'a MaterialSet,
    /// The sectors as they are shown.
    pub sectors: &'a [Sector],
    /// How far an opaque wall extends past its edges, which closes T-junctions.
    pub overlap: f64,
    /// The top of the sky walls.
    pub sky_height: f64,
    /// Keeps walls that have no height, so that all poses have the same triangles and their BLAS can be refit.
    pub is_movable: bool,
    /// By sector and material.
    pub meshes: BTreeMap<(usize, usize), Mesh>,
}

/// One side of a linedef.
struct Wall<'a> {
    linedef: &'a Linedef,
    sidedef: Sidedef,
    /// The left and the right end, as seen from the sidedef's sector.
    endpoints: [DVec2; 2],
    is_scrolling: bool,
}

/// A rectangle of a wall.
struct Section {
    key: MaterialKey,
    bottom: f64,
    top: f64,
    /// The z of the texture's first row.
    anchor: f64,
}

pub(super) fn has_sky(sector: &Sector) -> bool {
    sector.ceiling_flat == Name::SKY_FLAT
}

impl SurfaceBuilder<'_> {
    pub(super) fn into_geometry(self) -> Geometry {
        let build_part =
            |((object, material), mesh): (_, Mesh)| Part { shape: mesh.into(), material, object };
        Geometry { parts: self.meshes.into_iter().map(build_part).collect() }
    }

    fn add_fan(&mut self, sector: usize, key: MaterialKey, vertices: impl Iterator<Item = (DVec3, DVec2)>) {
        let mesh = self.meshes.entry((sector, self.materials.get_index(key))).or_default();
        let first = mesh.positions.len() as u32;
        for (position, uv) in vertices {
            mesh.positions.push(to_scene_position(position));
            mesh.uvs[0].push(uv.as_vec2());
        }
        mesh.triangles.extend((first + 2..mesh.positions.len() as u32).map(|last| [first, last - 1, last]));
    }

    pub(super) fn add_flats(&mut self, sector_index: usize, polygons: &[Polygon]) {
        let sector = &self.sectors[sector_index];
        let build_vertex = |z: f64| move |point: &DVec2| (point.extend(z), dvec2(point.x, -point.y));
        for polygon in polygons {
            let floor = polygon.iter().map(build_vertex(sector.floor_height));
            self.add_fan(sector_index, MaterialKey::from_flat(sector.floor_flat), floor);
            if !has_sky(sector) {
                let ceiling = polygon.iter().rev().map(build_vertex(sector.ceiling_height));
                self.add_fan(sector_index, MaterialKey::from_flat(sector.ceiling_flat), ceiling);
            }
        }
    }

    pub(super) fn add_walls(&mut self, linedef: &Linedef, is_switched: bool) {
        let [start, end] = self.map.get_endpoints(linedef);
        for (side, endpoints) in [(Side::Front, [start, end]), (Side::Back, [end, start])] {
            let Some(index) = linedef.get_sidedef(side).filter(|_| start != end) else { continue };
            let mut sidedef = self.map.sidedefs[index].clone();
            if is_switched && side == Side::Front {
                self.swap_switch_texture(&mut sidedef);
            }
            let near = &self.sectors[sidedef.sector];
            let is_scrolling = linedef.special == SCROLLING_WALL && side == Side::Front;
            let wall = Wall { linedef, sidedef, endpoints, is_scrolling };
            let far = self.map.get_sector(linedef, side.opposite()).map(|index| &self.sectors[index]);
            let sections = match far {
                None => [Some(self.build_middle(&wall, near)), None, None],
                Some(far) => [
                    Some(self.build_lower(&wall, near, far)),
                    self.build_upper(&wall, near, far),
                    self.build_masked_middle(&wall, near, far),
                ],
            };
            let sky_wall = (has_sky(near) && !far.is_some_and(has_sky)).then_some(Section {
                key: MaterialKey::SKY,
                bottom: near.ceiling_height,
                top: self.sky_height,
                anchor: 0.0,
            });
            sections
                .into_iter()
                .chain([sky_wall])
                .flatten()
                .for_each(|section| self.add_section(&wall, section));
        }
    }

    fn swap_switch_texture(&self, Sidedef { upper, middle, lower, .. }: &mut Sidedef) {
        let switches = &self.map.graphics.switches;
        if let Some(name) =
            [upper, middle, lower].into_iter().flatten().find(|name| switches.contains_key(name))
        {
            *name = switches[name];
        }
    }

    fn add_section(&mut self, wall: &Wall, Section { key, bottom, top, anchor }: Section) {
        if top <= bottom && !self.is_movable {
            return;
        }
        let top = top.max(bottom);
        let overlap = if top > bottom && key.usage != Usage::Masked { self.overlap } else { 0.0 };
        let [left, right] = wall.endpoints;
        let (direction, length) = (right - left).normalize_and_length();
        let ends = [(left - direction * overlap, 0.0), (right + direction * overlap, length)];
        let rows = [(bottom - overlap, anchor - bottom), (top + overlap, anchor - top)];
        let vertices = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(end, row)| {
            let ((point, u), (z, v)) = (ends[end], rows[row]);
            (point.extend(z), dvec2(u, v) + wall.sidedef.offset)
        });
        self.add_fan(wall.sidedef.sector, key, vertices.into_iter());
    }

    /// Returns the material and the height of `texture`. Where Doom finds no texture, `flat` fills the gap.
    fn resolve_texture(&self, wall: &Wall, texture: Option<Name>, flat: Name) -> (MaterialKey, f64) {
        texture.map_or((MaterialKey::from_flat(flat), 0.0), |name| {
            let key = MaterialKey { usage: Usage::Wall, name, is_scrolling: wall.is_scrolling };
            (key, self.map.graphics.get_texture(name).size()[1].into())
        })
    }

    fn build_middle(&self, wall: &Wall, near: &Sector) -> Section {
        let (key, height) = self.resolve_texture(wall, wall.sidedef.middle, near.ceiling_flat);
        let (bottom, top) = (near.floor_height, near.ceiling_height);
        let anchor = if wall.linedef.has_flag(Linedef::LOWER_UNPEGGED) { bottom + height } else { top };
        Section { key, bottom, top, anchor }
    }

    fn build_lower(&self, wall: &Wall, near: &Sector, far: &Sector) -> Section {
        let (key, _) = self.resolve_texture(wall, wall.sidedef.lower, far.floor_flat);
        let (ceiling, top) = match has_sky(near) && has_sky(far) {
            true => (far.ceiling_height, far.floor_height),
            false => (near.ceiling_height, far.floor_height.min(near.ceiling_height)),
        };
        let anchor = if wall.linedef.has_flag(Linedef::LOWER_UNPEGGED) { ceiling } else { far.floor_height };
        Section { key, bottom: near.floor_height, top, anchor }
    }

    fn build_upper(&self, wall: &Wall, near: &Sector, far: &Sector) -> Option<Section> {
        let (key, height) = self.resolve_texture(wall, wall.sidedef.upper, far.ceiling_flat);
        let (bottom, top) = (far.ceiling_height.max(near.floor_height), near.ceiling_height);
        let anchor =
            if wall.linedef.has_flag(Linedef::UPPER_UNPEGGED) { top } else { far.ceiling_height + height };
        (!(has_sky(near) && has_sky(far))).then_some(Section { key, bottom, top, anchor })
    }

    fn build_masked_middle(&self, wall: &Wall, near: &Sector, far: &Sector) -> Option<Section> {
        let (key, height) = self.resolve_texture(wall, Some(wall.sidedef.middle?), Name::SKY_FLAT);
        let (floor, ceiling) =
            (near.floor_height.max(far.floor_height), near.ceiling_height.min(far.ceiling_height));
        let anchor = if wall.linedef.has_flag(Linedef::LOWER_UNPEGGED) { floor + height } else { ceiling };
        let top = anchor + wall.sidedef.offset.y;
        let key = MaterialKey { usage: Usage::Masked, ..key };
        Some(Section { key, bottom: floor.max(top - height), top: ceiling.min(top), anchor })
    }
}
