//! A run of a learner that trains in Python: one fit for all the tree counts that it serves exactly.

use coppice_learner::{Role, Toolset, Value};
use coppice_study::results::{Cost, Outcome};
use coppice_study::{Run, Split, metrics};

use super::child::{PythonChild, Reply, Request};
use super::interpreter::PythonError;
use super::own_metrics::{functions, named_scores};
use crate::family::{Work, check};
use crate::library::thread_seconds;
use crate::{Observer, TrainError};

pub(crate) fn train(
    child: &mut PythonChild,
    toolset: &Toolset,
    split: &Split,
    run: &Run,
    work: &mut Work,
    observer: &mut dyn Observer,
) -> Result<(), TrainError> {
    let learner = &toolset.learner.name;
    let settings = check(learner, split, run)?;
    let losses = learner.losses(&settings, split.task);
    let failed = |source| TrainError::Python { params: run.params.clone(), source };
    for counts in learner.fits(&settings, &run.trees) {
        let mut longest = settings.clone();
        if let (Some(name), Some(&trees)) = (learner.name_of(Role::Trees), counts.last()) {
            longest.set(name, Value::Int(trees.into()));
        }
        let arguments = learner.arguments(&learner.complete(&longest, split.task, split.classes, &split.categorical));
        let fit = Request::Fit { learner: learner.to_string(), arguments, counts, metrics: functions(toolset) };
        child.send(&fit, &[]).map_err(failed)?;
        let mut seconds_counted = 0.0;
        for &trees in counts {
            let Reply::Model(model) = child.receive(&mut || observer.alive()).map_err(failed)? else {
                return Err(failed(PythonError::Garbled("it holds no model".to_owned())));
            };
            let start = thread_seconds();
            let columns = model.predictions.len() / (split.train.rows() + split.test.rows());
            let (train, test) = model.predictions.split_at(columns * split.train.rows());
            let mut scores = metrics::score(split, &losses, train, test);
            scores.extend(named_scores(toolset, model.scores));
            work.scoring_seconds += thread_seconds() - start;
            work.boosting_seconds += model.seconds - std::mem::replace(&mut seconds_counted, model.seconds);
            let cost = Some(Cost { leaves: model.leaves, seconds: model.seconds });
            observer.passed(run, trees, &Outcome { scores, trees_used: model.trees_used, cost });
        }
    }
    Ok(())
}
