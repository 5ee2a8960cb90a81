//! The real SQL on real engines: PostgreSQL, and emulators of the other three. Each is filled with
//! the files of `fixtures/platform`, and must give the answers that those files give.

use std::env;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::activity::CHANGES;
use crate::harness::{Stage, fields, fixture, fixture_path};

const TABLES: [&str; 6] = [
    "incremental_mar",
    "usage_cost",
    "log",
    "audit_trail",
    "connection",
    "user",
];

fn variable(name: &str) -> String {
    env::var(name)
        .unwrap_or_else(|_| panic!("{name} is set by the script in .ci that starts the service"))
}

/// An engine's names for the types of the columns.
struct Types {
    text: &'static str,
    whole_number: &'static str,
    money: &'static str,
    time: &'static str,
}

impl Types {
    fn of(&self, column: &str) -> &'static str {
        match column {
            "incremental_rows" => self.whole_number,
            "amount" => self.money,
            "measured_date" | "time_stamp" | "captured_at" => self.time,
            _ => self.text,
        }
    }

    fn literal(&self, column: &str, cell: &str) -> String {
        if cell.is_empty() {
            return "NULL".into();
        }
        format!("CAST('{cell}' AS {})", self.of(column))
    }
}

/// The statements that create and fill every table, each under its `full_name`.
fn fill_statements(full_name: impl Fn(&str) -> String, types: &Types) -> Vec<String> {
    let mut statements = Vec::new();
    for table in TABLES {
        let path = fixture_path(&format!("platform/{table}.csv"));
        let mut file = csv::Reader::from_path(path).unwrap();
        let columns = file.headers().unwrap().clone();
        let declarations = columns
            .iter()
            .map(|column| format!("{column} {}", types.of(column)))
            .join(", ");
        let mut rows = Vec::new();
        for record in file.records() {
            let literals = columns
                .iter()
                .zip(&record.unwrap())
                .map(|(column, cell)| types.literal(column, cell))
                .join(", ");
            rows.push(format!("({literals})"));
        }
        let name = full_name(table);
        statements.push(format!("CREATE TABLE {name} ({declarations})"));
        statements.push(format!("INSERT INTO {name} VALUES {}", rows.join(", ")));
    }
    statements
}

/// Sets a warehouse up, and asks it and the files the same questions.
fn agrees_with_the_files(secret: &str, settings: &str) -> Stage {
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", secret);
    stage
        .run(&format!("warehouse {settings} --schema meta"))
        .exits(0)
        .says("incremental_mar, usage_cost, log and audit_trail can be read");
    for question in [
        "cost --month 2026-02 --by table",
        "cost --month 2026-02 --by destination",
        "cost --month 2026-02 --explain",
        "activity --since 2026-01-01",
    ] {
        let from_warehouse = stage.json(question).exits(0);
        let from_files = stage.json(&format!("{question} --from {}", fixture("platform")));
        assert_eq!(from_warehouse.rows(), from_files.rows(), "{question}");
    }
    // The files' days are long past, so the window is made to reach back to them.
    let by_files = stage
        .another_machine()
        .policy("thresholds.unused_days = 3650");
    by_files
        .run(&format!("warehouse --exports {}", fixture("platform")))
        .exits(0);
    stage.write("fivekeep.toml", "thresholds.unused_days = 3650");
    stage.run("check --only access-unused").exits(0);
    let answer = by_files
        .run("who prod")
        .exits(0)
        .says("The log shows changes");
    assert_eq!(stage.run("who prod").stdout, answer.stdout);
    assert!(answer.stdout.contains("the last on"), "{}", answer.stdout);
    let earliest = stage.json("activity --since 2026-01-01 --until 2026-02-14");
    assert_eq!(
        fields(&earliest, "time event actor connection"),
        CHANGES[3..]
    );
    stage
}

