//! The report's sections on what was found, decided, spent and changed.

use crate::cost::Extent;
use std::cmp::Reverse;

use itertools::Itertools;

use super::{AuditReport, Bar, Block, shown, table};
use crate::{
    account::{Object, condense},
    checks::{Facts, Finding, Status},
    cost::{Cents, Figures, Month},
    policy::PlaceNote,
    store::Run,
    text,
};

pub fn findings(facts: Facts, findings: &[Finding]) -> Vec<Block> {
    let open = findings
        .iter()
        .filter(|finding| finding.counts())
        .sorted_by_key(|finding| Reverse(finding.severity));
    let open = open.map(|finding| {
        [
            finding.severity.to_string(),
            finding.check.to_string(),
            finding.subject.clone(),
            finding.message.clone(),
        ]
    });
    let exceptions = facts.policy.exceptions.iter().map(|found| {
        let applies = findings.iter().any(|finding| {
            finding.status == Status::Excepted && finding.exception.as_ref() == Some(found)
        });
        let state = if found.expires.0 < text::day(facts.now) {
            " (expired)"
        } else if applies {
            ""
        } else {
            " (no longer needed)"
        };
        [
            found.check.clone(),
            found.subject.clone(),
            found.reason.clone(),
            shown(found.by.as_ref()),
            format!("{}{state}", found.expires),
        ]
    });
    vec![
        table(
            ["Severity", "Check", "Subject", "Finding"],
            open,
            "No finding is open.",
        ),
        Block::Heading("Exceptions".into()),
        table(
            ["Check", "Subject", "Reason", "By", "Until"],
            exceptions,
            "No finding has been excepted.",
        ),
    ]
}

pub fn approvals(
    Facts {
        account, policy, ..
    }: Facts,
) -> Vec<Block> {
    let destinations = account.destinations.values().map(|found| {
        (
            Object::Destination(found.id.clone()),
            found.created_at,
            policy.destination(found),
        )
    });
    let connections = account
        .connections
        .values()
        .filter(|found| !found.is_platform());
    let all = destinations.chain(connections.map(|found| {
        (
            Object::Connection(found.id.clone()),
            found.created_at,
            policy.connection(account, found),
        )
    }));
    let rows = all.filter_map(|(object, created, note)| {
        let needs_one = created
            .zip(policy.adopted)
            .is_some_and(|(created, adopted)| text::day(created) >= adopted.0);
        let note = note.cloned().unwrap_or_default();
        let recorded = note.approval().is_some();
        let PlaceNote {
            owner,
            approver,
            ticket,
            approved,
            ..
        } = note;
        (needs_one || recorded).then(|| {
            [
                account.name_of(&object),
                shown(created.map(text::day)),
                shown(owner),
                shown(approver),
                shown(ticket),
                shown(approved),
            ]
        })
    });
    let rule = match policy.adopted {
        Some(day) => format!(
            "Connections and destinations created since {day} need an approval. Listed are those, and any other that has one."
        ),
        None => "The policy has no date of adoption, so nothing needs an approval yet.".into(),
    };
    vec![
        Block::Text(rule),
        table(
            ["What", "Created", "Owner", "Approver", "Ticket", "Approved"],
            rows.sorted(),
            "No approval is recorded.",
        ),
    ]
}

pub fn reviews(audit: &AuditReport) -> Vec<Block> {
    let reviews = audit
        .reviews
        .iter()
        .filter(|review| audit.covers(review.signed_at))
        .map(|review| {
            let revoked = review.revoked().map(|decision| {
                let held = audit
                    .facts
                    .account
                    .role_of(&decision.grant.holder, &decision.grant.scope)
                    .map_or("", |_| " (still held)");
                format!(
                    "{}: {} on {}{held}",
                    decision.who, decision.grant.role, decision.place
                )
            });
            [
                text::day(review.signed_at).to_string(),
                review.reviewer.clone(),
                review.decisions.len().to_string(),
                revoked.format("; ").to_string(),
                review.note.clone().unwrap_or_default(),
            ]
        });
    vec![table(
        [
            "Signed off",
            "Reviewer",
            "Grants decided",
            "Marked to revoke",
            "Note",
        ],
        reviews,
        "No access review was signed off in the period.",
    )]
}

pub fn attestations(facts: Facts) -> Vec<Block> {
    let rows = facts
        .policy
        .attestations
        .iter()
        .sorted_by_key(|(_, word)| word.date)
        .map(|(what, word)| {
            [
                word.date.to_string(),
                what.clone(),
                word.by.clone(),
                word.note.clone().unwrap_or_default(),
            ]
        });
    vec![
        Block::Text("Someone's dated word, for what the API cannot show.".into()),
        table(["Date", "What", "By", "Note"], rows, "None is recorded."),
    ]
}

