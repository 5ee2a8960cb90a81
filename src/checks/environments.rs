//! Whether prod is kept apart from dev, and from people who only need to look.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{Level, Object},
    policy::{Environment, Label},
    text,
};

pub fn unlabelled(probe: &Probe) -> Vec<Finding> {
    let findings = probe.account.destinations.keys().filter_map(|id| {
        let message = match probe.policy.label(probe.account, id) {
            Label::Confirmed(_) => return None,
            Label::Guessed(environment) => {
                format!("its name suggests {environment}, which nobody has confirmed")
            }
            Label::Unlabelled => "its name does not say whether it is prod".into(),
        };
        Some(
            probe
                .found(Object::Destination(id.clone()), message)
                .informs_if(probe.account.is_small()),
        )
    });
    findings.collect()
}

pub fn shared(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let named = account.connections.values().filter_map(|connection| {
        Some((
            &connection.destination,
            (Environment::guess(&connection.name)?, &connection.name),
        ))
    });
    let named = named.into_group_map();
    let findings = account.destinations.values().filter_map(|destination| {
        let environment = policy.label(account, &destination.id).environment();
        let inside = named
            .get(&destination.id)
            .map(Vec::as_slice)
            .unwrap_or_default();
        let (prod, other): (Vec<_>, Vec<_>) = inside
            .iter()
            .partition(|(guess, _)| *guess == Environment::Prod);
        let names = |connections: Vec<&(Environment, &String)>| {
            text::list(connections.iter().map(|(_, name)| name).sorted())
        };
        let mut problems = Vec::new();
        match environment {
            Some(Environment::Prod) | None if !other.is_empty() => problems.push(format!(
                "holds {}, named like dev or test work",
                names(other)
            )),
            Some(Environment::Dev | Environment::Staging) if !prod.is_empty() => {
                problems.push(format!("is not prod, yet holds {}", names(prod)))
            }
            _ => {}
        }
        if let (Some(Environment::Prod), Some(database)) = (environment, destination.database()) {
            let lower = account.destinations.values().filter(|other| {
                policy.label(account, &other.id).environment() > Some(Environment::Prod)
            });
            let sharing = lower.filter(|other| other.database().as_ref() == Some(&database));
            problems.extend(
                sharing.map(|other| format!("writes to the same database as {}", other.name)),
            );
        }
        (!problems.is_empty()).then(|| {
            probe.found(
                Object::Destination(destination.id.clone()),
                problems.join("; "),
            )
        })
    });
    findings
        .map(|finding| finding.informs_if(account.is_small()))
        .collect()
}

pub fn analysts_editing_prod(probe: &Probe) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    if policy.people.iter().all(|(_, note)| note.job.is_none()) {
        return vec![
            probe
                .found(
                    Object::Account,
                    "not checked: nobody has a job in the policy, so the analysts are not known",
                )
                .unknown(),
        ];
    }
    let prod: BTreeMap<_, _> = account
        .destinations
        .keys()
        .map(|id| (id, policy.label(account, id)))
        .filter(|(_, label)| label.is_prod())
        .collect();
    let findings = account
        .users
        .values()
        .filter(|user| policy.job_of(user) == Some("analyst"))
        .filter_map(|user| {
            let reaches = account.reaches(&user.grants);
            let risky = reaches
                .iter()
                .filter(|(id, reach)| {
                    prod.contains_key(id) && (reach.can_change() || reach.level() == Level::Unknown)
                })
                .collect_vec();
            let places = risky.iter().map(|(id, reach)| {
                let guessed = if matches!(prod[id], Label::Guessed(_)) {
                    ", prod by its name"
                } else {
                    ""
                };
                format!(
                    "{} ({}{guessed})",
                    account.destination_name(id),
                    reach.summary()
                )
            });
            let found = |verb| {
                probe.found(
                    Object::User(user.id.clone()),
                    format!("an analyst who {verb} {}", text::list(places)),
                )
            };
            match risky.iter().any(|(_, reach)| reach.can_change()) {
                true => Some(found("can change")),
                false => (!risky.is_empty()).then(|| found("has a custom role on").unknown()),
            }
        });
    findings
        .map(|finding| finding.informs_if(account.is_small()))
        .collect()
}
