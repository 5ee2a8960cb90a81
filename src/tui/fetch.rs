//! What the console reads from anywhere but Fivetran's API. A fetch runs beside the job, so that a slow warehouse
//! never holds up a review.

use crate::sources::catalog::Vending;
use std::{collections::HashMap, path::PathBuf, sync::Arc};

use jiff::Timestamp;

use super::{
    actions::{lakes, roster},
    overlay::Dialog,
    state::{Effect, Page, State},
};
use crate::{
    account::DestinationId,
    activity::{Event, Filter, Timeline},
    app::{Freshness, LakeVerdict},
    cost::{Month, Usage},
    error::{Error, Result},
    policy::Policy,
    roster::{Layout, Roster},
    sources::DayOrder,
    store::{credentials::Credentials, journal::History},
};

#[derive(Clone, Debug, strum::EnumDiscriminants)]
#[strum_discriminants(name(Kind), derive(Hash))]
pub enum Fetch {
    Usage(Freshness),
    /// Try these files, and keep them as the source if they read.
    Exports(PathBuf, Option<DayOrder>),
    Timeline(Filter, Freshness),
    Roster(PathBuf, Layout, Option<DayOrder>),
    Lake(LakeTrial),
}

#[derive(Clone, Debug)]
pub struct LakeTrial {
    pub lake: DestinationId,
    pub pair: Credentials,
    pub stated: Option<crate::plan::LakeSecret>,
    pub vend: Vending,
    /// A host that is not Fivetran's, to which the user has agreed to send the secret.
    pub trusted: Option<String>,
}

pub enum Fetched {
    Usage(Option<Result<Arc<Usage>, String>>),
    Exports(
        PathBuf,
        Option<DayOrder>,
        Option<Result<Arc<Usage>, String>>,
    ),
    Timeline(Box<Timeline>),
    Roster(Roster),
    /// Nothing was sent: the catalog is on this host, which is not Fivetran's.
    Stranger(String, LakeTrial),
    Lake(Box<(LakeVerdict, Policy, History)>),
}

#[derive(Default)]
pub struct Sources {
    /// Whether there is a warehouse or a folder of exports.
    pub any: bool,
    /// Files chosen in this sitting, which come before the profile's source.
    pub exports: Option<(PathBuf, Option<DayOrder>)>,
    /// The ticket of the latest fetch of each kind that is under way.
    pub pending: HashMap<Kind, u64>,
    tickets: u64,
    usage_is_recent: bool,
    /// The month on the Cost tab. None is the latest.
    pub month: Option<Month>,
    pub filter: Filter,
    /// The filter and the reading of the account for which the timeline was last asked.
    asked: Option<(Filter, Timestamp)>,
    pub timeline: Option<Result<Timeline, Error>>,
    pub events: Vec<Event>,
}

impl State {
    pub fn fetch(&mut self, fetch: Fetch) {
        self.sources.tickets += 1;
        self.sources
            .pending
            .insert(Kind::from(&fetch), self.sources.tickets);
        self.effects
            .push(Effect::Fetch(self.sources.tickets, fetch));
        self.outdate();
    }

    pub fn is_fetching(&self, kind: Kind) -> bool {
        self.sources.pending.contains_key(&kind)
    }
}

/// A query costs money, so the warehouse is asked only once its tab is on the screen.
pub fn catch_up(state: &mut State) {
    match state.page {
        Page::Cost
            if !state.is_fetching(Kind::Usage)
                && !std::mem::replace(&mut state.sources.usage_is_recent, true) =>
        {
            state.fetch(Fetch::Usage(Freshness::Recent));
        }
        Page::Activity if state.job.is_none() => {
            let wanted = (state.sources.filter.clone(), state.account().read_at);
            if state.sources.asked.replace(wanted.clone()) != Some(wanted.clone()) {
                state.fetch(Fetch::Timeline(wanted.0, Freshness::Recent));
            }
        }
        _ => {}
    }
}

pub fn arrived(state: &mut State, ticket: u64, result: Result<Fetched>) {
    let Some((kind, _)) = state
        .sources
        .pending
        .extract_if(|_, latest| *latest == ticket)
        .next()
    else {
        return;
    };
    match result {
        Ok(Fetched::Usage(usage)) => state.inputs.usage = usage,
        Ok(Fetched::Exports(path, dates, usage)) => {
            state.say(format!("Reading from {}.", path.display()));
            state.inputs.usage = usage;
            let sources = &mut state.sources;
            (sources.any, sources.exports, sources.month, sources.asked) =
                (true, Some((path, dates)), None, None);
        }
        Ok(Fetched::Timeline(timeline)) => {
            state.sources.events = timeline.events(&state.sources.filter);
            state.sources.timeline = Some(Ok(*timeline));
        }
        Err(error) if kind == Kind::Timeline => {
            (state.sources.events, state.sources.timeline) = (Vec::new(), Some(Err(error)))
        }
        Ok(Fetched::Roster(found)) => {
            state.inputs.roster = Some(found.into());
            roster::present(state);
        }
        Ok(Fetched::Stranger(host, trial)) => lakes::ask_about_host(state, host, trial),
        Ok(Fetched::Lake(found)) => {
            let (verdict, policy, history) = *found;
            (state.loaded.policy, state.history) = (policy.into(), history);
            lakes::present(state, &verdict);
        }
        Err(error) => state.open(Dialog::error("That did not work", &error)),
    }
    if kind == Kind::Timeline {
        state.outdate()
    } else {
        state.recompute()
    }
}
