//! The ray tree of one pixel.

use glam::{IVec2, Vec3};
use serde::Serialize;

use super::blame::get_light_name;
use super::bvh::{VisitedNode, decode_node_visits};
use super::format::{format_count, format_percent, sanitize_text};
use super::{Backend, MeasureError, Meter, maze};
use crate::frame::{Costs, Metric, ProbedRay, RayKind, Settings};
use crate::maze::ColumnCamera;
use crate::render::Subject;
use crate::scene::Scene;

/// The color, cost and ray tree of one pixel.
#[derive(Clone, Debug, Serialize)]
pub struct Probe {
    /// The column and row, from the top left.
    pub pixel: [u32; 2],
    /// The pixel's 8-bit RGB value in the image.
    #[serde(rename = "colour")]
    pub color: [u8; 3],
    /// The pixel's value in the heatmap; `None` if the driver's loop limit prevented counting.
    pub cost: Option<u32>,
    /// The metric of all costs in the probe.
    pub metric: Metric,
    /// The renderer that counted the costs.
    #[serde(rename = "counted_by")]
    pub backend: Backend,
    /// Whether the depth limit terminated a ray.
    #[serde(rename = "cut_short")]
    pub is_depth_limited: bool,
    /// Parents precede their children. Each sample has its own primary ray.
    pub rays: Vec<RayRecord>,
    /// The maze cells traversed, excluding shadow rays.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<IVec2>,
}

/// One ray of a [`Probe`], with the names of what it hit.
#[derive(Clone, Debug, Serialize)]
pub struct RayRecord {
    /// `camera`, `reflected`, `refracted`, `scattered`, `continued` or `shadow`.
    #[serde(rename = "kind")]
    pub kind_name: &'static str,
    /// The index in [`Probe::rays`] of the ray whose hit spawned this one.
    pub parent: Option<usize>,
    /// The object that it hit, or that occluded a shadow ray.
    pub object: Option<String>,
    /// The material at that hit.
    pub material: Option<String>,
    /// The line of the scene file that defines `object`.
    pub line: Option<usize>,
    /// The largest channel of the path throughput.
    pub weight: f32,
    /// The cost of this ray alone, excluding its children.
    pub cost: u32,
    /// The recursion depth; 1 for a primary ray.
    pub depth: u32,
    /// The target of a shadow ray.
    #[serde(rename = "lamp")]
    pub light: Option<String>,
    /// The largest channel of a shadow ray's transmittance.
    #[serde(rename = "passed")]
    pub transmittance: Option<f32>,
    /// In world space. A continued ray starts at its parent's hit.
    pub origin: Vec3,
    /// In world space.
    pub direction: Vec3,
    /// The distance to the hit or light; `None` for a miss.
    pub length: Option<f32>,
    /// One entry per BVH node visit, in order. The CPU reference records none.
    pub nodes: Vec<VisitedNode>,
    #[serde(skip)]
    pub(crate) kind: RayKind,
}

impl Probe {
    /// Renders only `pixel`, which must be inside `settings.size`. One pixel has no [`Metric::Divergence`], so for
    /// that metric it counts the node visits, or in a maze the grid steps, that cause it.
    pub fn measure(
        meter: &mut Meter,
        subject: &Subject,
        settings: &Settings,
        pixel: [u32; 2],
    ) -> Result<Self, MeasureError> {
        let metric = match settings.metric.unwrap_or_default() {
            Metric::Divergence => match subject {
                Subject::Traced { scene, .. } if scene.grid.is_none() => Metric::Nodes,
                _ => Metric::Steps,
            },
            metric => metric,
        };
        let settings = Settings { metric: Some(metric), probe_pixel: Some(pixel), ..*settings };
        let frame = meter.render("Probing", subject, &settings)?;
        let mut cells = Vec::new();
        let mut rays = match &subject.to_rendered(settings.integrator) {
            Subject::Traced { scene, .. } => {
                for ray in frame.probed_rays.iter().filter(|ray| !matches!(ray.kind, RayKind::Shadow { .. }))
                {
                    let t_start = find_start_distance(ray, &frame.probed_rays);
                    cells.extend(
                        scene.grid.iter().flat_map(|grid| maze::find_traversed_cells(grid, ray, t_start)),
                    );
                }
                build_ray_records(scene, &frame.probed_rays)
            }
            Subject::Raycast { maze, pose, fov } => {
                let mut rays = Vec::new();
                for camera in
                    (0..settings.samples).map(|sample| ColumnCamera::new(*pose, *fov, &settings, sample))
                {
                    maze::probe_sample(maze, &camera, pixel, &metric.weights(), &mut rays, &mut cells);
                }
                build_ray_records(&maze::build_naming_scene(maze), &rays)
            }
        };
        cells.dedup();
        if let Some(bvh) = meter.renderer.get_packed_bvh(subject, &settings)? {
            for (ray_index, node) in decode_node_visits(&bvh, &frame.probed_node_visits) {
                if let Some(ray) = rays.get_mut(ray_index) {
                    ray.nodes.push(node);
                }
            }
        }
        let [red, green, blue, _] = frame.picture[pixel.into()].0;
        let index = pixel[1] as usize * settings.size[0] as usize + pixel[0] as usize;
        let costs = frame.costs.as_ref().expect("settings.metric is set");
        Ok(Self {
            pixel,
            color: [red, green, blue],
            cost: Some(costs.values[index]).filter(|&cost| cost != Costs::COST_UNKNOWN),
            metric,
            backend: Backend::from_frame(meter.renderer, &frame),
            is_depth_limited: costs.depth_limited[index],
            rays,
            cells,
        })
    }

