//! The size of the report of large made-up studies, and the time that drawing it takes against the analysis's.
//!
//! `cargo run --release --example report_benchmark [FOLDER]`; with a folder, it also writes each study's files there.

#[path = "../tests/report/synthetic.rs"]
mod synthetic;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;
use std::{env, fs};

use coppice_study::Space;

fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args_os().nth(1).map(PathBuf::from);
    for (name, datasets, space) in [("thesis", 70, Space::thesis()), ("wide", 30, synthetic::wide_space())] {
        let study = synthetic::input(synthetic::study(datasets, &space));
        let start = Instant::now();
        let analysis = study.analyze(&Default::default())?;
        let analysed = start.elapsed().as_secs_f64();
        let files = coppice_report::render(&study.input, &analysis);
        let drawn = start.elapsed().as_secs_f64() - analysed;
        let megabytes = |prefix: &str| {
            files.iter().filter(|file| file.0.starts_with(prefix)).map(|file| file.1.len() as f64 / 1e6).sum::<f64>()
        };
        println!(
            "{name}: {datasets} datasets, {} scenarios; report.html {:.1} MB; {} files of {:.1} MB in all; \
             drawing took {drawn:.2} s, {:.2} times the analysis",
            analysis.parts[0].scenarios.len(),
            megabytes("report.html"),
            files.len(),
            megabytes(""),
            drawn / analysed
        );
        for (path, contents) in &files {
            let Some(path) = folder.as_ref().map(|folder| folder.join(name).join(path)) else { break };
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, contents)?;
        }
    }
    Ok(())
}
