//! One step of the pass, as a table of decisions.

use itertools::Itertools;

use super::teams;
use crate::account::{Grants, Object};
use crate::checks::{Check, FindingKey, Severity, Status, Step};
use crate::hardening::{Advice, Demotion, Fate, StepRow, StepTable};
use crate::plan::{Operation, Staged};
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, link, plain, toned};
use crate::tui::scene::Scene;
use crate::{hardening, text};

/// The staged operations that answer one of a row's findings, or that once did.
pub fn fixes_of(step: Step, row: &FindingKey, staged: &Staged) -> bool {
    let is_about_row = |key: &FindingKey| {
        // Direct roles on destinations have rows of their own, in the designer.
        let shares_row = key.object != Object::Account && key.check != Check::DirectGrant;
        key == row || (key.object == row.object && shares_row)
    };
    staged.step() == Some(step) && staged.finding().is_some_and(is_about_row)
}

pub fn fill(sheet: &mut Sheet, scene: Scene, step: Step) {
    let about = hardening::about(step);
    sheet.titled(format!(
        "Step {step} of 7 · {} · {} min",
        about.title, about.minutes
    ));
    sheet.push(dim(&about.why));
    if let Some(caveat) = caveat(scene, step) {
        sheet.push(toned(caveat, Tone::Warn));
    }
    let Some(table) = scene.analysis().step(step) else {
        return sheet.push(dim("Checking…"));
    };
    if table.rows.is_empty() && table.design.roles.is_empty() {
        sheet.gap();
        return sheet.push(toned(
            "Nothing found. Press n for the next step.",
            Tone::Good,
        ));
    }
    teams::fill(sheet, scene, &table.design);
    if table.rows.is_empty() {
        return;
    }
    let staged = scene.workspace.staged().operations.iter();
    let by_object = staged
        .filter_map(|staged| Some((&staged.finding()?.object, staged)))
        .into_group_map();
    let mut lines = vec![if step == Step::Admins {
        sheet.push(toned(head_count(scene, table), Tone::Strong));
        Line::row(
            ["choice", "who", "last login", "through"].map(dim),
            [dim("afterwards")],
        )
    } else {
        sheet.gap();
        Line::row([dim("choice"), dim("what")], [dim("found")])
    }];
    for row in &table.rows {
        let mut alike = by_object
            .get(&row.key.object)
            .into_iter()
            .flatten()
            .copied();
        let fix = alike.find(|staged| fixes_of(step, &row.key, staged));
        let line = match &row.demotion {
            Some(demotion) => administrator_line(scene, table, row, demotion, fix),
            None => line(scene, table, row, fix),
        };
        lines.push(line.about(Target::Decision(step, row.key.clone())));
    }
    sheet.table(lines);
}

/// How this account makes a step differ from the usual.
fn caveat(scene: Scene, step: Step) -> Option<&'static str> {
    let account = scene.account();
    match step {
        Step::Teams | Step::Environments if account.is_small() => {
            Some("With one destination and so few connections, this step only informs.")
        }
        Step::Teams if !scene.policy().has_teams(account) => {
            Some("Teams are not available on this plan. Check that each role is still needed.")
        }
        Step::People | Step::Admins | Step::Teams | Step::Environments
            if scene.policy().uses_scim() =>
        {
            Some("With SCIM, users, account roles and teams are your identity provider's part.")
        }
        _ => None,
    }
}

fn head_count(scene: Scene, table: &StepTable) -> String {
    let now = table
        .rows
        .iter()
        .filter(|row| row.demotion.is_some())
        .count();
    let enough = scene.policy().thresholds.max_admins;
    let afterwards = scene.projected().account.admins().count();
    format!(
        "There are {now}, and {enough} are enough. With these choices there will be {afterwards}."
    )
}

fn name(row: &StepRow) -> Piece {
    match &row.key.object {
        Object::Account => plain(&row.name),
        object => link(&row.name, object.clone()),
    }
}

