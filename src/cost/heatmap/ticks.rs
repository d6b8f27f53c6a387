//! Chooses the round costs that the legend marks between the ends of its range.

use crate::frame::CostScale;

impl CostScale {
    /// Returns the densest series of round costs that are `min_spacing` apart from each other and from the ends.
    /// `min_spacing` is a fraction of the colormap's length.
    pub(super) fn select_ticks(self, min_spacing: f32) -> Vec<u32> {
        let [low, high] = self.range;
        let candidates: Vec<Vec<u32>> = if self.has_logarithmic_ticks() {
            let series: [(&[u32], usize); 4] = [(&[1, 2, 5], 1), (&[1], 1), (&[1], 2), (&[1], 3)];
            series.map(|(mantissas, decade_step)| iter_multiples(mantissas, decade_step).collect()).into()
        } else {
            let steps = iter_multiples(&[1, 2, 5], 1)
                .filter(|&step| step as f32 >= (high - low) as f32 * min_spacing);
            steps.map(|step| (low / step..=high / step).map(|count| count * step).collect()).collect()
        };
        let is_inner = |cost: &u32| (min_spacing..=1.0 - min_spacing).contains(&self.normalize_cost(*cost));
        let is_apart =
            |pair: &[u32]| self.normalize_cost(pair[1]) - self.normalize_cost(pair[0]) >= min_spacing;
        let mut inner_candidates =
            candidates.into_iter().map(|ticks| Vec::from_iter(ticks.into_iter().filter(is_inner)));
        inner_candidates.find(|ticks| ticks.windows(2).all(is_apart)).unwrap_or_default()
    }

    /// Yields the unlabeled ticks of a logarithmic scale, which are nine per decade.
    pub(super) fn iter_minor_ticks(self) -> impl Iterator<Item = u32> {
        iter_multiples(&[1, 2, 3, 4, 5, 6, 7, 8, 9], 1)
            .filter(move |cost| self.has_logarithmic_ticks() && (self.range[0]..self.range[1]).contains(cost))
    }

    /// Within less than a decade, too few costs are 1, 2 or 5 times a power of ten.
    fn has_logarithmic_ticks(self) -> bool {
        self.is_logarithmic && self.range[1] / self.range[0].max(1) >= 10
    }
}

/// Yields each of `mantissas` times every `decade_step`th power of ten, in ascending order.
fn iter_multiples(mantissas: &[u32], decade_step: usize) -> impl Iterator<Item = u32> {
    let powers = (0..=u32::MAX.ilog10()).step_by(decade_step).map(|exponent| 10_u32.pow(exponent));
    powers.flat_map(move |power| mantissas.iter().filter_map(move |mantissa| mantissa.checked_mul(power)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select_ticks(range: [u32; 2], is_logarithmic: bool, min_spacing: f32) -> Vec<u32> {
        CostScale { range, is_logarithmic }.select_ticks(min_spacing)
    }

    #[test]
    fn ticks_are_densest_round_series_that_fits() {
        assert_eq!(select_ticks([0, 800], false, 0.2), [200, 400, 600]);
        assert_eq!(select_ticks([10, 1000], true, 0.1), [20, 50, 100, 200, 500]);
        assert_eq!(
            select_ticks([0, 10_000], true, 0.06),
            [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000]
        );
        assert_eq!(select_ticks([1, 10_000], true, 0.2), [10, 100, 1000]);
        assert_eq!(select_ticks([100, 400], true, 0.2), [200, 300]);
    }

    #[test]
    fn random_ranges_give_ticks_that_do_not_overlap() {
        let mut rng = fastrand::Rng::with_seed(19);
        for _ in 0..500 {
            let high = (rng.u32(..) >> rng.u32(..32)).max(1);
            let low = rng.u32(..high) >> rng.u32(..32);
            let (scale, min_spacing) =
                (CostScale { range: [low, high], is_logarithmic: rng.bool() }, 0.03 + 0.4 * rng.f32());
            let costs = [vec![low], scale.select_ticks(min_spacing), vec![high]].concat();
            for pair in costs.windows(2) {
                let spacing = scale.normalize_cost(pair[1]) - scale.normalize_cost(pair[0]);
                assert!(spacing >= min_spacing - 1e-6, "{scale:?}: {costs:?}");
            }
        }
    }
}
