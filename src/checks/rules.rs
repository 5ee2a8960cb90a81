//! The written rule on who may create things, and who really can.

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{Level, Object},
    text,
};

pub fn unwritten(probe: &Probe) -> Vec<Finding> {
    let rules = &probe.policy.rules;
    let parts = [
        (&rules.create_connections, "who may create a connection"),
        (&rules.create_destinations, "who may create a destination"),
        (&rules.approvers, "who approves"),
    ];
    let missing = parts
        .iter()
        .filter(|(names, _)| names.is_empty())
        .map(|(_, part)| part)
        .collect_vec();
    Vec::from_iter((!missing.is_empty()).then(|| {
        probe.found(
            Object::Account,
            format!("the policy does not say {}", text::list(missing)),
        )
    }))
}

pub fn creators(probe: &Probe) -> Vec<Finding> {
    let account = probe.account;
    let creators = account
        .users
        .values()
        .filter(|user| !user.suspended && !account.is_admin(user))
        .flat_map(|user| {
            let reaches = account.reaches(&user.grants).into_iter();
            reaches
                .filter(|(_, reach)| reach.level() >= Level::Create)
                .map(move |(id, _)| (id, &user.email))
        });
    let findings = creators.into_group_map().into_iter().map(|(id, people)| {
        let count = text::count(people.len(), "person");
        probe.found(
            Object::Destination(id),
            format!(
                "besides the administrators, {count} can create connections here: {}",
                text::list(people.iter().sorted())
            ),
        )
    });
    findings.collect()
}
