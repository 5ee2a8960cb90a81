//! Everything the console knows. It can be printed whole without showing a secret.

mod screen;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use crossterm::event as input;
use jiff::Timestamp;
use ratatui::layout::Size;
use screen::{Bookmark, Screen};

use super::content::{Piece, Sheet, Target, Tone, toned};
use super::effect::{Effect, FileEffect};
use super::jobs::{JobKind, Reading, StateChange};
use super::keyboard::Keymap;
use super::opaque::Opaque;
use super::page::{Focus, Mouse, Page};
use super::prompt::{Dialog, Form, Menu, Prompt};
use super::scene::Scene;
use super::view_states::ViewStates;
use super::work::{Ticket, Work};
use super::workspace::{Remembered, Revision, Workspace};
use super::{search, views};
use crate::account::Account;
use crate::app::{Memory, Session};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::Staged;
use crate::policy::{Edit, Policy};
use crate::text;
use crate::tui::jobs::Job;

/// What does not change while the console runs.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub read_only: bool,
    pub offline: bool,
    pub demo: bool,
    pub colour: bool,
    pub has_directory: bool,
    /// There is none yet, so the console opens on its welcome.
    pub needs_key: bool,
    pub keymap: Keymap,
    /// The one in use, and then the others.
    pub profiles: Vec<String>,
}

/// Keys that wait for the analysis, and those that came after them. They may be a pasted secret.
#[derive(Default)]
pub struct Typeahead(pub VecDeque<input::Event>);

impl std::fmt::Debug for Typeahead {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} waiting", self.0.len())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load {
    First,
    Later,
}

#[derive(Debug)]
pub struct State {
    pub setup: Setup,
    pub now: Timestamp,
    pub size: Size,
    pub mouse: Mouse,
    /// The pass's clock stops when nobody is there.
    pub last_input: Timestamp,
    /// Temporary grants that were over by then are not offered for ending again.
    pub endings_offered_at: Timestamp,
    pub typeahead: Typeahead,
    /// The whole account has just been read, and the pages have yet to act on that.
    pub just_loaded: Option<Load>,

    pub workspace: Workspace,
    pub work: Work,

    pub screen: Screen,
    pub views: ViewStates,
    /// The last is on top, and gets the keys.
    pub prompts: Vec<Prompt>,
    /// The last form that was submitted, until its work ends: a failure opens it again. Work on
    /// files has no ticket.
    submitted: Option<(Option<Ticket>, Form)>,
    /// The latest message. The next key clears it.
    pub toast: Option<Piece>,
    /// The go-to menu, with the account that it lists. It is long, so it is kept.
    pub go_to: Option<(Arc<Account>, Rc<Menu>)>,

    /// Asked for during this update.
    effects: Vec<Effect>,
}

impl State {
    pub fn new(setup: Setup, size: Size, now: Timestamp) -> Self {
        Self {
            setup,
            now,
            size,
            mouse: Mouse::Captured,
            last_input: now,
            endings_offered_at: now,
            typeahead: Typeahead::default(),
            just_loaded: None,
            workspace: Workspace::default(),
            work: Work::default(),
            screen: Screen::default(),
            views: ViewStates::default(),
            prompts: Vec::new(),
            submitted: None,
            toast: None,
            go_to: None,
            effects: Vec::new(),
        }
    }

    pub fn scene(&self) -> Scene<'_> {
        Scene {
            workspace: &self.workspace,
            work: &self.work,
            unfolded: &self.views.unfolded,
            now: self.now,
            size: self.size,
        }
    }

    pub fn account(&self) -> &Account {
        self.workspace.account()
    }

    pub fn policy(&self) -> &Policy {
        self.workspace.policy()
    }

    pub fn facts(&self) -> Facts<'_> {
        self.scene().facts()
    }

    /// The facts once everything staged is applied. Further operations are chosen against these.
    pub fn projected(&self) -> Facts<'_> {
        self.scene().projected()
    }
}

/// Asking for things.
impl State {
    pub fn ask_for(&mut self, effect: impl Into<Effect>) {
        self.effects.push(effect.into());
    }

