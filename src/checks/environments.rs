//! Whether prod is kept apart from dev, and from people who only need to look.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::jobs::Allowance;
use super::problem::{Problem, info_if_small};
use crate::account::{Account, Destination, DestinationId, Level, Path, User};
use crate::facts::Facts;
use crate::policy::{ANALYST, Environment, Label};
use crate::text;

pub fn unlabelled(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut problems = Vec::new();
    for destination in account.destinations.values() {
        let message = match policy.label(account, &destination.id) {
            Label::Confirmed(_) => continue,
            Label::Guessed(environment) => {
                format!("its name suggests {environment}, which nobody has confirmed")
            }
            Label::Unlabelled => "its name does not say whether it is prod".into(),
        };
        problems.push(Problem::destination(destination, message));
    }
    info_if_small(account, problems)
}

/// The names of a destination's connections that suggest an environment.
#[derive(Default)]
struct ConnectionNames<'a> {
    prod: Vec<&'a str>,
    non_prod: Vec<&'a str>,
}

fn connection_names(account: &Account) -> HashMap<&DestinationId, ConnectionNames<'_>> {
    let mut by_destination: HashMap<_, ConnectionNames> = HashMap::new();
    for connection in account.connections.values() {
        let names = by_destination.entry(&connection.destination).or_default();
        match Environment::guess(&connection.name) {
            Some(Environment::Prod) => names.prod.push(&connection.name),
            Some(Environment::Staging | Environment::Dev) => names.non_prod.push(&connection.name),
            None => {}
        }
    }
    by_destination
}

pub fn shared(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    let mut by_destination = connection_names(account);
    let mut problems = Vec::new();
    for destination in account.destinations.values() {
        let label = policy.label(account, &destination.id);
        let names = by_destination.remove(&destination.id).unwrap_or_default();
        let mut reasons = Vec::new();
        if let Some(reason) = misplaced_connections(label, names) {
            reasons.push(reason);
        }
        if label.is_prod() {
            for other in non_prod_on_same_database(facts, destination) {
                reasons.push(format!("writes to the same database as {}", other.name));
            }
        }
        if !reasons.is_empty() {
            problems.push(Problem::destination(destination, reasons.join("; ")));
        }
    }
    info_if_small(account, problems)
}

/// A destination without a label is held to the rule for prod.
fn misplaced_connections(label: Label, mut names: ConnectionNames) -> Option<String> {
    names.prod.sort_unstable();
    names.non_prod.sort_unstable();
    if label.is_non_prod() && !names.prod.is_empty() {
        return Some(format!("is not prod, yet holds {}", text::list(names.prod)));
    }
    if !label.is_non_prod() && !names.non_prod.is_empty() {
        let misplaced = text::list(names.non_prod);
        return Some(format!("holds {misplaced}, named like dev or test work"));
    }
    None
}

fn non_prod_on_same_database<'a>(facts: Facts<'a>, prod: &Destination) -> Vec<&'a Destination> {
    let Facts {
        account, policy, ..
    } = facts;
    let Some(database) = prod.database() else {
        return Vec::new();
    };
    account
        .destinations
        .values()
        .filter(|other| policy.label(account, &other.id).is_non_prod())
        .filter(|other| other.database().as_ref() == Some(&database))
        .collect()
}

pub fn account_roles_editing_prod(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mut prod = account.destinations.values().collect_vec();
    prod.retain(|destination| facts.policy.label(account, &destination.id).is_prod());
    let places = text::list(prod.iter().map(|destination| &destination.name).sorted());
    let mut problems = Vec::new();
    for user in account.users.values() {
        let roles = text::list(
            editing_account_paths(facts, user)
                .iter()
                .map(|path| account.describe_path(path)),
        );
        if !roles.is_empty() && !prod.is_empty() {
            problems.push(Problem::user(
                user,
                format!("holds {roles}, and so can delete any connection in {places}"),
            ));
        }
    }
    info_if_small(account, problems)
}

/// The account roles by which someone who is no administrator can edit every destination.
pub fn editing_account_paths(facts: Facts, user: &User) -> Vec<Path> {
    let account = facts.account;
    if account.is_admin(user) {
        return Vec::new();
    }
    let allowed = Allowance::of(facts, user);
    let edits = |path: &Path| {
        account.roles.level(&path.role) == Some(Level::Edit)
            && !allowed
                .as_ref()
                .is_some_and(|allowed| allowed.permits(&path.role))
    };
    account.account_paths(user).filter(edits).collect()
}

pub fn analysts_editing_prod(facts: Facts) -> Vec<Problem> {
    let Facts {
        account, policy, ..
    } = facts;
    if policy.people.iter().all(|(_, note)| note.job.is_none()) {
        let why = "nobody has a job in the policy, so the analysts are not known";
        return vec![Problem::not_checked(why)];
    }
    let prod_labels: BTreeMap<_, _> = account
        .destinations
        .keys()
        .map(|id| (id, policy.label(account, id)))
        .filter(|(_, label)| label.is_prod())
        .collect();
    let problems = account
        .users
        .values()
        .filter(|user| policy.job_of(user) == Some(ANALYST))
        .filter_map(|analyst| edits_prod(facts, analyst, &prod_labels))
        .collect();
    info_if_small(account, problems)
}

fn edits_prod(
    facts: Facts,
    analyst: &User,
    prod_labels: &BTreeMap<&DestinationId, Label>,
) -> Option<Problem> {
    let mut places = Vec::new();
    let mut can_change = false;
    for (id, reach) in facts.reaches(analyst) {
        let Some(label) = prod_labels.get(&id) else {
            continue;
        };
        if !reach.can_change() && reach.level() != Level::Unknown {
            continue;
        }
        can_change |= reach.can_change();
        let mut detail = reach.summary();
        if let Label::Guessed(_) = label {
            detail += ", prod by its name";
        }
        places.push(format!(
            "{} ({detail})",
            facts.account.destination_name(&id)
        ));
    }
    if places.is_empty() {
        return None;
    }
    if can_change {
        let message = format!("an analyst who can change {}", text::list(places));
        return Some(Problem::user(analyst, message));
    }
    let message = format!("an analyst who has a custom role on {}", text::list(places));
    Some(Problem::user(analyst, message).unknown())
}
