//! The geometry of cut alpha cards. Expected coverage comes from the glTF specification's sampling rules.

use std::collections::HashSet;
use std::sync::Arc;

use fastrand::Rng;
use glam::{Affine2, DVec2, Vec2, Vec3, Vec3Swizzles, Vec4};
use image::RgbaImage;
use rayscope::optimize::{CutInput, CutMesh, CutOptions, CutTriangle, cut_part, cut_parts, cut_scene};
use rayscope::scene::{
    AlphaMode, Classic, FilterMode, Material, MaterialVariant, Mesh, Part, Scene, Texture, TextureBinding,
    WrapMode,
};

/// A 64x48 texture whose alpha is `get_alpha(uv)`.
fn create_material(get_alpha: impl Fn(Vec2) -> f32) -> Material {
    let image = RgbaImage::from_fn(64, 48, |x, y| {
        let uv = (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(64.0, 48.0);
        [60, 160, 40, (255.0 * get_alpha(uv)) as u8].into()
    });
    let color_map = Some(TextureBinding::new(Arc::new(Texture::new(image))));
    Material { color_map, ..Material::new("leaves", Vec3::ONE, Classic::default()) }
}

/// Each disc is a center and a radius, and has a soft edge.
fn create_disc_material(discs: &[(Vec2, f32)]) -> Material {
    create_material(|uv| {
        discs.iter().map(|&(center, radius)| 30.0 * (radius - uv.distance(center))).fold(0.0, f32::max)
    })
}

/// A grid of quads over the unit square of the xy plane, with x and y as UV coordinates.
fn create_card(columns: u32, rows: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for (x, y) in (0..=rows).flat_map(|y| (0..=columns).map(move |x| (x, y))) {
        let (uv, vertex) =
            (Vec2::new(x as f32 / columns as f32, y as f32 / rows as f32), y * (columns + 1) + x);
        mesh.positions.push(uv.extend(0.0));
        mesh.uvs[0].push(uv);
        if x > 0 && y > 0 {
            mesh.add_polygon(&[vertex - columns - 2, vertex - columns - 1, vertex, vertex - 1]);
        }
    }
    mesh
}

/// A bent card with distorted UV coordinates, and a material with random discs and sampler state.
fn create_random_card(random: &mut Rng) -> (Mesh, Material) {
    let mut mesh = create_card(random.u32(1..=3), random.u32(1..=2));
    let discs: Vec<_> = (0..random.usize(1..6))
        .map(|_| (Vec2::new(random.f32(), random.f32()), 0.04 + 0.4 * random.f32().powi(3)))
        .collect();
    let mut material = create_disc_material(&discs);
    material.alpha = if random.u32(..4) == 0 { 0.7 } else { 1.0 };
    material.alpha_mode = if random.bool() { AlphaMode::Blend } else { AlphaMode::Mask(0.6 * random.f32()) };
    let binding = material.color_map.as_mut().unwrap();
    binding.wrap = [(); 2].map(|_| [WrapMode::Repeat, WrapMode::Clamp, WrapMode::Mirror][random.usize(..3)]);
    binding.filter = if random.u32(..4) == 0 { FilterMode::Nearest } else { FilterMode::Trilinear };
    mesh.positions.iter_mut().for_each(|position| position.z = 0.3 * random.f32());
    if random.bool() {
        let scale = Vec2::new(if random.bool() { 1.2 } else { -0.8 }, 0.3 + random.f32());
        binding.texture_from_uv =
            Affine2::from_scale_angle_translation(scale, 6.0 * random.f32(), Vec2::splat(random.f32()));
        mesh.uvs[0].iter_mut().for_each(|uv| *uv += 0.1 * Vec2::new(random.f32(), random.f32()));
    } else if random.bool() {
        // The halves of the card overlap in the texture.
        mesh.uvs[0].iter_mut().for_each(|uv| uv.x = (2.0 * uv.x - 0.8).abs());
    }
    if random.bool() {
        binding.uv_set = 1;
        mesh.uvs[1] = std::mem::replace(&mut mesh.uvs[0], vec![Vec2::ZERO; mesh.positions.len()]);
    }
    let alpha_range = if random.u32(..4) == 0 { 0.8 } else { 0.0 };
    mesh.colors = mesh.positions.iter().map(|_| Vec4::ONE.with_w(1.0 - alpha_range * random.f32())).collect();
    if random.bool() {
        mesh = duplicate_shared_vertices(&mesh);
    }
    (mesh, material)
}

fn duplicate_shared_vertices(mesh: &Mesh) -> Mesh {
    fn gather_corners<T: Copy>(mesh: &Mesh, values: &[T]) -> Vec<T> {
        mesh.triangles
            .as_flattened()
            .iter()
            .filter_map(|&vertex| values.get(vertex as usize).copied())
            .collect()
    }
    Mesh {
        positions: gather_corners(mesh, &mesh.positions),
        uvs: mesh.uvs.each_ref().map(|uvs| gather_corners(mesh, uvs)),
        colors: gather_corners(mesh, &mesh.colors),
        triangles: (0..mesh.triangles.len() as u32)
            .map(|index| [0, 1, 2].map(|corner| 3 * index + corner))
            .collect(),
        ..Mesh::default()
    }
}

fn sample_alpha(binding: &TextureBinding, uv: Vec2) -> f32 {
    let image = binding.texture.image();
    let size = Vec2::new(image.width() as f32, image.height() as f32);
    let load_alpha = |texel: Vec2| {
        let [x, y] = [0, 1].map(|axis| match binding.wrap[axis] {
            WrapMode::Repeat => texel[axis].rem_euclid(size[axis]),
            WrapMode::Clamp => texel[axis].clamp(0.0, size[axis] - 1.0),
            WrapMode::Mirror => {
                size[axis] - 0.5 - (texel[axis].rem_euclid(2.0 * size[axis]) + 0.5 - size[axis]).abs()
            }
        });
        f32::from(image.get_pixel(x as u32, y as u32)[3]) / 255.0
    };
    let position = binding.texture_from_uv.transform_point2(uv) * size;
    if binding.filter == FilterMode::Nearest {
        return load_alpha(position.floor());
    }
    let (corner, fraction) = ((position - 0.5).floor(), (position - 0.5).fract_gl());
    let interpolate = |a: f32, b: f32, weight: f32| a + (b - a) * weight;
    let [top, bottom] = [corner, corner + Vec2::Y]
        .map(|left| interpolate(load_alpha(left), load_alpha(left + Vec2::X), fraction.x));
    interpolate(top, bottom, fraction.y)
}

/// Returns the height and coverage of each triangle above the point `xy`. A clockwise triangle is never hit.
fn list_hits(mesh: &Mesh, material: &Material, xy: Vec2) -> Vec<(f32, f32)> {
    let binding = material.color_map.as_ref().unwrap();
    let intersect_triangle = |triangle: &[u32; 3]| {
        let [a, b, c] =
            triangle.map(|vertex| mesh.positions[vertex as usize].xy().as_dvec2() - xy.as_dvec2());
        let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        areas.iter().all(|&area| area > 0.0).then(|| {
            let blend = triangle.iter().zip(areas).map(|(&vertex, area)| {
                let (vertex, weight) = (vertex as usize, (area / areas.iter().sum::<f64>()) as f32);
                weight
                    * mesh.uvs[binding.uv_set][vertex]
                        .extend(mesh.positions[vertex].z)
                        .extend(mesh.colors[vertex].w)
            });
            let [u, v, height, vertex_alpha] = blend.sum::<Vec4>().into();
            let alpha = sample_alpha(binding, Vec2::new(u, v)) * vertex_alpha * material.alpha;
            (
                height,
                if let AlphaMode::Mask(cutoff) = material.alpha_mode {
                    f32::from(alpha >= cutoff)
                } else {
                    alpha
                },
            )
        })
    };
    mesh.triangles.iter().filter_map(intersect_triangle).collect()
}

fn list_triangles(cut: &CutMesh) -> Vec<CutTriangle> {
    [&cut.alpha_triangles[..], &cut.opaque_triangles].concat()
}

fn compute_area(mesh: &Mesh) -> f32 {
    let triangles = (0..mesh.triangles.len()).map(|index| mesh.triangle_positions(index));
    triangles.map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).sum()
}

