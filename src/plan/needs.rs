//! What must be read to plan an operation, and to review and verify a plan.

use std::collections::BTreeSet;

use super::{Change, ChangeId, Draft, Ids, Operation, Plan, Task, TaskKind, charges};
use crate::account::{Account, Holder, Need, Object, Scope, UserId};

impl Operation {
    /// What it takes to work out its changes. Those then have needs of their own.
    fn needs(&self) -> Vec<Need> {
        match self {
            Self::Offboard { user, .. } | Self::MakePlainMember { user } => {
                vec![Need::Person(user.clone())]
            }
            Self::Onboard { .. } => vec![Need::EveryTeam],
            Self::Move {
                user, successor, ..
            } => {
                let people = successor.iter().chain([user]).cloned().map(Need::Person);
                people.chain([Need::EveryTeam]).collect()
            }
            Self::HandOver { user, successor } => vec![
                Need::Person(user.clone()),
                Need::Person(successor.clone()),
                Need::EveryTeam,
            ],
            // These look for a team that fits.
            Self::Demote { user, .. }
            | Self::MoveRolesIntoTeams { user, .. }
            | Self::MoveConnectionRolesIntoTeam { user }
            | Self::LowerToJob { user }
            | Self::ViewProdOnly { user, .. } => vec![Need::Person(user.clone()), Need::EveryTeam],
            Self::SplitTeam { team } => vec![Need::TeamAndMembers(team.clone()), Need::EveryTeam],
            Self::DeleteTeam { team }
            | Self::LowerTeamToJobs { team }
            | Self::TeamViewsProdOnly { team } => {
                vec![Need::TeamAndMembers(team.clone())]
            }
            Self::SetRole { holder, scope, .. }
            | Self::GrantFor { holder, scope, .. }
            | Self::EndGrant { holder, scope, .. } => needs_of_role(holder, scope),
            Self::Writes(writes) => {
                let changes = writes.team_setup.iter().chain(&writes.changes);
                changes.flat_map(Change::needs).collect()
            }
            Self::CreateTeam { .. }
            | Self::EditTeam { .. }
            | Self::CreateKey { .. }
            | Self::SetKeyRules { .. }
            | Self::ReplaceKey { .. }
            | Self::RetireKey { .. }
            | Self::RotateKey { .. }
            | Self::DeleteKey { .. }
            | Self::DeleteWebhook { .. }
            | Self::SetPaused { .. }
            | Self::ExcludeTable { .. }
            | Self::CreatePlatformConnector { .. }
            | Self::AddTask { .. }
            | Self::Record { .. }
            | Self::Undo { .. }
            | Self::Reinvite { .. } => Vec::new(),
        }
    }
}

impl Draft {
    pub fn needs(&self) -> BTreeSet<Need> {
        let operations = self.operations.iter().map(|staged| &staged.operation);
        operations.flat_map(Operation::needs).collect()
    }
}

/// Everyone whose access a role bears on, and what a team that is joined or left gives.
fn needs_of_role(holder: &Holder, scope: &Scope) -> Vec<Need> {
    let mut needs = vec![Need::LakeSettings];
    needs.push(match holder {
        Holder::User(id) => Need::Person(id.clone()),
        Holder::Team(id) => Need::TeamAndMembers(id.clone()),
    });
    if let Scope::Team(team) = scope {
        needs.push(Need::Team(team.clone()));
    }
    needs
}

impl Change {
    /// What it takes to say whether it is made, and who gains or loses by it.
    pub fn needs(&self) -> Vec<Need> {
        if let Self::Role { holder, scope, .. } = self {
            return needs_of_role(holder, scope);
        }
        match self.subject() {
            Object::User(id) => vec![Need::Person(id), Need::LakeSettings],
            Object::Team(id) => vec![Need::TeamAndMembers(id)],
            // The outline has all there is to know of these.
            Object::Key(_)
            | Object::Connection(_)
            | Object::Destination(_)
            | Object::Account
            | Object::Role(_)
            | Object::Webhook(_) => Vec::new(),
        }
    }
}

impl Plan {
    /// `ids` are those of what its run has created, and `verified` the changes that it has made and
    /// has no need to look at again.
    pub fn needs(
        &self,
        account: &Account,
        mut ids: Ids,
        verified: &BTreeSet<ChangeId>,
    ) -> BTreeSet<Need> {
        let mut open = &self.change_ids() - verified;
        for planned in self
            .changes
            .iter()
            .filter(|planned| !verified.contains(&planned.id))
        {
            open.extend(&planned.needs);
        }
        let written = self
            .changes
            .iter()
            .filter(|planned| open.contains(&planned.id));
        let written = written.map(|planned| &planned.change);
        let requested = self.tasks.iter().filter_map(Task::request);
        let waiting = self.waiting_changes.iter().map(|waiting| &waiting.change);

        let mut needs = BTreeSet::new();
        for change in written.chain(requested).chain(waiting) {
            // A colleague or the identity provider may have created it.
            ids.learn(change, change.existing(account));
            needs.extend(ids.resolve(change).needs());
        }
        for leaver in &self.leavers {
            let mut theirs = self.changes_of(leaver.operation).peekable();
            if theirs.peek().is_none() || theirs.any(|planned| open.contains(&planned.id)) {
                let user = leaver.find_in(account).unwrap_or(&leaver.user);
                needs.insert(Need::Person(user.id.clone()));
            }
        }
        needs
    }

    /// A plan that takes someone for a destination's only manager may have failed to read of
    /// another.
    pub fn needs_for_managers(&self, account: &Account) -> BTreeSet<Need> {
        let mut changed: BTreeSet<UserId> = BTreeSet::new();
        for shift in &self.access_diff {
            if let Object::User(id) = &shift.who {
                changed.insert(id.clone());
            }
        }
        let mut needs = BTreeSet::new();
        for task in &self.tasks {
            if let TaskKind::NameManager(Scope::Destination(id)) = &task.kind {
                needs.insert(Need::AnotherManager(id.clone(), changed.clone()));
            }
        }
        for planned in &self.operations {
            if let Operation::HandOver { user, .. } | Operation::Move { user, .. } =
                &planned.operation
                && let Some(user) = account.users.get(user)
            {
                let scopes = charges::managed_by(account, user);
                let destinations = scopes
                    .iter()
                    .filter_map(|scope| account.destination_of(scope));
                needs.extend(
                    destinations
                        .map(|id| Need::AnotherManager(id.clone(), [user.id.clone()].into())),
                );
            }
        }
        needs
    }
}
