//! The map overlay: linedefs, keys, exits and the BSP.

use egui::{Align2, Color32, FontId, Painter, Rect, Stroke, vec2};
use glam::{DVec2, Vec2};

use crate::doom::{BspChild, Game, Linedef, Map, Node, Side, Viewpoint};
use crate::viewer::first_person::hud::{self, EXIT_COLOR, get_key_color};
use crate::viewer::first_person::map_overlay::{MapPreferences, MapTransform};
use crate::viewer::theme;

/// In points per map unit.
const MINIMAP_SCALE: f32 = 0.125;
const MAX_LARGE_MAP_SCALE: f32 = 0.5;
/// The space around the linedefs, in map units.
const BOUNDS_MARGIN: f64 = 48.0;
const WALL_COLOR: Color32 = Color32::from_gray(205);
const STEP_COLOR: Color32 = Color32::from_gray(95);
const DOOR_COLOR: Color32 = Color32::from_rgb(226, 176, 110);
const PARTITION_COLOR: Color32 = Color32::from_rgb(44, 70, 104);
/// The ends of the gradient along the BSP path.
const ROOT_COLOR: Color32 = Color32::from_rgb(90, 200, 255);
const LEAF_COLOR: Color32 = Color32::from_rgb(255, 110, 200);

/// Draws in map coordinates, in which +y is north.
struct MapPainter {
    painter: Painter,
    transform: MapTransform,
}

/// A map's bounds, and each BSP node's partition line, clipped to the node's cell.
pub(super) struct Automap {
    bounds: [DVec2; 2],
    partitions: Vec<Option<[DVec2; 2]>>,
}

fn flip_y(point: DVec2) -> Vec2 {
    point.with_y(-point.y).as_vec2()
}

impl MapPainter {
    fn to_screen(&self, point: DVec2) -> egui::Pos2 {
        self.transform.world_to_screen(flip_y(point))
    }

    fn draw_line(&self, endpoints: [DVec2; 2], width: f32, color: Color32) {
        let [start, end] = endpoints.map(|point| self.to_screen(point));
        if self.transform.rect.intersects(Rect::from_two_pos(start, end)) {
            self.painter.line_segment([start, end], Stroke::new(width, color));
        }
    }
}

impl Automap {
    pub(super) fn new(map: &Map) -> Self {
        let points = || map.linedefs.iter().flat_map(|linedef| map.get_endpoints(linedef));
        let min = points().reduce(DVec2::min).unwrap_or_default() - BOUNDS_MARGIN;
        let max = points().reduce(DVec2::max).unwrap_or_default() + BOUNDS_MARGIN;
        let mut partitions = vec![None; map.nodes.len()];
        let mut stack = vec![(map.bsp_root(), vec![min, min.with_x(max.x), max, min.with_y(max.y)])];
        while let Some((child, cell)) = stack.pop() {
            let BspChild::Node(index) = child else { continue };
            let (cells, partition) = split_cell(&cell, &map.nodes[index]);
            partitions[index] = partition;
            stack.extend(map.nodes[index].children.into_iter().zip(cells));
        }
        Self { bounds: [min, max], partitions }
    }

    pub(super) fn draw_overlay(
        &self,
        painter: &Painter,
        canvas_rect: Rect,
        (game, viewpoint): (&Game, Viewpoint),
        preferences: MapPreferences,
        is_bsp_visible: bool,
    ) {
        let position = viewpoint.eye.truncate();
        let transform = self.compute_transform(canvas_rect, position, preferences);
        let map_painter = &MapPainter { painter: transform.draw_background(painter), transform };
        if is_bsp_visible {
            self.partitions
                .iter()
                .flatten()
                .for_each(|&line| map_painter.draw_line(line, 1.0, PARTITION_COLOR));
        }
        draw_linedefs(map_painter, game);
        draw_keys(map_painter, game);
        if is_bsp_visible {
            self.draw_bsp_path(map_painter, game.map(), position);
        }
        transform.draw_arrow(
            &map_painter.painter,
            flip_y(position),
            -viewpoint.heading as f32,
            Color32::WHITE,
        );
    }

