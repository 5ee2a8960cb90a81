//! What an accepted pair can see: a bounded walk of the namespaces, and one table loaded.

use std::collections::{BTreeSet, HashSet, VecDeque};

use percent_encoding::percent_decode_str;
use reqwest::{RequestBuilder, Url};
use serde::Deserialize;
use serde_json::Value;

use super::Catalog;
use super::vended::{LoadedTable, Vended, Vending};
use crate::http;

/// The walk stops after this many listing requests, whatever the server does.
const MOST_REQUESTS: usize = 60;
/// Joins the levels of a namespace in a path or a query.
const LEVEL_SEPARATOR: &str = "\u{1f}";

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

/// Its levels, the outermost first. The catalog's root has none.
type Namespace = Vec<String>;

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    overrides: Value,
    #[serde(default)]
    defaults: Value,
}

/// A page of namespaces, or of tables.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Page {
    namespaces: Option<Vec<Namespace>>,
    identifiers: Option<Vec<Identifier>>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
struct Identifier {
    name: String,
}

impl Catalog {
    /// Reads the config, walks the namespaces and loads one table.
    pub async fn survey(&self, vending: Vending) -> Survey {
        let mut survey = Survey::default();
        let namespaces_url = match self.namespaces_url().await {
            Ok(url) => url,
            Err(why) => {
                survey.trouble = Some(why);
                return survey;
            }
        };
        let mut walk = Walk {
            catalog: self,
            namespaces_url,
            requests_left: MOST_REQUESTS,
            last_failure: None,
        };
        if let Some((namespace, name)) = walk.count_all(&mut survey).await {
            match walk.load_table(&namespace, &name, vending).await {
                Ok(table) => {
                    survey.loaded = Some(format!("{}.{name}", namespace.join(".")));
                    survey.vended = table.into_vended();
                }
                Err(why) => walk.last_failure = Some(why),
            }
        }
        survey.trouble = walk.last_failure;
        survey
    }

    /// The route for namespaces, under the prefix that the catalog's config gives.
    async fn namespaces_url(&self) -> Result<Option<Url>, String> {
        let url = http::join(&self.endpoint, ["v1", "config"]);
        let query = [("warehouse", &self.name)];
        let config: Config = self
            .get("config", url, |request| request.query(&query))
            .await?;
        let prefix = config.overrides["prefix"]
            .as_str()
            .or(config.defaults["prefix"].as_str())
            .unwrap_or_default();

        let mut segments = vec!["v1".into()];
        for part in prefix.split('/').filter(|part| !part.is_empty()) {
            segments.push(percent_decode_str(part).decode_utf8_lossy());
        }
        segments.push("namespaces".into());
        Ok(http::join(&self.endpoint, segments))
    }
}

struct Walk<'a> {
    catalog: &'a Catalog,
    /// `None` if the catalog's prefix cannot be part of a URL.
    namespaces_url: Option<Url>,
    requests_left: usize,
    /// One closed namespace says nothing about the others, so the walk goes on past a failure.
    last_failure: Option<String>,
}

impl Walk<'_> {
    /// Counts namespaces and tables, breadth first. Returns the first table that it met.
    async fn count_all(&mut self, survey: &mut Survey) -> Option<(Namespace, String)> {
        let mut queue = VecDeque::from([Namespace::new()]);
        let mut seen = HashSet::new();
        let mut first_table = None;
        while self.requests_left > 0
            && let Some(namespace) = queue.pop_front()
        {
            let tables = self.tables_in(&namespace).await;
            survey.tables += tables.len();
            if first_table.is_none()
                && let Some(name) = tables.first()
            {
                first_table = Some((namespace.clone(), name.clone()));
            }
            for child in self.namespaces_in(&namespace).await {
                if !child.is_empty() && seen.insert(child.clone()) {
                    queue.push_back(child);
                }
            }
        }
        survey.namespaces = seen.len();
        survey.cut_short = self.requests_left == 0;
        first_table
    }

    async fn tables_in(&mut self, namespace: &[String]) -> BTreeSet<String> {
        if namespace.is_empty() {
            return BTreeSet::new();
        }
        let url = self.url_in(namespace, &["tables"]);
        let pages = self.list("listing tables", url, None).await;
        pages
            .into_iter()
            .flat_map(|page| page.identifiers.unwrap_or_default())
            .map(|table| table.name)
            .collect()
    }

    async fn namespaces_in(&mut self, namespace: &[String]) -> Vec<Namespace> {
        let url = self.namespaces_url.clone();
        let parent = (!namespace.is_empty()).then(|| namespace.join(LEVEL_SEPARATOR));
        let pages = self.list("listing namespaces", url, parent).await;
        pages
            .into_iter()
            .flat_map(|page| page.namespaces.unwrap_or_default())
            .collect()
    }

    /// Every page of one listing while the requests last, or none if one fails. Servers may ignore
    /// paging, or give one page for ever.
    async fn list(&mut self, step: &str, url: Option<Url>, parent: Option<String>) -> Vec<Page> {
        let catalog = self.catalog;
        let mut pages = Vec::new();
        let mut used_tokens = HashSet::new();
        // The first page has an empty token, so a page without a next one also ends the loop.
        let mut token = String::new();
        while self.requests_left > 0 && used_tokens.insert(token.clone()) {
            self.requests_left -= 1;
            let mut query = vec![("pageToken", token.as_str()), ("pageSize", "100")];
            if let Some(parent) = &parent {
                query.push(("parent", parent));
            }
            let reply = catalog.get(step, url.clone(), |request| request.query(&query));
            let page: Page = match reply.await {
                Ok(page) => page,
                Err(why) => {
                    self.last_failure = Some(why);
                    return Vec::new();
                }
            };
            token = page.next_page_token.clone().unwrap_or_default();
            pages.push(page);
        }
        pages
    }

    async fn load_table(
        &self,
        namespace: &[String],
        name: &str,
        vending: Vending,
    ) -> Result<LoadedTable, String> {
        let url = self.url_in(namespace, &["tables", name]);
        let delegate = |request: RequestBuilder| match vending {
            Vending::Ask => request.header("X-Iceberg-Access-Delegation", "vended-credentials"),
            Vending::Skip => request,
        };
        self.catalog.get("loading a table", url, delegate).await
    }

    /// The route for something inside a namespace.
    fn url_in(&self, namespace: &[String], rest: &[&str]) -> Option<Url> {
        // `http::join` would refuse the separator, a control character, so each level is checked
        // on its own.
        if !namespace.iter().all(|level| http::is_plain_segment(level)) {
            return None;
        }
        let mut url = self.namespaces_url.clone()?;
        url.path_segments_mut()
            .ok()?
            .push(&namespace.join(LEVEL_SEPARATOR));
        http::join(&url, rest)
    }
}
