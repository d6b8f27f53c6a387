//! Cell size detection for images with several pixels per cell.
//!
//! A band is a run of identical pixel columns (or rows) between two edges. The bands of an upscaled image
//! have regular widths.

use std::ops::Range;

use crate::formats::maze::compute_gcd;

/// Contiguous pixel ranges along one axis.
pub(crate) type Bands = Vec<Range<usize>>;

/// Returns the candidate partitions into cell columns and rows, coarsest first. `edges` has the edge strength
/// of each pixel column and row.
pub(crate) fn find_cell_partitions(edges: &[Vec<usize>; 2]) -> Vec<[Bands; 2]> {
    let try_partition = |blur_radius: usize| {
        let bands = edges.each_ref().map(|edges| split_into_bands(edges, blur_radius));
        let min_width = bands.iter().flatten().map(Range::len).min()?;
        let min_band_count = if blur_radius == 0 { 3 } else { 7 };
        if min_width < 2 * blur_radius || bands.iter().any(|bands| bands.len() < min_band_count) {
            return None;
        }
        if has_alternating_widths(&bands) {
            return Some(bands);
        }
        let cell_width = estimate_cell_width(&bands, blur_radius)
            .filter(|cell_width| 0.6 * cell_width < min_width as f32)?;
        Some(bands.map(|bands| bands.into_iter().flat_map(|band| subdivide_band(band, cell_width)).collect()))
    };
    let mut partitions: Vec<[Bands; 2]> = [0, 1, 2, 4, 8].into_iter().filter_map(try_partition).collect();
    partitions.sort_by_key(|[columns, rows]| columns.len() + rows.len());
    partitions
}

/// Filtering and compression spread an edge over `blur_radius` pixels, so only local maxima are boundaries.
fn split_into_bands(edges: &[usize], blur_radius: usize) -> Bands {
    let is_boundary = |&position: &usize| {
        let (before, after) =
            (&edges[position - blur_radius..position], &edges[position + 1..=position + blur_radius]);
        edges[position] > 2 * blur_radius
            && before.iter().all(|&strength| strength < edges[position])
            && after.iter().all(|&strength| strength <= edges[position])
    };
    let inner_boundaries = (blur_radius + 1..edges.len().saturating_sub(blur_radius)).filter(is_boundary);
    let boundaries: Vec<usize> = [0].into_iter().chain(inner_boundaries).chain([edges.len()]).collect();
    boundaries.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Whether thin walls alternate with wide passages, in which case each band is one cell.
fn has_alternating_widths(bands: &[Bands; 2]) -> bool {
    let iter_widths = |parity: usize| {
        bands.iter().flat_map(move |bands| bands.iter().skip(parity).step_by(2)).map(Range::len)
    };
    let [(min_wall_width, max_wall_width), (min_passage_width, max_passage_width)] =
        [0, 1].map(|parity| (iter_widths(parity).min().unwrap_or(0), iter_widths(parity).max().unwrap_or(0)));
    let compute_tolerance = |width: usize| (width / 4).max(2);
    bands.iter().all(|bands| bands.len() >= 7 && bands.len() % 2 == 1)
        && max_wall_width - min_wall_width <= compute_tolerance(min_wall_width)
        && max_passage_width - min_passage_width <= compute_tolerance(min_passage_width)
        && min_passage_width >= 4
}

/// Estimates the cell width, greater than one pixel and possibly fractional, that divides the inner bands.
/// The outer bands can include a dark margin.
fn estimate_cell_width(bands: &[Bands; 2], blur_radius: usize) -> Option<f32> {
    let iter_widths = || bands.iter().flat_map(|bands| &bands[1..bands.len() - 1]).map(Range::len);
    let min_width = iter_widths().min()?;
    let divisor = bands.iter().flatten().map(Range::len).fold(0, compute_gcd);
    if divisor > 2 * blur_radius + 1 {
        return Some(divisor as f32);
    }
    let single_cell_widths: Vec<usize> = iter_widths().filter(|&width| 2 * width <= 3 * min_width).collect();
    let cell_width = single_cell_widths.iter().sum::<usize>() as f32 / single_cell_widths.len() as f32;
    let is_multiple =
        |width: usize| (width as f32 / cell_width - (width as f32 / cell_width).round()).abs() <= 0.3;
    (min_width >= 2 && iter_widths().all(is_multiple)).then_some(cell_width)
}

fn subdivide_band(band: Range<usize>, cell_width: f32) -> impl Iterator<Item = Range<usize>> {
    let cell_count = ((band.len() as f32 / cell_width).round() as usize).max(1);
    let compute_boundary = move |cell_index: usize| band.start + cell_index * band.len() / cell_count;
    (0..cell_count).map(move |cell_index| compute_boundary(cell_index)..compute_boundary(cell_index + 1))
}
