//! Who reaches a destination, as people want to be told: a sentence, then the exceptions.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::account::{Account, Connection, DestinationId, Level, Object, Principal, Reach, Source};
use crate::checks::{Check, Finding};
use crate::facts::Facts;
use crate::text;

pub struct Lookup<'a> {
    /// The highest level first.
    pub entries: Vec<(Principal<'a>, Reach)>,
    account: &'a Account,
    /// What the log says of the destination's use, in a sentence.
    use_in_words: Option<String>,
}

impl<'a> Lookup<'a> {
    /// Of a destination, or `only` of one of its connections.
    pub fn of(facts: Facts<'a>, destination: &DestinationId, only: Option<&Connection>) -> Self {
        let mut entries = Vec::new();
        for (who, reach) in facts.account.who(destination, only) {
            entries.push((who, facts.as_declared(reach)));
        }
        entries.sort_by_key(|(who, reach)| {
            (
                Reverse(reach.level()),
                matches!(who, Principal::Key(_)),
                who.name(),
            )
        });
        Self {
            use_in_words: use_in_words(facts, destination, &entries).filter(|_| only.is_none()),
            entries,
            account: facts.account,
        }
    }

    /// "15 people and 3 keys can change it. 9 more people can view it."
    pub fn answer(&self, place: &str) -> String {
        let is_unknown = |reach: &Reach| !reach.can_change() && reach.level() == Level::Unknown;
        let changers = self.headcount(Reach::can_change);
        let viewers = self.headcount(|reach| !reach.can_change() && !is_unknown(reach));

        let mut answer = match changers {
            Some(changers) if self.account.is_whole() => format!("{changers} can change {place}."),
            Some(changers) => format!("At least {changers} can change {place}."),
            None if self.account.is_whole() => format!("Nobody can change {place}."),
            None => format!("It is not known who can change {place}."),
        };
        if let Some(viewers) = viewers {
            answer += &format!(" Another {viewers} can view it.");
        }
        if let Some(unknown) = self.headcount(is_unknown) {
            answer += &format!(" For {unknown}, a custom role leaves it unknown.");
        }
        if !self.account.has(Source::Keys) {
            answer += " An unknown number of keys reach it.";
        }
        answer.extend(self.use_in_words.iter().map(|words| format!(" {words}")));
        answer
    }

    fn headcount(&self, is_counted: impl Fn(&Reach) -> bool) -> Option<String> {
        let counted = self.entries.iter().filter(|(_, reach)| is_counted(reach));
        let keys = counted
            .clone()
            .filter(|(who, _)| matches!(who, Principal::Key(_)))
            .count();
        text::people_and_keys(counted.count() - keys, keys)
    }
}

fn use_in_words(
    facts: Facts,
    id: &DestinationId,
    entries: &[(Principal, Reach)],
) -> Option<String> {
    facts.inputs.uses.as_ref()?;
    let has_changed = |(who, _): &&(Principal, Reach)| match who {
        Principal::User(user) => facts.has_changed(user, id) == Some(true),
        Principal::Key(_) => false,
    };
    let people = text::count(entries.iter().filter(has_changed).count(), "person");
    let days = facts.policy.thresholds.unused_days;
    Some(match facts.changes_by_strangers(id) {
        0 => format!("The log shows changes by {people} in {days} days."),
        count => format!(
            "The log shows changes by {people} in {days} days, and {} by actors who match nobody.",
            text::count(count as usize, "change")
        ),
    })
}

/// Why someone's access to a destination is a risk, in a few words each. `findings` are theirs.
pub fn risks(
    facts: Facts,
    findings: &[Finding],
    destination: &DestinationId,
    reach: &Reach,
) -> Vec<String> {
    let is_prod = facts.policy.label(facts.account, destination).is_prod();
    let applies_here = |finding: &&Finding| match finding.check {
        Check::AnalystEditsProd => is_prod && reach.can_change(),
        Check::JobExceeded => reach.can_change() && !findings.iter().any(is_about_an_analyst),
        _ => true,
    };
    let here = findings.iter().filter(applies_here);
    here.filter_map(|finding| flag(facts, finding)).collect()
}

fn is_about_an_analyst(finding: &Finding) -> bool {
    finding.check == Check::AnalystEditsProd && finding.counts()
}

/// What goes beside the name of a finding's subject, if it makes their access a risk.
pub fn flag(facts: Facts, finding: &Finding) -> Option<String> {
    let flag = finding
        .check
        .about()
        .flag
        .clone()
        .filter(|_| finding.counts())?;
    if finding.check == Check::DormantUser
        && let Object::User(id) = &finding.object
        && let Some(days) = facts.account.users.get(id)?.idle_days(facts.now)
    {
        return Some(format!("no login for {days} days"));
    }
    if finding.check == Check::EndDate {
        return Some(finding.message.clone());
    }
    Some(flag)
}

/// How many people and keys that are a risk reach each destination.
pub fn count_risks(
    facts: Facts,
    findings: &HashMap<Object, Vec<Finding>>,
) -> HashMap<DestinationId, usize> {
    let account = facts.account;
    let mut counts = HashMap::new();
    for (object, theirs) in findings {
        if theirs
            .iter()
            .all(|finding| finding.check.about().flag.is_none())
        {
            continue;
        }
        let reaches = match object {
            Object::User(id) => account.users.get(id).map(|user| facts.reaches(user)),
            Object::Key(id) => account.keys.get(id).map(|key| account.key_reaches(key)),
            _ => None,
        };
        for (destination, reach) in reaches.unwrap_or_default() {
            if !risks(facts, theirs, &destination, &reach).is_empty() {
                *counts.entry(destination).or_default() += 1;
            }
        }
    }
    counts
}