/// An edge of only one triangle is a crack unless it is transparent or on the card's border.
fn assert_no_cracks(source: &Mesh, cut: &Mesh, material: &Material, seed: u64) {
    let triangles = (0..cut.triangles.len()).map(|index| cut.triangle_positions(index));
    let edges: Vec<[Vec3; 2]> = triangles.flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]).collect();
    for [start, end] in edges.iter().filter(|&&[start, end]| !edges.contains(&[end, start])) {
        let points =
            (1..16).map(|step| start.xy().lerp(end.xy(), step as f32 / 16.0) + Vec2::new(1e-6, 3e-6));
        for point in points.filter(|point| (point - 0.5).abs().max_element() < 0.4999) {
            assert!(
                list_hits(source, material, point).iter().all(|hit| hit.1 == 0.0),
                "seed {seed}: crack at {point}"
            );
        }
    }
}

#[test]
fn random_cards_keep_each_covered_point_once() {
    let (mut cut_count, mut opaque_hit_count) = (0, 0);
    let seeds = 0..60;
    for seed in seeds.clone() {
        let random = &mut Rng::with_seed(seed);
        let (mesh, material) = create_random_card(random);
        let Some(cut) = cut_part(&mesh, &material, &CutOptions { vertex_budget: random.u32(8..64) }) else {
            continue;
        };
        let [cut_mesh, opaque_mesh] =
            [&list_triangles(&cut), &cut.opaque_triangles].map(|triangles| cut.build_mesh(&mesh, triangles));
        for point in (0..2000).map(|_| DVec2::new(random.f64(), random.f64()).as_vec2()) {
            let [(height, coverage)] = list_hits(&mesh, &material, point)[..] else { continue };
            let hits = list_hits(&cut_mesh, &material, point);
            assert!(coverage == 0.0 || hits.len() == 1, "seed {seed}: {point} has the hits {hits:?}");
            for hit in hits {
                assert!(
                    Vec2::from(hit).abs_diff_eq(Vec2::new(height, coverage), 1e-3),
                    "seed {seed}: {point} has {hit:?}"
                );
            }
            let opaque_hits = list_hits(&opaque_mesh, &material, point);
            assert!(opaque_hits.is_empty() || coverage > 0.9999, "seed {seed}: {point} is not opaque");
            opaque_hit_count += opaque_hits.len();
        }
        assert_no_cracks(&mesh, &cut_mesh, &material, seed);
        cut_count += 1;
    }
    assert!(cut_count > seeds.end / 2, "only {cut_count} cards were cut");
    assert!(opaque_hit_count > 0);
}

