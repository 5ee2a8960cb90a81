//! An object's findings: as a cell of its row, and as a section of its detail.

use crate::{
    account::Object,
    checks::{Finding, Status},
    tui::{
        content::{Line, Piece, Sheet, Target, Tone, dim, plain, toned},
        scene::Scene,
    },
};

/// The cell that shows `*` for a staged change and `!N` for open findings.
pub fn flags(scene: Scene, object: &Object) -> Piece {
    let findings = scene.findings(object).iter();
    let open: Vec<_> = findings.filter(|finding| finding.counts()).collect();
    let count = match open.len() {
        0 => String::new(),
        count => format!("!{count}"),
    };
    let cell = if scene.is_touched(object) {
        toned(format!("*{count}"), Tone::Staged)
    } else {
        let worst = open.iter().map(|finding| finding.severity).max();
        toned(count, worst.map_or(Tone::Plain, Tone::from))
    };
    cell.ranked(open.len() as i64)
}

pub fn severity(finding: &Finding) -> Piece {
    match finding.status {
        Status::Open => toned(finding.severity.to_string(), finding.severity),
        Status::Unknown => toned("unknown", Tone::Warn),
        Status::Excepted => dim("excepted"),
    }
}

pub fn findings(sheet: &mut Sheet, scene: Scene, object: &Object) {
    sheet.section("Findings", scene.findings(object).iter().map(finding_line));
}

fn finding_line(finding: &Finding) -> Line {
    let check = dim(format!(" ({})", finding.check));
    Line::new([severity(finding)], [plain(&finding.message), check])
        .about(Target::Finding(finding.key()))
}
