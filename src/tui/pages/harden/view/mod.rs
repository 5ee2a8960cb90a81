//! The Harden tab: the opening questions, the seven steps, and the finish.

mod step;
pub mod teams;

use std::collections::HashSet;

use itertools::Itertools;
pub use step::{chosen_to_keep, fixes_of};

use super::sso_view;
use crate::checks::{FindingKey, Step};
use crate::hardening::{Remainder, Section};
use crate::tui::content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, plain, toned};
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::{hardening, text};

fn remainder(scene: Scene, section: Section) -> Remainder {
    scene
        .analysis()
        .outlook()
        .remainder(|other| other == section)
}

/// A step is done once it was worked through, or passed with nothing open.
fn is_done(scene: Scene, step: Step) -> bool {
    let Remainder { open, unknown, .. } = remainder(scene, Section::Step(step));
    let progress = scene.workspace.progress();
    progress.steps_done.contains(&step)
        && (open + unknown == 0 || progress.steps_worked.contains(&step))
}

/// How much of the pass is done, and the words to go with it.
pub fn clock(scene: Scene) -> (f64, String) {
    let progress = scene.workspace.progress();
    let minutes = |step: &Step| hardening::about(*step).minutes;
    let all = Step::all().collect_vec();
    let total: u32 = all.iter().map(minutes).sum();
    if progress.position.is_none() {
        return (0.0, format!("Not begun · {total} min"));
    }
    let done = Step::all()
        .filter(|step| is_done(scene, *step))
        .collect_vec();
    let mut words = format!("{} of {} steps done", done.len(), all.len());
    let skipped = progress.steps_done.len() - done.len();
    if skipped > 0 {
        words += &format!(", {skipped} skipped");
    }
    words += &format!(" · {} of {total} min used", progress.seconds_spent / 60);
    (
        f64::from(done.iter().map(minutes).sum::<u32>()) / f64::from(total),
        words,
    )
}

pub fn listing(scene: Scene) -> Listing {
    let mut rows = vec![Row::new(Target::Overview, [plain("  Questions")])];
    for step in Step::all() {
        let title = plain(format!("{step} {}", hardening::about(step).title));
        rows.push(Row::new(
            Target::Section(Section::Step(step)),
            [title, step_status(scene, step)],
        ));
    }
    rows.push(Row::new(Target::Finish, [plain("  Finish")]));
    let more = format!("{} open", remainder(scene, Section::MoreChecks).open);
    rows.push(Row::new(
        Target::Section(Section::MoreChecks),
        [plain("  More checks"), plain(more)],
    ));
    rows.push(sso_view::row(scene));
    Listing::new(&["step", ""], rows)
}

fn step_status(scene: Scene, step: Step) -> Piece {
    let Remainder {
        open,
        unknown,
        waiting,
    } = remainder(scene, Section::Step(step));
    let is_visited = scene.workspace.progress().steps_done.contains(&step);
    if open > 0 && is_done(scene, step) {
        return toned(format!("{open} left"), Tone::Warn);
    }
    if open > 0 && is_visited {
        return toned(format!("skipped {open}"), Tone::Warn);
    }
    if open > 0 {
        return plain(format!("{open} open"));
    }
    if unknown > 0 {
        return toned(format!("{unknown} unknown"), Tone::Warn);
    }
    if waiting > 0 {
        return toned(format!("{waiting} waiting"), Tone::Good);
    }
    let mut staged_tasks = scene
        .staging()
        .into_iter()
        .flat_map(|staging| &staging.plan.tasks);
    if staged_tasks.any(|task| task.step == Some(step) && task.request().is_some()) {
        return toned("waiting", Tone::Good);
    }
    if is_visited {
        toned("done", Tone::Good)
    } else {
        dim("0 open")
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    common::warn_if_partial(sheet, scene.account());
    match row {
        Target::Section(Section::MoreChecks) => more_checks(sheet, scene),
        Target::Section(Section::Step(step)) => step::fill(sheet, scene, *step),
        Target::Sso => sso_view::fill(sheet, scene),
        Target::Finish => finish(sheet, scene),
        _ => questions(sheet, scene),
    }
}

fn questions(sheet: &mut Sheet, scene: Scene) {
    let policy = scene.policy();
    sheet.titled("The hardening pass");
    sheet.text(
        "Seven steps, about 90 minutes. Each shows what it found and proposes fixes, which you \
         stage, alter or decline.",
    );
    sheet.gap();
    sheet.text(
        "Nothing is written to Fivetran until the review at the end, and you can quit at any \
         point without losing your place.",
    );
    sheet.heading("What the API cannot tell");
    let answer = |known: Option<bool>| match known {
        None => "not answered".to_owned(),
        Some(true) => "yes".to_owned(),
        Some(false) => "no".to_owned(),
    };
    let names = |names: &[String]| {
        if names.is_empty() {
            "none named".into()
        } else {
            names.join(", ")
        }
    };
    sheet.fields([
        ("SCIM is on", Some(answer(policy.scim))),
        ("plan has teams", Some(answer(policy.teams))),
        ("break-glass", Some(names(&policy.break_glass))),
        ("service users", Some(names(&policy.service_users))),
    ]);
    sheet.gap();
    let next = match scene.workspace.progress().position {
        None => "Press enter to begin.",
        Some(_) => "Press enter to change these answers.",
    };
    sheet.push(toned(next, Tone::Strong));
}

fn more_checks(sheet: &mut Sheet, scene: Scene) {
    sheet.titled("More checks");
    sheet.push(dim(
        "Jobs, approvals, rotation, lakes, cost and the roster: what keeps the account clean.",
    ));
    sheet.gap();
    let advice = scene.analysis().advice(Section::MoreChecks);
    if advice.is_empty() && scene.workspace.is_analysed() {
        sheet.push(toned("Nothing found.", Tone::Good));
    }
    sheet.table(common::causes(scene, advice));
}

fn finish(sheet: &mut Sheet, scene: Scene) {
    let outlook = scene.analysis().outlook();
    let staged = scene.workspace.staged_count();
    if staged == 0 {
        sheet.titled("Finish");
    } else {
        sheet.titled("Finish · once what is staged is applied");
    }
    let is_clean = outlook
        .remainder(|section| section != Section::MoreChecks)
        .open
        == 0;
    sheet.push(toned(
        outlook.verdict(),
        if is_clean { Tone::Good } else { Tone::Warn },
    ));
    let next = match staged {
        0 => "Nothing is staged. Save the report, or start afresh.".to_owned(),
        _ => format!(
            "Staged: {}. Press p to review them.",
            text::count(staged, "operation")
        ),
    };
    sheet
        .lines
        .push(Line::new([], [toned(next, Tone::Strong)]).about(Target::Finish));
    if scene.workspace.progress().position.is_some() {
        let heading = "Open findings of the seven steps: before → after";
        common::before_and_after(sheet, scene, heading, &outlook.open_counts());
    }
    sheet.section(
        "What is left, the worst first",
        common::causes(scene, &outlook.left),
    );
    sheet.bullets("Your tasks", &outlook.your_tasks);
    sheet.bullets(
        "For the identity provider's administrator",
        &outlook.idp_tasks,
    );
}

/// Accepting a step: its proposals are taken, and what only a person knows is asked in turn.
#[derive(Debug)]
pub struct Interview {
    pub step: Step,
    /// Whether the step's opening question, if it has one, has been asked.
    pub has_opened: bool,
    /// The findings whose proposal was taken or whose question was asked, so that none is twice.
    pub handled: HashSet<FindingKey>,
}
