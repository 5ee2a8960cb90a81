//! What can be done about each finding.

mod account;
mod keys;
mod people;
mod remedy;

pub use people::personal_key_task;
pub use remedy::{Action, Document, Question, Remedy, Taken};

use crate::{
    account::Object,
    checks::{Facts, Finding},
};

/// The recommended remedy comes first.
pub fn for_finding(facts: Facts, finding: &Finding) -> Vec<Remedy> {
    let remedies = match &finding.object {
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
        if let Action::Stage(staged) = &mut remedy.action {
            **staged = staged.as_ref().clone().answering(finding);
        }
    }
    remedies
}
