//! The Users tab.

use crate::checks::Check;
use itertools::Itertools;

use super::common;
use crate::{
    account::{Holder, Object, Source, UserId},
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, plain, toned},
        state::State,
    },
};

pub fn listing(state: &State) -> Listing {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let rows = account.users.values().map(|user| {
        let object = Object::User(user.id.clone());
        let idle = user
            .logged_in_at
            .map(|then| text::days(then, state.now).max(0));
        let login = dim(idle.map_or("never".into(), |days| format!("{days} d")))
            .ranked(idle.unwrap_or(i64::MAX));
        let role = match account.is_admin(user) {
            true => toned("admin", Tone::Bad),
            false => dim(account
                .account_paths(user)
                .map(|path| {
                    account
                        .roles
                        .name(&path.role)
                        .trim_start_matches("Account ")
                        .to_lowercase()
                })
                .join(", ")),
        };
        let standing = state
            .findings(&object)
            .iter()
            .find_map(|finding| match finding.check {
                Check::RosterLeft => Some("left"),
                Check::RosterUnknown => Some("not in roster"),
                _ => None,
            });
        let cells = [
            plain(&user.email),
            common::flags(state, &object),
            login,
            role,
            dim(policy.job_of(user).unwrap_or_default()),
            toned(
                standing.into_iter().chain(user.marks()).join(", "),
                Tone::Warn,
            ),
            dim(user.full_name()),
        ];
        Row::new(object, cells)
    });
    Listing::new(
        &["address", "!", "login", "role", "job", "notes", "name"],
        rows,
    )
    .by_name()
    .when_empty(common::emptiness(
        state,
        Source::Users,
        "This key can see no users.",
    ))
}

pub fn fill(sheet: &mut Sheet, state: &State, id: &UserId) {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let Some(user) = account.users.get(id) else {
        return;
    };
    let marks = user
        .marks()
        .into_iter()
        .chain(policy.is_break_glass(user).then_some("break-glass"));
    sheet.titled(
        [user.email.as_str(), &user.full_name()]
            .into_iter()
            .chain(marks)
            .filter(|part| !part.is_empty())
            .join(" · "),
    );

    let reaches = account
        .reaches(&user.grants)
        .into_iter()
        .sorted_by_key(|(id, reach)| {
            (
                std::cmp::Reverse(reach.level()),
                account.destination_name(id).to_owned(),
            )
        })
        .collect_vec();
    sheet.heading(format!(
        "Reaches {}",
        text::count(reaches.len(), "destination")
    ));
    sheet.table(reaches.iter().map(|(destination, reach)| {
        let name = common::named(account, Object::Destination(destination.clone()));
        common::reach_line(account, reach, name, Vec::new(), false)
            .about(Target::Access(id.clone(), destination.clone()))
    }));
    common::grants(
        sheet,
        account,
        "Holds in their own name",
        &Holder::User(id.clone()),
    );
    common::findings(sheet, state, &Object::User(id.clone()));
    let created = account
        .connections
        .values()
        .filter(|connection| connection.created_by.as_ref() == Some(id));
    sheet.section(
        "Created",
        created.map(|connection| {
            Line::row(
                [],
                [common::named(
                    account,
                    Object::Connection(connection.id.clone()),
                )],
            )
        }),
    );

    let note = policy.people.get(&user.email).cloned().unwrap_or_default();
    sheet.heading("About");
    sheet.fields([
        ("last login", Some(user.last_login(state.now))),
        (
            "added",
            user.created_at.map(|then| text::day(then).to_string()),
        ),
        (
            "API key",
            Some(
                user.has_api_key
                    .map_or("unknown", |has| if has { "yes" } else { "no" })
                    .into(),
            ),
        ),
        ("job", note.job),
        ("domain", note.domain),
        ("last day", note.end_date.map(|day| day.to_string())),
        ("id", Some(id.to_string())),
    ]);
}
