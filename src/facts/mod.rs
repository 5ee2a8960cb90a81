//! What checks and planners work from: the account, its policy, the time and any other inputs.

mod last_use;
mod leavers;
mod proof;
mod recorded;
mod revocations;
mod terms;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
pub use last_use::LastUse;
pub use leavers::{ListedAsGone, Offboardings, WhyLeft};
pub use proof::{Census, Proven, TEAMS_QUESTION, Unproven};
pub use recorded::RecordedChanges;
pub use revocations::{Revocation, RevocationKind, Revocations};
pub use terms::{PastTerm, Seat, Tenure, Tenures, Term};

use crate::access_file::{AccessFile, Context, Mismatch};
use crate::account::{AccessCounts, Account, DestinationId, Installations, Reach, Role, User};
use crate::activity::Uses;
use crate::cost::{Curve, Ledger, Usage};
use crate::error::Result;
use crate::policy::{Exception, Policy};
use crate::roster::{Comparison, Roster};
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
/// here does not run. `app::Loaded` is the one place that fills this in.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// An error is a source that is set up and could not be read.
    pub usage: Option<Result<Arc<Usage>, String>>,
    /// From the log, if there is one.
    pub uses: Option<Arc<Uses>>,
    pub roster: Option<Arc<Roster>>,
    pub gone_by_roster: ListedAsGone,
    pub gone_by_directory: ListedAsGone,
    /// Why the directory, which is set up, gave no roster.
    pub directory_failure: Option<String>,
    /// An earlier snapshot, against which drift is measured.
    pub baseline: Option<Arc<Account>>,
    /// An error is a file that is named and could not be read.
    pub access: Option<Result<Arc<AccessFile>, String>>,
    /// Read only where the caller is a system key.
    pub census: Option<Arc<Census>>,
    pub recorded: RecordedChanges,
    pub offboardings: Offboardings,
    pub revocations: Revocations,
    /// Oldest first.
    pub past_terms: BTreeMap<Seat, Vec<PastTerm>>,
    /// The roles that the identity provider has been asked to set, and has not been seen to.
    pub requested_roles: BTreeMap<Seat, Option<Role>>,
    pub lake_losses: Vec<LakeLoss>,
    /// Read only for an offboarding.
    pub installations: Installations,
}

impl Inputs {
    pub fn set_roster(&mut self, roster: Arc<Roster>, today: Date) {
        let gone = ListedAsGone::by(&roster, today);
        if roster.is_directory {
            self.gone_by_directory = gone;
            self.directory_failure = None;
        } else {
            self.gone_by_roster = gone;
        }
        self.roster = Some(roster);
    }
}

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
    pub fn new(
        account: &'a Account,
        policy: &'a Policy,
        inputs: &'a Inputs,
        local_now: Timestamp,
    ) -> Self {
        Self {
            account,
            policy,
            now: account.clock_lead.to_fivetran(local_now),
            inputs,
        }
    }

    /// With nothing known besides the account and its policy.
    #[cfg(test)]
    pub fn bare(account: &'a Account, policy: &'a Policy, now: Timestamp) -> Self {
        static NOTHING: std::sync::LazyLock<Inputs> = std::sync::LazyLock::new(Inputs::default);
        Self::new(account, policy, &NOTHING, now)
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

    /// The dated exceptions in the policy that cover this subject today. `check` is an id.
    pub fn exceptions(self, check: &str, subject: &str) -> impl Iterator<Item = &'a Exception> {
        self.policy.exceptions.iter().filter(move |exception| {
            exception.check == check
                && exception.is_about(subject)
                && exception.holds_on(self.today())
        })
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

    /// Runs `work` with all that an access file is held against.
    pub fn for_access_file<T>(self, work: impl FnOnce(Context) -> T) -> T {
        work(Context {
            account: self.account,
            policy: self.policy,
            has_left: &|id, address| !self.reasons_left(id, address).is_empty(),
        })
    }

    pub fn mismatches(self, file: &AccessFile) -> Result<Vec<Mismatch>> {
        self.for_access_file(|context| Ok(file.resolve(context)?.mismatches(context)))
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
