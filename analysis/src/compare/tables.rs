//! A comparison as CSV files.

use coppice_study::Frame;

use super::model::Compared;
use crate::tables::plain::Plain;

impl Compared {
    /// By file name. A comparison of a table of scores has no curves and no importance.
    pub fn tables(&self) -> Vec<(&'static str, Frame)> {
        let tables = [
            ("ranks.csv", self.ranks()),
            ("pairs.csv", self.pairs()),
            ("by_dataset.csv", self.by_dataset()),
            ("curves.csv", self.curve_points()),
            ("importance.csv", self.importance()),
        ];
        tables.into_iter().filter(|(_, frame)| frame.rows() > 0).collect()
    }

    fn ranks(&self) -> Frame {
        Plain::new(self.contests.iter().flat_map(|contest| contest.standings.iter().map(move |row| (contest, row))))
            .with("budget", |(contest, _)| contest.budget.name().to_owned())
            .with("method", |(_, standing)| self.methods[standing.method].clone())
            .with("mean_rank", |(_, standing)| standing.mean_rank)
            .with("mean_score", |(_, standing)| standing.mean_score)
            .maybe("improvability", |(_, standing)| standing.improvability)
            .maybe("friedman", |(contest, _)| Some(contest.friedman?.statistic))
            .maybe("friedman_with_ties", |(contest, _)| Some(contest.friedman?.corrected_for_ties))
            .maybe("friedman_p", |(contest, _)| Some(contest.friedman?.p))
            .finish()
    }

    fn pairs(&self) -> Frame {
        Plain::new(self.contests.iter().flat_map(|contest| contest.pairs.iter().map(|pair| (contest.budget, pair))))
            .with("budget", |(budget, _)| budget.name().to_owned())
            .with("method", |(_, pair)| self.methods[pair.method].clone())
            .with("against", |(_, pair)| self.methods[pair.against].clone())
            .with("wins", |(_, pair)| pair.tally.wins)
            .with("ties", |(_, pair)| pair.tally.ties)
            .with("losses", |(_, pair)| pair.tally.losses)
            .estimate("gain", |(_, pair)| pair.gain)
            .maybe("p", |(_, pair)| pair.p)
            .maybe("p_holm", |(_, pair)| pair.p_holm)
            .with("verdict", |(_, pair)| pair.verdict.name().to_owned())
            .finish()
    }

    fn by_dataset(&self) -> Frame {
        let cells = (0..self.datasets.len()).flat_map(|dataset| (0..self.methods.len()).map(move |at| (dataset, at)));
        Plain::new(self.contests.iter().flat_map(|contest| cells.clone().map(move |cell| (contest, cell))))
            .with("budget", |(contest, _)| contest.budget.name().to_owned())
            .with("dataset", |(_, (dataset, _))| self.datasets[dataset].clone())
            .with("method", |(_, (_, method))| self.methods[method].clone())
            .with("metric", |_| self.measure.name.clone())
            .with("score", |(contest, (dataset, method))| contest.scores[dataset][method])
            .finish()
    }

    fn curve_points(&self) -> Frame {
        Plain::new(
            self.methods.iter().zip(&self.curves).flat_map(|(name, curve)| curve.iter().map(move |at| (name, at))),
        )
        .with("method", |(name, _)| name.clone())
        .with("fits", |(_, point)| point.fits)
        .maybe("seconds", |(_, point)| point.seconds)
        .estimate("score", |(_, point)| point.score)
        .finish()
    }

    fn importance(&self) -> Frame {
        let of_methods = self.methods.iter().zip(&self.importances);
        Plain::new(of_methods.flat_map(|(name, shares)| shares.iter().map(move |share| (name, share))))
            .with("method", |(name, _)| name.clone())
            .with("parameter", |(_, (parameter, _))| parameter.clone())
            .estimate("importance", |(_, (_, share))| *share)
            .finish()
    }
}
