//! A plan held against the account as it is now, ready to be shown and confirmed.

mod decisions;
mod groups;
mod note;
mod outline;
mod own_diff;

use std::collections::{BTreeMap, BTreeSet};

pub use decisions::{AccessFileUpdate, Approval, Decisions, OperationState};
pub use groups::{OperationGroup, outcome};
use jiff::Timestamp;
pub use note::Note;
pub use outline::{Body, NO_ACCESS_CHANGES, Outline};
pub use own_diff::{Kept, OwnDiff};

use super::{Loaded, Memory, verify};
use crate::account::{Account, Object};
use crate::error::{Error, Result};
use crate::fivetran::Request;
use crate::plan::{
    AdminMinimum, Change, ChangeId, Guards, LeftOut, OperationId, Plan, PlanProgress,
    PlannedChange, PlannedOperation, Protections, Rehearsal, Task,
};
use crate::store::Confirmation;
use crate::store::journal::History;

#[derive(Clone, Debug)]
pub struct Review {
    pub plan: Plan,
    pub loaded: Loaded,
    /// How far earlier attempts got.
    pub progress: PlanProgress,
    /// The run that applying would continue.
    pub resumes: Option<Resumed>,
    /// What is not in the plan, because the account has moved on.
    pub left_out: Vec<LeftOut>,
    pub notes: Vec<Note>,
    /// Every operation is in exactly one.
    pub groups: Vec<OperationGroup>,
    /// The plan's own and the policy's together.
    protections: Protections,
    open_requests: Vec<Change>,
    parts: BTreeMap<OperationId, Parts>,
    /// The account with everything that the plan creates.
    names: Account,
    now: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Resumed {
    pub run: u32,
    /// What its earlier attempts were told to do.
    pub confirmation: Confirmation,
    /// Whether the last of them got to the end, where requests are handed over.
    pub ended: bool,
    /// The changes that those which ended in part have verified.
    verified: BTreeSet<ChangeId>,
}

/// The positions in the plan of one operation's changes and tasks.
#[derive(Clone, Debug, Default)]
struct Parts {
    changes: Vec<usize>,
    tasks: Vec<usize>,
}

/// One change as a person confirms it.
#[derive(Clone, Debug)]
pub struct Card {
    pub sentence: String,
    /// The API call.
    pub request: String,
    /// Why it cannot be undone.
    pub loss: Option<&'static str>,
    /// What goes stale.
    pub stops: Option<String>,
}

fn ensure_reviewable(plan: &Plan, account: &Account) -> Result<()> {
    if let Some(why) = Guards::blind(account) {
        return Err(Error::unfinished(why)
            .hint("Nothing was written. `fivekeep doctor` shows what this key can read."));
    }
    if plan.account != account.id {
        let message = format!(
            "this plan is for {} ({}), but this key belongs to {} ({})",
            plan.account_name, plan.account, account.name, account.id
        );
        return Err(Error::input(message).hint("Choose the right account with --profile."));
    }
    Ok(())
}

/// A second machine must not finish a run, nor repeat one that issues a secret.
fn ensure_not_begun_elsewhere(plan: &Plan, history: &History) -> Result<()> {
    let Some(run) = history.run_elsewhere_of(plan) else {
        return Ok(());
    };
    let issues_a_secret = plan
        .changes
        .iter()
        .any(|planned| planned.change.sink().is_some());
    if !run.is_interrupted() && !issues_a_secret {
        return Ok(());
    }
    let message = format!(
        "{} began this plan on another machine, as run {}",
        run.by, run.number
    );
    Err(Error::input(message).hint(
        "Nothing was written. Only that machine can resume it. \
     Make a new plan here, or undo the run.",
    ))
}

fn parts_of(plan: &Plan) -> BTreeMap<OperationId, Parts> {
    let mut parts: BTreeMap<OperationId, Parts> = BTreeMap::new();
    for (position, planned) in plan.changes.iter().enumerate() {
        for id in &planned.operations {
            parts.entry(*id).or_default().changes.push(position);
        }
    }
    for (position, task) in plan.tasks.iter().enumerate() {
        for id in &task.operations {
            parts.entry(*id).or_default().tasks.push(position);
        }
    }
    parts
}

fn notes_on(plan: &Plan, loaded: &Loaded) -> Vec<Note> {
    let mut notes = Vec::from_iter(removes_most(plan, &loaded.account));
    notes.extend(loaded.account.clock_lead.warning().map(Note::Caution));
    notes.extend(loaded.account.age_warning().map(Note::Caution));
    notes.extend(unmatched_break_glass(loaded));
    let unasked = loaded.inputs().directory_failure.clone();
    notes.extend(unasked.map(Note::DirectoryNotAsked));
    notes.extend(reversals(plan, loaded));
    notes
}

/// A note for each revocation that the plan knowingly reverses. An undo says so by itself.
fn reversals(plan: &Plan, loaded: &Loaded) -> Vec<Note> {
    let mut by_revocation: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (shift, revocation) in plan.reversals(loaded.facts()) {
        if plan.gives_back.contains(&revocation.id) && plan.undoes.is_none() {
            let gains = by_revocation.entry(revocation.to_string()).or_default();
            gains.push(format!("{} on {}", shift.name, shift.place_name));
        }
    }
    let note = |(revocation, gains)| Note::GivesBack { revocation, gains };
    by_revocation.into_iter().map(note).collect()
}

/// Of the pass's own proposals. Whoever names the leavers knows how many they are.
fn removes_most(plan: &Plan, account: &Account) -> Option<Note> {
    let proposed = plan.leavers.iter().filter(|leaver| {
        let planned = plan.operation(leaver.operation);
        planned.is_some_and(|planned| planned.step.is_some())
            && account.users.contains_key(&leaver.user.id)
    });
    let leavers = proposed.count();
    let users = account.users.len();
    (leavers * 2 > users).then_some(Note::RemovesMost { leavers, users })
}

fn unmatched_break_glass(loaded: &Loaded) -> Vec<Note> {
    let addresses = loaded
        .policy
        .break_glass
        .iter()
        .map(|address| address.trim());
    let unmatched =
        addresses.filter(|address| loaded.account.users_with_address(address).next().is_none());
    unmatched
        .map(|address| Note::UnmatchedBreakGlass(address.into()))
        .collect()
}

impl Review {
    pub fn new(mut plan: Plan, loaded: Loaded, now: Timestamp) -> Result<Self> {
        let account = &loaded.account;
        let history = loaded.history();
        ensure_reviewable(&plan, account)?;
        ensure_not_begun_elsewhere(&plan, history)?;
        history.link_undo(&mut plan);
        let run = history.run_of(&plan);
        let mut progress = run.map(|run| run.progress.clone()).unwrap_or_default();
        for intent in run.iter().flat_map(|run| run.in_doubt()) {
            if let Some(planned) = plan.change(intent.item)
                && verify::landed(intent, account, history, now).is_some()
            {
                progress.settle(planned, intent.change.existing(account));
            }
        }
        let mut review = Self {
            groups: Vec::new(),
            resumes: run.map(|run| Resumed {
                run: run.number,
                confirmation: run.confirmation.clone(),
                ended: run.ended,
                verified: run.verified_in_part.clone(),
            }),
            left_out: Vec::new(),
            notes: notes_on(&plan, &loaded),
            protections: Protections::of(&loaded.policy).and(&plan.protections),
            open_requests: history.open_requests_besides(&plan),
            parts: parts_of(&plan),
            names: progress.names(&plan, account),
            plan,
            loaded,
            progress,
            now,
        };
        review.groups = review.fold();
        Ok(review)
    }

