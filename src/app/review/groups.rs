//! A plan as people read it: by step, with operations of one kind folded into one.

use std::collections::HashSet;
use std::mem::discriminant;

use super::Review;
use crate::account::{Direction, Object, Shift};
use crate::checks::Step;
use crate::plan::{Operation, OperationId, PlannedOperation, Removal, RoleFate};
use crate::text;

#[derive(Clone, Debug)]
pub struct OperationGroup {
    pub step: Option<Step>,
    /// Never empty.
    pub ids: Vec<OperationId>,
    pub title: String,
}

/// What several operations of this kind come to. `None` for a kind whose members differ too much.
fn title_of_several(operation: &Operation, count: usize) -> Option<String> {
    Some(match operation {
        Operation::Offboard {
            removal: Removal::Delete,
            ..
        } => format!("Delete {count} users"),
        Operation::Offboard { .. } => format!("Remove all access from {count} people"),
        Operation::Demote { .. } => format!("Demote {count} administrators"),
        Operation::MoveRolesIntoTeams { fates, .. } if fates.values().any(RoleFate::is_loss) => {
            format!("Move {count} people into teams, with less than they had")
        }
        Operation::MoveRolesIntoTeams { .. } => {
            format!("Move the direct roles of {count} people into teams")
        }
        Operation::ViewProdOnly { .. } => format!("Let {count} analysts only view prod"),
        Operation::LowerToJob { .. } => format!("Lower {count} people to their jobs"),
        Operation::DeleteTeam { .. } => format!("Delete {count} teams"),
        Operation::DeleteKey { .. } => format!("Delete {count} keys"),
        Operation::EndGrant { .. } => format!("End {count} temporary grants"),
        Operation::RetireKey { .. } => format!("Quarantine {count} keys"),
        _ => return None,
    })
}

fn fold_together(a: &PlannedOperation, b: &PlannedOperation) -> bool {
    a.step == b.step
        && discriminant(&a.operation) == discriminant(&b.operation)
        && a.operation.verb() == b.operation.verb()
}

impl Review {
    pub(super) fn fold(&self) -> Vec<OperationGroup> {
        let mut folded: Vec<Vec<&PlannedOperation>> = Vec::new();
        for planned in &self.plan.operations {
            let can_fold = title_of_several(&planned.operation, 2).is_some();
            match folded
                .iter_mut()
                .find(|alike| can_fold && fold_together(alike[0], planned))
            {
                Some(alike) => alike.push(planned),
                None => folded.push(vec![planned]),
            }
        }
        // What was staged outside the pass comes last.
        folded.sort_by_key(|alike| (alike[0].step.is_none(), alike[0].step));
        folded.iter().map(|alike| self.group_of(alike)).collect()
    }

    fn group_of(&self, alike: &[&PlannedOperation]) -> OperationGroup {
        let first = alike[0];
        let title = match title_of_several(&first.operation, alike.len()) {
            Some(title) if alike.len() > 1 => {
                let subjects = alike
                    .iter()
                    .filter_map(|planned| planned.operation.subjects().into_iter().next());
                format!(
                    "{title}: {}",
                    text::list(subjects.map(|subject| self.names.short_name(&subject)))
                )
            }
            _ => self.title(first),
        };
        OperationGroup {
            step: first.step,
            ids: alike.iter().map(|planned| planned.id).collect(),
            title,
        }
    }
}

/// "nobody gains access, 11 people lose some".
pub fn outcome(diff: &[Shift]) -> String {
    let gaining = diff
        .iter()
        .filter(|shift| shift.direction != Direction::Loses);
    let losing = diff
        .iter()
        .filter(|shift| shift.direction != Direction::Gains);
    match (those(gaining, "gain"), those(losing, "lose")) {
        (None, None) => "nobody's access changes".into(),
        (None, Some(lose)) => format!("nobody gains access, {lose} some"),
        (Some(gain), None) => format!("{gain} access, nobody loses any"),
        (Some(gain), Some(lose)) => format!("{gain} access, {lose} some"),
    }
}

/// "2 people and 1 key lose".
fn those<'a>(shifts: impl Iterator<Item = &'a Shift>, verb: &str) -> Option<String> {
    let who: HashSet<_> = shifts.map(|shift| &shift.who).collect();
    let keys = who
        .iter()
        .filter(|who| matches!(who, Object::Key(_)))
        .count();
    let names = text::people_and_keys(who.len() - keys, keys)?;
    match who.len() {
        1 => Some(format!("{names} {verb}s")),
        _ => Some(format!("{names} {verb}")),
    }
}
