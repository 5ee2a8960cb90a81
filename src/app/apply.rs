//! Applying a plan: for each change, re-read, judge, journal, write, read back.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
    time::Duration,
};

use jiff::Timestamp;

use super::{Departure, Loaded, OpenTask, Review, Session, open_tasks, verify};
use crate::{
    account::{Account, Holder},
    error::{Error, Exit, Result},
    fivetran::{self, Client, Failure, Part, Request},
    plan::{
        Change, ChangeId, Guards, Hold, Plan, PlanProgress, PlannedChange, Sink, Task, Verdict,
    },
    store::{
        Confirmation, Intent, Observed, Outcome,
        credentials::{self, Credentials},
        journal::{Entry, Journal},
        keyring::Slot,
    },
    text,
};

/// How often one attempt sends a write that read-backs show not to have landed.
const SENDS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(250);

/// What was confirmed.
#[derive(Clone, Debug, Default)]
pub struct Order {
    pub changes: BTreeSet<ChangeId>,
    pub approver: Option<String>,
    pub ticket: Option<String>,
    /// The reason for going below the minimum of administrators.
    pub waiver: Option<String>,
}

/// A secret that has to be shown, because nothing else has it.
#[derive(Clone, Debug)]
pub struct NewSecret {
    pub key_name: String,
    pub credentials: Credentials,
    /// Why it did not reach the place that was chosen.
    pub trouble: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Update {
    Working(ChangeId),
    Finished(ChangeId, Outcome),
    Secret(NewSecret),
}

#[derive(Clone, Debug)]
pub struct Report {
    pub run: u32,
    /// Every change confirmed in this run. `None` is one that was not reached.
    pub outcomes: BTreeMap<ChangeId, Option<Outcome>>,
    /// Why the run stopped early, or could not be verified.
    pub stopped: Option<String>,
    /// Whether this attempt lost a secret.
    pub secret_lost: bool,
    pub differences: Vec<String>,
    pub departures: Vec<Departure>,
    pub tasks: Vec<OpenTask>,
    pub idp_request: Option<PathBuf>,
    pub loaded: Loaded,
}

impl Report {
    pub fn left(&self) -> usize {
        self.outcomes
            .values()
            .filter(|outcome| !outcome.as_ref().is_some_and(Outcome::is_settled))
            .count()
    }

    pub fn exit(&self) -> Exit {
        let still_in = self
            .departures
            .iter()
            .any(|departure| !departure.remaining.is_empty());
        match () {
            () if self.stopped.is_some() || self.secret_lost || self.left() > 0 || still_in => {
                Exit::Unfinished
            }
            () if !self.differences.is_empty() => Exit::Findings,
            () => Exit::Done,
        }
    }

