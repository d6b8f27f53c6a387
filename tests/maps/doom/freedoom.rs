//! The maps of Freedoom.

use glam::DVec2;
use rayscope::doom::Side;
use rayscope::formats::wad::{WadKind, WadOptions, WadWriter};
use rayscope::formats::{self, Document};

use super::fixtures::format_warnings;
use crate::common::wad::{get_freedoom_path, try_open_wad};

#[test]
#[ignore = "needs Freedoom in DOOMWADDIR"]
fn all_68_maps_open_without_warnings() {
    for (phase, expected_count) in [(1, 36), (2, 32)] {
        let path = get_freedoom_path(phase);
        let names = formats::open(&path).unwrap().doom.unwrap().wad.map_names();
        assert_eq!(names.len(), expected_count);
        for name in names {
            let options = WadOptions { map: Some(name.to_string()), ..WadOptions::default() };
            let loaded =
                formats::open_with_options(&path, &options).unwrap_or_else(|errors| panic!("{errors}"));
            assert_eq!(format_warnings(&loaded), "");
            let Document::Scene(scene) = loaded.document else { panic!("expected a scene") };
            scene.validate().unwrap();
        }
    }
}

/// Malformed sectors make the two trees differ at a few points.
#[test]
#[ignore = "needs Freedoom in DOOMWADDIR"]
fn built_nodes_find_same_sectors_as_stored_nodes() {
    let wad = formats::open(get_freedoom_path(2)).unwrap().doom.unwrap().wad;
    for name in wad.map_names().into_iter().step_by(4) {
        let (stored, mut writer) = (wad.read_map(name).unwrap().0, WadWriter::default());
        writer.add_map(&stored);
        writer.add_palette(&stored.graphics.palette);
        let built = try_open_wad(&writer.to_bytes(WadKind::Iwad)).unwrap().doom.unwrap().map;
        let is_mismatch = |point: &DVec2| built.find_sector(*point) != stored.find_sector(*point);
        let points = stored.linedefs.iter().filter_map(|linedef| {
            let [start, end] = stored.get_endpoints(linedef);
            let point = start.midpoint(end) + 0.9 * (start - end).perp().try_normalize()?;
            Some(point)
                .filter(|&point| Some(stored.find_sector(point)) == stored.get_sector(linedef, Side::Front))
        });
        let mismatches = Vec::from_iter(points.filter(is_mismatch));
        assert!(mismatches.len() * 500 <= stored.linedefs.len(), "{name}: {mismatches:?}");
    }
}
