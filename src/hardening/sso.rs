//! The checklist for rolling out single sign-on and SCIM. The API shows none of these settings, so
//! each milestone is a dated attestation, which is refused while something that can be checked
//! speaks against it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::account::TeamId;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::policy::{Attestation, Day, Edit, Setting};
use crate::{asset, text};

/// The steps of the rollout, in order.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Stage {
    Saml,
    TestUser,
    Groups,
    Scim,
    SsoOnly,
}

#[derive(Deserialize)]
pub struct Milestone {
    pub id: Stage,
    pub title: String,
    /// What to do to reach it.
    pub how: String,
}

pub static MILESTONES: LazyLock<Vec<Milestone>> =
    LazyLock::new(|| asset::table(include_str!("../../assets/sso.toml"), "milestone"));

/// What the account shows about a stage, in words.
#[derive(Clone, Debug, PartialEq)]
pub enum Evidence {
    Holds(String),
    Fails(String),
    /// It could be checked, given this.
    Lacks(String),
}

impl Evidence {
    pub fn text(&self) -> &str {
        let (Self::Holds(text) | Self::Fails(text) | Self::Lacks(text)) = self;
        text
    }
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum StageStatus {
    Done,
    /// Attested, and no longer so.
    Broken,
    Next,
    Later,
}

impl Stage {
    fn attestation_name(self) -> String {
        format!("rollout-{self}")
    }

    pub fn attestation<'a>(self, facts: Facts<'a>) -> Option<&'a Attestation> {
        facts.policy.attestations.get(&self.attestation_name())
    }

    /// The first earlier milestone that is not attested.
    pub fn waits_for(self, facts: Facts) -> Option<&'static Milestone> {
        MILESTONES
            .iter()
            .find(|earlier| earlier.id < self && earlier.id.attestation(facts).is_none())
    }

    pub fn status(self, facts: Facts) -> StageStatus {
        let is_attested = self.attestation(facts).is_some();
        if is_attested && matches!(self.evidence(facts), Some(Evidence::Fails(_))) {
            StageStatus::Broken
        } else if is_attested {
            StageStatus::Done
        } else if self.waits_for(facts).is_some() {
            StageStatus::Later
        } else {
            StageStatus::Next
        }
    }

    /// What the account shows about it, if it shows anything.
    pub fn evidence(self, facts: Facts) -> Option<Evidence> {
        let check = match self {
            Self::Saml => check_two_admins,
            Self::TestUser => check_test_user,
            Self::Groups => check_groups,
            Self::Scim => return None,
            Self::SsoOnly => check_break_glass,
        };
        if let Some(why) = facts.account.why_partial() {
            return Some(Evidence::Lacks(why));
        }
        Some(check(facts))
    }

    /// The policy's edits for saying that it is done, with `test_user` named first if one is given.
    pub fn attest(self, facts: Facts, test_user: Option<&str>, note: &str) -> Result<Vec<Edit>> {
        let mut policy = facts.policy.clone();
        if let Some(address) = test_user {
            policy.sso_test_user = Some(address.into());
        }
        let facts = Facts {
            policy: &policy,
            ..facts
        };
        let note = note.trim();

        if let Some(Milestone { id, title, .. }) = self.waits_for(facts) {
            let error = Error::input(format!("\"{title}\" ({id}) comes first"));
            return Err(error.hint("This order is the one that locks nobody out."));
        }
        let evidence = self.evidence(facts);
        if let Some(Evidence::Fails(why) | Evidence::Lacks(why)) = &evidence {
            return Err(Error::input(format!("{self} cannot be attested: {why}")));
        }
        if self == Self::SsoOnly && note.is_empty() {
            let message = "the note must say where the break-glass procedure is written down";
            return Err(Error::input(message));
        }

        let mut remarks = Vec::new();
        if !note.is_empty() {
            remarks.push(note.to_owned());
        }
        if let Some(evidence) = evidence {
            remarks.push(format!("checked: {}", evidence.text()));
        }
        let by = facts.account.caller_name();
        let today = Day(text::day(facts.now));
        let mut edits = Edit::attest(&self.attestation_name(), &by, today, &remarks.join("; "));
        if let Some(address) = test_user {
            edits.push(Edit::set(&["sso_test_user"], Setting::typed(address)));
        }
        if self == Self::Scim {
            edits.push(Edit::set(&["scim"], Setting::Flag(true)));
        }
        Ok(edits)
    }
}

fn check_two_admins(facts: Facts) -> Evidence {
    let admins = facts.policy.working_admins(facts.account).count();
    let counted = text::count(admins, "working administrator");
    let words = format!("the account has {counted}, and needs two");
    if admins >= 2 {
        Evidence::Holds(words)
    } else {
        Evidence::Fails(words)
    }
}

fn check_test_user(facts: Facts) -> Evidence {
    let Some(address) = &facts.policy.sso_test_user else {
        return Evidence::Lacks("no test user is named".into());
    };
    let Some(user) = facts.account.user_by_email(address.trim()) else {
        return Evidence::Fails(format!("{address} is not in the account"));
    };
    if facts.account.is_admin(user) {
        return Evidence::Fails(format!("{address} is an administrator"));
    }
    if !user.can_log_in() || user.logged_in_at.is_none() {
        return Evidence::Fails(format!("{address} has never signed in, or cannot"));
    }
    Evidence::Holds(format!("{address} has signed in, and is no administrator"))
}

fn check_groups(facts: Facts) -> Evidence {
    let teams = &facts.account.teams;
    if teams.is_empty() {
        return Evidence::Holds("there are no teams to map".into());
    }
    let groups = facts
        .comparison()
        .map_or(Vec::new(), |comparison| comparison.groups);
    let has_directory = facts
        .inputs
        .roster
        .as_ref()
        .is_some_and(|roster| roster.is_directory);
    if groups.is_empty() && !has_directory {
        return Evidence::Lacks("it takes a directory, or a roster with groups in it".into());
    }
    let matched: Vec<&TeamId> = groups
        .iter()
        .filter(|group| group.difference().is_none())
        .filter_map(|group| Some(&group.team?.id))
        .collect();
    let unmatched = teams.values().filter(|team| !matched.contains(&&team.id));
    let names: Vec<_> = unmatched.map(|team| &team.name).collect();
    if !names.is_empty() {
        let names = text::list(names);
        return Evidence::Fails(format!("no group has the name and the members of {names}"));
    }
    let counted = text::count(teams.len(), "team");
    Evidence::Holds(format!("each of {counted} matches its group"))
}

fn check_break_glass(facts: Facts) -> Evidence {
    let addresses = &facts.policy.break_glass;
    if addresses.is_empty() {
        return Evidence::Fails("the policy names no break-glass user".into());
    }
    for address in addresses {
        let mut admins = facts.policy.working_admins(facts.account);
        if !admins.any(|admin| admin.email.eq_ignore_ascii_case(address.trim())) {
            let why = format!("the break-glass user {address} is not an active administrator");
            return Evidence::Fails(why);
        }
    }
    let names = text::list(addresses);
    Evidence::Holds(format!("break-glass, and an active administrator: {names}"))
}
