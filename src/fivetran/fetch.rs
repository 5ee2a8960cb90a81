//! The requests that read each part. Many run at once, so none touches the account: each returns a
//! patch for it.

use super::failure::Missing;
use super::{Client, Failure, Part, merge, wire};
use crate::account::{
    Account, ConnectionId, DestinationId, Grants, Holder, KeyId, List, Schema, Scope, TeamId,
    UserId,
};

/// Puts what was read into the account, and names any further parts that this makes necessary.
pub type Patch = Box<dyn FnOnce(&mut Account) -> Vec<Part> + Send>;

pub async fn part(client: &Client, part: Part) -> Result<Patch, Failure> {
    match part {
        Part::Identity => {
            let info = client.get(&["account", "info"]).await?;
            Ok(patch(|account| merge::identity(account, info)))
        }
        Part::Users => users(client).await,
        Part::Teams => teams(client).await,
        Part::Connections => connections(client).await,
        Part::Roles => {
            let roles = client.list(&["roles"]).await?;
            Ok(patch(|account| merge::roles(account, roles)))
        }
        Part::Webhooks => {
            let webhooks = client.list(&["webhooks"]).await?;
            Ok(patch(|account| merge::webhooks(account, webhooks)))
        }
        Part::PersonalKeys => {
            let keys = client.list(&["users", "api-keys"]).await?;
            Ok(patch(|account| merge::personal_keys(account, keys)))
        }
        Part::Destinations => destinations(client).await,
        Part::Keys => system_keys(client).await,
        Part::LogServices => log_services(client).await,
        Part::User(id) => user(client, id).await,
        Part::Team(id) => team(client, id).await,
        Part::Members(id) => members(client, id).await,
        Part::Candidates(id) => candidates(client, id).await,
        Part::DestinationGrants(holder) => destination_grants(client, holder).await,
        Part::ConnectionGrants(holder) => connection_grants(client, holder).await,
        Part::Key(id) => system_key(client, id).await,
        Part::Connection(id) => connection(client, id).await,
        Part::Settings(id) => settings(client, id).await,
        Part::Schema(id) => schema(client, id).await,
    }
}

/// A patch that makes no further part necessary.
fn patch(apply: impl FnOnce(&mut Account) + Send + 'static) -> Patch {
    Box::new(|account| {
        apply(account);
        Vec::new()
    })
}

/// The patch for a user or team that no longer exists.
fn gone(holder: Holder) -> Patch {
    patch(move |account| merge::forget(account, &holder))
}

/// `None` if Fivetran says that the thing of this kind does not exist.
fn unless_gone<T>(reply: Result<T, Failure>, kind: Missing) -> Result<Option<T>, Failure> {
    match reply {
        Ok(value) => Ok(Some(value)),
        Err(failure) if failure.proves_absent(kind) => Ok(None),
        Err(failure) => Err(failure),
    }
}

async fn users(client: &Client) -> Result<Patch, Failure> {
    let users = client.list(&["users"]).await?;
    Ok(patch(|account| merge::users(account, users)))
}

async fn teams(client: &Client) -> Result<Patch, Failure> {
    let teams = client.list(&["teams"]).await?;
    Ok(patch(|account| merge::teams(account, teams)))
}

async fn connections(client: &Client) -> Result<Patch, Failure> {
    let connections = client.list(&["connections"]).await?;
    Ok(Box::new(|account| merge::connections(account, connections)))
}

async fn user(client: &Client, id: UserId) -> Result<Patch, Failure> {
    match client.get::<wire::User>(&["users", id.as_str()]).await {
        Ok(user) => Ok(Box::new(|account| merge::user_by_id(account, user.into()))),
        Err(failure) if failure.proves_absent(Missing::User) => Ok(gone(Holder::User(id))),
        // Any other 404 proves nothing, so the list decides.
        Err(failure) if failure.status() == Some(404) => users(client).await,
        Err(failure) => Err(failure),
    }
}

async fn team(client: &Client, id: TeamId) -> Result<Patch, Failure> {
    match client.get::<wire::Team>(&["teams", id.as_str()]).await {
        Ok(team) => Ok(patch(|account| merge::team(account, team.into()))),
        Err(failure) if failure.proves_absent(Missing::Team) => Ok(gone(Holder::Team(id))),
        Err(failure) if failure.status() == Some(404) => teams(client).await,
        Err(failure) => Err(failure),
    }
}

async fn members(client: &Client, team: TeamId) -> Result<Patch, Failure> {
    let reply = client.list(&["teams", team.as_str(), "users"]).await;
    let Some(members) = unless_gone(reply, Missing::Team)? else {
        return Ok(gone(Holder::Team(team)));
    };
    Ok(Box::new(|account| merge::members(account, team, members)))
}

async fn candidates(client: &Client, id: DestinationId) -> Result<Patch, Failure> {
    let path = ["groups", id.as_str(), "users"];
    match client.list::<wire::User>(&path).await {
        Ok(users) => Ok(Box::new(|account| merge::candidates(account, id, users))),
        Err(failure) if failure.is_general() => Err(failure),
        Err(_) => Ok(patch(|account| merge::candidates_unknown(account, id))),
    }
}

