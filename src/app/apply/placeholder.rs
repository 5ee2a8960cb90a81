//! Creating a team where Fivetran will not have one without an account role.
//!
//! It is created with a role that only reads, and the role is taken away again. Until a read shows
//! that, the creation does not count as made, so nobody is added to the team.

use super::runner::{Halt, Runner};
use super::sending::SENDS;
use crate::account::{Account, Holder, Role, Scope, TeamId};
use crate::fivetran::{Failure, Part, Request};
use crate::plan::{Change, PlannedChange};
use crate::store::{Intent, Outcome};

pub fn role(account: &Account) -> Role {
    account.roles.writable(&"Account Reviewer".into())
}

/// Fivetran's wording for this refusal is not known, so any refusal of the input may be it.
pub fn may_help(intent: &Intent, failure: &Failure) -> bool {
    matches!(intent.change, Change::CreateTeam { .. })
        && intent.placeholder_role.is_none()
        && matches!(failure.status(), Some(400 | 422))
}

impl Runner<'_> {
    /// Records an outcome that a read has shown.
    pub(super) async fn conclude(
        &mut self,
        planned: &PlannedChange,
        outcome: Outcome,
    ) -> Result<(), Halt> {
        let intents = &self.journal.run(self.run)?.intents;
        let had_placeholder = intents
            .iter()
            .any(|(_, intent)| intent.item == planned.id && intent.placeholder_role.is_some());
        if had_placeholder
            && outcome.is_settled()
            && let Some(team) = planned.change.existing(&self.account)
            && let Err(why) = self.clear_placeholder(team.into()).await
        {
            let role = role(&self.account);
            let why = format!(
                "Fivetran would create it only with {role}, and it may still hold that: {why}"
            );
            return self.record(planned, Outcome::InDoubt(why));
        }
        self.record(planned, outcome)
    }

    async fn clear_placeholder(&mut self, team: TeamId) -> Result<(), String> {
        let holder = Holder::Team(team.clone());
        let is_held = |account: &Account| {
            account.roles.same(
                account.role_of(&holder, &Scope::Account),
                Some(&role(account)),
            )
        };
        if !is_held(&self.account) {
            return Ok(());
        }
        let removal = Change::role(&self.account, holder.clone(), Scope::Account, None);
        self.fresh.note_write();
        let request = Request::of(&removal, &self.account.roles);
        let mut sent = self.client.write(&request).await;
        for _ in 1..SENDS {
            if matches!(sent, Err(Failure::Limited(_)))
                && self.client.wait_out_rate_limit().await.is_ok()
            {
                sent = self.client.write(&request).await;
            }
        }
        self.refresh([Part::Team(team)])
            .await
            .map_err(|failure| failure.to_string())?;
        if !is_held(&self.account) {
            return Ok(());
        }
        Err(sent
            .err()
            .map_or("reading back shows it".into(), |failure| {
                failure.to_string()
            }))
    }
}
