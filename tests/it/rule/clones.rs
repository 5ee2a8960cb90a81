//! The rule for a team: once a decision has been pulled, nothing undoes it without showing that it
//! does. Two laptops and a job with no journal run every command that writes, and pull at random.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{CONSENT, PEOPLE};
use crate::harness::{Out, Stage};
use crate::oracle::{self, Access};
use crate::properties::{POLICY, seeded, story};

const LAPTOPS: usize = 2;

#[derive(Clone, Debug)]
enum Event {
    Run(usize, String),
    /// Saves the plan of this command line, for a later `apply old.json`.
    Save(usize, String),
    /// Undoes the run with this number on that laptop.
    Undo(usize, u32),
    Review(usize, &'static str, &'static str),
    Sync(usize),
    /// A fresh clone applies the access file, or ends what is due, and its records are merged.
    Job(&'static str),
}

fn any_line() -> impl Strategy<Value = String> {
    let templates = vec![
        "grant WHO edit PLACE",
        "grant WHO manage PLACE --for 1h",
        "grant WHO 'Account Administrator' account",
        "grant t0 edit PLACE",
        "revoke WHO PLACE",
        "revoke WHO PLACE --no-update-access-file",
        "revoke WHO account",
        "revoke t0 PLACE",
        "team add t0 WHO",
        "team remove t0 WHO",
        "team create extra",
        "team delete t1",
        "move WHO --team t1",
        "onboard WHO --name 'P Q' --team t0",
        "offboard WHO",
        "offboard WHO --keep-user",
        "offboard WHO --keep-user --no-update-access-file",
        "offboard p3@r.example --keep-user --successor WHO",
        "offboard p4@r.example --keep-user --hand-over WHO",
        "key create ci --preset audit",
        "key quarantine ci",
        "pause d0/c",
        "resume d0/c",
        "expire",
    ];
    let places = select(vec!["d0", "d1"]);
    (select(templates), select(&PEOPLE[..2]), places).prop_map(|(template, who, place)| {
        template
            .replace("WHO", &format!("{who}@r.example"))
            .replace("PLACE", place)
    })
}

fn any_event() -> impl Strategy<Value = Event> {
    let laptop = || 0..LAPTOPS;
    let whole = select(vec![
        "plan",
        "plan --access access.toml --allow-many",
        "undo",
    ]);
    let saved = prop_oneof![any_line(), whole.prop_map(String::from)];
    prop_oneof![
        10 => (laptop(), any_line()).prop_map(|(laptop, line)| Event::Run(laptop, line)),
        4 => (laptop(), saved).prop_map(|(laptop, line)| Event::Save(laptop, line)),
        4 => laptop().prop_map(|laptop| Event::Run(laptop, "apply old.json".into())),
        3 => (laptop(), 1..4_u32).prop_map(|(laptop, run)| Event::Undo(laptop, run)),
        1 => (laptop(), select(&PEOPLE[..2])).prop_map(|(at, who)| Event::Review(at, who, "d0")),
        7 => laptop().prop_map(Event::Sync),
        2 => select(vec!["apply", "expire"]).prop_map(Event::Job),
    ]
}

/// Someone was offboarded or, with a place, lost something there.
struct Decision {
    run: String,
    who: String,
    place: Option<String>,
    /// The laptops that have it, and `LAPTOPS` for the shared repository.
    known_to: BTreeSet<usize>,
}

struct Team {
    origin: Stage,
    laptops: Vec<Stage>,
    decisions: Vec<Decision>,
    /// The ids of all runs, in the order in which they were made.
    runs: Vec<String>,
}

impl Team {
    /// Runs a command, and holds each gain against the decisions that this machine knows of.
    fn run(&mut self, machine: &Stage, number: usize, line: &str) {
        let before = oracle::access(&machine.world());
        let out = machine.json(&format!("{line} {CONSENT}"));
        let after = oracle::access(&machine.world());
        let answer: serde_json::Value = serde_json::from_str(&out.stdout).unwrap_or_default();
        let Some(run) = answer["run_id"].as_str() else {
            return assert_eq!(before, after, "{}", out.all());
        };
        let history = machine.json("history");
        let undoes = &history.row("id", run)["undoes"];
        let undone = history.rows().into_iter().find(|row| row["run"] == *undoes);
        let undone = undone.map(|row| row["id"].as_str().unwrap().to_owned());

        for (who, place) in gains(&before, &after) {
            for decision in &self.decisions {
                let is_about_it =
                    decision.who == *who && decision.place.as_ref().is_none_or(|own| own == place);
                if is_about_it && decision.known_to.contains(&number) {
                    let is_shown = self.is_shown(decision, undone.as_deref(), &out);
                    assert!(
                        is_shown,
                        "{line} undid {} for {who} on {place}:\n{}",
                        decision.run,
                        out.all()
                    );
                }
            }
            self.decisions
                .retain(|decision| decision.who != *who || decision.place.as_ref() != Some(place));
        }
        self.decisions.retain(|decision| {
            let is_back = out
                .all()
                .contains(&format!("Take {} off the list", decision.who));
            Some(&decision.run) != undone.as_ref() && !(is_back && decision.place.is_none())
        });
        if !self.runs.iter().any(|known| known == run) {
            self.runs.push(run.to_owned());
        }
        if undone.is_none() && line != "expire" {
            self.note_decisions(&answer, gains(&after, &before), number);
        }
    }

