//! The 90-minute hardening pass: its steps, and what it proposes when nobody alters anything.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{AdminMinimum, Draft, Guards, PlanBuilder, Protections, Remedy, Staged, remedies};
use crate::{
    account::{Account, Object},
    asset,
    checks::{Check, Facts, Finding, Step},
};

#[derive(Debug, Deserialize)]
pub struct AboutStep {
    pub title: String,
    pub minutes: u32,
    pub why: String,
}

static STEPS: LazyLock<Vec<AboutStep>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/steps.toml"), "step"));

pub fn about(step: Step) -> &'static AboutStep {
    &STEPS[usize::from(step.number()) - 1]
}

/// A group of checks that is advised on together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Section {
    /// The checks that are not part of the pass.
    MoreChecks,
    Step(Step),
}

impl Section {
    pub fn of(check: Check) -> Self {
        check.about().step.map_or(Self::MoreChecks, Self::Step)
    }
}

/// A finding and what can be done about it.
#[derive(Clone, Debug)]
pub struct Advice {
    pub finding: Finding,
    /// The recommended one comes first.
    pub remedies: Vec<Remedy>,
}

impl Advice {
    pub fn default_remedy(&self) -> Option<&Remedy> {
        self.remedies.iter().find(|remedy| remedy.by_default)
    }
}

/// The findings of one section. For a step, `facts` holds the account as earlier steps leave it.
pub fn advise(facts: Facts, section: Section) -> Vec<Advice> {
    let mut advice = Vec::new();
    for check in Check::all().filter(|check| Section::of(*check) == section) {
        for finding in facts.check(check) {
            let remedies = remedies::for_finding(facts, &finding);
            advice.push(Advice { finding, remedies });
        }
    }
    keep_within_guards(facts, &mut advice);
    advice
}

/// Taken together, the defaults for administrators must not run into a guard.
fn keep_within_guards(facts: Facts, advice: &mut [Advice]) {
    let account = facts.account;
    let guards = Guards::new(account, Protections::of(facts.policy), AdminMinimum::Kept);
    // The account after the defaults so far.
    let mut trial: Option<Account> = None;
    for Advice { finding, remedies } in advice {
        let Object::User(id) = &finding.object else {
            continue;
        };
        if !account
            .users
            .get(id)
            .is_some_and(|user| account.is_admin(user))
        {
            continue;
        }
        for remedy in remedies.iter_mut().filter(|remedy| remedy.by_default) {
            let Some(staged) = remedy.staged() else {
                continue;
            };
            match try_out(staged, facts, trial.as_ref().unwrap_or(account), &guards) {
                Ok(None) => {}
                Ok(after) => trial = after,
                Err(caution) => {
                    remedy.by_default = false;
                    remedy.caution = Some(caution);
                }
            }
        }
    }
}

/// The account after an operation that costs someone the administrator role, or the guards'
/// objection to it. `None` for any other operation.
fn try_out(
    staged: &Staged,
    facts: Facts,
    before: &Account,
    guards: &Guards,
) -> Result<Option<Account>, String> {
    let Ok(proposal) = staged.operation.propose(facts, before) else {
        return Ok(None);
    };
    if !proposal
        .changes
        .iter()
        .any(|change| change.may_remove_admin(before))
    {
        return Ok(None);
    }
    let mut after = before.clone();
    for change in proposal.team_setup.iter().chain(&proposal.changes) {
        if let Some(hold) = guards.refuse(change, &after, facts.now) {
            return Err(format!("This would be {hold}."));
        }
        change.project(&mut after, facts.now);
    }
    Ok(Some(after))
}

/// The advice of the steps from `first` on. Each sees the account after everything that is staged
/// outside the pass or in an earlier step.
pub fn advise_steps(facts: Facts, draft: &Draft, first: Step) -> Vec<(Step, Vec<Advice>)> {
    let mut builder = PlanBuilder::new(facts);
    let add_staged = |builder: &mut PlanBuilder, step: Option<Step>| {
        for staged in draft
            .operations
            .iter()
            .filter(|staged| staged.step() == step)
        {
            // An outdated operation has no effect here; compiling reports it.
            builder.add(staged).ok();
        }
    };
    add_staged(&mut builder, None);
    let mut advice = Vec::new();
    for step in Step::all() {
        if step >= first {
            advice.push((step, advise(builder.projected(), Section::Step(step))));
        }
        add_staged(&mut builder, Some(step));
    }
    advice
}

/// What the pass does when nobody alters anything.
#[derive(Debug, Default)]
pub struct Defaults {
    pub draft: Draft,
    /// What to know about the findings that it fixes, and why it leaves others.
    pub cautions: Vec<String>,
}

/// Each of the steps sees the account as the ones before it leave it.
pub fn defaults(facts: Facts, steps: &[Step]) -> Defaults {
    let mut defaults = Defaults::default();
    let mut builder = PlanBuilder::new(facts);
    for step in Step::all().filter(|step| steps.contains(step)) {
        for Advice { finding, remedies } in advise(builder.projected(), Section::Step(step)) {
            let Some(remedy) = remedies.first().filter(|_| finding.counts()) else {
                continue;
            };
            if let Some(caution) = &remedy.caution {
                let Finding { subject, check, .. } = &finding;
                let fate = if remedy.by_default {
                    ""
                } else {
                    " is left as it is"
                };
                defaults
                    .cautions
                    .push(format!("{subject} ({check}){fate}: {caution}"));
            }
            if remedy.by_default
                && let Some(staged) = remedy.staged()
                && builder.add(staged).is_ok()
            {
                defaults.draft.operations.push(staged.clone());
            }
        }
    }
    defaults
}
