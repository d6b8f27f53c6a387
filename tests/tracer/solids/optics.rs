//! Refraction, media and shadows of solids, and the horizon of a plane.

use glam::vec3;
use rayscope::scene::{Lamp, linear_from_srgb};

use super::*;

/// A white disc that is 0.01% of the focal length wide receives every ray at the focus, and only the central ones at
/// 1% before or behind it.
#[test]
fn lens_focuses_where_lensmakers_equation_says() {
    let (radius, thickness, ior) = (10.0, 0.4, 1.5);
    let thickness_term = (ior - 1.0) * thickness / (ior * radius);
    let focal_length = radius / ((ior - 1.0) * (2.0 - thickness_term));
    let focus = thickness / 2.0 + focal_length * (1.0 - thickness_term);
    for (offset, is_focused) in [(0.0, true), (0.1, false), (-0.1, false)] {
        let center = radius - thickness / 2.0;
        let mut scene = parse_world(&format!(
            "World.Ambient (1 1 1)  World.Disc <0 {} 0> <0 -1 0> 0.0005
            World.Surface 0 0 1 0 0 1 {ior} (1 1 1)
            World.Intersection  World.Sphere <0 {center} 0> {radius}  World.Sphere <0 -{center} 0> {radius}  World.End",
            focus + offset
        ));
        scene.camera = create_orthographic_camera(Vec3::NEG_Y, Vec3::ZERO, 0.4);
        for image in render_radiance(&scene, [9, 9]) {
            let lit_count = image.iter().filter(|radiance| radiance.x > 0.99).count();
            assert!(
                if is_focused { lit_count == 81 } else { (1..10).contains(&lit_count) },
                "offset {offset}: {lit_count}"
            );
        }
    }
}

/// "Body" absorbs red light, and "Other" green light. Neither refracts.
const MEDIA: &str = "World.Background (1 1 1)
    World.Material \"Other\" (1 1 1) glass 1 absorption (1 0.5 1) 1
    World.Material \"Body\" (1 1 1) glass 1 absorption (0.5 1 1) 1";

/// The transmittance over these distances in the two media.
fn compute_transmittance(body_distance: f32, other_distance: f32) -> Vec3 {
    let half = linear_from_srgb(Vec3::splat(0.5)).x;
    vec3(body_distance, other_distance, 0.0).map(|distance| half.powf(distance))
}

#[test]
fn ray_is_absorbed_by_medium_of_its_solid() {
    let cases = [
        // The camera is inside, outside the bounds of every face but one.
        ("Intersection; Sphere <0 0 0> 9; Plane <0 2 0> <0 1 0>; End", (2.0, 0.0)),
        ("Union; Sphere <0 0 0> 1; Sphere <0 1.5 0> 1; End", (2.5, 0.0)),
        // The camera is in a cavity, whose wall has another material and the same medium.
        ("Difference; Sphere <0 0 0> 3; Material \"Other\"; Sphere <0 0 0> 1; End", (2.0, 0.0)),
        ("Difference; Sphere <0 0 0> 3; Material \"Other\"; Sphere <0 3 0> 2; End", (1.0, 0.0)),
        // A union keeps the interface between two media.
        ("Union; Sphere <0 4 0> 3; Material \"Other\"; Sphere <0 4 0> 1; End", (4.0, 2.0)),
    ];
    for (commands, (body_distance, other_distance)) in cases {
        // The half-space behind the camera keeps the kernel the same.
        let text =
            format!("{MEDIA}; Difference; Sphere <0 -20 0> 1; Plane <0 -20 0> <0 1 0>; End; {commands}");
        let camera = create_camera(Vec3::ZERO, Vec3::Y, 1.0);
        let scene = Scene { camera, ..parse_world(&text.replace("; ", " World.")) };
        assert_center_radiance(&scene, compute_transmittance(body_distance, other_distance));
    }
}

/// Vertical light falls on a floor through two touching halves of a translucent plate with a flush hole.
#[test]
fn shadow_crosses_each_boundary_once() {
    let mut scene = parse_world(
        "World.Surface 1 0 0 1 0 1 1 (1 1 1)  World.Plane <0 0 0> <0 0 1>
        World.Surface 1 0 0 1 0 1 1 (0 0 0)
        World.Difference
          World.Union  World.Box <-9 -9 2> <9 9 3>  World.Box <-9 -9 3> <9 9 4>  World.Box <-8 -8 2> <8 8 4>  World.End
          World.Cylinder <0 0 2> <0 0 4> 1
        World.End",
    );
    let plate = scene.materials.iter_mut().find(|material| material.color == Vec3::ZERO).unwrap();
    plate.alpha = 0.5;
    scene.lamps = vec![Lamp::sun("sun", Vec3::Z, Vec3::ONE)];
    scene.camera = Camera { up: Vec3::Y, ..create_orthographic_camera(Vec3::Z, Vec3::ZERO, 3.0) };
    let rays = list_rays(&scene.camera, [17, 17]);
    let images =
        render_radiance(&scene, [17, 17]).map(|image| image.iter().map(|pixel| pixel.x.into()).collect());
    assert_pixels_near(images, |index| {
        let position = rays[index].0.truncate();
        (position.to_string(), if position.length() < 1.0 { 1.0 } else { 0.25 })
    });
}

/// The rows next to the horizon see the plane 100,000 camera heights away.
#[test]
fn tilted_plane_reaches_horizon_without_shadowing_itself() {
    let mut scene = parse_world(
        "World.Surface 1 0 0 1 0 1 1 (1 1 1)  World.Plane <1e4 0 0> <0 0.6 0.8>  World.Sphere <0 -9 0> 1",
    );
    let up = vec3(0.0, 0.6, 0.8);
    scene.lamps = vec![Lamp::sun("sun", up, Vec3::ONE)];
    for fov in [0.02, 100.0] {
        scene.camera = Camera { up, ..create_camera(up, up + Vec3::X, fov) };
        let images =
            render_radiance(&scene, [16, 16]).map(|image| image.iter().map(|pixel| pixel.x.into()).collect());
        assert_pixels_near(images, |index| (format!("pixel {index}"), f64::from(index >= 128)));
    }
}

/// There are more planes than one BVH node has children.
#[test]
fn nearest_of_many_planes_or_sphere_is_hit() {
    let mut scene = parse_world(
        "World.Surface 1 0 0 1 0 1 1 (1 1 1)  World.Sphere <0 0 0> 1
        World.For i 0 11  World.Rotate <0 1 0> 30  World.Plane <0 3 0> <0 -0.8 0.6>  World.End",
    );
    scene.lamps = vec![Lamp::sun("sun", Vec3::NEG_Y, Vec3::ONE)];
    scene.camera = create_orthographic_camera(Vec3::NEG_Y * 2.0, Vec3::ZERO, 4.0);
    scene.materials[0].casts_shadow = false;
    let rays = list_rays(&scene.camera, [16, 16]);
    let images =
        render_radiance(&scene, [16, 16]).map(|image| image.iter().map(|pixel| pixel.x.into()).collect());
    assert_pixels_near(images, |index| {
        let radius = rays[index].0.with_y(0.0).length();
        (format!("pixel {index}"), if radius < 1.0 { (1.0 - radius * radius).sqrt() } else { 0.8 })
    });
}
