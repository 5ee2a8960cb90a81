//! Sets up an account, and runs the binary or the console against it.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use fivekeep::testing::{
    DEMO_POLICY, DEMO_STORY, Fault, Habits, Headless, KEY, Mishap, Mode, SECRET, Sandbox, World,
};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::files::SMALL;
use super::out::Out;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fivekeep");
const APPLY: &str = "apply plan.json --yes --allow-irreversible";

pub struct Stage {
    pub sandbox: Arc<Sandbox>,
    /// The binary's home and working directory.
    pub folder: TempDir,
    /// Variables for the binary. Of two with one name, the later wins.
    pub env: Vec<(String, String)>,
}

/// Whether a write has taken effect by the time that its mishap strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    BeforeEffect,
    AfterEffect,
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "it never happened"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// As Ctrl-C does.
#[cfg(unix)]
pub fn interrupt(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process};

    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

impl Stage {
    pub fn new(story: &str) -> Self {
        Self::with_fast_clock(story, 0)
    }

    /// This machine's clock is that many days ahead of the account's.
    pub fn with_fast_clock(story: &str, days: i64) -> Self {
        let now = Timestamp::now() - SignedDuration::from_hours(24 * days);
        let mut world = World::from_story(story, now).unwrap();
        world.habits.days_behind = days;
        let sandbox = Sandbox::start(world, None).unwrap();
        let env = vec![
            ("FIVETRAN_API_URL".into(), sandbox.url.clone()),
            ("FIVETRAN_API_KEY".into(), KEY.into()),
            ("FIVETRAN_API_SECRET".into(), SECRET.into()),
        ];
        Self {
            sandbox: Arc::new(sandbox),
            folder: TempDir::new().unwrap(),
            env,
        }
        .policy("")
    }

    /// As on a machine where fivekeep has never run.
    pub fn without_policy(self) -> Self {
        fs::remove_file(self.path("fivekeep.toml")).unwrap();
        self
    }

    /// Another machine with a key to the same account, and no files at all.
    pub fn another_machine(&self) -> Self {
        Self {
            sandbox: self.sandbox.clone(),
            folder: TempDir::new().unwrap(),
            env: self.env.clone(),
        }
    }

    pub fn small() -> Self {
        Self::new(SMALL)
    }

    /// With nobody dormant, so that step 4 moves two people into teams, by four changes each.
    pub fn small_and_active() -> Self {
        Self::new(&SMALL.replace("login = 200", "login = 20"))
    }

    pub fn demo() -> Self {
        Self::new(DEMO_STORY).policy(DEMO_POLICY)
    }

    pub fn policy(self, text: &str) -> Self {
        self.write("fivekeep.toml", text);
        self
    }

    pub fn habits(self, change: impl FnOnce(&mut Habits)) -> Self {
        change(&mut self.sandbox.state().world.habits);
        self
    }

