//! Everything the console knows, and the effects that it can ask for.

use super::fetch::{Fetch, Sources};
use crate::{
    checks::CheckInputs,
    cost::{Month, Payer, Statement, Stream, TableName},
    plan::recertify::{self, SignOff},
};
use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::{BTreeSet, HashMap},
    rc::Rc,
    sync::Arc,
};

use itertools::Itertools;
use jiff::Timestamp;
use ratatui::layout::{Rect, Size};

use super::{
    content::{Line, Piece, Sheet, Target, Tone, toned},
    overlay::{Options, Overlay},
    pane::Pane,
    reviewing::Reviewing,
    views,
};
use crate::{
    account::{Account, Object, UserId},
    app::{Loaded, Order, Review},
    checks::{Facts, Finding},
    error::Error,
    fivetran::Traffic,
    plan::{
        Document, Draft, Plan, Proposal,
        pass::{self, Advice},
    },
    policy::Edit,
    store::{Progress, journal::History},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Page {
    Destinations,
    Users,
    Teams,
    Roles,
    Keys,
    Cost,
    Activity,
    Harden,
    Matrix,
    #[strum(to_string = "Access review")]
    Recertify,
    Connections,
    History,
    Review,
}

/// The pages in the tab bar, with their digits.
pub const TABS: &[(char, Page)] = &[
    ('1', Page::Destinations),
    ('2', Page::Users),
    ('3', Page::Teams),
    ('4', Page::Roles),
    ('5', Page::Keys),
    ('6', Page::Cost),
    ('7', Page::Activity),
    ('8', Page::Harden),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    List,
    Filter,
    Detail,
}

/// Slow work. Only one job runs at a time, and its result comes back as an event.
#[derive(Clone, Debug)]
pub enum Job {
    Load,
    /// Read these people's grants in full, in order to offboard them.
    Deepen(Vec<UserId>),
    /// Read a connection's tables, then stage the exclusion of this one.
    Exclude(Stream, TableName),
    Review(Draft),
    Resume(Box<Plan>),
    Undo(u32),
    Apply(Arc<Review>, Order),
    CloseTask {
        id: String,
        note: String,
    },
}

#[derive(Clone, Debug)]
pub enum Effect {
    /// The number tells this job's events from those of one that was abandoned.
    Start(u64, Job),
    Fetch(u64, Fetch),
    Stop,
    Decide(Vec<Edit>),
    Save(Document),
    SaveProgress,
    SavePassReport,
    SaveChargeback(Box<Statement>, Payer),
    SignOff(SignOff),
    Copy(String),
    Mouse(bool),
    Suspend,
    Quit,
}

/// What does not change while the console runs.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub read_only: bool,
    pub offline: bool,
    pub demo: bool,
    pub colour: bool,
}

/// A place to come back to.
pub struct Place {
    page: Page,
    row: Option<Target>,
    focus: Focus,
    line: usize,
}

/// What a click can land on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hit {
    Tab(Page),
    Column(usize),
    Row(usize),
    Line(usize),
    List,
    Detail,
    Option(usize),
}

/// What the staged proposals come to.
#[derive(Default)]
pub struct Staging {
    pub plan: Option<Plan>,
    /// The account once they are applied. New proposals are made against this.
    pub projected: Arc<Account>,
    /// Everything that they change, or whose access they change.
    pub touched: BTreeSet<Object>,
}

/// What follows from the account and the policy, worked out when it is first needed.
#[derive(Default)]
pub struct Derived {
    findings: OnceCell<HashMap<Object, Vec<Finding>>>,
    /// By step; at 0, the findings of no step.
    advice: [OnceCell<Vec<Advice>>; 8],
    statements: OnceCell<Vec<Statement>>,
    census: OnceCell<HashMap<crate::account::DestinationId, crate::account::AccessCounts>>,
    review: OnceCell<Vec<recertify::Place>>,
    pub places: OnceCell<(Rc<Options>, Rc<Vec<Target>>)>,
}

