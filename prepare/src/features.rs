//! Which columns are features, and what kind each is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use coppice_read::text::date::{self, Calendar};
use coppice_read::text::{terse, words};
use coppice_read::{
    Categories, Column, Origin, Problem, Result, Table, UNNAMED, Unit, Values, listed, quoted, same_name,
};
use coppice_study::Notice;
use coppice_study::file::{DatasetEntry, DateOrder};

use crate::describe;
use crate::examples::Feature;
use crate::roles::{self, Roles, find_all};

/// Text is an identifier when at least this share of its values are distinct, among enough rows to tell.
const DISTINCT_SHARE: f64 = 0.9;
const ENOUGH_ROWS: usize = 20;
const DECLARED_TEXT: &str = "declared as free text";
const UNIQUE_TEXT: &str = "text that differs on nearly every row";
const INDEX_NAMES: [&str; 5] = ["rownames", "row.names", "row", "index", "id"];

#[derive(Clone, Copy, PartialEq)]
pub enum Use {
    Nothing,
    Feature,
    FreeText,
}

/// Settles the kind of each column, and what use it is.
pub fn choose(table: &mut Table, roles: &Roles, entry: &DatasetEntry) -> Result<Vec<Use>> {
    let categorical = find_all(table, "categorical", &entry.categorical)?;
    let (boolean, kept) = (find_all(table, "boolean", &entry.boolean)?, find_all(table, "keep", &entry.keep)?);
    let kept = if entry.keep_all { (0..table.columns.len()).collect() } else { kept };
    let mut dropped: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    let mut chosen = vec![Use::Nothing; table.columns.len()];
    let mut is_leading = true;
    for (index, chosen) in chosen.iter_mut().enumerate() {
        let is_blank = roles::is_blank(table, index);
        if let Some(values) = retyped(table, index, categorical.contains(&index), boolean.contains(&index), entry)? {
            table.columns[index].values = Ok(values);
        }
        let is_wanted = kept.contains(&index) || categorical.contains(&index) || roles.time == Some(index);
        let reason = if is_blank { Some("empty and unnamed") } else { reason_to_drop(table, index, is_leading) };
        let is_free_text = !entry.is_thesis()
            && !categorical.contains(&index)
            && reason.is_some_and(|reason| [DECLARED_TEXT, UNIQUE_TEXT].contains(&reason))
            && (kept.contains(&index) || !holds_ids(&table.columns[index]));
        let column = &mut table.columns[index];
        // A table saved twice by pandas has two indices.
        is_leading &= reason.is_some() && (column.origin == Origin::Index || column.name.starts_with(UNNAMED));
        let has_role = [roles.group, roles.time, roles.split, roles.weight, roles.exposure, roles.query, roles.event]
            .contains(&Some(index));
        match reason {
            _ if has_role && roles.not_features.contains(&index) => {
                let notices = std::mem::take(&mut column.notices);
                table.tell(notices.into_iter().filter(Notice::is_warning));
            }
            _ if roles.not_features.contains(&index) => {}
            _ if is_free_text => *chosen = Use::FreeText,
            Some(reason) if !is_wanted => {
                dropped.entry(reason).or_default().push(column.name.clone());
                let notices = std::mem::take(&mut column.notices);
                table.tell(notices.into_iter().filter(Notice::is_warning));
            }
            _ => {
                *chosen = Use::Feature;
                let notices = std::mem::take(&mut column.notices).into_iter().chain(doubt(column));
                table.tell(notices);
            }
        }
    }
    table.tell(
        dropped.iter().map(|(reason, names)| Notice::note(format!("dropped {}: {reason} (`keep`)", listed(names)))),
    );
    if chosen.iter().any(|&chosen| chosen != Use::Nothing) {
        return Ok(chosen);
    }
    let cure = match table.columns.len() {
        1 => "the file has one column; set `delimiter` if it should have more".to_owned(),
        _ => format!("its columns are {}; list one under `keep` if it is a feature", listed(table.names())),
    };
    Err(Problem::new(format!("no feature is left beside the target: {cure}")))
}

/// What may be wrong with a column that is kept.
fn doubt(column: &Column) -> Option<Notice> {
    let name = quoted(&column.name);
    if column.origin == Origin::Unnamed {
        return Some(Notice::note(format!("a column without a name is the feature {name} (`drop`)")));
    }
    let (Origin::Plain, Ok(Values::Categories(categories))) = (column.origin, &column.values) else { return None };
    let mut seen = HashMap::new();
    let twins = categories
        .levels
        .iter()
        .find_map(|level| seen.insert(level.to_lowercase(), level).map(|twin| [twin, level]))?;
    Some(Notice::warning(format!(
        "column {name} has categories that differ only in letter case, such as {}",
        listed(twins)
    )))
}

