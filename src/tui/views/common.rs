//! The pieces that several views show alike.

use itertools::Itertools;

use crate::{
    account::{
        Account, Direction, Holder, Object, Path, Principal, Reach, Role, Scope, Shift, Source,
        condense,
    },
    checks::{Finding, Status},
    plan::Leaver,
    tui::{
        content::{Line, Piece, Sheet, Target, Tone, dim, link, plain, toned},
        state::State,
    },
};

pub fn named(account: &Account, object: impl Into<Object>) -> Piece {
    let object = object.into();
    if object == Object::Account {
        plain("the account")
    } else {
        link(account.name_of(&object), object)
    }
}

pub fn role(account: &Account, role: &Role) -> Piece {
    let name = account.roles.name(role);
    link(name, Object::Role(name.into()))
}

/// The cell that shows `*` for a staged change and `!N` for open findings.
pub fn flags(state: &State, object: &Object) -> Piece {
    let open = state
        .findings(object)
        .iter()
        .filter(|finding| finding.counts())
        .collect_vec();
    let count = if open.is_empty() {
        String::new()
    } else {
        format!("!{}", open.len())
    };
    let piece = match state.staging.touched.contains(object) {
        true => toned(format!("*{count}"), Tone::Staged),
        false => toned(
            count,
            open.iter()
                .map(|finding| finding.severity)
                .max()
                .map_or(Tone::Plain, Into::into),
        ),
    };
    piece.ranked(open.len() as i64)
}

/// What an empty list means: not read yet, unreadable, or `none`.
pub fn emptiness(state: &State, source: Source, none: &str) -> String {
    match (&state.trouble, state.account().missing(source)) {
        (_, Some(why)) => format!("Unknown: {why}."),
        (Some(error), _) if state.account().users.is_empty() => {
            format!("{}\n\nPress r to try again.", error.full())
        }
        _ if state.account().users.is_empty() && state.job.is_some() => {
            "Reading the account…".into()
        }
        _ => none.into(),
    }
}

pub fn paths(account: &Account, paths: &[Path], of_key: bool) -> Vec<Piece> {
    let path = |path: &Path| {
        let mut pieces = match &path.team {
            _ if of_key => vec![plain(path.role.as_str())],
            Some(team) => {
                vec![
                    dim("team "),
                    named(account, Object::Team(team.clone())),
                    dim(": "),
                    role(account, &path.role),
                ]
            }
            None if path.scope == Scope::Account => vec![role(account, &path.role)],
            None => vec![dim("direct: "), role(account, &path.role)],
        };
        if let Some(connection) = if let Scope::Connection(id) = &path.scope {
            account.connections.get(id)
        } else {
            None
        } {
            pieces.extend([
                dim(" on "),
                link(&connection.name, Object::Connection(connection.id.clone())),
            ]);
        }
        pieces
    };
    Itertools::intersperse(paths.iter().map(path), vec![dim(", ")])
        .flatten()
        .collect()
}

/// A line of an access table: the level, a name, what stands out, and the paths.
pub fn reach_line(
    account: &Account,
    reach: &Reach,
    name: Piece,
    marks: Vec<String>,
    of_key: bool,
) -> Line {
    let extras = reach
        .summary()
        .split("; ")
        .skip(1)
        .map(|extra| toned(format!("{extra} · "), Tone::Warn))
        .collect_vec();
    let marks = marks
        .into_iter()
        .map(|mark| toned(format!(" · {mark}"), Tone::Warn));
    Line::row(
        [toned(reach.level().to_string(), reach.level()), name],
        extras
            .into_iter()
            .chain(paths(account, &reach.paths, of_key))
            .chain(marks),
    )
}

/// Everyone who reaches a destination or one of its connections.
pub fn who(
    sheet: &mut Sheet,
    state: &State,
    destination: &crate::account::DestinationId,
    only: Option<&crate::account::Connection>,
) {
    let (account, policy) = (state.account(), &state.loaded.policy);
    let found = account.who(destination, only);
    let keys = found
        .iter()
        .filter(|(who, _)| matches!(who, Principal::Key(_)))
        .count();
    let keys_found = if account.has(Source::Keys) {
        crate::text::count(keys, "key")
    } else {
        "keys unknown".into()
    };
    sheet.heading(format!(
        "Who can reach it: {}, {keys_found}",
        crate::text::count(found.len() - keys, "person")
    ));
    sheet.table(found.iter().map(|(who, reach)| match who {
        Principal::User(user) => {
            let idle = user.idle_days(state.now).filter(|days| {
                *days >= policy.thresholds.dormant_days.into()
                    && !policy.is_service(user)
                    && !user.invited
            });
            let marks = user
                .marks()
                .into_iter()
                .map(String::from)
                .chain(idle.map(|days| format!("no login for {days} d")));
            reach_line(
                account,
                reach,
                link(&user.email, who.object()),
                marks.collect(),
                false,
            )
            .about(Target::Access(user.id.clone(), destination.clone()))
        }
        Principal::Key(key) => reach_line(
            account,
            reach,
            link(format!("key {}", key.name), who.object()),
            key.marks(state.now).into_iter().map(String::from).collect(),
            true,
        ),
    }));
    account
        .missing(Source::Keys)
        .iter()
        .for_each(|why| sheet.push(toned(format!("Unknown: {why}."), Tone::Warn)));
    sheet.push(dim(
        "This is access in Fivetran. Grants inside the warehouse are not covered.",
    ));
}

