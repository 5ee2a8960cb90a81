//! The account against its access file.

use super::problem::Problem;
use crate::access_file::{AccessFile, Context, Mismatch};
use crate::error::Result;
use crate::facts::Facts;

impl Facts<'_> {
    /// Runs `work` with all that an access file is held against.
    pub fn for_access_file<T>(self, work: impl FnOnce(Context) -> T) -> T {
        work(Context {
            account: self.account,
            policy: self.policy,
            has_left: &|id, address| !self.reasons_left(id, address).is_empty(),
        })
    }

    pub fn mismatches(self, file: &AccessFile) -> Result<Vec<Mismatch>> {
        self.for_access_file(|context| Ok(file.resolve(context)?.mismatches(context)))
    }
}

pub fn differs(facts: Facts) -> Vec<Problem> {
    let account = facts.account;
    let mismatches = match &facts.inputs.access {
        None => return Vec::new(),
        Some(Err(why)) => return vec![Problem::not_checked(why)],
        Some(Ok(file)) => facts.mismatches(file),
    };
    let mut mismatches = match mismatches {
        Ok(mismatches) => mismatches,
        Err(error) => return vec![Problem::not_checked(&error.about("the access file").full())],
    };
    // The finding about a missing team stands for its roles and members too.
    mismatches.retain(|mismatch| match mismatch {
        Mismatch::Role { holder, scope, .. } => {
            account.contains(&holder.into()) && account.contains(&scope.into())
        }
        _ => true,
    });
    mismatches
        .into_iter()
        .map(|mismatch| Problem::of_mismatch(mismatch, account))
        .collect()
}
