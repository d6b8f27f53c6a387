//! Maze images: dark pixels are walls, and gaps in the border are the start and the exits.

mod cell_size;
mod threshold;

use std::ops::Range;

use image::DynamicImage;
use rayon::prelude::*;

use super::builder::{FLOOR, MazeBuilder, WALL};
use super::rows::check_size;
use crate::formats::Diagnostic;
use crate::maze::TilePreset;
use cell_size::Bands;
use threshold::BinaryImage;

/// A binary image cropped to the bounds of its walls. `true` is a wall.
struct WallMask {
    rows: Vec<Vec<bool>>,
}

pub(crate) fn parse_maze(image: DynamicImage) -> Result<MazeBuilder, Diagnostic> {
    let walls = threshold::iter_binarizations(image).find_map(extract_cells);
    let WallMask { rows } = walls.ok_or_else(|| {
        Diagnostic::error("the image is not a maze")
            .with_hint("expected dark walls on a light background, or an image written by `render --store`")
    })?;
    check_size(rows[0].len(), rows.len())?;
    let convert_row =
        |row: Vec<bool>| row.iter().map(|&is_wall| if is_wall { WALL } else { FLOOR }).collect();
    let mut builder = MazeBuilder::from_wall_rows(rows.into_par_iter().map(convert_row).collect());
    let exit_tile = builder.maze.build_tile(TilePreset::Exit);
    builder.infer_start_and_exits(exit_tile);
    Ok(builder)
}

/// Downsamples the image to one pixel per cell. Returns `None` if it is not a maze.
fn extract_cells(BinaryImage { wall_mask, is_bimodal }: BinaryImage) -> Option<WallMask> {
    let pixels = WallMask::crop_margin(wall_mask)?;
    let edges = pixels.count_edges();
    let scaled = cell_size::find_cell_partitions(&edges)
        .iter()
        .find_map(|partition| pixels.downsample_to_cells(partition));
    // A filtered upscale may not be bimodal, but regular cells enclosed by walls still identify a maze.
    let scaled = scaled.filter(|cells| is_bimodal || cells.is_enclosed());
    scaled.or((is_bimodal && !is_single_blob(&edges)).then_some(pixels))
}

/// Whether a large image has no more edges than a single convex shape.
fn is_single_blob(edges: &[Vec<usize>; 2]) -> bool {
    let half_perimeter = edges[0].len() + edges[1].len();
    half_perimeter > 128 && edges.iter().flatten().sum::<usize>() <= 2 * half_perimeter
}

impl WallMask {
    fn crop_margin(mut rows: Vec<Vec<bool>>) -> Option<Self> {
        rows.truncate(rows.iter().rposition(|row| row.contains(&true))? + 1);
        rows.drain(..rows.iter().position(|row| row.contains(&true))?);
        let left = rows.iter().filter_map(|row| row.iter().position(|&pixel| pixel)).min()?;
        let right = rows.iter().filter_map(|row| row.iter().rposition(|&pixel| pixel)).max()?;
        for row in &mut rows {
            row.truncate(right + 1);
            row.drain(..left);
        }
        Some(Self { rows })
    }

    /// Samples the center pixel of each cell. Returns `None` if the number of mismatched pixels exceeds one
    /// fifth of the smaller class.
    fn downsample_to_cells(&self, [columns, rows]: &[Bands; 2]) -> Option<Self> {
        let get_center = |band: &Range<usize>| band.start.midpoint(band.end);
        let sample_row = |row: &[bool]| columns.iter().map(|band| row[get_center(band)]).collect();
        let mask: Vec<Vec<bool>> = rows.iter().map(|band| sample_row(&self.rows[get_center(band)])).collect();
        let (mut mismatch_count, mut class_counts) = (0, [0, 0]);
        for (band, cells) in rows.iter().zip(&mask) {
            for row in &self.rows[band.clone()] {
                for (band, &cell) in columns.iter().zip(cells) {
                    mismatch_count += row[band.clone()].iter().filter(|&&pixel| pixel != cell).count();
                    class_counts[usize::from(cell)] += band.len();
                }
            }
        }
        (5 * mismatch_count <= class_counts[0].min(class_counts[1])).then_some(Self { rows: mask })
    }

    fn is_enclosed(&self) -> bool {
        let end_rows = [&self.rows[0], &self.rows[self.rows.len() - 1]];
        let side_pixels = self.rows.iter().flat_map(|row| [row[0], row[row.len() - 1]]);
        let border: Vec<bool> = end_rows.into_iter().flatten().copied().chain(side_pixels).collect();
        self.rows.len() >= 7 && 4 * border.iter().filter(|&&is_wall| is_wall).count() >= 3 * border.len()
    }

    /// For each column and each row, counts the pixels that differ from the previous column or row.
    fn count_edges(&self) -> [Vec<usize>; 2] {
        let mut columns = vec![0; self.rows[0].len()];
        for row in &self.rows {
            for ((count, left), right) in columns[1..].iter_mut().zip(row).zip(&row[1..]) {
                *count += usize::from(left != right);
            }
        }
        let count_differences =
            |pair: &[Vec<bool>]| pair[0].iter().zip(&pair[1]).filter(|(a, b)| a != b).count();
        [columns, [vec![0], self.rows.par_windows(2).map(count_differences).collect()].concat()]
    }
}
