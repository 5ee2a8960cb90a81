//! Reading an account: its outline, then the lists that are needed, and parts of it again.

use std::collections::BTreeSet;

use jiff::Timestamp;
use strum::IntoEnumIterator;

use super::queue::{FollowUps, Queue};
use super::{Client, Failure, Part, fetch};
use crate::account::{Account, AccountId, Caller, Gap, Need, Source};

/// What can be read without knowing any id.
const FIRST_PARTS: [Part; 9] = [
    Part::Identity,
    Part::Users,
    Part::Teams,
    Part::Destinations,
    Part::Connections,
    Part::Roles,
    Part::Keys,
    Part::Webhooks,
    Part::LogServices,
];

/// Reads what is in the account, and leaves unread who holds what. What cannot be read becomes a
/// gap; only a key or an API that does not work at all is an error. `has_teams` is the policy's
/// word. `show` gets the account as soon as there is something to see.
pub async fn outline(
    client: &Client,
    has_teams: impl Fn(&AccountId) -> Option<bool>,
    show: impl Fn(&Account),
) -> Result<Account, Failure> {
    let mut account = unread_account();
    // The quota refills over time, so what an earlier load saw must not stop this one.
    client.update_traffic(|traffic| traffic.quota = None);

    let mut queue = Queue::with_progress();
    queue.add(FIRST_PARTS);
    let mut details = queue.drain(client, &mut account, FollowUps::HandBack).await;
    account.clock_lead = client.traffic().borrow().clock_lead;
    if let Some(failure) = queue.failure_of(&Part::Users)
        && queue.failure_of(&Part::Identity).is_some()
        && queue.failure_of(&Part::Destinations).is_some()
    {
        return Err(failure.clone());
    }
    if let Some(failure) = queue.failure_of(&Part::Teams)
        && means_no_teams(failure, &account, has_teams(&account.id))
    {
        account.teams_refused = true;
        queue.failures.retain(|(part, _)| *part != Part::Teams);
    }

    if account
        .users
        .values()
        .any(|user| user.has_api_key.is_none())
    {
        details.push(Part::PersonalKeys);
    }
    let pending: BTreeSet<_> = details.iter().map(Part::source).collect();
    account.gaps.retain(|source, _| pending.contains(source));
    note_gaps(&mut account, &queue);
    show(&account);

    queue.add(details);
    queue.drain(client, &mut account, FollowUps::Read).await;
    account.gaps.clear();
    note_gaps(&mut account, &queue);
    if let Caller::User(id) = &account.caller
        && let Some(caller) = account.users.get_mut(id)
    {
        caller.has_api_key = Some(true);
    }
    Ok(account)
}

/// Reads the lists that `needs` call for. A failure leaves a gap, and is also the error. `show`
/// gets the account each time it has grown.
pub async fn read_lists(
    client: &Client,
    account: &mut Account,
    needs: &BTreeSet<Need>,
    show: impl Fn(&Account),
) -> Result<(), Failure> {
    let mut queue = Queue::with_progress();
    queue.add(account.lists_for(needs).into_iter().map(Part::from));
    while !queue.is_empty() {
        queue.drain(client, account, FollowUps::Read).await;
        note_gaps(account, &queue);
        queue.add(account.lists_for(needs).into_iter().map(Part::from));
        if !queue.is_empty() {
            show(account);
        }
    }
    queue.outcome()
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
    queue.drain(client, account, FollowUps::Read).await;
    queue.outcome()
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
fn means_no_teams(failure: &Failure, account: &Account, has_teams: Option<bool>) -> bool {
    if !matches!(failure.status(), Some(400 | 402..=404)) {
        return false;
    }
    match has_teams {
        Some(has_teams) => !has_teams,
        // An administrator may read everything, so refusing one can mean nothing else.
        None => account.caller_is_admin(),
    }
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
