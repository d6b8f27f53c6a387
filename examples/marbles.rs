//! Builds a scene in code, renders it to `marbles.png`, and prints what each object costs.

use std::error::Error;
use std::ops::ControlFlow;

use rayscope::cost::{Meter, Report};
use rayscope::frame::Settings;
use rayscope::glam::{Vec3, vec3};
use rayscope::render::{DeviceOptions, Renderer, Subject};
use rayscope::scene::{Camera, Classic, Lamp, Material, Mesh, Part, Scene, Shape, Sphere};

fn build_scene() -> Scene {
    let mut scene = Scene {
        camera: Camera { eye: vec3(0.0, -5.5, 2.5), look_at: Vec3::Z, ..Camera::default() },
        background: vec3(0.55, 0.7, 0.9),
        ambient: Vec3::splat(0.3),
        lamps: vec![Lamp::sun("sun", vec3(-1.0, -1.0, 2.0), Vec3::ONE)],
        ..Scene::default()
    };
    let corners = [vec3(-9.0, -9.0, 0.0), vec3(9.0, -9.0, 0.0), vec3(9.0, 9.0, 0.0), vec3(-9.0, 9.0, 0.0)];
    let mut table = Mesh { positions: corners.into(), ..Mesh::default() };
    table.add_polygon(&[0, 1, 2, 3]);
    let create_marble = |x| Shape::Sphere(Sphere { centre: vec3(x, 0.0, 1.0), radius: 1.0 });
    let glossy = Classic { concentration: 60.0, ..Classic::default() };
    let objects = [
        ("table", table.into(), vec3(0.8, 0.7, 0.55), Classic { specular: 0.0, ..glossy }),
        ("clay", create_marble(-2.2), vec3(0.8, 0.25, 0.2), glossy),
        (
            "glass",
            create_marble(0.0),
            Vec3::ONE,
            Classic { material: 0.1, mirror: 0.1, trans: 0.85, velocity: 1.5, ..glossy },
        ),
        ("steel", create_marble(2.2), Vec3::splat(0.9), Classic { material: 0.3, mirror: 0.7, ..glossy }),
    ];
    let parts = objects.map(|(name, shape, color, surface)| Part {
        shape,
        material: scene.add_material(Material::new(name, color, surface)),
        object: scene.add_object(name, None),
    });
    scene.place(parts.into());
    scene
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut renderer = Renderer::new(&DeviceOptions::default())?;
    let (subject, settings) = (Subject::from(build_scene()), Settings::new([640, 360]));
    renderer.render(&subject, &Settings { samples: 8, ..settings })?.picture.save("marbles.png")?;

    let mut meter = Meter { renderer: &mut renderer, watch: &mut |_, _| ControlFlow::Continue(()) };
    let report = Report::measure(&mut meter, &subject, &settings)?;
    println!("a pixel costs {:.1}", report.mean_cost);
    for row in &report.blame.objects {
        println!("{:4.0}%  {}", 100.0 * row.share, row.name);
    }
    Ok(())
}
