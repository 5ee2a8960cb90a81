//! Okta's management API.

use reqwest::Url;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, Page, Scheme, unless_deleted};
use super::settings::Directory;
use super::signing::Prover;
use super::{People, addresses, api, day, required, signing};
use crate::error::{Error, Result};
use crate::http;
use crate::http::Reply;
use crate::roster::{RosterRow, Status};

const PAGE_SIZE: (&str, &str) = ("limit", "200");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct User {
    id: String,
    status: Option<String>,
    status_changed: Option<String>,
    profile: UserProfile,
}

#[derive(Deserialize)]
struct UserProfile {
    email: Option<String>,
    login: Option<String>,
    title: Option<String>,
}

#[derive(Deserialize)]
struct Group {
    id: String,
    profile: GroupProfile,
}

#[derive(Deserialize)]
struct GroupProfile {
    name: String,
}

/// Of a group, or of an application.
#[derive(Deserialize)]
struct Member {
    id: String,
    credentials: Option<AppLogin>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AppLogin {
    user_name: Option<String>,
}

impl User {
    fn entry(&self) -> RosterRow {
        let word = self.status.clone().unwrap_or_default();
        let status = match word.as_str() {
            "DEPROVISIONED" | "SUSPENDED" => Status::Gone(word.to_lowercase()),
            "ACTIVE" | "ACTIVATING" | "STAGED" | "PROVISIONED" | "RECOVERY"
            | "PASSWORD_EXPIRED" | "LOCKED_OUT" => Status::Here,
            _ => Status::Unclear(format!("the status \"{word}\" is not known")),
        };
        RosterRow {
            addresses: addresses(&self.profile.login),
            // Only a login is unique. A service account may have a leaver's address as its e-mail.
            aliases: addresses(&self.profile.email),
            status,
            status_since: day(self.status_changed.as_ref()),
            job: self.profile.title.clone(),
            ..RosterRow::default()
        }
    }
}

/// `Link` comes as two header lines, or as one with a comma.
fn page(_: &Url, reply: Reply) -> Page {
    let lines = reply
        .headers
        .get_all("link")
        .iter()
        .filter_map(|line| line.to_str().ok());
    let mut links = lines
        .flat_map(|line| line.split('<'))
        .filter_map(|link| link.split_once('>'));
    let next = links
        .find(|(_, parameters)| parameters.contains("next"))
        .map(|(address, _)| address.to_owned());
    (reply.json.unwrap_or_default(), next)
}

/// The admin console is at ORG-admin, and its next pages are at ORG.
fn base_url(settings: &Directory) -> Result<Url> {
    let address = required(&settings.url, "--url, such as https://acme.okta.com")?;
    api::base_url(&address.replacen("-admin.okta", ".okta", 1), "/api/v1")
}

async fn sign_in_as_app(
    base: Url,
    settings: &Directory,
    client_id: &str,
    pem: &str,
) -> Result<Api> {
    let token_url = base.join("../oauth2/v1/token").map_err(Error::input)?;
    let client = http::client(&base, http::timeout())?;
    let prover = Prover::new()?;
    let mut scope = String::from("okta.users.read okta.groups.read");
    if settings.app.is_some() {
        scope += " okta.apps.read";
    }
    let request = || {
        let claims = json!({"iss": client_id, "sub": client_id, "aud": token_url.as_str()});
        let form = [
            ("grant_type", "client_credentials"),
            ("scope", &scope),
            (
                "client_assertion_type",
                "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            ),
            (
                "client_assertion",
                &signing::assertion(claims, pem, settings.key_id.as_deref())?,
            ),
        ];
        Ok(client
            .post(token_url.clone())
            .form(&form)
            .header("dpop", prover.proof("POST", &token_url, None)?))
    };
    let mut reply = api::send(request).await?;
    if prover.takes_nonce(&reply) {
        reply = api::send(request).await?;
    }
    let token = api::access_token(&token_url, &reply)?;
    let is_bound = reply.body()["token_type"]
        .as_str()
        .is_some_and(|kind| kind.eq_ignore_ascii_case("dpop"));
    let scheme = if is_bound {
        Scheme::Dpop(Box::new(prover))
    } else {
        Scheme::Bearer
    };
    Api::new(base, scheme, token)
}

pub(super) async fn read(
    settings: &Directory,
    secret: &SecretString,
    people: &mut People,
) -> Result<()> {
    let base = base_url(settings)?;
    let okta = match &settings.client_id {
        Some(client_id) => {
            sign_in_as_app(base, settings, client_id, secret.expose_secret()).await?
        }
        None => Api::new(base, Scheme::Ssws, secret.clone())?,
    };
    let url = |segments: &[&str]| api::url(&okta.base, segments, &[PAGE_SIZE]);

    // The plain list leaves out the deprovisioned. A search would have them, and lags.
    let deprovisioned = api::url(
        &okta.base,
        &["users"],
        &[PAGE_SIZE, ("filter", "status eq \"DEPROVISIONED\"")],
    )?;
    for list in [url(&["users"])?, deprovisioned] {
        for user in okta.list::<User>(list, page).await? {
            people.add(user.id.clone(), user.entry());
        }
        people.ensure_some(
            "A service app sees nobody until it has an administrator's role, \
             such as Read-only Administrator.",
        )?;
    }
    for group in okta.list::<Group>(url(&["groups"])?, page).await? {
        if people.wants_group(&group.profile.name) {
            let members = unless_deleted(
                okta.list::<Member>(url(&["groups", &group.id, "users"])?, page)
                    .await,
            )?;
            let ids = members.map(|members| members.into_iter().map(|member| member.id).collect());
            people.add_group(&group.profile.name, ids);
        }
    }
    if let Some(app) = &settings.app {
        add_assignments(
            people,
            okta.list(url(&["apps", app, "users"])?, page).await?,
        )?;
    }
    Ok(())
}

fn add_assignments(people: &mut People, assigned: Vec<Member>) -> Result<()> {
    people.set_assigned(&assigned.iter().map(|member| member.id.clone()).collect())?;
    for member in assigned {
        // This is the name under which Fivetran knows them.
        if let Some(name) = member.credentials.and_then(|login| login.user_name)
            && let Some(entry) = people.get_mut(&member.id)
        {
            entry.addresses.extend(addresses([&name]));
        }
    }
    Ok(())
}
