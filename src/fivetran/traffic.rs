//! What the client is doing, and its count of the hourly quota that production shares.

use jiff::Timestamp;

use crate::account::ClockLead;

/// About how often a client that waits looks at the quota before an hour is over.
const LOOKS_IN_AN_HOUR: u64 = 24;

/// Requests an hour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quota {
    pub limit: u64,
    pub remaining: u64,
}

impl Quota {
    /// What fivekeep may use: all but a tenth of the limit.
    pub fn spare(self) -> u64 {
        self.remaining.saturating_sub(self.reserve())
    }

    /// Whether it is worth a mention: under a quarter is left.
    pub fn is_short(self) -> bool {
        self.remaining < self.limit / 4
    }

    fn reserve(self) -> u64 {
        self.limit.div_ceil(10)
    }

    /// Whether this many can be spent. Watching the quota takes requests too, so those are kept.
    pub fn has_room_for(self, requests: u64) -> bool {
        self.spare() >= requests + LOOKS_IN_AN_HOUR
    }

    /// Whether to wait before spending this many. Nothing waits for more than half of an hour's
    /// quota.
    pub fn calls_for_a_wait(self, requests: u64) -> bool {
        !self.has_room_for(requests) && self.spare() < self.limit / 2
    }
}

/// What the client is doing, for a progress line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Unknown until a reply states it.
    pub quota: Option<Quota>,
    /// Reads finished in the current load.
    pub done: usize,
    /// Reads known to be needed in the current load.
    pub total: usize,
    /// Fivetran asked for a pause until then.
    pub waiting_until: Option<Timestamp>,
    /// The client is waiting for the quota to refill, and asks again then.
    pub next_look_at_quota: Option<Timestamp>,
    /// By the latest reply that had a `Date`.
    pub clock_lead: ClockLead,
    /// How many replies have asked for a pause.
    pub pauses: u64,
    /// How many requests the client has ever sent.
    sent: u64,
}

/// A request's place among all that were sent.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    number: u64,
    /// No other request was in flight when it left.
    left_alone: bool,
}

/// Why the client is sending nothing, and until when.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pause {
    AskedByFivetran(Timestamp),
    /// It then looks whether the quota has refilled.
    ForQuota(Timestamp),
}

impl Pause {
    /// A countdown, unless it is over.
    pub fn describe(self, now: Timestamp) -> Option<String> {
        let (Self::AskedByFivetran(until) | Self::ForQuota(until)) = self;
        let seconds = until.duration_since(now).as_secs() + 1;
        let clock = format!("{}:{:02}", seconds / 60, seconds % 60);
        (until > now).then(|| match self {
            Self::AskedByFivetran(_) => format!("Fivetran asks for a pause: {clock} left."),
            Self::ForQuota(_) => format!("Waiting for the API quota; looking again in {clock}."),
        })
    }
}

impl Traffic {
    pub fn pause(&self) -> Option<Pause> {
        let asked = self.waiting_until.map(Pause::AskedByFivetran);
        asked.or(self.next_look_at_quota.map(Pause::ForQuota))
    }

    /// Counts a request as it is sent, so that requests in flight cannot overshoot the reserve
    /// together.
    pub(super) fn count_request(&mut self, others_in_flight: u64) -> Ticket {
        self.sent += 1;
        if let Some(quota) = &mut self.quota {
            quota.remaining = quota.remaining.saturating_sub(1);
        }
        Ticket {
            number: self.sent,
            left_alone: others_in_flight == 0,
        }
    }

    /// Takes in a reply's quota headers. They do not count the others still in flight, nor a
    /// request that overtook this one, so only the reply to a request that overlapped no other may
    /// raise the count.
    pub(super) fn note_reply(&mut self, ticket: Ticket, stated: Quota, others_in_flight: u64) {
        let overlapped_none = ticket.left_alone && ticket.number == self.sent;
        let remaining = if overlapped_none {
            stated.remaining
        } else if let Some(known) = self.quota {
            known.remaining.min(stated.remaining)
        } else {
            stated.remaining.saturating_sub(others_in_flight)
        };
        self.quota = Some(Quota {
            remaining,
            ..stated
        });
    }

    /// Takes in a 429. What is left after the wait is unknown until the next reply says.
    pub(super) fn note_rate_limit(&mut self, until: Timestamp) {
        self.pauses += 1;
        self.quota = None;
        self.waiting_until = self.waiting_until.max(Some(until));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn left(remaining: u64) -> Quota {
        Quota {
            limit: 500,
            remaining,
        }
    }

    #[test]
    fn an_overtaken_reply_does_not_give_quota_back() {
        let mut traffic = Traffic {
            quota: Some(left(100)),
            ..Traffic::default()
        };
        let slow = traffic.count_request(0);
        for remaining in [98, 97, 96] {
            let quick = traffic.count_request(1);
            traffic.note_reply(quick, left(remaining), 1);
        }
        traffic.note_reply(slow, left(99), 0);
        assert_eq!(traffic.quota, Some(left(96)));

        let first = traffic.count_request(0);
        let last = traffic.count_request(1);
        traffic.note_reply(first, left(94), 1);
        traffic.note_reply(last, left(95), 0);
        assert_eq!(traffic.quota, Some(left(94)));
    }

    #[test]
    fn a_lone_reply_shows_that_the_quota_has_refilled() {
        let mut traffic = Traffic {
            quota: Some(left(60)),
            ..Traffic::default()
        };
        let lone = traffic.count_request(0);
        traffic.note_reply(lone, left(499), 0);
        assert_eq!(traffic.quota, Some(left(499)));
    }
}
