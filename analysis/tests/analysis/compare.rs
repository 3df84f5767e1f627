//! Comparing studies, and the methods of a table of scores.

use coppice_analysis::compare::{
    Budget, CompareError, Compared, Entrant, PairVerdict, Question, of_scores, of_studies,
};
use coppice_study::{Column, Metric, Random, Rows, Study, Task};

use crate::folder::Folder;
use crate::objectives::{regression, trained};
use crate::tables::{assert_close, assert_says, from_csv, run, study};

const SPACE: &str = "[space]\nmax_depth = [2, 3, 4, 5, 6, 7, 8, 9]";

fn binary(datasets: usize) -> Study {
    study(SPACE, vec![(Task::Binary, 1000); datasets])
}

fn compared(folders: Vec<Folder>, question: &Question) -> Result<Compared, CompareError> {
    let entrant = |(Folder { results, input }, name): (Folder, char)| Entrant { name: name.into(), results, input };
    of_studies(folders.into_iter().zip('A'..).map(entrant).collect(), question)
}

fn flat(study: &Study, loss: f64) -> Folder {
    run(study, |dataset, _| Some(loss * (1.0 + dataset as f64 / 100.0)))
}

fn verdict(compared: &Compared) -> String {
    compared.verdict(&compared.contests[0])
}

#[test]
fn the_verdict_says_which_is_better_or_that_the_datasets_are_too_few() {
    let of =
        |count| compared(vec![flat(&binary(count), 0.2), flat(&binary(count), 0.1)], &Question::default()).unwrap();
    assert_eq!(
        verdict(&of(6)),
        "With 9 fits each, B is better than A: B's AUC is 0.1 higher on average, and it won 6 and lost 0 of 6 datasets \
         (p = 0.031)."
    );
    assert_says(&verdict(&of(5)), "the data cannot tell B from A, since that takes at least 6 datasets");
    assert_says(&verdict(&of(1)), "since that takes several splits or several datasets");
}

/// Every score is noise, so more configurations must gain nothing, and chance alone must seldom make a winner.
#[test]
fn a_larger_search_of_noise_wins_no_more_than_chance() {
    let mut random = Random::new(1, "noise");
    let mut noise = |study: &Study| {
        Folder::of_study(study.clone(), |_, _, _| {
            let [a, b] = [random.unit(), random.unit()];
            let scores = [0.5, (a + b) / 2.0, a, b];
            Some(Rows::ALL.into_iter().zip(scores).map(|(rows, score)| (Metric::Auc.column(rows), Ok(score))).collect())
        })
    };
    let (large, small) = (binary(12), study("[space]\nmax_depth = [2]", [(Task::Binary, 1000); 12]));
    let all =
        Vec::from_iter((0..60).map(|_| compared(vec![noise(&large), noise(&small)], &Question::default()).unwrap()));
    assert!(all.iter().filter(|compared| compared.contests[0].pairs[0].verdict.differs()).count() <= 7);
    let best_of_all = all.iter().map(|compared| compared.curves[0].last().unwrap().score.value).sum::<f64>() / 60.0;
    assert_close(best_of_all, 0.5, 0.05, "the best of nine");
}

#[test]
fn equal_time_gives_the_faster_study_more_fits() {
    let timed = |seconds: f64| {
        let mut folder = run(&binary(6), |_, params| {
            Some(params.get("max_depth").map_or(0.5, |depth| depth.as_number().unwrap() / 20.0))
        });
        folder.results.columns.push(("seconds".to_owned(), Column::Float(vec![seconds; folder.results.rows()])));
        folder
    };
    let found = compared(vec![timed(9.0), timed(1.0)], &Question::default()).unwrap();
    let [fits, time, untuned] = &found.contests[..] else { panic!("{:?}", found.contests) };
    assert_eq!([fits, untuned].map(|contest| contest.pairs[0].verdict), [PairVerdict::Same; 2]);
    assert_eq!((time.budget, time.pairs[0].method, time.pairs[0].verdict), (Budget::TimeOf(9), 1, PairVerdict::Better));
    assert_close(time.scores[0][0], 1.0 - (44.0 / 20.0 + 0.5) / 9.0, 1e-12, "one fit");
    assert_close(time.scores[0][1], 0.9, 1e-12, "nine fits");
    assert_eq!(found.curves[0].last().unwrap().seconds, Some(81.0));
    assert_eq!((found.importances[0][0].0.as_str(), found.importances[0][0].1.value), ("max_depth", 1.0));
}

