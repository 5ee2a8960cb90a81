//! The pieces in which an account is read. Loading, re-reading before a write and reading back all use these.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use super::{Client, Failure, wire};
use crate::account::{
    Account, Connection, ConnectionId, Destination, DestinationId, Grants, Holder, Key, KeyId,
    Roles, Schema, Scope, Source, Team, TeamId, Tier, User, UserId,
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Identity,
    Users,
    Teams,
    Destinations,
    Connections,
    Roles,
    Keys,
    Webhooks,
    LogServices,
    PersonalKeys,
    User(UserId),
    Team(TeamId),
    Members(TeamId),
    /// Who may hold a direct grant on a destination.
    Candidates(DestinationId),
    DestinationGrants(Holder),
    ConnectionGrants(Holder),
    Key(KeyId),
    Connection(ConnectionId),
    Settings(DestinationId),
    Schema(ConnectionId),
}

/// Puts what was read into the account, and names any further parts that this makes necessary.
pub type Patch = Box<dyn FnOnce(&mut Account) -> Vec<Part> + Send>;

fn patch(apply: impl FnOnce(&mut Account) + Send + 'static) -> Patch {
    Box::new(|account| {
        apply(account);
        Vec::new()
    })
}

pub fn holder_path(holder: &Holder) -> [&str; 2] {
    match holder {
        Holder::User(id) => ["users", id.as_str()],
        Holder::Team(id) => ["teams", id.as_str()],
    }
}

/// `None` for something that no longer exists.
fn unless_gone<T>(read: Result<T, Failure>) -> Result<Option<T>, Failure> {
    read.map(Some).or_else(|failure| {
        if failure.is_gone() {
            Ok(None)
        } else {
            Err(failure)
        }
    })
}

/// A list tells only the account role, so the grants read elsewhere are carried over.
fn carry(old: Option<Grants>, new: &mut Grants) {
    new.extend(
        old.into_iter()
            .flatten()
            .filter(|(scope, _)| *scope != Scope::Account),
    );
}

fn put_user(account: &mut Account, mut user: User) {
    let old = account.users.remove(&user.id);
    user.has_api_key = user
        .has_api_key
        .or(old.as_ref().and_then(|old| old.has_api_key));
    user.service_account |= old.as_ref().is_some_and(|old| old.service_account);
    carry(old.map(|old| old.grants), &mut user.grants);
    account.users.insert(user.id.clone(), user);
}

fn put_team(account: &mut Account, mut team: Team) {
    carry(
        account.teams.remove(&team.id).map(|old| old.grants),
        &mut team.grants,
    );
    account.teams.insert(team.id.clone(), team);
}

fn put_connection(account: &mut Account, mut connection: Connection) {
    if let Some(old) = account.connections.remove(&connection.id) {
        (connection.account_level, connection.schema) =
            (connection.account_level.or(old.account_level), old.schema);
    }
    account
        .connections
        .insert(connection.id.clone(), connection);
}

fn forget(account: &mut Account, holder: &Holder) {
    match holder {
        Holder::User(id) => drop(account.users.remove(id)),
        Holder::Team(id) => {
            account.teams.remove(id);
            account
                .users
                .values_mut()
                .for_each(|user| drop(user.grants.remove(&Scope::Team(id.clone()))));
        }
    }
}

impl Part {
    /// What is unknown if this part cannot be read.
    pub fn source(&self) -> Source {
        match self {
            Self::Identity => Source::Identity,
            Self::Users | Self::User(_) => Source::Users,
            Self::Teams | Self::Team(_) => Source::Teams,
            Self::Destinations => Source::Destinations,
            Self::Connections => Source::Connections,
            Self::Roles => Source::Roles,
            Self::Keys | Self::Key(_) => Source::Keys,
            Self::Webhooks => Source::Webhooks,
            Self::LogServices => Source::LogServices,
            Self::PersonalKeys => Source::PersonalKeys,
            Self::Members(_) => Source::Members,
            Self::Candidates(_) | Self::DestinationGrants(_) => Source::DestinationGrants,
            Self::ConnectionGrants(_) => Source::ConnectionGrants,
            Self::Connection(_) => Source::Platform,
            Self::Settings(_) => Source::Settings,
            Self::Schema(_) => Source::Schemas,
        }
    }

