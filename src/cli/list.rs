//! `list`: one kind of the account's objects, a row for each.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::connect::Context;
use super::output::Answer;
use crate::account::{Account, Connection, Key, Object, Role, Scope, Source, Team, User};
use crate::error::{Exit, Result};
use crate::facts::Facts;
use crate::text;

#[derive(clap::Args)]
pub struct Args {
    /// What to list
    #[arg(value_enum)]
    what: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Users,
    Teams,
    Destinations,
    Connections,
    Roles,
    Keys,
}

pub async fn run(context: &mut Context, args: Args) -> Result<Exit> {
    let loaded = context.load().await?;
    let facts = loaded.facts();
    let answer = match args.what {
        Kind::Users => users(facts),
        Kind::Teams => teams(facts.account),
        Kind::Destinations => destinations(facts),
        Kind::Connections => connections(facts),
        Kind::Roles => roles(facts.account),
        Kind::Keys => keys(facts),
    };
    answer.about(facts.account).print(context.format)
}

fn users(facts: Facts) -> Answer {
    let users = facts.account.users.values();
    let rows = users
        .sorted_by_key(|user| &user.email)
        .map(|user| user_row(facts, user));
    let columns = ["email", "name", "role", "teams", "last_login", "notes"];
    Answer::new(&columns, rows)
}

fn user_row(facts: Facts, user: &User) -> Value {
    let account = facts.account;
    let role = user.grants.get(&Scope::Account);
    let teams = user
        .teams()
        .map(|(id, _)| account.name_of(&Object::Team(id.clone())))
        .sorted();
    json!({
        "id": user.id,
        "email": user.email,
        "name": user.full_name(),
        "job": facts.policy.job_of(user),
        "role": role.map(|role| account.roles.name(role)),
        "admin": account.is_admin(user),
        "teams": teams.collect_vec(),
        "last_login": user.logged_in_at.map(text::day),
        "logged_in_at": user.logged_in_at,
        "created_at": user.created_at,
        "invited": user.invited,
        "suspended": user.suspended,
        "has_api_key": user.has_api_key,
        "notes": user.marks(),
    })
}

fn teams(account: &Account) -> Answer {
    let members_by_team = account.members_by_team();
    let mut rows = Vec::new();
    for team in account.teams.values().sorted_by_key(|team| &team.name) {
        let members = members_by_team.get(&team.id).map(Vec::as_slice);
        rows.push(team_row(account, team, members.unwrap_or_default()));
    }
    Answer::new(&["name", "size", "grants"], rows)
}

fn team_row(account: &Account, team: &Team, members: &[&User]) -> Value {
    let members_are_known = account.has(Source::Members) && account.has(Source::Users);
    let emails = members.iter().map(|user| &user.email).sorted();
    let role = team.grants.get(&Scope::Account);
    let grants = team
        .grants
        .iter()
        .map(|(scope, role)| grant_fields(account, scope, role));
    json!({
        "id": team.id,
        "name": team.name,
        "description": team.description,
        "role": role.map(|role| account.roles.name(role)),
        "size": members_are_known.then_some(members.len()),
        "members": members_are_known.then(|| emails.collect_vec()),
        "grants": grants.collect_vec(),
    })
}

fn grant_fields(account: &Account, scope: &Scope, role: &Role) -> Value {
    let role_name = account.roles.name(role);
    let scope_name = account.scope_name(scope);
    json!({
        "role": role_name,
        "scope": scope.tier(),
        "on": scope_name,
        "text": format!("{role_name} on {scope_name}"),
    })
}

