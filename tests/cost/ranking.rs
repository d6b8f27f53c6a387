//! Deliberately expensive objects rank first, and rows have the names that the scene gives them.

use std::fmt::Write;

use glam::{Affine3A, Vec3};
use rayscope::cost::Report;
use rayscope::frame::Settings;

use crate::{GLASS_SURFACE, Project, SIZE, format_alpha_cards, measure_on_gpu};

#[test]
fn offscreen_alpha_cards_are_attributed_shadow_ray_cost() {
    let report = Project::with_alpha_texture(&format_alpha_cards("overlays", 12, 60.0, 20.0), |_, _| 10)
        .measure_report();
    let [offscreen_cards, floor] =
        ["overlays", "floor"].map(|name| report.blame.objects.iter().find(|row| row.name == name).unwrap());
    assert_eq!(report.blame.objects[0].name, "overlays");
    assert_eq!(
        (offscreen_cards.hit_count, offscreen_cards.secondary_ray_cost, offscreen_cards.line),
        (0, 0, Some(5))
    );
    assert!(floor.secondary_ray_cost >= offscreen_cards.cost, "the shadow rays start on the floor");
}

#[test]
fn glass_cluster_outranks_larger_diffuse_objects() {
    let mut text = format!(
        "World.Name \"boulders\" World.Sphere <-5.5 3 3> 3 World.Sphere <5.5 3 3> 3\nWorld.Name \"beads\" {GLASS_SURFACE}"
    );
    for [x, y, z] in (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 3, index / 9 + 1]) {
        writeln!(text, "World.Sphere <{x} {y} {z}> 0.49").unwrap();
    }
    assert_eq!(Project::new(&text).measure_report().blame.objects[0].name, "beads");
}

#[test]
fn dense_tree_outranks_sparse_trees() {
    let format_tree = |name: &str, layer_count| {
        format!(
            "World.Group \"{name}\" {} World.End World.Name \"\"\n",
            format_alpha_cards("", layer_count, 2.0, 1.0)
        )
    };
    let instances =
        "World.Place \"sparse\" <-5 0 0> World.Place \"sparse\" <5 0 0> World.Place \"sparse\" <0 5 0>";
    let text = format!(
        "{}{}{instances} World.Place \"dense\" <0 0 0>",
        format_tree("sparse", 2),
        format_tree("dense", 40)
    );
    let report =
        Project::with_alpha_texture(&text, |x, y| if (x + y) % 9 == 0 { 255 } else { 0 }).measure_report();
    assert_eq!(report.blame.objects[0].name, "dense");
    let sparse = report.blame.objects.iter().find(|row| row.name == "sparse").unwrap();
    assert_eq!((sparse.copy_count, sparse.members.iter().map(|member| member.cost).sum()), (3, sparse.cost));
    assert!(sparse.members.iter().any(|member| member.name == "sparse at -5, 0, 0"));
}

/// Returns an OBJ object of 32 triangles with `transform` baked in. Each `twist` gives a different shape.
fn format_ribbon_obj(name: &str, transform: Affine3A, twist: f32) -> String {
    let mut text = format!("o {name}\n");
    for step in 0..34 {
        let point = Vec3::new((step % 2) as f32, (step / 2) as f32 / 8.0, (step as f32 * twist).sin() / 4.0);
        let [x, y, z] = transform.transform_point3(point).to_array();
        writeln!(text, "v {x} {y} {z}").unwrap();
    }
    text + &(0..32).map(|step| format!("f {} {} {}\n", step - 34, step - 33, step - 32)).collect::<String>()
}

#[test]
fn duplicate_meshes_are_grouped_into_one_row() {
    let build_transform = |x: f32, angle: f32, scale: f32| {
        Affine3A::from_translation(Vec3::X * x)
            * Affine3A::from_rotation_y(angle)
            * Affine3A::from_scale(Vec3::splat(scale))
    };
    let project = Project::new("");
    let groups = [
        ("Fern.001", build_transform(0.0, 0.0, 1.0), 0.2),
        ("Fern.002", build_transform(2.0, 0.4, 1.3), 0.2),
        ("Plant", build_transform(4.0, -0.3, 0.7), 0.2),
        ("Banner", build_transform(6.0, 0.0, 1.0), 0.9),
    ];
    project.write_file(
        "ferns.obj",
        &groups.map(|(name, transform, twist)| format_ribbon_obj(name, transform, twist)).concat(),
    );
    let report = measure_on_gpu(|meter| {
        Report::measure(meter, &project.load_subject("ferns.obj"), &Settings::new(SIZE))
    });
    let find_row = |name: &str| report.blame.objects.iter().find(|row| row.name == name).unwrap();
    let mut members: Vec<&str> = find_row("Fern").members.iter().map(|member| member.name.as_str()).collect();
    members.sort_unstable();
    assert_eq!(members, ["Fern.001", "Fern.002", "Plant"]);
    assert_eq!(find_row("Banner").copy_count, 1);
}

#[test]
fn unnamed_shapes_are_named_by_line_and_repeated_models_by_file() {
    let project = Project::new(
        "World.Name \"\" World.Sphere <-4 0 1> 1\nWorld.Sphere <4 0 1> 1\nWorld.Model \"fern.obj\" <0 0 0>\nWorld.Model \"fern.obj\" <2 0 0>",
    );
    project.write_file("fern.obj", &format_ribbon_obj("Fern", Affine3A::IDENTITY, 0.2));
    let report = project.run_for_json("cost scene.world --device cpu --no-advice");
    let find_row =
        |name: &str| report["objects"].as_array().unwrap().iter().find(|row| row["name"] == name).unwrap();
    assert_eq!([&find_row("Sphere:4")["line"], &find_row("Sphere:5")["line"]], [4, 5]);
    let mut lines = [0, 1].map(|member| find_row("fern.obj")["members"][member]["line"].as_u64().unwrap());
    lines.sort_unstable();
    assert_eq!(lines, [6, 7]);
}
