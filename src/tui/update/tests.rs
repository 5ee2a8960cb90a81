//! `update`, one event at a time. The test plays the driver, and so chooses what arrives when.

use std::sync::Arc;
use std::time::Duration;

use crossterm::event as input;
use jiff::SignedDuration;
use ratatui::layout::Size;

use super::{next_tick, update};
use crate::account::{Account, sample};
use crate::app::{Decisions, Loaded, Memory, NewSecret, Review, Update};
use crate::plan::Draft;
use crate::policy::Policy;
use crate::secret::Credentials;
use crate::tui::effect::{Effect, FileEffect, TerminalEffect};
use crate::tui::event::Event;
use crate::tui::jobs::{JobKind, JobResult, Reading, Refreshed};
use crate::tui::keyboard::key_named;
use crate::tui::page::Page;
use crate::tui::pages::review::opening::Reviewed;
use crate::tui::pages::review::run;
use crate::tui::state::{Setup, State};
use crate::tui::work::Ticket;
use crate::tui::workspace::{AnalysisOrder, Remembered};

struct Console {
    state: State,
    /// Asked for, and not yet carried out.
    effects: Vec<Effect>,
}

fn account() -> Arc<Account> {
    let mut account = sample::account();
    account.add_user("ann", &[("destination:prod", "Edit Destination")]);
    Arc::new(account)
}

fn files(policy: Policy) -> Memory {
    Memory {
        policy: Arc::new(policy),
        ..Memory::default()
    }
}

fn read(policy: Policy) -> JobResult {
    Ok(Box::new(Reading {
        account: account(),
        files: files(policy),
        remembered: Remembered::default(),
    }))
}

fn with_scim() -> Policy {
    let mut policy = Policy::default();
    policy.scim = Some(true);
    policy
}

/// What the job that reviews `draft` comes back with.
fn reviewed(draft: &Draft) -> JobResult {
    let loaded = Loaded::new(account(), Memory::default());
    let plan = draft.compile(loaded.facts_at(sample::now()), "").plan;
    let review = Review::new(plan, loaded, sample::now()).unwrap();
    Ok(Box::new(Reviewed {
        decisions: Decisions::new(review),
        refreshed: Refreshed {
            account: Some(account()),
            files: Memory::default(),
        },
    }))
}

fn is_for_fivetran(effect: &Effect) -> bool {
    matches!(effect, Effect::Start(_, kind, _) if !matches!(kind, JobKind::Beside(_)))
}

impl Console {
    /// With the account read and analysed.
    fn new() -> Self {
        let size = Size::new(100, 40);
        let mut console = Self {
            state: State::new(Setup::default(), size, sample::now()),
            effects: Vec::new(),
        };
        console.send(Event::Opened(None));
        let (ticket, _) = console.take_job();
        console.send(Event::Finished(ticket, read(Policy::default())));
        console.analyse();
        console.effects.clear();
        console
    }

    fn send(&mut self, event: Event) {
        let effects = update(&mut self.state, event, sample::now());
        let touches_files = effects
            .iter()
            .any(|effect| matches!(effect, Effect::File(_)));
        self.effects.extend(effects);
        if touches_files {
            self.send(Event::Tick);
        }
    }

    /// Keys by name, with spaces between them.
    fn press(&mut self, keys: &str) {
        for name in keys.split(' ') {
            self.send(Event::Input(input::Event::Key(key_named(name))));
        }
    }

    /// Stages a team whose name is one letter.
    fn create_team(&mut self, letter: char) {
        self.press(&format!("3 n {letter} enter enter"));
    }

    /// The job with Fivetran that was started, and what is staged now.
    #[track_caller]
    fn take_job(&mut self) -> (Ticket, Draft) {
        let mut starts = self
            .effects
            .extract_if(.., |effect| is_for_fivetran(effect));
        let Some(Effect::Start(ticket, ..)) = starts.next() else {
            panic!("no job was started");
        };
        (ticket, self.state.workspace.staged().clone())
    }

    fn confirmed_writes(&self) -> usize {
        let decisions = &self.state.views.review.as_ref().unwrap().decisions;
        decisions.confirmation().writes.len()
    }

