//! One timeline from Fivetran's logs and the journal's writes.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;

use super::{Dataset, Freshness, Question, run_blocking};
use crate::account::{Account, Object};
use crate::activity::{Event, Filter, Origin, Timeline, Uses};
use crate::app::{Loaded, Session};
use crate::cost::ConnectionChange;
use crate::error::{Error, Result};
use crate::log::OrLog;
use crate::plan::Change;
use crate::store::{Intent, Run};
use crate::text;
use crate::warehouse::{Location, Warehouse};

/// More than any screen has room for.
const LATEST_CHANGES: usize = 12;

#[derive(Clone, Debug, serde::Serialize)]
pub struct LatestChange {
    pub time: Timestamp,
    pub what: String,
}

impl Session {
    /// Newest first, from the journal and from any logs that are at hand without a query.
    pub async fn latest_changes(&self, account: Arc<Account>) -> Result<Vec<LatestChange>> {
        let everything = Filter::default();
        let timeline = match self
            .timeline(account.clone(), everything.clone(), Freshness::Cached)
            .await
        {
            Ok(timeline) => timeline,
            // The Activity tab says why there are no logs.
            Err(_) => self.with_journal(Timeline::default(), &account, &everything)?,
        };
        let events = timeline
            .events(&everything)
            .into_iter()
            .take(LATEST_CHANGES);
        let change = |event: Event| LatestChange {
            time: event.time,
            what: timeline.names.sentence(&event),
        };
        Ok(events.map(change).collect())
    }

    /// What may account for a change in cost, oldest first. `None` if there is no log to read.
    pub async fn connection_changes(
        &self,
        account: &Account,
        since: Option<Date>,
        freshness: Freshness,
    ) -> Option<Vec<ConnectionChange>> {
        // One file of usage is no log too, and may be a pipe that can be read only once.
        if self.profile.warehouse.is_none() && !self.profile.exports.as_ref()?.is_dir() {
            return None;
        }
        let filter = Filter {
            since,
            ..Filter::default()
        };
        let timeline = self
            .timeline(Arc::new(account.clone()), filter.clone(), freshness)
            .await
            .ok()?;
        let names = &timeline.names;
        let mut changes = Vec::new();
        // A role on a connection moves no rows.
        let moves_rows =
            |event: &&Event| event.subjects.is_empty() && event.name != "fivekeep_role";
        for event in timeline.events(&filter).iter().rev().filter(moves_rows) {
            let Some(connection) = names.connection(event) else {
                continue;
            };
            changes.push(ConnectionChange {
                connection: connection.into(),
                destination: names.destination_id(event).map(String::from),
                day: text::day(event.time),
                event: event.name.clone(),
                actor: names.actor(event).unwrap_or("someone").into(),
                sentence: names.sentence(event),
                edits: event
                    .edits
                    .iter()
                    .filter_map(|edit| Some((edit.field.clone(), edit.new.clone()?)))
                    .collect(),
            });
        }
        Some(changes)
    }

    /// Who has changed what within the policy's window. `None` if there is no log at hand.
    pub async fn uses(&self, loaded: &Loaded, freshness: Freshness) -> Option<Arc<Uses>> {
        let account = loaded.account.clone();
        let since = loaded.facts().use_window_start();
        let outcome = if let Some(location) = &self.profile.warehouse {
            let period = loaded.policy.thresholds.unused_days.to_string();
            let question = Question {
                location,
                dataset: Dataset::Uses,
                period,
            };
            let query = async move |warehouse: Warehouse| warehouse.uses(&account, since).await;
            self.cached_query(question, freshness, query).await
        } else {
            // A single file may be a pipe, which can be read only once.
            let exports = self.exports().filter(|exports| !exports.is_pipe())?;
            run_blocking(move || exports.uses(&account, since)).await
        };
        outcome.as_ref().or_log("the log was not read for last use");
        outcome.ok()?.map(Arc::new)
    }

    /// Fivetran's logs, where there is a source for them, and the journal's writes.
    pub async fn timeline(
        &self,
        account: Arc<Account>,
        filter: Filter,
        freshness: Freshness,
    ) -> Result<Timeline> {
        let logs = if let Some(location) = &self.profile.warehouse {
            // The whole period is cached, so that another filter mostly needs no query.
            let period = filter.period();
            let whole = self
                .warehouse_logs(location, account.clone(), &period, freshness)
                .await?;
            if whole.is_cut() && filter != period {
                self.warehouse_logs(location, account.clone(), &filter, freshness)
                    .await?
            } else {
                whole
            }
        } else if let Some(exports) = self.exports() {
            let account = account.clone();
            let filter = filter.clone();
            run_blocking(move || exports.activity(&account, &filter)).await?
        } else {
            Timeline::new(String::new(), Timestamp::now())
        };
        self.with_journal(logs, &account, &filter)
    }

    async fn warehouse_logs(
        &self,
        location: &Location,
        account: Arc<Account>,
        filter: &Filter,
        freshness: Freshness,
    ) -> Result<Timeline> {
        let filter = filter.clone();
        let question = Question {
            location,
            dataset: Dataset::Activity,
            period: filter.describe(),
        };
        let query = async move |warehouse: Warehouse| warehouse.activity(&account, &filter).await;
        let logs = self.cached_query(question, freshness, query).await?;
        logs.ok_or_else(|| {
            Error::unfinished("no activity is cached for this period")
                .hint("Run it once without --offline.")
        })
    }

    pub fn with_journal(
        &self,
        mut timeline: Timeline,
        account: &Account,
        filter: &Filter,
    ) -> Result<Timeline> {
        timeline.names.learn(account);
        // An account that could not be read has no id to find a journal by.
        if account.id.as_str().is_empty() {
            return Ok(timeline);
        }
        for run in &self.history(&account.id)?.runs {
            for (time, intent) in run.written() {
                timeline.add(journal_event(account, run, *time, intent), filter);
            }
        }
        Ok(timeline)
    }
}

fn journal_event(account: &Account, run: &Run, time: Timestamp, intent: &Intent) -> Event {
    let mut event = Event {
        actor: Some(run.by.clone()),
        note: Some(format!("{} (run {})", intent.summary, run.number)),
        ..Event::new(time, &event_name(&intent.change), Origin::Journal)
    };
    for object in intent.change.mentions() {
        match object {
            Object::Destination(id) => event.destination = Some(id.to_string()),
            Object::Connection(id) => {
                let connection = account.connections.get(&id);
                event.destination = connection.map(|connection| connection.destination.to_string());
                event.connection = Some(id.to_string());
            }
            _ => {}
        }
    }
    event
}

/// The change's kind as a plan file spells it, in the style of Fivetran's own event names.
fn event_name(change: &Change) -> String {
    let fields = serde_json::to_value(change).unwrap_or_default();
    let kind = fields["kind"].as_str().unwrap_or_default();
    format!("fivekeep_{}", kind.replace('-', "_"))
}
