//! The checklist for single sign-on and SCIM, on the Harden tab.

use crate::hardening::sso::{Evidence, MILESTONES, Milestone};
use crate::tui::content::{Line, Piece, Row, Sheet, Target, Tone, dim, plain, toned};
use crate::tui::scene::Scene;

const INTRO: &str = "In this order, nobody is locked out. The API shows none of these settings, so \
    press enter to confirm each stage. fivekeep checks what it can.";

pub fn row(scene: Scene) -> Row {
    let left = MILESTONES
        .iter()
        .filter(|milestone| milestone.id.attestation(scene.facts()).is_none())
        .count();
    Row::new(
        Target::Sso,
        [plain("  SSO rollout"), plain(format!("{left} to do"))],
    )
}

pub fn fill(sheet: &mut Sheet, scene: Scene) {
    sheet.titled("Single sign-on and SCIM");
    sheet.push(dim(INTRO));
    sheet.gap();
    sheet.table(
        MILESTONES
            .iter()
            .map(|milestone| milestone_line(scene, milestone)),
    );
}

fn milestone_line(scene: Scene, milestone: &Milestone) -> Line {
    let facts = scene.facts();
    let stage = milestone.id;
    let (tone, note) = match stage.attestation(facts) {
        Some(attestation) => {
            let note = format!("attested on {} by {}", attestation.date, attestation.by);
            (Tone::Good, note)
        }
        None => (Tone::Plain, milestone.how.clone()),
    };
    let status = toned(stage.status(facts).to_string(), tone);
    let mut line = Line::new([status], [toned(&milestone.title, Tone::Strong)]);
    line.below.push(vec![dim(note)]);
    if let Some(evidence) = stage.evidence(facts) {
        line.below.push(vec![verdict(&evidence)]);
    }
    line.about(Target::Milestone(stage))
}

fn verdict(evidence: &Evidence) -> Piece {
    match evidence {
        Evidence::Holds(text) => toned(format!("checked: {text}"), Tone::Good),
        Evidence::Fails(text) => toned(format!("not yet: {text}"), Tone::Bad),
        Evidence::Lacks(text) => toned(format!("not checked: {text}"), Tone::Warn),
    }
}
