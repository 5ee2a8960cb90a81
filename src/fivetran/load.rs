//! Reading a whole account in few requests, and re-reading parts of one.

use std::collections::BTreeSet;

use jiff::Timestamp;
use strum::IntoEnumIterator;

use super::{
    Client, Failure, Part, fetch,
    queue::{FollowUps, Queue},
};
use crate::account::{Account, Caller, Gap, Holder, Source, UserId};

/// What can be read without knowing any id. The last is asked for first.
const FIRST_PARTS: [Part; 9] = [
    Part::LogServices,
    Part::Webhooks,
    Part::Keys,
    Part::Roles,
    Part::Connections,
    Part::Destinations,
    Part::Teams,
    Part::Users,
    Part::Identity,
];

/// What a load needs to know beforehand.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// People who are about to be changed: their grants are read, never presumed.
    pub focus: BTreeSet<UserId>,
    /// The policy's word on whether the plan has teams.
    pub has_teams: Option<bool>,
}

/// Reads the account. What cannot be read becomes a gap; only a key or an API that does not work at
/// all is an error. `show` gets the account each time it has grown.
pub async fn load(
    client: &Client,
    scan: &Scan,
    show: impl Fn(&Account),
) -> Result<Account, Failure> {
    let mut account = unread_account();
    // The quota refills over time, so what an earlier load saw must not stop this one.
    client.update_traffic(|traffic| traffic.quota = None);

    let mut queue = Queue::default();
    queue.add(FIRST_PARTS);
    let details = queue
        .drain(client, &mut account, FollowUps::HandBack, |_, _| {})
        .await;
    account.clock_lead = client.traffic().borrow().clock_lead;
    if let Some(failure) = queue.failure_of(&Part::Users)
        && queue.failure_of(&Part::Identity).is_some()
        && queue.failure_of(&Part::Destinations).is_some()
    {
        return Err(failure.clone());
    }
    if let Some(failure) = queue.failure_of(&Part::Teams)
        && means_no_teams(failure, &account, scan)
    {
        account.teams_refused = true;
        queue.failures.retain(|(part, _)| *part != Part::Teams);
    }

    account.presumed_grantless = account.users.keys().cloned().collect();
    queue.add(details);
    queue.add(grant_parts(&account, scan, &queue));
    account.gaps.retain(|source, _| queue.is_reading(*source));
    note_gaps(&mut account, &queue);
    show(&account);

    let close_gap = |account: &mut Account, source: Source| {
        account.gaps.remove(&source);
        if source.is_essential() && !account.is_complete() {
            show(account);
        }
    };
    queue
        .drain(client, &mut account, FollowUps::Read, close_gap)
        .await;

    // Administrators through a team are known only now.
    for admin in account.admins() {
        queue.add([Part::DestinationGrants(Holder::User(admin.id.clone()))]);
    }
    queue
        .drain(client, &mut account, FollowUps::Read, |_, _| {})
        .await;
    note_gaps(&mut account, &queue);

    if let Caller::User(id) = &account.caller
        && let Some(caller) = account.users.get_mut(id)
    {
        caller.has_api_key = Some(true);
    }
    Ok(account)
}

/// Reads some parts again. Any failure is an error, since a write may rest on them.
pub async fn refresh(
    client: &Client,
    account: &mut Account,
    parts: impl IntoIterator<Item = Part>,
) -> Result<(), Failure> {
    let is_refused = |part: &Part| account.teams_refused && *part == Part::Teams;
    let mut queue = Queue::default();
    queue.add(parts.into_iter().filter(|part| !is_refused(part)));
    queue
        .drain(client, account, FollowUps::Read, |_, _| {})
        .await;
    match queue.failures.first() {
        Some((_, failure)) => Err(failure.clone()),
        None => Ok(()),
    }
}

/// An account with nothing read but its id, its name and the caller: one request.
pub async fn identify(client: &Client) -> Result<Account, Failure> {
    let patch = fetch::part(client, Part::Identity).await?;
    let mut account = Account::default();
    patch(&mut account);
    Ok(account)
}

/// An account in which everything that a load reads is still loading.
fn unread_account() -> Account {
    let gaps = Source::iter()
        .filter(|source| *source != Source::Schemas)
        .map(|source| (source, Gap::Loading))
        .collect();
    Account {
        read_at: Timestamp::now(),
        gaps,
        ..Account::default()
    }
}

/// Whether this failure to list the teams shows that the plan has none.
fn means_no_teams(failure: &Failure, account: &Account, scan: &Scan) -> bool {
    if !matches!(failure.status(), Some(400 | 402..=404)) {
        return false;
    }
    match scan.has_teams {
        Some(has_teams) => !has_teams,
        // An administrator may read everything, so refusing one can mean nothing else.
        None => account.caller_is_admin(),
    }
}

/// The reads that find every grant, and who has a personal key.
fn grant_parts(account: &Account, scan: &Scan, queue: &Queue) -> Vec<Part> {
    // Each destination's user list tells who may hold a direct grant, which pays when there are few
    // destinations.
    let ask_destinations =
        !account.destinations.is_empty() && account.destinations.len() * 3 < account.users.len();
    let users_known = queue.failure_of(&Part::Users).is_none();

    let mut parts = Vec::new();
    for user in account.users.values() {
        let holder = Holder::User(user.id.clone());
        if !ask_destinations || scan.focus.contains(&user.id) || account.is_admin(user) {
            parts.push(Part::DestinationGrants(holder.clone()));
        }
        parts.push(Part::ConnectionGrants(holder));
    }
    if account
        .users
        .values()
        .any(|user| user.has_api_key.is_none())
    {
        parts.push(Part::PersonalKeys);
    }
    for id in account.teams.keys() {
        parts.push(Part::DestinationGrants(Holder::Team(id.clone())));
        parts.push(Part::ConnectionGrants(Holder::Team(id.clone())));
        if users_known {
            parts.push(Part::Members(id.clone()));
        }
    }
    if ask_destinations {
        parts.extend(account.destinations.keys().cloned().map(Part::Candidates));
    }
    parts
}

/// Leaves a gap for each source that failed, with its earliest failure as the reason.
fn note_gaps(account: &mut Account, queue: &Queue) {
    for (part, failure) in queue.failures.iter().rev() {
        let reason = gap_reason(part, failure);
        account.gaps.insert(part.source(), Gap::Failed(reason));
    }
}

fn gap_reason(part: &Part, failure: &Failure) -> String {
    let status = failure.status();
    match part {
        Part::Keys if matches!(status, Some(401 | 403)) => {
            "only an Account Administrator's own key can see them".into()
        }
        Part::PersonalKeys if status == Some(404) => "this account does not offer the list".into(),
        Part::Teams if matches!(status, Some(400 | 403)) => {
            format!("{failure} (if the plan has no teams, set teams = false in the policy)")
        }
        _ => failure.to_string(),
    }
}
