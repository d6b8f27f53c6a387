//! Divides a map into geometries: one for all that is static, and a small one for each sector that can move.

use std::collections::{BTreeMap, BTreeSet};

use super::surfaces::has_sky;
use crate::doom::{Linedef, Map, Side, Sidedef};

/// The sources of one geometry.
#[derive(Default)]
pub(super) struct Group {
    pub sectors: Vec<usize>,
    pub linedefs: Vec<usize>,
}

pub(super) struct Grouping {
    /// The first is the static group.
    pub groups: Vec<Group>,
    /// For each sector, the groups that depend on its heights and flats.
    pub groups_by_sector: Vec<BTreeSet<usize>>,
    pub group_by_linedef: Vec<usize>,
    /// For each sector, the sectors whose floor and whose ceiling it shows.
    pub plane_sources: Vec<[usize; 2]>,
}

fn iter_sectors<'a>(map: &'a Map, linedef: &'a Linedef) -> impl Iterator<Item = usize> + 'a {
    [Side::Front, Side::Back].into_iter().filter_map(|side| map.get_sector(linedef, side))
}

impl Grouping {
    pub(super) fn new(map: &Map, is_movable: &[bool]) -> Self {
        let mut groups = vec![Group::default()];
        let mut group_by_sector = vec![0; map.sectors.len()];
        for (sector, group) in group_by_sector.iter_mut().enumerate() {
            if is_movable[sector] {
                *group = groups.len();
                groups.push(Group::default());
            }
            groups[*group].sectors.push(sector);
        }
        let mut groups_by_sector: Vec<BTreeSet<usize>> =
            group_by_sector.iter().map(|&group| [group].into()).collect();
        let mut group_by_linedef = Vec::with_capacity(map.linedefs.len());
        for (index, linedef) in map.linedefs.iter().enumerate() {
            let mut group =
                iter_sectors(map, linedef).map(|sector| group_by_sector[sector]).max().unwrap_or(0);
            if group == 0 && is_switch(map, linedef) {
                group = groups.len();
                groups.push(Group::default());
            }
            groups[group].linedefs.push(index);
            group_by_linedef.push(group);
            iter_sectors(map, linedef).for_each(|sector| _ = groups_by_sector[sector].insert(group));
        }
        Self {
            groups,
            groups_by_sector,
            group_by_linedef,
            plane_sources: find_plane_sources(map, is_movable),
        }
    }
}

fn is_switch(map: &Map, linedef: &Linedef) -> bool {
    let Sidedef { upper, middle, lower, .. } = &map.sidedefs[linedef.front];
    linedef.special != 0
        && [upper, middle, lower].into_iter().flatten().any(|name| map.graphics.switches.contains_key(name))
}

/// Doom draws the surrounding floor across a pit that has no lower textures, and likewise a ceiling. Maps use
/// this for deep water and for hidden recesses.
fn find_plane_sources(map: &Map, is_movable: &[bool]) -> Vec<[usize; 2]> {
    // For each sector and plane, a neighbor for which all sides so far qualify.
    let mut candidates: BTreeMap<(usize, usize), Option<usize>> = BTreeMap::new();
    let get_height = |sector: usize, plane: usize| {
        [map.sectors[sector].floor_height, map.sectors[sector].ceiling_height][plane]
    };
    for (linedef, side) in
        map.linedefs.iter().flat_map(|linedef| [(linedef, Side::Front), (linedef, Side::Back)])
    {
        let Some(sidedef) = linedef.get_sidedef(side).map(|index| &map.sidedefs[index]) else { continue };
        let (near, far) = (sidedef.sector, map.get_sector(linedef, side.opposite()));
        for (plane, texture) in
            [sidedef.lower, sidedef.upper].into_iter().enumerate().filter(|_| far != Some(near))
        {
            let is_inside = |height| get_height(near, 0) < height && height < get_height(near, 1);
            let is_eligible =
                |sector: usize| !(is_movable[sector] || plane == 1 && has_sky(&map.sectors[sector]));
            let source = far.filter(|&far| {
                texture.is_none()
                    && is_inside(get_height(far, plane))
                    && is_eligible(near)
                    && is_eligible(far)
            });
            let candidate = candidates.entry((near, plane)).or_insert(source);
            *candidate = candidate.filter(|&previous| {
                source.is_some_and(|source| get_height(source, plane) == get_height(previous, plane))
            });
        }
    }
    let find_source = |sector, plane| candidates.get(&(sector, plane)).copied().flatten().unwrap_or(sector);
    (0..map.sectors.len()).map(|sector| [0, 1].map(|plane| find_source(sector, plane))).collect()
}
