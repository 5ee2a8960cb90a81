//! What a new team is called: after what it holds, in the way that the account's teams are.

use itertools::Itertools;

use crate::account::{Account, Level, Role, Scope, Team, destination_grants};
use crate::text;

/// So many teams must end in a word before it counts as a habit.
const HABIT: usize = 2;

/// `finance-prod-edit`, or `finance-prod-netsuite-manage` for a team on connections. The policy
/// keeps other names under this one.
pub fn name_for(account: &Account, purpose: &[(Scope, Role)]) -> String {
    text::slug(&words_for(account, purpose, |level| level.to_string()))
}

/// `Finance Prod Editors`, where the teams have such names.
pub fn name_by_habit(account: &Account, purpose: &[(Scope, Role)]) -> String {
    let words = words_for(account, purpose, |level| word_for(account, level));
    let is_usual = |habit: fn(&str) -> bool| {
        let following = account.teams.values().filter(|team| habit(&team.name));
        following.count() * 2 > account.teams.len()
    };
    if is_usual(|name| name.starts_with(char::is_uppercase) && !name.contains(['-', '_'])) {
        let parts = words.split(|c: char| !c.is_alphanumeric());
        return parts
            .filter(|part| !part.is_empty())
            .map(text::capitalised)
            .join(" ");
    }
    if is_usual(|name| name.contains('_')) {
        return text::slug(&words).replace('-', "_");
    }
    text::slug(&words)
}

fn words_for(
    account: &Account,
    purpose: &[(Scope, Role)],
    word: impl Fn(Level) -> String,
) -> String {
    let Some((scope, role)) = purpose.first() else {
        return String::new();
    };
    let mut words = vec![account.scope_name(scope)];
    if purpose.len() > 1 {
        words.push(format!("and {} more", purpose.len() - 1));
    }
    let level = account.roles.standard(role).and_then(|role| role.level);
    words.push(level.map_or(role.to_string(), word));
    words.join(" ")
}

/// The word in which the teams with this level end, or else the level's own.
fn word_for(account: &Account, level: Level) -> String {
    let known: &[&str] = match level {
        Level::View => &["readers", "viewers", "read", "ro"],
        Level::Edit => &["editors", "writers", "write", "rw"],
        Level::Manage => &["admins", "managers", "owners"],
        Level::Connections | Level::Create | Level::Unknown => &[],
    };
    let has_level = |team: &&Team| {
        destination_grants(&team.grants).any(|(_, role)| account.roles.level(role) == Some(level))
    };
    let ends_in = |team: &Team, word: &str| {
        let mut words = team.name.rsplit(|c: char| !c.is_alphanumeric());
        let last = words.find(|part| !part.is_empty());
        last.is_some_and(|last| last.eq_ignore_ascii_case(word))
    };
    let is_habit = |word: &&&str| {
        let teams = account.teams.values().filter(|team| ends_in(team, word));
        teams.filter(has_level).count() >= HABIT
    };
    known
        .iter()
        .find(is_habit)
        .map_or(level.to_string(), ToString::to_string)
}
