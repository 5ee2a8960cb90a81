//! Evidence for others: sign-offs, chargebacks, the folder behind a report, and notifications.

mod folder;
mod posted;

use std::{iter, path::PathBuf};

use super::Session;
use crate::{
    account::Account,
    checks::{ACCESS_REVIEW, Facts},
    cost::{Payer, Statement},
    error::Result,
    export::{self, documents},
    plan::recertify::SignOff,
    policy::{Day, Edit, Policy},
    store::{files, reviews},
    text,
};

impl Session {
    /// Stores the review and its record, and attests it in the policy.
    pub fn sign_off(&self, account: &Account, review: &SignOff) -> Result<(Vec<PathBuf>, Policy)> {
        let record = reviews::write(&self.home, &account.id, review)?.with_extension("md");
        files::write(&record, documents::access_review(&account.name, review)?)?;

        let decided = text::count(review.decisions.len(), "grant");
        let note = format!("{decided} decided, {} to revoke", review.revoked().count());
        let signed_on = Day(text::day(review.signed_at));
        let edits = Edit::attest(ACCESS_REVIEW, &review.reviewer, signed_on, &note);
        let policy = self.decide(&account.id, &edits)?;
        Ok((vec![record], policy))
    }

    /// Saves one month's chargeback beside the policy.
    pub fn save_chargeback(
        &self,
        facts: Facts,
        statement: Statement,
        by: Payer,
    ) -> Result<PathBuf> {
        let name = format!("fivetran-chargeback-{}-by-{by}.csv", statement.month);
        let path = self.policy_file.folder().join(name);
        let (header, rows) = documents::chargeback(facts, &[statement], by);
        let lines = iter::once(header.map(String::from)).chain(rows);
        files::write(&path, export::csv(lines)?)?;
        Ok(path)
    }
}
