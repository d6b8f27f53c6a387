//! The tables for sampling an environment map in proportion to its bilinearly interpolated radiance.

use std::f64::consts::{PI, TAU};

use crate::scene::EnvironmentMap;

/// A distribution over *cells*, whose corners are the centers of four texels. Cell (x, y) lies between the
/// columns x and x + 1 and the rows y - 1 and y, so there are `height + 1` rows of cells. The first and the last
/// end at a pole, and are half as high.
pub(crate) struct EnvironmentDistribution {
    /// The marginal cumulative distribution of the cell rows, from 0 to 1.
    pub row_cdf: Vec<f32>,
    /// For each cell row, the `width + 1` values of the cumulative distribution of its cells.
    pub column_cdfs: Vec<f32>,
    /// The integral of the mean of the RGB radiance over the sphere.
    pub integral: f32,
}

impl EnvironmentDistribution {
    pub(crate) fn new(map: &EnvironmentMap) -> Self {
        let (width, height) = (map.width as usize, map.height as usize);
        let get_row = |row: usize| &map.texels[row.min(height - 1) * width..][..width];
        let mut column_cdfs = Vec::with_capacity((width + 1) * (height + 1));
        let (mut edge_weights, mut row_weights) = (Vec::new(), Vec::new());
        for row in 0..=height {
            let edges = get_row(row.saturating_sub(1)).iter().zip(get_row(row));
            edge_weights.clear();
            edge_weights.extend(edges.map(|(upper, lower)| (upper + lower).element_sum().max(0.0)));
            edge_weights.push(edge_weights[0]);
            let cell_weights = edge_weights.windows(2).map(|edges| f64::from(edges[0] + edges[1]));
            // A cell's weight is the sum of 3 channels at 4 corners.
            let mean_sum = append_cdf(&mut column_cdfs, cell_weights) / 12.0;
            let [top, bottom] = compute_cell_row_angles(map, row);
            row_weights.push(mean_sum * ((top + bottom) / 2.0).sin() * (bottom - top) * TAU / width as f64);
        }
        let mut row_cdf = Vec::new();
        let integral = append_cdf(&mut row_cdf, row_weights.into_iter()) as f32;
        Self { row_cdf, column_cdfs, integral }
    }
}

/// The polar angles of the top and the bottom of a row of cells.
pub(crate) fn compute_cell_row_angles(map: &EnvironmentMap, row: usize) -> [f64; 2] {
    [-0.5, 0.5].map(|offset| ((row as f64 + offset) / f64::from(map.height)).clamp(0.0, 1.0) * PI)
}

/// Returns the sum of `weights`. If that is 0, the last interval gets probability 1.
fn append_cdf(cdf: &mut Vec<f32>, weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    let (scale, mut sum) = (if total > 0.0 { total.recip() } else { 0.0 }, 0.0);
    cdf.extend(weights.map(|weight| {
        let value = (sum * scale) as f32;
        sum += weight;
        value
    }));
    cdf.push(1.0);
    total
}
