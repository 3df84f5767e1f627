//! A safe wrapper over the parts of LightGBM's C API that training needs. The `lightgbm3` crate's own wrapper can
//! neither step a booster nor reuse a dataset.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::path::Path;
use std::ptr;

use coppice_study::{Params, Part};
use lightgbm3_sys as sys;

/// LightGBM's own message.
#[derive(Clone, Debug, thiserror::Error)]
#[error("LightGBM: {0}")]
pub struct LightgbmError(pub String);

impl LightgbmError {
    /// The C API passes on only an exception's text, and this is that of `std::bad_alloc`.
    pub fn is_out_of_memory(&self) -> bool {
        self.0.contains("bad_alloc")
    }
}

type Result<T> = std::result::Result<T, LightgbmError>;

const FLOAT32: c_int = sys::C_API_DTYPE_FLOAT32 as c_int;
const INT32: c_int = sys::C_API_DTYPE_INT32 as c_int;
const FLOAT64: c_int = sys::C_API_DTYPE_FLOAT64 as c_int;
const COLUMN_MAJOR: c_int = 0;
const COUNT_SPLITS: c_int = sys::C_API_FEATURE_IMPORTANCE_SPLIT as c_int;

fn check(status: c_int) -> Result<()> {
    if status == 0 {
        return Ok(());
    }
    // SAFETY: LightGBM returns this thread's NUL-terminated error buffer, which is copied before the next call.
    let message = unsafe { CStr::from_ptr(sys::LGBM_GetLastError()) };
    Err(LightgbmError(in_plain_words(message.to_string_lossy().trim())))
}

/// A failed assertion reads `Check failed: CONDITION at PATH, line N .`, with a path on the machine that built it.
fn in_plain_words(message: &str) -> String {
    let Some((condition, _place)) = message.strip_prefix("Check failed: ").and_then(|rest| rest.rsplit_once(" at "))
    else {
        return message.to_owned();
    };
    if condition.contains("best_split_info") {
        "it chose a split with no rows on one side, which happens when leaves may be tiny; raise `min_data_in_leaf` or \
         `min_sum_hessian_in_leaf`"
            .to_owned()
    } else {
        format!("these settings do not suit this data; change those that bear on its requirement {condition}")
    }
}

fn c_text(text: impl ToString) -> Result<CString> {
    CString::new(text.to_string()).map_err(|_| LightgbmError("a parameter holds a NUL byte".to_owned()))
}

fn c_count(count: usize) -> Result<c_int> {
    c_int::try_from(count).map_err(|_| LightgbmError(format!("{count} values are more than it can take")))
}

/// The rows and columns of a part, checked against the length of its values.
fn dimensions(part: &Part, features: usize) -> Result<(c_int, c_int)> {
    if part.rows().checked_mul(features) != Some(part.values.len()) {
        return Err(LightgbmError("the rows do not have one value for each feature".to_owned()));
    }
    Ok((c_count(part.rows())?, c_count(features)?))
}

/// Calls a function that fills a buffer with text, again with a larger buffer if the first was too small.
fn fetch_text(buffer: &mut Vec<u8>, fill: impl Fn(i64, &mut i64, *mut c_char) -> c_int) -> Result<&str> {
    loop {
        let mut needed = 0;
        check(fill(buffer.len() as i64, &mut needed, buffer.as_mut_ptr().cast()))?;
        let needed = needed as usize;
        if needed <= buffer.len() {
            let text = std::str::from_utf8(&buffer[..needed.saturating_sub(1)]);
            return text.map_err(|_| LightgbmError("its text is not UTF-8".to_owned()));
        }
        buffer.resize(2 * needed, 0);
    }
}

/// The linked library's parameters and their aliases, as a JSON object.
pub fn parameter_aliases() -> Result<String> {
    // SAFETY: the buffer holds `capacity` bytes, and LightGBM writes only if the text fits.
    let fill = |capacity, needed: &mut i64, out| unsafe { sys::LGBM_DumpParamAliases(capacity, needed, out) };
    fetch_text(&mut Vec::new(), fill).map(str::to_owned)
}

/// A label or a weight as LightGBM holds it.
pub(crate) fn narrow(number: f64) -> f32 {
    (number as f32).clamp(-1e38, 1e38)
}

/// The CPU time of this thread. Unlike the wall clock, it stands still while another process has the core.
pub fn thread_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the answer, and stays zero if the call fails.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}

/// Binned rows.
pub struct Dataset {
    handle: sys::DatasetHandle,
    features: usize,
}

