//! One way to deal with a finding.

use crate::access_file::Mismatch;
use crate::account::{DestinationId, KeyId, Object, UserId};
use crate::facts::Facts;
use crate::plan::{Operation, Staged};
use crate::policy::Edit;

#[derive(Clone, Debug, PartialEq)]
pub struct Remedy {
    pub label: String,
    pub action: Action,
    /// What is done along with it.
    pub also: Vec<Action>,
    /// A word or two for a table's column, such as "demote".
    pub verb: &'static str,
    pub taken: Taken,
    /// Why it is not taken by default, or what to know before it is.
    pub caution: Option<String>,
}

/// How much it takes for the pass to use a remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Taken {
    /// Someone has to pick it.
    WhenChosen,
    /// The console proposes it. A script does not take it.
    WhenAccepted,
    ByDefault,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Stage(Box<Staged>),
    /// A decision for the policy file.
    Decide(Vec<Edit>),
    /// Makes the access file agree with the account.
    Accept(Box<Mismatch>),
    /// Needs answers that only a person has.
    Ask(Question),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Question {
    /// Its owner, approval or system, for the policy.
    Describe(Object),
    /// Which system uses a system key or someone's personal one, and then what fits that.
    KeyUse(Object),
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

impl Remedy {
    pub(in crate::hardening) fn new(
        verb: &'static str,
        label: impl Into<String>,
        action: Action,
    ) -> Self {
        Self {
            label: label.into(),
            verb,
            action,
            also: Vec::new(),
            taken: Taken::WhenChosen,
            caution: None,
        }
    }

    pub(in crate::hardening) fn ask(label: &str, question: Question) -> Self {
        Self::new(question.verb(), label, Action::Ask(question))
    }

    pub(in crate::hardening) fn stage(operation: Operation, facts: Facts) -> Self {
        Self::of(Staged::new(operation, facts))
    }

    pub(in crate::hardening) fn of(staged: Staged) -> Self {
        Self::new(
            staged.operation.verb(),
            staged.title.clone(),
            Action::Stage(Box::new(staged)),
        )
    }

    /// The last names the remedy.
    pub(in crate::hardening) fn of_all(mut operations: Vec<Staged>) -> Option<Self> {
        let last = operations.pop()?;
        let also = operations
            .into_iter()
            .map(|staged| Action::Stage(Box::new(staged)))
            .collect();
        Some(Self {
            also,
            ..Self::of(last)
        })
    }

    /// All that it stages.
    pub fn operations(&self) -> impl Iterator<Item = &Staged> {
        self.actions().filter_map(|action| match action {
            Action::Stage(staged) => Some(&**staged),
            Action::Decide(_) | Action::Accept(_) | Action::Ask(_) => None,
        })
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.also.iter().chain([&self.action])
    }

    pub(in crate::hardening) fn by_default(self) -> Self {
        Self {
            taken: Taken::ByDefault,
            ..self
        }
    }

    pub(in crate::hardening) fn proposed(self) -> Self {
        Self {
            taken: Taken::WhenAccepted,
            ..self
        }
    }

    pub(in crate::hardening) fn labelled(self, label: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    /// Whether accepting a step takes it.
    pub fn is_proposed(&self) -> bool {
        self.taken >= Taken::WhenAccepted
    }

    /// Whether it only asks for a fact, and so commits nobody to anything.
    pub fn is_plain_question(&self) -> bool {
        matches!(
            self.action,
            Action::Ask(
                Question::Describe(_)
                    | Question::KeyUse(_)
                    | Question::Analysts
                    | Question::Rules
                    | Question::Job(_)
                    | Question::Register(_)
            )
        )
    }

    /// Taken by default, unless there is an objection.
    pub(in crate::hardening) fn unless(self, objection: Option<&str>) -> Self {
        match objection {
            None => self.by_default(),
            Some(objection) => self.with_caution(objection),
        }
    }

    pub(in crate::hardening) fn with_caution(self, caution: &str) -> Self {
        Self {
            caution: Some(caution.into()),
            ..self
        }
    }

    pub fn staged(&self) -> Option<&Staged> {
        match &self.action {
            Action::Stage(staged) => Some(staged),
            Action::Decide(_) | Action::Accept(_) | Action::Ask(_) => None,
        }
    }
}

impl Question {
    fn verb(&self) -> &'static str {
        match self {
            Self::Describe(_) | Self::KeyUse(_) => "name owner",
            Self::NarrowKey(_) => "narrow",
            Self::ReplaceKey(_) => "replace",
            Self::RotateKey(_) => "rotate",
            Self::NewKey => "new key",
            Self::Promote => "promote",
            Self::Analysts | Self::Setup => "answer",
            Self::PlatformDestination => "create",
            Self::Rules => "write rule",
            Self::Job(_) => "set job",
            Self::Register(_) => "record",
            Self::AccessReview => "review",
        }
    }
}
