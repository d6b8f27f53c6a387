//! BVH statistics, the nodes that probed rays visit, and the advice for planted problems.

use std::sync::Arc;

use rayscope::cost::{BvhProblem, BvhReport, OptimizationReport, Probe, Report, TreeKind};
use rayscope::frame::{ImageDifference, Metric, Settings};
use rayscope::glam::{Affine3A, Vec3};
use rayscope::optimize::{Optimization, apply_optimizations};
use rayscope::render::{DeviceChoice, Renderer, Subject};
use rayscope::scene::{Bounds, Geometry, Instance, Mesh, Part};

use crate::bvh_fixtures::*;
use crate::{Project, SIZE, measure_on_gpu};

fn measure_bvh(subject: &Subject) -> BvhReport {
    measure_on_gpu(|meter| BvhReport::measure(meter, subject, &Settings::new(SIZE))).unwrap()
}

fn measure_advice(subject: &Subject) -> OptimizationReport {
    let settings = Settings::new(SIZE);
    measure_on_gpu(|meter| {
        let report = Report::measure(meter, subject, &settings)?;
        OptimizationReport::measure(meter, subject, &settings, &report)
    })
}

#[track_caller]
fn assert_ranks_first(project: &Project, name: &str, problem: BvhProblem) {
    let subject = project.load_subject("scene.world");
    let rows = measure_bvh(&subject).objects;
    assert_eq!((rows[0].name.as_str(), rows[0].problem), (name, Some(problem)), "{rows:#?}");
    assert!(rows[1..].iter().all(|row| row.problem.is_none()), "{rows:#?}");
    let report = measure_advice(&subject);
    let advice = report.advice.first().unwrap_or_else(|| panic!("no advice in {report:#?}"));
    let expected_kind = if problem == BvhProblem::ThinPrimitives { "split-thin" } else { "merge-instances" };
    assert_eq!((advice.optimization, advice.name.as_deref()), (expected_kind, Some(name)), "{report:#?}");
    assert!(advice.saved_fraction > 0.1, "{advice:?}");
    assert!(advice.changed_pixel_fraction < 0.002, "{advice:?}");
}

#[test]
fn thin_mesh_ranks_first_in_table_and_advice() {
    for (name, triangles) in build_thin_meshes() {
        let mut meshes = build_plain_meshes();
        meshes.insert(1, (name, triangles));
        assert_ranks_first(&Project::new(&format_world(&meshes)), name, BvhProblem::ThinPrimitives);
    }
}

#[test]
fn thin_mesh_of_model_file_ranks_first_in_table() {
    let project = Project::new("");
    for (name, triangles) in build_thin_meshes() {
        let mut meshes = build_plain_meshes();
        meshes.insert(1, (name, triangles));
        let nodes = meshes.iter().enumerate().map(|(index, (name, _))| (name.to_string(), index, Vec3::ZERO));
        write_gltf(&project, &meshes, &Vec::from_iter(nodes));
        project.write_file("model.obj", &format_obj(&meshes));
        for file in ["model.gltf", "model.obj"] {
            let rows = measure_bvh(&project.load_subject(file)).objects;
            let problems =
                Vec::from_iter(rows.iter().filter_map(|row| Some((row.name.as_str(), row.problem?))));
            assert_eq!(problems, [(name, BvhProblem::ThinPrimitives)], "{file}");
            assert_eq!(rows[0].name, name, "{file}");
        }
    }
}

#[test]
fn analytic_cables_rank_first() {
    let format_cable = |[a, b]: [Vec3; 2]| {
        format!("World.Cylinder <{} {} {}> <{} {} {}> 0.03\n", a.x, a.y, a.z, b.x, b.y, b.z)
    };
    let cables: String = generate_diagonals(60).into_iter().map(format_cable).collect();
    let project = Project::new(&format!("World.Name \"cables\"\n{cables}"));
    assert_ranks_first(&project, "cables", BvhProblem::ThinPrimitives);
}

