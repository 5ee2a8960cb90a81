//! A review in progress: which changes are confirmed or skipped, and then how each one went.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use crate::{
    app::{Order, Report, Review},
    plan::{ChangeId, Hold, Rehearsal, Verdict},
    store::Outcome,
};

pub enum Phase {
    Deciding,
    Applying(Option<ChangeId>),
    Done(Box<Report>),
}

/// Where one change stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Stand {
    Undecided,
    Confirmed,
    Skipped,
    /// It needs a change that was skipped.
    Dropped,
    Held(Hold),
    AlreadySo,
    /// An earlier attempt made it.
    Earlier,
    Working,
    Finished(Outcome),
}

pub struct Reviewing {
    pub review: Arc<Review>,
    /// It is of the staged proposals, rather than an undo or a resumed run.
    pub of_draft: bool,
    /// Some of it comes from the hardening pass.
    pub of_pass: bool,
    pub phase: Phase,
    pub signing: Order,
    pub outcomes: BTreeMap<ChangeId, Outcome>,
    /// Of everything that is not skipped.
    pub rehearsal: Rehearsal,
    confirmed: BTreeSet<ChangeId>,
    skipped: BTreeSet<ChangeId>,
}

impl Reviewing {
    pub fn new(review: Review, of_draft: bool, of_pass: bool) -> Self {
        let rehearsal = review.rehearse(&review.plan.ids(), false);
        let (signing, outcomes, confirmed, skipped) = Default::default();
        Self {
            review: Arc::new(review),
            of_draft,
            of_pass,
            phase: Phase::Deciding,
            signing,
            outcomes,
            rehearsal,
            confirmed,
            skipped,
        }
    }

    pub fn confirm(&mut self, ids: impl IntoIterator<Item = ChangeId>) {
        self.confirmed.extend(ids);
        if !self.skipped.is_disjoint(&self.confirmed) {
            self.skipped = &self.skipped - &self.confirmed;
            self.rehearse();
        }
    }

    pub fn skip(&mut self, ids: impl IntoIterator<Item = ChangeId>) {
        self.skipped.extend(ids);
        self.confirmed = &self.confirmed - &self.skipped;
        self.rehearse();
    }

    pub fn rehearse(&mut self) {
        let plan = &self.review.plan;
        self.rehearsal = self.review.rehearse(
            &(&plan.ids() - &plan.with_dependants(&self.skipped)),
            self.signing.waiver.is_some(),
        );
    }

    pub fn stand(&self, id: ChangeId) -> Stand {
        match (self.outcomes.get(&id), self.rehearsal.verdicts.get(&id)) {
            (Some(outcome), _) => Stand::Finished(outcome.clone()),
            _ if matches!(self.phase, Phase::Applying(Some(working)) if working == id) => {
                Stand::Working
            }
            _ if self.review.progress.settled.contains(&id) => Stand::Earlier,
            _ if self.skipped.contains(&id) => Stand::Skipped,
            (_, None) => Stand::Dropped,
            (_, Some(Verdict::Held(hold))) => Stand::Held(hold.clone()),
            (_, Some(Verdict::AlreadySo)) => Stand::AlreadySo,
            _ if self.confirmed.contains(&id) => Stand::Confirmed,
            _ => Stand::Undecided,
        }
    }

    pub fn with_stand(&self, wanted: Stand) -> impl Iterator<Item = ChangeId> {
        self.review
            .plan
            .changes
            .iter()
            .map(|item| item.id)
            .filter(move |id| self.stand(*id) == wanted)
    }

    /// `None` while any change is undecided. Held changes go along, so that the journal says why they were held.
    pub fn order(&self) -> Option<Order> {
        let decided = self.with_stand(Stand::Undecided).next().is_none();
        decided.then(|| Order {
            changes: self.rehearsal.verdicts.keys().copied().collect(),
            ..self.signing.clone()
        })
    }
}
