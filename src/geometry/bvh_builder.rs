//! Builds a binary BVH with one box per leaf: top-down by the binned surface area heuristic (SAH; Wald, 2007),
//! then optimized by reinsertion (Meister and Bittner, 2018).

use glam::Vec3A;
use obvhs::aabb::Aabb;
use obvhs::bvh2::Bvh2;
use obvhs::bvh2::node::Bvh2Node;
use obvhs::bvh2::reinsertion::ReinsertionOptimizer;

use crate::scene::Bounds;

/// Smaller subtrees are built on the current thread.
const MIN_PARALLEL_LEAF_COUNT: usize = 2048;

/// Deeper nodes are split at the median, which bounds the depth for any input.
const MAX_SAH_DEPTH: u32 = 48;

/// A split that costs more than this fraction of no split separates nothing, as among coincident boxes. The
/// median is used instead, which keeps the tree balanced.
const MAX_RELATIVE_COST: f32 = 0.98;

/// A split by size is tried in nodes with at least this many items, if their sizes differ by this fraction of the
/// extent of their centroids.
const MIN_SIZE_SPLIT_COUNT: usize = 8;
const MIN_RELATIVE_SIZE_RANGE: f32 = 0.5;

/// The number of nodes per scene that are candidates for reinsertion, which takes about 40 ms and saves about 5% of
/// node visits.
const REINSERTION_BUDGET: f32 = 16_384.0;

/// How much time the builder spends on optimizing a BVH.
#[derive(Clone, Copy)]
pub(crate) struct BuildQuality {
    /// The fraction of the nodes that are candidates for reinsertion.
    reinsertion_ratio: f32,
}

impl BuildQuality {
    /// For a tree that is rebuilt during an animation.
    pub(crate) const FASTEST: Self = Self { reinsertion_ratio: 0.0 };

    /// `leaf_count` is the total of all BVHs that are built together.
    pub(crate) fn from_leaf_count(leaf_count: usize) -> Self {
        let ratio = (REINSERTION_BUDGET / leaf_count as f32).min(1.0);
        // Reinserting a smaller fraction does not amortize the pass over all nodes that selects it.
        Self { reinsertion_ratio: if ratio < 0.1 { 0.0 } else { ratio } }
    }
}

#[derive(Clone, Copy)]
struct Item {
    aabb: Aabb,
    index: u32,
}

/// What the items are binned by. The box's minimum times this value, plus its maximum, is the key.
#[derive(Clone, Copy)]
enum KeyKind {
    Centroid = 1,
    /// No plane separates a floor from the objects on it, and it would enlarge every node on its path.
    Size = -1,
}

/// A plane between two bins.
struct Split<const BIN_COUNT: usize> {
    binning: Binning<BIN_COUNT>,
    axis: usize,
    first_right_bin: usize,
    cost: f32,
}

/// Maps keys to equally spaced bins along each axis.
#[derive(Clone, Copy)]
struct Binning<const BIN_COUNT: usize> {
    key_kind: KeyKind,
    key_bounds: Aabb,
    scale: Vec3A,
}

/// Each box is padded first.
pub(crate) fn build_bvh2(boxes: impl Iterator<Item = Bounds>, quality: BuildQuality) -> Bvh2 {
    let boxes = boxes.map(Bounds::padded).map(|bounds| Aabb::new(bounds.min.into(), bounds.max.into()));
    let mut items: Vec<Item> = boxes.zip(0..).map(|(aabb, index)| Item { aabb, index }).collect();
    let mut nodes = vec![Bvh2Node::default(); (2 * items.len()).saturating_sub(1)];
    if let [root, descendants @ ..] = &mut nodes[..] {
        *root = build_subtree(&mut items, 0, descendants, 1, 0);
    }
    let primitive_indices = items.iter().map(|item| item.index).collect();
    let mut bvh =
        Bvh2 { nodes, primitive_indices, children_are_ordered_after_parents: true, ..Bvh2::default() };
    ReinsertionOptimizer::default().run(&mut bvh, quality.reinsertion_ratio, None);
    bvh
}

/// Returns the subtree's root. `items` and `descendants` start at the indices `first_item` and `first_node`.
fn build_subtree(
    items: &mut [Item],
    first_item: u32,
    descendants: &mut [Bvh2Node],
    first_node: u32,
    depth: u32,
) -> Bvh2Node {
    let [left_child, right_child, descendants @ ..] = descendants else {
        return Bvh2Node::new(items[0].aabb, 1, first_item);
    };
    let is_parallel = items.len() >= MIN_PARALLEL_LEAF_COUNT;
    // Clearing and sweeping the bins dominates in the many small nodes.
    let left_count = match items.len() {
        2 => 1,
        3..8 => partition_items::<4>(items, depth),
        8..32 => partition_items::<8>(items, depth),
        _ => partition_items::<32>(items, depth),
    };
    let (left_items, right_items) = items.split_at_mut(left_count);
    let (left_nodes, right_nodes) = descendants.split_at_mut(2 * left_count - 2);
    let left_count = left_count as u32;
    let mut build_left = || build_subtree(left_items, first_item, left_nodes, first_node + 2, depth + 1);
    let mut build_right = || {
        build_subtree(
            right_items,
            first_item + left_count,
            right_nodes,
            first_node + 2 * left_count,
            depth + 1,
        )
    };
    (*left_child, *right_child) =
        if is_parallel { rayon::join(build_left, build_right) } else { (build_left(), build_right()) };
    Bvh2Node::new(left_child.aabb().union(right_child.aabb()), 0, first_node)
}

