//! Which changes may be written side by side. A run goes in waves of those.

// A new kind of change must say what it bears on.
#![deny(clippy::wildcard_enum_match_arm)]

use std::cell::OnceCell;
use std::collections::HashSet;

use crate::account::{ADMINISTRATOR, Account, Holder, Object, Scope, TeamId, User};
use crate::plan::{Change, ChangeId, Ids, OperationId, Plan, PlannedChange, Premise};

/// The most changes in a wave, and so the most that a crash can leave in doubt.
pub const WIDTH: usize = 10;
/// How far down the plan a wave looks for changes that need not wait.
const LOOK_AHEAD: usize = 1_000;

/// Something that a change bears on. Changes that share a claim stay in the plan's order.
#[derive(PartialEq, Eq, Hash)]
enum Claim {
    Object(Object),
    /// Of a team or a user, in lower case. A creation is recognised by it.
    Name(String),
}

impl Claim {
    fn name(name: &str) -> Self {
        Self::Name(name.to_lowercase())
    }
}

pub struct Waves<'a> {
    plan: &'a Plan,
    ids: &'a Ids,
    account: &'a Account,
    members: OnceCell<foldhash::HashMap<&'a TeamId, Vec<&'a User>>>,
}

impl<'a> Waves<'a> {
    pub fn new(plan: &'a Plan, ids: &'a Ids, account: &'a Account) -> Self {
        Self {
            plan,
            ids,
            account,
            members: OnceCell::new(),
        }
    }

    /// Up to `width` of the changes in `due` that `may_go` accepts. Each has nothing to do with any
    /// that is before it there, so the wave ends as if they had been made in order.
    pub fn next<'p>(
        &self,
        due: &[&'p PlannedChange],
        width: usize,
        may_go: impl Fn(&PlannedChange) -> bool,
    ) -> Vec<&'p PlannedChange> {
        let mut wave = Vec::new();
        let mut claimed = HashSet::new();
        let mut earlier: HashSet<ChangeId> = HashSet::new();
        // A change that waits may yet hold back its whole operation.
        let mut waiting: HashSet<OperationId> = HashSet::new();
        for planned in due.iter().take(LOOK_AHEAD) {
            let change = self.ids.resolve(&planned.change);
            if self.goes_alone(&change) {
                if earlier.is_empty() {
                    wave.push(*planned);
                }
                break;
            }
            let claims = self.claims(&change, &planned.premises);
            let must_wait = claims.iter().any(|claim| claimed.contains(claim))
                || planned.needs.iter().any(|need| earlier.contains(need))
                || planned.operations.iter().any(|id| waiting.contains(id));
            if must_wait || !may_go(planned) {
                waiting.extend(self.operations_held_with(planned));
            } else {
                wave.push(*planned);
            }
            if wave.len() == width {
                break;
            }
            claimed.extend(claims);
            earlier.insert(planned.id);
        }
        wave
    }

    fn operations_held_with(&self, planned: &PlannedChange) -> Vec<OperationId> {
        let mut ids = Vec::from_iter(planned.operations.iter().copied());
        for id in &planned.operations {
            if let Some(operation) = self.plan.operation(*id) {
                ids.extend(&operation.tied_to);
            }
        }
        ids
    }

    /// Whether everything before it must be over, and everything after it must wait.
    fn goes_alone(&self, change: &Change) -> bool {
        // Whether one is wanted depends on the state of all the others.
        let is_platform_connector = matches!(
            change,
            Change::CreatePlatformConnector { .. } | Change::DeletePlatformConnector { .. }
        );
        is_platform_connector
            || change.sink().is_some()
            || change.may_remove_admin(self.account)
            || self.may_appoint_admin(change)
    }

    fn may_appoint_admin(&self, change: &Change) -> bool {
        let Change::Role {
            scope,
            to: Some(role),
            ..
        } = change
        else {
            return false;
        };
        if let Scope::Team(team) = scope {
            return self.account.is_admin_team(team);
        }
        self.account.roles.is(role, ADMINISTRATOR)
    }

    /// What it writes to, whose access it changes, and what it rests on.
    fn claims(&self, change: &Change, premises: &[Premise]) -> Vec<Claim> {
        let mut objects = vec![change.subject()];
        let mut claims = Vec::new();
        match change {
            Change::Role { holder, scope, .. } => {
                if let Holder::Team(team) = holder {
                    objects.extend(self.members_of(team));
                }
                if let Scope::Team(team) = scope {
                    objects.push(Object::Team(team.clone()));
                }
            }
            Change::CreateTeam { name, .. }
            | Change::DeleteTeam { name, .. }
            | Change::InviteUser { email: name, .. }
            | Change::DeleteUser { email: name, .. } => claims.push(Claim::name(name)),
            Change::EditTeam { from, to, .. } => {
                claims.extend([Claim::name(&from.name), Claim::name(&to.name)]);
            }
            Change::CreateKey { .. }
            | Change::SetKeyRules { .. }
            | Change::RotateKey { .. }
            | Change::DeleteKey { .. }
            | Change::DeleteWebhook { .. }
            | Change::SetPaused { .. }
            | Change::SetTable { .. }
            | Change::CreatePlatformConnector { .. }
            | Change::DeletePlatformConnector { .. } => {}
        }
        let rested_on = premises.iter().filter_map(Premise::subject);
        objects.extend(rested_on.map(|object| self.ids.object(&object)));
        claims.extend(objects.into_iter().map(Claim::Object));
        claims
    }

    fn members_of(&self, team: &TeamId) -> Vec<Object> {
        let by_team = self.members.get_or_init(|| self.account.members_by_team());
        let members = by_team.get(team).into_iter().flatten();
        members.map(|user| Object::User(user.id.clone())).collect()
    }
}
