//! Column statistics, and the characteristics that datasets are clustered on (the thesis's sections 4.3 and 5.2.1).

use coppice_read::{Unit, Values, listed};
use coppice_study::{CHARACTERISTICS, ColumnKind, ColumnProfile, MORE_CHARACTERISTICS, Notice, Profile};

/// Past this, not every whole number is an f64.
const EXACT_INTEGERS: f64 = (1u64 << 53) as f64;

pub fn profile(columns: Vec<ColumnProfile>, labels: &[f64], classes: usize) -> Profile {
    let (rows, width) = (labels.len() as f64, columns.len() as f64);
    let count = |kind| columns.iter().filter(|column| column.kind == kind).count() as f64;
    let mean_of = |statistic: fn(&ColumnProfile) -> Option<f64>| {
        mean(&Vec::from_iter(columns.iter().filter_map(statistic))).unwrap_or(0.0)
    };
    let cardinalities: u64 = columns.iter().filter_map(|column| column.cardinality).sum();
    let mut sizes = vec![0usize; classes];
    if classes > 0 {
        labels.iter().for_each(|&label| sizes[label as usize] += 1);
    }
    let shares = || sizes.iter().map(|&size| size as f64 / rows);
    let values = [
        rows,
        width,
        mean_of(|column| column.skewness),
        mean_of(|column| column.variability),
        count(ColumnKind::Categorical),
        cardinalities as f64 / (count(ColumnKind::Categorical) + 1.0),
        count(ColumnKind::Categorical) / width,
        count(ColumnKind::Numeric) / width,
        count(ColumnKind::Boolean) / width,
        count(ColumnKind::Constant) / width,
        shares().fold(0.0, |entropy, share| entropy - share * share.log2()),
        shares().reduce(f64::min).unwrap_or(0.0),
        width / rows,
        mean_of(|column| column.kurtosis),
        columns.iter().map(|column| column.missing).sum::<u64>() as f64 / (rows * width),
    ];
    let names = CHARACTERISTICS.iter().chain(&MORE_CHARACTERISTICS).map(ToString::to_string);
    Profile { rows: labels.len() as u64, characteristics: names.zip(values).collect(), columns, added: Vec::new() }
}

/// Columns that are kept although something about them may surprise.
pub fn notices(profile: &Profile) -> Vec<Notice> {
    let notice = |what: &str, applies: &dyn Fn(&ColumnProfile) -> bool| {
        let names: Vec<_> =
            profile.columns.iter().filter(|column| applies(column)).map(|column| &column.name).collect();
        (!names.is_empty()).then(|| Notice::note(format!("{what}: {}", listed(names))))
    };
    let is_huge =
        |column: &ColumnProfile| column.percentiles.is_some_and(|[least, .., most]| most.max(-least) > EXACT_INTEGERS);
    [
        notice("missing in every row", &|column| column.missing == profile.rows),
        notice("infinite values are kept, but left out of the statistics", &|column| column.infinite > 0),
        notice("numbers are rounded to about 16 digits; list identifiers under `categorical` or `drop`", &is_huge),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn column(name: &str, values: &Values, rows: usize) -> ColumnProfile {
    let mut profile = ColumnProfile {
        name: name.to_owned(),
        kind: ColumnKind::Constant,
        missing: 0,
        infinite: 0,
        distinct: 0,
        mean: None,
        percentiles: None,
        skewness: None,
        kurtosis: None,
        cardinality: None,
        variability: None,
    };
    match values {
        Values::Categories(categories) => {
            let counts = categories.counts();
            profile.missing = (rows - counts.iter().sum::<usize>()) as u64;
            profile.distinct = counts.iter().filter(|&&count| count > 0).count() as u64;
            if profile.distinct > 1 {
                profile.kind = ColumnKind::Categorical;
                profile.cardinality = Some(profile.distinct);
                profile.variability = counts.iter().max().map(|&commonest| 1.0 - commonest as f64 / rows as f64);
            }
        }
        Values::Numbers(numbers, unit) => {
            let mut sorted = Vec::with_capacity(rows);
            sorted.extend(numbers.iter().filter(|number| !number.is_nan()).map(|number| number + 0.0));
            sorted.sort_unstable_by(f64::total_cmp);
            let present = sorted.len();
            profile.missing = (rows - present) as u64;
            profile.distinct = sorted.chunk_by(|a, b| a == b).count() as u64;
            sorted.retain(|number| number.is_finite());
            profile.infinite = (present - sorted.len()) as u64;
            profile.mean = mean(&sorted);
            profile.percentiles =
                (!sorted.is_empty()).then(|| [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| quantile(&sorted, share)));
            match unit {
                _ if profile.distinct <= 1 => {}
                Unit::Boolean => profile.kind = ColumnKind::Boolean,
                Unit::Plain | Unit::Seconds => {
                    profile.kind = ColumnKind::Numeric;
                    (profile.skewness, profile.kurtosis) = shape(&sorted);
                }
            }
        }
    }
    profile
}

fn mean(numbers: &[f64]) -> Option<f64> {
    let count = numbers.len() as f64;
    let plain = Some(numbers.iter().sum::<f64>() / count).filter(|mean| mean.is_finite());
    // The sum of finite numbers can overflow.
    plain.or_else(|| {
        (count > 0.0).then(|| numbers.iter().map(|number| number / count).sum::<f64>().clamp(f64::MIN, f64::MAX))
    })
}

/// Linear interpolation, as NumPy's default.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let place = share * (sorted.len() - 1) as f64;
    let (low, high) = (sorted[place.floor() as usize], sorted[place.ceil() as usize]);
    (low * (1.0 - place.fract()) + high * place.fract()).clamp(low, high)
}

/// The adjusted Fisher-Pearson skewness and the adjusted excess kurtosis, as pandas computes them.
fn shape(sorted: &[f64]) -> (Option<f64>, Option<f64>) {
    let (&[least, .., most], Some(mean)) = (sorted, mean(sorted)) else { return (None, None) };
    // Neither depends on scale, and without this the fourth powers could overflow or vanish.
    let scale = most / 2.0 - least / 2.0;
    let n = sorted.len() as f64;
    let [m2, m3, m4] = sorted.iter().fold([0.0; 3], |[m2, m3, m4], number| {
        let d = (number / 2.0 - mean / 2.0) / scale;
        [m2 + d * d, m3 + d * d * d, m4 + d * d * d * d]
    });
    let skewness = n * (n - 1.0).sqrt() / (n - 2.0) * m3 / (m2 * m2.sqrt());
    let kurtosis = (n - 1.0) / ((n - 2.0) * (n - 3.0)) * (n * (n + 1.0) * m4 / (m2 * m2) - 3.0 * (n - 1.0));
    let defined =
        |value: f64, least_count: f64| (n >= least_count).then_some(if value.is_finite() { value } else { 0.0 });
    (defined(skewness, 3.0), defined(kurtosis, 4.0))
}
