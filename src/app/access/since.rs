//! Telling what one change to the access file asks for from what differs for other reasons.

use crate::access_file::{AccessFile, Declaration, Mismatch};
use crate::account::{Account, stand_in};
use crate::facts::Facts;

/// The file as it was before the change.
pub struct Since(Declaration);

impl Since {
    pub fn of(facts: Facts, earlier: &AccessFile, file: &AccessFile) -> Self {
        let earlier = earlier.with_renamings_of(file);
        Self(facts.for_access_file(|context| earlier.resolve_what_is_known(context)))
    }

    /// Whether it had this address, which is nobody's in the account.
    pub fn named_stranger(&self, address: &str) -> bool {
        self.0.strangers().contains(address)
    }

    /// Whether the change asks for this mismatch to be put right. If not, it is someone else's
    /// decision, such as a person who was onboarded or removed since.
    pub fn accounts_for(&self, account: &Account, mismatch: &Mismatch) -> bool {
        let earlier = &self.0;
        match mismatch {
            Mismatch::Role {
                holder,
                scope,
                held,
                declared,
            } => {
                let before = earlier.role(holder, scope);
                let Some(before) = before else {
                    let was_managed = |held| earlier.manages(account, holder, scope, held);
                    return declared.is_some() || !held.as_ref().is_some_and(was_managed);
                };
                let Some(declared) = declared else {
                    return true;
                };
                if account.roles.same(Some(before), Some(declared)) {
                    return false;
                }
                // To lower a role in the file is no wish to give it to someone who has lost it.
                !(account.roles.includes(before, declared) && mismatch.may_give(account))
            }
            Mismatch::MissingTeam(team) => earlier.team(&stand_in(&team.name)).is_none(),
            Mismatch::TeamDetails { team, declared, .. } => earlier.team(team) != Some(declared),
            Mismatch::Leaver(_) => true,
        }
    }
}
