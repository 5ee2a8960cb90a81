//! One step as a table of decisions: a row for each person, key or place, whatever it has.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::design::TeamDesign;
use super::{Advice, Section, findings_and_remedies, follow_design};
use crate::account::{ADMINISTRATOR, Account, Grants, Level, Object, Path, Scope, User, UserId};
use crate::checks::{Check, FindingKey, Step};
use crate::error::Result;
use crate::facts::Facts;
use crate::plan::{AdminMinimum, Guards, Operation, PolicyEdit, Protections, Staged, moves};
use crate::text;

#[derive(Debug)]
pub struct StepTable {
    pub step: Step,
    /// By check, in the order in which their fixes are to be staged.
    pub advice: Vec<Advice>,
    pub rows: Vec<StepRow>,
    /// For step 4.
    pub design: TeamDesign,
}

#[derive(Debug)]
pub struct StepRow {
    /// That of its first finding. An administrator without one has the key that it would have.
    pub key: FindingKey,
    pub name: String,
    /// Positions in the table's advice.
    pub advice: Vec<usize>,
    /// What is known about it, for the columns between its name and its outcome.
    pub cells: Vec<String>,
    /// For an administrator.
    pub demotion: Option<Demotion>,
}

#[derive(Debug)]
pub struct Demotion {
    /// Or else why they must stay.
    pub staged: Result<Staged, &'static str>,
    /// What they are proposed to keep.
    pub keeps: Grants,
}

impl StepTable {
    /// `today` is the account as it is, and `facts` has it as the earlier steps leave it.
    pub fn of(step: Step, today: &Account, facts: Facts, labels: &[&PolicyEdit]) -> Self {
        let mut advice = findings_and_remedies(facts, Section::Step(step));
        if step == Step::Environments && !labels.is_empty() {
            go_by_labels(facts, labels, &mut advice);
        }
        let mut design = TeamDesign::default();
        if step == Step::Teams {
            design = TeamDesign::of(today, facts);
            follow_design(facts, &design, &mut advice);
        }
        let mut rows = rows_by_subject(facts, &advice, &design);
        if step == Step::Admins {
            add_administrators(facts, &mut rows);
        }
        Self {
            step,
            advice,
            rows,
            design,
        }
    }

    pub fn advice_of<'a>(&'a self, row: &'a StepRow) -> impl Iterator<Item = &'a Advice> {
        row.advice.iter().map(|position| &self.advice[*position])
    }
}

/// The rest of step 5 depends on the labels that the step itself has staged.
fn go_by_labels(facts: Facts, labels: &[&PolicyEdit], advice: &mut Vec<Advice>) {
    let mut policy = facts.policy.clone();
    for label in labels {
        label.project(&mut policy);
    }
    let is_about_a_label = |advice: &Advice| advice.finding.check == Check::DestinationUnlabelled;
    let labelled = Facts {
        policy: &policy,
        ..facts
    };
    let mut rest = findings_and_remedies(labelled, Section::Step(Step::Environments));
    rest.retain(|advice| !is_about_a_label(advice));
    advice.retain(is_about_a_label);
    advice.extend(rest);
}

/// Leavers come first, and then the worst. People whose fix is their team's share its row. Findings
/// about the account as a whole have nothing in common, and get a row each.
fn rows_by_subject(facts: Facts, advice: &[Advice], design: &TeamDesign) -> Vec<StepRow> {
    let account = facts.account;
    let has_left = |object: &Object| match object {
        Object::User(id) => account
            .users
            .get(id)
            .and_then(|user| facts.has_left(user))
            .is_some(),
        _ => false,
    };
    let mut rows: Vec<StepRow> = Vec::new();
    let mut positions: HashMap<Object, usize> = HashMap::new();
    let in_order = advice
        .iter()
        .enumerate()
        .sorted_by_cached_key(|(_, Advice { finding, .. })| {
            (!has_left(&finding.object), Reverse(finding.severity))
        });
    for (position, Advice { finding, remedies }) in in_order {
        if let (Check::DirectGrant, Object::User(user)) = (finding.check, &finding.object)
            && !design.roles_of(user).is_empty()
        {
            continue;
        }
        let fixed = remedies
            .first()
            .and_then(|remedy| remedy.staged()?.finding());
        let (key, name) = match fixed.filter(|key| key.object != finding.object) {
            Some(key) => (key.clone(), format!("team {}", key.subject)),
            None => (finding.key(), finding.short_subject(account)),
        };
        if let Some(row) = positions.get(&key.object) {
            rows[*row].advice.push(position);
            continue;
        }
        if key.object != Object::Account {
            positions.insert(key.object.clone(), rows.len());
        }
        rows.push(StepRow {
            key,
            name,
            advice: vec![position],
            cells: Vec::new(),
            demotion: None,
        });
    }
    rows
}

