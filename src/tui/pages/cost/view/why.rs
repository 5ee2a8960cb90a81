//! Why a month cost more or less than the one before.

use super::cells;
use super::question::CostView;
use crate::cost::Statement;
use crate::text;
use crate::tui::content::{Line, Listing, Row, Sheet, Target, Tone, dim, link, plain, toned};
use crate::tui::scene::Scene;

pub fn listing(scene: Scene, statement: &Statement) -> Listing {
    let columns = ["change", "connection", "cause"];
    let Some(explanation) = scene.analysis().costs().explanation(statement.month) else {
        let why = format!(
            "There are no rows for {}, so {} cannot be explained.\n\nv shows what it cost.",
            statement.month.back(1).name(),
            statement.month.name()
        );
        return Listing::new(&columns, []).when_empty(why);
    };
    let rows = explanation
        .causes
        .iter()
        .enumerate()
        .map(|(position, cause)| {
            let cells = [
                cells::change(Some(cause.change)),
                plain(cause.place(scene.account())),
                plain(cause.what()),
            ];
            Row::new(Target::CostCause(position), cells)
        });
    let listing = Listing::new(&columns, rows).when_empty(format!("{}.", explanation.headline()));
    Listing {
        flexible: 2,
        headline: format!(" · {}", explanation.headline()),
        ..listing
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, view: &CostView, position: usize) {
    let explanation = scene
        .statement(view.month)
        .and_then(|statement| scene.analysis().costs().explanation(statement.month));
    let Some(cause) = explanation.and_then(|explanation| explanation.causes.get(position)) else {
        return;
    };
    let place = cause.place(scene.account());
    sheet.titled(format!("{place} · {}", cause.change));
    let since = cause
        .began
        .map(|day| format!(", since {}", text::day_and_month(day)));
    sheet.text(text::capitalised(&cause.what()) + &since.unwrap_or_default());
    let Some(stream) = cause.stream() else { return };
    let has_log = scene
        .facts()
        .ledger()
        .is_some_and(|ledger| ledger.usage.changes.is_some());
    sheet.push(match &cause.likely {
        Some(likely) => toned(format!("Likely cause: {likely}"), Tone::Strong),
        None if has_log => dim("The log has no change to it just before."),
        None => dim("There is no log to look for a cause in."),
    });
    let rows = format!(
        "{} → {} paid MAR in ",
        text::thousands(cause.rows_before),
        text::thousands(cause.rows)
    );
    sheet.lines.push(
        Line::new([], [dim(rows), link(place, Target::Stream(stream))])
            .about(Target::CostCause(position)),
    );
}
