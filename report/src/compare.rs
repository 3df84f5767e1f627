//! The report of a comparison.

use coppice_analysis::compare::{Budget, Compared, Contest, Pair};
use maud::html;

use crate::chapters::{ANSWER, Chapter};
use crate::chart::Widths;
use crate::figures::compare as figures;
use crate::sheet::Sheet;
use crate::table::{Align, Cell, Table, Tone};
use crate::{blocks, document, text};

/// Beyond this many methods, tables show only the leader's pairs and the best methods' scores.
const MOST_METHODS: usize = 8;

/// `report.html`, its figures and its LaTeX tables, by relative path.
pub fn render_comparison(compared: &Compared) -> Vec<(String, Vec<u8>)> {
    let (chapters, sheet) = Sheet::with_files(|widths, sheet| chapters(compared, widths, sheet));
    let title = match compared.methods.len() {
        ..=3 => compared.methods.join(" against "),
        count => format!("{count} methods compared"),
    };
    let lede = html! { (text::capitalised(&compared.measure.title)) " on " (text::counted(compared.datasets.len(), "dataset")) };
    document::files(&title, &lede, "", &chapters, sheet)
}

fn chapters(compared: &Compared, widths: Widths, sheet: &mut Sheet) -> Vec<Chapter> {
    let (main, others) = (&compared.contests[0], &compared.contests[1..]);
    let curves = [figures::against_fits(compared, widths), figures::against_time(compared, widths)];
    let answer = html! {
        p.headline { (compared.verdict(main)) }
        @for contest in others { p { (compared.verdict(contest)) } }
        (blocks::notes(&compared.notes))
        (sheet.figures(curves))
    };
    let ranks = html! {
        (sheet.figures([figures::critical_difference(compared, main, widths)]))
        (sheet.table(standings(compared, main)))
        @for contest in &compared.contests { (sheet.table(pairs(compared, contest))) }
    };
    let datasets = html! {
        (sheet.figures([figures::gains(compared, main, widths)]))
        (sheet.table(scores(compared, main)))
    };
    let mut chapters = vec![
        Chapter::new(ANSWER, "The answer", answer),
        Chapter::new("ranks", "Ranks and tests", ranks),
        Chapter::new("datasets", "Dataset by dataset", datasets),
    ];
    let importance = figures::importances(compared, widths);
    chapters
        .extend(importance.map(|figure| Chapter::new("importance", "What matters in each", sheet.figures([figure]))));
    chapters
}

/// "Mean ranks, with 64 fits each".
fn titled(title: &str, budget: Budget) -> String {
    budget.in_words().map_or_else(|| title.to_owned(), |budget| format!("{title}, {budget}"))
}

fn standings(compared: &Compared, contest: &Contest) -> Table {
    let mut caption =
        "Improvability is the share of its error that a method would lose if it were the best on each dataset."
            .to_owned();
    if let Some(test) = contest.friedman {
        caption += &format!(
            " Friedman's statistic is {:.3}, or {:.3} with the correction for ties ({}).",
            test.statistic,
            test.corrected_for_ties,
            text::p_equals(test.p)
        );
    }
    // A mean over different units says nothing.
    let has_mean = !compared.measure.relative || compared.datasets.len() == 1;
    let rows = contest.standings.iter().map(|standing| {
        let mean = has_mean.then(|| coppice_analysis::text::score(standing.mean_score, None));
        let (name, rank) = (compared.methods[standing.method].clone(), format!("{:.3}", standing.mean_rank));
        [name, rank, text::optional(standing.improvability, text::percent)]
            .into_iter()
            .chain(mean)
            .map(Cell::new)
            .collect()
    });
    Table::new(titled("Mean ranks", contest.budget), caption)
        .named("ranks".to_owned())
        .columns(Align::Left, ["Method"])
        .columns(Align::Right, ["Mean rank", "Improvability"])
        .columns(Align::Right, has_mean.then(|| format!("Mean {}", compared.measure.title)))
        .rows(rows)
}

fn pairs(compared: &Compared, contest: &Contest) -> Table {
    let (measure, count) = (&compared.measure, compared.methods.len());
    let test = match compared.datasets.len() {
        1 => "the corrected t-test over the splits",
        _ => "Wilcoxon's signed-rank test over the datasets",
    };
    let mut caption =
        format!("A positive gain in {} is better. The p is from {test}, with Holm's correction.", measure.title);
    let shown = if count > MOST_METHODS { &contest.pairs[..count - 1] } else { &contest.pairs[..] };
    if shown.len() < contest.pairs.len() {
        caption += " The other pairs are in pairs.csv.";
    }
    let row = |pair: &Pair| {
        vec![
            Cell::new(&compared.methods[pair.method]),
            Cell::new(&compared.methods[pair.against]),
            Cell::new(format!("{}–{}–{}", pair.tally.wins, pair.tally.ties, pair.tally.losses)),
            Cell::new(text::with_minus(measure.gain(pair.gain.value))),
            Cell::new(measure.gain_interval(&pair.gain).map_or_else(|| text::MISSING.to_owned(), text::with_minus)),
            Cell::new(text::optional(pair.p_holm, text::p_value)),
            Cell::new(pair.verdict.name()).tone_if(pair.verdict.differs(), Tone::Strong),
        ]
    };
    Table::new(titled("Pairs", contest.budget), caption)
        .named(format!("pairs-{}", contest.budget.name()))
        .columns(Align::Left, ["Method", "Against"])
        .columns(Align::Right, ["Won–tied–lost", "Mean gain", "95% interval", "p"])
        .columns(Align::Left, ["Verdict"])
        .rows(shown.iter().map(row))
}

fn scores(compared: &Compared, contest: &Contest) -> Table {
    let methods = Vec::from_iter(contest.standings.iter().take(MOST_METHODS).map(|standing| standing.method));
    let row = |(dataset, scores): (&String, &Vec<f64>)| {
        let merit = |score: &f64| compared.measure.towards_better(*score);
        let best = scores.iter().map(merit).fold(f64::NEG_INFINITY, f64::max);
        let cell = |&method: &usize| {
            let score = text::with_minus(coppice_analysis::text::score(scores[method], None));
            Cell::new(score).tone_if(merit(&scores[method]) == best, Tone::Strong)
        };
        [Cell::new(dataset)].into_iter().chain(methods.iter().map(cell)).collect()
    };
    let more = if methods.len() < compared.methods.len() { " The other methods are in by_dataset.csv." } else { "" };
    let title = titled(&text::capitalised(&compared.measure.title), contest.budget);
    Table::new(title, format!("The best on each dataset is marked.{more}"))
        .named("by-dataset".to_owned())
        .columns(Align::Left, ["Dataset"])
        .columns(Align::Right, methods.iter().map(|&method| &compared.methods[method]))
        .rows(compared.datasets.iter().zip(&contest.scores).map(row))
}
