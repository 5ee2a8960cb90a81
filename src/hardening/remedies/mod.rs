//! What can be done about each finding.

mod account;
mod jobs;
mod keys;
mod people;
mod prod;
mod remedy;
mod shelter;

pub use people::personal_key_task;
pub use remedy::{Action, Question, Remedy, Taken};
pub use shelter::shelter;

use crate::access_file::Mismatch;
use crate::account::Object;
use crate::checks::{Check, Finding};
use crate::facts::Facts;
use crate::plan::Operation;
use crate::policy::OwnerTable;

/// The recommended remedy comes first.
pub fn for_finding(facts: Facts, finding: &Finding) -> Vec<Remedy> {
    let remedies = match &finding.object {
        _ if finding.check == Check::AccessDiffers => finding
            .mismatch
            .as_deref()
            .map(|mismatch| ways_out(facts, mismatch)),
        _ if finding.check == Check::GrantOverdue => Some(endings(facts, &finding.object)),
        object if finding.check == Check::AccessUnused => {
            Some(Vec::from_iter(prod::view_where_unused(facts, object)))
        }
        object if finding.check == Check::OwnerGone && finding.counts() => {
            Some(vec![new_owner(facts, object)])
        }
        Object::User(id) => facts
            .account
            .users
            .get(id)
            .map(|user| people::remedies(facts, finding.check, user)),
        Object::Key(id) => facts
            .account
            .keys
            .get(id)
            .map(|key| keys::remedies(facts, finding.check, key)),
        _ => Some(account::remedies(facts, finding)),
    };
    let mut remedies = remedies.unwrap_or_default();
    for remedy in &mut remedies {
        if !finding.counts() {
            remedy.taken = Taken::WhenChosen;
        }
        if let Action::Stage(staged) = &mut remedy.action
            && staged.cause.is_none()
        {
            **staged = staged.as_ref().clone().answering(finding);
        }
    }
    remedies
}

/// One at a time: the finding stays until the last has ended.
fn endings(facts: Facts, holder: &Object) -> Vec<Remedy> {
    let mut remedies = Vec::new();
    for (grant, doubt) in facts.overdue() {
        if Object::from(&grant.holder) == *holder && doubt.is_none() {
            let end = Operation::EndGrant {
                holder: grant.holder,
                scope: grant.scope,
                early: false,
            };
            remedies.push(Remedy::stage(end, facts).proposed());
        }
    }
    remedies
}

fn new_owner(facts: Facts, object: &Object) -> Remedy {
    let ownerships = facts.policy.ownerships(facts.account);
    let is_lake = ownerships
        .iter()
        .any(|owned| owned.object == *object && owned.table == OwnerTable::Lakes);
    let question = match object {
        Object::Destination(id) if is_lake => Question::Register(id.clone()),
        _ => Question::Describe(object.clone()),
    };
    Remedy::ask("Name a new owner", question)
}

fn ways_out(facts: Facts, mismatch: &Mismatch) -> Vec<Remedy> {
    let accept = |verb, label| Remedy::new(verb, label, Action::Accept(Box::new(mismatch.clone())));
    let Some(operation) = Operation::following(mismatch) else {
        return vec![accept("take out", "Take them out of the access file").proposed()];
    };
    let put_back = Remedy {
        verb: "put back",
        ..Remedy::stage(operation, facts).proposed()
    };
    let label = format!("Put the account back: {}", put_back.label);
    vec![
        put_back.labelled(label),
        accept("accept", "Accept it into the access file"),
    ]
}
