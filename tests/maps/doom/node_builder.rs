//! The BSP of maps that have no nodes, against the polygons that they were drawn from.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::{DVec2, IVec2};
use rayscope::formats::wad::MapBuilder;

use crate::common::wad::{create_rectangle, create_sector, create_wad, read_first_map};

/// A polygon whose vertices are in counterclockwise order around `center`.
fn create_star(center: IVec2, vertex_count: u32, mut get_radius: impl FnMut() -> f64) -> Vec<[i32; 2]> {
    let angles = (0..vertex_count).map(|index| TAU * f64::from(index) / f64::from(vertex_count));
    angles
        .map(|angle| (center + (get_radius() * DVec2::from_angle(angle)).round().as_ivec2()).into())
        .collect()
}

/// By the winding angle.
fn contains_point(polygon: &[[i32; 2]], point: DVec2) -> bool {
    let offsets = Vec::from_iter(
        polygon.iter().chain(&polygon[..1]).map(|&vertex| IVec2::from(vertex).as_dvec2() - point),
    );
    offsets.windows(2).map(|pair| pair[0].angle_to(pair[1])).sum::<f64>().abs() > 1.0
}

#[test]
fn point_is_in_innermost_polygon_and_in_front_of_its_segs() {
    let mut rng = Rng::with_seed(17);
    for _ in 0..10 {
        let mut polygons = vec![create_rectangle([0, 0], [1536, 1536]).to_vec()];
        for center in (0..9).map(|cell| IVec2::new(cell % 3, cell / 3) * 512 + 256) {
            for min_radius in [120.0, 10.0] {
                polygons.push(create_star(center, rng.u32(6..14), || min_radius + 80.0 * rng.f64()));
            }
        }
        let mut builder = MapBuilder::new("MAP01");
        polygons.iter().for_each(|polygon| _ = builder.add_sector(create_sector(0, 128), "WALL", polygon));
        let map = read_first_map(&create_wad(&builder));
        for _ in 0..300 {
            let point = 1536.0 * DVec2::new(rng.f64(), rng.f64());
            let expected = polygons.iter().rposition(|polygon| contains_point(polygon, point));
            assert_eq!(Some(map.find_sector(point)), expected, "{point}");
            for seg in &map.segs[map.subsectors[map.find_subsector(point)].segs.clone()] {
                let [start, end] = map.get_seg_line(seg);
                assert!((end - start).perp_dot(point - start) < 0.0, "{point} is behind {seg:?}");
            }
        }
    }
}

/// Partitions along the linedefs alone would give one level per side of the pillar.
#[test]
fn round_pillar_gives_shallow_tree() {
    let (mut builder, pillar) = (MapBuilder::new("MAP01"), create_star(IVec2::ZERO, 256, || 20_000.0));
    builder.add_sector(create_sector(0, 128), "WALL", &create_rectangle([-30_000; 2], [30_000; 2]));
    builder.add_pillar("WALL", &pillar);
    let map = read_first_map(&create_wad(&builder));
    let depths = pillar.iter().map(|&vertex| map.find_bsp_path(IVec2::from(vertex).as_dvec2()).count());
    assert!(depths.max() < Some(32));
}
