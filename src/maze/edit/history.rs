//! Undo and redo, using snapshots that share their unchanged rows.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use super::has_shared_rows;
use crate::maze::Maze;

/// The oldest snapshots are evicted when the undo stack exceeds this size.
const MAX_BYTES: usize = 512 << 20;

#[derive(Clone, Debug)]
pub(crate) struct History {
    current: Arc<Maze>,
    /// Oldest first, each with the number of bytes that it does not share with the next snapshot.
    undo_stack: VecDeque<(Arc<Maze>, usize)>,
    redo_stack: Vec<Arc<Maze>>,
    /// Whether the next change is merged into the last undo step.
    is_in_stroke: bool,
}

impl History {
    pub(crate) fn new(maze: Arc<Maze>) -> Self {
        Self { current: maze, undo_stack: VecDeque::new(), redo_stack: Vec::new(), is_in_stroke: false }
    }

    /// After an undo, this is pointer-equal to the `Arc` that was current before the change.
    pub(crate) fn current(&self) -> &Arc<Maze> {
        &self.current
    }

    /// Makes `maze` current, unless it equals the current maze. All changes until the next
    /// [`History::end_stroke`], undo or redo form one undo step.
    pub(crate) fn record_change(&mut self, mut maze: Maze) {
        // Reloading a file duplicates its textures, so share those whose images are unchanged.
        for (new_texture, old_texture) in maze.textures.iter_mut().zip(&self.current.textures) {
            if new_texture.texture != old_texture.texture
                && new_texture.texture.image() == old_texture.texture.image()
            {
                new_texture.texture = old_texture.texture.clone();
            }
        }
        if has_shared_rows(&maze.grid, &self.current.grid) && maze == *self.current {
            return;
        }
        let previous = std::mem::replace(&mut self.current, Arc::new(maze));
        let stroke_entry = if self.is_in_stroke { self.undo_stack.pop_back() } else { None };
        self.push_undo_state(stroke_entry.map_or(previous, |(stroke_start, _)| stroke_start));
        self.redo_stack.clear();
        self.is_in_stroke = true;
    }

    /// Records `maze` as a separate undo step.
    pub(crate) fn record_step(&mut self, maze: Maze) {
        self.end_stroke();
        self.record_change(maze);
        self.end_stroke();
    }

    pub(crate) fn end_stroke(&mut self) {
        self.is_in_stroke = false;
    }

    /// Whether a stroke has recorded a change and has not ended.
    pub(crate) fn is_in_stroke(&self) -> bool {
        self.is_in_stroke
    }

    pub(crate) fn can_undo(&self) -> bool {
        !self.undo_stack.is_empty()
    }

    pub(crate) fn can_redo(&self) -> bool {
        !self.redo_stack.is_empty()
    }

    pub(crate) fn undo(&mut self) {
        self.end_stroke();
        if let Some((previous, _)) = self.undo_stack.pop_back() {
            self.redo_stack.push(std::mem::replace(&mut self.current, previous));
        }
    }

    pub(crate) fn redo(&mut self) {
        self.end_stroke();
        if let Some(next) = self.redo_stack.pop() {
            let previous = std::mem::replace(&mut self.current, next);
            self.push_undo_state(previous);
        }
    }

    fn push_undo_state(&mut self, previous: Arc<Maze>) {
        let is_shared = |(y, row): &(usize, &Arc<[u16]>)| {
            self.current.grid.rows.get(*y).is_some_and(|current_row| Arc::ptr_eq(row, current_row))
        };
        let unshared_rows = previous.grid.rows.iter().enumerate().filter(|row| !is_shared(row));
        let current_textures: HashSet<_> =
            self.current.textures.iter().map(|maze_texture| Arc::as_ptr(&maze_texture.texture)).collect();
        let unshared_textures = previous
            .textures
            .iter()
            .filter(|maze_texture| !current_textures.contains(&Arc::as_ptr(&maze_texture.texture)));
        let byte_count = unshared_rows.map(|(_, row)| size_of_val(&**row)).sum::<usize>()
            + unshared_textures.map(|maze_texture| maze_texture.texture.image().len()).sum::<usize>()
            + size_of_val(&*previous.grid.rows)
            + size_of_val(&*previous.grid.palette);
        self.undo_stack.push_back((previous, byte_count));
        while self.undo_stack.len() > 1
            && self.undo_stack.iter().map(|(_, byte_count)| byte_count).sum::<usize>() > MAX_BYTES
        {
            self.undo_stack.pop_front();
        }
    }
}
