//! The binary in a real pseudo-terminal.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use fivekeep::testing::{DIRECTORY_TOKEN, Directory, KEY, SECRET};
use jiff::Timestamp;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::harness::{BINARY, SMALL, Stage, eventually};

struct Pty {
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    /// All that the program has written so far.
    output: Arc<Mutex<Vec<u8>>>,
    master: Box<dyn MasterPty + Send>,
}

impl Pty {
    fn start(stage: &Stage, program: &str, arguments: &[&str]) -> Self {
        let size = PtySize {
            rows: 24,
            cols: 80,
            ..PtySize::default()
        };
        let pair = native_pty_system().openpty(size).unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(stage.folder.path());
        command.env_clear();
        for (name, value) in stage.environment() {
            command.env(name, value);
        }
        let child = pair.slave.spawn_command(command).unwrap();

        let output = Arc::new(Mutex::new(Vec::new()));
        let sink = Arc::clone(&output);
        let mut reader = pair.master.try_clone_reader().unwrap();
        thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            output,
            master: pair.master,
        }
    }

    fn terminal(&self) -> vt100::Parser {
        let mut parser = vt100::Parser::default();
        parser.process(&self.output.lock().unwrap());
        parser
    }

    #[track_caller]
    fn wait_for(&mut self, text: &str) -> &mut Self {
        eventually(|| self.terminal().screen().contents().contains(text));
        self
    }

    fn type_keys(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Types, then waits for the screen to show something.
    #[track_caller]
    fn send(&mut self, keys: &str, then_shows: &str) -> &mut Self {
        self.type_keys(keys).wait_for(then_shows)
    }

    /// How many codes for a foreground or background colour the program has sent.
    fn colour_codes(&self) -> usize {
        let output = self.output.lock().unwrap();
        let mut count = 0;
        for sequence in String::from_utf8_lossy(&output).split("\x1b[") {
            // A sequence that sets a style is numbers between semicolons, and then an `m`.
            let Some((codes, _)) = sequence.split_once('m') else {
                continue;
            };
            if codes.chars().all(|c| c.is_ascii_digit() || c == ';') {
                count += codes.split(';').filter(|code| is_colour(code)).count();
            }
        }
        count
    }

    #[track_caller]
    fn ends_cleanly(&mut self, code: u32) {
        eventually(|| self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().exit_code(), code);
        self.is_given_back();
    }

    /// Waits for the terminal to be as a shell expects it.
    #[track_caller]
    fn is_given_back(&self) {
        eventually(|| {
            let terminal = self.terminal();
            !terminal.screen().alternate_screen() && !terminal.screen().hide_cursor()
        });
        let terminal = self.terminal();
        assert!(!terminal.screen().bracketed_paste());
        assert_eq!(
            terminal.screen().mouse_protocol_mode(),
            vt100::MouseProtocolMode::None
        );
    }
}

fn is_colour(code: &str) -> bool {
    matches!(code.parse(), Ok(30..=38 | 40..=48 | 90..=107))
}

impl Drop for Pty {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("{}", self.terminal().screen().contents());
            self.child.kill().ok();
        }
    }
}

#[test]
fn from_the_first_run_to_an_applied_plan() {
    let stage = Stage::small().without_key();
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.wait_for("look around a demo account")
        .send("d", "up to date")
        .send(":lee@\r", "Lee Marsh");
    pty.send("o", "leaves behind")
        .send("d", "Who takes over?")
        .send("\r", "webhooks?")
        .send("\r", "staged")
        .send("p", "Access diff")
        .send("jy", "Type lee@agency.example");
    pty.send("lee@agency.example\r", "Every operation is decided")
        .send("A", "cannot be undone")
        .send("y", "has no access");
    pty.type_keys("q").ends_cleanly(0);
    let flags = pty.master.get_termios().unwrap().local_flags;
    assert!(format!("{flags:?}").contains("ICANON"), "raw mode is off");
    stage.run("--demo list users").exits(0).never_says("lee@");
}

#[test]
fn who_answers_for_the_destination_first_and_then_adds_roles_on_single_connections() {
    let stage = Stage::small();
    let mut pty = Pty::start(&stage, BINARY, &["who", "dev"]);
    pty.wait_for("These rows are new").ends_cleanly(0);
    let output = String::from_utf8_lossy(&pty.output.lock().unwrap()).into_owned();
    let (first, second) = output.split_once("Still to come").unwrap();
    assert!(first.contains("At least") && first.contains("boss@") && !first.contains("ann@"));
    assert!(second.contains("ann@") && !second.contains("boss@") && !second.contains("At least"));
    stage.run("--offline who dev").exits(0).says("ann@");

    Pty::start(&stage, BINARY, &["who", "prod"])
        .wait_for("They add nobody")
        .ends_cleanly(0);
}