/// Whether text that is all different is only names for the rows: single words, mostly of digits or all of one length.
fn holds_ids(column: &Column) -> bool {
    let Ok(Values::Categories(Categories { levels, .. })) = &column.values else { return true };
    let is_code = |level: &&String| {
        let digits = level.bytes().filter(u8::is_ascii_digit).count();
        digits > 0 && !level.contains([' ', '@', '/']) && (4 * digits >= level.len() || level.len() == levels[0].len())
    };
    column.origin == Origin::Unnamed || 10 * levels.iter().filter(is_code).count() >= 9 * levels.len()
}

pub fn take(table: Table, chosen: &[Use]) -> Result<Vec<Arc<Feature>>> {
    let feature = |(column, &chosen): (Column, &Use)| {
        let values = column.values?;
        let profile = describe::column(&column.name, &values, table.rows);
        Ok(Arc::new(Feature { values, profile, is_free_text: chosen == Use::FreeText }))
    };
    table.columns.into_iter().zip(chosen).filter(|(_, chosen)| **chosen != Use::Nothing).map(feature).collect()
}

/// The column's values, where its kind is not the one that it was read as.
fn retyped(
    table: &Table,
    index: usize,
    is_categorical: bool,
    is_boolean: bool,
    entry: &DatasetEntry,
) -> Result<Option<Values>> {
    let column = &table.columns[index];
    let categories = match &column.values {
        Ok(values @ Values::Categories(_)) => values.to_categories(),
        Ok(values @ Values::Numbers(..)) if is_categorical || is_boolean => values.to_categories(),
        _ => return Ok(None),
    };
    match categories.parse(if is_boolean { words::listed_boolean } else { words::boolean }) {
        Ok(flags) => Ok(Some(Values::Numbers(flags, Unit::Boolean))),
        Err(level) if is_boolean => {
            let row = categories.codes.iter().position(|&code| code as usize == level).unwrap_or(0);
            let (name, value) = (quoted(&column.name), quoted(&categories.levels[level]));
            Err(table.problem_in_row(
                row,
                format!("column {name} is under `boolean` and has {value}, which is neither yes nor no"),
            ))
        }
        Err(_) if column.origin == Origin::Plain && !is_categorical => Ok(Some(dates_in_text(categories, entry))),
        Err(_) => Ok(Some(Values::Categories(categories))),
    }
}

/// Parquet files often hold dates as text.
fn dates_in_text(categories: Categories, entry: &DatasetEntry) -> Values {
    let [day_first, month_first] =
        [DateOrder::Dmy, DateOrder::Mdy].map(|order| Calendar::new(entry.date_order.unwrap_or(order), entry));
    let unambiguous = |text: &str| {
        let date = date::parse(text, day_first).filter(|&time| date::parse(text, month_first) == Some(time));
        date.or_else(|| terse::parse(text, day_first))
    };
    categories.parse(unambiguous).map_or(Values::Categories(categories), |times| Values::Numbers(times, Unit::Seconds))
}

fn reason_to_drop(table: &Table, index: usize, is_leading: bool) -> Option<&'static str> {
    let column = &table.columns[index];
    match (column.origin, &column.values) {
        (Origin::Index, _) => Some("row names"),
        (Origin::FreeText, _) => Some(DECLARED_TEXT),
        (Origin::Nominal, _) | (_, Err(_)) => None,
        (origin, Ok(Values::Categories(categories))) => {
            let (present, distinct) = (categories.counts().iter().sum::<usize>(), categories.levels.len());
            let is_row_names = is_leading && origin == Origin::Unnamed && distinct == table.rows;
            let is_unique = present >= ENOUGH_ROWS && distinct as f64 >= DISTINCT_SHARE * present as f64;
            (is_row_names || is_unique).then_some(UNIQUE_TEXT)
        }
        (_, Ok(Values::Numbers(numbers, unit))) => {
            let is_named_so =
                column.name.starts_with(UNNAMED) || INDEX_NAMES.iter().any(|name| same_name(name, &column.name));
            (is_leading && *unit == Unit::Plain && is_row_number(numbers, is_named_so)).then_some("a row number")
        }
    }
}

/// Counting up from 0 or 1; or, under an index's name, any distinct whole numbers, as sampling rows leaves them.
fn is_row_number(numbers: &[f64], is_named_so: bool) -> bool {
    let counts_up = numbers.len() > 2
        && [0.0, 1.0].contains(&numbers[0])
        && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
    let mut seen = HashSet::new();
    counts_up || (is_named_so && numbers.iter().all(|number| number.fract() == 0.0 && seen.insert(number.to_bits())))
}
