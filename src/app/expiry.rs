//! What is left to do about temporary grants.

use jiff::Timestamp;

use super::Session;
use crate::account::Need;
use crate::error::{Error, Result};
use crate::folder::AccountFolder;
use crate::text;

impl Session {
    /// With no policy anywhere, "nothing is due" would be a guess.
    pub async fn folder_with_policy(&self) -> Result<AccountFolder> {
        let folder = self.folder(&self.identify().await?.id)?;
        if !folder.policy.exists() {
            let message = "no policy was found, so the temporary grants are not known";
            let hint = "Run it in the account's folder, or name the policy with --policy.";
            return Err(Error::input(message).hint(hint));
        }
        Ok(folder)
    }

    /// A line for each temporary role that a fresh read shows to be held past its end, or leaves in
    /// doubt. `through` is the time, by this machine's clock, at which ending them was last tried.
    pub async fn overdue(&self, through: Timestamp) -> Result<Vec<String>> {
        let mut loaded = self.read_for_planning().await?;
        let terms = loaded.policy.temporary.values();
        let needs = terms.map(|grant| Need::of(&grant.holder)).collect();
        self.deepen(&mut loaded, &needs).await?;
        let account = &loaded.account;
        let mut lines = Vec::new();
        for (grant, doubt) in loaded.facts_at(through).overdue() {
            let doubt = doubt.map(|doubt| format!(": {doubt}")).unwrap_or_default();
            lines.push(format!(
                "{} of {} was to end at {}{doubt}",
                account.describe_grant(&grant.scope, &grant.role),
                account.holder_name(&grant.holder),
                text::moment(grant.until)
            ));
        }
        Ok(lines)
    }
}
