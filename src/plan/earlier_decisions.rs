//! What was decided before a plan, and holds its gains back: who has left, and what was revoked.

use std::collections::{BTreeSet, HashMap};

use super::{Change, Hold, OperationId, Plan, PolicyEdit};
use crate::account::{Account, Object, Shift};
use crate::facts::{Facts, Revocation};

pub struct EarlierDecisions<'a> {
    facts: Facts<'a>,
    /// Of the chosen operations. One may take a person off the list of leavers.
    edits: Vec<&'a PolicyEdit>,
    /// By who and where: the revocations that the plan would reverse, and did not know of.
    overlooked: HashMap<(&'a Object, &'a Object), &'a Revocation>,
}

impl<'a> EarlierDecisions<'a> {
    pub fn new(facts: Facts<'a>, plan: &'a Plan, chosen: &BTreeSet<OperationId>) -> Self {
        let operations = chosen.iter().filter_map(|id| plan.operation(*id));
        let mut overlooked = HashMap::new();
        for (shift, revocation) in plan.reversals(facts) {
            if !plan.gives_back.contains(&revocation.id) {
                overlooked.insert((&shift.who, &shift.place), revocation);
            }
        }
        Self {
            facts,
            edits: operations
                .flat_map(|planned| &planned.policy_edits)
                .chain(&plan.unstated_returns)
                .collect(),
            overlooked,
        }
    }

    /// Why `change`, with these `gains`, may not be made.
    pub fn objection(&self, change: &Change, gains: &[Shift], account: &Account) -> Option<Hold> {
        let mut receivers: Vec<_> = gains
            .iter()
            .map(|gain| (gain.who.clone(), gain.name.clone()))
            .collect();
        // A membership that gives nothing today may give something tomorrow.
        if let Change::Role {
            from: None,
            to: Some(_),
            ..
        } = change
        {
            receivers.push((change.subject(), account.name_of(&change.subject())));
        }
        for (who, address) in &receivers {
            if let Some(why) = self.why_not_to(who, address, change) {
                return Some(Hold::Leaver(why));
            }
        }
        for gain in gains {
            if let Some(revocation) = self.overlooked.get(&(&gain.who, &gain.place)) {
                return Some(Hold::Gain(format!(
                    "it would give {} access to {} again, which was taken away in {revocation}. If \
                     that is meant, give it with `fivekeep grant` or `fivekeep team add`",
                    gain.name, gain.place_name
                )));
            }
        }
        None
    }

    fn why_not_to(&self, who: &Object, address: &str, change: &Change) -> Option<String> {
        let Object::User(id) = who else { return None };
        let today = self.facts.today();
        let mut reasons = self.facts.reasons_left(Some(id), address).into_iter();
        let why = reasons.find(|why| {
            !self
                .edits
                .iter()
                .any(|edit| edit.lifts(address, why, today))
        })?;
        let way_out = why.way_out();
        if change.subject() == *who {
            return Some(format!("{address} {why}. {way_out}"));
        }
        Some(format!(
            "it would reach {address}, who {why}. Offboard them or take them out of the team \
             first. {way_out}"
        ))
    }
}

impl Plan {
    /// Each gain in the access diff that gives back what was revoked, with the revocation.
    pub fn reversals<'a>(&'a self, facts: Facts<'a>) -> Vec<(&'a Shift, &'a Revocation)> {
        let mut reversals = Vec::new();
        for shift in &self.access_diff {
            let reversed = facts.inputs.revocations.reversed_by(shift);
            reversals.extend(reversed.iter().map(|revocation| (shift, revocation)));
        }
        reversals
    }

    /// Lets the plan reverse those of the known revocations that `is_meant` accepts.
    pub fn allow_reversals(&mut self, facts: Facts, is_meant: impl Fn(&Revocation) -> bool) {
        let reversed = self
            .reversals(facts)
            .into_iter()
            .map(|(_, revocation)| revocation);
        let meant = reversed.filter(|revocation| is_meant(revocation));
        self.gives_back = meant.map(|revocation| revocation.id.clone()).collect();
    }

    /// Whether anyone would get a role, an invitation or something to own.
    pub fn gives_anything(&self) -> bool {
        let written = self.changes.iter().map(|planned| &planned.change);
        let mut changes = written.chain(self.tasks.iter().filter_map(super::Task::request));
        let mut edits = self
            .operations
            .iter()
            .flat_map(|planned| &planned.policy_edits);
        changes.any(|change| {
            matches!(
                change,
                Change::Role { to: Some(_), .. } | Change::InviteUser { .. }
            )
        }) || edits.any(|edit| matches!(edit, PolicyEdit::Owner { .. }))
    }
}