#[test]
fn pile_ranks_first_in_table_and_advice() {
    let [pile, scattered] = generate_instance_positions();
    let instances = format_instances("scattered", &scattered, 0.5) + &format_instances("pile", &pile, 2.0);
    let project = Project::new(&(format_rock_group() + &instances));
    assert_ranks_first(&project, "pile", BvhProblem::OverlappingInstances);
}

#[test]
fn pile_of_shared_mesh_has_own_row() {
    let (project, [pile, scattered]) = (Project::new(""), generate_instance_positions());
    let named_positions = scattered.iter().map(|position| ("loose", position));
    let named_positions = named_positions.chain(pile.iter().map(|position| ("heap", position)));
    let nodes =
        named_positions.zip(0..).map(|((name, &position), index)| (format!("{name}.{index}"), 0, position));
    write_gltf(&project, &[("rock", build_ball(Vec3::ZERO, 6))], &Vec::from_iter(nodes));
    let rows = measure_bvh(&project.load_subject("model.gltf")).objects;
    let summaries =
        Vec::from_iter(rows.iter().map(|row| (row.name.as_str(), row.instance_count, row.problem)));
    assert_eq!(summaries, [("heap", 24, Some(BvhProblem::OverlappingInstances)), ("loose", 24, None)]);
}

#[test]
fn plain_scene_gets_no_bvh_advice() {
    let instances = format_instances("scattered", &generate_instance_positions()[1], 1.0);
    let text = format_world(&build_plain_meshes()) + &format_rock_group() + &instances;
    let subject = Project::new(&text).load_subject("scene.world");
    assert!(measure_bvh(&subject).objects.iter().all(|row| row.problem.is_none()));
    let report = measure_advice(&subject);
    let mut kinds = report.advice.iter().chain(&report.rejected).map(|advice| advice.optimization);
    assert!(!kinds.any(|kind| ["split-thin", "merge-instances"].contains(&kind)), "{report:#?}");
}

#[test]
fn merging_and_splitting_keep_the_reference_image() {
    let group = "World.Group \"parts\" World.Box <0 0 0> <1 2 1> World.Sphere <2 0 1> 0.8 World.Polygon <0 0 2> <2 0 3> <0 2 2> \
        World.Cone <-3 -3 0> 0.1 <3 3 5> 0.05 World.Cylinder <-3 3 0> <3 -3 5> 0.08 World.End";
    let placements = "World.Place \"parts\" <0 0 0> 1 30 World.Place \"parts\" <1 1 0> 1.5 200 \
        World.Scale <-1 1 1> World.Place \"parts\" <3 0 0> 0.7 80";
    let subject =
        Project::new(&format!("{group} World.Name \"copies\" {placements}")).load_subject("scene.world");
    let Subject::Traced { scene, .. } = &subject else { panic!("expected a scene") };
    let objects = || (1..scene.objects.len()).collect();
    let region = Bounds::from_center_half_size(Vec3::ZERO, Vec3::splat(9.0));
    let (renderer, settings) = (&mut Renderer::new(&DeviceChoice::Cpu.into()).unwrap(), Settings::new(SIZE));
    let expected = renderer.render(&subject, &settings).unwrap().picture;
    for (optimization, expected_instance_count) in [
        (Optimization::MergeInstances { objects: objects(), region }, 2),
        (Optimization::SplitThinPrimitives { objects: objects(), max_length: 1.0 }, 4),
    ] {
        let (edited, _) = apply_optimizations(std::slice::from_ref(&optimization), &subject, &settings);
        let difference =
            ImageDifference::from_images(&expected, &renderer.render(&edited, &settings).unwrap().picture);
        assert_eq!(difference.outlier_fraction, 0.0, "{optimization:?}");
        let Subject::Traced { scene: edited, .. } = &edited else { panic!("expected a scene") };
        let has_parts = |instance: &&Instance| !edited.geometries[instance.geometry].parts.is_empty();
        assert_eq!(edited.instances.iter().filter(has_parts).count(), expected_instance_count);
        assert_eq!(edited.instances.len(), scene.instances.len());
    }
}