    pub fn summary(&self) -> String {
        let (left, run) = (self.left(), self.run);
        let done = format!("{} done", text::count(self.outcomes.len() - left, "change"));
        match (&self.stopped, left, self.differences.len()) {
            (Some(why), ..) => format!("Run {run} stopped: {why}. {done}, {left} left."),
            (None, 0, 0) => {
                format!(
                    "Run {run}: {done}. Read back from Fivetran, access is exactly as the review showed."
                )
            }
            (None, _, 0) => format!("Run {run}: {done}, {left} not made."),
            (None, _, n) => format!(
                "Run {run}: {done}, {left} not made. Reading back found {} from the review.",
                text::count(n, "difference")
            ),
        }
    }
}

/// The reads that a change rests on. Guards need more for the few changes that concern them.
fn grounds(plan: &Plan, progress: &PlanProgress, item: &PlannedChange) -> BTreeSet<Part> {
    let needs = item
        .needs
        .iter()
        .filter_map(|id| plan.item(*id))
        .map(|need| progress.ids.resolve(&need.change));
    let replacements = needs
        .filter(|need| matches!(need, Change::Role { .. }))
        .map(|need| Part::showing(&need));
    let premises = item
        .premises
        .iter()
        .flat_map(|premise| Part::behind(premise, &progress.ids));
    Part::under(&progress.ids.resolve(&item.change))
        .into_iter()
        .chain(replacements)
        .chain(premises)
        .collect()
}

impl Review {
    /// About how many requests these changes take, with their checks and read-backs.
    pub fn requests(&self, changes: impl Iterator<Item = ChangeId>) -> u64 {
        let account = &self.loaded.account;
        let head_count = 2 + account
            .teams
            .keys()
            .filter(|team| account.is_admin_team(team))
            .count();
        let items: Vec<_> = changes.filter_map(|id| self.plan.item(id)).collect();
        let each = items.iter().map(|item| {
            grounds(&self.plan, &self.progress, item).len()
                + 2
                + head_count * usize::from(item.change.may_remove_admin(account))
        });
        let earlier = self
            .progress
            .settled
            .iter()
            .filter_map(|id| self.plan.item(*id));
        let changes: Vec<_> = items
            .iter()
            .copied()
            .chain(earlier)
            .map(|item| item.change.clone())
            .collect();
        (each.sum::<usize>() + verify::parts(&changes, self.plan.leavers.iter(), account).len())
            as u64
    }
}

impl Session {
    /// An error means that nothing more was written. What happened to each change is in the report.
    pub async fn apply(
        &self,
        review: &Review,
        order: Order,
        tell: impl Fn(Update) + Sync,
    ) -> Result<Report> {
        self.ensure_writable()?;
        let (plan, before) = (&review.plan, &review.loaded.account);
        let mut journal = Journal::open(&self.home, &plan.account, before.caller_name())?;
        let rehearsal = review.rehearse(&order.changes, order.waiver.is_some());
        let mut client = self.client()?.clone();
        let needed = review.requests(
            order
                .changes
                .iter()
                .copied()
                .filter(|id| rehearsal.is_ready(*id)),
        );
        if let Some(quota) = client.quota().filter(|quota| quota.spare() < needed) {
            let message = format!(
                "this takes about {needed} requests, and only {} can be spared of the {} left this hour",
                quota.spare(),
                quota.remaining
            );
            return Err(Error::unfinished(message).hint(
                "Nothing was written. Apply fewer changes at a time, or try again within the hour.",
            ));
        }
        client.keeps_reserve = false;

        // The policy may have gained a protection while the review was open.
        let policy = self.policy_file.read()?;
        let guards = plan.guards(
            crate::checks::Facts {
                policy: &policy,
                ..review.loaded.facts()
            },
            order.waiver.is_some(),
        );
        let run = journal.begin(plan)?;
        let unfinished = journal
            .run(run)
            .map(|run| !run.ended || !run.left().is_empty())?;
        let Order {
            changes,
            approver,
            ticket,
            waiver,
        } = order;
        journal.append(
            run,
            Entry::Confirmed(Confirmation {
                changes: changes.clone(),
                approver,
                ticket,
                waiver,
                policy: review.policy_name.clone(),
            }),
        )?;

        let progress = journal.run(run)?.progress.clone();
        // What an earlier attempt made is verified along with the rest.
        let earlier = plan
            .changes
            .iter()
            .filter(|item| unfinished && progress.settled.contains(&item.id));
        let made = earlier
            .map(|item| progress.ids.resolve(&item.change))
            .collect();
        let mut runner = Runner {
            client,
            journal,
            run,
            review,
            guards,
            progress,
            account: (**before).clone(),
            made,
            secret_lost: false,
            tell: &tell,
        };
        let holds = rehearsal
            .holds()
            .map(|(id, hold)| (id, hold.clone()))
            .collect();
        let (differences, stopped) = match runner.walk(&changes, &holds).await {
            Ok(differences) => (differences, None),
            Err(Halt::Api(failure)) => (Vec::new(), Some(failure.to_string())),
            Err(Halt::Local(error)) => {
                return Err(error.hint(
                    "Nothing is sent that cannot be journalled. Apply the plan again to continue.",
                ));
            }
        };

        let Runner {
            mut journal,
            account,
            secret_lost,
            ..
        } = runner;
        self.remember(&account);
        let loaded = Loaded {
            account: Arc::new(account),
            ..review.loaded.clone()
        };
        let (departures, idp_request) = self.follow_up_run(&mut journal, run, &loaded)?;
        let state = journal.run(run)?;
        let outcomes = state
            .confirmation
            .changes
            .iter()
            .filter(|id| changes.contains(id) || state.progress.settled.contains(id))
            .map(|id| (*id, state.outcome(*id).cloned()))
            .collect();
        let tasks = open_tasks(std::slice::from_ref(state));
        Ok(Report {
            run,
            outcomes,
            stopped,
            secret_lost,
            differences,
            departures,
            tasks,
            idp_request,
            loaded,
        })
    }
}

/// Why a run cannot go on.
enum Halt {
    Api(Failure),
    Local(Error),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Api(failure)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

struct Runner<'a> {
    client: Client,
    journal: Journal,
    run: u32,
    review: &'a Review,
    guards: Guards,
    progress: PlanProgress,
    /// Kept current by every read.
    account: Account,
    /// The changes settled in this attempt, with real ids.
    made: Vec<Change>,
    secret_lost: bool,
    tell: &'a (dyn Fn(Update) + Sync),
}

impl Runner<'_> {
    /// Goes through the plan, then verifies it and gives the differences.
    async fn walk(
        &mut self,
        chosen: &BTreeSet<ChangeId>,
        holds: &BTreeMap<ChangeId, Hold>,
    ) -> Result<Vec<String>, Halt> {
        let plan = &self.review.plan;
        let unconfirmed = self.settle_doubts().await?;
        for item in plan
            .changes
            .iter()
            .filter(|item| chosen.contains(&item.id) && !unconfirmed.contains(&item.id))
        {
            if self.progress.settled.contains(&item.id) {
                continue;
            }
            if self.client.stop.is_cancelled() {
                return Err(Failure::Stopped.into());
            }
            (self.tell)(Update::Working(item.id));
            // What the review held back was not in the diff that it showed, so it stays held whatever happens now.
            match holds.get(&item.id) {
                Some(hold) => self.record(item, Outcome::Held(hold.to_string()))?,
                None => self.attempt(item).await?,
            }
        }
        let parts = verify::parts(
            &self.made,
            self.journal.run(self.run)?.leavers(),
            &self.account,
        );
        self.refresh(parts).await?;
        let differences = verify::differences(
            &self.review.loaded.account,
            &self.made,
            &self.account,
            Timestamp::now(),
        );
        self.journal.append(
            self.run,
            Entry::Ended {
                differences: differences.clone(),
            },
        )?;
        Ok(differences)
    }

