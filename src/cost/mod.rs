//! Monthly active rows (MAR), and what they cost. No float touches money.

mod cause;
mod changes;
mod chargeback;
mod commitment;
mod explanation;
mod forecast;
mod ledger;
mod money;
mod month;
mod onset;
mod prices;
pub mod read;
mod statement;
mod stream;
#[cfg(test)]
pub mod tests;
mod usage;

pub use cause::{Cause, CauseKind};
pub use changes::ConnectionChange;
pub use chargeback::{Payer, chargeback, owner, recorded_owner};
pub use commitment::CommitmentUse;
pub use explanation::Explanation;
pub use ledger::Ledger;
pub use money::Cents;
pub use month::Month;
pub use prices::Curve;
pub use statement::{ConnectionCost, Extent, Figures, Statement, TableCost};
pub use stream::Stream;
pub use usage::{Mar, Meter, TableName, Usage};
