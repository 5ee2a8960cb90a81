//! Mocks of the three REST warehouses. Each has only `incremental_mar`, with two tables' rows.

use axum::response::{IntoResponse, Response};
use fivekeep::testing::Seen;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::harness::gzip;
use crate::mock::{Mock, reply};

pub const TOKEN: &str = "warehouse-token-1234";
const COLUMNS: [&str; 7] = [
    "measured_date",
    "destination_id",
    "connection_name",
    "schema_name",
    "table_name",
    "free_type",
    "incremental_rows",
];

type Row = Vec<&'static str>;

#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    Running,
    Done,
}

struct QueryResult {
    columns: Vec<&'static str>,
    pages: [Vec<Row>; 2],
}

impl QueryResult {
    /// `None` for a query of a table that does not exist.
    fn of(sql: &str) -> Option<Self> {
        assert!(sql.starts_with("SELECT "), "{sql}");
        if !sql.to_lowercase().contains("incremental_mar") {
            return None;
        }
        if sql.ends_with("LIMIT 0") {
            return Some(Self {
                columns: COLUMNS.into(),
                pages: Default::default(),
            });
        }
        let bound = |operator| sql.split_once(operator).map(|(_, rest)| &rest[..7]);
        if bound(">= '") > Some("2026-02") || bound("< '").is_some_and(|until| until <= "2026-02") {
            return Some(Self {
                columns: vec!["a"],
                pages: Default::default(),
            });
        }
        let [first, second] =
            [("account", 1, "300000"), ("task", 28, "100000")].map(|(table, day, rows)| {
                let mut row = vec!["2026-02", "g_prod", "crm", "PAID", "crm", table];
                row.extend((1..=31).map(|number| if number == day { rows } else { "" }));
                row
            });
        Some(Self {
            columns: vec!["a"; first.len()],
            pages: [vec![first], vec![second]],
        })
    }

    fn row_count(&self) -> usize {
        self.pages.iter().map(Vec::len).sum()
    }

    fn has_second_page(&self) -> bool {
        !self.pages[1].is_empty()
    }

    fn describe_columns(&self, describe: fn(&str) -> Value) -> Vec<Value> {
        self.columns.iter().copied().map(describe).collect()
    }
}

/// Answers a query's first request and one poll with "not yet", then gives the result in two
/// pages. A request that starts a query has it in `sql_field`.
fn serve(sql_field: &'static str, answer: fn(&Seen, &str, Progress) -> Response) -> Mock {
    let mut sql = String::new();
    let mut polls = 0;
    Mock::new(move |request| {
        if request.headers["authorization"] != format!("Bearer {TOKEN}") {
            return reply(401, json!({"message": "no"}));
        }
        if let Some(submitted) = request.body[sql_field].as_str() {
            sql = submitted.to_owned();
            polls = 0;
        } else {
            polls += 1;
        }
        let progress = if polls >= 2 || sql.ends_with("LIMIT 0") {
            Progress::Done
        } else {
            Progress::Running
        };
        answer(request, &sql, progress)
    })
}

pub fn snowflake() -> Mock {
    serve("statement", snowflake_reply)
}

pub fn bigquery() -> Mock {
    serve("query", bigquery_reply)
}

pub fn databricks() -> Mock {
    serve("statement", databricks_reply)
}

pub fn snowflake_reply(request: &Seen, sql: &str, progress: Progress) -> Response {
    let Some(result) = QueryResult::of(sql) else {
        let error = json!({
            "code": "002003",
            "message": "Object does not exist or not authorized.",
            "sqlState": "42S02",
        });
        return reply(422, error);
    };
    let handle = "536fad38-b564-4dc5-9892-a4543504df6c";
    if progress == Progress::Running {
        return reply(202, json!({"code": "333334", "statementHandle": handle}));
    }
    let [first, second] = &result.pages;
    if request.query.contains_key("partition") {
        let body = gzip(json!({"data": second}).to_string());
        return ([("content-encoding", "gzip")], body).into_response();
    }
    let columns =
        result.describe_columns(|name| json!({"name": name.to_uppercase(), "type": "text"}));
    let partitions = vec![json!({"rowCount": first.len()}); 1 + second.len()];
    let body = json!({
        "statementHandle": handle,
        "resultSetMetaData": {
            "numRows": result.row_count(),
            "format": "jsonv2",
            "rowType": columns,
            "partitionInfo": partitions,
        },
        "data": first,
    });
    reply(200, body)
}

fn bigquery_row(row: &Row) -> Value {
    let cells = row.iter().map(|cell| json!({"v": cell})).collect_vec();
    json!({"f": cells})
}

fn bigquery_reply(request: &Seen, sql: &str, progress: Progress) -> Response {
    let Some(result) = QueryResult::of(sql) else {
        let error = json!({"code": 404, "message": "Not found: Table"});
        return reply(404, json!({"error": error}));
    };
    assert!(request.method == "POST" || request.query["location"] == "EU");
    let job = json!({"jobId": "job_1", "location": "EU"});
    if progress == Progress::Running {
        return reply(200, json!({"jobComplete": false, "jobReference": job}));
    }
    let [first, second] = &result.pages;
    let (page, next_token) = if request.query.contains_key("pageToken") {
        (second, None)
    } else {
        (first, result.has_second_page().then_some("next"))
    };
    let columns = result.describe_columns(|name| json!({"name": name, "type": "STRING"}));
    let body = json!({
        "jobComplete": true,
        "jobReference": job,
        "totalRows": result.row_count().to_string(),
        "rows": page.iter().map(bigquery_row).collect_vec(),
        "schema": {"fields": columns},
        "pageToken": next_token,
    });
    reply(200, body)
}

fn databricks_reply(request: &Seen, sql: &str, progress: Progress) -> Response {
    let Some(result) = QueryResult::of(sql) else {
        let status = json!({"state": "FAILED", "error": {"message": "[TABLE_OR_VIEW_NOT_FOUND]"}});
        return reply(200, json!({"statement_id": "s1", "status": status}));
    };
    let [first, second] = &result.pages;
    if request.path.contains("chunks") {
        return reply(200, json!({"data_array": second}));
    }
    if progress == Progress::Running {
        let status = json!({"state": "RUNNING"});
        return reply(200, json!({"statement_id": "s1", "status": status}));
    }
    let columns = result.describe_columns(|name| {
        let kind = if name == "measured_date" {
            "TIMESTAMP"
        } else {
            "STRING"
        };
        json!({"name": name, "type_name": kind})
    });
    let link = "/api/2.0/sql/statements/s1/result/chunks/1";
    let body = json!({
        "statement_id": "s1",
        "status": {"state": "SUCCEEDED"},
        "manifest": {
            "schema": {"columns": columns},
            "total_row_count": result.row_count(),
            "truncated": false,
        },
        "result": {
            "data_array": first,
            "next_chunk_internal_link": result.has_second_page().then_some(link),
        },
    });
    reply(200, body)
}
