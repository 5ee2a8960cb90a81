//! BigQuery's `jobs.query`.

use std::collections::HashSet;

use secrecy::SecretString;
use serde_json::{Value, json};

use super::{
    Rows, Trouble, needed,
    rest::{Reply, Rest, cell, items, pause, unexpected},
};
use crate::{error::Result, store::Location};

const DEFAULT_MAX_GIB: u32 = 100;

pub struct BigQuery {
    rest: Rest,
    project: String,
    region: Option<String>,
    max_bytes: u64,
}

fn accepted((status, body): Reply) -> Result<Value, Trouble> {
    match status {
        // Beside a result, `errors` holds mere warnings.
        200 if body["jobComplete"] == false
            || items(&body["schema"]["fields"]).count() > 0
            || items(&body["rows"]).count() > 0 =>
        {
            Ok(body)
        }
        200 => Err(Trouble::Statement(cell(&body["errors"][0]["message"]))),
        400 | 403 | 404 => Err(Trouble::Statement(cell(&body["error"]["message"]))),
        _ => Err(unexpected(status, &body["error"]["message"])),
    }
}

impl BigQuery {
    pub fn new(location: &Location, token: &SecretString) -> Result<Self> {
        Ok(Self {
            rest: Rest::new(
                location
                    .host
                    .as_deref()
                    .unwrap_or("bigquery.googleapis.com"),
                token.clone(),
            )?,
            project: needed(&location.database, "--database, the project")?.to_owned(),
            region: location.region.clone(),
            max_bytes: u64::from(location.max_gib.unwrap_or(DEFAULT_MAX_GIB)) << 30,
        })
    }

    pub async fn query(&self, sql: &str) -> Result<Rows, Trouble> {
        let mut request = json!({"query": sql, "useLegacySql": false, "maximumBytesBilled": self.max_bytes.to_string()});
        self.region
            .iter()
            .for_each(|region| request["location"] = region.as_str().into());
        let (client, url) = (
            &self.rest.client,
            self.rest
                .url(&["bigquery", "v2", "projects", &self.project, "queries"])?,
        );
        let mut body = accepted(
            self.rest
                .send(|| client.post(url.clone()).json(&request))
                .await?,
        )?;
        let (job, region) = (
            cell(&body["jobReference"]["jobId"]),
            body["jobReference"]["location"]
                .as_str()
                .map(String::from)
                .or(self.region.clone()),
        );

        let (mut rows, mut tokens, mut polls) = (Rows::default(), HashSet::new(), 0);
        loop {
            let token = body["pageToken"].as_str().filter(|token| !token.is_empty());
            if body["jobComplete"] == false {
                pause(polls).await;
                polls += 1;
            } else {
                if rows.columns.is_empty() {
                    rows.columns = items(&body["schema"]["fields"])
                        .map(|field| (cell(&field["name"]), cell(&field["type"])))
                        .collect();
                }
                rows.extend(
                    items(&body["rows"])
                        .map(|row| items(&row["f"]).map(|field| cell(&field["v"])).collect()),
                )?;
                match token {
                    None => return rows.whole(cell(&body["totalRows"]).parse().ok()),
                    Some(token) if !tokens.insert(token.to_owned()) => {
                        return Err(Trouble::other("the result repeats a page"));
                    }
                    Some(_) => {}
                }
            }
            let query: Vec<_> = [("location", region.as_deref()), ("pageToken", token)]
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .collect();
            let url =
                self.rest
                    .url(&["bigquery", "v2", "projects", &self.project, "queries", &job])?;
            body = accepted(
                self.rest
                    .send(|| client.get(url.clone()).query(&query))
                    .await?,
            )?;
        }
    }
}
