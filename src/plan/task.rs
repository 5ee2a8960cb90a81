//! Manual tasks: what the API cannot do, how to do it, and what shows that it was done.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, ChangeStatus, Ids};
use crate::account::{Account, Source, User, UserId};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub what: String,
    /// The click path, or whatever else helps.
    pub how: String,
    pub proof: Proof,
    /// It goes into the request for the identity provider's administrator.
    pub for_idp: bool,
    /// The offboarded person that it is about.
    pub leaver: Option<UserId>,
    /// The step of the hardening pass that waits for it.
    pub step: Option<u8>,
    /// It only makes sense once these changes of its plan are made.
    pub after: Vec<super::ChangeId>,
    /// The lake secret that it replaces.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exposure: Option<super::Exposure>,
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

impl Task {
    pub fn new(what: impl Into<String>, how: impl Into<String>) -> Self {
        Self {
            what: what.into(),
            how: how.into(),
            proof: Proof::Word,
            for_idp: false,
            leaver: None,
            step: None,
            after: Vec::new(),
            exposure: None,
        }
    }

    /// Whether it belongs in this person's offboarding record.
    pub fn concerns(&self, user: &User) -> bool {
        self.leaver.as_ref() == Some(&user.id)
            || self
                .exposure
                .as_ref()
                .is_some_and(|found| found.people.contains(&user.email))
    }

    /// Whether a fresh read of the account shows it done. Never true of a task that takes someone's word.
    pub fn is_proven(&self, account: &Account, now: Timestamp) -> bool {
        if !account.is_complete() {
            return false;
        }
        match &self.proof {
            Proof::Word => false,
            Proof::Changes(changes) => {
                let mut ids = Ids::default();
                changes.iter().all(|change| {
                    ids.learn(change, change.existing(account));
                    // An identity provider may answer an unassignment by suspending the user.
                    let suspended = matches!(change, Change::DeleteUser { user, .. } if account.users.get(user).is_some_and(|user| user.suspended));
                    suspended || ids.resolve(change).status(account, now) == ChangeStatus::Done
                })
            }
            Proof::NoPersonalKey(id) => account
                .users
                .get(id)
                .is_none_or(|user| user.has_api_key == Some(false)),
            Proof::LogExport => {
                account.has(Source::LogServices)
                    && account
                        .log_services
                        .iter()
                        .any(|log| log.enabled && log.destination.is_none())
            }
        }
    }
}
