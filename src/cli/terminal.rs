//! Talking to the person at the terminal. Every line is cleaned here, and a closed pipe is not an error.

use std::{
    io::{self, BufRead, IsTerminal, Write},
    time::Duration,
};

use jiff::Timestamp;
use tokio::sync::watch;

use crate::{
    error::{Error, Result},
    fivetran::Traffic,
    text,
};

/// Prints a result that is already safe to show.
pub fn print(text: &str) -> Result<()> {
    match io::stdout()
        .lock()
        .write_all(text.as_bytes())
        .and_then(|()| io::stdout().flush())
    {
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

/// Shows a load's progress, and a `Retry-After` as a countdown. A log gets one line for each wait.
pub async fn show_traffic(mut traffic: watch::Receiver<Traffic>) {
    let (live, mut drawn, mut announced) = (io::stderr().is_terminal(), false, None);
    loop {
        let Traffic {
            done,
            total,
            waiting_until,
            ..
        } = *traffic.borrow_and_update();
        let wait = waiting_until
            .map(|until| until.duration_since(Timestamp::now()).as_secs() + 1)
            .filter(|seconds| *seconds > 0);
        let line = match wait {
            Some(seconds) => Some(format!(
                "Fivetran asks for a pause: {}:{:02} left. Ctrl-C gives up.",
                seconds / 60,
                seconds % 60
            )),
            None => (done < total).then(|| format!("Reading the account: {done} of {total}")),
        };
        match line {
            Some(line) if live => (drawn, ()) = (true, to_stderr(&line)),
            Some(line)
                if wait.is_some()
                    && std::mem::replace(&mut announced, waiting_until) != waiting_until =>
            {
                note(line)
            }
            None if std::mem::take(&mut drawn) => to_stderr(""),
            _ => {}
        }
        if matches!(
            tokio::time::timeout(Duration::from_secs(1), traffic.changed()).await,
            Ok(Err(_))
        ) {
            return;
        }
    }
}
