//! A finished model, as LightGBM's model file has it, whichever engine grew its trees.
//!
//! `read` and `write` are the file, `predict` gives LightGBM's predictions bit for bit, and `explain` shares them out
//! among the features.

mod explain;
mod link;
mod predict;
mod read;
mod write;

pub use self::link::{Link, read_number, saved_sigmoid};
pub use self::predict::Predictor;
pub use self::read::NotAModel;

/// LightGBM takes a value of at most this size for zero.
pub const ZERO: f64 = 1e-35_f32 as f64;

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub features: Vec<Feature>,
    /// As in the file, such as `binary sigmoid:1`. It decides the [`Link`].
    pub objective: String,
    /// The raw scores of a row: one for each class of a multiclass task, and otherwise one.
    pub outputs: usize,
    /// A random forest's score is the mean of its rounds, and not their sum.
    pub is_forest: bool,
    /// Round after round, with one for each output.
    pub trees: Vec<Tree>,
    /// Lines of `[name: value]`, which no prediction depends on.
    pub parameters: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub name: String,
    /// As in the file: `[least:most]`, a list of categories, or `none` for a feature that training left out.
    pub values: String,
}

/// Forks are numbered as they were made, so the root is the first and a parent comes before its children.
#[derive(Clone, Debug, PartialEq)]
pub struct Tree {
    pub forks: Vec<Fork>,
    pub leaves: Vec<Leaf>,
    pub shrinkage: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fork {
    pub feature: usize,
    pub test: Test,
    /// The left one, and the right.
    pub children: [Node; 2],
    pub gain: f32,
    pub totals: Totals,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Node {
    Fork(u32),
    Leaf(u32),
}

/// Which values go left.
#[derive(Clone, Debug, PartialEq)]
pub enum Test {
    AtMost {
        threshold: f64,
        missing: MissingValue,
        missing_left: bool,
    },
    /// A bit for each category.
    Among(Vec<u32>),
}

/// What counts as missing, in the order of LightGBM's numbers for these. Where NaN does not, it is read as zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MissingValue {
    Nothing,
    Zero,
    Nan,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    pub totals: Totals,
    /// In a linear tree: a constant, and some features with their coefficients.
    pub linear: Option<(f64, Vec<(usize, f64)>)>,
}

/// Of the training rows that reached a node.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// What the node adds to a score, or would add if it were a leaf.
    pub value: f64,
    pub hessian: f64,
    pub rows: u32,
}

impl MissingValue {
    /// `None` for a value that is missing.
    #[inline(always)]
    fn read(self, value: f64) -> Option<f64> {
        match self {
            Self::Nan if value.is_nan() => None,
            _ if value.abs() > ZERO => Some(value),
            Self::Zero => None,
            _ => Some(0.0),
        }
    }
}

impl Fork {
    /// 0 for the left child, and 1 for the right.
    fn side_of(&self, value: f64) -> usize {
        let goes_left = match self.test {
            Test::AtMost { threshold, missing, missing_left } => {
                missing.read(value).map_or(missing_left, |value| value <= threshold)
            }
            Test::Among(ref bits) => {
                let category = value as usize;
                value > -1.0 && bits.get(category / 32).is_some_and(|word| word >> (category % 32) & 1 == 1)
            }
        };
        usize::from(!goes_left)
    }
}

impl Tree {
    pub fn constant(value: f64, rows: u32) -> Self {
        let leaf = Leaf { totals: Totals { value, hessian: 0.0, rows }, linear: None };
        Self { forks: Vec::new(), leaves: vec![leaf], shrinkage: 1.0 }
    }

    fn root(&self) -> Node {
        if self.forks.is_empty() { Node::Leaf(0) } else { Node::Fork(0) }
    }

    fn totals(&self, node: Node) -> &Totals {
        match node {
            Node::Fork(fork) => &self.forks[fork as usize].totals,
            Node::Leaf(leaf) => &self.leaves[leaf as usize].totals,
        }
    }

    /// Multiplies every node's value, and then adds to it. It is not for a linear tree.
    pub fn rescale(&mut self, factor: f64, shift: f64) {
        let of_forks = self.forks.iter_mut().map(|fork| &mut fork.totals);
        for totals in of_forks.chain(self.leaves.iter_mut().map(|leaf| &mut leaf.totals)) {
            totals.value = Some(totals.value * factor + shift).filter(|value| value.abs() > ZERO).unwrap_or(0.0);
        }
        self.shrinkage *= factor;
    }
}

impl Model {
    pub fn is_linear(&self) -> bool {
        self.trees.iter().any(|tree| tree.leaves[0].linear.is_some())
    }

    /// What the sum of the trees is divided by.
    fn divisor(&self) -> f64 {
        if self.is_forest { (self.trees.len() / self.outputs) as f64 } else { 1.0 }
    }

    /// LightGBM's file and its JSON have no way to quote a name, so what would break them becomes `_`. Names that
    /// are then the same get their number too.
    pub fn name_features<'a>(&mut self, names: impl IntoIterator<Item = &'a str>) {
        let is_unfit = |letter: char| letter.is_whitespace() || letter.is_control() || "\",:[]{}\\=".contains(letter);
        let mut taken = std::collections::HashSet::from([String::new()]);
        for (index, (feature, name)) in self.features.iter_mut().zip(names).enumerate() {
            feature.name = name.replace(is_unfit, "_");
            while !taken.insert(feature.name.clone()) {
                feature.name += &format!("_{index}");
            }
        }
    }
}