pub fn cost(audit: &AuditReport) -> Vec<Block> {
    let Some(ledger) = audit.facts.ledger() else {
        let why = audit.facts.inputs.usage.clone().and_then(Result::err);
        return vec![Block::Text(format!(
            "Unknown: {}.",
            why.as_deref()
                .unwrap_or("no source of usage data is set up")
        ))];
    };
    let statements = ledger
        .statements()
        .into_iter()
        .filter(|found| (Month::of(audit.since)..=Month::of(audit.until)).contains(&found.month))
        .collect_vec();
    let most = statements
        .iter()
        .map(|statement| statement.figures.usd)
        .max()
        .unwrap_or(Cents(0));
    let bars = statements.iter().map(|statement| {
        let figures = statement.figures;
        let (value, percent) = (
            format!(
                "{} ({})",
                figures.usd,
                figures.basis(Extent::WholeDestinations)
            ),
            figures.usd.percent_of(most).unwrap_or_default().max(0),
        );
        Bar {
            label: statement.period(),
            value,
            percent,
            estimated: figures.billed != Some(figures.usd),
        }
    });
    let lines = statements
        .iter()
        .flat_map(|statement| &statement.destinations)
        .map(|line| (&line.id, line.figures))
        .into_group_map();
    let totals = lines.into_iter().map(|(id, parts)| {
        (
            audit.facts.account.destination_name(id),
            parts.into_iter().sum::<Figures>(),
        )
    });
    let totals = totals
        .sorted_by_key(|(name, figures)| (Reverse(figures.usd), *name))
        .chain([("All", statements.iter().map(|found| found.figures).sum())]);
    let rows = totals
        .filter(|_| !statements.is_empty())
        .map(|(name, figures)| {
            [
                name.to_owned(),
                text::thousands(figures.mar.paid),
                text::thousands(figures.mar.free),
                figures.usd.to_string(),
                figures.basis(Extent::WholeDestinations).into(),
            ]
        });
    let source = format!(
        "The data covers {}. Estimates use {}. Months are whole, even where the period cuts one.",
        ledger.usage.coverage(),
        ledger.curve.name
    );
    let caveats = ledger
        .usage
        .caveats()
        .into_iter()
        .map(|caveat| Block::Text(format!("Note: {caveat}.")));
    let figures = [
        Block::Chart(bars.collect()),
        table(
            ["Destination", "Paid MAR", "Free MAR", "Cost", "Basis"],
            rows,
            "There is no usage data for the period.",
        ),
    ];
    [Block::Text(source)]
        .into_iter()
        .chain(caveats)
        .chain(figures)
        .collect()
}

fn run(run: &Run) -> Vec<Block> {
    let confirmation = &run.confirmation;
    let labelled = [
        ("Approver", &confirmation.approver),
        ("Ticket", &confirmation.ticket),
        ("Administrator minimum waived", &confirmation.waiver),
    ];
    let facts = labelled
        .into_iter()
        .filter_map(|(label, value)| Some(format!(" {label}: {}.", value.as_ref()?)))
        .join("");
    let leavers = run
        .leavers()
        .map(|leaver| match run.verified.get(&leaver.user.id) {
            Some(at) => {
                format!(
                    " {} was offboarded, and had no access when read back at {}.",
                    leaver.user.email,
                    text::moment(*at)
                )
            }
            None => format!(" The removal of {} is not verified.", leaver.user.email),
        });
    let differences = run
        .differences
        .iter()
        .map(|difference| format!(" Difference from the review: {difference}."));
    let about = format!(
        "By {} at {}; {}.{facts}{}",
        run.by,
        text::moment(run.began_at),
        run.status(),
        leavers.chain(differences).join("")
    );
    let changes = run.plan.changes.iter().map(|item| {
        let at = run
            .outcomes
            .get(&item.id)
            .map(|(at, _)| at.strftime("%Y-%m-%d %H:%M").to_string());
        [
            at.unwrap_or_default(),
            run.result(item.id).into(),
            item.summary.clone(),
        ]
    });
    let mut blocks = vec![
        Block::Heading(format!("Run {}: {}", run.number, run.plan.title)),
        Block::Text(about),
        table(
            ["Time (UTC)", "Result", "Change"],
            changes,
            "It wrote nothing.",
        ),
    ];
    // The plan's diff is true of the run only if all of the plan was made.
    if run.progress.settled.len() == run.plan.changes.len() && !run.plan.changes.is_empty() {
        let shifts = condense(&run.plan.access_diff)
            .into_iter()
            .map(|shift| [shift.name, shift.before, shift.after, shift.place_name]);
        blocks.push(table(
            ["Who", "Before", "After", "On"],
            shifts,
            "Nobody's access changed.",
        ));
    }
    let tasks = run.live_tasks().map(|(_, state)| {
        [
            state.task.what.clone(),
            state
                .closed
                .as_ref()
                .map_or("open".into(), |(at, grounds)| {
                    format!("closed on {}, {grounds}", text::day(*at))
                }),
        ]
    });
    blocks.extend(
        run.live_tasks()
            .next()
            .map(|_| table(["Manual task", "State"], tasks, "")),
    );
    blocks
}

pub fn runs(audit: &AuditReport) -> Vec<Block> {
    let is_inside =
        |run: &&Run| audit.covers(run.began_at) || run.written().any(|(at, _)| audit.covers(*at));
    let blocks = audit
        .runs
        .iter()
        .filter(is_inside)
        .flat_map(run)
        .collect_vec();
    if blocks.is_empty() {
        vec![Block::Text("The journal has no run in the period.".into())]
    } else {
        blocks
    }
}

pub fn differences(audit: &AuditReport) -> Vec<Block> {
    let rows = |all: &Vec<crate::account::Difference>| {
        table(
            ["Kind", "Subject", "Change"],
            all.iter().map(|found| {
                [
                    found.kind.into(),
                    found.subject.clone(),
                    found.change.clone(),
                ]
            }),
            "Nothing differs.",
        )
    };
    audit.differences.iter().map(rows).collect()
}
