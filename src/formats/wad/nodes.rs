//! The BSP in Doom's original `SEGS`, `SSECTORS` and `NODES` lumps.

use super::binary_map::read_point;
use super::directory::read_u16;
use super::map_lumps::MapLumps;
use crate::doom::{BspChild, Map, Node, Seg, Side, Subsector};
use crate::formats::{Diagnostic, limits};

const SUBSECTOR_BIT: u16 = 0x8000;
/// The signatures of the extended node formats, which start `NODES` or `SSECTORS`.
const EXTENDED_SIGNATURES: [&[u8]; 5] = [b"XNOD", b"ZNOD", b"xNd4", b"XGL", b"ZGL"];

/// Reads the BSP into `map`. Returns false if it must be built instead, because it is absent, is in an extended
/// format, overflows its 16-bit indices, or has a subsector that no sidedef faces.
pub(super) fn read_nodes(map: &mut Map, lumps: &MapLumps) -> Result<bool, Diagnostic> {
    let [seg_bytes, subsector_bytes, node_bytes] =
        ["SEGS", "SSECTORS", "NODES"].map(|name| lumps.find_lump(name).map_or(&[][..], |lump| lump.bytes()));
    let is_extended = |bytes: &[u8]| EXTENDED_SIGNATURES.iter().any(|signature| bytes.starts_with(signature));
    let [seg_count, subsector_count] = [seg_bytes.len() / 12, subsector_bytes.len() / 4];
    if is_extended(node_bytes)
        || is_extended(subsector_bytes)
        || node_bytes.is_empty()
        || !(1..=usize::from(u16::MAX)).contains(&seg_count)
        || !(1..=usize::from(SUBSECTOR_BIT)).contains(&subsector_count)
    {
        return Ok(false);
    }
    map.segs = lumps.decode_records("SEGS", decode_seg)?;
    map.subsectors = lumps.decode_records("SSECTORS", decode_subsector)?;
    map.nodes = lumps.decode_records("NODES", decode_node)?;
    check_indices(map, lumps)?;
    check_tree(map).map_err(|error| lumps.build_error("NODES", error.message()))?;

    let find_sector = |seg: &Seg| map.get_sector(&map.linedefs[seg.linedef], seg.side);
    let Some(seg_sectors) = map.segs.iter().map(find_sector).collect::<Option<Vec<_>>>() else {
        return Ok(false);
    };
    for subsector in &mut map.subsectors {
        let Some(&sector) = seg_sectors[subsector.segs.clone()].first() else { return Ok(false) };
        subsector.sector = sector;
    }
    Ok(true)
}

fn decode_seg(record: &[u8; 12]) -> Seg {
    Seg {
        linedef: read_u16(record, 6).into(),
        side: if read_u16(record, 8) == 0 { Side::Front } else { Side::Back },
    }
}

fn decode_subsector(record: &[u8; 4]) -> Subsector {
    let [count, first] = [0, 2].map(|offset| usize::from(read_u16(record, offset)));
    Subsector { segs: first..first + count, sector: 0 }
}

fn decode_node(record: &[u8; 28]) -> Node {
    let children = [24, 26].map(|offset| match read_u16(record, offset) {
        index @ ..SUBSECTOR_BIT => BspChild::Node(index.into()),
        index => BspChild::Subsector((index - SUBSECTOR_BIT).into()),
    });
    Node { origin: read_point(record, 0), direction: read_point(record, 4), children }
}

fn check_indices(map: &Map, lumps: &MapLumps) -> Result<(), Diagnostic> {
    for (index, seg) in map.segs.iter().enumerate() {
        lumps.check_index(("SEGS", index), "linedef", seg.linedef, map.linedefs.len())?;
    }
    for (index, subsector) in map.subsectors.iter().enumerate() {
        lumps.check_index(
            ("SSECTORS", index),
            "seg",
            subsector.segs.end.saturating_sub(1),
            map.segs.len(),
        )?;
    }
    // The ranges may overlap.
    let seg_count: usize = map.subsectors.iter().map(|subsector| subsector.segs.len()).sum();
    limits::MAP_RECORDS.check(seg_count).map_err(|error| lumps.build_error("SSECTORS", error.message()))?;
    for (index, node) in map.nodes.iter().enumerate() {
        for child in node.children {
            let (field, child_index, count) = match child {
                BspChild::Node(child_index) => ("child node", child_index, map.nodes.len()),
                BspChild::Subsector(child_index) => ("child subsector", child_index, map.subsectors.len()),
            };
            lumps.check_index(("NODES", index), field, child_index, count)?;
        }
    }
    Ok(())
}

/// Checks that a traversal from the root visits no node twice, and bounds its depth.
fn check_tree(map: &Map) -> Result<(), Diagnostic> {
    let (mut is_visited, mut stack) = (vec![false; map.nodes.len()], vec![(map.bsp_root(), 1)]);
    while let Some((child, depth)) = stack.pop() {
        let BspChild::Node(index) = child else { continue };
        if std::mem::replace(&mut is_visited[index], true) {
            let message = format!("node {index} is reached twice, expected a BSP tree without cycles");
            return Err(Diagnostic::error(message));
        }
        limits::NODE_NESTING.check(depth)?;
        stack.extend(map.nodes[index].children.map(|child| (child, depth + 1)));
    }
    Ok(())
}