    fn take_order(&mut self) -> Option<AnalysisOrder> {
        let mut orders = self
            .effects
            .extract_if(.., |effect| matches!(effect, Effect::Analyse(_)));
        match orders.next()? {
            Effect::Analyse(order) => Some(*order),
            _ => None,
        }
    }

    fn carry_out(&mut self, order: AnalysisOrder) {
        self.send(Event::Analysed(order.revision, Box::new(order.carry_out())));
    }

    /// Until the analysis has caught up.
    fn analyse(&mut self) {
        while let Some(order) = self.take_order() {
            self.carry_out(order);
        }
    }

    fn open_review(&mut self) {
        self.press("p");
        let (ticket, draft) = self.take_job();
        self.send(Event::Finished(ticket, reviewed(&draft)));
        self.analyse();
    }

    fn has_asked_for(&self, is_wanted: impl Fn(&Effect) -> bool) -> bool {
        self.effects.iter().any(is_wanted)
    }

    fn has_started_a_job(&self) -> bool {
        self.has_asked_for(is_for_fivetran)
    }

    fn staged(&self) -> Vec<&str> {
        let operations = self.state.workspace.staged().operations.iter();
        operations.map(|staged| staged.title.as_str()).collect()
    }
}

#[test]
fn staging_orders_an_analysis_and_does_not_wait_for_it() {
    let mut console = Console::new();
    console.create_team('a');
    assert_eq!(console.staged(), ["Create team a"]);
    assert!(!console.state.workspace.is_analysed());
    assert!(console.has_asked_for(|effect| matches!(effect, Effect::SaveProgress { .. })));

    console.analyse();
    assert_eq!(console.state.projected().account.teams.len(), 1);
}

#[test]
fn an_analysis_of_an_old_revision_is_dropped_and_ordered_again() {
    let mut console = Console::new();
    console.create_team('a');
    let old = console.take_order().unwrap();
    console.send(Event::Decided(Box::new(with_scim())));
    assert!(console.take_order().is_none(), "one at a time");

    console.carry_out(old);
    assert!(!console.state.workspace.is_analysed());
    let again = console.take_order().unwrap();
    assert_eq!(again.revision, console.state.workspace.revision());
}

#[test]
fn moving_about_does_not_wait_for_the_analysis() {
    let mut console = Console::new();
    console.create_team('a');
    console.press("2 j");
    assert_eq!(console.state.screen.page(), Page::Users);
    assert_eq!(console.state.screen.pane().cursor, 1);
}

#[test]
fn a_key_that_needs_the_analysis_waits_and_those_after_it_keep_their_order() {
    let mut console = Console::new();
    console.create_team('a');
    console.create_team('b');
    console.press("2");
    assert_eq!(console.staged(), ["Create team a"]);
    assert_eq!(console.state.screen.page(), Page::Teams);

    console.analyse();
    assert_eq!(console.staged(), ["Create team a", "Create team b"]);
    assert_eq!(console.state.screen.page(), Page::Users);
}

#[test]
fn a_second_job_does_not_start_while_one_is_running() {
    let mut console = Console::new();
    console.create_team('a');
    console.press("r");
    console.take_job();
    console.press("r p");
    assert!(!console.has_started_a_job());
}

#[test]
fn a_read_that_began_before_a_policy_edit_does_not_revert_it() {
    let mut console = Console::new();
    console.press("r");
    let (ticket, _) = console.take_job();
    console.send(Event::Decided(Box::new(with_scim())));

    console.send(Event::Finished(ticket, read(Policy::default())));

    assert!(console.state.policy().uses_scim());
    assert!(console.has_asked_for(|effect| matches!(effect, Effect::File(FileEffect::Reread))));
}

#[test]
fn a_read_brings_a_policy_that_was_edited_outside() {
    let mut console = Console::new();
    console.press("r");
    let (ticket, _) = console.take_job();
    console.send(Event::Finished(ticket, read(with_scim())));
    assert!(console.state.policy().uses_scim());
}