    async fn refresh(&mut self, parts: impl IntoIterator<Item = Part>) -> Result<(), Failure> {
        fivetran::refresh(&self.client, &mut self.account, parts).await
    }

    /// Finds out what became of the writes that an earlier attempt sent and never heard of again. Gives those that
    /// must not be sent again although they do not show.
    async fn settle_doubts(&mut self) -> Result<BTreeSet<ChangeId>, Halt> {
        let run = self.journal.run(self.run)?;
        let doubts: Vec<_> = run
            .in_doubt()
            .map(|intent| {
                (
                    intent.clone(),
                    run.outcome(intent.item) == Some(&Outcome::Unconfirmed),
                )
            })
            .collect();
        let mut unconfirmed = BTreeSet::new();
        for (intent, accepted) in doubts {
            let Some(item) = self.review.plan.item(intent.item) else {
                continue;
            };
            self.refresh([Part::showing(&intent.change)]).await?;
            match verify::landed(&intent, &self.account, Timestamp::now()) {
                Some(outcome) => self.record(item, outcome)?,
                None if accepted && intent.change.creates().is_some() => {
                    unconfirmed.insert(item.id);
                }
                None => self.record(
                    item,
                    Outcome::Failed("an earlier attempt did not reach Fivetran".into()),
                )?,
            }
        }
        Ok(unconfirmed)
    }

