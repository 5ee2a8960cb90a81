//! What could be switched off.

use super::cells::dollars;
use super::list::staged_or_plain;
use crate::checks::{Candidate, USE_IS_UNKNOWN};
use crate::cost::Stream;
use crate::text;
use crate::tui::content::{Line, Listing, Row, Sheet, Target, dim, plain};
use crate::tui::scene::Scene;

fn target(candidate: &Candidate) -> Target {
    match &candidate.table {
        Some(table) => Target::Table(candidate.stream.clone(), table.clone()),
        None => Target::Stream(candidate.stream.clone()),
    }
}

pub fn listing(scene: Scene) -> Listing {
    let columns = ["a month", "connection", "why"];
    let Some(savings) = &scene.analysis().costs().savings else {
        return Listing::new(&columns, []).when_empty("The usage has no rows.");
    };
    let live = Stream::index(scene.account());
    let rows = savings.candidates.iter().map(|candidate| {
        let name = staged_or_plain(
            scene,
            candidate.stream.name(scene.account()),
            live.get(&candidate.stream).copied(),
        );
        Row::new(
            target(candidate),
            [
                dollars(candidate.saving),
                name,
                plain(candidate.reasons.join("; ")),
            ],
        )
    });
    let listing = Listing::new(&columns, rows).when_empty(format!("{}.", savings.headline()));
    Listing {
        flexible: 2,
        headline: format!(" · {}", savings.headline()),
        ..listing
    }
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    let mut candidates = scene
        .analysis()
        .costs()
        .savings
        .iter()
        .flat_map(|savings| &savings.candidates);
    let Some(candidate) = candidates.find(|candidate| target(candidate) == *row) else {
        return;
    };
    sheet.titled(candidate.stream.name(scene.account()));
    let option = |option: &Candidate, lead: &str| {
        let words = format!(
            "{lead} {} to save {}. That stops updating {}.",
            option.action(),
            option.saving,
            option.stale
        );
        Line::new([], [plain(words)]).about(target(option))
    };
    sheet.lines.push(option(candidate, "x:"));
    sheet.push(dim(USE_IS_UNKNOWN));
    for reason in &candidate.reasons {
        sheet.text(format!("{}.", text::capitalised(reason)));
    }
    if let Some(smaller) = &candidate.instead {
        sheet.gap();
        sheet.lines.push(option(smaller, "Or only"));
        sheet.push(dim(format!("{}.", text::capitalised(&smaller.why()))));
    }
    let savings = scene.analysis().costs().savings.iter();
    sheet.bullets(
        "To ask, apart from the savings",
        savings.flat_map(|savings| &savings.questions),
    );
}
