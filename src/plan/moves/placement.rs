//! Where a joiner or a mover belongs, and who takes over what a person had charge of.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Mover;
use crate::account::{
    Account, DestinationId, Grants, Level, Object, Roles, Scope, TEAM_MANAGER, TeamId, Tier, User,
    stand_in,
};
use crate::plan::proposal::Proposal;
use crate::plan::{Change, Charge, PolicyEdit, charges};
use crate::policy::PersonNote;
use crate::text;

/// Someone's ordinary access, and what the policy is to say about them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    pub teams: BTreeSet<TeamId>,
    /// On destinations. They come through teams where the plan has teams.
    pub roles: Grants,
    /// What is `None` in it stays as it is.
    pub note: PersonNote,
}

impl Placement {
    /// "into finance-eng", or "with view on finance_prod".
    pub fn describe(&self, account: &Account) -> String {
        let teams = self
            .teams
            .iter()
            .map(|id| account.name_of(&Object::Team(id.clone())));
        if !self.teams.is_empty() {
            return format!("into {}", text::list(teams.sorted()));
        }
        if self.roles.is_empty() {
            return "with no access".into();
        }
        format!("with {}", account.describe_grants(&self.roles))
    }

    fn note_over(&self, earlier: PersonNote) -> PersonNote {
        PersonNote {
            job: self.note.job.clone().or(earlier.job),
            domain: self.note.domain.clone().or(earlier.domain),
            end_date: self.note.end_date.or(earlier.end_date),
        }
    }
}

fn note_edit(address: &str, from: PersonNote, to: PersonNote) -> Option<PolicyEdit> {
    (from != to).then(|| PolicyEdit::Person {
        address: address.to_owned(),
        from,
        to,
    })
}

impl Mover<'_> {
    fn place(&mut self, user: &User, placement: &Placement) -> Result<(), String> {
        for team in &placement.teams {
            if !self.facts.account.teams.contains_key(team) {
                return Err(format!("team {team} is no longer in the account"));
            }
            self.join_team(user, team.clone());
        }
        self.give_all(user, placement.roles.clone());
        Ok(())
    }

    /// A leaver who is back goes off the list of leavers. If they were kept as a user, they need no
    /// invitation.
    pub fn onboard(
        mut self,
        email: &str,
        name: &str,
        placement: &Placement,
    ) -> Result<Proposal, String> {
        let facts = self.facts;
        let newcomer = match facts.account.users_with_address(email).next() {
            Some(kept) if facts.has_left(kept).is_some() => kept.clone(),
            Some(existing) => return Err(format!("{} is already in the account", existing.email)),
            None => self.invite(email, name),
        };
        self.newcomer = Some(newcomer.id.clone());
        self.place(&newcomer, placement)?;

        let from = facts.policy.people.get(email).cloned().unwrap_or_default();
        let still_true = PersonNote {
            end_date: from.end_date.filter(|day| day.0 >= facts.today()),
            ..from.clone()
        };
        let mut policy_edits =
            Vec::from_iter(note_edit(email, from, placement.note_over(still_true)));
        let offboardings = facts.offboardings_of(Some(&newcomer.id), email);
        if !offboardings.is_empty() {
            policy_edits.push(PolicyEdit::Return {
                address: email.to_owned(),
                offboardings,
            });
        }
        Ok(Proposal {
            policy_edits,
            ..self.finish()
        })
    }

    fn invite(&mut self, email: &str, name: &str) -> User {
        let (given_name, family_name) = name.split_once(' ').unwrap_or((name, ""));
        let newcomer = User {
            id: stand_in(email),
            email: email.to_owned(),
            invited: true,
            ..User::default()
        };
        self.changes.push(Change::InviteUser {
            user: newcomer.id.clone(),
            email: email.to_owned(),
            given_name: given_name.to_owned(),
            family_name: family_name.trim().to_owned(),
        });
        newcomer
    }

    /// Account roles stay, as do teams that hold an account role.
    pub fn relocate(
        mut self,
        user: &User,
        placement: &Placement,
        successor: Option<&User>,
    ) -> Result<Proposal, String> {
        let facts = self.facts;
        self.place(user, placement)?;
        for scope in user.grants.keys() {
            if !self.wanted.contains(scope) && !facts.account.gives_account_role(scope) {
                self.set(user, scope.clone(), None);
            }
        }

        let left = self.charges_left(user);
        let from = facts
            .policy
            .people
            .get(&user.email)
            .cloned()
            .unwrap_or_default();
        let note = note_edit(&user.email, from.clone(), placement.note_over(from));
        let mut proposal = match successor {
            Some(successor) => self.hand_over(&left, successor),
            None => Proposal {
                tasks: left
                    .iter()
                    .map(|charge| charge.task(facts.account))
                    .collect(),
                ..self.finish()
            },
        };
        proposal.policy_edits.extend(note);
        Ok(proposal)
    }

    /// Those in the places that the changes so far take someone out of. A key belongs to no place.
    fn charges_left(&self, user: &User) -> Vec<Charge> {
        let mut after = self.facts.account.clone();
        for change in self.teams.setup.iter().chain(&self.changes) {
            change.project(&mut after, self.facts.now);
        }
        let moved = after.users.get(&user.id).unwrap_or(user);
        let has_left =
            |destination: &DestinationId| after.reach(&moved.grants, destination).is_none();
        let mut left = Charge::all_of(self.facts, user);
        left.retain(|charge| match charge {
            Charge::Manages(scope) => !charges::managed_by(&after, moved).contains(scope),
            Charge::Owns(owned) => match &owned.object {
                Object::Destination(id) => has_left(id),
                Object::Connection(id) => after
                    .connections
                    .get(id)
                    .is_some_and(|connection| has_left(&connection.destination)),
                _ => false,
            },
        });
        left
    }

    /// Nobody becomes an administrator by taking over, so a team with an account role is left out.
    pub fn hand_over(mut self, charges: &[Charge], successor: &User) -> Proposal {
        let account = self.facts.account;
        let mut future = successor.clone();
        let mut policy_edits = Vec::new();
        for charge in charges {
            match charge {
                Charge::Manages(scope) if account.gives_account_role(scope) => {}
                Charge::Manages(team @ Scope::Team(_)) => {
                    self.set(successor, team.clone(), Some(TEAM_MANAGER.into()));
                    future.grants.insert(team.clone(), TEAM_MANAGER.into());
                }
                // Teams come first, and one that they take over may give it.
                Charge::Manages(scope) if charges::managed_by(account, &future).contains(scope) => {
                }
                Charge::Manages(scope) => {
                    let manage = Roles::giving(Tier::Destination, Level::Manage);
                    self.give_all(
                        &future,
                        Grants::from_iter(manage.map(|role| (scope.clone(), role))),
                    );
                }
                Charge::Owns(owned) => policy_edits.push(PolicyEdit::Owner {
                    table: owned.table,
                    entry: owned.entry.clone(),
                    from: Some(owned.owner.clone()),
                    to: Some(successor.email.clone()),
                }),
            }
        }
        Proposal {
            policy_edits,
            ..self.finish()
        }
    }
}
