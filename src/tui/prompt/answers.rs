//! What answering a prompt leads to, as values. `update::answers` carries them out.

use std::path::PathBuf;

use crate::access_review::Silence;
use crate::account::{DestinationId, Holder, KeyId, Role, Rule, Scope, TeamId, UserId};
use crate::app::{IfQuotaShort, NewSecret};
use crate::checks::Finding;
use crate::cost::{Month, Payer};
use crate::hardening::Remedy;
use crate::hardening::sso::Stage;
use crate::plan::keys::Preset;
use crate::plan::{Expiry, OperationId, Removal, Sink, Staged};
use crate::policy::Edit;
use crate::tui::content::Target;
use crate::tui::effect::AccessFileEffect;
use crate::tui::page::Page;
use crate::tui::work::{Fetch, Job};

/// The choice of an entry in a picker, or of a key in a dialog.
#[derive(Clone, Debug)]
pub enum Choice {
    /// Closes the prompt, and gives up any questions that were to follow it.
    Close,
    /// Closes it, and lets those be asked.
    GoOn,
    EditTeamNames,
    Follow(Target),
    ShowTab(Page),
    SwitchProfile(String),
    /// By its position in the table of bindings.
    RunBinding(usize),
    Start(Job),
    Fetch(Fetch),
    Decide(Vec<Edit>),
    Stage(Vec<Staged>),
    Unstage(Vec<Staged>),

    Grant(GrantSoFar),
    Revoke(Holder, Scope),
    /// How a grant that is known in full is to be made.
    GrantDirectly(Vec<Holder>, Scope, Role),
    AskForTerm(Vec<Holder>, Scope, Role),
    Offboard(OffboardSoFar),
    NewPerson,
    /// Stages these, and opens the review.
    StageAndReview(Vec<Staged>),
    /// Without a team, it is asked for.
    JoinTeam(Vec<UserId>, Option<TeamId>),
    NewTeam,
    MapRoster,
    MarkLeavers(Vec<UserId>),
    /// `None` is no job.
    GiveJob(Vec<UserId>, Option<String>),

    Key(Box<KeySoFar>),
    /// The preset needs a destination.
    ScopeKey(Box<KeySoFar>, &'static Preset),
    PipeSecret(Box<KeySoFar>),
    CopySecret(NewSecret),

    Setup(SetupSoFar),
    TakeRemedy(Box<Finding>, Box<Remedy>),
    Decline(Vec<Finding>),
    RestartPass,
    AccessFile(AccessFileEffect),
    AskForAccessFile,
    CloseAccessReview(Silence),
    SavePassReport,

    OpenReview,
    AskForSuccessor,
    AskForWaiver,
    Apply(IfQuotaShort),

    SaveChargeback(Month, Payer),
    TryLakePair(DestinationId),
    EditLakeRegister(DestinationId),
}

/// What the people who were marked in a picker are for.
#[derive(Clone, Debug)]
pub enum Selection {
    BreakGlass(SetupSoFar),
    Services(SetupSoFar),
    Analysts,
}

/// What a form's values are for.
#[derive(Clone, Debug)]
pub enum FormKind {
    ActivityFilter,
    AccessFile,
    Exports,
    Roster,
    RosterMapping(PathBuf),
    NewTeam,
    Onboard,
    Move(UserId),
    Term(Vec<Holder>, Scope, Role),
    Rules,
    KeyUse(Box<Finding>),
    /// With the names that fivekeep would give them.
    TeamNames(Vec<String>),
    Decline(Vec<Finding>),
    /// By the task's id.
    CloseTask(String),
    KeyName(Box<KeySoFar>),
    SecretCommand(Box<KeySoFar>),
    LakePair(DestinationId),
    /// These four carry the name under which the policy keeps the notes.
    LakeRegister(String),
    KeyNotes(String),
    ConnectionNotes(String),
    DestinationNotes(String),
    LastDay {
        users: Vec<UserId>,
        job: String,
    },
    Domain {
        users: Vec<UserId>,
        job: String,
    },
    Attest(Stage),
    SignOff,
    HandOutSheets,
    ImportSheets,
    TypedNames(Vec<OperationId>),
    Waiver,
    Approval,
}

/// A grant, as far as it is known. What is missing is asked for next.
#[derive(Clone, Debug, Default)]
pub struct GrantSoFar {
    pub holders: Vec<Holder>,
    pub scope: Option<Scope>,
    pub role: Option<Role>,
}

/// An offboarding, with the answers so far.
#[derive(Clone, Debug)]
pub struct OffboardSoFar {
    pub users: Vec<UserId>,
    pub removal: Removal,
    /// Empty if nobody takes over.
    pub hand_overs: Option<Vec<Staged>>,
    pub webhook_deletions: Option<Vec<Staged>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum KeyPurpose {
    Create,
    Narrow(KeyId),
    Replace(KeyId),
    Rotate(KeyId),
}

/// An operation on a key, as far as it is known. What its purpose still needs is asked for next.
#[derive(Clone, Debug)]
pub struct KeySoFar {
    pub purpose: KeyPurpose,
    /// The finding that it answers.
    pub finding: Option<Finding>,
    pub name: Option<String>,
    pub rules: Option<Vec<Rule>>,
    pub expiry: Option<Expiry>,
    pub sink: Option<Sink>,
}

impl KeySoFar {
    pub fn new(purpose: KeyPurpose, finding: Option<&Finding>) -> Box<Self> {
        Box::new(Self {
            purpose,
            finding: finding.cloned(),
            name: None,
            rules: None,
            expiry: None,
            sink: None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterSetup {
    BeginPass,
    Stay,
}

/// The answers to the pass's opening questions so far.
#[derive(Clone, Debug)]
pub struct SetupSoFar {
    pub then: AfterSetup,
    pub scim: Option<bool>,
    pub teams: Option<bool>,
    pub break_glass: Option<Vec<UserId>>,
}

impl SetupSoFar {
    pub fn new(then: AfterSetup) -> Self {
        Self {
            then,
            scim: None,
            teams: None,
            break_glass: None,
        }
    }
}

/// What a key in a prompt comes to.
#[derive(Debug)]
pub enum Reply {
    /// The prompt stays open.
    Nothing,
    Chosen(Choice),
    Selected(Selection, Vec<UserId>),
    /// If the values are refused, the form stays open with them.
    Submitted(FormKind, Values),
}

/// A form's values, in the order of its fields. One may be a secret.
pub struct Values(pub Vec<String>);

impl Values {
    /// Trimmed. A missing one is empty.
    pub fn get<const N: usize>(&self) -> [&str; N] {
        std::array::from_fn(|position| self.0.get(position).map_or("", |value| value.trim()))
    }
}

impl std::fmt::Debug for Values {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} values", self.0.len())
    }
}