impl Dataset {
    /// Bins `part`: with its own bins, or with those of `reference`.
    pub fn new(part: &Part, features: usize, params: &Params, reference: Option<&Self>) -> Result<Self> {
        let (rows, columns) = dimensions(part, features)?;
        let (values, params) = (part.values.as_ptr().cast(), c_text(params)?);
        let reference = reference.map_or(ptr::null_mut(), |reference| reference.handle);
        let mut handle = ptr::null_mut();
        // SAFETY: `values` holds rows x columns doubles. LightGBM copies what it needs from them and from `reference`.
        check(unsafe {
            sys::LGBM_DatasetCreateFromMat(
                values,
                FLOAT64,
                rows,
                columns,
                COLUMN_MAJOR,
                params.as_ptr(),
                reference,
                &mut handle,
            )
        })?;
        let dataset = Self { handle, features };
        for (field, values) in [(c"label", Some(&part.labels)), (c"weight", part.weights.as_ref())] {
            if let Some(values) = values {
                let narrow: Vec<f32> = values.iter().map(|&value| value as f32).collect();
                // SAFETY: the items are of the type named.
                unsafe { dataset.set_field(field, &narrow, FLOAT32) }?;
            }
        }
        if let Some(queries) = &part.queries {
            let sizes = queries.sizes.iter().map(|&size| c_count(size as usize)).collect::<Result<Vec<c_int>>>()?;
            // SAFETY: the items are of the type named.
            unsafe { dataset.set_field(c"group", &sizes, INT32) }?;
        }
        Ok(dataset)
    }

    /// Chooses the bins that [`Self::new`] would, from the same sample of rows, but sorts no row into them.
    pub(crate) fn bins_only(part: &Part, features: usize, params: &Params) -> Result<Self> {
        let ((rows, columns), params) = (dimensions(part, features)?, c_text(params)?);
        let (mut sampled_rows, mut sampled) = (vec![0 as c_int; part.rows()], 0);
        // SAFETY: LightGBM writes at most one index for each row.
        check(unsafe {
            sys::LGBM_SampleIndices(rows, params.as_ptr(), sampled_rows.as_mut_ptr().cast(), &mut sampled)
        })?;
        sampled_rows.truncate(sampled as usize);
        let sample = |column: &[f64]| -> (Vec<c_int>, Vec<f64>) {
            let values = (0..).zip(sampled_rows.iter().map(|&row| column[row as usize]));
            values.filter(|(_, value)| value.is_nan() || value.abs() > f64::from(1e-35_f32)).unzip()
        };
        let (mut places, mut values): (Vec<_>, Vec<_>) =
            part.values.chunks_exact(part.rows().max(1)).map(sample).unzip();
        let lengths: Vec<c_int> = places.iter().map(|places| places.len() as c_int).collect();
        let mut places: Vec<_> = places.iter_mut().map(Vec::as_mut_ptr).collect();
        let mut values: Vec<_> = values.iter_mut().map(Vec::as_mut_ptr).collect();
        if lengths.len() != features {
            return Err(LightgbmError("there are no rows".to_owned()));
        }
        let mut handle = ptr::null_mut();
        // SAFETY: for each column, `values` and `places` point to as many items as `lengths` says. The vectors behind
        // them are shadowed and not dropped.
        check(unsafe {
            sys::LGBM_DatasetCreateFromSampledColumn(
                values.as_mut_ptr(),
                places.as_mut_ptr(),
                columns,
                lengths.as_ptr(),
                sampled,
                rows,
                rows.into(),
                params.as_ptr(),
                &mut handle,
            )
        })?;
        Ok(Self { handle, features })
    }

    /// The bins and bundles, without the rows.
    pub(crate) fn serialized_bins(&self) -> Result<Vec<u8>> {
        let (mut buffer, mut length) = (ptr::null_mut(), 0);
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_DatasetSerializeReferenceToBinary(self.handle, &mut buffer, &mut length) })?;
        let byte_at = |index| {
            let mut byte = 0;
            // SAFETY: the buffer is live, and the index is under its length.
            check(unsafe { sys::LGBM_ByteBufferGetAt(buffer, index, &mut byte) }).map(|()| byte)
        };
        let bytes = (0..length).map(byte_at).collect();
        // SAFETY: the buffer is not used again.
        unsafe { sys::LGBM_ByteBufferFree(buffer) };
        bytes
    }

    /// The raw scores that the next booster starts from; none to start afresh. A booster copies them when it is made.
    fn set_start(&self, scores: &[f64]) -> Result<()> {
        // SAFETY: the items are of the type named.
        unsafe { self.set_field(c"init_score", scores, FLOAT64) }
    }

    /// # Safety
    /// `kind` must name `T`.
    unsafe fn set_field<T>(&self, field: &CStr, items: &[T], kind: c_int) -> Result<()> {
        let (data, count) = (items.as_ptr().cast::<c_void>(), c_count(items.len())?);
        // SAFETY: LightGBM checks the count against its rows and copies the items.
        check(unsafe { sys::LGBM_DatasetSetField(self.handle, field.as_ptr(), data, count, kind) })
    }

    /// Writes a header and then a line of bin numbers for each row. LightGBM crashes unless `path` can be opened.
    pub fn dump_bins(&self, file: &tempfile::NamedTempFile) -> Result<()> {
        let path: &Path = file.path();
        let path =
            CString::new(path.as_os_str().as_encoded_bytes()).map_err(|error| LightgbmError(error.to_string()))?;
        // SAFETY: the handle is live, and the path names a file that this process has just made.
        check(unsafe { sys::LGBM_DatasetDumpText(self.handle, path.as_ptr()) })
    }
}

