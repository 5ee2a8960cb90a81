//! What came of trying a pair, as steps, remarks and an exit code.

use jiff::Timestamp;
use serde::Serialize;

use super::catalog::{Admission, Survey, Vended};
use crate::error::Exit;
use crate::plan::LakeSecret;
use crate::text;

/// What trying a pair came to. It holds no secret.
#[derive(Clone, Debug)]
pub struct LakeVerdict {
    pub host: String,
    pub admission: Admission,
    /// What the pair could see, if it was accepted.
    pub survey: Option<Survey>,
    pub write_ability: WriteAbility,
    /// The same pair was accepted then, and is refused now.
    pub rotated_since: Option<Timestamp>,
    /// The ids of the tasks that the rotation closed.
    pub closed_tasks: Vec<String>,
    /// What it means, in sentences.
    pub remarks: Vec<String>,
}

/// Whether a pair can write, as far as can be told without writing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WriteAbility {
    /// A vended storage credential allows it.
    Shown,
    /// The pair works, and is not the read-only one.
    Likely,
    #[serde(rename = "not determined")]
    #[strum(to_string = "not determined")]
    NotDetermined,
}

impl WriteAbility {
    /// For an accepted pair. `identified` is which pair Fivetran's settings show it to be.
    pub(super) fn judge(survey: &Survey, identified: Option<LakeSecret>) -> Self {
        let vended = survey.vended.iter();
        match vended.filter_map(|vended| vended.can_write).max() {
            Some(true) => Self::Shown,
            None if identified == Some(LakeSecret::WritePair) => Self::Likely,
            _ => Self::NotDetermined,
        }
    }
}

impl LakeVerdict {
    pub(super) fn new(host: &str, admission: Admission) -> Self {
        Self {
            host: host.to_owned(),
            admission,
            survey: None,
            write_ability: WriteAbility::NotDetermined,
            rotated_since: None,
            closed_tasks: Vec::new(),
            remarks: Vec::new(),
        }
    }

    pub(super) fn remark(&mut self, sentence: impl Into<String>) {
        self.remarks.push(sentence.into());
    }

    pub fn result(&self) -> &'static str {
        match self.admission {
            Admission::Accepted => "accepted",
            Admission::Refused => "refused",
            Admission::Unclear(_) => "unclear",
        }
    }

    pub fn exit(&self) -> Exit {
        let survey = self.survey.as_ref();
        let walked = survey.is_some_and(|survey| survey.trouble.is_none());
        match self.admission {
            Admission::Accepted if walked => Exit::Done,
            Admission::Refused if self.rotated_since.is_some() => Exit::Done,
            Admission::Refused => Exit::Findings,
            Admission::Accepted | Admission::Unclear(_) => Exit::Unfinished,
        }
    }

    /// Each step with what came of it.
    pub fn steps(&self, now: Timestamp) -> Vec<(&'static str, String)> {
        let mut steps = vec![("token", self.describe_token())];
        let Some(survey) = &self.survey else {
            return steps;
        };
        steps.push(("walk", describe_walk(survey)));
        if let Some(table) = &survey.loaded {
            steps.push(("table", format!("{table} was loaded")));
        }
        if let Some(why) = &survey.trouble {
            steps.push(("trouble", why.clone()));
        }
        for vended in &survey.vended {
            steps.push(("storage", describe_storage(vended, now)));
        }
        steps.push(("write ability", self.write_ability.to_string()));
        steps
    }

    fn describe_token(&self) -> String {
        let outcome = format!("{} by {}", self.result(), self.host);
        match &self.admission {
            Admission::Unclear(why) => format!("{outcome}: {why}"),
            Admission::Accepted | Admission::Refused => outcome,
        }
    }
}

fn describe_walk(survey: &Survey) -> String {
    let at_least = if survey.cut_short { "at least " } else { "" };
    let namespaces = text::count(survey.namespaces, "namespace");
    let tables = text::count(survey.tables, "table");
    format!("{at_least}{namespaces} and {tables}")
}

fn describe_storage(vended: &Vended, now: Timestamp) -> String {
    let prefix = vended.prefix.as_deref().unwrap_or("an unstated prefix");
    let time_left = match vended.expires_at {
        Some(end) if end > now => format!("{} left", text::age(now, end)),
        Some(_) => "expired".into(),
        None => "no expiry given".into(),
    };
    format!("{} credentials for {prefix}; {time_left}", vended.store)
}
