//! Servers that misbehave, and files of noise.

use axum::response::{Html, IntoResponse, Response};
use fivekeep::testing::{Mishap, Seen};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::harness::{Out, Stage, fixture_path, gzip};
use crate::mock::{Mock, reply};
use crate::properties::seeded;

fn list_users_from(answer: impl FnMut(&Seen) -> Response + Send + 'static) -> Out {
    let server = Mock::new(answer);
    Stage::small()
        .with_env("FIVETRAN_API_URL", &format!("{}/v1", server.url))
        .run("list users")
}

fn empty_page(next_cursor: &str) -> Response {
    let data = json!({"items": [], "next_cursor": next_cursor});
    reply(200, json!({"code": "Success", "data": data}))
}

#[test]
fn a_cursor_that_repeats_or_never_ends_is_given_up() {
    list_users_from(|_| empty_page("same"))
        .exits(3)
        .says("cursor");

    let count_up = |seen: &Seen| {
        let last = seen.query.get("cursor");
        let next = last.map_or(0, |last| last.parse::<u32>().unwrap() + 1);
        empty_page(&next.to_string())
    };
    list_users_from(count_up).exits(3).says("500 pages");
}

#[test]
fn a_proxys_page_is_named_and_not_printed() {
    let sign_in = Html("<html>Sign in to the network</html>");
    list_users_from(move |_| sign_in.into_response())
        .exits(3)
        .says("proxy")
        .never_says("<html>");
}

#[test]
fn a_reply_that_unpacks_without_end_is_refused() {
    let packed = gzip(vec![b' '; 129 << 20]);
    let server =
        Mock::new(move |_| ([("content-encoding", "gzip")], packed.clone()).into_response());
    let line = format!(
        "lake check --trust-host 127.0.0.1 --endpoint {} --catalog c",
        server.url
    );
    Stage::small()
        .without_key()
        .pipe(&line, "id:secret")
        .exits(3)
        .says("128 MiB");
}

#[test]
fn a_stalled_reply_is_asked_for_again() {
    let stage = Stage::small().with_env("FIVEKEEP_TIMEOUT", "2");
    stage.strike_read(0, Mishap::Stall);
    assert_eq!(stage.json("list users").exits(0).rows().len(), 5);
}

#[test]
fn a_line_without_end_is_refused() {
    let stage = Stage::small().without_key();
    let header = include_str!("../fixtures/platform/incremental_mar.csv");
    stage.write("long.csv", format!("{header}\"{}", "x".repeat(17 << 20)));
    stage.run("cost --from long.csv").exits(2).says("16 MiB");
}

/// Arbitrary bytes, or a good file with some of its bytes overwritten, or cut short.
fn damaged(good: Vec<u8>) -> impl Strategy<Value = Vec<u8>> {
    let separator = select(b",;\"\n\t-0{[".as_slice());
    let new_byte = prop_oneof![any::<u8>(), separator];
    let overwrites = vec((0..good.len(), new_byte), 1..6);
    // One file in four is cut short.
    let lengths = 0..good.len() * 4;
    let altered = (overwrites, lengths).prop_map(move |(overwrites, length)| {
        let mut bytes = good.clone();
        for (offset, byte) in overwrites {
            bytes[offset] = byte;
        }
        bytes.truncate(length);
        bytes
    });
    prop_oneof![1 => vec(any::<u8>(), 0..300), 4 => altered]
}

#[test]
fn no_bytes_make_a_reader_panic() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user -o plan.json")
        .exits(0);
    stage.run("snapshot good").exits(0);
    let sample = |name| std::fs::read(fixture_path(name)).unwrap();
    let usage = sample("platform/incremental_mar.csv");
    let log = sample("platform/log.csv");
    let audit_trail = sample("platform/audit_trail.csv");
    let event = br#"{"event":"edit_user","created":"2026-02-14T09:15:00Z","data":{"actor":"a"}}"#;
    let policy = sample("formats/1/fivekeep.toml");
    let plan = stage.read("plan.json").into_bytes();
    let snapshot = stage.read("good/account.json").into_bytes();
    let readers = [
        ("in.csv", "cost --from in.csv", usage.clone()),
        ("in.csv.gz", "cost --from in.csv.gz", gzip(usage)),
        ("in.csv", "activity --from in.csv", log),
        ("in.csv", "activity --from in.csv", audit_trail),
        ("in.jsonl", "activity --from in.jsonl", event.to_vec()),
        ("in.csv", "roster in.csv", sample("roster.csv")),
        ("in.xlsx", "roster in.xlsx", sample("roster.xlsx")),
        ("in.toml", "check --policy in.toml", policy),
        ("in.json", "apply in.json", plan),
        ("good/account.json", "diff good", snapshot),
    ];
    for (file, command, good) in readers {
        proptest!(seeded(24), |(bytes in damaged(good.clone()))| {
            stage.write(file, bytes);
            let out = stage.run(&format!("--offline {command}"));
            let failed_cleanly = out.code <= 3 && out.stderr.contains("error: ");
            prop_assert!(out.code < 2 || failed_cleanly, "{command}: {}", out.all());
        });
    }
}
