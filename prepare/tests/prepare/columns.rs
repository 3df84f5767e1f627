//! Kinds, statistics, targets and encodings.

use coppice_study::ColumnKind::*;

use crate::support::*;

/// Sixty rows of one column beside a target.
fn one_column(value: impl Fn(usize) -> String) -> String {
    csv("x,y", 60, |row| format!("{},{}", value(row), ["a", "b"][row % 2]))
}

#[test]
fn statistics_and_characteristics() {
    let text = "n,c,b,k,gone,y\n1,u,true,7,,a\n2,u,FALSE,7,,a\n4,u,true,,,a\n9,v,true,7,,b\ninf,,true,7,,a\n,w,true,7,,a\n5,u,true,7,,\n";
    let dataset = load(text, "");
    let columns = &dataset.profile.columns;
    assert_eq!(
        columns.iter().map(|column| column.kind).collect::<Vec<_>>(),
        [Numeric, Categorical, Boolean, Constant, Constant]
    );
    assert_eq!((columns[0].missing, columns[0].infinite, columns[0].mean), (1, 1, Some(4.0)));
    assert_eq!(columns[0].percentiles, Some([1.0, 1.75, 3.0, 5.25, 9.0]));
    // Skewness and kurtosis are pandas' for [1, 2, 4, 9].
    for (name, expected) in [
        ("num_rows", 6.0),
        ("num_features", 5.0),
        ("mean_skewness", 1.3309377322476703),
        ("mean_variance", 0.5),
        ("num_categorical", 1.0),
        ("sum_cardinality_over_categorical", 1.5),
        ("categorical_ratio", 0.2),
        ("numeric_ratio", 0.2),
        ("boolean_ratio", 0.2),
        ("constant_ratio", 0.4),
        ("class_entropy", 0.650_022_421_648_354_1),
        ("minority_share", 1.0 / 6.0),
        ("dimensionality", 5.0 / 6.0),
        ("mean_kurtosis", 1.5),
        ("missing_share", 0.3),
    ] {
        let found = dataset.profile.characteristics[name];
        assert!((found - expected).abs() < 1e-12, "{name} is {found}");
    }
    for notice in
        ["dropped 1 row without a target", "missing in every row: \"gone\"", "infinite values", "rows of class"]
    {
        assert_notice(&dataset.notices, &[notice]);
    }
}

#[test]
fn extreme_numbers_keep_the_statistics_finite() {
    let skewness = |scale: &str| {
        load(one_column(|row| format!("{}{scale}", [1, 1, 17][row % 3])), "").profile.columns[0].skewness.unwrap()
    };
    for scale in ["e307", "e-310"] {
        assert!((skewness(scale) - skewness("")).abs() < 1e-9);
    }
}

#[test]
fn integers_past_64_bits_are_numbers_or_exact_labels() {
    let text = one_column(|row| format!("9900000000000000000000{}", row % 3));
    assert_notice(&load(&text, "preparation = 'thesis'").notices, &["rounded", "\"x\""]);
    assert_eq!(load(&text, "").profile.columns[0].cardinality, Some(3));
}

#[test]
fn a_stray_word_is_never_silently_a_category() {
    for distinct in [2, 60] {
        let text = one_column(|row| if row == 40 { "oops".into() } else { (row % distinct * 3).to_string() });
        assert_refused(&text, "", &["line 42", "\"x\"", "missing = [\"oops\"]"]);
        let column = &load(&text, "missing = ['oops']").profile.columns[0];
        assert_eq!((column.kind, column.missing), (Numeric, 1));
        assert_eq!(load(&text, "categorical = ['x']").profile.columns[0].kind, Categorical);
    }
    assert_refused(one_column(|row| if row % 2 == 0 { "None".into() } else { format!("{row}.5") }), "", &["\"None\""]);
    assert_refused(one_column(|row| if row == 7 { "maybe" } else { "true" }.into()), "", &["line 9", "59 booleans"]);
    assert_notice(&load(one_column(|row| ["2", "3", "4", "5more"][row % 4].into()), "").notices, &["mixes numbers"]);
    assert_eq!(features(&load("x,z,y\n5,1,a\n3,1,b\n8,2,a\noops,3,b\n", "drop = ['x']")), ["z"]);
}

