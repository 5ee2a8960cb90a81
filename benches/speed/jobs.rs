//! Applying plans, and jobs with thousands of items.

use std::fs;
use std::process::Command;
use std::time::Duration;

use fivekeep::testing::{Company, CompanyKind, KEY, SECRET, Sandbox, World};
use jiff::Timestamp;
use reqwest::Method;
use serde_json::json;
use tempfile::TempDir;

use crate::accounts::{start_sandbox, time_one_by_one};
use crate::story::AccountSize;
use crate::{BINARY, timed};

const LATENCY_MS: u64 = 100;
const APPLY: &str = "apply plan.json --yes --allow-irreversible";

/// An account, and a folder with its policy.
struct Desk {
    sandbox: Sandbox,
    folder: TempDir,
}

impl Desk {
    fn new(sandbox: Sandbox, policy: &str) -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("fivekeep.toml"), policy).unwrap();
        Self { sandbox, folder }
    }

    /// So many people have a temporary role on one destination, whose time is over.
    fn with_due_grants(count: usize) -> Self {
        let size = AccountSize {
            users: count * 5 / 4,
            teams: 20,
            destinations: 15,
            connections: 60,
        };
        let sandbox = start_sandbox(&size, 0);
        let mut policy = String::new();
        for user in without_direct_roles(count) {
            let grant = json!({"id": "g_d0_prod", "role": "Edit Destination"});
            let list = format!("users/{user}/groups");
            sandbox.state().world.push(&list, grant);
            policy += &format!(
                "[temporary.{user}]\nholder = 'user:{user}'\nscope = 'destination:g_d0_prod'\n\
                 role = 'Edit Destination'\nuntil = 2026-01-01T00:00:00Z\nreason = 'a repair'\n"
            );
        }
        Self::new(sandbox, &policy)
    }

    fn slow_down(&self) {
        self.sandbox.state().world.habits.latency_ms = LATENCY_MS;
    }

    /// How long the whole process takes.
    fn time(&self, line: &str, exit_code: i32) -> Duration {
        let mut command = Command::new(BINARY);
        command
            .args(line.split(' '))
            .current_dir(self.folder.path())
            .env_clear()
            .env("FIVEKEEP_HOME", self.folder.path())
            .env("FIVETRAN_API_URL", &self.sandbox.url)
            .env("FIVETRAN_API_KEY", KEY)
            .env("FIVETRAN_API_SECRET", SECRET);
        let (time, output) = timed(|| command.output().unwrap());
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(exit_code), "{line}: {errors}");
        time
    }

    fn writes(&self) -> u32 {
        let state = self.sandbox.state();
        state
            .seen
            .iter()
            .filter(|seen| seen.method != "GET")
            .count() as u32
    }
}

fn without_direct_roles(count: usize) -> impl Iterator<Item = String> {
    let numbers = (0..).filter(|n| n % 5 != 4);
    numbers.take(count).map(|n| format!("u_u{n}"))
}

/// fivekeep, against a script that reads, writes and reads back each change in turn.
pub fn apply() {
    const CHANGES: u32 = 100;
    let script = Desk::with_due_grants(CHANGES as usize);
    script.slow_down();
    let mut requests = Vec::new();
    for user in without_direct_roles(CHANGES as usize) {
        let list = format!("users/{user}/groups");
        requests.push((Method::GET, list.clone()));
        requests.push((Method::DELETE, format!("{list}/g_d0_prod")));
        requests.push((Method::GET, list));
    }
    let one_change = time_one_by_one(&script.sandbox.url, &requests) / CHANGES;

    let independent = Desk::with_due_grants(CHANGES as usize);
    independent.time("expire -o plan.json", 0);
    let company = Company::generate(1, 150, CompanyKind::Teams).unwrap();
    let world = World::from_story(&company.story, Timestamp::now()).unwrap();
    let pass = Desk::new(Sandbox::start(world, None).unwrap(), &company.policy);
    pass.time("plan -o plan.json", 0);

    for (name, desk) in [("independent changes", independent), ("the pass", pass)] {
        desk.slow_down();
        let time = desk.time(APPLY, 0);
        let writes = desk.writes();
        let in_turn = one_change * writes;
        let speedup = in_turn.div_duration_f64(time);
        println!(
            "  {name}, {writes} writes: {time:.2?}; in turn {in_turn:.2?}; \
             {speedup:.1} times as fast"
        );
    }
}

pub fn many() {
    for count in [200, 2_000] {
        let desk = Desk::with_due_grants(count);
        let planning = desk.time("expire -o plan.json", 0);
        let ending = desk.time("expire --yes", 0);
        assert_eq!(desk.writes() as usize, count);
        println!("  expire, {count} due grants: planned in {planning:.2?}, ended in {ending:.2?}");
    }
    for count in [500, 5_000] {
        let size = AccountSize {
            users: count,
            teams: 20,
            destinations: 15,
            connections: 60,
        };
        let desk = Desk::new(start_sandbox(&size, 0), "");
        let mut file = "version = 1\n".to_owned();
        for n in 0..count {
            file += &format!("[users.'u{n}@b.exampel']\naccount_role = 'Account Reviewer'\n");
        }
        fs::write(desk.folder.path().join("access.toml"), file).unwrap();
        let time = desk.time("plan --access access.toml -o plan.json", 2);
        println!("  plan --access, {count} mistyped addresses: {time:.2?}");
    }
}
