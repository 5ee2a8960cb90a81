//! Commands that print a secret or take one, such as a password manager's.

use std::io;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use secrecy::{ExposeSecret, SecretString};
use tokio::io::AsyncWriteExt;
use tokio::process::Command as AsyncCommand;
use tokio::time::timeout;

use crate::error::{Error, Result};
use crate::secret::Credentials;

/// For a command that has no terminal, and so cannot be waiting for a person.
const TIME_LIMIT: Duration = Duration::from_secs(60);

/// On Windows a backslash belongs to a path, and escapes nothing.
#[derive(Clone, Copy, PartialEq)]
enum Backslash {
    Escapes,
    IsLiteral,
}

fn split(line: &str, backslash: Backslash) -> Result<Vec<String>, shell_words::ParseError> {
    if backslash == Backslash::Escapes {
        return shell_words::split(line);
    }
    // No command line can hold a NUL, so it can stand in.
    let words = shell_words::split(&line.replace('\\', "\0"))?;
    Ok(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// A command line split as a shell would split it. No shell runs it.
pub fn command(line: &str) -> Result<Command> {
    let backslash = if cfg!(windows) {
        Backslash::IsLiteral
    } else {
        Backslash::Escapes
    };
    let words = split(line, backslash)
        .map_err(|error| Error::input(format!("cannot read the command `{line}`: {error}")))?;
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| Error::input("the command is empty"))?;
    // Windows by itself would look only for an .exe, and `gcloud` and `az` are .cmd files.
    let mut command = Command::new(which::which(program).unwrap_or(program.into()));
    command.args(arguments);
    Ok(command)
}

pub fn ensure_found(line: &str) -> Result<()> {
    let found = which::which(command(line)?.get_program());
    found
        .map(drop)
        .map_err(|_| Error::input(format!("cannot run `{line}`: there is no such program")))
}

/// What a command prints. It keeps the terminal, since a password manager may have to ask for
/// something.
pub fn fetch(line: &str) -> Result<SecretString> {
    let output = command(line)?
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| cannot_run(line, &error))?;
    printed_secret(line, &output)
}

/// What a command prints, without giving it the terminal, which the console may be using.
pub async fn fetch_quietly(line: &str) -> Result<SecretString> {
    let mut command = AsyncCommand::from(command(line)?);
    command.stdin(Stdio::null()).kill_on_drop(true);
    let output = timeout(TIME_LIMIT, command.output())
        .await
        .map_err(|_| Error::unfinished(format!("`{line}` did not finish within a minute")))?
        .map_err(|error| cannot_run(line, &error))?;
    printed_secret(line, &output).map_err(|error| error.hint("Run it by itself to see why."))
}

/// Gives `key:secret` to a command on its standard input.
pub async fn pipe(line: &str, credentials: &Credentials) -> Result<()> {
    let run = run_with_input(command(line)?, credentials.pair());
    let why = match timeout(TIME_LIMIT, run).await {
        Ok(Ok(output)) if output.status.success() => return Ok(()),
        Ok(Ok(output)) => {
            let errors = credentials.scrub(&String::from_utf8_lossy(&output.stderr));
            let last_line = errors.lines().last().unwrap_or_default();
            format!("{} {last_line}", output.status)
        }
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it did not finish within a minute".into(),
    };
    let message = format!("`{line}` failed: {}", why.trim());
    Err(Error::unfinished(message))
}

async fn run_with_input(command: Command, input: SecretString) -> io::Result<Output> {
    let mut child = AsyncCommand::from(command)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()?;
    let written = match child.stdin.take() {
        Some(mut stdin) => stdin.write_all(input.expose_secret().as_bytes()).await,
        None => Ok(()),
    };
    let output = child.wait_with_output().await?;
    // A command that failed says more about why than the broken pipe that it left.
    if output.status.success() {
        written?;
    }
    Ok(output)
}

fn cannot_run(line: &str, error: &io::Error) -> Error {
    Error::input(format!("cannot run `{line}`: {error}"))
}

fn printed_secret(line: &str, output: &Output) -> Result<SecretString> {
    if !output.status.success() {
        return Err(Error::input(format!("`{line}` failed ({})", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_path_keeps_its_backslashes() {
        let words = split(
            r#"C:\bin\op read "\\host\my keys\" 'a b'"#,
            Backslash::IsLiteral,
        );
        assert_eq!(
            words.unwrap(),
            [r"C:\bin\op", "read", r"\\host\my keys\", "a b"]
        );
    }
}
