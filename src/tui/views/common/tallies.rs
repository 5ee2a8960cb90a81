//! What the hardening pass has come to.

use std::collections::BTreeMap;

use crate::checks::Check;
use crate::hardening::tallies;
use crate::tui::content::{Line, Sheet, Tone, dim, number, plain, toned};
use crate::tui::scene::Scene;

/// The open findings when the pass began, beside `after`.
pub fn before_and_after(
    sheet: &mut Sheet,
    scene: Scene,
    heading: &str,
    after: &BTreeMap<Check, usize>,
) {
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
