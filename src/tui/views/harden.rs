//! The Harden tab: the opening questions, the seven steps, and the finish.

use std::collections::HashMap;

use itertools::Itertools;

use super::common;
use crate::{
    account::Object,
    app::tallies,
    checks::{Facts, Status},
    plan::{
        Proposal,
        pass::{self, Advice, STEPS},
    },
    text,
    tui::{
        content::{Line, Listing, Row, Sheet, Target, Tone, dim, link, number, plain, toned},
        state::State,
    },
};

/// How much of the pass is done, and the words to go with it.
pub fn clock(state: &State) -> (f64, String) {
    let total: u32 = STEPS.iter().map(|step| step.minutes).sum();
    let done: u32 = state
        .progress
        .steps_done
        .iter()
        .map(|step| pass::step(*step).minutes)
        .sum();
    let words = match state.progress.step {
        None => format!("Not begun · {total} min"),
        Some(_) => format!(
            "{} of {} steps done · {} of {total} min used",
            state.progress.steps_done.len(),
            STEPS.len(),
            state.progress.seconds_spent / 60
        ),
    };
    ((f64::from(done) / f64::from(total)).min(1.0), words)
}

fn staged(state: &State) -> HashMap<&str, &Proposal> {
    state
        .progress
        .staged
        .proposals
        .iter()
        .filter_map(|proposal| Some((proposal.answers.as_deref()?, proposal)))
        .collect()
}

pub fn listing(state: &State) -> Listing {
    let staged = staged(state);
    let row = |step: u8, title: String| {
        let (taken, open): (Vec<_>, Vec<_>) = state
            .advice(step)
            .iter()
            .map(|advice| &advice.finding)
            .partition(|finding| staged.contains_key(finding.key().as_str()));
        let count = open.iter().filter(|finding| finding.counts()).count();
        let unknown = if open.iter().any(|finding| finding.status == Status::Unknown) {
            "?"
        } else {
            ""
        };
        let waiting = taken
            .iter()
            .filter_map(|finding| staged.get(finding.key().as_str()))
            .flat_map(|proposal| &proposal.changes)
            .any(|change| change.belongs_to_idp());
        let asked = crate::app::open_tasks(&state.history.runs)
            .iter()
            .any(|open| open.task.for_idp && open.task.step == Some(step));
        let status = match () {
            () if state.loaded.policy.uses_scim() && (waiting || asked) => {
                toned("waiting", Tone::Warn)
            }
            () if state.progress.steps_done.contains(&step) => toned("done", Tone::Good),
            () if state.progress.step == Some(step) => toned("now", Tone::Strong),
            () => dim(if step == 0 {
                String::new()
            } else {
                format!("{} min", pass::step(step).minutes)
            }),
        };
        let fixes = toned(
            if taken.is_empty() {
                String::new()
            } else {
                format!("*{}", taken.len())
            },
            Tone::Staged,
        )
        .ranked(taken.len() as i64);
        Row::new(
            Target::Step(step),
            [
                plain(title),
                plain(format!("{count}{unknown}")).ranked(count as i64),
                status,
                fixes,
            ],
        )
    };
    let steps = pass::numbers().map(|step| row(step, format!("{step} {}", pass::step(step).title)));
    let rows = [Row::new(Target::Overview, [plain("  Questions")])]
        .into_iter()
        .chain(steps)
        .chain([
            Row::new(Target::Finish, [plain("  Finish")]),
            row(0, "  More checks".into()),
            super::sso::row(state),
        ]);
    Listing::new(&["step", "open", "", "staged"], rows)
}

pub fn fill(sheet: &mut Sheet, state: &State, row: &Target) {
    state
        .account()
        .why_partial()
        .iter()
        .for_each(|why| sheet.push(toned(format!("Partial: {why}."), Tone::Warn)));
    match row {
        Target::Step(0) => more(sheet, state),
        Target::Sso => super::sso::fill(sheet, state),
        Target::Step(step) => self::step(sheet, state, *step),
        Target::Finish => finish(sheet, state),
        _ => questions(sheet, state),
    }
}

fn questions(sheet: &mut Sheet, state: &State) {
    let policy = &state.loaded.policy;
    sheet.titled("The hardening pass");
    sheet.text("Seven steps, about 90 minutes. Each shows what it found and proposes fixes, which you stage, alter or decline.");
    sheet.gap();
    sheet.text("Nothing is written to Fivetran until the review at the end, and you can quit at any point without losing your place.");
    sheet.heading("What the API cannot tell");
    let answer = |known: Option<bool>| {
        Some(
            known
                .map_or("not answered", |yes| if yes { "yes" } else { "no" })
                .to_owned(),
        )
    };
    let names = |names: &[String]| {
        Some(if names.is_empty() {
            "none named".into()
        } else {
            names.join(", ")
        })
    };
    sheet.fields([
        ("SCIM is on", answer(policy.scim)),
        ("plan has teams", answer(policy.teams)),
        ("break-glass", names(&policy.break_glass)),
        ("service users", names(&policy.service_users)),
    ]);
    sheet.gap();
    sheet.push(toned(
        if state.progress.step.is_none() {
            "Press enter to begin."
        } else {
            "Press enter to change these answers."
        },
        Tone::Strong,
    ));
}

