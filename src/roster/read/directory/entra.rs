//! Microsoft Entra ID, through Microsoft Graph.

use std::collections::HashSet;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::api::{Api, Failure, Page, Scheme, unless_deleted};
use super::settings::Directory;
use super::{People, addresses, api, day, required};
use crate::error::Result;
use crate::http::Reply;
use crate::roster::{RosterRow, Status};
use crate::text;

const GRAPH: &str = "https://graph.microsoft.com";
const LOGIN: &str = "https://login.microsoftonline.com";
const PAGE_SIZE: (&str, &str) = ("$top", "999");
/// `accountEnabled` and `proxyAddresses` come only if they are asked for.
const USER_FIELDS: &str =
    "id,mail,userPrincipalName,proxyAddresses,accountEnabled,jobTitle,deletedDateTime";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    id: String,
    mail: Option<String>,
    user_principal_name: Option<String>,
    proxy_addresses: Option<Vec<String>>,
    account_enabled: Option<bool>,
    job_title: Option<String>,
    deleted_date_time: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    id: String,
    display_name: Option<String>,
}

#[derive(Deserialize)]
struct Member {
    id: String,
    #[serde(rename = "@odata.type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Assignment {
    principal_id: Option<String>,
    principal_type: Option<String>,
}

impl User {
    /// `SMTP:` marks the primary address and `smtp:` an alias.
    fn proxies(&self, prefix: &str) -> Vec<String> {
        let all = self.proxy_addresses.iter().flatten();
        all.filter_map(|proxy| proxy.strip_prefix(prefix))
            .map(String::from)
            .collect()
    }

    fn entry(&self) -> RosterRow {
        // A deleted user's login has their id in front of it.
        let id = if self.deleted_date_time.is_some() {
            self.id.replace('-', "")
        } else {
            String::new()
        };
        let login = self
            .user_principal_name
            .as_ref()
            .map(|name| name.strip_prefix(&id).unwrap_or(name).to_owned());
        let primary = self.proxies("SMTP:");
        RosterRow {
            addresses: addresses(self.mail.iter().chain(&login).chain(&primary)),
            aliases: addresses(&self.proxies("smtp:")),
            status: match self.account_enabled {
                Some(true) => Status::Here,
                Some(false) => Status::Gone("disabled".into()),
                None => Status::Unclear("Entra does not say whether the account is enabled".into()),
            },
            status_since: day(self.deleted_date_time.as_ref()),
            job: self.job_title.clone(),
            ..RosterRow::default()
        }
    }
}

fn page(_: &Url, mut reply: Reply) -> Page {
    let next = reply.body()["@odata.nextLink"].as_str().map(String::from);
    (
        reply
            .json
            .get_or_insert_default()
            .get_mut("value")
            .map(std::mem::take)
            .unwrap_or_default(),
        next,
    )
}

/// A list whose page token has expired is begun again, once.
async fn list<T: DeserializeOwned>(
    graph: &Api,
    segments: &[&str],
    fields: &str,
) -> Result<Vec<T>, Failure> {
    let url = api::url(&graph.base, segments, &[PAGE_SIZE, ("$select", fields)])?;
    match graph.list(url.clone(), page).await {
        Err(Failure {
            reply: Some((_, body)),
            ..
        }) if body["error"]["code"] == "Directory_ExpiredPageToken" => graph.list(url, page).await,
        other => other,
    }
}

async fn sign_in(settings: &Directory, secret: &SecretString) -> Result<Api> {
    let base = api::base_url(settings.url.as_deref().unwrap_or(GRAPH), "/v1.0")?;
    let Some(client_id) = &settings.client_id else {
        return Api::new(base, Scheme::Bearer, secret.clone());
    };
    // A secret for another Graph must not go to the global cloud's login.
    let login = match (
        &settings.login_url,
        base.origin().ascii_serialization() == GRAPH,
    ) {
        (None, true) => LOGIN,
        (given, _) => required(given, "--login-url, since --url is not the global cloud's")?,
    };
    let tenant = required(&settings.tenant, "--tenant")?;
    let token_url = api::url(
        &api::base_url(login, "")?,
        &[tenant, "oauth2", "v2.0", "token"],
        &[],
    )?;
    let form = [
        ("grant_type", "client_credentials"),
        ("client_id", client_id),
        ("client_secret", secret.expose_secret()),
        (
            "scope",
            &format!("{}/.default", base.origin().ascii_serialization()),
        ),
    ];
    let token = api::exchange(&token_url, &form).await?;
    Api::new(base, Scheme::Bearer, token)
}

pub(super) async fn read(
    settings: &Directory,
    secret: &SecretString,
    people: &mut People,
) -> Result<()> {
    let graph = sign_in(settings, secret).await?;
    for user in list::<User>(&graph, &["users"], USER_FIELDS).await? {
        people.add(user.id.clone(), user.entry());
    }
    people.ensure_some("Check that User.Read.All has an administrator's consent.")?;
    for user in list::<User>(
        &graph,
        &["directory", "deletedItems", "microsoft.graph.user"],
        USER_FIELDS,
    )
    .await?
    {
        people.add(
            user.id.clone(),
            RosterRow {
                status: Status::Gone("deleted".into()),
                ..user.entry()
            },
        );
    }
    for group in list::<Group>(&graph, &["groups"], "id,displayName").await? {
        let Some(name) = group.display_name.filter(|name| people.wants_group(name)) else {
            continue;
        };
        let members = direct_members(&graph, &group.id).await?;
        let nested = members
            .iter()
            .flatten()
            .filter(|member| member.kind.as_deref() == Some("#microsoft.graph.group"))
            .count();
        if nested > 0 {
            people.warnings.push(format!(
                "the group {name} holds {}, whose members Entra \
                 neither provisions nor lets sign in",
                text::count(nested, "other group")
            ));
        }
        people.add_group(
            &name,
            members.map(|members| members.into_iter().map(|member| member.id).collect()),
        );
    }
    if let Some(app) = &settings.app
        && let Some(ids) = assigned(&graph, app).await?
    {
        people.set_assigned(&ids)?;
    }
    Ok(())
}

async fn direct_members(graph: &Api, group: &str) -> Result<Option<Vec<Member>>> {
    unless_deleted(list(graph, &["groups", group, "members"], "id").await)
}

/// `None` if the application lets in people who are not assigned to it.
async fn assigned(graph: &Api, app: &str) -> Result<Option<HashSet<String>>> {
    let url = api::url(
        &graph.base,
        &["servicePrincipals", app],
        &[("$select", "appRoleAssignmentRequired")],
    )?;
    if graph.get(&url).await?.body()["appRoleAssignmentRequired"] != true {
        return Ok(None);
    }
    let mut ids = HashSet::new();
    let path = ["servicePrincipals", app, "appRoleAssignedTo"];
    for assignment in list::<Assignment>(graph, &path, "principalId,principalType").await? {
        let Some(id) = assignment.principal_id else {
            continue;
        };
        if assignment.principal_type.as_deref() == Some("Group") {
            ids.extend(
                direct_members(graph, &id)
                    .await?
                    .into_iter()
                    .flatten()
                    .map(|member| member.id),
            );
        } else {
            ids.insert(id);
        }
    }
    Ok(Some(ids))
}