    async fn judge(&mut self, item: &PlannedChange) -> Result<Verdict, Failure> {
        let plan = &self.review.plan;
        if let Some(need) = item.needs.difference(&self.progress.settled).next() {
            return Ok(Verdict::Held(Hold::Needs(*need)));
        }
        self.refresh(grounds(plan, &self.progress, item)).await?;
        let change = self.progress.ids.resolve(&item.change);
        if let (
            Change::Role {
                holder: Holder::Team(team),
                ..
            },
            true,
        ) = (&change, item.premises.is_empty())
        {
            // Only an edited plan lacks this premise, and the guards need it all the same.
            self.refresh([Part::Members(team.clone())]).await?;
        }
        if change.may_remove_admin(&self.account) {
            self.refresh([Part::Users, Part::Teams]).await?;
            let teams: Vec<_> = self
                .account
                .teams
                .keys()
                .filter(|team| self.account.is_admin_team(team))
                .cloned()
                .map(Part::Members)
                .collect();
            self.refresh(teams).await?;
        }
        Ok(self
            .progress
            .judge(plan, item, &self.account, &self.guards, Timestamp::now()))
    }

    async fn attempt(&mut self, item: &PlannedChange) -> Result<(), Halt> {
        let mut earlier: Option<Intent> = None;
        for send in 1..=SENDS {
            let verdict = match self.judge(item).await {
                Err(failure) if failure.is_general() => return Err(failure.into()),
                Err(failure) => {
                    return Ok(self.record(
                        item,
                        Outcome::Failed(format!("what it rests on could not be read: {failure}")),
                    )?);
                }
                Ok(verdict) => verdict,
            };
            // The last send may have landed after its read-back.
            if let Some(outcome) =
                earlier.and_then(|intent| verify::landed(&intent, &self.account, Timestamp::now()))
            {
                return Ok(self.record(item, outcome)?);
            }
            match verdict {
                Verdict::AlreadySo => return Ok(self.record(item, Outcome::AlreadySo)?),
                Verdict::Held(hold) => {
                    return Ok(self.record(item, Outcome::Held(hold.to_string()))?);
                }
                Verdict::Ready if self.client.stop.is_cancelled() => {
                    return Err(Failure::Stopped.into());
                }
                Verdict::Ready => {}
            }

            let change = self.progress.ids.resolve(&item.change);
            let request = Request::of(&change, &self.account.roles);
            let (summary, before) = (
                self.review.sentence(item),
                Observed::of(&change, &self.account),
            );
            let intent = Intent {
                item: item.id,
                summary,
                why: item.why.clone(),
                change,
                request: request.to_string(),
                before,
            };
            self.journal
                .append(self.run, Entry::Intent(Box::new(intent.clone())))?;
            let failure = match self.client.write(&request).await {
                Ok(receipt) => return self.confirm(item, &intent, receipt.secret).await,
                Err(failure) => failure,
            };
            if !failure.leaves_doubt() {
                return self.refused(item, &intent, failure).await;
            }

            tokio::time::sleep(PAUSE * send).await;
            self.refresh([Part::showing(&intent.change)]).await?;
            if let Some(outcome) = verify::landed(&intent, &self.account, Timestamp::now()) {
                return Ok(self.record(item, outcome)?);
            }
            // Unless Fivetran itself said that it failed, a request may still be at work, and these must never happen twice.
            let unrepeatable = failure.status() != Some(500)
                && (intent.change.creates().is_some() || intent.change.sink().is_some());
            if unrepeatable || send == SENDS {
                return Ok(self.record(
                    item,
                    Outcome::InDoubt(format!("{failure}; reading back does not show it")),
                )?);
            }
            earlier = Some(intent);
        }
        Ok(())
    }

