//! The size of trees, and when a tree grown under some limits is also the tree that other limits would give.

use coppice_study::params::Limits;

/// The greatest depth and the most leaves among some trees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shape {
    pub depth: u32,
    pub leaves: u32,
}

impl Shape {
    /// Reads the trees of a LightGBM model file.
    pub fn of_model(text: &str) -> Self {
        let mut shape = Self::default();
        let mut lines = text.lines();
        while let Some(left) = lines.find_map(|line| line.strip_prefix("left_child=")) {
            let right = lines.next().and_then(|line| line.strip_prefix("right_child=")).unwrap_or_default();
            // Splits are numbered as they are made, so a parent comes before its children. A leaf's number is negative.
            let mut depths = vec![1; left.split_ascii_whitespace().count()];
            for (split, children) in left.split_ascii_whitespace().zip(right.split_ascii_whitespace()).enumerate() {
                let below = depths[split] + 1;
                for child in <[&str; 2]>::from(children).into_iter().filter_map(|child| child.parse::<usize>().ok()) {
                    if let Some(depth) = depths.get_mut(child) {
                        *depth = below;
                    }
                }
            }
            shape.depth = shape.depth.max(depths.iter().copied().max().unwrap_or(0));
            shape.leaves = shape.leaves.max(depths.len() as u32 + 1);
        }
        shape
    }

    /// Whether these trees, grown under `grown`, are the ones that `wanted` would have grown from the same scores.
    ///
    /// LightGBM always takes the best split that its limits allow. A tighter limit that the trees respect removes only
    /// splits that were never the best, and a looser limit adds none unless the trees ran into the old one.
    pub fn serves(self, grown: Limits, wanted: Limits) -> bool {
        let same = |size, grown, wanted| size <= wanted && (wanted <= grown || size < grown);
        same(self.depth, grown.depth, wanted.depth) && same(self.leaves, grown.leaves, wanted.leaves)
    }
}
