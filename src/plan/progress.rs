//! Walking a plan: may this change be written now? Rehearsal and the real run ask the same code.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use jiff::Timestamp;

use super::{Change, ChangeId, ChangeStatus, Guards, Ids, Plan, PlannedChange, Protections};
use crate::{
    account::{Account, Shift, diff},
    checks::Facts,
};

/// Why a change is held back.
#[derive(Clone, Debug, PartialEq)]
pub enum Hold {
    /// What it rests on has changed.
    Stale(String),
    Needs(ChangeId),
    Refused(String),
    /// Refused too, but a successor or an override can lift it.
    TooFewAdmins(String),
}

impl fmt::Display for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stale(why) => f.write_str(why),
            Self::Needs(id) => write!(f, "it needs change {id}, which is not made"),
            Self::Refused(why) | Self::TooFewAdmins(why) => write!(f, "refused: {why}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Ready,
    AlreadySo,
    Held(Hold),
}

/// How far a plan has got.
#[derive(Clone, Debug, Default)]
pub struct PlanProgress {
    pub ids: Ids,
    /// The changes that are made and read back, or were found to be so already.
    pub settled: BTreeSet<ChangeId>,
}

/// What applying would do, worked out without writing.
#[derive(Clone, Debug)]
pub struct Rehearsal {
    /// For each chosen change that is not settled yet.
    pub verdicts: BTreeMap<ChangeId, Verdict>,
    pub diff: Vec<Shift>,
}

impl Rehearsal {
    pub fn is_ready(&self, id: ChangeId) -> bool {
        self.verdicts.get(&id) == Some(&Verdict::Ready)
    }

    pub fn holds(&self) -> impl Iterator<Item = (ChangeId, &Hold)> {
        self.verdicts.iter().filter_map(|(id, verdict)| {
            if let Verdict::Held(hold) = verdict {
                Some((*id, hold))
            } else {
                None
            }
        })
    }
}

impl Plan {
    /// The plan's own protections and the current policy's together.
    pub fn guards(&self, facts: Facts, waived: bool) -> Guards {
        Guards::new(
            facts.account,
            Protections::of(facts.policy).and(&self.protections),
            waived,
        )
    }
}

impl PlanProgress {
    pub fn judge(
        &self,
        plan: &Plan,
        item: &PlannedChange,
        account: &Account,
        guards: &Guards,
        now: Timestamp,
    ) -> Verdict {
        if let Some(need) = item.needs.difference(&self.settled).next() {
            return Verdict::Held(Hold::Needs(*need));
        }
        let change = self.ids.resolve(&item.change);
        let stale = |why| Verdict::Held(Hold::Stale(why));
        match (change.status(account, now), &change) {
            // Its secret is not ours, so it cannot stand in for the key that was asked for.
            (ChangeStatus::Done, Change::CreateKey { name, .. }) => {
                return stale(format!("there is already a key named {name}"));
            }
            (ChangeStatus::Done, _) => return Verdict::AlreadySo,
            (ChangeStatus::Stale(why), _) => return stale(why),
            (ChangeStatus::Pending, _) => {}
        }
        let mut grounds = item
            .needs
            .iter()
            .filter_map(|id| Some((id, self.ids.resolve(&plan.item(*id)?.change))));
        if let Some((id, _)) = grounds.find(|(_, need)| {
            matches!(need, Change::Role { .. }) && need.status(account, now) != ChangeStatus::Done
        }) {
            return stale(format!(
                "change {id}, which it needs, has been reversed since"
            ));
        }
        if let Some(why) = item
            .premises
            .iter()
            .find_map(|premise| premise.broken(account, &self.ids))
        {
            return stale(why);
        }
        guards
            .refuse(&change, account, now)
            .map_or(Verdict::Ready, Verdict::Held)
    }

    /// Notes that a change is made. `created` is the id of what it created, if it did.
    pub fn settle(&mut self, item: &PlannedChange, created: Option<String>) {
        self.ids.learn(&item.change, created);
        self.settled.insert(item.id);
    }

    /// Plays the `chosen` changes through on a copy of the account.
    pub fn rehearse(
        &self,
        plan: &Plan,
        chosen: &BTreeSet<ChangeId>,
        facts: Facts,
        waived: bool,
    ) -> Rehearsal {
        let guards = plan.guards(facts, waived);
        let (mut progress, mut after, mut verdicts) =
            (self.clone(), facts.account.clone(), BTreeMap::new());
        for item in plan
            .changes
            .iter()
            .filter(|item| chosen.contains(&item.id) && !self.settled.contains(&item.id))
        {
            let verdict = progress.judge(plan, item, &after, &guards, facts.now);
            if verdict == Verdict::Ready {
                progress
                    .ids
                    .resolve(&item.change)
                    .project(&mut after, facts.now);
            }
            if !matches!(verdict, Verdict::Held(_)) {
                progress.settle(item, item.change.existing(&after));
            }
            verdicts.insert(item.id, verdict);
        }
        Rehearsal {
            verdicts,
            diff: diff(facts.account, &after),
        }
    }

    /// The account with everything that the plan creates, so that each change can be put into words.
    pub fn names(&self, plan: &Plan, account: &Account) -> Account {
        let mut names = account.clone();
        let creators = plan
            .changes
            .iter()
            .map(|item| self.ids.resolve(&item.change))
            .filter(|change| change.creates().is_some_and(|new| !account.contains(&new)));
        creators.for_each(|change| change.project(&mut names, plan.made_at));
        names
    }
}
