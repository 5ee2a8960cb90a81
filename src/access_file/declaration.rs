//! What the file declares, with ids for its names.

use std::collections::{BTreeMap, BTreeSet};

use super::AccessFile;
use super::names::Names;
use super::parse::{FileEntry, Mistake, Word};
use crate::account::{
    Account, AccountId, Holder, Role, Scope, TEAM_MANAGER, TEAM_MEMBER, TeamDetails, TeamId, Tier,
    UserId, stand_in,
};
use crate::error::{Error, Result};
use crate::policy::Policy;

/// What a file is held against.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub account: &'a Account,
    pub policy: &'a Policy,
    /// Whether the person with this address has left. The file gives them nothing.
    pub has_left: &'a dyn Fn(Option<&UserId>, &str) -> bool,
}

/// One key of one entry, which the file manages if it is there.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Managed {
    Roles(Holder, Tier),
    Managers(TeamId),
    Members(TeamId),
}

#[derive(Debug, Default)]
pub struct Declaration {
    pub(super) exclusive: bool,
    pub(super) managed: BTreeSet<Managed>,
    pub(super) roles: BTreeMap<(Holder, Scope), Role>,
    /// A team that the account lacks is under a stand-in.
    pub(super) teams: BTreeMap<TeamId, TeamDetails>,
    /// The leavers who are still in the file, and no longer in the account.
    pub(super) deleted_leavers: BTreeSet<String>,
    strangers: BTreeSet<String>,
    mistakes: Vec<Mistake>,
}

impl AccessFile {
    /// Every mistake is in the one error.
    pub fn resolve(&self, context: Context) -> Result<Declaration> {
        self.ensure_for(context.account)?;
        let declaration = self.resolve_what_is_known(context);
        Mistake::refuse_any(&declaration.mistakes)?;
        Ok(declaration)
    }

    pub(super) fn ensure_for(&self, account: &Account) -> Result<()> {
        let Some(Word { text, line }) = &self.account else {
            return Ok(());
        };
        if text == account.id.as_str() {
            return Ok(());
        }
        let message = format!(
            "line {line}: it is for the account {text}, but this key belongs to {} ({})",
            account.name, account.id
        );
        Err(Error::input(message).hint("Choose the right account with --profile."))
    }

    /// An earlier version of this file, told of the teams that this version renames. Once the
    /// renaming is applied, their old names would otherwise mean teams that do not exist.
    pub fn with_renamings_of(&self, later: &Self) -> Self {
        let mut earlier = self.clone();
        for entry in &mut earlier.teams {
            let renames_it = |renamed: &&FileEntry| {
                let old_name = renamed.previously.as_ref();
                old_name.is_some_and(|old| old.text.eq_ignore_ascii_case(&entry.name.text))
            };
            if let Some(renamed) = later.teams.iter().find(renames_it) {
                entry.previously = Some(renamed.name.clone());
            }
        }
        earlier
    }

    /// Whether it names an account, and that is another.
    pub fn is_for_another(&self, account: &AccountId) -> bool {
        let named = self.account.as_ref();
        named.is_some_and(|word| word.text != account.as_str())
    }

    /// Passes over any mistakes. That suits an earlier version of the file, and never a plan.
    pub fn resolve_what_is_known(&self, context: Context) -> Declaration {
        let mut resolver = Resolver {
            context,
            names: Names::of(context.account),
            seen: BTreeSet::new(),
            declaration: Declaration {
                exclusive: self.exclusive,
                mistakes: self.mistakes.clone(),
                ..Declaration::default()
            },
        };
        for entry in &self.teams {
            resolver.team(entry);
        }
        for entry in &self.users {
            if let Some(holder) = resolver.person(&entry.name) {
                resolver.own_roles(&holder, entry);
            }
        }
        resolver.declaration
    }
}

impl Declaration {
    /// The addresses in it that are nobody's in the account, in lower case.
    pub fn strangers(&self) -> &BTreeSet<String> {
        &self.strangers
    }

    /// The name and description that it gives a team.
    pub fn team(&self, id: &TeamId) -> Option<&TeamDetails> {
        self.teams.get(id)
    }

    pub fn role(&self, holder: &Holder, scope: &Scope) -> Option<&Role> {
        self.roles.get(&(holder.clone(), scope.clone()))
    }
}

struct Resolver<'a> {
    context: Context<'a>,
    names: Names<'a>,
    /// Those whose entries have been read.
    seen: BTreeSet<Holder>,
    declaration: Declaration,
}

