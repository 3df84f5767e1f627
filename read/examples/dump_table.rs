//! Prints a file's cells as JSON, exactly as they were read, for comparing with other readers.

use std::path::PathBuf;
use std::process::ExitCode;

use coppice_read::{Cell, Input, Problem, read_table};
use coppice_study::file::DatasetEntry;
use serde_json::{Value, json};

fn dump(path: PathBuf) -> Result<Value, Problem> {
    let table = read_table(Input::File(&path), &DatasetEntry::default())?;
    let as_json = |cell| match cell {
        Cell::Missing => Value::Null,
        Cell::Number(number) => json!(number),
        Cell::Text(text) => json!(text),
    };
    let column = |(index, name)| {
        Ok(json!({ "name": name, "cells": Vec::from_iter(table.cells(index)?.into_iter().map(as_json)) }))
    };
    table.names().enumerate().map(column).collect()
}

fn main() -> ExitCode {
    match dump(std::env::args_os().nth(1).expect("usage: dump_table FILE").into()) {
        Ok(table) => {
            println!("{table}");
            ExitCode::SUCCESS
        }
        Err(problem) => {
            eprintln!("{problem}");
            ExitCode::FAILURE
        }
    }
}
