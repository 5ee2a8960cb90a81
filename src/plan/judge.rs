//! May this change be made now? Rehearsal and the real run ask the same code.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use jiff::Timestamp;

use super::{
    Change, ChangeId, ChangeStatus, EarlierDecisions, Guards, Ids, OperationId, Plan, PlanProgress,
    PlannedChange, ShownGains, Task,
};
use crate::account::{Account, Shift};

/// Why a change is held back.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    /// What it rests on has changed.
    Stale(String),
    Needs(ChangeId),
    /// It would give access that was not shown, or give back what was taken away.
    Gain(String),
    /// It would give something to someone who has left.
    Leaver(String),
    Refused(String),
    /// Refused too, but a successor or a waiver can lift it.
    TooFewAdmins(String),
}

impl Hold {
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Leaver(_) | Self::Refused(_) | Self::TooFewAdmins(_)
        )
    }

    /// Whether the rest of the operation is held back with it. A stale change holds back only
    /// what needs it, so that a leaver still loses their other roles.
    fn holds_its_operation(&self) -> bool {
        match self {
            Self::Stale(_) | Self::Needs(_) => false,
            Self::Gain(_) | Self::Leaver(_) | Self::Refused(_) | Self::TooFewAdmins(_) => true,
        }
    }
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stale(why) | Self::Gain(why) | Self::Leaver(why) => f.write_str(why),
            Self::Needs(id) => write!(f, "it needs change {id}, which is not made"),
            Self::Refused(why) | Self::TooFewAdmins(why) => write!(f, "refused: {why}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// With the shifts in which someone gains by this change alone.
    Ready(Vec<Shift>),
    AlreadySo,
    Held(Hold),
}

impl Verdict {
    pub fn is_ready(&self) -> bool {
        matches!(self, Self::Ready(_))
    }

    pub fn hold(&self) -> Option<&Hold> {
        match self {
            Self::Held(hold) => Some(hold),
            Self::Ready(_) | Self::AlreadySo => None,
        }
    }
}

pub struct Judge<'a> {
    pub plan: &'a Plan,
    /// The operations that are to go ahead.
    pub chosen: &'a BTreeSet<OperationId>,
    pub guards: &'a Guards,
    pub shown: ShownGains<'a>,
    pub earlier: EarlierDecisions<'a>,
    /// The operations that have turned out to be held back whole.
    pub held: BTreeMap<OperationId, Hold>,
}

