//! Carries out the console's effects, and feeds what comes of them back in as events.

use super::fetch::{Fetch, Fetched};
use crate::{
    activity::Filter,
    app::{Freshness, catalog_of, run_blocking},
    cost::Stream,
    error::Error,
    sources::read_roster,
    store::reviews,
};
use std::collections::VecDeque;

use jiff::Timestamp;
use ratatui::layout::Size;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::{
    state::{Effect, Job, Setup, State},
    update::{Bundle, Event, Finished, update},
};
use crate::{
    account::Object,
    app::{Loaded, Session},
    error::Result,
    fivetran::Traffic,
    plan::Draft,
    store::{Progress, journal::History},
};

pub struct Driver {
    pub state: State,
    session: Session,
    sender: mpsc::UnboundedSender<Event>,
    events: mpsc::UnboundedReceiver<Event>,
    traffic: Option<watch::Receiver<Traffic>>,
    stop: CancellationToken,
}

fn bundle(session: &Session, loaded: Loaded, history: History) -> Result<Box<Bundle>> {
    Ok(Box::new(Bundle {
        progress: Progress::read(&session.home, &loaded.account.id)?,
        reviews: reviews::read(&session.home, &loaded.account.id)?,
        loaded,
        history,
    }))
}

impl Driver {
    /// Starts with the cached account, if there is one, and begins to read the real one.
    pub fn new(session: Session, size: Size, colour: bool) -> Result<Self> {
        let options = &session.options;
        let setup = Setup {
            read_only: options.read_only,
            offline: options.offline,
            demo: options.demo,
            colour,
        };
        let policy = session.policy_file.read()?;
        let cached = if options.offline {
            Some(session.cached_or_refuse()?)
        } else {
            session.cached()
        };
        let (sender, events) = mpsc::unbounded_channel();
        let traffic = session.client.as_ref().map(|client| client.traffic());
        let mut driver = Self {
            state: State::new(setup, size, Timestamp::now()),
            session,
            sender,
            events,
            traffic,
            stop: CancellationToken::new(),
        };
        driver.state.loaded.policy = policy.clone().into();
        if !driver.session.options.offline {
            driver.state.start(Job::Load);
        }
        driver.state.sources.any = driver.session.has_data_source();
        if driver.state.sources.any {
            driver.state.fetch(Fetch::Usage(Freshness::Cached));
        }
        let first = match cached {
            None => Event::Tick,
            Some(account) => {
                let history = driver.session.history(&account.id)?;
                Event::Cached(bundle(
                    &driver.session,
                    driver.session.with_policy(account, policy)?,
                    history,
                )?)
            }
        };
        driver.handle(first);
        Ok(driver)
    }

    /// The next event from a job.
    pub async fn next(&mut self) -> Event {
        let traffic = async {
            let traffic = self.traffic.as_mut()?;
            traffic.changed().await.ok()?;
            Some(*traffic.borrow_and_update())
        };
        tokio::select! {
            Some(event) = self.events.recv() => event,
            Some(traffic) = traffic => Event::Traffic(traffic),
            else => Event::Tick,
        }
    }

    /// Gives back the effects that need the terminal.
    pub fn handle(&mut self, event: Event) -> Vec<Effect> {
        let mut for_terminal = Vec::new();
        let mut effects = VecDeque::from(update(&mut self.state, event, Timestamp::now()));
        while let Some(effect) = effects.pop_front() {
            let (session, state) = (&self.session, &self.state);
            let outcome = match effect {
                Effect::Start(ticket, job) => {
                    self.spawn(ticket, job);
                    continue;
                }
                Effect::Fetch(ticket, what) => {
                    let (mut session, sender, loaded) =
                        (session.clone(), self.sender.clone(), state.loaded.clone());
                    state
                        .sources
                        .exports
                        .iter()
                        .for_each(|(path, dates)| session.use_exports(Some(path), *dates));
                    tokio::spawn(async move {
                        sender
                            .send(Event::Fetched(ticket, fetch(session, what, loaded).await))
                            .ok()
                    });
                    continue;
                }
                Effect::Stop => {
                    self.stop.cancel();
                    continue;
                }
                // Without an account there is nothing to save, and what is on the disk has not been read.
                Effect::SaveProgress
                    if state.account().id.as_str().is_empty()
                        || !(state.fresh || state.progress != Progress::default()) =>
                {
                    continue;
                }
                Effect::SaveProgress => state
                    .progress
                    .write(&session.home, &state.account().id)
                    .map(|()| Event::Tick),
                Effect::Decide(edits) => session
                    .decide(&state.account().id, &edits)
                    .map(|policy| Event::Decided(Box::new(policy), Vec::new())),
                Effect::Save(document) => session
                    .save(state.projected(), document, None)
                    .map(|(paths, policy)| Event::Decided(Box::new(policy), paths)),
                Effect::SavePassReport => session
                    .save_pass_report(state.facts(), &state.progress)
                    .map(Event::Saved),
                Effect::SaveChargeback(statement, payer) => session
                    .save_chargeback(state.facts(), *statement, payer)
                    .map(Event::Saved),
                Effect::SignOff(review) => session
                    .sign_off(state.account(), &review)
                    .map(|(paths, policy)| Event::Signed(review, Box::new(policy), paths)),
                Effect::Copy(_) | Effect::Mouse(_) | Effect::Suspend | Effect::Quit => {
                    for_terminal.push(effect);
                    continue;
                }
            };
            effects.extend(update(
                &mut self.state,
                outcome.unwrap_or_else(Event::Failed),
                Timestamp::now(),
            ));
        }
        for_terminal
    }

