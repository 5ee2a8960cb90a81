//! Offboarding, and what is done along with it.

use itertools::Itertools;

use crate::account::{Account, Object, Source, UserId, WebhookId};
use crate::error::{Error, Result};
use crate::facts::Facts;
use crate::plan::{AdminMinimum, Guards, Operation, Protections, Removal, Staged};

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

pub fn webhook_deletion(account: &Account, id: &str) -> Result<Operation> {
    if let Some(why) = account.missing(Source::Webhooks) {
        return Err(Error::unfinished(why));
    }
    let webhook = WebhookId::from(id.trim());
    if !account.contains(&Object::Webhook(webhook.clone())) {
        let known = account
            .webhooks
            .iter()
            .map(|hook| format!("{} to {}", hook.id, hook.host))
            .join(", ");
        return Err(Error::input(format!("there is no webhook \"{id}\""))
            .hint(format!("The account has: {known}.")));
    }
    Ok(Operation::DeleteWebhook { webhook })
}
