//! How much of a quantity's variance lies between groups of rows.

/// The intraclass correlation of a one-way analysis of variance, from 0 to 1. Unlike the plain share of variance, it
/// is about 0 for groups that mean nothing, however small they are.
pub fn share_between<Group: Iterator<Item = f64>>(groups: impl Iterator<Item = Group>) -> f64 {
    let (mut sizes_and_means, mut within) = (Vec::new(), 0.0);
    for group in groups {
        let (mut size, mut mean) = (0.0, 0.0);
        for value in group.filter(|value| value.is_finite()) {
            let step = value - mean;
            size += 1.0;
            mean += step / size;
            within += step * (value - mean);
        }
        sizes_and_means.extend((size > 0.0).then_some((size, mean)));
    }
    let sum =
        |term: &dyn Fn(f64, f64) -> f64| sizes_and_means.iter().map(|&(size, mean)| term(size, mean)).sum::<f64>();
    let (count, rows) = (sizes_and_means.len() as f64, sum(&|size, _| size));
    let overall = sum(&|size, mean| size * mean) / rows;
    let between = sum(&|size, mean| size * (mean - overall) * (mean - overall)) / (count - 1.0);
    let within = within / (rows - count);
    let usual_size = (rows - sum(&|size, _| size * size) / rows) / (count - 1.0);
    let share = (between - within) / (between + (usual_size - 1.0) * within);
    if share.is_finite() { share.clamp(0.0, 1.0) } else { 0.0 }
}
