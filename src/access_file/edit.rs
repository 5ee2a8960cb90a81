//! Making the file say what the account holds, and leaving its comments and layout alone.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table, TableLike, Value};

use super::names::Names;
use super::parse::{Mistake, PLACE_KEYS, TEAM_KEYS};
use super::{AccessFile, Context, Mismatch, VERSION, lists};
use crate::account::{Holder, Role, Scope, TEAM_MANAGER, Team, TeamId, Tier, UserId};
use crate::error::{Error, Result};
use crate::text;

const PREFACE: &str =
    "# Who holds what in Fivetran. `fivekeep plan --access` makes the account match this file.";
const LISTS: [&str; 2] = ["managers", "members"];
/// A longer table of roles gets a line for each.
const WIDEST_INLINE_TABLE: usize = 80;

/// The whole account, written over `source`, which may be empty. The account must show its
/// standing roles.
pub fn export(source: &str, context: Context) -> Result<String> {
    let account = context.account;
    let blank = format!(
        "{PREFACE}\nversion = {VERSION}\naccount = {}\nexclusive = true # whoever is not \
         listed holds nothing\n",
        Value::from(account.id.as_str())
    );
    let mut editor = Editor::open(
        if source.trim().is_empty() {
            &blank
        } else {
            source
        },
        context,
    )?;
    editor.drop_unknown_names();
    for team in account.teams.values() {
        editor.describe_team(team);
    }
    // Whatever is still missing or wrong shows as a mismatch, as if the file were exclusive.
    let context = Context {
        has_left: &|_, _| false,
        ..context
    };
    let mut declaration = AccessFile::parse(&editor.document.to_string())?.resolve(context)?;
    declaration.exclusive = true;
    editor.accept(&declaration.mismatches(context));
    Ok(editor.finish(source))
}

/// `source` with the account's side of each of these mismatches.
pub fn accept(source: &str, context: Context, mismatches: &[Mismatch]) -> Result<String> {
    let mut editor = Editor::open(source, context)?;
    editor.accept(mismatches);
    Ok(editor.finish(source))
}

/// What a run has done to the people and teams themselves, as against their roles.
#[derive(Default, PartialEq)]
pub struct Turnover {
    /// The addresses of the people who were offboarded or deleted.
    pub people_gone: Vec<String>,
    /// The teams that were created or edited, each with the name that it had before.
    pub teams_edited: Vec<(TeamId, String)>,
    /// The names of the teams that were deleted.
    pub teams_gone: Vec<String>,
}

/// `source` as it must read after a run, which has set the roles in `touched`.
pub fn after_run(
    source: &str,
    context: Context,
    turnover: &Turnover,
    touched: &BTreeSet<(Holder, Scope)>,
) -> Result<String> {
    let mut editor = Editor::open(source, context)?;
    for address in &turnover.people_gone {
        editor.remove_person(address);
    }
    for name in &turnover.teams_gone {
        editor.remove_team(name);
    }
    for (id, old_name) in &turnover.teams_edited {
        editor.follow_team(id, old_name);
    }
    let edited = editor.document.to_string();
    let declaration = AccessFile::parse(&edited)?.resolve_what_is_known(context);
    let mut mismatches = declaration.mismatches(context);
    mismatches.retain(|mismatch| match mismatch {
        Mismatch::Role { holder, scope, .. } => {
            let is_there = |object| context.account.contains(&object);
            touched.contains(&(holder.clone(), scope.clone()))
                && is_there(holder.into())
                && is_there(scope.into())
        }
        _ => false,
    });
    // A file that is true already keeps its layout to the letter.
    if mismatches.is_empty() && edited == source.replace("\r\n", "\n") {
        return Ok(source.to_owned());
    }
    editor.accept(&mismatches);
    Ok(editor.finish(source))
}

struct Editor<'a> {
    context: Context<'a>,
    names: Names<'a>,
    document: DocumentMut,
    /// If not, an empty key must stay, since an absent one means "unmanaged".
    exclusive: bool,
    /// The name of each one's entry.
    entries: HashMap<Holder, String>,
}

