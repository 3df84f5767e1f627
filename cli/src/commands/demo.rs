//! `coppice demo`.

use coppice_study::StudyFile;
use coppice_study::file::Preparation;

use crate::commands::run;
use crate::dataset_flags::keyword;
use crate::failure::Outcome;
use crate::input::Input;
use crate::terminal::note;

macro_rules! examples {
    ($($path:literal),* $(,)?) => { [$(($path, include_bytes!(concat!("../../../examples/", $path)).as_slice())),*] };
}

const DATA: [(&str, &[u8]); 13] = examples![
    "data/abalone.csv.gz",
    "data/car.csv.gz",
    "data/cmc.csv.gz",
    "data/credit-g.csv.gz",
    "data/kr-vs-kp.csv.gz",
    "data/mushroom.csv.gz",
    "data/page-blocks.csv.gz",
    "data/segment.csv.gz",
    "data/splice.csv.gz",
    "data/website-phishing.csv.gz",
    "data/wine-quality-red.csv.gz",
    "data/yeast.csv.gz",
    "data/manifest.csv",
];
const SHORT: &str = include_str!("../../../examples/demo.toml");
const FULL: &str = include_str!("../../../examples/demo-full.toml");

/// Run a study of 12 built-in datasets, through to the report
///
/// It needs no network and no server. The output folder also gets the data and the study file, to edit and run again.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice demo\n  coppice demo --full --out thesis-grid")]
pub struct Args {
    /// Use the thesis's whole grid: 2,646 configurations a dataset
    #[arg(long)]
    full: bool,
    /// recipe, or thesis for the thesis's random split and plain codes [default: recipe, or a stored study's own]
    #[arg(long, value_name = "HOW", value_parser = keyword::<Preparation>)]
    preparation: Option<Preparation>,
    #[command(flatten)]
    local: run::Local,
}

pub async fn run(args: Args) -> Outcome {
    let (name, text) = if args.full { ("demo-full.toml", FULL) } else { ("demo.toml", SHORT) };
    let text = match args.preparation {
        Some(preparation) => &format!("preparation = {}\n{text}", serde_json::json!(preparation)),
        None => text,
    };
    let file = StudyFile::parse(text)?;
    let base = args.local.storage.out(&file.name).join("demo-input");
    let files = DATA.into_iter().chain([(name, text.as_bytes())]);
    coppice_outputs::write(
        &base,
        &files.map(|(path, contents)| (path.to_owned(), contents.to_vec())).collect::<Vec<_>>(),
    )?;
    let credit = base.join("data").join("manifest.csv");
    note(format_args!(
        "the data are from the UCI Machine Learning Repository; {} credits their authors",
        credit.display()
    ));
    args.local.run(Input { file, text: Some(text.to_owned()), base, quiet: true, python: Default::default() }).await
}
