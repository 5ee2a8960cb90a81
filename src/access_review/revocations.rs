//! From revoked rows to the operations that close those ways in.

use std::collections::{BTreeMap, BTreeSet};

use super::access::{Access, Through};
use crate::account::{
    Account, Holder, Key, KeyId, Object, Path, Permit, Role, Rule, Scope, TeamId, UserId,
};
use crate::error::{Error, Result};
use crate::facts::{Facts, Seat};
use crate::plan::{
    AdminMinimum, Cause, Draft, Guards, Operation, Protections, Removal, Requested, Staged, keys,
};

const WHY: &str = "Revoked in the access review";

/// Each acts only in its own place. What is gone already is passed over.
pub fn revocations(facts: Facts, revoked: &[Access]) -> Requested {
    let account = facts.account;
    let mut grants = BTreeSet::new();
    let mut logins = BTreeSet::new();
    let mut cautions = Vec::new();
    let mut by_key: BTreeMap<&KeyId, Vec<&Access>> = BTreeMap::new();
    for access in revoked.iter().filter(|access| access.is_held(account)) {
        match (&access.who, &access.through) {
            (Object::Key(id), _) => by_key.entry(id).or_default().push(access),
            (Object::User(id), Through::Itself) => {
                logins.insert(id);
            }
            _ if access.is_wider_than_its_place() => cautions.push(format!(
                "{} holds {} on the whole account, which a row about {} cannot take away.",
                account.name_of(&access.who),
                access.role,
                access.place_name(account)
            )),
            (Object::User(id), Through::Team(team)) => {
                grants.insert(grant_to_remove(account, revoked, id, team, &access.scope));
            }
            _ => grants.extend(access.holder().map(|holder| (holder, access.scope.clone()))),
        }
    }
    grants.retain(|(holder, _)| !matches!(holder, Holder::User(id) if logins.contains(id)));

    let mut draft = Draft::default();
    let mut stage = |operation, cause| {
        draft.add(Staged {
            cause: Some(cause),
            ..Staged::new(operation, facts).because(WHY)
        });
    };
    for ((holder, scope), role) in kept_from_teams(account, revoked, &grants, &mut cautions) {
        let keeping = Operation::set_role(account, holder.clone(), scope.clone(), Some(role));
        stage(keeping, Cause::Ruling(holder, scope));
    }
    for (holder, scope) in grants {
        stage(
            Operation::set_role(account, holder.clone(), scope.clone(), None),
            Cause::Ruling(holder, scope),
        );
    }
    for user in logins {
        let removal = Operation::Offboard {
            user: user.clone(),
            removal: Removal::KeepUser,
        };
        stage(removal, Cause::RulingOn(Object::User(user.clone())));
    }
    for (id, accesses) in by_key {
        if let Some(key) = account.keys.get(id) {
            stage(
                narrowing(key, &accesses),
                Cause::RulingOn(Object::Key(id.clone())),
            );
        }
    }
    Requested { draft, cautions }
}

/// The membership. If nobody in the team is to keep this role, the role, which costs them nothing
/// else.
fn grant_to_remove(
    account: &Account,
    revoked: &[Access],
    user: &UserId,
    team: &TeamId,
    scope: &Scope,
) -> (Holder, Scope) {
    let through = Through::Team(team.clone());
    let is_revoked = |member: &UserId| {
        let who = Object::User(member.clone());
        revoked
            .iter()
            .any(|access| access.who == who && access.through == through && access.place == *scope)
    };
    if account
        .members(team)
        .all(|(member, _)| is_revoked(&member.id))
    {
        return (Holder::Team(team.clone()), scope.clone());
    }
    (Holder::User(user.clone()), Scope::Team(team.clone()))
}

/// A revoked rule stays, as one that allows nothing: without it a wider rule might take its place.
fn narrowing(key: &Key, revoked: &[&Access]) -> Operation {
    if revoked
        .iter()
        .any(|access| access.through == Through::Itself)
    {
        return keys::quarantine(key);
    }
    let mut rules = Vec::new();
    let mut exceptions = Vec::new();
    for rule in key.rules() {
        let mut kept = rule.clone();
        let mut barred = Rule::new(&rule.resource, Permit::None);
        let mut is_touched = false;
        for access in revoked
            .iter()
            .filter(|access| access.role == rule.as_role())
        {
            let id = match &access.place {
                Scope::Destination(id) => id.as_str(),
                Scope::Connection(id) => id.as_str(),
                Scope::Account | Scope::Team(_) => {
                    is_touched |= rule.is_general();
                    continue;
                }
            };
            if rule.is_general() && access.is_wider_than_its_place() {
                exceptions.push(rule.barring(&id.into()));
                continue;
            }
            barred.ids.extend(kept.ids.take(id));
            barred
                .destinations
                .extend(kept.destinations.take(&id.into()));
            is_touched |= !barred.is_general();
        }
        if is_touched {
            rules.push(barred);
        }
        // A rule that has lost its last filter would apply everywhere.
        if !is_touched || !kept.is_general() {
            rules.push(kept);
        }
    }
    rules.extend(exceptions);
    Operation::set_key_rules(key, rules)
}

/// Whoever leaves a team for one place keeps its roles in the others, directly. Gives those roles.
fn kept_from_teams(
    account: &Account,
    revoked: &[Access],
    removed: &BTreeSet<Seat>,
    cautions: &mut Vec<String>,
) -> BTreeMap<Seat, Role> {
    let mut after = account.clone();
    for (holder, scope) in removed {
        after.set_role(holder, scope, None);
    }
    let mut kept = BTreeMap::new();
    for (holder, membership) in removed {
        let Scope::Team(team) = membership else {
            continue;
        };
        let who = account.holder_name(holder);
        let team_name = account.scope_name(membership);
        let of_team = after.grants(&Holder::Team(team.clone())).cloned();
        for (scope, role) in of_team.into_iter().flatten() {
            let is_revoked = revoked.iter().any(|access| {
                access.holder().as_ref() == Some(holder)
                    && access.place == scope
                    && access.through == Through::Team(team.clone())
            });
            let gives_it =
                |path: Path| path.scope == scope && account.roles.includes(&path.role, &role);
            let has_it_anyway = after
                .grants(holder)
                .is_some_and(|grants| after.paths(grants).any(gives_it));
            if is_revoked || has_it_anyway {
                continue;
            }
            let grant = account.describe_grant(&scope, &role);
            let seat = (holder.clone(), scope.clone());
            if removed.contains(&seat)
                || !account
                    .roles
                    .covers(Some(&role), after.role_of(holder, &scope))
            {
                cautions.push(format!(
                    "{who} also loses {grant} with {team_name}, which nobody revoked."
                ));
                continue;
            }
            cautions.push(format!(
                "{who} leaves {team_name}, and keeps {grant} as a direct role."
            ));
            after.set_role(holder, &scope, Some(role.clone()));
            kept.insert(seat, role);
        }
    }
    kept
}

/// Refuses at once what the guards could never let through, so that it is not signed off as
/// revoked.
pub fn ensure_revocable(facts: Facts, access: &Access) -> Result<()> {
    let guards = Guards::new(
        facts.account,
        Protections::of(facts.policy),
        AdminMinimum::Waived,
    );
    let draft = revocations(facts, std::slice::from_ref(access)).draft;
    for planned in draft.compile(facts, "").plan.changes {
        if let Some(hold) = guards.refuse(&planned.change, facts.account, facts.now) {
            return Err(Error::input(format!("That would be {hold}.")));
        }
    }
    Ok(())
}
