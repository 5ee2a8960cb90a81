//! The account against its access file.

use super::problem::Problem;
use crate::access_file::Mismatch;
use crate::facts::Facts;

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
