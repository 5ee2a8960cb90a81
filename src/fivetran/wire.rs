//! Fivetran's JSON, and its translation into the account's types. Almost any field may be null or absent.
//! Secrets that a reply carries have no field here, so they are dropped unread.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de::Error};
use serde_json::{Value, json};

use crate::account::{
    self as domain, AccountId, Caller, ConnectionId, DestinationId, KeyId, Permit, Role, Scope,
    TeamId, Tier, UserId,
};

/// A time that cannot be read is an error: taken as "never", it would make an active person look dormant.
fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    let text = Option::<String>::deserialize(deserializer)?.filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(D::Error::custom))
        .transpose()
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::<T>::deserialize(deserializer)?.unwrap_or_default())
}

fn present<T: for<'a> From<&'a str>>(text: Option<String>) -> Option<T> {
    text.filter(|text| !text.is_empty())
        .map(|text| text.as_str().into())
}

fn account_role(role: Option<String>) -> domain::Grants {
    present(role)
        .map(|role| (Scope::Account, role))
        .into_iter()
        .collect()
}

#[derive(Deserialize)]
pub struct Info {
    pub account_id: AccountId,
    pub account_name: Option<String>,
    user_id: Option<String>,
    system_key_id: Option<String>,
}

impl Info {
    pub fn caller(&self) -> Caller {
        present(self.system_key_id.clone())
            .map(Caller::Key)
            .or(present(self.user_id.clone()).map(Caller::User))
            .unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct User {
    pub id: UserId,
    email: Option<String>,
    given_name: Option<String>,
    family_name: Option<String>,
    pub role: Option<String>,
    invited: Option<bool>,
    active: Option<bool>,
    user_type: Option<String>,
    has_api_key: Option<bool>,
    #[serde(default, deserialize_with = "time")]
    logged_in_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
}

impl From<User> for domain::User {
    fn from(user: User) -> Self {
        Self {
            email: present(user.email).unwrap_or_else(|| user.id.to_string()),
            id: user.id,
            given_name: user.given_name.unwrap_or_default(),
            family_name: user.family_name.unwrap_or_default(),
            invited: user.invited == Some(true),
            suspended: user.active == Some(false),
            service_account: user.user_type.as_deref() == Some("SERVICE_ACCOUNT"),
            has_api_key: user.has_api_key,
            created_at: user.created_at,
            logged_in_at: user.logged_in_at,
            grants: account_role(user.role),
        }
    }
}

#[derive(Deserialize)]
pub struct PersonalKey {
    pub user_id: UserId,
    pub user_type: Option<String>,
    pub key_status: Option<String>,
}

#[derive(Deserialize)]
pub struct Team {
    id: TeamId,
    name: Option<String>,
    description: Option<String>,
    role: Option<String>,
}

impl From<Team> for domain::Team {
    fn from(
        Team {
            id,
            name,
            description,
            role,
        }: Team,
    ) -> Self {
        Self {
            name: present(name).unwrap_or_else(|| id.to_string()),
            id,
            description: description.unwrap_or_default(),
            grants: account_role(role),
        }
    }
}

/// An item of a user's or a team's list of destinations or connections.
#[derive(Deserialize)]
pub struct Membership {
    pub id: String,
    role: Option<String>,
}

impl Membership {
    pub fn role(self) -> Option<Role> {
        present(self.role)
    }
}

#[derive(Deserialize)]
pub struct Member {
    pub user_id: UserId,
    role: Option<String>,
}

impl Member {
    pub fn role(&self) -> Role {
        present(self.role.clone()).unwrap_or(domain::TEAM_MEMBER.into())
    }
}

#[derive(Deserialize)]
pub struct Group {
    pub id: DestinationId,
    pub name: Option<String>,
    #[serde(default, deserialize_with = "time")]
    pub created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub struct Destination {
    pub id: DestinationId,
    pub group_id: Option<DestinationId>,
    pub service: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub config: Config,
}

/// The few settings that say where data lands. Their types vary by service.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    host: Value,
    server_host_name: Value,
    port: Value,
    database: Value,
    project_id: Value,
    catalog: Value,
    default_virtual_warehouse: Value,
    http_path: Value,
    data_set_location: Value,
    #[serde(flatten)]
    pub lake: super::wire_lake::LakeConfig,
}

/// The first of some settings that holds text.
pub fn setting(values: &[&Value]) -> Option<String> {
    values
        .iter()
        .find_map(|value| value.as_str().filter(|text| !text.is_empty()))
        .map(Into::into)
}

impl Config {
    pub fn site(&self) -> domain::Site {
        domain::Site {
            host: setting(&[&self.host, &self.server_host_name]),
            port: self.port.to_string().trim_matches('"').parse().ok(),
            database: setting(&[&self.database, &self.project_id, &self.catalog]),
            compute: setting(&[&self.default_virtual_warehouse, &self.http_path]),
            location: setting(&[&self.data_set_location]),
        }
    }
}

#[derive(Deserialize)]
pub struct Connection {
    id: ConnectionId,
    group_id: DestinationId,
    schema: Option<String>,
    service: Option<String>,
    paused: Option<bool>,
    connected_by: Option<String>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    succeeded_at: Option<Timestamp>,
    status: Option<Status>,
    config: Option<PlatformConfig>,
}

#[derive(Deserialize)]
struct Status {
    setup_state: Option<String>,
}

#[derive(Deserialize)]
struct PlatformConfig {
    #[serde(default)]
    is_account_level_connector: Value,
}

impl From<Connection> for domain::Connection {
    fn from(wire: Connection) -> Self {
        let flag = wire
            .config
            .map(|config| config.is_account_level_connector)
            .filter(|flag| !flag.is_null());
        Self {
            name: present(wire.schema).unwrap_or_else(|| wire.id.to_string()),
            id: wire.id,
            destination: wire.group_id,
            service: wire.service.unwrap_or_default(),
            paused: wire.paused == Some(true),
            broken: wire
                .status
                .and_then(|status| status.setup_state)
                .is_some_and(|state| state.eq_ignore_ascii_case("broken")),
            created_by: present(wire.connected_by),
            created_at: wire.created_at,
            succeeded_at: wire.succeeded_at,
            account_level: flag.map(|flag| flag == true || flag == "true"),
            schema: None,
        }
    }
}

#[derive(Deserialize)]
pub struct Schemas {
    schema_change_handling: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    schemas: BTreeMap<String, Node>,
}

/// A schema or one of its tables.
#[derive(Deserialize)]
struct Node {
    name_in_destination: Option<String>,
    enabled: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    tables: BTreeMap<String, Node>,
    #[serde(default)]
    enabled_patch_settings: Value,
}

impl From<Schemas> for domain::Schema {
    fn from(wire: Schemas) -> Self {
        let landed = |name: &String, node: &Node| {
            node.name_in_destination
                .clone()
                .unwrap_or_else(|| name.clone())
        };
        let tables = wire.schemas.iter().flat_map(|(schema, parent)| {
            parent
                .tables
                .iter()
                .map(move |(name, table)| domain::Table {
                    schema: schema.clone(),
                    name: name.clone(),
                    lands_in: (landed(schema, parent), landed(name, table)),
                    enabled: parent.enabled != Some(false) && table.enabled != Some(false),
                    fixed: parent.enabled == Some(false)
                        || table.enabled_patch_settings["allowed"] == false,
                })
        });
        Self {
            tables: tables.collect(),
            on_change: wire.schema_change_handling,
        }
    }
}

#[derive(Deserialize)]
pub struct ListedRole {
    name: Role,
    description: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    scope: Vec<String>,
    is_custom: Option<bool>,
    is_deprecated: Option<bool>,
}

impl From<ListedRole> for domain::ListedRole {
    fn from(role: ListedRole) -> Self {
        let tier = |scope: &String| match scope.as_str() {
            "ACCOUNT" => Some(Tier::Account),
            "DESTINATION" => Some(Tier::Destination),
            "CONNECTOR" | "CONNECTION" => Some(Tier::Connection),
            "TEAM" => Some(Tier::Team),
            _ => None,
        };
        let (custom, deprecated) = (
            role.is_custom == Some(true),
            role.is_deprecated == Some(true),
        );
        Self {
            tiers: role.scope.iter().filter_map(tier).collect(),
            name: role.name,
            description: role.description.unwrap_or_default(),
            custom,
            deprecated,
        }
    }
}

#[derive(Deserialize)]
pub struct Key {
    id: KeyId,
    name: Option<String>,
    permissions: Option<Vec<Permission>>,
    #[serde(default, deserialize_with = "time")]
    created_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    updated_at: Option<Timestamp>,
    #[serde(default, deserialize_with = "time")]
    last_used_at: Option<Timestamp>,
    expired_at: Option<String>,
}

#[derive(Deserialize)]
struct Permission {
    resource_type: String,
    access_level: Permit,
    #[serde(default, deserialize_with = "or_default")]
    resource_filter: Filter,
}

#[derive(Default, Deserialize)]
struct Filter {
    #[serde(default, deserialize_with = "or_default")]
    ids: BTreeSet<String>,
    #[serde(default, deserialize_with = "or_default")]
    group_ids: BTreeSet<DestinationId>,
}

impl From<Key> for domain::Key {
    fn from(key: Key) -> Self {
        let rule = |wire: Permission| domain::Rule {
            resource: wire.resource_type,
            permit: wire.access_level,
            ids: wire.resource_filter.ids,
            destinations: wire.resource_filter.group_ids,
        };
        // "Never" may be spelled as a far-off time, even one beyond the calendar. No real expiry is years away.
        let near = |deadline: &Timestamp| crate::text::days(Timestamp::now(), *deadline) < 5 * 365;
        Self {
            name: present(key.name).unwrap_or_else(|| key.id.to_string()),
            id: key.id,
            rules: key
                .permissions
                .map(|permissions| permissions.into_iter().map(rule).collect()),
            created_at: key.created_at,
            updated_at: key.updated_at,
            expires_at: key
                .expired_at
                .and_then(|text| text.parse().ok())
                .filter(near),
            last_used_at: key.last_used_at,
        }
    }
}

/// Rules as a request carries them.
pub fn permissions(rules: &[domain::Rule]) -> Value {
    let permission = |rule: &domain::Rule| {
        let mut permission = json!({"resource_type": rule.resource, "access_level": rule.permit});
        if !rule.ids.is_empty() {
            permission["resource_filter"]["ids"] = json!(rule.ids);
        }
        if !rule.destinations.is_empty() {
            permission["resource_filter"]["group_ids"] = json!(rule.destinations);
        }
        permission
    };
    rules.iter().map(permission).collect()
}

#[derive(Deserialize)]
pub struct Webhook {
    id: String,
    url: Option<String>,
    created_by: Option<String>,
}

impl From<Webhook> for domain::Webhook {
    fn from(hook: Webhook) -> Self {
        let host = hook
            .url
            .and_then(|url| Some(reqwest::Url::parse(&url).ok()?.host_str()?.to_owned()));
        Self {
            id: hook.id,
            host: host.unwrap_or("an unknown host".into()),
            created_by: present(hook.created_by),
        }
    }
}

#[derive(Deserialize)]
pub struct LogService {
    id: Option<DestinationId>,
    service: Option<String>,
    enabled: Option<bool>,
}

impl LogService {
    pub fn covering(self, whole_account: bool) -> domain::LogService {
        let destination = (!whole_account).then(|| self.id.unwrap_or_default());
        domain::LogService {
            destination,
            service: self.service.unwrap_or_default(),
            enabled: self.enabled != Some(false),
        }
    }
}
