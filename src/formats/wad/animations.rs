//! Animated textures and flats, and switches: Doom's built-in lists, or Boom's `ANIMATED` and `SWITCHES` lumps.

use std::collections::HashMap;
use std::sync::Arc;

use super::directory::{read_u16, read_u32};
use super::resources::Resources;
use crate::doom::{Animation, Name};
use crate::formats::{Diagnostic, limits};

const DEFAULT_TICS_PER_FRAME: u32 = 8;
const FLAT_RANGES: [[&str; 2]; 9] = [
    ["NUKAGE1", "NUKAGE3"],
    ["FWATER1", "FWATER4"],
    ["SWATER1", "SWATER4"],
    ["LAVA1", "LAVA4"],
    ["BLOOD1", "BLOOD3"],
    ["RROCK05", "RROCK08"],
    ["SLIME01", "SLIME04"],
    ["SLIME05", "SLIME08"],
    ["SLIME09", "SLIME12"],
];
const TEXTURE_RANGES: [[&str; 2]; 13] = [
    ["BLODGR1", "BLODGR4"],
    ["SLADRIP1", "SLADRIP3"],
    ["BLODRIP1", "BLODRIP4"],
    ["FIREWALA", "FIREWALL"],
    ["GSTFONT1", "GSTFONT3"],
    ["FIRELAV3", "FIRELAVA"],
    ["FIREMAG1", "FIREMAG3"],
    ["FIREBLU1", "FIREBLU2"],
    ["ROCKRED1", "ROCKRED3"],
    ["BFALL1", "BFALL4"],
    ["SFALL1", "SFALL4"],
    ["WFALL1", "WFALL4"],
    ["DBRAIN1", "DBRAIN4"],
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ImageKind {
    Texture,
    Flat,
}

/// Returns the animation of every animated image of `kind`. A range runs in directory or definition order, within
/// the last file that has both of its ends.
pub(super) fn read_animations(
    resources: &Resources,
    kind: ImageKind,
) -> Result<HashMap<Name, Animation>, Diagnostic> {
    let orders = match kind {
        ImageKind::Texture => &resources.texture_orders,
        ImageKind::Flat => &resources.flat_orders,
    };
    let index_names =
        |order: &Vec<Name>| order.iter().enumerate().rev().map(|(index, name)| (*name, index)).collect();
    let indices: Vec<HashMap<Name, usize>> = orders.iter().map(index_names).collect();
    let (mut animations, mut frame_count) = (HashMap::new(), 0);
    for ([first, last], tics_per_frame) in list_ranges(resources, kind) {
        let mut files = orders.iter().zip(&indices).rev();
        let frames =
            files.find_map(|(order, indices)| order.get(*indices.get(&first)?..=*indices.get(&last)?));
        let Some(frames) = frames.filter(|frames| frames.len() > 1).map(Arc::<[Name]>::from) else {
            continue;
        };
        frame_count += frames.len();
        if let Some(lump) = resources.find_lump("ANIMATED") {
            limits::WAD_LUMPS.check(frame_count).map_err(|error| lump.build_error(error.message()))?;
        }
        for (first_frame, &name) in frames.iter().enumerate() {
            animations.insert(name, Animation { frames: frames.clone(), first_frame, tics_per_frame });
        }
    }
    Ok(animations)
}

/// Returns the first and the last frame of each range, and its tics per frame.
fn list_ranges(resources: &Resources, kind: ImageKind) -> Vec<([Name; 2], u32)> {
    let Some(lump) = resources.find_lump("ANIMATED") else {
        let ranges = if kind == ImageKind::Flat { &FLAT_RANGES[..] } else { &TEXTURE_RANGES };
        return ranges.iter().map(|range| (range.map(Name::new), DEFAULT_TICS_PER_FRAME)).collect();
    };
    // A record has a type, the last and the first name in nine bytes each, and the speed. Type 255 ends the list.
    let records = lump.bytes().as_chunks::<23>().0.iter().take_while(|record| record[0] != u8::MAX);
    records
        .filter(|record| (record[0] & 1 == 1) == (kind == ImageKind::Texture))
        .map(|record| {
            ([10, 1].map(|offset| Name::from_bytes(&record[offset..])), read_u32(record, 19).max(1))
        })
        .collect()
}

/// Maps each state of every switch to the other.
pub(super) fn read_switches(resources: &Resources) -> HashMap<Name, Name> {
    let pairs: Vec<[Name; 2]> = match resources.find_lump("SWITCHES") {
        // A record has two names in nine bytes each, and an episode. Episode 0 ends the list.
        Some(lump) => {
            let records =
                lump.bytes().as_chunks::<20>().0.iter().take_while(|record| read_u16(*record, 18) != 0);
            records.map(|record| [0, 9].map(|offset| Name::from_bytes(&record[offset..]))).collect()
        }
        // All of Doom's pairs are named this way.
        None => {
            let suffixes = resources.textures.keys().filter_map(|name| name.as_str().strip_prefix("SW1"));
            suffixes.map(|suffix| [1, 2].map(|state| Name::new(&format!("SW{state}{suffix}")))).collect()
        }
    };
    let pairs =
        pairs.into_iter().filter(|pair| pair.iter().all(|name| resources.textures.contains_key(name)));
    pairs.flat_map(|[off, on]| [(off, on), (on, off)]).collect()
}
