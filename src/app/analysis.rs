//! All that follows from an account, its policy and what is staged. It is too slow to work out
//! between two frames, so the console asks for it on another thread.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use itertools::Itertools;

use super::documents::open_counts;
use crate::{
    account::{AccessCounts, Account, DestinationId, Object},
    checks::{Check, Facts, Finding, Step},
    cost::Statement,
    plan::{
        Draft, Plan,
        pass::{self, Advice, Section},
        recertify::{self, Place, SignOff},
    },
};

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
    /// How many open findings each check of the pass has in `projected`.
    pub open_counts: BTreeMap<Check, usize>,
}

/// What does not depend on what is staged.
#[derive(Debug, Default)]
struct Survey {
    findings: HashMap<Object, Vec<Finding>>,
    statements: Vec<Statement>,
    access_counts: HashMap<DestinationId, AccessCounts>,
    places_to_review: Vec<Place>,
}

/// Cheap to clone: the parts that still hold are shared with the analysis before.
#[derive(Clone, Debug, Default)]
pub struct Analysis {
    survey: Arc<Survey>,
    advice: BTreeMap<Section, Arc<[Advice]>>,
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
        last_review: Option<&SignOff>,
    ) -> Self {
        if outdated == Outdated::Everything {
            self.survey = Arc::new(Survey {
                findings: facts
                    .findings()
                    .into_iter()
                    .into_group_map_by(|finding| finding.object.clone()),
                statements: facts
                    .ledger()
                    .map(|ledger| ledger.statements())
                    .unwrap_or_default(),
                access_counts: facts.account.access_counts(),
                places_to_review: recertify::places(facts.account, last_review),
            });
            self.advice.insert(
                Section::MoreChecks,
                pass::advise(facts, Section::MoreChecks).into(),
            );
        }
        if let Some(first) = Step::all().find(|step| outdated.covers(Section::Step(*step))) {
            for (step, advice) in pass::advise_steps(facts, draft, first) {
                self.advice.insert(Section::Step(step), advice.into());
            }
        }
        self.staging = (!draft.is_empty()).then(|| Arc::new(Staging::of(draft, facts)));
        self
    }

    pub fn findings(&self, object: &Object) -> &[Finding] {
        self.survey
            .findings
            .get(object)
            .map(Vec::as_slice)
            .unwrap_or_default()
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
        &self.survey.statements
    }

    pub fn access_counts(&self, destination: &DestinationId) -> Option<AccessCounts> {
        self.survey.access_counts.get(destination).copied()
    }

    pub fn places_to_review(&self) -> &[Place] {
        &self.survey.places_to_review
    }

    pub fn advice(&self, section: Section) -> &[Advice] {
        self.advice.get(&section).map_or(&[], |advice| advice)
    }

    pub fn staging(&self) -> Option<&Staging> {
        self.staging.as_deref()
    }
}

impl Staging {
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
            open_counts: open_counts(facts.with(&compiled.after)),
            projected: compiled.after,
            touched,
        }
    }
}
