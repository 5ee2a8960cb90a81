//! The console without a terminal, for tests and benchmarks: press keys, wait for idle, look.

use std::path::Path;

use crossterm::event::{
    KeyCode, {self as input},
};
use itertools::Itertools;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;
use ratatui::layout::Size;
use secrecy::ExposeSecret;
use tokio::runtime::Runtime;
use unicode_width::UnicodeWidthStr;

use super::bindings::BINDINGS;
use super::draw::draw;
use super::driver::Driver;
use super::effect::TerminalEffect;
use super::event::Event;
use super::key_reference;
use super::keyboard::key_named;
use crate::access_file::{
    AccessFile, {self},
};
use crate::app::{Options, Removals, Session, follow_access_file};
use crate::checks::Step;
use crate::error::{Error, Result};
use crate::fivetran::Mode;
use crate::hardening;
use crate::home::Home;
use crate::secret::Credentials;

pub struct Headless {
    driver: Driver,
    screen: Terminal<TestBackend>,
    /// It has one thread, so a job gets on only while this waits for it.
    runtime: Runtime,
    pub clipboard: Option<String>,
    pub has_quit: bool,
}

impl Headless {
    /// `folder` is its home and its working folder. It does not wait for the first read.
    pub fn open(
        folder: &Path,
        url: &str,
        (key, secret): (&str, &str),
        mode: Mode,
        (width, height): (u16, u16),
    ) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(Error::unfinished)?;
        let options = Options {
            read_only: mode == Mode::ReadOnly,
            ..Options::default()
        };
        let mut session = Session::open(Home::at(folder), options)?;
        session.working_folder = folder.to_owned();
        session.connect(url, Credentials::new(key, secret), "the test".into())?;
        let driver = runtime.block_on(async { Driver::new(session, Size::new(width, height)) })?;
        let Ok(screen) = Terminal::new(TestBackend::new(width, height));
        Ok(Self {
            driver,
            screen,
            runtime,
            clipboard: None,
            has_quit: false,
        })
    }

    /// Every key of the table of bindings.
    pub fn bound_keys() -> Vec<&'static str> {
        BINDINGS
            .iter()
            .flat_map(|binding| binding.keys)
            .copied()
            .collect()
    }

    pub fn key_reference() -> String {
        key_reference::markdown()
    }

    /// Runs every check and compiles the whole pass, on the account at hand. Gives how many
    /// findings and changes.
    pub fn check_and_plan(&self) -> (usize, usize) {
        let facts = self.driver.state.facts();
        let draft = hardening::defaults(facts, &Step::all().collect_vec(), 1).draft;
        (
            facts.findings().len(),
            draft.compile(facts, "").plan.changes.len(),
        )
    }

    /// The account at hand, as an access file.
    pub fn export_access(&self) -> Result<String> {
        let facts = self.driver.state.facts();
        facts
            .with(&facts.standing_account())
            .for_access_file(|context| access_file::export("", context))
    }

    /// Compiles the plan that follows an access file. Gives how many changes.
    pub fn plan_access(&self, source: &str) -> Result<usize> {
        let facts = self.driver.state.facts();
        let file = AccessFile::parse(source)?;
        let (draft, _) = follow_access_file(facts, &file, None, Removals::Unlimited)?;
        Ok(draft.compile(facts, "").plan.changes.len())
    }

    /// What is staged, compiled on the whole account and then as the open review has it, each with
    /// all that depends on what was read.
    pub fn staged_and_reviewed(&self) -> [String; 2] {
        let state = &self.driver.state;
        let staged = state.scene().staging().map(|staging| &staging.plan);
        let reviewing = state.views.review.as_ref();
        let reviewed = reviewing.map(|reviewing| &reviewing.decisions.review().plan);
        [staged, reviewed].map(|plan| {
            let parts =
                plan.map(|plan| (&plan.changes, &plan.tasks, &plan.leavers, &plan.access_diff));
            format!("{parts:#?}")
        })
    }

    /// The whole state, printed.
    pub fn state(&self) -> String {
        format!("{:?}", self.driver.state)
    }

    fn handle(&mut self, event: Event) {
        let _inside = self.runtime.enter();
        for effect in self.driver.handle(event) {
            match effect {
                TerminalEffect::Copy(text) => {
                    self.clipboard = Some(text.expose_secret().to_owned());
                }
                TerminalEffect::Quit | TerminalEffect::OpenDemo => self.has_quit = true,
                TerminalEffect::Mouse(_) | TerminalEffect::Suspend => {}
            }
        }
    }

    /// Sends one terminal event and draws the frame, without waiting for any job.
    pub fn send(&mut self, event: input::Event) -> &mut Self {
        if let input::Event::Resize(width, height) = event {
            self.screen.backend_mut().resize(width, height);
        }
        self.handle(Event::Input(event));
        let Ok(_) = self.screen.draw(|frame| draw(frame, &self.driver.state));
        self
    }

    /// A key by the name that the key reference gives it.
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.send(input::Event::Key(key_named(name)))
    }

    /// Presses the keys named, with spaces between them, waiting for idle after each.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for name in keys.split_whitespace() {
            self.key(name).idle();
        }
        self
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        for c in text.chars() {
            self.send(input::Event::Key(KeyCode::Char(c).into()));
        }
        self
    }

    /// Whether keys are waiting for the analysis.
    pub fn has_typeahead(&self) -> bool {
        !self.driver.state.typeahead.0.is_empty()
    }

    pub fn has_prompt(&self) -> bool {
        !self.driver.state.prompts.is_empty()
    }

    pub fn is_applying(&self) -> bool {
        self.driver.state.work.is_applying()
    }

    /// Lets slow work run until its next event, if any is under way.
    pub fn step(&mut self) -> &mut Self {
        if !self.driver.state.work.is_idle() {
            let event = self.runtime.block_on(self.driver.next());
            self.handle(event);
        }
        self
    }

    pub fn idle(&mut self) -> &mut Self {
        while !self.driver.state.work.is_idle() {
            self.step();
        }
        self.driver.saver.finish();
        self
    }

    /// Lets slow work run until the screen satisfies `done`, or there is none left.
    pub fn until(&mut self, done: impl Fn(&str) -> bool) -> &mut Self {
        while !self.driver.state.work.is_idle() {
            let event = self.runtime.block_on(self.driver.next());
            let is_quiet = matches!(&event, Event::Traffic(traffic) if traffic.pause().is_none());
            self.handle(event);
            if !is_quiet && done(&self.screen()) {
                break;
            }
        }
        self
    }

    pub fn screen(&mut self) -> String {
        let Ok(frame) = self.screen.draw(|frame| draw(frame, &self.driver.state));
        let width = usize::from(frame.area.width).max(1);
        frame.buffer.content.chunks(width).map(row_text).join("\n")
    }
}

fn row_text(cells: &[Cell]) -> String {
    let mut text = String::new();
    let mut previous_width = 0;
    for symbol in cells.iter().map(Cell::symbol) {
        // A wide character covers the cell after it.
        if previous_width < 2 {
            text += symbol;
        }
        previous_width = symbol.width();
    }
    text.trim_end().to_owned()
}
