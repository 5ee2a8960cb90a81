//! Reading large exports.

use std::fs::File;
use std::io::{BufWriter, Write};

use jiff::Timestamp;
use tempfile::TempDir;

use crate::{BINARY, measure, program};

/// The same grouping as fivekeep's, for Python to run.
const DUCKDB: &str = "import duckdb; duckdb.sql(\"\
    SELECT date_trunc('month', measured_date), destination_id, connection_name, schema_name, \
    table_name, free_type, sum(incremental_rows) FROM 'data.csv' GROUP BY ALL\").fetchall()";

const USAGE_HEADER: &str = "measured_date,destination_id,connection_name,schema_name,table_name,\
    free_type,incremental_rows";
const LOG_HEADER: &str = "time_stamp,connection_id,message_event,message_data";

/// A folder that holds `data.csv`.
fn export(header: &str, rows: usize, row: impl Fn(usize) -> String) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut file = BufWriter::new(File::create(folder.path().join("data.csv")).unwrap());
    writeln!(file, "{header}").unwrap();
    for n in 0..rows {
        writeln!(file, "{}", row(n)).unwrap();
    }
    file.flush().unwrap();
    folder
}

/// A year of 4,000 tables in 200 connections, with the rows in no useful order.
fn usage_row(n: usize) -> String {
    let day_of_year = n / 7 % 336;
    let date = format!(
        "2026-{:02}-{:02}",
        day_of_year / 28 + 1,
        day_of_year % 28 + 1
    );
    let table = n * 7_919 % 4_000;
    let source = table % 200;
    let group = source % 15;
    let kind = if n.is_multiple_of(11) {
        "SYSTEM"
    } else {
        "PAID"
    };
    let rows = n % 9_973;
    format!("{date},group_{group},source_{source},source_{source},table_{table},{kind},{rows}")
}

/// One row in `change_every` is someone's change, and the rest are syncs.
fn log_row(n: usize, change_every: usize) -> String {
    let time = Timestamp::from_second(1_767_225_600 + n as i64 * 20).unwrap();
    let connection = n % 600;
    let user = n % 50;
    let (event, field) = if n.is_multiple_of(change_every) {
        ("pause_connector", "actor")
    } else {
        ("sync_end", "status")
    };
    format!(r#"{time},c{connection},{event},"{{""{field}"":""u{user}@b.example""}}""#)
}

pub fn cost() {
    for rows in [500_000, 5_000_000] {
        let folder = export(USAGE_HEADER, rows, usage_row);

        let mut fivekeep = program(BINARY, folder.path());
        fivekeep.args(["cost", "--from", "data.csv", "--format", "csv"]);
        let (time, peak) = measure(&mut fivekeep, 5);

        let mut duckdb = program("python3", folder.path());
        duckdb.args(["-c", DUCKDB]);
        let (duckdb_time, duckdb_peak) = measure(&mut duckdb, 5);

        let ratio = time.div_duration_f64(duckdb_time);
        println!(
            "  {rows} rows: {time:.2?} and {peak:.0} MB; \
             DuckDB {duckdb_time:.2?} and {duckdb_peak:.0} MB; ratio {ratio:.2}"
        );
    }
}

pub fn log() {
    for (change_every, what) in [(100, "one in a hundred"), (1, "every one")] {
        let folder = export(LOG_HEADER, 1_000_000, |n| log_row(n, change_every));
        let mut fivekeep = program(BINARY, folder.path());
        fivekeep.args(["activity", "--from", "data.csv", "--format", "csv"]);
        let (time, peak) = measure(&mut fivekeep, 3);
        println!("  a million rows, {what} a change: {time:.2?} and {peak:.0} MB");
    }
}
