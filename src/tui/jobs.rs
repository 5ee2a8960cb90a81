//! Slow work. A page says what to do on another thread, and what to do with the result.

use std::any::Any;
use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;

use super::opaque::Opaque;
use super::progress::Progress;
use super::state::State;
use super::workspace::Remembered;
use crate::account::Account;
use crate::app::{Loaded, Memory, Session};
use crate::error::{Error, Result};

/// Only one job works with Fivetran at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobKind {
    /// It reads much of the account, and the header counts along.
    Load,
    Read,
    /// It rehearses the review's plan again.
    Reconsider,
    Apply,
    /// It reads from somewhere else, so that a slow warehouse never holds up a review. A later job
    /// of the same name takes its place.
    Beside(&'static str),
}

/// What a job's work comes back with. Only the job knows its type.
pub type JobResult = Result<Box<dyn Any + Send>>;
/// A change to the state that another thread asks for.
pub type StateChange = Opaque<Box<dyn FnOnce(&mut State) + Send>>;
pub type JobWork = Opaque<Box<dyn FnOnce(JobContext) -> BoxFuture<'static, JobResult> + Send>>;
pub type FileWork = Opaque<Box<dyn FnOnce(&Session, &State) -> Result<StateChange>>>;
type Then<T> = Opaque<Box<dyn FnOnce(&mut State, T)>>;

pub struct JobContext {
    pub session: Session,
    /// What the workspace had when the job began.
    pub loaded: Loaded,
    pub send: Arc<dyn Fn(StateChange) + Send + Sync>,
}

impl JobContext {
    /// Shows progress, before the work has ended.
    pub fn tell(&self, change: impl FnOnce(&mut State) + Send + 'static) {
        (self.send)(Opaque(Box::new(change)));
    }

    /// What a review or a run has learned. `fresh` is its narrow reading.
    pub async fn refreshed(&self, fresh: &Loaded) -> Result<Refreshed> {
        Ok(Refreshed {
            account: self
                .session
                .widen(&fresh.account, &self.loaded.account)
                .await,
            files: self.session.recall(&fresh.account)?,
        })
    }
}

pub struct Job {
    pub kind: JobKind,
    pub work: JobWork,
    pub ending: JobEnding,
}

#[derive(Debug)]
pub struct JobEnding {
    pub on_success: Then<Box<dyn Any + Send>>,
    /// Without one, the error is shown, in the form that led to the job if one did.
    pub on_failure: Option<Then<Error>>,
}

impl Job {
    pub fn new<T: Send + 'static, Work: Future<Output = Result<T>> + Send + 'static>(
        kind: JobKind,
        work: impl FnOnce(JobContext) -> Work + Send + 'static,
        then: impl FnOnce(&mut State, T) + 'static,
    ) -> Self {
        let work = |context| -> BoxFuture<'static, JobResult> {
            Box::pin(async move { Ok(Box::new(work(context).await?) as Box<dyn Any + Send>) })
        };
        let then = |state: &mut State, result: Box<dyn Any + Send>| {
            if let Ok(result) = result.downcast() {
                then(state, *result);
            }
        };
        Self {
            kind,
            work: Opaque(Box::new(work)),
            ending: JobEnding {
                on_success: Opaque(Box::new(then)),
                on_failure: None,
            },
        }
    }

    pub fn on_failure(mut self, then: impl FnOnce(&mut State, Error) + 'static) -> Self {
        self.ending.on_failure = Some(Opaque(Box::new(then)));
        self
    }
}

/// An account with what this machine keeps about it.
#[derive(Debug)]
pub struct Reading {
    pub account: Arc<Account>,
    pub files: Memory,
    pub remembered: Remembered,
}

impl Reading {
    pub fn of(session: &Session, loaded: Loaded) -> Result<Self> {
        let (progress, damaged) = Progress::read(&session.home, &loaded.account.id)?;
        Ok(Self {
            remembered: Remembered { progress, damaged },
            files: session.recall(&loaded.account)?,
            account: loaded.account,
        })
    }
}

pub struct Refreshed {
    /// Whole, with what was just read in it. `None` if it could not be made whole.
    pub account: Option<Arc<Account>>,
    pub files: Memory,
}

/// No shell has seen a path that was typed into a form.
pub fn typed_path(typed: &str) -> PathBuf {
    let path = PathBuf::from(typed);
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}
