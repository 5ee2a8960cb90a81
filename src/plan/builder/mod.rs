//! Compiling operations into a plan. Each sees the account as those before it leave it.

mod layout;
mod merge;
mod tenures;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use merge::{Merged, Wanted};

use super::proposal::Proposal;
use super::{
    Change, Draft, Ids, Leaver, OperationId, Plan, PlannedOperation, Protections, Staged, Task,
    TaskKind,
};
use crate::account::{Account, Holder, Object, Scope, UserId};
use crate::error::Result;
use crate::facts::{Facts, Tenures};
use crate::policy::Policy;

/// A staged operation that is not in the plan, because the account has moved on.
#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    /// Its place in the draft, if it came from one.
    pub position: Option<usize>,
    pub title: String,
    pub why: String,
}

#[derive(Clone, Debug)]
pub struct Compiled {
    pub plan: Plan,
    pub left_out: Vec<LeftOut>,
    /// The titles of operations that later ones make pointless.
    pub cancelled: Vec<String>,
    /// The account once all of it is done, the identity provider's part included.
    pub after: Account,
    /// With its edits.
    pub policy: Policy,
}

impl Draft {
    pub fn compile(&self, facts: Facts, title: &str) -> Compiled {
        let mut builder = PlanBuilder::new(facts);
        for (position, staged) in self.operations.iter().enumerate() {
            if let Err(why) = builder.add(staged) {
                let title = staged.title.clone();
                builder.leave_out(LeftOut {
                    position: Some(position),
                    title,
                    why,
                });
            }
        }
        builder.finish(title)
    }
}

pub struct PlanBuilder<'a> {
    facts: Facts<'a>,
    /// The account as the operations so far leave it.
    after: Account,
    /// And the policy.
    policy: Cow<'a, Policy>,
    /// And the standing roles under the terms.
    tenures: Tenures,
    operations: Vec<PlannedOperation>,
    wanted: Vec<Wanted>,
    /// The positions in `wanted` of the changes that set up each team.
    team_setup: HashMap<Object, Vec<usize>>,
    tasks: Vec<Task>,
    leavers: Vec<Leaver>,
    left_out: Vec<LeftOut>,
}

impl<'a> PlanBuilder<'a> {
    pub fn new(facts: Facts<'a>) -> Self {
        Self {
            facts,
            after: facts.account.clone(),
            policy: Cow::Borrowed(facts.policy),
            tenures: facts.tenures(),
            operations: Vec::new(),
            wanted: Vec::new(),
            team_setup: HashMap::new(),
            tasks: Vec::new(),
            leavers: Vec::new(),
            left_out: Vec::new(),
        }
    }

