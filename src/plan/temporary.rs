//! Giving a role for a time, and taking it back.

use std::fmt;
use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, civil};
use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use super::{Change, PolicyEdit, Premise};
use crate::account::{Holder, Role, Scope};
use crate::facts::Facts;
use crate::policy::{Policy, TemporaryGrant};
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Term {
    /// From when it is planned.
    For(SignedDuration),
    Until(Timestamp),
}

impl Term {
    /// `90s`, `4h` or `7d`.
    pub fn duration(text: &str) -> Result<Self, String> {
        let span = text.trim().parse::<Span>();
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
        match length {
            Ok(length) if length.as_secs() > 0 => Ok(Self::For(length)),
            Ok(_) => Err(format!(
                "\"{text}\" is no time at all: give a second or more"
            )),
            Err(_) => Err(format!(
                "\"{text}\" is not a duration such as 90s, 4h or 7d"
            )),
        }
    }

    /// In UTC unless it has an offset. A date alone lasts through that day.
    pub fn time(text: &str) -> Result<Self, String> {
        let typed = text.trim();
        let in_utc = || {
            let mut time: civil::DateTime = typed.parse()?;
            if !typed.contains(':') {
                time = time.date().at(23, 59, 59, 0);
            }
            TimeZone::UTC.to_timestamp(time)
        };
        let time = typed.parse().or_else(|_| in_utc());
        time.map(Self::Until).map_err(|_| {
            format!("\"{text}\" is not a time such as 2026-06-15 or 2026-06-15T16:00Z")
        })
    }

    pub fn end(self, now: Timestamp) -> Result<Timestamp, String> {
        match self {
            Self::For(length) => {
                Timestamp::from_second(now.as_second().saturating_add(length.as_secs()))
                    .map_err(|_| "that is too far in the future".into())
            }
            Self::Until(end) if end <= now => Err(format!("{} has passed", text::moment(end))),
            Self::Until(end) => Ok(end),
        }
    }
}

/// Either form.
impl FromStr for Term {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::time(text).or_else(|_| Self::duration(text))
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::For(length) if length.as_secs() % 86_400 == 0 => write!(
                f,
                "for {}",
                text::count(length.as_hours() as usize / 24, "day")
            ),
            Self::For(length) => write!(f, "for {length:#}"),
            Self::Until(end) => write!(f, "until {}", text::moment(*end)),
        }
    }
}

/// To give it again keeps the role to return to, and never brings the end forward by a duration.
pub(super) fn grant(
    facts: Facts,
    holder: &Holder,
    scope: &Scope,
    role: &Role,
    term: Term,
    reason: &str,
) -> Result<Proposal, String> {
    let Facts {
        account, policy, ..
    } = facts;
    let running = policy.temporary_grant(account, holder, scope);
    let before = match running {
        Some(running) => running.before.clone(),
        None => account.role_of(holder, scope).cloned(),
    };
    if let Some(held) = &before
        && account.roles.includes(held, role)
    {
        return Err(format!(
            "{} already has {} on {}, with no end",
            account.holder_name(holder),
            account.roles.name(held),
            account.scope_name(scope)
        ));
    }

    let mut until = term.end(facts.now)?;
    if let (Term::For(_), Some(running)) = (term, running)
        && account.roles.same(Some(&running.role), Some(role))
    {
        until = until.max(running.until);
    }
    let record = TemporaryGrant {
        holder: holder.clone(),
        scope: scope.clone(),
        role: role.clone(),
        before,
        until,
        reason: reason.to_owned(),
    };
    let earlier = policy.temporary_record(holder, scope);
    let edit = PolicyEdit::Temporary {
        label: earlier.map_or_else(
            || free_label(facts, holder, scope),
            |(label, _)| label.clone(),
        ),
        from: earlier.map(|(_, grant)| Box::new(grant.clone())),
        to: Some(Box::new(record)),
    };
    Ok(Proposal {
        policy_edits: vec![edit],
        premises: vec![Premise::NotOver { until }],
        ..Proposal::of([Change::role(
            account,
            holder.clone(),
            scope.clone(),
            Some(role.clone()),
        )])
    })
}

fn free_label(facts: Facts, holder: &Holder, scope: &Scope) -> String {
    let label = format!(
        "{} on {}",
        facts.account.holder_name(holder),
        facts.account.scope_name(scope)
    );
    let numbered = |n| {
        if n == 1 {
            label.clone()
        } else {
            format!("{label} ({n})")
        }
    };
    super::free_name(numbered, |label| {
        facts
            .policy
            .temporary
            .keys()
            .any(|taken| taken.eq_ignore_ascii_case(label))
    })
}

/// If someone has changed or removed the role since, only the record goes.
pub(super) fn end(facts: Facts, holder: &Holder, scope: &Scope) -> Proposal {
    let running = facts.policy.temporary_grant(facts.account, holder, scope);
    let change = running.map(|grant| {
        Change::role(
            facts.account,
            holder.clone(),
            scope.clone(),
            grant.before.clone(),
        )
    });
    Proposal {
        policy_edits: Vec::from_iter(without_end(facts.policy, holder, scope)),
        ..Proposal::of(change)
    }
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

/// Removes the record of a temporary grant, if there is one.
pub(super) fn without_end(policy: &Policy, holder: &Holder, scope: &Scope) -> Option<PolicyEdit> {
    let (label, grant) = policy.temporary_record(holder, scope)?;
    Some(PolicyEdit::Temporary {
        label: label.clone(),
        from: Some(Box::new(grant.clone())),
        to: None,
    })
}
