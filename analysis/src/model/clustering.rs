//! The clusters of a task's datasets.

#[derive(Clone, Debug, PartialEq)]
pub struct Clustering {
    /// What was clustered on.
    pub characteristics: Vec<String>,
    /// Each characteristic's mean over the datasets.
    pub means: Vec<f64>,
    /// Each characteristic's population standard deviation; 0 for one that never varies, whose z-scores are 0.
    pub deviations: Vec<f64>,
    /// The datasets that have characteristics.
    pub points: Vec<Point>,
    /// Largest first. Cluster `n` is `clusters[n - 1]`.
    pub clusters: Vec<Cluster>,
    /// The sum of squared distances from the points to their centroids.
    pub inertia: f64,
    /// Complete linkage, as in SciPy's linkage matrix: one merge fewer than there are points, lowest first.
    pub dendrogram: Vec<Merge>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    pub dataset: usize,
    /// From 1.
    pub cluster: usize,
    pub z_scores: Vec<f64>,
    /// Its place on the t-SNE map, whose axes have no unit.
    pub map: [f64; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// Excluded datasets count.
    pub size: usize,
    /// In z-scores.
    pub centroid: Vec<f64>,
    /// The mean of its points' places on the map.
    pub map: [f64; 2],
    /// What sets it apart, as a phrase: "high num_rows (mean 30,000 against 4,100 overall) and low numeric_ratio (...)".
    pub description: String,
}

/// A side below `points.len()` is that point; otherwise it is merge number `side - points.len()`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Merge {
    pub left: usize,
    pub right: usize,
    pub height: f64,
    pub size: usize,
}