fn psql(sql: &str) -> String {
    let out = Command::new("psql")
        .args(["-v", "ON_ERROR_STOP=1", "-Atc", sql])
        .output()
        .unwrap();
    let errors = String::from_utf8_lossy(&out.stderr);
    assert!(out.status.success(), "{sql}: {errors}");
    String::from_utf8(out.stdout).unwrap()
}

/// Fills the schema `meta`, for a login `reader` whose time zone is far from UTC.
fn fill_postgres() {
    psql("CREATE SCHEMA meta");
    psql("CREATE ROLE reader LOGIN PASSWORD 'reader-password'");
    psql("ALTER ROLE reader SET timezone TO 'Asia/Tokyo'");
    let types = Types {
        text: "text",
        whole_number: "bigint",
        money: "numeric(12,2)",
        time: "timestamptz",
    };
    for sql in fill_statements(|table| format!("meta.\"{table}\""), &types) {
        psql(&format!("SET timezone TO 'UTC'; {sql}"));
    }
    psql("GRANT USAGE ON SCHEMA meta TO reader");
    psql("GRANT SELECT ON ALL TABLES IN SCHEMA meta TO reader");
}

#[test]
#[ignore = "needs PostgreSQL, from .ci/with-postgres"]
fn postgres() {
    fill_postgres();
    let port = variable("PGPORT");
    let database = variable("PGDATABASE");
    let login = format!("--host 127.0.0.1:{port} --database {database} --user reader");
    agrees_with_the_files("reader-password", &format!("redshift {login}"));
    let stage = agrees_with_the_files("reader-password", &format!("postgres {login}"));

    connects_with_tls(&format!("--host 127.0.0.1:{port} --database {database}"));
    reads_redshifts_super_and_the_older_table(&login);

    // The printed queries start a year ago. A century earlier, they always reach the fixture.
    let export_queries = stage.run("cost --sql").exits(0).stdout;
    let exported = psql(&export_queries.replace(">= '20", ">= '19"));
    assert!(exported.contains("200.01"));

    psql("UPDATE meta.log SET time_stamp = now() - interval '1 day'");
    stage.run("write change-review").exits(0);
    let reviewed = psql(&stage.read("fivetran-change-review.sql"));
    assert!(reviewed.contains("ann@s.example"), "{reviewed}");
    assert!(reviewed.contains("delete_connector"), "{reviewed}");
    assert!(!reviewed.contains("sync_end"), "{reviewed}");

    stage
        .with_env("FIVEKEEP_WAREHOUSE_SECRET", "wrong-password")
        .run("cost")
        .exits(2)
        .says("refuses this login")
        .never_says("wrong-password");
}

fn connects_with_tls(place: &str) {
    psql("CREATE ROLE over_tls LOGIN PASSWORD 'tls-password' IN ROLE reader");
    let folder = variable("PGHOST");
    let login = format!("postgres {place} --user over_tls");
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", "tls-password");
    // The server refuses this role in plain text, and nobody vouches for its certificate.
    let connect = format!("warehouse {login} --schema meta");
    stage.run(&connect).exits(0);
    stage
        .run(&format!("{connect} --ca {folder}/stranger.pem"))
        .exits(3)
        .says("certificate")
        .says("--ca FILE");
    agrees_with_the_files("tls-password", &format!("{login} --ca {folder}/ca.pem"));
}

/// PostgreSQL stands in for Redshift, with a type whose cast to text is of no use.
fn reads_redshifts_super_and_the_older_table(login: &str) {
    psql(
        "CREATE SCHEMA old;
         CREATE DOMAIN super AS bytea;
         CREATE FUNCTION public.json_serialize(super) RETURNS text RETURN convert_from($1, 'UTF8');
         CREATE TABLE old.log AS
           SELECT time_stamp, connection_id, message_event,
                  convert_to(message_data, 'UTF8')::super AS message_data
           FROM meta.log;
         CREATE TABLE old.connector AS SELECT * FROM meta.connection;
         GRANT USAGE ON SCHEMA old TO reader;
         GRANT SELECT ON ALL TABLES IN SCHEMA old TO reader",
    );
    let stage = Stage::small().with_env("FIVEKEEP_WAREHOUSE_SECRET", "reader-password");
    stage
        .run(&format!("warehouse redshift {login} --schema old"))
        .exits(0);
    stage
        .run("activity --since 2026-01-01")
        .exits(0)
        .says("ann@s.example")
        .says("old, gone");
    psql("DROP SCHEMA old CASCADE; DROP DOMAIN super CASCADE");
}

