//! Trying an OAuth2 pair against a lake's Iceberg REST catalog. Apart from the token request, it only ever reads.

use std::collections::{BTreeMap, HashSet, VecDeque};

use jiff::Timestamp;
use reqwest::{Client, RequestBuilder, Url};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    error::Result,
    http::{self, Broken},
    store::credentials::Credentials,
};

/// The walk stops after this many listing requests, whatever the server does.
const MOST_REQUESTS: usize = 60;

/// What the token route made of a pair.
#[derive(Clone, Debug, PartialEq)]
pub enum Admission {
    Accepted,
    /// A wrong secret and an unknown id look alike.
    Refused,
    /// Anything else proves nothing about the pair.
    Unclear(String),
}

/// A vended storage credential, without the credential.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Vended {
    pub store: &'static str,
    pub prefix: Option<String>,
    pub expires_at: Option<Timestamp>,
    /// Only an ADLS signature shows this.
    pub can_write: Option<bool>,
}

#[derive(Clone, Debug, Default)]
pub struct Survey {
    pub namespaces: usize,
    pub tables: usize,
    /// The walk reached its limit.
    pub cut_short: bool,
    /// The one table that was loaded.
    pub loaded: Option<String>,
    pub vended: Vec<Vended>,
    /// The step that failed, and why.
    pub trouble: Option<String>,
}

pub struct Catalog {
    client: Client,
    endpoint: Url,
    name: String,
    token: SecretString,
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    overrides: Value,
    #[serde(default)]
    defaults: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Page {
    namespaces: Option<Vec<Vec<String>>>,
    identifiers: Option<Vec<Identifier>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Identifier {
    name: String,
}

type Properties = Option<BTreeMap<String, Value>>;

/// It has no `Debug`, and lives only until [`vended`] has read it.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Loaded {
    config: Properties,
    storage_credentials: Option<Vec<StorageCredential>>,
}

#[derive(Deserialize)]
struct StorageCredential {
    prefix: Option<String>,
    config: Properties,
}

fn vended(prefix: Option<String>, properties: &Properties) -> Option<Vended> {
    let find = |start: &str| {
        properties
            .as_ref()?
            .iter()
            .find(|(name, _)| name.starts_with(start))
            .map(|(_, value)| value)
    };
    let stores = [
        ("S3", "s3.access-key-id", "s3.session-token-expires-at-ms"),
        ("ADLS", "adls.sas-token", "adls.sas-token-expires-at-ms"),
        ("GCS", "gcs.oauth2.token", "gcs.oauth2.token-expires-at"),
    ];
    let (store, _, expiry) = stores
        .into_iter()
        .find(|(_, credential, expiry)| find(credential).or(find(expiry)).is_some())?;
    let milliseconds =
        find(expiry).and_then(|value| value.as_i64().or_else(|| value.as_str()?.parse().ok()));
    let signature = find("adls.sas-token.").and_then(Value::as_str);
    let letters = signature.and_then(|signature| {
        signature
            .split(['?', '&'])
            .find_map(|part| part.strip_prefix("sp="))
    });
    let expires_at =
        milliseconds.and_then(|milliseconds| Timestamp::from_millisecond(milliseconds).ok());
    Some(Vended {
        store,
        prefix,
        expires_at,
        can_write: letters.map(|letters| letters.contains(['w', 'a', 'd'])),
    })
}

/// A reply's own words never go into an error: they could repeat a secret, a token or a vended credential.
async fn fetch(request: RequestBuilder) -> Result<(u16, Vec<u8>), Broken> {
    let response = request.header("accept", "application/json").send().await?;
    Ok((response.status().as_u16(), http::body(response).await?))
}

/// Whether to ask a catalog for storage credentials, which mints live ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Vending {
    Ask,
    Skip,
}

impl Catalog {
    pub fn new(endpoint: &str, name: &str) -> Result<Self> {
        let endpoint = http::secure_url(endpoint, "the catalog's endpoint")?;
        Ok(Self {
            client: http::client(&endpoint, http::timeout())?,
            endpoint,
            name: name.to_owned(),
            token: "".into(),
        })
    }

    pub fn is_beside(&self, url: &str) -> bool {
        Url::parse(url).is_ok_and(|url| url.origin() == self.endpoint.origin())
    }

    pub fn host(&self) -> &str {
        self.endpoint.host_str().unwrap_or_default()
    }

    pub fn is_fivetrans(&self) -> bool {
        format!(".{}", self.host()).ends_with(".polaris.fivetran.com")
    }

    pub async fn log_in(&mut self, pair: &Credentials) -> Admission {
        let Some(url) = http::join(&self.endpoint, ["v1", "oauth", "tokens"]) else {
            return Admission::Unclear("the endpoint has no path".into());
        };
        let (id, secret) = pair.parts();
        let form = [
            ("grant_type", "client_credentials"),
            ("client_id", id),
            ("client_secret", secret),
            ("scope", "PRINCIPAL_ROLE:ALL"),
        ];
        let (status, reply) = match fetch(self.client.post(url).form(&form)).await {
            Ok((status, bytes)) => (
                status,
                serde_json::from_slice::<Value>(&bytes).unwrap_or_default(),
            ),
            Err(broken) => return Admission::Unclear(broken.to_string()),
        };
        match (
            status,
            reply["access_token"].as_str(),
            reply["error"].as_str(),
        ) {
            (200, Some(token), _) => {
                self.token = token.into();
                Admission::Accepted
            }
            // Only OAuth's own refusal counts. A bare 401 could come from a proxy.
            (400 | 401, _, Some("unauthorized_client" | "invalid_client")) => Admission::Refused,
            (.., Some("invalid_scope")) => Admission::Unclear(
                "the scope was refused, which says nothing about the secret".into(),
            ),
            (300..400, ..) => Admission::Unclear(format!(
                "the token route answered {status}, and redirects are not followed"
            )),
            _ => Admission::Unclear(format!(
                "the token route answered {status}, with neither a token nor a refusal of the pair"
            )),
        }
    }

