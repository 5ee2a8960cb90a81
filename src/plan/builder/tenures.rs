//! Operations see and change standing roles. Where a term lies over one, this works out what that
//! comes to, so that no operation has to remember the terms.

use super::PlanBuilder;
use crate::account::Role;
use crate::facts::{Seat, Tenure, Tenures};
use crate::plan::proposal::Proposal;
use crate::plan::terms::{self, Rearrangement};
use crate::plan::{Change, Operation, PlannedOperation};

impl PlanBuilder<'_> {
    pub(in crate::plan) fn tenure(&self, seat: &Seat) -> Tenure {
        terms::tenure_of(self.projected(), &self.tenures, seat)
    }

    /// What an operation takes, with the tenures that it changes.
    pub(super) fn propose(&mut self, operation: &Operation) -> Result<(Proposal, Tenures), String> {
        let mut proposal = self.propose_on_standing_roles(operation)?;
        let mut rearrangements = Vec::new();
        match operation.clone() {
            Operation::GrantFor {
                holder,
                scope,
                role,
                term,
                reason,
            } => {
                let seat = (holder, scope);
                let tenure = self.tenure(&seat);
                let (granting, premise) =
                    terms::granting(self.projected(), &tenure, seat, &role, term, &reason)?;
                rearrangements.push(granting);
                proposal.premises.push(premise);
            }
            Operation::EndGrant {
                holder,
                scope,
                early,
            } => {
                let seat = (holder, scope);
                let tenure = self.tenure(&seat);
                let keeping = Rearrangement::keeping(seat, &tenure);
                rearrangements.push(if early {
                    keeping.ending_all(&tenure)
                } else {
                    keeping
                });
            }
            _ => {}
        }
        for change in std::mem::take(&mut proposal.changes) {
            match self.rearrangement_for(&change, operation)? {
                Some(rearrangement) => rearrangements.push(rearrangement),
                None => proposal.changes.push(change),
            }
        }

        // A role must go before its team or its user does.
        let deletions: Vec<_> = proposal
            .changes
            .extract_if(.., |change| change.deletes().is_some())
            .collect();
        let mut tenures = Tenures::new();
        for rearrangement in rearrangements {
            let (part, after) =
                rearrangement.propose(self.projected(), &self.tenure(&rearrangement.seat))?;
            proposal.absorb(part);
            tenures.insert(rearrangement.seat, after);
        }
        proposal.changes.extend(deletions);
        Ok((proposal, tenures))
    }

    fn propose_on_standing_roles(&mut self, operation: &Operation) -> Result<Proposal, String> {
        let names_its_roles =
            operation.is_about_terms() || matches!(operation, Operation::SetRole { .. });
        let mut held = Vec::new();
        if !names_its_roles && !operation.ends_terms() {
            for ((holder, scope), tenure) in &self.tenures {
                if tenure.is_covered(&self.after, self.after.role_of(holder, scope)) {
                    held.push((
                        holder,
                        scope,
                        self.after.set_role(holder, scope, tenure.standing.clone()),
                    ));
                }
            }
        }
        let proposal = operation.propose(self.facts, self.projected());
        for (holder, scope, role) in held {
            self.after.set_role(holder, scope, role);
        }
        proposal
    }

    /// `None` for a change on which no term bears.
    fn rearrangement_for(
        &self,
        change: &Change,
        operation: &Operation,
    ) -> Result<Option<Rearrangement>, String> {
        let Change::Role {
            holder,
            scope,
            from,
            to,
        } = change
        else {
            return Ok(None);
        };
        let seat = (holder.clone(), scope.clone());
        let tenure = self.tenure(&seat);
        if tenure.terms.is_empty() {
            return Ok(None);
        }
        let was_seen = |role: Option<&Role>| self.after.roles.same(from.as_ref(), role);
        let saw_the_held_role = was_seen(self.after.role_of(holder, scope));
        let mut recorded = tenure
            .terms
            .iter()
            .map(|term| term.grant.before_in(&self.after));
        if !saw_the_held_role
            && !was_seen(tenure.standing.as_ref())
            && !recorded.any(|role| was_seen(role.as_ref()))
        {
            let who = self.after.holder_name(holder);
            return Err(format!(
                "the role of {who} on {} has changed since",
                self.after.scope_name(scope)
            ));
        }
        let rearrangement = Rearrangement {
            standing: to.clone(),
            ..Rearrangement::keeping(seat, &tenure)
        };
        let is_revoked =
            to.is_none() && saw_the_held_role && matches!(operation, Operation::SetRole { .. });
        Ok(Some(if is_revoked || operation.ends_terms() {
            rearrangement.ending_all(&tenure)
        } else {
            rearrangement
        }))
    }

    /// For an operation whose changes do not come from the account alone.
    pub(in crate::plan) fn add_rearrangement(
        &mut self,
        planned: PlannedOperation,
        rearrangement: Rearrangement,
    ) -> Result<(), String> {
        let (proposal, after) =
            rearrangement.propose(self.projected(), &self.tenure(&rearrangement.seat))?;
        self.add_part(
            planned,
            proposal,
            Tenures::from([(rearrangement.seat, after)]),
        )
    }
}
