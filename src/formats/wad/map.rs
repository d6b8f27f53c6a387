//! Validates a decoded map, and completes it with a BSP and a player start.

use super::map_lumps::MapLumps;
use super::{binary_map, format_list, hexen, node_builder, nodes, udmf};
use crate::doom::{Map, Name, Sidedef, Thing};
use crate::formats::Diagnostic;

/// The value of `Linedef::front` in a [`DecodedMap`] if the linedef has no front side.
pub(super) const NO_SIDEDEF: usize = usize::MAX;

/// A map with unchecked indices, no BSP and no graphics.
#[derive(Default)]
pub(super) struct DecodedMap {
    pub map: Map,
    /// `None` if the map has Doom's line types.
    pub extensions: Option<hexen::Extensions>,
}

/// Returns `None` for `-` and for an empty name.
pub(super) fn parse_texture_name(bytes: &[u8]) -> Option<Name> {
    Some(Name::from_bytes(bytes)).filter(|name| !matches!(name.as_str().as_bytes(), [] | [b'-', ..]))
}

/// Reads everything but the graphics.
pub(super) fn read_geometry(lumps: &MapLumps, warnings: &mut Vec<Diagnostic>) -> Result<Map, Diagnostic> {
    let mut decoded = match lumps.find_lump("TEXTMAP") {
        Some(lump) => udmf::decode_map(lump, lumps.marker.name)?,
        None => binary_map::decode_map(lumps)?,
    };
    let has_valid_nodes = !decoded.repair_missing_front_sides();
    let mut map = Map { name: lumps.marker.name, ..decoded.map };
    check_indices(&mut map, lumps)?;
    if !(has_valid_nodes && nodes::read_nodes(&mut map, lumps)?) {
        node_builder::build_nodes(&mut map)
            .map_err(|error| lumps.build_error("LINEDEFS", error.message()))?;
    }
    let unsupported = decoded.extensions.map(|extensions| hexen::translate_specials(&mut map, &extensions));
    if let Some(specials) = unsupported.filter(|specials| !specials.is_empty()) {
        let message = format!("these Hexen-format line actions are ignored: {}", format_list(specials));
        warnings.push(lumps.build_error("LINEDEFS", message).into_warning());
    }
    if map.things.iter().all(|thing| thing.type_number != Thing::PLAYER_START) {
        let start = find_fallback_start(&map);
        let message = format!("there is no player 1 start, so the view starts at {}", start.position.round());
        warnings.push(lumps.build_error("THINGS", message).into_warning());
        map.things.push(start);
    }
    Ok(map)
}

impl DecodedMap {
    /// Reverses the linedefs that have only a back side, and removes those with no side. Returns whether there
    /// were any, which invalidates the file's segs.
    fn repair_missing_front_sides(&mut self) -> bool {
        let mut is_repaired = false;
        for linedef in self.map.linedefs.iter_mut().filter(|linedef| linedef.front == NO_SIDEDEF) {
            linedef.front = linedef.back.take().unwrap_or(NO_SIDEDEF);
            linedef.vertices.reverse();
            is_repaired = true;
        }
        if let Some(extensions) = &mut self.extensions {
            let mut linedefs = self.map.linedefs.iter();
            extensions.actions.retain(|_| linedefs.next().is_some_and(|linedef| linedef.front != NO_SIDEDEF));
        }
        self.map.linedefs.retain(|linedef| linedef.front != NO_SIDEDEF);
        is_repaired
    }
}

/// Also clears the sidedefs that no linedef uses, in which editors leave stale indices and names.
fn check_indices(map: &mut Map, lumps: &MapLumps) -> Result<(), Diagnostic> {
    let mut is_used = vec![false; map.sidedefs.len()];
    for (index, linedef) in map.linedefs.iter().enumerate() {
        for vertex in linedef.vertices {
            lumps.check_index(("LINEDEFS", index), "vertex", vertex, map.vertices.len())?;
        }
        for sidedef in [linedef.front].into_iter().chain(linedef.back) {
            lumps.check_index(("LINEDEFS", index), "sidedef", sidedef, map.sidedefs.len())?;
            lumps.check_index(
                ("SIDEDEFS", sidedef),
                "sector",
                map.sidedefs[sidedef].sector,
                map.sectors.len(),
            )?;
            is_used[sidedef] = true;
        }
    }
    for (sidedef, _) in map.sidedefs.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
        *sidedef = Sidedef::default();
    }
    Ok(())
}

/// Returns a start at a multiplayer start or, if there is none, in front of the first seg.
fn find_fallback_start(map: &Map) -> Thing {
    const WALL_DISTANCE: f64 = 32.0;
    let other_start = map.things.iter().find(|thing| matches!(thing.type_number, 2..=4 | 11));
    let start = other_start.cloned().unwrap_or_else(|| {
        let [start, end] = map.get_seg_line(&map.segs[0]);
        let normal = (start - end).perp().normalize_or_zero();
        let position = start.midpoint(end) + WALL_DISTANCE * normal;
        Thing { position, angle: normal.to_angle().to_degrees().round(), ..Thing::default() }
    });
    Thing { type_number: Thing::PLAYER_START, ..start }
}
