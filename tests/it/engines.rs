//! The real SQL on real engines: PostgreSQL, and emulators of the other three. Each is filled with the files of
//! `fixtures/platform`, and must give the answers that those files give.

use serde_json::{Value, json};

use crate::{
    activity::CHANGES,
    harness::{Stage, fields, fixture, fixture_path},
};

fn variable(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is set by the script in .ci that starts the service"))
}

/// `types` are those of text, a whole number, money and a time.
fn statements(name: impl Fn(&str) -> String, [text, whole, money, time]: [&str; 4]) -> Vec<String> {
    let kind = |column: &str| match column {
        "incremental_rows" => whole,
        "amount" => money,
        "measured_date" | "time_stamp" | "captured_at" => time,
        _ => text,
    };
    let fill = |table: &str| {
        let mut file =
            csv::Reader::from_path(fixture_path(&format!("platform/{table}.csv"))).unwrap();
        let columns = file.headers().unwrap().clone();
        let cell = |(column, cell): (&str, &str)| {
            if cell.is_empty() {
                "NULL".into()
            } else {
                format!("CAST('{cell}' AS {})", kind(column))
            }
        };
        let rows = file.records().map(|row| {
            format!(
                "({})",
                columns
                    .iter()
                    .zip(&row.unwrap())
                    .map(cell)
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        });
        let declared: Vec<_> = columns
            .iter()
            .map(|column| format!("{column} {}", kind(column)))
            .collect();
        [
            format!("CREATE TABLE {} ({})", name(table), declared.join(", ")),
            format!(
                "INSERT INTO {} VALUES {}",
                name(table),
                rows.collect::<Vec<_>>().join(", ")
            ),
        ]
    };
    [
        "incremental_mar",
        "usage_cost",
        "log",
        "audit_trail",
        "connection",
        "user",
    ]
    .into_iter()
    .flat_map(fill)
    .collect()
}

fn agrees_with_the_files(secret: &str, settings: &str) -> Stage {
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", secret);
    stage
        .run(&format!("warehouse {settings} --schema meta"))
        .exits(0)
        .says("incremental_mar, usage_cost, log and audit_trail can be read");
    for question in [
        "cost --month 2026-02 --by table",
        "cost --month 2026-02 --by destination",
        "activity --since 2026-01-01",
    ] {
        assert_eq!(
            stage.json(question).exits(0).rows(),
            stage
                .json(&format!("{question} --from {}", fixture("platform")))
                .rows(),
            "{question}"
        );
    }
    assert_eq!(
        fields(
            &stage.json("activity --since 2026-01-01 --until 2026-02-14"),
            "time event actor connection"
        ),
        CHANGES[3..]
    );
    stage
}

#[test]
#[ignore = "needs PostgreSQL, from .ci/with-postgres"]
fn postgres() {
    let psql = |sql: &str| {
        let out = std::process::Command::new("psql")
            .args(["-v", "ON_ERROR_STOP=1", "-Atc", sql])
            .output()
            .unwrap();
        assert!(
            out.status.success(),
            "{sql}: {}",
            String::from_utf8_lossy(&out.stderr)
        );
        String::from_utf8(out.stdout).unwrap()
    };
    psql(
        "CREATE SCHEMA meta; CREATE ROLE reader LOGIN PASSWORD 'reader-password'; ALTER ROLE reader SET timezone TO 'Asia/Tokyo'",
    );
    statements(
        |table| format!("meta.\"{table}\""),
        ["text", "bigint", "numeric(12,2)", "timestamptz"],
    )
    .iter()
    .for_each(|sql| _ = psql(&format!("SET timezone TO 'UTC'; {sql}")));
    psql(
        "GRANT USAGE ON SCHEMA meta TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA meta TO reader",
    );
    let place = format!(
        "--host 127.0.0.1:{} --database {} --user reader",
        variable("PGPORT"),
        variable("PGDATABASE")
    );
    agrees_with_the_files("reader-password", &format!("redshift {place}"));
    let stage = agrees_with_the_files("reader-password", &format!("postgres {place}"));

    assert!(
        psql(
            &stage
                .run("cost --sql")
                .exits(0)
                .stdout
                .replace(">= '20", ">= '19")
        )
        .contains("200.01")
    );
    psql("UPDATE meta.log SET time_stamp = now() - interval '1 day'");
    stage.run("write change-review").exits(0);
    let reviewed = psql(&stage.read("fivetran-change-review.sql"));
    assert!(
        reviewed.contains("ann@s.example")
            && reviewed.contains("delete_connector")
            && !reviewed.contains("sync_end"),
        "{reviewed}"
    );

    stage
        .with_env("FIVEKEEP_WAREHOUSE_SECRET", "wrong-password")
        .run("cost")
        .exits(2)
        .says("refuses this login")
        .never_says("wrong-password");
}

pub fn post(url: &str, body: Value) -> Value {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let reply = client
            .post(url)
            .bearer_auth("token")
            .json(&body)
            .send()
            .await
            .unwrap();
        let (status, text) = (reply.status(), reply.text().await.unwrap());
        assert!(status.is_success(), "{body}: {text}");
        serde_json::from_str(&text).unwrap()
    })
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_snowflake() {
    let url = variable("SNOWFLAKE_URL");
    let tables = statements(
        |table| format!("DB.META.\"{}\"", table.to_uppercase()),
        ["VARCHAR", "NUMBER(38,0)", "NUMBER(12,2)", "TIMESTAMP_TZ"],
    );
    for sql in ["CREATE DATABASE DB".into(), "CREATE SCHEMA DB.META".into()]
        .into_iter()
        .chain(tables)
    {
        post(
            &format!("{url}/api/v2/statements"),
            json!({"statement": sql}),
        );
    }
    agrees_with_the_files("token", &format!("snowflake --host {url} --database db"));
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_bigquery() {
    let url = variable("BIGQUERY_URL");
    post(
        &format!("{url}/bigquery/v2/projects/db/datasets"),
        json!({"datasetReference": {"projectId": "db", "datasetId": "meta"}}),
    );
    for sql in statements(
        |table| format!("`db`.`meta`.`{table}`"),
        ["STRING", "INT64", "NUMERIC", "TIMESTAMP"],
    ) {
        post(
            &format!("{url}/bigquery/v2/projects/db/queries"),
            json!({"query": sql, "useLegacySql": false}),
        );
    }
    agrees_with_the_files("token", &format!("bigquery --host {url} --database db"));
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_databricks() {
    let url = variable("DATABRICKS_URL");
    let id = post(
        &format!("{url}/api/2.0/sql/warehouses"),
        json!({"name": "small", "cluster_size": "Small"}),
    )["id"]
        .take();
    post(
        &format!("{url}/api/2.1/unity-catalog/catalogs"),
        json!({"name": "db"}),
    );
    post(
        &format!("{url}/api/2.1/unity-catalog/schemas"),
        json!({"name": "meta", "catalog_name": "db"}),
    );
    for sql in statements(
        |table| format!("`db`.`meta`.`{table}`"),
        ["STRING", "BIGINT", "DECIMAL(12,2)", "TIMESTAMP"],
    ) {
        post(
            &format!("{url}/api/2.0/sql/statements"),
            json!({"statement": sql, "warehouse_id": id}),
        );
    }
    agrees_with_the_files(
        "token",
        &format!(
            "databricks --host {url} --database db --compute {}",
            id.as_str().unwrap()
        ),
    );
}