    pub(super) async fn read(self, client: &Client) -> Result<Patch, Failure> {
        Ok(match self {
            Self::Identity => {
                let info: wire::Info = client.get(&["account", "info"]).await?;
                patch(|account| {
                    (account.caller, account.name, account.id) = (
                        info.caller(),
                        info.account_name.unwrap_or(info.account_id.to_string()),
                        info.account_id,
                    )
                })
            }
            Self::Users => {
                let users: Vec<wire::User> = client.list(&["users"]).await?;
                patch(|account| {
                    let listed: HashSet<_> = users.iter().map(|user| user.id.clone()).collect();
                    account.users.retain(|id, _| listed.contains(id));
                    users
                        .into_iter()
                        .for_each(|user| put_user(account, user.into()));
                })
            }
            Self::User(id) => {
                match unless_gone(client.get::<wire::User>(&["users", id.as_str()]).await)? {
                    Some(user) => patch(|account| put_user(account, user.into())),
                    None => patch(|account| forget(account, &Holder::User(id))),
                }
            }
            Self::Teams => {
                let teams = client
                    .list::<wire::Team>(&["teams"])
                    .await?
                    .into_iter()
                    .map(Team::from)
                    .collect_vec();
                patch(|account| {
                    let listed: HashSet<_> = teams.iter().map(|team| &team.id).collect();
                    let gone = account
                        .teams
                        .keys()
                        .filter(|id| !listed.contains(id))
                        .cloned()
                        .collect_vec();
                    gone.into_iter()
                        .for_each(|id| forget(account, &Holder::Team(id)));
                    teams.into_iter().for_each(|team| put_team(account, team));
                })
            }
            Self::Team(id) => {
                match unless_gone(client.get::<wire::Team>(&["teams", id.as_str()]).await)? {
                    Some(team) => patch(|account| put_team(account, team.into())),
                    None => patch(|account| forget(account, &Holder::Team(id))),
                }
            }
            Self::Members(team) => {
                match unless_gone(client.list(&["teams", team.as_str(), "users"]).await)? {
                    Some(listed) => Box::new(move |account| members(account, &team, listed)),
                    None => patch(|account| forget(account, &Holder::Team(team))),
                }
            }
            Self::Destinations => {
                let (groups, destinations) =
                    tokio::join!(client.list(&["groups"]), client.list(&["destinations"]));
                let (groups, destinations) = (groups?, destinations?);
                Box::new(|account| places(account, groups, destinations))
            }
            Self::Settings(id) => {
                let found = unless_gone(
                    client
                        .get::<wire::Destination>(&["destinations", id.as_str()])
                        .await,
                )?;
                patch(move |account| {
                    let Some(found) = found else { return };
                    account
                        .destinations
                        .entry(found.group_id.unwrap_or(id))
                        .and_modify(|destination| {
                            destination.site = found.config.site();
                            destination.lake = destination
                                .service
                                .as_deref()
                                .and_then(|service| found.config.lake.of(service));
                        });
                })
            }
            Self::Candidates(id) => match client
                .list::<wire::User>(&["groups", id.as_str(), "users"])
                .await
            {
                Ok(users) => {
                    let listed = users
                        .into_iter()
                        .filter(|user| user.role.as_ref().is_some_and(|role| !role.is_empty()));
                    let listed = listed
                        .map(|user| Part::DestinationGrants(Holder::User(user.id)))
                        .collect_vec();
                    Box::new(|_| listed)
                }
                Err(failure) if failure.is_general() => return Err(failure),
                // It was only a shortcut.
                Err(_) => Box::new(|account| {
                    account
                        .users
                        .keys()
                        .map(|id| Part::DestinationGrants(Holder::User(id.clone())))
                        .collect()
                }),
            },
            Self::DestinationGrants(holder) => grants(client, holder, Tier::Destination).await?,
            Self::ConnectionGrants(holder) => grants(client, holder, Tier::Connection).await?,
            Self::Connections => {
                let connections = client
                    .list::<wire::Connection>(&["connections"])
                    .await?
                    .into_iter()
                    .map(Connection::from)
                    .collect_vec();
                Box::new(|account| {
                    let listed: HashSet<_> = connections
                        .iter()
                        .map(|connection| &connection.id)
                        .collect();
                    account.connections.retain(|id, _| listed.contains(id));
                    connections
                        .into_iter()
                        .for_each(|connection| put_connection(account, connection));
                    let unclear = account.connections.values().filter(|connection| {
                        connection.is_platform() && connection.account_level.is_none()
                    });
                    unclear
                        .map(|connection| Part::Connection(connection.id.clone()))
                        .collect()
                })
            }
            Self::Connection(id) => {
                match unless_gone(
                    client
                        .get::<wire::Connection>(&["connections", id.as_str()])
                        .await,
                )?
                .map(Connection::from)
                {
                    Some(found) => patch(move |account| {
                        put_connection(
                            account,
                            Connection {
                                account_level: found.account_level.or(Some(false)),
                                ..found
                            },
                        )
                    }),
                    None => patch(move |account| drop(account.connections.remove(&id))),
                }
            }
            Self::Schema(id) => {
                let schema = unless_gone(
                    client
                        .get::<wire::Schemas>(&["connections", id.as_str(), "schemas"])
                        .await,
                )?
                .map(Schema::from);
                patch(|account| {
                    drop(account.connections.entry(id).and_modify(|connection| {
                        connection.schema = Some(schema.unwrap_or_default())
                    }))
                })
            }
            Self::Roles => {
                let roles: Vec<wire::ListedRole> = client.list(&["roles"]).await?;
                patch(|account| {
                    account.roles = Roles::new(roles.into_iter().map(Into::into).collect())
                })
            }
            Self::Keys => {
                let keys = client
                    .list::<wire::Key>(&["system-keys"])
                    .await?
                    .into_iter()
                    .map(Key::from)
                    .collect_vec();
                Box::new(|account| system_keys(account, keys))
            }
            Self::Key(id) => match client.get::<wire::Key>(&["system-keys", id.as_str()]).await {
                Ok(key) => patch(|account| drop(account.keys.insert(id, key.into()))),
                // Which code a missing key gets is not documented, so the list decides.
                Err(failure) if failure.status() == Some(404) => {
                    Box::pin(Self::Keys.read(client)).await?
                }
                Err(failure) => return Err(failure),
            },
            Self::PersonalKeys => {
                let keys: Vec<wire::PersonalKey> = client.list(&["users", "api-keys"]).await?;
                patch(|account| {
                    account
                        .users
                        .values_mut()
                        .for_each(|user| user.has_api_key = user.has_api_key.or(Some(false)));
                    for key in keys {
                        let Some(user) = account.users.get_mut(&key.user_id) else {
                            continue;
                        };
                        user.has_api_key = user
                            .has_api_key
                            .max(Some(key.key_status.as_deref() != Some("EXPIRED")));
                        user.service_account |= key.user_type.as_deref() == Some("SERVICE_ACCOUNT");
                    }
                })
            }
            Self::Webhooks => {
                let hooks: Vec<wire::Webhook> = client.list(&["webhooks"]).await?;
                patch(|account| {
                    account.webhooks = hooks
                        .into_iter()
                        .map(crate::account::Webhook::from)
                        .unique_by(|hook| hook.id.clone())
                        .collect()
                })
            }
            Self::LogServices => {
                let (listed, whole) = tokio::join!(
                    client.list::<wire::LogService>(&["external-logging"]),
                    client.get::<wire::LogService>(&["external-logging", "account"])
                );
                let whole = whole.map(Some).or_else(|failure| {
                    if failure.status() == Some(404) {
                        Ok(None)
                    } else {
                        Err(failure)
                    }
                })?;
                let services = listed?
                    .into_iter()
                    .map(|log| log.covering(false))
                    .chain(whole.map(|log| log.covering(true)))
                    .collect();
                patch(|account| account.log_services = services)
            }
        })
    }
}

