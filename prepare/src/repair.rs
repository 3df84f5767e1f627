//! What reading cannot settle without knowing each column's role.

use coppice_read::{Result, Table};
use coppice_study::file::DatasetEntry;

use crate::roles::Roles;
use crate::totals;

pub fn apply(table: &mut Table, roles: Roles, _entry: &DatasetEntry) -> Result<Roles> {
    let warning = totals::warning(table);
    table.columns[roles.target].notices.extend(warning);
    Ok(roles)
}
