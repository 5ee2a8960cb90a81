//! Home: what needs attention, and the account at a glance.

use itertools::Itertools;
use jiff::Timestamp;
use unicode_width::UnicodeWidthStr;

use crate::account::{Object, Source};
use crate::app::{CostGlance, DueKind, LatestChange};
use crate::checks::{CommonCause, Finding, Status, by_cause};
use crate::cost::Cents;
use crate::hardening::Advice;
use crate::store::Run;
use crate::tui::content::{
    Line, Listing, Row, Sheet, Target, Tone, dim, fold_sign, link, plain, toned,
};
use crate::tui::page::WIDE;
use crate::tui::progress::PassPosition;
use crate::tui::scene::Scene;
use crate::tui::views::common;
use crate::{app, text};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const MONTHS_IN_THE_TREND: usize = 12;

pub fn listing(scene: Scene, view: &HomeView) -> Listing {
    let outlook = scene.analysis().outlook();
    let causes = by_cause(outlook.findings_left());
    let mut rows = Vec::from_iter(pass_row(scene, &causes));
    for cause in &causes {
        rows.extend(rows_of(scene, cause));
    }
    let mut panels = vec![account(scene), cost(scene), due(scene), latest(scene, view)];
    panels.retain(|panel| !panel.lines.is_empty());
    let none = if scene.workspace.is_analysed() && !scene.account().users.is_empty() {
        outlook.verdict()
    } else {
        "Checking…".into()
    };
    Listing {
        flexible: 1,
        panels,
        ..Listing::new(&["severity", "needs attention", "fix"], rows).when_empty(common::why_empty(
            scene,
            Source::Users,
            &none,
        ))
    }
}

/// The next thing to do, until the pass has been gone through.
fn pass_row(scene: Scene, causes: &[CommonCause]) -> Option<Row> {
    let open = causes.iter().filter(|cause| cause.findings[0].counts());
    let settled = open
        .clone()
        .filter(|cause| cause.key.check.about().step.is_some())
        .count();
    let is_of_pass = |run: &Run| {
        run.plan
            .operations
            .iter()
            .any(|planned| planned.step.is_some())
    };
    let words = match scene.workspace.progress().position {
        Some(PassPosition::At(step)) => format!("Go on with the hardening pass, at step {step}"),
        None if settled > 0 && !scene.workspace.history().runs.iter().any(is_of_pass) => {
            format!(
                "Start the hardening pass. It settles {settled} of these {}",
                open.count()
            )
        }
        None | Some(PassPosition::Finish) => return None,
    };
    Some(Row::new(
        Target::Overview,
        [
            toned("next", Tone::Good),
            toned(words, Tone::Strong),
            dim("enter"),
        ],
    ))
}

/// A finding's own words if they fit, and else its subject with the check's title.
fn in_one_line(scene: Scene, sentence: String, finding: &Finding) -> String {
    /// The borders, the severity and the fix.
    const TAKEN: usize = 26;
    let width = usize::from(scene.size.width);
    let list_width = if scene.size.width < WIDE {
        width
    } else {
        width * 3 / 5
    };
    let fits = |line: &String| line.width() + TAKEN <= list_width;
    if fits(&sentence) {
        return sentence;
    }
    let title = &finding.check.about().title;
    match finding.object {
        Object::Account if finding.status == Status::Unknown => format!("Not checked: {title}"),
        Object::Account => title.clone(),
        _ => Some(format!(
            "{title}: {}",
            finding.short_subject(scene.account())
        ))
        .filter(fits)
        .unwrap_or(title.clone()),
    }
}

/// Its own row and, if it is unfolded, one for each of its findings.
fn rows_of(scene: Scene, cause: &CommonCause) -> Vec<Row> {
    let first = cause.findings[0];
    let summary = cause.summary(scene.account());
    let fix = dim(scene.analysis().outlook().fix_for(cause));
    if cause.findings.len() == 1 {
        return vec![Row::new(
            Target::Finding(first.key()),
            [
                common::severity(first),
                plain(in_one_line(scene, summary, first)),
                fix,
            ],
        )];
    }

    let target = Target::Cause(cause.key);
    let summary = plain(format!("{} {summary}", fold_sign(&target, scene.unfolded)));
    let mut rows = vec![Row::new(
        target.clone(),
        [common::severity(first), summary, fix],
    )];
    if scene.unfolded.contains(&target) {
        for advice in advice_on(scene, &target) {
            let sentence = plain(format!("  {}", advice.finding.sentence(scene.account())));
            let cells = [plain(""), sentence, common::fix(scene, advice)];
            rows.push(Row::new(Target::Finding(advice.finding.key()), cells));
        }
    }
    rows
}

