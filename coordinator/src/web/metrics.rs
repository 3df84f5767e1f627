//! The status document in Prometheus's text format.

use coppice_proto::status::{Status, StudyState, StudyStatus, WorkerState};

/// A series's labels and its value.
type Series = (String, f64);

fn label(name: &str, value: &str) -> String {
    format!("{name}=\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}

pub fn render(status: &Status) -> String {
    let mut text = String::new();
    let mut gauge = |name: &str, help: &str, series: Vec<Series>| {
        text += &format!("# HELP coppice_{name} {help}\n# TYPE coppice_{name} gauge\n");
        text.extend(series.iter().map(|(labels, value)| format!("coppice_{name}{{{labels}}} {value}\n")));
    };
    let each = |value: fn(&StudyStatus) -> Option<f64>| {
        status.studies.iter().filter_map(|study| Some((label("study", &study.name), value(study)?))).collect()
    };
    let by_state = |values: fn(&StudyStatus) -> [(&str, u64); 4]| {
        let series = |study: &StudyStatus| {
            let name = label("study", &study.name);
            values(study).map(|(state, value)| (format!("{name},{}", label("state", state)), value as f64))
        };
        status.studies.iter().flat_map(series).collect()
    };
    let states = by_state(|study| StudyState::ALL.map(|state| (state.name(), u64::from(state == study.state))));
    gauge("study_state", "1 for the state that a study is in.", states);
    gauge("study_stalled", "1 if a study cannot move.", each(|study| Some(study.stalled.is_some().into())));
    gauge("study_results_done", "Results recorded.", each(|study| Some(study.results_done as f64)));
    gauge("study_results_wanted", "Results in the whole study.", each(|study| Some(study.results_total as f64)));
    gauge(
        "study_work_done_ratio",
        "The share of the estimated cost that is done.",
        each(|study| Some(study.work_done)),
    );
    gauge("study_eta_seconds", "The estimated time left.", each(|study| study.eta_seconds));
    let jobs = by_state(|StudyStatus { jobs, .. }| {
        [("queued", jobs.queued), ("running", jobs.running), ("done", jobs.done), ("failed", jobs.failed)]
    });
    gauge("study_jobs", "Jobs by state.", jobs);
    let workers = |state: WorkerState| {
        (label("state", state.name()), status.workers.iter().filter(|worker| worker.state == state).count() as f64)
    };
    gauge("workers", "Workers by state.", WorkerState::ALL.map(workers).into());
    let (busy, all) = status.slots();
    let slots = [("busy", busy), ("free", all.saturating_sub(busy))];
    gauge(
        "slots",
        "Slots of the workers that take jobs.",
        slots.map(|(state, n)| (label("state", state), n as f64)).into(),
    );
    text
}