impl Drop for Dataset {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and every booster that borrowed it is gone.
        unsafe { sys::LGBM_DatasetFree(self.handle) };
    }
}

pub struct Booster<'a> {
    handle: sys::BoosterHandle,
    features: usize,
    text: Vec<u8>,
    /// A model file keeps six digits of `sigmoid`. Python's `train` returns a model that it has read back from one.
    predicts_from_file: bool,
    datasets: PhantomData<&'a Dataset>,
}

impl<'a> Booster<'a> {
    /// Trains on the first dataset and keeps running scores for all of them. `start` holds the raw scores of each to
    /// go on from, or nothing.
    pub fn new(train: &'a Dataset, others: &'a [Dataset], params: &Params, start: &[Vec<f64>]) -> Result<Self> {
        for (index, dataset) in [train].into_iter().chain(others).enumerate() {
            dataset.set_start(start.get(index).map_or(&[], Vec::as_slice))?;
        }
        let mut handle = ptr::null_mut();
        // SAFETY: the dataset outlives the booster.
        check(unsafe { sys::LGBM_BoosterCreate(train.handle, c_text(params)?.as_ptr(), &mut handle) })?;
        let (text, predicts_from_file) = (vec![0; 1 << 18], params.get("sigmoid").is_some());
        let booster = Self { handle, features: train.features, text, predicts_from_file, datasets: PhantomData };
        for dataset in others {
            // SAFETY: both handles are live, and the dataset outlives the booster.
            check(unsafe { sys::LGBM_BoosterAddValidData(handle, dataset.handle) })?;
        }
        Ok(booster)
    }