pub struct State {
    pub setup: Setup,
    pub now: Timestamp,
    pub last_input: Timestamp,
    pub size: Size,
    pub mouse: bool,

    pub loaded: Loaded,
    /// The account was read in this sitting, and not taken from the cache.
    pub fresh: bool,
    pub trouble: Option<Error>,
    pub history: History,
    pub progress: Progress,
    /// The access reviews that were signed off, oldest first.
    pub reviews: Vec<SignOff>,
    pub inputs: CheckInputs,
    pub sources: Sources,
    /// The first destination that the matrix shows.
    pub matrix_column: usize,
    pub staging: Staging,
    pub derived: Derived,

    pub job: Option<Job>,
    pub ticket: u64,
    pub traffic: Traffic,
    pub reviewing: Option<Reviewing>,

    pub page: Page,
    pub focus: Focus,
    panes: HashMap<Page, Pane>,
    pub sheet: Sheet,
    /// What `sheet` was made for.
    sheet_of: Option<(Page, Option<Target>, bool)>,
    pub line: usize,
    pub sheet_top: Cell<usize>,
    trail: Vec<Place>,
    pub overlays: Vec<Overlay>,
    pub toast: Option<Piece>,
    pub hits: RefCell<Vec<(Rect, Hit)>>,
    pub effects: Vec<Effect>,
}

impl State {
    pub fn new(setup: Setup, size: Size, now: Timestamp) -> Self {
        Self {
            setup,
            now,
            last_input: now,
            size,
            mouse: true,
            loaded: Loaded::default(),
            fresh: false,
            trouble: None,
            history: History::default(),
            progress: Progress::default(),
            reviews: Vec::new(),
            inputs: CheckInputs::default(),
            sources: Sources::default(),
            matrix_column: 0,
            staging: Staging::default(),
            derived: Derived::default(),
            job: None,
            ticket: 0,
            traffic: Traffic::default(),
            reviewing: None,
            page: Page::Destinations,
            focus: Focus::List,
            panes: HashMap::from([(Page::Destinations, Pane::default())]),
            sheet: Sheet::default(),
            sheet_of: None,
            line: 0,
            sheet_top: Cell::new(0),
            trail: Vec::new(),
            overlays: Vec::new(),
            toast: None,
            hits: RefCell::default(),
            effects: Vec::new(),
        }
    }

    pub fn account(&self) -> &Account {
        &self.loaded.account
    }

