//! The one place where a standing role and its terms change, and become a write and policy edits.

use super::proposal::Proposal;
use super::{Change, Lifetime, PolicyEdit, Premise};
use crate::account::{Caller, Holder, Role, Scope};
use crate::facts::{Facts, Seat, Tenure, Tenures, Term};
use crate::policy::TemporaryGrant;
use crate::text;

/// What is to become of one holder's access in one place. Terms that are over always end.
#[derive(Clone, Debug)]
pub struct Rearrangement {
    pub seat: Seat,
    pub standing: Option<Role>,
    /// The running terms that end now.
    pub ended: Vec<TemporaryGrant>,
    pub added: Vec<TemporaryGrant>,
}

/// A seat with no term has only the role that is held.
pub(super) fn tenure_of(facts: Facts, tenures: &Tenures, seat: &Seat) -> Tenure {
    let held = facts.account.role_of(&seat.0, &seat.1);
    let mut tenure = tenures.get(seat).cloned().unwrap_or_default();
    if !tenure
        .terms
        .iter()
        .any(|term| term.grant.is_held(facts.account))
    {
        tenure.standing = held.cloned();
    }
    tenure
}

impl Rearrangement {
    /// It changes nothing but what is over.
    pub(super) fn keeping(seat: Seat, tenure: &Tenure) -> Self {
        Self {
            seat,
            standing: tenure.standing.clone(),
            ended: Vec::new(),
            added: Vec::new(),
        }
    }

    pub(super) fn ending_all(self, tenure: &Tenure) -> Self {
        let ended = tenure.terms.iter().map(|term| term.grant.clone()).collect();
        Self { ended, ..self }
    }

    fn ends(&self, facts: Facts, term: &Term) -> bool {
        let is_among =
            |grants: &[TemporaryGrant]| grants.iter().any(|grant| grant.is_same_term(&term.grant));
        // A term must lie above the standing role, or to end it would give something.
        let is_above = facts
            .account
            .roles
            .covers(term.role.as_ref(), self.standing.as_ref());
        !is_among(&self.added)
            && (term.grant.until <= facts.now || is_among(&self.ended) || !is_above)
    }

    /// The role that Fivetran is to show. A term whose role was never given raises nothing.
    fn wanted(&self, facts: Facts, tenure: &Tenure, held: Option<&Role>) -> Option<Role> {
        let roles = &facts.account.roles;
        let running = tenure.terms.iter().filter(|term| !self.ends(facts, term));
        let given = running
            .filter_map(|term| term.role.clone())
            .filter(|role| roles.covers(held, Some(role)));
        let added = self
            .added
            .iter()
            .filter_map(|grant| grant.role_in(facts.account));
        let mut wanted = self.standing.clone();
        for role in given.chain(added) {
            if !roles.covers(wanted.as_ref(), Some(&role)) {
                wanted = Some(role);
            }
        }
        wanted
    }

    /// Its write and its policy edits, with the tenure that they leave.
    pub(super) fn propose(
        &self,
        facts: Facts,
        tenure: &Tenure,
    ) -> Result<(Proposal, Tenure), String> {
        let account = facts.account;
        let (holder, scope) = &self.seat;
        if let Some(doubt) = tenure.terms.iter().find_map(|term| facts.doubt_about(term)) {
            return Err(doubt);
        }
        let held = account.role_of(holder, scope);
        let wanted = self.wanted(facts, tenure, held);
        let change = Change::role(account, holder.clone(), scope.clone(), wanted.clone());
        let is_needed = !account.roles.same(held, wanted.as_ref());
        let is_the_idps = facts.policy.uses_scim() && change.belongs_to_idp();
        let requested = facts.inputs.requested_roles.get(&self.seat);

        let mut proposal = Proposal::default();
        let mut after = Tenure {
            standing: self.standing.clone(),
            terms: Vec::new(),
        };
        for term in &tenure.terms {
            // Only a read can show what the identity provider has done.
            let is_pending = requested.is_some_and(|role| {
                !account.roles.same(role.as_ref(), held)
                    && account.roles.same(role.as_ref(), term.role.as_ref())
            });
            let is_standing = account
                .roles
                .covers(self.standing.as_ref(), term.role.as_ref());
            let goes = self.ends(facts, term) || is_standing;
            if goes && !is_pending && !(is_needed && is_the_idps) {
                proposal
                    .policy_edits
                    .push(edit(&term.label, Some(&term.grant), None));
                continue;
            }
            let grant = TemporaryGrant {
                before: self.standing.clone(),
                ..term.grant.clone()
            };
            if grant != term.grant || tenure.standing != self.standing {
                proposal
                    .policy_edits
                    .push(edit(&term.label, Some(&term.grant), Some(&grant)));
            } else {
                proposal.other_terms.push(term.grant.clone());
            }
            after.terms.push(Term {
                grant,
                ..term.clone()
            });
        }
        for grant in &self.added {
            let is_same = |term: &Term| term.grant.is_same_term(grant);
            if !after.terms.iter().any(is_same) {
                let grant = TemporaryGrant {
                    before: self.standing.clone(),
                    ..grant.clone()
                };
                let label = label_for(facts, &grant);
                proposal.policy_edits.push(edit(&label, None, Some(&grant)));
                after.terms.push(Term {
                    label,
                    role: grant.role_in(account),
                    grant,
                });
            }
        }
        let is_asked_already = is_the_idps
            && requested.is_some_and(|role| account.roles.same(role.as_ref(), wanted.as_ref()));
        if is_needed && (!is_asked_already || !proposal.policy_edits.is_empty()) {
            proposal.changes.push(change);
        }
        Ok((proposal, after))
    }
}

