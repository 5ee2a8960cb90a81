//! Putting a reply into the account, without losing what other replies have told. A function that
//! returns parts asks for those to be read as well.

use std::collections::{BTreeMap, HashSet};
use std::mem;

use itertools::Itertools;

use super::{Part, wire};
use crate::account::{
    Account, Candidate, Connection, Destination, DestinationId, Grants, Holder, Key, List, Roles,
    Scope, Team, TeamId, Tier, User, Webhook,
};

pub fn identity(account: &mut Account, info: wire::Info) {
    account.caller = info.caller();
    account.name = info.account_name.unwrap_or(info.account_id.to_string());
    account.id = info.account_id;
}

pub fn users(account: &mut Account, listed: Vec<wire::User>) {
    let ids: HashSet<_> = listed.iter().map(|user| &user.id).collect();
    let gone = account.users.keys().filter(|id| !ids.contains(id));
    for id in gone.cloned().collect_vec() {
        forget(account, &Holder::User(id));
    }
    for item in listed {
        user(account, item.into());
    }
}

pub fn user(account: &mut Account, mut user: User) {
    if let Some(old) = account.users.remove(&user.id) {
        user.has_api_key = user.has_api_key.or(old.has_api_key);
        user.service_account |= old.service_account;
        carry_over(old.grants, &mut user.grants);
    } else {
        let lists = List::roles_of(Holder::User(user.id.clone()));
        account.unread.lists.extend(lists);
    }
    account.users.insert(user.id.clone(), user);
}

/// Someone whom the list of users missed has grants that nothing has asked for yet.
pub fn user_by_id(account: &mut Account, found: User) -> Vec<Part> {
    let holder = Holder::User(found.id.clone());
    let was_known = account.users.contains_key(&found.id);
    user(account, found);
    if was_known {
        return Vec::new();
    }
    Part::holdings(&holder)
}

/// A destination's users. Those with a role may hold a direct grant, and one who is not in the
/// account's own list is asked for by id.
pub fn candidates(account: &mut Account, id: DestinationId, listed: Vec<wire::User>) -> Vec<Part> {
    let follow_ups = Part::unlisted(listed.iter().map(|user| &user.id), account);
    let mut candidates = Vec::new();
    for user in listed {
        if let Some(role) = user.role() {
            candidates.push((user.id, Some(role)));
        }
    }
    put_candidates(account, id, candidates);
    follow_ups
}

/// The list was only a shortcut: without it, anyone may hold a role there.
pub fn candidates_unknown(account: &mut Account, id: DestinationId) {
    let everyone = account.users.keys().map(|user| (user.clone(), None));
    put_candidates(account, id, everyone.collect());
}

fn put_candidates(account: &mut Account, id: DestinationId, candidates: Vec<Candidate>) {
    account.unread.lists.remove(&List::Candidates(id.clone()));
    account.unread.candidates.insert(id, candidates);
}

pub fn teams(account: &mut Account, listed: Vec<wire::Team>) {
    let teams = listed.into_iter().map(Team::from).collect_vec();
    let ids: HashSet<_> = teams.iter().map(|team| &team.id).collect();
    let gone = account.teams.keys().filter(|id| !ids.contains(id));
    for id in gone.cloned().collect_vec() {
        forget(account, &Holder::Team(id));
    }
    for item in teams {
        team(account, item);
    }
}

pub fn team(account: &mut Account, mut team: Team) {
    if let Some(old) = account.teams.remove(&team.id) {
        carry_over(old.grants, &mut team.grants);
    } else {
        let unread = &mut account.unread.lists;
        unread.extend(List::roles_of(Holder::Team(team.id.clone())));
        unread.insert(List::Members(team.id.clone()));
    }
    account.teams.insert(team.id.clone(), team);
}

/// A user's or team's own record tells only the account role, so the other grants are kept.
fn carry_over(mut old: Grants, new: &mut Grants) {
    old.remove(&Scope::Account);
    new.extend(old);
}

/// Removes a user or team that no longer exists.
pub fn forget(account: &mut Account, holder: &Holder) {
    account.mark_read(&holder.into());
    match holder {
        Holder::User(id) => {
            account.users.remove(id);
        }
        Holder::Team(id) => {
            account.teams.remove(id);
            revoke_from_everyone(account, &Scope::Team(id.clone()));
        }
    }
}

fn revoke_from_everyone(account: &mut Account, scope: &Scope) {
    for user in account
        .users
        .those_mut(|user| user.grants.contains_key(scope))
    {
        user.grants.remove(scope);
    }
}

pub fn members(account: &mut Account, team: TeamId, listed: Vec<wire::Member>) -> Vec<Part> {
    account.unread.lists.remove(&List::Members(team.clone()));
    let scope = Scope::Team(team);
    revoke_from_everyone(account, &scope);
    let mut follow_ups = Vec::new();
    for member in listed {
        let id = &member.user_id;
        let holder = Holder::User(id.clone());
        // Someone who was added after the user list was read still counts.
        if !account.users.contains_key(id) {
            follow_ups.extend(Part::holdings(&holder));
            let user = User {
                id: id.clone(),
                email: id.to_string(),
                ..User::default()
            };
            account.users.insert(id.clone(), user);
        }
        account.set_role(&holder, &scope, Some(member.role()));
        account.set_granted_at(&holder, &scope, member.created_at());
    }
    follow_ups
}

