//! The output folder: making its files, writing them, and reading them back for another analysis.

use std::fs;
use std::io::ErrorKind;
use std::panic::catch_unwind;
use std::path::{Component, Path};

use anyhow::{Context, anyhow, bail};
use coppice_analysis::{Analysis, Input, analyze, csv};
use coppice_data::parquet;
use coppice_study::{Export, Frame, STUDY_FORMAT, StudyError, StudyRecord};

/// The answers in plain text, ready to print.
pub const FINDINGS: &str = "findings.txt";
const RESULTS_CSV: &str = "results.csv";
const RESULTS_PARQUET: &str = "results.parquet";
const DATASETS: &str = "datasets.csv";
pub const STUDY: &str = "study.json";
/// Lists what the last analysis wrote, so that the next can remove what is stale and leave the user's own files alone.
const WRITTEN: &str = ".analysis-files";

/// Relative paths, with `/` between their parts, and contents.
pub type Files = Vec<(String, Vec<u8>)>;

/// Every file of a study's output folder. If the analysis fails, the results are still there and the findings say why.
pub fn render(export: &Export) -> Result<Files, String> {
    let input = Input::from(export);
    let mut study = serde_json::to_vec_pretty(&export.record).map_err(|error| error.to_string())?;
    study.push(b'\n');
    let mut files = vec![(RESULTS_CSV.to_owned(), csv::write(&export.results)), (STUDY.to_owned(), study)];
    match parquet::write_frame(&export.results) {
        Ok(file) => files.push((RESULTS_PARQUET.to_owned(), file)),
        Err(error) => tracing::warn!("there is no {RESULTS_PARQUET}: {error}"),
    }
    files.extend(input.characteristics.as_ref().map(|frame| (DATASETS.to_owned(), csv::write(frame))));
    let attempt = || analyze(&input, &input.settings()).map(|analysis| of_analysis(&input, &analysis));
    let failed = |why: String| vec![(FINDINGS.to_owned(), format!("The results were not analysed: {why}.\n").into())];
    // A study can take days, and no fault in the analysis may keep its results from being written.
    files.extend(match catch_unwind(attempt) {
        Ok(outcome) => outcome.unwrap_or_else(|error| failed(error.to_string())),
        Err(_) => failed("Coppice has a bug; please report it, with results.csv".to_owned()),
    });
    Ok(files)
}

/// The files that an analysis adds to those it was made from.
pub fn of_analysis(input: &Input, analysis: &Analysis) -> Files {
    let tables = analysis.tables().into_iter().map(|(path, frame)| (path, csv::write(&frame)));
    let findings = (FINDINGS.to_owned(), analysis.findings_text().into_bytes());
    tables.chain([findings]).chain(coppice_report::render(input, analysis)).collect()
}

/// Replaces each file in one step. If `files` hold an analysis, the files that only an earlier one wrote are removed.
pub fn write(dir: &Path, files: &[(String, Vec<u8>)]) -> anyhow::Result<()> {
    if let Some((path, _)) = files.iter().find(|(path, _)| !stays_inside(dir, path)) {
        bail!("refusing to write {path:?}, which leads out of {}", dir.display());
    }
    files.iter().try_for_each(|(path, contents)| replace(&dir.join(path), contents))?;
    if !files.iter().any(|(path, _)| path == FINDINGS) {
        return Ok(());
    }
    let is_derived =
        |path: &&str| ![RESULTS_CSV, RESULTS_PARQUET, DATASETS, STUDY].contains(path) && !path.starts_with("prepared/");
    let mut written: Vec<_> = files.iter().map(|(path, _)| path.as_str()).filter(is_derived).collect();
    written.sort_unstable();
    for stale in fs::read_to_string(dir.join(WRITTEN)).unwrap_or_default().lines().filter(is_derived) {
        if written.binary_search(&stale).is_err() && stays_inside(dir, stale) {
            // The user may have removed it already.
            let _ = fs::remove_file(dir.join(stale));
        }
    }
    replace(&dir.join(WRITTEN), (written.join("\n") + "\n").as_bytes())
}

/// The name itself, where that is a plain file name everywhere.
pub fn folder_name(name: &str) -> String {
    let plain = |c: char| if c.is_control() || r#"/\:*?"<>|"#.contains(c) { '_' } else { c };
    let name: String = name.chars().map(plain).collect();
    let name = &name[..name.floor_char_boundary(160)];
    if name.is_empty() || name.starts_with('.') { format!("_{name}") } else { name.to_owned() }
}

/// The path is relative, never goes up, and passes through no link to a folder elsewhere.
fn stays_inside(dir: &Path, path: &str) -> bool {
    let mut parts = Path::new(path).components().peekable();
    let is_plain = parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)));
    let Ok(root) = dir.canonicalize() else { return is_plain };
    is_plain
        && root
            .join(path)
            .ancestors()
            .skip(1)
            .find_map(|own| own.canonicalize().ok())
            .is_some_and(|own| own.starts_with(&root))
}

/// Writes beside the file and renames, so that a reader or a crash never meets half of it.
pub fn replace(path: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let attempt = || {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Temporary files are private by default, and this one should get the usual permissions.
        let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        std::io::Write::write_all(&mut file, contents)?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    };
    attempt().with_context(|| format!("cannot write {}", path.display()))
}

/// Reads what an analysis needs. Only the results table has to be there.
pub fn read(dir: &Path) -> anyhow::Result<Input> {
    if !dir.is_dir() {
        bail!("{} is not a folder; give the folder that holds {RESULTS_CSV}", dir.display());
    }
    let results = match table(&dir.join(RESULTS_CSV))? {
        Some(results) => results,
        None if dir.join(RESULTS_PARQUET).exists() => parquet::read_frame(&dir.join(RESULTS_PARQUET))?,
        None => bail!(
            "{} has no {RESULTS_CSV} or {RESULTS_PARQUET}; `coppice run` and `coppice export` write them",
            dir.display()
        ),
    };
    let path = dir.join(STUDY);
    let hint = || format!("cannot use {} (without it, the results can still be analysed)", path.display());
    let record = contents(&path)?.map(|json| record(&json).with_context(hint)).transpose()?;
    Ok(Input { results, characteristics: table(&dir.join(DATASETS))?, record })
}

fn contents(path: &Path) -> anyhow::Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn table(path: &Path) -> anyhow::Result<Option<Frame>> {
    contents(path)?.map(|file| csv::read(&file).with_context(|| format!("cannot read {}", path.display()))).transpose()
}

fn record(json: &[u8]) -> anyhow::Result<StudyRecord> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format: u32,
    }
    // A newer study may not parse at all, and its format says why.
    let Versioned { format } = serde_json::from_slice(json)?;
    if format > STUDY_FORMAT {
        return Err(anyhow!(StudyError::Newer(format)));
    }
    let record: StudyRecord = serde_json::from_slice(json)?;
    record.study.check()?;
    Ok(record)
}
