//! What a review says about a whole plan. The console, the commands and a pull request's comment
//! all show these sections.

use super::Review;
use super::decisions::Decisions;
use crate::account::{Shift, condense};
use crate::plan::{Hold, Leaver, OperationId, Plan, PlannedOperation, Task};

pub struct Section {
    pub heading: String,
    pub body: Body,
}

pub enum Body {
    /// Each operation that is held back, with its title.
    Held(Vec<(OperationId, String, Hold)>),
    /// What must not be overlooked.
    Alarms(Vec<String>),
    AccessDiff(Vec<Shift>),
    Lines(Vec<String>),
}

impl Body {
    pub fn lines(&self) -> Vec<String> {
        match self {
            Self::Held(held) => held
                .iter()
                .map(|(_, title, hold)| format!("{title}: {hold}"))
                .collect(),
            Self::AccessDiff(diff) if diff.is_empty() => vec![NO_ACCESS_CHANGES.into()],
            Self::AccessDiff(diff) => condense(diff).iter().map(ToString::to_string).collect(),
            Self::Alarms(lines) | Self::Lines(lines) => lines.clone(),
        }
    }
}

pub const NO_ACCESS_CHANGES: &str = "Nobody's access changes.";

/// It has no empty section.
#[derive(Default)]
pub struct Outline(pub Vec<Section>);

impl Outline {
    pub fn add(&mut self, heading: impl Into<String>, body: Body) {
        if matches!(body, Body::AccessDiff(_)) || !body.lines().is_empty() {
            self.0.push(Section {
                heading: heading.into(),
                body,
            });
        }
    }

    pub fn add_lines(
        &mut self,
        heading: impl Into<String>,
        lines: impl IntoIterator<Item = impl ToString>,
    ) {
        let lines = lines.into_iter().map(|line| line.to_string());
        self.add(heading, Body::Lines(lines.collect()));
    }

    pub fn add_leaver(&mut self, leaver: &Leaver) {
        let email = &leaver.user.email;
        let nothing = leaver.holds.is_empty().then_some("No role and no team");
        self.add_lines(
            format!("{email} holds"),
            leaver.holds.iter().map(String::as_str).chain(nothing),
        );
        self.add_lines(format!("{email} leaves behind"), &leaver.leaves);
    }

    /// Each section ends with an empty line.
    pub fn as_plain_text(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for Section { heading, body } in &self.0 {
            lines.push(format!("{heading}:"));
            lines.extend(body.lines().iter().map(|line| format!("  {line}")));
            lines.push(String::new());
        }
        lines
    }
}

impl Decisions {
    /// What was left out or held back, and anything else to know before confirming.
    pub fn warnings(&self) -> Outline {
        let review = self.review();
        let mut outline = Outline::default();
        let held = self.objections().into_iter().filter_map(|(id, hold)| {
            Some((id, review.title(review.plan.operation(id)?), hold.clone()))
        });
        outline.add("Held back", Body::Held(held.collect()));
        let left_out = review.left_out.iter();
        outline.add_lines(
            "Left out, as the account has changed",
            left_out.map(|left_out| format!("{}: {}", left_out.title, left_out.why)),
        );
        let alarms = review.alarms().map(ToString::to_string);
        outline.add("Warning", Body::Alarms(alarms.collect()));
        outline.add_lines(
            "Note",
            review.notes.iter().filter(|note| !note.is_alarming()),
        );
        outline
    }

    /// What the operations that are not skipped lead to.
    pub fn consequences(&self) -> Outline {
        consequences(
            &self.review().plan,
            self.diff(),
            self.going_ahead(),
            self.tasks(),
        )
    }
}

impl Review {
    /// What the whole plan leads to.
    pub fn consequences(&self) -> Outline {
        let plan = &self.plan;
        consequences(plan, &plan.access_diff, &plan.operations, &plan.tasks)
    }
}

fn consequences<'a>(
    plan: &Plan,
    diff: &[Shift],
    operations: impl IntoIterator<Item = &'a PlannedOperation>,
    tasks: impl IntoIterator<Item = &'a Task>,
) -> Outline {
    let mut outline = Outline::default();
    if !plan.is_empty() {
        outline.add("Access diff", Body::AccessDiff(diff.to_vec()));
    }
    let edits = operations
        .into_iter()
        .flat_map(|planned| &planned.policy_edits);
    outline.add_lines("Policy", edits);
    let tasks = tasks.into_iter();
    outline.add_lines(
        "Manual tasks",
        tasks.map(|task| format!("{}. {}", task.with_date(), task.how)),
    );
    outline.add_lines(
        "Waiting for the identity provider; plan again afterwards",
        &plan.waiting,
    );
    for leaver in &plan.leavers {
        outline.add_leaver(leaver);
    }
    outline
}
