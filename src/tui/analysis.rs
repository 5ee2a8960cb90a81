//! All that follows from an account, its policy and what is staged. It is too slow to work out
//! between two frames, so the console asks for it on another thread.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::connection_rows::ConnectionRows;
use crate::access_review::{AccessReview, Place};
use crate::account::{AccessCounts, Account, DestinationId, Object};
use crate::app::{Costs, OpenTask, count_risks};
use crate::checks::{Check, Finding, Step};
use crate::cost::Statement;
use crate::facts::Facts;
use crate::hardening::{Advice, Outlook, Section, StepTable};
use crate::plan::{Draft, Plan};
use crate::policy::Policy;
use crate::{access_review, hardening};

/// How much of an analysis no longer holds. More sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outdated {
    /// The account, the policy or another input has changed.
    Everything,
    /// Something outside the pass was staged or unstaged, which every step sees.
    AllSteps,
    /// A fix of this step was, which only later steps see.
    StepsAfter(Step),
}

impl Outdated {
    pub fn covers(self, section: Section) -> bool {
        match (self, section) {
            (Self::Everything, _) | (Self::AllSteps, Section::Step(_)) => true,
            (Self::StepsAfter(changed), Section::Step(step)) => step > changed,
            (_, Section::MoreChecks) => false,
        }
    }
}

/// What the staged operations come to.
#[derive(Debug)]
pub struct Staging {
    pub plan: Plan,
    /// The account once they are applied. Further operations are chosen against this.
    pub projected: Account,
    /// Everything that they change, or whose access they change.
    pub touched: BTreeSet<Object>,
    /// The policy with their edits.
    pub policy: Policy,
}

/// What does not depend on what is staged.
#[derive(Debug, Default)]
struct Survey {
    findings: foldhash::HashMap<Object, Box<[Finding]>>,
    connections: Arc<ConnectionRows>,
    costs: Costs,
    access_counts: HashMap<DestinationId, AccessCounts>,
    risky: HashMap<DestinationId, usize>,
    places_to_review: Vec<Place>,
    more_checks: Vec<Advice>,
}

/// Cheap to clone: the parts that still hold are shared with the analysis before.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    survey: Arc<Survey>,
    steps: BTreeMap<Step, Arc<StepTable>>,
    outlook: Arc<Outlook>,
    /// `None` with nothing staged.
    staging: Option<Arc<Staging>>,
}

impl Analysis {
    /// Works out again what is `outdated`.
    pub fn updated(
        mut self,
        outdated: Outdated,
        facts: Facts,
        draft: &Draft,
        last_review: Option<&AccessReview>,
        open_tasks: &[OpenTask],
    ) -> Self {
        if outdated == Outdated::Everything {
            let findings = facts
                .findings()
                .into_iter()
                .into_group_map_by(|finding| finding.object.clone());
            self.survey = Arc::new(Survey {
                risky: count_risks(facts, &findings),
                findings: findings
                    .into_iter()
                    .map(|(object, theirs)| (object, theirs.into()))
                    .collect(),
                connections: self.connections(facts),
                costs: Costs::of(facts),
                access_counts: facts.access_counts(),
                places_to_review: access_review::places(facts, last_review),
                more_checks: hardening::advise(facts, Section::MoreChecks),
            });
        }
        if let Some(first) = Step::all().find(|step| outdated.covers(Section::Step(*step))) {
            for table in hardening::advise_steps(facts, draft, first) {
                self.steps.insert(table.step, Arc::new(table));
            }
        }
        self.staging = (!draft.is_empty()).then(|| Arc::new(Staging::of(draft, facts)));
        let mut tasks: Vec<_> = open_tasks.iter().map(|open| &open.task).collect();
        let mut after = facts;
        if let Some(staging) = &self.staging {
            tasks.extend(&staging.plan.tasks);
            after = staging.facts(facts);
        }
        self.outlook = Arc::new(Outlook::of(after, &tasks));
        self
    }

    pub fn outlook(&self) -> &Outlook {
        &self.outlook
    }

    pub fn step(&self, step: Step) -> Option<&StepTable> {
        self.steps.get(&step).map(Arc::as_ref)
    }

    pub fn findings(&self, object: &Object) -> &[Finding] {
        self.survey
            .findings
            .get(object)
            .map(Box::as_ref)
            .unwrap_or_default()
    }

    /// They are made on the spot if the analysis has yet to see these connections.
    pub fn connections(&self, facts: Facts) -> Arc<ConnectionRows> {
        if self.survey.connections.are_of(facts.account) {
            return self.survey.connections.clone();
        }
        Arc::new(ConnectionRows::of(facts.account, facts.now))
    }

    /// How many open findings each check has.
    pub fn open_counts(&self) -> BTreeMap<Check, usize> {
        let open = self
            .survey
            .findings
            .values()
            .flatten()
            .filter(|finding| finding.counts());
        open.counts_by(|finding| finding.check)
            .into_iter()
            .collect()
    }

    /// Every month's cost, oldest first.
    pub fn statements(&self) -> &[Statement] {
        &self.survey.costs.statements
    }

    pub fn costs(&self) -> &Costs {
        &self.survey.costs
    }

    pub fn access_counts(&self, destination: &DestinationId) -> Option<AccessCounts> {
        self.survey.access_counts.get(destination).copied()
    }

    /// How many of the people and keys that reach it are a risk.
    pub fn risky(&self, destination: &DestinationId) -> usize {
        self.survey
            .risky
            .get(destination)
            .copied()
            .unwrap_or_default()
    }

    pub fn places_to_review(&self) -> &[Place] {
        &self.survey.places_to_review
    }

    pub fn advice(&self, section: Section) -> &[Advice] {
        match section {
            Section::MoreChecks => &self.survey.more_checks,
            Section::Step(step) => self.step(step).map_or(&[], |table| &table.advice),
        }
    }

    pub fn staging(&self) -> Option<&Staging> {
        self.staging.as_deref()
    }
}

impl Staging {
    /// The same facts, once what is staged is applied.
    pub fn facts<'a>(&'a self, today: Facts<'a>) -> Facts<'a> {
        Facts {
            account: &self.projected,
            policy: &self.policy,
            ..today
        }
    }

    fn of(draft: &Draft, facts: Facts) -> Self {
        let compiled = draft.compile(facts, "");
        let plan = compiled.plan;
        let mut touched = BTreeSet::new();
        for planned in &plan.changes {
            touched.extend(planned.change.mentions());
        }
        for planned in &plan.operations {
            touched.extend(planned.operation.subjects());
        }
        for shift in &plan.access_diff {
            touched.extend([shift.who.clone(), shift.place.clone()]);
        }
        Self {
            plan,
            policy: compiled.policy,
            projected: compiled.after,
            touched,
        }
    }
}
