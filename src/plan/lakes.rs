//! Removing someone from a managed lake leaves its shared credentials working. These are the tasks
//! that end that.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Change, Exposure, LakeSecret, Plan, Task, TaskKind};
use crate::account::{Account, Destination, Holder, Object, Scope, User};
use crate::facts::Facts;
use crate::text;

/// The tasks that going from `facts` to `after` calls for, each after those changes of the plan
/// that take the access away.
pub(super) fn tasks(facts: Facts, after: &Account, plan: &Plan) -> Vec<Task> {
    let before = facts.account;
    let mut tasks = Vec::new();
    for lake in before.managed_lakes() {
        let mut reaches = Vec::new();
        // Someone who never accepted their invitation has copied nothing.
        for user in before.users.values().filter(|user| !user.invited) {
            let had = before.reach(&user.grants, &lake.id);
            let has = after
                .users
                .get(&user.id)
                .and_then(|user| after.reach(&user.grants, &lake.id));
            reaches.push((user, had, has));
        }
        for secret in LakeSecret::of(lake) {
            let losing = reaches
                .iter()
                .filter(|(_, had, has)| secret.is_lost(had.as_ref(), has.as_ref()));
            let losers = losing.map(|(user, ..)| *user).collect_vec();
            if !losers.is_empty() {
                let mut task = task(facts, lake, secret, &losers);
                attach(&mut task, plan, before, lake, &losers);
                tasks.push(task);
            }
        }
    }
    tasks
}

fn task(facts: Facts, lake: &Destination, secret: LakeSecret, losers: &[&User]) -> Task {
    let people = losers
        .iter()
        .map(|user| user.email.clone())
        .sorted()
        .collect_vec();
    let verb = if secret == LakeSecret::ComputeTokens {
        "Replace"
    } else {
        "Regenerate"
    };
    let what = format!("{verb} the {secret} of the lake {}", lake.name);
    let how = format!(
        "Only once the access of {} is removed, as they could have copied them. {}",
        text::list(&people),
        steps(facts, lake, secret)
    );
    Task {
        exposure: Some(Exposure {
            lake: lake.id.clone(),
            secret,
            people,
        }),
        ..Task::new(
            TaskKind::ReplaceLakeSecret(lake.id.clone(), secret),
            what,
            how,
        )
    }
}

/// Ties the task to the changes, requests and operations that take the losers' access away.
fn attach(task: &mut Task, plan: &Plan, before: &Account, lake: &Destination, losers: &[&User]) {
    let mut holders = BTreeSet::new();
    for user in losers {
        holders.insert(Object::User(user.id.clone()));
        holders.extend(user.teams().map(|(team, _)| Object::Team(team.clone())));
    }
    let is_removal =
        |change: &Change| holders.contains(&change.subject()) && takes_away(change, before, lake);
    for planned in plan
        .changes
        .iter()
        .filter(|planned| is_removal(&planned.change))
    {
        task.after.push(planned.id);
        task.operations.extend(&planned.operations);
    }
    for request in plan
        .tasks
        .iter()
        .filter(|task| task.request().is_some_and(is_removal))
    {
        task.operations.extend(&request.operations);
    }
}

fn takes_away(change: &Change, before: &Account, lake: &Destination) -> bool {
    let bears_on_lake =
        |scope: &Scope| *scope == Scope::Account || before.destination_of(scope) == Some(&lake.id);
    let Change::Role {
        scope, from, to, ..
    } = change
    else {
        return matches!(change.deletes(), Some(Object::User(_)));
    };
    if let (Scope::Team(team), None) = (scope, to) {
        let grants = before.grants(&Holder::Team(team.clone()));
        return grants.is_some_and(|grants| grants.keys().any(bears_on_lake));
    }
    from.is_some() && bears_on_lake(scope)
}

fn steps(facts: Facts, lake: &Destination, secret: LakeSecret) -> String {
    let name = &lake.name;
    let note = facts.policy.lake(lake).cloned().unwrap_or_default();
    let (place, engines) = match secret {
        LakeSecret::WritePair => ("Write Credentials", note.write_engines),
        LakeSecret::ReadPair => (
            "Catalog integration > Base configuration",
            note.read_engines,
        ),
        LakeSecret::ComputeTokens => {
            return format!(
                "In Fivetran: Destinations > {name} > Compute. If there are tokens, replace any \
                 that they could have made."
            );
        }
    };
    let engines = match engines {
        None => "The policy does not say which engines need the new secret".into(),
        Some(engines) if engines.is_empty() => "No engine needs the new secret".into(),
        Some(engines) => format!("The new secret goes to {}", engines.join(", ")),
    };
    let quoted = shell_words::quote(name);
    format!(
        "In Fivetran: Destinations > {name} > {place}. {engines}. To prove it, try the old secret \
         with `fivekeep lake check {quoted}` before and after."
    )
}