fn section_of(holder: &Holder) -> &'static str {
    match holder {
        Holder::User(_) => "users",
        Holder::Team(_) => "teams",
    }
}

fn keys(table: &dyn TableLike) -> Vec<String> {
    table.iter().map(|(key, _)| key.to_owned()).collect()
}

fn remove_keys(table: &mut dyn TableLike, is_unwanted: impl Fn(&str, &Item) -> bool) {
    for key in keys(table) {
        if table.get(&key).is_some_and(|item| is_unwanted(&key, item)) {
            table.remove(&key);
        }
    }
}

fn set_text(table: &mut dyn TableLike, key: &str, text: &str) {
    let Some(old) = table.get_mut(key).and_then(Item::as_value_mut) else {
        table.insert(key, text.into());
        return;
    };
    if old.as_str() != Some(text) {
        // The decor holds the comment after the value.
        let decor = old.decor().clone();
        *old = text.into();
        *old.decor_mut() = decor;
    }
}

/// The table under a key, which is `empty` if there was none.
fn table_in<'t>(
    parent: &'t mut dyn TableLike,
    key: &str,
    empty: Item,
) -> Option<&'t mut dyn TableLike> {
    if !parent.contains_key(key) {
        parent.insert(key, empty);
    }
    parent.get_mut(key)?.as_table_like_mut()
}

/// The entries of `teams` or of `users`.
fn entries_in<'d>(
    document: &'d mut DocumentMut,
    section: &str,
) -> impl Iterator<Item = &'d mut Item> + use<'d> {
    let table = document.get_mut(section).and_then(Item::as_table_like_mut);
    table
        .into_iter()
        .flat_map(|table| table.iter_mut().map(|(_, entry)| entry))
}

impl<'a> Editor<'a> {
    fn open(source: &str, context: Context<'a>) -> Result<Self> {
        let file = AccessFile::parse(source)?;
        file.ensure_for(context.account)?;
        Mistake::refuse_any(&file.mistakes)?;
        let names = Names::of(context.account);
        let mut entries = HashMap::new();
        for entry in &file.teams {
            let by_old_name = || names.teams.find(&entry.previously.as_ref()?.text);
            if let Some(id) = names.teams.find(&entry.name.text).or_else(by_old_name) {
                entries.insert(Holder::Team(id), entry.name.text.clone());
            }
        }
        for entry in &file.users {
            if let Some(id) = names.users.find(&entry.name.text) {
                entries.insert(Holder::User(id), entry.name.text.clone());
            }
        }
        Ok(Self {
            context,
            names,
            document: source.parse().map_err(Error::input)?,
            exclusive: file.exclusive,
            entries,
        })
    }

    fn section(&mut self, name: &str) -> Option<&mut dyn TableLike> {
        let mut empty = Table::new();
        empty.set_implicit(true);
        table_in(self.document.as_table_mut(), name, empty.into())
    }

    /// It is added if there is none.
    fn entry(&mut self, holder: &Holder) -> Option<&mut dyn TableLike> {
        let name = self
            .entries
            .entry(holder.clone())
            .or_insert_with(|| self.names.holder(holder))
            .clone();
        table_in(
            self.section(section_of(holder))?,
            &name,
            Table::new().into(),
        )
    }

    fn accept(&mut self, mismatches: &[Mismatch]) {
        let account = self.context.account;
        let mut memberships: BTreeMap<&TeamId, HashMap<&UserId, Option<&Role>>> = BTreeMap::new();
        for mismatch in mismatches {
            match mismatch {
                Mismatch::Role {
                    holder: Holder::User(user),
                    scope: Scope::Team(team),
                    held,
                    ..
                } => {
                    memberships
                        .entry(team)
                        .or_default()
                        .insert(user, held.as_ref());
                }
                Mismatch::Role {
                    holder,
                    scope,
                    held,
                    ..
                } => {
                    self.set_role(holder, scope, held.as_ref());
                }
                Mismatch::TeamDetails { team, .. } => {
                    if let Some(team) = account.teams.get(team) {
                        self.describe_team(team);
                    }
                }
                Mismatch::MissingTeam(team) => self.remove_team(&team.name),
                Mismatch::Leaver(address) => self.remove_person(address),
            }
        }
        for (team, roles) in memberships {
            self.set_members(team, &roles);
        }
    }

