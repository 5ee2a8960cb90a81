//! The staging area: proposals in the order they were made, and their compilation into a plan.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Change, ChangeId, ChangeStatus, Ids, Leaver, Plan, PlannedChange, Premise, Proof, Protections,
    Task, order,
};
use crate::{
    account::{Account, Holder, Object, Scope, diff},
    checks::{Facts, Finding},
};

/// One wish, whole in itself: it repeats any team that it needs, so that others can be unstaged freely.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub title: String,
    pub why: String,
    /// The key of the finding that it answers.
    pub answers: Option<String>,
    /// The step of the hardening pass that it belongs to.
    pub step: Option<u8>,
    pub changes: Vec<Change>,
    pub premises: Vec<Premise>,
    pub tasks: Vec<Task>,
    pub leaver: Option<Leaver>,
}

impl Proposal {
    pub fn new(title: impl Into<String>, changes: Vec<Change>) -> Self {
        Self {
            title: title.into(),
            changes,
            ..Self::default()
        }
    }

    pub fn because(self, why: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            ..self
        }
    }

    pub fn answering(self, finding: &Finding) -> Self {
        let why = format!(
            "{} ({}): {}",
            finding.subject, finding.check, finding.message
        );
        Self {
            answers: Some(finding.key()),
            step: finding.check.about().step.map(u8::from),
            why,
            ..self
        }
    }

    /// Projects it onto `account` and gives the changes that had an effect. If the account has moved on since it
    /// was proposed, says how and leaves the account alone.
    pub fn stage(&self, account: &mut Account, now: Timestamp) -> Result<Vec<&Change>, String> {
        if let Some(why) = self
            .premises
            .iter()
            .find_map(|premise| premise.broken(account, &Ids::default()))
        {
            return Err(why);
        }
        let grants = |change: &Change| matches!(change, Change::Role { from: None, .. });
        let mut made: Vec<&Change> = Vec::new();
        for change in &self.changes {
            let stale = match change.status(account, now) {
                ChangeStatus::Pending => {
                    change.project(account, now);
                    made.push(change);
                    continue;
                }
                ChangeStatus::Stale(why) => why,
                ChangeStatus::Done
                    if change.creates().is_some_and(|new| !account.contains(&new)) =>
                {
                    "something of that name has been created since".into()
                }
                // What was to be replaced is gone, so its replacement would be a new grant.
                ChangeStatus::Done
                    if matches!(change, Change::Role { to: None, .. })
                        && made.iter().any(|made| grants(made)) =>
                {
                    "a role that it replaces has been removed since".into()
                }
                ChangeStatus::Done => continue,
            };
            made.iter()
                .rev()
                .filter_map(|change| change.inverse())
                .for_each(|inverse| inverse.project(account, now));
            return Err(stale);
        }
        Ok(made)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Draft {
    pub proposals: Vec<Proposal>,
}

/// A change on its way into a plan, with the proposals that want it.
pub(super) struct Wanted<'a> {
    pub change: Change,
    pub by: Vec<&'a Proposal>,
}

impl Draft {
    pub fn of(proposals: impl IntoIterator<Item = Proposal>) -> Self {
        Self {
            proposals: proposals.into_iter().collect(),
        }
    }

    /// Adds a proposal, in place of any other for the same finding.
    pub fn add(&mut self, proposal: Proposal) {
        self.proposals
            .retain(|old| proposal.answers.is_none() || old.answers != proposal.answers);
        self.proposals.push(proposal);
    }

    /// The account as the chosen proposals will leave it.
    pub fn project(
        &self,
        account: &Account,
        now: Timestamp,
        chosen: impl Fn(&Proposal) -> bool,
    ) -> Account {
        let mut account = account.clone();
        for proposal in self.proposals.iter().filter(|proposal| chosen(proposal)) {
            // An outdated proposal has no effect here; compiling reports it.
            proposal.stage(&mut account, now).ok();
        }
        account
    }