    /// The large map shows all linedefs, and the minimap follows the player.
    fn compute_transform(
        &self,
        canvas_rect: Rect,
        position: DVec2,
        preferences: MapPreferences,
    ) -> MapTransform {
        let [a, b] = self.bounds.map(flip_y);
        let size = egui::Vec2::from((b - a).abs().to_array());
        let scale = match preferences.is_large {
            true => (preferences.compute_max_size(canvas_rect) / size).min_elem().min(MAX_LARGE_MAP_SCALE),
            false => MINIMAP_SCALE,
        };
        let rect = preferences.compute_rect(canvas_rect, size * scale);
        MapTransform { rect, center: flip_y(position), scale }.clamp_to_bounds(a.min(b), a.max(b))
    }

    /// Draws the partition of each node from the root to `position`, with its depth.
    fn draw_bsp_path(&self, map_painter: &MapPainter, map: &Map, position: DVec2) {
        let MapPainter { painter, transform } = map_painter;
        let depth_count = map.find_bsp_path(position).count() - 1;
        for (depth, child) in map.find_bsp_path(position).enumerate() {
            let BspChild::Node(index) = child else { continue };
            let Some(line) = self.partitions[index] else { continue };
            let color = ROOT_COLOR.lerp_to_gamma(LEAF_COLOR, depth as f32 / depth_count as f32);
            map_painter.draw_line(line, 2.0, color);
            let [start, end] = line.map(|point| map_painter.to_screen(point));
            if start.distance(end) > 40.0 {
                let label_position = start.lerp(end, 0.5) + (end - start).normalized().rot90() * 9.0;
                painter.text(label_position, Align2::CENTER_CENTER, depth, FontId::monospace(12.0), color);
            }
        }
        let text = format!("Subsector {}, depth {depth_count}", map.find_subsector(position));
        hud::draw_corner_label(painter, transform.rect, Align2::LEFT_BOTTOM, text, theme::TEXT);
    }
}

/// Splits the convex polygon `cell` into the parts in front of and behind the partition of `node`. Also returns the
/// edge that they share.
fn split_cell(cell: &[DVec2], node: &Node) -> ([Vec<DVec2>; 2], Option<[DVec2; 2]>) {
    let (mut parts, mut crossings) = ([Vec::new(), Vec::new()], Vec::new());
    for (&start, &end) in cell.iter().zip(cell.iter().cycle().skip(1)) {
        let [a, b] = [start, end].map(|point| node.direction.perp_dot(point - node.origin));
        parts[usize::from(a > 0.0)].push(start);
        if (a > 0.0) != (b > 0.0) {
            let crossing = start.lerp(end, a / (a - b));
            parts.iter_mut().chain([&mut crossings]).for_each(|points| points.push(crossing));
        }
    }
    (parts, crossings.first_chunk().copied())
}

fn draw_linedefs(map_painter: &MapPainter, game: &Game) {
    let map = game.map();
    let mut highlighted_lines = Vec::new();
    for (index, linedef) in map.linedefs.iter().enumerate() {
        let endpoints = map.get_endpoints(linedef);
        let sectors =
            [Side::Front, Side::Back].map(|side| Some(&game.state().sectors[map.get_sector(linedef, side)?]));
        match (game.get_lock(index), sectors) {
            (Some(key), _) => highlighted_lines.push((endpoints, get_key_color(key))),
            _ if game.is_exit(index) => highlighted_lines.push((endpoints, EXIT_COLOR)),
            _ if linedef.has_flag(Linedef::HIDDEN) => {}
            (_, [Some(front), Some(back)]) if !linedef.has_flag(Linedef::SECRET) => {
                if front.floor_height != back.floor_height {
                    map_painter.draw_line(endpoints, 1.0, STEP_COLOR);
                } else if [front, back].iter().any(|sector| sector.ceiling_height <= sector.floor_height) {
                    map_painter.draw_line(endpoints, 1.0, DOOR_COLOR);
                }
            }
            _ => map_painter.draw_line(endpoints, 1.0, WALL_COLOR),
        }
    }
    highlighted_lines.into_iter().for_each(|(endpoints, color)| map_painter.draw_line(endpoints, 3.0, color));
}

fn draw_keys(map_painter: &MapPainter, game: &Game) {
    for (index, thing, thing_type) in game.map().visible_things() {
        if let Some(key) = thing_type.key.filter(|_| !game.state().removed_things.contains(&index)) {
            let rect = Rect::from_center_size(map_painter.to_screen(thing.position), vec2(16.0, 16.0));
            hud::draw_key(&map_painter.painter, rect, get_key_color(key));
        }
    }
}
