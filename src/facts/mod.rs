//! What checks and planners work from: the account, its policy, the time and any other inputs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;

use crate::access_file::AccessFile;
use crate::account::{AccessCounts, Account, DestinationId, Installations, Reach, User};
use crate::cost::{Curve, Ledger, Usage};
use crate::policy::Policy;
use crate::roster::{Comparison, Leavers, Roster};
use crate::text;

/// Some people lost their way to a lake's write pair, and the task to regenerate it is still open.
#[derive(Clone, Debug, PartialEq)]
pub struct LakeLoss {
    pub lake: DestinationId,
    /// Their addresses.
    pub people: Vec<String>,
    /// When they lost it.
    pub day: Date,
}

/// What is known besides the account and its policy. A check that asks for something that is not
/// here does not run.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// An error is a source that is set up and could not be read.
    pub usage: Option<Result<Arc<Usage>, String>>,
    pub roster: Option<Arc<Roster>>,
    /// By the roster. A plan is compiled with these alone, and adds none of them to a team.
    pub leavers: Leavers,
    /// Why the directory, which is set up, gave no roster.
    pub directory_failure: Option<String>,
    /// An earlier snapshot, against which drift is measured.
    pub baseline: Option<Arc<Account>>,
    /// An error is a file that is named and could not be read.
    pub access: Option<Result<Arc<AccessFile>, String>>,
    /// The addresses, in lower case, of the leavers in the journal.
    pub offboarded: BTreeSet<String>,
    pub lake_losses: Vec<LakeLoss>,
    /// Read only for an offboarding.
    pub installations: Installations,
}

impl Inputs {
    pub fn set_roster(&mut self, roster: Roster, today: Date) {
        self.leavers = Leavers::of(&roster, today);
        self.roster = Some(Arc::new(roster));
    }
}

static NO_INPUTS: Inputs = Inputs {
    usage: None,
    roster: None,
    leavers: Leavers::NONE,
    directory_failure: None,
    baseline: None,
    access: None,
    offboarded: BTreeSet::new(),
    lake_losses: Vec::new(),
    installations: Vec::new(),
};

/// All that a check or a planner may look at.
#[derive(Clone, Copy)]
pub struct Facts<'a> {
    pub account: &'a Account,
    pub policy: &'a Policy,
    /// By Fivetran's clock.
    pub now: Timestamp,
    pub inputs: &'a Inputs,
}

impl<'a> Facts<'a> {
    pub fn new(account: &'a Account, policy: &'a Policy, local_now: Timestamp) -> Self {
        Self {
            account,
            policy,
            now: account.clock_lead.to_fivetran(local_now),
            inputs: &NO_INPUTS,
        }
    }

    /// The same facts about another state of the account.
    pub fn with<'b>(self, account: &'b Account) -> Facts<'b>
    where
        'a: 'b,
    {
        Facts { account, ..self }
    }

    pub fn today(self) -> Date {
        text::day(self.now)
    }

    pub fn as_declared(self, reach: Reach) -> Reach {
        self.policy.as_declared(&self.account.roles, reach)
    }

    /// Every destination that someone gets into, with custom roles as the policy declares them.
    pub fn reaches(self, user: &User) -> BTreeMap<DestinationId, Reach> {
        let reaches = self.account.reaches(&user.grants).into_iter();
        reaches
            .map(|(id, reach)| (id, self.as_declared(reach)))
            .collect()
    }

    pub fn access_counts(self) -> HashMap<DestinationId, AccessCounts> {
        self.account.access_counts(|reach| self.as_declared(reach))
    }

    /// The usage, at the policy's prices.
    pub fn ledger(self) -> Option<Ledger<'a>> {
        let Some(Ok(usage)) = &self.inputs.usage else {
            return None;
        };
        let curve = Curve::new(&self.policy.cost, None);
        Some(Ledger { usage, curve })
    }

    /// The account against the roster.
    pub fn comparison(self) -> Option<Comparison<'a>> {
        let roster = self.inputs.roster.as_ref()?;
        Some(roster.compare(self.account, self.policy, self.today()))
    }
}
