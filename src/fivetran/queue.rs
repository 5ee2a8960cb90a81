//! Reading many parts at once, each at most once.

use std::collections::{HashSet, VecDeque};

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::client::MAX_IN_FLIGHT;
use super::fetch::{
    Patch, {self},
};
use super::{Client, Failure, Part};
use crate::account::Account;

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
    /// Whether it keeps the client's progress line.
    shows_progress: bool,
    /// How many parts have been read or have failed.
    done: usize,
    /// Oldest first.
    pub failures: Vec<(Part, Failure)>,
}

impl Queue {
    pub fn with_progress() -> Self {
        Self {
            shows_progress: true,
            ..Self::default()
        }
    }

    pub fn add(&mut self, parts: impl IntoIterator<Item = Part>) {
        for part in parts {
            if self.added.insert(part.clone()) {
                self.waiting.push_back(part);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// Reads what is waiting, and returns the follow-ups that are handed back.
    pub async fn drain(
        &mut self,
        client: &Client,
        account: &mut Account,
        follow_ups: FollowUps,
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

            match outcome.map(|patch| patch(account)) {
                Ok(more) if follow_ups == FollowUps::HandBack => handed_back.extend(more),
                Ok(more) => self.add(more),
                Err(failure) => self.failures.push((part, failure)),
            }
            self.done += 1;
            self.report_progress(client);
        }
    }

    /// The failure that ended the reading or, if none did, the first.
    pub fn outcome(&self) -> Result<(), Failure> {
        let first = || self.failures.first().map(|(_, failure)| failure.clone());
        self.general_failure().or_else(first).map_or(Ok(()), Err)
    }

    pub fn failure_of(&self, wanted: &Part) -> Option<&Failure> {
        let (_, failure) = self.failures.iter().find(|(part, _)| part == wanted)?;
        Some(failure)
    }

    /// The latest failure, if other requests would now fail too.
    fn general_failure(&self) -> Option<Failure> {
        let (_, failure) = self.failures.last()?;
        failure.is_general().then(|| failure.clone())
    }

    fn report_progress(&self, client: &Client) {
        if self.shows_progress {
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