/// What has been decided about a row, or else what is proposed.
fn choice(scene: Scene, advice: &[&Advice], fix: Option<&Staged>) -> Piece {
    if let Some(staged) = fix {
        return toned(format!("✓ {}", staged.operation.verb()), Tone::Staged);
    }
    let outlook = scene.analysis().outlook();
    let open = advice.iter().filter(|advice| advice.finding.counts());
    let fates = open
        .clone()
        .map(|advice| outlook.fate(&advice.finding))
        .collect_vec();
    if fates.contains(&Fate::Left) {
        return match open.filter_map(|advice| advice.proposal()).next() {
            Some(remedy) => toned(format!("  {}?", remedy.verb), Tone::Warn),
            None => toned("  your call", Tone::Warn),
        };
    }
    if fates.contains(&Fate::Waiting) {
        return toned("✓ task", Tone::Good);
    }
    if !fates.is_empty() {
        return toned("✓ fixed", Tone::Good);
    }
    match advice.first().map(|advice| advice.finding.status) {
        Some(Status::Excepted) => dim("✓ declined"),
        Some(Status::Unknown) => toned("  unknown", Tone::Warn),
        Some(Status::Open) => dim("  note"),
        None => dim("  keep"),
    }
}

fn line(scene: Scene, table: &StepTable, row: &StepRow, fix: Option<&Staged>) -> Line {
    let advice = table.advice_of(row).collect_vec();
    let mut found = Vec::new();
    let (own, members): (Vec<&Advice>, Vec<&Advice>) = advice
        .iter()
        .partition(|advice| advice.finding.object == row.key.object);
    if let Some(Advice { finding, .. }) = members.first() {
        let count = text::count(members.len(), "member");
        found.push(toned(
            format!("{count}, such as {}: {}", finding.subject, finding.message),
            finding.severity,
        ));
    }
    for Advice { finding, .. } in own {
        if let Some(earlier) = found.last_mut() {
            earlier.text.push_str("; ");
        }
        found.push(match &finding.exception {
            Some(exception) => dim(format!(
                "declined until {}: {}",
                exception.expires, exception.reason
            )),
            None if finding.severity == Severity::High => toned(&finding.message, Tone::Bad),
            None => plain(&finding.message),
        });
    }
    let mut below = Vec::new();
    let mut remedies = advice.iter().flat_map(|advice| &advice.remedies);
    if let Some(staged) = fix {
        below.push(vec![toned(
            format!("staged: {}", staged.title),
            Tone::Staged,
        )]);
    } else if let Some(remedy) = remedies
        .clone()
        .find(|remedy| remedy.is_proposed())
        .or(remedies.clone().next())
    {
        below.push(vec![dim(format!("space: {}", remedy.label))]);
    }
    if let Some(caution) = remedies.find_map(|remedy| remedy.caution.as_ref()) {
        below.push(vec![toned(caution, Tone::Warn)]);
    }
    Line {
        below,
        ..Line::row([choice(scene, &advice, fix), name(row)], found)
    }
}

fn administrator_line(
    scene: Scene,
    table: &StepTable,
    row: &StepRow,
    demotion: &Demotion,
    fix: Option<&Staged>,
) -> Line {
    let advice = table.advice_of(row).collect_vec();
    let outlook = scene.analysis().outlook();
    let is_in_excess =
        |advice: &&Advice| advice.finding.counts() && outlook.fate(&advice.finding) != Fate::Fixed;
    let is_going = fix.is_some() || advice.iter().any(is_in_excess);
    let mut afterwards = Vec::new();
    let mut columns = vec![dim("  keep"), name(row)];
    let account = scene.account();
    if is_going
        && let Object::User(id) = &row.key.object
        && let Some(user) = account.users.get(id)
    {
        columns[0] = choice(scene, &advice, fix);
        let keeps = fix.and_then(chosen_to_keep).unwrap_or(&demotion.keeps);
        afterwards.push(plain(Demotion::in_words(account, user, keeps)));
        let remedies = advice.iter().flat_map(|advice| &advice.remedies);
        for caution in remedies.filter_map(|remedy| remedy.caution.as_ref()) {
            afterwards.push(toned(format!(". {caution}"), Tone::Warn));
        }
    } else if let Err(what) = &demotion.staged {
        let is_caller = account.caller_name() == row.key.subject;
        afterwards.push(dim(if is_caller { "you" } else { what }));
    }
    columns.extend(row.cells.iter().map(dim));
    Line::new(columns, afterwards)
}

pub fn chosen_to_keep(staged: &Staged) -> Option<&Grants> {
    match &staged.operation {
        Operation::Demote { keeps, .. } => keeps.as_ref(),
        _ => None,
    }
}
