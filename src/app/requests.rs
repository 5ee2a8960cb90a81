//! From what a person asks for, in the names that they use, to operations.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::everyday::Everyday;
use super::joining::{PlacementWish, find_successor, onboarding, relocation};
use crate::access_review::Access;
use crate::account::{Account, Key, Need, Rule, Source, Typed, UserId};
use crate::checks::Step;
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::hardening::Defaults;
use crate::plan::keys::{
    Preset, {self},
};
use crate::plan::{
    AdminMinimum, Draft, Expiry, Guards, NewKey, Operation, Protections, Removal, Sink, Staged,
};
use crate::store::Run;
use crate::store::journal::History;
use crate::{access_review, hardening, text};

/// What a command asks for.
#[derive(Clone, Debug)]
pub enum Request {
    /// The default fixes of these steps.
    Harden(Vec<Step>),
    Offboard {
        /// Whole addresses, or ids.
        users: Vec<String>,
        removal: Removal,
        /// Someone to make an administrator first.
        successor: Option<String>,
        /// Someone to take over what they have charge of.
        hand_over: Option<String>,
        delete_webhooks: bool,
    },
    Onboard {
        email: String,
        name: String,
        wish: PlacementWish,
    },
    Move {
        user: String,
        wish: PlacementWish,
        hand_over: Option<String>,
    },
    Everyday(Everyday),
    /// What an access review has revoked.
    Revocations(Vec<Access>),
    Key {
        name: String,
        action: KeyAction,
    },
}

#[derive(Clone, Debug, strum::IntoStaticStr)]
pub enum KeyAction {
    Create(Option<Permissions>, SecretTerms),
    Narrow(Option<Permissions>),
    Quarantine,
    /// Without permissions, the successor gets the old key's.
    Replace(Option<Permissions>, SecretTerms),
    Rotate(SecretTerms),
    Delete,
}

#[derive(Clone, Debug)]
pub struct Permissions {
    pub preset: &'static Preset,
    /// By name, for a preset that is for one destination.
    pub destination: Option<String>,
}

#[derive(Clone, Debug)]
pub struct SecretTerms {
    pub expiry: Expiry,
    pub sink: Sink,
}

impl Request {
    /// For the history. Nothing is recognised by it.
    pub(super) fn title(&self) -> String {
        match self {
            Self::Harden(_) => "Hardening pass".into(),
            Self::Offboard { users, .. } => format!("Offboard {}", text::list(users)),
            Self::Onboard { email, .. } => format!("Onboard {email}"),
            Self::Move { user, .. } => format!("Move {user}"),
            Self::Everyday(everyday) => everyday.title(),
            Self::Revocations(_) => "Access review".into(),
            Self::Key { name, action } => format!("{} key {name}", <&str>::from(action)),
        }
    }

    /// Whether it takes the whole account to know which operations it means.
    pub(super) fn is_about_everything(&self) -> bool {
        matches!(self, Self::Harden(_))
    }

    /// What must be read to know which operations it means. They have needs of their own.
    pub(super) fn needs(&self, facts: Facts) -> BTreeSet<Need> {
        let account = facts.account;
        let person = |name: &String| {
            Some(Need::Person(
                account.find_user(name, Typed::Whole).ok()?.id.clone(),
            ))
        };
        match self {
            Self::Onboard { wish, .. } => wish.like.iter().filter_map(person).collect(),
            Self::Move { user, wish, .. } => {
                wish.like.iter().chain([user]).filter_map(person).collect()
            }
            Self::Everyday(everyday) => everyday.needs(account).into_iter().collect(),
            Self::Revocations(revoked) => revoked
                .iter()
                .filter_map(|access| Some(Need::of(&access.holder()?)))
                .collect(),
            Self::Harden(_) | Self::Offboard { .. } | Self::Key { .. } => BTreeSet::new(),
        }
    }

    /// An address in another letter case is normally the same person's. It is not if that spelling
    /// belonged to someone else, whom an earlier run deleted.
    pub(super) fn ensure_means_no_namesake(
        &self,
        account: &Account,
        history: &History,
    ) -> Result<()> {
        let Self::Offboard {
            users, successor, ..
        } = self
        else {
            return Ok(());
        };
        for name in users.iter().chain(successor).map(|name| name.trim()) {
            let Some(found) = account
                .user_by_email(name)
                .filter(|user| user.email != name)
            else {
                continue;
            };
            let mut leavers = history.runs.iter().flat_map(Run::leavers);
            if leavers.any(|leaver| leaver.namesakes.contains(&found.id)) {
                let message = format!(
                    "no user is exactly \"{name}\", and {} is not the one who was offboarded",
                    found.email
                );
                return Err(Error::input(message).hint(
                    "Nothing was written. If you mean them, type the address as it is there.",
                ));
            }
        }
        Ok(())
    }

    pub(super) fn resolve(&self, facts: Facts) -> Result<Defaults> {
        let operations = match self {
            Self::Harden(steps) => return Ok(hardening::defaults(facts, steps)),
            Self::Onboard { email, name, wish } => return onboarding(facts, email, name, wish),
            Self::Move {
                user,
                wish,
                hand_over,
            } => return relocation(facts, user, wish, hand_over.as_deref()),
            Self::Everyday(everyday) => return everyday.resolve(facts),
            Self::Revocations(revoked) => return Ok(access_review::revocations(facts, revoked)),
            Self::Offboard {
                users,
                removal,
                successor,
                hand_over,
                delete_webhooks,
            } => {
                let find = |name: &String| {
                    facts
                        .account
                        .find_user(name, Typed::Whole)
                        .map(|user| user.id.clone())
                };
                let leavers: Vec<_> = users.iter().map(find).try_collect()?;
                let mut operations = Vec::new();
                if let Some(name) = successor {
                    operations.push(Staged::promotion(facts, &find(name)?));
                }
                if let Some(name) = hand_over {
                    operations.extend(hand_overs(
                        facts,
                        &leavers,
                        &find_successor(facts, name, &leavers)?,
                    ));
                }
                if *delete_webhooks {
                    operations.extend(webhook_deletions(facts, &leavers));
                }
                operations.extend(offboardings(facts, &leavers, *removal)?);
                operations
            }
            Self::Key { name, action } => {
                vec![Staged::new(action.operation(facts.account, name)?, facts)]
            }
        };
        Ok(Defaults {
            draft: Draft::of(operations),
            cautions: Vec::new(),
        })
    }
}

