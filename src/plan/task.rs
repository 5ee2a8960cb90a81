//! Manual tasks: what the API cannot do, how to do it, and what shows that it was done.

use std::collections::BTreeSet;

use jiff::civil::Date;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::{Change, ChangeId, ChangeStatus, Ids, OperationId, PolicyEdit};
use crate::account::{
    Account, ConnectionId, Destination, DestinationId, Holder, KeyId, Object, Reach, Scope, Source,
    User, UserId,
};
use crate::checks::{Check, Finding, Step};
use crate::facts::Facts;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// Its identity: two tasks of equal kind are one, whichever runs ask for them.
    #[serde(default)]
    pub kind: TaskKind,
    pub what: String,
    /// The click path, or whatever else helps.
    pub how: String,
    pub proof: Proof,
    /// It goes into the request for the identity provider's administrator.
    pub for_idp: bool,
    /// The offboarded person that it is about.
    pub leaver: Option<UserId>,
    /// The step of the hardening pass that waits for it.
    pub step: Option<Step>,
    /// It only makes sense once one of these changes of its plan is made.
    pub after: Vec<ChangeId>,
    /// It applies if any of these goes ahead. With none, it belongs to the run as a whole.
    #[serde(default)]
    pub operations: BTreeSet<OperationId>,
    /// The day on which to do it, if not at once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub due: Option<Date>,
    /// The lake secret that it replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposure: Option<Exposure>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskKind {
    /// Under SCIM, the identity provider is asked to make this change.
    Request(Box<Change>),
    UnassignInIdp(UserId),
    ReplacePersonalKey(UserId),
    RemovePersonalKey(UserId),
    RotateKeysSeenBy(UserId),
    ReauthoriseConnectionsOf(UserId),
    CheckWebhooksOf(UserId),
    NameManager(Scope),
    NameOwner(Object),
    CheckInstallationsOf(UserId),
    ReplaceLakeSecret(DestinationId, LakeSecret),
    DeliverSecret(KeyId),
    RotateAgain(KeyId),
    /// By the key's name.
    FetchSecretFromKeyring(String),
    /// The key that is being replaced, and its successor's name.
    SwitchOver(KeyId, String),
    RetireKey(KeyId),
    SeparateEnvironments(DestinationId),
    RepairConnector(ConnectionId),
    WatchSourceLog(ConnectionId),
    ConnectLogService,
    /// The policy file could not be written.
    EditPolicy(Box<PolicyEdit>),
    /// From format version 1, where the wording was all the identity that a task had.
    Worded(String),
    /// The file gave none. Reading the file settles it.
    #[default]
    Unstated,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// The API cannot see it: it takes the administrator's dated word.
    Word,
    /// The account is as these changes would leave it.
    Changes(Vec<Change>),
    NoPersonalKey(UserId),
    LogExport,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
pub enum LakeSecret {
    #[strum(to_string = "write credentials")]
    WritePair,
    #[strum(to_string = "read-only credentials")]
    ReadPair,
    #[strum(to_string = "Compute tokens")]
    ComputeTokens,
}

/// Which secret of which lake a task is about, and who could have copied it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    pub lake: DestinationId,
    pub secret: LakeSecret,
    /// By address.
    pub people: Vec<String>,
}

impl LakeSecret {
    /// Whether going from one reach to the other takes away a way to this secret.
    pub fn is_lost(self, had: Option<&Reach>, has: Option<&Reach>) -> bool {
        match self {
            Self::ReadPair => had.is_some() && has.is_none(),
            Self::WritePair | Self::ComputeTokens => {
                had.and_then(Reach::write_power) > has.and_then(Reach::write_power)
            }
        }
    }

    /// The field of the policy's register that dates it.
    pub fn dated_by(self) -> Option<&'static str> {
        match self {
            Self::WritePair => Some("regenerated"),
            Self::ReadPair => Some("read_regenerated"),
            Self::ComputeTokens => None,
        }
    }

    /// The secrets that this lake has.
    pub fn of(lake: &Destination) -> Vec<Self> {
        let mut secrets = vec![Self::WritePair, Self::ReadPair];
        if lake
            .lake
            .as_ref()
            .is_none_or(|settings| settings.compute != Some(false))
        {
            secrets.push(Self::ComputeTokens);
        }
        secrets
    }
}

