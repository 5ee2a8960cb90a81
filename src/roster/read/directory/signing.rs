//! Signed tokens: the assertion that a key is exchanged with, and DPoP proofs (RFC 9449).

use std::sync::{Mutex, PoisonError};

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use reqwest::Url;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::http::Reply;

const ASSERTION_SECONDS: i64 = 5 * 60;

fn cannot_sign<E>(_: E) -> Error {
    Error::input("the private key is not an unencrypted RSA key in PEM")
}

/// Adds the time, and an id that is never used again.
fn sign(header: &Header, mut claims: Value, key: &EncodingKey) -> Result<String> {
    let mut id = [0; 16];
    aws_lc_rs::rand::fill(&mut id).map_err(Error::unfinished)?;
    claims["jti"] = BASE64_URL_SAFE_NO_PAD.encode(id).into();
    claims["iat"] = Timestamp::now().as_second().into();
    jsonwebtoken::encode(header, &claims, key).map_err(cannot_sign)
}

/// A key that has passed through JSON or a variable may have `\n` for its line breaks.
pub fn assertion(mut claims: Value, pem: &str, key_id: Option<&str>) -> Result<String> {
    let key =
        EncodingKey::from_rsa_pem(pem.replace("\\n", "\n").as_bytes()).map_err(cannot_sign)?;
    let mut header = Header::new(Algorithm::RS256);
    header.kid = key_id.map(String::from);
    claims["exp"] = (Timestamp::now().as_second() + ASSERTION_SECONDS).into();
    sign(&header, claims, &key)
}

/// A key that lasts for one read, and to which the access token is bound.
pub struct Prover {
    key: EncodingKey,
    header: Header,
    /// The latest that the server has asked for.
    nonce: Mutex<Option<String>>,
}

impl Prover {
    pub fn new() -> Result<Self> {
        let pair = KeyPair::generate(KeySize::Rsa2048).map_err(Error::unfinished)?;
        let der = BASE64_STANDARD.encode(pair.as_der().map_err(Error::unfinished)?.as_ref());
        let pem = format!("-----BEGIN PRIVATE KEY-----\n{der}\n-----END PRIVATE KEY-----");
        let key = EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(Error::unfinished)?;
        let mut header = Header::new(Algorithm::RS256);
        header.typ = Some("dpop+jwt".into());
        header.jwk =
            Some(Jwk::from_encoding_key(&key, Algorithm::RS256).map_err(Error::unfinished)?);
        Ok(Self {
            key,
            header,
            nonce: Mutex::default(),
        })
    }

    pub fn proof(&self, method: &str, url: &Url, token: Option<&str>) -> Result<String> {
        let without_query = format!("{}{}", url.origin().ascii_serialization(), url.path());
        let mut claims = json!({"htm": method, "htu": without_query});
        if let Some(token) = token {
            claims["ath"] = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(token)).into();
        }
        if let Some(nonce) = self
            .nonce
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .as_deref()
        {
            claims["nonce"] = nonce.into();
        }
        sign(&self.header, claims, &self.key)
    }

    /// Whether a refusal asks for a nonce, which the next proof then has.
    pub fn takes_nonce(&self, reply: &Reply) -> bool {
        let Some(nonce) = reply
            .header("dpop-nonce")
            .filter(|_| matches!(reply.status, 400 | 401))
        else {
            return false;
        };
        *self.nonce.lock().unwrap_or_else(PoisonError::into_inner) = Some(nonce.into());
        true
    }
}
