//! What has loosened since a snapshot.

use itertools::Itertools;

use super::{Finding, Probe};
use crate::{
    account::{Account, Creator, Direction, Level, Object, Scope, Source, Tier, key_diff},
    text,
};

pub fn connections(probe: &Probe, baseline: &Account) -> Vec<Finding> {
    let Probe {
        account, policy, ..
    } = *probe;
    let new = account
        .connections
        .values()
        .filter(|connection| !baseline.connections.contains_key(&connection.id));
    let findings = new.filter_map(|connection| {
        let creator = account.creator(connection);
        let names = match &creator {
            Creator::Fivetran => return None,
            Creator::User(user) => Some(user.email.as_str()),
            Creator::Key(key) => Some(key.name.as_str()),
            Creator::GoneOrKey(id) => baseline
                .keys
                .get(&id.as_str().into())
                .map(|key| key.name.as_str()),
            Creator::Gone(_) | Creator::Unrecorded => None,
        };
        let by_terraform = names
            .into_iter()
            .chain(connection.created_by.as_ref().map(|id| id.as_str()))
            .any(|name| policy.is_terraform(name));
        let message = format!(
            "a new {} connection, created by {creator} and not by Terraform",
            connection.service
        );
        let found = probe.found(Object::Connection(connection.id.clone()), message);
        // It may be a key of Terraform's that the policy names and this reading cannot see.
        let in_doubt = names.is_none()
            && !policy.terraform.is_empty()
            && matches!(&creator, Creator::GoneOrKey(id) if !baseline.users.contains_key(id));
        (!by_terraform).then(|| if in_doubt { found.unknown() } else { found })
    });
    findings.collect()
}

pub fn direct_grants(probe: &Probe, baseline: &Account) -> Vec<Finding> {
    let (account, roles) = (probe.account, &probe.account.roles);
    let findings = account.users.values().filter_map(|user| {
        let had = |scope: &Scope| {
            baseline
                .users
                .get(&user.id)
                .and_then(|old| old.grants.get(scope))
        };
        let lowered = |scope, role| {
            let (old, new) = (
                had(scope).and_then(|old| roles.level(old)),
                roles.level(role),
            );
            new.is_some() && new < old && ![old, new].contains(&Some(Level::Unknown))
        };
        // Becoming an administrator has a finding of its own.
        let direct = user.grants.iter().filter(|(scope, role)| {
            scope.tier() != Tier::Team && !roles.is(role, crate::account::ADMINISTRATOR)
        });
        let new = direct
            .filter(|(scope, role)| !roles.same(had(scope), Some(role)) && !lowered(scope, role));
        let new = new
            .map(|(scope, role)| format!("{} on {}", roles.name(role), account.scope_name(scope)))
            .collect_vec();
        (!new.is_empty()).then(|| {
            probe.found(
                Object::User(user.id.clone()),
                format!("was directly given {}", text::list(new)),
            )
        })
    });
    findings.collect()
}

pub fn admins(probe: &Probe, baseline: &Account) -> Vec<Finding> {
    let account = probe.account;
    let new = account.admins().filter(|user| {
        !baseline
            .users
            .get(&user.id)
            .is_some_and(|old| baseline.is_admin(old))
    });
    let findings = new.map(|user| {
        let paths = text::list(
            account
                .account_paths(user)
                .map(|path| account.describe_path(&path)),
        );
        probe.found(
            Object::User(user.id.clone()),
            format!("has become an administrator: {paths}"),
        )
    });
    findings.collect()
}

pub fn keys(probe: &Probe, baseline: &Account) -> Vec<Finding> {
    if !baseline.has(Source::Keys) {
        return vec![
            probe.unchecked("the baseline was taken with a key that cannot see system keys"),
        ];
    }
    let findings = probe.account.keys.values().filter_map(|key| {
        let old = baseline.keys.get(&key.id);
        let shifts = key_diff(baseline, old, probe.account, Some(key));
        let shift = shifts.iter().find(|shift| {
            shift.direction != Direction::Loses
                && shifts.iter().any(|shift| {
                    shift.direction == Direction::Gains || shift.place == Object::Account
                })
        })?;
        let message = match old {
            None => format!("a new key, with {}", shift.after),
            Some(_) => format!(
                "was widened on {} from {} to {}",
                shift.place_name, shift.before, shift.after
            ),
        };
        Some(probe.found(Object::Key(key.id.clone()), message))
    });
    findings.collect()
}

pub fn schemas(probe: &Probe, baseline: &Account) -> Vec<Finding> {
    match (probe.account.has_schemas(), baseline.has_schemas()) {
        (false, _) => return Vec::new(),
        (_, false) => return vec![probe.unchecked("the baseline was taken without --schemas")],
        _ => {}
    }
    let openness = |policy: &str| {
        ["BLOCK_ALL", "ALLOW_COLUMNS", "ALLOW_ALL"]
            .iter()
            .position(|known| *known == policy)
            .unwrap_or(usize::MAX)
    };
    let findings = probe.account.connections.values().filter_map(|connection| {
        let now = connection.schema.as_ref()?.on_change.as_ref()?;
        let was = baseline
            .connections
            .get(&connection.id)?
            .schema
            .as_ref()?
            .on_change
            .as_ref()?;
        let message = format!("its schema change policy went from {was} to {now}");
        (openness(now) > openness(was))
            .then(|| probe.found(Object::Connection(connection.id.clone()), message))
    });
    findings.collect()
}
