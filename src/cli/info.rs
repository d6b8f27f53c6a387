//! `rayscope info`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{CliResult, print_warnings, write_stdout};
use crate::cost::format::sanitize_text;
use crate::formats::wad::{LoadedMap, WadOptions};
use crate::formats::{self, Diagnostic, Document};
use crate::maze::Maze;
use crate::render::ViewOptions;
use crate::scene::shape::ShapeRef;
use crate::scene::{Geometry, Scene, Topology, to_file_coordinates};

/// Validate a file and summarize its contents
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rayscope info tree.glb\n  rayscope info demo:maze --json")]
pub(super) struct InfoCommand {
    /// A scene, model, maze or WAD, or demo:NAME
    file: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    wad: WadOptions,
}

type Properties = Vec<(&'static str, Value)>;

impl InfoCommand {
    pub(super) fn run(self) -> CliResult {
        let mut loaded = formats::open_with_options(&self.file, &self.wad)?;
        let view = ViewOptions { wad: self.wad, ..ViewOptions::default() };
        loaded.warnings.extend(view.collect_warnings(&loaded));
        let mut properties = match &loaded.document {
            Document::Scene(scene) => collect_scene_properties(scene),
            Document::Maze(maze) => collect_maze_properties(maze),
        };
        properties.extend(loaded.doom.iter().flat_map(collect_wad_properties));
        if self.json {
            properties.push(("warnings", loaded.warnings.iter().map(Diagnostic::format_summary).collect()));
            return write_stdout(super::to_json(&Value::from_iter(properties))?);
        }
        print_warnings(loaded.warnings);
        properties.into_iter().try_for_each(|(key, value)| {
            let value_text = match value {
                Value::String(text) => sanitize_text(&text),
                Value::Array(elements) if elements.is_empty() => "none".into(),
                Value::Null => "none".into(),
                other => other.to_string().replace(',', ", "),
            };
            let label = match key {
                "lamps" => "lights".into(),
                "seconds" => "duration (s)".into(),
                _ => key.replace('_', " "),
            };
            write_stdout(format_args!("{label:<14} {value_text}\n"))
        })
    }
}

fn collect_scene_properties(scene: &Scene) -> Properties {
    let bounds = Some(scene.compute_tight_bounds()).filter(|bounds| !bounds.is_empty());
    let count_analytic_shapes = |geometry: &Geometry| {
        geometry
            .parts
            .iter()
            .filter(|part| !matches!(part.shape.form(), ShapeRef::Mesh(_) | ShapeRef::SweptSpheres(_)))
            .count()
    };
    let analytic_shape_counts: Vec<usize> =
        scene.geometries.iter().map(|geometry| count_analytic_shapes(geometry)).collect();
    vec![
        ("kind", json!("scene")),
        ("title", json!(scene.title)),
        ("triangles", json!(scene.triangle_count())),
        ("points", json!(scene.count_elements(Topology::Points))),
        ("line_segments", json!(scene.count_elements(Topology::Lines))),
        (
            "other_shapes",
            json!(
                scene
                    .instances
                    .iter()
                    .map(|instance| analytic_shape_counts[instance.geometry] as u64)
                    .sum::<u64>()
            ),
        ),
        ("instances", json!(scene.instances.len())),
        ("objects", json!(scene.objects.len())),
        ("materials", json!(scene.materials.len())),
        ("variants", scene.variants.iter().map(|variant| variant.name.as_str()).collect()),
        ("lamps", json!(scene.lamps.len())),
        ("cameras", scene.cameras.iter().map(|(name, _)| name.as_str()).collect()),
        ("animations", json!(scene.animation.list_clips())),
        ("seconds", json!(scene.animation.duration)),
        (
            "bounds",
            json!(bounds.map(|bounds| {
                [bounds.min, bounds.max].map(|corner| to_file_coordinates(corner, scene.origin))
            })),
        ),
    ]
}

fn collect_wad_properties(LoadedMap { wad, map }: &LoadedMap) -> Properties {
    vec![
        ("map", json!(map.name.as_str())),
        ("sectors", json!(map.sectors.len())),
        ("linedefs", json!(map.linedefs.len())),
        ("things", json!(map.things.len())),
        ("iwad", json!(wad.iwad_path().map(|path| path.to_string_lossy()))),
        ("maps", wad.map_names().iter().map(|name| name.as_str()).collect()),
    ]
}

fn collect_maze_properties(maze: &Maze) -> Properties {
    vec![
        ("kind", json!("maze")),
        ("title", json!(maze.title)),
        ("width", json!(maze.grid.width())),
        ("height", json!(maze.grid.height())),
        ("start", json!(maze.start.position.floor().as_ivec2())),
        ("shortest_path", json!(maze.find_shortest_path_length())),
    ]
}
