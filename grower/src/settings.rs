//! What a run is trained with. Fields have the names of LightGBM's parameters.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Objective {
    Binary {
        sigmoid: f64,
        scale_pos_weight: f64,
        is_unbalance: bool,
    },
    Multiclass {
        classes: usize,
    },
    /// Squared error.
    Regression,
    Huber {
        alpha: f64,
    },
    Poisson {
        max_delta_step: f64,
    },
    Gamma,
    Tweedie {
        variance_power: f64,
    },
}

impl Objective {
    pub fn trees_per_round(self) -> usize {
        if let Self::Multiclass { classes } = self { classes } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bagging {
    /// A new bag is drawn after this many rounds. It is at least 1.
    pub every: u32,
    /// The chance that a row with a label above 0 is in the bag.
    pub positive_fraction: f64,
    /// The same for the other rows.
    pub negative_fraction: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Seeds {
    pub bagging: i32,
    pub feature_fraction: i32,
    pub extra_trees: i32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub objective: Objective,
    pub learning_rate: f64,
    pub min_data_in_leaf: u32,
    pub min_sum_hessian_in_leaf: f64,
    pub min_gain_to_split: f64,
    pub lambda_l1: f64,
    pub lambda_l2: f64,
    pub feature_fraction: f64,
    pub bagging: Option<Bagging>,
    pub extra_trees: bool,
    pub seeds: Seeds,
}

/// The bounds on a tree. They stand apart from [`Settings`] because runs that differ only in these can share trees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub leaves: u32,
    /// `u32::MAX` where depth is unlimited.
    pub depth: u32,
}