    /// For example `412 units in 7 rays`.
    pub(crate) fn format_summary(&self) -> String {
        let cost = self.cost.map_or("unknown".into(), |cost| format_count(cost, self.metric.unit()));
        let depth_limit_suffix = if self.is_depth_limited { ", terminated by the depth limit" } else { "" };
        format!("{cost} in {}{depth_limit_suffix}", format_count(self.rays.len() as u64, "ray"))
    }

    /// Returns `(index, indent)` for each ray in display order: a ray, its shadow rays, its other children,
    /// and then its continuation at the same indent.
    pub(crate) fn flatten_ray_tree(&self) -> Vec<(usize, usize)> {
        let (mut children, mut stack) = (vec![Vec::new(); self.rays.len()], Vec::new());
        for (index, ray) in self.rays.iter().enumerate().rev() {
            match ray.parent.filter(|&parent| parent < index) {
                Some(parent) => children[parent].push(index),
                None => stack.push((index, 0)),
            }
        }
        let mut rows = Vec::new();
        while let Some((index, indent)) = stack.pop() {
            rows.push((index, indent));
            let is_continuation = |child: usize| self.rays[child].kind == RayKind::Continued;
            children[index].sort_by_key(|&child| (!is_continuation(child), self.rays[child].light.is_some()));
            stack.extend(
                children[index].iter().map(|&child| (child, indent + usize::from(!is_continuation(child)))),
            );
        }
        rows
    }
}

/// A continued ray keeps its parent's origin, so it starts at the parent's `length`.
fn find_start_distance(ray: &ProbedRay, rays: &[ProbedRay]) -> f32 {
    let parent = ray.parent.filter(|_| ray.kind == RayKind::Continued).and_then(|parent| rays.get(parent));
    parent.map_or(0.0, |parent| parent.length)
}

fn build_ray_records(scene: &Scene, rays: &[ProbedRay]) -> Vec<RayRecord> {
    rays.iter().map(|ray| RayRecord::new(scene, ray, find_start_distance(ray, rays))).collect()
}

impl RayRecord {
    fn new(scene: &Scene, ray: &ProbedRay, t_start: f32) -> Self {
        let object = ray.hit.and_then(|hit| scene.objects.get(hit.object?));
        let material = ray.hit.and_then(|hit| scene.materials.get(hit.material?));
        let (kind_name, shadow) = match ray.kind {
            RayKind::Camera => ("camera", None),
            RayKind::Reflected => ("reflected", None),
            RayKind::Refracted => ("refracted", None),
            RayKind::Scattered => ("scattered", None),
            RayKind::Continued => ("continued", None),
            RayKind::Shadow { light_index, transmittance } => ("shadow", Some((light_index, transmittance))),
        };
        Self {
            kind_name,
            parent: ray.parent,
            object: object.map(|object| object.name.clone()),
            material: material.map(|material| material.name.clone()),
            line: object.and_then(|object| object.line),
            weight: ray.throughput.max_element(),
            cost: ray.cost,
            depth: ray.depth,
            light: shadow
                .map(|(light, _)| light.map_or("the open sky", |index| get_light_name(scene, index)).into()),
            transmittance: shadow.map(|(_, transmittance)| transmittance.max_element()),
            origin: ray.origin + ray.direction * t_start,
            direction: ray.direction,
            length: Some(ray.length - t_start).filter(|length| length.is_finite()),
            nodes: Vec::new(),
            kind: ray.kind,
        }
    }

    /// The display name of the ray's kind. `kind_name` is fixed by the JSON format.
    pub(crate) fn kind_label(&self) -> &'static str {
        if self.kind == RayKind::Camera { "primary" } else { self.kind_name }
    }

    /// For example `hit Ball (Glass)`.
    pub(crate) fn format_outcome(&self) -> String {
        let hit_name = self.object.as_ref().map(|object| match &self.material {
            Some(material) if material != object => format!("{object} ({material})"),
            _ => object.clone(),
        });
        sanitize_text(&match (self.light.as_ref().zip(self.transmittance), hit_name) {
            (None, Some(hit_name)) => format!("hit {hit_name}"),
            (None, None) => "miss".into(),
            (Some((light, _)), Some(hit_name)) => format!("to {light}, occluded by {hit_name}"),
            (Some((light, 0.0)), None) => format!("to {light}, occluded"),
            (Some((light, 1.0)), None) => format!("to {light}, unoccluded"),
            (Some((light, transmittance)), None) => {
                format!("to {light}, transmittance {}", format_percent(transmittance.into()))
            }
        })
    }
}
