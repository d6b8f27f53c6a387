//! Lists the lights that are in range of each cell of a horizontal grid. In a Doom map thousands of lights have
//! short ranges, so a list is several times shorter than a cut through the light tree.

use glam::{UVec2, Vec2};

use crate::scene::{Emitter, Lamp};

/// The maximum number of cells along each axis.
const MAX_SIDE_LENGTH: f32 = 128.0;
/// Smaller cells have shorter lists, and take longer to fill.
const CELLS_PER_RANGE: f32 = 3.0;

pub(crate) struct LightGrid {
    pub origin: Vec2,
    pub cell_size: f32,
    pub size: UVec2,
    /// For each cell in row-major order, the offset of its list in these words, and then the lists. Each has
    /// light indices in increasing order, and ends with the number of lights.
    pub words: Vec<u32>,
}

/// The horizontal position and the range of `light`, unless it is unlimited.
fn find_extent(light: &Lamp) -> Option<(Vec2, f32)> {
    match light.emitter {
        Emitter::Point { position, range: Some(range), .. } => {
            Some((position.truncate(), range + light.radius))
        }
        _ => None,
    }
}

impl LightGrid {
    pub(crate) fn new(lights: &[Lamp]) -> Self {
        let mut grid = Self::enclose_lights(lights);
        let cell_count = grid.size.element_product() as usize;
        let mut entries: Vec<(u32, u32)> = Vec::new();
        for (light, index) in lights.iter().zip(0..) {
            grid.visit_cells(light, |cell| entries.push((cell, index)));
        }
        // A counting sort, which fills each list from its end.
        let mut words = vec![0; cell_count];
        entries.iter().for_each(|&(cell, _)| words[cell as usize] += 1);
        let mut end = cell_count as u32;
        for word in &mut words {
            (*word, end) = (end + *word, end + *word + 1);
        }
        words.resize(end as usize, lights.len() as u32);
        for &(cell, index) in entries.iter().rev() {
            words[cell as usize] -= 1;
            let offset = words[cell as usize] as usize;
            words[offset] = index;
        }
        grid.words = words;
        grid
    }

    fn enclose_lights(lights: &[Lamp]) -> Self {
        let extents = lights.iter().filter_map(find_extent);
        let bounds = extents
            .map(|(center, range)| (center - range, center + range, range))
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1), a.2.max(b.2)));
        let (min, max, max_range) = bounds.unwrap_or((Vec2::ZERO, Vec2::ZERO, CELLS_PER_RANGE));
        let cell_size = (max_range / CELLS_PER_RANGE).max((max - min).max_element() / MAX_SIDE_LENGTH);
        Self { origin: min, cell_size, size: ((max - min) / cell_size).as_uvec2() + 1, words: Vec::new() }
    }

    fn find_cell(&self, position: Vec2) -> UVec2 {
        ((position - self.origin) / self.cell_size).as_uvec2().min(self.size - 1)
    }

    fn visit_cells(&self, light: &Lamp, mut visit: impl FnMut(u32)) {
        let Some((center, range)) = find_extent(light) else {
            return (0..self.size.element_product()).for_each(visit);
        };
        for row in self.find_cell(center - range).y..=self.find_cell(center + range).y {
            let bottom = self.origin.y + row as f32 * self.cell_size;
            let distance = center.y - center.y.max(bottom).min(bottom + self.cell_size);
            let half_chord = (range * range - distance * distance).max(0.0).sqrt();
            let columns = self.find_cell(center - half_chord).x..=self.find_cell(center + half_chord).x;
            columns.for_each(|column| visit(row * self.size.x + column));
        }
    }

    /// The indices of the lights that may reach `position`, in a scene with `light_count` lights.
    pub(crate) fn find_lights(&self, position: Vec2, light_count: usize) -> &[u32] {
        let cell = self.find_cell(position);
        let list = &self.words[self.words[(cell.y * self.size.x + cell.x) as usize] as usize..];
        &list[..list.iter().take_while(|&&index| (index as usize) < light_count).count()]
    }
}