    pub fn facts(&self) -> Facts<'_> {
        Facts {
            inputs: &self.inputs,
            ..self.loaded.facts_at(self.now)
        }
    }

    /// Every month's cost, oldest first.
    pub fn statements(&self) -> &[Statement] {
        self.derived.statements.get_or_init(|| {
            self.facts()
                .ledger()
                .map(|ledger| ledger.statements())
                .unwrap_or_default()
        })
    }

    pub fn statement(&self, month: Option<Month>) -> Option<&Statement> {
        self.statements()
            .iter()
            .rfind(|statement| month.is_none_or(|month| month == statement.month))
    }

    /// The latest whole month, by which a cost or a saving is judged.
    pub fn usual_month(&self) -> Option<&Statement> {
        self.statement(self.inputs.usage.as_ref()?.as_ref().ok()?.reference_month())
    }

    pub fn access_counts(
        &self,
    ) -> &HashMap<crate::account::DestinationId, crate::account::AccessCounts> {
        self.derived
            .census
            .get_or_init(|| self.account().access_counts())
    }

    pub fn places_to_review(&self) -> &[recertify::Place] {
        self.derived
            .review
            .get_or_init(|| recertify::places(self.account(), self.reviews.last()))
    }

    /// The facts once everything staged is applied.
    pub fn projected(&self) -> Facts<'_> {
        self.facts().with(&self.staging.projected)
    }

    pub fn findings(&self, object: &Object) -> &[Finding] {
        let all = self.derived.findings.get_or_init(|| {
            self.facts()
                .findings()
                .into_iter()
                .into_group_map_by(|finding| finding.object.clone())
        });
        all.get(object).map(Vec::as_slice).unwrap_or_default()
    }

    pub fn advice(&self, step: u8) -> &[Advice] {
        let compute = || match step {
            0 => pass::advise(self.facts(), None),
            _ => pass::advise(
                self.facts()
                    .with(&pass::view(self.facts(), &self.progress.staged, step)),
                Some(step),
            ),
        };
        self.derived
            .advice
            .get(usize::from(step))
            .map(|cell| cell.get_or_init(compute).as_slice())
            .unwrap_or_default()
    }

    /// To be called when the account or the policy has changed.
    pub fn recompute(&mut self) {
        self.inputs.lake_losses = crate::app::lake_losses(&self.history.runs);
        self.derived = Derived::default();
        self.restage(0);
    }

    /// To be called when the proposals of `step` have changed, which later steps see. By hand is step 0.
    fn restage(&mut self, step: u8) {
        self.derived
            .advice
            .iter_mut()
            .skip(usize::from(step) + 1)
            .for_each(|cell| drop(cell.take()));
        let (facts, draft) = (self.facts(), &self.progress.staged);
        self.staging = match draft.proposals.is_empty() {
            true => Staging {
                projected: self.loaded.account.clone(),
                ..Staging::default()
            },
            false => {
                let (plan, _) = draft.compile(facts, "");
                let changed = plan.changes.iter().flat_map(|item| item.change.mentions());
                let shifted = plan
                    .access_diff
                    .iter()
                    .flat_map(|shift| [shift.who.clone(), shift.place.clone()]);
                let touched = changed
                    .chain(shifted)
                    .chain(
                        plan.leavers
                            .iter()
                            .map(|leaver| Object::User(leaver.user.id.clone())),
                    )
                    .collect();
                Staging {
                    touched,
                    plan: Some(plan),
                    projected: Arc::new(draft.project(facts.account, facts.now, |_| true)),
                }
            }
        };
        self.outdate();
    }

    /// Has every page rebuilt when it is next shown.
    pub fn outdate(&mut self) {
        self.panes
            .values_mut()
            .for_each(|pane| pane.current = false);
    }

    pub fn stage(&mut self, proposals: impl IntoIterator<Item = Proposal>) {
        let proposals = proposals.into_iter().collect_vec();
        let Some(step) = proposals
            .iter()
            .map(|proposal| proposal.step.unwrap_or_default())
            .min()
        else {
            return;
        };
        let what = if let [only] = proposals.as_slice() {
            only.title.clone()
        } else {
            crate::text::count(proposals.len(), "fix")
        };
        self.toast = Some(toned(format!("Staged: {what}"), Tone::Staged));
        proposals
            .into_iter()
            .for_each(|proposal| self.progress.staged.add(proposal));
        self.pane_mut().marks.clear();
        self.restage(step);
        self.effects.push(Effect::SaveProgress);
    }

    /// Gives how many proposals went.
    pub fn unstage(&mut self, unwanted: impl Fn(usize, &Proposal) -> bool) -> usize {
        let all = std::mem::take(&mut self.progress.staged.proposals)
            .into_iter()
            .enumerate();
        let (gone, kept): (Vec<_>, Vec<_>) =
            all.partition(|(position, proposal)| unwanted(*position, proposal));
        self.progress.staged = Draft::of(kept.into_iter().map(|(_, proposal)| proposal));
        if let Some(step) = gone
            .iter()
            .map(|(_, proposal)| proposal.step.unwrap_or_default())
            .min()
        {
            self.restage(step);
            self.effects.push(Effect::SaveProgress);
        }
        gone.len()
    }

    /// The proposal staged in answer to a finding.
    pub fn staged_for(&self, key: &str) -> Option<&Proposal> {
        self.progress
            .staged
            .proposals
            .iter()
            .find(|proposal| proposal.answers.as_deref() == Some(key))
    }

    pub fn start(&mut self, job: Job) {
        self.ticket += 1;
        self.job = Some(job.clone());
        self.effects.push(Effect::Start(self.ticket, job));
    }

    pub fn is_applying(&self) -> bool {
        matches!(self.job, Some(Job::Apply(..)))
    }

    pub fn open(&mut self, overlay: impl Into<Overlay>) {
        self.overlays.push(overlay.into());
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.toast = Some(toned(text, Tone::Good));
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.toast = Some(toned(text, Tone::Warn));
    }

    pub fn pane(&self) -> &Pane {
        &self.panes[&self.page]
    }

    pub fn pane_mut(&mut self) -> &mut Pane {
        self.panes.entry(self.page).or_default()
    }

    /// The line under the cursor, when the detail has the focus.
    pub fn current_line(&self) -> Option<&Line> {
        self.sheet
            .lines
            .get(self.line)
            .filter(|_| self.focus == Focus::Detail)
    }

    /// What a key acts on: the line under the cursor if it stands for something, else the selected row.
    pub fn subject(&self) -> Option<&Target> {
        let line = self.current_line().and_then(|line| {
            line.subject
                .as_ref()
                .or(line.links().next().map(|(_, target)| target))
        });
        line.or(self.pane().selected())
    }

    /// Brings the page's listing and sheet up to date.
    pub fn settle(&mut self) {
        let rebuilt = !self.pane_mut().current;
        if rebuilt {
            let listing = views::listing(self);
            self.pane_mut().fill(listing);
        }
        let wanted = (
            self.page,
            self.pane().selected().cloned(),
            self.focus != Focus::Detail,
        );
        if !rebuilt && self.sheet_of.as_ref() == Some(&wanted) {
            return;
        }
        let same_row = self
            .sheet_of
            .as_ref()
            .is_some_and(|(page, row, _)| (page, row) == (&wanted.0, &wanted.1));
        let subject = self
            .sheet
            .lines
            .get(self.line)
            .and_then(|line| line.subject.clone());
        self.sheet = views::sheet(self, wanted.1.as_ref(), wanted.2);
        self.sheet_of = Some(wanted);
        if same_row {
            let moved = self
                .sheet
                .lines
                .iter()
                .positions(|line| subject.is_some() && line.subject == subject)
                .min_by_key(|at| at.abs_diff(self.line));
            self.line = moved
                .unwrap_or(self.line)
                .min(self.sheet.lines.len().saturating_sub(1));
        } else {
            self.line = self
                .sheet
                .lines
                .iter()
                .position(Line::is_actionable)
                .unwrap_or_default();
            self.sheet_top.set(0);
        }
    }

    /// Switches page, with nothing to come back to.
    pub fn show(&mut self, page: Page) {
        self.trail.clear();
        (self.page, self.focus) = (page, Focus::List);
        self.settle();
    }

    /// Goes somewhere, so that `back` returns here.
    pub fn visit(&mut self, page: Page, row: Option<&Target>, focus: Focus) {
        self.trail.push(Place {
            page: self.page,
            row: self.pane().selected().cloned(),
            focus: self.focus,
            line: self.line,
        });
        self.arrive(page, row, focus);
    }

    pub fn arrive(&mut self, page: Page, row: Option<&Target>, focus: Focus) {
        (self.page, self.focus) = (page, focus);
        self.settle();
        row.iter().for_each(|row| self.pane_mut().select(row));
        self.settle();
    }

    /// False if there is nowhere to go back to.
    pub fn back(&mut self) -> bool {
        let Some(Place {
            page,
            row,
            focus,
            line,
        }) = self.trail.pop()
        else {
            return false;
        };
        self.arrive(page, row.as_ref(), focus);
        self.line = line.min(self.sheet.lines.len().saturating_sub(1));
        true
    }

    /// Whether `back` has anywhere to go.
    pub fn has_trail(&self) -> bool {
        !self.trail.is_empty()
    }

    /// Forgets a page's selection and filter.
    pub fn reset(&mut self, page: Page) {
        self.panes.insert(page, Pane::default());
    }
}
