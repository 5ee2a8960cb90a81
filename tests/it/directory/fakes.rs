//! Okta, Microsoft Graph and Google's directory, with the habits that mislead a reader.

use std::collections::HashSet;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use axum::response::Response;
use base64::prelude::*;
use fivekeep::testing::Seen;
use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, DecodingKey, EncodingKey, Validation};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::mock::reply;

pub const TOKEN: &str = "directory-token-4f9a";
pub const CLIENT_SECRET: &str = "client-secret-77c1";

pub fn private_key() -> String {
    let der = KeyPair::generate(KeySize::Rsa2048)
        .unwrap()
        .as_der()
        .unwrap();
    format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----",
        BASE64_STANDARD.encode(der.as_ref())
    )
}

fn header<'a>(seen: &'a Seen, name: &str) -> &'a str {
    seen.headers
        .get(name)
        .map_or("", |value| value.to_str().unwrap())
}

fn form_field(seen: &Seen, name: &str) -> String {
    let as_query = reqwest::Url::parse(&format!("form:?{}", seen.body.as_str().unwrap())).unwrap();
    let (_, value) = as_query
        .query_pairs()
        .find(|(field, _)| field == name)
        .unwrap();
    value.into()
}

fn origin(seen: &Seen) -> String {
    format!("http://{}", header(seen, "host"))
}

pub fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().append(name, value.parse().unwrap());
    response
}

fn days_ago(days: i64) -> Timestamp {
    Timestamp::now() - SignedDuration::from_hours(24 * days)
}

/// The claims of a token that this key has signed.
fn verified(token: &str, key: &Jwk) -> Option<Value> {
    let mut validation = Validation::new(Algorithm::RS256);
    validation.required_spec_claims.clear();
    validation.validate_aud = false;
    Some(
        jsonwebtoken::decode(token, &DecodingKey::from_jwk(key).ok()?, &validation)
            .ok()?
            .claims,
    )
}

fn public_key(pem: &str) -> Jwk {
    Jwk::from_encoding_key(
        &EncodingKey::from_rsa_pem(pem.as_bytes()).unwrap(),
        Algorithm::RS256,
    )
    .unwrap()
}

/// Two items a page. Gives the page, and where the next one starts.
fn page(seen: &Seen, cursor: &str, items: &[Value]) -> (Value, Option<usize>) {
    let start: usize = seen
        .query
        .get(cursor)
        .map_or(0, |text| text.parse().unwrap());
    let end = items.len().min(start + 2);
    (json!(items[start..end]), (end < items.len()).then_some(end))
}

fn link_to(seen: &Seen, cursor: &str, start: usize) -> String {
    let mut query = seen.query.clone();
    query.insert(cursor.into(), start.to_string());
    reqwest::Url::parse_with_params(&(origin(seen) + &seen.path), query)
        .unwrap()
        .into()
}

/// Bob is suspended, Gil is deprovisioned, and Ann has another login.
fn okta_lists(seen: &Seen) -> Response {
    let user = |name: &str, login: &str, status: &str, days| {
        json!({
            "id": name, "status": status, "statusChanged": days_ago(days),
            "profile": {
                "email": format!("{name}@s.example"),
                "login": login,
                "secondEmail": "gone@s.example",
            },
        })
    };
    let items = match seen.path.trim_start_matches("/api/v1/") {
        "users" if seen.query.contains_key("filter") => {
            vec![user("gone", "gone", "DEPROVISIONED", 90)]
        }
        "users" => vec![
            user("me", "me", "ACTIVE", 1),
            user("boss", "boss", "LOCKED_OUT", 1),
            user("annie", "Ann@s.example", "ACTIVATING", 1),
            user("bob", "bob", "SUSPENDED", 12),
        ],
        "groups" => ["Everyone", "Readers", "old"]
            .map(|name| json!({"id": name, "profile": {"name": name}}))
            .into(),
        "groups/Readers/users" => ["bob", "gone", "annie"].map(|id| json!({"id": id})).into(),
        "apps/fivetran/users" => {
            vec![json!({"id": "me", "credentials": {"userName": "me@s.example"}})]
        }
        _ => return reply(404, json!({"errorSummary": "Not found"})),
    };
    let (body, next) = page(seen, "after", &items);
    let response = with_header(
        reply(200, body),
        "link",
        &format!("<{}>; rel=\"self\"", link_to(seen, "after", 0)),
    );
    match next {
        Some(start) => with_header(
            response,
            "link",
            &format!("<{}>; rel=\"next\"", link_to(seen, "after", start)),
        ),
        None => response,
    }
}

pub fn okta(seen: &Seen) -> Response {
    let given = header(seen, "authorization");
    if given != format!("SSWS {TOKEN}") {
        return reply(
            401,
            json!({"errorSummary": format!("Invalid token provided: {given}")}),
        );
    }
    okta_lists(seen)
}

/// Okta for a service app. It asks for a nonce twice, and takes no proof twice.
pub fn okta_with_dpop(pem: &str) -> impl FnMut(&Seen) -> Response + use<> {
    let app_key = public_key(pem);
    let mut used = HashSet::new();
    move |seen| {
        let token = header(seen, "dpop");
        let proof = jsonwebtoken::decode_header(token)
            .ok()
            .and_then(|header| verified(token, &header.jwk?))
            .unwrap_or_default();
        let url = origin(seen) + &seen.path;
        if proof["htu"] != url || proof["htm"] != seen.method || !used.insert(proof["jti"].clone())
        {
            return reply(400, json!({"error": "invalid_dpop_proof"}));
        }
        let (nonce, refusal) = if seen.method == "POST" {
            ("first", 400)
        } else {
            ("second", 401)
        };
        if proof["nonce"] != nonce {
            return with_header(
                reply(refusal, json!({"error": "use_dpop_nonce"})),
                "dpop-nonce",
                nonce,
            );
        }
        if seen.path == "/oauth2/v1/token" {
            let claims =
                verified(&form_field(seen, "client_assertion"), &app_key).unwrap_or_default();
            if claims["aud"] != url || claims["sub"] != "app" {
                return reply(401, json!({"error": "invalid_client"}));
            }
            return reply(200, json!({"token_type": "DPoP", "access_token": TOKEN}));
        }
        if header(seen, "authorization") != format!("DPoP {TOKEN}")
            || proof["ath"] != BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(TOKEN))
        {
            return reply(401, json!({}));
        }
        okta_lists(seen)
    }
}