#[test]
fn a_run_takes_only_what_was_reviewed_out_of_the_staging_area() {
    let mut console = Console::new();
    console.create_team('a');
    console.analyse();
    console.press("p");
    let (ticket, draft) = console.take_job();
    console.create_team('b');
    console.send(Event::Finished(ticket, reviewed(&draft)));

    console.press("a A y");
    assert!(console.state.work.is_applying());
    assert_eq!(console.confirmed_writes(), 1);
    run::progressed(&mut console.state, Update::Working(1));
    assert_eq!(console.staged(), ["Create team b"]);
}

#[test]
fn a_review_of_something_that_was_unstaged_meanwhile_is_asked_for_again() {
    let mut console = Console::new();
    console.create_team('a');
    console.create_team('b');
    console.analyse();
    console.press("p");
    let (ticket, draft) = console.take_job();
    console
        .state
        .workspace
        .unstage(|staged| staged.title == "Create team a");

    console.send(Event::Finished(ticket, reviewed(&draft)));

    assert_ne!(console.state.screen.page(), Page::Review);
    let (ticket, draft) = console.take_job();
    console.send(Event::Finished(ticket, reviewed(&draft)));
    assert_eq!(console.state.screen.page(), Page::Review);
}

#[test]
fn a_review_under_a_policy_that_has_changed_is_asked_for_again() {
    let mut console = Console::new();
    console.create_team('a');
    console.press("p");
    let (ticket, draft) = console.take_job();
    console.send(Event::Decided(Box::new(with_scim())));

    console.send(Event::Finished(ticket, reviewed(&draft)));

    assert_ne!(console.state.screen.page(), Page::Review);
    assert!(console.has_started_a_job());
}

#[test]
fn keys_typed_before_the_review_was_on_screen_confirm_nothing() {
    let mut console = Console::new();
    console.create_team('a');
    console.press("p");
    let (ticket, draft) = console.take_job();
    console.press("a A y");

    console.send(Event::Finished(ticket, reviewed(&draft)));
    console.analyse();

    assert_eq!(console.state.screen.page(), Page::Review);
    assert!(!console.has_started_a_job());
    let decisions = &console.state.views.review.as_ref().unwrap().decisions;
    assert_eq!(decisions.undecided().len(), 1);
}

#[test]
fn during_a_run_no_key_decides_starts_or_quits() {
    let mut console = Console::new();
    console.create_team('a');
    console.open_review();
    console.press("a A y");
    console.take_job();

    console.press("j n y A y r 2 q");

    assert!(!console.has_started_a_job());
    assert_eq!(console.state.screen.page(), Page::Review);
    assert!(console.has_asked_for(|effect| matches!(effect, Effect::Stop)));
    assert!(
        !console.has_asked_for(|effect| matches!(effect, Effect::Terminal(TerminalEffect::Quit)))
    );
    assert_eq!(console.confirmed_writes(), 1);
}

#[test]
fn the_state_prints_with_its_prompts_and_without_their_secrets() {
    let mut console = Console::new();
    run::progressed(
        &mut console.state,
        Update::Secret(NewSecret {
            key_name: "ci".into(),
            credentials: Credentials::new("some-key", "hush-hush"),
            trouble: None,
        }),
    );
    let printed = format!("{:?}", console.state);
    assert!(printed.contains("The new key:secret of ci"));
    assert!(!printed.contains("hush-hush"));
}

#[test]
fn a_temporary_grant_is_offered_for_ending_when_its_time_comes() {
    let until = sample::now() + SignedDuration::from_secs(30);
    let policy = Policy::parse(&format!(
        "[temporary.a]\nholder = 'user:ann'\nscope = 'destination:prod'\n\
         role = 'Edit Destination'\nuntil = {until}\nreason = 'a fix'"
    ));
    let setup = Setup {
        has_directory: false,
        read_only: false,
        offline: false,
        demo: false,
        colour: false,
        profiles: Vec::new(),
        ..Setup::default()
    };
    let mut state = State::new(setup, Size::new(80, 24), sample::now());
    state.workspace.set_policy(Arc::new(policy.unwrap()));
    state.workspace.set_fresh_account(account());

    update(&mut state, Event::Tick, sample::now());
    assert!(state.prompts.is_empty());
    assert_eq!(next_tick(&state), Some(Duration::from_secs(30)));

    update(&mut state, Event::Tick, until);
    assert!(format!("{:?}", state.prompts).contains("End the temporary Edit Destination of ann"));
}
