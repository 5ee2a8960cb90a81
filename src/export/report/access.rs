//! The report's sections on who has access now.

use itertools::Itertools;

use super::{AuditReport, Block, shown, table};
use crate::{
    account::{Level, Reach, Source},
    checks::{Check, Facts, Finding, Severity, Status},
    text,
};

/// As many destinations as fit across a printed page.
const ACROSS: usize = 8;

pub fn summary(audit: &AuditReport, findings: &[Finding]) -> Vec<Block> {
    let Facts {
        account, policy, ..
    } = audit.facts;
    let open = |severity| {
        findings
            .iter()
            .filter(|finding| finding.status == Status::Open && finding.severity == severity)
            .count()
    };
    let with = |status| {
        findings
            .iter()
            .filter(|finding| finding.status == status)
            .count()
    };
    let census = account.access_counts();
    let rows = account
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
        .map(|destination| {
            let count = census.get(&destination.id).copied().unwrap_or_default();
            let environment = policy
                .label(account, &destination.id)
                .to_string()
                .replace('?', " (by its name)");
            [
                destination.name.clone(),
                destination.service_name().into(),
                environment,
                count.people.to_string(),
                count.blast_radius(),
            ]
        });
    let sizes = [
        (account.users.len(), "user"),
        (account.teams.len(), "team"),
        (account.destinations.len(), "destination"),
        (account.connections.len(), "connection"),
    ];
    vec![
        Block::Text(format!(
            "The account has {}. Its layout is {}.",
            text::list(sizes.map(|(n, noun)| text::count(n, noun))),
            policy.layout(account)
        )),
        Block::Text(format!(
            "Open findings: {} high, {} medium and {} low. Excepted: {}. Could not be checked: {}.",
            open(Severity::High),
            open(Severity::Medium),
            open(Severity::Low),
            with(Status::Excepted),
            with(Status::Unknown)
        )),
        table(
            [
                "Destination",
                "Type",
                "Environment",
                "People",
                "Blast radius",
            ],
            rows,
            "No destination was read.",
        ),
    ]
}

pub fn limits(audit: &AuditReport, findings: &[Finding]) -> Vec<Block> {
    let facts = audit.facts;
    let unknown = findings
        .iter()
        .filter(|finding| finding.status == Status::Unknown)
        .map(|finding| {
            format!(
                "{}, {}: {}",
                finding.check, finding.subject, finding.message
            )
        });
    let unasked = Check::all()
        .filter_map(|check| check.about().asks)
        .filter(|input| !facts.inputs.has(*input))
        .unique_by(ToString::to_string);
    let rows = facts
        .account
        .warnings()
        .into_iter()
        .chain(unknown)
        .chain(unasked.map(|input| format!("the checks that need {input} were not run")));
    vec![
        table(["Gap"], rows.map(|gap| [gap]), "Everything that was asked for was read, and every check ran."),
        Block::Text("Fivetran's API never shows single sign-on settings, what a custom role allows, who holds a lake's credentials, or grants inside a warehouse. Changes, reviews and tasks are those recorded on the machine that made this report.".into()),
    ]
}

pub fn administrators(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
) -> Vec<Block> {
    let rows = account
        .admins()
        .sorted_by_key(|user| &user.email)
        .map(|user| {
            let marks = user
                .marks()
                .into_iter()
                .chain(policy.is_break_glass(user).then_some("break-glass"))
                .join(", ");
            [
                user.email.clone(),
                user.full_name(),
                account
                    .account_paths(user)
                    .map(|path| account.describe_path(&path))
                    .join(", "),
                user.last_login(now),
                marks,
            ]
        });
    vec![table(
        ["Address", "Name", "Through", "Last login", "Notes"],
        rows,
        "No administrator was read.",
    )]
}

