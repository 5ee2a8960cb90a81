//! Reading a whole account in few requests, and re-reading parts of one.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use futures::{StreamExt, stream::FuturesUnordered};
use jiff::Timestamp;
use strum::IntoEnumIterator;

use super::{Client, Failure, Part, client::IN_FLIGHT};
use crate::account::{Account, Caller, Gap, Holder, Source, UserId};

/// What a load needs to know beforehand.
#[derive(Clone, Debug, Default)]
pub struct Scan {
    /// People who are about to be changed: their grants are read, never presumed.
    pub focus: BTreeSet<UserId>,
    /// The policy's word on whether the plan has teams.
    pub has_teams: Option<bool>,
}

/// Parts waiting to be read, each at most once.
#[derive(Default)]
struct Queue {
    waiting: VecDeque<Part>,
    seen: HashSet<Part>,
    open: BTreeMap<Source, usize>,
    failures: Vec<(Part, Failure)>,
    done: usize,
}

impl Queue {
    fn add(&mut self, parts: impl IntoIterator<Item = Part>) {
        for part in parts
            .into_iter()
            .filter(|part| self.seen.insert(part.clone()))
        {
            *self.open.entry(part.source()).or_default() += 1;
            // Connection grants matter least to the first answers, and are the most numerous.
            if matches!(part, Part::ConnectionGrants(_)) {
                self.waiting.push_back(part)
            } else {
                self.waiting.push_front(part)
            }
        }
    }

    /// Reads what is waiting. Further parts are read too, or with `defer` handed back. `finished` is told when
    /// a source has been read whole.
    async fn drain(
        &mut self,
        client: &Client,
        account: &mut Account,
        defer: bool,
        mut finished: impl FnMut(&mut Account, Source),
    ) -> Vec<Part> {
        let (mut flying, mut deferred) = (FuturesUnordered::new(), Vec::new());
        loop {
            while let Some(part) = self.waiting.pop_front_if(|_| flying.len() < IN_FLIGHT) {
                // Once the API is out of reach or quota, the rest fail alike without being sent.
                let doomed = self
                    .failures
                    .last()
                    .map(|(_, failure)| failure.clone())
                    .filter(Failure::is_general);
                flying.push(async move {
                    let read = match doomed {
                        Some(failure) => Err(failure),
                        None => part.clone().read(client).await,
                    };
                    (part, read)
                });
            }
            let Some((part, read)) = flying.next().await else {
                return deferred;
            };
            let source = part.source();
            match read.map(|patch| patch(account)) {
                Ok(more) if defer => deferred.extend(more),
                Ok(more) => self.add(more),
                Err(failure) => self.failures.push((part, failure)),
            }
            self.done += 1;
            self.open.entry(source).and_modify(|open| *open -= 1);
            if self.open.get(&source) == Some(&0)
                && !self
                    .failures
                    .iter()
                    .any(|(part, _)| part.source() == source)
            {
                finished(account, source);
            }
            if defer || self.seen.contains(&Part::Identity) {
                client
                    .report(|traffic| (traffic.done, traffic.total) = (self.done, self.seen.len()));
            }
        }
    }

    fn note_failures(&self, account: &mut Account) {
        for (part, failure) in self.failures.iter().rev() {
            let reason = match (part, failure.status()) {
                (Part::Keys, Some(401 | 403)) => {
                    "only an Account Administrator's own key can see them".into()
                }
                (Part::PersonalKeys, Some(404)) => "this account does not offer the list".into(),
                (Part::Teams, Some(400 | 403)) => {
                    format!("{failure} (if the plan has no teams, set teams = false in the policy)")
                }
                _ => failure.to_string(),
            };
            account.gaps.insert(part.source(), Gap::Failed(reason));
        }
    }
}

