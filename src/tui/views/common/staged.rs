//! What a plan would do: its changes to an object, the access that shifts, and who leaves.

use super::notices::warn_if_partial;
use crate::account::{Account, Direction, Object, Shift, condense};
use crate::app::{Body, Kept, NO_ACCESS_CHANGES, Outline, OwnDiff};
use crate::plan::{Hold, OperationId};
use crate::tui::content::{Line, Sheet, Target, Tone, dim, link, plain, toned};
use crate::tui::scene::Scene;

/// What comes before an object's own detail: that the answer is partial, and what is staged for it.
pub fn caveats(sheet: &mut Sheet, scene: Scene, object: &Object) {
    warn_if_partial(sheet, scene.account());
    let Some(staging) = scene
        .staging()
        .filter(|staging| staging.touched.contains(object))
    else {
        return;
    };
    let plan = &staging.plan;
    let mut lines = Vec::new();
    for planned in &plan.changes {
        if planned.change.mentions().contains(object) {
            lines.push(staged_line(&planned.summary));
        }
    }
    for task in &plan.tasks {
        if task
            .request()
            .is_some_and(|change| change.mentions().contains(object))
        {
            lines.push(staged_line(&task.what));
        }
    }
    let own_shifts: Vec<_> = plan
        .access_diff
        .iter()
        .filter(|shift| shift.who == *object || shift.place == *object)
        .cloned()
        .collect();
    sheet.heading("Staged, not yet applied");
    sheet.table(lines);
    sheet.table(shifts(&own_shifts));
    sheet.gap();
}

fn staged_line(summary: &str) -> Line {
    Line::new([toned("·", Tone::Staged)], [toned(summary, Tone::Staged)])
}

pub fn shifts(shifts: &[Shift]) -> Vec<Line> {
    condense(shifts).into_iter().map(shift_line).collect()
}

fn tone_of(direction: Direction) -> Tone {
    match direction {
        Direction::Gains => Tone::Warn,
        Direction::Loses => Tone::Bad,
        Direction::Changes => Tone::Staged,
    }
}

/// Each person's gains and losses, and then what they keep by another path.
pub fn own_diff(names: &Account, diff: &OwnDiff) -> Vec<Line> {
    let mut lines = Vec::new();
    for shift in condense(&diff.shifts) {
        let name = names.short_name(&shift.who);
        let place_name = if shift.place == Object::Account {
            "the account".into()
        } else {
            shift.place_name.clone()
        };
        lines.push((
            name.clone(),
            shift_line(Shift {
                name,
                place_name,
                ..shift
            }),
        ));
    }
    for Kept {
        who,
        destination,
        level,
        through,
    } in &diff.kept
    {
        let name = names.short_name(who);
        let text = [
            toned(level.to_string(), Tone::Good),
            dim(" on "),
            plain(destination),
            dim(format!(", now by {through}")),
        ];
        lines.push((
            name.clone(),
            Line::new([toned("=", Tone::Good), plain(name)], text),
        ));
    }
    lines.sort_by(|(a, _), (b, _)| a.cmp(b));
    lines.into_iter().map(|(_, line)| line).collect()
}

fn shift_line(shift: Shift) -> Line {
    let tone = tone_of(shift.direction);
    let mut text = vec![toned(shift.movement(), tone)];
    if !shift.comes_or_goes() {
        text.extend([dim(" on "), plain(&shift.place_name)]);
    }
    for remark in shift.remarks() {
        text.push(toned(format!(" ({remark})"), Tone::Warn));
    }
    let sign = toned(shift.direction.sign().to_string(), tone);
    Line::new([sign, plain(shift.name)], text)
}

pub fn outline(sheet: &mut Sheet, outline: &Outline) {
    for section in &outline.0 {
        let heading = &section.heading;
        match &section.body {
            Body::Held(held) => sheet.section(heading, held.iter().map(held_line)),
            Body::Alarms(alarms) => {
                for alarm in alarms {
                    sheet.push(toned(alarm, Tone::Bad));
                }
            }
            Body::AccessDiff(diff) => {
                sheet.heading(heading);
                if diff.is_empty() {
                    sheet.push(toned(NO_ACCESS_CHANGES, Tone::Good));
                }
                sheet.table(shifts(diff));
            }
            Body::Lines(lines) => sheet.bullets(heading, lines),
        }
    }
}

fn held_line((id, title, hold): &(OperationId, String, Hold)) -> Line {
    let mut why = format!(": {hold}");
    if let Hold::TooFewAdmins(_) = hold {
        why += ". Press w for the ways round it";
    }
    Line::new(
        [dim("·")],
        [link(title, Target::Operation(*id)), toned(why, Tone::Bad)],
    )
}
