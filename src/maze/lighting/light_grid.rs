//! The raycaster's light grid: precomputed light for a window of cells around the eye.
//!
//! The window scrolls through a fixed array, so time and memory are independent of the maze's size. Only the cells
//! that enter the window, or that are near an edit or a moving door, are computed again.

use std::sync::{Arc, Weak};

use glam::{IVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::bake::{DEPENDENCY_RADIUS, bake_cell};
use super::cell_light::CellLight;
use super::lamp_rows::LampRows;
use super::surroundings::Surroundings;
use super::{AMBIENT, TORCH_COLOR, compute_point_light_response};
use crate::gpu_layout::shared_constants;
use crate::maze::{CellRect, Maze};

shared_constants! {
    WINDOW_CONSTANTS: u32 {
        /// In cells. A power of two.
        WINDOW_SIZE = 64,
        /// Between these distances from the window's center, in cells, the samples fade to their mean.
        FADE_START = 24,
        FADE_END = WINDOW_SIZE / 2 - 1,
    }
}

const SLOT_COUNT: usize = (WINDOW_SIZE * WINDOW_SIZE) as usize;

#[derive(Clone, Copy)]
pub(crate) enum Orientation {
    Floor,
    Ceiling,
    Vertical,
}

pub(crate) struct LightGrid {
    /// Indexed by the cell's coordinates modulo [`WINDOW_SIZE`]. A cell that is computed again gets a new `Arc`.
    pub slots: Vec<Arc<CellLight>>,
    /// The sum and the count of each slot's samples, by [`Orientation`].
    slot_sums: Vec<[Vec4; 3]>,
    /// The mean of the window's samples, by [`Orientation`]. It lights everything beyond the window.
    pub mean_light: [Vec3; 3],
    /// The eye, moved inward until the cells within [`FADE_START`] are in the maze or cover it.
    pub center: Vec2,
    /// The inputs of `slots`: the window and a margin of [`DEPENDENCY_RADIUS`].
    surroundings: Option<Surroundings>,
    /// The maze that `surroundings` was read from.
    maze: Weak<Maze>,
}

/// One renderer's light grid, which follows the mazes and poses that it renders.
#[derive(Default)]
pub(crate) struct LightGridCache {
    lamp_rows: LampRows,
    light_grid: Option<LightGrid>,
}

impl LightGridCache {
    /// Returns `None` if `maze` has no lamp, and is therefore drawn unlit.
    pub(crate) fn update_for_view(&mut self, maze: &Arc<Maze>, eye: Vec2) -> Option<&LightGrid> {
        if !self.lamp_rows.find_any_lamp(&maze.grid) {
            return None;
        }
        let light_grid = self.light_grid.get_or_insert_with(LightGrid::new);
        light_grid.update_window(maze, eye);
        Some(light_grid)
    }
}

impl LightGrid {
    fn new() -> Self {
        Self {
            slots: std::iter::repeat_n(Arc::new(CellLight::UNLIT), SLOT_COUNT).collect(),
            slot_sums: vec![Default::default(); SLOT_COUNT],
            mean_light: Default::default(),
            center: Vec2::ZERO,
            surroundings: None,
            maze: Weak::new(),
        }
    }

    /// The samples are those of another cell if `cell` is outside the window, where they have no weight.
    pub(crate) fn get_cell(&self, cell: IVec2) -> &CellLight {
        &self.slots[compute_slot_index(cell)]
    }

    /// Returns the light, from 0 to 1, at `offset` from `eye`: `sampled_light` faded by distance, plus the torch.
    pub(crate) fn complete_light(
        &self,
        sampled_light: Vec3,
        orientation: Orientation,
        eye: Vec2,
        offset: Vec3,
        normal: Vec3,
    ) -> Vec3 {
        let distance = (eye - self.center + offset.truncate()).abs().max_element();
        let fade = ((distance - FADE_START as f32) / (FADE_END - FADE_START) as f32).clamp(0.0, 1.0);
        let torch_light = TORCH_COLOR * compute_point_light_response(-offset, normal);
        (sampled_light.lerp(self.mean_light[orientation as usize], fade) + torch_light).min(Vec3::ONE)
    }

    fn update_window(&mut self, maze: &Arc<Maze>, eye: Vec2) {
        let size = maze.grid.size();
        let margin = (size.as_vec2() / 2.0).min(Vec2::splat(FADE_START as f32));
        self.center = eye.clamp(margin, size.as_vec2() - margin);
        let min = self.center.as_ivec2() - WINDOW_SIZE as i32 / 2;
        let window = CellRect { min, max: min + WINDOW_SIZE as i32 - 1 }.intersect(CellRect::from_size(size));
        let rect = window.inflate(DEPENDENCY_RADIUS);
        let previous_rect = self.surroundings.as_ref().map(|previous| previous.rect);
        if previous_rect == Some(rect) && self.maze.as_ptr() == Arc::as_ptr(maze) {
            return;
        }
        let surroundings = Surroundings::new(maze, rect);
        let bake_slot = |cell| {
            let light = bake_cell(&surroundings, cell);
            (
                compute_slot_index(cell),
                sum_samples(&light, surroundings.get_cell(cell).is_wall),
                Arc::new(light),
            )
        };
        let stale_cells = find_stale_cells(self.surroundings.as_ref(), &surroundings);
        for (index, sums, light) in stale_cells.into_par_iter().map(bake_slot).collect::<Vec<_>>() {
            (self.slot_sums[index], self.slots[index]) = (sums, light);
        }
        let mut totals = [Vec4::ZERO; 3];
        for cell in window.cells() {
            totals
                .iter_mut()
                .zip(self.slot_sums[compute_slot_index(cell)])
                .for_each(|(total, sum)| *total += sum);
        }
        self.mean_light = totals.map(|total| (total.truncate() / total.w.max(1.0)).max(AMBIENT));
        (self.surroundings, self.maze) = (Some(surroundings), Arc::downgrade(maze));
    }
}

fn compute_slot_index(cell: IVec2) -> usize {
    let wrapped = cell.as_uvec2() % WINDOW_SIZE;
    (wrapped.y * WINDOW_SIZE + wrapped.x) as usize
}

/// Returns the cells of the `current` window whose light was not computed from the same inputs for `previous`.
fn find_stale_cells(previous: Option<&Surroundings>, current: &Surroundings) -> Vec<IVec2> {
    let window = current.rect.inflate(-DEPENDENCY_RADIUS);
    let Some(previous) = previous.filter(|previous| previous.sun_color == current.sun_color) else {
        return window.cells().collect();
    };
    let mut is_near_change = vec![false; SLOT_COUNT];
    for cell in current.rect.intersect(previous.rect).cells() {
        if previous.get_cell(cell) != current.get_cell(cell) {
            let dependents = CellRect::from_corners(cell, cell).inflate(DEPENDENCY_RADIUS).intersect(window);
            dependents.cells().for_each(|cell| is_near_change[compute_slot_index(cell)] = true);
        }
    }
    let previous_window = previous.rect.inflate(-DEPENDENCY_RADIUS);
    window
        .cells()
        .filter(|&cell| !previous_window.contains(cell) || is_near_change[compute_slot_index(cell)])
        .collect()
}

/// Skips the samples that cannot be seen from an open cell.
fn sum_samples(light: &CellLight, is_wall: bool) -> [Vec4; 3] {
    let starts = [CellLight::compute_plane_index(true, 0, 0), CellLight::compute_face_index(0, 0, 0)];
    [0..starts[0], starts[0]..starts[1], starts[1]..light.samples.len()].map(|indices| {
        indices
            .filter(|&index| light.samples[index] != 0 && (!is_wall || index >= starts[1]))
            .map(|index| light.get_sample(index).extend(1.0))
            .sum()
    })
}
