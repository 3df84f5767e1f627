//! A survival task's labels, and what the recipe can learn from them.

use coppice_read::text::words;
use coppice_read::{Problem, Result, Table, counted, listed, quoted};
use coppice_study::file::DatasetEntry;

use crate::{roles, task};

/// Each row's time, negated where it is censored.
pub fn labels(table: &mut Table, time: usize, event: usize, entry: &DatasetEntry) -> Result<Vec<f64>> {
    let times = roles::numbers(table, time, "target", "a time from 0 to 3e38", |time| (0.0..=3e38).contains(&time))?;
    let has_event = events(table, event, entry)?;
    // A time of 0 has no sign and no logarithm. Any time before all the others keeps the rows' order.
    let earliest = times.iter().copied().filter(|&time| time > 0.0).reduce(f64::min).unwrap_or(1.0) / 2.0;
    if times.contains(&0.0) {
        table.note(format!("a time of 0 counts as {earliest}, which is before every other"));
    }
    let label = |(time, has_event): (f64, bool)| time.max(earliest) * if has_event { 1.0 } else { -1.0 };
    Ok(times.into_iter().zip(has_event).map(label).collect())
}

fn events(table: &mut Table, column: usize, entry: &DatasetEntry) -> Result<Vec<bool>> {
    let marks = task::classes_of(roles::complete(table, column, "event")?);
    let has =
        format!("column {} is the `event` and has {}", quoted(&table.columns[column].name), listed(&marks.levels));
    let flags: Option<Vec<f64>> = marks.levels.iter().map(|level| words::listed_boolean(level)).collect();
    let of_event = match (&entry.positive, flags) {
        _ if marks.levels.len() > 2 => Err("give it two values, one for the event and one for a censored row"),
        (Some(wanted), _) => Ok(task::find_class(wanted, &marks.levels)?),
        (None, Some(flags)) if flags.len() == 2 && flags[0] == flags[1] => Err("write them alike"),
        (None, Some(flags)) => flags.iter().position(|&flag| flag == 1.0).ok_or("some row must have the event"),
        (None, None) => Err("set `positive` to the one that marks the event"),
    };
    let of_event = of_event.map_err(|cure| Problem::new(format!("{has}; {cure}")))?;
    let (rows, mark) = (counted(marks.counts()[of_event], "row"), quoted(&marks.levels[of_event]));
    table.note(format!("the event is seen in the {rows} marked {mark}, and any others are censored (`positive`)"));
    Ok(marks.codes.iter().map(|&code| code as usize == of_event).collect())
}

/// 1 where the event was seen, and otherwise 0.
pub fn event_of(label: f64) -> f64 {
    f64::from(label > 0.0)
}

/// Each row's martingale residual: its event, less the events that Nelson and Aalen's estimate expects in its time.
/// Unlike a mean of times or of events, a mean of these does not depend on how long the rows were followed.
pub fn excess_events(labels: &[f64]) -> Vec<f64> {
    let mut order = Vec::from_iter(0..labels.len());
    order.sort_by(|&a, &b| labels[a].abs().total_cmp(&labels[b].abs()));
    let (mut excess, mut at_risk, mut expected) = (vec![0.0; labels.len()], labels.len(), 0.0);
    for tied in order.chunk_by(|&a, &b| labels[a].abs() == labels[b].abs()) {
        expected += tied.iter().map(|&row| event_of(labels[row])).sum::<f64>() / at_risk as f64;
        tied.iter().for_each(|&row| excess[row] = event_of(labels[row]) - expected);
        at_risk -= tied.len();
    }
    excess
}
