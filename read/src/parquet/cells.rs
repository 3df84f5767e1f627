//! Arrow's arrays as numbers or as labels.

use std::borrow::Cow;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrowPrimitiveType};
use arrow_schema::{DataType, Field, TimeUnit};

const DAY: f64 = 86_400.0;
/// As PostgreSQL and DuckDB count a month of an interval.
const DAYS_A_MONTH: f64 = 30.0;

/// What a column's type means for a model.
#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    Real,
    /// A date or a timestamp.
    Moment,
    /// A duration or a time of day.
    Span,
    /// Parquet's INTERVAL.
    MonthsDaysMillis,
    Text,
    Uuid,
    /// pandas' `Interval`, with the brackets that show which ends are closed.
    Range {
        opening: char,
        closing: char,
    },
    /// What no single value stands for, in a user's words.
    Nested(&'static str),
}

impl Kind {
    pub fn of(field: &Field) -> Self {
        use DataType::*;
        match field.data_type() {
            Dictionary(_, values) => Self::of(&field.clone().with_data_type(values.as_ref().clone())),
            Boolean => Self::Boolean,
            other if other.is_integer() => Self::Integer,
            other if other.is_numeric() || other.is_null() => Self::Real,
            Date32 | Date64 | Timestamp(..) => Self::Moment,
            Time32(_) | Time64(_) | Duration(_) => Self::Span,
            Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Text,
            Struct(ends) if field.extension_type_name() == Some("pandas.interval") && ends.len() == 2 => {
                let settings: serde_json::Value =
                    serde_json::from_str(field.extension_type_metadata().unwrap_or_default()).unwrap_or_default();
                let is_closed = |end: &str| settings["closed"] == end || settings["closed"] == "both";
                let opening = if is_closed("left") { '[' } else { '(' };
                Self::Range { opening, closing: if is_closed("right") { ']' } else { ')' } }
            }
            Struct(_) => Self::Nested("records"),
            Map(..) => Self::Nested("maps"),
            _ => Self::Nested("lists"),
        }
    }
}

/// Appends each value as a number, with NaN for null and time in seconds. `None` if the array holds no numbers.
pub fn push_numbers(array: &dyn Array, numbers: &mut Vec<f64>) -> Option<()> {
    use DataType::*;
    // Two roundings, as in release 0.1.0: stored results are found by these bits.
    let decimal = |digits: f64, scale: i8| digits / format!("1e{scale}").parse().unwrap_or(f64::NAN);
    match *array.data_type() {
        Null => numbers.resize(numbers.len() + array.len(), f64::NAN),
        Boolean => numbers.extend(array.as_boolean().iter().map(|flag| flag.map_or(f64::NAN, f64::from))),
        Float16 => push::<Float16Type>(array, numbers, f64::from),
        Float32 => push::<Float32Type>(array, numbers, f64::from),
        Float64 => push::<Float64Type>(array, numbers, f64::from),
        Decimal32(_, scale) => push::<Decimal32Type>(array, numbers, |digits| decimal(digits.into(), scale)),
        Decimal64(_, scale) => push::<Decimal64Type>(array, numbers, |digits| decimal(digits as f64, scale)),
        Decimal128(_, scale) => push::<Decimal128Type>(array, numbers, |digits| decimal(digits as f64, scale)),
        Decimal256(_, scale) => push::<Decimal256Type>(array, numbers, |digits| {
            format!("{digits}e{}", -i32::from(scale)).parse().unwrap_or(f64::NAN)
        }),
        Date32 => push::<Date32Type>(array, numbers, |days| f64::from(days) * DAY),
        Date64 => push_seconds::<Date64Type>(array, numbers, TimeUnit::Millisecond),
        Timestamp(unit @ TimeUnit::Second, _) => push_seconds::<TimestampSecondType>(array, numbers, unit),
        Timestamp(unit @ TimeUnit::Millisecond, _) => push_seconds::<TimestampMillisecondType>(array, numbers, unit),
        Timestamp(unit @ TimeUnit::Microsecond, _) => push_seconds::<TimestampMicrosecondType>(array, numbers, unit),
        Timestamp(unit @ TimeUnit::Nanosecond, _) => push_seconds::<TimestampNanosecondType>(array, numbers, unit),
        Time32(unit @ TimeUnit::Second) => push_seconds::<Time32SecondType>(array, numbers, unit),
        Time32(unit @ TimeUnit::Millisecond) => push_seconds::<Time32MillisecondType>(array, numbers, unit),
        Time64(unit @ TimeUnit::Microsecond) => push_seconds::<Time64MicrosecondType>(array, numbers, unit),
        Time64(unit @ TimeUnit::Nanosecond) => push_seconds::<Time64NanosecondType>(array, numbers, unit),
        Duration(unit @ TimeUnit::Second) => push_seconds::<DurationSecondType>(array, numbers, unit),
        Duration(unit @ TimeUnit::Millisecond) => push_seconds::<DurationMillisecondType>(array, numbers, unit),
        Duration(unit @ TimeUnit::Microsecond) => push_seconds::<DurationMicrosecondType>(array, numbers, unit),
        Duration(unit @ TimeUnit::Nanosecond) => push_seconds::<DurationNanosecondType>(array, numbers, unit),
        Dictionary(..) => {
            let mut levels = Vec::new();
            push_numbers(array.as_any_dictionary().values(), &mut levels)?;
            numbers.extend(keys(array).into_iter().map(|key| key.map_or(f64::NAN, |key| levels[key])));
        }
        FixedSizeBinary(12) => {
            numbers.extend(array.as_fixed_size_binary().iter().map(|bytes| bytes.map_or(f64::NAN, interval_seconds)));
        }
        _ => numbers.extend(integers(array)?.into_iter().map(|whole| whole.map_or(f64::NAN, |whole| whole as f64))),
    }
    Some(())
}