fn edit(label: &str, from: Option<&TemporaryGrant>, to: Option<&TemporaryGrant>) -> PolicyEdit {
    PolicyEdit::Temporary {
        label: label.to_owned(),
        from: from.cloned().map(Box::new),
        to: to.cloned().map(Box::new),
    }
}

/// It has the end in it, so that two machines never pick one label for two terms.
fn label_for(facts: Facts, grant: &TemporaryGrant) -> String {
    let label = format!(
        "{} on {}: {} until {}",
        facts.account.holder_name(&grant.holder),
        facts.account.scope_name(&grant.scope),
        grant.role,
        text::rfc3339(grant.until)
    );
    let numbered = |number| {
        if number == 1 {
            label.clone()
        } else {
            format!("{label} ({number})")
        }
    };
    super::free_name(numbered, |label| facts.policy.temporary.contains_key(label))
}

/// A new term. An end that is given as a time replaces the earlier terms of the same role, and a
/// duration never shortens them. What could not be ended is refused.
pub(super) fn granting(
    facts: Facts,
    tenure: &Tenure,
    seat: Seat,
    role: &Role,
    lifetime: Lifetime,
    reason: &str,
) -> Result<(Rearrangement, Premise), String> {
    let account = facts.account;
    let roles = &account.roles;
    let (holder, scope) = seat.clone();
    let who = account.holder_name(&holder);
    let place = account.scope_name(&scope);
    if let Some(standing) = tenure
        .standing
        .as_ref()
        .filter(|standing| roles.includes(standing, role))
    {
        return Err(format!(
            "{who} already has {} on {place}, with no end",
            roles.name(standing)
        ));
    }
    let running = tenure
        .terms
        .iter()
        .filter(|term| term.grant.until > facts.now);
    let mut others = running
        .clone()
        .filter_map(|term| term.role.as_ref())
        .chain(&tenure.standing);
    if let Some(other) =
        others.find(|other| !roles.includes(role, other) && !roles.includes(other, role))
    {
        return Err(format!(
            "{who} has {} on {place}, and {role} does not include it, so this could not \
             be ended by lowering it. Give it to a team of theirs instead",
            roles.name(other)
        ));
    }
    let is_caller = match (&holder, &account.caller) {
        (Holder::User(user), Caller::User(caller)) => user == caller,
        _ => false,
    };
    if scope == Scope::Account && is_caller {
        return Err("nobody can change their own account role, so you could not end this".into());
    }

    let until = lifetime.end(facts.now)?;
    let alike = running.filter(|term| roles.same(term.role.as_ref(), Some(role)));
    let alike: Vec<_> = alike.map(|term| term.grant.clone()).collect();
    let grant = TemporaryGrant {
        holder,
        scope,
        role: role.clone(),
        before: tenure.standing.clone(),
        until,
        reason: reason.to_owned(),
    };
    let mut rearrangement = Rearrangement::keeping(seat, tenure);
    let outlasts_it = |other: &TemporaryGrant| other.until >= until && other.is_held(account);
    match lifetime {
        Lifetime::For(_) if alike.iter().any(outlasts_it) => {}
        Lifetime::For(_) => rearrangement.added.push(grant),
        Lifetime::Until(_) => {
            rearrangement.ended = alike;
            rearrangement.added.push(grant);
        }
    }
    Ok((rearrangement, Premise::NotOver { until }))
}

pub(super) fn ending_title(facts: Facts, holder: &Holder, scope: &Scope) -> String {
    let who = facts.account.holder_name(holder);
    let place = facts.account.scope_name(scope);
    match facts.policy.temporary_grant(facts.account, holder, scope) {
        Some(grant) => format!("End the temporary {} of {who} on {place}", grant.role),
        None => format!(
            "Forget the temporary role of {who} on {place}, which has been changed or removed since"
        ),
    }
}