#[test]
#[ignore = "needs a private gnome-keyring, which .ci/run starts"]
fn the_console_keeps_a_key_and_a_directorys_token_in_the_keyring() {
    let bus = std::env::var("FIVEKEEP_TEST_BUS").unwrap();
    let stage = Stage::small()
        .without_key()
        .with_env("DBUS_SESSION_BUS_ADDRESS", &bus);
    stage.sandbox.state().directory = Directory::from_story(SMALL, Timestamp::now()).unwrap();
    let okta = stage.sandbox.url.replace("/v1", "/okta");
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.wait_for("Welcome")
        .send("l", "API secret")
        .send(&format!("{KEY}\r{SECRET}\r"), "up to date");
    pty.send(":set up the directory\r", "Which identity provider?")
        .send("\r", "What Okta needs")
        .send("\r", "Connect to Okta")
        .send(&format!("{okta}\r\r\r\r{DIRECTORY_TOKEN}\r\r"), "5 people");

    // Another process finds both, and no file has either.
    stage.run("roster").exits(0).says("bob@s.example");
    let files = stage.all_files();
    assert!(!files.contains(SECRET) && !files.contains(DIRECTORY_TOKEN));
    stage.run("directory --forget").exits(0);
    stage.run("logout").exits(0);
    pty.child.kill().unwrap();
}

#[test]
fn the_welcome_verifies_a_key_and_opens_the_account() {
    let stage = Stage::small().without_key();
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.wait_for("Welcome")
        .send("o", "API secret")
        .send(&format!("{KEY}\rwrong\r"), "does not accept");
    pty.send(&format!("\x15{SECRET}\r"), "Small Co")
        .wait_for("up to date");
    pty.type_keys("q").ends_cleanly(0);
    assert!(!stage.all_files().contains(SECRET));
}

#[test]
fn keys_work_after_a_stop_from_outside_and_under_a_wrapper_script() {
    let stage = Stage::small().with_env("PS1", "ready$ ");
    stage.write(
        "wrapper",
        format!("echo $$ > group\n'{BINARY}'\necho wrapper ended"),
    );
    let mut pty = Pty::start(&stage, "sh", &["-i"]);
    pty.wait_for("ready$")
        .send("sh wrapper\r", "up to date")
        .send("\x1a", "Stopped")
        .is_given_back();
    pty.send("fg\r", "needs attention");
    let stop = format!("kill -TSTP -{}", stage.read("group").trim());
    assert!(
        Command::new("sh")
            .args(["-c", &stop])
            .status()
            .unwrap()
            .success()
    );
    pty.wait_for("ready$")
        .send("stty sane; printf '\\033[2J'; echo back$?\n", "back0")
        .send("fg\r", "needs attention");
    pty.send("2", "last login")
        .send("q", "wrapper ended")
        .type_keys("exit 0\r")
        .ends_cleanly(0);
}

#[test]
fn a_command_asks_about_each_operation() {
    let stage = Stage::small();
    let arguments = ["offboard", "ann@s.example", "bob@s.example", "--keep-user"];
    let mut pty = Pty::start(&stage, BINARY, &arguments);
    pty.wait_for("q quit")
        .send("n\r", "q quit: n")
        .send("y\r", "Apply 1 operation")
        .send("y\r", "ann@s.example was not offboarded");
    pty.ends_cleanly(3);
    assert_eq!(stage.writes(), ["DELETE /v1/teams/t_readers/users/u_bob"]);
}

#[test]
fn a_terminal_is_asked_once_whether_the_plan_has_teams() {
    let stage = Stage::small().refusing("teams", 403);
    let arguments = ["offboard", "ann@s.example", "--keep-user", "--yes"];
    let mut pty = Pty::start(&stage, BINARY, &arguments);
    pty.wait_for("without teams?")
        .send("y\r", "verified by reading back");
    pty.ends_cleanly(0);
    assert!(stage.read("fivekeep.toml").contains("teams = false"));
    Pty::start(&stage, BINARY, &["export", "-o", "access.toml"]).ends_cleanly(0);
}

#[test]
fn a_terminal_is_shown_the_secret_that_a_command_did_not_take() {
    let line = "key create ci --preset audit --yes --to-command false";
    let arguments: Vec<_> = line.split(' ').collect();
    let stage = Stage::small();
    Pty::start(&stage, BINARY, &arguments)
        .wait_for("shown this once")
        .ends_cleanly(0);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    let stage = Stage::small();
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.wait_for("up to date");
    let kill = format!("kill -TERM {}", pty.child.process_id().unwrap());
    let status = Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert!(status.success());
    pty.ends_cleanly(3);
}

#[test]
fn ctrl_z_suspends_to_the_shell_and_fg_returns() {
    let stage = Stage::small().with_env("PS1", "ready$ ");
    let mut pty = Pty::start(&stage, "sh", &["-i"]);
    pty.wait_for("ready$")
        .send(&format!("'{BINARY}'\r"), "up to date")
        .send("\x1a", "Stopped")
        .is_given_back();
    pty.send("fg\r", "needs attention")
        .send("2", "ann@s.example")
        .send("q", "Stopped")
        .type_keys("exit 0\r")
        .ends_cleanly(0);
}

#[test]
fn no_color_sends_no_colour_and_keeps_the_selection_visible() {
    let colours = |stage: Stage| {
        let mut pty = Pty::start(&stage, BINARY, &["--no-mouse"]);
        pty.wait_for("up to date").send("1j", "prod · PostgreSQL");
        let terminal = pty.terminal();
        assert!(terminal.screen().cell(5, 3).unwrap().inverse());
        assert_eq!(
            terminal.screen().mouse_protocol_mode(),
            vt100::MouseProtocolMode::None
        );
        pty.type_keys("q").ends_cleanly(0);
        pty.colour_codes()
    };
    assert!(colours(Stage::small()) > 0);
    assert_eq!(colours(Stage::small().with_env("NO_COLOR", "1")), 0);
}
