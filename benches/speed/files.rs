//! Reading large exports.

use std::{
    fs::File,
    io::{BufWriter, Write},
};

use tempfile::TempDir;

use crate::{BINARY, measure, program};

const DUCKDB: &str = "import duckdb; duckdb.sql(\"SELECT date_trunc('month', measured_date), destination_id, connection_name, schema_name, table_name, \
    free_type, sum(incremental_rows) FROM 'data.csv' GROUP BY ALL\").fetchall()";

fn export(header: &str, rows: usize, row: impl Fn(usize) -> String) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut file = BufWriter::new(File::create(folder.path().join("data.csv")).unwrap());
    writeln!(file, "{header}").unwrap();
    (0..rows).for_each(|n| writeln!(file, "{}", row(n)).unwrap());
    file.flush().unwrap();
    folder
}

/// A year of 4,000 tables in 200 connections, with the rows in no useful order.
pub fn cost() {
    for rows in [500_000, 5_000_000] {
        let folder = export(
            "measured_date,destination_id,connection_name,schema_name,table_name,free_type,incremental_rows",
            rows,
            |n| {
                let (table, day, kind) = (
                    n * 7_919 % 4_000,
                    n / 7 % 336,
                    if n % 11 == 0 { "SYSTEM" } else { "PAID" },
                );
                let source = table % 200;
                format!(
                    "2026-{:02}-{:02},group_{},source_{source},source_{source},table_{table},{kind},{}",
                    day / 28 + 1,
                    day % 28 + 1,
                    source % 15,
                    n % 9_973
                )
            },
        );
        let (ours, peak) = measure(
            program(BINARY, folder.path()).args(["cost", "--from", "data.csv", "--format", "csv"]),
            5,
        );
        let (theirs, their_peak) =
            measure(program("python3", folder.path()).args(["-c", DUCKDB]), 5);
        println!(
            "  {rows} rows: {ours:.2?} and {peak:.0} MB; DuckDB {theirs:.2?} and {their_peak:.0} MB; ratio {:.2}",
            ours.div_duration_f64(theirs)
        );
    }
}

pub fn log() {
    for (every, what) in [(100, "one in a hundred"), (1, "every one")] {
        let folder = export(
            "time_stamp,connection_id,message_event,message_data",
            1_000_000,
            |n| {
                let (event, data) = if n % every == 0 {
                    ("pause_connector", "actor")
                } else {
                    ("sync_end", "status")
                };
                format!(
                    "{},c{},{event},\"{{\"\"{data}\"\":\"\"u{}@b.example\"\"}}\"",
                    jiff::Timestamp::from_second(1_767_225_600 + n as i64 * 20).unwrap(),
                    n % 600,
                    n % 50
                )
            },
        );
        let (time, peak) = measure(
            program(BINARY, folder.path())
                .args(["activity", "--from", "data.csv", "--format", "csv"]),
            3,
        );
        println!("  a million rows, {what} a change: {time:.2?} and {peak:.0} MB");
    }
}
