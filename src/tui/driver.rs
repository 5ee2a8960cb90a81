//! Carries out the console's effects, and feeds what comes of them back in as events.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::Size;
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use super::bindings::BINDINGS;
use super::effect::{Effect, FileEffect, TerminalEffect};
use super::event::Event;
use super::jobs::{JobContext, JobKind, JobWork, Reading};
use super::keyboard::Keymap;
use super::progress::Progress;
use super::state::{Setup, State};
use super::update::update;
use super::work::Ticket;
use super::workspace::AnalysisOrder;
use crate::app::Session;
use crate::error::Result;
use crate::fivetran::Traffic;
use crate::store::Profiles;
use crate::tui::saver::Saver;

/// For work on other threads.
#[derive(Clone)]
struct EventSender(mpsc::UnboundedSender<Event>);

impl EventSender {
    fn send(&self, event: Event) {
        if self.0.send(event).is_err() {
            tracing::debug!("a result came after the console had closed");
        }
    }
}

pub struct Driver {
    pub state: State,
    session: Session,
    /// The profiles that were left, by name. The first may have a key that no profile keeps.
    left: HashMap<String, Session>,
    sender: EventSender,
    events: mpsc::UnboundedReceiver<Event>,
    traffic: Option<watch::Receiver<Traffic>>,
    /// Stops the current job.
    stop: CancellationToken,
    pub saver: Saver,
}

impl Driver {
    /// Starts with the cached account, if there is one, and begins to read the real one.
    pub fn new(session: Session, size: Size) -> Result<Self> {
        let options = &session.options;
        let setup = Setup {
            read_only: options.read_only,
            offline: options.offline,
            demo: options.demo,
            has_directory: session.has_directory(),
            needs_key: session.client.is_none() && !options.offline,
            keymap: Keymap::new(Profiles::read(&session.home)?.keys, &BINDINGS)
                .map_err(|error| error.about(session.home.profiles().display()))?,
            profiles: session.profile_names()?,
            colour: std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()),
        };
        session.vet_policy()?;
        let account = if options.offline {
            Some(session.cached_or_refuse()?)
        } else {
            session.cached().filter(|_| !setup.needs_key)
        };
        let cached = match account {
            Some(account) => Some(Box::new(Reading::of(&session, session.gather(account)?)?)),
            None => None,
        };
        let mut state = State::new(setup, size, Timestamp::now());
        state.workspace.has_data_source = session.has_data_source();

        let (sender, events) = mpsc::unbounded_channel();
        let mut driver = Self {
            state,
            traffic: session.client.as_ref().map(|client| client.traffic()),
            session,
            left: HashMap::new(),
            sender: EventSender(sender),
            events,
            stop: CancellationToken::new(),
            saver: Saver::default(),
        };
        driver.handle(Event::Opened(cached));
        Ok(driver)
    }

    /// The next event from another thread.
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
    pub fn handle(&mut self, event: Event) -> Vec<TerminalEffect> {
        let mut for_terminal = Vec::new();
        let mut next_session = None;
        let mut effects = VecDeque::from(update(&mut self.state, event, Timestamp::now()));
        while let Some(effect) = effects.pop_front() {
            match effect {
                Effect::Start(ticket, kind, work) => self.start(ticket, kind, work),
                Effect::Stop => self.stop.cancel(),
                Effect::Analyse(order) => self.analyse(*order),
                Effect::SaveProgress { base, progress } => self.save_progress(base, progress),
                Effect::File(effect) => {
                    let event = self.touch_files(effect).unwrap_or_else(Event::Failed);
                    effects.extend(update(&mut self.state, event, Timestamp::now()));
                }
                Effect::Terminal(effect) => for_terminal.push(effect),
                Effect::SwitchProfile(name) => {
                    let known = self.left.get(&name).cloned();
                    next_session = Some(known.map_or_else(|| self.session.switched_to(&name), Ok));
                }
                Effect::Reopen(session) => next_session = Some(Ok(*session.0)),
                Effect::UseProfile(profile) => self.session.profile = *profile,
            }
        }
        if let Some(session) = next_session
            && let Err(error) = session.and_then(|session| self.switch_to(session))
        {
            self.state.show_error(&error, None);
        }
        for_terminal
    }

    /// What the old profile's work still sends goes to a channel that nobody reads.
    fn switch_to(&mut self, session: Session) -> Result<()> {
        // The other profile may be for the same account, and read the same progress.
        self.saver.finish();
        let next = Self::new(session, self.state.size)?;
        let old = std::mem::replace(self, next);
        old.stop.cancel();
        self.state.mouse = old.state.mouse;
        self.left = old.left;
        if old.session.name != self.session.name {
            self.left.insert(old.session.name.clone(), old.session);
        }
        let known = self.state.setup.profiles.iter().chain(self.left.keys());
        self.state.setup.profiles = known.unique().cloned().collect();
        Ok(())
    }

    fn touch_files(&self, effect: FileEffect) -> Result<Event> {
        let Self { session, state, .. } = self;
        let account = state.account();
        Ok(match effect {
            FileEffect::Decide(edits) => {
                Event::Decided(Box::new(session.decide(&account.id, &edits)?))
            }
            FileEffect::Reread => Event::Reread(session.recall(account)?),
            FileEffect::Touch(work) => {
                let change = (work.0)(session, state)?;
                Event::FilesTouched(session.recall(account)?, change)
            }
        })
    }

    /// The session, with any files that were chosen in this sitting as its source.
    fn session_for_work(&self) -> Session {
        let mut session = self.session.clone();
        if let Some(exports) = &self.state.workspace.exports {
            session.use_exports(Some(&exports.path), exports.dates);
        }
        session
    }

    fn start(&mut self, ticket: Ticket, kind: JobKind, work: JobWork) {
        let mut session = self.session_for_work();
        if !matches!(kind, JobKind::Beside(_)) {
            self.stop = CancellationToken::new();
            if let Some(client) = &mut session.client {
                client.stop = self.stop.clone();
            }
        }
        let for_progress = self.sender.clone();
        let work = (work.0)(JobContext {
            session,
            loaded: self.state.workspace.loaded().clone(),
            send: Arc::new(move |change| for_progress.send(Event::Progressed(ticket, change))),
        });
        let sender = self.sender.clone();
        tokio::spawn(async move { sender.send(Event::Finished(ticket, work.await)) });
    }

    fn save_progress(&mut self, base: Arc<Progress>, progress: Arc<Progress>) {
        let home = self.session.home.clone();
        let account = self.state.account().id.clone();
        let sender = self.sender.clone();
        self.saver.start(move || {
            if let Err(error) = progress.save(&base, &home, &account) {
                sender.send(Event::Failed(error));
            }
        });
    }

    fn analyse(&self, order: AnalysisOrder) {
        let sender = self.sender.clone();
        tokio::task::spawn_blocking(move || {
            let revision = order.revision;
            sender.send(Event::Analysed(revision, Box::new(order.carry_out())));
        });
    }
}
