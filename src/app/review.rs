//! A plan held against the account as it is now, ready to be shown and confirmed.

use crate::plan::{Hold, Proof, Protections};
use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{Loaded, Session, verify};
use crate::{
    account::{Account, UserId},
    checks::Facts,
    error::{Error, Result},
    fivetran::Request,
    plan::{ChangeId, Draft, Guards, Plan, PlanProgress, PlannedChange, Rehearsal},
    store::journal::History,
};

#[derive(Clone, Debug)]
pub struct Review {
    pub plan: Plan,
    pub loaded: Loaded,
    /// The policy file in force, in words.
    pub policy_name: String,
    /// How far earlier attempts got.
    pub progress: PlanProgress,
    /// The run that applying would continue.
    pub resumes: Option<u32>,
    /// Proposals left out because the account has moved on: their positions in the draft, and why.
    pub outdated: Vec<(usize, String)>,
    /// Anything else to know before confirming.
    pub notes: Vec<String>,
    names: Account,
    now: Timestamp,
}

/// One change as a person confirms it.
#[derive(Clone, Debug)]
pub struct Card {
    pub sentence: String,
    pub request: String,
    /// Why it cannot be undone.
    pub loss: Option<&'static str>,
    pub stops: Option<String>,
    pub name_to_type: Option<String>,
}

impl Review {
    pub fn new(
        plan: Plan,
        loaded: Loaded,
        history: &History,
        policy_name: String,
        now: Timestamp,
    ) -> Result<Self> {
        let account = &loaded.account;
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
        let run = history.run_of(&plan);
        let mut progress = run.map(|run| run.progress.clone()).unwrap_or_default();
        for intent in run.iter().flat_map(|run| run.in_doubt()) {
            if let Some(item) = plan
                .item(intent.item)
                .filter(|_| verify::landed(intent, account, now).is_some())
            {
                progress.settle(item, intent.change.existing(account));
            }
        }
        let (names, resumes) = (progress.names(&plan, account), run.map(|run| run.number));
        Ok(Self {
            plan,
            loaded,
            policy_name,
            progress,
            resumes,
            outdated: Vec::new(),
            notes: Vec::new(),
            names,
            now,
        })
    }

    /// The changes that no earlier attempt has made.
    pub fn pending(&self) -> impl Iterator<Item = &PlannedChange> {
        self.plan
            .changes
            .iter()
            .filter(|item| !self.progress.settled.contains(&item.id))
    }

    pub fn rehearse(&self, chosen: &BTreeSet<ChangeId>, waived: bool) -> Rehearsal {
        self.progress
            .rehearse(&self.plan, chosen, self.loaded.facts_at(self.now), waived)
    }

    /// What the guards would say to the identity provider's part of the plan, which they cannot hold back.
    pub fn objection_to_request(&self, waived: bool) -> Option<Hold> {
        let asked = self
            .plan
            .tasks
            .iter()
            .filter(|task| task.for_idp)
            .filter_map(|task| {
                if let Proof::Changes(changes) = &task.proof {
                    changes.last()
                } else {
                    None
                }
            });
        let mut asked = asked.peekable();
        asked.peek()?;
        let mut account = self.names.clone();
        let guards = Guards::new(
            &account,
            Protections {
                scim: false,
                ..Protections::of(&self.loaded.policy)
            },
            waived,
        );
        asked.find_map(|change| {
            let hold = guards
                .refuse(change, &account, self.now)
                .filter(|hold| matches!(hold, Hold::TooFewAdmins(_)));
            change.project(&mut account, self.now);
            hold
        })
    }

    pub fn sentence(&self, item: &PlannedChange) -> String {
        self.progress
            .ids
            .resolve(&item.change)
            .describe(&self.names)
    }

    pub fn name_to_type(&self, item: &PlannedChange) -> Option<String> {
        self.progress
            .ids
            .resolve(&item.change)
            .name_to_type(&self.names, &self.loaded.policy)
    }

    pub fn card(&self, item: &PlannedChange) -> Card {
        let change = self.progress.ids.resolve(&item.change);
        // A stand-in id means nothing to a reader, so the request names what it stands for.
        let stand_ins = change
            .mentions()
            .into_iter()
            .filter(|object| !self.loaded.account.contains(object) && self.names.contains(object));
        let request = stand_ins.fold(
            Request::of(&change, &self.names.roles).to_string(),
            |request, object| {
                request.replace(
                    &Account::default().name_of(&object),
                    &format!("{{id of {}}}", self.names.name_of(&object)),
                )
            },
        );
        Card {
            sentence: change.describe(&self.names),
            request,
            loss: change.loss(),
            stops: change.stops(&self.names),
            name_to_type: self.name_to_type(item),
        }
    }
}

impl Session {
    fn review_of(&self, plan: Plan, loaded: Loaded) -> Result<Review> {
        let history = self.history(&loaded.account.id)?;
        Review::new(
            plan,
            loaded,
            &history,
            self.policy_file.describe(),
            Timestamp::now(),
        )
    }

    /// Reviews a plan that was made earlier.
    pub async fn review(&self, plan: Plan) -> Result<Review> {
        let loaded = self.read(plan.users(), |_| {}).await?;
        self.review_of(plan, loaded)
    }

    /// Makes a plan from a fresh read. If it changes someone whose grants were only presumed, they are read, and
    /// the planner is asked again.
    pub async fn propose(
        &self,
        title: &str,
        focus: BTreeSet<UserId>,
        planner: impl Fn(Facts) -> Result<(Draft, Vec<String>)>,
    ) -> Result<Review> {
        let mut loaded = self.read(focus, |_| {}).await?;
        if let Some(why) = loaded.account.why_partial() {
            return Err(
                Error::unfinished(format!("cannot plan on half an account: {why}"))
                    .hint("`fivekeep doctor` shows what this key can read."),
            );
        }
        loop {
            let (draft, notes) = planner(loaded.facts())?;
            let (plan, outdated) = draft.compile(loaded.facts(), title);
            if !self.deepen(&mut loaded, &plan.users()).await? {
                return Ok(Review {
                    outdated,
                    notes,
                    ..self.review_of(plan, loaded)?
                });
            }
        }
    }
}
