//! A dataset's file: Parquet where it is offered and sound, else ARFF. Nothing enters the cache unchecked.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use coppice_study::file::{DatasetEntry, FileFormat};
use md5::{Digest, Md5};
use tempfile::NamedTempFile;
use ureq::Body;

use super::http::{Expect, Failure, cut_short, unexpected};
use super::json::text;
use super::{Client, Metadata, Progress};
use crate::error::{Problem, Result};
use crate::formats::input::{Bounded, Input};
use crate::formats::{format, read_table};
use crate::table::Table;

const BLOCK: usize = 1 << 16;
const PROGRESS_EVERY: Duration = Duration::from_secs(3);

impl Client {
    pub fn table(&self, metadata: &Metadata, entry: &DatasetEntry, progress: Progress) -> Result<Table> {
        let read = |path: &Path, format| {
            read_table(Input::File(path), &DatasetEntry { format: Some(format), ..entry.clone() })
        };
        let [parquet, arff] =
            ["parquet", "arff"].map(|extension| self.cache.path(&format!("{}.{extension}", metadata.id)));
        let checksum = text(&metadata.description["md5_checksum"]);
        let url = |key: &str| text(&metadata.description[key]).map(|url| self.http.download_url(&url));
        // A cached file that has been damaged since is fetched again.
        if check_arff(&arff, checksum.as_deref()).is_ok() {
            return read(&arff, FileFormat::Arff);
        }
        if let Ok(table) = read(&parquet, FileFormat::Parquet) {
            return Ok(table);
        }
        // Without the list of features, only ARFF says which numbers are codes.
        if let Some(url) = url("parquet_url").filter(|_| !metadata.features_timed_out || url("url").is_none()) {
            // The checksum is of the ARFF file only, so reading this one through is its check.
            let check =
                |path: &Path| read(path, FileFormat::Parquet).map_err(|problem| Failure::Denied(problem.message));
            match self.download(&url, Expect::PerhapsAbsent, &parquet, &metadata.name, progress, check) {
                Ok(table) => return Ok(table),
                Err(Failure::Local(problem)) => return Err(problem),
                Err(_) => progress(&format!("{} is not to be had as Parquet; trying ARFF", metadata.name)),
            }
        }
        let url = url("url").ok_or_else(|| Problem::new("OpenML offers no file for it"))?;
        self.download(&url, Expect::Present, &arff, &metadata.name, progress, |path| {
            check_arff(path, checksum.as_deref())
        })?;
        read(&arff, FileFormat::Arff)
    }

    fn download<T>(
        &self,
        url: &str,
        expect: Expect,
        path: &Path,
        name: &str,
        progress: Progress,
        check: impl Fn(&Path) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        progress(&format!("downloading {name}"));
        self.http.get(url, expect, progress, &mut |body, progress| {
            let file = self.receive(body, name, progress)?;
            let checked = check(file.path())?;
            self.cache.keep(file, path).map(|()| checked).map_err(Failure::Local)
        })
    }

    fn receive(&self, body: &mut Body, name: &str, progress: Progress) -> Result<NamedTempFile, Failure> {
        let total = body.content_length().map_or(String::new(), |bytes| format!(" of {}", bytes >> 20));
        let (mut file, mut body) = (self.cache.scratch().map_err(Failure::Local)?, Bounded::new(body.as_reader()));
        let (mut block, mut received, mut reported) = (vec![0; BLOCK], 0, Instant::now());
        loop {
            let count = body.read(&mut block).map_err(cut_short)?;
            if count == 0 {
                return Ok(file);
            }
            file.write_all(&block[..count]).map_err(|error| Failure::Local(self.cache.unwritable(error)))?;
            received += count;
            if reported.elapsed() >= PROGRESS_EVERY {
                reported = Instant::now();
                progress(&format!("downloading {name}: {}{total} MiB", received >> 20));
            }
        }
    }
}

fn check_arff(path: &Path, checksum: Option<&str>) -> Result<(), Failure> {
    let input = Input::File(path);
    let garbled = |problem: Problem| Failure::Garbled(problem.message);
    if input.text(None).and_then(format::of_text) != Ok(FileFormat::Arff) {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(200).read_to_end(&mut start)).map_err(cut_short)?;
        return Err(Failure::Garbled(unexpected(&String::from_utf8_lossy(&start), "ARFF")));
    }
    let Some(expected) = checksum else { return Ok(()) };
    let found = md5(input.unpacked().map_err(garbled)?).map_err(cut_short)?;
    match found.eq_ignore_ascii_case(expected) {
        true => Ok(()),
        false => Err(Failure::Garbled(format!("the file's MD5 checksum is {found}, and should be {expected}"))),
    }
}

fn md5(mut bytes: impl Read) -> io::Result<String> {
    let (mut digest, mut block) = (Md5::new(), vec![0; BLOCK]);
    loop {
        match bytes.read(&mut block)? {
            0 => return Ok(hex::encode(digest.finalize())),
            count => digest.update(&block[..count]),
        }
    }
}
