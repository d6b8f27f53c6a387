//! Each shape and operation lies in one cell of a column, and rays along +y measure it.

use glam::vec3;
use rayscope::scene::Lamp;

use super::*;

const CELL_SIZE: u32 = 3;
const CELL_PIXEL_COUNT: u32 = 17;

/// World commands, and the thickness and the number of surfaces along y at (x, z).
type Case = (&'static str, fn(f64, f64) -> (f64, u32));

/// The chord of a circle at `distance` from its center.
fn compute_chord(radius: f64, distance: f64) -> f64 {
    2.0 * (radius * radius - distance * distance).max(0.0).sqrt() * f64::from(radius > 0.0)
}

/// A convex solid has two surfaces wherever it has a thickness.
fn measure_convex(thickness: f64) -> (f64, u32) {
    (thickness.max(0.0), 2 * u32::from(thickness > 0.0))
}

fn measure_shell(outer_thickness: f64, inner_thickness: f64) -> (f64, u32) {
    (outer_thickness - inner_thickness, measure_convex(outer_thickness).1 + measure_convex(inner_thickness).1)
}

fn select_within(extent: f64, coordinate: f64, thickness: f64) -> f64 {
    if coordinate.abs() < extent { thickness } else { 0.0 }
}

fn measure_cube(x: f64, z: f64) -> (f64, u32) {
    measure_convex(select_within(1.0, x.abs().max(z.abs()), 2.0))
}

const CASES: &[Case] = &[
    ("Box <-1 -1 -1> <1 1 1>", measure_cube),
    ("Box <-1 -1 -1> <1 1 1> 0.6", |x, z| {
        let chord = compute_chord(0.6, (x.abs() - 0.4).max(0.0).hypot((z.abs() - 0.4).max(0.0)));
        measure_convex(chord + 0.8 * f64::from(chord > 0.0))
    }),
    ("Cylinder <0 -1 0> <0 2 0> 1", |x, z| measure_convex(select_within(1.0, x.hypot(z), 3.0))),
    ("CappedCone <0 0 -1> 1.2 <0 0 1> 0.2", |x, z| {
        measure_convex(select_within(1.0, z, compute_chord(0.7 - z / 2.0, x)))
    }),
    ("CappedCone <0 1 0> 1 <0 -1 0> 0", |x, z| measure_convex(2.0 - 2.0 * x.hypot(z))),
    // A descending profile is turned inside out.
    ("Lathe <0 0 0> 0 1.2  1.2 0.05  0 -1.1", |x, z| {
        measure_convex(compute_chord(1.2 - (z - 0.05).abs() * 1.2 / 1.15, x))
    }),
    ("Intersection; Sphere <0 -1.5 0> 2; Sphere <0 1.5 0> 2; End", |x, z| {
        measure_convex(compute_chord(2.0, x.hypot(z)) - 3.0)
    }),
    ("Union; Sphere <0.4 0 0> 1; Sphere <-0.4 0 0> 1; End", |x, z| {
        measure_convex(compute_chord(1.0, (x.abs() - 0.4).hypot(z)))
    }),
    ("Difference; Sphere <0 0 0> 1.3; Scale <-1 2 0.5>; Sphere <0 0 0> 0.6; End", |x, z| {
        measure_shell(compute_chord(1.3, x.hypot(z)), 2.0 * compute_chord(0.6, x.hypot(2.0 * z)))
    }),
    ("Difference; Sphere <0 0 0> 1; Plane <0 0 0> <0 -1 0>; End", |x, z| {
        measure_convex(compute_chord(1.0, x.hypot(z)) / 2.0)
    }),
    ("Difference; Box <-1 -1 -1> <1 1 1>; Torus <0 0 0> <0 1 0> 0.6 0.3; End", |x, z| {
        measure_shell(measure_cube(x, z).0, compute_chord(0.3, x.hypot(z) - 0.6))
    }),
    ("Intersection; Torus <0 0 0> <0 1 0> 0.9 0.4; Plane <0 0 0> <0 1 0>; End", |x, z| {
        measure_convex(compute_chord(0.4, x.hypot(z) - 0.9) / 2.0)
    }),
    // A ring with a rectangular profile, whose hole is outside the operand.
    (
        "Intersection; Lathe <0 0 0> 0.6 -1  1.3 -1  1.3 1  0.6 1  0.6 -1; Plane <0 0 0> <0 1 0>; End",
        |x, z| measure_convex(select_within(1.0, z, compute_chord(1.3, x) - compute_chord(0.6, x)) / 2.0),
    ),
    // An octahedron.
    (
        "Intersection; For i 0 3; Rotate <0 0 1> 90; Plane <0 0 1.3> <1 1 1>; Plane <0 0 -1.3> <1 1 -1>; End; End",
        |x, z| measure_convex(2.0 * (1.3 - x.abs() - z.abs())),
    ),
    ("Difference; Sphere <0 0 0> 1.3; Difference; Sphere <0 0 0> 1; Sphere <0 0 0> 0.5; End; End", |x, z| {
        let [outer, middle, inner] = [1.3, 1.0, 0.5].map(|radius| compute_chord(radius, x.hypot(z)));
        (outer - middle + inner, measure_shell(outer, middle).1 + measure_convex(inner).1)
    }),
    // Coincident faces.
    ("Union; Box <-1 -1 -1> <1 0 1>; Box <-1 0 -1> <1 1 1>; Box <-1 -1 -1> <1 1 1>; End", measure_cube),
    (
        "Intersection; Box <-1 -1 -1> <1 1 1>; Box <-1 -1 -1> <1 1 1>; Plane <0 1 0> <0 1 0>; End",
        measure_cube,
    ),
    ("Difference; Box <-1 -1 -1> <1 1 1>; Box <-1 1 -1> <1 2 1>; End", measure_cube),
    ("Difference; Box <-1 -1 -1> <1 1 1>; Cone <0 -1 0> 0.6 <0 1 0> 0.6; End", |x, z| {
        if x.hypot(z) < 0.6 { (0.0, 0) } else { measure_cube(x, z) }
    }),
    ("Union; Sphere <0 0 0> 1; Sphere <0 0 0> 1; End", |x, z| measure_convex(compute_chord(1.0, x.hypot(z)))),
    ("Difference; Sphere <0 0 0> 1; Rotate <1 2 3> 40; Sphere <0 0 0> 1; End", |_, _| (0.0, 0)),
    ("Intersection; Box <-1 -1 -1> <1 0 1>; Box <-1 0 -1> <1 1 1>; End", |_, _| (0.0, 0)),
];

/// Surfaces without an interior.
const SHEET_CASES: &[Case] = &[
    ("Disc <0 0 0> <0 1 0> 1.2 0.5", |x, z| (0.0, (0.5..1.2).contains(&x.hypot(z)).into())),
    ("Disc <0 0 0> <0 -0.6 0.8> 1", |x, z| (0.0, (x.hypot(z / 0.6) < 1.0).into())),
    ("Lathe <0 0 -1> 1 0  1 2", |x, z| (0.0, measure_cube(x, z).1)),
];

/// `commands` are separated by semicolons. Cell `index` has its center at z = -`index` * `CELL_SIZE`.
fn build_column<'a>(commands: impl ExactSizeIterator<Item = &'a str>) -> (Scene, [u32; 2]) {
    let count = commands.len() as u32;
    let cells = (0..).zip(commands).map(|(index, commands): (u32, _)| {
        format!("; Push; Translate <0 0 -{}>; {commands}; Pop\n", index * CELL_SIZE).replace("; ", " World.")
    });
    let center = Vec3::NEG_Z * ((count - 1) * CELL_SIZE) as f32 / 2.0;
    let camera = create_orthographic_camera(center - Vec3::Y * 5.0, center, (count * CELL_SIZE) as f32);
    (
        Scene { camera, ..parse_world(&cells.collect::<String>()) },
        [CELL_PIXEL_COUNT, CELL_PIXEL_COUNT * count],
    )
}

