//! All that the Cost tab shows, worked out once.

use itertools::Itertools;

use crate::checks::Savings;
use crate::cost::{CommitmentUse, Explanation, Month, Statement};
use crate::facts::Facts;

#[derive(Debug, Default)]
pub struct Costs {
    /// Oldest first.
    pub statements: Vec<Statement>,
    explanations: Vec<Explanation>,
    pub savings: Option<Savings>,
    pub commitment: Option<CommitmentUse>,
}

impl Costs {
    pub fn of(facts: Facts) -> Self {
        let Some(ledger) = facts.ledger() else {
            return Self::default();
        };
        let statements = ledger.statements();
        let pairs = statements.iter().tuple_windows();
        Self {
            explanations: pairs
                .filter_map(|(earlier, later)| ledger.explain_between(earlier, later))
                .collect(),
            savings: facts.savings(&ledger),
            commitment: facts
                .policy
                .cost
                .commitment
                .and_then(|commitment| ledger.commitment_use(commitment, &statements)),
            statements,
        }
    }

    pub fn explanation(&self, month: Month) -> Option<&Explanation> {
        self.explanations
            .iter()
            .find(|explanation| explanation.month == month)
    }
}
