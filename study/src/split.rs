//! A prepared split: the numbers that LightGBM sees, their stored form, and the hash that names them.
//!
//! The stored form is one zstd stream. It unpacks to the 8 bytes `COPSPL01`; seven little-endian `u64` (task, classes,
//! features, train rows, test rows, rows of half A, number of categorical features); the categorical indices as `u64`;
//! and for train and then test, a `u64` that is 1 if there are weights, then the labels, weights and values as `f64`.
//! In a ranking, each part ends with its cut-off, its number of queries and their sizes, as `u64`.
//! A split with validation rows starts `COPSPL02`, and ends with their number and then those rows in the same form.
//! The hash is the SHA-256 of the unpacked bytes, so it does not depend on the version of zstd.

use std::fmt;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::Task;

const MAGIC: &[u8; 8] = b"COPSPL01";
const MAGIC_WITH_VALIDATION: &[u8; 8] = b"COPSPL02";
const WORDS_PER_BLOCK: usize = 8192;

/// 64 lower-case hexadecimal digits, so it is safe as a file name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SplitHash(String);

impl SplitHash {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Hashes a stored split without holding it in memory.
    pub fn of_stored(stored: impl Read) -> Result<Self, SplitError> {
        let mut reader = Hashing::new(zstd::Decoder::new(stored)?);
        io::copy(&mut reader, &mut io::sink())?;
        Ok(reader.hash())
    }
}

impl TryFrom<String> for SplitHash {
    type Error = SplitError;

    fn try_from(text: String) -> Result<Self, SplitError> {
        let valid = text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if valid { Ok(Self(text)) } else { Err(SplitError::BadHash) }
    }
}

impl FromStr for SplitHash {
    type Err = SplitError;

    fn from_str(text: &str) -> Result<Self, SplitError> {
        text.to_owned().try_into()
    }
}

impl From<SplitHash> for String {
    fn from(hash: SplitHash) -> Self {
        hash.0
    }
}

impl fmt::Display for SplitHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SplitError {
    #[error("a split's hash must be 64 lower-case hexadecimal digits")]
    BadHash,
    #[error("the split cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("the split is damaged: {0}")]
    Damaged(&'static str),
}

/// The train, the validation or the test rows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Part {
    /// Column-major: all rows of the first feature, then all of the second. Missing is NaN.
    pub values: Vec<f64>,
    /// The class, counted from 0 (1 is the positive class), or what [`Task`] says.
    pub labels: Vec<f64>,
    pub weights: Option<Vec<f64>>,
    /// A ranking has them, and no other task.
    pub queries: Option<Queries>,
}

/// Each query's rows follow each other.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Queries {
    pub sizes: Vec<u32>,
    /// The metrics look at so many of a query's highest rows. It is kept here so that it is part of a result's key.
    pub cutoff: u32,
}

impl Queries {
    /// LightGBM's limits.
    pub const MOST_ROWS: usize = 10_000;
    pub const HIGHEST_RELEVANCE: f64 = 30.0;

    pub fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        self.sizes.iter().scan(0, |end, &size| {
            let start = std::mem::replace(end, *end + size as usize);
            Some(start..*end)
        })
    }

    pub fn is_relevance(label: f64) -> bool {
        (0.0..=Self::HIGHEST_RELEVANCE).contains(&label) && label.fract() == 0.0
    }
}