/// The cell of the pixel at `index`, and the pixel's x and z in it.
fn locate_pixel(index: usize) -> (usize, f64, f64) {
    let count = CELL_PIXEL_COUNT as usize;
    let to_offset =
        |pixel: usize| (((pixel % count) as f64 + 0.5) / count as f64 - 0.5) * f64::from(CELL_SIZE);
    (index / count / count, to_offset(index), -to_offset(index / count))
}

/// A refracted ray starts slightly off its surface, which changes a grazing chord. So the expected range covers
/// rays up to 0.0005 away.
#[test]
fn thickness_matches_closed_form() {
    let (scene, size) = build_column(CASES.iter().map(|case| case.0));
    for (renderer, image) in RENDERERS.into_iter().zip(measure_thicknesses(&scene, size)) {
        for (index, thickness) in image.into_iter().enumerate() {
            let (cell, x, z) = locate_pixel(index);
            let (commands, measure_case) = CASES[cell];
            let mut expected = [(-1.0, 0.0), (1.0, 0.0), (0.0, -1.0), (0.0, 1.0)]
                .map(|(dx, dz)| measure_case(x + 5e-4 * dx, z + 5e-4 * dz).0);
            expected.sort_by(f64::total_cmp);
            let range = expected[0] - 2e-3..expected[3] + 2e-3;
            assert!(
                range.contains(&thickness),
                "{renderer}: {commands} at ({x}, {z}) gives {thickness}, expected {range:?}"
            );
        }
    }
}

