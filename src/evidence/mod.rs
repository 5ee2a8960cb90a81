//! Evidence for others: chargebacks, the folder behind a report, and notifications.

mod folder;
pub mod notify;
mod posted;
pub mod report;
pub mod snapshot;
pub mod terraform;

use std::iter;
use std::path::PathBuf;

use crate::app::Session;
use crate::app::documents::texts;
use crate::cost::{Payer, Statement};
use crate::document::escape;
use crate::error::Result;
use crate::facts::Facts;
use crate::files;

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
        let (header, rows) = texts::chargeback(facts, &[statement], by);
        let lines = iter::once(header.map(String::from)).chain(rows);
        files::write(&path, escape::csv(lines)?)?;
        Ok(path)
    }
}