pub fn matrix(Facts { account, .. }: Facts) -> Vec<Block> {
    let teams = account
        .teams
        .values()
        .map(|team| (format!("team {}", team.name), account.reaches(&team.grants)))
        .sorted_by(|a, b| a.0.cmp(&b.0));
    let marked = |name: &str, marks: Vec<&str>| {
        if marks.is_empty() {
            name.to_owned()
        } else {
            format!("{name} ({})", marks.join(", "))
        }
    };
    let people = account
        .users
        .values()
        .sorted_by_key(|user| &user.email)
        .map(|user| {
            (
                marked(&user.email, user.marks()),
                account.reaches(&user.grants),
            )
        });
    let keys = account
        .keys
        .values()
        .sorted_by_key(|key| &key.name)
        .map(|key| (format!("key {}", key.name), account.key_reaches(key)));
    let everyone = teams.chain(people).chain(keys).collect_vec();
    let destinations = account
        .destinations
        .values()
        .sorted_by_key(|destination| &destination.name)
        .collect_vec();
    let tables = destinations.chunks(ACROSS).map(|some| {
        let rows = everyone.iter().filter(|(_, reaches)| {
            some.iter()
                .any(|destination| reaches.contains_key(&destination.id))
        });
        let rows = rows.map(|(name, reaches)| {
            [name.clone()]
                .into_iter()
                .chain(some.iter().map(|found| {
                    reaches
                        .get(&found.id)
                        .map(Reach::summary)
                        .unwrap_or_default()
                }))
                .collect()
        });
        Block::Table {
            class: "matrix",
            head: ["Who".to_owned()]
                .into_iter()
                .chain(some.iter().map(|found| found.name.clone()))
                .collect(),
            rows: rows.collect(),
        }
    });
    let outside = everyone
        .iter()
        .filter(|(_, reaches)| reaches.is_empty())
        .map(|(name, _)| name)
        .join(", ");
    let legend = format!(
        "The highest level by any path. {}: everything, including members. {}: create, change and delete any connection. {}: view, and add connections. {}: read only. {}: roles on single connections. {}: a custom role.",
        Level::Manage,
        Level::Edit,
        Level::Create,
        Level::View,
        Level::Connections,
        Level::Unknown
    );
    let outside = (!outside.is_empty() && account.is_complete())
        .then(|| Block::Text(format!("These reach no destination: {outside}.")));
    [Block::Text(legend)]
        .into_iter()
        .chain(tables)
        .chain(outside)
        .collect()
}

pub fn keys(
    Facts {
        account,
        policy,
        now,
        ..
    }: Facts,
) -> Vec<Block> {
    let rows = account
        .keys
        .values()
        .sorted_by_key(|key| &key.name)
        .map(|key| {
            let (note, rules) = (
                policy.key(key).cloned().unwrap_or_default(),
                key.rules().iter().map(|rule| rule.describe(account)),
            );
            [
                key.name.clone(),
                shown(note.system),
                shown(note.owner),
                rules
                    .chain(key.marks(now).into_iter().map(String::from))
                    .join("; "),
                key.last_use(now),
                key.expiry(),
            ]
        });
    let none = account
        .missing(Source::Keys)
        .map_or("There are no system keys.".into(), |why| {
            format!("Unknown: {why}.")
        });
    vec![table(
        [
            "Key",
            "System",
            "Owner",
            "Permissions",
            "Last used",
            "Expires",
        ],
        rows,
        &none,
    )]
}

pub fn lakes(
    Facts {
        account, policy, ..
    }: Facts,
) -> Vec<Block> {
    let rows = account.managed_lakes().map(|lake| {
        let note = policy.lake(lake).cloned().unwrap_or_default();
        let writers = account
            .lake_writers(&lake.id)
            .into_iter()
            .map(|(who, power, _)| (power, who.name()))
            .into_group_map();
        let writers = writers
            .into_iter()
            .sorted()
            .rev()
            .map(|(power, people)| format!("{power}: {}", people.join(", ")))
            .join("; ");
        [
            lake.name.clone(),
            shown(note.owner),
            shown(note.write_engines.map(|engines| engines.join(", "))),
            shown(note.regenerated),
            writers,
        ]
    });
    let head = [
        "Lake",
        "Owner",
        "Engines",
        "Regenerated",
        "Can obtain the write credentials",
    ];
    account
        .managed_lakes()
        .next()
        .map(|_| table(head, rows, ""))
        .into_iter()
        .collect()
}
