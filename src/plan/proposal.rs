//! What one operation comes to on one state of the account.

use jiff::Timestamp;

use super::{Change, ChangeStatus, Leaver, PolicyEdit, Premise, Task};
use crate::account::Account;
use crate::policy::TemporaryGrant;

#[derive(Clone, Debug, Default)]
pub struct Proposal {
    /// The changes that bring about the teams which `changes` join. Any later operation that joins
    /// one of those teams shares them.
    pub team_setup: Vec<Change>,
    pub changes: Vec<Change>,
    pub tasks: Vec<Task>,
    pub policy_edits: Vec<PolicyEdit>,
    /// The terms that it rests on and does not edit.
    pub other_terms: Vec<TemporaryGrant>,
    pub leaver: Option<Leaver>,
    /// Besides those that it was staged with.
    pub premises: Vec<Premise>,
}

impl Proposal {
    pub fn of(changes: impl IntoIterator<Item = Change>) -> Self {
        Self {
            changes: changes.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Projects it onto `account`, and gives it back without the changes that were so already. If
    /// the account is not as a change expects, says how and leaves the account alone.
    pub fn project(mut self, account: &mut Account, now: Timestamp) -> Result<Self, String> {
        let mut made = Vec::new();
        let mut setup_length = 0;
        for (position, change) in self.team_setup.iter().chain(&self.changes).enumerate() {
            match has_effect(change, &made, account, now) {
                Ok(false) => continue,
                Ok(true) => change.project(account, now),
                Err(why) => {
                    for inverse in made.iter().rev().filter_map(Change::inverse) {
                        inverse.project(account, now);
                    }
                    return Err(why);
                }
            }
            made.push(change.clone());
            if position < self.team_setup.len() {
                setup_length = made.len();
            }
        }
        self.changes = made.split_off(setup_length);
        self.team_setup = made;
        Ok(self)
    }

    /// Takes in what a rearrangement of terms comes to.
    pub fn absorb(&mut self, other: Self) {
        self.changes.extend(other.changes);
        self.policy_edits.extend(other.policy_edits);
        self.other_terms.extend(other.other_terms);
    }

    pub fn is_empty(&self) -> bool {
        self.team_setup.is_empty()
            && self.changes.is_empty()
            && self.tasks.is_empty()
            && self.policy_edits.is_empty()
            && self.leaver.is_none()
    }
}

/// `made` is what the same proposal has changed so far.
fn has_effect(
    change: &Change,
    made: &[Change],
    account: &Account,
    now: Timestamp,
) -> Result<bool, String> {
    match change.status(account, now) {
        ChangeStatus::Pending => return Ok(true),
        ChangeStatus::Stale(why) => return Err(why),
        ChangeStatus::Done => {}
    }
    if change.creates().is_some_and(|new| !account.contains(&new)) {
        return Err("something of that name has been created since".into());
    }
    // What was to be replaced is gone, so its replacement would be a new grant.
    let is_revocation = matches!(change, Change::Role { to: None, .. });
    if is_revocation
        && made
            .iter()
            .any(|made| matches!(made, Change::Role { from: None, .. }))
    {
        return Err("a role that it replaces has been removed since".into());
    }
    Ok(false)
}
