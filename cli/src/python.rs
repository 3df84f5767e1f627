//! The flags that choose a Python, and what it may run.

use std::path::PathBuf;

use coppice_learner::{Function, Learner, Tool, Toolset};
use coppice_study::StudyFile;
use coppice_worker::TrainerCommand;
use coppice_worker::train::{Engine, Interpreter};

use crate::failure::{BadInput, Failure, Outcome};

#[derive(Clone, Default, clap::Args)]
#[group(id = "python-flags")]
pub struct Args {
    /// The Python that has the other learners [default: that of the wheel, or python3 on the path]
    #[arg(long, value_name = "PATH", env = "COPPICE_PYTHON")]
    python: Option<PathBuf>,
    /// Let studies run this function of yours here, as a learner or a metric; repeat it for each
    #[arg(long, value_name = "python:MODULE:FUNCTION")]
    allow: Vec<Function>,
}

impl Args {
    fn interpreter(&self) -> Interpreter {
        Interpreter::find(self.python.clone())
    }

    /// Gives the study the versions that this machine has, wherever its file names none.
    pub fn pin_versions(&self, file: &mut StudyFile) -> Outcome {
        let lacks_version = !file.learner.is_lightgbm() && file.learner_version.is_none();
        if !lacks_version && file.metrics.is_empty() {
            return Ok(());
        }
        let own_learner = if let Learner::Own(function) = &file.learner { Some(function) } else { None };
        let functions = file.metrics.iter().map(|metric| &metric.function).chain(own_learner);
        let installed = self.interpreter().tools(&Vec::from_iter(functions.cloned())).bad_input()?;
        let version_of = |name: &Learner| {
            let tool = installed.iter().find(|tool| tool.name == *name);
            tool.map(|tool| tool.version.clone()).ok_or_else(|| self.not_installed(name))
        };
        if lacks_version {
            file.learner_version = Some(version_of(&file.learner)?);
        }
        for metric in &mut file.metrics {
            metric.version = version_of(&Learner::Own(metric.function.clone()))?;
        }
        Ok(())
    }

    fn not_installed(&self, learner: &Learner) -> Failure {
        let (python, package) = (self.interpreter().path, learner.package().unwrap_or_default());
        Failure::bad_input(format!(
            "{0} has no {package}; run `{0} -m pip install {package}`, or name another Python with --python\n\
             hint: to submit a study for workers that have it, put their learner_version = \"...\" in its file",
            python.display()
        ))
    }

    /// For a worker, which takes the jobs of every learner that it finds. LightGBM needs no Python.
    pub fn trainer_of_any_study(&self, engine: Engine) -> Outcome<TrainerCommand> {
        let tools = match self.interpreter().tools(&self.allow) {
            Err(error) if self.python.is_none() && self.allow.is_empty() => {
                tracing::debug!("this worker trains only LightGBM: {error}");
                Vec::new()
            }
            found => found.bad_input()?,
        };
        Ok(TrainerCommand::current()?.with_engine(engine).with_python(self.interpreter(), tools))
    }

    /// For a command that trains one study here. It fails unless this machine has just what the study is made with.
    pub fn trainer_of(&self, toolset: &Toolset, engine: Engine) -> Outcome<TrainerCommand> {
        let mut functions = toolset.tools().filter_map(Tool::function);
        if let Some(function) = functions.find(|function| !self.allow.contains(function)) {
            return Err(Failure::bad_input(format!(
                "the study asks to run the code of {function}; if you trust that, add --allow {function}"
            )));
        }
        let tools =
            if toolset.needs_python() { self.interpreter().tools(&self.allow).bad_input()? } else { Vec::new() };
        let trainer = TrainerCommand::current()?.with_engine(engine).with_python(self.interpreter(), tools);
        let Some(lacking) = toolset.lacking(trainer.tools()) else { return Ok(trainer) };
        let found = trainer.tools().iter().find(|tool| tool.name == lacking.name);
        let cure = match (lacking.function(), lacking.name.package()) {
            (Some(_), _) => "go back to that code and its packages, or run the study again".to_owned(),
            (_, Some(package)) => format!("run `pip install {package}=={}`, or name another --python", lacking.version),
            _ => "use the release of Coppice that has it".to_owned(),
        };
        let here = found.map_or("none".to_owned(), Tool::title);
        Err(Failure::bad_input(format!(
            "the study is made with {}, and this machine has {here}; {cure}",
            lacking.title()
        )))
    }
}