impl Judge<'_> {
    /// Judges a write against the account as it is just before it.
    pub fn write(
        &mut self,
        planned: &PlannedChange,
        progress: &PlanProgress,
        account: &Account,
        now: Timestamp,
    ) -> Verdict {
        if let Some(hold) = self.hold_on_all(&planned.operations) {
            return Verdict::Held(hold);
        }
        let verdict = self.judge_write(planned, progress, account, now);
        if let Some(hold) = verdict.hold().filter(|hold| hold.holds_its_operation()) {
            self.hold(&planned.operations, hold);
        }
        verdict
    }

    /// Judges what a task asks of the identity provider. Once handed over it cannot be held back,
    /// so any objection holds its whole operation.
    pub fn request(
        &mut self,
        task: &Task,
        change: &Change,
        ids: &Ids,
        account: &Account,
        now: Timestamp,
    ) -> Verdict {
        if let Some(hold) = self.hold_on_all(&task.operations) {
            return Verdict::Held(hold);
        }
        let change = ids.resolve(change);
        if change.status(account, now) == ChangeStatus::Done {
            return Verdict::AlreadySo;
        }
        let operations = task
            .operations
            .iter()
            .filter_map(|id| self.plan.operation(*id));
        let mut premises = operations.flat_map(|planned| &planned.premises);
        let broken = premises.find_map(|premise| premise.broken(account, ids));
        let verdict = match broken.or_else(|| missing_holder(&change, account)) {
            Some(why) => Verdict::Held(Hold::Stale(why)),
            None => self.judge_effect(&change, ids, account, now),
        };
        if let Some(hold) = verdict.hold() {
            self.hold(&task.operations, hold);
        }
        verdict
    }

    pub(super) fn hold(&mut self, operations: &BTreeSet<OperationId>, hold: &Hold) {
        for id in operations.intersection(self.chosen) {
            self.held.entry(*id).or_insert_with(|| hold.clone());
            // Their writes are folded together with this operation's.
            let tied = self
                .plan
                .operation(*id)
                .into_iter()
                .flat_map(|planned| &planned.tied_to);
            for id in tied {
                self.held.entry(*id).or_insert_with(|| hold.clone());
            }
        }
    }

    /// The reason, if each of these operations that was chosen is held back.
    fn hold_on_all(&self, operations: &BTreeSet<OperationId>) -> Option<Hold> {
        let mut reason = None;
        for id in operations.intersection(self.chosen) {
            reason = Some(self.held.get(id)?);
        }
        reason.cloned()
    }

    fn judge_write(
        &self,
        planned: &PlannedChange,
        progress: &PlanProgress,
        account: &Account,
        now: Timestamp,
    ) -> Verdict {
        if let Some(need) = planned.needs.difference(&progress.settled).next() {
            return Verdict::Held(Hold::Needs(*need));
        }
        let stale = |why| Verdict::Held(Hold::Stale(why));
        let change = progress.ids.resolve(&planned.change);
        match change.status(account, now) {
            ChangeStatus::Pending => {}
            ChangeStatus::Stale(why) => return stale(why),
            ChangeStatus::Done => {
                // Its secret is not ours, so it cannot stand in for the key that was asked for.
                if let Change::CreateKey { name, .. } = &change {
                    return stale(format!("there is already a key named {name}"));
                }
                return Verdict::AlreadySo;
            }
        }
        for need in planned.needs.iter().filter_map(|id| self.plan.change(*id)) {
            let made = progress.ids.resolve(&need.change);
            if matches!(made, Change::Role { .. })
                && made.status(account, now) != ChangeStatus::Done
            {
                return stale(format!(
                    "change {}, which it needs, has been reversed since",
                    need.id
                ));
            }
        }
        for premise in &planned.premises {
            if let Some(why) = premise.broken(account, &progress.ids) {
                return stale(why);
            }
        }
        if self.guards.protections.scim && change.belongs_to_idp() {
            let why = "with SCIM on, this belongs to the identity provider";
            return Verdict::Held(Hold::Refused(why.into()));
        }
        self.judge_effect(&change, &progress.ids, account, now)
    }

    /// What it would take from people, and what it would give them.
    fn judge_effect(
        &self,
        change: &Change,
        ids: &Ids,
        account: &Account,
        now: Timestamp,
    ) -> Verdict {
        if let Some(hold) = self.guards.refuse(change, account, now) {
            return Verdict::Held(hold);
        }
        let gains = change.gains(account, now);
        if let Some(hold) = self.earlier.objection(change, &gains, account) {
            return Verdict::Held(hold);
        }
        if let Some(gain) = gains
            .iter()
            .find(|gain| !self.shown.covers(gain, account, ids))
        {
            let Shift {
                name,
                before,
                after,
                place_name,
                ..
            } = gain;
            return Verdict::Held(Hold::Gain(format!(
                "it would give what the plan's access diff does not show ({name} on {place_name}: \
                 {before} → {after})"
            )));
        }
        Verdict::Ready(gains)
    }
}

/// Why a role cannot be asked for: its holder is gone, or their invitation is held back.
fn missing_holder(request: &Change, account: &Account) -> Option<String> {
    let holder = request.subject();
    let is_missing = request.creates().is_none() && !account.contains(&holder);
    is_missing.then(|| format!("{} is not in the account", account.name_of(&holder)))
}
