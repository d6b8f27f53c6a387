//! Compares the scenes of whole maps with results that are computed from their linedefs alone.

use std::sync::Arc;

use glam::{DVec2, DVec3, Vec3};
use rayscope::doom::{HEIGHT_SCALE, Lighting, Map, Name, SceneBuilder, Side, Thing, Viewpoint};
use rayscope::formats::{self, wad::MapBuilder};
use rayscope::frame::Settings;
use rayscope::render::Subject;
use rayscope::scene::{AlphaMode, Classic, Geometry, Material, Part, Scene};

use crate::common::render_on_gpu;
use crate::common::wad::{create_sector, create_wad, get_freedoom_path, read_first_map};

const SWEEP_SIZE: [u32; 2] = [192, 128];
/// Walls overlap, so a ray that passes closer to an edge may end on either side of it.
const GRAZING_DISTANCE: f64 = 0.02;

/// For each sector, the difference between its area and that of its floor, divided by its perimeter.
fn measure_floor_errors(map: &Map, scene: &Scene) -> Vec<f64> {
    let (mut differences, mut perimeters) = (vec![0.0; map.sectors.len()], vec![1.0; map.sectors.len()]);
    for linedef in &map.linedefs {
        let [start, end] = map.get_endpoints(linedef);
        for (side, sign) in [(Side::Front, 1.0), (Side::Back, -1.0)] {
            if let Some(sector) = map.get_sector(linedef, side) {
                differences[sector] += sign * start.perp_dot(end) / 2.0;
                perimeters[sector] += start.distance(end);
            }
        }
    }
    for part in scene.geometries.iter().flat_map(|geometry| &geometry.parts) {
        let mesh = part.shape.as_mesh().unwrap();
        for [a, b, c] in
            (0..mesh.triangles.len()).map(|index| mesh.triangle_positions(index).map(Vec3::as_dvec3))
        {
            if a.z == b.z && a.z == c.z {
                differences[part.object] += (b - a).cross(c - a).z.max(0.0) / 2.0;
            }
        }
    }
    differences.iter().zip(perimeters).map(|(difference, perimeter)| difference.abs() / perimeter).collect()
}

/// Gives every opaque surface, including the sky's, a color that encodes its sector. A miss is black.
fn paint_sectors(scene: &Scene) -> Scene {
    let paint_geometry = |geometry: &Arc<Geometry>| {
        let parts = geometry
            .parts
            .iter()
            .filter(|part| scene.materials[part.material].alpha_mode == AlphaMode::Opaque);
        Arc::new(Geometry {
            parts: parts.map(|part| Part { material: part.object, ..part.clone() }).collect(),
        })
    };
    let materials = (1..=scene.objects.len()).map(|code| {
        let color = Vec3::new((code % 256) as f32, (code / 256) as f32, 0.0) / 255.0;
        Material { double_sided: false, ..Material::new("sector", color, Classic::default()) }
    });
    Scene {
        geometries: scene.geometries.iter().map(paint_geometry).collect(),
        materials: materials.collect(),
        ambient: Vec3::ONE,
        background: Vec3::ZERO,
        sector_lighting: None,
        ..scene.clone()
    }
}

/// The lines that a horizontal ray crosses, in order: its parameter, and the sectors before and behind the line.
fn collect_crossings(map: &Map, origin: DVec2, direction: DVec2) -> Vec<(f64, Option<usize>, Option<usize>)> {
    let mut crossings = Vec::from_iter(map.linedefs.iter().filter_map(|linedef| {
        let [start, end] = map.get_endpoints(linedef);
        let denominator = direction.perp_dot(end - start);
        let [t, u] = [end - start, direction].map(|axis| (start - origin).perp_dot(axis) / denominator);
        let side = if denominator < 0.0 { Side::Front } else { Side::Back };
        let [near, far] = [side, side.opposite()].map(|side| map.get_sector(linedef, side));
        (t > 0.0 && (0.0..1.0).contains(&u) && near != far).then_some((t, near, far))
    }));
    crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
    crossings
}

/// The sector in which a ray ends, or `None` if it reaches the sky.
fn find_final_sector(
    map: &Map,
    crossings: &[(f64, Option<usize>, Option<usize>)],
    z: f64,
    slope: f64,
) -> Option<usize> {
    for &(t, near_index, far_index) in crossings {
        let (z, near, far) =
            (z + slope * t, &map.sectors[near_index?], far_index.map(|index| &map.sectors[index]));
        let has_sky = near.ceiling_flat == Name::SKY_FLAT;
        let is_open_above = has_sky && far.is_some_and(|far| far.ceiling_flat == Name::SKY_FLAT);
        if z > near.ceiling_height && !is_open_above {
            return near_index.filter(|_| !has_sky);
        }
        if z < near.floor_height
            || far.is_none_or(|far| z < far.floor_height || z > far.ceiling_height && !is_open_above)
        {
            return near_index;
        }
    }
    None
}

