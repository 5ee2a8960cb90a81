//! The console under keys pressed at random, and at sizes that nothing fits in.

use crossterm::event::Event;
use fivekeep::testing::{Headless, Mode, SECRET};
use itertools::iproduct;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::harness::{Stage, click, fixture};
use crate::properties::seeded;

/// A key that is listed more often is pressed more often.
/// Besides every bound key: the tabs, those that lead furthest, and some that are only text.
const MORE_KEYS: &str =
    "0 1 2 3 4 5 6 7 8 enter enter enter enter esc esc space j j p y 界 \u{301}";

fn keys() -> Vec<&'static str> {
    let mut keys = Headless::bound_keys();
    keys.extend(MORE_KEYS.split(' '));
    keys
}

#[derive(Clone, Debug)]
enum Input {
    Key(&'static str),
    Size(u16, u16),
    Click(u16, u16),
    Paste(String),
    /// Lets slow work get one event further.
    Step,
    /// Lets all slow work end.
    Wait,
}

fn any_input() -> impl Strategy<Value = Input> {
    prop_oneof![
        40 => select(keys()).prop_map(Input::Key),
        1 => (1..12_u16, 1..8_u16).prop_map(|(width, height)| Input::Size(width, height)),
        2 => (1..200_u16, 1..60_u16).prop_map(|(width, height)| Input::Size(width, height)),
        3 => (0..130_u16, 0..30_u16).prop_map(|(column, row)| Input::Click(column, row)),
        1 => any::<String>().prop_map(Input::Paste),
        15 => Just(Input::Step),
        15 => Just(Input::Wait),
    ]
}

fn send(console: &mut Headless, input: &Input) {
    match input {
        Input::Key(name) => console.key(name),
        Input::Size(width, height) => console.send(Event::Resize(*width, *height)),
        Input::Click(column, row) => console.send(click(*column, *row)),
        Input::Paste(text) => console.send(Event::Paste(text.clone())),
        Input::Step => console.step(),
        Input::Wait => console.idle(),
    };
}

/// Gives the Cost and Activity tabs something to draw.
fn add_usage_and_logs(stage: &Stage) {
    let exports = fixture("platform");
    stage
        .run(&format!("warehouse --exports {exports}"))
        .exits(0);
}

/// With wide, combining and joined characters in a team's name.
fn stage_with_awkward_name() -> Stage {
    let stage = Stage::small();
    {
        let world = &mut stage.sandbox.state().world;
        let team = world.find_mut("teams", "t_old").unwrap();
        team["name"] = json!("数据团队 e\u{301}\u{301} 👩\u{200d}👩\u{200d}👧");
    }
    stage
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn no_keys_or_sizes_panic_or_write_without_a_confirmation(inputs in vec(any_input(), 240)) {
        play(&inputs);
    }
}

/// Work goes on only at `Step` and `Wait`, so most keys arrive while some job is running.
fn play(inputs: &[Input]) {
    let stage = stage_with_awkward_name();
    add_usage_and_logs(&stage);
    let mut console = stage.open(Mode::ReadWrite, (80, 24));
    for input in inputs {
        let was_asked = console.screen().contains("y apply");
        let confirms = was_asked && matches!(input, Input::Key("y"));
        // Keys that were typed ahead meet a screen that this test has not seen.
        let may_start_a_run = confirms || console.has_typeahead();
        let was_applying = console.is_applying();
        let writes_before = stage.writes().len();

        send(&mut console, input);

        if !was_applying && !may_start_a_run {
            assert!(!console.is_applying(), "{input:?} started a run");
            assert_eq!(stage.writes().len(), writes_before);
        }
    }
    assert!(!console.idle().has_typeahead());
    assert!(!console.state().contains(SECRET));
}

#[test]
fn every_page_draws_at_every_small_size() {
    let stage = Stage::demo();
    add_usage_and_logs(&stage);
    let mut console = stage.console();
    // Each stop is reached from the one before.
    let tour = [
        ("the destinations", "1"),
        ("a destination", "enter"),
        ("the offboarding dialog", "2 o"),
        ("the review", "r p"),
        ("the last confirmation", "a A"),
        ("the roles", "esc esc 4"),
        ("the form for a new key", "5 n"),
        ("the cost", "esc 6"),
        ("the activity filter", "7 F"),
        ("the pass", "esc 8"),
        ("the pass's first question", "enter"),
        ("the matrix", "esc X"),
        ("the access review", "Q enter"),
        ("the history", "H"),
        ("the help", "?"),
    ];
    for (page, keys) in tour {
        console.send(Event::Resize(80, 24)).press(keys);
        for (width, height) in iproduct!([1, 2, 3, 5, 9, 30], [1, 2, 3, 4, 6, 21]) {
            let screen = console.send(Event::Resize(width, height)).screen();
            assert_eq!(screen.split('\n').count(), usize::from(height), "{page}");
        }
    }
}