/// Moves the items of the left child to the front, and returns their count.
fn partition_items<const BIN_COUNT: usize>(items: &mut [Item], depth: u32) -> usize {
    let by_centroid = Binning::<BIN_COUNT>::new(items, KeyKind::Centroid);
    let extent = by_centroid.key_bounds.diagonal().max_element() / 2.0;
    let by_size = (items.len() >= MIN_SIZE_SPLIT_COUNT)
        .then(|| Binning::new(items, KeyKind::Size))
        .filter(|binning| binning.key_bounds.diagonal().max_element() > MIN_RELATIVE_SIZE_RANGE * extent);
    let splits = [Some(by_centroid), by_size]
        .into_iter()
        .flatten()
        .filter_map(|binning| find_best_split(items, binning));
    let Some(split) = splits.min_by(|a, b| a.cost.total_cmp(&b.cost)).filter(|_| depth < MAX_SAH_DEPTH)
    else {
        let (axis, median) = (by_centroid.key_bounds.largest_axis(), items.len() / 2);
        items.select_nth_unstable_by(median, |a, b| a.aabb.center()[axis].total_cmp(&b.aabb.center()[axis]));
        return median;
    };
    let mut left_count = 0;
    for index in 0..items.len() {
        let is_left = split.binning.find_bins(&items[index])[split.axis] < split.first_right_bin;
        items.swap(left_count, index);
        left_count += usize::from(is_left);
    }
    left_count
}

fn find_best_split<const BIN_COUNT: usize>(
    items: &[Item],
    binning: Binning<BIN_COUNT>,
) -> Option<Split<BIN_COUNT>> {
    let mut bins = [[(Aabb::INVALID, 0); BIN_COUNT]; 3];
    for item in items {
        for (axis_bins, bin) in bins.iter_mut().zip(binning.find_bins(item)) {
            axis_bins[bin] = (axis_bins[bin].0.union(&item.aabb), axis_bins[bin].1 + 1);
        }
    }
    let merge = |(aabb, count): (Aabb, usize), (other, other_count): &(Aabb, usize)| {
        (aabb.union(other), count + other_count)
    };
    let compute_cost = |(aabb, count): (Aabb, usize)| aabb.half_area() * count as f32;
    let total = bins[0].iter().fold((Aabb::INVALID, 0), merge);
    let mut best =
        Split { binning, axis: 0, first_right_bin: 0, cost: MAX_RELATIVE_COST * compute_cost(total) };
    let mut left_costs = [0.0; BIN_COUNT];
    for (axis, bins) in bins.iter().enumerate() {
        let (mut left, mut right) = ((Aabb::INVALID, 0), (Aabb::INVALID, 0));
        for (cost, bin) in left_costs.iter_mut().zip(bins) {
            left = merge(left, bin);
            *cost = compute_cost(left);
        }
        for first_right_bin in (1..BIN_COUNT).rev() {
            right = merge(right, &bins[first_right_bin]);
            let cost = left_costs[first_right_bin - 1] + compute_cost(right);
            if cost < best.cost && (1..items.len()).contains(&right.1) {
                best = Split { binning, axis, first_right_bin, cost };
            }
        }
    }
    (best.first_right_bin > 0).then_some(best)
}

impl KeyKind {
    #[inline]
    fn compute_key(self, item: &Item) -> Vec3A {
        item.aabb.min * f32::from(self as i8) + item.aabb.max
    }
}

impl<const BIN_COUNT: usize> Binning<BIN_COUNT> {
    fn new(items: &[Item], key_kind: KeyKind) -> Self {
        let key_bounds =
            items.iter().fold(Aabb::INVALID, |mut bounds, item| *bounds.extend(key_kind.compute_key(item)));
        let scale = (BIN_COUNT as f32 / key_bounds.diagonal()).min(Vec3A::splat(f32::MAX));
        Self { key_kind, key_bounds, scale }
    }

    #[inline]
    fn find_bins(&self, item: &Item) -> [usize; 3] {
        let position = (self.key_kind.compute_key(item) - self.key_bounds.min) * self.scale;
        position
            .min(Vec3A::splat((BIN_COUNT - 1) as f32))
            .to_array()
            .map(|coordinate| coordinate as u8 as usize)
    }
}

#[cfg(test)]
mod tests {
    use glam::Vec3;

    use super::*;

    #[test]
    fn floor_is_separated_from_the_objects_on_it_at_the_root() {
        let floor = Bounds::from_center_half_size(Vec3::ZERO, Vec3::new(100.0, 100.0, 0.0));
        let mut random = fastrand::Rng::with_seed(0);
        let objects = (0..1000).map(|_| {
            let center = Vec3::from_array(std::array::from_fn(|_| 2.0 * random.f32() - 1.0));
            Bounds::from_center_half_size(center, Vec3::splat(0.01))
        });
        let bvh = build_bvh2([floor].into_iter().chain(objects), BuildQuality::FASTEST);
        let leaves = bvh.nodes[1..3].iter().filter(|node| node.is_leaf());
        let leaf_indices = leaves.map(|leaf| bvh.primitive_indices[leaf.first_index as usize]);
        assert_eq!(Vec::from_iter(leaf_indices), [0]);
    }
}