#[test]
fn outline_of_a_disc_is_tight_and_within_the_budget() {
    let (mesh, radius) = (create_card(1, 1), 0.3);
    let material = create_disc_material(&[(Vec2::splat(0.5), radius)]);
    for vertex_budget in [4, 5, 6, 8, 32] {
        let cut = cut_part(&mesh, &material, &CutOptions { vertex_budget }).unwrap();
        let vertex_count = cut.vertices.len() as f32;
        assert!(vertex_count <= vertex_budget as f32, "{vertex_count} vertices");
        // The regular polygon around the disc and the reach of its bilinear filter.
        let regular_area =
            vertex_count * (radius + 1.0 / 48.0).powi(2) * (std::f32::consts::PI / vertex_count).tan();
        let area = compute_area(&cut.build_mesh(&mesh, &cut.alpha_triangles));
        assert!(area <= 1.15 * regular_area, "the area is {area}, expected about {regular_area}");
    }
}

#[test]
fn smallest_budget_fits_a_quad_around_a_disc() {
    let mesh = create_card(1, 1);
    for center in [Vec2::splat(0.5), Vec2::new(0.45, 0.55)] {
        let material = create_disc_material(&[(center, 0.25)]);
        let cut = cut_part(&mesh, &material, &CutOptions { vertex_budget: 4 }).unwrap();
        assert_eq!((cut.vertices.len(), cut.alpha_triangles.len()), (4, 2));
        // A square on the card's diagonal, around the disc and the reach of its bilinear filter.
        let side = 0.5 + (center.y - center.x) + 3.0 / 48.0;
        let area = compute_area(&cut.build_mesh(&mesh, &cut.alpha_triangles));
        assert!(area <= side * side, "the area is {area}, expected at most {}", side * side);
    }
}

