//! What outlasts a leaver, each thing with the task that deals with it.

use itertools::Itertools;

use crate::account::{Account, Key, Source, User};
use crate::cost::{Extent, Figures, Stream};
use crate::facts::Facts;
use crate::plan::{Charge, LakeSecret, Proof, Removal, Task, TaskKind};
use crate::text;

pub struct LeftBehind<'a> {
    facts: Facts<'a>,
    user: &'a User,
    /// In words, for the record.
    pub things: Vec<String>,
    pub tasks: Vec<Task>,
}

impl<'a> LeftBehind<'a> {
    /// `projected` is as the operations before this one leave things: a handover, or another
    /// leaver.
    pub fn of(facts: Facts<'a>, projected: Facts, user: &'a User, removal: Removal) -> Self {
        let mut left = Self {
            facts,
            user,
            things: Vec::new(),
            tasks: Vec::new(),
        };
        left.personal_key(removal);
        left.system_keys();
        left.connections();
        left.webhooks(projected.account);
        left.installations();
        left.charges(projected);
        left.lake_secrets();
        left.identity_provider(removal);
        left
    }

    fn add(&mut self, thing: impl Into<String>, task: Task) {
        self.things.push(thing.into());
        self.tasks.push(Task {
            leaver: Some(self.user.id.clone()),
            ..task
        });
    }

    fn personal_key(&mut self, removal: Removal) {
        let User { id, email, .. } = self.user;
        match (self.user.has_api_key, removal) {
            (Some(false), _) => {}
            (None, _) => self.things.push(
                "Perhaps a personal API key: this account does not say. Anything that uses one \
                 will stop working"
                    .into(),
            ),
            (Some(true), Removal::Delete) => self.add(
                "A personal API key, which is deleted with them. Anything that uses it will stop \
                 working",
                Task::new(
                    TaskKind::ReplacePersonalKey(id.clone()),
                    format!("Give a system key to whatever used the API key of {email}"),
                    "Create one on the Keys tab.",
                ),
            ),
            (Some(true), Removal::KeepUser) => {
                let task = Task::new(
                    TaskKind::RemovePersonalKey(id.clone()),
                    format!("Get rid of the API key of {email}"),
                    "Deleting the user deletes it: offboard them again without keeping the user.",
                );
                self.add(
                    "A personal API key, which loses its power but works again with any new role",
                    task.proven_by(Proof::NoPersonalKey(id.clone()))
                        .due_after_quarantine(self.facts.today()),
                );
            }
        }
    }

    fn could_have_seen(&self, key: &Key) -> bool {
        let user = self.user;
        let owner = self
            .facts
            .policy
            .key(key)
            .and_then(|note| note.owner.as_ref());
        if owner.is_some_and(|owner| owner.eq_ignore_ascii_case(&user.email)) {
            return true;
        }
        if user.invited || !self.facts.account.is_admin(user) {
            return false;
        }
        // A secret is shown only when it is made, so without a key of their own they cannot have
        // seen one that is newer than their last login.
        let times = key.created_at.zip(user.logged_in_at);
        user.has_api_key != Some(false) || times.is_none_or(|(made, login)| made <= login)
    }

    fn system_keys(&mut self) {
        let Facts { account, now, .. } = self.facts;
        let live = account.keys.values().filter(|key| !key.is_expired(now));
        let seen = live
            .filter(|key| self.could_have_seen(key))
            .map(|key| &key.name)
            .sorted()
            .join(", ");
        let thing = match account.missing(Source::Keys) {
            Some(why) if account.is_admin(self.user) => {
                format!(
                    "System keys that they could have seen as an administrator: unknown ({why})"
                )
            }
            _ if seen.is_empty() => return,
            _ => format!("System keys whose secrets they could have seen: {seen}"),
        };
        let which = if seen.is_empty() {
            "all of them"
        } else {
            &seen
        };
        let task = Task::new(
            TaskKind::RotateKeysSeenBy(self.user.id.clone()),
            format!(
                "Rotate or replace the system keys that {} could have seen",
                self.user.email
            ),
            format!("On the Keys tab: {which}."),
        );
        self.add(thing, task);
    }

