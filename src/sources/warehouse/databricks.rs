//! Databricks' Statement Execution API.

use std::collections::HashSet;

use secrecy::SecretString;
use serde_json::{Value, json};

use super::{
    Rows, Trouble, needed,
    rest::{Reply, Rest, cell, grid, items, pause, unexpected},
};
use crate::{error::Result, store::Location};

pub struct Databricks {
    rest: Rest,
    warehouse: String,
}

fn accepted((status, body): Reply) -> Result<Value, Trouble> {
    match status {
        200 => Ok(body),
        400 => Err(Trouble::Statement(cell(&body["message"]))),
        _ => Err(unexpected(status, &body["message"])),
    }
}

impl Databricks {
    pub fn new(location: &Location, token: &SecretString) -> Result<Self> {
        // Fivetran keeps the HTTP path, which ends in the id.
        let warehouse = needed(&location.compute, "--compute, the SQL warehouse's id")?
            .trim_end_matches('/')
            .rsplit('/')
            .next();
        Ok(Self {
            rest: Rest::new(needed(&location.host, "--host")?, token.clone())?,
            warehouse: warehouse.unwrap_or_default().into(),
        })
    }

    pub async fn query(&self, sql: &str) -> Result<Rows, Trouble> {
        let request = json!({"statement": sql, "warehouse_id": self.warehouse});
        let (client, url) = (
            &self.rest.client,
            self.rest.url(&["api", "2.0", "sql", "statements"])?,
        );
        let mut body = accepted(
            self.rest
                .send(|| client.post(url.clone()).json(&request))
                .await?,
        )?;
        for polls in 0.. {
            // A query that failed is still HTTP 200.
            match body["status"]["state"].as_str() {
                Some("SUCCEEDED") => break,
                Some("PENDING" | "RUNNING") => pause(polls).await,
                Some("FAILED") => {
                    return Err(Trouble::Statement(cell(
                        &body["status"]["error"]["message"],
                    )));
                }
                state => {
                    return Err(Trouble::other(format!(
                        "the query ended as {}",
                        state.unwrap_or("nothing")
                    )));
                }
            }
            let url = self.rest.url(&[
                "api",
                "2.0",
                "sql",
                "statements",
                &cell(&body["statement_id"]),
            ])?;
            body = accepted(self.rest.send(|| client.get(url.clone())).await?)?;
        }

        let (manifest, mut chunk, mut links) = (
            body["manifest"].take(),
            body["result"].take(),
            HashSet::new(),
        );
        if manifest["truncated"] == true {
            return Err(Trouble::other(
                "the result was cut short at Databricks' limit of 25 MiB; export the table instead",
            ));
        }
        let columns = items(&manifest["schema"]["columns"])
            .map(|column| (cell(&column["name"]), cell(&column["type_name"])));
        let mut rows = Rows {
            columns: columns.collect(),
            rows: Vec::new(),
        };
        loop {
            rows.extend(grid(&chunk["data_array"]))?;
            let Some(link) = chunk["next_chunk_internal_link"].as_str() else {
                return rows.whole(manifest["total_row_count"].as_u64());
            };
            // The token goes to this workspace and nowhere else.
            let url =
                self.rest.base.join(link).ok().filter(|url| {
                    url.origin() == self.rest.base.origin() && links.insert(url.clone())
                });
            let url = url.ok_or_else(|| {
                Trouble::other(
                    "the result links to another host, or to a chunk that it gave before",
                )
            })?;
            chunk = accepted(self.rest.send(|| client.get(url.clone())).await?)?;
        }
    }
}
