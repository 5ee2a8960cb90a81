//! Standing and temporary access. A holder has a standing role in a place, and any number of terms.
//! Fivetran should show the highest of the standing role and the terms that are running.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Facts;
use crate::access_file::Declaration;
use crate::account::{Account, Holder, Object, Path, Reach, Role, Scope, UserId};
use crate::policy::TemporaryGrant;

/// Who holds a role, and where.
pub type Seat = (Holder, Scope);

/// A term, with the label that the policy has it under.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub label: String,
    pub grant: TemporaryGrant,
    /// `None` if the account has no role of that name.
    pub role: Option<Role>,
}

/// The standing role and the terms of one holder in one place.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tenure {
    pub standing: Option<Role>,
    pub terms: Vec<Term>,
}

impl Tenure {
    /// Whether the role that is `held` is there only because of a term.
    pub fn is_covered(&self, account: &Account, held: Option<&Role>) -> bool {
        let is_held = |term: &Term| held.is_some() && account.roles.same(held, term.role.as_ref());
        self.terms.iter().any(is_held) && !account.roles.covers(self.standing.as_ref(), held)
    }
}

/// For each seat that has a term on record.
pub type Tenures = BTreeMap<Seat, Tenure>;

/// A term as the history tells it.
#[derive(Clone, Debug, PartialEq)]
pub struct PastTerm {
    /// It stays the same if someone edits the term by hand.
    pub label: String,
    pub grant: TemporaryGrant,
    pub by: String,
    pub granted_at: Timestamp,
    /// False if the write that was to give it failed.
    pub was_given: bool,
    /// A later run has set the standing role beneath it.
    pub is_restated: bool,
    /// When the role was taken away or lowered.
    pub taken_at: Option<Timestamp>,
    /// When it left the policy.
    pub dropped_at: Option<Timestamp>,
}

impl<'a> Facts<'a> {
    /// Where the access file manages a role, the file says which is standing.
    pub fn tenures(self) -> Tenures {
        let file = self
            .inputs
            .access
            .as_ref()
            .and_then(|file| file.as_ref().ok());
        let file = file.filter(|_| self.has_temporary_roles());
        let declaration =
            file.map(|file| self.for_access_file(|context| file.resolve_what_is_known(context)));
        self.tenures_under(declaration.as_ref())
    }

    /// By the policy alone, for bringing the access file up to date.
    pub fn recorded_tenures(self) -> Tenures {
        self.tenures_under(None)
    }

    fn tenures_under(self, declaration: Option<&Declaration>) -> Tenures {
        let account = self.account;
        let mut tenures = Tenures::new();
        for (label, grant) in &self.policy.temporary {
            let seat = (grant.holder.clone(), grant.scope.clone());
            tenures.entry(seat).or_default().terms.push(Term {
                label: label.clone(),
                grant: grant.clone(),
                role: grant.role_in(account),
            });
        }
        for ((holder, scope), tenure) in &mut tenures {
            let held = account.role_of(holder, scope);
            // A role that no term explains was given or changed by someone else, and stands.
            if !tenure.is_covered(account, held) {
                tenure.standing = held.cloned();
                continue;
            }
            let declared =
                declaration.and_then(|file| file.standing(self.policy, account, holder, scope));
            tenure.standing = match declared {
                Some(role) => role.cloned(),
                None => self.recorded_standing(&tenure.terms),
            };
        }
        tenures
    }

    /// A machine that did not know of one term takes its role for the standing one. So the lowest
    /// counts, and the history is asked whether that was itself temporary.
    fn recorded_standing(self, terms: &[Term]) -> Option<Role> {
        let beneath = |term: &Term| {
            let grant = &term.grant;
            let seat = (grant.holder.clone(), grant.scope.clone());
            let mut past = self.past_terms(&seat).iter();
            let before = grant.before_in(self.account);
            match past.rfind(|past| past.label == term.label) {
                Some(own) if !own.is_restated => {
                    self.standing_beneath(&seat, before, own.granted_at)
                }
                _ => before,
            }
        };
        let lower = |a: Option<Role>, b: Option<Role>| {
            if self.account.roles.covers(a.as_ref(), b.as_ref()) {
                b
            } else {
                a
            }
        };
        terms.iter().map(beneath).reduce(lower).flatten()
    }

