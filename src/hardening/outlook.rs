//! What is still wrong once everything staged is applied. The pass's progress and its verdict go
//! by this, and never by which steps were visited.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::figures::Figures;
use super::{Advice, Section, advise};
use crate::checks::{Check, CommonCause, Finding, FindingKey, Status, Step};
use crate::facts::Facts;
use crate::plan::Task;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fate {
    /// Nothing deals with it yet.
    Left,
    /// A manual task, open or staged, will close it.
    Waiting,
    /// What is staged closes it.
    Fixed,
}

#[derive(Debug, Default)]
pub struct Outlook {
    /// The open and unknown findings that nothing deals with, and what can be done about them.
    pub left: Vec<Advice>,
    pub waiting: Vec<Finding>,
    pub figures: Figures,
    /// The manual tasks, open or staged, that fall to you.
    pub your_tasks: Vec<String>,
    /// And those of the identity provider's administrator.
    pub idp_tasks: Vec<String>,
    fates: HashMap<FindingKey, Fate>,
}

/// How many findings keep a step, or the whole account, from being clean.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Remainder {
    pub open: usize,
    pub unknown: usize,
    pub waiting: usize,
}

impl Outlook {
    pub fn of(facts: Facts, tasks: &[&Task]) -> Self {
        let whats = |is_meant: fn(&&&Task) -> bool| {
            tasks
                .iter()
                .filter(is_meant)
                .map(|task| task.with_date())
                .unique()
                .collect()
        };
        let mut outlook = Self {
            figures: Figures::of(facts),
            your_tasks: whats(|task| !task.for_idp),
            idp_tasks: whats(|task| task.for_idp),
            ..Self::default()
        };
        let sections = Step::all().map(Section::Step).chain([Section::MoreChecks]);
        for advice in sections.flat_map(|section| advise(facts, section)) {
            let finding = &advice.finding;
            if !finding.counts() && finding.status != Status::Unknown {
                continue;
            }
            if tasks.iter().any(|task| task.settles(finding)) {
                outlook.fates.insert(finding.key(), Fate::Waiting);
                outlook.waiting.push(advice.finding);
            } else {
                outlook.fates.insert(finding.key(), Fate::Left);
                outlook.left.push(advice);
            }
        }
        outlook
    }

    /// Of a finding that is open or unknown today.
    pub fn fate(&self, finding: &Finding) -> Fate {
        self.fates
            .get(&finding.key())
            .copied()
            .unwrap_or(Fate::Fixed)
    }

    /// What is done first about the findings of one cause: "demote 6", "name owner".
    pub fn fix_for(&self, cause: &CommonCause) -> String {
        let theirs = self
            .left
            .iter()
            .filter(|advice| cause.key.covers(&advice.finding));
        let proposals = theirs.clone().filter_map(Advice::proposal).collect_vec();
        match proposals[..] {
            [] => theirs
                .filter_map(|advice| advice.remedies.first())
                .next()
                .map_or("", |remedy| remedy.verb)
                .to_owned(),
            [only] if cause.findings.len() == 1 => only.verb.to_owned(),
            [first, ..] => format!("{} {}", first.verb, proposals.len()),
        }
    }

    pub fn findings_left(&self) -> impl Iterator<Item = &Finding> {
        self.left.iter().map(|advice| &advice.finding)
    }

    pub fn remainder(&self, is_counted: impl Fn(Section) -> bool) -> Remainder {
        let is_counted = |finding: &&Finding| is_counted(Section::of(finding.check));
        let left = self.findings_left().filter(is_counted);
        let by_status = left.counts_by(|finding| finding.status);
        Remainder {
            open: by_status.get(&Status::Open).copied().unwrap_or_default(),
            unknown: by_status.get(&Status::Unknown).copied().unwrap_or_default(),
            waiting: self.waiting.iter().filter(is_counted).count(),
        }
    }

    /// How many open findings each check has, those that wait for a task included.
    pub fn open_counts(&self) -> BTreeMap<Check, usize> {
        let open = self
            .findings_left()
            .chain(&self.waiting)
            .filter(|finding| finding.counts());
        open.counts_by(|finding| finding.check)
            .into_iter()
            .collect()
    }

    /// Who owes what, in a sentence.
    pub fn still_to_do(&self) -> Option<String> {
        let owed = [
            (&self.your_tasks, "you"),
            (&self.idp_tasks, "the identity provider's administrator"),
        ];
        let owed = owed.iter().filter(|(tasks, _)| !tasks.is_empty());
        let words = owed
            .map(|(tasks, who)| format!("{} for {who}", text::count(tasks.len(), "task")))
            .join(", and ");
        (!words.is_empty()).then(|| format!("Still to do: {words}."))
    }

    /// Whether the account is clean, in a sentence.
    pub fn verdict(&self) -> String {
        let Remainder {
            open,
            unknown,
            waiting,
        } = self.remainder(|_| true);
        let in_pass = self
            .remainder(|section| section != Section::MoreChecks)
            .open;
        let mut verdict = match (in_pass, open) {
            (0, 0) if unknown > 0 => "Nothing is open, but not all could be checked".to_owned(),
            (0, 0) if waiting > 0 => "Nothing is open but manual tasks".to_owned(),
            (0, 0) => "The account is clean".to_owned(),
            (0, _) => format!(
                "Nothing is open in the seven steps. Beyond them: {}",
                text::count(open, "open finding")
            ),
            _ => format!(
                "The account is not clean: {}, {in_pass} in the seven steps",
                text::count(open, "open finding")
            ),
        };
        if waiting > 0 {
            verdict += &format!(". Findings that wait on a manual task: {waiting}");
        }
        verdict + "."
    }
}