async fn grants(client: &Client, holder: Holder, tier: Tier) -> Result<Patch, Failure> {
    let [kind, id] = holder_path(&holder);
    let list = if tier == Tier::Destination {
        "groups"
    } else {
        "connections"
    };
    let listed = unless_gone(client.list::<wire::Membership>(&[kind, id, list]).await)?;
    Ok(patch(move |account| {
        let Some(listed) = listed else {
            return forget(account, &holder);
        };
        if let (Holder::User(id), Tier::Destination) = (&holder, tier) {
            account.presumed_grantless.remove(id);
        }
        let Some(grants) = account.grants_mut(&holder) else {
            return;
        };
        grants.retain(|scope, _| scope.tier() != tier);
        for membership in listed {
            let scope = if tier == Tier::Destination {
                Scope::Destination((&membership.id).into())
            } else {
                Scope::Connection((&membership.id).into())
            };
            grants.extend(membership.role().map(|role| (scope, role)));
        }
    }))
}

fn members(account: &mut Account, team: &TeamId, listed: Vec<wire::Member>) -> Vec<Part> {
    let scope = Scope::Team(team.clone());
    account
        .users
        .values_mut()
        .for_each(|user| drop(user.grants.remove(&scope)));
    let mut more = Vec::new();
    for member in listed {
        let id = &member.user_id;
        // Someone who was added after the user list was read still counts.
        let user = account.users.entry(id.clone()).or_insert_with(|| {
            let holder = Holder::User(id.clone());
            more.extend([
                Part::User(id.clone()),
                Part::DestinationGrants(holder.clone()),
                Part::ConnectionGrants(holder),
            ]);
            User {
                id: id.clone(),
                email: id.to_string(),
                ..User::default()
            }
        });
        user.grants.insert(scope.clone(), member.role());
    }
    more
}

