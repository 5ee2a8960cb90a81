//! What outlasts a run: manual tasks, and offboardings that are not yet verified.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use jiff::Timestamp;

use super::documents::texts;
use super::exposures::{is_still_leaving, still_exposed};
use super::{Loaded, Session, verify};
use crate::access_review::Phase;
use crate::account::{Account, Need, Object};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::fivetran::{
    Part, {self},
};
use crate::folder::RecordKind;
use crate::plan::{Exposure, Proof, Protections, Remaining, Task, remaining_access};
use crate::policy::Day;
use crate::store::journal::{History, Journal, JournalEntry};
use crate::store::{Observed, Run};
use crate::{files, text};

#[derive(Clone, Debug)]
pub struct OpenTask {
    /// `RUN.NUMBER`.
    pub id: String,
    pub since: Timestamp,
    pub task: Task,
}

/// Where one offboarding stands.
#[derive(Clone, Debug)]
pub struct Departure {
    pub email: String,
    pub remaining: Remaining,
    pub record: PathBuf,
}

impl Departure {
    pub fn status(&self) -> String {
        let email = &self.email;
        match (&self.remaining.held[..], &self.remaining.doubt) {
            ([], None) => format!("{email} has no access, verified by reading back"),
            ([], Some(why)) => format!("{email} may still have access: {why}"),
            _ => format!(
                "{email} still has access: {}",
                self.remaining.lines().join("; ")
            ),
        }
    }
}

/// What following up one run comes to.
pub(super) struct FollowUp {
    pub departures: Vec<Departure>,
    pub idp_request: Option<PathBuf>,
    /// Why a document could not be written into the account's folder.
    pub unsaved: Option<Error>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    RunEnded,
    Later,
}

/// A file's name has at most 255 bytes, and an address may have 254. The record's numbers already
/// make its name unique.
fn in_file_name(address: &str) -> String {
    let mut slug = text::slug(address);
    slug.truncate(slug.floor_char_boundary(180));
    slug
}

/// Each open task once, however many runs ask for it.
pub fn open_tasks(runs: &[Run]) -> Vec<OpenTask> {
    let mut kinds = BTreeSet::new();
    let mut tasks = Vec::new();
    for run in runs {
        for (position, task) in run.open_tasks() {
            if kinds.insert(&task.kind) {
                let id = format!("{}.{}", run.number, position + 1);
                tasks.push(OpenTask {
                    id,
                    since: run.began_at,
                    task: task.clone(),
                });
            }
        }
    }
    tasks
}

fn has_loose_ends(run: &Run) -> bool {
    let unverified = run
        .leavers()
        .any(|leaver| !run.verified.contains_key(&leaver.user.id));
    run.undone_by.is_none() && (unverified || run.open_tasks().next().is_some())
}

/// A removal that was cut off after it landed must not leave its record wrong and its tasks
/// unlisted.
fn landed_removals(run: &Run, history: &History, account: &Account) -> Vec<JournalEntry> {
    let leavers = run
        .leavers()
        .map(|leaver| Object::User(leaver.user.id.clone()))
        .collect_vec();
    let mut entries = Vec::new();
    for intent in run
        .in_doubt()
        .filter(|intent| run.is_own && leavers.contains(&intent.change.subject()))
    {
        if let Some(outcome) = verify::landed(intent, account, history, Timestamp::now()) {
            let after = Box::new(Observed::of(&intent.change, account));
            entries.push(JournalEntry::Outcome {
                item: intent.item,
                outcome,
                created: None,
                after,
            });
        }
    }
    entries
}

/// The tasks that the account shows done, and the leavers whom it shows gone.
fn proofs(run: &Run, facts: Facts, protections: &Protections) -> Vec<JournalEntry> {
    let mut entries = Vec::new();
    for (position, task) in run.open_tasks() {
        if task.is_proven(facts) {
            entries.push(JournalEntry::TaskClosed {
                task: position,
                grounds: "read back from Fivetran".into(),
            });
        }
    }
    for leaver in run
        .leavers()
        .filter(|leaver| !run.verified.contains_key(&leaver.user.id))
    {
        if remaining_access(facts, leaver, protections).is_nothing() {
            entries.push(JournalEntry::Verified(leaver.user.id.clone()));
        }
    }
    entries
}