/// Sends a request that must succeed to an emulator.
pub fn post(url: &str, body: Value) -> Value {
    Runtime::new().unwrap().block_on(async {
        let client = reqwest::Client::builder().no_proxy().build().unwrap();
        let request = client.post(url).bearer_auth("token").json(&body);
        let reply = request.send().await.unwrap();
        let status = reply.status();
        let text = reply.text().await.unwrap();
        assert!(status.is_success(), "{body}: {text}");
        serde_json::from_str(&text).unwrap()
    })
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_snowflake() {
    let url = variable("SNOWFLAKE_URL");
    let statements_url = format!("{url}/api/v2/statements");
    let execute = |sql: &str| post(&statements_url, json!({"statement": sql}));
    execute("CREATE DATABASE DB");
    execute("CREATE SCHEMA DB.META");
    let types = Types {
        text: "VARCHAR",
        whole_number: "NUMBER(38,0)",
        money: "NUMBER(12,2)",
        time: "TIMESTAMP_TZ",
    };
    let full_name = |table: &str| format!("DB.META.\"{}\"", table.to_uppercase());
    for sql in fill_statements(full_name, &types) {
        execute(&sql);
    }
    agrees_with_the_files("token", &format!("snowflake --host {url} --database db"));
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_bigquery() {
    let url = variable("BIGQUERY_URL");
    let project_url = format!("{url}/bigquery/v2/projects/db");
    let dataset = json!({"datasetReference": {"projectId": "db", "datasetId": "meta"}});
    post(&format!("{project_url}/datasets"), dataset);
    let types = Types {
        text: "STRING",
        whole_number: "INT64",
        money: "NUMERIC",
        time: "TIMESTAMP",
    };
    for sql in fill_statements(|table| format!("`db`.`meta`.`{table}`"), &types) {
        let query = json!({"query": sql, "useLegacySql": false});
        post(&format!("{project_url}/queries"), query);
    }
    agrees_with_the_files("token", &format!("bigquery --host {url} --database db"));
}

#[test]
#[ignore = "needs an emulator, from .ci/emulators"]
fn emulated_databricks() {
    let url = variable("DATABRICKS_URL");
    let create = |route: &str, body| post(&format!("{url}/api/{route}"), body);
    let warehouse = create(
        "2.0/sql/warehouses",
        json!({"name": "small", "cluster_size": "Small"}),
    );
    let id = warehouse["id"].as_str().unwrap();
    create("2.1/unity-catalog/catalogs", json!({"name": "db"}));
    create(
        "2.1/unity-catalog/schemas",
        json!({"name": "meta", "catalog_name": "db"}),
    );
    let types = Types {
        text: "STRING",
        whole_number: "BIGINT",
        money: "DECIMAL(12,2)",
        time: "TIMESTAMP",
    };
    let mut statements = fill_statements(|table| format!("`db`.`meta`.`{table}`"), &types);
    // The emulator lacks these two of Databricks's functions, and runs in UTC.
    statements.push("CREATE MACRO to_utc_timestamp(moment, place) AS moment".into());
    statements.push("CREATE MACRO current_timezone() AS 'UTC'".into());
    for sql in statements {
        create(
            "2.0/sql/statements",
            json!({"statement": sql, "warehouse_id": id}),
        );
    }
    let settings = format!("databricks --host {url} --database db --compute {id}");
    agrees_with_the_files("token", &settings);
}
