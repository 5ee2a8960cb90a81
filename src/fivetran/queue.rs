//! Reading many parts at once, each at most once.

use std::collections::{BTreeMap, HashSet, VecDeque};

use futures::{StreamExt, stream::FuturesUnordered};

use super::{
    Client, Failure, Part,
    client::MAX_IN_FLIGHT,
    fetch::{self, Patch},
};
use crate::account::{Account, Source};

/// What to do with the further parts that a reply makes necessary.
#[derive(Clone, Copy, PartialEq)]
pub enum FollowUps {
    Read,
    HandBack,
}

#[derive(Default)]
pub struct Queue {
    /// Parts that have not been asked for yet.
    waiting: VecDeque<Part>,
    /// Every part that was ever added.
    added: HashSet<Part>,
    /// How many parts of each source are waiting or in flight.
    unread: BTreeMap<Source, usize>,
    /// How many parts have been read or have failed.
    done: usize,
    /// Oldest first.
    pub failures: Vec<(Part, Failure)>,
}

impl Queue {
    pub fn add(&mut self, parts: impl IntoIterator<Item = Part>) {
        for part in parts {
            if !self.added.insert(part.clone()) {
                continue;
            }
            *self.unread.entry(part.source()).or_default() += 1;
            // Connection grants matter least to the first answers, and are the most numerous.
            if matches!(part, Part::ConnectionGrants(_)) {
                self.waiting.push_back(part);
            } else {
                self.waiting.push_front(part);
            }
        }
    }

    /// Reads what is waiting, and returns the follow-ups that are handed back. `on_complete` is
    /// told when a source has been read whole.
    pub async fn drain(
        &mut self,
        client: &Client,
        account: &mut Account,
        follow_ups: FollowUps,
        mut on_complete: impl FnMut(&mut Account, Source),
    ) -> Vec<Part> {
        let mut in_flight = FuturesUnordered::new();
        let mut handed_back = Vec::new();
        loop {
            while in_flight.len() < MAX_IN_FLIGHT
                && let Some(part) = self.waiting.pop_front()
            {
                in_flight.push(read(client, part, self.general_failure()));
            }
            let Some((part, outcome)) = in_flight.next().await else {
                return handed_back;
            };

            let source = part.source();
            match outcome.map(|patch| patch(account)) {
                Ok(more) if follow_ups == FollowUps::HandBack => handed_back.extend(more),
                Ok(more) => self.add(more),
                Err(failure) => self.failures.push((part, failure)),
            }
            self.done += 1;
            self.unread.entry(source).and_modify(|unread| *unread -= 1);
            if !self.is_reading(source) && !self.has_failed(source) {
                on_complete(account, source);
            }
            self.report_progress(client);
        }
    }

    pub fn is_reading(&self, source: Source) -> bool {
        self.unread.get(&source).is_some_and(|unread| *unread > 0)
    }

    pub fn failure_of(&self, wanted: &Part) -> Option<&Failure> {
        let (_, failure) = self.failures.iter().find(|(part, _)| part == wanted)?;
        Some(failure)
    }

    fn has_failed(&self, source: Source) -> bool {
        self.failures
            .iter()
            .any(|(part, _)| part.source() == source)
    }

    /// The latest failure, if other requests would now fail too.
    fn general_failure(&self) -> Option<Failure> {
        let (_, failure) = self.failures.last()?;
        failure.is_general().then(|| failure.clone())
    }

    /// The progress line is for a whole load, and only that asks who the caller is.
    fn report_progress(&self, client: &Client) {
        if self.added.contains(&Part::Identity) {
            client.update_traffic(|traffic| {
                traffic.done = self.done;
                traffic.total = self.added.len();
            });
        }
    }
}

/// Once the API is out of reach or quota, the remaining parts fail alike without being sent.
async fn read(
    client: &Client,
    part: Part,
    general_failure: Option<Failure>,
) -> (Part, Result<Patch, Failure>) {
    let outcome = match general_failure {
        Some(failure) => Err(failure),
        None => fetch::part(client, part.clone()).await,
    };
    (part, outcome)
}
