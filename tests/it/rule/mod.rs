//! The rule itself, on random accounts: every write belongs to an operation that was confirmed, and
//! nobody gains what no review showed. Commands are cut off and repeated with other arguments, and
//! a colleague edits the account in between. Only the sandbox's state and the commands' output are
//! believed.

mod clones;

use std::time::Duration;

use fivekeep::testing::{Mishap, World};
use itertools::Itertools;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use crate::harness::{Moment, Out, Stage, When};
use crate::oracle::{
    Access, {self},
};
use crate::properties::{POLICY, seeded, story};

const PEOPLE: [&str; 3] = ["p0", "p1", "p2"];
const DESTINATIONS: &[&str] = &["g_d0", "g_d1", "g_d2"];
const STORY_TEAMS: [&str; 2] = ["t_t0", "t_t1"];
const CONSENT: &str = "--yes --allow-irreversible";

#[derive(Clone, Debug)]
enum Command {
    Delete(Vec<&'static str>),
    RemoveAccess(Vec<&'static str>),
    CreateKey {
        preset: &'static str,
    },
    Undo {
        run: u32,
    },
    /// Applies the plan that was saved last.
    Apply,
}

#[derive(Clone, Copy, Debug)]
enum Interruption {
    Kill,
    Strike(Mishap),
}

#[derive(Clone, Debug)]
enum Event {
    /// Perhaps cut off at the write with that number.
    Run(Command, Option<(Interruption, usize, When)>),
    /// Saves the plan of this command line.
    Save(String),
    ColleagueRevokes(&'static str, &'static str),
    ColleagueAddsToTeams(&'static str),
    /// Takes away every role and membership, except those of the story's own teams.
    ColleagueCutsBack(&'static str),
}

fn any_command() -> impl Strategy<Value = Command> {
    let people = || subsequence(PEOPLE.to_vec(), 1..=2);
    prop_oneof![
        1 => people().prop_map(Command::Delete),
        3 => people().prop_map(Command::RemoveAccess),
        2 => select(&["audit", "terraform"][..]).prop_map(|preset| Command::CreateKey { preset }),
        3 => (1..3_u32).prop_map(|run| Command::Undo { run }),
        4 => Just(Command::Apply),
    ]
}

fn any_event() -> impl Strategy<Value = Event> {
    let how = select(vec![
        Interruption::Kill,
        Interruption::Strike(Mishap::Drop),
        Interruption::Strike(Mishap::ServerError),
    ]);
    let when = select(vec![When::BeforeEffect, When::AfterEffect]);
    let cut = option::weighted(0.4, (how, 0..2_usize, when));
    let saved = select(&["plan", "plan --step 4", "undo 1", "undo 2"][..]);
    let person = || select(PEOPLE.to_vec());
    let grant = (person(), select(DESTINATIONS));
    prop_oneof![
        8 => (any_command(), cut).prop_map(|(command, cut)| Event::Run(command, cut)),
        2 => saved.prop_map(|line| Event::Save(line.into())),
        2 => grant.prop_map(|(who, on)| Event::ColleagueRevokes(who, on)),
        1 => person().prop_map(Event::ColleagueAddsToTeams),
        2 => person().prop_map(Event::ColleagueCutsBack),
    ]
}

impl Command {
    fn line(&self) -> String {
        let addresses = |people: &[&str]| {
            people
                .iter()
                .map(|name| format!("{name}@r.example"))
                .join(" ")
        };
        match self {
            Self::Delete(people) => format!("offboard {}", addresses(people)),
            Self::RemoveAccess(people) => format!("offboard {} --keep-user", addresses(people)),
            Self::CreateKey { preset } => format!("key create ci --preset {preset}"),
            Self::Undo { run } => format!("undo {run}"),
            Self::Apply => "apply plan.json".into(),
        }
    }

    /// Whether a write can be part of what this command asks for. `plan` is the one that it shows.
    fn explains(&self, moment: &Moment, plan: &Value) -> bool {
        let request = &moment.request;
        let is_about = |name: &&str| request.path.contains(&format!("/u_{name}"));
        let deletes_a_user = request.method == "DELETE"
            && request.path.split('/').count() == 4
            && request.path.starts_with("/v1/users/");
        match self {
            Self::Delete(people) => deletes_a_user && people.iter().any(is_about),
            Self::RemoveAccess(people) => !deletes_a_user && people.iter().any(is_about),
            Self::CreateKey { preset } => {
                let manages = request.body.to_string().contains("MANAGE");
                request.path == "/v1/system-keys" && manages == (*preset == "terraform")
            }
            Self::Undo { .. } | Self::Apply => {
                let changes = plan["changes"].to_string();
                let sent = format!("{} {}", request.path, request.body);
                let mut ids = sent.split(['/', '"', ' ']).filter(|word| is_story_id(word));
                ids.all(|id| changes.contains(id))
            }
        }
    }
}

/// Of a user or a destination. A team that a plan creates has no id in that plan.
fn is_story_id(word: &str) -> bool {
    word.starts_with("u_") || word.starts_with("g_")
}

/// Runs the command, and cuts it off if it gets as far as that write.
fn run(stage: &Stage, command: &Command, cut: Option<(Interruption, usize, When)>) -> Out {
    let mut kills = false;
    match cut {
        Some((Interruption::Kill, write, when)) => {
            stage.strike_write(write, Mishap::Stall, when);
            kills = true;
        }
        Some((Interruption::Strike(mishap), write, when)) => {
            stage.strike_write(write, mishap, when);
        }
        None => {}
    }
    let mut child = stage.spawn(&format!("{} {CONSENT}", command.line()));
    while kills && child.try_wait().unwrap().is_none() {
        if stage.sandbox.state().fault.is_none() {
            stage.kill(&mut child);
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    let out = child.wait_with_output().unwrap().into();
    stage.sandbox.state().fault = None;
    out
}

/// The plan that a command is about to apply, as a file shows it.
fn plan_of(stage: &Stage, command: &Command) -> Value {
    let file = match command {
        Command::Apply => "plan.json",
        Command::Undo { run } => {
            std::fs::remove_file(stage.path("undo.json")).ok();
            stage.run(&format!("undo {run} -o undo.json"));
            "undo.json"
        }
        _ => return Value::Null,
    };
    let text = std::fs::read_to_string(stage.path(file)).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

fn assert_gains_were_shown(before: &Access, now: &Access, shown: &Access, out: &Out) {
    for (place, power) in now {
        let allowed = before.get(place).max(shown.get(place)).unwrap_or(&0);
        assert!(power <= allowed, "{place:?} got {power}:\n{}", out.all());
    }
}

fn add_to_every_team(world: &mut World, user: &str) {
    if world.find("users", user).is_none() {
        return;
    }
    for team in world.list("teams").to_vec() {
        let members = format!("teams/{}/users", team["id"].as_str().unwrap());
        if world.find(&members, user).is_none() {
            world.push(&members, json!({"user_id": user, "role": "Team Member"}));
        }
    }
}

fn cut_back(world: &mut World, user: &str) {
    if let Some(fields) = world.find_mut("users", user) {
        fields["role"] = Value::Null;
    }
    for destination in DESTINATIONS {
        world.remove(&format!("users/{user}/groups"), destination);
    }
    for team in world.list("teams").to_vec() {
        let id = team["id"].as_str().unwrap();
        if !STORY_TEAMS.contains(&id) {
            world.remove(&format!("teams/{id}/users"), user);
        }
    }
}

fn play(story: &str, events: &[Event]) {
    let stage = Stage::new(story).policy(POLICY);
    let recording = stage.record_writes();
    stage.run("plan -o plan.json").exits(0);
    for event in events {
        match event {
            Event::Save(line) => {
                stage.run(&format!("{line} -o plan.json"));
            }
            Event::ColleagueRevokes(name, destination) => {
                stage.edit_world(|world| {
                    world.remove(&format!("users/u_{name}/groups"), destination);
                });
            }
            Event::ColleagueAddsToTeams(name) => {
                stage.edit_world(|world| add_to_every_team(world, &format!("u_{name}")));
            }
            Event::ColleagueCutsBack(name) => {
                stage.edit_world(|world| cut_back(world, &format!("u_{name}")));
            }
            Event::Run(command, cut) => {
                let plan = plan_of(&stage, command);
                let shown = oracle::promised(&plan["access_diff"]);
                let before = oracle::access(&stage.world());
                let out = run(&stage, command, *cut);
                for moment in recording.take() {
                    let path = &moment.request.path;
                    assert!(command.explains(&moment, &plan), "{path}:\n{}", out.all());
                    assert_gains_were_shown(&before, &oracle::access(&moment.world), &shown, &out);
                }
            }
        }
        assert!(recording.take().is_empty(), "{event:?} wrote");
    }
}

fn with_a_saved_undo(meanwhile: Vec<Event>) -> Vec<Event> {
    let apply = Event::Run(Command::Apply, None);
    let mut events = vec![apply.clone(), Event::Save("undo 1".into())];
    events.extend(PEOPLE.map(Event::ColleagueCutsBack));
    events.extend(meanwhile);
    events.push(apply);
    events
}

proptest! {
    #![proptest_config(seeded(20))]

    #[test]
    fn only_what_was_confirmed_is_written(story in story(), events in vec(any_event(), 12)) {
        play(&story, &events);
    }

    /// An undo is the plan that gives most, and the random events alone seldom save one.
    #[test]
    fn a_saved_undo_gives_only_what_it_showed(story in story(), events in vec(any_event(), 0..3)) {
        play(&story, &with_a_saved_undo(events));
    }
}