#[test]
fn statistics_match_closed_forms() {
    let mut scene = Project::new("").load_subject("scene.world");
    let Subject::Traced { scene: edited, .. } = &mut scene else { panic!("expected a scene") };
    let edited = Arc::make_mut(edited);
    // Each of the six faces of a cube is a leaf with a third of its area, and all are children of the root.
    let mut cube = Mesh::default();
    cube.positions.extend((0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| f32::from(bits & bit != 0)))));
    let faces = [[0, 4, 6, 2], [1, 3, 7, 5], [0, 1, 5, 4], [2, 6, 7, 3], [0, 2, 3, 1], [4, 5, 7, 6]];
    faces.iter().for_each(|face| cube.add_polygon(face));
    let part = Part { shape: cube.into(), material: 0, object: 0 };
    edited.geometries = vec![Arc::new(Geometry { parts: vec![part] })];
    // Five cubes coincide, and two others share half of their volume.
    let [stack, pair] = ["stack", "pair"].map(|name| Some(edited.add_object(name, Some(1))));
    let placements = [(stack, 0.0); 5].into_iter().chain([(pair, 1.2), (pair, 1.7)]);
    edited.instances = Vec::from_iter(placements.map(|(object, x)| Instance {
        geometry: 0,
        world_from_object: Affine3A::from_translation(Vec3::X * x),
        object,
    }));
    let report = measure_bvh(&scene);
    assert_eq!((report.tlas_depth, report.blas_depth, report.node_count), (1, 1, 2));
    assert_eq!(report.objects.len(), 2);
    for (row, (name, overlap)) in report.objects.iter().zip([("stack", 4.0), ("pair", 0.5)]) {
        // A node has 80 bytes, and a primitive 64.
        assert_eq!(
            (row.name.as_str(), row.depth, row.leaf_count, row.memory_bytes),
            (name, 1, 6, 80 + 6 * 64)
        );
        // Boxes are quantized to 8 bits.
        assert!((row.overlap - overlap).abs() < 0.03, "{row:?}");
        assert!((row.sah_node_visits - 1.0).abs() < 1e-6, "{row:?}");
        assert!((row.sah_primitive_tests - 2.0).abs() < 0.1, "{row:?}");
    }
}

#[test]
fn probe_lists_one_node_per_visit_and_each_is_on_its_ray() {
    let [pile, scattered] = generate_instance_positions();
    let instances = format_instances("scattered", &scattered, 1.0) + &format_instances("pile", &pile, 2.0);
    let subject = Project::new(&(format_rock_group() + &instances)).load_subject("scene.world");
    let settings = Settings { metric: Some(Metric::Nodes), samples: 2, ..Settings::new(SIZE) };
    let mut trees = Vec::new();
    for pixel in [[32, 18], [10, 30], [50, 5]] {
        for ray in measure_on_gpu(|meter| Probe::measure(meter, &subject, &settings, pixel)).rays {
            assert_eq!(ray.nodes.len(), ray.cost as usize);
            assert_eq!((ray.nodes[0].tree, ray.nodes[0].level), (TreeKind::Tlas, 0));
            // A root is visited without a test of its own box.
            for node in ray.nodes.iter().filter(|node| node.level > 0) {
                let [a, b] =
                    [node.min - 1e-3, node.max + 1e-3].map(|corner| (corner - ray.origin) / ray.direction);
                assert!(a.min(b).max_element().max(0.0) <= a.max(b).min_element(), "{node:?}");
                trees.push(node.tree);
            }
        }
    }
    assert!([TreeKind::Tlas, TreeKind::Blas].iter().all(|tree| trees.contains(tree)));
}

#[test]
fn cost_command_prints_bvh_table_only_for_kernels() {
    let project = Project::new(&format_world(&build_thin_meshes()[..1]));
    let text = project.run_for_stdout("cost scene.world --no-advice");
    let first_row = text.lines().skip_while(|line| !line.starts_with("BVH")).nth(1).unwrap();
    assert!(first_row.starts_with("  slivers"), "{text}");
    assert!(first_row.ends_with("long thin primitives"), "{text}");
    assert!(project.run_for_json("cost scene.world --no-advice --device cpu")["bvh"].is_null());
}