/// Reads the account. What cannot be read becomes a gap; only a key or an API that does not work at all is an
/// error. `show` gets the account each time it has grown.
pub async fn load(
    client: &Client,
    scan: &Scan,
    show: impl Fn(&Account),
) -> Result<Account, Failure> {
    let gaps = Source::iter()
        .filter(|source| *source != Source::Schemas)
        .map(|source| (source, Gap::Loading))
        .collect();
    let mut account = Account {
        read_at: Timestamp::now(),
        gaps,
        ..Account::default()
    };
    // The quota refills over time, so what an earlier load saw must not stop this one.
    client.report(|traffic| traffic.quota = None);

    let mut queue = Queue::default();
    queue.add([
        Part::LogServices,
        Part::Webhooks,
        Part::Keys,
        Part::Roles,
        Part::Connections,
        Part::Destinations,
        Part::Teams,
        Part::Users,
        Part::Identity,
    ]);
    let details = queue.drain(client, &mut account, true, |_, _| {}).await;
    let failed = |wanted: Part| {
        queue
            .failures
            .iter()
            .find(|(part, _)| *part == wanted)
            .map(|(_, failure)| failure.clone())
    };
    if let (Some(failure), Some(_), Some(_)) = (
        failed(Part::Users),
        failed(Part::Identity),
        failed(Part::Destinations),
    ) {
        return Err(failure);
    }
    // An administrator may read everything, so refusing one can only mean that the plan has no teams.
    let no_teams = scan
        .has_teams
        .map_or(account.caller_is_admin(), |has_teams| !has_teams);
    if no_teams
        && failed(Part::Teams)
            .is_some_and(|failure| matches!(failure.status(), Some(400 | 402..=404)))
    {
        account.teams_refused = true;
        queue.failures.retain(|(part, _)| *part != Part::Teams);
    }

    queue.add(details);
    queue.add(memberships(
        &mut account,
        scan,
        !queue.failures.iter().any(|(part, _)| *part == Part::Users),
    ));
    account
        .gaps
        .retain(|source, _| queue.open.get(source).is_some_and(|open| *open > 0));
    queue.note_failures(&mut account);
    show(&account);

    let finished = |account: &mut Account, source: Source| {
        account.gaps.remove(&source);
        if source.is_essential() && !account.is_complete() {
            show(account);
        }
    };
    queue.drain(client, &mut account, false, finished).await;
    // Administrators through a team are known only now.
    queue.add(
        account
            .admins()
            .map(|user| Part::DestinationGrants(Holder::User(user.id.clone())))
            .collect::<Vec<_>>(),
    );
    queue.drain(client, &mut account, false, |_, _| {}).await;
    queue.note_failures(&mut account);
    if let Caller::User(id) = &account.caller {
        account
            .users
            .entry(id.clone())
            .and_modify(|user| user.has_api_key = Some(true));
    }
    Ok(account)
}

/// The reads that find every grant.
fn memberships(account: &mut Account, scan: &Scan, users_known: bool) -> Vec<Part> {
    let mut parts = Vec::new();
    // Each destination's user list tells who may hold a direct grant, which pays when there are few destinations.
    let shortcut =
        !account.destinations.is_empty() && account.destinations.len() * 3 < account.users.len();
    account.presumed_grantless = account.users.keys().cloned().collect();
    for user in account.users.values() {
        let holder = Holder::User(user.id.clone());
        parts.extend(
            (!shortcut || scan.focus.contains(&user.id) || account.is_admin(user))
                .then(|| Part::DestinationGrants(holder.clone())),
        );
        parts.push(Part::ConnectionGrants(holder));
    }
    parts.extend(
        account
            .users
            .values()
            .any(|user| user.has_api_key.is_none())
            .then_some(Part::PersonalKeys),
    );
    for id in account.teams.keys() {
        parts.extend([
            Part::DestinationGrants(Holder::Team(id.clone())),
            Part::ConnectionGrants(Holder::Team(id.clone())),
        ]);
        parts.extend(users_known.then(|| Part::Members(id.clone())));
    }
    parts.extend(
        account
            .destinations
            .keys()
            .filter(|_| shortcut)
            .cloned()
            .map(Part::Candidates),
    );
    parts
}

/// Reads some parts again. Any failure is an error, since a write may rest on them.
pub async fn refresh(
    client: &Client,
    account: &mut Account,
    parts: impl IntoIterator<Item = Part>,
) -> Result<(), Failure> {
    let no_teams = account.teams_refused;
    let mut queue = Queue::default();
    queue.add(
        parts
            .into_iter()
            .filter(|part| !(no_teams && *part == Part::Teams)),
    );
    queue.drain(client, account, false, |_, _| {}).await;
    queue
        .failures
        .into_iter()
        .next()
        .map_or(Ok(()), |(_, failure)| Err(failure))
}

/// An account with nothing read but its id, its name and the caller: one request.
pub async fn identify(client: &Client) -> Result<Account, Failure> {
    let mut account = Account::default();
    Part::Identity.read(client).await?(&mut account);
    Ok(account)
}