fn destinations(facts: Facts) -> Answer {
    let account = facts.account;
    let policy = facts.policy;
    let access_counts = facts.access_counts();
    let destinations = account.destinations.values();
    let mut rows = Vec::new();
    for destination in destinations.sorted_by_key(|destination| &destination.name) {
        let id = &destination.id;
        let counts = access_counts.get(id).copied().unwrap_or_default();
        let note = policy.destination(destination).cloned().unwrap_or_default();
        rows.push(json!({
            "id": id,
            "name": destination.name,
            "service": destination.service,
            "environment": policy.label(account, id).to_string(),
            "connections": counts.connections,
            "people": counts.people,
            "can_change": counts.changers,
            "teams_can_change": counts.changing_teams,
            "blast_radius": counts.blast_radius(),
            "domain": note.domain,
            "cost_centre": note.cost_centre,
            "approval": note.approval(),
        }));
    }
    let columns = [
        "name",
        "id",
        "service",
        "environment",
        "connections",
        "people",
        "can_change",
        "approval",
    ];
    let layout = policy.layout(account);
    Answer::new(&columns, rows)
        .with("layout", layout.to_string())
        .footer([format!("Layout: {layout}.")])
}

fn connections(facts: Facts) -> Answer {
    let account = facts.account;
    let connections = account.connections.values().sorted_by_key(|connection| {
        let destination = account.destination_name(&connection.destination);
        (destination, &connection.name)
    });
    let rows = connections.map(|connection| connection_row(facts, connection));
    let columns = [
        "destination",
        "name",
        "service",
        "state",
        "created_by",
        "approval",
    ];
    Answer::new(&columns, rows)
}

fn connection_row(facts: Facts, connection: &Connection) -> Value {
    let account = facts.account;
    let note = facts.policy.connection(account, connection);
    json!({
        "id": connection.id,
        "name": connection.name,
        "service": connection.service,
        "state": connection.health(facts.now).to_string(),
        "paused": connection.paused,
        "destination": account.destination_name(&connection.destination),
        "destination_id": connection.destination,
        "created_by": account.creator(connection).to_string(),
        "created_at": connection.created_at,
        "approval": note.and_then(|note| note.approval()),
    })
}

fn roles(account: &Account) -> Answer {
    let grants_by_role = account.role_holders();
    let mut rows = Vec::new();
    for (role, tiers) in account.roles.all() {
        let grants = grants_by_role.get(role.as_str()).map(Vec::as_slice);
        let holders: BTreeSet<_> = grants
            .unwrap_or_default()
            .iter()
            .map(|(holder, _)| account.holder_name(holder))
            .collect();
        rows.push(json!({
            "name": role,
            "scope": tiers,
            "level": account.roles.level(&role),
            "custom": account.roles.standard(&role).is_none(),
            "held_by": holders.len(),
            "holders": holders,
            "allows": account.roles.allows(&role),
        }));
    }
    Answer::new(&["name", "scope", "level", "held_by", "allows"], rows)
}

fn keys(facts: Facts) -> Answer {
    let keys = facts.account.keys.values().sorted_by_key(|key| &key.name);
    let rows = keys.map(|key| key_row(facts, key));
    let columns = [
        "name",
        "system",
        "permissions",
        "last_used",
        "expires",
        "notes",
    ];
    let answer = Answer::new(&columns, rows);
    if facts.account.has(Source::Keys) {
        return answer;
    }
    answer.footer(["Unknown: the system keys could not be read."])
}

fn key_row(facts: Facts, key: &Key) -> Value {
    let note = facts.policy.key(key).cloned().unwrap_or_default();
    let permissions = key.rules.as_ref().map(|rules| {
        let described = rules.iter().map(|rule| rule.describe(facts.account));
        described.collect_vec()
    });
    json!({
        "id": key.id,
        "name": key.name,
        "system": note.system,
        "owner": note.owner,
        "stored_in": note.stored_in,
        "permissions": permissions,
        "last_used": match key.last_used_at {
            Some(then) => format!("{} d ago", text::days(then, facts.now).max(0)),
            None => "never".into(),
        },
        "expires": key.expiry(),
        "notes": key.marks(facts.now),
        "created_at": key.created_at,
        "last_used_at": key.last_used_at,
        "expires_at": key.expires_at,
    })
}
