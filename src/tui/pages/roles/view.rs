//! The Roles tab: Fivetran's roles, then the jobs in the baseline.

use std::cell::LazyCell;

use itertools::Itertools;

use crate::account::{Account, Holder, Object, Role, Scope, Source, User};
use crate::checks::{Check, Finding};
use crate::policy::Job;
use crate::text;
use crate::tui::content::{
    Line, Listing, Row, Sheet, Target, Tone, dim, link, number, plain, toned,
};
use crate::tui::scene::Scene;
use crate::tui::views::common;

const HOW_TO_GIVE_JOBS: &str = "To give jobs, mark people on the Users tab and press e. \
    b stages the fix for everyone who exceeds theirs.";

pub fn listing(scene: Scene) -> Listing {
    let account = scene.account();
    let holders = account.role_holders();
    let mut rows = Vec::new();
    for (role, tiers) in account.roles.all() {
        let declared = scene.policy().declared_level(&account.roles, &role);
        let level = match account.roles.level(&role) {
            _ if let Some(level) = declared => toned(format!("{level}, as declared"), level),
            Some(level) => toned(level.to_string(), level),
            None => plain(""),
        };
        let cells = [
            plain(role.as_str()),
            number(holders.get(role.as_str()).map_or(0, Vec::len)),
            level,
            dim(tiers.iter().join(", ")),
        ];
        rows.push(Row::new(Object::Role(role), cells));
    }
    for job in scene.policy().jobs().into_keys() {
        rows.push(job_row(scene, job));
    }
    Listing::new(&["role", "held", "level", "scope"], rows)
}

fn job_row(scene: Scene, job: &str) -> Row {
    let holders = job_holders(scene, job);
    let exceeding = holders.iter().filter(|(_, excess)| excess.is_some());
    let over = match exceeding.count() {
        0 => String::new(),
        count => format!("{count} over"),
    };
    let cells = [
        plain(format!("job {job}")),
        number(holders.len()),
        toned(over, Tone::Warn),
        dim("policy"),
    ];
    Row::new(Target::Job(job.into()), cells)
}

/// Everyone with a job, and the finding that they exceed it. Those who do come first.
fn job_holders<'a>(scene: Scene<'a>, job: &str) -> Vec<(&'a User, Option<&'a Finding>)> {
    let users = scene.account().users.values();
    users
        .filter(|user| scene.policy().job_of(user) == Some(job))
        .map(|user| (user, job_exceeded(scene, user)))
        .sorted_by_key(|(user, excess)| (excess.is_none(), &user.email))
        .collect()
}

fn job_exceeded<'a>(scene: Scene<'a>, user: &User) -> Option<&'a Finding> {
    let mut findings = scene.findings(&Object::User(user.id.clone())).iter();
    findings.find(|finding| finding.check == Check::JobExceeded && finding.counts())
}

/// The detail of a job.
pub fn job(sheet: &mut Sheet, scene: Scene, name: &str) {
    sheet.titled(format!("{name} · job"));
    let limits = scene.policy().job(name).map(Job::limits);
    sheet.heading("Allows at most");
    sheet.text(limits.unwrap_or_default());
    let holders = job_holders(scene, name);
    sheet.heading(format!("Held by {}", text::count(holders.len(), "person")));
    sheet.table(
        holders
            .into_iter()
            .map(|(user, excess)| job_holder_line(user, excess)),
    );
    sheet.gap();
    sheet.push(dim(HOW_TO_GIVE_JOBS));
}

fn job_holder_line(user: &User, excess: Option<&Finding>) -> Line {
    let name = link(&user.email, Object::User(user.id.clone()));
    let Some(finding) = excess else {
        return Line::row([name], [dim("within it")]);
    };
    Line::new([name], [toned(&finding.message, Tone::Warn)]).about(Target::Finding(finding.key()))
}

/// The detail of a role.
pub fn fill(sheet: &mut Sheet, scene: Scene, role: &Role) {
    let account = scene.account();
    let standard = account.roles.standard(role);
    sheet.titled(match standard {
        Some(standard) => format!("{role} · {} role", standard.tier),
        None => format!("{role} · custom role"),
    });
    if let Some(why) = account.missing(Source::Roles) {
        let warning = format!("Custom roles may be missing: {why}.");
        sheet.push(toned(warning, Tone::Warn));
    }
    sheet.heading("Allows");
    sheet.text(account.roles.allows(role));
    match scene.policy().declared_level(&account.roles, role) {
        Some(level) => sheet.text(format!("The policy declares that it amounts to {level}.")),
        None if standard.is_none() => sheet.push(dim("Press e to say what it amounts to.")),
        None => {}
    }
    let custom = account.roles.listed(role).filter(|listed| listed.custom);
    let description = custom.map(|listed| listed.description.clone());
    let older_names = standard.map(|standard| standard.older.join(", "));
    sheet.fields([("described as", description), ("older names", older_names)]);
    role_holders(sheet, account, role);
}

/// Every grant of a role, those to teams first.
fn role_holders(sheet: &mut Sheet, account: &Account, role: &Role) {
    let mut holders = Vec::new();
    for (holder, grants) in account.holders() {
        let is_it = |(_, granted): &(&Scope, &Role)| {
            *granted == role || account.roles.name(granted) == role.as_str()
        };
        let scopes: Vec<_> = grants
            .iter()
            .filter(is_it)
            .map(|(scope, _)| scope)
            .collect();
        if !scopes.is_empty() {
            let is_user = matches!(holder, Holder::User(_));
            holders.push((is_user, account.holder_name(&holder), holder, scopes));
        }
    }
    holders.sort_unstable();
    let held = holders.iter().flat_map(|(_, name, holder, scopes)| {
        scopes.iter().map(move |scope| (name, holder, *scope))
    });

    sheet.heading(format!(
        "Held {}",
        text::count(held.clone().count(), "time")
    ));
    let members_by_team = LazyCell::new(|| account.members_by_team());
    sheet.table(held.map(|(name, holder, scope)| {
        let name = link(name, holder);
        let mut pieces = vec![dim("on "), common::named(account, scope)];
        if let Holder::Team(team) = holder
            && let Some(members) = members_by_team.get(team)
        {
            let addresses = text::list(members.iter().map(|user| &user.email));
            pieces.push(dim(format!(" · for {addresses}")));
        }
        Line::row([name], pieces).about(Target::Grant(holder.clone(), scope.clone()))
    }));
}