#[test]
fn vertex_budget_limits_all_outlines_of_a_card() {
    let random = &mut Rng::with_seed(1);
    for columns in [1, 1, 1, 2] {
        let mesh = create_card(columns, 1);
        let discs = [(); 4].map(|_| (0.2 + 0.6 * Vec2::new(random.f32(), random.f32()), 0.06));
        let material = create_disc_material(&discs);
        let vertex_counts = [4, 6, 8, 12, 64].map(|vertex_budget| {
            let cut = cut_part(&mesh, &material, &CutOptions { vertex_budget });
            // Dropping triangles adds no vertex, and is not subject to the budget.
            let cut = cut.filter(|cut| cut.vertices.iter().any(|vertex| vertex.as_source().is_none()));
            let vertex_count = cut.map_or(0, |cut| cut.vertices.len() as u32);
            assert!(
                vertex_count <= vertex_budget,
                "{vertex_count} vertices, expected at most {vertex_budget}"
            );
            vertex_count
        });
        assert!(vertex_counts.is_sorted(), "{vertex_counts:?}");
        assert!(vertex_counts[4] > 4, "{vertex_counts:?}");
    }
}

#[test]
fn distant_discs_get_separate_outlines() {
    let mesh = create_card(1, 1);
    let material =
        create_disc_material(&[[0.2, 0.5], [0.8, 0.15], [0.6, 0.85]].map(|center| (center.into(), 0.08)));
    let cut = cut_part(&mesh, &material, &CutOptions::default()).unwrap();
    // Squares of side 0.2 enclose the discs. The triangle between their centers has an area of 0.175.
    let area = compute_area(&cut.build_mesh(&mesh, &cut.alpha_triangles));
    assert!(area < 3.0 * 0.2 * 0.2 * 1.15, "the area is {area}");
}

#[test]
fn transparent_triangles_are_dropped_and_opaque_ones_moved() {
    let mut mesh = create_card(3, 1);
    mesh.uvs[0].iter_mut().for_each(|uv| uv.x = 0.1 + 0.8 * uv.x);
    let material = create_material(|uv| f32::from(uv.x < 0.45));
    let mut scene = Scene::default();
    let (material, object) = (scene.add_material(material), scene.add_object("card", None));
    scene.place(vec![Part { shape: mesh.into(), material, object }]);

    let (scene, statistics) = cut_scene(&scene, &CutOptions::default());
    assert_eq!(scene.validate(), Ok(()));
    assert_eq!(statistics.source_triangle_count, 6);
    assert_eq!(statistics.dropped_triangle_count, 2);
    assert_eq!(statistics.opaque_triangle_count, 2);
    assert_eq!(statistics.triangle_count, scene.triangle_count());
    let modes = scene.geometries[0].parts.iter().map(|part| scene.materials[part.material].alpha_mode);
    assert_eq!(Vec::from_iter(modes), [AlphaMode::Blend, AlphaMode::Opaque]);

    let replacements = vec![(material, create_material(|_| 0.5))];
    let variants = Arc::new(vec![MaterialVariant { name: "veil".into(), replacements }]);
    assert_eq!(cut_scene(&Scene { variants, ..scene }, &CutOptions::default()).1, Default::default());
}

