//! What a real account's API does where nothing is documented, as counts, statuses and field names.
//! No value that could be a name, an id or a secret gets into it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::Value;

use super::{Client, Failure};
use crate::account::{Account, DestinationId, Key, Scope, User};

const LISTS: [&str; 7] = [
    "users",
    "users/api-keys",
    "teams",
    "roles",
    "connections",
    "system-keys",
    "external-logging",
];

/// In seconds since 1970.
const YEAR_2100: i64 = 4_102_444_800;

/// A question, and what this account shows.
pub type Observation = (String, String);

/// Only reads: about a dozen requests.
pub async fn survey(client: &Client, account: &Account) -> Vec<Observation> {
    let mut observations = vec![observe_caller(account), observe_quota(client)];
    observations.push(observe_object(client, "account/info").await);
    for route in LISTS {
        observations.push(observe_list(client, route).await);
    }
    observations.push(observe_object(client, "external-logging/account").await);
    if let Some(key) = account.keys.values().min_by_key(|key| key.expires_at) {
        observations.push(observe_system_key(client, key).await);
    }
    if let Some((user, destination)) = access_only_through_team(account) {
        observations.push(observe_team_member(client, user, &destination).await);
    }
    if let Some(lake) = account.managed_lakes().next() {
        observations.push(observe_lake(client, &lake.id).await);
    }
    observations.push(observe_role_names(account));
    observations
}

fn observe_caller(account: &Account) -> Observation {
    let whose = if account.caller_is_admin() {
        "an administrator's own"
    } else {
        "not an administrator's own"
    };
    ("key".into(), whose.into())
}

fn observe_quota(client: &Client) -> Observation {
    let headers = match client.quota() {
        Some(quota) => format!("a limit of {}", quota.limit),
        None => "absent".into(),
    };
    ("quota headers".into(), headers)
}

async fn observe_object(client: &Client, route: &str) -> Observation {
    let path = route.split('/').collect_vec();
    let reply = client.get(&path).await;
    let answer = describe_reply(reply, |object| shape(&[object]));
    (format!("GET /{route}"), answer)
}

async fn observe_list(client: &Client, route: &str) -> Observation {
    let path = route.split('/').collect_vec();
    let reply = client.list(&path).await;
    let answer = describe_reply(reply, |items| shape(&items));
    (format!("GET /{route}"), answer)
}

async fn observe_system_key(client: &Client, key: &Key) -> Observation {
    let which = match key.expires_at {
        Some(_) => "that expires",
        None => "that never expires",
    };
    let reply = client.get(&["system-keys", key.id.as_str()]).await;
    let answer = describe_reply(reply, |key| shape(&[key]));
    (format!("GET /system-keys/ID, for one {which}"), answer)
}

/// Someone who has neither an account role nor a direct grant on a destination that they can reach.
fn access_only_through_team(account: &Account) -> Option<(&User, DestinationId)> {
    for user in account.users.values() {
        if user.grants.contains_key(&Scope::Account) {
            continue;
        }
        for path in account.paths(&user.grants) {
            if path.team.is_some()
                && !user.grants.contains_key(&path.scope)
                && let Scope::Destination(id) = path.scope
            {
                return Some((user, id));
            }
        }
    }
    None
}

async fn observe_team_member(client: &Client, user: &User, id: &DestinationId) -> Observation {
    let reply = client.list(&["groups", id.as_str(), "users"]).await;
    let answer = describe_reply(reply, |listed: Vec<Value>| {
        match listed.iter().find(|item| item["id"] == user.id.as_str()) {
            Some(item) => format!("is listed, with a role that is {}", kind(&item["role"])),
            None => "is not listed".into(),
        }
    });
    let question = "GET /groups/ID/users: someone who comes through a team";
    (question.into(), answer)
}

async fn observe_lake(client: &Client, id: &DestinationId) -> Observation {
    let reply = client.get(&["destinations", id.as_str()]).await;
    let answer = describe_reply(reply, |lake: Value| {
        let config = lake["config"].clone();
        let settings = config.as_object().into_iter().flatten();
        let catalogs = settings
            .filter(|(name, _)| name.starts_with("polaris"))
            .map(|(_, catalog)| catalog.clone())
            .collect_vec();
        format!("{}. Catalog: {}", shape(&[config]), shape(&catalogs))
    });
    let question = "GET /destinations/ID, a managed lake's config";
    (question.into(), answer)
}

fn observe_role_names(account: &Account) -> Observation {
    let roles = &account.roles;
    let (standard, others): (Vec<_>, Vec<_>) = account
        .holders()
        .flat_map(|(_, grants)| grants.values())
        .unique()
        .partition(|role| roles.standard(role).is_some());
    let not_custom = others
        .iter()
        .filter(|role| roles.listed(role).is_none_or(|listed| !listed.custom))
        .count();
    let answer = format!(
        "{}; {} others, of which {not_custom} are not listed as custom",
        standard.iter().sorted().join(", "),
        others.len()
    );
    ("role names in use".into(), answer)
}

/// Fivetran's own message is left out of a failure, as it may name something.
fn describe_reply<T>(reply: Result<T, Failure>, describe: impl FnOnce(T) -> String) -> String {
    match reply {
        Ok(value) => describe(value),
        Err(Failure::Answered { status, .. }) => format!("status {status}"),
        Err(_) => "no usable reply".into(),
    }
}

/// How one field turns up among some objects.
#[derive(Default)]
struct FieldUse {
    /// How many of the objects have it.
    count: usize,
    kinds: BTreeSet<&'static str>,
}

/// "3 read: id text; role null or text (in 2)".
fn shape(items: &[Value]) -> String {
    let mut fields: BTreeMap<&str, FieldUse> = BTreeMap::new();
    for (name, value) in items.iter().filter_map(Value::as_object).flatten() {
        let field = fields.entry(name).or_default();
        field.count += 1;
        field.kinds.insert(kind(value));
    }
    let mut descriptions = Vec::new();
    for (name, field) in fields {
        let mut description = format!("{name} {}", field.kinds.iter().join(" or "));
        if field.count < items.len() {
            description += &format!(" (in {})", field.count);
        }
        descriptions.push(description);
    }
    format!("{} read: {}", items.len(), descriptions.join("; "))
}

/// What kind of value it is, and never the value.
fn kind(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "flag",
        Value::Number(_) => "number",
        Value::Array(_) => "list",
        Value::Object(_) => "object",
        Value::String(text) if text.is_empty() => "empty",
        Value::String(text) if text.chars().all(|c| c == '*') => "masked",
        Value::String(text) => match text.parse::<Timestamp>() {
            Ok(time) if time.as_second() > YEAR_2100 => "time after 2100",
            Ok(_) => "time",
            Err(_) => "text",
        },
    }
}
