//! The checklist for rolling out single sign-on and SCIM. The API shows none of these settings, so each milestone is
//! a dated attestation, which is refused while something that can be checked speaks against it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::{
    checks::Facts,
    error::{Error, Result},
    policy::{Attestation, Day, Edit, Setting},
    text,
};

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
    pub how: String,
}

pub static MILESTONES: LazyLock<Vec<Milestone>> =
    LazyLock::new(|| crate::asset::table(include_str!("../../assets/sso.toml"), "milestone"));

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

    /// `done`, `broken` (attested, and no longer so), `next` or `later`.
    pub fn status(self, facts: Facts) -> &'static str {
        match (self.attestation(facts), self.evidence(facts)) {
            (Some(_), Some(Evidence::Fails(_))) => "broken",
            (Some(_), _) => "done",
            (None, _) if self.waits_for(facts).is_some() => "later",
            (None, _) => "next",
        }
    }

    /// What the account shows about it, if it shows anything.
    pub fn evidence(self, facts: Facts) -> Option<Evidence> {
        let Facts {
            account, policy, ..
        } = facts;
        let judge = |holds: bool, text: String| {
            if holds {
                Evidence::Holds(text)
            } else {
                Evidence::Fails(text)
            }
        };
        let is_working_admin = |address: &str| {
            policy
                .working_admins(account)
                .any(|admin| admin.email.eq_ignore_ascii_case(address.trim()))
        };
        Some(match (self, account.why_partial()) {
            (Self::Scim, _) => return None,
            (_, Some(why)) => Evidence::Lacks(why),
            (Self::Saml, _) => {
                let admins = policy.working_admins(account).count();
                judge(
                    admins >= 2,
                    format!(
                        "the account has {}, and needs two",
                        text::count(admins, "working administrator")
                    ),
                )
            }
            (Self::TestUser, _) => {
                match policy
                    .sso_test_user
                    .as_deref()
                    .map(|address| (address, account.user_by_email(address.trim())))
                {
                    None => Evidence::Lacks("no test user is named".into()),
                    Some((address, None)) => {
                        Evidence::Fails(format!("{address} is not in the account"))
                    }
                    Some((address, Some(user))) if account.is_admin(user) => {
                        Evidence::Fails(format!("{address} is an administrator"))
                    }
                    Some((address, Some(user)))
                        if !user.can_log_in() || user.logged_in_at.is_none() =>
                    {
                        Evidence::Fails(format!("{address} has never signed in, or cannot"))
                    }
                    Some((address, _)) => {
                        Evidence::Holds(format!("{address} has signed in, and is no administrator"))
                    }
                }
            }
            (Self::Groups, _) if account.teams.is_empty() => {
                Evidence::Holds("there are no teams to map".into())
            }
            (Self::Groups, _) => {
                match facts.comparison().filter(|found| !found.groups.is_empty()) {
                    None => Evidence::Lacks("it takes a roster with groups in it".into()),
                    Some(found) => {
                        let matches = |team: &&crate::account::Team| {
                            found.groups.iter().any(|pair| {
                                pair.team.is_some_and(|own| own.id == team.id)
                                    && pair.difference().is_none()
                            })
                        };
                        match text::list(
                            account
                                .teams
                                .values()
                                .filter(|team| !matches(team))
                                .map(|team| &team.name),
                        ) {
                            apart if apart.is_empty() => Evidence::Holds(format!(
                                "each of {} matches its group",
                                text::count(account.teams.len(), "team")
                            )),
                            apart => Evidence::Fails(format!(
                                "no group has the name and the members of {apart}"
                            )),
                        }
                    }
                }
            }
            (Self::SsoOnly, _) => match policy
                .break_glass
                .iter()
                .find(|address| !is_working_admin(address))
            {
                Some(address) => Evidence::Fails(format!(
                    "the break-glass user {address} is not an active administrator"
                )),
                None if policy.break_glass.is_empty() => {
                    Evidence::Fails("the policy names no break-glass user".into())
                }
                None => Evidence::Holds(format!(
                    "break-glass, and an active administrator: {}",
                    text::list(&policy.break_glass)
                )),
            },
        })
    }

    /// The policy's edits for saying that it is done, with `test_user` named first if one is given.
    pub fn attest(self, facts: Facts, test_user: Option<&str>, note: &str) -> Result<Vec<Edit>> {
        let mut policy = facts.policy.clone();
        policy.sso_test_user = test_user.map(Into::into).or(policy.sso_test_user);
        let facts = Facts {
            policy: &policy,
            ..facts
        };
        if let Some(earlier) = self.waits_for(facts) {
            return Err(Error::input(format!(
                "\"{}\" ({}) comes first",
                earlier.title, earlier.id
            ))
            .hint("This order is the one that locks nobody out."));
        }
        let checked = match self.evidence(facts) {
            Some(Evidence::Fails(why) | Evidence::Lacks(why)) => {
                return Err(Error::input(format!("{self} cannot be attested: {why}")));
            }
            _ if self == Self::SsoOnly && note.trim().is_empty() => {
                return Err(Error::input(
                    "the note must say where the break-glass procedure is written down",
                ));
            }
            holds => holds.map(|found| format!("checked: {}", found.text())),
        };
        let note = itertools::join(
            Some(note.trim())
                .filter(|note| !note.is_empty())
                .into_iter()
                .chain(checked.as_deref()),
            "; ",
        );
        let mut edits = Edit::attest(
            &self.attestation_name(),
            &facts.account.caller_name(),
            Day(text::day(facts.now)),
            &note,
        );
        edits.extend(
            test_user.map(|address| Edit::set(&["sso_test_user"], Setting::typed(address))),
        );
        edits.extend((self == Self::Scim).then(|| Edit::set(&["scim"], Setting::Flag(true))));
        Ok(edits)
    }
}