    /// The plan, and the proposals left out of it as outdated: their positions in the draft, and why.
    pub fn compile(&self, facts: Facts, title: &str) -> (Plan, Vec<(usize, String)>) {
        let Facts {
            account,
            policy,
            now,
            ..
        } = facts;
        let mut after = account.clone();
        let (mut staged, mut outdated) = (Vec::new(), Vec::new());
        for (position, proposal) in self.proposals.iter().enumerate() {
            match proposal.stage(&mut after, now) {
                Ok(changes) => staged.push((proposal, changes)),
                Err(why) => outdated.push((position, format!("{}: {why}", proposal.title))),
            }
        }
        let wanted = prune(
            merge(&staged, account, now),
            account,
            &after,
            policy.uses_scim(),
        );

        // Names must resolve for what is created as well as for what is deleted.
        let mut names = account.clone();
        wanted
            .iter()
            .filter(|wanted| wanted.change.creates().is_some())
            .for_each(|wanted| wanted.change.project(&mut names, now));

        let mut plan = Plan {
            title: title.to_owned(),
            account: account.id.clone(),
            account_name: account.name.clone(),
            made_at: now,
            made_by: account.caller_name(),
            protections: Protections::of(policy),
            undoes: None,
            changes: Vec::new(),
            tasks: Vec::new(),
            waiting: Vec::new(),
            leavers: staged
                .iter()
                .filter_map(|(proposal, _)| proposal.leaver.clone())
                .unique_by(|leaver| leaver.user.id.clone())
                .collect(),
            access_diff: Vec::new(),
        };
        let mut ids: HashMap<usize, ChangeId> = HashMap::new();
        let mut ids_of: HashMap<*const Proposal, Vec<ChangeId>> = HashMap::new();
        for order::Slot {
            index,
            needs,
            premises,
        } in order::arrange(
            &wanted.iter().map(|wanted| &wanted.change).collect_vec(),
            account,
            &after,
        ) {
            let Wanted { change, by } = &wanted[index];
            let summary = change.describe(&names);
            if policy.uses_scim() && change.belongs_to_idp() {
                let creators = needs
                    .iter()
                    .map(|need| &wanted[*need].change)
                    .filter(|need| need.creates().is_some());
                let first = needs
                    .iter()
                    .map(|need| &wanted[*need].change)
                    .filter(|need| need.creates().is_none())
                    .map(|need| need.describe(&names))
                    .collect_vec();
                let leaver = by
                    .iter()
                    .find_map(|proposal| proposal.leaver.as_ref())
                    .map(|leaver| leaver.user.id.clone());
                let proof = Proof::Changes(creators.chain([change]).cloned().collect());
                plan.tasks.push(Task {
                    proof,
                    for_idp: true,
                    leaver,
                    step: by.last().and_then(|proposal| proposal.step),
                    ..Task::new(summary, idp_steps(change, &first))
                });
            } else if let Some(needs) = needs
                .iter()
                .map(|need| ids.get(need).copied())
                .collect::<Option<BTreeSet<_>>>()
            {
                let id = plan.changes.len() as ChangeId + 1;
                ids.insert(index, id);
                by.iter()
                    .for_each(|proposal| ids_of.entry(*proposal).or_default().push(id));
                let premises = by
                    .iter()
                    .flat_map(|proposal| proposal.premises.iter().cloned())
                    .chain(premises)
                    .collect();
                let why = by.last().map(|proposal| {
                    if proposal.why.is_empty() {
                        &proposal.title
                    } else {
                        &proposal.why
                    }
                });
                plan.changes.push(PlannedChange {
                    id,
                    summary,
                    why: why.cloned().unwrap_or_default(),
                    change: change.clone(),
                    needs,
                    premises,
                });
            } else {
                plan.waiting.push(summary);
            }
        }
        for (proposal, _) in &staged {
            let after = ids_of
                .get(&std::ptr::from_ref(*proposal))
                .cloned()
                .unwrap_or_default();
            let open = proposal
                .tasks
                .iter()
                .filter(|task| !task.is_proven(account, now));
            plan.tasks.extend(open.map(|task| Task {
                after: after.clone(),
                ..task.clone()
            }));
        }
        plan.tasks
            .extend(super::lakes::tasks(facts, &after, &plan.changes));
        plan.tasks = plan
            .tasks
            .into_iter()
            .unique_by(|task| task.what.clone())
            .collect();

        let mut written = account.clone();
        plan.changes
            .iter()
            .for_each(|item| item.change.project(&mut written, now));
        plan.access_diff = diff(account, &written);
        (plan, outdated)
    }
}

