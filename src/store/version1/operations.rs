//! Giving an operation to each change, task and leaver of a plan that has none: all of them in a
//! file of format version 1, and any that someone added by hand.

use crate::account::{KeyId, Object};
use crate::plan::{
    Change, FixedWrites, NewKey, Operation, OperationId, Plan, PlannedOperation, Proof, Removal,
    Task, TaskKind,
};

impl Task {
    /// The key whose deletion proves it done.
    pub fn retired_key(&self) -> Option<&KeyId> {
        let Proof::Changes(changes) = &self.proof else {
            return None;
        };
        let [Change::DeleteKey { key, .. }] = changes.as_slice() else {
            return None;
        };
        Some(key)
    }

    /// Works out the kind of a task that states none, as far as its data tell.
    pub fn settle_kind(&mut self) {
        if self.kind != TaskKind::Unstated {
            return;
        }
        self.kind = if let Some(exposure) = &self.exposure {
            TaskKind::ReplaceLakeSecret(exposure.lake.clone(), exposure.secret)
        } else if let Some(change) = self.request() {
            TaskKind::Request(Box::new(change.clone()))
        } else if let Some(key) = self.retired_key() {
            TaskKind::RetireKey(key.clone())
        } else if let Proof::NoPersonalKey(user) = &self.proof {
            TaskKind::RemovePersonalKey(user.clone())
        } else if self.proof == Proof::LogExport {
            TaskKind::ConnectLogService
        } else if let Some(user) = self.leaver.as_ref().filter(|_| self.for_idp) {
            TaskKind::UnassignInIdp(user.clone())
        } else {
            TaskKind::Worded(self.what.clone())
        };
    }
}

impl Plan {
    pub fn adopt_strays(&mut self) {
        let known = self.operation_ids();
        for planned in &mut self.changes {
            planned.operations.retain(|id| known.contains(id));
        }
        for task in &mut self.tasks {
            task.operations.retain(|id| known.contains(id));
            task.settle_kind();
        }
        for position in 0..self.leavers.len() {
            if !known.contains(&self.leavers[position].operation) {
                self.adopt_leaver(position);
            }
        }
        for position in 0..self.changes.len() {
            if self.changes[position].operations.is_empty() {
                self.adopt_change(position);
            }
        }
        for position in 0..self.tasks.len() {
            if self.tasks[position].operations.is_empty() {
                self.adopt_task(position);
            }
        }
    }

    fn open(&mut self, operation: Operation, title: String, why: String) -> OperationId {
        let last = self.operations.iter().map(|planned| planned.id.0).max();
        let id = OperationId(last.unwrap_or_default().saturating_add(1));
        self.operations.push(PlannedOperation {
            id,
            ..PlannedOperation::new(operation, title, why)
        });
        id
    }

    fn adopt_leaver(&mut self, position: usize) {
        let leaver = self.leavers[position].clone();
        let title = match leaver.removal {
            Removal::Delete => format!("Offboard and delete {}", leaver.user.email),
            Removal::KeepUser => format!("Remove all access from {}", leaver.user.email),
        };
        let operation = Operation::Offboard {
            user: leaver.user.id.clone(),
            removal: leaver.removal,
        };
        let id = self.open(operation, title, "Offboarding".into());
        self.leavers[position].operation = id;

        let user = Object::User(leaver.user.id.clone());
        for planned in self
            .changes
            .iter_mut()
            .filter(|planned| planned.operations.is_empty())
        {
            let change = &planned.change;
            let removes =
                change.deletes().is_some() || matches!(change, Change::Role { to: None, .. });
            if removes && change.subject() == user {
                planned.operations.insert(id);
            }
        }
        for task in self
            .tasks
            .iter_mut()
            .filter(|task| task.operations.is_empty())
        {
            if task.leaver.as_ref() == Some(&leaver.user.id) {
                task.operations.insert(id);
            }
        }
    }

    fn adopt_change(&mut self, position: usize) {
        let planned = self.changes[position].clone();
        let mut followers = self
            .tasks
            .iter()
            .filter(|task| task.after.contains(&planned.id));
        let replaced = followers.find_map(Task::retired_key).cloned();
        let operation = match (operation_of(planned.change, &planned.summary), replaced) {
            (Operation::CreateKey { new }, Some(old)) => Operation::ReplaceKey { old, new },
            (operation, _) => operation,
        };
        let id = self.open(operation, planned.summary, planned.why);
        self.changes[position].operations.insert(id);
    }

    fn adopt_task(&mut self, position: usize) {
        let task = self.tasks[position].clone();
        let after = task.after.iter().filter_map(|id| self.change(*id));
        let mut operations: Vec<_> = after
            .flat_map(|planned| planned.operations.clone())
            .collect();
        // A lake's task may follow from the plan as a whole.
        if operations.is_empty() && task.exposure.is_none() {
            let operation = match task.request() {
                Some(change) => operation_of(change.clone(), &task.what),
                None => Operation::AddTask {
                    task: Box::new(task.clone()),
                },
            };
            operations.push(self.open(operation, task.what.clone(), task.what));
        }
        self.tasks[position].operations.extend(operations);
    }
}

/// Where a command could have asked for this change, its operation, so that the same command
/// resumes the run.
fn operation_of(change: Change, title: &str) -> Operation {
    match change {
        Change::Role {
            holder,
            scope,
            from,
            to,
        } => Operation::SetRole {
            holder,
            scope,
            from,
            to,
        },
        Change::CreateKey {
            name,
            rules,
            expiry,
            sink,
            ..
        } => Operation::CreateKey {
            new: NewKey {
                name,
                rules,
                expiry,
                sink,
            },
        },
        Change::SetKeyRules { key, from, to } => Operation::SetKeyRules { key, from, to },
        Change::RotateKey { key, expiry, sink } => Operation::RotateKey { key, expiry, sink },
        Change::DeleteKey { key, .. } => Operation::DeleteKey { key },
        other @ (Change::CreateTeam { .. }
        | Change::EditTeam { .. }
        | Change::DeleteTeam { .. }
        | Change::InviteUser { .. }
        | Change::DeleteUser { .. }
        | Change::DeleteWebhook { .. }
        | Change::SetPaused { .. }
        | Change::SetTable { .. }
        | Change::CreatePlatformConnector { .. }
        | Change::DeletePlatformConnector { .. }) => Operation::Writes(FixedWrites {
            title: title.into(),
            changes: vec![other],
            ..FixedWrites::default()
        }),
    }
}
