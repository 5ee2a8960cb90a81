//! The binary in a real pseudo-terminal.

use std::{
    io::{Read, Write},
    sync::{Arc, Mutex},
};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use crate::harness::{BINARY, Stage, eventually};

struct Pty {
    child: Box<dyn Child + Send + Sync>,
    keys: Box<dyn Write + Send>,
    bytes: Arc<Mutex<Vec<u8>>>,
    master: Box<dyn MasterPty + Send>,
}

impl Pty {
    fn start(stage: &Stage, program: &str, arguments: &[&str]) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows: 24,
                cols: 80,
                ..PtySize::default()
            })
            .unwrap();
        let mut command = CommandBuilder::new(program);
        command.args(arguments);
        command.cwd(stage.folder.path());
        command.env_clear();
        stage
            .environment()
            .iter()
            .for_each(|(name, value)| command.env(name, value));
        let (child, bytes) = (
            pair.slave.spawn_command(command).unwrap(),
            Arc::new(Mutex::new(Vec::new())),
        );
        let (mut reader, sink) = (pair.master.try_clone_reader().unwrap(), bytes.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 8192];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                sink.lock().unwrap().extend(&buffer[..length]);
            }
        });
        Self {
            child,
            keys: pair.master.take_writer().unwrap(),
            bytes,
            master: pair.master,
        }
    }

    fn terminal(&self) -> vt100::Parser {
        let mut parser = vt100::Parser::default();
        parser.process(&self.bytes.lock().unwrap());
        parser
    }

    /// Types, then waits for the screen to show something.
    #[track_caller]
    fn send(&mut self, keys: &str, then: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        eventually(|| self.terminal().screen().contents().contains(then));
        self
    }

    #[track_caller]
    fn ends_cleanly(&mut self, code: u32) {
        assert_eq!(self.child.wait().unwrap().exit_code(), code);
        self.is_given_back();
    }

    #[track_caller]
    fn is_given_back(&self) {
        eventually(|| {
            !self.terminal().screen().alternate_screen() && !self.terminal().screen().hide_cursor()
        });
        let terminal = self.terminal();
        assert!(!terminal.screen().bracketed_paste());
        assert_eq!(
            terminal.screen().mouse_protocol_mode(),
            vt100::MouseProtocolMode::None
        );
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.terminal().screen().contents());
            self.child.kill().ok();
        }
    }
}

#[test]
fn from_the_first_run_to_an_applied_plan() {
    let stage = Stage::small().without_key();
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.send("", "look around a demo account")
        .send("d\r", "just read")
        .send(":lee@\r", "Lee Marsh");
    pty.send("o", "leaves behind")
        .send("d", "staged")
        .send("p", "Access diff")
        .send("jy", "Type lee@agency.example");
    pty.send("lee@agency.example\r", "Every change is decided")
        .send("A", "cannot be undone")
        .send("y", "1 change done");
    pty.send("q", "").ends_cleanly(0);
    assert!(format!("{:?}", pty.master.get_termios().unwrap().local_flags).contains("ICANON"));
    stage.run("--demo list users").exits(0).never_says("lee@");
}

#[test]
fn a_command_asks_about_each_change() {
    let stage = Stage::small();
    let mut pty = Pty::start(
        &stage,
        BINARY,
        &["offboard", "ann@s.example", "--keep-user"],
    );
    pty.send("", "q quit")
        .send("y\r", "2. Revoke Manage")
        .send("n\r", "Apply 1 change")
        .send("y\r", "still has access")
        .ends_cleanly(3);
    assert_eq!(stage.writes(), ["DELETE /v1/users/u_ann/groups/g_prod"]);
}

#[test]
fn a_signal_gives_the_terminal_back() {
    let stage = Stage::small();
    let mut pty = Pty::start(&stage, BINARY, &[]);
    pty.send("", "just read");
    let kill = format!("kill -TERM {}", pty.child.process_id().unwrap());
    assert!(
        std::process::Command::new("sh")
            .args(["-c", &kill])
            .status()
            .unwrap()
            .success()
    );
    pty.ends_cleanly(3);
}

#[test]
fn ctrl_z_suspends_to_the_shell_and_fg_returns() {
    let stage = Stage::small().with_env("PS1", "ready$ ");
    let mut pty = Pty::start(&stage, "sh", &["-i"]);
    pty.send("", "ready$")
        .send(&format!("'{BINARY}'\r"), "just read")
        .send("\x1a", "Stopped")
        .is_given_back();
    pty.send("fg\r", "Who can reach it")
        .send("2", "ann@s.example")
        .send("q", "Stopped")
        .send("exit 0\r", "")
        .ends_cleanly(0);
}

#[test]
fn no_color_sends_no_colour_and_keeps_the_selection_visible() {
    let colours = |stage: Stage| {
        let mut pty = Pty::start(&stage, BINARY, &["--no-mouse"]);
        pty.send("", "just read").send("j", "prod · PostgreSQL");
        let terminal = pty.terminal();
        assert!(terminal.screen().cell(5, 3).unwrap().inverse());
        assert_eq!(
            terminal.screen().mouse_protocol_mode(),
            vt100::MouseProtocolMode::None
        );
        pty.send("q", "").ends_cleanly(0);
        let text = String::from_utf8_lossy(&pty.bytes.lock().unwrap()).into_owned();
        let codes = text.split("\x1b[").filter_map(|rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
                .starts_with('m')
                .then(|| rest.split('m').next())?
        });
        codes
            .flat_map(|code| code.split(';'))
            .filter(|code| matches!(code.parse(), Ok(30..=38 | 40..=48 | 90..=107)))
            .count()
    };
    assert!(colours(Stage::small()) > 0);
    assert_eq!(colours(Stage::small().with_env("NO_COLOR", "1")), 0);
}