    fn connections(&mut self) {
        let account = self.facts.account;
        let mut streams = Vec::new();
        for connection in account.connections.in_group(&self.user.id) {
            if !connection.is_platform() {
                streams.push(Stream::of(connection));
            }
        }
        if streams.is_empty() {
            return;
        }
        let names = streams
            .iter()
            .map(|stream| stream.name(account))
            .sorted()
            .join(", ");
        let mut thing = format!(
            "Connections they created, which keep running until the source revokes their login: \
             {names}"
        );
        if let Some(statement) = self.facts.ledger().and_then(|ledger| ledger.reference()) {
            let lines = streams
                .iter()
                .filter_map(|stream| statement.connection(stream));
            let figures: Figures = lines.map(|line| line.figures).sum();
            let basis = figures.basis(Extent::PartOfDestination);
            thing += &format!(
                ". They cost {} ({basis}) in {}",
                figures.usd,
                statement.period()
            );
        }
        let task = Task::new(
            TaskKind::ReauthoriseConnectionsOf(self.user.id.clone()),
            format!(
                "Re-authorise the connections that {} created",
                self.user.email
            ),
            format!(
                "In Fivetran: Connections > the connection > Settings > Edit connection, for \
                 {names}."
            ),
        );
        self.add(thing, task);
    }

    fn webhooks(&mut self, account: &Account) {
        if let Some(why) = account.missing(Source::Webhooks) {
            self.things
                .push(format!("Webhooks they created: unknown ({why})"));
            return;
        }
        let theirs = account.webhooks_of(&self.user.id);
        let hooks = theirs
            .map(|hook| format!("{} to {}", hook.id, hook.host))
            .join(", ");
        if hooks.is_empty() {
            return;
        }
        let task = Task::new(
            TaskKind::CheckWebhooksOf(self.user.id.clone()),
            format!("Check the webhooks that {} created", self.user.email),
            format!("They keep sending events: {hooks}. `fivekeep webhook delete ID` deletes one."),
        );
        self.add(format!("Webhooks they created: {hooks}"), task);
    }

    fn charges(&mut self, projected: Facts) {
        let account = self.facts.account;
        for charge in Charge::all_of(projected, self.user) {
            let name = charge.describe(account);
            let thing = match charge {
                Charge::Manages(_) => {
                    format!("Nobody else manages {name}, apart from the account's administrators")
                }
                Charge::Owns(_) => format!("The policy has them as the owner of {name}"),
            };
            self.add(thing, charge.task(account));
        }
    }

    fn installations(&mut self) {
        let mut theirs = Vec::new();
        let mut unknown = Vec::new();
        for (kind, listed) in &self.facts.inputs.installations {
            let Ok(listed) = listed else {
                unknown.push(kind);
                continue;
            };
            let created = listed
                .iter()
                .filter(|item| item.created_by.as_ref() == Some(&self.user.id));
            let names = created.map(|item| &item.name).join(", ");
            if !names.is_empty() {
                theirs.push(format!("{kind}: {names}"));
            }
        }
        if !unknown.is_empty() {
            self.things.push(format!(
                "Perhaps {}, which could not be read",
                text::list(unknown)
            ));
        }
        if theirs.is_empty() {
            return;
        }
        let theirs = theirs.join("; ");
        let task = Task::new(
            TaskKind::CheckInstallationsOf(self.user.id.clone()),
            format!(
                "Check the agents, links and projects that {} created",
                self.user.email
            ),
            format!("They keep working, and an agent has credentials of its own: {theirs}."),
        );
        self.add(
            format!("What else they created, which keeps working: {theirs}"),
            task,
        );
    }

    /// Their tasks belong to the plan as a whole, since several people may lose one secret.
    fn lake_secrets(&mut self) {
        let account = self.facts.account;
        if self.user.invited {
            return;
        }
        for lake in account.managed_lakes() {
            let Some(reach) = account.reach(&self.user.grants, &lake.id) else {
                continue;
            };
            let mut secrets = LakeSecret::of(lake);
            secrets.retain(|secret| secret.is_lost(Some(&reach), None));
            self.things.push(format!(
                "The {} of the lake {}, which they could have copied and which keep working",
                text::list(secrets),
                lake.name
            ));
        }
    }

    fn identity_provider(&mut self, removal: Removal) {
        if self.facts.policy.uses_scim() && removal == Removal::Delete {
            let thing = "Their place in the identity provider, which owns this user through SCIM";
            self.things.push(thing.into());
            return;
        }
        let email = &self.user.email;
        let task = Task::new(
            TaskKind::UnassignInIdp(self.user.id.clone()),
            format!("Unassign {email} from Fivetran in the identity provider, if you use one"),
            "In the identity provider, remove them from the Fivetran application and its groups. \
             SAML recreates unknown users at login.",
        );
        self.add(
            "Their place in the identity provider, which the API cannot see",
            Task {
                for_idp: true,
                ..task
            },
        );
    }
}
