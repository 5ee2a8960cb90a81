//! Snowflake's SQL API.

use aws_lc_rs::{encoding::AsDer, rsa::KeyPair, signature::KeyPair as _};
use base64::{Engine, prelude::BASE64_STANDARD};
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::RequestBuilder;
use secrecy::{ExposeSecret, SecretString};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{
    Rows, Trouble, needed,
    rest::{Reply, Rest, cell, grid, items, pause, unexpected},
};
use crate::{
    error::{Error, Result},
    store::Location,
};

pub struct Snowflake {
    rest: Rest,
    token_type: &'static str,
    location: Location,
}

/// A token signed with the user's private key, good for just under the hour that Snowflake allows.
fn key_pair_token(host: &str, user: &str, pem: &str) -> Option<SecretString> {
    let key = EncodingKey::from_rsa_pem(pem.as_bytes()).ok()?;
    let public = KeyPair::from_der(key.as_bytes())
        .ok()?
        .public_key()
        .as_der()
        .ok()?;
    let account = host.rsplit("://").next()?.split('.').next()?;
    let (subject, now) = (
        format!("{account}.{user}").to_uppercase(),
        jiff::Timestamp::now().as_second(),
    );
    let issuer = format!(
        "{subject}.SHA256:{}",
        BASE64_STANDARD.encode(Sha256::digest(public.as_ref()))
    );
    let claims = json!({"iss": issuer, "sub": subject, "iat": now, "exp": now + 59 * 60});
    jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key)
        .ok()
        .map(Into::into)
}

/// The API takes these names exactly as they are stored: in upper case, unless they were made in quotes.
fn stored(name: &str) -> String {
    name.strip_prefix('"')
        .and_then(|name| name.strip_suffix('"'))
        .map_or(name.to_uppercase(), String::from)
}

impl Snowflake {
    pub fn new(location: &Location, secret: &SecretString) -> Result<Self> {
        let host = needed(&location.host, "--host")?;
        let (token, token_type) = match secret.expose_secret() {
            pem if pem.contains("PRIVATE KEY-----") => {
                let token = key_pair_token(host, needed(&location.user, "--user")?, pem);
                (
                    token.ok_or_else(|| {
                        Error::input("the private key is not an unencrypted RSA key in PEM")
                    })?,
                    "KEYPAIR_JWT",
                )
            }
            _ => (
                secret.clone(),
                if location.oauth {
                    "OAUTH"
                } else {
                    "PROGRAMMATIC_ACCESS_TOKEN"
                },
            ),
        };
        Ok(Self {
            rest: Rest::new(host, token)?,
            token_type,
            location: location.clone(),
        })
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Reply, Trouble> {
        match self
            .rest
            .send(|| request().header("X-Snowflake-Authorization-Token-Type", self.token_type))
            .await?
        {
            reply @ (200 | 202, _) => Ok(reply),
            (422, body) => Err(Trouble::Statement(cell(&body["message"]))),
            (status, body) => Err(unexpected(status, &body["message"])),
        }
    }

    pub async fn query(&self, sql: &str) -> Result<Rows, Trouble> {
        let zoned = "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM";
        let parameters = json!({
            "timezone": "UTC", "query_tag": "fivekeep", "date_output_format": "YYYY-MM-DD", "timestamp_tz_output_format": zoned,
            "timestamp_ltz_output_format": zoned, "timestamp_ntz_output_format": "YYYY-MM-DD HH24:MI:SS.FF3",
        });
        let mut statement = json!({"statement": sql, "timeout": super::PATIENCE.as_secs(), "parameters": parameters});
        let Location {
            database,
            compute,
            role,
            ..
        } = &self.location;
        for (field, name) in [
            ("database", database),
            ("warehouse", compute),
            ("role", role),
        ] {
            name.iter()
                .for_each(|name| statement[field] = stored(name).into());
        }
        let (client, url) = (
            &self.rest.client,
            self.rest.url(&["api", "v2", "statements"])?,
        );
        let (mut status, mut body) = self
            .send(|| client.post(url.clone()).json(&statement))
            .await?;
        let handle = cell(&body["statementHandle"]);
        let result = || self.rest.url(&["api", "v2", "statements", &handle]);
        for polls in 0.. {
            if status != 202 {
                break;
            }
            pause(polls).await;
            let url = result()?;
            (status, body) = self.send(|| client.get(url.clone())).await?;
        }

        let about = &body["resultSetMetaData"];
        let columns = items(&about["rowType"])
            .map(|column| (cell(&column["name"]), cell(&column["type"])))
            .collect();
        let mut rows = Rows {
            columns,
            rows: grid(&body["data"]).collect(),
        };
        for partition in 1..items(&about["partitionInfo"]).count() {
            let url = result()?;
            rows.extend(grid(
                &self
                    .send(|| client.get(url.clone()).query(&[("partition", partition)]))
                    .await?
                    .1["data"],
            ))?;
        }
        rows.whole(about["numRows"].as_u64())
    }
}