    /// The facts as the operations so far leave them.
    pub fn projected(&self) -> Facts<'_> {
        Facts {
            account: &self.after,
            policy: &self.policy,
            ..self.facts
        }
    }

    pub fn leavers(&self) -> &[Leaver] {
        &self.leavers
    }

    /// For a preview, which goes on without an operation that no longer fits.
    pub fn add_if_possible(&mut self, staged: &Staged) {
        if let Err(why) = self.add(staged) {
            tracing::debug!("a preview left out an operation: {why}");
        }
    }

    /// Adds an operation, unless it is so already. An error says why it can no longer be done.
    pub fn add(&mut self, staged: &Staged) -> Result<(), String> {
        for premise in &staged.premises {
            if let Some(why) = premise.broken(&self.after, &Ids::default()) {
                return Err(why);
            }
        }
        let title = staged.operation.title(self.projected());
        let (mut proposal, tenures) = self.propose(&staged.operation)?;
        proposal.tasks.retain(|task| !task.is_proven(self.facts));
        let proposal = proposal.project(&mut self.after, self.facts.now)?;
        self.take_in(&proposal, tenures);
        if !proposal.is_empty() {
            let id = self.open(PlannedOperation {
                step: staged.step(),
                premises: [staged.premises.as_slice(), &proposal.premises].concat(),
                policy_edits: proposal.policy_edits.clone(),
                other_terms: proposal.other_terms.clone(),
                ..PlannedOperation::new(staged.operation.clone(), title, staged.why.clone())
            });
            self.include(id, proposal);
        }
        Ok(())
    }

    /// Adds one change to an operation whose changes do not come from the account alone, unless it
    /// is so already.
    pub(super) fn add_change(
        &mut self,
        planned: PlannedOperation,
        change: Change,
    ) -> Result<(), String> {
        self.add_part(planned, Proposal::of([change]), Tenures::new())
    }

    /// The operation joins the plan with its first part.
    fn add_part(
        &mut self,
        planned: PlannedOperation,
        proposal: Proposal,
        tenures: Tenures,
    ) -> Result<(), String> {
        let proposal = proposal.project(&mut self.after, self.facts.now)?;
        self.take_in(&proposal, tenures);
        if proposal.is_empty() {
            return Ok(());
        }
        let same = self
            .operations
            .iter()
            .rposition(|open| open.operation == planned.operation);
        let position = same.unwrap_or_else(|| {
            self.open(planned);
            self.operations.len() - 1
        });
        let open = &mut self.operations[position];
        open.policy_edits
            .extend(proposal.policy_edits.iter().cloned());
        open.other_terms
            .extend(proposal.other_terms.iter().cloned());
        let id = open.id;
        self.include(id, proposal);
        Ok(())
    }

    fn take_in(&mut self, proposal: &Proposal, tenures: Tenures) {
        for edit in &proposal.policy_edits {
            edit.project(self.policy.to_mut());
        }
        self.tenures.extend(tenures);
    }

    /// Adds an operation that only edits the policy, unless it has joined with a change already.
    pub(super) fn add_policy_edits(&mut self, planned: PlannedOperation) {
        let is_open = |open: &PlannedOperation| open.operation == planned.operation;
        if !planned.policy_edits.is_empty() && !self.operations.iter().any(is_open) {
            self.open(planned);
        }
    }

    pub(super) fn leave_out(&mut self, left_out: LeftOut) {
        self.left_out.push(left_out);
    }

    fn open(&mut self, planned: PlannedOperation) -> OperationId {
        let id = OperationId(self.operations.len() as u32 + 1);
        self.operations.push(PlannedOperation { id, ..planned });
        id
    }

    fn include(&mut self, id: OperationId, proposal: Proposal) {
        let operations = BTreeSet::from([id]);
        let wanted = |change| Wanted {
            change,
            authors: vec![id],
            operations: operations.clone(),
            is_team_setup: false,
        };
        for change in proposal.team_setup {
            self.team_setup
                .entry(change.subject())
                .or_default()
                .push(self.wanted.len());
            self.wanted.push(Wanted {
                is_team_setup: true,
                ..wanted(change)
            });
        }
        for change in proposal.changes {
            if let Change::Role {
                scope: team @ Scope::Team(_),
                from: None,
                ..
            } = &change
            {
                for position in self.team_setup.get(&team.into()).into_iter().flatten() {
                    self.wanted[*position].operations.insert(id);
                }
            }
            self.wanted.push(wanted(change));
        }
        for task in proposal.tasks {
            self.tasks.push(Task {
                operations: operations.clone(),
                ..task
            });
        }
        if let Some(leaver) = proposal.leaver {
            self.share_revocations(&leaver.user.id, id);
            self.leavers.push(Leaver {
                operation: id,
                ..leaver
            });
        }
    }

    /// An offboarding must take every role, even if the earlier operation that took one is skipped.
    fn share_revocations(&mut self, leaver: &UserId, offboarding: OperationId) {
        for wanted in &mut self.wanted {
            if let Change::Role {
                holder: Holder::User(user),
                to: None,
                ..
            } = &wanted.change
                && user == leaver
            {
                wanted.operations.insert(offboarding);
            }
        }
    }

    pub fn finish(mut self, title: &str) -> Compiled {
        let Facts {
            account,
            policy,
            now,
            ..
        } = self.facts;
        let protections = Protections::of(policy);
        let Merged { mut wanted, ties } = merge::merge(self.wanted, account, now);
        merge::prune(&mut wanted, account, &mut self.after, &protections);
        let mut plan = Plan {
            title: title.to_owned(),
            account: account.id.clone(),
            account_name: account.name.clone(),
            made_at: account.clock_lead.to_local(now),
            made_by: account.caller_name(),
            protections,
            undoes: None,
            undoes_id: None,
            gives_back: BTreeSet::new(),
            unstated_returns: Vec::new(),
            operations: self.operations,
            changes: Vec::new(),
            tasks: Vec::new(),
            waiting: Vec::new(),
            waiting_changes: Vec::new(),
            leavers: self.leavers,
            access_diff: Vec::new(),
        };
        self.tasks.retain(|task| match &task.kind {
            TaskKind::NameManager(scope) => self.after.contains(&scope.into()),
            _ => true,
        });
        layout::lay_out(&mut plan, self.facts, &self.after, &wanted, self.tasks);
        let cancelled = drop_cancelled(&mut plan, &wanted);
        tie(&mut plan, &ties);
        Compiled {
            plan,
            left_out: self.left_out,
            cancelled,
            after: self.after,
            policy: self.policy.into_owned(),
        }
    }
}

/// Takes out the operations of which nothing is left, and gives their titles.
fn drop_cancelled(plan: &mut Plan, wanted: &[Wanted]) -> Vec<String> {
    let mut with_work: BTreeSet<OperationId> = BTreeSet::new();
    with_work.extend(wanted.iter().flat_map(|wanted| &wanted.operations));
    with_work.extend(plan.tasks.iter().flat_map(|task| &task.operations));
    with_work.extend(plan.leavers.iter().map(|leaver| leaver.operation));
    let is_cancelled = |planned: &mut PlannedOperation| {
        !with_work.contains(&planned.id) && planned.policy_edits.is_empty()
    };
    plan.operations
        .extract_if(.., is_cancelled)
        .map(|planned| planned.title)
        .collect()
}

fn tie(plan: &mut Plan, ties: &[BTreeSet<OperationId>]) {
    let remaining = plan.operation_ids();
    for planned in &mut plan.operations {
        for tie in ties.iter().filter(|tie| tie.contains(&planned.id)) {
            planned.tied_to.extend(tie.intersection(&remaining));
        }
        planned.tied_to.remove(&planned.id);
    }
}
