//! The 90-minute hardening pass: its steps, and what it proposes when nobody alters anything.

use std::sync::LazyLock;

use serde::Deserialize;

use super::{Adviser, Draft, Guards, Proposal, Protections, Remedy};
use crate::{
    account::{Account, Object},
    checks::{Check, Facts, Finding},
};

#[derive(Debug, Deserialize)]
pub struct Step {
    pub title: String,
    pub minutes: u32,
    pub why: String,
}

/// Step `n` is at index `n - 1`.
pub static STEPS: LazyLock<Vec<Step>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/steps.toml"), "step"));

pub fn numbers() -> std::ops::RangeInclusive<u8> {
    1..=STEPS.len() as u8
}

pub fn step(number: u8) -> &'static Step {
    &STEPS[usize::from(number).clamp(1, STEPS.len()) - 1]
}

/// A finding and what can be done about it.
#[derive(Clone, Debug)]
pub struct Advice {
    pub finding: Finding,
    pub remedies: Vec<Remedy>,
}

impl Advice {
    pub fn default_remedy(&self) -> Option<&Remedy> {
        self.remedies.iter().find(|remedy| remedy.by_default)
    }
}

/// The findings of one step, or with `None` those of no step. `facts` holds the account as earlier steps leave it.
pub fn advise(facts: Facts, step: Option<u8>) -> Vec<Advice> {
    let mut adviser = Adviser::new(facts);
    let findings = Check::all()
        .filter(|check| check.about().step.map(u8::from) == step)
        .flat_map(|check| facts.check(check));
    let mut advice: Vec<_> = findings
        .map(|finding| Advice {
            remedies: adviser.remedies(&finding),
            finding,
        })
        .collect();

    // Taken together, the defaults must not run into a guard.
    let guards = Guards::new(
        facts.account,
        Protections {
            scim: false,
            ..Protections::of(facts.policy)
        },
        false,
    );
    let mut trial: Option<Account> = None;
    for Advice { finding, remedies } in &mut advice {
        let is_admin = matches!(&finding.object, Object::User(id) if facts.account.users.get(id).is_some_and(|user| facts.account.is_admin(user)));
        for remedy in remedies
            .iter_mut()
            .filter(|remedy| is_admin && remedy.by_default)
        {
            let Some(proposal) = remedy.proposal().filter(|proposal| {
                proposal
                    .changes
                    .iter()
                    .any(|change| change.may_remove_admin(facts.account))
            }) else {
                continue;
            };
            let mut after = trial.as_ref().unwrap_or(facts.account).clone();
            let refusal = proposal.changes.iter().find_map(|change| {
                let refusal = guards.refuse(change, &after, facts.now);
                change.project(&mut after, facts.now);
                refusal
            });
            match refusal {
                Some(hold) => {
                    (remedy.by_default, remedy.caution) =
                        (false, Some(format!("This would be {hold}.")))
                }
                None => trial = Some(after),
            }
        }
    }
    advice
}

/// The account as `step` sees it: after everything staged by hand or in an earlier step.
pub fn view(facts: Facts, draft: &Draft, step: u8) -> Account {
    draft.project(facts.account, facts.now, |proposal| {
        proposal.step.is_none_or(|earlier| earlier < step)
    })
}

/// The default proposals of some steps, each step seeing the account as the ones before it leave it.
pub fn defaults(facts: Facts, steps: &[u8]) -> (Draft, Vec<String>) {
    let (mut draft, mut cautions) = (Draft::default(), Vec::new());
    let mut account = facts.account.clone();
    for step in numbers().filter(|step| steps.contains(step)) {
        let advice = advise(facts.with(&account), Some(step));
        let mut proposals: Vec<Proposal> = Vec::new();
        for Advice { finding, remedies } in advice.iter().filter(|advice| advice.finding.counts()) {
            let Some(remedy) = remedies.first() else {
                continue;
            };
            proposals.extend(remedy.proposal().filter(|_| remedy.by_default).cloned());
            let fate = if remedy.by_default {
                ""
            } else {
                " is left as it is"
            };
            cautions.extend(remedy.caution.as_ref().map(|caution| {
                format!("{} ({}){fate}: {caution}", finding.subject, finding.check)
            }));
        }
        draft.proposals.extend(
            proposals
                .into_iter()
                .filter(|proposal| proposal.stage(&mut account, facts.now).is_ok()),
        );
    }
    (draft, cautions)
}