impl Demotion {
    pub fn keeping(facts: Facts, user: &UserId, keeps: Grants) -> Staged {
        let demote = Operation::Demote {
            user: user.clone(),
            keeps: Some(keeps),
        };
        let staged = Staged::new(demote, facts).because("Chosen in step 2");
        staged.for_check(Check::TooManyAdmins, Object::User(user.clone()), facts)
    }

    /// "views everything; edit on finance_prod".
    pub fn in_words(account: &Account, user: &User, keeps: &Grants) -> String {
        let mut parts = Vec::new();
        if keeps.contains_key(&Scope::Account) {
            parts.push("views everything".to_owned());
        }
        let mut after = user.grants.clone();
        after.retain(|scope, _| !account.gives_account_role(scope));
        after.extend(keeps.clone());
        after.remove(&Scope::Account);
        let reaches = account.reaches(&after);
        let mut places = reaches
            .iter()
            .filter_map(|(id, reach)| Some((reach.known?, account.destination_name(id))))
            .collect_vec();
        places.retain(|(level, _)| *level > Level::View || parts.is_empty());
        places.sort_by_key(|(level, name)| (Reverse(*level), *name));
        for (level, alike) in &places.iter().chunk_by(|(level, _)| *level) {
            parts.push(format!(
                "{level} on {}",
                text::list(alike.map(|(_, name)| name))
            ));
        }
        if parts.is_empty() {
            return "no destination".into();
        }
        parts.join("; ")
    }
}

/// Every administrator gets a row, those who must stay first and then the most recently active.
fn add_administrators(facts: Facts, rows: &mut Vec<StepRow>) {
    let account = facts.account;
    let guards = Guards::new(account, Protections::of(facts.policy), AdminMinimum::Kept);
    let admins = account.admins().sorted_by_key(|user| {
        (
            guards.protects(&user.id).is_none(),
            Reverse(user.logged_in_at),
            &user.email,
        )
    });
    for user in admins {
        let object = Object::User(user.id.clone());
        let flagged = rows.extract_if(.., |row| row.key.object == object).next();
        let key = FindingKey {
            check: Check::TooManyAdmins,
            object,
            subject: user.email.clone(),
        };
        let keeps = moves::usually_kept(facts, user);
        let demotion = Demotion {
            staged: match guards.protects(&user.id) {
                Some(what) => Err(what),
                None => Ok(Demotion::keeping(facts, &user.id, keeps.clone())),
            },
            keeps,
        };
        rows.push(StepRow {
            name: account.short_name(&key.object),
            key,
            advice: flagged.map(|row| row.advice).unwrap_or_default(),
            cells: vec![user.last_login(facts.now), appointments(account, user)],
            demotion: Some(demotion),
        });
    }
}

/// "direct", or the teams through which they are an administrator.
fn appointments(account: &Account, user: &User) -> String {
    let paths = account
        .account_paths(user)
        .filter(|path| account.roles.is(&path.role, ADMINISTRATOR));
    let origin = |path: Path| match path.team {
        Some(_) => account.origin_of(&path),
        None => "direct".into(),
    };
    paths.map(origin).join(", ")
}
