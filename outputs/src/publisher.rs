//! Making a study's output folder for a coordinator: the tables here, and the analysis in a child process.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use coppice_study::StudyRecord;
use coppice_study::results::{AnalysisFailure, Batch, Draft, OutputFile, Publisher};

use crate::analyst::{AnalystCommand, Folders};
use crate::names::{FINDINGS, TABLES};
use crate::scratch::Scratch;
use crate::tables::TableWriter;

/// An analysis is taken to hang after an hour, and a further hour for each of this many results. It needs minutes.
const RESULTS_AN_HOUR: f64 = 1e6;

pub struct FolderPublisher {
    /// Where files are kept while they are made.
    pub scratch: PathBuf,
    pub analyst: AnalystCommand,
}

impl Publisher for FolderPublisher {
    fn draft(&self) -> io::Result<Box<dyn Draft>> {
        let scratch = Scratch::new_in(&self.scratch)?;
        let [tables, analysis] = ["tables", "analysis"].map(|name| scratch.path().join(name));
        fs::create_dir(&tables)?;
        let (folders, analyst) = (Folders { tables, analysis }, self.analyst.clone());
        Ok(Box::new(FolderDraft { writer: None, rows: 0, folders, analyst, _scratch: scratch }))
    }

    fn table_names(&self) -> &[&str] {
        &TABLES
    }

    fn explain(&self, failure: &AnalysisFailure) -> Option<(String, String)> {
        Some((FINDINGS.to_owned(), format!("The results were not analysed: {}.\n", failure.cause)))
    }
}

struct FolderDraft {
    /// From the first batch until the tables are finished.
    writer: Option<TableWriter>,
    rows: usize,
    folders: Folders,
    analyst: AnalystCommand,
    _scratch: Scratch,
}

impl Draft for FolderDraft {
    fn add(&mut self, batch: Batch) -> io::Result<()> {
        self.rows += batch.results.rows();
        match &mut self.writer {
            Some(writer) => writer.add(&batch)?,
            None => self.writer = Some(TableWriter::create(&self.folders.tables, &batch)?),
        }
        Ok(())
    }

    fn finish_tables(&mut self, record: &StudyRecord) -> io::Result<Vec<OutputFile>> {
        self.writer.take().ok_or_else(|| io::Error::other("the tables have no columns"))?.finish(record)?;
        let file = |name: &str| OutputFile { name: name.to_owned(), location: self.folders.tables.join(name) };
        Ok(TABLES.into_iter().map(file).filter(|file| file.location.exists()).collect())
    }

    fn analyse(&mut self, is_cancelled: &dyn Fn() -> bool) -> io::Result<Result<Vec<OutputFile>, AnalysisFailure>> {
        let time_limit = Duration::from_secs(3600).mul_f64(1.0 + self.rows as f64 / RESULTS_AN_HOUR);
        if let Some(failure) = self.analyst.run(&self.folders, time_limit, is_cancelled)? {
            return Ok(Err(failure));
        }
        let mut files = Vec::new();
        list_files(&self.folders.analysis, "", &mut files)?;
        files.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Ok(files))
    }
}

/// Hidden files are a folder's own bookkeeping, and are left out.
fn list_files(folder: &Path, prefix: &str, files: &mut Vec<OutputFile>) -> io::Result<()> {
    for entry in folder.read_dir()? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            list_files(&entry.path(), &format!("{name}/"), files)?;
        } else if !name.starts_with('.') {
            files.push(OutputFile { name, location: entry.path() });
        }
    }
    Ok(())
}
