//! Held-out NFF scenes, not used for tuning: rotated copies of the inputs, and generated scenes.

use std::f32::consts::TAU;
use std::fmt::Write;

use fastrand::Rng;
use glam::{EulerRot, Quat, Vec3, vec3};
use rayscope::scene::Camera;

use crate::common::BenchResult;

/// Applies a random rotation to the NFF `text`, and orbits its camera by 20 to 40 degrees.
pub fn rotate_scene(text: &str, camera: &Camera, rng: &mut Rng) -> BenchResult<String> {
    let [roll, pitch, yaw] = [(); 3].map(|()| rng.f32() * TAU);
    let rotation = Quat::from_euler(EulerRot::XYZ, roll, pitch, yaw);
    let orbit = Quat::from_axis_angle(camera.up.normalize(), (20.0 + 20.0 * rng.f32()).to_radians());
    let mut output = String::new();
    let (mut keyword, mut number_count) = ("", 0);
    for line in text.lines().filter(|line| !line.starts_with('#')) {
        let mut tokens = line.split_whitespace();
        while let Some(token) = tokens.next() {
            let is_vector_start = match keyword {
                "from" | "at" | "up" | "l" | "s" => number_count == 0,
                "c" => number_count % 4 == 0,
                "p" | "pp" => number_count > 0,
                _ => false,
            };
            if token.starts_with(char::is_alphabetic) {
                (keyword, number_count) = (token, 0);
                write!(output, "{token} ")?;
            } else if is_vector_start {
                let mut parse_next = || tokens.next().unwrap_or_default().parse();
                let vector = vec3(token.parse()?, parse_next()?, parse_next()?);
                let orbited = camera.look_at + orbit * (vector - camera.look_at);
                write!(
                    output,
                    "{} ",
                    format_vector(rotation * if keyword == "from" { orbited } else { vector })
                )?;
                number_count += 3;
            } else {
                write!(output, "{token} ")?;
                number_count += 1;
            }
        }
        output.push('\n');
    }
    Ok(output)
}

/// Returns the name and NFF text of each scene.
pub fn generate_scenes(rng: &mut Rng) -> [(&'static str, String); 3] {
    const SCENE_PREAMBLE: &str = "b 0.1 0.3 0.7\nv\nfrom 3 -2 2\nat 0 0 0\nup 0 0 1\nangle 40\nhither 1\n\
        resolution 512 512\nl 4 3 5\nl -2 -4 4\nf 0.9 0.9 0.8 1 0 1 0 0\n\
        p 4\n-3 -3 -1.2\n3 -3 -1.2\n3 3 -1.2\n-3 3 -1.2\nf 0.9 0.5 0.2 0.6 0.3 10 0 0\n";
    let mut generate_vector = |extent: f32| Vec3::from([(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * extent));
    let spheres: String =
        (0..5000).map(|_| format!("s {} 0.03\n", format_vector(generate_vector(1.0)))).collect();
    let generate_triangle = |_| {
        let center = generate_vector(1.0);
        format_triangle([(); 3].map(|()| center + generate_vector(0.06)))
    };
    let triangles: String = (0..20_000).map(generate_triangle).collect();
    let phase = generate_vector(TAU);
    let compute_vertex = |x: u32, y: u32| {
        let position = vec3(x as f32, y as f32, 0.0) / 80.0 - vec3(1.25, 1.25, 0.0);
        position.with_z(0.3 * (position * 5.0 + phase).map(f32::sin).truncate().element_product())
    };
    let format_quad = |(x, y)| {
        format_triangle([compute_vertex(x, y), compute_vertex(x + 1, y), compute_vertex(x + 1, y + 1)])
            + &format_triangle([compute_vertex(x, y), compute_vertex(x + 1, y + 1), compute_vertex(x, y + 1)])
    };
    let terrain = (0..200).flat_map(|y| (0..200).map(move |x| (x, y))).map(format_quad).collect();
    [("spheres", spheres), ("triangles", triangles), ("terrain", terrain)]
        .map(|(name, shapes)| (name, SCENE_PREAMBLE.to_owned() + &shapes))
}

fn format_triangle(corners: [Vec3; 3]) -> String {
    format!("p 3\n{}\n", corners.map(format_vector).join("\n"))
}

fn format_vector(Vec3 { x, y, z }: Vec3) -> String {
    format!("{x} {y} {z}")
}