    pub fn has_file_effects(&self) -> bool {
        self.effects
            .iter()
            .any(|effect| matches!(effect, Effect::File(_)))
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn start(&mut self, job: Job) {
        let Job { kind, work, ending } = job;
        match self.work.start(kind, ending) {
            Some(ticket) => self.ask_for(Effect::Start(ticket, kind, work)),
            None => self.warn("Wait for Fivetran to answer, or press esc."),
        }
        if let JobKind::Beside(_) = kind {
            self.screen.outdate();
        }
    }

    /// Quick work on files. It is done before the next key, and then the files are read again.
    pub fn touch_files<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Session, &Self) -> Result<T> + 'static,
        then: fn(&mut Self, T),
    ) {
        let work = move |session: &Session, state: &Self| -> Result<StateChange> {
            let result = work(session, state)?;
            Ok(Opaque(Box::new(move |state| then(state, result))))
        };
        self.ask_for(FileEffect::Touch(Opaque(Box::new(work))));
    }

    /// The same for work that only saves a file.
    pub fn save_file(&mut self, save: impl FnOnce(&Session, &Self) -> Result<PathBuf> + 'static) {
        self.touch_files(save, |state, path| {
            state.say(format!("Saved {}", path.display()));
        });
    }

    /// Takes what a job that began at `since` has read.
    pub fn take_reading(&mut self, reading: Reading, since: Revision) {
        self.work.load_error = None;
        self.workspace.set_fresh_account(reading.account);
        self.merge(reading.files, since);
        self.recall(reading.remembered);
    }

    pub fn recall(&mut self, remembered: Remembered) {
        if let Some(path) = &remembered.damaged {
            let text = format!(
                "The file of what was staged, and of how far the pass and the access \
                 review had got, \
                 is damaged. They start afresh, and the history is not affected.\nIt is kept as {}",
                path.display()
            );
            self.open(Dialog::new("A damaged file was set aside", &text));
        }
        self.workspace.recall(remembered);
    }

    /// Takes the files that some work read, unless the workspace has changed them since it began.
    pub fn merge(&mut self, files: Memory, since: Revision) {
        if !self.workspace.merge(files, since) {
            self.ask_for(FileEffect::Reread);
        }
    }

    /// Records something in the policy, at once.
    pub fn decide(&mut self, edits: Vec<Edit>) {
        self.ask_for(FileEffect::Decide(edits));
    }

    pub fn stage(&mut self, operations: Vec<Staged>) {
        let what = match operations.as_slice() {
            [] => return,
            [only] => only.title.clone(),
            several => text::count(several.len(), "fix"),
        };
        self.toast = Some(toned(format!("Staged: {what}"), Tone::Staged));
        self.screen.pane_mut().marks.clear();
        for staged in operations {
            self.workspace.stage(staged);
        }
    }

    /// With no operations, it says that nothing needs doing.
    pub fn stage_unless_so(&mut self, operations: Vec<Staged>) {
        if operations.is_empty() {
            self.warn("That is already so, or staged to be.");
        }
        self.stage(operations);
    }

    pub fn unstage(&mut self, operations: Vec<Staged>) {
        let count = self.workspace.unstage_each(&operations);
        self.say(format!("Unstaged {}.", text::count(count, "operation")));
    }

    pub fn open(&mut self, prompt: impl Into<Prompt>) {
        self.prompts.push(prompt.into());
    }

    /// Keeps a form that has just been submitted, if it asked for work that may yet fail.
    pub fn keep_submitted(&mut self, form: Form) {
        self.submitted = match self.effects.last() {
            Some(Effect::Start(ticket, ..)) => Some((Some(*ticket), form)),
            Some(Effect::File(_)) => Some((None, form)),
            _ => None,
        };
    }

    /// The form that asked for the work with this ticket, which has ended.
    pub fn take_submitted(&mut self, ticket: Option<Ticket>) -> Option<Form> {
        let (_, form) = self.submitted.take_if(|(awaited, _)| *awaited == ticket)?;
        Some(form)
    }

    /// In the form that led to it, if one did.
    pub fn show_error(&mut self, error: &Error, form: Option<Form>) {
        match form {
            Some(form) => self.open(form.refused(error.full())),
            None => self.open(Dialog::error("That did not work", error)),
        }
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.toast = Some(toned(text.into(), Tone::Good));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.toast = Some(toned(text.into(), Tone::Warn));
    }
}

/// Moving between pages.
impl State {
    /// Brings the page's list and detail up to date.
    pub fn refresh_page(&mut self) {
        if self.workspace.take_news() {
            self.screen.outdate();
        }
        let page = self.screen.page();
        let is_rebuilt = !self.screen.pane().current;
        if is_rebuilt {
            let listing = views::listing(self.scene(), &self.views, page);
            let pane = self.screen.pane_mut();
            // Home stays on the worst while findings arrive.
            let stays_at_the_top = page == Page::Home && pane.cursor == 0;
            pane.fill(listing);
            if stays_at_the_top {
                pane.cursor = 0;
            }
        }
        if self.workspace.is_analysed()
            && let Some(row) = self.screen.awaited_row.take()
        {
            self.screen.pane_mut().select(&row);
        }

        if self.screen.focus == Focus::List {
            self.screen.sheet_filter.reset();
        }
        let key = self.screen.wanted_sheet();
        if !is_rebuilt && self.screen.has_sheet(&key) {
            return;
        }
        let mut sheet = Sheet {
            preview: !key.has_focus,
            is_filtered: !key.filter.is_empty(),
            ..Sheet::default()
        };
        match &key.row {
            Some(row) => views::fill(&mut sheet, self.scene(), &self.views, page, row),
            None => views::explain_emptiness(&mut sheet, &self.screen.pane().listing),
        }
        if sheet.is_filtered {
            search::filter_sheet(&mut sheet, &key.filter);
        }
        self.screen.set_sheet(sheet, key);
    }

    /// Switches page, with nothing to come back to.
    pub fn show(&mut self, page: Page) {
        self.screen.trail.clear();
        self.arrive(page, None, Focus::List);
    }

    /// Goes somewhere, so that `back` returns here.
    pub fn visit(&mut self, page: Page, row: Option<&Target>, focus: Focus) {
        let here = self.screen.bookmark(focus);
        self.screen.trail.push(here);
        self.arrive(page, row, focus);
    }

    pub fn arrive(&mut self, page: Page, row: Option<&Target>, focus: Focus) {
        self.screen.awaited_row = None;
        self.screen.turn_to(page, focus);
        self.refresh_page();
        if let Some(row) = row {
            self.screen.pane_mut().select(row);
            self.refresh_page();
        }
    }

    /// False if there is nowhere to go back to.
    pub fn back(&mut self) -> bool {
        let Some(Bookmark {
            page,
            row,
            focus,
            line,
            sheet_filter,
            ..
        }) = self.screen.trail.pop()
        else {
            return false;
        };
        self.arrive(page, row.as_ref(), focus);
        self.screen.sheet_filter = sheet_filter;
        self.refresh_page();
        self.screen.line = line.min(self.screen.sheet.lines.len().saturating_sub(1));
        true
    }
}