    fn past_terms(self, seat: &Seat) -> &'a [PastTerm] {
        self.inputs.past_terms.get(seat).map_or(&[], Vec::as_slice)
    }

    /// `role` itself, unless the history shows that it was held only for a term `at` that time.
    pub fn standing_beneath(self, seat: &Seat, role: Option<Role>, at: Timestamp) -> Option<Role> {
        let was_running = |past: &&PastTerm| {
            past.was_given
                && past.granted_at < at
                && past
                    .dropped_at
                    .map_or(self.policy.temporary.contains_key(&past.label), |dropped| {
                        dropped >= at
                    })
                && past.taken_at.is_none_or(|taken| taken >= at)
                && self
                    .account
                    .roles
                    .same(Some(&past.grant.role), role.as_ref())
        };
        match self.past_terms(seat).iter().find(was_running) {
            Some(past) => self.standing_beneath(seat, past.grant.before.clone(), past.granted_at),
            None => role,
        }
    }

    fn has_temporary_roles(self) -> bool {
        self.policy
            .temporary
            .values()
            .any(|grant| grant.is_held(self.account))
    }

    /// The account as it will be once every term is over. Checks and operations go by this.
    pub fn standing_account(self) -> Cow<'a, Account> {
        if !self.has_temporary_roles() {
            return Cow::Borrowed(self.account);
        }
        self.account_with(&self.tenures())
    }

    pub fn account_with(self, tenures: &Tenures) -> Cow<'a, Account> {
        let mut account = Cow::Borrowed(self.account);
        for ((holder, scope), tenure) in tenures {
            if tenure.is_covered(self.account, self.account.role_of(holder, scope)) {
                account
                    .to_mut()
                    .set_role(holder, scope, tenure.standing.clone());
            }
        }
        account
    }

    /// Why it cannot be told whether a term's role is still held.
    pub fn doubt_about(self, term: &Term) -> Option<String> {
        let account = self.account;
        let TemporaryGrant {
            holder,
            scope,
            role,
            ..
        } = &term.grant;
        if term.role.is_none() && account.role_of(holder, scope).is_some() {
            return Some(format!(
                "the account has no role \"{role}\", so correct \"{}\" in the policy",
                term.label
            ));
        }
        let unlisted = [Object::from(holder), Object::from(scope)]
            .into_iter()
            .find(|object| !account.contains(object))?;
        let why = self.proven().err()?;
        Some(format!(
            "{} is not listed, but {why}",
            account.name_of(&unlisted)
        ))
    }

    /// For each seat where a role should have ended or may have: the term, and any doubt about it.
    pub fn overdue(self) -> Vec<(TemporaryGrant, Option<String>)> {
        let account = self.account;
        let mut overdue = Vec::new();
        for ((holder, scope), tenure) in self.tenures() {
            let held = account.role_of(&holder, &scope);
            let (over, running): (Vec<_>, Vec<_>) = tenure
                .terms
                .iter()
                .partition(|term| term.grant.until <= self.now);
            let is_held = |term: &&&Term| term.grant.is_held(account);
            if let Some((term, doubt)) = over
                .iter()
                .find_map(|term| Some((term, self.doubt_about(term)?)))
            {
                overdue.push((term.grant.clone(), Some(doubt)));
            } else if tenure.is_covered(account, held) && !running.iter().any(|term| is_held(&term))
            {
                let last = over
                    .iter()
                    .filter(is_held)
                    .max_by_key(|term| term.grant.until);
                overdue.extend(last.map(|term| (term.grant.clone(), None)));
            }
        }
        overdue
    }

    /// "3 h left", if the role is a temporary one.
    pub fn time_left(self, holder: &Holder, scope: &Scope) -> Option<String> {
        let grant = self.policy.temporary_grant(self.account, holder, scope)?;
        Some(grant.time_left(self.now))
    }

    /// The same for each of someone's paths into a destination.
    pub fn times_left(self, user: &UserId, reach: &Reach) -> Vec<String> {
        let holder = |path: &Path| {
            path.team
                .clone()
                .map_or(Holder::User(user.clone()), Holder::Team)
        };
        let paths = reach.paths.iter();
        paths
            .filter_map(|path| self.time_left(&holder(path), &path.scope))
            .collect()
    }
}
