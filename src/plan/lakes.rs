//! Removing someone from a managed lake leaves its shared credentials working. These are the tasks that end that.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Change, PlannedChange, Task};
use crate::{
    account::{Account, Destination, DestinationId, Holder, Object, Reach, Scope, User},
    checks::Facts,
    text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum LakeSecret {
    #[strum(to_string = "write credentials")]
    WritePair,
    #[strum(to_string = "read-only credentials")]
    ReadPair,
    #[strum(to_string = "Compute tokens")]
    ComputeTokens,
}

/// Which secret of which lake a task is about, and who could have copied it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exposure {
    pub lake: DestinationId,
    pub secret: LakeSecret,
    pub people: Vec<String>,
}

impl LakeSecret {
    /// Whether going from one reach to the other takes away a way to this secret.
    pub fn is_lost(self, had: Option<&Reach>, has: Option<&Reach>) -> bool {
        match self {
            Self::ReadPair => had.is_some() && has.is_none(),
            _ => had.and_then(Reach::write_power) > has.and_then(Reach::write_power),
        }
    }

    /// The field of the policy's register that dates it.
    pub fn dated_by(self) -> Option<&'static str> {
        match self {
            Self::WritePair => Some("regenerated"),
            Self::ReadPair => Some("read_regenerated"),
            Self::ComputeTokens => None,
        }
    }

    /// The secrets that this lake has.
    pub fn of(lake: &Destination) -> impl Iterator<Item = Self> + use<> {
        let has_compute = lake
            .lake
            .as_ref()
            .is_none_or(|settings| settings.compute != Some(false));
        [Self::WritePair, Self::ReadPair]
            .into_iter()
            .chain(has_compute.then_some(Self::ComputeTokens))
    }
}

fn steps(facts: Facts, lake: &Destination, secret: LakeSecret) -> String {
    let (name, note) = (
        &lake.name,
        facts.policy.lake(lake).cloned().unwrap_or_default(),
    );
    let (place, engines) = match secret {
        LakeSecret::WritePair => ("Write Credentials", note.write_engines),
        LakeSecret::ReadPair => (
            "Catalog integration > Base configuration",
            note.read_engines,
        ),
        LakeSecret::ComputeTokens => {
            return format!(
                "In Fivetran: Destinations > {name} > Compute. If there are tokens, replace any that they could have made."
            );
        }
    };
    let engines = match engines {
        None => "The policy does not say which engines need the new secret".into(),
        Some(engines) if engines.is_empty() => "No engine needs the new secret".into(),
        Some(engines) => format!("The new secret goes to {}", engines.join(", ")),
    };
    let name = shell_words::quote(name);
    format!(
        "In Fivetran: Destinations > {} > {place}. {engines}. To prove it, try the old secret with `fivekeep lake check {name}` before and after.",
        lake.name
    )
}

/// The tasks that going from `facts` to `after` calls for, each after those `changes` that take the access away.
pub(super) fn tasks(facts: Facts, after: &Account, changes: &[PlannedChange]) -> Vec<Task> {
    let (before, mut tasks) = (facts.account, Vec::new());
    for lake in before.managed_lakes() {
        let reach = |account: &Account, user: &User| {
            account.reach(&account.users.get(&user.id)?.grants, &lake.id)
        };
        // Someone who never accepted their invitation has copied nothing.
        let moves = before
            .users
            .values()
            .filter(|user| !user.invited)
            .map(|user| (user, reach(before, user), reach(after, user)))
            .collect_vec();
        for secret in LakeSecret::of(lake) {
            let losers = moves
                .iter()
                .filter(|(_, had, has)| secret.is_lost(had.as_ref(), has.as_ref()))
                .map(|(user, ..)| *user)
                .collect_vec();
            if losers.is_empty() {
                continue;
            }
            let holders: BTreeSet<Object> = losers
                .iter()
                .flat_map(|user| {
                    user.teams()
                        .map(|(team, _)| Object::Team(team.clone()))
                        .chain([Object::User(user.id.clone())])
                })
                .collect();
            let bears_on_lake = |scope: &Scope| {
                *scope == Scope::Account || before.destination_of(scope) == Some(&lake.id)
            };
            let takes_away = |change: &Change| match change {
                Change::Role {
                    scope: Scope::Team(team),
                    to: None,
                    ..
                } => before
                    .grants(&Holder::Team(team.clone()))
                    .is_some_and(|grants| grants.keys().any(bears_on_lake)),
                Change::Role { scope, from, .. } => from.is_some() && bears_on_lake(scope),
                other => matches!(other, Change::DeleteUser { .. }),
            };
            let removals = changes.iter().filter(|item| {
                takes_away(&item.change) && holders.contains(&item.change.subject())
            });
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
            let how = format!(
                "Only once the access of {} is removed, as they could have copied them. {}",
                text::list(&people),
                steps(facts, lake, secret)
            );
            tasks.push(Task {
                after: removals.map(|item| item.id).collect(),
                exposure: Some(Exposure {
                    lake: lake.id.clone(),
                    secret,
                    people,
                }),
                ..Task::new(
                    format!("{verb} the {secret} of the lake {}", lake.name),
                    how,
                )
            });
        }
    }
    tasks
}
