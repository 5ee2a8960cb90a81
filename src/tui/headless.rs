//! The console without a terminal, for tests and benchmarks: press keys, wait for idle, look.

use crate::fivetran::Mode;
use crate::plan::pass;
use std::path::Path;

use crossterm::event::{self as input, KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;
use ratatui::{Terminal, backend::TestBackend, layout::Size};
use tokio::runtime::Runtime;
use unicode_width::UnicodeWidthStr;

use super::{bindings, draw::draw, driver::Driver, state::Effect, update::Event};
use crate::{
    app::{Options, Session},
    error::{Error, Result},
    store::{Home, credentials::Credentials},
};

pub struct Headless {
    driver: Driver,
    screen: Terminal<TestBackend>,
    runtime: Runtime,
    pub clipboard: Option<String>,
    pub has_quit: bool,
}

impl Headless {
    /// Keeps its files, the policy among them, in `folder`. It does not wait for the first read.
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
            policy: Some(folder.join("fivekeep.toml")),
            read_only: mode == Mode::ReadOnly,
            ..Options::default()
        };
        let mut session = Session::open(Home::at(folder), options)?;
        session.policy_file.required = false;
        session.connect(url, Credentials::new(key, secret), "the test".into())?;
        let driver =
            runtime.block_on(async { Driver::new(session, Size::new(width, height), true) })?;
        let Ok(screen) = Terminal::new(TestBackend::new(width, height));
        Ok(Self {
            driver,
            screen,
            runtime,
            clipboard: None,
            has_quit: false,
        })
    }

    pub fn key_reference() -> String {
        bindings::reference()
    }

    /// Runs every check and compiles the whole pass, on the account at hand. Gives how many findings and changes.
    pub fn check_and_plan(&self) -> (usize, usize) {
        let facts = self.driver.state.facts();
        let (draft, _) = pass::defaults(facts, &pass::numbers().collect_vec());
        (
            facts.findings().len(),
            draft.compile(facts, "").0.changes.len(),
        )
    }

    fn handle(&mut self, event: Event) {
        let _inside = self.runtime.enter();
        for effect in self.driver.handle(event) {
            match effect {
                Effect::Copy(text) => self.clipboard = Some(text),
                Effect::Quit => self.has_quit = true,
                _ => {}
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
        let named = bindings::NAMED
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, code)| *code);
        let modifiers = if name.starts_with("ctrl-") {
            KeyModifiers::CONTROL
        } else {
            KeyModifiers::NONE
        };
        self.send(input::Event::Key(KeyEvent::new(
            named.unwrap_or(KeyCode::Char(name.chars().last().unwrap_or(' '))),
            modifiers,
        )))
    }

    /// Presses the keys named, with spaces between them, waiting for idle after each.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        keys.split_whitespace()
            .fold(self, |console, name| console.key(name).idle())
    }

    pub fn write(&mut self, text: &str) -> &mut Self {
        text.chars().fold(self, |console, c| {
            console.send(input::Event::Key(KeyCode::Char(c).into()))
        })
    }

    pub fn idle(&mut self) -> &mut Self {
        self.until(|_| false)
    }

    /// Lets the current job run until the screen satisfies `done`, or the job ends.
    pub fn until(&mut self, done: impl Fn(&str) -> bool) -> &mut Self {
        while self.driver.state.job.is_some() || !self.driver.state.sources.pending.is_empty() {
            let event = self.runtime.block_on(self.driver.next());
            let quiet =
                matches!(&event, Event::Traffic(traffic) if traffic.waiting_until.is_none());
            self.handle(event);
            if !quiet && done(&self.screen()) {
                break;
            }
        }
        self
    }

    pub fn screen(&mut self) -> String {
        let Ok(frame) = self.screen.draw(|frame| draw(frame, &self.driver.state));
        let row = |cells: &[ratatui::buffer::Cell]| {
            // A wide character covers the cell after it.
            let mut covered = 0;
            let shown = cells
                .iter()
                .map(|cell| cell.symbol())
                .filter(|symbol| std::mem::replace(&mut covered, symbol.width()) < 2);
            shown.collect::<String>().trim_end().to_owned()
        };
        frame
            .buffer
            .content
            .chunks(usize::from(frame.area.width).max(1))
            .map(row)
            .join("\n")
    }
}
