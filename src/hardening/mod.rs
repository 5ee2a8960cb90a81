//! The 90-minute hardening pass: its steps, and what it proposes when nobody alters anything.

mod answers;
mod design;
mod figures;
mod outlook;
mod remedies;
mod report;
mod script;
pub mod sso;
mod table;

use std::sync::LazyLock;

pub use answers::{likely_analysts, likely_creators};
pub use design::{DesignedTeam, DirectRole, Placing, TeamDesign, keeping, moving};
pub use figures::Figures;
use itertools::Itertools;
pub use outlook::{Fate, Outlook, Remainder};
use remedies::Taken;
pub use remedies::{Action, Question, Remedy, personal_key_task};
pub use report::{save_report, tallies};
pub use script::defaults;
use serde::Deserialize;
pub use table::{Demotion, StepRow, StepTable};

use crate::account::{Account, Object};
use crate::asset;
use crate::checks::{Check, Finding, Step};
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::{AdminMinimum, Draft, Guards, PlanBuilder, Protections, RoleFate, Staged};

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
        self.remedies
            .iter()
            .find(|remedy| remedy.taken == Taken::ByDefault)
    }

    /// What the console takes when a step is accepted.
    pub fn proposal(&self) -> Option<&Remedy> {
        self.remedies.iter().find(|remedy| remedy.is_proposed())
    }
}

/// The findings of one section, with what the console proposes.
pub fn advise(facts: Facts, section: Section) -> Vec<Advice> {
    let mut advice = findings_and_remedies(facts, section);
    if section == Section::Step(Step::Teams) {
        let standing = facts.standing_account();
        let design = TeamDesign::of(&standing, facts.with(&standing));
        follow_design(facts, &design, &mut advice);
    }
    advice
}

/// Someone with an odd role is proposed what the design has first for it.
fn follow_design(facts: Facts, design: &TeamDesign, advice: &mut [Advice]) {
    for Advice { finding, remedies } in advice {
        let (Check::DirectGrant, Object::User(user)) = (finding.check, &finding.object) else {
            continue;
        };
        let roles = design.roles_of(user);
        if !finding.counts() || !roles.iter().any(|role| role.is_odd) {
            continue;
        }
        let fate = |role: &DirectRole| (role.destination.clone(), role.proposal().fate.clone());
        let mut staying = roles.iter().collect_vec();
        staying.retain(|role| role.proposal().fate == RoleFate::Stay && !role.is_kept);
        let kept = staying.iter().map(|role| role.seat());
        let keep = Action::Decide(vec![keeping(facts, user, kept)]);
        let mut proposal = match moving(facts, user, roles.iter().map(fate).collect()) {
            Some(staged) => Remedy::of(staged),
            // An exception that lists no role would cover them all.
            None if staying.is_empty() => continue,
            None => Remedy::new("keep", "Keep it as a dated exception", keep.clone()),
        };
        if proposal.staged().is_some() && !staying.is_empty() {
            proposal.also.push(keep);
        }
        for remedy in remedies.iter_mut() {
            remedy.taken = Taken::WhenChosen;
        }
        remedies.insert(0, proposal.proposed());
    }
}

/// For a step, `facts` holds the account as earlier steps leave it.
fn findings_and_remedies(facts: Facts, section: Section) -> Vec<Advice> {
    let mut advice = Vec::new();
    let standing = facts.standing_account();
    for check in Check::all().filter(|check| Section::of(*check) == section) {
        let facts = facts.as_seen_by(check, &standing);
        for finding in facts.run(check) {
            let remedies = remedies::for_finding(facts, &finding);
            advice.push(Advice { finding, remedies });
        }
    }
    keep_within_guards(facts.with(&standing), &mut advice);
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
        for remedy in remedies.iter_mut().filter(|remedy| remedy.is_proposed()) {
            let Some(staged) = remedy.staged() else {
                continue;
            };
            match try_out(staged, facts, trial.as_ref().unwrap_or(account), &guards) {
                Ok(None) => {}
                Ok(after) => trial = after,
                Err(caution) => {
                    remedy.taken = Taken::WhenChosen;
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
    let Ok(proposal) = staged.operation.propose(facts, facts.with(before)) else {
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

/// The tables of the steps from `first` on. Each sees the account after everything that is staged
/// outside the pass or in an earlier step.
pub fn advise_steps(facts: Facts, draft: &Draft, first: Step) -> Vec<StepTable> {
    let mut builder = PlanBuilder::new(facts);
    let add_staged = |builder: &mut PlanBuilder, step: Option<Step>| {
        for staged in draft
            .operations
            .iter()
            .filter(|staged| staged.step() == step)
        {
            // An outdated operation has no effect here; compiling reports it.
            builder.add_if_possible(staged);
        }
    };
    add_staged(&mut builder, None);
    let mut advice = Vec::new();
    for step in Step::all() {
        if step >= first {
            let projected = builder.projected();
            let standing = projected.standing_account();
            let labels = draft
                .operations
                .iter()
                .filter_map(Staged::label)
                .collect_vec();
            advice.push(StepTable::of(
                step,
                facts.account,
                projected.with(&standing),
                &labels,
            ));
        }
        add_staged(&mut builder, Some(step));
    }
    advice
}
