//! From revoked rows to the operations that close those ways in.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Access, Through};
use crate::account::{Account, Holder, Key, KeyId, Object, Permit, Rule, Scope, TeamId, UserId};
use crate::facts::Facts;
use crate::plan::pass::Defaults;
use crate::plan::{Cause, Draft, Operation, Removal, Staged, keys};
use crate::text;

const WHY: &str = "Revoked in the access review";

/// The cautions say what else goes with them. What is gone already is passed over.
pub fn revocations(facts: Facts, revoked: &[Access]) -> Defaults {
    let account = facts.account;
    let mut grants = BTreeSet::new();
    let mut logins = BTreeSet::new();
    let mut by_key: BTreeMap<&KeyId, Vec<&Access>> = BTreeMap::new();
    for access in revoked.iter().filter(|access| access.is_held(account)) {
        match (&access.who, &access.through) {
            (Object::Key(id), _) => by_key.entry(id).or_default().push(access),
            (Object::User(id), Through::Itself) => {
                logins.insert(id);
            }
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
    let cautions = also_lost(facts, revoked, &draft);
    Defaults { draft, cautions }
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
    for rule in key.rules() {
        let mut kept = rule.clone();
        let mut barred = Rule::new(&rule.resource, Permit::None);
        let mut is_touched = false;
        for access in revoked
            .iter()
            .filter(|access| access.role.as_str() == rule.to_string())
        {
            let id = match &access.scope {
                Scope::Destination(id) => id.as_str(),
                Scope::Connection(id) => id.as_str(),
                Scope::Account | Scope::Team(_) => {
                    is_touched |= rule.is_general();
                    continue;
                }
            };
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
    Operation::set_key_rules(key, rules)
}

/// For each person or key, the ways in that go although nobody revoked them.
fn also_lost(facts: Facts, revoked: &[Access], draft: &Draft) -> Vec<String> {
    let account = facts.account;
    let mut after = account.clone();
    for staged in &draft.operations {
        if let Operation::SetRole { holder, scope, .. } = &staged.operation
            && let Some(grants) = after.grants_mut(holder)
        {
            grants.remove(scope);
        }
        if let Operation::SetKeyRules { key, to, .. } = &staged.operation
            && let Some(key) = after.keys.get_mut(key)
        {
            key.rules = Some(to.clone());
        }
    }
    let is_revoked: HashSet<_> = revoked.iter().collect();
    // To revoke an account role, or a key as a whole, plainly reaches every destination.
    let in_one_place = revoked.iter().filter(|access| {
        access.place != Scope::Account || matches!(access.through, Through::Team(_))
    });
    let subjects: BTreeSet<_> = in_one_place.map(|access| &access.who).collect();

    let mut cautions = Vec::new();
    for who in subjects {
        let all = match who {
            Object::User(id) => account
                .users
                .get(id)
                .map(|user| Access::all_of_user(facts, user)),
            Object::Key(id) => account
                .keys
                .get(id)
                .map(|key| Access::all_of_key(account, key)),
            _ => None,
        };
        let mut lost: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for access in all.iter().flatten() {
            if !is_revoked.contains(access) && !access.is_held(&after) {
                lost.entry(access.through_in_words(account))
                    .or_default()
                    .insert(access.place_name(account));
            }
        }
        for (through, places) in lost {
            cautions.push(format!(
                "{} also loses the way into {} ({through}), which nobody revoked.",
                account.name_of(who),
                text::list(places)
            ));
        }
    }
    cautions
}