#[test]
fn what_is_not_shared_is_left_out_and_named() {
    let mut other = binary(5);
    other.datasets[0].splits[0].hash = "f".repeat(64).parse().unwrap();
    other.datasets[1].target = "z".to_owned();
    let partial = run(&other, |dataset, params| (dataset != 2 || params.get("max_depth").is_none()).then_some(0.1));
    let found = compared(vec![flat(&binary(6), 0.2), partial], &Question::default()).unwrap();
    assert_eq!(found.datasets, ["d00", "d03", "d04"]);
    for phrase in ["splits differ on d00.", "tasks differ: d01.", "configurations there: d02.", "B lacks them: d05."] {
        assert_says(&found.notes.join(" "), phrase);
    }
    let greedy = Question { fits: Some(10), ..Question::default() };
    assert_says(&compared(vec![flat(&binary(2), 0.1); 2], &greedy).unwrap_err().to_string(), "--fits 9 or fewer");
}

#[test]
fn losses_at_different_quantiles_are_not_compared() {
    let at = |alpha: f64| trained(regression("max_depth = [2]", &format!("objective = 'quantile'\nalpha = {alpha}")));
    let metric = |alphas: [f64; 2], metric: Option<&str>| {
        let question = Question { metric: metric.map(str::to_owned), ..Question::default() };
        compared(alphas.map(at).into(), &question).map(|found| found.measure.name)
    };
    assert_eq!([metric([0.9, 0.9], None).unwrap(), metric([0.9, 0.5], None).unwrap()], ["pinball", "rmse"]);
    assert!(matches!(metric([0.9, 0.5], Some("pinball")), Err(CompareError::OtherLoss(_))));
}

#[test]
fn a_wide_and_a_long_table_give_the_same_ranks() {
    let errors = [[1, 2, 4], [1, 4, 2], [2, 2, 4], [10, 20, 40]];
    let (mut wide, mut long) = ("dataset,a,b,c\n".to_owned(), "dataset,fold,method,error\nd0,1,a,99\n".to_owned());
    for (dataset, [a, b, c]) in errors.into_iter().enumerate() {
        wide += &format!("d{dataset},{a},{b},{c}\n");
        long += &format!("d{dataset},0,a,{a}\nd{dataset},0,b,{b}\nd{dataset},0,c,{c}\n");
    }
    let question = Question { metric: Some("error".to_owned()), ..Question::default() };
    for (table, note) in [(wide + "gap,1,,1\nAverage,1,1,1\n", "\"Average\""), (long, "Folds that some method lacks")] {
        let found = of_scores(&from_csv(&table).results, &question).unwrap();
        let (standings, friedman) = (&found.contests[0].standings, found.contests[0].friedman.unwrap());
        assert_eq!(Vec::from_iter(standings.iter().map(|standing| standing.mean_rank)), [1.125, 2.125, 2.75]);
        assert_eq!(standings[1].improvability, Some((0.5 + 0.75 + 0.0 + 0.5) / 4.0));
        assert_close(friedman.statistic, 5.375, 1e-12, "Friedman's statistic");
        assert_close(friedman.corrected_for_ties, 5.375 / (1.0 - 6.0 / 96.0), 1e-12, "with ties");
        assert_says(&found.notes.join(" "), note);
    }
}

#[test]
fn a_bar_joins_only_methods_of_which_no_two_differ() {
    let row = |dataset: usize| {
        let wobble = [-0.2, 0.2][dataset % 2] * (1.0 + dataset as f64 / 100.0);
        format!("d{dataset},0.55,{},0.45,0.1\n", 0.5 + wobble)
    };
    let table = "dataset,a,b,c,d\n".to_owned() + &String::from_iter((0..12).map(row));
    let question = Question { metric: Some("auc".to_owned()), ..Question::default() };
    let found = of_scores(&from_csv(&table).results, &question).unwrap();
    assert_eq!(found.contests[0].cliques(), [(0, 1), (1, 2)]);
    assert_says(&verdict(&found), "a is better than c and d, but the data cannot tell it from b: against c, a's AUC");
}
