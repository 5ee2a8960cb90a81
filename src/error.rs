//! The one error type: what failed, what to do next, and which exit code that is.

use std::fmt::Display;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exit codes of the contract, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done = 0,
    Findings = 1,
    BadInput = 2,
    Unfinished = 3,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub exit: Exit,
    /// What failed, and on what.
    pub message: String,
    /// A line each, where there are several things wrong.
    pub details: Vec<String>,
    /// What to do next.
    pub hint: Option<String>,
}

impl Error {
    /// Wrong use or bad input: trying again unchanged will not help.
    pub fn input(message: impl Display) -> Self {
        Self {
            exit: Exit::BadInput,
            message: message.to_string(),
            details: Vec::new(),
            hint: None,
        }
    }

    /// The job could not be finished, and may succeed later.
    pub fn unfinished(message: impl Display) -> Self {
        Self {
            exit: Exit::Unfinished,
            message: message.to_string(),
            details: Vec::new(),
            hint: None,
        }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self {
            hint: Some(hint.to_string()),
            ..self
        }
    }

    pub fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    /// Names the file or object that the message is about.
    pub fn about(self, subject: impl Display) -> Self {
        Self {
            message: format!("{subject}: {}", self.message),
            ..self
        }
    }

    /// Message and hint as one paragraph.
    pub fn full(&self) -> String {
        let mut message = self.message.clone();
        if !self.details.is_empty() {
            message += &format!(": {}", self.details.join("; "));
        }
        match &self.hint {
            Some(hint) => format!("{}. {hint}", message.trim_end_matches('.')),
            None => message,
        }
    }

    /// Refuses a stored file that a later release wrote.
    pub fn unless_readable(version: u64, supported: u32) -> Result<()> {
        if version > u64::from(supported) {
            let message = format!(
                "it has format version {version}, and this fivekeep reads up to {supported}"
            );
            return Err(Self::input(message).hint("Upgrade fivekeep. The file was left untouched."));
        }
        Ok(())
    }
}

/// The innermost cause of a library error, which is where the useful words are.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let mut cause = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