impl Part {
    pub fn rows(&self) -> usize {
        self.labels.len()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Split {
    pub task: Task,
    /// 2 for a binary task, and 0 for a task without classes.
    pub classes: usize,
    pub features: usize,
    /// The features that get LightGBM's native categorical splits; empty unless the study asks for those.
    pub categorical: Vec<usize>,
    pub train: Part,
    /// The rows that decide when to stop, in a study that stops early. They are not among the training rows.
    pub valid: Option<Part>,
    /// Half A comes first, then half B.
    pub test: Part,
    pub half_a_rows: usize,
}

/// What planning and export need to know of a split, without its rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitInfo {
    pub hash: SplitHash,
    pub train_rows: usize,
    pub test_rows: usize,
    pub half_a_rows: usize,
    /// The features that get LightGBM's native categorical splits.
    pub categorical: Vec<usize>,
    /// As in [`Queries`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cutoff: Option<u32>,
}

impl Split {
    /// Writes the stored form.
    pub fn write(&self, out: impl Write) -> io::Result<SplitInfo> {
        let mut out = Hashing::new(zstd::Encoder::new(out, 1)?);
        out.write_all(if self.valid.is_some() { MAGIC_WITH_VALIDATION } else { MAGIC })?;
        let (train_rows, test_rows) = (self.train.rows(), self.test.rows());
        let task = self.task as usize;
        let header =
            [task, self.classes, self.features, train_rows, test_rows, self.half_a_rows, self.categorical.len()];
        write_words(&mut out, &header, |word| word as u64)?;
        write_words(&mut out, &self.categorical, |index| index as u64)?;
        write_part(&mut out, &self.train)?;
        write_part(&mut out, &self.test)?;
        if let Some(valid) = &self.valid {
            write_words(&mut out, &[valid.rows()], |rows| rows as u64)?;
            write_part(&mut out, valid)?;
        }
        let hash = out.hash();
        out.inner.finish()?;
        Ok(SplitInfo {
            hash,
            train_rows,
            test_rows,
            half_a_rows: self.half_a_rows,
            categorical: self.categorical.clone(),
            cutoff: self.train.queries.as_ref().map(|queries| queries.cutoff),
        })
    }

    /// Checks what LightGBM and the metrics take on trust.
    pub fn check(&self) -> Result<(), SplitError> {
        let require = |holds, what| if holds { Ok(()) } else { Err(SplitError::Damaged(what)) };
        let label_fits = |&label: &f64| match self.task {
            Task::Regression => label.is_finite(),
            Task::Ranking => Queries::is_relevance(label),
            Task::Survival => label.is_finite() && label != 0.0,
            Task::Binary | Task::Multiclass => label >= 0.0 && label < self.classes as f64 && label.fract() == 0.0,
        };
        let classes_fit = match self.task {
            Task::Binary => self.classes == 2,
            Task::Multiclass => (2..=self.train.rows()).contains(&self.classes),
            _ => self.classes == 0,
        };
        require(classes_fit, "its number of classes does not fit its task")?;
        require((1..=i32::MAX as usize).contains(&self.features), "it has no features, or too many")?;
        require(self.categorical.iter().all(|&index| index < self.features), "a categorical feature does not exist")?;
        require(self.half_a_rows <= self.test.rows(), "half of its test rows is more than all of them")?;
        for part in [&self.train, &self.test].into_iter().chain(&self.valid) {
            require((1..=i32::MAX as usize).contains(&part.rows()), "a part has no rows, or too many")?;
            require(Some(part.values.len()) == part.rows().checked_mul(self.features), "values are missing")?;
            require(part.labels.iter().all(label_fits), "a label does not fit its task")?;
            let queries_fit = part.queries.as_ref().map(|queries| {
                queries.cutoff > 0
                    && queries.rows().last().is_some_and(|last| last.end == part.rows())
                    && queries.rows().all(|rows| (1..=Queries::MOST_ROWS).contains(&rows.len()))
            });
            require(queries_fit == (self.task == Task::Ranking).then_some(true), "its queries do not fit its rows")?;
            if let Some(weights) = &part.weights {
                let valid = weights.len() == part.rows() && weights.iter().all(|w| w.is_finite() && *w >= 0.0);
                require(valid, "a weight is missing, negative or not finite")?;
            }
        }
        Ok(())
    }