    pub fn refusing(self, route: &str, status: u16) -> Self {
        self.habits(|habits| {
            habits.refuse.insert(route.into(), status);
        })
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn without_key(self) -> Self {
        self.with_env("FIVETRAN_API_KEY", "")
            .with_env("FIVETRAN_API_SECRET", "")
    }

    /// With the credentials of one of the story's system keys, or of a user who has a key.
    pub fn using_key(self, name: &str) -> Self {
        self.with_env("FIVETRAN_API_KEY", &format!("key_{name}"))
            .with_env("FIVETRAN_API_SECRET", &format!("secret_of_{name}"))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The text of every file that is there.
    pub fn all_files(&self) -> String {
        let mut text = String::new();
        let mut todo = vec![self.path("")];
        while let Some(path) = todo.pop() {
            match fs::read_dir(&path) {
                Ok(entries) => todo.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => text += &String::from_utf8_lossy(&fs::read(path).unwrap()),
            }
        }
        text
    }

    /// All that the binary is given. With no session bus and an empty runtime folder, no keyring
    /// can be found.
    pub fn environment(&self) -> Vec<(String, String)> {
        let home = self.folder.path().to_str().unwrap();
        let mut variables = Vec::new();
        for name in ["FIVEKEEP_HOME", "HOME", "XDG_RUNTIME_DIR"] {
            variables.push((name.to_owned(), home.to_owned()));
        }
        for (name, value) in std::env::vars() {
            if matches!(name.to_uppercase().as_str(), "PATH" | "SYSTEMROOT") {
                variables.push((name, value));
            }
        }
        variables.extend(self.env.clone());
        variables
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(shell_words::split(line).unwrap())
            .current_dir(self.folder.path())
            .env_clear()
            .envs(self.environment());
        command
    }

    pub fn spawn(&self, line: &str) -> Child {
        self.command(line)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    }

    pub fn run(&self, line: &str) -> Out {
        self.pipe(line, "")
    }

    pub fn pipe(&self, line: &str, input: &str) -> Out {
        let mut child = self.spawn(line);
        // It may have ended without reading.
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        child.wait_with_output().unwrap().into()
    }

    pub fn json(&self, line: &str) -> Out {
        self.run(&format!("--format json {line}"))
    }

    /// Applies `plan.json`, irreversible changes included.
    pub fn apply(&self) -> Out {
        self.run(APPLY)
    }

    pub fn edit_plan(&self, edit: impl FnOnce(&mut Value)) {
        let mut plan = serde_json::from_str(&self.read("plan.json")).unwrap();
        edit(&mut plan);
        self.write("plan.json", plan.to_string());
    }

    /// Adds changes to `plan.json`, as someone with an editor might.
    pub fn add_to_plan(&self, changes: Value) {
        self.edit_plan(|plan| {
            let items = plan["changes"].as_array_mut().unwrap();
            for change in changes.as_array().unwrap() {
                items.push(json!({
                    "id": items.len() + 1,
                    "summary": "",
                    "why": "",
                    "change": change,
                    "needs": [],
                    "premises": [],
                }));
            }
        });
    }

    /// Adds a gain to the access diff of `plan.json`.
    pub fn add_gain_to_plan(&self, who: Value, place: Value, power: Value) {
        self.edit_plan(|plan| {
            plan["access_diff"].as_array_mut().unwrap().push(json!({
                "who": who,
                "name": "",
                "direction": "gains",
                "place": place,
                "place_name": "",
                "before": "",
                "after": "",
                "gained": [power],
            }));
        });
    }

    /// Changes the account behind fivekeep's back.
    pub fn edit_world(&self, edit: impl FnOnce(&mut World)) {
        edit(&mut self.sandbox.state().world);
    }

    pub fn world(&self) -> World {
        self.sandbox.state().world.clone()
    }

    /// The paths of the requests that `work` sends.
    pub fn requests_of(&self, work: impl FnOnce()) -> Vec<String> {
        let before = self.sandbox.state().seen.len();
        work();
        let state = self.sandbox.state();
        state.seen[before..]
            .iter()
            .map(|seen| seen.path.clone())
            .collect()
    }

    /// Every request so far that was not a GET, as `METHOD /path`.
    pub fn writes(&self) -> Vec<String> {
        let state = self.sandbox.state();
        let writes = state.seen.iter().filter(|seen| seen.method != "GET");
        writes
            .map(|seen| format!("{} {}", seen.method, seen.path))
            .collect()
    }

    /// Lets `skip` writes pass, and has the mishap strike the next.
    pub fn strike_write(&self, skip: usize, mishap: Mishap, when: When) {
        self.sandbox.state().fault = Some(Fault {
            mishap,
            on_write: true,
            skip,
            after_effect: when == When::AfterEffect,
        });
    }

    /// Lets `skip` reads pass, and has the mishap strike the next.
    pub fn strike_read(&self, skip: usize, mishap: Mishap) {
        self.sandbox.state().fault = Some(Fault {
            mishap,
            on_write: false,
            skip,
            after_effect: false,
        });
    }

    pub fn wait_for_mishap(&self) {
        eventually(|| self.sandbox.state().fault.is_none());
    }

    /// Starts a command, and returns once a write hangs.
    fn hang_command_at(&self, command: &str, write: usize, when: When) -> Child {
        self.strike_write(write, Mishap::Stall, when);
        let child = self.spawn(command);
        self.wait_for_mishap();
        child
    }

    pub fn kill_command_at(&self, command: &str, write: usize, when: When) {
        self.kill(&mut self.hang_command_at(command, write, when));
    }

    /// Returns once the sandbox has also dealt with the requests that it had sent.
    pub fn kill(&self, child: &mut Child) {
        child.kill().unwrap();
        child.wait().unwrap();
        // The sandbox has one thread and takes connections in turn. It refuses these unseen.
        let address = self.sandbox.url.split('/').nth(2).unwrap();
        for _ in 0..5 {
            let mut connection = TcpStream::connect(address).unwrap();
            connection.write_all(b"\0\r\n\r\n").unwrap();
            connection.read_to_end(&mut Vec::new()).ok();
        }
    }

    /// While applying `plan.json`.
    pub fn hang_at(&self, write: usize, when: When) -> Child {
        self.hang_command_at(APPLY, write, when)
    }

    pub fn kill_at(&self, write: usize, when: When) {
        self.kill_command_at(APPLY, write, when);
    }

    pub fn open(&self, mode: Mode, size: (u16, u16)) -> Headless {
        Headless::open(
            self.folder.path(),
            &self.sandbox.url,
            (KEY, SECRET),
            mode,
            size,
        )
        .unwrap()
    }

    /// The console at 80x24, with the account read.
    pub fn console(&self) -> Headless {
        let mut console = self.open(Mode::ReadWrite, (80, 24));
        console.idle();
        console
    }
}
