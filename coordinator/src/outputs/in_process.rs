//! A program's own [`Analyzer`], as a publisher. It holds the whole results table in memory.

use std::collections::BTreeSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};

use coppice_study::results::{AnalysisFailure, Batch, Draft, FailureKind, OutputFile, Publisher};
use coppice_study::{Export, Frame, StudyRecord};
use tempfile::TempDir;

use crate::Analyzer;

pub struct InProcess(pub Analyzer);

impl Publisher for InProcess {
    fn draft(&self) -> io::Result<Box<dyn Draft>> {
        let (analyzer, folder) = (self.0.clone(), tempfile::tempdir()?);
        Ok(Box::new(InProcessDraft { analyzer, results: Frame::default(), record: None, folder }))
    }

    /// An analyzer makes every file itself.
    fn table_names(&self) -> &[&str] {
        &[]
    }

    fn explain(&self, _: &AnalysisFailure) -> Option<(String, String)> {
        None
    }
}

struct InProcessDraft {
    analyzer: Analyzer,
    results: Frame,
    record: Option<StudyRecord>,
    folder: TempDir,
}

impl Draft for InProcessDraft {
    fn add(&mut self, batch: Batch) -> io::Result<()> {
        self.results.append(batch.results);
        Ok(())
    }

    fn finish_tables(&mut self, record: &StudyRecord) -> io::Result<Vec<OutputFile>> {
        self.record = Some(record.clone());
        Ok(Vec::new())
    }

    fn analyse(&mut self, _: &dyn Fn() -> bool) -> io::Result<Result<Vec<OutputFile>, AnalysisFailure>> {
        let record = self.record.take().ok_or_else(|| io::Error::other("the tables are not finished"))?;
        let files = match call(&self.analyzer, &Export { record, results: std::mem::take(&mut self.results) }) {
            Ok(files) => files,
            Err(failure) => return Ok(Err(failure)),
        };
        let keep = |(number, (name, contents)): (usize, (String, Vec<u8>))| {
            let location = self.folder.path().join(number.to_string());
            std::fs::write(&location, contents).map(|()| OutputFile { name, location })
        };
        files.into_iter().enumerate().map(keep).collect::<io::Result<_>>().map(Ok)
    }
}

fn call(analyzer: &Analyzer, export: &Export) -> Result<Vec<(String, Vec<u8>)>, AnalysisFailure> {
    let outcome = catch_unwind(AssertUnwindSafe(|| analyzer(export))).map_err(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        FailureKind::Crashed.because(format!("it panicked: {}", message.unwrap_or_default()))
    });
    let files = outcome?.map_err(|cause| FailureKind::Refused.because(cause))?;
    let mut paths = BTreeSet::new();
    if let Some((path, _)) = files.iter().find(|(path, _)| path.contains('\0') || !paths.insert(path)) {
        return Err(
            FailureKind::Crashed.because(format!("it made {path:?} twice, or under a name that no file can have"))
        );
    }
    Ok(files)
}
