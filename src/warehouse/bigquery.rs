//! BigQuery's `jobs.query`.

use std::collections::HashSet;

use reqwest::RequestBuilder;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::query::{QueryError, ResultSet};
use super::required;
use super::rest::{Polling, Reply, Rest, columns_in, items, refused, text_of, unexpected};
use super::settings::Location;
use crate::error::Result;

const DEFAULT_HOST: &str = "bigquery.googleapis.com";
const DEFAULT_MAX_GIB: u32 = 100;

pub struct BigQuery {
    rest: Rest,
    project: String,
    region: Option<String>,
    /// The most that one query may bill.
    max_bytes: u64,
}

/// A query that has been started.
struct Job {
    id: String,
    region: Option<String>,
}

fn is_running(page: &Value) -> bool {
    page["jobComplete"] == false
}

fn has_result(page: &Value) -> bool {
    !items(&page["schema"]["fields"]).is_empty() || !items(&page["rows"]).is_empty()
}

/// A row is `{"f": [{"v": cell}, ...]}`.
fn cells(row: &Value) -> Vec<String> {
    let fields = items(&row["f"]);
    fields.iter().map(|field| text_of(&field["v"])).collect()
}

impl BigQuery {
    pub fn new(location: &Location, token: &SecretString) -> Result<Self> {
        let host = location.host.as_deref().unwrap_or(DEFAULT_HOST);
        let max_gib = location.max_gib.unwrap_or(DEFAULT_MAX_GIB);
        Ok(Self {
            rest: Rest::new(host, token.clone())?,
            project: required(&location.database, "--database, the project")?.to_owned(),
            region: location.region.clone(),
            max_bytes: u64::from(max_gib) << 30,
        })
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, QueryError> {
        let Reply { status, body } = self.rest.send(request).await?;
        match status {
            // Beside a result, `errors` holds mere warnings.
            200 if is_running(&body) || has_result(&body) => Ok(body),
            200 => Err(refused(&body["errors"][0]["message"])),
            400 | 403 | 404 => Err(refused(&body["error"]["message"])),
            _ => Err(unexpected(status, &body["error"]["message"])),
        }
    }

    /// Starts a query. The reply is its first page, unless it is still running.
    async fn start(&self, sql: &str) -> Result<(Job, Value), QueryError> {
        let mut body = json!({
            "query": sql,
            "useLegacySql": false,
            "maximumBytesBilled": self.max_bytes.to_string(),
        });
        if let Some(region) = &self.region {
            body["location"] = region.as_str().into();
        }
        let path = ["bigquery", "v2", "projects", &self.project, "queries"];
        let url = self.rest.url(&path)?;
        let page = self
            .send(|| self.rest.client.post(url.clone()).json(&body))
            .await?;

        let reference = &page["jobReference"];
        let region = reference["location"].as_str().or(self.region.as_deref());
        let job = Job {
            id: text_of(&reference["jobId"]),
            region: region.map(String::from),
        };
        Ok((job, page))
    }

    async fn page(&self, job: &Job, token: Option<&str>) -> Result<Value, QueryError> {
        let mut query = Vec::new();
        if let Some(region) = &job.region {
            query.push(("location", region.as_str()));
        }
        if let Some(token) = token {
            query.push(("pageToken", token));
        }
        let path = [
            "bigquery",
            "v2",
            "projects",
            &self.project,
            "queries",
            &job.id,
        ];
        let url = self.rest.url(&path)?;
        self.send(|| self.rest.client.get(url.clone()).query(&query))
            .await
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        let (job, mut page) = self.start(sql).await?;
        let mut result = ResultSet::default();
        let mut used_tokens = HashSet::new();
        let mut polling = Polling::start();
        loop {
            let next_token = page["pageToken"].as_str().filter(|token| !token.is_empty());
            if is_running(&page) {
                polling.wait().await;
                page = self.page(&job, next_token).await?;
                continue;
            }
            if result.columns.is_empty() {
                result.columns = columns_in(&page["schema"]["fields"], "type");
            }
            result.add_rows(items(&page["rows"]).iter().map(cells))?;
            let Some(token) = next_token else {
                let announced = text_of(&page["totalRows"]).parse().ok();
                return result.check_count(announced);
            };
            if !used_tokens.insert(token.to_owned()) {
                return Err(QueryError::other("the result repeats a page"));
            }
            page = self.page(&job, Some(token)).await?;
        }
    }
}
