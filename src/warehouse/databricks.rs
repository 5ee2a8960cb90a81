//! Databricks' Statement Execution API.

use std::collections::HashSet;

use reqwest::{RequestBuilder, Url};
use secrecy::SecretString;
use serde_json::{Value, json};

use super::query::{QueryError, ResultSet};
use super::required;
use super::rest::{Polling, Reply, Rest, columns_in, refused, rows_in, text_of, unexpected};
use super::settings::Location;
use crate::error::{Error, Result};

pub struct Databricks {
    rest: Rest,
    warehouse_id: String,
}

impl Databricks {
    pub fn new(location: &Location, token: &SecretString) -> Result<Self> {
        // Fivetran keeps the HTTP path, which ends in the id.
        let http_path = required(&location.compute, "--compute, the SQL warehouse's id")?;
        if http_path.contains('/')
            && !["/warehouses/", "/endpoints/"]
                .iter()
                .any(|part| http_path.contains(part))
        {
            let error = Error::input(format!(
                "{http_path} is the path of a cluster, and statements need a SQL warehouse"
            ));
            return Err(error
                .hint("Give --compute the id of one, from SQL Warehouses > Connection details."));
        }
        let warehouse_id = http_path.trim_end_matches('/').rsplit('/').next();
        let host = required(&location.host, "--host")?;
        Ok(Self {
            rest: Rest::new(host, token.clone())?,
            warehouse_id: warehouse_id.unwrap_or_default().into(),
        })
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Value, QueryError> {
        let Reply { status, body } = self.rest.send(request).await?;
        match status {
            200 => Ok(body),
            400 => Err(refused(&body["message"])),
            _ => Err(unexpected(status, &body["message"])),
        }
    }

    async fn get(&self, url: Url) -> Result<Value, QueryError> {
        self.send(|| self.rest.client.get(url.clone())).await
    }

    /// Submits a statement, and polls it until it has succeeded.
    async fn execute(&self, sql: &str) -> Result<Value, QueryError> {
        let body = json!({
            "statement": sql,
            "warehouse_id": self.warehouse_id,
        });
        let submit_url = self.rest.url(&["api", "2.0", "sql", "statements"])?;
        let submit = || self.rest.client.post(submit_url.clone()).json(&body);
        let mut statement = self.send(submit).await?;
        let mut polling = Polling::start();
        loop {
            // A query that failed is still HTTP 200.
            let status = &statement["status"];
            match status["state"].as_str().unwrap_or("nothing") {
                "SUCCEEDED" => return Ok(statement),
                "PENDING" | "RUNNING" => polling.wait().await,
                "FAILED" => return Err(refused(&status["error"]["message"])),
                state => return Err(QueryError::other(format!("the query ended as {state}"))),
            }
            let id = text_of(&statement["statement_id"]);
            let url = self.rest.url(&["api", "2.0", "sql", "statements", &id])?;
            statement = self.get(url).await?;
        }
    }

    /// The token goes to this workspace and nowhere else, and no link is followed twice.
    fn chunk_url(&self, link: &str, followed: &mut HashSet<Url>) -> Result<Url, QueryError> {
        if let Ok(url) = self.rest.base.join(link)
            && url.origin() == self.rest.base.origin()
            && followed.insert(url.clone())
        {
            return Ok(url);
        }
        Err(QueryError::other(
            "the result links to another host, or to a chunk that it gave before",
        ))
    }

    pub async fn query(&self, sql: &str) -> Result<ResultSet, QueryError> {
        let mut statement = self.execute(sql).await?;
        let manifest = statement["manifest"].take();
        if manifest["truncated"] == true {
            return Err(QueryError::other(
                "the result was cut short at Databricks' limit of 25 MiB; export the table instead",
            ));
        }
        let mut result = ResultSet {
            columns: columns_in(&manifest["schema"]["columns"], "type_name"),
            rows: Vec::new(),
        };
        let mut chunk = statement["result"].take();
        let mut followed = HashSet::new();
        loop {
            result.add_rows(rows_in(&chunk["data_array"]))?;
            let Some(link) = chunk["next_chunk_internal_link"].as_str() else {
                return result.check_count(manifest["total_row_count"].as_u64());
            };
            let url = self.chunk_url(link, &mut followed)?;
            chunk = self.get(url).await?;
        }
    }
}