impl Resolver<'_> {
    fn note(&mut self, word: &Word, what: String) {
        self.declaration.mistakes.push(Mistake {
            line: word.line,
            what,
        });
    }

    fn person(&mut self, address: &Word) -> Option<Holder> {
        if let Some(id) = self.names.users.find(&address.text) {
            return Some(Holder::User(id));
        }
        let lower_case = address.text.to_lowercase();
        self.declaration.strangers.insert(lower_case.clone());
        if (self.context.has_left)(None, &lower_case) {
            self.declaration.deleted_leavers.insert(lower_case);
        } else {
            self.note(address, self.names.users.complaint(&address.text));
        }
        None
    }

    /// The team that an entry is about, or a stand-in if it is to be created.
    fn identify_team(&mut self, entry: &FileEntry) -> TeamId {
        let Context {
            account, policy, ..
        } = self.context;
        let teams = &self.names.teams;
        let name = match &entry.previously {
            Some(old_name)
                if teams.is_unknown(&entry.name.text) && !teams.is_unknown(&old_name.text) =>
            {
                old_name
            }
            _ => &entry.name,
        };
        if let Some(id) = teams.find(&name.text) {
            return id;
        }
        if !teams.is_unknown(&name.text) {
            self.note(name, teams.complaint(&name.text));
        } else if policy.uses_scim() {
            self.note(
                name,
                format!(
                    "with SCIM on, teams come from the identity provider, and {}",
                    teams.complaint(&name.text)
                ),
            );
        } else if !policy.has_teams(account) {
            self.note(name, "teams are not available on this plan".into());
        } else if name.text.trim().is_empty() {
            self.note(name, "a team needs a name".into());
        }
        let is_alike = |team: &&TeamId| {
            self.declaration.teams[*team]
                .name
                .eq_ignore_ascii_case(&name.text)
        };
        let earlier = self
            .declaration
            .teams
            .keys()
            .filter(|id| !account.teams.contains_key(*id))
            .find(is_alike);
        earlier.cloned().unwrap_or_else(|| stand_in(&name.text))
    }

    fn team(&mut self, entry: &FileEntry) {
        let id = self.identify_team(entry);
        let existing = self.context.account.teams.get(&id);
        let mut details = existing.map(|team| team.details()).unwrap_or_default();
        // A team whose name is not unique is written by its id.
        if entry.name.text != id.as_str() {
            details.name.clone_from(&entry.name.text);
        }
        if let Some(description) = &entry.description {
            details.description.clone_from(&description.text);
        }
        self.declaration.teams.insert(id.clone(), details);
        self.own_roles(&Holder::Team(id.clone()), entry);
        let lists = [
            (&entry.managers, Managed::Managers(id.clone()), TEAM_MANAGER),
            (&entry.members, Managed::Members(id.clone()), TEAM_MEMBER),
        ];
        for (addresses, key, role) in lists {
            let Some(addresses) = addresses else { continue };
            self.declaration.managed.insert(key);
            for address in addresses {
                if let Some(member) = self.person(address) {
                    self.declare(address, member, Scope::Team(id.clone()), role.into());
                }
            }
        }
    }

    fn own_roles(&mut self, holder: &Holder, entry: &FileEntry) {
        if !self.seen.insert(holder.clone()) {
            return self.note(
                &entry.name,
                format!("\"{}\" has another entry already", entry.name.text),
            );
        }
        if let Some(word) = &entry.account_role {
            self.declaration
                .managed
                .insert(Managed::Roles(holder.clone(), Tier::Account));
            if !word.text.is_empty()
                && let Some(role) = self.role(word, Tier::Account)
            {
                self.declare(word, holder.clone(), Scope::Account, role);
            }
        }
        for (tier, roles) in &entry.places {
            self.declaration
                .managed
                .insert(Managed::Roles(holder.clone(), *tier));
            for (place, role) in roles {
                let role = self.role(role, *tier);
                let places = self.names.places(*tier);
                match (places.find(&place.text), role) {
                    (None, _) => self.note(place, places.complaint(&place.text)),
                    (Some(scope), Some(role)) => self.declare(place, holder.clone(), scope, role),
                    (Some(_), None) => {}
                }
            }
        }
    }

    fn role(&mut self, word: &Word, tier: Tier) -> Option<Role> {
        let role = self.names.role(&word.text, tier);
        role.map_err(|why| self.note(word, why)).ok()
    }

    fn declare(&mut self, word: &Word, holder: Holder, scope: Scope, role: Role) {
        if self
            .declaration
            .roles
            .insert((holder, scope), role)
            .is_some()
        {
            self.note(
                word,
                format!("\"{}\" is listed twice in this entry", word.text),
            );
        }
    }
}
