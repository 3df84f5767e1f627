//! Writing the tables of an output folder, batch by batch.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use coppice_analysis::{Input, csv};
use coppice_study::results::Batch;
use coppice_study::{Frame, StudyRecord};

use crate::names::{COSTS, DATASETS, RESULTS_CSV, RESULTS_PARQUET, STUDY};
use crate::parquet::{ParquetWriter, batch_of};

pub struct TableWriter {
    folder: PathBuf,
    results: BufWriter<File>,
    costs: BufWriter<File>,
    has_costs: bool,
    parquet: ParquetWriter<File>,
}

impl TableWriter {
    /// The first batch gives the columns.
    pub fn create(folder: &Path, first: &Batch) -> io::Result<Self> {
        let csv_file = |name: &str, frame: &Frame| {
            let mut file = BufWriter::new(File::create(folder.join(name))?);
            file.write_all(&csv::write(frame)).map(|()| file)
        };
        let parquet = File::create(folder.join(RESULTS_PARQUET))?;
        let parquet = ParquetWriter::new(parquet, &batch_of(&first.results)?)?;
        Ok(Self {
            folder: folder.to_owned(),
            results: csv_file(RESULTS_CSV, &first.results)?,
            costs: csv_file(COSTS, &first.costs)?,
            has_costs: first.has_costs(),
            parquet,
        })
    }

    pub fn add(&mut self, batch: &Batch) -> io::Result<()> {
        self.results.write_all(&csv::write_rows(&batch.results))?;
        self.costs.write_all(&csv::write_rows(&batch.costs))?;
        self.has_costs |= batch.has_costs();
        self.parquet.write(&batch_of(&batch.results)?)
    }

    pub fn finish(mut self, record: &StudyRecord) -> io::Result<()> {
        self.results.flush()?;
        self.costs.flush()?;
        self.parquet.finish()?;
        if !self.has_costs {
            fs::remove_file(self.folder.join(COSTS))?;
        }
        fs::write(self.folder.join(STUDY), [serde_json::to_vec_pretty(record)?, b"\n".into()].concat())?;
        let input = Input::of_study(record.clone());
        input.characteristics.map_or(Ok(()), |frame| fs::write(self.folder.join(DATASETS), csv::write(&frame)))
    }
}
