//! `coppice predictor`, which holds a model for the Python module, so that a prediction starts no process.
//!
//! Each request is a line of JSON, and then the bytes of a table unless it names a file. Each reply is a line of JSON,
//! and then its columns of numbers, one after another. A class is given by its number. The first reply has no request,
//! and says whether the model was read. It ends when its stdin closes.

use std::io::{self, BufRead, Read, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use clap::Parser;
use coppice_fit::Model;
use coppice_read::Input;
use coppice_study::{Column, Frame};
use serde::{Deserialize, Serialize};

use super::predict::{Options, load, warnings};
use crate::failure::{Failure, Outcome, fit_failure};

#[derive(Deserialize)]
struct Request {
    /// Those of `coppice predict`.
    flags: Vec<String>,
    path: Option<PathBuf>,
    bytes: usize,
}

#[derive(Parser)]
#[command(name = "predict", no_binary_name = true)]
struct Flags {
    #[command(flatten)]
    options: Options,
}

#[derive(Default, Serialize)]
struct Reply {
    error: Option<String>,
    is_bad_input: bool,
    warnings: Vec<String>,
    names: Vec<String>,
    rows: usize,
    #[serde(skip)]
    columns: Vec<Vec<f64>>,
}

pub fn run(folder: &Path) -> Outcome {
    let model = match load(folder) {
        Ok(model) => model,
        Err(failure) => return send(Err(failure)),
    };
    send(Ok(Reply::default()))?;
    let (mut requests, mut line) = (io::stdin().lock(), String::new());
    while requests.read_line(&mut line)? > 0 {
        let request: Request = serde_json::from_str(&std::mem::take(&mut line))?;
        let mut table = vec![0; request.bytes];
        requests.read_exact(&mut table)?;
        send(answer(&model, &request, &table))?;
    }
    Ok(())
}

fn answer(model: &Model, request: &Request, table: &[u8]) -> Outcome<Reply> {
    let Flags { options } = Flags::try_parse_from(&request.flags).map_err(|error| {
        Failure::bad_input(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
    })?;
    let name = request.path.as_ref().map_or("the table".into(), |path| path.to_string_lossy());
    let input = request.path.as_deref().map_or(Input::Bytes(table), Input::File);
    let mut reply = Reply::default();
    let notices = model.predict((input, &name), &options.entry(), options.wanted(), &mut |piece| {
        reply.add(piece);
        ControlFlow::Continue(())
    });
    reply.warnings = warnings(&notices.map_err(fit_failure)?).into_iter().map(str::to_owned).collect();
    Ok(reply)
}

impl Reply {
    fn add(&mut self, piece: Frame) {
        self.rows += piece.rows();
        let numbers = piece.columns.into_iter().filter_map(|(name, column)| match column {
            Column::Float(numbers) => Some((name, numbers)),
            Column::Coded { codes, .. } => Some((name, codes.into_iter().map(f64::from).collect())),
            _ => None,
        });
        let (names, columns): (_, Vec<Vec<f64>>) = numbers.unzip();
        self.names = names;
        self.columns.resize(columns.len(), Vec::new());
        self.columns.iter_mut().zip(columns).for_each(|(all, more)| all.extend(more));
    }
}

fn send(reply: Outcome<Reply>) -> Outcome {
    let reply = reply.unwrap_or_else(|failure| Reply {
        is_bad_input: matches!(failure, Failure::BadInput(_)),
        error: Some(failure.message()),
        ..Reply::default()
    });
    let mut bytes = serde_json::to_vec(&reply)?;
    bytes.push(b'\n');
    bytes.extend(reply.columns.iter().flatten().flat_map(|number| number.to_le_bytes()));
    let mut stdout = io::stdout().lock();
    Ok(stdout.write_all(&bytes).and_then(|()| stdout.flush())?)
}
