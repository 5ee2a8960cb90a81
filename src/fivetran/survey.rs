//! What a real account's API does where nothing is documented, as counts, statuses and field names. No value that
//! could be a name, an id or a secret gets into it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::Value;

use super::{Client, Failure};
use crate::account::{Account, Scope};

/// A question, and what this account shows.
pub type Observation = (String, String);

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
        Value::String(text) => match text.parse::<jiff::Timestamp>() {
            Ok(time) if time.as_second() > 4_102_444_800 => "time after 2100",
            Ok(_) => "time",
            Err(_) => "text",
        },
    }
}

/// "3 read: id text; role null or text (2 of 3)".
fn shape(items: &[Value]) -> String {
    let mut fields: BTreeMap<&str, (usize, BTreeSet<&str>)> = BTreeMap::new();
    for (name, value) in items.iter().filter_map(Value::as_object).flatten() {
        let (count, kinds) = fields.entry(name).or_default();
        *count += 1;
        kinds.insert(kind(value));
    }
    let field = |(name, (count, kinds)): (&&str, &(usize, BTreeSet<&str>))| {
        format!(
            "{name} {}{}",
            kinds.iter().join(" or "),
            if *count < items.len() {
                format!(" (in {count})")
            } else {
                String::new()
            }
        )
    };
    format!(
        "{} read: {}",
        items.len(),
        fields.iter().map(field).join("; ")
    )
}

/// Fivetran's own message is left out, as it may name something.
fn answer(read: Result<String, Failure>) -> String {
    read.unwrap_or_else(|failure| {
        failure.status().map_or("no usable reply".into(), |status| {
            format!("status {status}")
        })
    })
}

/// Only reads: about a dozen requests.
pub async fn survey(client: &Client, account: &Account) -> Vec<Observation> {
    let caller = if account.caller_is_admin() {
        "an administrator's own"
    } else {
        "not an administrator's own"
    };
    let mut found = vec![
        ("key".into(), caller.into()),
        (
            "quota headers".into(),
            client.quota().map_or("absent".into(), |quota| {
                format!("a limit of {}", quota.limit)
            }),
        ),
        (
            "GET /account/info".into(),
            answer(
                client
                    .get(&["account", "info"])
                    .await
                    .map(|info| shape(&[info])),
            ),
        ),
    ];
    for route in [
        "users",
        "users/api-keys",
        "teams",
        "roles",
        "connections",
        "system-keys",
        "external-logging",
    ] {
        found.push((
            format!("GET /{route}"),
            answer(
                client
                    .list(&route.split('/').collect_vec())
                    .await
                    .map(|items| shape(&items)),
            ),
        ));
    }
    found.push((
        "GET /external-logging/account".into(),
        answer(
            client
                .get(&["external-logging", "account"])
                .await
                .map(|log| shape(&[log])),
        ),
    ));
    if let Some(key) = account.keys.values().min_by_key(|key| key.expires_at) {
        let which = if key.expires_at.is_none() {
            "that never expires"
        } else {
            "that expires"
        };
        found.push((
            format!("GET /system-keys/ID, for one {which}"),
            answer(
                client
                    .get(&["system-keys", key.id.as_str()])
                    .await
                    .map(|key| shape(&[key])),
            ),
        ));
    }
    let through_team = account
        .users
        .values()
        .filter(|user| !user.grants.contains_key(&Scope::Account))
        .find_map(|user| {
            let mut places = account
                .paths(&user.grants)
                .filter(|path| path.team.is_some() && !user.grants.contains_key(&path.scope));
            places.find_map(|path| {
                if let Scope::Destination(id) = path.scope {
                    Some((user, id))
                } else {
                    None
                }
            })
        });
    if let Some((user, id)) = through_team {
        let listed = client
            .list::<Value>(&["groups", id.as_str(), "users"])
            .await;
        let own = listed.map(|users| {
            users
                .iter()
                .find(|found| found["id"] == user.id.as_str())
                .map(|found| format!("is listed, with a role that is {}", kind(&found["role"])))
        });
        found.push((
            "GET /groups/ID/users: someone who comes through a team".into(),
            answer(own.map(|own| own.unwrap_or("is not listed".into()))),
        ));
    }
    if let Some(lake) = account.managed_lakes().next() {
        let read = client
            .get::<Value>(&["destinations", lake.id.as_str()])
            .await
            .map(|found| {
                let catalog = found["config"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(name, _)| name.starts_with("polaris"))
                    .map(|(_, inner)| inner.clone());
                format!(
                    "{}. Catalog: {}",
                    shape(&[found["config"].clone()]),
                    shape(&catalog.collect_vec())
                )
            });
        found.push((
            "GET /destinations/ID, a managed lake's config".into(),
            answer(read),
        ));
    }
    let held = account
        .holders()
        .flat_map(|(_, grants)| grants.values())
        .unique()
        .collect_vec();
    let (standard, other): (Vec<_>, Vec<_>) = held
        .into_iter()
        .partition(|role| account.roles.standard(role).is_some());
    let unlisted = other
        .iter()
        .filter(|role| {
            !account
                .roles
                .listed(role)
                .is_some_and(|listed| listed.custom)
        })
        .count();
    found.push((
        "role names in use".into(),
        format!(
            "{}; {} others, of which {unlisted} are not listed as custom",
            standard.iter().sorted().join(", "),
            other.len()
        ),
    ));
    found
}