impl Session {
    /// Closes the run's tasks that `loaded` shows done, verifies its leavers, and writes its
    /// documents.
    pub(super) fn follow_up_run(
        &self,
        journal: &mut Journal,
        number: u32,
        loaded: &Loaded,
        occasion: Occasion,
    ) -> Result<FollowUp> {
        let account = &loaded.account;
        let protections =
            Protections::of(&loaded.policy).and(&journal.run(number)?.plan.protections);
        for entry in landed_removals(journal.run(number)?, &journal.history, account) {
            journal.append(number, entry)?;
        }
        let proofs = proofs(journal.run(number)?, loaded.facts(), &protections);
        let is_news = occasion == Occasion::RunEnded || !proofs.is_empty();
        for entry in proofs {
            journal.append(number, entry)?;
        }

        let run = journal.run(number)?;
        let folder = self.home.account(&account.id).join("records");
        let mut follow_up = FollowUp {
            departures: Vec::new(),
            idp_request: None,
            unsaved: None,
        };
        for leaver in run.leavers() {
            let email = leaver.user.email.clone();
            let remaining = remaining_access(loaded.facts(), leaver, &protections);
            let count = follow_up.departures.len() + 1;
            let name = format!("offboarding-{count}-{}.md", in_file_name(&email));
            let document = texts::offboarding(run, leaver, &remaining, Timestamp::now())?;
            // This machine's copy is always the latest. The folder gains one whenever there is
            // news.
            let record = folder.join(format!("run-{number}-{name}"));
            files::write(&record, &document)?;
            if is_news
                && let Err(error) = loaded
                    .folder
                    .add_record(RecordKind::Documents, &name, document)
            {
                follow_up.unsaved = Some(error);
            }
            follow_up.departures.push(Departure {
                email,
                remaining,
                record,
            });
        }
        if protections.scim
            && let Some(request) = texts::idp_request(run)?
        {
            let path = folder.join(format!("run-{number}-identity-provider.md"));
            files::write(&path, request)?;
            follow_up.idp_request = Some(path);
        }
        Ok(follow_up)
    }

    /// The documents about a run, each after its title: the pass's report first.
    pub fn records_of(&self, loaded: &Loaded, run: &Run) -> Result<Vec<(String, String)>> {
        let is_named = |path: &Path, is_meant: &dyn Fn(&str) -> bool| {
            is_meant(&path.file_name().unwrap_or_default().to_string_lossy())
        };
        let mut shared = loaded.folder.records(RecordKind::Documents)?;
        // This machine has the latest copy of the rest.
        shared.retain(|path| !run.is_own || is_named(path, &|name| name.ends_with("-pass.md")));
        let mut own = files::list(&self.home.account(&loaded.account.id).join("records"))?;
        own.retain(|path| {
            is_named(path, &|name| {
                name.starts_with(&format!("run-{}-", run.number))
            })
        });
        let mut documents = Vec::new();
        for path in shared.iter().rev() {
            documents.extend(files::read(path)?.filter(|text| text.contains(&run.id.to_string())));
        }
        for path in &own {
            documents.extend(files::read(path)?);
        }
        let title = |text: &str| {
            text.lines()
                .next()
                .unwrap_or_default()
                .trim_start_matches("# ")
                .to_owned()
        };
        let titled = documents.into_iter().map(|text| (title(&text), text));
        Ok(titled.unique_by(|(title, _)| title.clone()).collect())
    }

    /// Follows up every run with loose ends against a fresh read.
    pub async fn follow_up(&self, loaded: &mut Loaded) -> Result<Vec<Departure>> {
        let is_due = loaded.history().runs.iter().any(has_loose_ends);
        if !is_due || self.options.offline || !loaded.account.is_complete() {
            return Ok(Vec::new());
        }
        let (journal, loose) = self.open_loose_ends(loaded).await?;
        self.follow_up_runs(journal, &loose, loaded)
    }

    /// Reads what the latest access review has revoked, and records what is gone.
    pub async fn verify_removals(&self, loaded: &mut Loaded) -> Result<()> {
        let reviews = self.access_reviews(&loaded.account.id)?;
        let Some(review) = reviews
            .read()?
            .pop()
            .filter(|review| review.phase() == Phase::AwaitingRemovals)
        else {
            return Ok(());
        };
        if self.options.offline || !loaded.account.is_complete() {
            return Ok(());
        }
        let needs = review.needs_for_proof(&loaded.account);
        self.deepen(loaded, &needs).await?;
        if let Ok(proven) = loaded.facts().proven()
            && reviews.record_removals(&review, proven)?
        {
            self.recall_into(loaded)?;
        }
        Ok(())
    }