impl Task {
    pub fn new(kind: TaskKind, what: impl Into<String>, how: impl Into<String>) -> Self {
        Self {
            kind,
            what: what.into(),
            how: how.into(),
            proof: Proof::Word,
            for_idp: false,
            leaver: None,
            step: None,
            after: Vec::new(),
            operations: BTreeSet::new(),
            due: None,
            exposure: None,
        }
    }

    pub fn proven_by(self, proof: Proof) -> Self {
        Self { proof, ..self }
    }

    /// For deleting what has just been cut off: a month shows whether anything needed it.
    pub fn due_after_quarantine(self, today: Date) -> Self {
        Self {
            due: Some(today.saturating_add(30.days())),
            ..self
        }
    }

    /// What to do, and when.
    pub fn with_date(&self) -> String {
        match self.due {
            Some(day) => format!("{}, on {day}", self.what),
            None => self.what.clone(),
        }
    }

    /// Whether doing it will close a finding.
    pub fn settles(&self, finding: &Finding) -> bool {
        let object = &finding.object;
        let step = finding.check.about().step;
        match &self.kind {
            TaskKind::Request(change) => step.is_some() && change.subject() == *object,
            TaskKind::RetireKey(key) => *object == Object::Key(key.clone()),
            TaskKind::RemovePersonalKey(user) | TaskKind::ReplacePersonalKey(user) => {
                *object == Object::User(user.clone())
                    && matches!(step, Some(Step::People | Step::Keys))
            }
            TaskKind::SeparateEnvironments(id) => {
                finding.check == Check::SharedEnvironment
                    && *object == Object::Destination(id.clone())
            }
            TaskKind::RepairConnector(id) => {
                *object == Object::Connection(id.clone())
                    && matches!(
                        finding.check,
                        Check::PlatformConnectorOff | Check::ConnectionBroken
                    )
            }
            TaskKind::ReplaceLakeSecret(id, _) => {
                finding.check == Check::LakeExposed && *object == Object::Destination(id.clone())
            }
            TaskKind::NameOwner(owned) => finding.check == Check::OwnerGone && object == owned,
            TaskKind::ConnectLogService => finding.check == Check::LogExportOff,
            _ => false,
        }
    }

    /// The change that it asks the identity provider to make.
    pub fn request(&self) -> Option<&Change> {
        match &self.proof {
            Proof::Changes(changes) if self.for_idp => changes.last(),
            _ => None,
        }
    }

    pub fn belongs_to_any(&self, operations: &BTreeSet<OperationId>) -> bool {
        self.operations.is_empty() || !self.operations.is_disjoint(operations)
    }

    /// Whether it belongs in this person's offboarding record.
    pub fn concerns(&self, user: &User) -> bool {
        let exposure = self.exposure.as_ref();
        self.leaver.as_ref() == Some(&user.id)
            || exposure.is_some_and(|exposure| exposure.people.contains(&user.email))
    }

    /// Whether a fresh read of the account shows it done. Never true of a task that takes someone's
    /// word.
    pub fn is_proven(&self, facts: Facts) -> bool {
        let Facts { account, now, .. } = facts;
        if !account.is_complete() {
            return false;
        }
        match &self.proof {
            Proof::Word => false,
            Proof::Changes(changes) => {
                // A user who is gone holds nothing, whatever else could not be seen.
                let may_be_hidden = |change: &Change| match change {
                    Change::Role {
                        holder: Holder::User(id),
                        to: None,
                        ..
                    } => account.users.contains_key(id),
                    Change::Role { to: None, .. } | Change::DeleteTeam { .. } => true,
                    _ => false,
                };
                are_made(changes, account, now)
                    && (!changes.iter().any(may_be_hidden) || facts.proven().is_ok())
            }
            Proof::NoPersonalKey(id) => account
                .users
                .get(id)
                .is_none_or(|user| user.has_api_key == Some(false)),
            Proof::LogExport => {
                let mut services = account.log_services.iter();
                account.has(Source::LogServices)
                    && services.any(|log| log.enabled && log.destination.is_none())
            }
        }
    }
}

fn are_made(changes: &[Change], account: &Account, now: Timestamp) -> bool {
    let mut ids = Ids::default();
    for change in changes {
        ids.learn(change, change.existing(account));
        // An identity provider may answer an unassignment by suspending the user.
        if let Change::DeleteUser { user, .. } = change
            && account.users.get(user).is_some_and(|user| user.suspended)
        {
            continue;
        }
        if ids.resolve(change).status(account, now) != ChangeStatus::Done {
            return false;
        }
    }
    true
}