/// Refuses them all if one of the people is protected.
pub fn offboardings(facts: Facts, users: &[UserId], removal: Removal) -> Result<Vec<Staged>> {
    let guards = Guards::new(
        facts.account,
        Protections::of(facts.policy),
        AdminMinimum::Kept,
    );
    let mut operations = Vec::new();
    for user in users
        .iter()
        .unique()
        .filter_map(|id| facts.account.users.get(id))
    {
        if let Some(what) = guards.protects(&user.id) {
            let message = format!(
                "refused: {} is {what}, and cannot be offboarded",
                user.email
            );
            return Err(Error::input(message).hint("Nothing was written."));
        }
        let operation = Operation::Offboard {
            user: user.id.clone(),
            removal,
        };
        operations.push(Staged::new(operation, facts).because("Offboarding"));
    }
    Ok(operations)
}

/// These go before the offboardings, which then leave less behind.
pub fn hand_overs(facts: Facts, leavers: &[UserId], successor: &UserId) -> Vec<Staged> {
    let hand_over = |user: &UserId| Operation::HandOver {
        user: user.clone(),
        successor: successor.clone(),
    };
    leavers
        .iter()
        .unique()
        .map(|user| Staged::new(hand_over(user), facts).because("Offboarding"))
        .collect()
}

pub fn webhook_deletions(facts: Facts, leavers: &[UserId]) -> Vec<Staged> {
    let theirs = leavers
        .iter()
        .unique()
        .flat_map(|user| facts.account.webhooks_of(user));
    let deletions = theirs.map(|hook| Operation::DeleteWebhook {
        webhook: hook.id.clone(),
    });
    deletions
        .map(|operation| Staged::new(operation, facts).because("A leaver created it"))
        .collect()
}

/// Refuses at once what the guards could never let through, so that it is not signed off as
/// revoked.
pub fn ensure_revocable(facts: Facts, access: &Access) -> Result<()> {
    let guards = Guards::new(
        facts.account,
        Protections::of(facts.policy),
        AdminMinimum::Waived,
    );
    let draft = access_review::revocations(facts, std::slice::from_ref(access)).draft;
    for planned in draft.compile(facts, "").plan.changes {
        if let Some(hold) = guards.refuse(&planned.change, facts.account, facts.now) {
            return Err(Error::input(format!("That would be {hold}.")));
        }
    }
    Ok(())
}

impl KeyAction {
    fn operation(&self, account: &Account, name: &str) -> Result<Operation> {
        if let Some(why) = account.missing(Source::Keys) {
            return Err(Error::unfinished(why));
        }
        let key = || account.find_key(name);
        Ok(match self {
            Self::Create(permissions, terms) => {
                let rules = rules(account, permissions.as_ref(), None)?;
                Operation::CreateKey {
                    new: terms.new_key(account, name.to_owned(), rules)?,
                }
            }
            Self::Narrow(permissions) => {
                Operation::set_key_rules(key()?, rules(account, permissions.as_ref(), None)?)
            }
            Self::Quarantine => keys::quarantine(key()?),
            Self::Replace(permissions, terms) => {
                let old = key()?;
                let rules = rules(account, permissions.as_ref(), Some(old))?;
                let new = terms.new_key(account, keys::successor_name(account, old), rules)?;
                Operation::ReplaceKey {
                    old: old.id.clone(),
                    new,
                }
            }
            Self::Rotate(SecretTerms { expiry, sink }) => Operation::RotateKey {
                key: key()?.id.clone(),
                expiry: *expiry,
                sink: sink.clone(),
            },
            Self::Delete => Operation::DeleteKey {
                key: key()?.id.clone(),
            },
        })
    }
}

impl SecretTerms {
    fn new_key(&self, account: &Account, name: String, rules: Vec<Rule>) -> Result<NewKey> {
        keys::vet_name(account, &name)?;
        Ok(NewKey {
            name,
            rules,
            expiry: self.expiry,
            sink: self.sink.clone(),
        })
    }
}

/// The rules of a preset or, if none is named, of `predecessor`.
fn rules(
    account: &Account,
    permissions: Option<&Permissions>,
    predecessor: Option<&Key>,
) -> Result<Vec<Rule>> {
    let Some(Permissions {
        preset,
        destination,
    }) = permissions
    else {
        let inherited = predecessor.and_then(|key| key.rules.clone());
        return inherited.ok_or_else(|| Error::input("say what the key may do with --preset"));
    };
    let id = &preset.id;
    match destination {
        Some(name) if preset.scoped => Ok(preset.rules(Some(&account.find_destination(name)?.id))),
        Some(_) => Err(Error::input(format!(
            "the preset {id} takes no --destination"
        ))),
        None if preset.scoped => Err(Error::input(format!("the preset {id} needs --destination"))),
        None => Ok(preset.rules(None)),
    }
}