/// `None` unless the array holds whole numbers.
pub fn integers(array: &dyn Array) -> Option<Vec<Option<i128>>> {
    fn widen<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array) -> Vec<Option<i128>> {
        array.as_primitive::<T>().iter().map(|whole| whole.map(Into::into)).collect()
    }
    Some(match array.data_type() {
        DataType::Int8 => widen::<Int8Type>(array),
        DataType::Int16 => widen::<Int16Type>(array),
        DataType::Int32 => widen::<Int32Type>(array),
        DataType::Int64 => widen::<Int64Type>(array),
        DataType::UInt8 => widen::<UInt8Type>(array),
        DataType::UInt16 => widen::<UInt16Type>(array),
        DataType::UInt32 => widen::<UInt32Type>(array),
        DataType::UInt64 => widen::<UInt64Type>(array),
        _ => return None,
    })
}

/// Each value spelt out. `None` for a nested array.
pub fn labels<'a>(array: &'a dyn Array, kind: &Kind) -> Option<Vec<Option<Cow<'a, str>>>> {
    let text = |text: Option<&'a str>| text.map(Cow::Borrowed);
    let bytes = |bytes: Option<&'a [u8]>| bytes.map(|bytes| spell_bytes(bytes, kind));
    Some(match (array.data_type(), kind) {
        (DataType::Utf8, _) => array.as_string::<i32>().iter().map(text).collect(),
        (DataType::LargeUtf8, _) => array.as_string::<i64>().iter().map(text).collect(),
        (DataType::Utf8View, _) => array.as_string_view().iter().map(text).collect(),
        (DataType::Binary, _) => array.as_binary::<i32>().iter().map(bytes).collect(),
        (DataType::LargeBinary, _) => array.as_binary::<i64>().iter().map(bytes).collect(),
        (DataType::BinaryView, _) => array.as_binary_view().iter().map(bytes).collect(),
        (DataType::FixedSizeBinary(_), Kind::Text | Kind::Uuid) => {
            array.as_fixed_size_binary().iter().map(bytes).collect()
        }
        (DataType::Dictionary(..), _) => {
            let levels = labels(array.as_any_dictionary().values(), kind)?;
            keys(array).into_iter().map(|key| levels[key?].clone()).collect()
        }
        (DataType::Struct(ends), Kind::Range { opening, closing }) => {
            let end = |index: usize| labels(array.as_struct().column(index), &Kind::of(&ends[index]));
            let (lefts, rights) = (end(0)?, end(1)?);
            let spell = |row: usize| {
                let (left, right) = lefts[row].as_ref().zip(rights[row].as_ref()).filter(|_| array.is_valid(row))?;
                Some(format!("{opening}{left}, {right}{closing}").into())
            };
            (0..array.len()).map(spell).collect()
        }
        (_, Kind::Integer) => integers(array)?.iter().map(|whole| Some(whole.as_ref()?.to_string().into())).collect(),
        _ => {
            let mut numbers = Vec::new();
            push_numbers(array, &mut numbers)?;
            let spell = |number: f64| match kind {
                Kind::Moment => crate::text::date::spell(number),
                _ => number.to_string(),
            };
            numbers.into_iter().map(|number| (!number.is_nan()).then(|| spell(number).into())).collect()
        }
    })
}

/// Each row's place among a dictionary's values.
fn keys(array: &dyn Array) -> Vec<Option<usize>> {
    let keys = integers(array.as_any_dictionary().keys()).unwrap_or_default();
    keys.into_iter().map(|key| key.map(|key| key as usize)).collect()
}

fn push<T: ArrowPrimitiveType>(array: &dyn Array, numbers: &mut Vec<f64>, convert: impl Fn(T::Native) -> f64) {
    numbers.extend(array.as_primitive::<T>().iter().map(|value| value.map_or(f64::NAN, &convert)));
}

fn push_seconds<T: ArrowPrimitiveType<Native: Into<i64>>>(array: &dyn Array, numbers: &mut Vec<f64>, unit: TimeUnit) {
    let ticks_a_second: i64 = match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    };
    // Whole seconds and the fraction apart, as for dates in text, so that both give the same bits.
    push::<T>(array, numbers, |ticks| {
        let ticks: i64 = ticks.into();
        ticks.div_euclid(ticks_a_second) as f64 + ticks.rem_euclid(ticks_a_second) as f64 / ticks_a_second as f64
    });
}

fn interval_seconds(bytes: &[u8]) -> f64 {
    let (counts, _) = bytes.as_chunks::<4>();
    let seconds = counts.iter().zip([DAYS_A_MONTH * DAY, DAY, 0.001]);
    seconds.map(|(count, unit)| f64::from(i32::from_le_bytes(*count)) * unit).sum()
}

/// Text where the bytes are UTF-8, as older writers store it, and otherwise hexadecimal.
fn spell_bytes<'a>(bytes: &'a [u8], kind: &Kind) -> Cow<'a, str> {
    match (kind, str::from_utf8(bytes)) {
        (Kind::Uuid, _) => [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group])).join("-").into(),
        (_, Ok(text)) => text.into(),
        (_, Err(_)) => format!("0x{}", hex::encode(bytes)).into(),
    }
}
