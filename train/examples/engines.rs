//! Holds the grower's raw scores to LightGBM's, bit for bit, for longer than the tests do.
//!
//! `engines N` tries N random tables. `engines N SPLIT...` tries N random settings on each stored split, such as the
//! files in a worker's cache.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::ExitCode;

use coppice_grower::InstructionSet;
use coppice_study::{Random, Split, SplitHash};

use self::cases::Verdict;

#[path = "../tests/train/cases.rs"]
mod cases;

const TREES_ON_STORED_SPLITS: u32 = 8;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let count: u64 = arguments.next().ok_or("usage: engines N [SPLIT...]")?.parse()?;
    let paths = Vec::from_iter(arguments);
    let mut verdicts = BTreeMap::<Verdict, u64>::new();
    let mut compare = |name: &str, split: &Split, params: &str, trees| {
        let verdict = cases::compare(split, params, trees);
        if verdict == Verdict::Different {
            println!("{name} differs: {}, {} x {}, {params}", split.task, split.train.rows(), split.features);
        }
        *verdicts.entry(verdict).or_default() += 1;
    };
    for number in (0..count).filter(|_| paths.is_empty()) {
        let (split, params, trees) = cases::case(number);
        compare(&format!("case {number}"), &split, &params, trees);
    }
    for path in &paths {
        let stored = std::fs::read(path)?;
        let hash = SplitHash::of_stored(stored.as_slice())?;
        let (split, mut random) = (Split::read(stored.as_slice(), &hash)?, Random::new(0, hash.as_str()));
        for _ in 0..count {
            compare(path, &split, &cases::settings(&mut random, &split), TREES_ON_STORED_SPLITS);
        }
    }
    let instruction_sets = Vec::from_iter(InstructionSet::available().into_iter().map(InstructionSet::name));
    println!("on {}: {verdicts:?}", instruction_sets.join(", "));
    Ok(if verdicts.contains_key(&Verdict::Different) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