    /// The same review with any protection, leaver or revocation that was recorded while it was
    /// open.
    fn tightened(&self, memory: Memory) -> Self {
        let mut loaded = self.loaded.clone();
        loaded.set_memory(memory);
        Self {
            protections: self.protections.and(&Protections::of(&loaded.policy)),
            open_requests: loaded.history().open_requests_besides(&self.plan),
            loaded,
            ..self.clone()
        }
    }

    fn guards(&self, minimum: AdminMinimum) -> Guards {
        Guards::new(&self.loaded.account, self.protections.clone(), minimum)
            .with_open_requests(self.open_requests.clone())
            .with_tenures(self.loaded.facts().tenures())
    }

    /// Whether an earlier part of the run has made a change and verified it.
    pub fn is_verified(&self, planned: &PlannedChange) -> bool {
        self.resumes
            .as_ref()
            .is_some_and(|resumed| resumed.verified.contains(&planned.id))
    }

    pub fn alarms(&self) -> impl Iterator<Item = &Note> {
        self.notes.iter().filter(|note| note.is_alarming())
    }

    fn rehearse(&self, chosen: &BTreeSet<OperationId>, minimum: AdminMinimum) -> Rehearsal {
        let facts = self.loaded.facts_at(self.now);
        let guards = self.guards(minimum);
        Rehearsal::of(&self.plan, chosen, &self.progress, facts, &guards)
    }

