//! The Harden tab: the opening questions, the seven steps, and the finish.

use std::collections::HashMap;

use itertools::Itertools;

use super::{common, sso};
use crate::{
    account::Object,
    app::open_tasks,
    checks::{FindingKey, Status, Step},
    plan::{
        Staged, Task,
        pass::{self, Advice, Section},
    },
    store::PassPosition,
    text,
    tui::{
        content::{Line, Listing, Piece, Row, Sheet, Target, Tone, dim, link, plain, toned},
        scene::Scene,
    },
};

/// The staged operations, by the findings that they answer.
type Fixes<'a> = HashMap<&'a FindingKey, &'a Staged>;

fn fixes(scene: Scene<'_>) -> Fixes<'_> {
    let staged = scene.workspace.staged().operations.iter();
    staged
        .filter_map(|staged| Some((staged.finding()?, staged)))
        .collect()
}

/// How much of the pass is done, and the words to go with it.
pub fn clock(scene: Scene) -> (f64, String) {
    let progress = scene.workspace.progress();
    let total: u32 = Step::all().map(|step| pass::about(step).minutes).sum();
    let done: u32 = progress
        .steps_done
        .iter()
        .map(|step| pass::about(*step).minutes)
        .sum();
    let words = match progress.position {
        None => format!("Not begun · {total} min"),
        Some(_) => format!(
            "{} of {} steps done · {} of {total} min used",
            progress.steps_done.len(),
            Step::all().count(),
            progress.seconds_spent / 60
        ),
    };
    (f64::from(done) / f64::from(total), words)
}

pub fn listing(scene: Scene) -> Listing {
    let fixes = fixes(scene);
    let mut rows = vec![Row::new(Target::Overview, [plain("  Questions")])];
    for step in Step::all() {
        rows.push(section_row(scene, Section::Step(step), &fixes));
    }
    rows.push(Row::new(Target::Finish, [plain("  Finish")]));
    rows.push(section_row(scene, Section::MoreChecks, &fixes));
    rows.push(sso::row(scene));
    Listing::new(&["step", "open", "", "staged"], rows)
}

fn section_row(scene: Scene, section: Section, fixes: &Fixes) -> Row {
    let findings = scene
        .analysis()
        .advice(section)
        .iter()
        .map(|advice| &advice.finding);
    let (fixed, open): (Vec<_>, Vec<_>) =
        findings.partition(|finding| fixes.contains_key(&finding.key()));
    let count = open.iter().filter(|finding| finding.counts()).count();
    let unknown = if open.iter().any(|finding| finding.status == Status::Unknown) {
        "?"
    } else {
        ""
    };
    let staged = if fixed.is_empty() {
        String::new()
    } else {
        format!("*{}", fixed.len())
    };
    let (title, status) = match section {
        Section::Step(step) => (
            format!("{step} {}", pass::about(step).title),
            step_status(scene, step),
        ),
        Section::MoreChecks => ("  More checks".into(), dim("")),
    };
    let cells = [
        plain(title),
        plain(format!("{count}{unknown}")).ranked(count as i64),
        status,
        toned(staged, Tone::Staged).ranked(fixed.len() as i64),
    ];
    Row::new(Target::Section(section), cells)
}

/// Whether it asks something of the identity provider, staged or already handed over.
fn waits_for_idp(scene: Scene, step: Step) -> bool {
    let is_its_request = |task: &Task| task.for_idp && task.step == Some(step);
    let is_staged = scene
        .staging()
        .is_some_and(|staging| staging.plan.tasks.iter().any(is_its_request));
    is_staged
        || open_tasks(&scene.workspace.history().runs)
            .iter()
            .any(|open| is_its_request(&open.task))
}

fn step_status(scene: Scene, step: Step) -> Piece {
    let progress = scene.workspace.progress();
    if scene.policy().uses_scim() && waits_for_idp(scene, step) {
        toned("waiting", Tone::Warn)
    } else if progress.steps_done.contains(&step) {
        toned("done", Tone::Good)
    } else if progress.position == Some(PassPosition::At(step)) {
        toned("now", Tone::Strong)
    } else {
        dim(format!("{} min", pass::about(step).minutes))
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    common::warn_if_partial(sheet, scene.account());
    match row {
        Target::Section(Section::MoreChecks) => more_checks(sheet, scene),
        Target::Section(Section::Step(step)) => fill_step(sheet, scene, *step),
        Target::Sso => sso::fill(sheet, scene),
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

fn finding_line(advice: &Advice, fix: Option<&Staged>) -> Line {
    let finding = &advice.finding;
    let name = match &finding.object {
        Object::Account => plain(&finding.subject),
        object => link(&finding.subject, object.clone()),
    };
    let mark = match (fix, finding.status) {
        (Some(_), _) => toned("[*]", Tone::Staged),
        (None, Status::Open) if !advice.remedies.is_empty() => plain("[ ]"),
        _ => dim(" · "),
    };
    let text = [
        Piece {
            tone: Tone::Strong,
            ..name
        },
        dim(" · "),
        plain(&finding.message),
    ];
    Line {
        below: what_becomes_of(advice, fix)
            .into_iter()
            .map(|piece| vec![piece])
            .collect(),
        ..Line::new([mark, common::severity(finding)], text).about(Target::Finding(finding.key()))
    }
}

fn what_becomes_of(advice: &Advice, fix: Option<&Staged>) -> Vec<Piece> {
    if let Some(staged) = fix {
        return vec![toned(format!("staged: {}", staged.title), Tone::Staged)];
    }
    if let Some(exception) = &advice.finding.exception {
        return vec![dim(format!(
            "declined until {}: {}",
            exception.expires, exception.reason
        ))];
    }
    let Some(remedy) = advice.remedies.first() else {
        return Vec::new();
    };
    let mut pieces = if remedy.by_default {
        vec![toned(format!("→ {}", remedy.label), Tone::Good)]
    } else {
        vec![dim(format!("your choice: {}", remedy.label))]
    };
    pieces.extend(
        remedy
            .caution
            .as_ref()
            .map(|caution| toned(caution, Tone::Warn)),
    );
    pieces
}

/// `if_none` is for a section that has no findings.
fn list_findings(sheet: &mut Sheet, scene: Scene, section: Section, if_none: &str) {
    let fixes = fixes(scene);
    let advice = scene.analysis().advice(section);
    for (check, group) in &advice.iter().chunk_by(|advice| advice.finding.check) {
        let lines =
            group.map(|advice| finding_line(advice, fixes.get(&advice.finding.key()).copied()));
        sheet.section(&check.about().title, lines);
    }
    if advice.is_empty() {
        sheet.gap();
        sheet.push(if scene.workspace.is_advice_current(section) {
            toned(if_none, Tone::Good)
        } else {
            dim("Checking…")
        });
    }
}

fn more_checks(sheet: &mut Sheet, scene: Scene) {
    sheet.titled("More checks");
    sheet.push(dim(
        "These are not part of the pass: jobs, approvals, rotation, lakes, cost and the roster. \
         They keep the account clean afterwards.",
    ));
    list_findings(sheet, scene, Section::MoreChecks, "Nothing found.");
}

/// How this account makes a step differ from the usual.
fn caveat(scene: Scene, step: Step) -> Option<&'static str> {
    let account = scene.account();
    match step {
        Step::Teams | Step::Environments if account.is_small() => {
            Some("With one destination and so few connections, this step only informs.")
        }
        Step::Teams if !scene.policy().has_teams(account) => Some(
            "Teams are not available on this plan. Review the direct grants, and revoke any that \
             are not needed on the Users tab.",
        ),
        Step::People | Step::Admins | Step::Teams | Step::Environments
            if scene.policy().uses_scim() =>
        {
            Some(
                "With SCIM on, changes to users, account roles and teams go into a request for \
                 your identity provider.",
            )
        }
        _ => None,
    }
}

fn fill_step(sheet: &mut Sheet, scene: Scene, step: Step) {
    let about = pass::about(step);
    sheet.titled(format!(
        "Step {step} · {} · {} min",
        about.title, about.minutes
    ));
    sheet.push(dim(&about.why));
    if let Some(caveat) = caveat(scene, step) {
        sheet.push(toned(caveat, Tone::Warn));
    }
    list_findings(
        sheet,
        scene,
        Section::Step(step),
        "Nothing found. Press n for the next step.",
    );
    if step == Step::Admins {
        let mut lines = Vec::new();
        for user in scene.projected().account.admins() {
            let name = link(&user.email, Object::User(user.id.clone()));
            lines.push(Line::row(
                [name],
                [dim(format!(
                    "last login {}",
                    user.last_login(scene.facts().now)
                ))],
            ));
        }
        sheet.section("Administrators once what is staged is applied", lines);
    }
}

fn finish(sheet: &mut Sheet, scene: Scene) {
    sheet.titled("Finish");
    let has_begun = scene.workspace.progress().position.is_some();
    let Some(staging) = scene.staging() else {
        sheet.text("Nothing is staged. Press enter to save the report or to start afresh.");
        if has_begun {
            let heading = "Open findings: at the start → now";
            common::before_and_after(sheet, scene, heading, &scene.analysis().open_counts());
        }
        return;
    };
    let operations = text::count(scene.workspace.staged().operations.len(), "operation");
    sheet.push(toned(
        format!("Staged: {operations}. Press p to review them."),
        Tone::Strong,
    ));
    if has_begun {
        let heading = "Open findings: at the start → once applied";
        common::before_and_after(sheet, scene, heading, &staging.open_counts);
    }
}