    /// Reads the stored form, and checks that it is the split named `expected` and is fit to train on.
    pub fn read(stored: impl Read, expected: &SplitHash) -> Result<Self, SplitError> {
        let mut input = Hashing::new(zstd::Decoder::new(stored)?);
        let mut magic = [0; 8];
        input.read_exact(&mut magic)?;
        if ![MAGIC, MAGIC_WITH_VALIDATION].contains(&&magic) {
            return Err(SplitError::Damaged("it does not start as a split does"));
        }
        let header = read_words(&mut input, 7, |word| word as usize)?;
        let (classes, features, half_a_rows) = (header[1], header[2], header[5]);
        let task = *Task::ALL.get(header[0]).ok_or(SplitError::Damaged("its task is unknown"))?;
        let categorical = read_words(&mut input, header[6], |word| word as usize)?;
        let train = read_part(&mut input, task, header[3], features)?;
        let test = read_part(&mut input, task, header[4], features)?;
        let mut valid = None;
        if &magic == MAGIC_WITH_VALIDATION {
            let rows = read_words(&mut input, 1, |word| word as usize)?[0];
            valid = Some(read_part(&mut input, task, rows, features)?);
        }
        io::copy(&mut input, &mut io::sink())?;
        if input.hash() != *expected {
            return Err(SplitError::Damaged("its contents do not match its hash"));
        }
        let split = Self { task, classes, features, categorical, train, valid, test, half_a_rows };
        split.check()?;
        Ok(split)
    }
}

fn write_part(out: &mut impl Write, part: &Part) -> io::Result<()> {
    write_words(out, &[part.weights.is_some()], u64::from)?;
    for numbers in [&part.labels, part.weights.as_deref().unwrap_or_default(), &part.values] {
        // NaN has many bit patterns, and which one arithmetic gives depends on the processor.
        write_words(out, numbers, |x| if x.is_nan() { 0x7ff8 << 48 } else { x.to_bits() })?;
    }
    if let Some(Queries { sizes, cutoff }) = &part.queries {
        write_words(out, &[*cutoff, sizes.len() as u32], u64::from)?;
        write_words(out, sizes, u64::from)?;
    }
    Ok(())
}

fn read_part(input: &mut impl Read, task: Task, rows: usize, features: usize) -> io::Result<Part> {
    let weighted = read_words(input, 1, |word| word == 1)?[0];
    let labels = read_words(input, rows, f64::from_bits)?;
    let weights = weighted.then(|| read_words(input, rows, f64::from_bits)).transpose()?;
    let (values, mut queries) = (read_words(input, rows.saturating_mul(features), f64::from_bits)?, None);
    if task == Task::Ranking {
        let header = read_words(input, 2, |word| word as u32)?;
        queries =
            Some(Queries { cutoff: header[0], sizes: read_words(input, header[1] as usize, |word| word as u32)? });
    }
    Ok(Part { values, labels, weights, queries })
}

fn write_words<T: Copy>(out: &mut impl Write, items: &[T], word: impl Fn(T) -> u64) -> io::Result<()> {
    for block in items.chunks(WORDS_PER_BLOCK) {
        let bytes: Vec<[u8; 8]> = block.iter().map(|&item| word(item).to_le_bytes()).collect();
        out.write_all(bytes.as_flattened())?;
    }
    Ok(())
}

/// Grows with what it has read, so that a damaged count cannot ask for all memory at once.
fn read_words<T>(input: &mut impl Read, count: usize, item: impl Fn(u64) -> T) -> io::Result<Vec<T>> {
    let mut items = Vec::new();
    let mut block = vec![[0; 8]; count.min(WORDS_PER_BLOCK)];
    while items.len() < count {
        block.truncate(count - items.len());
        input.read_exact(block.as_flattened_mut())?;
        items.extend(block.iter().map(|&bytes| item(u64::from_le_bytes(bytes))));
    }
    Ok(items)
}

/// Hashes the bytes that pass through a reader or a writer.
struct Hashing<T> {
    inner: T,
    digest: Sha256,
}

impl<T> Hashing<T> {
    fn new(inner: T) -> Self {
        Self { inner, digest: Sha256::new() }
    }

    fn hash(&self) -> SplitHash {
        SplitHash(hex::encode(self.digest.clone().finalize()))
    }
}

impl<T: Read> Read for Hashing<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.digest.update(&buffer[..count]);
        Ok(count)
    }
}

impl<T: Write> Write for Hashing<T> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        let count = self.inner.write(buffer)?;
        self.digest.update(&buffer[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
