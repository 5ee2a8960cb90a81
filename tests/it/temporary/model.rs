//! The rule of temporary access, against a model that knows nothing of it: once every term is over
//! and `expire` has run, nobody holds more than the other commands alone would have left them.

use std::collections::BTreeMap;

use fivekeep::testing::{Mishap, World};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{let_them_run_out, terms};
use crate::harness::{Out, Stage, When};
use crate::properties::seeded;

const ROLES: [&str; 4] = [
    "",
    "View Destination",
    "Edit Destination",
    "Manage Destination",
];
const HOLDERS: [&str; 2] = ["bob@s.example", "old"];
const CONSENT: &str = "--yes --allow-irreversible";

/// Each holder's lasting role on dev, by its place in `ROLES`.
type Standing = BTreeMap<&'static str, usize>;

#[derive(Clone, Debug)]
enum Command {
    GrantFor(&'static str, usize, u32),
    AdministratorForATime,
    /// Grants a lasting role, or revokes.
    Set(&'static str, usize),
    Move,
    Offboard,
    Expire,
}

#[derive(Clone, Debug)]
enum Event {
    Run(Command),
    /// Its first write is refused, or takes effect and loses its reply.
    Fail(Command, When),
    Save(Command),
    ApplySaved,
    Undo,
    /// A pull request sets a holder's role in the access file, and a job applies it.
    Merge(&'static str, usize),
    /// The terms of an hour run out.
    AnHourPasses,
    IdentityProviderActs,
}

fn any_event() -> impl Strategy<Value = Event> {
    let holder = || select(&HOLDERS[..]);
    let command = || {
        prop_oneof![
            6 => (holder(), 1..4_usize, 1..3_u32)
                .prop_map(|(who, role, hours)| Command::GrantFor(who, role, hours)),
            1 => Just(Command::AdministratorForATime),
            4 => (holder(), 0..4_usize).prop_map(|(who, role)| Command::Set(who, role)),
            1 => Just(Command::Move),
            1 => Just(Command::Offboard),
            2 => Just(Command::Expire),
        ]
    };
    let when = select(vec![When::BeforeEffect, When::AfterEffect]);
    prop_oneof![
        10 => command().prop_map(Event::Run),
        2 => (command(), when).prop_map(|(command, when)| Event::Fail(command, when)),
        2 => command().prop_map(Event::Save),
        2 => Just(Event::ApplySaved),
        4 => Just(Event::Undo),
        2 => (holder(), 0..4_usize).prop_map(|(who, role)| Event::Merge(who, role)),
        2 => Just(Event::AnHourPasses),
        1 => Just(Event::IdentityProviderActs),
    ]
}

impl Command {
    fn line(&self) -> String {
        match self {
            Self::GrantFor(who, role, hours) => {
                format!("grant {who} '{}' dev --for {hours}h", ROLES[*role])
            }
            Self::AdministratorForATime => {
                "grant bob@s.example 'Account Administrator' account --for 1h".into()
            }
            Self::Set(who, 0) => format!("revoke {who} dev"),
            Self::Set(who, role) => format!("grant {who} '{}' dev", ROLES[*role]),
            Self::Move => "move bob@s.example --team readers".into(),
            Self::Offboard => "offboard bob@s.example --keep-user".into(),
            Self::Expire => "expire".into(),
        }
    }

    /// What it would change if there were no temporary grants.
    fn effect(&self, standing: &Standing) -> Standing {
        let mut effect = match self {
            Self::Set(who, role) => Standing::from([(*who, *role)]),
            Self::Move | Self::Offboard => Standing::from([(HOLDERS[0], 0)]),
            Self::GrantFor(..) | Self::AdministratorForATime | Self::Expire => Standing::new(),
        };
        effect.retain(|who, role| standing[who] != *role);
        effect
    }
}

struct Model {
    stage: Stage,
    /// The most that each may be left with.
    standing: Standing,
    /// Nothing has failed or been held back, so they must be left with exactly that.
    is_exact: bool,
    /// For each run that can be undone, what it replaced.
    undoable: BTreeMap<u64, Standing>,
    saved: Standing,
    /// What the identity provider has been asked to make of Bob's account role, in order.
    requests: Vec<Value>,
}

impl Model {
    /// A command that did not go through may or may not have had its effect.
    fn run(&mut self, line: &str, effect: Standing) -> Option<u64> {
        let out: Out = self.stage.json(&format!("{line} {CONSENT}"));
        if out.code == 2 {
            return None;
        }
        let answer: Value = serde_json::from_str(&out.stdout).unwrap_or_default();
        for task in answer["tasks"].as_array().into_iter().flatten() {
            let what = task["what"].as_str().unwrap();
            if what.contains("Account Administrator") {
                let is_grant = what.starts_with("Give");
                self.requests.push(if is_grant {
                    json!("Account Administrator")
                } else {
                    Value::Null
                });
            }
        }
        let mut replaced = Standing::new();
        for (who, role) in effect {
            let before = self.standing[who];
            replaced.insert(who, before);
            self.standing.insert(
                who,
                if out.code == 0 {
                    role
                } else {
                    role.max(before)
                },
            );
        }
        self.is_exact &= out.code == 0;
        let run = answer["run"].as_u64()?;
        self.undoable.entry(run).or_insert(replaced);
        Some(run)
    }

    fn merge(&mut self, who: &'static str, role: usize) {
        let before = self.stage.read("access.toml");
        let mut file: toml_edit::DocumentMut = before.parse().unwrap();
        let section = if who.contains('@') { "users" } else { "teams" };
        let mut places = toml_edit::InlineTable::new();
        if role > 0 {
            places.insert("dev", ROLES[role].into());
        }
        file[section][who]["destinations"] = places.into();
        self.stage.write("before.toml", before);
        self.stage.write("access.toml", file.to_string());
        let plan = self
            .stage
            .run("plan --access access.toml --since before.toml -o merge.json");
        self.is_exact &= !plan.exits(0).all().contains("has left");
        self.run(
            "apply merge.json",
            Command::Set(who, role).effect(&self.standing),
        );
    }

    fn let_identity_provider_act(&mut self) {
        for role in std::mem::take(&mut self.requests) {
            self.stage
                .edit_world(|world| world.find_mut("users", "u_bob").unwrap()["role"] = role);
        }
    }

    fn play(&mut self, event: &Event) {
        match event {
            Event::Run(command) => _ = self.run(&command.line(), command.effect(&self.standing)),
            Event::Fail(command, when) => {
                let mishap = if *when == When::BeforeEffect {
                    Mishap::Refusal
                } else {
                    Mishap::Drop
                };
                self.stage.strike_write(0, mishap, *when);
                self.run(&command.line(), command.effect(&self.standing));
                self.stage.sandbox.state().fault = None;
            }
            Event::Save(command) => {
                if self
                    .stage
                    .run(&format!("{} -o saved.json", command.line()))
                    .code
                    == 0
                {
                    self.saved = command.effect(&self.standing);
                }
            }
            Event::ApplySaved => {
                let effect = std::mem::take(&mut self.saved);
                self.run("apply saved.json", effect);
                std::fs::remove_file(self.stage.path("saved.json")).ok();
            }
            Event::Undo => {
                if let Some((run, replaced)) = self.undoable.pop_last()
                    && let Some(undo) = self.run(&format!("undo {run}"), replaced)
                {
                    self.undoable.remove(&undo);
                }
            }
            Event::Merge(who, role) if self.stage.path("access.toml").exists() => {
                self.merge(who, *role);
            }
            Event::Merge(..) => {}
            Event::AnHourPasses => let_them_run_out(&self.stage, 90),
            Event::IdentityProviderActs => self.let_identity_provider_act(),
        }
    }
}

fn held(world: &World) -> Standing {
    let role = |list: &str| {
        let grant = world.find(list, "g_dev");
        grant.map_or(0, |grant| {
            ROLES
                .iter()
                .position(|role| grant["role"] == *role)
                .unwrap()
        })
    };
    HOLDERS
        .into_iter()
        .zip(["users/u_bob/groups", "teams/t_old/groups"].map(role))
        .collect()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn every_term_ends(scim: bool, has_file: bool, events in vec(any_event(), 16)) {
        let stage = Stage::small().habits(|habits| habits.scim = scim);
        let stage = stage.policy(&format!("scim = {scim}\n"));
        if has_file {
            stage.run("export -o access.toml").exits(0);
        }
        let standing = held(&stage.world());
        let mut model = Model {
            stage,
            standing,
            is_exact: true,
            undoable: BTreeMap::new(),
            saved: Standing::new(),
            requests: Vec::new(),
        };
        for event in &events {
            model.play(event);
        }
        let_them_run_out(&model.stage, 1000);
        for _ in 0..3 {
            model.stage.json("expire -o ending.json").exits(0);
            let is_exact = model.is_exact;
            model.run("expire", Standing::new());
            model.is_exact = is_exact;
            model.let_identity_provider_act();
        }

        let world = model.stage.world();
        assert_eq!(world.find("users", "u_bob").unwrap()["role"], Value::Null);
        assert!(scim || terms(&model.stage).is_empty());
        for (who, role) in held(&world) {
            assert!(role <= model.standing[who], "{who} keeps {}", ROLES[role]);
            assert!(!model.is_exact || role == model.standing[who], "{who} has only {role}");
        }
    }
}