#[test]
fn identifiers_are_dropped_and_look_alike_categories_are_pointed_out() {
    let text =
        csv("x,who,town,y", 60, |row| format!("{},p{row},{},{}", row % 7, ["Rio", "rio", "Oslo"][row % 3], row % 2));
    let dataset = load(&text, "");
    assert_eq!(features(&dataset), ["x", "town"]);
    assert_notice(&dataset.notices, &["dropped \"who\"", "`keep`"]);
    assert_notice(&dataset.notices, &["warning: ", "\"Rio\", \"rio\""]);
}

#[test]
fn the_positive_class() {
    let classes = |values: &[&str], keys| {
        load(csv("x,y", 12, |row| format!("{},{}", row % 5, values[row % values.len()])), keys).classes
    };
    assert_eq!(classes(&["z", "a", "z"], ""), ["z", "a"]);
    assert_eq!(classes(&["b", "a"], ""), ["a", "b"]);
    assert_eq!(classes(&["10", "9.0"], ""), ["9", "10"]);
    assert_eq!(classes(&["TRUE", "False", "true", "false"], ""), ["false", "true"]);
    assert_eq!(classes(&["1", "-1"], "positive = -1.0"), ["1", "-1"]);
    assert_eq!(classes(&["c", "a", "b"], "task = 'multiclass'"), ["a", "b", "c"]);
}

#[test]
fn a_target_that_does_not_suit_its_task() {
    let text = "x,w,y\n5,1,1.5\n3,-2,2\n8,1,7\n";
    assert_refused(text, "", &["3 distinct values", "\"multiclass\" or \"regression\""]);
    assert_eq!(load(text, "task = 'regression'").all_rows().0.labels, [1.5, 2.0, 7.0]);
    assert_refused(text, "task = 'regression'\nweight = 'w'", &["line 3", "`weight`", "\"-2\""]);
    assert_refused(text.replace('7', "inf"), "task = 'regression'", &["line 4", "\"inf\""]);
    assert_refused("x,y\n5,a\n3,b\n", "task = 'regression'", &["line 2", "\"a\""]);
    assert_refused("x,y\n5,a\n3,a\n", "", &["1 distinct value"]);
    assert_refused("x,y\n5,a\n3,b\n", "positive = 'c'", &["`positive`", "\"a\", \"b\""]);
    assert_refused("x,y\n5,a\n3,b\n", "target = 'y'\ndrop = ['y']", &["`target`", "`drop`"]);
}

#[test]
fn the_thesis_numbers_categories_by_first_appearance_in_the_training_rows() {
    let text = "c,n,side,y\n-1,1,test,a\n7,1,test,b\n3,2,train,a\n,2,train,b\n-1,2,train,a\n";
    let dataset =
        load(text, "categorical = ['c']\nsplit_column = 'side'\nnative_categorical = true\npreparation = 'thesis'");
    let split = dataset.validation_split(0).unwrap();
    assert_eq!(format!("{:?} {:?}", &split.train.values[..3], &split.test.values[..2]), "[0.0, NaN, 1.0] [1.0, NaN]");
    assert_eq!(split.categorical, [0]);
    let (part, encoding) = dataset.all_rows();
    assert_eq!(format!("{:?}", &part.values[..5]), "[0.0, 1.0, 2.0, NaN, 0.0]");
    assert_eq!(
        serde_json::to_string(&encoding.features).unwrap(),
        r#"[{"name":"c","encoding":"category","codes":{"-1":0,"3":2,"7":1}},{"name":"n","encoding":"number"}]"#
    );
}

#[test]
fn the_filter_gives_each_reason_and_includes_its_bounds() {
    let text = |rows, gaps| {
        csv("a,b,c,y", rows, |row| format!("{},1,{},{}", row % 7, if row < gaps { "" } else { "2" }, row % 2))
    };
    load(text(1000, 200), "filter = true");
    assert_refused(text(1000, 201), "filter = true", &["201 of its 1000 rows", "`max_missing`"]);
    assert_refused(text(999, 0), "filter = true\ndrop = ['b']", &["999 rows", "2 features"]);
    assert_refused(text(50, 0), "filter = { min_rows = 10, max_rows = 49 }", &["`max_rows` is 49"]);
}
