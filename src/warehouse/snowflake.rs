//! Snowflake's SQL API.

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::KeyPair;
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::{RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::query::{QUERY_TIMEOUT, QueryError, ResultSet};
use super::required;
use super::rest::{Polling, Reply, Rest, columns_in, items, refused, rows_in, text_of, unexpected};
use super::settings::Location;
use crate::error::{Error, Result};

/// The status of a statement that has not finished.
const STILL_RUNNING: u16 = 202;
/// Just under the hour that Snowflake allows.
const TOKEN_SECONDS: i64 = 59 * 60;

#[derive(Clone, Copy)]
enum TokenType {
    KeyPair,
    OAuth,
    ProgrammaticAccess,
}

impl TokenType {
    fn header_value(self) -> &'static str {
        match self {
            Self::KeyPair => "KEYPAIR_JWT",
            Self::OAuth => "OAUTH",
            Self::ProgrammaticAccess => "PROGRAMMATIC_ACCESS_TOKEN",
        }
    }
}

pub struct Snowflake {
    rest: Rest,
    token_type: TokenType,
    location: Location,
}

/// A token signed with the user's private key.
fn key_pair_token(host: &str, user: &str, pem: &str) -> Option<SecretString> {
    let private_key = EncodingKey::from_rsa_pem(pem.as_bytes()).ok()?;
    let pair = KeyPair::from_der(private_key.as_bytes()).ok()?;
    let public_key = pair.public_key().as_der().ok()?;
    let fingerprint = BASE64_STANDARD.encode(Sha256::digest(public_key.as_ref()));

    let domain = host.rsplit("://").next()?;
    let account = domain.split('.').next()?;
    let subject = format!("{account}.{user}").to_uppercase();
    let now = Timestamp::now().as_second();
    let claims = json!({
        "iss": format!("{subject}.SHA256:{fingerprint}"),
        "sub": subject,
        "iat": now,
        "exp": now + TOKEN_SECONDS,
    });
    let token = jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &private_key).ok()?;
    Some(token.into())
}

/// The API takes names exactly as they are stored: in upper case, unless they were made in quotes.
fn stored_name(name: &str) -> String {
    let unquoted = name
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match unquoted {
        Some(exact) => exact.to_owned(),
        None => name.to_uppercase(),
    }
}

impl Snowflake {
    pub fn new(location: &Location, secret: &SecretString) -> Result<Self> {
        let host = required(&location.host, "--host")?;
        let (token, token_type) = if secret.expose_secret().contains("PRIVATE KEY-----") {
            let user = required(&location.user, "--user")?;
            let signed = key_pair_token(host, user, secret.expose_secret()).ok_or_else(|| {
                Error::input("the private key is not an unencrypted RSA key in PEM")
            })?;
            (signed, TokenType::KeyPair)
        } else if location.oauth {
            (secret.clone(), TokenType::OAuth)
        } else {
            (secret.clone(), TokenType::ProgrammaticAccess)
        };
        Ok(Self {
            rest: Rest::new(host, token)?,
            token_type,
            location: location.clone(),
        })
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Reply, QueryError> {
        let token_type = self.token_type.header_value();
        let with_type = || request().header("X-Snowflake-Authorization-Token-Type", token_type);
        let reply = self.rest.send(with_type).await?;
        match reply.status {
            200 | STILL_RUNNING => Ok(reply),
            422 => Err(refused(&reply.body["message"])),
            status => Err(unexpected(status, &reply.body["message"])),
        }
    }

    fn statement(&self, sql: &str) -> Value {
        let zoned_format = "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM";
        let mut statement = json!({
            "statement": sql,
            "timeout": QUERY_TIMEOUT.as_secs(),
            "parameters": {
                "timezone": "UTC",
                "query_tag": "fivekeep",
                "date_output_format": "YYYY-MM-DD",
                "timestamp_tz_output_format": zoned_format,
                "timestamp_ltz_output_format": zoned_format,
                "timestamp_ntz_output_format": "YYYY-MM-DD HH24:MI:SS.FF3",
            },
        });
        for (field, setting) in [
            ("database", &self.location.database),
            ("warehouse", &self.location.compute),
            ("role", &self.location.role),
        ] {
            if let Some(name) = setting {
                statement[field] = stored_name(name).into();
            }
        }
        statement
    }

    fn result_url(&self, handle: &str) -> Result<Url, QueryError> {
        self.rest.url(&["api", "v2", "statements", handle])
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        let client = &self.rest.client;
        let statement = self.statement(sql);
        let submit_url = self.rest.url(&["api", "v2", "statements"])?;
        let mut reply = self
            .send(|| client.post(submit_url.clone()).json(&statement))
            .await?;
        let handle = text_of(&reply.body["statementHandle"]);
        let mut polling = Polling::start();
        while reply.status == STILL_RUNNING {
            polling.wait().await;
            let url = self.result_url(&handle)?;
            reply = self.send(|| client.get(url.clone())).await?;
        }

        // The first partition comes with the metadata.
        let metadata = &reply.body["resultSetMetaData"];
        let mut result = ResultSet {
            columns: columns_in(&metadata["rowType"], "type"),
            rows: rows_in(&reply.body["data"]).collect(),
        };
        for number in 1..items(&metadata["partitionInfo"]).len() {
            let url = self.result_url(&handle)?;
            let request = || client.get(url.clone()).query(&[("partition", number)]);
            let partition = self.send(request).await?;
            result.add_rows(rows_in(&partition.body["data"]))?;
        }
        result.check_count(metadata["numRows"].as_u64())
    }
}
