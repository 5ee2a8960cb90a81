//! The Users tab.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::account::{ADMINISTRATOR, Account, Holder, Object, Source, User, UserId};
use crate::checks::Check;
use crate::facts::Facts;
use crate::text;
use crate::tui::content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, plain, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::tui::views::common::PrincipalKind;

const COLUMNS: [&str; 7] = [
    "address",
    "last login",
    "role",
    "findings",
    "notes",
    "job",
    "name",
];

pub fn listing(scene: Scene) -> Listing {
    let rows = scene.account().users.values().map(|user| row(scene, user));
    let none = "This key can see no users.";
    Listing::new(&COLUMNS, rows)
        .by_name()
        .without_empty_columns()
        .when_empty(common::why_empty(scene, Source::Users, none))
}

fn row(scene: Scene, user: &User) -> Row {
    let object = Object::User(user.id.clone());
    let mut notes = user.marks();
    let roster_note = roster_note(scene, &object);
    let tone = if roster_note.is_some() || user.suspended {
        Tone::Warn
    } else {
        Tone::Dim
    };
    notes.splice(0..0, roster_note);
    let cells = [
        plain(scene.account().short_address(&user.email)),
        last_login(scene, user),
        account_roles(scene.account(), user),
        common::findings_cell(scene, &object),
        toned(notes.join(", "), tone),
        dim(scene.policy().job_of(user).unwrap_or_default()),
        dim(user.full_name()),
        // Beyond the last column, for the filter alone.
        dim(&user.email),
    ];
    Row::new(object, cells)
}

fn last_login(scene: Scene, user: &User) -> Piece {
    let Some(then) = user.logged_in_at else {
        return dim("never").ranked(i64::MAX);
    };
    let days = text::days(then, scene.facts().now).max(0);
    dim(user.last_login(scene.facts().now)).ranked(days)
}

fn account_roles(account: &Account, user: &User) -> Piece {
    let mut short_names = Vec::new();
    for path in account.account_paths(user) {
        let name = account.roles.name(&path.role);
        if account.roles.is(&path.role, ADMINISTRATOR) {
            return plain("admin");
        }
        short_names.push(name.trim_start_matches("Account ").to_lowercase());
    }
    dim(short_names.join(", "))
}

fn roster_note(scene: Scene, user: &Object) -> Option<&'static str> {
    let mut findings = scene.findings(user).iter();
    findings.find_map(|finding| match finding.check {
        Check::RosterLeft => Some("left"),
        Check::RosterUnknown => Some("not in roster"),
        _ => None,
    })
}

pub fn fill(sheet: &mut Sheet, scene: Scene, id: &UserId) {
    let account = scene.account();
    let Some(user) = account.users.get(id) else {
        return;
    };
    let full_name = user.full_name();
    let mut title = vec![user.email.as_str(), &full_name];
    title.extend(user.marks());
    if scene.policy().is_break_glass(user) {
        title.push("break-glass");
    }
    sheet.titled(common::title(&title));

    destinations_reached(sheet, scene.facts(), user);
    let holder = Holder::User(id.clone());
    common::grants(sheet, scene.facts(), "Direct roles and teams", &holder);
    common::findings(sheet, scene, &Object::User(id.clone()));
    connections_created(sheet, account, id);
    about(sheet, scene, user);
}

fn destinations_reached(sheet: &mut Sheet, facts: Facts, user: &User) {
    let account = facts.account;
    let reaches = facts.reaches(user);
    let count = text::count(reaches.len(), "destination");
    sheet.heading(format!("Reaches {count}"));
    let highest_first = reaches
        .iter()
        .sorted_by_key(|(id, reach)| (Reverse(reach.level()), account.destination_name(id)));
    sheet.table(highest_first.map(|(id, reach)| {
        let name = common::named(account, Object::Destination(id.clone()));
        let mut line = common::reach_line(account, reach, name, PrincipalKind::Person);
        let times_left = facts.times_left(&user.id, reach).into_iter();
        line.text
            .extend(times_left.map(|left| toned(format!(" · {left}"), Tone::Staged)));
        line.about(Target::Access(user.id.clone(), id.clone()))
    }));
}

fn connections_created(sheet: &mut Sheet, account: &Account, id: &UserId) {
    let names = account
        .connections
        .values()
        .filter(|connection| connection.created_by.as_ref() == Some(id))
        .map(|connection| common::named(account, Object::Connection(connection.id.clone())));
    sheet.section("Created", names.map(|name| Line::row([], [name])));
}

fn about(sheet: &mut Sheet, scene: Scene, user: &User) {
    let people = &scene.policy().people;
    let note = people.get(&user.email).cloned().unwrap_or_default();
    let added = user.created_at.map(|then| text::day(then).to_string());
    let has_api_key = match user.has_api_key {
        Some(true) => "yes",
        Some(false) => "no",
        None => "unknown",
    };
    sheet.heading("About");
    sheet.fields([
        ("last login", Some(user.last_login(scene.facts().now))),
        ("added", added),
        ("API key", Some(has_api_key.into())),
        ("job", note.job),
        ("domain", note.domain),
        ("last day", note.end_date.map(|day| day.to_string())),
        ("id", Some(user.id.to_string())),
    ]);
}