    fn remove_team(&mut self, name: &str) {
        if let Some(teams) = self
            .document
            .get_mut("teams")
            .and_then(Item::as_table_like_mut)
        {
            remove_keys(teams, |written, _| written.eq_ignore_ascii_case(name));
        }
    }

    /// A file that is not exclusive gains no entry for a team that it does not list.
    fn follow_team(&mut self, id: &TeamId, old_name: &str) -> Option<()> {
        let team = self.context.account.teams.get(id)?;
        let holder = Holder::Team(id.clone());
        let teams = self.document.get("teams");
        if teams.is_some_and(|teams| teams.get(old_name).is_some()) {
            self.entries
                .entry(holder.clone())
                .or_insert(old_name.into());
        }
        if self.exclusive || self.entries.contains_key(&holder) {
            self.describe_team(team);
        }
        Some(())
    }

    fn describe_team(&mut self, team: &Team) -> Option<()> {
        let holder = Holder::Team(team.id.clone());
        let name = self.names.holder(&holder);
        if let Some(old_name) = self.entries.get(&holder).cloned()
            && old_name != name
            && old_name != team.id.as_str()
        {
            let teams = self.section("teams")?;
            let mut entry = teams.remove(&old_name)?;
            entry.as_table_like_mut()?.remove("previously");
            teams.insert(&name, entry);
            self.entries.insert(holder.clone(), name);
        }
        let is_described = !team.description.is_empty() && !self.context.policy.uses_scim();
        let entry = self.entry(&holder)?;
        if is_described || entry.contains_key("description") {
            set_text(entry, "description", &team.description);
        }
        Some(())
    }

    /// On the account, a destination or a connection.
    fn set_role(&mut self, holder: &Holder, scope: &Scope, role: Option<&Role>) -> Option<()> {
        if role.is_none() && !self.entries.contains_key(holder) {
            return None;
        }
        let role = role.map(|role| self.context.account.roles.name(role));
        let (key, id) = match scope {
            Scope::Destination(id) => ("destinations", id.as_str()),
            Scope::Connection(id) => ("connections", id.as_str()),
            Scope::Account | Scope::Team(_) => {
                set_text(
                    self.entry(holder)?,
                    "account_role",
                    role.unwrap_or_default(),
                );
                return Some(());
            }
        };
        let written = self
            .entry(holder)?
            .get(key)
            .and_then(Item::as_table_like)
            .map(keys);
        let places = self.names.places(scope.tier());
        let known_as = written
            .into_iter()
            .flatten()
            .find(|place| places.find(place).as_ref() == Some(scope));
        let place = known_as.unwrap_or_else(|| places.spelling(id));
        let entry = self.entry(holder)?;
        match role {
            Some(role) => set_text(
                table_in(entry, key, InlineTable::new().into())?,
                &place,
                role,
            ),
            None => drop(entry.get_mut(key)?.as_table_like_mut()?.remove(&place)),
        }
        Some(())
    }

    fn set_members(
        &mut self,
        team: &TeamId,
        roles: &HashMap<&UserId, Option<&Role>>,
    ) -> Option<()> {
        let holder = Holder::Team(team.clone());
        for list in LISTS {
            let belongs_here = |role: &Role| {
                self.context.account.roles.is(role, TEAM_MANAGER) == (list == "managers")
            };
            let joining = roles
                .iter()
                .filter(|(_, role)| role.is_some_and(belongs_here));
            let new: Vec<_> = joining
                .map(|(user, _)| self.names.users.spelling(user.as_str()))
                .collect();
            let entry = self.entry(&holder)?;
            if !new.is_empty() && !entry.contains_key(list) {
                entry.insert(list, Array::new().into());
            }
            let entry = self
                .document
                .get_mut("teams")?
                .get_mut(self.entries.get(&holder)?)?;
            if let Some(array) = entry
                .as_table_like_mut()?
                .get_mut(list)
                .and_then(Item::as_array_mut)
            {
                let stays = |address: &str| {
                    self.names
                        .users
                        .find(address)
                        .is_none_or(|user| !roles.contains_key(&user))
                };
                lists::edit(array, stays, new);
            }
        }
        Some(())
    }

