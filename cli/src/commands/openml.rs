//! `coppice openml`: which of OpenML's datasets a filter or a suite gives.

use coppice_read::openml::{Client, DEFAULT_URL, Listed, Prefer, Settings};
use coppice_study::Task;
use coppice_study::file::Filter;

use crate::dataset_flags::keyword;
use crate::failure::{Failure, Outcome, data_failure};
use crate::table::aligned;
use crate::terminal::{note, print};

/// List the OpenML datasets that a filter matches (by default the thesis's), or those of a suite
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coppice openml --max-rows 50000 --limit 20\n  coppice openml --suite CC18")]
pub struct Args {
    /// A suite's id or alias, instead of a filter
    #[arg(long, conflicts_with = "Bounds")]
    suite: Option<String>,
    #[command(flatten)]
    bounds: Bounds,
    /// Show only the first N, by id
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The server
    #[arg(long, value_name = "URL", env = "COPPICE_OPENML_URL", default_value = DEFAULT_URL)]
    openml_url: String,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Filter")]
struct Bounds {
    /// binary, multiclass or regression
    #[arg(long, value_parser = keyword::<Task>, default_value_t)]
    task: Task,
    /// The fewest rows
    #[arg(long, value_name = "N", default_value_t = Filter::default().min_rows)]
    min_rows: u64,
    /// The most rows
    #[arg(long, value_name = "N", default_value_t = Filter::default().max_rows)]
    max_rows: u64,
    /// The fewest features
    #[arg(long, value_name = "N", default_value_t = Filter::default().min_features)]
    min_features: u64,
    /// The most features
    #[arg(long, value_name = "N", default_value_t = Filter::default().max_features)]
    max_features: u64,
    /// The greatest share of rows that have a missing value
    #[arg(long, value_name = "SHARE", default_value_t = Filter::default().max_missing)]
    max_missing: f64,
    /// The fewest classes of a multiclass dataset
    #[arg(long, value_name = "N", default_value_t = Filter::default().min_classes)]
    min_classes: u64,
    /// The most classes of a multiclass dataset
    #[arg(long, value_name = "N", default_value_t = Filter::default().max_classes)]
    max_classes: u64,
}

pub fn run(args: Args) -> Outcome {
    let Bounds { task, min_rows, max_rows, min_features, max_features, max_missing, min_classes, max_classes } =
        args.bounds;
    let filter = Filter { min_rows, max_rows, min_features, max_features, max_missing, min_classes, max_classes };
    filter.check().map_err(Failure::bad_input)?;
    let progress = &mut |line: &str| note(line);
    let settings = Settings { url: args.openml_url, ..Settings::from_env() };
    let found = Client::new(&settings, Prefer::Server).and_then(|client| match &args.suite {
        Some(suite) => client.look_up(&client.suite(suite, progress)?, progress),
        None => client.search(&filter, task, progress),
    });
    let found = found.map_err(|problem| data_failure(problem.of(&settings.url)))?;
    let shown = &found[..found.len().min(args.limit.unwrap_or(usize::MAX))];
    if args.json {
        return print(serde_json::to_string_pretty(shown)?);
    }
    let heading = ["id", "name", "rows", "features", "classes", "rows with missing"].map(str::to_owned).to_vec();
    print(aligned([heading].into_iter().chain(shown.iter().map(row)), 2))?;
    note(format_args!(
        "{} of {} datasets; to study some, put openml = [ID, ...] under [[datasets]]",
        shown.len(),
        found.len()
    ));
    Ok(())
}

fn row(listed: &Listed) -> Vec<String> {
    let counts = [listed.rows, listed.features, listed.classes, listed.rows_with_missing];
    let counts = counts.map(|count| count.map_or("?".to_owned(), |count| count.to_string()));
    [listed.id.to_string(), listed.name.clone()].into_iter().chain(counts).collect()
}