pub fn destination_grants(account: &mut Account, holder: &Holder, grants: Grants) {
    if let Holder::User(id) = holder {
        account.presumed_grantless.remove(id);
    }
    account
        .unread
        .lists
        .remove(&List::DestinationRoles(holder.clone()));
    replace_grants(account, holder, Tier::Destination, grants);
}

pub fn connection_grants(account: &mut Account, holder: &Holder, grants: Grants) {
    account
        .unread
        .lists
        .remove(&List::ConnectionRoles(holder.clone()));
    replace_grants(account, holder, Tier::Connection, grants);
}

fn replace_grants(account: &mut Account, holder: &Holder, tier: Tier, new: Grants) {
    if let Some(grants) = account.grants_mut(holder) {
        grants.retain(|scope, _| scope.tier() != tier);
        grants.extend(new);
    }
}

pub fn roles(account: &mut Account, listed: Vec<wire::ListedRole>) {
    account.roles = Roles::new(listed.into_iter().map(Into::into).collect());
}

/// Fivetran keeps the name in a group, and the service in that group's destination.
pub fn destinations(
    account: &mut Account,
    groups: Vec<wire::Group>,
    destinations: Vec<wire::Destination>,
) {
    let mut services = BTreeMap::new();
    for destination in destinations {
        let group_id = destination.group_id.unwrap_or(destination.id);
        account
            .unread
            .lists
            .insert(List::Settings(group_id.clone()));
        services.insert(group_id, destination.service.unwrap_or_default());
    }
    account.destinations.clear();
    for group in groups {
        let destination = Destination {
            id: group.id.clone(),
            name: group.name.unwrap_or_else(|| group.id.to_string()),
            service: services.get(&group.id).cloned(),
            created_at: group.created_at,
            ..Destination::default()
        };
        account
            .unread
            .lists
            .insert(List::Candidates(group.id.clone()));
        account.destinations.insert(group.id, destination);
    }
}

pub fn settings(account: &mut Account, id: DestinationId, settings: wire::Destination) {
    account.unread.lists.remove(&List::Settings(id.clone()));
    let group_id = settings.group_id.unwrap_or(id);
    let Some(destination) = account.destinations.get_mut(&group_id) else {
        return;
    };
    let service = destination.service.as_deref();
    destination.lake = service.and_then(|service| settings.config.lake.to_lake(service));
    destination.site = settings.config.site();
}

/// The list may not say whether a Platform Connector is account-level. It is then read by id.
pub fn connections(account: &mut Account, listed: Vec<wire::Connection>) -> Vec<Part> {
    let connections = listed.into_iter().map(Connection::from).collect_vec();
    let ids: HashSet<_> = connections
        .iter()
        .map(|connection| &connection.id)
        .collect();
    account.connections.retain(|id, _| ids.contains(id));
    for connection in connections {
        put_connection(account, connection);
    }
    account
        .connections
        .values()
        .filter(|connection| connection.is_platform() && connection.account_level.is_none())
        .map(|connection| Part::Connection(connection.id.clone()))
        .collect()
}

/// A connection that was read by id, and is account-level only if it says so.
pub fn connection(account: &mut Account, reply: wire::Connection) {
    let mut connection = Connection::from(reply);
    connection.account_level.get_or_insert(false);
    put_connection(account, connection);
}

fn put_connection(account: &mut Account, mut connection: Connection) {
    if let Some(old) = account.connections.remove(&connection.id) {
        connection.account_level = connection.account_level.or(old.account_level);
        connection.schema = old.schema;
    }
    account
        .connections
        .insert(connection.id.clone(), connection);
}

/// The list may leave out permissions and last use. They are then read by id, unless the key is
/// unchanged.
pub fn system_keys(account: &mut Account, listed: Vec<wire::Key>) -> Vec<Part> {
    let mut known = mem::take(&mut account.keys);
    let mut follow_ups = Vec::new();
    for mut key in listed.into_iter().map(Key::from) {
        if let Some(old) = known.remove(&key.id)
            && old.updated_at == key.updated_at
        {
            key.rules = key.rules.or(old.rules);
            key.last_used_at = key.last_used_at.or(old.last_used_at);
        } else if key.rules.is_none() || key.last_used_at.is_none() {
            follow_ups.push(Part::Key(key.id.clone()));
        }
        account.keys.insert(key.id.clone(), key);
    }
    follow_ups
}

pub fn personal_keys(account: &mut Account, listed: Vec<wire::PersonalKey>) {
    for user in account.users.those_mut(|user| user.has_api_key.is_none()) {
        user.has_api_key = Some(false);
    }
    for key in listed {
        let Some(user) = account.users.get_mut(&key.user_id) else {
            continue;
        };
        if !key.is_expired() {
            user.has_api_key = Some(true);
        }
        user.service_account |= key.is_of_service_account();
    }
}

pub fn webhooks(account: &mut Account, listed: Vec<wire::Webhook>) {
    account.webhooks = listed
        .into_iter()
        .map(Webhook::from)
        .unique_by(|webhook| webhook.id.clone())
        .collect();
}