    /// Closes a task on the caller's word, and then follows up as `follow_up` does.
    pub async fn close_task(
        &self,
        loaded: &mut Loaded,
        id: &str,
        note: &str,
    ) -> Result<Vec<Departure>> {
        let (mut journal, loose) = self.open_loose_ends(loaded).await?;
        if let Some(Exposure { lake, secret, .. }) = close(&mut journal, id, note, loaded.facts())?
        {
            self.date_regeneration(loaded, &lake, secret, Day(text::day(Timestamp::now())))?;
        }
        self.follow_up_runs(journal, &loose, loaded)
    }

    /// Reads their leavers in full. Gives the journal, and the numbers of the runs with loose ends.
    async fn open_loose_ends(&self, loaded: &mut Loaded) -> Result<(Journal, Vec<u32>)> {
        self.client()?;
        self.folder_to_write(&loaded.account.id)?;
        let history = loaded.history().clone();
        let loose = history
            .runs
            .iter()
            .filter(|run| has_loose_ends(run))
            .collect_vec();
        let leavers = loose.iter().flat_map(|run| run.leavers());
        let needs = leavers.map(|leaver| Need::Person(leaver.user.id.clone()));
        self.deepen(loaded, &needs.collect()).await?;
        let unverified = loose.iter().flat_map(|run| {
            let ids = run.leavers().map(|leaver| &leaver.user.id);
            ids.filter(|id| !run.verified.contains_key(id))
        });
        let unlisted = Part::unlisted(unverified, &loaded.account);
        if !unlisted.is_empty() {
            fivetran::refresh(self.client()?, Arc::make_mut(&mut loaded.account), unlisted).await?;
        }
        let journal = self.open_journal(&loaded.account)?;
        Ok((journal, loose.iter().map(|run| run.number).collect()))
    }

    fn follow_up_runs(
        &self,
        mut journal: Journal,
        runs: &[u32],
        loaded: &mut Loaded,
    ) -> Result<Vec<Departure>> {
        let mut departures = Vec::new();
        for run in runs {
            let follow_up = self.follow_up_run(&mut journal, *run, loaded, Occasion::Later)?;
            departures.extend(follow_up.departures);
        }
        journal.write_records(&loaded.folder)?;
        self.recall_into(loaded)?;
        Ok(departures)
    }
}

/// Closes the task in every run that asks for it. Gives the lake secret that it was about, if any.
fn close(journal: &mut Journal, id: &str, note: &str, facts: Facts) -> Result<Option<Exposure>> {
    let account = facts.account;
    let runs = &journal.history.runs;
    let named = id.trim().rsplit_once('.').and_then(|(run, number)| {
        let mut open = journal.history.find_named(run).ok()?.open_tasks();
        open.find(|(position, _)| number.parse() == Ok(position + 1))
    });
    let Some(task) = named.map(|(_, task)| task.clone()) else {
        return Err(Error::input(format!("there is no open task {id}"))
            .hint("`fivekeep tasks` lists them."));
    };
    if task.is_proven(facts) {
        return Ok(None);
    }
    if task.proof != Proof::Word {
        let message =
            format!("task {id} closes by itself once Fivetran shows it done, and it does not yet");
        return Err(Error::input(message).hint(task.how));
    }
    if let Some(people) = too_early(&task, runs, account) {
        let message =
            format!("task {id} cannot be closed yet: {people} can still obtain the new secret");
        return Err(Error::input(message).hint("Regenerate it once that access is removed."));
    }

    let mut grounds = format!("on the word of {}", account.caller_name());
    if !note.is_empty() {
        grounds += &format!(" ({note})");
    }
    let mut closings = Vec::new();
    for run in runs {
        for (position, same) in run.open_tasks().filter(|(_, open)| open.kind == task.kind) {
            if too_early(same, runs, account).is_none() {
                closings.push((
                    run.number,
                    JournalEntry::TaskClosed {
                        task: position,
                        grounds: grounds.clone(),
                    },
                ));
            }
        }
    }
    for (run, entry) in closings {
        journal.append(run, entry)?;
    }
    Ok(task.exposure)
}

/// For a task about a lake's secret: the people who could copy a new one too. Someone whose
/// removal was skipped keeps their access for good, and does not hold up the others' task.
fn too_early(task: &Task, runs: &[Run], account: &Account) -> Option<String> {
    let exposure = task.exposure.as_ref()?;
    let exposed = still_exposed(account, runs, exposure).collect_vec();
    let nobody_lost_it = exposed.len() == exposure.people.len();
    let someone_is_leaving = exposed
        .iter()
        .any(|address| is_still_leaving(runs, address));
    (nobody_lost_it || someone_is_leaving).then(|| text::list(exposed))
}