    async fn get<T: DeserializeOwned>(
        &self,
        step: &str,
        url: Option<Url>,
        dress: impl FnOnce(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, String> {
        let url = url.ok_or_else(|| format!("{step}: a name cannot be part of a URL"))?;
        match fetch(dress(
            self.client.get(url).bearer_auth(self.token.expose_secret()),
        ))
        .await
        {
            Ok((200, bytes)) => serde_json::from_slice(&bytes)
                .map_err(|_| format!("{step}: the reply is not what the protocol says")),
            Ok((status, _)) => Err(format!("{step}: the catalog answered {status}")),
            Err(broken) => Err(format!("{step}: {broken}")),
        }
    }

    /// Every page of one listing, while `budget` lasts. Servers may ignore paging, or give one page for ever.
    async fn pages(
        &self,
        step: &str,
        url: Option<Url>,
        parent: Option<String>,
        budget: &mut usize,
    ) -> Result<Vec<Page>, String> {
        let (mut pages, mut tokens, mut token) = (Vec::new(), HashSet::new(), String::new());
        while *budget > 0 && tokens.insert(token.clone()) {
            *budget -= 1;
            let query = [
                ("pageToken", Some(token.as_str())),
                ("pageSize", Some("100")),
                ("parent", parent.as_deref()),
            ];
            let query: Vec<_> = query
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .collect();
            let page: Page = self
                .get(step, url.clone(), |request| request.query(&query))
                .await?;
            token = page.next_page_token.clone().unwrap_or_default();
            pages.push(page);
        }
        Ok(pages)
    }

    /// Reads the config, walks the namespaces and loads one table.
    pub async fn survey(&self, vend: Vending) -> Survey {
        let mut survey = Survey::default();
        survey.trouble = self.walk(vend, &mut survey).await.err();
        survey
    }

    async fn walk(&self, vend: Vending, survey: &mut Survey) -> Result<(), String> {
        let url = http::join(&self.endpoint, ["v1", "config"]);
        let Config {
            overrides,
            defaults,
        } = self
            .get("config", url, |request| {
                request.query(&[("warehouse", &self.name)])
            })
            .await?;
        let prefix = overrides["prefix"]
            .as_str()
            .or(defaults["prefix"].as_str())
            .unwrap_or_default();
        let prefix = prefix
            .split('/')
            .filter(|part| !part.is_empty())
            .map(|part| {
                percent_encoding::percent_decode_str(part)
                    .decode_utf8_lossy()
                    .into_owned()
            });
        let root = http::join(
            &self.endpoint,
            ["v1".into()]
                .into_iter()
                .chain(prefix)
                .chain(["namespaces".into()]),
        );
        let inside = |namespace: &[String], rest: &[&str]| {
            // Levels are joined by a control character, which `join` refuses in a name.
            http::join(root.as_ref()?, namespace)?;
            let mut url = root.clone()?;
            url.path_segments_mut()
                .ok()?
                .push(&namespace.join("\u{1f}"));
            http::join(&url, rest)
        };

        let (mut queue, mut seen) = (VecDeque::from([Vec::<String>::new()]), HashSet::new());
        let (mut budget, mut first, mut refusal) = (MOST_REQUESTS, None, None);
        while let Some(namespace) = queue.pop_front_if(|_| budget > 0) {
            if !namespace.is_empty() {
                // One closed namespace says nothing about the others.
                let pages = self
                    .pages(
                        "listing tables",
                        inside(&namespace, &["tables"]),
                        None,
                        &mut budget,
                    )
                    .await;
                let pages = pages.map_err(|why| refusal = Some(why)).unwrap_or_default();
                let names: std::collections::BTreeSet<_> = pages
                    .into_iter()
                    .flat_map(|page| page.identifiers)
                    .flatten()
                    .map(|table| table.name)
                    .collect();
                survey.tables += names.len();
                first = first.or(names
                    .into_iter()
                    .next()
                    .map(|name| (namespace.clone(), name)));
            }
            let parent = (!namespace.is_empty()).then(|| namespace.join("\u{1f}"));
            let pages = self
                .pages("listing namespaces", root.clone(), parent, &mut budget)
                .await;
            let children = pages
                .map_err(|why| refusal = Some(why))
                .unwrap_or_default()
                .into_iter()
                .flat_map(|page| page.namespaces)
                .flatten();
            queue.extend(children.filter(|child| !child.is_empty() && seen.insert(child.clone())));
        }
        (survey.namespaces, survey.cut_short) = (seen.len(), budget == 0);

        if let Some((namespace, name)) = first {
            let dress = |request: RequestBuilder| {
                if vend == Vending::Ask {
                    request.header("X-Iceberg-Access-Delegation", "vended-credentials")
                } else {
                    request
                }
            };
            let Loaded {
                config,
                storage_credentials,
            } = self
                .get(
                    "loading a table",
                    inside(&namespace, &["tables", &name]),
                    dress,
                )
                .await?;
            survey.loaded = Some(format!("{}.{name}", namespace.join(".")));
            let listed = storage_credentials
                .into_iter()
                .flatten()
                .filter_map(|found| vended(found.prefix, &found.config));
            survey.vended = listed.collect();
            if survey.vended.is_empty() {
                survey.vended.extend(vended(None, &config));
            }
        }
        refusal.map_or(Ok(()), Err)
    }
}