fn advice_on<'a>(scene: Scene<'a>, row: &Target) -> Vec<&'a Advice> {
    let is_meant = |Advice { finding, .. }: &&Advice| match row {
        Target::Cause(key) => key.covers(finding),
        Target::Finding(key) => finding.check == key.check && finding.key() == *key,
        _ => false,
    };
    scene
        .analysis()
        .outlook()
        .left
        .iter()
        .filter(is_meant)
        .collect()
}

pub fn fill(sheet: &mut Sheet, scene: Scene, row: &Target) {
    if *row == Target::Overview {
        sheet.titled("The hardening pass");
        return sheet.text(
            "Seven steps in about 90 minutes: people, administrators, keys, \
         teams, environments, evidence and rules. Nothing is written to Fivetran until you have \
         reviewed it. Press enter.",
        );
    }
    let advice = advice_on(scene, row);
    let Some(first) = advice.first() else { return };
    let about = first.finding.check.about();
    sheet.titled(&about.title);
    sheet.text(&about.why);
    sheet.gap();
    sheet.text(&about.fix);
    sheet.section("Found", advice.iter().map(|advice| found(scene, advice)));
}

fn found(scene: Scene, advice: &Advice) -> Line {
    let finding = &advice.finding;
    let name = finding.short_subject(scene.account());
    let proposal = advice
        .proposal()
        .map(|remedy| vec![dim(format!("space: {}", remedy.label))]);
    Line {
        below: Vec::from_iter(proposal),
        ..Line::new(
            [link(name, finding.object.clone())],
            [plain(&finding.message)],
        )
        .about(Target::Finding(finding.key()))
    }
}

fn account(scene: Scene) -> Sheet {
    if scene.account().users.is_empty() {
        return Sheet::with_text("Account", "");
    }
    Sheet::with_text("Account", &app::figures(scene.account()).join("\n"))
}

fn cost(scene: Scene) -> Sheet {
    let Some(glance) = CostGlance::of(scene.analysis().statements()) else {
        return Sheet::default();
    };
    let mut sheet = Sheet::with_text("Cost", "");
    sheet.push(toned(trend(&glance.months), Tone::Heading));
    for line in glance.lines {
        sheet.text(line);
    }
    sheet
}

/// A bar for each of the last months.
fn trend(months: &[Cents]) -> String {
    let shown = months
        .iter()
        .map(|usd| usd.count().max(0))
        .tail(MONTHS_IN_THE_TREND)
        .collect_vec();
    let highest = shown.iter().copied().max().unwrap_or_default().max(1);
    let tallest = BARS.len() as i64 - 1;
    shown
        .iter()
        .flat_map(|cents| [BARS[(cents * tallest / highest) as usize]; 2])
        .collect()
}

fn due(scene: Scene) -> Sheet {
    let mut sheet = Sheet::with_text("Due", "");
    if scene.account().users.is_empty() {
        return sheet;
    }
    for due in app::due(
        scene.facts(),
        scene.workspace.history(),
        scene.workspace.access_reviews(),
    ) {
        let key = match due.kind {
            DueKind::Run | DueKind::Tasks => "H ",
            DueKind::Grant => "E ",
            DueKind::Key => "5 ",
            DueKind::Review => "Q ",
        };
        let tone = if due.is_late { Tone::Bad } else { Tone::Plain };
        sheet.lines.push(Line::new(
            [],
            [toned(key, Tone::Heading), toned(due.what, tone)],
        ));
    }
    sheet
}

fn latest(scene: Scene, view: &HomeView) -> Sheet {
    let mut sheet = Sheet::with_text("Latest changes", "");
    let Some(changes) = &view.latest else {
        return sheet;
    };
    let now = scene.facts().now;
    sheet.table(changes.iter().map(|change| {
        Line::row(
            [dim(format!("{} ago", text::age(change.time, now)))],
            [plain(&change.what)],
        )
    }));
    sheet
}

#[derive(Debug, Default)]
pub struct HomeView {
    /// The time of the account's reading for which the latest changes were last asked.
    pub asked_for: Option<Timestamp>,
    pub latest: Option<Vec<LatestChange>>,
}
