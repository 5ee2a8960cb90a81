//! One way to deal with a finding.

use crate::{
    account::{DestinationId, KeyId, Object, UserId},
    checks::Facts,
    plan::{Operation, Staged},
    policy::Edit,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub label: String,
    pub action: Action,
    /// Whether the pass takes it without being asked.
    pub by_default: bool,
    /// Why it is not taken by default, or what to know before it is.
    pub caution: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Stage(Box<Staged>),
    /// A decision for the policy file.
    Decide(Vec<Edit>),
    Save(Document),
    /// Needs answers that only a person has.
    Ask(Question),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Its owner, approval or system, for the policy.
    Describe(Object),
    NarrowKey(KeyId),
    ReplaceKey(KeyId),
    RotateKey(KeyId),
    NewKey,
    Promote,
    Analysts,
    PlatformDestination,
    Rules,
    /// The opening questions of the pass.
    Setup,
    Job(UserId),
    /// Who holds a lake's credentials.
    Register(DestinationId),
    AccessReview,
}

/// A file that the pass writes beside the policy.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Document {
    ChangeReview,
    ScheduledCheck,
    Rules,
}

impl Remedy {
    pub(super) fn new(label: impl Into<String>, action: Action) -> Self {
        Self {
            label: label.into(),
            action,
            by_default: false,
            caution: None,
        }
    }

    pub(super) fn ask(label: &str, question: Question) -> Self {
        Self::new(label, Action::Ask(question))
    }

    pub(super) fn stage(operation: Operation, facts: Facts) -> Self {
        let staged = Staged::new(operation, facts);
        Self::new(staged.title.clone(), Action::Stage(Box::new(staged)))
    }

    pub(super) fn by_default(self) -> Self {
        Self {
            by_default: true,
            ..self
        }
    }

    /// Taken by default, unless there is an objection.
    pub(super) fn unless(self, objection: Option<&str>) -> Self {
        match objection {
            None => self.by_default(),
            Some(objection) => self.with_caution(objection),
        }
    }

    pub(super) fn with_caution(self, caution: &str) -> Self {
        Self {
            caution: Some(caution.into()),
            ..self
        }
    }

    pub fn staged(&self) -> Option<&Staged> {
        match &self.action {
            Action::Stage(staged) => Some(staged),
            Action::Decide(_) | Action::Save(_) | Action::Ask(_) => None,
        }
    }
}
