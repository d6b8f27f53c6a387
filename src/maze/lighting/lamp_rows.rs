//! Tracks whether a maze has a lamp, without scanning every cell after each edit.

use std::sync::Arc;

use crate::maze::{Block, Grid, Role};

#[derive(Default)]
pub(super) struct LampRows {
    /// By palette index, up to the last lamp.
    is_lamp: Vec<bool>,
    /// Each row that was scanned, and whether it has a lamp. An edit replaces a row's `Arc`.
    rows: Vec<(Arc<[u16]>, bool)>,
}

impl LampRows {
    /// Returns whether a cell of `grid` has a lamp. An exit's light is none, since every exit has one by default.
    pub(super) fn find_any_lamp(&mut self, grid: &Grid) -> bool {
        let mut is_lamp = Vec::from_iter(grid.palette.iter().map(|tile| {
            tile.light_color.is_some() && tile.role != Role::Exit && !matches!(tile.block, Block::Wall { .. })
        }));
        let Some(last_lamp_index) = is_lamp.iter().rposition(|&is_lamp| is_lamp) else { return false };
        is_lamp.truncate(last_lamp_index + 1);
        if is_lamp != self.is_lamp {
            *self = Self { is_lamp, rows: Vec::new() };
        }
        self.rows.resize_with(grid.rows.len(), Default::default);
        grid.rows.iter().zip(&mut self.rows).any(|(row, (scanned_row, has_lamp))| {
            if !Arc::ptr_eq(row, scanned_row) {
                *has_lamp = row.iter().any(|&index| self.is_lamp.get(usize::from(index)) == Some(&true));
                *scanned_row = row.clone();
            }
            *has_lamp
        })
    }
}
