//! What the hardening pass has come to.

use std::collections::BTreeMap;

use crate::checks::Check;
use crate::hardening::tallies;
use crate::tui::content::{Line, Sheet, Tone, dim, number, plain, toned};
use crate::tui::scene::Scene;

/// The account before and after the pass, who owes what, and the open findings beside `after`.
pub fn before_and_after(
    sheet: &mut Sheet,
    scene: Scene,
    heading: &str,
    after: &BTreeMap<Check, usize>,
) {
    let outlook = scene.analysis().outlook();
    if let Some(figures) = scene.workspace.progress().figures {
        let line = |(what, before, after)| {
            Line::row([number(before), dim("→"), number(after)], [plain(what)])
        };
        sheet.section(
            "The account: before → after",
            figures.beside(outlook.figures).map(line),
        );
    }
    if let Some(owed) = outlook.still_to_do() {
        sheet.gap();
        sheet.push(toned(owed, Tone::Strong));
    }
    let mut lines = Vec::new();
    for tally in tallies(&scene.workspace.progress().before, after) {
        let tone = if tally.after == 0 {
            Tone::Good
        } else {
            Tone::Warn
        };
        let after = toned(tally.after.to_string(), tone).ranked(0);
        lines.push(Line::row(
            [number(tally.before), dim("→"), after],
            [plain(tally.title)],
        ));
    }
    sheet.section(heading, lines);
}
