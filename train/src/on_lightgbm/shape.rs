//! The size of the trees in a LightGBM model file.

use coppice_grower::Shape;

pub fn shape_of(model: &str) -> Shape {
    let mut shape = Shape::default();
    let mut lines = model.lines();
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
        shape = shape.max(Shape { depth: depths.iter().copied().max().unwrap_or(0), leaves: depths.len() as u32 + 1 });
    }
    shape
}
