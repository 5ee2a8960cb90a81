//! Evidence for others: chargebacks, the folder behind a report, and notifications.

mod folder;
mod posted;

use std::iter;
use std::path::PathBuf;

use super::Session;
use crate::cost::{Payer, Statement};
use crate::error::Result;
use crate::export::{
    documents, {self},
};
use crate::facts::Facts;
use crate::store::files;

impl Session {
    /// Saves one month's chargeback beside the policy.
    pub fn save_chargeback(
        &self,
        facts: Facts,
        statement: Statement,
        by: Payer,
    ) -> Result<PathBuf> {
        let name = format!("fivetran-chargeback-{}-by-{by}.csv", statement.month);
        let path = self.folder(&facts.account.id)?.path().join(name);
        let (header, rows) = documents::chargeback(facts, &[statement], by);
        let lines = iter::once(header.map(String::from)).chain(rows);
        files::write(&path, export::csv(lines)?)?;
        Ok(path)
    }
}
