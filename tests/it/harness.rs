//! A sandbox, a folder and the binary, wired together.

use fivekeep::testing::Mode;
use std::{
    io::Write,
    path::PathBuf,
    process::{Child, Command, Output, Stdio},
    time::{Duration, Instant},
};

use fivekeep::testing::{
    DEMO_POLICY, DEMO_STORY, Fault, Habits, Headless, KEY, Mishap, SECRET, Sandbox, World,
};
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_fivekeep");
pub const SMALL: &str = include_str!("../fixtures/small.toml");

pub struct Stage {
    pub sandbox: Sandbox,
    pub folder: TempDir,
    pub env: Vec<(String, String)>,
}

/// Whether a write has taken effect by the time that its mishap strikes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    BeforeEffect,
    AfterEffect,
}

#[derive(Debug)]
pub struct Out {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Out {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let out = Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        };
        assert!(
            !out.stderr.contains("panicked") && !out.all().contains(SECRET),
            "{}",
            out.all()
        );
        out
    }
}

impl Out {
    pub fn all(&self) -> String {
        format!("{}\n{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.all());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.all().contains(text), "no {text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.all().contains(text), "{text:?} in:\n{}", self.all());
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {}", self.all()))
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<Value> {
        self.json()["rows"].as_array().unwrap().clone()
    }

    /// The one row whose `field` is `value`.
    #[track_caller]
    pub fn row(&self, field: &str, value: &str) -> Value {
        let mut rows: Vec<_> = self
            .rows()
            .into_iter()
            .filter(|row| row[field] == value)
            .collect();
        assert_eq!(
            rows.len(),
            1,
            "rows with {field} = {value} in {}",
            self.stdout
        );
        rows.remove(0)
    }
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

impl Stage {
    pub fn new(story: &str) -> Self {
        let sandbox =
            Sandbox::start(World::from_story(story, Timestamp::now()).unwrap(), None).unwrap();
        let env = [
            ("FIVETRAN_API_URL", &*sandbox.url),
            ("FIVETRAN_API_KEY", KEY),
            ("FIVETRAN_API_SECRET", SECRET),
        ];
        let env = env
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into();
        Self {
            sandbox,
            folder: TempDir::new().unwrap(),
            env,
        }
    }

    pub fn small() -> Self {
        Self::new(SMALL)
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
        self.habits(|habits| _ = habits.refuse.insert(route.into(), status))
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
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// The text of every file that is there.
    pub fn all_files(&self) -> String {
        let (mut text, mut todo) = (String::new(), vec![self.path("")]);
        while let Some(path) = todo.pop() {
            match std::fs::read_dir(&path) {
                Ok(entries) => todo.extend(entries.map(|entry| entry.unwrap().path())),
                Err(_) => text += &String::from_utf8_lossy(&std::fs::read(path).unwrap()),
            }
        }
        text
    }

    /// All that the binary is given. With no session bus and an empty runtime folder, no keyring can be found.
    pub fn environment(&self) -> Vec<(String, String)> {
        let home = self.folder.path().to_str().unwrap();
        let own = ["FIVEKEEP_HOME", "HOME", "XDG_RUNTIME_DIR"]
            .map(|name| (name.to_owned(), home.to_owned()));
        let kept = std::env::vars()
            .filter(|(name, _)| ["PATH", "SYSTEMROOT"].contains(&&*name.to_uppercase()));
        own.into_iter()
            .chain(kept)
            .chain(self.env.clone())
            .collect()
    }

    pub fn spawn(&self, line: &str) -> Child {
        let mut command = Command::new(BINARY);
        command
            .args(shell_words::split(line).unwrap())
            .current_dir(self.folder.path());
        command.env_clear().envs(self.environment());
        command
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
                let id = items.len() + 1;
                items.push(json!({"id": id, "summary": "", "why": "", "change": change, "needs": [], "premises": []}));
            }
        });
    }

    pub fn world(&self) -> World {
        self.sandbox.state().world.clone()
    }

    pub fn writes(&self) -> Vec<String> {
        let state = self.sandbox.state();
        let writes = state.seen.iter().filter(|seen| seen.method != "GET");
        writes
            .map(|seen| format!("{} {}", seen.method, seen.path))
            .collect()
    }

    pub fn strike_write(&self, skip: usize, mishap: Mishap, when: When) {
        self.sandbox.state().fault = Some(Fault {
            mishap,
            on_write: true,
            skip,
            after_effect: when == When::AfterEffect,
        });
    }

    pub fn strike_read(&self, skip: usize, mishap: Mishap) {
        self.sandbox.state().fault = Some(Fault {
            mishap,
            on_write: false,
            skip,
            after_effect: false,
        });
    }

    /// Starts applying `plan.json`, and returns once a write hangs.
    pub fn hang_at(&self, write: usize, when: When) -> Child {
        self.strike_write(write, Mishap::Stall, when);
        let child = self.spawn(APPLY);
        eventually(|| self.sandbox.state().fault.is_none());
        child
    }

    pub fn kill_at(&self, write: usize, when: When) {
        let mut child = self.hang_at(write, when);
        child.kill().unwrap();
        child.wait().unwrap();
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

const APPLY: &str = "apply plan.json --yes --allow-irreversible";

pub trait Look {
    /// Asserts that the text is on the screen, even if a line break falls inside it.
    fn shows(&mut self, text: &str) -> &mut Self;
    fn lacks(&mut self, text: &str) -> &mut Self;
    /// Types into a picker or a field, and presses Enter.
    fn answer(&mut self, text: &str) -> &mut Self;
    fn go_to(&mut self, name: &str) -> &mut Self;
    /// Confirms everything in the review, typing each name that is asked for, and applies it.
    fn confirm_and_apply(&mut self) -> &mut Self;
}

fn flowed(screen: &str) -> String {
    screen
        .replace(['│', '▶'], " ")
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

impl Look for Headless {
    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(flowed(&screen).contains(text), "no {text:?} in:\n{screen}");
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        let screen = self.screen();
        assert!(!flowed(&screen).contains(text), "{text:?} in:\n{screen}");
        self
    }

    fn answer(&mut self, text: &str) -> &mut Self {
        self.write(text).press("enter")
    }

    fn go_to(&mut self, name: &str) -> &mut Self {
        self.press(":").answer(name)
    }

    #[track_caller]
    fn confirm_and_apply(&mut self) -> &mut Self {
        if self.press("a").screen().contains("no reversible change") {
            self.press("j");
        }
        while self.screen().contains(" y confirm ") {
            let screen = flowed(&self.press("y").screen());
            let name = screen
                .split_once("Type ")
                .and_then(|(_, rest)| rest.split_once(" to confirm"));
            self.answer(
                name.unwrap_or_else(|| panic!("no name is asked for in:\n{screen}"))
                    .0,
            );
        }
        self.press("A").shows("y apply").press("y")
    }
}

/// A file or folder of `tests/fixtures`, quoted for a command line.
pub fn fixture(name: &str) -> String {
    shell_words::quote(&fixture_path(name).to_string_lossy()).into()
}

pub fn fixture_path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "fixtures", name]
        .iter()
        .collect()
}

/// Some fields of each row, joined by spaces.
pub fn fields(out: &Out, names: &str) -> Vec<String> {
    let cell = |value: &Value| value.as_str().map_or(value.to_string(), String::from);
    out.rows()
        .iter()
        .map(|row| {
            names
                .split(' ')
                .map(|name| cell(&row[name]))
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
}

pub fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes.as_ref()).unwrap();
    packer.finish().unwrap()
}
