//! What a plan would do: its changes to an object, the access that shifts, and who leaves.

use super::notices::warn_if_partial;
use crate::{
    account::{Direction, Object, Shift, condense},
    plan::Leaver,
    tui::{
        content::{Line, Sheet, Tone, dim, plain, toned},
        state::State,
    },
};

/// What comes before an object's own detail: that the answer is partial, and what is staged for it.
pub fn caveats(sheet: &mut Sheet, state: &State, object: &Object) {
    warn_if_partial(sheet, state.account());
    let Some(plan) = &state.staging.plan else {
        return;
    };
    if !state.staging.touched.contains(object) {
        return;
    }
    let mut lines = Vec::new();
    for item in &plan.changes {
        if item.change.mentions().contains(object) {
            lines.push(staged_line(&item.summary));
        }
    }
    if let Object::User(id) = object {
        for task in &plan.tasks {
            if task.for_idp && task.leaver.as_ref() == Some(id) {
                lines.push(staged_line(&task.what));
            }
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
    Line::new([toned("*", Tone::Staged)], [toned(summary, Tone::Staged)])
}

pub fn shifts(shifts: &[Shift]) -> Vec<Line> {
    condense(shifts).into_iter().map(shift_line).collect()
}

fn shift_line(shift: Shift) -> Line {
    let tone = match shift.direction {
        Direction::Gains => Tone::Warn,
        Direction::Loses => Tone::Bad,
        Direction::Changes => Tone::Staged,
    };
    let mut text = vec![
        toned(format!("{} → {}", shift.before, shift.after), tone),
        dim(" on "),
        plain(shift.place_name),
    ];
    if let Some(lake) = shift.lake {
        text.push(toned(format!(" ({lake})"), Tone::Warn));
    }
    let sign = toned(shift.direction.sign(), tone);
    Line::new([sign, plain(shift.name)], text)
}

pub fn leaver(sheet: &mut Sheet, leaver: &Leaver) {
    let heading = format!("{} holds", leaver.user.email);
    if leaver.holds.is_empty() {
        sheet.bullets(heading, ["No role and no team"]);
    } else {
        sheet.bullets(heading, &leaver.holds);
    }
    sheet.bullets("and leaves behind", &leaver.leaves);
}
