//! Putting wanted changes into a plan, in order: as writes, as requests to the identity provider,
//! or as waiting for it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use super::merge::Wanted;
use crate::account::{Account, Object, Scope};
use crate::facts::Facts;
use crate::plan::model::WaitingChange;
use crate::plan::order::{
    Slot, {self},
};
use crate::plan::rehearsal::access_diff;
use crate::plan::{
    Change, ChangeId, OperationId, Plan, PlannedChange, Premise, Proof, Task, TaskKind, lakes,
};
use crate::text;

/// `tasks` are those that the operations ask for themselves.
pub fn lay_out(
    plan: &mut Plan,
    facts: Facts,
    after: &Account,
    wanted: &[Wanted],
    tasks: Vec<Task>,
) {
    // Names must resolve for what is created as well as for what is deleted.
    let mut names = facts.account.clone();
    for creator in wanted
        .iter()
        .filter(|wanted| wanted.change.creates().is_some())
    {
        creator.change.project(&mut names, facts.now);
    }
    let changes = wanted.iter().map(|wanted| &wanted.change).collect_vec();
    let inherited = wanted
        .iter()
        .map(|wanted| inherited_premises(plan, wanted))
        .collect_vec();
    let mut layout = Layout {
        plan,
        names: &names,
        wanted,
        ids: HashMap::new(),
    };
    for slot in order::arrange(&changes, &inherited, facts.account, after) {
        layout.place(slot);
    }

    let mut changes_of: HashMap<OperationId, Vec<ChangeId>> = HashMap::new();
    for planned in &plan.changes {
        for id in &planned.operations {
            changes_of.entry(*id).or_default().push(planned.id);
        }
    }
    for mut task in tasks {
        let own = task.operations.iter().filter_map(|id| changes_of.get(id));
        task.after = own.flatten().copied().collect();
        plan.tasks.push(task);
    }
    let lake_tasks = lakes::tasks(facts, after, plan);
    plan.tasks.extend(lake_tasks);
    plan.tasks = each_once(std::mem::take(&mut plan.tasks));

    let mut written = facts.account.clone();
    for planned in &plan.changes {
        planned.change.project(&mut written, facts.now);
    }
    plan.access_diff = access_diff(facts.account, &written, after);
}

fn inherited_premises(plan: &Plan, wanted: &Wanted) -> Vec<Premise> {
    let authors = wanted.authors.iter().filter_map(|id| plan.operation(*id));
    authors
        .flat_map(|author| author.premises.iter().cloned())
        .collect()
}

struct Layout<'a> {
    plan: &'a mut Plan,
    names: &'a Account,
    wanted: &'a [Wanted],
    /// The id of each write so far, by its position in `wanted`.
    ids: HashMap<usize, ChangeId>,
}

impl Layout<'_> {
    fn place(&mut self, slot: Slot) {
        let wanted = &self.wanted[slot.index];
        let summary = wanted.change.describe(self.names);
        if self.plan.protections.scim && wanted.change.belongs_to_idp() {
            let request = self.request(wanted, summary, &slot);
            self.plan.tasks.push(request);
            return;
        }
        let needs: Option<BTreeSet<_>> = slot
            .needs
            .iter()
            .map(|need| self.ids.get(need).copied())
            .collect();
        let Some(needs) = needs else {
            self.plan.waiting.push(summary);
            self.plan.waiting_changes.push(WaitingChange {
                change: wanted.change.clone(),
                operations: wanted.operations.clone(),
            });
            return;
        };
        let authors = wanted
            .authors
            .iter()
            .filter_map(|id| self.plan.operation(*id))
            .collect_vec();

        let planned = PlannedChange {
            id: self.plan.changes.len() as ChangeId + 1,
            summary,
            why: authors
                .last()
                .map(|author| author.why.clone())
                .unwrap_or_default(),
            change: wanted.change.clone(),
            needs,
            premises: [inherited_premises(self.plan, wanted), slot.premises].concat(),
            operations: wanted.operations.clone(),
        };
        self.ids.insert(slot.index, planned.id);
        self.plan.changes.push(planned);
    }

    fn request(&self, wanted: &Wanted, summary: String, slot: &Slot) -> Task {
        let change = &wanted.change;
        let needs = slot.needs.iter().map(|need| &self.wanted[*need].change);
        let (creators, others): (Vec<_>, Vec<_>) = needs.partition(|need| need.creates().is_some());
        let mut how = format!("In the identity provider: {}", idp_step(change));
        if !others.is_empty() {
            let first = others.iter().map(|need| need.describe(self.names));
            how += &format!(" Do this only after: {}.", text::list(first));
        }
        let mut leavers = self.plan.leavers.iter();
        let leaver = leavers.find(|leaver| wanted.authors.contains(&leaver.operation));
        let author = wanted
            .authors
            .last()
            .and_then(|id| self.plan.operation(*id));
        Task {
            proof: Proof::Changes(creators.into_iter().chain([change]).cloned().collect()),
            for_idp: true,
            leaver: leaver.map(|leaver| leaver.user.id.clone()),
            step: author.and_then(|author| author.step),
            operations: wanted.operations.clone(),
            ..Task::new(TaskKind::Request(Box::new(change.clone())), summary, how)
        }
    }
}

fn idp_step(change: &Change) -> &'static str {
    if let Change::Role { scope, .. } = change {
        if let Scope::Team(_) = scope {
            return "Change the members of the group of this name.";
        }
        return "Change the account role that the Fivetran application assigns.";
    }
    match (change.creates(), change.deletes()) {
        (Some(Object::User(_)), _) => "Assign them to the Fivetran application.",
        (Some(Object::Team(_)), _) => {
            "Create a group with exactly this name and push it to Fivetran."
        }
        (_, Some(Object::User(_))) => {
            "Unassign them from the Fivetran application, and remove them from its groups."
        }
        (_, Some(Object::Team(_))) => "Stop pushing the group of this name.",
        _ => "Make this change.",
    }
}

/// A task that several operations ask for is listed once, and belongs to them all.
fn each_once(all: Vec<Task>) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    let mut positions: BTreeMap<TaskKind, usize> = BTreeMap::new();
    for task in all {
        let position = *positions.entry(task.kind.clone()).or_insert(tasks.len());
        let Some(first) = tasks.get_mut(position) else {
            tasks.push(task);
            continue;
        };
        first.operations.extend(task.operations);
        first.after.extend(task.after);
    }
    tasks
}
