//! The grower's raw scores are LightGBM's, bit for bit, on every instruction set.

use crate::cases::{Verdict, case, compare};

#[test]
fn raw_scores_equal_lightgbms_on_random_tables_and_settings() {
    let (cases, mut same) = (1000, 0);
    for number in 0..cases {
        let (split, params, trees) = case(number);
        let verdict = compare(&split, &params, trees);
        assert_ne!(verdict, Verdict::Different, "case {number}: {} with {params}", split.task);
        same += u64::from(verdict == Verdict::SameBits);
    }
    assert!(same >= cases * 98 / 100, "the grower trained only {same} of {cases} cases");
}