/// The roles that a user or a team holds in its own name.
pub fn grants(sheet: &mut Sheet, account: &Account, heading: &str, holder: &Holder) {
    let held = account.grants(holder).into_iter().flatten();
    let line = |(scope, held): (&Scope, &Role)| {
        Line::row(
            [dim(scope.tier().to_string()), named(account, scope)],
            [role(account, held)],
        )
        .about(Target::Grant(holder.clone(), scope.clone()))
    };
    sheet.section(heading, held.map(line));
}

pub fn shifts(shifts: &[Shift]) -> Vec<Line> {
    let line = |shift: Shift| {
        let tone = match shift.direction {
            Direction::Gains => Tone::Warn,
            Direction::Loses => Tone::Bad,
            Direction::Changes => Tone::Staged,
        };
        let text = [
            toned(format!("{} → {}", shift.before, shift.after), tone),
            dim(" on "),
            plain(shift.place_name),
        ];
        let lake = shift
            .lake
            .map(|lake| toned(format!(" ({lake})"), Tone::Warn));
        Line::new(
            [toned(shift.direction.sign(), tone), plain(shift.name)],
            text.into_iter().chain(lake),
        )
    };
    condense(shifts).into_iter().map(line).collect()
}

/// What comes before an object's own detail: that the answer is partial, and what is staged for it.
pub fn caveats(sheet: &mut Sheet, state: &State, object: &Object) {
    state
        .account()
        .why_partial()
        .iter()
        .for_each(|why| sheet.push(toned(format!("Partial: {why}."), Tone::Warn)));
    let Some(plan) = state
        .staging
        .plan
        .as_ref()
        .filter(|_| state.staging.touched.contains(object))
    else {
        return;
    };
    let changes = plan
        .changes
        .iter()
        .filter(|item| item.change.mentions().contains(object))
        .map(|item| &item.summary);
    let tasks = plan
        .tasks
        .iter()
        .filter(|task| {
            task.for_idp && task.leaver.clone().map(Object::User).as_ref() == Some(object)
        })
        .map(|task| &task.what);
    sheet.heading("Staged, not yet applied");
    sheet.table(
        changes
            .chain(tasks)
            .map(|summary| Line::new([toned("*", Tone::Staged)], [toned(summary, Tone::Staged)])),
    );
    sheet.table(shifts(
        &plan
            .access_diff
            .iter()
            .filter(|shift| shift.who == *object || shift.place == *object)
            .cloned()
            .collect_vec(),
    ));
    sheet.gap();
}

pub fn severity(finding: &Finding) -> Piece {
    match finding.status {
        Status::Open => toned(finding.severity.to_string(), finding.severity),
        Status::Unknown => toned("unknown", Tone::Warn),
        Status::Excepted => dim("excepted"),
    }
}

pub fn findings(sheet: &mut Sheet, state: &State, object: &Object) {
    let line = |finding: &Finding| {
        Line::new(
            [severity(finding)],
            [
                plain(&finding.message),
                dim(format!(" ({})", finding.check)),
            ],
        )
        .about(Target::Finding(finding.key()))
    };
    sheet.section("Findings", state.findings(object).iter().map(line));
}

pub fn leaver(sheet: &mut Sheet, leaver: &Leaver) {
    let nothing = leaver
        .holds
        .is_empty()
        .then(|| "No role and no team".to_owned());
    sheet.bullets(
        format!("{} holds", leaver.user.email),
        leaver.holds.iter().cloned().chain(nothing),
    );
    sheet.bullets("and leaves behind", &leaver.leaves);
}

pub fn warnings(sheet: &mut Sheet, warnings: impl IntoIterator<Item = String>) {
    warnings
        .into_iter()
        .for_each(|warning| sheet.push(toned(warning, Tone::Warn)));
}
