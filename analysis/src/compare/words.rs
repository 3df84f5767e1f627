//! A comparison in sentences, which the terminal and the report share.

use super::contest::datasets_needed;
use super::model::{Budget, Compared, Contest, Pair, PairVerdict};
use crate::text;

/// The terminal lists this many methods.
const MOST_LISTED: usize = 12;

impl Budget {
    pub fn in_words(self) -> Option<String> {
        match self {
            Self::Given => None,
            Self::Fits(fits) => Some(format!("with {} each", text::counted(fits, "fit"))),
            Self::TimeOf(fits) => {
                Some(format!("in the CPU time that the fastest needs for {}", text::counted(fits, "fit")))
            }
            Self::Defaults => Some("untuned".to_owned()),
        }
    }
}

impl Compared {
    /// One sentence: which is better, by how much and at what budget, or that the data cannot tell.
    pub fn verdict(&self, contest: &Contest) -> String {
        let of_leader = &contest.pairs[..self.methods.len() - 1];
        let leader = &self.methods[of_leader[0].method];
        let rivals = |keep: fn(PairVerdict) -> bool| {
            let names = Vec::from_iter(
                of_leader.iter().filter(|pair| keep(pair.verdict)).map(|pair| &self.methods[pair.against]),
            );
            match names.len() {
                0..=3 => text::list(names),
                count if count == of_leader.len() => format!("the {count} others"),
                count => format!("{count} others"),
            }
        };
        let first = |verdict: PairVerdict| of_leader.iter().find(|pair| pair.verdict == verdict);
        let (beaten, untold) = (rivals(|verdict| verdict == PairVerdict::Better), rivals(|verdict| !verdict.differs()));
        let claim = match (first(PairVerdict::Worse), first(PairVerdict::Better)) {
            (Some(pair), _) => {
                let rival = &self.methods[pair.against];
                format!("{leader} ranks first, but is worse than {rival}: {}", self.evidence(pair))
            }
            (None, Some(pair)) if untold.is_empty() => {
                format!("{leader} is better than {beaten}: {}", self.evidence(pair))
            }
            (None, Some(pair)) => {
                let evidence = self.evidence(pair);
                format!("{leader} is better than {beaten}, but the data cannot tell it from {untold}: {evidence}")
            }
            _ if of_leader.iter().all(|pair| pair.verdict == PairVerdict::Same) => {
                format!("{leader} has the same {} as {untold} on every dataset", self.measure.title)
            }
            _ => {
                let shortage = first(PairVerdict::TooFew).map(|_| self.shortage(contest)).unwrap_or_default();
                let article = if contest.budget == Budget::Given { "The" } else { "the" };
                format!("{article} data cannot tell {leader} from {untold}{shortage}: {}", self.evidence(&of_leader[0]))
            }
        };
        match contest.budget.in_words() {
            Some(budget) => format!("{}{}, {claim}.", budget[..1].to_uppercase(), &budget[1..]),
            None => format!("{claim}."),
        }
    }

    fn shortage(&self, contest: &Contest) -> String {
        match self.datasets.len() {
            1 => ", since that takes several splits or several datasets".to_owned(),
            _ => format!(", since that takes at least {} datasets", datasets_needed(contest.pairs.len())),
        }
    }

    fn evidence(&self, pair: &Pair) -> String {
        let (measure, gain) = (&self.measure, pair.gain.value);
        let direction = if (gain > 0.0) == measure.higher_is_better { "higher" } else { "lower" };
        let mut words = match self.methods.len() {
            2 => String::new(),
            _ => format!("against {}, ", self.methods[pair.against]),
        };
        words += &format!("{}'s {} is ", self.methods[pair.method], measure.title);
        words +=
            &if gain == 0.0 { "equal".to_owned() } else { format!("{} {direction}", measure.rough_amount(gain.abs())) };
        if self.datasets.len() > 1 {
            let is_contrary = pair.verdict.differs() && (gain > 0.0) != (pair.verdict == PairVerdict::Better);
            let link = if is_contrary { "but" } else { "and" };
            words += &format!(" on average, {link} it {} of {} datasets", pair.tally.words(), self.datasets.len());
        }
        words + &pair.p_holm.map(|p| format!(" (p = {})", text::rough(p))).unwrap_or_default()
    }

    /// The verdicts, the standings and the notes, for a terminal.
    pub fn text(&self) -> String {
        let mut paragraphs = Vec::from_iter(self.contests.iter().map(|contest| text::wrap(&self.verdict(contest), "")));
        paragraphs.insert(1, self.standings_text(&self.contests[0]));
        paragraphs.extend(self.notes.iter().map(|note| text::wrap(note, "Note: ")));
        paragraphs.join("\n\n").replace(|letter: char| letter.is_control() && letter != '\n', " ") + "\n"
    }

    fn standings_text(&self, contest: &Contest) -> String {
        let listed = &contest.standings[..contest.standings.len().min(MOST_LISTED)];
        let width = listed.iter().map(|standing| self.methods[standing.method].chars().count()).max().unwrap_or(0);
        let has_errors = listed[0].improvability.is_some();
        let mut lines = vec![format!("  {:width$}  mean rank{}", "", if has_errors { "  improvability" } else { "" })];
        for standing in listed {
            let improvability = standing.improvability.map(|share| format!("{:14.1}%", 100.0 * share));
            let (name, rank) = (&self.methods[standing.method], standing.mean_rank);
            lines.push(format!("  {name:width$}  {rank:9.3}{}", improvability.unwrap_or_default()));
        }
        let unlisted = contest.standings.len() - listed.len();
        lines.extend((unlisted > 0).then(|| format!("  and {unlisted} more, in ranks.csv")));
        lines.join("\n")
    }
}
