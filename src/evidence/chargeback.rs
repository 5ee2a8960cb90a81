//! Who pays for what, as a table.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::app::Session;
use crate::cost::{Extent, Figures, Month, Payer, Statement};
use crate::document::escape;
use crate::error::Result;
use crate::facts::Facts;
use crate::{cost, files};

pub fn columns(by: Payer) -> [&'static str; 7] {
    let payer = match by {
        Payer::Destination => "destination",
        Payer::Domain => "domain",
        Payer::CostCentre => "cost_centre",
    };
    [
        "month", payer, "paid_mar", "free_mar", "list_usd", "usd", "basis",
    ]
}

/// A payer's row, in the order of the columns.
pub fn cells(month: Month, payer: &str, figures: &Figures) -> [Value; 7] {
    [
        json!(month),
        json!(payer),
        json!(figures.mar.paid),
        json!(figures.mar.free),
        json!(figures.list.plain()),
        json!(figures.usd.plain()),
        json!(figures.basis(Extent::WholeDestinations)),
    ]
}

/// Saves one month's chargeback beside the policy.
pub fn save(session: &Session, facts: Facts, statement: &Statement, by: Payer) -> Result<PathBuf> {
    let name = format!("fivetran-chargeback-{}-by-{by}.csv", statement.month);
    let path = session.folder(&facts.account.id)?.path().join(name);
    let as_text = |cell: Value| cell.as_str().map_or(cell.to_string(), String::from);
    let mut lines = vec![columns(by).map(String::from)];
    for (payer, figures) in cost::chargeback(statement, facts.account, facts.policy, by) {
        lines.push(cells(statement.month, &payer, &figures).map(as_text));
    }
    files::write(&path, escape::csv(lines)?)?;
    Ok(path)
}