fn finding_line(Advice { finding, remedies }: &Advice, staged: Option<&Proposal>) -> Line {
    let name = if finding.object == Object::Account {
        toned(&finding.subject, Tone::Strong)
    } else {
        crate::tui::content::Piece {
            tone: Tone::Strong,
            ..link(&finding.subject, finding.object.clone())
        }
    };
    let mark = match (staged, finding.status) {
        (Some(_), _) => toned("[*]", Tone::Staged),
        (None, Status::Open) if !remedies.is_empty() => plain("[ ]"),
        _ => dim(" · "),
    };
    let mut line = Line::new(
        [mark, common::severity(finding)],
        [name, dim(" · "), plain(&finding.message)],
    )
    .about(Target::Finding(finding.key()));
    line.below = match (staged, &finding.exception, remedies.first()) {
        (Some(proposal), ..) => vec![vec![toned(
            format!("staged: {}", proposal.title),
            Tone::Staged,
        )]],
        (_, Some(exception), _) => {
            vec![vec![dim(format!(
                "declined until {}: {}",
                exception.expires, exception.reason
            ))]]
        }
        (.., Some(remedy)) => {
            let offer = if remedy.by_default {
                toned(format!("→ {}", remedy.label), Tone::Good)
            } else {
                dim(format!("your choice: {}", remedy.label))
            };
            [offer]
                .into_iter()
                .chain(
                    remedy
                        .caution
                        .iter()
                        .map(|caution| toned(caution, Tone::Warn)),
                )
                .map(|piece| vec![piece])
                .collect()
        }
        _ => Vec::new(),
    };
    line
}

fn by_check(sheet: &mut Sheet, state: &State, step: u8) {
    let staged = staged(state);
    for (check, group) in &state
        .advice(step)
        .iter()
        .chunk_by(|advice| advice.finding.check)
    {
        sheet.section(
            &check.about().title,
            group.map(|advice| {
                finding_line(advice, staged.get(advice.finding.key().as_str()).copied())
            }),
        );
    }
}

fn more(sheet: &mut Sheet, state: &State) {
    sheet.titled("More checks");
    sheet.push(dim("These are not part of the pass: jobs, approvals, rotation, lakes, cost and the roster. They keep the account clean afterwards."));
    by_check(sheet, state, 0);
    if state.advice(0).is_empty() {
        sheet.push(toned("Nothing found.", Tone::Good));
    }
}

fn step(sheet: &mut Sheet, state: &State, number: u8) {
    let (step, account) = (pass::step(number), state.account());
    sheet.titled(format!(
        "Step {number} · {} · {} min",
        step.title, step.minutes
    ));
    sheet.push(dim(&step.why));
    let aside = match number {
        4 | 5 if account.is_small() => {
            Some("With one destination and so few connections, this step only informs.")
        }
        4 if !state.loaded.policy.has_teams(account) => Some(
            "Teams are not available on this plan. Review the direct grants, and revoke any that are not needed on the Users tab.",
        ),
        1 | 2 | 4 | 5 if state.loaded.policy.uses_scim() => Some(
            "With SCIM on, changes to users, account roles and teams go into a request for your identity provider.",
        ),
        _ => None,
    };
    aside
        .iter()
        .for_each(|aside| sheet.push(toned(*aside, Tone::Warn)));
    by_check(sheet, state, number);
    if state.advice(number).is_empty() {
        sheet.gap();
        sheet.push(toned(
            "Nothing found. Press n for the next step.",
            Tone::Good,
        ));
    }
    if number == 2 {
        let facts = state.projected();
        let admins = facts.account.admins().map(|user| {
            Line::row(
                [common::named(account, Object::User(user.id.clone()))],
                [dim(format!("last login {}", user.last_login(state.now)))],
            )
        });
        sheet.section("Administrators once what is staged is applied", admins);
    }
}

/// Open findings when the pass began, and in `facts`.
pub fn before_and_after(sheet: &mut Sheet, state: &State, facts: Facts, heading: &str) {
    let rows = tallies(facts, &state.progress.before)
        .into_iter()
        .map(|tally| {
            let after = toned(
                tally.after.to_string(),
                if tally.after == 0 {
                    Tone::Good
                } else {
                    Tone::Warn
                },
            )
            .ranked(0);
            Line::row(
                [number(tally.before), dim("→"), after],
                [plain(tally.title)],
            )
        });
    sheet.section(heading, rows);
}

fn finish(sheet: &mut Sheet, state: &State) {
    sheet.titled("Finish");
    match &state.staging.plan {
        Some(plan) => {
            let (changes, tasks) = (
                text::count(plan.changes.len(), "change"),
                text::count(plan.tasks.len(), "manual task"),
            );
            sheet.push(toned(
                format!("{changes} and {tasks} are staged. Press p to review them."),
                Tone::Strong,
            ));
        }
        None => sheet.text("Nothing is staged. Press enter to save the report or to start afresh."),
    }
    if state.progress.step.is_some() {
        before_and_after(
            sheet,
            state,
            state.projected(),
            if state.staging.plan.is_some() {
                "Open findings: at the start → once applied"
            } else {
                "Open findings: at the start → now"
            },
        );
    }
}