    /// Another user whose address differs only in letter case stays.
    fn remove_person(&mut self, address: &str) {
        let users = &self.names.users;
        let leaver = users.find(address);
        let is_theirs = |written: &str| match users.find(written) {
            Some(user) => Some(user) == leaver,
            None => written.eq_ignore_ascii_case(address),
        };
        keep_people(&mut self.document, |written| !is_theirs(written));
    }

    /// Takes out the people, teams, places and roles that the account no longer has.
    fn drop_unknown_names(&mut self) {
        let names = &self.names;
        keep_people(&mut self.document, |address| {
            names.users.find(address).is_some()
        });
        let known: BTreeSet<_> = self.entries.values().map(String::as_str).collect();
        if let Some(teams) = self
            .document
            .get_mut("teams")
            .and_then(Item::as_table_like_mut)
        {
            remove_keys(teams, |name, _| !known.contains(name));
        }
        let is_unknown = |role: &Item, tier| {
            role.as_str()
                .is_some_and(|role| !role.is_empty() && names.role(role, tier).is_err())
        };
        for section in ["teams", "users"] {
            for entry in entries_in(&mut self.document, section).filter_map(Item::as_table_like_mut)
            {
                remove_keys(entry, |key, role| {
                    key == "account_role" && is_unknown(role, Tier::Account)
                });
                for (tier, key) in PLACE_KEYS {
                    let is_unwanted = |place: &str, role: &Item| {
                        names.places(tier).find(place).is_none() || is_unknown(role, tier)
                    };
                    if let Some(roles) = entry.get_mut(key).and_then(Item::as_table_like_mut) {
                        remove_keys(roles, is_unwanted);
                    }
                }
            }
        }
    }

    fn finish(mut self, source: &str) -> String {
        for section in ["teams", "users"] {
            for entry in entries_in(&mut self.document, section).filter_map(Item::as_table_mut) {
                if self.exclusive {
                    entry.retain(|key, item| key == "description" || !is_empty(item));
                }
                tidy(entry);
            }
            if let Some(entries) = self.document.get_mut(section).and_then(Item::as_table_mut) {
                entries.retain(|_, entry| section == "teams" || !is_empty(entry));
                entries.sort_values();
            }
        }
        text::with_line_endings_of(source, self.document.to_string())
    }
}

fn keep_people(document: &mut DocumentMut, keep: impl Fn(&str) -> bool) {
    for entry in entries_in(document, "teams").filter_map(Item::as_table_like_mut) {
        for list in LISTS {
            if let Some(array) = entry.get_mut(list).and_then(Item::as_array_mut) {
                lists::edit(array, &keep, Vec::new());
            }
        }
    }
    if let Some(users) = document.get_mut("users").and_then(Item::as_table_like_mut) {
        remove_keys(users, |address, _| !keep(address));
    }
}

fn is_empty(item: &Item) -> bool {
    item.as_str() == Some("")
        || item.as_array().is_some_and(Array::is_empty)
        || item.as_table_like().is_some_and(TableLike::is_empty)
}

/// Puts an entry's keys in their usual order, and its places in the alphabet's.
fn tidy(entry: &mut Table) {
    let rank = |key: &str| TEAM_KEYS.iter().position(|usual| *usual == key);
    entry.sort_values_by(|a, _, b, _| rank(a.get()).cmp(&rank(b.get())));
    for (mut key, item) in entry.iter_mut() {
        let Some(roles) = item.as_inline_table_mut() else {
            continue;
        };
        let is_new = roles.decor().prefix().is_none();
        if roles.to_string().contains('\n') {
            continue;
        }
        roles.sort_values();
        roles.fmt();
        if is_new && roles.to_string().len() > WIDEST_INLINE_TABLE {
            *item = Item::Table(std::mem::take(roles).into_table());
            key.fmt();
        }
    }
}
