//! Servers that misbehave, files of noise, and keys pressed at random.

use axum::response::{IntoResponse, Response};
use crossterm::event::{Event, MouseButton, MouseEvent, MouseEventKind};
use fivekeep::testing::Mode;
use fivekeep::testing::{Headless, KEY, Mishap, SECRET, Seen};
use proptest::{collection::vec, prelude::*, sample::select};
use serde_json::json;

use crate::{
    harness::{Stage, fixture, fixture_path, gzip},
    mock::{Mock, reply},
    properties::seeded,
};

fn refused_by(answer: impl FnMut(&Seen) -> Response + Send + 'static, cause: &str) {
    let server = Mock::new(answer);
    Stage::small()
        .with_env("FIVETRAN_API_URL", &format!("{}/v1", server.url))
        .run("list users")
        .exits(3)
        .says(cause);
}

#[test]
fn a_cursor_that_repeats_or_never_ends_is_given_up() {
    let page = |cursor: String| {
        reply(
            200,
            json!({"code": "Success", "data": {"items": [], "next_cursor": cursor}}),
        )
    };
    refused_by(move |_| page("same".into()), "cursor");
    refused_by(
        move |seen| {
            page(format!(
                "{}",
                seen.query
                    .get("cursor")
                    .map_or(0, |last| last.parse::<u32>().unwrap() + 1)
            ))
        },
        "500 pages",
    );
}

#[test]
fn a_proxys_page_is_named_and_not_printed() {
    refused_by(
        |_| axum::response::Html("<html>Sign in to the network</html>").into_response(),
        "proxy",
    );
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
    let strokes = vec(
        (
            0..good.len(),
            prop_oneof![any::<u8>(), select(b",;\"\n\t-0{[".as_slice())],
        ),
        1..6,
    );
    let struck = (strokes, 0..good.len() * 4).prop_map(move |(strokes, length)| {
        let mut bytes = good.clone();
        strokes.into_iter().for_each(|(at, byte)| bytes[at] = byte);
        bytes.truncate(length);
        bytes
    });
    prop_oneof![1 => vec(any::<u8>(), 0..300), 4 => struck]
}

#[test]
fn no_bytes_make_a_reader_panic() {
    let stage = Stage::small();
    stage
        .run("offboard bob@s.example --keep-user -o plan.json")
        .exits(0);
    stage.run("snapshot good").exits(0);
    let [mar, log, audit, roster, workbook, policy] = [
        "platform/incremental_mar.csv",
        "platform/log.csv",
        "platform/audit_trail.csv",
        "roster.csv",
        "roster.xlsx",
        "formats/1/fivekeep.toml",
    ]
    .map(|name| std::fs::read(fixture_path(name)).unwrap());
    let readers = [
        ("in.csv", "cost --from in.csv", mar.clone()),
        ("in.csv.gz", "cost --from in.csv.gz", gzip(mar)),
        ("in.csv", "activity --from in.csv", log),
        ("in.csv", "activity --from in.csv", audit),
        (
            "in.jsonl",
            "activity --from in.jsonl",
            br#"{"event":"edit_user","created":"2026-02-14T09:15:00Z","data":{"actor":"a"}}"#
                .into(),
        ),
        ("in.csv", "roster in.csv", roster),
        ("in.xlsx", "roster in.xlsx", workbook),
        ("in.toml", "check --policy in.toml", policy),
        ("in.json", "apply in.json", stage.read("plan.json").into()),
        (
            "good/account.json",
            "diff good",
            stage.read("good/account.json").into(),
        ),
    ];
    for (file, command, good) in readers {
        proptest!(seeded(24), |(bytes in damaged(good.clone()))| {
            stage.write(file, bytes);
            let out = stage.run(&format!("--offline {command}"));
            prop_assert!(out.code < 2 || (out.code <= 3 && out.stderr.contains("error: ")), "{command}: {}", out.all());
        });
    }
}

#[derive(Clone, Debug)]
enum Input {
    Key(&'static str),
    Size(u16, u16),
    Click(u16, u16),
    Paste(String),
}

fn input() -> impl Strategy<Value = Input> {
    let keys = "1 2 3 4 5 6 7 8 enter enter enter enter esc esc tab space j j down up G g pgdn / : ? a A b c C d D e f F H K L m n o p p Q r R s S t u U w x X y y [ ] 界 \u{301}";
    prop_oneof![
        40 => select(keys.split(' ').collect::<Vec<_>>()).prop_map(Input::Key),
        1 => (1..12_u16, 1..8_u16).prop_map(|(width, height)| Input::Size(width, height)),
        2 => (1..200_u16, 1..60_u16).prop_map(|(width, height)| Input::Size(width, height)),
        3 => (0..130_u16, 0..30_u16).prop_map(|(column, row)| Input::Click(column, row)),
        1 => any::<String>().prop_map(Input::Paste),
    ]
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_keys_or_sizes_panic_or_write_without_a_confirmation(inputs in vec(input(), 150)) {
        let stage = Stage::small();
        stage.sandbox.state().world.find_mut("teams", "t_old").unwrap()["name"] = json!("数据团队 e\u{301}\u{301} 👩‍👩‍👧");
        stage.run(&format!("warehouse --exports {}", fixture("platform"))).exits(0);
        let mut console = Headless::open(stage.folder.path(), &stage.sandbox.url, (KEY, SECRET), Mode::ReadWrite, (80, 24)).unwrap();
        for input in inputs {
            let (asked, written) = (console.idle().screen().contains("y apply"), stage.writes().len());
            match input.clone() {
                Input::Key(name) => console.key(name),
                Input::Size(width, height) => console.send(Event::Resize(width, height)),
                Input::Paste(text) => console.send(Event::Paste(text)),
                Input::Click(column, row) => {
                    console.send(Event::Mouse(MouseEvent { kind: MouseEventKind::Down(MouseButton::Left), column, row, modifiers: crossterm::event::KeyModifiers::NONE }))
                }
            }
            .idle();
            prop_assert!(stage.writes().len() == written || (asked && matches!(input, Input::Key("y"))));
        }
    }
}

#[test]
fn every_page_draws_at_every_small_size() {
    let stage = Stage::demo();
    stage
        .run(&format!("warehouse --exports {}", fixture("platform")))
        .exits(0);
    let mut console = stage.console();
    for keys in [
        "1",
        "enter",
        "2 o",
        "r p",
        "a A",
        "esc esc 4",
        "5 n",
        "esc 6",
        "7 F",
        "esc 8",
        "enter",
        "esc X",
        "Q enter",
        "H",
        "?",
    ] {
        console.send(Event::Resize(80, 24)).press(keys);
        for (width, height) in [1, 2, 3, 5, 9, 30]
            .into_iter()
            .flat_map(|width| [1, 2, 3, 4, 6, 21].map(|height| (width, height)))
        {
            assert_eq!(
                console
                    .send(Event::Resize(width, height))
                    .screen()
                    .split('\n')
                    .count(),
                usize::from(height),
                "{keys}"
            );
        }
    }
}
