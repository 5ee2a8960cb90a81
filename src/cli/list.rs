//! `list`.

use itertools::Itertools;
use serde_json::json;

use super::{Context, output::Answer};
use crate::{
    account::{Object, Scope, Source},
    checks::Facts,
    error::{Exit, Result},
};

#[derive(clap::Args)]
pub struct Args {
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
    let answer = match args.what {
        Kind::Users => users,
        Kind::Teams => teams,
        Kind::Destinations => destinations,
        Kind::Connections => connections,
        Kind::Roles => roles,
        Kind::Keys => keys,
    };
    answer(loaded.facts())
        .about(&loaded.account)
        .print(context.format)
}

fn users(
    Facts {
        account, policy, ..
    }: Facts,
) -> Answer {
    let rows = account.users.values().sorted_by_key(|user| &user.email).map(|user| {
        json!({
            "id": user.id, "email": user.email, "name": user.full_name(), "job": policy.job_of(user),
            "role": user.grants.get(&Scope::Account).map(|role| account.roles.name(role)), "admin": account.is_admin(user),
            "teams": user.teams().map(|(id, _)| account.name_of(&Object::Team(id.clone()))).sorted().collect_vec(),
            "last_login": user.logged_in_at.map(crate::text::day), "logged_in_at": user.logged_in_at, "created_at": user.created_at,
            "invited": user.invited, "suspended": user.suspended, "has_api_key": user.has_api_key, "notes": user.marks(),
        })
    });
    Answer::new(
        &["email", "name", "role", "teams", "last_login", "notes"],
        rows,
    )
}

fn teams(Facts { account, .. }: Facts) -> Answer {
    let (rosters, known) = (
        account.members_by_team(),
        account.has(Source::Members) && account.has(Source::Users),
    );
    let rows = account.teams.values().sorted_by_key(|team| &team.name).map(|team| {
        let members = rosters.get(&team.id).into_iter().flatten().map(|user| &user.email).sorted().collect_vec();
        let grants = team.grants.iter().map(|(scope, role)| {
            let (role, on) = (account.roles.name(role), account.scope_name(scope));
            json!({"role": role, "scope": scope.tier(), "on": on, "text": format!("{role} on {on}")})
        });
        let role = team.grants.get(&Scope::Account).map(|role| account.roles.name(role));
        json!({"id": team.id, "name": team.name, "description": team.description, "role": role, "size": known.then_some(members.len()), "members": known.then_some(members), "grants": grants.collect_vec()})
    });
    Answer::new(&["name", "size", "grants"], rows)
}

fn destinations(
    Facts {
        account, policy, ..
    }: Facts,
) -> Answer {
    let (census, layout) = (account.access_counts(), policy.layout(account));
    let rows = account.destinations.values().sorted_by_key(|destination| &destination.name).map(|destination| {
        let count = census.get(&destination.id).copied().unwrap_or_default();
        let note = policy.destination(destination).cloned().unwrap_or_default();
        json!({
            "id": destination.id, "name": destination.name, "service": destination.service, "environment": policy.label(account, &destination.id).to_string(),
            "connections": count.connections, "people": count.people, "can_change": count.changers, "teams_can_change": count.changing_teams, "blast_radius": count.blast_radius(),
            "domain": note.domain, "cost_centre": note.cost_centre, "approval": note.approval(),
        })
    });
    Answer::new(
        &[
            "name",
            "id",
            "service",
            "environment",
            "connections",
            "people",
            "can_change",
            "approval",
        ],
        rows,
    )
    .with("layout", layout.to_string())
    .footer([format!("Layout: {layout}.")])
}

fn connections(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
) -> Answer {
    let sorted = account.connections.values().sorted_by_key(|connection| {
        (
            account.destination_name(&connection.destination),
            &connection.name,
        )
    });
    let rows = sorted.map(|connection| {
        json!({
            "id": connection.id, "name": connection.name, "service": connection.service, "state": connection.health(now).to_string(), "paused": connection.paused,
            "destination": account.destination_name(&connection.destination), "destination_id": connection.destination,
            "created_by": account.creator(connection).to_string(), "created_at": connection.created_at,
            "approval": policy.connection(account, connection).and_then(|note| note.approval()),
        })
    });
    Answer::new(
        &[
            "destination",
            "name",
            "service",
            "state",
            "created_by",
            "approval",
        ],
        rows,
    )
}

fn roles(Facts { account, .. }: Facts) -> Answer {
    let held = account.role_holders();
    let rows = account.roles.all().into_iter().map(|(role, tiers)| {
        let holders = held.get(role.as_str()).into_iter().flatten().map(|(holder, _)| account.holder_name(holder)).sorted().dedup().collect_vec();
        json!({
            "name": role, "scope": tiers, "level": account.roles.level(&role), "custom": account.roles.standard(&role).is_none(),
            "held_by": holders.len(), "holders": holders, "allows": account.roles.allows(&role),
        })
    });
    Answer::new(&["name", "scope", "level", "held_by", "allows"], rows)
}

fn keys(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
) -> Answer {
    let rows = account.keys.values().sorted_by_key(|key| &key.name).map(|key| {
        let note = policy.key(key).cloned().unwrap_or_default();
        json!({
            "id": key.id, "name": key.name, "system": note.system, "owner": note.owner, "stored_in": note.stored_in,
            "permissions": key.rules.as_ref().map(|rules| rules.iter().map(|rule| rule.describe(account)).collect_vec()),
            "last_used": key.last_use(now), "expires": key.expiry(), "notes": key.marks(now),
            "created_at": key.created_at, "last_used_at": key.last_used_at, "expires_at": key.expires_at,
        })
    });
    let unknown =
        (!account.has(Source::Keys)).then_some("Unknown: the system keys could not be read.");
    Answer::new(
        &[
            "name",
            "system",
            "permissions",
            "last_used",
            "expires",
            "notes",
        ],
        rows,
    )
    .footer(unknown)
}