/// Renders four views from the start. Returns the numbers of rays that wrongly miss, and that end in a wrong sector.
fn sweep_from_start(map: &Map, scene: &Scene) -> [u32; 2] {
    let (scene, mut counts) = (Arc::new(paint_sectors(scene)), [0; 2]);
    // Some starts are exactly on a line.
    let eye = Viewpoint::from_start(map).eye + DVec3::new(0.25, 0.125, 0.0);
    for heading in [0.0, 90.0, 180.0, 270.0] {
        let camera = Viewpoint { eye, heading, pitch: 0.0 }.to_camera(Viewpoint::DEFAULT_FOV);
        let image =
            render_on_gpu(&Subject::Traced { scene: scene.clone(), camera }, &Settings::new(SWEEP_SIZE))
                .picture;
        let rays = camera.build_ray_generator(SWEEP_SIZE);
        let get_direction = |x: u32, y: u32| rays.generate_ray(f64::from(x) + 0.5, f64::from(y) + 0.5).1;
        for x in 0..SWEEP_SIZE[0] {
            let horizontal = get_direction(x, 0).truncate().normalize();
            let is_grazed =
                |vertex: &DVec2| horizontal.perp_dot(*vertex - eye.truncate()).abs() < GRAZING_DISTANCE;
            let grazes_vertex = map.vertices.iter().any(is_grazed);
            let crossings = collect_crossings(map, eye.truncate(), horizontal);
            for y in 0..SWEEP_SIZE[1] {
                let direction = get_direction(x, y);
                let slope = direction.z / HEIGHT_SCALE / direction.truncate().length();
                let code = usize::from(image[(x, y)][0]) + 256 * usize::from(image[(x, y)][1]);
                let is_wrong = |offset: f64| {
                    find_final_sector(map, &crossings, eye.z + offset, slope)
                        .is_some_and(|expected| code != expected + 1)
                };
                if [0.0, -GRAZING_DISTANCE, GRAZING_DISTANCE].into_iter().all(is_wrong) {
                    counts[usize::from(code != 0)] += u32::from(code == 0 || !grazes_vertex);
                }
            }
        }
    }
    counts
}

/// Nested star polygons at random heights, far from the origin, whose edges have no common direction.
#[test]
fn random_terraces_have_complete_floors() {
    for seed in 0..12 {
        let (mut random, mut builder) = (fastrand::Rng::with_seed(seed), MapBuilder::new("MAP01"));
        let center = DVec2::new(random.i32(-20_000..20_000).into(), random.i32(-20_000..20_000).into());
        for radius in [2000.0, 800.0, 320.0, 128.0] {
            let count = random.u32(6..40);
            let corners = (0..count).map(|index| {
                let direction =
                    DVec2::from_angle(std::f64::consts::TAU * f64::from(index) / f64::from(count));
                (center + direction * radius * (0.6 + 0.4 * random.f64())).as_ivec2().to_array()
            });
            let corners = Vec::from_iter(corners);
            builder.add_sector(create_sector(random.i32(-40..0), random.i32(100..200)), "WALL", &corners);
        }
        builder.add_thing(Thing::PLAYER_START, center.as_ivec2().into(), 0);
        let map = read_first_map(&create_wad(&builder));
        let errors = measure_floor_errors(
            &map,
            &SceneBuilder::new(map.clone(), false).build_start_scene(Lighting::Classic),
        );
        assert!(errors.iter().all(|&error| error < 0.1), "seed {seed}: {errors:?}");
    }
}

/// A few rays may end in another sector, where a floor covers a pit that has no textures.
#[test]
#[ignore = "needs Freedoom in DOOMWADDIR"]
fn freedoom_maps_have_no_cracks_and_no_missing_floors() {
    let mut failures = Vec::new();
    for wad in [1, 2].map(|phase| formats::open(get_freedoom_path(phase)).unwrap().doom.unwrap().wad) {
        for name in wad.map_names() {
            let map = Arc::new(wad.read_map(name).unwrap().0);
            let scene = SceneBuilder::new(map.clone(), false).build_start_scene(Lighting::Classic);
            let errors = measure_floor_errors(&map, &scene);
            let wrong_floors =
                Vec::from_iter(errors.into_iter().enumerate().filter(|(_, error)| *error > 0.1));
            let [miss_count, mismatch_count] = sweep_from_start(&map, &scene);
            if miss_count > 0 || mismatch_count > 50 || !wrong_floors.is_empty() {
                failures.push(format!(
                    "{name}: {miss_count} misses, {mismatch_count} mismatches, floors {wrong_floors:?}"
                ));
            }
        }
    }
    assert_eq!(failures, [""; 0]);
}
