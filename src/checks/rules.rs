//! The written rule on who may create things, and who really can.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::problem::Problem;
use crate::account::{DestinationId, Level, Object};
use crate::facts::Facts;
use crate::text;

pub fn unwritten(facts: Facts) -> Vec<Problem> {
    let rules = &facts.policy.rules;
    let mut missing = Vec::new();
    if rules.create_connections.is_empty() {
        missing.push("who may create a connection");
    }
    if rules.create_destinations.is_empty() {
        missing.push("who may create a destination");
    }
    if rules.approvers.is_empty() {
        missing.push("who approves");
    }
    if missing.is_empty() {
        return Vec::new();
    }
    let message = format!("the policy does not say {}", text::list(missing));
    vec![Problem::account(message)]
}

pub fn creators(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut creators: BTreeMap<DestinationId, Vec<&str>> = BTreeMap::new();
    for user in account.users.values() {
        if user.suspended || account.is_admin(user) {
            continue;
        }
        for (id, reach) in facts.reaches(user) {
            if reach.level() >= Level::Create {
                creators.entry(id).or_default().push(&user.email);
            }
        }
    }

    let mut problems = Vec::new();
    for (id, people) in creators {
        let count = text::count(people.len(), "person");
        let names = text::list(people.iter().sorted());
        let message =
            format!("besides the administrators, {count} can create connections here: {names}");
        problems.push(Problem::new(Object::Destination(id), message));
    }
    problems
}