fn places(
    account: &mut Account,
    groups: Vec<wire::Group>,
    destinations: Vec<wire::Destination>,
) -> Vec<Part> {
    let settings = destinations
        .iter()
        .map(|found| Part::Settings(found.id.clone()))
        .collect();
    let services: BTreeMap<_, _> = destinations
        .into_iter()
        .map(|found| {
            (
                found.group_id.unwrap_or(found.id),
                found.service.unwrap_or_default(),
            )
        })
        .collect();
    let destination = |wire::Group {
                           id,
                           name,
                           created_at,
                       }| {
        (
            id.clone(),
            Destination {
                name: name.unwrap_or_else(|| id.to_string()),
                service: services.get(&id).cloned(),
                id,
                created_at,
                ..Destination::default()
            },
        )
    };
    account.destinations = groups.into_iter().map(destination).collect();
    settings
}

/// The list may leave out permissions and last use. They are then read by id, unless the key is unchanged.
fn system_keys(account: &mut Account, listed: Vec<Key>) -> Vec<Part> {
    let mut known = std::mem::take(&mut account.keys);
    let mut more = Vec::new();
    for mut key in listed {
        match known
            .remove(&key.id)
            .filter(|old| old.updated_at == key.updated_at)
        {
            Some(old) => {
                (key.rules, key.last_used_at) = (
                    key.rules.or(old.rules),
                    key.last_used_at.or(old.last_used_at),
                )
            }
            None if key.rules.is_none() || key.last_used_at.is_none() => {
                more.push(Part::Key(key.id.clone()))
            }
            None => {}
        }
        account.keys.insert(key.id.clone(), key);
    }
    more
}