#[test]
fn surface_count_matches_closed_form() {
    let cases = [CASES, SHEET_CASES].concat();
    let (scene, size) = build_column(cases.iter().map(|case| case.0));
    assert_pixels_near(count_surfaces(&scene, size), |index| {
        let (cell, x, z) = locate_pixel(index);
        (format!("{} at ({x}, {z})", cases[cell].0), cases[cell].1(x, z).1.into())
    });
}

/// World commands, and a multiple of the first surface's normal at (x, z), where it is checked.
type NormalCase = (&'static str, fn(f64, f64) -> Option<DVec3>);

const NORMAL_CASES: &[NormalCase] = &[
    ("Difference; Box <-1.4 0 -1.4> <1.4 2 1.4>; Scale <-1 0.5 2>; Sphere <0 0 0> 1; End", |x, z| {
        // The negated gradient of x² + 4 y² + z² / 4.
        let y = compute_chord(1.0, x.hypot(z / 2.0)) / 4.0;
        (y > 0.2 && z.abs() < 1.4).then_some(-DVec3::new(x, 4.0 * y, z / 4.0))
    }),
    ("Box <-1 -1 -1> <1 1 1> 0.6", |x, z| {
        let [x, z] = [x, z].map(|coordinate| coordinate - coordinate.clamp(-0.4, 0.4));
        (x.hypot(z) < 0.5).then_some(DVec3::new(x, -compute_chord(0.6, x.hypot(z)) / 2.0, z))
    }),
    ("Difference; Box <-1.4 0 -1.4> <1.4 2 1.4>; CappedCone <0 0 0> 1 <0 0.5 0> 0; End", |x, z| {
        (0.1..1.0).contains(&x.hypot(z)).then_some(-DVec3::new(x, 2.0 * x.hypot(z), z))
    }),
    ("Intersection; Sphere <0 0 0> 1.4; Scale <1 1 -2>; Plane <0 0 0> <1 -4 2>; End", |x, z| {
        (x.hypot(z) < 1.0).then_some(DVec3::new(1.0, -4.0, -1.0))
    }),
];

/// Three suns give the components of the normal along their directions.
#[test]
fn normal_matches_closed_form() {
    let directions = [vec3(1.0, -2.0, 0.0), vec3(0.0, -2.0, 1.0), Vec3::NEG_Y].map(Vec3::normalize);
    let (mut scene, size) = build_column(NORMAL_CASES.iter().map(|case| case.0));
    scene.materials.fill(Material { casts_shadow: false, ..create_matte(Vec3::ONE) });
    scene.lamps = (0..3).map(|channel| Lamp::sun("sun", directions[channel], Vec3::AXES[channel])).collect();
    for image in render_radiance(&scene, size) {
        for (index, radiance) in image.into_iter().enumerate() {
            let (cell, x, z) = locate_pixel(index);
            let Some(normal) = NORMAL_CASES[cell].1(x, z) else { continue };
            let expected =
                Vec3::from(directions.map(|direction| direction.dot(normal.normalize().as_vec3()).max(0.0)));
            assert!(
                radiance.abs_diff_eq(expected, 2e-3),
                "case {cell} at ({x}, {z}): {radiance}, expected {expected}"
            );
        }
    }
}

/// The spline passes through nine points of a meridian. Their polygon would be 2% too thin between them.
#[test]
fn smooth_lathe_approximates_sphere() {
    let points = (0..=8).map(|index| (f64::from(index) * std::f64::consts::PI / 8.0).sin_cos());
    let profile: String = points.map(|(sine, cosine)| format!(" {sine:.6} {:.6}", -cosine)).collect();
    let lathe = format!("Lathe <0 0 0> smooth {profile}");
    // The other cases keep the kernel the same.
    let (scene, size) = build_column(
        Vec::from_iter([&*lathe].into_iter().chain(CASES.iter().map(|case| case.0))).into_iter(),
    );
    for image in measure_thicknesses(&scene, size) {
        for (index, thickness) in image.into_iter().enumerate().take(CELL_PIXEL_COUNT.pow(2) as usize) {
            let (_, x, z) = locate_pixel(index);
            let radius = (thickness / 2.0).hypot(x.hypot(z));
            assert!((radius - x.hypot(z).max(1.0)).abs() < 0.003, "the radius at ({x}, {z}) is {radius}");
        }
    }
}
