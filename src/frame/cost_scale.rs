//! Maps costs to positions on a colormap, linearly or logarithmically.

/// A logarithmic scale treats a cost of 0 as this value, so 0 lies one doubling below 1.
const LOGARITHMIC_ZERO: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct CostScale {
    /// The costs at positions 0 and 1, with `range[0] < range[1]`.
    pub range: [u32; 2],
    pub is_logarithmic: bool,
}

impl CostScale {
    /// Returns the position of `cost`, clamped to 0..=1.
    pub(crate) fn normalize_cost(self, cost: u32) -> f32 {
        let [low, high] = self.range.map(|cost| self.transform_cost(cost));
        ((self.transform_cost(cost) - low) / (high - low)).clamp(0.0, 1.0) as f32
    }

    /// Returns the lowest cost in `range` whose position is at least `position`.
    pub(crate) fn find_min_cost(self, position: f64) -> u32 {
        let [low, high] = self.range.map(|cost| self.transform_cost(cost));
        let value = low + (high - low) * position;
        let cost = if self.is_logarithmic { value.exp() } else { value };
        // The bias keeps an exact integer from being rounded up.
        let cost = (cost * (1.0 - 1e-13)).ceil() as u32;
        if position > 0.0 { cost.clamp(self.range[0], self.range[1]) } else { self.range[0] }
    }

    fn transform_cost(self, cost: u32) -> f64 {
        if self.is_logarithmic { f64::from(cost).max(LOGARITHMIC_ZERO).ln() } else { cost.into() }
    }
}