#[test]
fn cards_without_gain_or_with_changing_coverage_are_unchanged() {
    let (mesh, options) = (create_card(1, 1), CutOptions::default());
    let disc = create_disc_material(&[(Vec2::splat(0.5), 0.2)]);
    let mut scrolling = disc.clone();
    scrolling.color_map.as_mut().unwrap().uv_velocity = Vec2::X;
    let lattice = create_material(|uv| f32::from((8.0 * uv).fract().min_element() < 0.3));
    let opaque = Material { alpha_mode: AlphaMode::Opaque, ..disc.clone() };
    for material in [&scrolling, &lattice, &opaque] {
        assert_eq!(cut_part(&mesh, material, &options), None);
    }
    let recolored = Material { color: Vec3::X, ..disc.clone() };
    let inputs = [
        CutInput { skin_keys: vec![0, 0, 1, 1], ..CutInput::new(&mesh, &disc) },
        CutInput { skin_keys: vec![7; 4], ..CutInput::new(&mesh, &disc) },
        CutInput { materials: vec![&disc, &lattice], ..CutInput::new(&mesh, &disc) },
        CutInput { materials: vec![&disc, &recolored], ..CutInput::new(&mesh, &disc) },
    ];
    assert_eq!(
        Vec::from_iter(cut_parts(&inputs, &options).iter().map(Option::is_some)),
        [false, true, false, true]
    );
}

#[test]
fn degenerate_uv_coordinates_are_not_cut() {
    let material = create_material(|uv| 0.5 * f32::from(uv.x < 0.7));
    for uv in [Vec2::splat(0.5), Vec2::NAN, Vec2::INFINITY] {
        let mut mesh = create_card(1, 1);
        mesh.uvs[0][..3].fill(uv);
        assert_eq!(cut_part(&mesh, &material, &CutOptions::default()), None, "{uv}");
    }
}

#[test]
fn many_cards_keep_their_convex_hull() {
    let (card, random, mut mesh) = (create_card(1, 1), &mut Rng::with_seed(1), Mesh::default());
    let mut create_vector = || Vec3::new(random.f32(), random.f32(), random.f32()) - 0.5;
    for first_vertex in (0..1200).step_by(4) {
        let [origin, right, up] = [2.0, 1.0, 1.0].map(|scale| scale * create_vector());
        mesh.positions.extend(card.positions.iter().map(|corner| origin + right * corner.x + up * corner.y));
        mesh.uvs[0].extend(&card.uvs[0]);
        mesh.triangles
            .extend(card.triangles.iter().map(|triangle| triangle.map(|vertex| first_vertex + vertex)));
    }
    let cut =
        cut_part(&mesh, &create_disc_material(&[(Vec2::splat(0.5), 0.3)]), &CutOptions::default()).unwrap();
    let cut_mesh = cut.build_mesh(&mesh, &cut.alpha_triangles);
    let mut hull_vertices = HashSet::new();
    for direction in (0..200).map(|_| create_vector()) {
        let [expected, actual] = [&mesh, &cut_mesh].map(|mesh| {
            mesh.positions
                .iter()
                .copied()
                .max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))
                .unwrap()
        });
        assert_eq!(actual, expected);
        hull_vertices.insert(expected.to_array().map(f32::to_bits));
    }
    let added_count = cut.vertices.iter().filter(|vertex| vertex.as_source().is_some()).count();
    assert!(added_count <= 2 * hull_vertices.len(), "{added_count} source vertices were kept");
}