/// Bob is disabled, Gil is deleted, Ann is a guest, and nothing is said of Bo.
pub fn entra(seen: &Seen) -> Response {
    if seen.path == "/acme/oauth2/v2.0/token" && form_field(seen, "client_secret") == CLIENT_SECRET
    {
        return reply(200, json!({"access_token": TOKEN}));
    }
    if header(seen, "authorization") != format!("Bearer {TOKEN}") {
        return reply(
            401,
            json!({"error": {"code": "InvalidAuthenticationToken", "message": "No."}}),
        );
    }
    let mut items = match seen.path.trim_start_matches("/v1.0/") {
        "users" => vec![
            json!({
                "id": "me",
                "mail": "new@s.example",
                "proxyAddresses": ["smtp:me@s.example", "smtp:gone@s.example"],
                "accountEnabled": true,
            }),
            json!({"id": "boss", "mail": "boss@s.example", "accountEnabled": null}),
            json!({
                "id": "ann",
                "mail": null,
                "userPrincipalName": "ann_s.example#EXT#@t.example",
                "accountEnabled": true,
            }),
            json!({"id": "bob", "userPrincipalName": "bob@s.example", "accountEnabled": false}),
        ],
        "directory/deletedItems/microsoft.graph.user" => vec![json!({
            "id": "9a-1b",
            "userPrincipalName": "9a1bgone@s.example",
            "deletedDateTime": days_ago(9),
        })],
        "groups" => vec![json!({"id": "g", "displayName": "readers"})],
        "groups/g/members" => vec![
            json!({"id": "ann", "@odata.type": "#microsoft.graph.user"}),
            json!({"id": "inner", "@odata.type": "#microsoft.graph.group"}),
        ],
        "servicePrincipals/fivetran" => {
            return reply(200, json!({"appRoleAssignmentRequired": true}));
        }
        "servicePrincipals/fivetran/appRoleAssignedTo" => {
            vec![json!({"principalId": "g", "principalType": "Group"})]
        }
        _ => return reply(404, json!({})),
    };
    for item in &mut items {
        item.as_object_mut()
            .unwrap()
            .retain(|field, _| field.starts_with('@') || seen.query["$select"].contains(field));
    }
    // The first page is empty, and still has a next.
    if !seen.query.contains_key("$skiptoken") {
        return reply(
            200,
            json!({"value": [], "@odata.nextLink": link_to(seen, "$skiptoken", 0)}),
        );
    }
    let (value, next) = page(seen, "$skiptoken", &items);
    reply(
        200,
        json!({
            "value": value,
            "@odata.nextLink": next.map(|start| link_to(seen, "$skiptoken", start)),
        }),
    )
}

/// Bob is archived, and Gil is deleted, with his address passed on to Bo.
pub fn google(pem: &str) -> impl FnMut(&Seen) -> Response + use<> {
    let key = public_key(pem);
    let mut has_throttled = false;
    move |seen| {
        if seen.path == "/token" {
            let claims = verified(&form_field(seen, "assertion"), &key).unwrap_or_default();
            let status = if claims["sub"] == "me@s.example" {
                200
            } else {
                401
            };
            return reply(status, json!({"access_token": TOKEN}));
        }
        if !std::mem::replace(&mut has_throttled, true) {
            return reply(
                403,
                json!({"error": {"errors": [{"reason": "userRateLimitExceeded"}]}}),
            );
        }
        if header(seen, "authorization") != format!("Bearer {TOKEN}") {
            return reply(401, json!({}));
        }
        let route = seen.path.trim_start_matches("/admin/directory/v1/");
        let items = match route {
            "users" if seen.query.contains_key("showDeleted") => vec![json!({
                "id": "gone",
                "primaryEmail": "gone@s.example",
                "deletionTime": days_ago(3),
            })],
            "users" => vec![
                json!({"id": "me", "primaryEmail": "me@s.example"}),
                json!({
                    "id": "boss",
                    "primaryEmail": "boss@s.example",
                    "aliases": ["gone@s.example"],
                }),
                json!({
                    "id": "ann",
                    "primaryEmail": "renamed@s.example",
                    "aliases": ["ann@s.example"],
                }),
                json!({
                    "id": "bob",
                    "primaryEmail": "bob@s.example",
                    "suspended": false,
                    "archived": true,
                }),
            ],
            "groups" => vec![
                json!({"id": "g", "name": "readers"}),
                json!({"id": "empty", "name": "old"}),
            ],
            "groups/g/members" => vec![json!({"id": "inner", "type": "GROUP"})],
            "groups/inner/members" => vec![
                json!({"id": "g", "type": "GROUP"}),
                json!({"id": "ann", "type": "USER"}),
            ],
            _ => return reply(200, json!({"kind": "admin#directory#members"})),
        };
        let (list, next) = page(seen, "pageToken", &items);
        reply(
            200,
            json!({
                route.rsplit('/').next().unwrap(): list,
                "nextPageToken": next.map(|start| start.to_string()),
            }),
        )
    }
}
