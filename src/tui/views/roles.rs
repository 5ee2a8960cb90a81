//! The Roles tab.

use crate::{
    account::User,
    checks::{Check, Finding},
    policy::Job,
};
use itertools::Itertools;

use super::common;
use crate::{
    account::{Holder, Object, Role, Source},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, link, number, plain, toned},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let (account, held) = (state.account(), state.account().role_holders());
    let rows = account.roles.all().into_iter().map(|(role, tiers)| {
        let level = account
            .roles
            .level(&role)
            .map_or(plain(""), |level| toned(level.to_string(), level));
        Row::new(
            Object::Role(role.clone()),
            [
                plain(role.as_str()),
                number(held.get(role.as_str()).map_or(0, Vec::len)),
                level,
                dim(tiers.iter().join(", ")),
            ],
        )
    });
    let jobs = state.loaded.policy.jobs().into_keys().map(|job| {
        let holders = job_holders(state, job);
        let over = holders
            .iter()
            .filter(|(_, excess)| excess.is_some())
            .count();
        let over = toned(
            if over == 0 {
                String::new()
            } else {
                format!("{over} over")
            },
            Tone::Warn,
        );
        Row::new(
            Target::Job(job.into()),
            [
                plain(format!("job {job}")),
                number(holders.len()),
                over,
                dim("baseline"),
            ],
        )
    });
    Listing::new(&["role", "held", "level", "scope"], rows.chain(jobs))
}

/// Everyone with a job, and the finding that they exceed it.
fn job_holders<'a>(state: &'a State, job: &str) -> Vec<(&'a User, Option<&'a Finding>)> {
    let excess = |user: &User| {
        state
            .findings(&Object::User(user.id.clone()))
            .iter()
            .find(|finding| finding.check == Check::JobExceeded && finding.counts())
    };
    let holders = state
        .account()
        .users
        .values()
        .filter(|user| state.loaded.policy.job_of(user) == Some(job));
    holders
        .map(|user| (user, excess(user)))
        .sorted_by_key(|(user, excess)| (excess.is_none(), &user.email))
        .collect()
}

pub fn job(sheet: &mut Sheet, state: &State, name: &str) {
    sheet.titled(format!("{name} · job in the baseline"));
    sheet.heading("Allows at most");
    sheet.text(
        state
            .loaded
            .policy
            .job(name)
            .map(Job::limits)
            .unwrap_or_default(),
    );
    let holders = job_holders(state, name);
    sheet.heading(format!("Held by {}", text::count(holders.len(), "person")));
    sheet.table(holders.into_iter().map(|(user, excess)| {
        let name = link(&user.email, Object::User(user.id.clone()));
        match excess {
            Some(finding) => Line::new([name], [toned(&finding.message, Tone::Warn)])
                .about(Target::Finding(finding.key())),
            None => Line::row([name], [dim("within it")]),
        }
    }));
    sheet.gap();
    sheet.push(dim(
        "To give jobs, mark people on the Users tab and press e. b stages the fix for everyone who exceeds theirs.",
    ));
}

pub fn fill(sheet: &mut Sheet, state: &State, role: &Role) {
    let account = state.account();
    let standard = account.roles.standard(role);
    sheet.titled(format!(
        "{role} · {}",
        standard.map_or("custom role".into(), |found| format!("{} role", found.tier))
    ));
    account.missing(Source::Roles).iter().for_each(|why| {
        sheet.push(toned(
            format!("Custom roles may be missing: {why}."),
            Tone::Warn,
        ))
    });
    sheet.heading("Allows");
    sheet.text(account.roles.allows(role));
    let described = account
        .roles
        .listed(role)
        .filter(|listed| listed.custom)
        .map(|listed| listed.description.clone());
    sheet.fields([
        ("described as", described),
        ("older names", standard.map(|found| found.older.join(", "))),
    ]);

    let held = account.holders().flat_map(|(holder, grants)| {
        grants
            .iter()
            .filter(|(_, held)| account.roles.name(held) == role.as_str())
            .map(move |(scope, _)| (holder.clone(), scope))
    });
    let holders = held.collect_vec();
    sheet.heading(format!("Held {}", text::count(holders.len(), "time")));
    let rosters = std::cell::LazyCell::new(|| account.members_by_team());
    sheet.table(
        holders
            .into_iter()
            .sorted_by_cached_key(|(holder, _)| {
                (
                    matches!(holder, Holder::User(_)),
                    account.holder_name(holder),
                )
            })
            .map(|(holder, scope)| {
                let members = if let Holder::Team(team) = &holder {
                    rosters.get(team)
                } else {
                    None
                };
                let members = members.map(|members| {
                    dim(format!(
                        " · for {}",
                        text::list(members.iter().map(|user| &user.email))
                    ))
                });
                let text = [dim("on "), common::named(account, scope)]
                    .into_iter()
                    .chain(members);
                Line::row([link(account.holder_name(&holder), &holder)], text)
                    .about(Target::Grant(holder, scope.clone()))
            }),
    );
}