fn idp_steps(change: &Change, first: &[String]) -> String {
    let step = match change {
        Change::DeleteUser { .. } => {
            "Unassign them from the Fivetran application, and remove them from its groups."
        }
        Change::InviteUser { .. } => "Assign them to the Fivetran application.",
        Change::CreateTeam { .. } => {
            "Create a group with exactly this name and push it to Fivetran."
        }
        Change::DeleteTeam { .. } => "Stop pushing the group of this name.",
        Change::Role {
            scope: Scope::Team(_),
            ..
        } => "Change the members of the group of this name.",
        _ => "Change the account role that the Fivetran application assigns.",
    };
    let wait = if first.is_empty() {
        String::new()
    } else {
        format!(" Do this only after: {}.", crate::text::list(first))
    };
    format!("In the identity provider: {step}{wait}")
}

/// Folds changes to the same setting into one, and drops those that cancel out.
fn merge<'a>(
    staged: &[(&'a Proposal, Vec<&Change>)],
    account: &Account,
    now: Timestamp,
) -> Vec<Wanted<'a>> {
    let setting = |change: &Change| match change {
        Change::Role { holder, scope, .. } => {
            Some((Object::from(holder), String::from(scope.clone())))
        }
        Change::SetKeyRules { .. } | Change::SetPaused { .. } => {
            Some((change.subject(), String::new()))
        }
        Change::SetTable { schema, table, .. } => {
            Some((change.subject(), format!("{schema:?}.{table:?}")))
        }
        _ => None,
    };
    let mut wanted: Vec<Wanted> = Vec::new();
    let mut positions = HashMap::new();
    for (proposal, change) in staged
        .iter()
        .flat_map(|(proposal, changes)| changes.iter().map(move |change| (*proposal, *change)))
    {
        let position =
            setting(change).map(|setting| *positions.entry(setting).or_insert(wanted.len()));
        match position.and_then(|position| wanted.get_mut(position)) {
            None => wanted.push(Wanted {
                change: change.clone(),
                by: vec![proposal],
            }),
            Some(earlier) => {
                earlier.by.push(proposal);
                match (&mut earlier.change, change) {
                    (Change::Role { to, .. }, Change::Role { to: last, .. }) => to.clone_from(last),
                    (Change::SetKeyRules { to, .. }, Change::SetKeyRules { to: last, .. }) => {
                        to.clone_from(last)
                    }
                    (earlier, last) => *earlier = last.clone(),
                }
            }
        }
    }
    wanted.retain(|wanted| {
        wanted.by.len() == 1 || wanted.change.status(account, now) != ChangeStatus::Done
    });
    wanted
}

/// Drops work that later changes make pointless: roles of people who are deleted, and teams that the pass would
/// create only to leave empty.
fn prune<'a>(
    mut wanted: Vec<Wanted<'a>>,
    before: &Account,
    after: &Account,
    scim: bool,
) -> Vec<Wanted<'a>> {
    let rosters = after.members_by_team();
    let unused: HashSet<Object> = wanted
        .iter()
        .filter(|wanted| matches!(&wanted.change, Change::CreateTeam { team, .. } if !rosters.contains_key(team)))
        .filter(|wanted| wanted.by.iter().all(|proposal| proposal.answers.is_some()))
        .map(|wanted| wanted.change.subject())
        .collect();
    wanted.retain(|Wanted { change, .. }| match change {
        _ if change
            .mentions()
            .iter()
            .any(|object| unused.contains(object)) =>
        {
            false
        }
        // Under SCIM the deletion is someone else's job and may take days, so what can be revoked now still is.
        Change::Role {
            holder: Holder::User(id),
            to,
            ..
        } if before.users.contains_key(id) && !after.users.contains_key(id) => {
            scim && to.is_none() && !change.belongs_to_idp()
        }
        _ => true,
    });
    wanted
}