    /// Whether there is no point in applying it. An undo that finds everything taken back already
    /// still marks its run as undone.
    pub fn has_nothing_to_do(&self) -> bool {
        let marks_undone = self.plan.undoes.is_some() && self.left_out.is_empty();
        self.plan.is_empty() && self.plan.leavers.is_empty() && !marks_undone
    }

    pub fn changes_of(&self, id: OperationId) -> impl Iterator<Item = &PlannedChange> + Clone {
        let positions = self
            .parts
            .get(&id)
            .into_iter()
            .flat_map(|parts| &parts.changes);
        positions.filter_map(|position| self.plan.changes.get(*position))
    }

    /// With their positions among the plan's tasks.
    pub fn tasks_of(&self, id: OperationId) -> impl Iterator<Item = (usize, &Task)> {
        let positions = self
            .parts
            .get(&id)
            .into_iter()
            .flat_map(|parts| &parts.tasks);
        positions.filter_map(|position| Some((*position, self.plan.tasks.get(*position)?)))
    }

    /// Whether part of an operation is for the identity provider, or has to wait for it.
    pub fn is_waiting(&self, id: OperationId) -> bool {
        let mut waiting = self.plan.waiting_changes.iter();
        self.tasks_of(id).any(|(_, task)| task.request().is_some())
            || waiting.any(|change| change.operations.contains(&id))
    }

    /// The one write that an operation stands for, if that is all it is.
    pub fn sole_change(&self, planned: &PlannedOperation) -> Option<&PlannedChange> {
        let mut changes = self.changes_of(planned.id);
        let first = changes.next()?;
        // A write that several were folded into is not what any one of them says.
        let is_sole = changes.next().is_none() && planned.tied_to.is_empty();
        (is_sole && planned.operation.is_one_write()).then_some(first)
    }

    pub fn title(&self, planned: &PlannedOperation) -> String {
        match self.sole_change(planned) {
            Some(only) => self.sentence(&only.change),
            None => planned.title.clone(),
        }
    }

    pub fn is_irreversible(&self, id: OperationId) -> bool {
        self.changes_of(id)
            .any(|planned| planned.change.loss().is_some())
    }

    /// The account with everything that the plan creates, for putting things into words.
    pub fn names(&self) -> &Account {
        &self.names
    }

    pub fn sentence(&self, change: &Change) -> String {
        self.progress.ids.resolve(change).describe(&self.names)
    }

    pub fn name_to_type(&self, change: &Change) -> Option<String> {
        self.progress
            .ids
            .resolve(change)
            .name_to_type(&self.names, &self.loaded.policy)
    }

    pub fn card(&self, change: &Change) -> Card {
        let change = self.progress.ids.resolve(change);
        let mut request = Request::of(&change, &self.names.roles).to_string();
        // A stand-in id means nothing to a reader, so the request names what it stands for.
        for object in change
            .mentions()
            .iter()
            .filter(|object| self.is_yet_to_be_created(object))
        {
            let stand_in = Account::default().name_of(object);
            request = request.replace(
                &stand_in,
                &format!("{{id of {}}}", self.names.name_of(object)),
            );
        }
        Card {
            sentence: change.describe(&self.names),
            request,
            loss: change.loss(),
            stops: change.stops(&self.names),
        }
    }

    fn is_yet_to_be_created(&self, object: &Object) -> bool {
        self.names.contains(object) && !self.loaded.account.contains(object)
    }
}
