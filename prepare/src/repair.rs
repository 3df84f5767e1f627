//! What reading cannot settle without knowing each column's role: rows of totals, codes, and a file's own weights.

use coppice_read::{Column, Origin, Result, Table, listed, loss, quoted};
use coppice_study::file::DatasetEntry;

use crate::roles::Roles;
use crate::totals;

/// The column that a file's own weights become.
const WEIGHTS: &str = "{weight}";

pub fn apply(table: &mut Table, mut roles: Roles, entry: &DatasetEntry) -> Result<Roles> {
    totals::remove(table, roles.target, entry)?;
    for (index, column) in table.columns.iter_mut().enumerate() {
        if !roles.not_features.contains(&index) {
            keep_codes_apart(column, entry);
        }
    }
    if let Some(weights) = table.weights.take().filter(|_| roles.weight.is_none())
        && loss::avoid(entry, &mut table.notices, "the file gives its rows weights", "they count (`weight`)")
    {
        roles.weight = Some(table.columns.len());
        roles.not_features.insert(table.columns.len());
        table.columns.push(Column::new(WEIGHTS, Ok(weights), Origin::Plain));
    }
    Ok(roles)
}

fn keep_codes_apart(column: &mut Column, entry: &DatasetEntry) {
    let (Some(labels), Some(twins)) = (column.labels.take(), column.spellings.twins()) else { return };
    let found = format!("column {} has {}, which are equal as numbers", quoted(&column.name), listed(twins));
    if loss::avoid(entry, &mut column.notices, &found, "it holds codes; write them alike if they are one number") {
        column.values = Ok(labels);
    }
}