    fn note_decisions(
        &mut self,
        answer: &serde_json::Value,
        losses: Vec<&(String, String)>,
        number: usize,
    ) {
        let mut decide = |who: &str, place: Option<&String>| {
            self.decisions.push(Decision {
                run: answer["run_id"].as_str().unwrap().to_owned(),
                who: who.to_owned(),
                place: place.cloned(),
                known_to: [number].into(),
            });
        };
        let offboardings = answer["offboardings"].as_array().unwrap().iter();
        let leavers: Vec<_> = offboardings
            .map(|leaver| leaver["email"].as_str().unwrap())
            .collect();
        for (who, place) in losses {
            decide(
                who,
                Some(place).filter(|_| !leavers.contains(&who.as_str())),
            );
        }
    }

    /// An undo shows that it goes back to before its run, and no further.
    fn is_shown(&self, decision: &Decision, undone: Option<&str>, out: &Out) -> bool {
        if decision.place.is_none() {
            return out
                .all()
                .contains(&format!("Take {} off the list", decision.who));
        }
        let position = |id: &str| self.runs.iter().position(|run| run == id);
        match undone {
            Some(undone) => position(&decision.run) <= position(undone),
            None => out
                .all()
                .contains("This gives back access that was taken away"),
        }
    }

    fn share_knowledge(&mut self, laptop: usize) {
        for decision in &mut self.decisions {
            if !decision.known_to.is_disjoint(&[laptop, LAPTOPS].into()) {
                decision.known_to.extend([laptop, LAPTOPS]);
            }
        }
    }

    fn play(&mut self, event: &Event) {
        let laptops = std::mem::take(&mut self.laptops);
        match event {
            Event::Run(at, line) => self.run(&laptops[*at], *at, line),
            Event::Undo(at, run) => self.run(&laptops[*at], *at, &format!("undo {run}")),
            Event::Save(at, line) => _ = laptops[*at].run(&format!("{line} -o old.json")),
            Event::Review(at, who, place) => {
                laptops[*at].review_revoking(&format!("{who}@r.example"), place);
                self.run(&laptops[*at], *at, "review close --unreviewed");
            }
            Event::Sync(at) => {
                laptops[*at].sync(&self.origin);
                self.share_knowledge(*at);
            }
            Event::Job(job) => {
                let runner = self.origin.cloned();
                runner.run("plan --access access.toml --allow-many -o plan.json");
                let line = job.replace("apply", "apply plan.json");
                self.run(&runner, LAPTOPS, &line);
                runner.sync(&self.origin);
            }
        }
        self.laptops = laptops;
    }
}

fn gains<'a>(before: &Access, after: &'a Access) -> Vec<&'a (String, String)> {
    let gained = after
        .iter()
        .filter(|(place, power)| before.get(*place) < Some(*power));
    gained.map(|(place, _)| place).collect()
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn a_pulled_decision_is_never_undone_unshown(story in story(), events in vec(any_event(), 30)) {
        let origin = Stage::new(&story).policy(POLICY);
        origin.run("export -o access.toml").exits(0);
        let laptops = (0..LAPTOPS).map(|_| origin.cloned()).collect();
        let mut team = Team { origin, laptops, decisions: Vec::new(), runs: Vec::new() };
        for event in &events {
            team.play(event);
        }
    }
}