    fn spawn(&mut self, ticket: u64, job: Job) {
        self.stop = CancellationToken::new();
        let (mut session, sender, loaded) = (
            self.session.clone(),
            self.sender.clone(),
            self.state.loaded.clone(),
        );
        session
            .client
            .iter_mut()
            .for_each(|client| client.stop = self.stop.clone());
        tokio::spawn(async move {
            // Nobody is listening once the console has closed.
            let tell = |event| drop(sender.send(event));
            tell(Event::Finished(
                ticket,
                work(&session, job, loaded, ticket, &tell).await,
            ));
        });
    }
}

fn title(draft: &Draft) -> String {
    match draft.proposals.as_slice() {
        [only] => only.title.clone(),
        all if all.iter().any(|proposal| proposal.step.is_some()) => "Hardening pass".into(),
        _ => "Changes staged by hand".into(),
    }
}

async fn work(
    session: &Session,
    job: Job,
    mut loaded: Loaded,
    ticket: u64,
    tell: &(impl Fn(Event) + Sync),
) -> Result<Finished> {
    let review = match job {
        Job::Load => {
            let mut loaded = session
                .read([].into(), |account| {
                    tell(Event::Partial(ticket, Box::new(account.clone())))
                })
                .await?;
            // Another fivekeep may hold the journal. Its tasks can wait for the next read.
            let history = session
                .follow_up(&mut loaded, None)
                .await
                .map(|(history, _)| history)
                .or_else(|_| session.history(&loaded.account.id))?;
            return bundle(session, loaded, history).map(Finished::Loaded);
        }
        Job::Deepen(users) => {
            session
                .deepen(&mut loaded, &users.into_iter().collect())
                .await?;
            let history = session.history(&loaded.account.id)?;
            return bundle(session, loaded, history).map(Finished::Loaded);
        }
        Job::Exclude(stream, _) => {
            let connection = Stream::index(&loaded.account)
                .get(&stream)
                .map(|connection| connection.id.clone());
            session
                .read_schemas(&mut loaded, connection.into_iter().collect())
                .await?;
            let history = session.history(&loaded.account.id)?;
            return bundle(session, loaded, history).map(Finished::Loaded);
        }
        Job::CloseTask { id, note } => {
            let mut loaded = session.load().await?;
            let (history, _) = session.follow_up(&mut loaded, Some((&id, &note))).await?;
            return bundle(session, loaded, history).map(Finished::Loaded);
        }
        Job::Apply(review, order) => {
            let report = session
                .apply(&review, order, |update| tell(Event::Applying(update)))
                .await?;
            return Ok(Finished::Applied(
                Box::new(report),
                session.history(&review.plan.account)?,
            ));
        }
        Job::Review(draft) => {
            let changed = draft
                .proposals
                .iter()
                .flat_map(|proposal| &proposal.changes)
                .map(|change| change.subject());
            let focus = changed
                .filter_map(|object| {
                    if let Object::User(id) = object {
                        Some(id)
                    } else {
                        None
                    }
                })
                .collect();
            session
                .propose(&title(&draft), focus, |_| Ok((draft.clone(), Vec::new())))
                .await
        }
        Job::Resume(plan) => session.review(*plan).await,
        Job::Undo(run) => session.plan_undo(Some(run), true).await,
    };
    Ok(Finished::Reviewed(Box::new(review?)))
}

async fn fetch(mut session: Session, what: Fetch, loaded: Loaded) -> Result<Fetched> {
    Ok(match what {
        Fetch::Usage(freshness) => Fetched::Usage(session.usage_for_checks(freshness).await),
        Fetch::Timeline(filter, freshness) => Fetched::Timeline(Box::new(
            session.timeline(loaded.account, filter, freshness).await?,
        )),
        Fetch::Roster(path, layout, dates) => Fetched::Roster(
            run_blocking(move || read_roster(&expanded(path), &layout, dates)).await?,
        ),
        Fetch::Exports(path, dates) => {
            let path = expanded(path);
            session.use_exports(Some(&path), dates);
            let usage = session.usage_for_checks(Freshness::Fresh).await;
            // Files with only a log in them are a source too, for the Activity tab.
            if let Some(Err(why)) = &usage {
                session
                    .timeline(loaded.account, Filter::default(), Freshness::Fresh)
                    .await
                    .map_err(|_| Error::input(why))?;
            }
            session.keep_exports(&path)?;
            Fetched::Exports(path, dates, usage)
        }
        Fetch::Lake(trial) => {
            let account = &loaded.account;
            let catalog = catalog_of(account, account.find_destination(trial.lake.as_str())?)?;
            if !session.trusts(&catalog) && trial.trusted.as_deref() != Some(catalog.host()) {
                return Ok(Fetched::Stranger(catalog.host().into(), trial));
            }
            let verdict = session
                .check_lake(
                    Some((&loaded, &trial.lake)),
                    catalog,
                    &trial.pair,
                    trial.stated,
                    trial.vend,
                )
                .await?;
            Fetched::Lake(Box::new((
                verdict,
                session.policy_file.read()?,
                session.history(&account.id)?,
            )))
        }
    })
}

/// No shell has seen a path that was typed into a form.
fn expanded(path: std::path::PathBuf) -> std::path::PathBuf {
    path.strip_prefix("~")
        .ok()
        .zip(std::env::home_dir())
        .map(|(rest, home)| home.join(rest))
        .unwrap_or(path)
}
