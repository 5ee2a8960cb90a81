//! Google Workspace's Directory API.

use std::collections::HashSet;

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, Page, Scheme, unless_deleted};
use super::settings::Directory;
use super::{People, addresses, api, day, required, signing};
use crate::error::{Error, Result};
use crate::http;
use crate::http::Reply;
use crate::roster::{RosterRow, Status};

const API: &str = "https://admin.googleapis.com";
const QUOTA_PROJECT_VARIABLE: &str = "GOOGLE_CLOUD_QUOTA_PROJECT";
const SCOPES: [&str; 2] = [
    "https://www.googleapis.com/auth/admin.directory.user.readonly",
    "https://www.googleapis.com/auth/admin.directory.group.readonly",
];
/// `domain` would miss the customer's other domains.
const EVERYONE: (&str, &str) = ("customer", "my_customer");

#[derive(Deserialize)]
struct KeyFile {
    client_email: String,
    private_key: String,
    token_uri: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct User {
    id: String,
    primary_email: Option<String>,
    aliases: Vec<String>,
    non_editable_aliases: Vec<String>,
    suspended: bool,
    suspension_reason: Option<String>,
    suspension_time: Option<String>,
    archived: bool,
    archival_time: Option<String>,
    deletion_time: Option<String>,
}

#[derive(Deserialize)]
struct Group {
    id: String,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Member {
    id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl User {
    fn entry(&self) -> RosterRow {
        let status = match &self.suspension_reason {
            _ if self.archived => Status::Gone("archived".into()),
            // Google itself suspends people too.
            Some(reason) if self.suspended => Status::Gone(format!("suspended: {reason}")),
            None if self.suspended => Status::Gone("suspended".into()),
            _ => Status::Here,
        };
        let times = [
            &self.deletion_time,
            &self.archival_time,
            &self.suspension_time,
        ];
        RosterRow {
            addresses: addresses(&self.primary_email),
            aliases: addresses(self.aliases.iter().chain(&self.non_editable_aliases)),
            status,
            status_since: times
                .into_iter()
                .filter_map(|time| day(time.as_ref()))
                .min(),
            ..RosterRow::default()
        }
    }
}

/// The list is in a field named as the route ends, which an empty list lacks.
fn page(url: &Url, reply: Reply) -> Page {
    let Some(fields) = reply.body().as_object() else {
        return (reply.json.unwrap_or_default(), None);
    };
    let name = url.path().rsplit('/').next().unwrap_or_default();
    let token = fields
        .get("nextPageToken")
        .and_then(|token| token.as_str())
        .filter(|token| !token.is_empty());
    let next = token.map(|token| {
        let mut next = url.clone();
        let others = url.query_pairs().filter(|(name, _)| name != "pageToken");
        next.query_pairs_mut()
            .clear()
            .extend_pairs(others)
            .append_pair("pageToken", token);
        next.to_string()
    });
    (fields.get(name).cloned().unwrap_or(json!([])), next)
}

async fn token(settings: &Directory, secret: &SecretString) -> Result<SecretString> {
    if !secret.expose_secret().starts_with('{') {
        return Ok(secret.clone());
    }
    let key: KeyFile = serde_json::from_str(secret.expose_secret())
        .map_err(|_| Error::input("the credential is not a service account's JSON key"))?;
    let token_url = http::secure_url(&key.token_uri, "the key's token_uri")?;
    let claims = json!({
        "iss": key.client_email,
        "sub": required(&settings.admin, "--admin, the administrator to read as")?,
        "scope": SCOPES.join(" "),
        "aud": key.token_uri,
    });
    let form = [
        ("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"),
        (
            "assertion",
            &signing::assertion(claims, &key.private_key, None)?,
        ),
    ];
    api::exchange(&token_url, &form).await
}

pub(super) async fn read(
    settings: &Directory,
    secret: &SecretString,
    people: &mut People,
) -> Result<()> {
    let base = api::base_url(
        settings.url.as_deref().unwrap_or(API),
        "/admin/directory/v1",
    )?;
    // A person's token, as gcloud gives, is refused unless a project is named for its quota.
    let scheme = match std::env::var(QUOTA_PROJECT_VARIABLE) {
        Ok(project) if !project.trim().is_empty() => {
            Scheme::BearerForProject(project.trim().into())
        }
        _ => Scheme::Bearer,
    };
    let google = Api::new(base, scheme, token(settings, secret).await?)?;

    let users = api::url(&google.base, &["users"], &[EVERYONE, ("maxResults", "500")])?;
    let mut deleted = users.clone();
    deleted.query_pairs_mut().append_pair("showDeleted", "true");
    for user in google.list::<User>(users, page).await? {
        people.add(user.id.clone(), user.entry());
    }
    people.ensure_some("Check that the administrator may read users.")?;
    for user in google.list::<User>(deleted, page).await? {
        people.add(
            user.id.clone(),
            RosterRow {
                status: Status::Gone("deleted".into()),
                ..user.entry()
            },
        );
    }

    let groups = api::url(
        &google.base,
        &["groups"],
        &[EVERYONE, ("maxResults", "200")],
    )?;
    for group in google.list::<Group>(groups, page).await? {
        if let Some(name) = group.name.filter(|name| people.wants_group(name)) {
            let ids = members(&google, group.id, people).await?;
            people.add_group(&name, ids);
        }
    }
    Ok(())
}

/// With the members of groups inside it, since Google's own flattening has lost people.
async fn members(google: &Api, group: String, people: &mut People) -> Result<Option<Vec<String>>> {
    let mut ids = Vec::new();
    let mut seen = HashSet::from([group.clone()]);
    let mut to_read = vec![group.clone()];
    while let Some(next) = to_read.pop() {
        let url = api::url(
            &google.base,
            &["groups", &next, "members"],
            &[("maxResults", "200")],
        )?;
        let members = match google.list::<Member>(url, page).await {
            Err(failure) if next != group && failure.is_forbidden() => {
                people.warnings.push(format!(
                    "the members of the inner group {next} were \
                 not read: it may be another organisation's"
                ));
                continue;
            }
            other => unless_deleted(other)?,
        };
        if members.is_none() && next == group {
            return Ok(None);
        }
        for member in members.into_iter().flatten() {
            match member.kind.as_deref() {
                Some("GROUP") => to_read.extend(member.id.filter(|id| seen.insert(id.clone()))),
                Some("CUSTOMER") => ids.extend(people.positions.keys().cloned()),
                _ => ids.extend(member.id),
            }
        }
    }
    Ok(Some(ids))
}
