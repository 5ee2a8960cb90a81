//! Fitting a run into the hourly quota, which production shares.

use std::collections::BTreeSet;

use super::reads::Costs;
use crate::app::Decisions;
use crate::error::Error;
use crate::fivetran::Client;
use crate::plan::OperationId;
use crate::store::Confirmation;

/// What to do if a run takes more requests than can be spared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum IfQuotaShort {
    Refuse,
    /// Make the whole operations that fit, and leave the run to be continued.
    ApplyPart,
    Wait,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shortfall {
    /// About how many requests the run takes.
    pub requests: u64,
    pub spare: u64,
    pub remaining: u64,
    /// How many of the confirmed operations would fit.
    pub fitting: usize,
}

impl std::fmt::Display for Shortfall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            requests,
            spare,
            remaining,
            ..
        } = self;
        write!(
            f,
            "this takes about {requests} requests, and only {spare} can be spared of the \
             {remaining} left this hour"
        )
    }
}

impl From<Shortfall> for Error {
    fn from(shortfall: Shortfall) -> Self {
        let hint = if shortfall.fitting == 0 {
            "Nothing was written, and not one operation fits. `fivekeep apply FILE --wait` waits \
             for more."
        } else {
            "Nothing was written. `fivekeep apply FILE --partial` applies the operations that \
             fit, and `--wait` waits for more. Other commands save such a FILE with -o."
        };
        Self::unfinished(shortfall).hint(hint)
    }
}

/// How much of a confirmation the quota allows.
pub struct Fit {
    /// `None` if all of it does.
    pub shortfall: Option<Shortfall>,
    /// The operations to leave for a later attempt, if only a part is applied.
    pub left_for_later: BTreeSet<OperationId>,
}

impl Fit {
    pub fn of(decisions: &Decisions, confirmation: &Confirmation, client: &Client) -> Self {
        let review = decisions.review();
        let costs = Costs::new(decisions, confirmation, client);
        let requests = costs.of_run_without(&BTreeSet::new());
        let Some(quota) = client.quota().filter(|quota| quota.spare() < requests) else {
            return Self {
                shortfall: None,
                left_for_later: BTreeSet::new(),
            };
        };

        let mut due: Vec<_> = confirmation.operations.iter().copied().collect();
        due.retain(|id| decisions.ready_writes(*id).next().is_some());
        // Besides those after the first `count`, whatever needs one of them or is tied to one.
        let left_after = |count: usize| {
            let later = due[count..].iter().copied().collect();
            &review.plan.operation_ids() - &review.plan.without(&later, &review.progress)
        };
        let counts: Vec<_> = (1..=due.len()).collect();
        let most = counts
            .partition_point(|count| costs.of_run_without(&left_after(*count)) <= quota.spare());
        let left_for_later = left_after(most);
        let shortfall = Shortfall {
            requests,
            spare: quota.spare(),
            remaining: quota.remaining,
            fitting: due.iter().filter(|id| !left_for_later.contains(id)).count(),
        };
        Self {
            shortfall: Some(shortfall),
            left_for_later,
        }
    }
}
