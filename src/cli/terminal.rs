//! Talking to the person at the terminal. Every line is cleaned here, and a closed pipe is not an
//! error.

use std::io::{
    BufRead, IsTerminal, Read, Write, {self},
};
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::watch::error::RecvError;
use tokio::sync::watch::{self};

use crate::error::{Error, Result};
use crate::fivetran::Traffic;
use crate::secret::Credentials;
use crate::text;

/// The most that is read of a piped secret, in bytes.
const LONGEST_INPUT: u64 = 64 * 1024;

/// Prints a result that is already safe to show.
pub fn print(text: &str) -> Result<()> {
    let mut stdout = io::stdout().lock();
    let written = stdout.write_all(text.as_bytes());
    match written.and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::unfinished(format!(
            "cannot write the output: {error}"
        ))),
        _ => Ok(()),
    }
}

/// One line of a result.
pub fn say(line: impl AsRef<str>) -> Result<()> {
    print(&format!("{}\n", text::clean(line.as_ref())))
}

/// For a line that must arrive: a closed pipe or a full disk is an error.
pub fn write_out(mut stream: impl Write, line: &str) -> io::Result<()> {
    writeln!(stream, "{}", text::clean(line))?;
    stream.flush()
}

/// Writes over the progress line, if one is showing.
fn to_stderr(text: &str) {
    let erase = if io::stderr().is_terminal() {
        "\r\x1b[K"
    } else {
        ""
    };
    write!(io::stderr(), "{erase}{text}").ok();
}

/// One line of progress, warning or explanation.
pub fn note(line: impl AsRef<str>) {
    to_stderr(&format!("{}\n", text::clean(line.as_ref())));
}

/// On a terminal, a line that the next one replaces.
pub fn show_progress(line: &str) {
    if io::stderr().is_terminal() {
        to_stderr(&text::clean(line).chars().take(70).collect::<String>());
    }
}

/// A progress line that begins with a bar. `ratio` is from 0 to 1.
pub fn show_bar(ratio: f64, words: &str) {
    const WIDTH: usize = 14;
    let filled = ((ratio * WIDTH as f64) as usize).min(WIDTH);
    show_progress(&format!(
        "{}{} {words}",
        "━".repeat(filled),
        "─".repeat(WIDTH - filled)
    ));
}

pub fn is_interactive() -> bool {
    io::stdin().is_terminal()
}

pub fn ask(question: &str) -> Result<String> {
    to_stderr(&text::clean(question));
    let mut answer = String::new();
    match io::stdin().lock().read_line(&mut answer) {
        Ok(0) | Err(_) => Err(Error::unfinished(
            "no answer was given, so nothing was done",
        )),
        Ok(_) => Ok(answer.trim().to_owned()),
    }
}

pub fn ask_masked(question: &str) -> Result<String> {
    rpassword::prompt_password(question)
        .map_err(|error| Error::input(format!("cannot read from the terminal: {error}")))
}

/// Asks for an API key and its secret, which may be pasted together as `key:secret`.
pub fn ask_credentials() -> Result<Credentials> {
    let key = ask_masked("API key: ")?;
    if let Some(credentials) = Credentials::parse(&key) {
        return Ok(credentials);
    }
    let secret = ask_masked("API secret: ")?;
    Credentials::parse(&format!("{key}:{secret}"))
        .ok_or_else(|| Error::input("both the key and the secret are needed"))
}

pub fn read_piped() -> Result<String> {
    io::read_to_string(io::stdin().take(LONGEST_INPUT))
        .map_err(|error| Error::input(format!("cannot read standard input: {error}")))
}

/// Shows a load's progress, and a `Retry-After` as a countdown. A log gets one line for each wait.
pub async fn show_traffic(traffic: watch::Receiver<Traffic>) {
    if io::stderr().is_terminal() {
        draw_progress(traffic).await;
    } else {
        log_pauses(traffic).await;
    }
}

async fn draw_progress(mut traffic: watch::Receiver<Traffic>) {
    let mut line_is_showing = false;
    loop {
        let current = *traffic.borrow_and_update();
        let line = pause_line(&current).or_else(|| progress_line(&current));
        if let Some(line) = &line {
            to_stderr(line);
        } else if line_is_showing {
            to_stderr("");
        }
        line_is_showing = line.is_some();
        if next_tick(&mut traffic).await.is_err() {
            return;
        }
    }
}

async fn log_pauses(mut traffic: watch::Receiver<Traffic>) {
    let mut announced = None;
    loop {
        let current = *traffic.borrow_and_update();
        if current.pause() != announced
            && let Some(line) = pause_line(&current)
        {
            note(line);
            announced = current.pause();
        }
        if next_tick(&mut traffic).await.is_err() {
            return;
        }
    }
}

/// Waits for a change, or for a countdown's next second. Fails once the client is gone.
async fn next_tick(traffic: &mut watch::Receiver<Traffic>) -> Result<(), RecvError> {
    let changed = tokio::time::timeout(Duration::from_secs(1), traffic.changed()).await;
    changed.unwrap_or(Ok(()))
}

fn pause_line(traffic: &Traffic) -> Option<String> {
    let countdown = traffic.pause()?.describe(Timestamp::now())?;
    Some(format!("{countdown} Ctrl-C gives up."))
}

fn progress_line(traffic: &Traffic) -> Option<String> {
    let Traffic { done, total, .. } = traffic;
    (done < total).then(|| format!("Reading the account: {done} of {total}"))
}