    /// Fivetran said no. A 409 or a 404 may only mean that a colleague got there first.
    async fn refused(
        &mut self,
        item: &PlannedChange,
        intent: &Intent,
        failure: Failure,
    ) -> Result<(), Halt> {
        let raced = matches!(failure.status(), Some(404 | 409))
            && intent.change.sink().is_none()
            && self.refresh([Part::showing(&intent.change)]).await.is_ok();
        let already = raced && verify::landed(intent, &self.account, Timestamp::now()).is_some();
        self.record(
            item,
            if already {
                Outcome::AlreadySo
            } else {
                Outcome::Failed(failure.to_string())
            },
        )?;
        if failure.is_general() {
            Err(failure.into())
        } else {
            Ok(())
        }
    }

    /// Fivetran said yes. That counts once it has been read back.
    async fn confirm(
        &mut self,
        item: &PlannedChange,
        intent: &Intent,
        secret: Option<Credentials>,
    ) -> Result<(), Halt> {
        let delivered = secret.is_some();
        if let Some((sink, credentials)) = intent.change.sink().zip(secret) {
            self.deliver(&intent.change, sink, credentials).await;
        }
        for read in 0..SENDS {
            tokio::time::sleep(PAUSE * read).await;
            self.refresh([Part::showing(&intent.change)]).await?;
            // A new secret is itself the proof of a rotation.
            let rotated =
                matches!(intent.change, Change::RotateKey { .. }).then_some(Outcome::SecretLost);
            if let Some(outcome) =
                verify::landed(intent, &self.account, Timestamp::now()).or(rotated)
            {
                return Ok(self.record(item, if delivered { Outcome::Made } else { outcome })?);
            }
        }
        Ok(self.record(item, Outcome::Unconfirmed)?)
    }

    fn key_name(&self, change: &Change) -> String {
        if let Change::CreateKey { name, .. } = change {
            name.clone()
        } else {
            self.account.name_of(&change.subject())
        }
    }

    async fn deliver(&self, change: &Change, sink: &Sink, credentials: Credentials) {
        let key_name = self.key_name(change);
        let trouble = match sink {
            Sink::Show => None,
            Sink::Keyring => Slot::system_key(&self.account.id, &key_name)
                .write(&credentials.pair())
                .err(),
            Sink::Command(line) => credentials::pipe(line, &credentials).await.err(),
        };
        if *sink == Sink::Show || trouble.is_some() {
            (self.tell)(Update::Secret(NewSecret {
                key_name,
                credentials,
                trouble: trouble.map(|error| error.message),
            }));
        }
    }

    fn record(&mut self, item: &PlannedChange, outcome: Outcome) -> Result<()> {
        let created = item
            .change
            .existing(&self.account)
            .filter(|_| outcome.is_settled());
        if outcome.is_settled() {
            self.progress.settle(item, created.clone());
        }
        let change = self.progress.ids.resolve(&item.change);
        if outcome == Outcome::SecretLost {
            self.secret_lost = true;
            let what = format!(
                "Rotate the key {} again: its new secret was lost with Fivetran's reply",
                self.key_name(&change)
            );
            self.journal.append(
                self.run,
                Entry::TaskAdded(Task::new(
                    what,
                    "The new secret is gone, and if the request never took effect the old one still works. Rotate it on the Keys tab, or with `fivekeep key rotate`.",
                )),
            )?;
        }
        let after = Box::new(Observed::of(&change, &self.account));
        self.journal.append(
            self.run,
            Entry::Outcome {
                item: item.id,
                outcome: outcome.clone(),
                created,
                after,
            },
        )?;
        self.made.extend(outcome.is_settled().then_some(change));
        (self.tell)(Update::Finished(item.id, outcome));
        Ok(())
    }
}