async fn destination_grants(client: &Client, holder: Holder) -> Result<Patch, Failure> {
    let [kind, id] = wire::holder_path(&holder);
    let reply = client.list(&[kind, id, "groups"]).await;
    let Some(memberships) = unless_gone(reply, Missing::of(&holder))? else {
        return Ok(gone(holder));
    };
    let times: Vec<_> = memberships
        .iter()
        .map(|it: &wire::Membership| (Scope::Destination(it.id.as_str().into()), it.created_at()))
        .collect();
    let grants = to_grants(memberships, |id| Scope::Destination(id.into()));
    Ok(patch(move |account| {
        merge::destination_grants(account, &holder, grants);
        for (scope, time) in times {
            account.set_granted_at(&holder, &scope, time);
        }
    }))
}

async fn connection_grants(client: &Client, holder: Holder) -> Result<Patch, Failure> {
    let [kind, id] = wire::holder_path(&holder);
    let reply = client.list(&[kind, id, "connections"]).await;
    let Some(memberships) = unless_gone(reply, Missing::of(&holder))? else {
        return Ok(gone(holder));
    };
    let grants = to_grants(memberships, |id| Scope::Connection(id.into()));
    Ok(patch(move |account| {
        merge::connection_grants(account, &holder, grants);
    }))
}

fn to_grants(memberships: Vec<wire::Membership>, scope_of: fn(&str) -> Scope) -> Grants {
    let mut grants = Grants::new();
    for membership in memberships {
        if let Some(role) = membership.role() {
            grants.insert(scope_of(&membership.id), role);
        }
    }
    grants
}

async fn destinations(client: &Client) -> Result<Patch, Failure> {
    let (groups_reply, destinations_reply) =
        tokio::join!(client.list(&["groups"]), client.list(&["destinations"]));
    let groups = groups_reply?;
    let destinations = destinations_reply?;
    Ok(patch(|account| {
        merge::destinations(account, groups, destinations);
    }))
}

async fn settings(client: &Client, id: DestinationId) -> Result<Patch, Failure> {
    match client.get(&["destinations", id.as_str()]).await {
        Ok(settings) => Ok(patch(|account| merge::settings(account, id, settings))),
        // It was deleted after it was listed. That erases nothing, so any 404 will do.
        Err(failure) if failure.status() == Some(404) => Ok(patch(|account| {
            account.unread.lists.remove(&List::Settings(id));
        })),
        Err(failure) => Err(failure),
    }
}

async fn connection(client: &Client, id: ConnectionId) -> Result<Patch, Failure> {
    match client.get(&["connections", id.as_str()]).await {
        Ok(connection) => Ok(patch(|account| merge::connection(account, connection))),
        // Which code a missing connection gets is not documented, so the list decides.
        Err(failure) if failure.status() == Some(404) => connections(client).await,
        Err(failure) => Err(failure),
    }
}

async fn schema(client: &Client, id: ConnectionId) -> Result<Patch, Failure> {
    let path = ["connections", id.as_str(), "schemas"];
    let schema = match client.get::<wire::Schemas>(&path).await {
        Ok(schemas) => schemas.into(),
        Err(failure) if failure.proves_absent(Missing::SchemaConfig) => Schema::default(),
        Err(failure) if failure.status() == Some(404) => {
            return unless_listed(client, &id, failure).await;
        }
        Err(failure) => return Err(failure),
    };
    Ok(patch(move |account| {
        if let Some(connection) = account.connections.get_mut(&id) {
            connection.schema = Some(schema);
        }
    }))
}

/// The list of connections, if it shows that this one is gone. Otherwise the failure stands.
async fn unless_listed(
    client: &Client,
    id: &ConnectionId,
    failure: Failure,
) -> Result<Patch, Failure> {
    let listed: Vec<wire::Connection> = client.list(&["connections"]).await?;
    if listed.iter().any(|connection| connection.id == *id) {
        return Err(failure);
    }
    Ok(Box::new(|account| merge::connections(account, listed)))
}

async fn system_keys(client: &Client) -> Result<Patch, Failure> {
    let keys = client.list(&["system-keys"]).await?;
    Ok(Box::new(|account| merge::system_keys(account, keys)))
}

async fn system_key(client: &Client, id: KeyId) -> Result<Patch, Failure> {
    match client.get::<wire::Key>(&["system-keys", id.as_str()]).await {
        Ok(key) => Ok(patch(|account| {
            account.keys.insert(id, key.into());
        })),
        // Which code a missing key gets is not documented, so the list decides.
        Err(failure) if failure.status() == Some(404) => system_keys(client).await,
        Err(failure) => Err(failure),
    }
}

async fn log_services(client: &Client) -> Result<Patch, Failure> {
    let (list_reply, account_reply) = tokio::join!(
        client.list::<wire::LogService>(&["external-logging"]),
        client.get::<wire::LogService>(&["external-logging", "account"])
    );
    let account_wide = match account_reply {
        Ok(service) => Some(service.for_account()),
        Err(failure) if failure.status() == Some(404) => None,
        Err(failure) => return Err(failure),
    };
    let services = list_reply?
        .into_iter()
        .map(wire::LogService::for_destination)
        .chain(account_wide)
        .collect();
    Ok(patch(|account| account.log_services = services))
}
