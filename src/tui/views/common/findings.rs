//! An object's findings: as a cell of its row, and as a section of its detail.

use std::collections::HashMap;

use crate::account::Object;
use crate::checks::{Finding, Status, by_cause};
use crate::hardening::{Advice, Fate};
use crate::tui::content::{Line, Piece, Sheet, Target, Tone, dim, fold_sign, plain, toned};
use crate::tui::scene::Scene;

/// The cell with the number of open findings, or that says a change is staged.
pub fn findings_cell(scene: Scene, object: &Object) -> Piece {
    let findings = scene.findings(object).iter();
    let open: Vec<_> = findings.filter(|finding| finding.counts()).collect();
    let worst = open.iter().map(|finding| finding.severity).max();
    let cell = match worst {
        _ if scene.is_touched(object) => toned("staged", Tone::Staged),
        Some(worst) => toned(open.len().to_string(), worst),
        None => plain(""),
    };
    cell.ranked(open.len() as i64)
}

pub fn severity(finding: &Finding) -> Piece {
    match finding.status {
        Status::Open => toned(finding.severity.to_string(), finding.severity),
        Status::Unknown => toned("unknown", Tone::Warn),
        Status::Excepted => dim("declined"),
    }
}

pub fn findings(sheet: &mut Sheet, scene: Scene, object: &Object) {
    sheet.section("Findings", scene.findings(object).iter().map(finding_line));
}

fn finding_line(finding: &Finding) -> Line {
    Line::new([severity(finding)], [plain(&finding.message)]).about(Target::Finding(finding.key()))
}

/// One line for each cause, the worst first, and under one that is unfolded its subjects.
pub fn causes(scene: Scene, advice: &[Advice]) -> Vec<Line> {
    let by_key: HashMap<_, _> = advice
        .iter()
        .map(|advice| (advice.finding.key(), advice))
        .collect();
    let mut lines = Vec::new();
    for cause in by_cause(advice.iter().map(|advice| &advice.finding)) {
        let line = |finding: &Finding, indent: &str| {
            let fix = by_key.get(&finding.key()).map(|advice| fix(scene, advice));
            let sentence = plain(format!("{indent}{}", finding.sentence(scene.account())));
            Line::row([severity(finding), fix.unwrap_or_default()], [sentence])
                .about(Target::Finding(finding.key()))
        };
        let first = line(cause.findings[0], "");
        if cause.findings.len() == 1 {
            lines.push(first);
            continue;
        }
        let target = Target::Cause(cause.key);
        let summary = format!(
            "{} {}",
            fold_sign(&target, scene.unfolded),
            cause.summary(scene.account())
        );
        lines.push(Line::row(first.columns, [plain(summary)]).about(target.clone()));
        if scene.unfolded.contains(&target) {
            lines.extend(cause.findings.iter().map(|finding| line(finding, "  ")));
        }
    }
    lines
}

/// What Space does about a finding, or what has been done.
pub fn fix(scene: Scene, advice: &Advice) -> Piece {
    let fate = advice
        .finding
        .counts()
        .then(|| scene.analysis().outlook().fate(&advice.finding));
    match (fate, advice.proposal().or(advice.remedies.first())) {
        (Some(Fate::Fixed), _) => toned("staged", Tone::Staged),
        (Some(Fate::Waiting), _) => dim("task"),
        (_, Some(remedy)) => dim(remedy.verb),
        (_, None) => dim(""),
    }
}