    /// Reads a model file. LightGBM ends the process on some damaged ones.
    pub fn load(model: &str) -> Result<Self> {
        let (text, mut rounds, mut handle) = (c_text(model)?, 0, ptr::null_mut());
        // SAFETY: the text ends in NUL, and LightGBM copies it.
        check(unsafe { sys::LGBM_BoosterLoadModelFromString(text.as_ptr(), &mut rounds, &mut handle) })?;
        let (mut booster, mut features) =
            (Self { handle, features: 0, text: Vec::new(), predicts_from_file: false, datasets: PhantomData }, 0);
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterGetNumFeature(handle, &mut features) })?;
        booster.features = features as usize;
        Ok(booster)
    }

    /// Boosts one round. True if LightGBM found no split.
    pub fn step(&mut self) -> Result<bool> {
        let mut finished = 0;
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterUpdateOneIter(self.handle, &mut finished) })?;
        Ok(finished != 0)
    }

    /// The rounds that the model holds. A round that found no split is not among them, unless it was the first.
    pub fn rounds(&self) -> Result<usize> {
        let mut rounds = 0;
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterGetCurrentIteration(self.handle, &mut rounds) })?;
        Ok(rounds as usize)
    }

    /// The splits in all trees.
    pub fn splits(&self) -> Result<usize> {
        self.splits_within(self.rounds()?)
    }

    fn splits_within(&self, rounds: usize) -> Result<usize> {
        let (rounds, mut counts) = (c_count(rounds)?, vec![0.0; self.features]);
        // SAFETY: LightGBM writes one number for each feature.
        check(unsafe { sys::LGBM_BoosterFeatureImportance(self.handle, rounds, COUNT_SPLITS, counts.as_mut_ptr()) })?;
        Ok(counts.into_iter().sum::<f64>() as usize)
    }

    pub fn reset(&mut self, params: &Params) -> Result<()> {
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterResetParameter(self.handle, c_text(params)?.as_ptr()) })
    }

    /// The running scores of the dataset at `index`, through the objective's link function, class-major.
    pub fn running_scores(&self, index: usize) -> Result<Vec<f64>> {
        let (index, mut length) = (c_count(index)?, 0);
        // SAFETY: the handle is live; LightGBM checks the index.
        check(unsafe { sys::LGBM_BoosterGetNumPredict(self.handle, index, &mut length) })?;
        let mut scores = vec![0.0; length as usize];
        // SAFETY: `scores` has the length that LightGBM has just asked for.
        check(unsafe { sys::LGBM_BoosterGetPredict(self.handle, index, &mut length, scores.as_mut_ptr()) })?;
        Ok(scores)
    }

    /// The objective's own metric on the dataset at `index`. The booster must have been made with the default metric.
    pub(crate) fn evaluate(&self, index: usize) -> Result<f64> {
        let mut count = 0;
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterGetEvalCounts(self.handle, &mut count) })?;
        let mut losses = vec![f64::NAN; (count as usize).max(1)];
        // SAFETY: `losses` has room for every metric; LightGBM checks the index.
        check(unsafe { sys::LGBM_BoosterGetEval(self.handle, c_count(index)?, &mut count, losses.as_mut_ptr()) })?;
        Ok(losses[0])
    }

    /// The leaves of the first `rounds` rounds, or of all. Each tree has one leaf more than it has splits.
    pub(crate) fn leaves(&self, rounds: Option<u32>) -> Result<u64> {
        let rounds = self.rounds()?.min(rounds.map_or(usize::MAX, |rounds| rounds as usize));
        let mut trees_per_round = 0;
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterNumModelPerIteration(self.handle, &mut trees_per_round) })?;
        Ok((self.splits_within(rounds)? + rounds * trees_per_round as usize) as u64)
    }

    /// The whole model's predictions, class-major like the running scores.
    pub fn predict(&self, part: &Part) -> Result<Vec<f64>> {
        self.predict_with(part, None)
    }

    /// The predictions of the first `rounds` rounds, or of all.
    pub(crate) fn predict_with(&self, part: &Part, rounds: Option<u32>) -> Result<Vec<f64>> {
        if self.predicts_from_file {
            return Booster::load(Self::write(self.handle, 0, 0, &mut Vec::new())?)?.predict_with(part, rounds);
        }
        self.predict_as(sys::C_API_PREDICT_NORMAL as c_int, part, rounds)
    }

    pub(crate) fn predict_raw(&self, part: &Part, rounds: Option<u32>) -> Result<Vec<f64>> {
        self.predict_as(sys::C_API_PREDICT_RAW_SCORE as c_int, part, rounds)
    }

    fn predict_as(&self, kind: c_int, part: &Part, rounds: Option<u32>) -> Result<Vec<f64>> {
        let (rows, columns) = dimensions(part, self.features)?;
        let (values, rounds, mut length) =
            (part.values.as_ptr().cast(), rounds.map_or(-1, |rounds| rounds as c_int), 0);
        // SAFETY: the handle is live.
        check(unsafe { sys::LGBM_BoosterCalcNumPredict(self.handle, rows, kind, 0, rounds, &mut length) })?;
        let mut by_row = vec![0.0; length as usize];
        let (params, out) = (c"verbosity=-1".as_ptr(), by_row.as_mut_ptr());
        // SAFETY: `values` holds rows x columns doubles, and `by_row` has the length that LightGBM has just asked for.
        check(unsafe {
            sys::LGBM_BoosterPredictForMat(
                self.handle,
                values,
                FLOAT64,
                rows,
                columns,
                COLUMN_MAJOR,
                kind,
                0,
                rounds,
                params,
                &mut length,
                out,
            )
        })?;
        let classes = by_row.len() / part.rows().max(1);
        Ok((0..classes).flat_map(|class| by_row.iter().skip(class).step_by(classes).copied()).collect())
    }

    /// The model file of the rounds from `first` on.
    pub fn text_from(&mut self, first: usize) -> Result<&str> {
        let count = c_count(self.rounds()?.saturating_sub(first))?;
        Self::write(self.handle, c_count(first)?, count, &mut self.text)
    }

    /// A `count` of 0 stands for all the rounds.
    fn write(handle: sys::BoosterHandle, first: c_int, count: c_int, buffer: &mut Vec<u8>) -> Result<&str> {
        // SAFETY: the buffer holds `capacity` bytes, and LightGBM writes only if the text fits.
        fetch_text(buffer, |capacity, needed, out| unsafe {
            sys::LGBM_BoosterSaveModelToString(handle, first, count, COUNT_SPLITS, capacity, needed, out)
        })
    }
}

impl Drop for Booster<'_> {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { sys::LGBM_BoosterFree(self.handle) };
    }
}
